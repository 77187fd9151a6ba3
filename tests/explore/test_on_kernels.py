"""`explore` on real kernels, and what `run`, `audit` and `bisect` make of a finding."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.lab

EXPLAINED = Path(__file__).parents[2] / "examples/explained.toml"
WEIGHT = "cpu.weight after write cpu.idle"


@pytest.fixture
def finding(project):
    project.configure({"k": {"transport": "lab", "kernel": ["6.1", "6.12"]}})

    # This seed reaches cpu.idle early, which keeps the test short. The defaults take 500 sequences.
    ran = project("explore", "--seed", 40, "--sequences", 4, "--json")

    [finding] = ran.json["findings"]
    assert (ran.status, ran.json["played"], ran.json["problems"]) == (1, {"k-6.1": 4, "k-6.12": 4}, [])
    return finding


def test_it_finds_the_idle_weight_and_writes_a_verifier_for_it(project, finding):
    assert (finding["name"], finding["seen"]) == (WEIGHT, {"k-6.1": "0", "k-6.12": "1"})
    assert list(project("run", finding["script"], "--json").verdicts.values()) == ["PASS", "FAIL"]
    assert project("audit", finding["script"], "--on", "k-6.1").status == 0


@pytest.mark.long
def test_bisect_takes_a_finding(project, finding):
    found = project("bisect", finding["script"], "--on", "k-6.1", "--good", "6.1", "--bad", "6.12", "--json")

    assert (found.status, found.json["culprit"], found.json["after"]) == (0, "6.12", ["6.1"])


@pytest.mark.long
def test_the_examples_explanations_cover_the_finding(project):
    project.configure({"k": {"transport": "lab", "kernel": ["6.1", "6.12"]}})
    ran = project("explore", "--seed", 40, "--sequences", 2, "--explained", EXPLAINED, "--json")
    assert (ran.status, [each["name"] for each in ran.json["explained"]]) == (0, [WEIGHT])
