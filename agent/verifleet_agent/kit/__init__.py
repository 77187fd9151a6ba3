"""What a verifier's author uses: scratch cgroups, loads and readings."""

from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.loads import LOAD, SLACK, touch_and_exit
from verifleet_agent.kit.trial import Trial, verifier

__all__ = ["LOAD", "SLACK", "Cgroup", "Trial", "touch_and_exit", "verifier"]
