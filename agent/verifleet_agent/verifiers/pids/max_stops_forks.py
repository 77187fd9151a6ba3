from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.pids._forks import stop_at_limit


@verifier(
    claim="fork() fails with EAGAIN exactly at pids.max, and pids.events counts each refusal",
    needs=["pids.hierarchy=v2"],
    control="raise the limit",
    source="Documentation/admin-guide/cgroup-v2.rst, PID",
)
def verify(trial: Trial) -> None:
    stop_at_limit(trial)
