"""kirk's JSON report."""

import json

import pytest

from verifleet.protocols import kirk


@pytest.mark.parametrize(
    ("status", "code", "counted", "log", "verdict"),
    [
        ("pass", 0, "passed", "t.c:9: TPASS: fine\nSummary:\npassed 1\nfailed 0\n", "PASS"),
        ("pass", 0, "passed", "t.c:9: TPASS: and then no summary\n", "ERROR"),
        ("pass", 0, "passed", "t.c:9: TFAIL: but it exits 0\n", "FAIL"),
        ("fail", 1, "failed", "t.c:9: TFAIL: wrong\n", "FAIL"),
        ("fail", 127, "failed", "bash: line 1: t: command not found\n", "ERROR"),
        ("conf", 32, "skipped", "t.c:9: TCONF: no swap\n", "BLOCKED"),
        ("brok", 2, "broken", "t.c:9: TBROK: mmap\n", "ERROR"),
    ],
)
def test_a_test_is_judged_by_its_log_as_well_as_by_kirks_word(status, code, counted, log, verdict):
    test = {"log": log, "retval": [str(code)], counted: 1, "result": status}
    found = kirk.read(json.dumps({"results": [{"test_fqn": "t", "status": status, "test": test}]}))
    assert [(name, result.verdict) for name, result in found.cases] == [("t", verdict)]
