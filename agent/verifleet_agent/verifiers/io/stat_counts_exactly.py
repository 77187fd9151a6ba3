from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, counted


@verifier(
    claim="io.stat counts each read and write and their bytes, up the tree, and keeps those of a removed "
    "child",
    needs=["io.hierarchy=v2", "io.device"],
    control="do the writes in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.stat",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    top, parent, leaf, sibling = trial.scratch.tree(
        "top", "top/parent", "top/parent/leaf", "sibling", enable="io"
    )
    reader, writer = trial.spawn(leaf), trial.spawn(sibling if trial.control else leaf)
    reader.call(disk.transfer, "read", 5)
    writer.call(disk.transfer, "write", 3)
    keys, due = (
        ("rbytes", "rios", "wbytes", "wios", "dios"),
        f"rbytes={5 * BLOCK} rios=5 wbytes={3 * BLOCK} wios=3 dios=0",
    )

    for name, cgroup in (("leaf", leaf), ("parent", parent), ("top", top)):
        trial.expect_equal(name, counted(cgroup, disk, *keys), due)
    trial.expect_equal("sibling", counted(sibling, disk, "rios", "wios"), "rios=0 wios=0")
    for worker in (reader, writer):
        worker.stop()
    leaf.remove()
    trial.expect_equal("after_removal", counted(top, disk, *keys), due)
