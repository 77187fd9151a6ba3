from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="A threaded subtree passes on cpu and pids even where it holds threads, and refuses memory with "
    "EOPNOTSUPP",
    needs=["has.cgroup.type", "memory.hierarchy=v2", "pids.hierarchy=v2", "cpu.hierarchy=v2"],
    control="use a plain domain",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("memory").enable("pids").enable("cpu")
    root, inner = parent.tree("plain", "plain/inner") if trial.control else pool(parent, "inner")
    trial.spawn(root)
    inner.add(trial.spawn().pid)

    trial.expect_equal("memory", attempt(root.enable, "memory"), "EOPNOTSUPP")
    for controller in ("pids", "cpu"):
        trial.expect_equal(f"{controller}_at_root", attempt(root.enable, controller), "ok")
        trial.expect_equal(f"{controller}_below", attempt(inner.enable, controller), "ok")
    trial.expect_equal(
        "offered_below", " ".join(sorted(inner.read("cgroup.controllers").split())), "cpu pids"
    )
