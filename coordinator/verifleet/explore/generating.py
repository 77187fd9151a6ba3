"""Makes sequences. Each draws on only a few controllers and files, so that those few meet often."""

import random
from collections.abc import Iterator

from verifleet_agent.kit.sequences.model import parent
from verifleet_agent.kit.sequences.values import CONTROLLERS, SETTINGS

Steps = tuple[str, ...]

_PATHS = ("a", "b", "a/a", "a/b", "b/a", "a/a/a")
_NAMES = "pqrstu"
_LENGTHS = (6, 24)


def sequence(seed: int, number: int) -> Steps:
    """It depends on nothing else, so more sequences only add to fewer."""
    dice = random.Random(f"{seed} {number}")
    return (*_Drawing(dice).steps(dice.randint(*_LENGTHS)), "read")


class _Drawing:
    """It supposes that every step works. Those that do not give error codes to compare."""

    def __init__(self, dice: random.Random) -> None:
        self._dice = dice
        # Those with the most to explore come up more often.
        self._controllers = sorted(
            set(dice.choices([*CONTROLLERS, "cpu", "pids", "pids"], k=dice.randint(1, 2)))
        )
        self._files = [
            file
            for group in ("cgroup", *self._controllers)
            for file in self._some([name for name in SETTINGS if name.startswith(f"{group}.")])
        ]
        # A process under a small share of the CPU would be slow to fork and to die.
        self._has_processes = dice.random() < 0.8 and not any(file.startswith("cpu.") for file in self._files)
        self._tree = ["."]
        self._processes: list[str] = []

    def steps(self, length: int) -> Iterator[str]:
        verbs = {self._mkdir: 3, self._rmdir: 1, self._toggle: 3, self._read: 0.3}
        verbs |= {self._write: 5} if self._files else {}
        verbs |= {self._act: 6} if self._has_processes else {}
        yield self._mkdir()
        for verb in self._dice.choices(list(verbs), list(verbs.values()), k=length - 1):
            yield verb()

    def _some(self, files: list[str]) -> list[str]:
        return self._dice.sample(files, min(self._dice.choice([0, 1, 2, 2, 3]), len(files)))

    def _mkdir(self) -> str:
        new = [path for path in _PATHS if parent(path) in self._tree and path not in self._tree]
        if new:
            self._tree.append(self._dice.choice(new))
        return f"mkdir {self._tree[-1]}"

    def _rmdir(self) -> str:
        path = self._below_the_top()
        if path in self._tree and path not in map(parent, self._tree):
            self._tree.remove(path)
        return f"rmdir {path}"

    def _toggle(self) -> str:
        dice = self._dice
        chosen = dice.sample(self._controllers, dice.randint(1, len(self._controllers)))
        words = (dice.choice("++++-") + controller for controller in chosen)
        return f"write {dice.choice(['.', *self._tree])} cgroup.subtree_control {' '.join(words)}"

    def _write(self) -> str:
        dice = self._dice
        file = dice.choice(self._files)
        # A threaded top would change the scratch cgroup, which all sequences share.
        path = self._below_the_top() if file == "cgroup.type" else dice.choice(self._tree)
        value = dice.choice(SETTINGS[file].valid if dice.random() < 0.6 else SETTINGS[file].values)
        return f"write {path} {file} {value}".rstrip()

    def _act(self) -> str:
        dice, known = self._dice, self._processes
        verb = (
            dice.choice(["spawn", "fork", "fork", "move", "move", "move-thread", "kill"])
            if known
            else "spawn"
        )
        if verb in ("spawn", "fork") and len(known) < len(_NAMES):
            known.append(name := _NAMES[len(known)])
            return f"spawn {name} {dice.choice(self._tree)}" if verb == "spawn" else f"fork {known[0]} {name}"
        if verb.startswith("move"):
            return f"{verb} {dice.choice(known)} {dice.choice(self._tree)}"
        return f"kill {dice.choice(known)}"

    def _read(self) -> str:
        return "read"

    def _below_the_top(self) -> str:
        return self._dice.choice(self._tree[1:] or _PATHS)
