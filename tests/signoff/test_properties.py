"""What must hold for any policy and any history. The examples are the same in every run."""

from collections import Counter
from datetime import timedelta
from random import Random

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from tests.support.evidence import DIGEST, HOSTS, History, basis, waive
from verifleet.signoff import bundle
from verifleet.signoff.decision import decide

BEST_LAST = ["REJECTED", "NOT_PROVEN", "ACCEPTED"]
ENTRIES = ["cgroup.mode=v2", "swap.bytes>0", "pl*", "@x", "kernel.release={subject}", "old"]
VERDICTS = ["PASS", "PASS", "PASS", "FAIL", "FAIL", "ERROR", "ERROR", "BLOCKED", "UNREACHABLE"]
FLAWS = [
    *[{}] * 5,
    {"hours": 47},
    {"hours": 49},
    {"digest": "earlier"},
    {"imported": True},
    {"facts": None},
    {"promises": ("swap.bytes>0",)},
]

# Hypothesis supplies only the seed: its own draws lean to the simplest history, which is always accepted.
seeded = given(st.integers(0, 2**64).map(Random))


def any_policy(random):
    text = random.choice(['max_age = "48h"\n', 'max_age = "48h"\nallow_imported = true\n', ""])
    for pattern in random.sample(["peak", "oom", "suite", "suite/a", "*"], random.randint(1, 2)):
        text += f"[[require]]\nverifiers = {[pattern]}\non_each = {random.sample(ENTRIES, 2)}\n"
    for verifier in random.sample(["peak", "*", "suite/a"], random.randint(0, 2)):
        expires = random.choice(["2027-03-01", "2027-03-01", "2027-01-01"])
        text += waive(verifier, expires, on=random.choice(ENTRIES), symptom="said so")
    return text


def any_place(random):
    return {"host": random.choice([*HOSTS]), "tags": random.choice([(), ("x",)]), **random.choice(FLAWS)}


def any_history(random):
    """A clean sweep with gaps in it, then anything: without the sweep, hardly a history would be accepted."""
    history = History()
    for host in random.sample([*HOSTS], random.randint(3, 4)):
        how = {"host": host, "tags": ("x",), "hours": 2}
        history.add("PASS", **how).add("PASS", verifier="oom", **how)
        history.suite("PASS", {"a": "PASS", "b": "PASS"}, **how)
    for _ in range(random.randint(0, 8)):
        verifier, how = random.choice(["peak", "oom", "suite"]), any_place(random)
        if verifier == "suite":
            cases = {case: random.choice(VERDICTS) for case in "ab"}
            history.suite("FAIL" if "FAIL" in cases.values() else "PASS", cases, **how)
        else:
            history.add(random.choice(VERDICTS), verifier=verifier, reason="it said so", **how)
    return history


def rank(policy, observations):
    return BEST_LAST.index(decide(basis(policy, observations, "6.12.9")).ruling)


def passes(history):
    return [seen for seen in history.attempts if seen.verdict == "PASS"]


def test_the_generated_histories_reach_every_decision():
    randoms = map(Random, range(200))
    reached = Counter(rank(any_policy(random), any_history(random).attempts) for random in randoms)
    assert min(reached[place] for place in range(3)) >= 40


@seeded
def test_removing_a_pass_never_improves_a_decision(random):
    policy, history = any_policy(random), any_history(random)
    before = rank(policy, history.attempts)
    for gone in (attempt for attempt in passes(history) if not attempt.broken_promises):
        assert rank(policy, [seen for seen in history.attempts if seen is not gone]) <= before


@seeded
def test_ageing_a_pass_never_improves_a_decision(random):
    policy, history = any_policy(random), any_history(random)
    before = rank(policy, history.attempts)
    for fresh in passes(history):
        aged = structs.replace(fresh, at=fresh.at - timedelta(hours=random.choice([0.5, 2, 47, 100])))
        assert rank(policy, [aged if seen is fresh else seen for seen in history.attempts]) <= before


@seeded
def test_adding_an_unwaived_fail_never_improves_a_decision(random):
    policy, history = any_policy(random), any_history(random)
    before = rank(policy, history.attempts)
    for verifier in ("peak", "oom", "suite", "suite/a"):
        history.add("FAIL", verifier=verifier, reason="a new symptom", **any_place(random))
        assert rank(policy, history.attempts) <= before
        history.attempts.pop()


@seeded
def test_nothing_is_accepted_without_a_measurement_of_the_current_digest_for_each_finding(random):
    policy, history = any_policy(random), any_history(random)
    decision = decide(basis(policy, history.attempts, "6.12.9"))
    for finding in decision.findings if decision.ruling == "ACCEPTED" else ():
        assert any(
            (seen.verifier, seen.digest) == (finding.verifier, DIGEST)
            and seen.verdict.measured
            and finding.group.selector.matches(seen.host, seen.tags, seen.facts)
            for seen in history.attempts
        )


@seeded
def test_verify_always_agrees_with_signoff(random):
    policy, history = any_policy(random), any_history(random)
    decision = decide(basis(policy, history.attempts, "6.12.9"))
    assert bundle.verify(bundle.write(decision).encode()).decision == decision
