import re
import subprocess
from pathlib import Path

import click
import pytest

from verifleet import config
from verifleet.cli.group import cli
from verifleet_agent.contract.facts import CONTROLLERS, FACTS
from verifleet_agent.contract.verdicts import Cause

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name})" not in PAGES[0].read_text()] == []


def test_every_command_and_option_is_in_the_reference():
    rows = page("commands.md").partition("## Verdicts")[0].splitlines()
    context = click.Context(cli)
    for name in cli.list_commands(context):
        [row] = [row for row in rows if re.match(rf"\| (`[^`]*`, )?`{name}\b", row)]
        options = {max(p.opts, key=len) for p in cli.get_command(context, name).params if p.opts[0][0] == "-"}
        shared = {"--config", "--db", "--json", "--on", "--subject"}
        assert [option for option in options - shared if option not in row] == [], name


def test_every_host_key_and_variable_is_described():
    described = page("configuration.md") + page("lab.md")
    assert [key for key in config.HOST_KEYS if f"| `{key}` |" not in described] == []
    search = ["grep", "-rhoE", "--include=*.py", "VERIFLEET_[A-Z_]+", ROOT / "coordinator"]
    variables = set(subprocess.check_output(search, text=True).split())
    assert [name for name in variables if name not in page("configuration.md")] == []


def test_every_fact_and_cause_is_described():
    of_controllers = rf"^({'|'.join(CONTROLLERS)})\.(?!limit|count|device)"
    facts = {re.sub(of_controllers, "C.", name) for name in FACTS if not name.startswith("has.")}
    assert [word for word in (*facts, *(c.value for c in Cause)) if f"`{word}`" not in page("facts.md")] == []


def test_the_example_configuration_is_valid(tmp_path):
    (tmp_path / "verifleet.toml").write_text(
        re.search(r"```toml\n(.*?)```", page("configuration.md"), re.S)[1]
    )
    hosts = config.load(tmp_path / "verifleet.toml").hosts.values()
    assert {host.transport for host in hosts} == {"local", "ssh", "celery", "lab"}
