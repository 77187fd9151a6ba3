"""Seeded properties of the parsers for mounts, conditions and messages. `make fuzz` runs them much longer."""

import contextlib
import json
import posixpath

import msgspec
from hypothesis import example, given
from hypothesis import strategies as st

from verifleet_agent.contract import conditions, messages
from verifleet_agent.contract.facts import FACTS, lookup
from verifleet_agent.contract.messages import Batch, Ending, Job, Outcome, Program, Settings
from verifleet_agent.facts import mounts
from verifleet_agent.facts.interpret import interpret
from verifleet_agent.facts.snapshot import MOUNTINFO, Gap, Snapshot


def soup(*words, glue=""):
    return st.lists(st.sampled_from(words) | st.text(max_size=3), max_size=14).map(glue.join)


parts = st.text(st.characters(exclude_characters="/\0\r", exclude_categories=["Cs"]), min_size=1, max_size=6)
paths = st.lists(parts.filter(lambda part: part != ".."), max_size=4).map(lambda names: "/" + "/".join(names))
points = st.sampled_from(["/", "/a", "/a/b", "/a/", "//", r"/a\040", "/a/.."])
mount_lines = soup("1", "2", "-", "/", "/a", "cgroup2", "rw", glue=" ") | st.builds(
    "{} {} 0:1 {} {} rw - {} none rw,memory".format,
    st.integers(1, 4),
    st.integers(1, 4),
    points,
    points,
    st.sampled_from(["cgroup", "cgroup2", "tmpfs"]),
)
values = st.none() | st.booleans() | st.integers() | st.text() | st.lists(st.text(), max_size=2)
condition_texts = soup(*FACTS, "!", "=", ">=", ",", " ") | st.builds(
    "{}{}{}".format,
    st.sampled_from(["swap.bytes", "kernel.version", "kernel.release", "root", "swap.kinds", "memory.dir"]),
    st.sampled_from(["=", "!=", "<", ">=", "=="]),
    soup("6", ".", "12", "MiB", "true", "zram", "'"),
)


@given(paths, paths)
def test_any_mount_point_and_root_survive_the_kernels_escaping(point, root):
    def escape(path):
        return "".join(f"\\{ord(c):03o}" if c in " \t\n\\" else c for c in path)

    (mount,) = mounts.cgroup_mounts(f"2 1 0:1 {escape(root)} {escape(point)} rw - cgroup2 none rw\n")
    assert (mount.point, mount.root) == (point, root)
    assert mount.directory(posixpath.join(root, "x")) == posixpath.join(point, "x")


@given(
    st.lists(mount_lines, max_size=6).map("\n".join),
    st.dictionaries(
        st.sampled_from(
            ["/proc/self/cgroup", "/proc/cgroups", "/proc/swaps", "/proc/meminfo", "/a/cgroup.controllers"]
        ),
        st.sampled_from(Gap)
        | soup("0::/", "1:memory:/", "memory", "\t", "\n", "1", "SwapTotal: ", " kB", " file "),
    ),
)
def test_any_files_give_every_fact_and_no_crash(mountinfo, files):
    facts = interpret(
        Snapshot({MOUNTINFO: mountinfo, **files}), Settings(cgroup_parent="/a", disposable=True)
    )
    assert set(FACTS) >= set(facts) >= {name for name, fact in FACTS.items() if not fact.may_be_unknown}
    assert facts["cgroup.mode"] in ("v1", "hybrid", "v2", "none")


@given(condition_texts, values)
@example("kernel.release=''''", None)
def test_a_condition_is_refused_or_prints_as_itself_and_judges_any_value(text, value):
    with contextlib.suppress(conditions.ConditionError):
        parsed = conditions.parse(text)
        for term in (term for condition in parsed for term in condition.terms):
            assert term.holds({term.fact: value}) in (True, False)
            assert term.holds({}) is (term.operator == "!" and not lookup(term.fact).may_be_unknown)
        assert conditions.parse(", ".join(map(str, parsed))) == parsed


@given(*[st.tuples(*[st.integers(0, 300)] * 3)] * 2)
def test_versions_compare_as_their_numbers_do(seen, wanted):
    (condition,) = conditions.parse("kernel.version<{}.{}.{}".format(*wanted))
    assert condition.holds({"kernel.version": "{}.{}.{}".format(*seen)}) is (seen < wanted)


@given(st.binary(), st.text(), st.integers(-64, 255), st.sampled_from(Ending))
def test_an_outcome_is_one_line_and_arrives_unchanged(output, detail, status, ending):
    outcome = Outcome(1, 2, ending, status, output, output[::-1], detail=detail, notes=[detail])
    line = messages.encode("result", outcome)
    assert line.index(b"\n") == len(line) - 1 and messages.MARK not in line
    assert msgspec.json.decode(line, type=dict[str, Outcome]) == {"result": outcome}


@given(st.dictionaries(st.text(), st.binary()), st.lists(st.text()), st.dictionaries(st.text(), st.text()))
def test_a_batch_arrives_unchanged(files, command, env):
    batch = Batch("b", 1, [Job(7, Program(1.5, command=command, env=env, files=files))])
    assert messages.read_batch(json.loads(msgspec.json.encode(batch))) == batch
