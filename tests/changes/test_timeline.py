from datetime import UTC, datetime, timedelta

import pytest

from tests.support.past import facts, verifier
from verifleet.changes.timeline import timelines
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.where import survey


def timeline(past, most=20):
    (found,) = timelines(past.store.history.recent("v", ["h"], most))
    return found


def standings(past, *hosts, edition=""):
    known = survey.recall(past.store, [Target(Host(name, "local")) for name in hosts])
    (ranking,) = survey.rankings(past.store, [verifier("v", edition=edition)], known)
    return {candidate.host: candidate.standing.value for candidate in ranking.candidates}


def test_the_last_attempts_come_oldest_first(past):
    past.series("PASS PASS PASS ERROR FAIL UNREACHABLE PASS")
    assert [e.observation.verdict for e in timeline(past, 4).steps] == [
        "ERROR",
        "FAIL",
        "UNREACHABLE",
        "PASS",
    ]


def test_a_flip_with_nothing_else_changed_is_flaky(past):
    past.series("PASS UNREACHABLE", seen={"h": facts(ram__bytes=1)})
    past.series("FAIL", seen={"h": facts(ram__bytes=2)})
    assert timeline(past).flips == 1


@pytest.mark.parametrize(
    "other", [{"subject": "new"}, {"edition": "2"}, {"seen": {"h": facts("6.13.0")}}, {"kind": "import"}]
)
def test_a_flip_with_an_explanation_is_not_flaky(past, other):
    past.series("PASS")
    past.series("FAIL", **other)
    assert not timeline(past).flaky


def test_names_and_hosts_are_listed_once_whatever_they_hold(past):
    odd = 'o\'dd "n\\ame" é %'
    for _ in range(2):
        past.run({"h": {"s": "PASS", "s/a": "PASS", odd: "PASS"}, odd: {"s": "PASS"}})
    stored = past.store.history
    assert stored.names() == [odd, "s", "s/a"]
    assert (stored.hosts("s"), stored.hosts("none")) == (["h", odd], [])
    assert list(stored.last_probes([odd, "never"])) == [odd]


def test_the_store_alone_gives_each_host_its_standing(past):
    past.run(
        {"proven": {"v": "FAIL"}, "refused": {"v": "BLOCKED"}, "gone": {"v": "PASS"}, "idle": {"w": "PASS"}}
    )
    past.run({"gone": {"w": "UNREACHABLE"}, "never": {"v": "UNREACHABLE"}})
    past.run({"idle": {"v": "PASS"}, "abroad": {"v": "PASS"}}, kind="import")
    past.run({"proven": {"v": "UNREACHABLE"}}, finish=False)
    assert standings(past, "gone", "never", "abroad", "refused", "idle", "proven") == {
        "proven": "proven",
        "idle": "ready",
        "refused": "no",
        **dict.fromkeys(["gone", "never", "abroad"], "unknown"),
    }
    past.store.delivery.record_probe(Host("gone", "local"), facts())
    assert standings(past, "gone") == {"gone": "proven"}


def test_proof_belongs_to_one_version_of_the_verifier(past):
    past.series("PASS", edition="first")
    past.series("PASS", edition="second")
    assert standings(past, "h", edition="first") == {"h": "proven"}
    assert standings(past, "h", edition="third") == {"h": "ready"}


def test_an_old_run_ranks_its_hosts_by_what_it_saw(past):
    run = past.run({"a": {"v": "PASS"}, "b": {"v": "BLOCKED"}, "c": {"v": "UNREACHABLE"}})
    past.run({"a": {"v": "BLOCKED"}})
    matrix = past.store.results.matrix(run)
    ranking = survey.ranking_in_run(matrix, matrix.rows[0], verifier("v"))
    assert [(p.host, p.standing) for p in ranking.candidates] == [
        ("a", "proven"),
        ("b", "no"),
        ("c", "unknown"),
    ]


def test_pruning_drops_only_old_output(past):
    past.series("PASS", printed=b"old")
    between = datetime.now(UTC)
    past.series("PASS", printed=b"new")
    stored = past.store.nights
    assert stored.prune_outputs(between - timedelta(days=1)) == 0
    assert stored.prune_outputs(between) == 1
    attempts = [step.observation.attempt for step in timeline(past).steps]
    assert [past.store.results.output(attempt).stdout for attempt in attempts] == [b"", b"new"]
    assert attempts[0].result.readings[0].value == 42
