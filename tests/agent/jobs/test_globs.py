import glob
import os

import pytest

from verifleet_agent.jobs.collecting import collect
from verifleet_agent.jobs.globs import matching


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    for name in ("a.xml", "logs/b.xml", "logs/[1]/c.xml", "logs/[1]/c.txt", ".git/d.xml", "../out/e.xml"):
        path = tmp_path / "work" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    monkeypatch.chdir(tmp_path / "work")
    os.symlink("../out", "linked")


@pytest.mark.parametrize(
    "pattern",
    [
        "**",
        "**/*.xml",
        "logs/**",
        "l*/**/*.xml",
        "**/logs/**/c.*",
        "./**/b.xml",
        "*.xml",
        "no/**",
        "{}/**/e.xml",
    ],
)
def test_without_a_loop_the_files_are_those_that_the_library_finds(pattern):
    pattern = pattern.format(os.getcwd())
    ours, theirs = matching(pattern), glob.glob(pattern, recursive=True)
    assert sorted(filter(os.path.isfile, ours)) == sorted(filter(os.path.isfile, theirs))


def test_loops_of_links_are_walked_once_and_each_file_keeps_its_own_name():
    for name, target in {"here": ".", "again": ".", "logs/up": "..", "latest": "logs"}.items():
        os.symlink(target, name)
    files, notes = collect(["**/*.xml"])
    assert [file.name for file in files] == ["a.xml", "linked/e.xml", "logs/[1]/c.xml", "logs/b.xml"]
    assert not notes
