import pytest

from verifleet_agent.contract.conditions import parse
from verifleet_agent.contract.facts import CONTROLLERS
from verifleet_agent.contract.needs import obstacles, plan_scratch

READY = {
    "kernel.version": "6.12.1",
    "cgroup.mode": "v2",
    "swap.bytes": 0,
    "swap.kinds": [],
    "root": True,
    "container": False,
    "scratch": True,
    "has.memory.peak": True,
    **{f"{name}.hierarchy": "v2" for name in CONTROLLERS},
    **{f"{name}.sources": ["systemd", "disposable"] for name in CONTROLLERS},
}
PEAK = "memory.hierarchy=v2, has.memory.peak"
NOWHERE = {"memory.hierarchy": None, "has.memory.peak": None, "memory.sources": []}
NO_SWAP_FILES = {"has.memory.swap.max": False}


def found(needs, changes, scratch=True):
    return obstacles(parse(needs), {**READY, **changes}, scratch=scratch)


@pytest.mark.parametrize(
    ("needs", "changes", "cause", "remedy"),
    [
        (PEAK, {**NOWHERE, "memory.cause": "not-built"}, "not-built", "CONFIG_MEMCG=y"),
        (PEAK, {**NOWHERE, "memory.cause": "disabled-at-boot"}, "disabled-at-boot", "cgroup_disable=memory"),
        (PEAK, {"memory.hierarchy": "v1", "has.memory.peak": None}, "held-by-v1", "hierarchy=1"),
        ("memory.hierarchy=v1", {"kernel.version": "6.1.0"}, "held-by-v2", "hierarchy=0"),
        ("memory.hierarchy=v1", {}, "held-by-v2", "CONFIG_MEMCG_V1=y"),
        (PEAK, {"memory.sources": [], "memory.cause": "read-only", "container": True}, "read-only", "--priv"),
        (
            PEAK,
            {"memory.sources": [], "memory.cause": "not-delegated", "root": False},
            "not-delegated",
            "Deleg",
        ),
        (PEAK, {"has.memory.peak": False, "kernel.version": "5.10.0"}, "missing-interface", "Linux 5.19"),
        ("has.memory.swap.max", {**NO_SWAP_FILES, "kernel.version": "5.4.0"}, "missing-interface", "swapacc"),
        ("has.memory.swap.max", NO_SWAP_FILES, "missing-interface", "Boot a kernel"),
        (PEAK, {"memory.sources": []}, "no-scratch", "cgroup_parent"),
        (PEAK, {"scratch": False}, "no-scratch", "Remove scratch = false"),
        ("swap.bytes>0", {}, "no-swap", "swapon"),
        ("swap.kinds=zram", {}, "no-swap", "zram device"),
        ("swap.bytes>1GiB", {"swap.bytes": 5}, "unmet-need", "swapon"),
        ("!swap.bytes", {"swap.bytes": 5}, "unmet-need", "swapoff"),
        ("root", {"root": False}, "no-privilege", "sudo"),
        ("!root", {}, "unmet-need", "unprivileged"),
        ("program.jq", {"program.jq": False}, "missing-program", "Install jq"),
        ("cgroup.mode=v1", {}, "unmet-need", "legacy_systemd_cgroup_controller"),
        ("kernel.version>=7", {}, "unmet-need", "Boot Linux 7 or later"),
        ("memory.limit>0", {}, "unmet-need", "Use a host where memory.limit>0"),
    ],
)
def test_one_fault_is_one_obstacle_with_its_remedy(needs, changes, cause, remedy):
    (obstacle,) = found(needs, changes)
    assert obstacle.cause == cause
    assert remedy in obstacle.remedy


def test_obstacles_come_in_the_order_of_their_causes():
    changes = {"root": False, "memory.hierarchy": "v1", "scratch": False}
    causes = [obstacle.cause for obstacle in found("root, swap.bytes>0, memory.hierarchy=v2", changes)]
    assert causes == ["held-by-v1", "no-swap", "no-scratch", "no-privilege"]


def test_a_cause_does_not_block_if_a_source_of_scratch_overcomes_it():
    assert found(PEAK, {"memory.cause": "occupied"}) == []


def test_a_backported_file_is_believed_over_the_version():
    assert found(PEAK, {"kernel.version": "5.14.0"}) == []


def test_an_unseen_file_blocks_only_where_no_scratch_cgroup_will_show_it():
    assert found(PEAK, {"has.memory.peak": None}) == []
    assert "could not be seen" in found(PEAK, {"has.memory.peak": None}, scratch=False)[0].reason


def test_a_source_of_scratch_must_offer_every_controller():
    plan = plan_scratch(parse("has.memory.peak, has.pids.max"), {**READY, "pids.sources": ["disposable"]})
    assert (plan.controllers, plan.hierarchy, plan.sources) == (("memory", "pids"), "v2", ("disposable",))


FORCE = "SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1"
OFF = {**NOWHERE, "memory.cause": "disabled-at-boot"}


@pytest.mark.parametrize(
    ("needs", "changes", "said", "unsaid"),
    [
        ("cpu.hierarchy=v1", {"systemd.version": "252"}, "unified_cgroup_hierarchy=0", FORCE),
        ("cpu.hierarchy=v1", {"systemd.version": "257"}, FORCE, "258"),
        ("cgroup.mode=v1", {"systemd.version": "256"}, FORCE, "258"),
        ("cpu.hierarchy=v1", {"systemd.version": "258"}, "systemd 258 has no cgroup v1", FORCE),
        ("memory.hierarchy=v1", {"config.MEMCG_V1": "y"}, "hierarchy=0", "MEMCG_V1"),
        (PEAK, {**OFF, "cgroup.disabled": []}, "Add cgroup_enable=memory", "Remove"),
        (PEAK, {**OFF, "cgroup.disabled": ["memory"]}, "Remove cgroup_disable=memory", "enable"),
        (
            PEAK,
            {**OFF, "cgroup.disabled": ["memory"], "kernel.release": "6.6.31+rpt-rpi-v8"},
            "enable",
            "Remove",
        ),
        ("has.cpu.pressure", {"has.cpu.pressure": False, "config.PSI": "y"}, "Boot with psi=1", "built"),
        ("has.cpu.pressure", {"has.cpu.pressure": False, "config.PSI": None}, "CONFIG_PSI=y", "psi=1"),
        ("sysctl.vm.swappiness>0", {"sysctl.vm.swappiness": 0}, "sysctl -w vm.swappiness=60", "host"),
        ("has.memory.peek", {"has.memory.peek": False}, "did you mean memory.peak", "Linux"),
        (
            "program.crun | program.runc",
            {"program.crun": False, "program.runc": False},
            ", or install runc",
            "Use",
        ),
    ],
)
def test_a_remedy_is_right_for_the_host(needs, changes, said, unsaid):
    remedy = found(needs, changes, scratch=False)[0].remedy
    assert said in remedy and unsaid not in remedy, remedy


def test_only_the_highest_kernel_version_is_named():
    old = {"kernel.version": "5.10.223", "has.memory.peak": False, "has.memory.swap.peak": False}
    remedies = {o.remedy for o in found("has.memory.peak, has.memory.swap.peak, kernel.version>=6.1", old)}
    assert remedies == {"Boot Linux 6.5 or later"}


def test_the_scratch_cgroup_follows_the_alternative_that_holds():
    facts = {
        **READY,
        "memory.hierarchy": "v1",
        "has.memory.peak": None,
        "has.memory.max_usage_in_bytes": True,
    }
    needs = parse("has.memory.peak | has.memory.max_usage_in_bytes")
    assert (obstacles(needs, facts, scratch=True), plan_scratch(needs, facts).hierarchy) == ([], "v1")


def test_a_profile_is_not_met_by_a_file_that_no_cgroup_shows():
    unseen = {"has.memory.peak": None, "profile.p": False, "profile.p.missing": ["has.memory.peak"]}
    assert found("has.memory.peak", unseen) == []
    (obstacle,) = found("profile.p", unseen)
    assert "has.memory.peak could not be seen" in obstacle.reason
