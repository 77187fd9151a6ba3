from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.pids._forks import bind_from_ancestor


@verifier(
    claim="On v1, descendants share an ancestor's pids.max whatever their own is, and a refused fork leaves "
    "every count as it was",
    needs=["pids.hierarchy=v1"],
    control="put the limit on one child",
    source="Documentation/admin-guide/cgroup-v1/pids.rst",
)
def verify(trial: Trial) -> None:
    bind_from_ancestor(trial)
