from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.swap._zswap import stay_off_the_disk, zswapping_tree


@verifier(
    claim="With memory.zswap.writeback at 0, a page that zswap refuses stays in memory",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.zswap.writeback",
        "disposable",
        "root",
        "!container",
    ],
    control="leave it at 1",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.zswap.writeback",
)
def verify(trial: Trial) -> None:
    _, child = zswapping_tree(trial)
    stay_off_the_disk(trial, child, child)
