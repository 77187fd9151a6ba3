"""The main program of a packed verifier: one job, with no coordinator, under the agent's usual rules."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import signal
import tempfile
from contextlib import suppress
from typing import Any, Callable, Dict, Tuple

from verifleet_agent.contract.conditions import facts_in, parse_all
from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import (
    Batch,
    Job,
    Outcome,
    ProbeRequest,
    Program,
    Settings,
    encode,
    read_program,
)
from verifleet_agent.contract.records import replace
from verifleet_agent.contract.verdicts import EXIT_CODES, Verdict
from verifleet_agent.jobs.journal import Journal
from verifleet_agent.jobs.runner import Runner
from verifleet_agent.jobs.setbacks import Stopped
from verifleet_agent.jobs.staging import Stage
from verifleet_agent.jobs.supervisor import Supervisor
from verifleet_agent.jobs.workspace import remove_folder
from verifleet_agent.probe import probe
from verifleet_agent.scratch.lease import Scratchpad

FORMAT = 2

# The coordinator's own, which is packed with the agent. It takes the protocol and the timeout too, and gives
# the keys to print and the exit status.
Judge = Callable[[Outcome, str, float], Tuple[Dict[str, Any], int]]

_INTERRUPTED = 130


def main(about: dict[str, str], settings: dict[str, Any], files: dict[str, bytes], judge: Judge) -> int:
    """`about` has the verifier's name, claim, protocol and digest; `settings` the rest of its program,
    and the `definitions` of the facts that it needs. `files` has its script by name, and its folders by their
    digests.
    """
    try:
        definitions = Definitions(**settings.pop("definitions", {}))
        program = read_program(settings)
        blobs = {blob.sha256: files[blob.sha256] for blob in program.blobs}
        program = replace(program, files={name: data for name, data in files.items() if name not in blobs})
        facts, outcome = _run(program, blobs, _read_options(about), definitions)
        record, status = judge(outcome, about["protocol"], program.timeout)
        evidence = {
            "format": FORMAT,
            **about,
            "timeout": program.timeout,
            "host": os.uname().nodename,
            "facts": facts,
            "outcome": json.loads(encode("outcome", outcome))["outcome"],
            "seal": seal(record, outcome),
        }
        _print({**record, "verifleet": evidence})
        last_words = outcome.stderr
    except Stopped:
        return _INTERRUPTED
    except Exception as error:  # Python would exit 1, which means FAIL
        status, last_words = EXIT_CODES[Verdict.ERROR], f"Verifleet could not go on: {error!r}\n".encode()
    with suppress(OSError):
        os.write(2, last_words)
    return status


def seal(record: dict[str, Any], outcome: Outcome) -> str:
    """Ties what a person reads at the top of a result to the evidence below, so that an edit is noticed."""
    covered = [record.get("verdict"), record.get("readings"), outcome.status, outcome.stdout.hex()]
    covered += [vars(outcome.report)] if outcome.report else []
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()


def _print(record: dict[str, Any]) -> None:
    """What a person wants to know has a line for each key. The evidence stays on one."""
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    with open(1, "w", closefd=False) as stdout:
        stdout.write("{\n" + ",\n".join(lines) + "\n}\n")


def _read_options(about: dict[str, str]) -> Settings:
    parser = argparse.ArgumentParser(
        description=f"{about['verifier']}: {about['claim']}".replace("%(", "% ("),
        epilog="Send what it prints to whoever gave you this file.",
    )
    parser.add_argument("--cgroup-parent", metavar="DIR", help="an empty cgroup below which it may work")
    parser.add_argument(
        "--disposable", action="store_true", help="nothing else on this host matters, so it may work anywhere"
    )
    options = parser.parse_args()
    return Settings(cgroup_parent=options.cgroup_parent, disposable=options.disposable)


def _run(
    program: Program, blobs: dict[str, bytes], settings: Settings, definitions: Definitions
) -> tuple[Facts, Outcome]:
    supervisor = Supervisor()
    signal.signal(signal.SIGINT, lambda *_: supervisor.cancel())
    snapshot, facts = probe(ProbeRequest(settings, facts_in(parse_all(program.needs)), definitions))
    scratchpad = Scratchpad(snapshot, settings)
    scratchpad.prepare()
    batch = Batch("packed", 0, [Job(1, program)])
    folder = tempfile.mkdtemp(prefix="verifleet-")
    try:
        ledger = Journal(folder).open("packed")
        ledger.accept(batch)
        stage = Stage(folder, supervisor, None, lambda: supervisor.cancelled)
        os.mkdir(stage.cache.folder)
        for digest, content in blobs.items():
            with open(os.path.join(stage.cache.folder, digest), "wb") as file:
                file.write(content)
        runner = Runner(supervisor, scratchpad, facts, stage)
        try:
            return facts, runner.run(batch.jobs[0], batch, ledger)[0]
        finally:
            stage.clear()
    finally:
        remove_folder(folder)
