from verifleet_agent.kit import Trial, answer_to, verifier
from verifleet_agent.verifiers.io._disk import Disk, enable_cost_model

QOS = "rpct=95.00 rlat=75000 wpct=90.00 wlat=150000 min=50.00 max=150.00"
MODEL = "rbps=1000000 rseqiops=200 rrandiops=100 wbps=2000000 wseqiops=400 wrandiops=300"


@verifier(
    claim="Writing a parameter to io.cost.qos or io.cost.model stores it and turns ctrl to user, until "
    "ctrl=auto is written",
    needs=[
        "io.hierarchy=v2",
        "io.device",
        "has.io.weight",
        "has.io.cost.qos",
        "disposable",
        "root",
        "!container",
    ],
    control="write ctrl=auto along with them",
    source="Documentation/admin-guide/cgroup-v2.rst, io.cost.qos and io.cost.model",
)
def verify(trial: Trial) -> None:
    disk, root = Disk(trial), trial.host.root
    enable_cost_model(trial, disk)
    trial.expect_equal("enabled", root.fields("io.cost.qos", disk.number)["enable"], "1")

    for name, given in (("io.cost.qos", QOS), ("io.cost.model", MODEL)):
        root.write(name, f"{disk.number} {given}{' ctrl=auto' * trial.control}")
        shown = root.fields(name, disk.number)
        trial.expect_equal(
            name,
            " ".join(f"{key}={shown[key]}" for key in (pair.partition("=")[0] for pair in given.split())),
            given,
        )
        trial.expect_equal(f"{name} ctrl", shown["ctrl"], "user")
        trial.expect_equal(
            f"{name} with an unknown key", answer_to(root, name, f"{disk.number} speed=1"), "EINVAL"
        )
        root.write(name, f"{disk.number} ctrl=auto")
        trial.expect_equal(f"{name} ctrl afterwards", root.fields(name, disk.number)["ctrl"], "auto")
    for name, text in (("min_above_max", "min=200 max=100"), ("percentile_above_100", "rpct=101")):
        trial.expect_equal(name, answer_to(root, "io.cost.qos", f"{disk.number} {text}"), "EINVAL")
