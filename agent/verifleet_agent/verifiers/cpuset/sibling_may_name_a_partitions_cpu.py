from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.cpuset._lists import two_cpus
from verifleet_agent.verifiers.cpuset._partitions import is_granted, state, top_level


@verifier(
    claim="A sibling's cpuset.cpus may name a partition's CPU; then either the partition turns invalid, or "
    "the sibling is not granted it",
    needs=["cpuset.hierarchy=v2", "cpu.count>=2", "disposable", "root", "!container", "kernel.version>=6.1"],
    control="take a plain member for the partition",
    source="cgroup/cpuset: Make partition invalid if cpumask change violates exclusivity rule",
)
def verify(trial: Trial) -> None:
    first, last = two_cpus()
    kind = "member" if trial.control else "root"
    partition, sibling = top_level(trial, last, kind), trial.host.top_level_cgroup()
    trial.require(state(partition) == kind, "the partition was not valid to begin with")

    answer = attempt(sibling.write, "cpuset.cpus", f"{first},{last}")

    trial.expect_equal("write", answer, "ok")
    is_valid = trial.record("state", state(partition)) == kind
    trial.expect_equal("shared_with_a_valid_partition", is_valid and is_granted(sibling, last), False)
