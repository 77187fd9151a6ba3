"""What the verifiers of thread mode share."""

from __future__ import annotations

from verifleet_agent.kit import Cgroup


def pool(parent: Cgroup, *paths: str) -> list[Cgroup]:
    """Makes a thread root named "pool", and returns it with its threaded descendants."""
    root = parent.child("pool")
    below = root.tree(*paths)
    for cgroup in below:
        cgroup.write("cgroup.type", "threaded")
    return [root, *below]
