import pytest

from verifleet.policy.contradictions import ruled_out
from verifleet_agent.contract.conditions import parse


@pytest.mark.parametrize(
    ("need", "group", "is_ruled_out"),
    [
        ("cgroup.mode=v2", "cgroup.mode=v1", True),
        ("cgroup.mode=v2", "cgroup.mode!=v1", False),
        ("cgroup.mode=v2 | cgroup.mode=hybrid", "cgroup.mode=v1, root", True),
        ("cgroup.mode=v2 | root", "cgroup.mode=v1", False),
        ("cgroup.mode=v2", "cgroup.mode=v1 | root", False),
        ("swap.bytes>0", "swap.bytes=0", True),
        ("swap.bytes", "!swap.bytes", True),
        ("swap.bytes>1G", "swap.bytes<2G", False),
        ("!container", "container", True),
        ("kernel.version>=6.1", "kernel.version=5.10", True),
        ("kernel.version>6.1", "kernel.version<6.12", False),
        ("kernel.version>=6.12.5", "kernel.version=6.12", False),
        ("swap.kinds=zram", "swap.kinds=file", False),
        ("root", "container", False),
    ],
)
def test_a_need_is_ruled_out_only_where_no_value_meets_both(need, group, is_ruled_out):
    assert bool(ruled_out(parse(need), parse(group))) is is_ruled_out
