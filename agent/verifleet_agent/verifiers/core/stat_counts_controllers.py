from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="nr_subsys_pids in cgroup.stat counts the cgroups that have that controller, at and beneath a "
    "cgroup",
    needs=["pids.hierarchy=v2"],
    control="pass the controller one level further",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.stat",
)
def verify(trial: Trial) -> None:
    top, middle, _ = trial.scratch.tree("top", "top/a", "top/b", enable="pids")
    (middle.enable("pids") if trial.control else middle).child("c")

    trial.expect_equal("top", top.number("cgroup.stat", "nr_subsys_pids"), 3, "cgroups")
    trial.expect_equal("middle", middle.number("cgroup.stat", "nr_subsys_pids"), 1, "cgroups")
    top.child("d").remove()
    trial.expect_soon(
        "top_after_removal", lambda: top.number("cgroup.stat", "nr_subsys_pids"), "cgroups", least=3, most=3
    )
