"""A user's folder with a configuration and scripts, and the real command line run in it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from tests.support import warm

PASSES = """echo '{"verdict": "PASS", "readings": {"answer": 42}}'"""
FAILS = """echo '{"verdict": "FAIL", "reason": "it did not hold"}'; exit 1"""
BLOCKS = """echo '{"verdict": "BLOCKED", "reason": "not here"}'; exit 2"""


def shell(script, **more):
    """The table of a verifier that passes if every line of the script does."""
    return {"command": ["sh", "-exc", script], "protocol": "exit", **more}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)

    @property
    def cells(self):
        return {(cell["verifier"], cell["host"]): cell for cell in self.json["cells"]}

    @property
    def verdicts(self):
        return {key: cell["verdict"] for key, cell in self.cells.items()}

    @property
    def refusal(self):
        """The one line with which bad input is refused."""
        assert (self.status, self.stdout, self.stderr.count("\n")) == (2, "", 1), self
        return self.stderr


def _checked(status, stdout, stderr):
    assert "Traceback" not in stderr, stderr
    return Ran(status, stdout, stderr)


class Project:
    def __init__(self, folder, python=sys.executable):
        self.folder, self.python = folder, python
        folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if k not in ("VERIFLEET_DB", "VERIFLEET_CONFIG")}
        inherited.pop("SSH_AUTH_SOCK", None)
        self.env = {
            **inherited,
            "XDG_STATE_HOME": str(folder / ".state"),
            "XDG_DATA_HOME": str(folder / ".data"),
            "COLUMNS": "80",
        }
        self.database_url = f"sqlite:///{folder / '.verifleet' / 'verifleet.db'}"

    def configure(self, hosts=None, **more):
        """Only lab guests may make cgroups; every other host gets `scratch = false` unless it says so."""
        hosts = {"here": {"transport": "local"}} if hosts is None else hosts
        safe = {n: h if h.get("transport") == "lab" else {"scratch": False, **h} for n, h in hosts.items()}
        lines = [f"{key} = {toml(value)}\n" for key, value in {"hosts": safe, **more}.items()]
        self.write("verifleet.toml", "".join(lines))
        return self

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def program(self, name, body):
        """Writes an executable shell script."""
        (self.folder / self.write(name, f"#!/bin/sh\n{body}\n")).chmod(0o755)
        return name

    def script(self, name, body, **declared):
        """Writes a script with `[tool.verifleet]` settings, and returns its file name."""
        settings = [f"# {key} = {toml(value)}" for key, value in declared.items()]
        block = ["# /// script", "# [tool.verifleet]", *settings, "# ///"] if declared else []
        return self.write(name, "\n".join([*block, body, ""]))

    def start(self, *arguments):
        return subprocess.Popen(
            [self.python, "-m", "verifleet", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process):
        printed = process.communicate()
        return _checked(process.returncode, *printed)

    def __call__(self, *arguments):
        if warm.can_stand_in(self.python, self.env):
            env = {name: os.fspath(value) for name, value in self.env.items()}
            return _checked(*warm.run(list(map(str, arguments)), self.folder, env))
        return self.finish(self.start(*arguments))
