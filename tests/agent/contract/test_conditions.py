import pytest

from verifleet_agent.contract.conditions import ConditionError, all_hold, parse

FACTS = {
    "kernel.release": "6.12.9-cloud",
    "kernel.version": "6.12.9",
    "cgroup.mode": "v2",
    "swap.bytes": 512 << 20,
    "swap.kinds": ["file", "zram"],
    "memory.limit": None,
    "has.memory.peak": None,
    "root": True,
    "container": False,
}


@pytest.mark.parametrize(
    "text",
    [
        "root",
        "!container",
        "container=false",
        "cgroup.mode = v2, root",
        "cgroup.mode=='v2'",
        "cgroup.mode!=hybrid",
        "kernel.version>6.9",
        "kernel.version<6.12.10",
        "kernel.version=6.12",
        "kernel.version<=6.12",
        "kernel.release=6.12.9-cloud",
        "kernel.release>=5.19",
        "swap.bytes=512MiB",
        "swap.bytes=0.5 G",
        "swap.bytes>512MB",
        "swap.kinds=zram",
        "swap.kinds!=partition",
        "!memory.limit",
        "!program.perf",
    ],
)
def test_a_true_condition_holds(text):
    assert all_hold(parse(text), FACTS)


@pytest.mark.parametrize(
    "text",
    [
        "container",
        "root, container",
        "kernel.version=6.1",
        "kernel.version>6.12",
        "kernel.release=6.12",
        "swap.bytes<512m",
        "swap.kinds=partition",
    ],
)
def test_a_false_condition_does_not(text):
    assert not all_hold(parse(text), FACTS)


@pytest.mark.parametrize(
    "text", ["memory.limit", "memory.limit!=1", "memory.limit<1G", "has.memory.peak=false"]
)
def test_a_null_fact_satisfies_only_negation(text):
    assert not all_hold(parse(text), FACTS)


@pytest.mark.parametrize("value", ["lots", True, ["1"], None])
def test_a_fact_of_the_wrong_kind_satisfies_no_comparison(value):
    assert not all_hold(parse("swap.bytes>0"), {"swap.bytes": value})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("swap.byte>0", "Did you mean 'swap.bytes'"),
        ("config.CONFIG_ZSWAP=y", "Did you mean 'config.ZSWAP'"),
        ("root | ", "cannot read"),
        ("sysctl.vm.swappiness>some", "a number, a size or a version"),
        ("cgroup.mode=v3", "Choose from v1, hybrid, v2, none"),
        ("cgroup.mode>v1", "has no order"),
        ("swap.bytes>much", "a size such as"),
        ("kernel.version>=new", "a version such as"),
        ("kernel.version=>6", "cannot read"),
        ("!root=true", "cannot read"),
        ("root,", "cannot read"),
        ("swap.bytes>", "cannot read"),
    ],
)
def test_a_bad_condition_says_what_is_wrong(text, message):
    with pytest.raises(ConditionError, match=message):
        parse(text)


SETTINGS = {
    "config.ZSWAP": "y",
    "config.ZRAM": None,
    "config.HZ": "1000",
    "sysctl.vm.swappiness": 0,
    "sysctl.kernel.keys.root_maxkeys": 1000000,
    "program.crun.version": "1.8.1",
    "x.rack": "a|b",
    "x.firmware": "1.10",
}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("config.ZSWAP=y, config.ZRAM=n, !config.ZRAM", True),
        ("config.ZRAM | config.ZSWAP", True),
        ("config.ZRAM, container | config.ZSWAP", False),  # the bar binds tighter than the comma
        ("config.HZ>250", True),
        ("sysctl.vm.swappiness", False),
        ("sysctl.vm.swappiness=0, sysctl.kernel.keys.root_maxkeys>10000", True),
        ("program.crun.version>=1.8, program.crun.version<1.10", True),
        ("x.firmware>1.9", True),
        ('x.rack="a|b" | container', True),
    ],
)
def test_alternatives_and_settings(text, holds):
    assert all_hold(parse(text), {**FACTS, **SETTINGS}) is holds


@pytest.mark.parametrize(
    "text", ["config.KASAN", "!config.KASAN", "config.KASAN=n", "x.row!=3", "!profile.k3s"]
)
def test_no_condition_holds_of_a_fact_that_could_not_be_read(text):
    assert not all_hold(parse(text), {**FACTS, **SETTINGS})


@pytest.mark.parametrize("value", ["", " a", "a ", "=a", "<none>", "!a", "a|b", "'a'", "a b"])
def test_a_condition_reads_back_as_it_is_written_for_a_host(value):
    (condition,) = parse(f'config.LOCALVERSION="{value}"')
    assert parse(str(condition)) == (condition,)
    assert condition.holds({"config.LOCALVERSION": value})
