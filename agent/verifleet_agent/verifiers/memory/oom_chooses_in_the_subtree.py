from verifleet_agent.kit import PORTION, Trial, charge_anonymous, loads, verifier


@verifier(
    claim="An OOM at a parent's limit kills the largest process below it, though another child asked",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="put the limit on the child that asks",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.max",
)
def verify(trial: Trial) -> None:
    parent, idle, asking = trial.scratch.tree("parent", "parent/idle", "parent/asking", enable="memory")
    trial.load(2 * PORTION)
    large, small = charge_anonymous(trial, idle, PORTION), trial.spawn(asking)
    limited = asking if trial.control else parent
    limited.limit_memory(limited.usage + PORTION // 4)

    # It may be killed next, if it asks again before the first victim's pages are free.
    trial.record("small", small.fate(loads.touch_small_pages, PORTION // 2))

    trial.require(limited.number("memory.events", "oom") > 0, "the load caused no OOM")
    trial.expect_equal("large", large.fate(), "killed")
