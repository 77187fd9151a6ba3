from verifleet_agent.kit import Cgroup, Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk


@verifier(
    claim="On v1, blkio.throttle.io_serviced and io_service_bytes count a cgroup's own I/O, and their "
    "_recursive forms its subtree's",
    needs=["io.hierarchy=v1", "io.device", "has.blkio.throttle.read_bps_device"],
    control="do the I/O in the parent",
    source="Documentation/admin-guide/cgroup-v1/blkio-controller.rst",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    parent, leaf = trial.scratch.tree("parent", "parent/leaf")
    leaf.write(
        "blkio.throttle.read_iops_device", f"{disk.number} 100000"
    )  # a disk without any rule counts nothing
    worker = trial.spawn(parent if trial.control else leaf)
    worker.call(disk.transfer, "read", 5)
    worker.call(disk.transfer, "write", 3)

    for name, unit in (("io_serviced", 1), ("io_service_bytes", BLOCK)):
        due = f"Read {5 * unit}, Write {3 * unit}"
        trial.expect_equal(f"leaf {name}", served(leaf, name, disk), due)
        trial.expect_equal(f"parent {name}", served(parent, name, disk), "Read 0, Write 0")
        trial.expect_equal(f"parent {name}_recursive", served(parent, f"{name}_recursive", disk), due)


def served(cgroup: Cgroup, name: str, disk: Disk) -> str:
    table = dict(line.rsplit(" ", 1) for line in cgroup.read(f"blkio.throttle.{name}").split("\n"))
    return ", ".join(f"{kind} {table.get(f'{disk.number} {kind}', 0)}" for kind in ("Read", "Write"))
