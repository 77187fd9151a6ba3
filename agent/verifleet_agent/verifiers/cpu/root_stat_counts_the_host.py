from __future__ import annotations

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._work import compute, have_zeros_copied

SECONDS = 0.2


@verifier(
    claim="cpu.stat of the root cgroup counts time in user space and in the kernel, and both as usage",
    needs=["has.cpu.stat", "!container", "kernel.version>=5.8"],
    control="read an empty cgroup in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    watched, keys = trial.scratch if trial.control else trial.scratch.root, ("user", "system", "usage")
    worker = trial.spawn()

    def milliseconds() -> list[int]:
        return [usec // 1000 for usec in watched.numbers("cpu.stat", *(f"{key}_usec" for key in keys))]

    before = milliseconds()
    worker.call(compute, SECONDS)
    worker.call(have_zeros_copied, SECONDS)
    user, system, usage = (now - then for now, then in zip(milliseconds(), before))

    # The root's figures are samples, taken at each timer tick.
    trial.expect_range("user", user, "ms", least=250 * SECONDS)
    trial.expect_range("system", system, "ms", least=250 * SECONDS)
    trial.expect_range("usage", usage, "ms", least=user + system - 3)  # each was rounded
