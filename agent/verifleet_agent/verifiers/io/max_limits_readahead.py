from verifleet_agent.kit import Trial, unstalled, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk

LIMIT = 160  # blocks a second


@verifier(
    claim="rbps in io.max also holds back reads through the page cache, which the kernel reads ahead",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="limit writes in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk, leaf = Disk(trial), trial.scratch
    leaf.write("io.max", f"{disk.number} {'wbps' if trial.control else 'rbps'}={LIMIT * BLOCK}")
    worker = trial.spawn(leaf)

    took = unstalled(lambda: worker.call(disk.read_through_the_cache, LIMIT // 2))

    read = int(leaf.fields("io.stat", disk.number).get("rbytes", 0))
    trial.require(read >= LIMIT // 2 * BLOCK, "the reads did not reach the disk")
    # A slice's worth may pass at once, and so may what the slice before it left.
    trial.expect_range("rate", round(LIMIT // 2 / took), "blocks/s", most=2 * LIMIT)
