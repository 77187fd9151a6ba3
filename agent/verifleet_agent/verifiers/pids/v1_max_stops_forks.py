from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.pids._forks import stop_at_limit


@verifier(
    claim="On v1, fork() fails with EAGAIN exactly at pids.max, and pids.events counts each refusal",
    needs=["pids.hierarchy=v1"],
    control="raise the limit",
    source="Documentation/admin-guide/cgroup-v1/pids.rst",
)
def verify(trial: Trial) -> None:
    stop_at_limit(trial)
