"""A submission to KernelCI's database, in its schema 5.3."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain

from verifleet.policy.waivers import Waiver
from verifleet.reports.documents import Document, artifact_documents, cell_document, timestamp
from verifleet.reports.exports.sheet import Sheet
from verifleet.reports.streaming import json_pieces
from verifleet.reports.waivers import waiver_document
from verifleet.results.matrix import Cell
from verifleet.results.text import plain
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict

_STATUS = {
    Verdict.PASS: "PASS",
    Verdict.FAIL: "FAIL",
    Verdict.BLOCKED: "MISS",
    Verdict.ERROR: "ERROR",
    Verdict.UNREACHABLE: "MISS",
}
_ESSENTIAL_FACTS = ("kernel.release", "kernel.arch", "cgroup.mode")

Kernel = tuple[str, str]  # release and architecture


def pieces(sheet: Sheet) -> Iterator[str]:
    matrix = sheet.matrix
    seen = chain((visit.facts for visit in matrix.visits), map(matrix.facts_of, matrix.cells))
    stand_ins = {kernel: _stand_ins(sheet, *kernel) for kernel in dict.fromkeys(map(_kernel, seen))}
    document = {
        "version": {"major": 5, "minor": 3},
        "checkouts": _distinct(checkout for checkout, _ in stand_ins.values()),
        "builds": (build for _, build in stand_ins.values()),
        "tests": _tests(sheet, {kernel: build["id"] for kernel, (_, build) in stand_ins.items()}),
    }
    if waived := [(cell, waiver) for cell in matrix.cells if (waiver := sheet.waiver(cell))]:
        document["issues"] = _distinct(_issue(sheet, waiver) for _, waiver in waived)
        document["incidents"] = (_incident(sheet, cell, waiver) for cell, waiver in waived)
    return json_pieces(document, _encoded)


def _kernel(facts: Facts) -> Kernel:
    return str(facts.get("kernel.release") or ""), str(facts.get("kernel.arch") or "")


def _distinct(items: Iterable[Document]) -> Iterator[Document]:
    return iter({item["id"]: item for item in items}.values())


def _tests(sheet: Sheet, builds: Mapping[Kernel, str]) -> Iterator[Document]:
    matrix = sheet.matrix
    for cell in matrix.cells:
        yield (test := _test(sheet, cell, builds[_kernel(matrix.facts_of(cell))]))
        yield from _distinct(_numbers(sheet, cell, test)) if cell.result.readings else ()
    facts = {visit.host: visit.facts for visit in matrix.visits}
    for host, promise in matrix.broken_promises:
        yield {
            **_in_run(sheet, "promise", host, promise),
            "build_id": builds[_kernel(facts[host])],
            "path": "verifleet.promise",
            "status": "ERROR",
            "comment": plain(f"{host} promises {promise}, which does not hold"),
        }


def _issue(sheet: Sheet, waiver: Waiver) -> Document:
    known = waiver_document(waiver)
    return {**_identity(sheet, known), "version": 0, "comment": plain(str(waiver)), "misc": known}


def _incident(sheet: Sheet, cell: Cell, waiver: Waiver) -> Document:
    test, issue = _in_run(sheet, "test", cell.verifier, cell.host), _issue(sheet, waiver)
    incident = {"issue_id": issue["id"], "issue_version": 0, "test_id": test["id"], "present": True}
    return {**_identity(sheet, incident), **incident}


def _identity(sheet: Sheet, *key: object) -> Document:
    """The same at every export, so that submitting a run twice adds nothing."""
    digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    return {"id": f"{sheet.origin}:{digest[:32]}", "origin": sheet.origin}


def _in_run(sheet: Sheet, *key: object) -> Document:
    """The time tells apart the first runs of two databases."""
    run = sheet.matrix.run
    return _identity(sheet, run.id, run.started_at.isoformat(), *key)


def _stand_ins(sheet: Sheet, release: str, architecture: str) -> tuple[Document, Document]:
    """A test needs a build and a checkout. We saw neither being made, so they claim no status."""
    comment = plain(
        f"Stand-in for the running kernel {release}" if release else "Stand-in for an unknown kernel"
    )
    run = sheet.matrix.run
    shared = {
        "comment": comment,
        "misc": {
            "kernel.release": release or None,
            "subject": run.subject,
            **({"artifacts": artifact_documents(run.artifacts)} if run.artifacts else {}),
        },
    }
    checkout = {**_in_run(sheet, "checkout", release), **shared, "start_time": timestamp(run.started_at)}
    build = {**_in_run(sheet, "build", release, architecture), **shared, "checkout_id": checkout["id"]}
    if architecture:
        build["architecture"] = re.sub("[^a-z0-9_]", "_", architecture.lower())
    return checkout, build


def _test(sheet: Sheet, cell: Cell, build: str) -> Document:
    facts = sheet.matrix.facts_of(cell)
    if cell.shown.suite:  # the suite's own test has them all
        facts = {name: facts[name] for name in _ESSENTIAL_FACTS if name in facts}
    test = {
        **_in_run(sheet, "test", cell.verifier, cell.host),
        "build_id": build,
        "path": _path(cell.verifier),
        "status": _status(sheet, cell),
        "comment": plain(sheet.summary(cell)),
        "start_time": timestamp(cell.shown.at),
        "environment": {"comment": plain(cell.host), "misc": dict(facts)},
        "misc": cell_document(cell),
    }
    return test if cell.shown.seconds is None else {**test, "duration": cell.shown.seconds}


def _status(sheet: Sheet, cell: Cell) -> str:
    if cell.hides_a_doubt and cell.verdict is not Verdict.FAIL:
        return "ERROR"
    return "SKIP" if sheet.may_skip(cell) else _STATUS[cell.verdict]


def _numbers(sheet: Sheet, cell: Cell, test: Document) -> Iterator[Document]:
    """A test holds one number, so each numeric reading is a child that has no verdict of its own."""
    for reading in cell.result.readings if cell.verdict.measured else ():
        if isinstance(reading.value, int | float) and not isinstance(reading.value, bool):
            yield {
                **_in_run(sheet, "reading", cell.verifier, cell.host, reading.name),
                "build_id": test["build_id"],
                "path": f"{test['path']}.{_path_part(reading.name)}",
                "status": "DONE",
                "start_time": test["start_time"],
                "environment": {"comment": plain(cell.host)},
                "number": {"value": reading.value, **({"unit": plain(reading.unit)} if reading.unit else {})},
            }


@lru_cache(1)  # a row's cells come together
def _path(verifier: str) -> str:
    return ".".join(map(_path_part, ["verifleet", *re.split("[./]", verifier)]))


def _path_part(text: str) -> str:
    return re.sub("[^a-zA-Z0-9_-]", "_", text) or "_"


def _encoded(value: object) -> str:
    text = json.dumps(value)
    return json.dumps(_without_nul(value)) if "\\u" in text else text


def _without_nul(value: object) -> object:
    """KCIDB keeps it all in PostgreSQL, which refuses NUL and lone surrogates even inside JSON."""
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_nul(inner) for inner in value]
    return re.sub("[\0\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value
