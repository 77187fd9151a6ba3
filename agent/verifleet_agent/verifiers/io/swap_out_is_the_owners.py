from verifleet_agent.kit import PAGE, PORTION, Blocked, Cgroup, Trial, charge_anonymous, verifier
from verifleet_agent.verifiers.io._disk import written
from verifleet_agent.verifiers.swap._room import swapped, swapping_leaf


@verifier(
    claim="Writes to swap count in io.stat of the cgroup that owns the memory, not of the one that reclaims "
    "it",
    needs=[
        "io.hierarchy=v2",
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "swap.kinds!=zram | kernel.version>=6.3",  # until then, pages went to zram past the block layer
        "sysctl.vm.swappiness>0",
        "has.memory.swap.current",
    ],
    control="let the one that reclaims own the memory",
    source="swap,blkcg: issue swap io with the appropriate context",
)
def verify(trial: Trial) -> None:
    parent = swapping_leaf(trial, trial.load(PORTION))
    trial.scratch.enable("io")
    owner, reclaimer = parent.enable("memory").tree("owner", "reclaimer", enable="io")
    home = reclaimer if trial.control else owner
    charge_anonymous(trial, home, PORTION)
    before = disk_writes()

    trial.spawn(reclaimer).call(home.squeeze, PORTION // 2)

    trial.require(trial.record("swapped", swapped(home), "bytes") >= PORTION // 4, "too little was swapped")
    if disk_writes() - before < PORTION // 4:
        raise Blocked("the pages were not written to a swap device", "Switch zswap off")
    trial.expect_soon("by_owner", lambda: written(owner), "bytes", least=PORTION // 8)
    trial.expect_range("by_reclaimer", written(reclaimer), "bytes", most=PORTION // 16)


def disk_writes() -> int:
    """Of the whole host, to swap."""
    return PAGE * Cgroup("/proc").number("vmstat", "pswpout")
