import pytest

from tests.support.outcomes import judge


@pytest.mark.parametrize(
    ("status", "plain", "automake"),
    [
        (0, "PASS", "PASS"),
        (1, "FAIL", "FAIL"),
        (2, "FAIL", "FAIL"),
        (77, "FAIL", "BLOCKED"),
        (99, "FAIL", "ERROR"),
        (127, "ERROR", "ERROR"),
        (-9, "ERROR", "ERROR"),
    ],
)
def test_each_code_has_its_verdict_and_the_last_words_explain_it(status, plain, automake):
    for protocol, verdict in (("exit", plain), ("automake", automake)):
        result = judge(protocol, "starting\n", status, "no such device\n").result
        assert result.verdict == verdict
        assert status == 0 or "no such device" in result.reason
