"""Runs a verifier built on the kit, and reports under the `json` protocol like any script."""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
from contextlib import suppress
from types import ModuleType

from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Job
from verifleet_agent.contract.verdicts import EXIT_CODES, Verdict
from verifleet_agent.kit.declaration import Declaration
from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.kit.trial import Trial
from verifleet_agent.system import cgroupfs, processes


def run(job: Job, env: dict[str, str], scratch: str | None, facts: Facts) -> int:
    """Called in a process of the verifier's own, whose working directory holds its files."""
    os.environ.update(env)
    _prepare_process()
    trial = Trial(scratch, job.control, facts)
    remedy = ""
    try:
        module = _load(job.program.script or "") if job.program.script else _built_in(job)
        (declaration,) = (value for value in vars(module).values() if isinstance(value, Declaration))
        declaration.procedure(trial)
        trial.require(trial.checks > 0, "the verifier checked nothing")
        verdict, reason = Verdict.FAIL if trial.failures else Verdict.PASS, "; ".join(trial.failures)
    except Blocked as obstacle:
        verdict, reason, remedy = Verdict.BLOCKED, obstacle.reason, obstacle.remedy
    except Inconclusive as doubt:
        verdict, reason = Verdict.ERROR, str(doubt)
    finally:
        trial.close()
    record = {"verdict": verdict, "reason": reason, "remedy": remedy}
    print("\n" + json.dumps({**record, "readings": trial.readings, "units": trial.units}))
    return EXIT_CODES[verdict]


def _prepare_process() -> None:
    processes.set_subreaper(True)  # so that stopping a worker can wait for its children too
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    with suppress(OSError):
        if int(cgroupfs.read("/proc/self", "oom_score_adj")) < 0:  # inherited protection would save a load
            cgroupfs.write("/proc/self", "oom_score_adj", 0)


def _built_in(job: Job) -> ModuleType:
    return importlib.import_module(str(job.program.module))


def _load(script: str) -> ModuleType:
    module = sys.modules["__verifier__"] = ModuleType("__verifier__")
    module.__file__ = os.path.abspath(script)
    with open(script, "rb") as file:
        exec(compile(file.read(), module.__file__, "exec", dont_inherit=True), vars(module))
    return module
