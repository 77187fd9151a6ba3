"""Sequences of cgroup operations, as `verifleet explore` makes them and its findings replay them."""

from __future__ import annotations

import gzip
import json
import os
from typing import Sequence

from verifleet_agent.kit.sequences.playing import play
from verifleet_agent.kit.trial import Trial

TRACES = "traces.json.gz"


def expect_answer(trial: Trial, steps: Sequence[str], wanted: str) -> None:
    """Of the last step. The control puts a step in its place that must get another answer."""
    other = "rmdir control" if wanted == "ok" else "mkdir control"
    trace = play(_top(trial), [*steps[:-1], other if trial.control else steps[-1]])
    trial.require(len(trace.answers) == len(steps), f"the steps stopped early: {trace.breaches[-1:]}")
    trial.expect_equal("answer", str(trace.answers[-1]), wanted)


def expect_rules(trial: Trial, steps: Sequence[str]) -> None:
    """The control makes a cgroup of which the model knows nothing."""
    top = _top(trial)
    if trial.control:
        os.mkdir(f"{top}/control")
    breaches = play(top, [*steps, "read"]).breaches
    trial.record("rules_broken", len(breaches))
    trial.expect(not breaches, "; ".join(text for _, _, text in breaches))


def record(trial: Trial, sequences: Sequence[Sequence[str]]) -> None:
    """Writes TRACES, with the files and the controllers that this host has. It judges nothing."""
    offered = [*os.listdir(_top(trial, "offered")), *trial.scratch.read("cgroup.controllers").split()]
    traces = [vars(play(trial.scratch.child(str(n)).path, steps)) for n, steps in enumerate(sequences)]
    with gzip.open(TRACES, "wt") as file:
        json.dump({"offered": offered, "traces": traces}, file)
    trial.expect_equal("sequences", len(traces), len(sequences))


def _top(trial: Trial, name: str = "top") -> str:
    for controller in trial.scratch.read("cgroup.controllers").split():
        trial.scratch.enable(controller)
    return trial.scratch.child(name).path
