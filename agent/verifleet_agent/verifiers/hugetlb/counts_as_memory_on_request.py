from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.hugetlb._pages import in_the_pool


@verifier(
    claim="A huge page counts in memory.current only under memory_hugetlb_accounting",
    needs=["memory.hierarchy=v2", "hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="mount the other way round",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting",
)
def verify(trial: Trial) -> None:
    pages = in_the_pool(trial, 4)
    for name, on in (("without", False), ("with", True)):
        trial.host.mount_option("memory_hugetlb_accounting", on != trial.control)
        (leaf,) = trial.scratch.tree(name, enable="memory")
        worker = trial.spawn(leaf)
        worker.call(pages.use)
        before = leaf.usage

        worker.call(pages.use)

        trial.expect_equal(f"counted_{name}", leaf.usage - before >= pages.size * 3 // 4, on)
