from verifleet_agent.kit import Trial, expect_setting, verifier
from verifleet_agent.verifiers.io._disk import Disk


@verifier(
    claim="io.latency keeps a target in microseconds for each device, until max is written",
    needs=["io.hierarchy=v2", "io.device", "has.io.latency"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.latency",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial).number
    answers = {
        f"{disk} target=7500": f"{disk} target=7500",
        f"{disk} goal=5": "EINVAL",
        f"{disk} target=max": "",
    }
    expect_setting(trial, "io.latency", "", answers)
