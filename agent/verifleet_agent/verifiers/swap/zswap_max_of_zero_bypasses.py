from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.swap._room import swapped
from verifleet_agent.verifiers.swap._zswap import LOAD_FOR_ZSWAP, compress, zswapping_tree


@verifier(
    claim="Under an ancestor's memory.zswap.max of 0, pages go to swap without entering zswap",
    needs=[
        "memory.hierarchy=v2",
        "swap.bytes>=128MiB",
        "sysctl.vm.swappiness>0",
        "has.memory.zswap.max",
        "disposable",
        "root",
        "!container",
    ],
    control="set no limit",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.zswap.max",
)
def verify(trial: Trial) -> None:
    parent, child = zswapping_tree(trial)
    parent.write("memory.zswap.max", "max" if trial.control else 0)

    compress(trial, child)

    trial.expect_range("swapped", swapped(child), "bytes", least=LOAD_FOR_ZSWAP // 2)
    trial.expect_equal("pool", child.number("memory.zswap.current"), 0, "bytes")
