from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpuset._lists import two_cpus
from verifleet_agent.verifiers.cpuset._partitions import state, top_level


@verifier(
    claim="cpuset.cpus.exclusive.effective shows a partition's CPUs though it named none as exclusive, and "
    "not a CPU that a child names and its parent lacks",
    needs=[
        "cpuset.hierarchy=v2",
        "cpu.count>=2",
        "has.cpuset.cpus.exclusive",
        "disposable",
        "root",
        "!container",
    ],
    control="make the child's CPU the parent's own",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus.exclusive.effective",
)
def verify(trial: Trial) -> None:
    first, last = two_cpus()
    partition = top_level(trial, last, "root")
    trial.require(state(partition) == "root", "the partition is not valid")
    child = partition.enable("cpuset").child("child")
    child.write("cpuset.cpus.exclusive", last if trial.control else first)

    trial.expect_equal("partition", partition.read("cpuset.cpus.exclusive.effective"), str(last))
    trial.expect_equal("child", child.read("cpuset.cpus.exclusive.effective"), "")
