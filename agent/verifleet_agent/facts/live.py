"""What only a running host can tell, and a copy of /proc and /sys cannot."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress

from verifleet_agent.contract.facts import PROGRAM, SPARE_SERIAL, VERSION_OF, Value
from verifleet_agent.contract.messages import Settings
from verifleet_agent.system.programs import find_program


def facts(settings: Settings, asked: list[str]) -> dict[str, Value]:
    found: dict[str, Value] = {
        "kernel.arch": os.uname().machine,
        "python.version": "{}.{}.{}".format(*sys.version_info),
        "page.bytes": os.sysconf("SC_PAGE_SIZE"),
        "io.device": _io_device(settings) if settings.disposable else None,
        **programs(asked),
    }
    if "subids" in asked:
        with suppress(OSError):
            found["subids"] = all(map(_has_range, ("/etc/subuid", "/etc/subgid")))
    return found


def programs(asked: list[str]) -> dict[str, Value]:
    names = (name for name in asked if name.startswith(PROGRAM) and not name.endswith(VERSION_OF))
    return {name: find_program(name[len(PROGRAM) :]) is not None for name in names}


def _io_device(settings: Settings) -> str | None:
    for path in [settings.io_device] if settings.io_device else _spare_disks():
        with suppress(OSError):
            device = os.stat(path)
            if stat.S_ISBLK(device.st_mode) and os.access(path, os.R_OK | os.W_OK):
                return f"{os.major(device.st_rdev)}:{os.minor(device.st_rdev)}"
    return None


def _spare_disks() -> list[str]:
    found = []
    with suppress(OSError):
        for name in sorted(name for name in os.listdir("/sys/block") if name.startswith("vd")):
            with suppress(OSError), open(f"/sys/block/{name}/serial", "rb") as serial:
                found += [f"/dev/{name}"] if serial.read().startswith(SPARE_SERIAL.encode()) else []
    return found


def _has_range(path: str) -> bool:
    import pwd

    owners = {str(os.geteuid())}
    with suppress(KeyError):
        owners.add(pwd.getpwuid(os.geteuid()).pw_name)
    with suppress(FileNotFoundError), open(path, errors="replace") as file:
        return any(line.partition(":")[0] in owners for line in file)
    return False
