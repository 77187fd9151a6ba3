from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._work import compute, have_zeros_copied


@verifier(
    claim="cpu.stat tells time in user space from time in the kernel, and the two add up to the usage",
    needs=["has.cpu.stat"],
    control="swap the two loads",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    loads_by_key = {"user_usec": compute, "system_usec": have_zeros_copied}
    for (key, own), other in zip(loads_by_key.items(), (have_zeros_copied, compute)):
        parent, leaf = trial.scratch.tree(key, f"{key}/leaf")
        worker = trial.spawn(leaf)
        worker.call(other if trial.control else own, 0.2)

        usage, user, system, wanted = leaf.numbers("cpu.stat", "usage_usec", "user_usec", "system_usec", key)
        trial.expect_range(f"{key}_part", round(100 * wanted / usage), "%", least=55)
        trial.expect_range(f"{key}_both_parts", round(100 * (user + system) / usage), "%", least=95, most=105)
        above = round(100 * parent.number("cpu.stat", key) / usage)
        trial.expect_range(f"{key}_part_in_parent", above, "%", least=55)
