from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._disk import BLOCK, Disk, require_faster


@verifier(
    claim="An ancestor's riops and wbps in io.max bind a descendant, as its rbps and wiops do",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="limit a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    require_faster(trial, disk, read=40, write=40)
    top, _, leaf, sibling = trial.scratch.tree("top", "top/a", "top/a/leaf", "sibling", enable="io")
    (sibling if trial.control else top).write("io.max", f"{disk.number} riops=40 wbps={40 * BLOCK}")

    reads, writes, _ = disk.rates((trial.spawn(leaf), "read", 16), (trial.spawn(leaf), "write", 16))

    trial.expect_range("reads", reads, "blocks/s", most=44)
    trial.expect_range("writes", writes, "blocks/s", most=44)
