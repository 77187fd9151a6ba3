"""From a job's description to a running process: its command line and its environment."""

from __future__ import annotations

import os
import stat
import sys
from functools import partial
from typing import Callable, Mapping

from verifleet_agent.contract import placeholders
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Job, Program
from verifleet_agent.contract.placeholders import SCRATCH, SUBJECT
from verifleet_agent.jobs.supervisor import Child, Supervisor
from verifleet_agent.scratch.lease import Lease
from verifleet_agent.system.programs import find_program

LOGIN_ENV = dict(os.environ)
_LOGIN_DIR = os.path.realpath(os.curdir)


def missing_program(program: Program, values: Mapping[str, str], folder: str | None = None) -> str | None:
    """The interpreter or command that the host lacks, if any. `folder` is the copy of one that was sent."""
    words = [placeholders.fill(word, values) for word in program.command]
    if words and os.path.basename(words[0]) == "env":
        words = _command_of_env(words[1:])
    return words[0] if words and not _find(words[0], program, values, folder) else None


def start(
    supervisor: Supervisor,
    job: Job,
    folder: str,
    lease: Lease | None,
    values: Mapping[str, str],
    facts: Facts,
) -> Child:
    program = job.program
    scratch = lease.scratch if lease else None

    fill = partial(placeholders.fill, values={**values, SCRATCH: scratch} if scratch else values)

    env = {**LOGIN_ENV, **{name: fill(value) for name, value in program.env.items()}}
    body: Callable[[], int]
    if program.uses_kit:
        from verifleet_agent.kit import entry  # imported once here, not in every fork

        if program.module:
            __import__(program.module.rpartition(".")[0])

        def body() -> int:
            if program.script:
                sys.path.insert(0, folder)  # as Python does for a script, so that it finds its helpers
            return entry.run(job, env, scratch, facts)

    else:
        argv = [sys.executable] if program.agents_python else [fill(word) for word in program.command]
        if program.command:
            argv[0] = _find(argv[0], program, values, folder if program.folder else None) or argv[0]
        if program.script:
            argv.append(os.path.join(folder, program.script))
        if lease is None:
            return supervisor.spawn(argv, env)
        body = partial(os.execve, argv[0], argv, env)
    return supervisor.fork(body, lease.admit if lease else lambda pid: None)


def _command_of_env(arguments: list[str]) -> list[str]:
    """Empty if `env` is told to look somewhere else than the agent would."""
    if arguments and arguments[0].startswith("-S"):
        arguments = " ".join(arguments)[2:].split()
    words = iter(arguments)
    for word in words:
        if word.startswith(("PATH=", "-C", "--chdir")):
            break
        if word in ("-u", "--unset"):
            next(words, None)
        elif not word.startswith("-") and "=" not in word:
            return [word, *words]
    return []


def _find(name: str, program: Program, values: Mapping[str, str], folder: str | None) -> str | None:
    if "/" not in name:
        search = program.env.get("PATH")
        search = search and placeholders.fill(search, values)
        if search and folder:  # its relative entries start there
            search = ":".join(os.path.join(folder, entry) for entry in search.split(":"))
        return find_program(name, search)
    if os.path.normpath(name) in program.files:
        return name  # it is sent, and so found from the working directory
    sent = os.path.join(folder, name) if folder and not os.path.isabs(name) else name
    is_ours = sent != name or name.startswith(tuple(v for key, v in values.items() if key != SUBJECT))
    if is_ours and os.path.isfile(sent):
        if not os.access(sent, os.X_OK):  # a zip file or a CI's cache may have lost the bit
            os.chmod(sent, os.stat(sent).st_mode | stat.S_IXUSR)
        return name
    return find_program(os.path.join(_LOGIN_DIR, name))
