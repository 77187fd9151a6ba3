from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="cgroup.threads moves and lists single threads, and a new thread is born in its creator's cgroup",
    needs=["has.cgroup.type"],
    control="write to cgroup.procs",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    root, first, second = pool(trial.scratch, "first", "second")
    worker = trial.spawn(root)
    elder = worker.call(loads.start_thread)

    first.write("cgroup.threads", elder)
    second.write("cgroup.procs" if trial.control else "cgroup.threads", worker.pid)
    younger = worker.call(loads.start_thread)

    trial.expect_equal("elder", root.locate(worker.pid, elder), "first")
    trial.expect_equal("younger", root.locate(worker.pid, younger), "second")
    for name, cgroup, due in (
        ("root", root, []),
        ("first", first, [elder]),
        ("second", second, [worker.pid, younger]),
    ):
        trial.expect_equal(f"{name}_lists_its_own", cgroup.threads() == sorted(due), True)
