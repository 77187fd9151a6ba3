from __future__ import annotations

import os

from verifleet_agent.kit import Cgroup, Trial, verifier
from verifleet_agent.verifiers.cpu._work import compute, have_zeros_copied

TICK = 10**6 // os.sysconf("SC_CLK_TCK")


@verifier(
    claim="cpu.stat of the root cgroup has the user and system time of /proc/stat, and both as its usage",
    needs=["has.cpu.stat", "!container", "kernel.version>=5.8"],
    control="read the scratch cgroup in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    watched, worker = trial.scratch if trial.control else trial.scratch.root, trial.spawn(trial.scratch)
    worker.call(compute, 0.1)
    worker.call(have_zeros_copied, 0.1)

    before = of_the_host()
    user, system, usage = watched.numbers("cpu.stat", "user_usec", "system_usec", "usage_usec")
    after = of_the_host()

    for name, value in (("user", user), ("system", system)):
        trial.expect_range(name, value, "us", least=before[name], most=after[name] + 3 * TICK)
    # Older kernels add the time that a hypervisor took.
    most = user + system + after["stolen"] + 3 * TICK
    trial.expect_range("usage", usage, "us", least=user + system, most=most)


def of_the_host() -> dict[str, int]:
    """In microseconds. Each part of a sum was rounded down to a whole tick."""
    ticks = Cgroup("/proc").read("stat").split()[1:9]
    user, nice, system, _, _, irq, softirq, stolen = (int(n) * TICK for n in ticks)
    return {"user": user + nice, "system": system + irq + softirq, "stolen": stolen}
