"""Carries out one sequence below an empty cgroup, and holds the kernel to the model after each step.

    mkdir a/b    rmdir a/b    write a pids.max 2    read a pids.peak    read
    spawn p a    fork p q     move q a/b            move-thread q a/b   kill p

`read` alone reads every file of every cgroup. A step with a process that is gone or frozen is not tried.
"""

from __future__ import annotations

import os
import signal
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Dict, Sequence, Union

from verifleet_agent.kit import loads
from verifleet_agent.kit.observing import attempt, eventually
from verifleet_agent.kit.sequences.model import Model, Node
from verifleet_agent.kit.sequences.values import SETTINGS, STATES
from verifleet_agent.kit.workload import Worker
from verifleet_agent.system import cgroupfs

NOT_TRIED = "not tried"
_SECONDS_TO_SETTLE = 3
_READABLE = {*SETTINGS, *STATES} - {"cgroup.kill"}

Answer = Union[str, Dict[str, str]]  # for `read` alone, by "CGROUP FILE"


@dataclass
class Trace:
    answers: list[Answer] = field(default_factory=list)  # they end where the kernel left the model for good
    breaches: list[tuple[int, str, str]] = field(default_factory=list)  # step, file or "", what was wrong


def play(top: str, steps: Sequence[str]) -> Trace:
    with ExitStack() as workers:
        workers.callback(cgroupfs.destroy, top)
        player = _Player(top, workers)
        for step in steps:
            if not player.take(*step.split(" ")):
                break
        return player.trace


def _fork_and_forget() -> int:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # or a zombie would go on being counted
    return loads.fork_sleeper()


def _is_gone(pid: int) -> bool:
    with suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)
    return not os.path.exists(f"/proc/{pid}")


class _Player:
    def __init__(self, top: str, workers: ExitStack) -> None:
        self.trace = Trace()
        self._top, self._stack = top, workers
        self._model = Model(set(cgroupfs.read(top, "cgroup.controllers").split()))
        self._workers: dict[str, Worker] = {}
        self._pids: dict[str, int] = {}

    def take(self, verb: str, *words: str) -> bool:
        """False if the later steps would mean nothing."""
        answer: Answer = getattr(self, f"_{verb.replace('-', '_')}")(*words)
        if verb != "read" and not self._settles():
            return False
        self.trace.answers.append(answer)
        return True

    def _mkdir(self, path: str) -> str:
        answer = self._held_to(self._model.answer_to_mkdir(path), attempt(os.mkdir, self._at(path)), "mkdir")
        if answer == "ok":
            self._model.nodes[path] = Node()
        return answer

    def _rmdir(self, path: str) -> str:
        answer = self._held_to(self._model.answer_to_rmdir(path), attempt(os.rmdir, self._at(path)), "rmdir")
        if answer == "ok":
            del self._model.nodes[path]
        return answer

    def _write(self, path: str, file: str, *words: str) -> str:
        value = " ".join(words)
        answer = attempt(cgroupfs.write, self._at(path), file, f"{value}\n")
        if answer == "ok":
            self._model.wrote(path, file, value)
            if file in SETTINGS and value in SETTINGS[file].invalid:
                self._breach("", f"{file} accepted {value!r}")
            elif file in _READABLE:
                self._read_one(path, file)
        return answer

    def _spawn(self, name: str, path: str) -> str:
        """If the cgroup refuses it, it waits outside."""
        worker = self._workers[name] = Worker(pinned=False)
        self._stack.callback(worker.stop)
        self._pids[name], self._model.places[name] = worker.pid, None
        return self._move(name, path)

    def _fork(self, name: str, child: str) -> str:
        model = self._model
        if name not in model.places or name not in self._workers or model.is_frozen(model.places[name]):
            return NOT_TRIED
        wanted = model.answer_to_fork(name)
        answer = attempt(lambda: self._pids.update({child: self._workers[name].call(_fork_and_forget)}))
        if answer == "ok":
            model.places[child] = model.places[name]
        return self._held_to(wanted, answer, "fork")

    def _move(self, name: str, path: str, file: str = "cgroup.procs") -> str:
        if name not in self._model.places:
            return NOT_TRIED
        answer = attempt(cgroupfs.write, self._at(path), file, self._pids[name])
        if answer == "ok":
            self._model.places[name] = path
        return answer

    def _move_thread(self, name: str, path: str) -> str:
        return self._move(name, path, "cgroup.threads")

    def _kill(self, name: str) -> str:
        if name not in self._model.places:
            return NOT_TRIED
        del self._model.places[name]
        return attempt(os.kill, self._pids[name], signal.SIGKILL)

    def _read(self, *one: str) -> Answer:
        if one:
            return self._read_one(*one)
        return {
            f"{path} {file}": self._read_one(path, file)
            for path in self._model.nodes
            for file in sorted(_READABLE.intersection(os.listdir(self._at(path))))
            if (path, file) != (".", "cgroup.controllers")  # whatever the host has to give
        }

    def _read_one(self, path: str, file: str) -> str:
        try:
            content = self._content(path, file)
        except FileNotFoundError:
            return "ENOENT"
        wanted = self._model.content(path, file)
        if wanted not in (None, content):
            self._breach(file, f"{path}/{file} reads {content!r}, not {wanted!r}")
        return content

    def _content(self, path: str, file: str) -> str:
        """On one line, without what differs from one run to the next."""
        words = cgroupfs.read(self._at(path), file).split()
        if file == "cgroup.threads":
            names = {str(pid): name for name, pid in self._pids.items()}
            words = [names.get(word, "a-stranger") for word in words]
        if file in ("cgroup.threads", "cgroup.controllers", "cgroup.subtree_control"):
            words.sort()
        return " ".join(words[:2] if file == "cgroup.stat" else words)

    def _settles(self) -> bool:
        if not eventually(lambda: not self._astray(), _SECONDS_TO_SETTLE) and (astray := self._astray()):
            self._breach(*astray)
            return False
        for path, node in self._model.nodes.items():
            if "pids" in self._model.controllers(path) and os.path.exists(self._at(f"{path}/pids.peak")):
                highest = max(node.peak, len(self._model.within(path)))
                node.peak = int(self._content(path, "pids.peak"))  # so that one fault is told once
                if node.peak != highest:
                    self._breach("pids.peak", f"{path}/pids.peak is {node.peak}, and the most was {highest}")
        return True

    def _astray(self) -> tuple[str, str] | None:
        for name in self._pids.keys() - self._model.places.keys():
            if not _is_gone(self._pids[name]):
                return "", f"{name} was killed, and lives on"
            del self._pids[name]
        for path in self._model.nodes:
            for file, wanted in self._model.states(path).items():
                if (content := self._content(path, file)) != wanted:
                    return file, f"{path}/{file} reads {content!r}, not {wanted!r}"
        return None

    def _held_to(self, wanted: str | None, answer: str, verb: str) -> str:
        if wanted not in (None, answer):
            self._breach("", f"{verb} gave {answer}, not {wanted}")
        return answer

    def _breach(self, file: str, text: str) -> None:
        self.trace.breaches.append((len(self.trace.answers), file, text))

    def _at(self, path: str) -> str:
        return os.path.join(self._top, path)
