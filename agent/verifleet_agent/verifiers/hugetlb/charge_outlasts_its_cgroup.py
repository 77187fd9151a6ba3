from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.hugetlb._pages import in_the_pool


@verifier(
    claim="A huge page stays charged where it was used when its process moves, and passes to the parent when "
    "that cgroup is removed",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="move the process before it uses the page",
    source="Documentation/admin-guide/cgroup-v1/hugetlb.rst",
)
def verify(trial: Trial) -> None:
    pages = in_the_pool(trial, 1)
    parent, old, new = trial.scratch.tree("parent", "parent/old", "new", enable="hugetlb")
    current, worker = pages.file("current"), trial.spawn(new if trial.control else old)
    worker.call(pages.use)

    new.add(worker.pid)
    trial.expect_equal("old", old.number(current), pages.size, "bytes")
    old.remove_fully("hugetlb")
    trial.expect_equal("parent", parent.number(current), pages.size, "bytes")
    trial.expect_equal("new", new.number(current), 0, "bytes")
    worker.stop()
    trial.expect_soon("parent_after_exit", lambda: parent.number(current), "bytes", least=0, most=0)
