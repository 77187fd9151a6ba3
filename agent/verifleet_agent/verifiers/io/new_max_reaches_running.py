from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, require_faster


@verifier(
    claim="A new io.max binds a descendant that has already used the device",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="limit a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    require_faster(trial, disk, read=40)
    top, _, leaf, sibling = trial.scratch.tree("top", "top/a", "top/a/leaf", "sibling", enable="io")
    worker = trial.spawn(leaf)
    worker.call(disk.transfer, "read", 1)

    (sibling if trial.control else top).write("io.max", f"{disk.number} rbps={40 * BLOCK}")

    trial.expect_range("reads", disk.rates((worker, "read", 16))[0], "blocks/s", most=44)
