"""The product against an oracle, over seeded histories; and the oracle against faults that are put back."""

from collections import Counter

import pytest
from msgspec import structs

from tests.signoff import histories
from verifleet.policy.waivers import Waiver
from verifleet.results import evidence
from verifleet.results.records import Attempt
from verifleet.store import delivery, reading, settling

SEEDS = range(20)


def test_every_decision_is_the_oracles():
    decisions = Counter(decision for seed in SEEDS[:12] for decision in histories.play(seed))
    assert min(decisions[word] for word in ("ACCEPTED", "NOT_PROVEN", "REJECTED")) > decisions.total() / 20


def _never_unanswered(*fields):
    return structs.replace(Attempt(*fields), unanswered=False)


def _forgets_other_digests(attempt, terms, real=evidence._has_standing_failure):
    return attempt.digest == terms.digest and real(attempt, terms)


FAULTS = {
    "a late answer is dropped": (settling, "_gives_way", lambda stored, _: stored.verdict == "UNREACHABLE"),
    "an unanswered job is no doubt": (reading, "Attempt", _never_unanswered),
    "an edit erases a FAIL": (evidence, "_has_standing_failure", _forgets_other_digests),
    "promises are ignored": (Attempt, "broken_promises", ()),
    "clocks give the order": (evidence, "_follows", lambda later, earlier: later.at > earlier.at),
    "one symptom waives all": (Waiver, "excuses", lambda waiver, failure: not failure.fault),
    "a space makes another subject": (delivery, "canonical", str),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_oracle_finds_a_fault_that_is_put_back(fault, monkeypatch):
    monkeypatch.setattr(*FAULTS[fault])
    with pytest.raises(AssertionError, match=r"the oracle says|on a run that exits 3"):
        for seed in SEEDS:
            histories.play(seed)
