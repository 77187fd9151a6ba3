"""Finishing a run that was cut short."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from verifleet.catalogue import lookup
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts.host import Host, broker_of, find_host
from verifleet.results.evidence import Role
from verifleet.results.matrix import Matrix
from verifleet.results.progress import Progress
from verifleet.results.records import Attempt, RunKind
from verifleet.runs import dispatch
from verifleet.runs.exchange import Options
from verifleet.store import Store
from verifleet.store.delivery import Share
from verifleet.store.leases import key_of
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True)
class Remainder:
    run: int
    hosts: Mapping[str, Host]
    built_ins: Mapping[str, Verifier]
    attempts: int


def prepare(store: Store, config: Config, run: int | None, *, retry: bool) -> Remainder:
    """What is left of a run, by default the latest. With `retry`, the cells that broke are planned again."""
    matrix = store.results.matrix(run)
    run = matrix.run.id
    if matrix.run.kind is RunKind.IMPORT and matrix.counts[Verdict.UNREACHABLE]:
        raise UsageError(f"Run {run} is an import that was cut short", "Import that file again.")
    built_ins = lookup.built_ins()
    broken = _broken(matrix) if retry else {}
    owing = {*broken, *(share.host for share in store.delivery.shares(run))}
    hosts = {name: host for name in owing if (host := find_host(config.hosts, name))}
    for host in hosts.values():
        if host.unusable:
            raise host.unusable
        if host.needs_a_broker:
            broker_of(host)
    for name in broken.keys() & hosts.keys():
        planned = {attempt.id: store.results.verifier(attempt) for attempt in broken[name]}
        today = {id: built_ins.get(old.name) if old.program.module else old for id, old in planned.items()}
        store.delivery.follow_up(run, name, {id: verifier for id, verifier in today.items() if verifier})
    attempts = 0
    for share in store.delivery.shares(run):
        if share.host in hosts:
            _restock(store, config, share)
            attempts += sum(not attempt.written_off for attempt in share.pending)
        else:
            store.leases.revoke([key_of(run, share.host)])  # or a runner would still take it
            store.delivery.explain(
                [attempt.id for attempt in share.pending],
                "the host is no longer in the configuration",
                f"Put it back, and `verifleet resume {run}`.",
            )
    return Remainder(run, hosts, built_ins, attempts)


def finish(store: Store, remainder: Remainder, progress: Progress | None = None) -> None:
    run = remainder.run
    may_turn_up = any(not host.guest for host in remainder.hosts.values())  # what was written off
    if remainder.attempts or may_turn_up or not store.results.run(run).finished_at:
        dispatch.carry_out(store, run, remainder.hosts, progress, Options(built_ins=remainder.built_ins))
    if store.delivery.discard_if_empty(run):
        raise UsageError(f"The --on of run {run} matches no host", "`verifleet probe` shows their facts.")


def _restock(store: Store, config: Config, share: Share) -> None:
    """A folder that was pruned, or stored on another machine, may still be in the project as it was."""
    for planned in (attempt.verifier for attempt in share.pending):
        if missing := [blob for blob in planned.program.blobs if not store.blobs.has(blob)]:
            with suppress(UsageError):  # then the cell says that it is missing
                today = lookup.find(config, planned.name)
                for source in today.sources if today else ():
                    if source.blob in missing:
                        store.blobs.add(source)


def _broken(matrix: Matrix) -> dict[str, list[Attempt]]:
    """By host, the attempts to repeat. A case is repeated by running its whole suite."""
    cells = {(cell.verifier, cell.host): cell for cell in matrix.cells}
    in_error = {
        (cell.shown.suite or cell.verifier, cell.host)
        for cell in cells.values()
        if (cell.verdict is Verdict.ERROR or Role.DOUBTS in cell.roles) and not cell.shown.imported
    }
    broken = defaultdict(list)
    for verifier, host in sorted(in_error):
        latest = cells[verifier, host].attempts[-1]
        if latest.verdict is not Verdict.UNREACHABLE:  # else it is being repeated already
            broken[host].append(latest)
    return broken
