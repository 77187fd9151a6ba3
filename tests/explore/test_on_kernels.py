"""`explore` on real kernels, and what `run`, `audit` and `bisect` make of a finding."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.lab

EXPLAINED = Path(__file__).parents[2] / "examples/explained.toml"
WEIGHT = "cpu.weight after write cpu.idle"


def test_it_finds_the_idle_weight_and_bisect_takes_the_finding(project):
    project.configure({"k": {"transport": "lab", "kernel": ["6.1", "6.12"]}})
    others = [table for table in EXPLAINED.read_text().split("\n\n") if WEIGHT not in table]
    project.write("explained.toml", "\n\n".join(others))

    ran = project("explore", "--sequences", 100, "--explained", "explained.toml", "--json")

    [finding] = ran.json["findings"]
    assert (ran.status, ran.json["played"], ran.json["problems"]) == (1, {"k-6.1": 100, "k-6.12": 100}, [])
    assert (finding["name"], finding["seen"]) == (WEIGHT, {"k-6.1": "0", "k-6.12": "1"})
    assert "pids.peak after move" in [each["name"] for each in ran.json["explained"]]
    assert list(project("run", finding["script"], "--json").verdicts.values()) == ["PASS", "FAIL"]
    assert project("audit", finding["script"], "--on", "k-6.1").status == 0

    found = project("bisect", finding["script"], "--on", "k-6.1", "--good", "6.1", "--bad", "6.12", "--json")

    assert (found.status, found.json["culprit"], found.json["after"]) == (0, "6.12", ["6.1"])
