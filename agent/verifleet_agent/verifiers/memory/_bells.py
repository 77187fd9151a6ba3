"""The notices of v1, which come through an eventfd."""

import os

from verifleet_agent.kit import Cgroup, attempt, loads


def bell(cgroup: Cgroup, name: str, condition: object) -> int:
    eventfd = loads.libc("eventfd", 0, os.O_NONBLOCK)
    watched = os.open(f"{cgroup.path}/{name}", os.O_RDONLY)
    cgroup.write("cgroup.event_control", f"{eventfd} {watched} {condition}")
    return eventfd


def rang(eventfd: int) -> bool:
    """Since the last look."""
    return attempt(os.read, eventfd, 8) == "ok"
