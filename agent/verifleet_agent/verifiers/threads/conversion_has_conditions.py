from verifleet_agent.kit import Trial, answer_to, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="Becoming threaded gives EOPNOTSUPP for a cgroup that is populated, has a populated domain "
    "sibling, or whose parent is invalid or passes on memory",
    needs=["has.cgroup.type", "memory.hierarchy=v2"],
    control="put the processes elsewhere",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    trial.scratch.enable("memory")
    _, occupied, _, quiet, busy = trial.scratch.tree("a", "a/occupied", "b", "b/quiet", "b/busy")
    for cgroup in (occupied, busy):
        trial.spawn(None if trial.control else cgroup)
    below_memory = trial.scratch.child("c").enable("memory").child("child")
    _, threaded = pool(trial.scratch, "threaded")
    _, below_invalid = threaded.tree("invalid", "invalid/child")

    for name, cgroup in (
        ("populated", occupied),
        ("populated_sibling", quiet),
        ("parent_passes_memory", below_memory),
        ("parent_is_invalid", below_invalid),
    ):
        trial.expect_equal(name, answer_to(cgroup, "cgroup.type", "threaded"), "EOPNOTSUPP")
