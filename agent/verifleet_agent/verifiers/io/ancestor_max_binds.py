from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, require_faster


@verifier(
    claim="Descendants share an ancestor's io.max, whether they have no limit of their own or a higher one",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="set no limit above",
    source='Documentation/admin-guide/cgroup-v2.rst, io.max; Linux commit "blk-throttle: Fix that bps of '
    'child could exceed bps limited in parent"',
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    require_faster(trial, disk, read=40, write=40)
    top, _, free, limited = trial.scratch.tree("top", "top/a", "top/a/free", "top/limited", enable="io")
    limited.write("io.max", f"{disk.number} rbps={70 * BLOCK} wiops=70")
    if not trial.control:
        top.write("io.max", f"{disk.number} rbps={40 * BLOCK} wiops=40")
    workers = trial.spawn(free), trial.spawn(limited)

    for direction in ("read", "write"):
        *_, together = disk.rates(*((worker, direction, 10) for worker in workers))
        trial.expect_range(f"{direction}s", together, "blocks/s", most=44)
