from datetime import UTC, datetime, timedelta

import pytest

from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.records import RunKind
from verifleet.results.result import Judgement, Result
from verifleet.store import open_store
from verifleet.store.observations import History
from verifleet.store.settling import Answer
from verifleet.store.tables import probes
from verifleet_agent.contract.messages import Program
from verifleet_agent.contract.verdicts import Verdict

PASS, FAIL, ERROR = (Result(Verdict(word)) for word in ("PASS", "FAIL", "ERROR"))


@pytest.fixture
def store(url):
    with open_store(url) as opened:
        yield opened


def record(store, name, judgement, *, subject="rc1", own_probe=True):
    verifier = Verifier.make(name, "", "json", Program(1.0))
    run = store.delivery.plan(RunKind.RUN, subject, [(Target(Host("h", "local", ("x",))), [verifier])])
    probe = store.delivery.record_probe(Host("h", "local", ("x",)), {"swap.bytes": run}, run=run)
    (share,) = store.delivery.shares(run)
    store.delivery.settle([Answer(share.pending[0].id, judgement, probe=probe if own_probe else None)])
    return run


def attempts_of(store, subject, verifiers):
    return [seen.attempt for seen in store.history.of_subject(subject, verifiers)]


def test_evidence_is_the_subjects_attempts_of_those_verifiers_and_all_its_failures(store):
    record(store, "suite", Judgement(PASS, (("a", PASS),)))
    record(store, "suite", Judgement(FAIL), subject="rc2")
    record(store, "suite", Judgement(FAIL), subject=None)
    record(store, "other", Judgement(PASS))
    last = record(store, "other", Judgement(FAIL))
    found = attempts_of(store, "rc1", ["suite"])
    assert [(s.verifier, s.tags, s.facts["swap.bytes"]) for s in found] == [
        ("suite", ("x",), 1),
        ("suite/a", ("x",), 1),
        ("other", ("x",), last),
    ]


def test_a_result_that_was_collected_late_is_as_old_as_its_probe(store):
    record(store, "v", Judgement(PASS))
    long_ago = datetime.now(UTC) - timedelta(days=9)
    with store.database.writing() as connection:
        connection.execute(probes.update().values(at=long_ago))
    (seen,) = attempts_of(store, "rc1", ["v"])
    assert seen.at == long_ago < seen.finished_at


def test_no_attempt_borrows_the_facts_of_its_run(store):
    run = record(store, "v", Judgement(PASS), own_probe=False)
    record(store, "v", Judgement(ERROR), own_probe=False)
    passed, broke = attempts_of(store, "rc1", ["v"])
    assert (passed.facts, passed.tags, passed.at) == ({}, ("x",), store.results.run(run).started_at)
    assert broke.facts == {}


def test_a_run_is_no_night_if_it_has_a_failure_that_the_report_lacked(store):
    record(store, "v", Judgement(FAIL))
    store.nights.label_as_nightly(1, failures=0)
    assert store.results.run(1).kind is RunKind.RUN
    store.nights.label_as_nightly(1, failures=1)
    assert store.results.run(1).kind is RunKind.NIGHTLY


def test_marks_are_the_attempts_around_a_run_and_a_third_of_them_follow_it(store):
    results = [PASS, FAIL, ERROR] * 4
    runs = [record(store, "v", Judgement(result)) for result in results]
    record(store, "other", Judgement(PASS))
    found = store.history.marks("v", ["h", "never-run"], 6, around=store.results.run(runs[6]))
    assert list(found) == ["h"]
    assert [(mark.run, mark.verdict, mark.imported) for mark in found["h"]] == [
        (run, result.verdict, False) for run, result in list(zip(runs, results, strict=True))[3:9]
    ]


def test_a_case_that_passed_in_both_runs_is_not_read(store):
    same = (("passes", PASS), ("fails", FAIL))
    old = record(store, "s", Judgement(FAIL, (*same, ("breaks", PASS), ("goes", PASS))))
    new = record(store, "s", Judgement(FAIL, (*same, ("breaks", ERROR), ("comes", PASS))))
    cells, found = store.history.to_compare((old, new), ["h"], leaving_out=[Verdict.PASS], of=[old])
    assert {name for name, _ in cells} == {"s", "s/fails", "s/breaks", "s/goes", "s/comes"}
    assert [(seen.run.id, seen.attempt.verifier) for seen in found] == [
        (old, "s"),
        *((old, f"s/{case}") for case in ("fails", "breaks", "goes")),
    ]


def test_a_verifier_that_passed_in_both_runs_is_read_only_if_it_has_ever_had_cases(store):
    def compared():
        two = record(store, "v", Judgement(PASS)), record(store, "v", Judgement(PASS))
        return store.history.to_compare(two, ["h"], leaving_out=[Verdict.PASS], of=two)[0]

    assert compared() == set()
    record(store, "v", Judgement(PASS, (("case", PASS),)))
    assert compared() == {("v", "h")}


@pytest.mark.parametrize("presumed", [[], [ERROR]], ids=["unanswered", "presumed broken"])
def test_an_answer_that_came_after_the_matrix_at_hand_was_read_is_not_hidden_by_it(store, presumed):
    verifier = Verifier.make("v", "", "json", Program(1.0))
    run = store.delivery.plan(RunKind.RUN, None, [(Target(Host("h", "local")), [verifier])])
    attempt = store.delivery.shares(run)[0].pending[0].id
    store.delivery.settle([Answer(attempt, Judgement(result)) for result in presumed])
    history = History(store.database, store.results.matrix(run))
    store.delivery.settle([Answer(attempt, Judgement(FAIL), seconds=1.0)])
    assert [seen.verdict for seen in history.by_id([attempt])] == [Verdict.FAIL]
