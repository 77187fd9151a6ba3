"""Runs a verifier built on the kit, and reports under the `json` protocol like any script."""

from __future__ import annotations

import importlib
import json
import os

from verifleet_agent.kit.trial import Declaration, Inconclusive, Trial
from verifleet_agent.verdicts import Verdict

_EXIT = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.ERROR: 3}


def declaration_of(module: str) -> Declaration:
    (declaration,) = (v for v in vars(importlib.import_module(module)).values() if isinstance(v, Declaration))
    return declaration


def run_module(module: str, env: dict[str, str], scratch: str | None, control: bool) -> int:
    os.environ.update(env)
    trial = Trial(scratch, control)
    try:
        declaration_of(module).procedure(trial)
        trial.require(trial.checks > 0, "the verifier checked nothing")
        verdict, reason = Verdict.FAIL if trial.failures else Verdict.PASS, "; ".join(trial.failures)
    except Inconclusive as doubt:
        verdict, reason = Verdict.ERROR, str(doubt)
    print(
        json.dumps({"verdict": verdict, "reason": reason, "readings": trial.readings, "units": trial.units})
    )
    return _EXIT[verdict]
