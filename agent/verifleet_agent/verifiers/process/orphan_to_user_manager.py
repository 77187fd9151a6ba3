import os

from verifleet_agent.kit import Trial, ancestors, loads, systemd, verifier


@verifier(
    claim="An orphan inside a systemd user unit is adopted by the user's manager, not by process 1",
    needs=["systemd.user", "program.systemd-run", "program.systemctl"],
    control="make the orphan outside the unit",
    source="prctl(2), PR_SET_CHILD_SUBREAPER; systemd(1)",
)
def verify(trial: Trial) -> None:
    listed = systemd.properties(f"user@{os.geteuid()}.service", "MainPID", user=False)
    manager = trial.record("user_manager", int(listed["MainPID"]))
    trial.require(manager > 1, "systemd does not name this user's manager")

    with systemd.service(user=True) as unit:
        if trial.control:
            orphan = trial.spawn().call(loads.fork_orphan)
        else:
            orphan = int(unit.ask("(sleep 600 >/dev/null 2>&1 & echo $!)"))

        trial.expect_equal("adopted_by", ancestors(orphan)[0], manager)
