from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.devices._access import NULL, access, read_and_write


@verifier(
    claim="On v1, devices.deny refuses just the device and the kind of access that it names, with EPERM, "
    "until devices.allow takes that back",
    needs=["devices.hierarchy=v1", "root"],
    control="deny reading",
    source="Documentation/admin-guide/cgroup-v1/devices.rst",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)

    for name, file, rule, due in (
        ("block_device_denied", "devices.deny", "b 1:3 rw", "ok ok ok"),
        ("writing_denied", "devices.deny", f"{NULL} {'r' if trial.control else 'w'}", "ok EPERM ok"),
        ("both_denied", "devices.deny", f"{NULL} r", "EPERM EPERM ok"),
        ("writing_allowed", "devices.allow", f"{NULL} w", "EPERM ok ok"),
        ("any_minor_denied", "devices.deny", "c 1:* r", "EPERM ok EPERM"),
    ):
        trial.scratch.write(file, rule)
        trial.expect_equal(name, access(worker), due)
        trial.expect_equal(
            f"{name}_both_ways", read_and_write(worker), "ok" if due == "ok ok ok" else "EPERM"
        )
