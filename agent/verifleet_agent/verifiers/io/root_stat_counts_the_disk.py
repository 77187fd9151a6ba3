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
    before = root.fields("io.stat", disk.number)

    worker.call(disk.transfer, "read", 5)
    worker.call(disk.transfer, "write", 2 if trial.control else 3)

    after = root.fields("io.stat", disk.number)
    grown = {
        key: int(after.get(key, 0)) - int(before.get(key, 0)) for key in ("rios", "rbytes", "wios", "wbytes")
    }
    trial.expect_equal("wios", grown["wios"], 3)
    trial.expect_equal("wbytes", grown["wbytes"], 3 * BLOCK, "bytes")
    # udev may read the disk meanwhile.
    trial.expect_range("rios", grown["rios"], least=5)
    trial.expect_range("rbytes", grown["rbytes"], "bytes", least=5 * BLOCK, most=grown["rios"] * 16 * BLOCK)
