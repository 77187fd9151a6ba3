"""Runs negative controls on hosts."""

from collections.abc import Sequence

from verifleet.audit.controls import Audit, Control
from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.selection import Target
from verifleet.results.progress import Progress
from verifleet.results.records import RunKind
from verifleet.runs import dispatch
from verifleet.store import throwaway


def run(verifiers: Sequence[Verifier], targets: Sequence[Target], progress: Progress) -> Audit:
    """A control fails on purpose, so its result goes to a database that is thrown away."""
    controlled = [verifier for verifier in verifiers if verifier.program.control]
    with throwaway() as store:
        run_id = dispatch.run(store, controlled, targets, kind=RunKind.AUDIT, progress=progress)
        cells = store.results.matrix(run_id).cells
    return Audit(tuple(verifiers), tuple(Control(cell.verifier, cell.host, cell.result) for cell in cells))
