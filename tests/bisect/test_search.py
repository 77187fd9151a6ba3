import pytest

from tests.bisect.histories import compete, failure
from verifleet.bisect.history import History
from verifleet.bisect.search import MOST_SKIPS_IN_A_ROW, CulpritSearch, Mark, WrongEnd
from verifleet.bisect.symptoms import Outcome, usual
from verifleet.results.text import shape

PASSED, FAILED = Outcome(passed=True), failure("usage is 12 bytes")
UNBUILT = Outcome(words="it does not build", is_final=True)


def line(length, *, fix=False):
    names = [str(number) for number in range(length)]
    return History.line(*(names[0], names[-1])[:: -1 if fix else 1], names)


def scripted(default, **special):
    """`special` has, for some revisions, their first outcomes."""
    left = {name.lstrip("_"): list(outcomes) for name, outcomes in special.items()}
    return lambda revision: left[revision].pop(0) if left.get(revision) else default(revision)


def bad_from(first):
    return lambda revision: FAILED if int(revision) >= first else PASSED


def test_on_random_git_histories_it_is_right_where_git_is_not():
    tallies = compete(40, seed=1)

    ours = tallies["Verifleet"]
    assert (ours["right"] + ours["a range that holds it"], ours["right"] > 30) == (40, True)
    assert tallies["git"]["wrong, and sure of it"] > 10


@pytest.mark.parametrize("fix", [False, True])
def test_every_position_is_found_in_few_steps(fix):
    for first in range(1, 33):
        conclusion = CulpritSearch(
            line(33, fix=fix), lambda r, n=first: FAILED if (int(r) >= n) != fix else PASSED
        ).run()

        assert (conclusion.culprit, conclusion.confirmed, conclusion.bounds) == (
            str(first),
            True,
            (str(first - 1),),
        )
        assert (conclusion.seeks_a_fix, len(conclusion.steps)) == (fix, 2 + 5)


def test_a_bad_revision_that_was_taken_for_good_is_found_out():
    conclusion = CulpritSearch(line(33), scripted(bad_from(5), _16=[PASSED] * 6)).run()

    assert (conclusion.culprit, conclusion.confirmed) == ("5", True)
    assert {"16", "17"} <= {step.revision for step in conclusion.steps if step.mark is Mark.BAD}


def test_a_rarer_symptom_takes_more_runs_for_the_same_confidence():
    steady = CulpritSearch(line(2), bad_from(1)).run()
    rare = CulpritSearch(line(2), scripted(bad_from(1), _1=[PASSED, PASSED, FAILED] * 5)).run()

    assert (steady.rate, rare.rate) == (1, pytest.approx(1 / 3))
    assert [conclusion.steps[1].passed for conclusion in (steady, rare)] == [10, 29]
    assert 0.999 <= rare.confidence < steady.confidence < 1


@pytest.mark.parametrize("other", [UNBUILT, Outcome(words="BLOCKED"), failure("cannot connect")])
def test_skips_that_hide_the_culprit_give_the_range(other):
    conclusion = CulpritSearch(line(30), lambda r: other if 10 <= int(r) <= 12 else bad_from(11)(r)).run()

    assert (conclusion.culprit, conclusion.confirmed) == (None, False)
    assert (conclusion.candidates, conclusion.bounds) == (("10", "11", "12", "13"), ("9",))


def test_a_long_broken_stretch_is_not_built_commit_by_commit():
    conclusion = CulpritSearch(line(500), lambda r: UNBUILT if 5 <= int(r) < 490 else bad_from(200)(r)).run()

    assert "200" in conclusion.candidates
    assert len(conclusion.steps) < 3 * MOST_SKIPS_IN_A_ROW


def test_a_revert_that_does_not_help_withholds_the_confirmation():
    conclusion = CulpritSearch(line(9), bad_from(4), revert=lambda culprit: "99").run()

    assert (conclusion.culprit, conclusion.confirmed, conclusion.reverted.mark) == ("4", False, Mark.BAD)


def test_a_merge_whose_parents_are_both_good_is_the_culprit():
    history = History("base", "merge", {"a": ["base"], "b": ["base"], "merge": ["a", "b"]})
    conclusion = CulpritSearch(history, lambda revision: FAILED if revision == "merge" else PASSED).run()

    assert (conclusion.culprit, conclusion.confirmed, conclusion.bounds) == ("merge", True, ("a", "b"))


def test_a_bug_from_before_the_branches_parted_is_blamed_on_nobody():
    history = History("mended", "b", {"a": ["base"], "b": ["a"]})
    conclusion = CulpritSearch(history, lambda revision: PASSED if revision == "mended" else FAILED).run()

    assert (conclusion.candidates, conclusion.confirmed) == ((), False)
    assert conclusion.doubt.startswith("base is bad already")


def test_a_good_end_that_fails_late_is_refused():
    with pytest.raises(WrongEnd) as refused:
        CulpritSearch(line(9), scripted(bad_from(0), _0=[PASSED] * 5)).run()

    assert (refused.value.step.revision, refused.value.step.mark) == ("0", Mark.BAD)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("usage is 1,024.5 bytes, above -3", "usage is 7 bytes, above 1e-06", True),
        ("took 12ms in verifleet-09ab3f11", "took 7ms in verifleet-77c0ffee", True),
        (
            "WARNING: CPU: 0 PID: 9 at mm/memcontrol.c:81 uncharge+0x1a/0x3f0",
            "WARNING: CPU: 1 PID: 412 at mm/memcontrol.c:90 uncharge+0xfe/0x400",
            True,
        ),
        ("WARNING: at mm/memcontrol.c:81 uncharge+0x1a", "WARNING: at mm/memcontrol.c:81 charge+0x1a", False),
        ("cannot mount ext4", "cannot mount ext3", False),
        ("usage is 5, above 4", "usage is 3, below 4", False),
    ],
)
def test_symptoms_may_differ_in_their_numbers_alone(one, other, same):
    assert (shape(one) == shape(other)) is same


def test_a_stray_failure_at_the_bad_end_is_not_its_symptom():
    outcomes = [
        Outcome(symptoms=symptoms) for symptoms in (("stray",), ("a", "b", "stray"), *[("a", "b")] * 2)
    ]

    assert usual(outcomes) == (("a", "b"), 3)
