from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.devices._access import ZERO, access


@verifier(
    claim="On v1, a denial reaches old and new descendants, which cannot take it back (EPERM); a later "
    "allowance does not reach them",
    needs=["devices.hierarchy=v1", "root"],
    control="deny it in a sibling",
    source="Documentation/admin-guide/cgroup-v1/devices.rst, Hierarchy",
)
def verify(trial: Trial) -> None:
    top, _, old, sibling = trial.scratch.tree("top", "top/a", "top/a/old", "sibling")
    worker = trial.spawn(old)

    (sibling if trial.control else top).write("devices.deny", f"{ZERO} r")

    trial.expect_equal("old_descendant", access(worker), "ok ok EPERM")
    trial.expect_equal("new_descendant", access(trial.spawn(top.child("new"))), "ok ok EPERM")
    trial.expect_equal("take_back_below", attempt(old.write, "devices.allow", f"{ZERO} r"), "EPERM")
    top.write("devices.allow", f"{ZERO} r")
    trial.expect_equal("once_allowed_above", access(worker), "ok ok EPERM")
