import os
import signal
from typing import NoReturn

from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="A child that clone3() starts in a cgroup is not hit by a cgroup.kill from before, there or in its "
    "parent's cgroup",
    needs=["has.cgroup.kill"],
    control="have the child kill itself",
    source='Linux commit "cgroup: fix spurious SIGKILL of CLONE_INTO_CGROUP children"',
)
def verify(trial: Trial) -> None:
    killed, fresh = trial.scratch.tree("killed", "fresh")
    first = trial.spawn(killed)
    killed.write("cgroup.kill", 1)
    trial.require(first.fate() == "killed", "cgroup.kill did nothing")

    for name, home, target in (("into_killed", fresh, killed), ("out_of_killed", killed, fresh)):
        parent = trial.spawn(home)
        child = parent.call(loads.clone_into, target.path, die if trial.control else loads.leave)
        _, status = parent.call(os.waitpid, child, 0)
        trial.expect_equal(f"child_{name}", "killed" if os.WIFSIGNALED(status) else "survived", "survived")


def die() -> NoReturn:
    os.kill(os.getpid(), signal.SIGKILL)
    loads.leave()
