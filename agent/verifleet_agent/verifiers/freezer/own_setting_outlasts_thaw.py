from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._observe import freeze, frozen, runs, wakes


@verifier(
    claim="Thawing a parent leaves frozen a child that froze itself, with its descendants, and wakes the "
    "other children",
    needs=["has.cgroup.freeze"],
    control="do not freeze the child itself",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    parent, cold, below, warm = trial.scratch.tree(
        "parent", "parent/cold", "parent/cold/below", "parent/warm"
    )
    sleeper, other = trial.spawn(below), trial.spawn(warm)
    cold.write("cgroup.freeze", 0 if trial.control else 1)
    freeze(trial, parent)

    parent.write("cgroup.freeze", 0)

    trial.expect_equal("other_runs", wakes(other), True)
    trial.expect_equal("sleeper_runs", runs(trial, sleeper), False)
    trial.expect_equal("parent_frozen", frozen(parent), 0)
    trial.expect_equal("child_frozen", frozen(cold), 1)
