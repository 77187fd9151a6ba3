"""What the verifiers of memory.stat share. They read it in a grandparent, so it must count up the tree."""

from __future__ import annotations

from functools import partial

from verifleet_agent.kit import Blocked, Cgroup, Trial


class Statistics:
    """The control does the work in a cgroup outside the subtree."""

    def __init__(self, trial: Trial) -> None:
        self.top, _, leaf, outside = trial.scratch.tree(
            "top", "top/a", "top/a/leaf", "outside", enable="memory"
        )
        self.home = outside if trial.control else leaf
        self._trial = trial

    def of(self, key: str) -> int:
        return self.top.number("memory.stat", key)

    def expect(
        self, key: str, least: int, most: int | None = None, unit: str = "bytes", name: str = ""
    ) -> None:
        self._trial.expect_soon(name or key, partial(self.of, key), unit, least=least, most=most)


def require_accounting(kind: str) -> None:
    """Of "kmem", "socket" or "bpf"."""
    words = Cgroup("/proc").read("cmdline").split()
    if any(word.startswith("cgroup.memory=") and f"no{kind}" in word for word in words):
        raise Blocked(f"{kind} accounting was switched off at boot", f"Remove no{kind} from cgroup.memory=")
