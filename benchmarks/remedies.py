"""Each kind of remedy that the lab can apply, on real guests. Exits 1 unless every one unblocks its cell.

    python benchmarks/remedies.py [NAME...]

For each case it runs the verifier, which must be BLOCKED, asks `where` what to change in the host's entry,
changes just that, and runs the verifier again, which must PASS. A cell may take several changes in a row.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifleet.lab import slots

_MOST_CHANGES = 3


@dataclass(frozen=True)
class Case:
    entry: dict[str, object]
    verifier: str  # a built-in, or a shell command that succeeds only where `needs` truly holds
    needs: str = ""


CASES = {
    "held-by-v1": Case({"kernel": "6.1", "cgroup": "hybrid"}, "memory.peak-survives-child"),
    "held-by-v2": Case({"kernel": "6.1"}, "memory.v1-limit-kills"),
    "not-mounted": Case({"cgroup": "v1"}, "core.rmdir-busy"),
    "disabled-at-boot": Case({"cmdline": "cgroup_disable=memory"}, "memory.max-kills"),
    "read-only": Case({"container": "unprivileged"}, "memory.max-kills"),
    "not-delegated": Case({"kernel": "6.1", "cgroup": "hybrid", "login": "user"}, "memory.v1-limit-kills"),
    "no-privilege": Case({"login": "user"}, "test $(id -u) = 0", "root"),
    "no-swap": Case({}, "swap.outlives-max"),
    "psi": Case({"cmdline": "psi=0"}, "test -e /proc/pressure/cpu", "has.cpu.pressure"),
    "pressure": Case(
        {"cmdline": "cgroup_disable=pressure"},
        "test -e /sys/fs/cgroup/init.scope/io.pressure",
        "has.io.pressure",
    ),
    "swapaccount": Case({"kernel": "5.10", "cmdline": "swapaccount=0", "swap": True}, "swap.outlives-max"),
    "sysctl": Case({"cmdline": "sysctl.vm.panic_on_oom=2"}, "memory.max-kills"),
    "mode": Case({}, "test -d /sys/fs/cgroup/unified", "cgroup.mode=hybrid"),
    "swap-off": Case({"swap": True}, "! grep -q swapfile /proc/swaps", "swap.bytes=0"),
    "unprivileged": Case({}, "test $(id -u) != 0", "!root"),
    "container": Case({}, "test -e /run/.containerenv", "container"),
    "cpus": Case({}, "test $(nproc) = 2", "cpu.count>=2"),
    "memory": Case({}, "awk '/MemTotal/ {exit $2 < 1572864}' /proc/meminfo", "ram.bytes>=1536MiB"),
    "disks": Case({}, "test -b /dev/vdc", "io.device"),
    "packages": Case({}, "jq --version", "program.jq"),
    "flavour": Case({}, "uname -v | grep -q PREEMPT_RT", "config.PREEMPT_RT=y"),
    "arch": Case({}, "test $(getconf PAGESIZE) = 16384", "page.bytes=16384"),
}


def verifleet(path: Path, *arguments: str) -> Any:
    database = f"sqlite:///{path.parent}/remedies.db"
    command = [
        sys.executable,
        "-m",
        "verifleet",
        "--config",
        str(path),
        "--db",
        database,
        *arguments,
        "--json",
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def table(name: str, keys: Mapping[str, object]) -> str:
    return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def unblocks(name: str) -> bool:
    case = CASES[name]
    entry = {"transport": "lab", "kernel": "6.12", **case.entry}
    script = {"command": ["sh", "-c", case.verifier], "protocol": "exit", "needs": [case.needs]}
    verifier, own = ("own", table("verifiers.own", script)) if case.needs else (case.verifier, "")
    steps: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "verifleet.toml")
        while True:
            path.write_text(table("hosts.k", entry) + own)
            [cell] = verifleet(path, "run", verifier)["cells"]
            if cell["verdict"] != "BLOCKED" or len(steps) == _MOST_CHANGES:
                break
            [host] = verifleet(path, "where", verifier, "--cached")["hosts"]
            changes = re.findall(r"\(in the lab: (.*?)\)", host["remedy"])
            if not changes:
                break
            steps.append(f"{cell['cause']} -> {', '.join(changes)}")
            entry |= tomllib.loads(f"new = {{{', '.join(dict.fromkeys(changes))}}}")["new"]
    worked = bool(steps) and cell["verdict"] == "PASS"
    problem = "" if worked else f"  PROBLEM: {cell['reason'] or 'it was never BLOCKED'}"
    print(f"{name:17} {'; '.join(steps)} -> {cell['verdict']}{problem}", flush=True)
    return worked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    names = parser.parse_args().names or list(CASES)
    if not set(names) <= set(CASES):
        parser.error(f"choose from {', '.join(CASES)}")
    with ThreadPoolExecutor(slots.cores()) as pool:
        sys.exit(not all(list(pool.map(unblocks, names))))


if __name__ == "__main__":
    main()
