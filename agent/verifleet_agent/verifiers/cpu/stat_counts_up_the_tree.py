from verifleet_agent.kit import Cgroup, Trial, loads, verifier


@verifier(
    claim="cpu.stat sums a subtree, and time stays where it was used when the process moves or the cgroup is "
    "removed",
    needs=["has.cpu.stat"],
    control="burn the first part outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    top, middle, old, new, outside = trial.scratch.tree(
        "top", "top/middle", "top/middle/old", "top/new", "outside"
    )
    worker = trial.spawn(outside if trial.control else old)
    worker.call(loads.burn, 0.06)
    new.add(worker.pid)
    worker.call(loads.burn, 0.02)
    in_old, in_new = usage(old), usage(new)
    trial.expect_range("old", in_old, "us", least=50_000)
    trial.expect_range("new", in_new, "us", least=15_000, most=round(worker.cpu_seconds * 1e6) - 50_000)

    old.remove()

    trial.expect_range("middle", usage(middle), "us", least=in_old, most=in_old + 1000)
    trial.expect_range("top", usage(top), "us", least=in_old + in_new, most=usage(middle) + usage(new) + 1000)


def usage(cgroup: Cgroup) -> int:
    return cgroup.number("cpu.stat", "usage_usec")
