from verifleet_agent.kit import Trial, attempt, listen, verifier
from verifleet_agent.verifiers.hugetlb._pages import in_the_pool


@verifier(
    claim="A refused huge page counts and notifies in hugetlb.SIZE.events of every ancestor, and in "
    "events.local of its own cgroup alone",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="set no limit",
    source="Documentation/admin-guide/cgroup-v2.rst, HugeTLB Interface Files",
)
def verify(trial: Trial) -> None:
    pages = in_the_pool(trial, 1)
    top, _, leaf = trial.scratch.tree("top", "top/a", "top/a/leaf", enable="hugetlb")
    events, local = pages.file("events"), pages.file("events.local")
    leaf.write(pages.file("max"), "max" if trial.control else 0)
    (own, above), (own_local, local_above) = listen(events, leaf, top), listen(local, leaf, top)

    attempt(trial.spawn(leaf).call, pages.use)

    trial.expect_range("leaf_local", leaf.number(local, "max"), least=1)
    for name, cgroup in (("leaf", leaf), ("top", top)):
        trial.expect_equal(name, cgroup.number(events, "max"), leaf.number(local, "max"))
    trial.expect_equal("top_local", top.number(local, "max"), 0)
    for name, listener in (("leaf_hears", own), ("leaf_hears_locally", own_local), ("top_hears", above)):
        trial.expect_notice(name, listener)
    trial.expect_notice("top_hears_locally", local_above, False)
