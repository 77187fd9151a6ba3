"""What an interface file makes of the values that are written to it."""

from __future__ import annotations

from typing import Any, Mapping

from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.observing import attempt
from verifleet_agent.kit.trial import Trial


def expect_setting(trial: Trial, name: str, default: object, answers: Mapping[Any, object]) -> Cgroup:
    """In a new cgroup, writes each value in turn. Its answer is what the file then reads, or an errno's name.

    The control writes to a sibling.
    """
    controller = name.partition(".")[0]
    parent = trial.scratch if controller == "cgroup" else trial.scratch.enable(controller)
    shown = parent.child(name.replace(".", "-"))
    written = parent.child(name.replace(".", "_")) if trial.control else shown
    trial.expect_equal(f"{name} at first", shown.read(name), str(default))
    for value, wanted in answers.items():
        trial.expect_equal(f"{name} after {value!r}", answer_to(written, name, value, shown), str(wanted))
    return shown


def answer_to(cgroup: Cgroup, name: str, value: object, shown: Cgroup | None = None) -> str:
    """What the file reads after a write, or the errno's name if the write was refused and changed nothing."""
    before = (shown or cgroup).read(name)
    answer = attempt(cgroup.write, name, value)
    after = (shown or cgroup).read(name)
    return after if answer == "ok" else answer if after == before else f"{answer}, and yet {after}"
