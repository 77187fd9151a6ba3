import os

from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.devices._access import NULL, access


@verifier(
    claim="On v1, once all is denied, a process has just the access that devices.allow gives and "
    "devices.list shows",
    needs=["devices.hierarchy=v1", "root"],
    control="allow writing too",
    source="Documentation/admin-guide/cgroup-v1/devices.rst",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)
    trial.scratch.write("devices.deny", "a")
    trial.expect_equal("with_none", access(worker), "EPERM EPERM EPERM")

    trial.scratch.write("devices.allow", f"{NULL} {'rw' if trial.control else 'r'}")

    trial.expect_equal("with_one", access(worker), "ok EPERM EPERM")
    trial.expect_equal("read_and_write", attempt(worker.call, os.open, "/dev/null", os.O_RDWR), "EPERM")
    trial.expect_equal("listed", trial.scratch.read("devices.list"), f"{NULL} r")
