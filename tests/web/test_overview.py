import pytest

from verifleet.web.views import RunViews


def overview_of(past):
    return RunViews(past.store, past.store.results.matrix()).overview


@pytest.mark.parametrize(
    ("verdicts", "headline"),
    [
        ("PASS BLOCKED", "Every verifier was measured, and none failed"),
        ("BLOCKED BLOCKED", "Not proven"),
        ("PASS ERROR", "Not proven"),
        ("PASS UNREACHABLE", "Not proven"),
        ("FAIL FAIL", "1 verifier failed on 2 hosts"),
    ],
)
def test_the_headline_is_good_only_when_the_run_is(past, verdicts, headline):
    past.run({host: {"v": verdict} for host, verdict in zip("ab", verdicts.split(), strict=True)})
    assert overview_of(past).headline == headline


def test_a_host_that_went_silent_is_one_item_and_no_news_until_the_run_ends(past):
    past.run({"h": dict.fromkeys("abc", "PASS")})
    run = past.run({"h": dict.fromkeys("abc", "UNREACHABLE")}, finish=False)
    waiting = overview_of(past)
    assert (waiting.problems, waiting.changes, waiting.measured_by(0)) == ([], [], [])
    past.store.delivery.finish(run)
    ended = overview_of(past)
    groups = [(group.label, group.host, len(group.cells)) for group in ended.problems + ended.changes]
    assert groups == [("UNREACHABLE", "h", 3), ("lost", "h", 3)]
    assert len(ended.measured_by(0)) == 3
