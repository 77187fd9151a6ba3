from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk


@verifier(
    claim="I/O that waits at io.max is let go when the limit is lifted, and the wait shows in io.pressure",
    needs=["io.hierarchy=v2", "io.device", "has.io.max", "has.io.pressure"],
    control="keep the limit",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max and io.pressure",
)
def verify(trial: Trial) -> None:
    disk, leaf = Disk(trial), trial.scratch
    worker, before = trial.spawn(leaf), leaf.stalled("io", "full")
    leaf.write("io.max", f"{disk.number} rbps={BLOCK // 30}")
    try:
        worker.start(disk.transfer, "read", 1)
        trial.expect_equal("held_back", worker.gets_held(), True)
        trial.expect_range("stalled", leaf.stalled("io", "full") - before, "us", least=40_000)

        leaf.write("io.max", f"{disk.number} rbps={BLOCK // 30 if trial.control else 'max'}")
        trial.expect_equal("let_go", trial.soon(lambda: not worker.busy, 3), True)
    finally:
        leaf.write("io.max", f"{disk.number} rbps=max")  # a process cannot die while its read waits
