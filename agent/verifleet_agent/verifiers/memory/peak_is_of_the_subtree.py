from verifleet_agent.kit import DRIFT, PORTION, SLACK, Trial, charge_anonymous, loads, verifier


@verifier(
    claim="A parent's memory.peak is the most that its children held at one time, not the sum of their peaks",
    needs=["memory.hierarchy=v2", "has.memory.peak"],
    control="have the loads overlap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    parent, left, right = trial.scratch.tree("parent", "parent/left", "parent/right", enable="memory")
    load = trial.load(PORTION)
    first = charge_anonymous(trial, left, load)
    if not trial.control:
        first.call(loads.release)
    charge_anonymous(trial, right, load)
    trial.expect_range(
        "in_turn", parent.number("memory.peak"), "bytes", least=load, most=load + SLACK + DRIFT
    )

    first.call(loads.touch_small_pages, load)
    trial.expect_range("together", parent.number("memory.peak"), "bytes", least=2 * load)
