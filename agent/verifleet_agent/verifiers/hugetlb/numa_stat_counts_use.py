from verifleet_agent.kit import Blocked, Trial, loads, verifier
from verifleet_agent.verifiers.hugetlb._pages import in_the_pool


@verifier(
    claim="hugetlb.SIZE.numa_stat divides a subtree's huge pages among the nodes, in bytes, while they are "
    "in use",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="use the page in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, HugeTLB Interface Files",
)
def verify(trial: Trial) -> None:
    pages = in_the_pool(trial, 1)
    parent, leaf, sibling = trial.scratch.tree("parent", "parent/leaf", "sibling", enable="hugetlb")
    if not leaf.has(name := pages.file("numa_stat")):
        raise Blocked("this kernel has no numa_stat for huge pages", "Boot Linux 5.17 or later")
    worker = trial.spawn(sibling if trial.control else leaf)

    worker.call(pages.use)
    for label, cgroup in (("leaf", leaf), ("parent", parent)):
        total, *nodes = figures(cgroup.read(name))
        trial.expect_equal(f"{label}_total", total, pages.size, "bytes")
        trial.expect_equal(f"{label}_on_nodes", sum(nodes), pages.size, "bytes")
    worker.call(loads.release)
    trial.expect_equal("after_release", parent.read(name).split()[0], "total=0")
    trial.expect_equal("on_nodes_after_release", sum(figures(parent.read(name))[1:]), 0, "bytes")


def figures(text: str) -> "list[int]":
    return [int(pair.partition("=")[2]) for pair in text.split()]
