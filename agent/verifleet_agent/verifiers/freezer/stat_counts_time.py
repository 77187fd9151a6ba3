import time

from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="frozen_usec in cgroup.stat.local counts the time for which a cgroup was frozen, by itself or by "
    "an ancestor",
    needs=["has.cgroup.stat.local"],
    control="freeze a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.stat.local",
)
def verify(trial: Trial) -> None:
    parent, child, sibling = trial.scratch.tree("parent", "parent/child", "sibling")
    target = sibling if trial.control else parent

    began = time.monotonic()
    target.write("cgroup.freeze", 1)
    time.sleep(0.1)
    target.write("cgroup.freeze", 0)
    longest = round((time.monotonic() - began) * 1.01e6)
    time.sleep(0.05)

    for name, cgroup in (("parent", parent), ("child", child)):
        trial.expect_range(
            name, cgroup.number("cgroup.stat.local", "frozen_usec"), "us", least=99_000, most=longest
        )
