from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.hugetlb._pages import in_the_pool


@verifier(
    claim="A cgroup gets exactly the huge pages that its own hugetlb.SIZE.max allows, and one more as soon "
    "as that is raised",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="do not raise it",
    source="Documentation/admin-guide/cgroup-v2.rst, hugetlb.<hugepagesize>.max",
)
def verify(trial: Trial) -> None:
    pages, worker = in_the_pool(trial, 4), trial.spawn(trial.scratch)

    for name, allowed in (("at_first", 1), ("once_raised", 1 if trial.control else 2)):
        trial.scratch.write(pages.file("max"), allowed * pages.size)
        answers = [attempt(worker.call, pages.use) for _ in range(2)]
        trial.expect_equal(f"faults_{name}", " ".join(answers), "ok EFAULT")
