from verifleet_agent.kit import Blocked, Trial, verifier
from verifleet_agent.verifiers.io._disk import Disk


@verifier(
    claim="A device's line in io.stat is ended even if there is nothing to count, so that no two devices "
    "share one",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="cut the read short",
    source='Linux commit "blk-cgroup: always terminate io.stat lines"',
)
def verify(trial: Trial) -> None:
    disk = Disk(trial)
    trial.scratch.write("io.max", f"{disk.number} riops=100")  # makes the disk known here, without any I/O

    with open(f"{trial.scratch.path}/io.stat") as file:
        text = file.read(len(disk.number) if trial.control else -1)
    if not text:
        raise Blocked("io.stat leaves out a device without I/O on this kernel", "Boot Linux 5.15 or later")

    trial.expect_equal("ends_with_newline", text.endswith("\n"), True)
    trial.expect_equal("most_devices_on_a_line", max(line.count(":") for line in text.splitlines()), 1)
