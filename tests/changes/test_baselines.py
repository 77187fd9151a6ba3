import random
from itertools import pairwise

import pytest
import sqlalchemy as sa

from tests.support.past import facts
from verifleet.changes import baselines, comparing
from verifleet.changes.diff import Kind
from verifleet.errors import UsageError
from verifleet.results.status import Status
from verifleet.store.observations import History


def latest(past, verifiers=(), hosts=("h",)):
    return comparing.of_latest(past.store, verifiers, hosts)


def kinds(diff):
    return {change.verifier: change.kind.value for change in diff.changes}


def test_every_pair_of_verdicts_has_its_kind(past):
    words = ["PASS", "FAIL", "BLOCKED", "ERROR"]
    pairs = [(a, b) for a in words for b in words]
    old = past.run({"h": {"dropped": "PASS", **{f"{a}-{b}": a for a, b in pairs}}})
    new = past.run({"h": {"new": "FAIL", **{f"{a}-{b}": b for a, b in pairs}}})

    expected = {
        **dict.fromkeys(["PASS-FAIL", "BLOCKED-FAIL", "ERROR-FAIL"], "regressed"),
        **dict.fromkeys(["PASS-BLOCKED", "PASS-ERROR", "FAIL-BLOCKED", "FAIL-ERROR"], "lost"),
        **dict.fromkeys(["BLOCKED-PASS", "ERROR-PASS"], "gained"),
        "FAIL-PASS": "fixed",
        "new": "added",
        "dropped": "removed",
    }
    assert kinds(comparing.between_runs(past.store, old, new)) == expected
    assert kinds(latest(past)) == expected


def test_a_loss_shows_until_it_is_mended(past):
    measured, _ = past.series("PASS UNREACHABLE")
    (first,) = latest(past).changes
    past.series("BLOCKED ERROR")
    (still,) = latest(past).changes
    assert (first.kind, first.standing) == ("lost", False)
    assert (still.kind, still.standing, still.before.run.id) == ("lost", True, measured)
    assert latest(past).status is Status.FAILED

    past.series("PASS")
    assert (latest(past).changes, latest(past).mended) == ((), (("v", "h"),))
    past.series("PASS")
    assert latest(past).mended == ()


def test_a_failure_after_a_gap_is_set_against_the_last_measurement(past):
    past.series("FAIL PASS BLOCKED FAIL")
    (change,) = latest(past).changes
    assert (change.kind, change.before.verdict) == ("regressed", "PASS")


def test_a_cell_that_was_never_measured_is_no_loss(past):
    past.series("BLOCKED UNREACHABLE ERROR")
    assert latest(past).changes == ()


def test_a_pass_on_repeating_does_not_undo_the_failure_in_the_baseline(past):
    past.run({"h": {"v": "FAIL PASS"}})
    past.series("BLOCKED PASS")
    assert kinds(latest(past)) == {"v": "fixed"}


def test_a_change_names_what_else_changed_but_no_volatile_fact(past):
    past.series("PASS", subject="a", seen={"h": facts(ram__bytes=1, memory__dir="/a", program__jq=True)})
    past.series("FAIL", subject="b", edition="2", seen={"h": facts("6.13.0", ram__bytes=2, memory__dir="/b")})
    (change,) = latest(past).changes
    assert [d.name for d in change.differences] == ["subject", "digest", "kernel.release", "kernel.version"]
    assert (change.differences[-1].before, change.differences[-1].after) == ("6.12.1", "6.13.0")


def test_a_case_that_vanished_stays_lost_but_a_skipped_one_is_only_removed(past):
    past.run({"h": {"s": "PASS", "s/a": "PASS", "s/b/c": "PASS", "s/skipped": "BLOCKED", "s2": "PASS"}})
    past.run({"h": {"s": "PASS", "s/a": "PASS"}})
    assert kinds(latest(past)) == {"s/b/c": "lost", "s/skipped": "removed", "s2": "removed"}
    past.run({"h": {"s": "PASS", "s/a": "PASS"}})
    assert [(c.verifier, c.after, c.standing) for c in latest(past).changes] == [("s/b/c", None, True)]
    past.run({"h": {"other": "PASS"}})
    assert kinds(latest(past))["s/b/c"] == "lost"


def test_a_run_of_one_verifier_hides_no_loss_and_invents_none(past):
    past.run({"h": {"a": "PASS", "b": "PASS", "c": "PASS"}}, kind="nightly")
    past.run({"h": {"a": "PASS", "b": "BLOCKED", "c": "PASS"}}, kind="nightly")
    for _ in range(2):
        past.run({"h": {"a": "PASS"}})
    assert kinds(latest(past)) == {"b": "lost"}
    assert kinds(latest(past, hosts=["another"])) == {}


def test_a_configured_verifier_keeps_its_loss_without_any_nightly(past):
    past.series("PASS BLOCKED")
    for _ in range(2):
        past.run({"h": {"a": "PASS"}})
    assert kinds(latest(past, ["v"])) == {"v": "lost"}


@pytest.mark.parametrize("aside", [{"kind": "where"}, {"kind": "import"}, {"finish": False}])
def test_a_side_run_is_not_the_latest(past, aside):
    _, regressed = past.series("PASS FAIL")
    past.run({"h": {"other": "UNREACHABLE"}}, **aside)
    assert (latest(past).after.id, kinds(latest(past))) == (regressed, {"v": "regressed"})


@pytest.mark.parametrize(
    ("kind", "word", "expected"),
    [("where", "PASS", {}), ("where", "FAIL", {"v": "regressed"}), ("import", "PASS", {"v": "lost"})],
)
def test_only_our_own_later_measurement_ends_a_loss(past, kind, word, expected):
    past.series("PASS BLOCKED")
    past.series(word, kind=kind)
    assert kinds(latest(past)) == expected


def test_an_imported_pass_is_no_baseline(past):
    past.series("BLOCKED")
    past.series("PASS", kind="import")
    past.series("BLOCKED")
    assert latest(past).changes == ()


@pytest.mark.parametrize(
    ("last_night", "by_day", "tonight", "expected"),
    [
        ("PASS", "FAIL", "FAIL", {"v": "regressed"}),
        ("BLOCKED", "FAIL", "FAIL", {"v": "regressed"}),
        ("FAIL", "PASS", "FAIL", {"v": "regressed"}),
        ("PASS", "FAIL", "PASS", {}),
        ("BLOCKED", "PASS", "BLOCKED", {"v": "lost"}),
        ("", "PASS BLOCKED", "BLOCKED", {"v": "lost"}),
    ],
)
def test_a_run_by_day_takes_no_news_from_the_nightly(past, last_night, by_day, tonight, expected):
    past.series(last_night, kind="nightly")
    past.series(by_day)
    past.series(tonight, kind="nightly")
    assert kinds(latest(past)) == expected
    assert not any(change.standing for change in latest(past).changes)


def test_an_old_run_is_compared_with_what_came_before_it(past):
    _, _, third, *_ = past.series("PASS BLOCKED BLOCKED FAIL FAIL")
    (change,) = comparing.of_matrix(past.store, past.store.results.matrix(third)).changes
    assert (change.kind, change.before.verdict) == ("lost", "PASS")


def test_subjects_are_compared_over_all_their_runs(past):
    past.run({"h": {"a": "FAIL", "b": "PASS"}}, subject="old")
    past.run({"h": {"a": "PASS"}}, subject="old")
    past.run({"h": {"b": "FAIL"}}, subject="new", edition="an earlier draft")
    past.run({"h": {"a": "PASS", "b": "PASS"}}, subject="new")
    past.run({"h": {"a": "UNREACHABLE"}}, subject="new")
    assert kinds(comparing.between_subjects(past.store, "old", "new ")) == {"a": "fixed", "b": "regressed"}
    with pytest.raises(UsageError, match="Did you mean 'new'"):
        comparing.between_subjects(past.store, "old", "neww")


@pytest.mark.parametrize("word", ["FAIL", "BLOCKED"])
@pytest.mark.parametrize(
    "older", [{"subject": "v1"}, {"edition": "older"}, {"seen": {"h": facts("6.1.0")}}], ids=str
)
def test_another_build_that_is_run_by_hand_makes_no_news(past, word, older):
    past.series(word, kind="nightly")
    past.series("PASS", **older)
    for _ in range(2):
        past.series(word, kind="nightly")
        assert latest(past).changes == ()


def test_nor_does_it_after_a_night_on_which_the_host_was_away(past):
    past.series("FAIL", kind="nightly", subject="v2")
    past.series("PASS", subject="v1")
    past.series("UNREACHABLE FAIL", kind="nightly", subject="v3")
    assert (latest(past).changes, latest(past).mended) == ((), (("v", "h"),))


def test_a_subject_has_not_fixed_what_it_passed_and_then_broke_on(past):
    past.run({"h": {"v": "FAIL", "w": "FAIL"}}, subject="old")
    past.run({"h": {"v": "PASS", "w": "ERROR"}}, subject="new")
    past.run({"h": {"v": "ERROR", "w": "PASS"}}, subject="new")
    assert kinds(comparing.between_subjects(past.store, "old", "new")) == {"v": "lost", "w": "fixed"}


def random_cells(chance):
    words = ["PASS"] * 6 + ["FAIL", "BLOCKED", "ERROR"]
    cells = {"v": chance.choice(words)}
    if chance.random() < 0.9:
        cells["s"] = " ".join(chance.choices(words, k=chance.choice([1, 1, 2])))
        cells |= {f"s/{case}": chance.choice(words) for case in ("a", "a/b", "c") if chance.random() < 0.8}
    return cells


@pytest.mark.parametrize("seed", range(3))
def test_leaving_the_unchanged_cells_in_the_database_changes_no_diff(past, monkeypatch, seed):
    chance = random.Random(seed)
    runs = [
        past.run(
            {host: random_cells(chance) for host in chance.sample(["h", "i", "j"], chance.choice([2, 3, 3]))},
            kind=chance.choice(["run", "run", "nightly", "nightly", "where", "import"]),
        )
        for _ in range(20)
    ]

    def diffs():
        store = past.store
        of_each = [comparing.of_matrix(store, store.results.matrix(run)) for run in runs]
        return [*of_each, *(comparing.between_runs(store, old, new) for old, new in pairwise(runs))]

    def everything(history, two, hosts, leaving_out, of):
        read = [seen for run in two for seen in history.of_run(run, hosts)]
        return {seen.key for seen in read}, [seen for seen in read if seen.run.id in of]

    quick = diffs()
    monkeypatch.setattr(History, "to_compare", everything)
    assert quick == diffs()
    assert {change.kind for diff in quick for change in diff.changes} == set(Kind)


def test_the_run_before_is_scanned_once_however_many_groups_of_hosts_are_compared(past, monkeypatch):
    monkeypatch.setattr(baselines, "_CELLS_AT_ONCE", 0)
    *_, run = (past.run({host: {"v": "BLOCKED"} for host in "hij"}) for _ in range(2))
    matrix, statements = past.store.results.matrix(run), []
    sa.event.listen(
        past.store.database._engine, "before_cursor_execute", lambda *it: statements.append(it[2])
    )
    comparing.of_matrix(past.store, matrix)
    assert sum("max(attempts.id +" in statement for statement in statements) == 1
