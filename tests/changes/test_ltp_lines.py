"""An LTP test is the unit, and its lines are detail."""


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
