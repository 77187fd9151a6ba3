from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.cpu._room import require_a_whole_cpu


@verifier(
    claim="cpu.stat.local counts the time for which an ancestor's quota held a cgroup back, and cpu.stat "
    "leaves that to the ancestor",
    needs=["cpu.hierarchy=v2", "has.cpu.max", "has.cpu.stat.local"],
    control="put the quota on the cgroup itself",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat.local",
)
def verify(trial: Trial) -> None:
    require_a_whole_cpu(trial.scratch)
    parent, leaf = trial.scratch.tree("parent", "parent/leaf", enable="cpu")
    worker = trial.spawn(leaf)
    (leaf if trial.control else parent).write("cpu.max", "5000 50000")

    worker.call(loads.burn, 0.03)

    above = parent.number("cpu.stat", "throttled_usec")
    trial.expect_range("parent", above, "us", least=1)
    trial.expect_range(
        "leaf_local",
        leaf.number("cpu.stat.local", "throttled_usec"),
        "us",
        least=max(above // 2, 1),
        most=2 * above,
    )
    trial.expect_equal("leaf", leaf.number("cpu.stat", "throttled_usec"), 0, "us")
