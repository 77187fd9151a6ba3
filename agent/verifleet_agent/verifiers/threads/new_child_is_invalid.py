from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="A new child of a threaded cgroup is an invalid domain, which takes no process and passes on no "
    "controller until it is threaded too",
    needs=["has.cgroup.type", "pids.hierarchy=v2"],
    control="make it threaded at once",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    root, threaded = pool(trial.scratch.enable("pids"), "threaded")
    root.enable("pids")
    child, worker = threaded.enable("pids").child("child"), trial.spawn()
    if trial.control:
        child.write("cgroup.type", "threaded")

    trial.expect_equal("type", child.read("cgroup.type"), "domain invalid")
    trial.expect_equal("join", attempt(child.add, worker.pid), "EOPNOTSUPP")
    trial.expect_equal("enable", attempt(child.enable, "pids"), "EOPNOTSUPP")
    child.write("cgroup.type", "threaded")
    trial.expect_equal("join_once_threaded", attempt(child.add, worker.pid), "ok")
