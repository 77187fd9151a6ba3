"""Input past a limit is refused within a cap on memory and CPU time, and a full disk loses nothing."""

import json
import resource
import subprocess
import sys

import pytest

from tests.support.project import PASSES

CAPS = {resource.RLIMIT_DATA: 600 << 20, resource.RLIMIT_CPU: 20}
DEEP = 100_000


def capped(project, *arguments, caps=CAPS):
    def restrict():
        for kind, most in caps.items():
            resource.setrlimit(kind, (most, most))

    pipe = subprocess.PIPE
    command = [sys.executable, "-m", "verifleet", *arguments]
    return project.finish(
        subprocess.Popen(
            command,
            cwd=project.folder,
            env=project.env,
            stdout=pipe,
            stderr=pipe,
            text=True,
            preexec_fn=restrict,
        )
    )


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ("list --config huge", "4 MiB"),
        ("list --config /dev/zero", "4 MiB"),
        ("signoff huge --subject s", "4 MiB"),
        ("run huge.sh", "64 MiB"),
        ("import huge --verifier v --host h", "512 MiB"),
        ("verify huge", "512 MiB"),
    ],
)
def test_a_file_past_its_limit(project, arguments, limit):
    for name in ("huge", "huge.sh"):
        with (project.folder / name).open("wb") as file:
            file.truncate(8 << 30)
    assert f"limit of {limit}" in capped(project, *arguments.split()).refusal


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a = " + "[" * DEEP + "]" * DEEP, "nested too deeply"),
        ("a = " + "{b = " * DEEP + "1" + "}" * DEEP, "nested too deeply"),
        ("a" + ".a" * DEEP + " = 1", "nested too deeply"),
        ("[a" + ".a" * DEEP + "]", "nested too deeply"),
        (f'[hosts.{"h" * 201}]\ntransport = "local"', "1 to 200"),
        (
            f'[hosts.h]\ntransport = "lab"\nkernel = "6.12"\ncmdline = {[f"n={n}" for n in range(DEEP)]}',
            "256",
        ),
    ],
    ids=["lists", "tables", "dotted key", "dotted table", "name", "grid"],
)
def test_a_configuration_past_a_limit(project, text, words):
    project.write("verifleet.toml", text)
    assert words in capped(project, "probe").refusal


@pytest.mark.parametrize("arguments", ["import deep --verifier v --host h", "verify deep"])
def test_deeply_nested_json(project, arguments):
    project.write("deep", '{"verdict": "PASS", "readings": ' + '{"a": ' * DEEP + "1" + "}" * DEEP + "}")
    ran = capped(project, *arguments.split())
    assert ran.status in (1, 2)
    assert len(ran.stdout + ran.stderr) < 1000


def test_output_past_a_limit_is_an_error_that_names_it(project):
    many = json.dumps({"verdict": "PASS", "readings": {f"r{n}": n for n in range(1001)}})
    deep = '{"verdict": "PASS", "readings": ' + '{"a": ' * 20 + "1" + "}" * 21
    project.script("s/flood.sh", f"head -c 2000000000 /dev/zero; {PASSES}")
    project.script("s/many.sh", f"echo '{many}'")
    project.script("s/deep.sh", f"echo '{deep}'")
    project.script("s/braces.sh", "yes '{\"a\":' | head -c 1000000")
    cells = capped(project, "run", "s", "--json").cells
    expected = {"flood": "1 MiB", "many": "1000", "deep": "16", "braces": "JSON"}
    for name, words in expected.items():
        assert cells[name, "here"]["verdict"] == "ERROR"
        assert words in cells[name, "here"]["reason"].replace(",", "")


def test_a_full_disk_loses_no_result(project, sshd):
    """A cap on the size of files stands in for the disk. Over SSH, the host is not under it."""
    starts = project.folder / "starts"
    project.configure({"far": sshd.host()})
    for number in range(12):
        body = f"echo {number} >> {starts}; sleep 0.15; head -c 200000 /dev/zero >&2; {PASSES}"
        project.script(f"s/v{number:02}.sh", body)
    project.env["VERIFLEET_DB_PATIENCE"] = "1"
    stopped = capped(project, "run", "s", "--json", caps={resource.RLIMIT_FSIZE: 1 << 20})
    waiting, *_, last = stopped.stderr.splitlines()
    assert (stopped.status, "trying again" in waiting, "free space" in last) == (2, True, True)
    assert set(project("matrix", "--json").verdicts.values()) == {"PASS", "UNREACHABLE"}
    assert list(project("resume", "--json").verdicts.values()) == ["PASS"] * 12
    assert starts.read_text().split() == [str(number) for number in range(12)]
