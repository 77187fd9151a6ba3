import pytest

from tests.support.evidence import HOSTS, NOW, History, waive
from verifleet.results.records import Probe
from verifleet.results.result import Failure
from verifleet.signoff import first_rules
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Verdict

V2 = 'max_age = "48h"\n[[require]]\nverifiers = ["peak"]\non_each = ["cgroup.mode=v2"]\n'
BOTH = V2.replace('"cgroup.mode=v2"', '"cgroup.mode=v2, swap.bytes>0", "cgroup.mode=v2, swap.bytes=0"')
SUITE = V2.replace("peak", "suite")


def standings(decision):
    return [finding.standing for finding in decision.findings]


def roles(decision):
    return [each.role for finding in decision.findings for each in finding.evidence]


def test_no_evidence_proves_nothing():
    assert History().decide(V2).ruling == "NOT_PROVEN"


def test_each_entry_needs_its_own_pass():
    history = History().add("PASS", "plain").add("PASS", "plain-2")
    assert standings(history.decide(BOTH)) == ["missing", "passed"]
    assert history.decide(BOTH).ruling == "NOT_PROVEN"
    assert history.add("PASS", "swap").decide(BOTH).ruling == "ACCEPTED"


def test_each_verifier_needs_its_own_pass():
    decision = History().add("PASS").decide(V2.replace('"peak"', '"peak", "oom"'))
    assert (decision.ruling, standings(decision)) == ("NOT_PROVEN", ["passed", "missing"])


@pytest.mark.parametrize(
    ("flaw", "role"),
    [
        ({"hours": 48.01}, "too-old"),
        ({"hours": -1}, "too-old"),
        ({"digest": "earlier"}, "other-digest"),
        ({"imported": True}, "imported"),
        ({"facts": None}, "unknown-facts"),
    ],
)
def test_a_pass_that_does_not_count_is_listed_with_the_reason(flaw, role):
    decision = History().add("PASS", **flaw).decide(V2)
    assert (decision.ruling, roles(decision)) == ("NOT_PROVEN", [role])


def test_a_pass_counts_up_to_the_age_limit_and_for_ever_without_one():
    assert History().add("PASS", hours=48).decide(V2).ruling == "ACCEPTED"
    assert History().add("PASS", hours=9999).decide(V2.partition("\n")[2]).ruling == "ACCEPTED"


@pytest.mark.parametrize(("verdict", "ruling"), [("PASS", "ACCEPTED"), ("FAIL", "REJECTED")])
def test_imported_results_count_when_the_policy_says_so(verdict, ruling):
    history = History().add(verdict, imported=True)
    assert history.decide(V2).ruling == "NOT_PROVEN"
    assert history.decide("allow_imported = true\n" + V2).ruling == ruling


def test_a_host_is_matched_by_its_facts_at_the_time():
    assert History().add("PASS", "plain", facts=HOSTS["old"]).decide(V2).ruling == "NOT_PROVEN"


def test_a_fact_that_was_never_probed_is_not_taken_for_false():
    policy = V2.replace("cgroup.mode=v2", "!program.gcc")
    assert History().add("PASS").decide(policy).ruling == "NOT_PROVEN"
    assert History().add("PASS", facts={"program.gcc": False}).decide(policy).ruling == "ACCEPTED"


@pytest.mark.parametrize("how", [{}, {"hours": 500}, {"facts": None}, {"host": "swap"}])
def test_no_later_pass_undoes_a_fail(how):
    assert History().add("FAIL", **how).add("PASS").decide(V2).ruling == "REJECTED"


def test_a_fail_outranks_what_is_missing():
    assert History().add("FAIL").decide(BOTH).ruling == "REJECTED"


def test_fails_that_the_policy_does_not_speak_of_are_only_listed():
    history = (
        History().add("PASS").add("FAIL", "old").add("FAIL", verifier="oom").add("PASS", digest="earlier")
    )
    decision = history.decide(V2)
    assert (decision.ruling, roles(decision)) == ("ACCEPTED", ["proves", "other-digest"])
    assert [seen.id for seen in decision.other_failures] == [2, 3]


@pytest.mark.parametrize("verdict", ["BLOCKED", "UNREACHABLE"])
def test_an_unmeasured_host_proves_nothing_and_spoils_nothing(verdict):
    history = History().add(verdict, "swap")
    assert history.decide(V2).ruling == "NOT_PROVEN"
    assert history.add("PASS").decide(V2).ruling == "ACCEPTED"
    assert roles(history.decide(V2)) == ["unmeasured", "proves"]


def test_an_error_stands_until_that_host_measures():
    history = History().add("PASS", "swap").add("ERROR", "swap").add("PASS", "plain").add("BLOCKED", "swap")
    assert standings(history.decide(V2)) == ["in-doubt"]
    assert history.decide(V2).ruling == "NOT_PROVEN"
    assert history.add("PASS", "swap").decide(V2).ruling == "ACCEPTED"


@pytest.mark.parametrize(
    "flaw",
    [{"digest": "other"}, {"imported": True}, {"facts": HOSTS["old"]}, {"promises": ("swap.bytes=0",)}],
)
def test_an_error_is_not_settled_by_a_pass_that_says_nothing_of_it(flaw):
    history = History().add("PASS").add("ERROR", "swap").add("PASS", "swap", **flaw)
    assert history.decide(V2).ruling == "NOT_PROVEN"


def test_an_error_without_facts_is_settled_by_any_later_measurement_there():
    history = History().add("PASS").add("ERROR", "old", facts=None)
    assert history.decide(V2).ruling == "NOT_PROVEN"
    assert history.add("PASS", "old").decide(V2).ruling == "ACCEPTED"


def test_a_fail_elsewhere_does_not_settle_an_error():
    history = History().add("PASS").add("ERROR", "old", facts=None).add("FAIL", "old")
    assert history.decide(V2).ruling == "NOT_PROVEN"


def test_a_retry_in_the_same_run_settles_an_error_that_was_written_after_its_probe():
    assert History().add("ERROR", run=1).add("PASS", run=1, hours=2).decide(V2).ruling == "ACCEPTED"


def test_a_waived_fail_satisfies_its_requirement_but_never_as_passed():
    history = History().add("FAIL")
    for decision in (history.decide(V2 + waive()), history.add("PASS").decide(V2 + waive())):
        assert (decision.ruling, standings(decision)) == ("ACCEPTED", ["waived"])
        assert [state for _, state in decision.waivers] == ["used"]


@pytest.mark.parametrize("verdict", ["BLOCKED", "ERROR", "UNREACHABLE"])
def test_a_waiver_does_not_excuse_a_verifier_from_running(verdict):
    decision = History().add(verdict).decide(V2 + waive())
    assert (decision.ruling, decision.waivers[0][1]) == ("NOT_PROVEN", "unused")


def test_a_waived_fail_ages_like_a_pass():
    assert History().add("FAIL", hours=49).decide(V2 + waive()).ruling == "NOT_PROVEN"


@pytest.mark.parametrize(
    ("terms", "ruling", "state"),
    [
        ({"verifier": "pe*", "on": "swap.bytes=0", "symptom": "erased"}, "ACCEPTED", "used"),
        ({"expires": "2027-01-15"}, "ACCEPTED", "used"),
        ({"expires": "2027-01-14"}, "REJECTED", "expired"),
        ({"verifier": "oom"}, "REJECTED", "unused"),
        ({"verifier": "pea"}, "REJECTED", "unused"),
        ({"on": "swap"}, "REJECTED", "unused"),
        ({"on": "!container"}, "REJECTED", "unused"),
        ({"symptom": "doubled"}, "REJECTED", "unused"),
    ],
)
def test_a_waiver_covers_only_its_verifier_hosts_symptom_and_days(terms, ruling, state):
    decision = History().add("FAIL", reason="the peak was erased").decide(V2 + waive(**terms))
    assert (decision.ruling, decision.waivers[0][1]) == (ruling, state)


def test_a_second_symptom_is_not_hidden_by_a_waived_one():
    history = History().add("FAIL", reason="doubled").add("FAIL", reason="erased")
    assert history.decide(V2 + waive(symptom="erased")).ruling == "REJECTED"


def test_a_suite_needs_every_case():
    history = History().suite("PASS", {"a": "PASS", "b": "BLOCKED"})
    assert standings(history.decide(SUITE)) == ["passed", "passed", "missing"]
    assert history.suite("PASS", {"a": "BLOCKED", "b": "PASS"}, "swap").decide(SUITE).ruling == "ACCEPTED"


def test_a_case_that_one_entry_never_reported_is_missing_there():
    history = History().suite("PASS", {"a": "PASS", "b": "PASS"}).suite("PASS", {"a": "PASS"}, "swap")
    findings = history.decide(BOTH.replace("peak", "suite")).findings
    assert [(f.verifier, str(f.group)) for f in findings if f.standing == "missing"] == [
        ("suite/b", "cgroup.mode=v2, swap.bytes>0")
    ]


def test_cases_of_other_digests_and_other_hosts_are_not_required():
    history = History().suite("PASS", {"gone": "PASS"}, digest="earlier").suite("PASS", {"v1": "PASS"}, "old")
    assert history.suite("PASS", {"a": "PASS"}).decide(SUITE).ruling == "ACCEPTED"


def test_a_policy_may_require_only_some_cases():
    history = History().suite("FAIL", {"a1": "PASS", "a2": "PASS", "b": "FAIL"})
    policy = V2.replace("peak", "suite/a*")
    assert standings(history.decide(policy)) == ["passed", "passed"]
    assert history.decide(V2.replace("peak", "suite/typo")).ruling == "NOT_PROVEN"
    assert history.suite("ERROR", {}, "swap").decide(policy).ruling == "NOT_PROVEN"


def test_the_first_cases_of_a_suite_that_was_cut_short_do_not_stand_for_the_rest():
    history, policy = History().suite("ERROR", {"a1": "PASS"}), V2.replace("peak", "suite/a*")
    assert history.decide(policy).ruling == "NOT_PROVEN"
    assert history.suite("PASS", {"a1": "PASS", "a2": "PASS"}).decide(policy).ruling == "ACCEPTED"


def test_a_suite_is_waived_when_all_its_failed_cases_are():
    history = History().suite("FAIL", {"g/a": "FAIL", "g": "FAIL", "b": "FAIL", "c": "PASS"})
    assert history.decide(SUITE + waive("suite/g/a")).ruling == "REJECTED"
    decision = history.decide(SUITE + waive("suite/g/a") + waive("suite", symptom="b said"))
    assert standings(decision) == ["waived", "waived", "waived", "waived", "passed"]


def test_a_waived_case_does_not_cover_another_attempt_of_its_suite():
    history = History().suite("FAIL", {"a": "FAIL"}).suite("FAIL", {"a": "PASS"})
    assert history.decide(SUITE + waive("suite/a")).ruling == "REJECTED"


def test_a_tied_subject_must_be_the_hosts_own():
    history, policy = History().add("PASS"), V2.replace("cgroup.mode=v2", "kernel.release={subject}")
    assert history.decide(policy, "6.12.9").ruling == "ACCEPTED"
    assert history.decide(policy, "6.12").ruling == "NOT_PROVEN"


OOPS = Failure("BUG: kernel NULL pointer dereference", Fault.OOPS)


@pytest.mark.parametrize(
    ("symptom", "ruling"),
    [
        (None, "REJECTED"),
        ("the kernel complained", "REJECTED"),
        ("the kernel complained while it ran: ", "REJECTED"),
        ("NULL pointer", "ACCEPTED"),
        ("the kernel complained while it ran: BUG: kernel NULL", "ACCEPTED"),
    ],
)
def test_a_kernel_fault_is_waived_only_by_its_own_symptom(symptom, ruling):
    waiver = waive(symptom=symptom) if symptom else waive()
    assert History().add("FAIL", failures=(OOPS,)).decide(V2 + waiver).ruling == ruling


@pytest.mark.parametrize(("rest", "standing"), [(Verdict.ERROR, "in-doubt"), (Verdict.BLOCKED, "missing")])
def test_a_waived_failure_does_not_stand_in_for_the_rest_of_the_measurement(rest, standing):
    history, policy = History().add("FAIL", failures=(OOPS,), unfinished=rest), V2 + waive(symptom="NULL")
    assert standings(history.decide(policy)) == [standing]
    assert standings(history.add("PASS").decide(policy)) == ["waived"]


def test_a_kernel_fault_under_a_suite_rejects_a_case_that_it_never_reached():
    history = History().suite("FAIL", {}, failures=(Failure("b failed"), OOPS)).suite("PASS", {"a": "PASS"})
    policy = V2.replace("peak", "suite/a")
    assert history.decide(policy).ruling == "REJECTED"
    assert history.decide(policy + waive("suite", symptom="NULL")).ruling == "ACCEPTED"


def test_the_summary_of_a_suite_is_no_symptom():
    history = History().suite("FAIL", {"g": "FAIL", "g/a": "FAIL", "g/b": "FAIL"})
    policy = V2.replace("peak", "suite/g")
    assert history.decide(policy + waive("suite/g*", symptom="g said")).ruling == "REJECTED"
    assert history.decide(policy + waive("suite/g")).ruling == "ACCEPTED"


@pytest.mark.parametrize("required", ["suite", "suite/*"])
def test_deleting_a_failed_case_erases_nothing(required):
    history = History().suite("ERROR", {"gone": "FAIL"}, digest="e" * 64).suite("PASS", {"a": "PASS"})
    policy = V2.replace("peak", required)
    assert history.decide(policy).ruling == "NOT_PROVEN"
    assert history.decide(policy + waive("suite", digest="e" * 12)).ruling == "ACCEPTED"


@pytest.mark.parametrize("how", [{}, {"digest": "earlier"}, {"facts": None}])
def test_only_its_answer_ends_the_doubt_about_an_attempt_that_was_sent(how):
    history = History().add("UNREACHABLE", unanswered=True, **how).add("PASS").add("PASS", "swap")
    assert standings(history.decide(V2)) == ["in-doubt"]
    assert history.decide(V2.replace("cgroup.mode=v2", "swap")).ruling == "ACCEPTED"


def test_a_pass_under_a_broken_promise_is_in_doubt_until_the_host_is_mended():
    promise = {"promises": ("cgroup.mode=v1",)}
    history = History().add("PASS", "swap").add("PASS", **promise).add("BLOCKED", **promise)
    assert standings(history.decide(V2)) == ["in-doubt"]
    assert history.add("BLOCKED", facts=HOSTS["old"], **promise).decide(V2).ruling == "ACCEPTED"


def test_an_attempt_that_was_planned_first_and_sent_last_comes_last():
    history = History().add("ERROR", probe=Probe(9, "plain", NOW, HOSTS["plain"])).add("PASS")
    assert history.decide(V2).ruling == "NOT_PROVEN"


@pytest.mark.parametrize("glob", ["suite/limit[v1]", "suite/*[v1]", "suite/l?mit[v1]*"])
def test_brackets_are_part_of_a_cases_name(glob):
    for case, is_named in (("limit[v1]", True), ("limit1", False)):
        passed = History().suite("PASS", {case: "PASS"}).decide(V2.replace("peak", glob))
        assert passed.ruling == ("ACCEPTED" if is_named else "NOT_PROVEN")
        failed = History().suite("FAIL", {case: "FAIL"}).decide(SUITE + waive(glob))
        assert failed.ruling == ("ACCEPTED" if is_named else "REJECTED")
        if not is_named:  # a bundle of version 1 was decided otherwise, and must still verify
            assert {first_rules.decide(each.basis).ruling for each in (passed, failed)} == {"ACCEPTED"}
