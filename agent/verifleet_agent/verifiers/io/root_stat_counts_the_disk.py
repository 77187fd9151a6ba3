from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk


@verifier(
    claim="The root's io.stat counts all of a disk's reads and writes, and their bytes",
    needs=["io.hierarchy=v2", "io.device", "!container", "kernel.version>=5.9"],
    control="write one block less",
    source="blk-cgroup: show global disk stats in root cgroup io.stat",
)
def verify(trial: Trial) -> None:
    disk, root = Disk(trial), trial.scratch.root
    worker = trial.spawn(trial.scratch)
    before, by_the_disk = root.fields("io.stat", disk.number), disk.reads_so_far()

    worker.call(disk.transfer, "read", 5)
    worker.call(disk.transfer, "write", 2 if trial.control else 3)

    trial.require(disk.reads_so_far() - by_the_disk >= 5, "the reads did not reach the disk")
    after = root.fields("io.stat", disk.number)
    grown = {
        key: int(after.get(key, 0)) - int(before.get(key, 0)) for key in ("rios", "rbytes", "wios", "wbytes")
    }
    trial.expect_equal("wios", grown["wios"], 3)
    trial.expect_equal("wbytes", grown["wbytes"], 3 * BLOCK, "bytes")
    # udev may read the disk meanwhile, a MiB at a time at most.
    trial.expect_range("rios", grown["rios"], least=5)
    by_others = max(0, grown["rios"] - 5) << 20
    trial.expect_range("rbytes", grown["rbytes"], "bytes", least=5 * BLOCK, most=5 * BLOCK + by_others)
