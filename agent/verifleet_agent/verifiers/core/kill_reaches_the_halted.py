import os
import signal

from verifleet_agent.kit import Trial, eventually, loads, verifier


@verifier(
    claim="cgroup.kill ends frozen and stopped processes at any depth, and spares those that come later",
    needs=["has.cgroup.kill"],
    control="kill an empty sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    target, cold, _, deep, sibling = trial.scratch.tree(
        "target", "target/cold", "target/a", "target/a/b", "sibling"
    )
    stopped = trial.spawn(deep)
    os.kill(stopped.pid, signal.SIGSTOP)
    trial.spawn(cold)
    cold.write("cgroup.freeze", 1)
    halted = eventually(lambda: stopped.state == "T" and cold.number("cgroup.events", "frozen"))
    trial.require(halted, "the processes did not halt")

    (sibling if trial.control else target).write("cgroup.kill", 1)

    trial.expect_soon("frozen_left", lambda: len(cold.members()), "processes", most=0)
    trial.expect_soon("stopped_left", lambda: len(deep.members()), "processes", most=0)
    newcomer = trial.spawn(deep)
    child = newcomer.call(loads.fork_orphan)
    trial.expect_equal("newcomer", newcomer.fate(), "survived")
    trial.expect_equal("its_child_lives", child in deep.members(), True)
