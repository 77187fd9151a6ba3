import pytest

from tests.support.project import PASSES
from tests.support.webhook import SECRET
from verifleet import config
from verifleet.errors import UsageError
from verifleet.nightly import settings


def read(project, **table):
    return settings.read(config.load(project.configure(nightly=table).folder / "verifleet.toml"), None)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"repeat": 1}, "Did you mean 'repeats'"),
        ({"repeats": -1}, "Give 0 to 100"),
        ({"repeats": "2"}, "a whole number"),
        ({"verifiers": []}, "verifiers is empty"),
        ({"verifiers": "nothing.*"}, "No verifier"),
        ({"on": "@nobody"}, r"\[nightly\]: on '@nobody' matches no host"),
        ({"on": "cgroup.mode=v2"}, "drop out unnoticed"),
        ({"keep_output": 30}, "no unit"),
        ({"keep_output": "soon"}, "not a length of time"),
        ({"keep_reports": 30}, "no unit"),
        ({"exports": ["pdf"]}, "there is no format"),
        ({"webhook_form": "slack"}, "webhook_form"),
        ({"reports": ""}, "not a path"),
        ({"waivers": "missing.toml"}, "Cannot read"),
        ({"webhook": f"file:///{SECRET}"}, "not an http or https URL"),
        ({"webhook": f"http://127.0.0.1:{SECRET}/"}, "not an http or https URL"),
        ({"webhook": f"http://127.0.0.1/{SECRET} x"}, "not an http or https URL"),
        ({"webhook": [f"http://127.0.0.1/{SECRET}"]}, "text in quotes"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(project, table, message):
    with pytest.raises(UsageError, match=message) as refusal:
        read(project, **table)
    assert SECRET not in str(refusal.value)


def test_paths_start_at_the_configuration(project):
    project.script("checks/a.sh", PASSES)
    chosen = read(project, verifiers="checks", reports="out", keep_output="2 weeks")
    assert [verifier.name for verifier in chosen.verifiers] == ["a"]
    assert (chosen.reports, chosen.keep_output.days) == (project.folder / "out", 14)


def test_the_environments_webhook_wins_and_is_hidden_from_verifiers(project, monkeypatch):
    monkeypatch.setenv("VERIFLEET_WEBHOOK", f"http://127.0.0.1/{SECRET}")
    chosen = read(project, webhook="http://127.0.0.1/other")
    assert chosen.webhook.endswith(SECRET)
    assert SECRET not in repr(chosen)
    project.env["VERIFLEET_WEBHOOK"] = chosen.webhook
    project.configure()("run", project.script("nosy.sh", "env"))
    shown = project("show", "nosy", "here", "--full").stdout
    assert ("PATH=" in shown, SECRET in shown) == (True, False)
