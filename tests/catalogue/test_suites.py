"""Trees laid out as kselftest and LTP install them."""

import json
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifleet import config
from verifleet.catalogue import lookup
from verifleet.catalogue.suites import kconfig
from verifleet_agent.contract.conditions import parse_all

SUMMARY = r"printf 'Summary:\npassed %s\nfailed %s\nbroken 0\nskipped %s\n'"


def selftests(project, tests, **table):
    project.write("tree/kselftest-list.txt", "".join(f"net/lib:{name}\r\n" for name in tests))
    for name, body in tests.items():
        if body:
            project.program(f"tree/net/lib/{name}", body)
    project.configure(suites={"k": {"kind": "kselftest", "path": "tree", **table}})


def ltp(project, runtest, programs, metadata=None, /, **table):
    project.write("ltp/runtest/mine", runtest)
    project.write("ltp/metadata/ltp.json", json.dumps({"tests": metadata or {}}))
    for name, body in programs.items():
        project.program(f"ltp/testcases/bin/{name}", body)
    project.configure(suites={"ltp": {"kind": "ltp", "path": "ltp", "runtest": ["mine"], **table}})


def rows(ran):
    return {cell["verifier"]: (cell["verdict"], cell["reason"]) for cell in ran.json["cells"]}


def chosen(project, pattern):
    return lookup.select(config.load(project.folder / "verifleet.toml"), [pattern])


def test_each_selftest_runs_in_its_folder_with_its_arguments_and_deadline(project):
    tests = {
        "a-b.sh": 'test -f settings && test "$*" = "-x 1"',
        "tap": "printf '1..2\\nok 1 one\\nnot ok 2 two\\n'; exit 1",
        "skips": "echo 'SKIP: no veth'; echo cleaning up; exit 4",
        "hangs": "sleep 60",
        "unmarked": "exit 0",
        "absent": None,
    }
    selftests(project, tests, env={"KSELFTEST_A_B_SH_ARGS": "-x 1"})
    project.write("tree/net/lib/settings", "# short\ntimeout=3\n")
    (project.folder / "tree/net/lib/unmarked").chmod(0o644)
    found = {
        name.removeprefix("k.net.lib."): row for name, row in rows(project("run", "k", "--json")).items()
    }
    assert {name: verdict for name, (verdict, _) in found.items()} == {
        "a-b.sh": "PASS",
        "tap": "FAIL",
        "tap/one": "PASS",
        "tap/two": "FAIL",
        "skips": "BLOCKED",
        "hangs": "ERROR",
        "unmarked": "PASS",
        "absent": "ERROR",
    }
    assert found["skips"][1] == "SKIP: no veth"
    assert "timed out after 3 s" in found["hangs"][1]
    assert "missing from the tree" in found["absent"][1]


def test_a_tree_on_the_host_is_not_sent(project):
    project.program("theirs/net/lib/t", "exit 1")
    selftests(project, {"t": "exit 0"}, on_host=str(project.folder / "theirs"))
    assert project("run", "k.*", "--json").status == 1
    assert not chosen(project, "k.*")[0].sources


def test_an_ltp_test_is_one_row_and_its_metadata_is_asked_before_it_runs(project):
    programs = {
        "ok01": f'test -d "$LTPROOT/runtest" -a "$1" = "a b" && echo "o.c:1: TPASS: yes"; {SUMMARY} 1 0 0',
        "bad01": f"echo 'b.c:7: TFAIL: got 2'; {SUMMARY} 0 1 0; exit 1",
        "skip01": f"echo 's.c:3: TCONF: no ext4'; {SUMMARY} 0 0 1; exit 32",
        "big01": f"{SUMMARY} 1 0 0",
    }
    runtest = "# ours\n\nok01\tok01 'a b' # why\nbad01 bad01\nbad01 skip01\nbig01 big01\ngone01 gone01\n"
    ltp(project, runtest, programs, {"big01": {"min_cpus": 99999}})
    assert project("where", "ltp.big01").status == 3
    assert project("where", "ltp.ok01").status == 0
    found = rows(project("run", "ltp", "--json"))
    assert found.pop("ltp.gone01")[0] == "ERROR"
    verdict, reason = found.pop("ltp.big01")
    assert verdict == "BLOCKED" and "99999" in reason
    assert found == {
        "ltp.ok01": ("PASS", None),
        "ltp.bad01": ("FAIL", "got 2"),
        "ltp.bad01.2": ("BLOCKED", "no ext4"),
    }
    ltp(project, runtest, programs, {"big01": {"min_cpus": 99999}}, predict=False)
    assert project("run", "ltp.big01").status == 0


def test_a_pass_of_other_bytes_signs_nothing_off(project):
    ltp(project, "t t\n", {"t": f"{SUMMARY} 1 0 0"})
    project.write("policy.toml", '[[require]]\nverifiers = ["ltp.*"]\n')
    assert project("run", "ltp", "--subject", "v1").status == 0
    assert project("signoff", "policy.toml", "--subject", "v1").status == 0
    project.program("ltp/testcases/bin/t", "exit 1")
    assert project("signoff", "policy.toml", "--subject", "v1").status == 3


def test_only_what_is_plain_in_the_metadata_becomes_a_need(project):
    about = {
        "needs_root": True,
        "min_kver": "5.14",
        "min_mem_avail": "2 * SIZE",
        "min_swap_avail": 64,
        "needs_cmds": [{"cmd": "mkfs.ext4 >= 1.43"}, {"cmd": "lsblk", "optional": 1}, "helper"],
        "needs_cgroup_ctrls": ["memory", "base"],
        "needs_cgroup_ver": "TST_CG_V2",
        "needs_kconfigs": ["CONFIG_A=y | CONFIG_B", "NO SUCH THING"],
        "supported_archs": ["aarch64", "future"],
        "runtime": 90,
    }
    ltp(project, "t t_64\n", {"helper": "true"}, {"t": about})
    (verifier,) = chosen(project, "ltp.t")
    assert verifier.needs == parse_all(
        [
            "root, kernel.version>=5.14, swap.bytes>=64M, memory.hierarchy=v2 | memory.cause=not-mounted",
            "config.A=y | config.B, program.mkfs.ext4",
        ]
    )
    assert verifier.program.timeout == 5 * (30 + 90)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"path": "nowhere"}, "is not a folder"),
        ({"runtest": ["mien"]}, "has no list 'mien'"),
        ({"runtest": []}, "needs runtest"),
        ({"kind": "kselftest", "runtest": []}, "has no kselftest-list.txt"),
        ({"kind": "LTP"}, "unknown kind"),
        ({"on_host": "opt/ltp"}, "no absolute path"),
    ],
)
def test_a_mistake_stops_only_a_command_that_could_choose_the_suite(project, table, cause):
    ltp(project, "t t\n", {}, **table)
    assert cause in project("list", "ltp.t").refusal
    assert cause in project("list").refusal
    assert project("list", "memory.*").status == 0


def test_a_name_that_would_hide_a_verifier_is_refused(project):
    selftests(project, {"a/b": "true", "a.b": "false"})
    assert "two tests are named net.lib.a.b" in project("list", "k").refusal
    project.write("tree/kselftest-list.txt", "net/lib:a.b\n" * 2)
    assert len(chosen(project, "k")) == 1
    project.configure(
        suites={"k": {"kind": "kselftest", "path": "tree"}}, verifiers={"k": {"command": ["x"]}}
    )
    assert "another verifier is named k." in project("list", "k").refusal


EXPRESSIONS = st.recursive(
    st.sampled_from(["CONFIG_A", "CONFIG_B=y", "CONFIG_B=m", "CONFIG_A=n"]),
    lambda part: (
        st.builds("!{}".format, part.map("({})".format))
        | st.builds("{} {} {}".format, part, st.sampled_from("&|"), part)
    ),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_needs_hold_exactly_where_the_expression_does(expression):
    needs = parse_all(kconfig.needs(expression))
    for values in product(["y", "m", None], repeat=2):
        options = dict(zip("AB", values, strict=True))
        python = re.sub(
            r"CONFIG_(.)(?:=(.))?",
            lambda m, options=options: str((options[m[1]] or "n") == m[2] if m[2] else bool(options[m[1]])),
            expression.replace("!", " not ").replace("&", "and").replace("|", "or"),
        )
        facts = {f"config.{name}": value for name, value in options.items()}
        assert all(need.holds(facts) for need in needs) == eval(python)
