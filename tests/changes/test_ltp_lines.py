"""An LTP test is the unit, and its lines are detail."""

from contextlib import contextmanager
from itertools import count

from verifleet.catalogue.verifier import Verifier
from verifleet.changes import comparing
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.records import RunKind
from verifleet.results.result import Judgement, Result
from verifleet.results.status import Status
from verifleet.store.settling import Answer
from verifleet_agent.contract.messages import Program
from verifleet_agent.contract.verdicts import Verdict


def run(project, subject, *lines):
    passed, failed = (sum(kind in line for line in lines) for kind in ("TPASS", "TFAIL"))
    project.write("log", "\n".join([*lines, f"Summary:\npassed {passed}\nfailed {failed}\n"]))
    command = ["cat", str(project.folder / "log")]
    project.configure(verifiers={"t": {"command": command, "protocol": "ltp"}})
    return project("run", "t", "--subject", subject).status


def changes(project, *subjects):
    ran = project("diff", "--subjects", *subjects, "--json")
    return {change["verifier"]: change["kind"] for change in ran.json["changes"]}


def test_only_a_new_failure_is_news(project):
    run(project, "a", "t.c:1: TPASS: one", "t.c:5: TFAIL: two")
    run(project, "moved", "t.c:2: TCONF: one", "t.c:6: TFAIL: two")
    run(project, "worse", "t.c:3: TFAIL: one", "t.c:5: TFAIL: two")
    run(project, "fixed", "t.c:1: TPASS: one", "t.c:4: TPASS: two")
    assert changes(project, "a", "moved") == {}
    assert changes(project, "a", "worse") == {"t/t.c:3": "added"}
    assert changes(project, "a", "fixed") == {"t": "fixed"}


def test_a_skipped_line_is_missing_only_if_it_is_asked_for_and_a_failed_one_stands(project):
    def signoff(pattern, more=""):
        project.write("policy.toml", f'[[require]]\nverifiers = ["{pattern}"]\n{more}')
        status = project("signoff", "policy.toml", "--subject", "a", "--bundle", "bundle.json").status
        assert project("verify", "bundle.json").status == status
        return status

    assert run(project, "a", "t.c:1: TPASS: one", "t.c:2: TCONF: two") == 0
    assert [signoff(each) for each in ("t", "t/t.c:1", "t/t.c:2")] == [0, 0, 3]
    run(project, "a", "t.c:1: TPASS: one", "t.c:3: TFAIL: two")
    run(project, "a", "t.c:1: TPASS: one", "t.c:4: TPASS: two")
    assert signoff("t") == 1
    assert (
        signoff(
            "t", '[[waive]]\nverifier = "t/t.c:3"\nreason = "known"\nowner = "mm"\nexpires = 2999-01-01\n'
        )
        == 0
    )


def test_a_new_failure_whose_answer_lands_during_a_diff_never_leaves_it_good(past, monkeypatch):
    store, host = past.store, Host("h", "local")
    suite = Verifier.make("t", "", "ltp", Program(60))
    passed, failed = Result(Verdict.PASS), Result(Verdict.FAIL, "old")
    reading = store.database.reading

    def planned(second_line):
        """The run, and what settles it."""
        run = store.delivery.plan(RunKind.RUN, None, [(Target(host), [suite])])
        judgement = Judgement(failed, (("1", failed), ("2", second_line)))
        answer = Answer(store.delivery.shares(run)[0].pending[0].id, judgement)
        return run, lambda: store.delivery.settle([answer])

    def status_if_it_lands_after(reads):
        new, settle = planned(Result(Verdict.FAIL, "new"))
        done = count(1)

        @contextmanager
        def then_settling():
            with reading() as connection:
                yield connection
            if next(done) == reads:
                settle()

        with monkeypatch.context() as patch:
            patch.setattr(store.database, "reading", then_settling)
            return comparing.between_runs(store, old, new).status

    old, settle_old = planned(passed)
    settle_old()
    assert {status_if_it_lands_after(reads) for reads in range(1, 10)} == {Status.FAILED}
