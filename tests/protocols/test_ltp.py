import pytest

from tests.support.outcomes import judge, verdicts


def summary(passed=0, failed=0, broken=0, skipped=0, warnings=0):
    counts = {"passed": passed, "failed": failed, "broken": broken, "skipped": skipped, "warnings": warnings}
    return "\nSummary:\n" + "".join(f"{name:<8} {number}\n" for name, number in counts.items())


PASSED = "mem01.c:40: TPASS: it grew\n"
FAILED = "mem01.c:55: TFAIL: it did not shrink\n"
SKIPPED = "mem01.c:61: TCONF: no swap\n"


def test_a_partly_skipped_test_exits_0_and_still_shows_the_skip():
    text = "tst_test.c:1690: TINFO: Timeout per run is 0h 00m 30s\n" + PASSED * 2 + SKIPPED
    found = judge("ltp", stderr=text.replace("TPASS: ", "\x1b[1;32mTPASS: \x1b[0m") + summary(2, skipped=1))
    assert verdicts(found) == (
        "PASS",
        {"mem01.c:40": "PASS", "mem01.c:40 #2": "PASS", "mem01.c:61": "BLOCKED"},
    )
    assert dict(found.cases)["mem01.c:61"].reason == "no swap"
    assert found.result.reason == "1 of 3 cases skipped"


@pytest.mark.parametrize(
    ("text", "status", "verdict", "reason"),
    [
        (summary(passed=3), 0, "PASS", None),
        ("du01 1 TPASS: fine\n" + summary(1), 0, "PASS", None),
        ("fork01      1  TPASS  :  fine\n", 0, "PASS", None),
        (PASSED + FAILED + summary(1, 1), 1, "FAIL", "did not shrink"),
        (FAILED + SKIPPED + summary(0, 1, skipped=1), 33, "FAIL", "did not shrink"),
        (summary(0, 1, 1), 3, "FAIL", "Summary"),
        (summary(0, 1) + summary(1), 0, "FAIL", "Summary"),
        (SKIPPED, 32, "BLOCKED", "no swap"),
        (SKIPPED + summary(skipped=1), 0, "BLOCKED", "no swap"),
        ("a.c:1: TBROK: mmap failed\n" + summary(broken=1), 2, "ERROR", "TBROK: mmap failed"),
        (PASSED + summary(1, warnings=1), 4, "ERROR", "TWARN"),
        (PASSED + summary(1), 1, "ERROR", "reported no failure"),
        (PASSED * 2 + summary(1), 0, "ERROR", "its Summary has 1"),
        (PASSED, 0, "ERROR", "cut short"),
        (PASSED + "Summary:\npassed   1\n", 0, "ERROR", "cut short"),
        (summary(), 0, "ERROR", "no result at all"),
        ("", 0, "ERROR", "no LTP results"),
        ("Traceback\n", 1, "ERROR", "no LTP results"),
        ("sh: mem01: not found\n", 127, "ERROR", "no mask"),
    ],
)
def test_the_mask_the_lines_and_the_summary_decide_together(text, status, verdict, reason):
    result = judge("ltp", status=status, stderr=text).result
    assert result.verdict == verdict
    assert reason in result.reason if reason else result.reason is None


@pytest.mark.parametrize(
    ("tail", "status", "more"),
    [
        (summary(0, 1), 1, {}),
        (summary(0, 3, 2), 3, {"unlisted failures": "FAIL", "unlisted errors": "ERROR"}),
        ("", 3, {"unlisted errors": "ERROR"}),
    ],
)
def test_what_has_no_line_of_its_own_cannot_hide_behind_a_printed_failure(tail, status, more):
    assert verdicts(judge("ltp", FAILED + tail, status)) == ("FAIL", {"mem01.c:55": "FAIL", **more})


@pytest.mark.parametrize("opening", ["LTP version: 20250130", "Overall timeout per run is 0h 00m 30s"])
def test_a_test_that_was_killed_in_a_batch_is_noticed(opening):
    begins = f"tst_test.c:1722: TINFO: {opening}\n"
    whole = begins + PASSED + summary(1)
    batches = (whole * 2, begins + whole, whole + begins)
    assert [judge("ltp", stderr=text).result.verdict for text in batches] == ["PASS", "ERROR", "ERROR"]


def test_only_the_old_shell_library_may_end_without_a_summary():
    line = "du01 1 TPASS: fine\n"
    assert judge("ltp", line).result.verdict == "PASS"
    assert judge("ltp", stderr=line).result.verdict == "ERROR"
    assert judge("ltp", "du01 1 TINFO: timeout per run is 0h 5m 0s\n" + line).result.verdict == "ERROR"
