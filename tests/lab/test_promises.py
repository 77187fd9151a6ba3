import pytest

from verifleet.lab.promises import mismatches
from verifleet.lab.spec import GuestSpec

FACTS = {
    "kernel.release": "6.12.1-cloud",
    "kernel.version": "6.12.1",
    "cgroup.mode": "v2",
    "memory.hierarchy": "v2",
    "swap.bytes": 0,
    "root": True,
    "container": False,
}


@pytest.mark.parametrize(
    ("spec", "facts", "words"),
    [
        (GuestSpec("6.1"), {}, "it runs 6.12.1"),
        (GuestSpec(cgroup="v1"), {}, "mounts are v2"),
        (GuestSpec(cgroup="hybrid"), {"cgroup.mode": "hybrid"}, "memory controller is on v2"),
        (GuestSpec(cgroup="v1"), {"cgroup.mode": "v1", "memory.hierarchy": None}, "mounted nowhere"),
        (GuestSpec(swap=True), {}, "there is none"),
        (GuestSpec(login="user"), {}, "runs as root"),
        (GuestSpec(container="privileged"), {}, "sees none"),
    ],
)
def test_a_guest_that_differs_from_its_label_says_how(spec, facts, words):
    [sentence] = mismatches(spec, FACTS | facts)
    assert words in sentence


def test_matching_and_missing_facts_say_nothing():
    assert mismatches(GuestSpec(), FACTS) == []
    assert mismatches(GuestSpec("5.10", "v1", True, login="user", container="privileged"), {}) == []


def test_a_guest_without_its_cpus_or_its_flavour_is_reported():
    found = mismatches(GuestSpec(cpus=4, flavour="rt"), {"cpu.count": 1, "config.PREEMPT_RT": None})
    assert ["4 CPUs" in found[0], "PREEMPT_RT" in found[1]] == [True, True]
