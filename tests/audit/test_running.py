import pytest

from tests.support.kit import SOUND, kit_verifier
from tests.support.project import PASSES
from verifleet.audit.controls import Audit, Control
from verifleet.protocols import kernel_health
from verifleet.reports.audit import print_audit
from verifleet.reports.page import Page
from verifleet.results.result import Judgement, Result
from verifleet.results.status import Status
from verifleet_agent.contract.messages import KernelReport
from verifleet_agent.contract.verdicts import Verdict

BLIND = kit_verifier("trial.expect(True, 'never')")
BROKEN = kit_verifier("trial.require(not trial.control, 'the stimulus did not land')")
BLOCKED = kit_verifier("pass", needs=["kernel.version<2"])


@pytest.mark.parametrize(
    ("source", "status", "caught", "words"),
    [
        (SOUND, 0, True, "caught on 1 host"),
        (BLIND, 1, False, "the verifier still passed"),
        (BROKEN, 3, None, "the stimulus did not land"),
        (BLOCKED, 3, None, "unmet-need"),
    ],
    ids=["sound", "blind", "broken", "blocked"],
)
def test_the_exit_status_says_whether_every_control_was_caught(project, source, status, caught, words):
    name = project.write("mine.py", source)
    ran = project("audit", name, "--json")
    assert (ran.status, ran.cells["mine", "here"]["caught"]) == (status, caught)
    assert words in project("audit", name).stdout


def test_a_missed_control_outranks_a_broken_one_and_nothing_is_stored(project):
    assert project("audit", project.write("a.py", BLIND), project.write("b.py", BROKEN)).status == 1
    assert "no runs" in project("matrix").refusal


def test_a_script_without_a_control_is_never_called_audited(project):
    plain = project.script("plain.sh", PASSES)
    assert "no negative control in plain" in project("audit", plain).refusal
    ran = project("audit", plain, project.write("mine.py", SOUND), "--json")
    assert (ran.status, ran.json["ran_nowhere"]) == (3, ["plain"])


def test_a_kernel_warning_does_not_catch_a_control_for_the_verifier():
    flipped = kernel_health.apply(Judgement(Result(Verdict.PASS)), KernelReport(0, 0, ["WARNING: x"])).result
    assert (flipped.verdict, Control("v", "h", flipped).caught) == ("FAIL", False)


def test_a_kernel_fault_under_a_control_that_was_caught_is_not_lost(capsys):
    caught = Judgement(Result(Verdict.FAIL, "it did not hold"))
    control = Control("v", "h", kernel_health.apply(caught, KernelReport(0, 0, ["WARNING: x"])).result)
    audit = Audit((), (control,))
    print_audit(Page(), audit)
    assert (control.caught, audit.status) == (True, Status.FAILED)
    assert "v on h: WARNING: x" in capsys.readouterr().out
