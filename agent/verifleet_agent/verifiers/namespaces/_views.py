"""What a process sees from inside its namespaces. Each function is for a worker to call."""

from __future__ import annotations

from verifleet_agent.kit import Blocked, Cgroup, loads

_MS_REC, _MS_PRIVATE = 1 << 14, 1 << 18


def path_of(pid: int) -> str:
    with open(f"/proc/{pid}/cgroup") as file:
        return next(line[3:].strip() for line in file if line.startswith("0::"))


def mount_privately(options: frozenset[str]) -> Cgroup:
    """Mounts cgroup2 over /proc, which every host has, where no other process sees it."""
    loads.libc("unshare", loads.CLONE_NEWNS)
    try:
        loads.libc("mount", None, b"/", None, _MS_REC | _MS_PRIVATE, None)
        loads.libc("mount", b"none", b"/proc", b"cgroup2", 0, ",".join(options).encode())
    except PermissionError:
        raise Blocked("this login may not mount cgroup2", "Log in as root outside a container") from None
    return Cgroup("/proc")
