from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk


@verifier(
    claim="While a write waits at io.max, the cgroup's reads and a sibling's writes pass, and lifting the "
    "limit lets it go",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="limit reads too",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    leaf, sibling = trial.scratch.tree("leaf", "sibling", enable="io")
    writer, reader, neighbour = trial.spawn(leaf), trial.spawn(leaf), trial.spawn(sibling)
    leaf.write("io.max", f"{disk.number} wbps={BLOCK // 60} rbps={BLOCK // 60 if trial.control else 'max'}")
    try:
        writer.start(disk.transfer, "write", 1)
        is_held = writer.gets_held()
        reader.start(disk.transfer, "read", 2)
        neighbour.start(disk.transfer, "write", 2)

        trial.expect_equal("reads_pass", trial.soon(lambda: not reader.busy), True)
        trial.expect_equal("sibling_passes", trial.soon(lambda: not neighbour.busy), True)
        trial.expect_equal("held_back", is_held and writer.busy, True)
    finally:
        leaf.write("io.max", f"{disk.number} rbps=max wbps=max")  # a process cannot die while its I/O waits
    trial.expect_equal("let_go", trial.soon(lambda: not writer.busy), True)
