from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.swap._zswap import stay_off_the_disk, zswapping_tree


@verifier(
    claim="A parent's memory.zswap.writeback of 0 binds a child whose own is 1",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.zswap.writeback",
        "disposable",
        "root",
        "!container",
    ],
    control="leave the parent's at 1",
    source='Linux commit "mm/memcontrol: respect zswap.writeback setting from parent cg too"',
)
def verify(trial: Trial) -> None:
    parent, child = zswapping_tree(trial)
    child.write("memory.zswap.writeback", 1)
    stay_off_the_disk(trial, parent, child)
