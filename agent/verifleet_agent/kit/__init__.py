"""What a verifier's author uses: scratch cgroups, workers and their loads, readings and controls."""

from verifleet_agent.kit import loads
from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.charges import charge_anonymous, charge_cache
from verifleet_agent.kit.declaration import verifier
from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.kit.loads import DRIFT, LIGHT_LOAD, LOAD, NOBODY, PAGE, PORTION, SLACK
from verifleet_agent.kit.notices import listen
from verifleet_agent.kit.observing import (
    ancestors,
    attempt,
    best_of,
    best_of_each,
    eventually,
    steady_window,
    unstalled,
)
from verifleet_agent.kit.settings import answer_to, expect_setting
from verifleet_agent.kit.trial import Trial
from verifleet_agent.kit.workload import Worker

__all__ = [
    "DRIFT",
    "LIGHT_LOAD",
    "LOAD",
    "NOBODY",
    "PAGE",
    "PORTION",
    "SLACK",
    "Blocked",
    "Cgroup",
    "Inconclusive",
    "Trial",
    "Worker",
    "ancestors",
    "answer_to",
    "attempt",
    "best_of",
    "best_of_each",
    "charge_anonymous",
    "charge_cache",
    "eventually",
    "expect_setting",
    "listen",
    "loads",
    "steady_window",
    "unstalled",
    "verifier",
]
