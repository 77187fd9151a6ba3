from verifleet_agent.kit import Trial, listen, verifier


@verifier(
    claim="When populated changes, poll() wakes for every cgroup whose flag changed, and for no other",
    needs=["has.cgroup.events"],
    control="keep a second process beside the first throughout",
    source="Documentation/admin-guide/cgroup-v2.rst, [Un]populated Notification",
)
def verify(trial: Trial) -> None:
    top, middle, leaf = trial.scratch.tree("top", "top/middle", "top/middle/leaf")
    trial.spawn(top.child("other"))
    if trial.control:
        trial.spawn(middle.child("second"))
    worker = trial.spawn()

    for event, target, populated in (("arrival", leaf, 1), ("departure", trial.scratch.child("away"), 0)):
        of_top, of_middle, of_leaf = listen("cgroup.events", top, middle, leaf)
        target.add(worker.pid)
        trial.expect_notice(f"leaf_hears_{event}", of_leaf)
        trial.expect_notice(f"parent_hears_{event}", of_middle)
        trial.expect_notice(f"unchanged_top_hears_{event}", of_top, False)
        trial.expect_equal(f"parent_after_{event}", middle.number("cgroup.events", "populated"), populated)
        trial.expect_equal(f"top_after_{event}", top.number("cgroup.events", "populated"), 1)
