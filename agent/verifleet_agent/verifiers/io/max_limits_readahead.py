from verifleet_agent.kit import Blocked, Trial, best_of, unstalled, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, too_slow

LIMIT = 160  # blocks a second


@verifier(
    claim="rbps in io.max also holds back reads through the page cache, which the kernel reads ahead",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="limit writes in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk, leaf = Disk(trial), trial.scratch
    if not disk.sysfs.number("queue/read_ahead_kb"):
        raise Blocked("the disk has no readahead", "Raise its queue/read_ahead_kb")
    worker = trial.spawn(leaf)

    def rate() -> int:
        before = disk.reads_so_far()
        took = worker.call(disk.read_through_the_cache, LIMIT // 2)
        trial.require(disk.reads_so_far() > before, "the reads did not reach the disk")
        return round(LIMIT // 2 / took)

    if trial.record("unlimited", best_of(rate, 4 * LIMIT), "blocks/s") < 4 * LIMIT:
        raise too_slow()
    leaf.write("io.max", f"{disk.number} {'wbps' if trial.control else 'rbps'}={LIMIT * BLOCK}")

    # A slice's worth may pass at once, and so may what the slice before it left.
    trial.expect_range("limited", unstalled(rate), "blocks/s", most=2 * LIMIT)
