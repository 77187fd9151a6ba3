from verifleet_agent.kit import Cgroup, Trial, verifier
from verifleet_agent.verifiers.pressure._stalls import contend_briefly


@verifier(
    claim="cgroup.pressure at 0 hides one cgroup's pressure files and stops its counting, while its parent "
    "and child count on",
    needs=["has.cgroup.pressure"],
    control="leave it at 1",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.pressure",
)
def verify(trial: Trial) -> None:
    parent, middle, leaf = trial.scratch.tree("parent", "parent/middle", "parent/middle/leaf")
    middle.write("cgroup.pressure", int(trial.control))
    trial.expect_equal("files_while_off", files(middle), "")
    trial.expect_equal("setting_below", leaf.number("cgroup.pressure"), 1)

    contend_briefly(trial, leaf)
    middle.write("cgroup.pressure", 1)

    trial.expect_equal("files_once_on", files(middle), files(parent))
    for name, cgroup in (("parent", parent), ("leaf", leaf)):
        trial.expect_range(name, cgroup.stalled("cpu"), "us", least=60_000)
    trial.expect_range("while_off", middle.stalled("cpu"), "us", most=leaf.stalled("cpu") // 4)
    contend_briefly(trial, leaf)
    trial.expect_range("once_on_again", middle.stalled("cpu"), "us", least=60_000)


def files(cgroup: Cgroup) -> str:
    return " ".join(filter(cgroup.has, ("cpu.pressure", "io.pressure", "memory.pressure")))
