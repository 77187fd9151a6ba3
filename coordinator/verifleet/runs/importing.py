"""Results that were measured elsewhere: a packed verifier's, a bare `json` record, or a suite's report."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from verifleet import inputs, protocols
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.protocols import json_record
from verifleet.protocols.excerpts import bounded
from verifleet.protocols.packed import own_record
from verifleet.results.records import Output, RunKind
from verifleet.results.result import Judgement
from verifleet.results.text import decode
from verifleet.runs import answers, reports
from verifleet.store import Store
from verifleet.store.settling import Answer
from verifleet_agent.contract.facts import Value
from verifleet_agent.contract.messages import Outcome, Program
from verifleet_agent.contract.verdicts import Verdict
from verifleet_agent.standalone import FORMAT, seal

MAX_BYTES = 512 << 20
_STORED_BYTES = 16 << 20

_ASK_AGAIN = "Import what the verifier printed, whole and unchanged."
_FORMATS = (
    "Give a verifier's JSON, TAP, LTP's log, kirk's JSON, `go test -json` or JUnit, whole and unchanged."
)


@dataclass(frozen=True)
class _Evidence:
    """What a packed verifier prints under the key "verifleet"."""

    verifier: str
    claim: str
    protocol: str
    digest: str
    timeout: float
    host: str
    facts: dict[str, Value]
    outcome: Outcome


@dataclass(frozen=True)
class Foreign:
    """One result, ready to be stored."""

    verifier: Verifier
    host: str
    facts: dict[str, Value]
    answer: Answer  # its attempt is not known yet


def read(
    pieces: Iterator[bytes],
    where: str,
    *,
    verifier: str | None,
    host: str | None,
    known: Callable[[str], Verifier | None],
) -> Foreign:
    """`known` gives today's verifier of a name, if there is one."""
    outcome = reports.load(pieces, where)
    data = outcome.stdout
    if found := reports.recognise(outcome):
        protocol, judgement = found
        # The worse wins, whether a log or a record beside it has it.
        if not judgement.has_failures and protocol not in ("junit", "kirk"):
            with suppress(json_record.BadRecord):
                own = json_record.result_of(json_record.find_record(decode(data, "replace")))
                only_it_broke = own.verdict is Verdict.ERROR and judgement.result.verdict is not Verdict.ERROR
                if own.failures or only_it_broke:
                    protocol, judgement = "json", Judgement(own)
    elif outcome.stdout_dropped:
        raise UsageError(f"{where} is a long log with no suite's results in it", "Is it the right file?")
    else:
        try:
            record = json_record.find_record(decode(data, "replace"))
            if isinstance(record.get("verifleet"), dict) and "format" in record["verifleet"]:
                return _packed(record, where, verifier, host, known)
            protocol, judgement = "json", Judgement(json_record.result_of(record))
        except json_record.NoRecord as problem:
            why = f"it has no JSON verdict and no suite's report{problem.flaw}" if data else "it is empty"
            raise UsageError(f"{where} is no result: {why}", _FORMATS) from None
        except json_record.BadRecord as problem:
            raise UsageError(f"{where} is no result: its verifier {problem}", _ASK_AGAIN) from None
    if verifier is None or host is None:
        raise UsageError(f"{where} does not say what was run, or where", "Give --verifier and --host.")
    today = known(verifier)
    # Nothing tells what code gave it. So the file is its version, and a waiver for that covers no other.
    stand_in = _stand_in(verifier, today.claim if today else "", protocol, hashlib.sha256(data).hexdigest())
    answer = Answer(0, judgement, Output(data[:_STORED_BYTES]))
    return Foreign(stand_in, inputs.checked_name(host, "host"), {}, answer)


def store_result(store: Store, foreign: Foreign, subject: str | None) -> int:
    """As a run of its own. Returns that run's id."""
    target = Target(Host(foreign.host, "import"))
    run = store.delivery.plan(RunKind.IMPORT, subject, [(target, [foreign.verifier])])
    probe = store.delivery.record_probe(target.host, foreign.facts, run=run) if foreign.facts else None
    (share,) = store.delivery.shares(run)
    store.delivery.settle([replace(foreign.answer, attempt=share.pending[0].id, probe=probe)])
    store.delivery.finish(run)
    return run


def _packed(
    record: dict[str, Any],
    where: str,
    name: str | None,
    host: str | None,
    known: Callable[[str], Verifier | None],
) -> Foreign:
    if record["verifleet"]["format"] not in (1, FORMAT):
        raise UsageError(f"{where} was made by a later Verifleet", "Upgrade, or pack the verifier again.")
    try:
        evidence = msgspec.json.decode(json.dumps(record["verifleet"]), type=_Evidence)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{where} is damaged: {error}", _ASK_AGAIN) from None
    outcome = evidence.outcome
    if evidence.protocol not in protocols.NAMES or (outcome.status or 0) not in range(-255, 256):
        raise UsageError(f"{where} is damaged: its protocol or exit status is unknown", _ASK_AGAIN)
    if name not in (None, evidence.verifier):
        raise UsageError(f"{where} is a result of {evidence.verifier}, not {name}", "Leave out --verifier.")
    _check_summary(record, outcome, where)
    today = known(evidence.verifier)
    if today is None or (today.digest, today.protocol) != (evidence.digest, evidence.protocol):
        today = _stand_in(evidence.verifier, bounded(evidence.claim), evidence.protocol, evidence.digest)
    answer = answers.of_outcome(replace(outcome, artifacts={}), evidence.protocol, evidence.timeout)
    return Foreign(today, inputs.checked_name(host or evidence.host, "host"), evidence.facts, answer)


def _check_summary(record: dict[str, Any], outcome: Outcome, where: str) -> None:
    """What a person reads at the top of the file must be what was printed with the evidence below it."""
    evidence = record["verifleet"]
    if evidence["format"] == 1:
        intact = seal(record, outcome) in (
            seal(top, outcome) for top in _first_format(outcome, evidence["protocol"])
        )
    else:
        intact = seal(record, outcome) == evidence.get("seal")
    if not intact:
        raise UsageError(
            f"{where} was edited: its verdict or readings disagree with its evidence", _ASK_AGAIN
        )


def _first_format(outcome: Outcome, protocol: str) -> list[dict[str, Any]]:
    """Format 1 had no seal. These are the tops that it could print for an outcome."""
    if outcome.obstacle or outcome.status is None or outcome.status < 0:
        return [{"verdict": Verdict.BLOCKED if outcome.obstacle else Verdict.ERROR}]
    own = own_record(outcome, protocol) or {}
    complained = outcome.kernel and outcome.kernel.complaints
    return [own, {**own, "verdict": None}, *([{**own, "verdict": Verdict.FAIL}] if complained else [])]


def _stand_in(name: str, claim: str, protocol: str, digest: str) -> Verifier:
    """For code that is not here. Its digest is no real verifier's, so it never passes for one."""
    if "/" in inputs.checked_name(name, "verifier"):
        raise UsageError(f"{name!r}: a verifier's name cannot hold /", "That marks the cases of a suite.")
    return Verifier.make(name, claim, protocol, Program(timeout=0), f"imported {digest}".encode())
