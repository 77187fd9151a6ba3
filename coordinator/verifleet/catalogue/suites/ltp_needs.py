"""From LTP's metadata to needs.

A need that is too strict hides a test that could run, while one that is too weak costs only the test's own
skip. So whatever is not plain, such as a C expression, is left to the test.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from verifleet.catalogue.suites import kconfig
from verifleet_agent.contract.conditions import ConditionError, parse_all

_VERSIONS = {"TST_CG_V1": "=v1", "TST_CG_V2": "=v2", "1": "=v1", "2": "=v2"}
# LTP's names are of the program, and a 32-bit one also runs on a 64-bit kernel.
_MACHINES = {
    "x86": ("i386", "i486", "i586", "i686", "x86_64"),
    "x86_64": ("x86_64",),
    "aarch64": ("aarch64",),
    "ppc64": ("ppc64", "ppc64le"),
    "ppc": ("ppc", "ppc64", "ppc64le"),
    "s390": ("s390", "s390x"),
    "s390x": ("s390x",),
}


def of(about: dict[str, Any], env: Collection[str], is_in_tree: Callable[[str], bool]) -> list[str]:
    needs = [*_of_host(about), *_controllers(about)]
    if not {"KCONFIG_SKIP_CHECK", "KCONFIG_PATH"} & set(env):
        needs += (need for text in _list(about, "needs_kconfigs") for need in kconfig.needs(str(text)))
    if "PATH" not in env:
        needs += (f"program.{name}" for name in _programs(about) if not is_in_tree(name))
    return list(filter(_can_be_asked, dict.fromkeys(needs)))


def number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch("[0-9]{1,9}", str(value)) else None


def _of_host(about: dict[str, Any]) -> Iterator[str]:
    if about.get("needs_root") is True or number(about.get("needs_root")):
        yield "root"
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)*", str(about.get("min_kver"))):
        yield f"kernel.version>={about['min_kver']}"
    if cpus := number(about.get("min_cpus")):
        yield f"cpu.count>={cpus}"
    for key, fact in (("min_mem_avail", "ram.bytes"), ("min_swap_avail", "swap.bytes")):
        if mebibytes := number(about.get(key)):
            yield f"{fact}>={mebibytes}M"
    archs = list(map(str, _list(about, "supported_archs")))
    if archs and all(arch in _MACHINES for arch in archs):
        yield " | ".join(dict.fromkeys(f"kernel.arch={name}" for arch in archs for name in _MACHINES[arch]))


def _controllers(about: dict[str, Any]) -> Iterator[str]:
    """LTP mounts a controller that nothing holds."""
    version = _VERSIONS.get(str(about.get("needs_cgroup_ver")), "")
    for name in _list(about, "needs_cgroup_ctrls"):
        yield f"{name}.hierarchy{version} | {name}.cause=not-mounted"


def _programs(about: dict[str, Any]) -> Iterator[str]:
    for entry in _list(about, "needs_cmds"):
        told = entry if isinstance(entry, dict) else {"cmd": entry}
        if not told.get("optional") or number(told["optional"]) == 0:
            yield from str(told.get("cmd", "")).split()[:1]  # a version may follow


def _list(about: dict[str, Any], key: str) -> list[Any]:
    return about[key] if isinstance(about.get(key), list) else []


def _can_be_asked(need: str) -> bool:
    with suppress(ConditionError):
        return len(parse_all([need])) == 1
    return False
