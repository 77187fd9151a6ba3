from verifleet_agent.kit import Blocked, Cgroup, Trial, attempt, loads, verifier


@verifier(
    claim="Interrupts that hit a cgroup's processes count in its irq.pressure, which has only a full line, "
    "and not in an empty sibling's",
    needs=["has.irq.pressure"],
    control="run in the sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, irq.pressure",
)
def verify(trial: Trial) -> None:
    leaf, sibling = trial.scratch.tree("leaf", "sibling")
    if attempt(leaf.read, "irq.pressure") != "ok" or not int(
        Cgroup("/proc/pressure").fields("irq", "full")["total"]
    ):
        raise Blocked(
            "this kernel does not time its interrupts", "Give the host a stable clock, as with tsc=reliable"
        )

    trial.spawn(sibling if trial.control else leaf).call(loads.burn, 0.15)

    trial.expect_range("leaf", leaf.stalled("irq", "full"), "us", least=1)
    trial.expect_equal("sibling", sibling.stalled("irq", "full"), 0, "us")
    trial.expect_equal(
        "lines", " ".join(line.split()[0] for line in leaf.read("irq.pressure").split("\n")), "full"
    )
