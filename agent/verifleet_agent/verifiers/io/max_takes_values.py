from verifleet_agent.kit import Trial, expect_setting, verifier
from verifleet_agent.verifiers.io._disk import Disk


@verifier(
    claim="io.max sets any of its four limits and keeps the others; max lifts one, and a device with none "
    "has no line",
    needs=["io.hierarchy=v2", "io.device", "has.io.max"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, io.max",
)
def verify(trial: Trial) -> None:
    disk = Disk(trial).number
    answers = {
        f"{disk} wiops=120 rbps=2097152": f"{disk} rbps=2097152 wbps=max riops=max wiops=120",
        f"{disk} wbps=5000 riops=7": f"{disk} rbps=2097152 wbps=5000 riops=7 wiops=120",
        f"{disk} wiops=max": f"{disk} rbps=2097152 wbps=5000 riops=7 wiops=max",
        f"{disk} riops=9 wbps=0": "ERANGE",
        f"{disk} riops=9 speed=5": "EINVAL",
        "4095:1048575 riops=9": "ENODEV",
        f"{disk} rbps=max wbps=max riops=max": "",
    }
    expect_setting(trial, "io.max", "", answers)
