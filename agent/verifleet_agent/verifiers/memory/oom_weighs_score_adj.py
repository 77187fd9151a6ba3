from verifleet_agent.kit import PORTION, Blocked, Cgroup, Trial, charge_anonymous, loads, verifier


@verifier(
    claim="An OOM in a cgroup chooses a small process whose oom_score_adj is 1000 before a larger one",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="leave oom_score_adj alone",
    source="Documentation/filesystems/proc.rst, oom_score_adj",
)
def verify(trial: Trial) -> None:
    if (own := Cgroup("/proc/self").number("oom_score_adj")) > 300:
        raise Blocked(f"every process here has an oom_score_adj of {own}", "Start the agent with one of 0")
    trial.load(2 * PORTION)
    leaf = trial.scratch.forbid_swap()
    small, large = charge_anonymous(trial, leaf, PORTION // 2), trial.spawn(leaf)
    if not trial.control:
        Cgroup(f"/proc/{small.pid}").write("oom_score_adj", 1000)
    leaf.limit_memory(leaf.usage + PORTION)

    # It may be killed next, if it asks again before the first victim's pages are free. If it were killed
    # first, nothing would be left to cause a second OOM.
    trial.record("large", large.fate(loads.touch_small_pages, PORTION * 9 // 8))

    trial.require(leaf.number("memory.events", "oom_kill") > 0, "the load caused no OOM kill")
    trial.expect_equal("small", small.fate(), "killed")
