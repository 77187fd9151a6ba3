from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.freezer._observe import frozen


@verifier(
    claim="A child that clone3() starts in a frozen cgroup does not run until the thaw",
    needs=["has.cgroup.freeze"],
    control="do not freeze the cgroup",
    source="clone(2), CLONE_INTO_CGROUP",
)
def verify(trial: Trial) -> None:
    cold, parent = trial.scratch.child("cold"), trial.spawn()
    cold.write("cgroup.freeze", 0 if trial.control else 1)

    child = parent.call(loads.clone_into, cold.path, loads.leave)

    trial.expect_soon("frozen", lambda: frozen(cold), least=1)
    parent.call(loads.burn, 0.05)
    trial.expect_equal("still_there", cold.members() == [child], True)
    cold.write("cgroup.freeze", 0)
    trial.expect_soon("left_after_thaw", lambda: len(cold.members()), "processes", most=0)
