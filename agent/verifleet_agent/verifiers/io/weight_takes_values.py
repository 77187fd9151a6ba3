from verifleet_agent.kit import Trial, expect_setting, verifier
from verifleet_agent.verifiers.io._disk import Disk, enable_cost_model


@verifier(
    claim="io.weight has a default and an override for each device, all from 1 to 10000",
    needs=[
        "io.hierarchy=v2",
        "io.device",
        "has.io.weight",
        "has.io.cost.qos",
        "disposable",
        "root",
        "!container",
    ],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.weight",
)
def verify(trial: Trial) -> None:
    enable_cost_model(trial, spare := Disk(trial))
    disk = spare.number
    answers = {
        1: "default 1",
        0: "EINVAL",
        "default 10000": "default 10000",
        10001: "EINVAL",
        f"{disk} 170": f"default 10000\n{disk} 170",
        f"{disk} 10001": "EINVAL",
        125: f"default 125\n{disk} 170",
        f"{disk} default": "default 125",
    }
    expect_setting(trial, "io.weight", "default 100", answers)
