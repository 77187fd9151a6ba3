from verifleet_agent.kit import Blocked, Trial, attempt, verifier
from verifleet_agent.verifiers.hugetlb._pages import HugePages, in_the_pool


@verifier(
    claim="hugetlb.SIZE.rsvd.max refuses a mapping with ENOMEM before any page is used, and rsvd.current "
    "counts those that it allowed",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="allow one more",
    source="Documentation/admin-guide/cgroup-v1/hugetlb.rst, Reservation accounting",
)
def verify(trial: Trial) -> None:
    pages, leaf = in_the_pool(trial, 2), trial.scratch
    if not leaf.has(pages.file("rsvd.max")):
        raise Blocked("this kernel does not count reservations", "Boot Linux 5.7 or later")
    leaf.write(pages.file("rsvd.max"), (2 if trial.control else 1) * pages.size)
    worker = trial.spawn(leaf)

    answers = [attempt(worker.call, map_one, pages) for _ in range(2)]

    trial.expect_equal("mappings", " ".join(answers), "ok ENOMEM")
    trial.expect_equal("reserved", leaf.number(pages.file("rsvd.current")), pages.size, "bytes")
    trial.expect_equal("used", leaf.number(pages.file("current")), 0, "bytes")
    worker.stop()
    trial.expect_soon("reserved_after_exit", lambda: leaf.number(pages.file("rsvd.current")), "bytes", most=0)


def map_one(pages: HugePages) -> None:
    pages.reserve()
