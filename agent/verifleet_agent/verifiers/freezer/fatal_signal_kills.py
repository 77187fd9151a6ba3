import os
import signal

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._observe import freeze, frozen, runs


@verifier(
    claim="A frozen process dies of SIGKILL, and its cgroup stays frozen",
    needs=["has.cgroup.freeze"],
    control="send SIGCONT",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    victim, other = trial.spawn(trial.scratch), trial.spawn(trial.scratch)
    freeze(trial, trial.scratch)

    os.kill(victim.pid, signal.SIGCONT if trial.control else signal.SIGKILL)

    trial.expect_equal("died", trial.soon(lambda: victim.state == "Z", 3), True)
    trial.expect_soon("frozen", lambda: frozen(trial.scratch), least=1)
    os.kill(other.pid, signal.SIGCONT)
    trial.expect_equal("other_runs_after_sigcont", runs(trial, other), False)
