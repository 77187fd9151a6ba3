"""What cgroup-v2.rst lets one expect of a tree, given the steps that the kernel accepted.

It predicts only what the text is plain about. Cgroups are paths from the top, which is ".".
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Iterator

from verifleet_agent.kit.sequences.values import SETTINGS


@dataclass
class Node:
    passes_on: set[str] = field(default_factory=set)
    written: dict[str, str | None] = field(default_factory=dict)  # None where the content is not known
    peak: int = 0


def parent(path: str) -> str:
    return os.path.dirname(path) or "."


def upwards(path: str) -> Iterator[str]:
    """It, and then its ancestors."""
    yield path
    if path != ".":
        yield from upwards(parent(path))


class Model:
    def __init__(self, controllers: set[str]) -> None:
        self.nodes = {".": Node()}
        self.places: dict[str, str | None] = {}  # of the living processes; None is outside the tree
        self._of_top = controllers

    def controllers(self, path: str) -> set[str]:
        return self._of_top if path == "." else self.nodes[parent(path)].passes_on

    def descendants(self, path: str) -> list[str]:
        return [other for other in self.nodes if other != path and path in upwards(other)]

    def within(self, path: str) -> list[str]:
        return [name for name, place in self.places.items() if place and path in upwards(place)]

    def is_frozen(self, path: str | None) -> bool:
        return bool(path) and any(
            self._setting(above, "cgroup.freeze") == "1" for above in upwards(path or "")
        )

    def states(self, path: str) -> dict[str, str]:
        """The files that follow the processes. They may lag a moment."""
        events = f"populated {int(bool(self.within(path)))} frozen {int(self.is_frozen(path))}"
        counts = {"pids.current": str(len(self.within(path)))} if "pids" in self.controllers(path) else {}
        return {"cgroup.events": events, **counts}

    def content(self, path: str, file: str) -> str | None:
        if file in SETTINGS:
            return self._setting(path, file)
        return {
            "cgroup.controllers": " ".join(sorted(self.controllers(path))),
            "cgroup.subtree_control": " ".join(sorted(self.nodes[path].passes_on)),
            "cgroup.stat": f"nr_descendants {len(self.descendants(path))}",
            "cgroup.threads": " ".join(sorted(name for name, place in self.places.items() if place == path)),
        }.get(file)

    def answer_to_mkdir(self, path: str) -> str | None:
        if path in self.nodes or parent(path) not in self.nodes:
            return None
        limits = [
            self._is_reached(above, file, count)
            for depth, above in enumerate(upwards(parent(path)))
            for file, count in (
                ("cgroup.max.depth", depth),
                ("cgroup.max.descendants", len(self.descendants(above))),
            )
        ]
        return _refusal_by(limits)

    def answer_to_rmdir(self, path: str) -> str | None:
        if path not in self.nodes:
            return None
        return "EBUSY" if self.descendants(path) or self.within(path) else "ok"

    def answer_to_fork(self, name: str) -> str | None:
        place = self.places[name]
        above = upwards(place) if place else ()
        return _refusal_by([self._is_reached(path, "pids.max", len(self.within(path))) for path in above])

    def wrote(self, path: str, file: str, value: str) -> None:
        node = self.nodes[path]
        if file == "cgroup.subtree_control":
            for word in value.split():
                self._pass_on(path, word[1:], word[0] == "+")
        elif file == "cgroup.kill":
            for name in self.within(path):
                del self.places[name]
        elif (setting := SETTINGS[file]).default is not None:
            node.written[file] = value if value in setting.valid else setting.spelt.get(value)
            node.written.update(dict.fromkeys(setting.changes))

    def _pass_on(self, path: str, controller: str, is_on: bool) -> None:
        """A child's files of that controller go, and later come back as new."""
        if is_on:
            self.nodes[path].passes_on.add(controller)
            return
        self.nodes[path].passes_on.discard(controller)
        for child in (self.nodes[other] for other in self.descendants(path) if parent(other) == path):
            child.written = {f: v for f, v in child.written.items() if not f.startswith(f"{controller}.")}
            child.peak = 0 if controller == "pids" else child.peak

    def _setting(self, path: str, file: str) -> str | None:
        return self.nodes[path].written.get(file, SETTINGS[file].default)

    def _is_reached(self, path: str, file: str, count: int) -> bool | None:
        limit = self._setting(path, file)
        return None if limit is None else limit != "max" and count >= int(limit)


def _refusal_by(limits: list[bool | None]) -> str | None:
    return "EAGAIN" if any(limits) else None if None in limits else "ok"
