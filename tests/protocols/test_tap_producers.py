"""TAP as real programs print it, and as consoles and logs then damage it."""

import subprocess

import pytest

from tests.support.outcomes import judge, verdicts

BATS = """
@test "bug #41 holds" { true; }
@test "memory" {
  echo "ok 7 of a program under test"; echo "the peak was" erased; false
}
@test "swap" { skip "no swap"; }
@test "pids" {
  echo "the fork" succeeded; false
}
"""
PERL = """
use Test::More; use Test2::API "run_subtest";
run_subtest(limits => sub { SKIP: { skip "none", 1 } }, BUFFERED);
run_subtest(tree => sub {
    is("low", "high", "order");
    run_subtest(leaf => sub { pass "deep" }, BUFFERED);
}, BUFFERED);
TODO: { local $TODO = "later"; pass "early" }
is("few", "many", "count");
done_testing;
"""


def judged(*command):
    ran = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return judge("ktap", ran.stdout, ran.returncode)


def reasons(found):
    return {name: result.reason for name, result in found.cases if result.verdict == "FAIL"}


@pytest.mark.parametrize("options", ["--tap", "--tap --timing", "--formatter tap13 --timing"])
def test_bats(tmp_path, options):
    (tmp_path / "a.bats").write_text(BATS)
    found = judged("bats", *options.split(), tmp_path / "a.bats")
    cases = {"bug #41 holds": "PASS", "memory": "FAIL", "swap": "BLOCKED", "pids": "FAIL"}
    assert verdicts(found) == ("FAIL", cases)
    said = {name: ("was erased" in why, "fork succeeded" in why) for name, why in reasons(found).items()}
    assert said == {"memory": (True, False), "pids": (False, True)}


@pytest.mark.parametrize("buffered", "01")
def test_perl(buffered):
    found = judged("perl", "-e", "$| = 1;" + PERL.replace("BUFFERED", buffered))
    cases = {name.replace("Subtest: ", ""): verdict for name, verdict in verdicts(found)[1].items()}
    assert cases == {
        **dict.fromkeys(["limits", "limits/none", "early"], "BLOCKED"),
        **dict.fromkeys(["tree", "tree/order", "count"], "FAIL"),
        **dict.fromkeys(["tree/leaf", "tree/leaf/deep"], "PASS"),
    }
    why = {name.rpartition("/")[2]: reason for name, reason in reasons(found).items()}
    assert ("'low'" in why["order"], "'few'" in why["count"], "'low'" in why["count"]) == (True, True, False)


KUNIT = ["KTAP version 1", "1..1", "    1..2", "    ok 1 add", "    not ok 2 drop", "not ok 1 list"]
KUNIT_CASES = {"list": "FAIL", "list/add": "PASS", "list/drop": "FAIL"}


@pytest.mark.parametrize(
    "options", ["", "-T", "-x", "-e", "-d", "-r", "-xTd", "--time-format iso", "--time-format delta"]
)
def test_dmesg(tmp_path, options):
    (tmp_path / "log").write_text("".join(f"<6>[{n * 25:5}.000001] {text}\n" for n, text in enumerate(KUNIT)))
    assert verdicts(judged("dmesg", "--file", tmp_path / "log", *options.split())) == ("FAIL", KUNIT_CASES)


@pytest.mark.parametrize("stamp", ["Mar 03 10:00:01", "2026-03-03T10:00:01+0100"])
def test_the_journal(stamp):
    text = "".join(f"{stamp} rack-7 kernel: {line}\n" for line in KUNIT)
    assert verdicts(judge("ktap", text)) == ("FAIL", KUNIT_CASES)


@pytest.mark.parametrize(("line", "verdict"), [("not ok 2 b", "FAIL"), ("ok 2 b # SKIP none", "BLOCKED")])
def test_a_kernel_message_may_cut_a_result_anywhere(line, verdict):
    for cut in range(len(line)):
        text = f"1..2\nok 1 a\n{line[:cut]}[  238.027544] usb 1-1: new\n[  238.100000] more\n{line[cut:]}\n"
        assert verdicts(judge("ktap", text))[1] == {"a": "PASS", "b": verdict}, text


@pytest.mark.parametrize(
    ("text", "status", "suite", "cases"),
    [
        ("ok 1 a\n\x1b[31mnot ok\x1b(B\x1b[m 2 b\n", 0, "FAIL", {"a": "PASS", "b": "FAIL"}),
        ("ok 1 a\n50%\r\x1b[2Knot ok 2 b\n", 0, "FAIL", {"a": "PASS", "b": "FAIL"}),
        ("ok 1 a\nworking...not ok 2 b\n", 0, "ERROR", {"a": "PASS"}),
        ("1..1\nok 1 a\nit took 2 s\n", 0, "PASS", {"a": "PASS"}),
        ("ok 1 a\nit took 2 s\n", 0, "PASS", {"a": "PASS"}),
        (
            "ok 1 saw [    1.000000] boot\nnot ok 2 b\n",
            0,
            "FAIL",
            {"saw [    1.000000] boot": "PASS", "b": "FAIL"},
        ),
        ("1..1\nok 1 a # TODO\n", 0, "BLOCKED", {"a": "BLOCKED"}),
        ("1..1\n# ok 1 setup\nok 1 a # SKIP\n", 0, "BLOCKED", {"a": "BLOCKED", "a/setup": "PASS"}),
        ("1..1\n# not ok 1 setup\nok 1 a # SKIP\n", 0, "FAIL", {"a": "FAIL", "a/setup": "FAIL"}),
        ("1..1\nnot ok 1 Tree#skip works\n", 0, "FAIL", {"Tree#skip works": "FAIL"}),
        ("1..2\nok 1 a #skip\nok 2 b# SKIP\n", 0, "BLOCKED", {"a": "BLOCKED", "b": "BLOCKED"}),
        ("1..2\nok 1 a # timeout=30\nok 2 b # error=0\n", 0, "PASS", {"a": "PASS", "b": "PASS"}),
        ("1..2\nok 1 a in 5ms\nok 2 b\n", 0, "PASS", {"a in 5ms": "PASS", "b": "PASS"}),
        ("1..1\nok 1 opens with {\n", 0, "PASS", {"opens with {": "PASS"}),
        ("TAP version 14\n1..2\nnot ok 2\nok 1\n", 0, "FAIL", {"2": "FAIL", "1": "PASS"}),
        ("1..1\n# jq: not found\nnot ok 1 a # exit=127\n", 0, "ERROR", {"a": "ERROR"}),
        ("1..1\n# Warning: file a.sh is missing!\nnot ok 1 a\n", 0, "ERROR", {"a": "ERROR"}),
        ("1..1\nnot ok 1 a # exit=12\n", 0, "FAIL", {"a": "FAIL"}),
        ("1..1\nok 2 # SKIP no feature\n", 4, "BLOCKED", {}),
        ("1..5\nok 1 a\nok 3 # SKIP no feature\n", 4, "BLOCKED", {"a": "PASS"}),
        ("1..5\nnot ok 1 a\nok 3 # SKIP no feature\n", 4, "FAIL", {"a": "FAIL"}),
        ("1..5\nok 1 a\nok 3 # SKIP no feature\n", 0, "ERROR", {"a": "PASS", "no feature": "BLOCKED"}),
    ],
)
def test_everyday_lines(text, status, suite, cases):
    assert verdicts(judge("ktap", text, status)) == (suite, cases)


@pytest.mark.parametrize(
    "text",
    [
        "# first\nnot ok 1 a\n# second\nnot ok 2 b\n",
        "not ok 1 a\n# first\nnot ok 2 b\n# second\n",
        "# first\nnot ok 1 a\n# second\nnot ok 2 b\n# Totals: pass:0 fail:2\n",
        "# Subtest: a\nnot ok 1 a\n  ---\n  error: 'first'\n  code: 1\n  ...\n"
        "# Subtest: b\nnot ok 2 b\n  ---\n  error: |-\n    second\n  code: 1\n  ...\n",
    ],
)
def test_each_failure_has_its_own_reason(text):
    assert reasons(judge("ktap", f"1..2\n{text}", 1)) == {"a": "first", "b": "second"}
