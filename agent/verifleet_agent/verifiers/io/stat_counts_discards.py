from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import Disk, counted


@verifier(
    claim="io.stat counts a discard as dbytes and dios, and not as a write",
    needs=["io.hierarchy=v2", "io.device"],
    control="write in place of discarding",
    source="Documentation/admin-guide/cgroup-v2.rst, io.stat",
)
def verify(trial: Trial) -> None:
    disk, worker = Disk(trial), trial.spawn(trial.scratch)
    worker.call(disk.transfer, "read", 1)

    if trial.control:
        worker.call(disk.transfer, "write", 1)
    else:
        worker.call(disk.discard, 1 << 20)

    trial.expect_equal(
        "counted", counted(trial.scratch, disk, "dbytes", "dios", "wbytes"), "dbytes=1048576 dios=1 wbytes=0"
    )
