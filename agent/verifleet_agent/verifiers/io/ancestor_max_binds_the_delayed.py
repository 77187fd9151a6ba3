from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, require_faster


@verifier(
    claim="I/O that has waited at its own cgroup's io.max is still held to an ancestor's",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="set no limit above",
    source='Documentation/admin-guide/cgroup-v2.rst, io.max; Linux commit "blk-throttle: Fix that bps of '
    'child could exceed bps limited in parent"',
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    require_faster(trial, disk, read=40)
    top, *leaves = trial.scratch.tree("top", *(f"top/{name}" for name in "abcde"), enable="io")
    for leaf in leaves:  # less than a block in each slice of time, so that every read waits here first
        leaf.write("io.max", f"{disk.number} rbps={8 * BLOCK}")
    if not trial.control:
        top.write("io.max", f"{disk.number} rbps={12 * BLOCK}")

    *_, together = disk.rates(*((trial.spawn(leaf), "read", 2) for leaf in leaves))

    trial.expect_range("reads", together, "blocks/s", most=14)
