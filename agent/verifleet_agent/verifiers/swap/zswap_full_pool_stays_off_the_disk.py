from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.swap._zswap import LOAD_FOR_ZSWAP, compress_repeatedly, zswapping_tree


@verifier(
    claim="With memory.zswap.writeback at 0, a pool that has reached memory.zswap.max is not written to swap",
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
    limit = trial.record("limit", LOAD_FOR_ZSWAP // 16, "bytes")
    child.write("memory.zswap.max", limit)
    child.write("memory.zswap.writeback", int(trial.control))

    compress_repeatedly(trial, child)

    trial.expect_equal("written_back", child.number("memory.stat", "zswpwb"), 0, "pages")
    trial.require(child.number("memory.zswap.current") >= limit, "the pool did not fill")
