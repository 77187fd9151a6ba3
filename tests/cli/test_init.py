import re

from tests.support.project import PASSES


def test_the_starter_works_as_written_and_with_every_example_switched_on(project):
    path = project.folder / "verifleet.toml"
    path.unlink()
    assert project("init").status == 0
    assert project("run", project.script("my-check.sh", PASSES), "--json").verdicts == {
        ("my-check", "here"): "PASS"
    }

    head, _, examples = path.read_text().partition("\n##")
    path.write_text(head + "\n##" + re.sub("(?m)^# ", "", examples))
    (listed,) = project("list", "my-check", "--json").json["verifiers"]
    assert listed["scratch"]


def test_it_never_overwrites(project):
    before = (project.folder / "verifleet.toml").read_text()
    assert "already exists" in project("init").refusal
    assert (project.folder / "verifleet.toml").read_text() == before
