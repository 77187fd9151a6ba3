import os

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._work import compute, have_zeros_copied


@verifier(
    claim="What a process with a raised nice value computes is user_usec in cpu.stat too",
    needs=["has.cpu.stat"],
    control="have it work in the kernel",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)
    worker.call(os.setpriority, os.PRIO_PROCESS, 0, max(1, os.nice(0)))

    worker.call(have_zeros_copied if trial.control else compute, 0.2)

    usage, user = trial.scratch.numbers("cpu.stat", "usage_usec", "user_usec")
    trial.expect_range("user_part", round(100 * user / usage), "%", least=55)
