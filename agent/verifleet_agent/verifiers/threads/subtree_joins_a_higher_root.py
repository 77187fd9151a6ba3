from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="When a thread root becomes threaded itself, its whole subtree joins the domain above",
    needs=["has.cgroup.type"],
    control="leave it a thread root",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    top = trial.scratch.child("top")
    middle, leaf = pool(top, "leaf")
    if not trial.control:
        middle.write("cgroup.type", "threaded")
    worker = trial.spawn()
    leaf.add(worker.pid)

    trial.expect_equal("top", top.read("cgroup.type"), "domain threaded")
    trial.expect_equal("listed_at_top", worker.pid in top.members(), True)
    trial.expect_equal("move_to_top", attempt(top.write, "cgroup.threads", worker.pid), "ok")
