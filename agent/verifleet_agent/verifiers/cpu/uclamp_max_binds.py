from verifleet_agent.kit import Blocked, Cgroup, Trial, Worker, verifier


@verifier(
    claim="The lowest cpu.uclamp.max of a cgroup and its ancestors clamps the processes that are in it",
    needs=["has.cpu.uclamp.max"],
    control="clamp only the leaf",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.uclamp.max",
)
def verify(trial: Trial) -> None:
    parent, leaf = trial.scratch.tree("parent", "parent/leaf", enable="cpu")
    worker = trial.spawn(leaf)

    leaf.write("cpu.uclamp.max", 50)
    trial.expect_equal("under_own", clamp(worker), 512, "of 1024")
    parent.write("cpu.uclamp.max", "max" if trial.control else 25)
    trial.expect_equal("under_parents", clamp(worker), 256, "of 1024")


def clamp(worker: Worker) -> int:
    process = Cgroup(f"/proc/{worker.pid}")
    for line in process.read("sched").split("\n") if process.has("sched") else ():
        if line.startswith("effective uclamp.max"):
            return int(line.split()[-1])
    raise Blocked("/proc does not show a task's clamps", "Boot a kernel built with CONFIG_SCHED_DEBUG=y")
