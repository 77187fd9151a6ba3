from verifleet_agent.kit import DRIFT, PORTION, SLACK, Trial, charge_anonymous, charge_cache, loads, verifier


@verifier(
    claim="memory.current sums a subtree, keeps what a removed child left behind, and falls when memory is "
    "freed",
    needs=["memory.hierarchy=v2"],
    control="charge the cache outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.current, and Memory Ownership",
)
def verify(trial: Trial) -> None:
    top, _, deep, near, outside = trial.scratch.tree(
        "top", "top/a", "top/a/deep", "top/near", "outside", enable="memory"
    )
    load, reader_home = trial.load(2 * PORTION), outside if trial.control else near
    holder = charge_anonymous(trial, deep, PORTION)
    charge_cache(trial, reader_home, PORTION).stop()
    trial.expect_range("both", top.usage, "bytes", least=load, most=load + SLACK + DRIFT)

    reader_home.remove()
    trial.expect_range("after_removal", top.usage, "bytes", least=load)
    holder.call(loads.release)
    trial.expect_range("after_release", top.usage, "bytes", least=PORTION, most=PORTION + SLACK + DRIFT)
