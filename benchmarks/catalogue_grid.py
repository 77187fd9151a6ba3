"""The whole catalogue on real kernels. Exits 1 if a check does not hold.

    python benchmarks/catalogue_grid.py [grid] [audit] [repeats] [OPTION...]

grid     every verifier on every host of examples/nightly.toml: each is measured somewhere, no cell is ERROR
audit    every control on those hosts is caught
repeats  30 runs with one CPU and with two, at once and beside a busy process: the same verdicts, nothing left

A few verifiers need options that no Debian kernel has. --linux adds a host that is built from that HEAD.
With --only, as after a change to some verifiers, each check is of those alone.
Fill the cache first with `verifleet --config examples/nightly.toml lab build`, or the times include that.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

from verifleet import config
from verifleet.lab import guests
from verifleet.lab.access import Guest

NIGHTLY = Path(__file__).parents[1] / "examples" / "nightly.toml"
REPEATED_ON = ("swap-6.12", "smp-2cpu")
OF_A_WARNING = ("kernel taint", "kernel log", "it also failed")  # notes; one known defect warns
BUILT = '[hosts.built]\ntransport = "lab"\nkernel = {}\ndisks = 1\nswap = true\n'

# Cgroups, working folders, and processes other than kernel threads, systemd's own and this login's.
INVENTORY = """
find /sys/fs/cgroup -type d ! -name 'session-*' ! -path '*/user-*.slice*' -o -name 'verifleet-*'
find /root /home /tmp /var/tmp -path '*/agent/work/*'
cat /proc/[0-9]*/comm 2>/dev/null | grep -E '^(python|sleep|systemd-run|busctl|sh$)'
"""


def verifleet(*arguments: str | Path) -> Any:
    command = [sys.executable, "-m", "verifleet", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def faults(run: Any) -> Iterator[str]:
    for cell in run["cells"]:
        where = f"{cell['verifier']} on {cell['host']}"
        if cell["verdict"] not in ("PASS", "BLOCKED") and not cell["known_defect"]:
            yield f"{where} is {cell['verdict']}: {cell['reason']}"
        expected = OF_A_WARNING if cell["known_defect"] else "kernel taint"
        yield from (f"{where} {note}" for note in cell["notes"] if not note.startswith(expected))


def grid(hosts: Path, only: list[str]) -> Iterator[str]:
    run = verifleet("--config", hosts, "run", *only)
    verdicts = Counter(cell["verdict"] for cell in run["cells"])
    print(f"  {len(run['verifiers'])} verifiers on {len(run['hosts'])} hosts: {dict(verdicts)}")
    yield from faults(run)
    yield from (f"{name} was measured nowhere" for name in run["unmeasured"])


def audit(hosts: Path, only: list[str]) -> Iterator[str]:
    found = verifleet("--config", hosts, "audit", *only)
    print(f"  {sum(cell['caught'] is True for cell in found['cells'])} controls caught")
    for cell in found["cells"]:
        if not cell["caught"] and cell["verdict"] != "BLOCKED":
            yield f"{cell['verifier']}'s control on {cell['host']} is {cell['verdict']}: {cell['reason']}"
    yield from (f"the control of {name} ran nowhere" for name in found["ran_nowhere"])


def repeats(folder: Path, times: int, only: list[str]) -> Iterator[str]:
    hosts = config.load(NIGHTLY).hosts

    def problems_of(name: str) -> list[str]:
        spec = hosts[name].guest
        assert spec
        with guests.running(spec, idle=True) as guest:
            return list(repeat_in(guest, name, folder, times, only))

    busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        with ThreadPoolExecutor() as pool:
            yield from chain.from_iterable(pool.map(problems_of, REPEATED_ON))
    finally:
        busy.kill()
        busy.wait()


def repeat_in(guest: Guest, name: str, folder: Path, times: int, only: list[str]) -> Iterator[str]:
    """Over plain SSH: the lab would give each run a fresh guest, and so hide what the last one left."""
    host = {
        "transport": "ssh",
        "address": f"{guest.user}@{guest.address}:{guest.port}",
        "identity_file": str(guest.identity_file),
        "known_hosts": str(guest.known_hosts),
        "connect_timeout": 120,
        "disposable": True,
        **({"io_device": "/dev/vdc"} if guest.spec.disks else {}),
    }
    path = folder / f"{name}.toml"
    path.write_text(f'[hosts."{name}"]\n' + "".join(f"{key} = {json.dumps(v)}\n" for key, v in host.items()))

    def inventory() -> Counter[str]:
        return Counter(guest.run(INVENTORY, check=False).stdout.splitlines())

    before = inventory()
    if not before:
        yield f"{name} could not be inspected"
    runs = [verifleet("--config", path, "run", *only) for _ in range(times)]
    for cells in zip(*(run["cells"] for run in runs), strict=True):
        if len({(cell["verdict"], cell["cause"]) for cell in cells}) > 1:
            yield f"{cells[0]['verifier']} on {name} gave {', '.join(cell['verdict'] for cell in cells)}"
    for run in runs:
        yield from faults(run)
    deadline = time.monotonic() + 30  # systemd takes a moment to drop the last scope
    while (left := inventory() - before) and time.monotonic() < deadline:
        time.sleep(1)
    yield from (f"{name} is left with {thing}" for thing in left)
    measured = sum(cell["verdict"] in ("PASS", "FAIL") for cell in runs[0]["cells"])
    print(f"  {name}: {measured} verifiers measured {times} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="by default, all")
    parser.add_argument("--linux", type=Path, metavar="REPOSITORY")
    parser.add_argument("--db", metavar="URL", help="where to keep the runs")
    parser.add_argument("--times", type=int, default=30, metavar="N", help="of the repeats")
    parser.add_argument("--only", nargs="+", default=[], metavar="VERIFIER")
    options = parser.parse_args()
    problems = 0
    with tempfile.TemporaryDirectory() as folder:
        hosts = Path(folder, "nightly.toml")
        built = BUILT.format(json.dumps(f"git:{options.linux.absolute()}@HEAD")) if options.linux else ""
        hosts.write_text(NIGHTLY.read_text() + built)
        checks = {
            "grid": grid(hosts, options.only),
            "audit": audit(hosts, options.only),
            "repeats": repeats(Path(folder), options.times, options.only),
        }
        if not set(options.checks) <= set(checks):
            parser.error(f"choose from {', '.join(checks)}")
        os.environ["VERIFLEET_DB"] = options.db or f"sqlite:///{folder}/grid.db"
        for name in options.checks or checks:
            print(name, flush=True)
            began, used = time.monotonic(), sum(os.times()[2:4])
            for problem in checks[name]:
                problems += 1
                print(f"  PROBLEM: {problem}", flush=True)
            wall, cpu = time.monotonic() - began, sum(os.times()[2:4]) - used
            print(f"  {wall:.0f} s, {cpu:.0f} s of CPU, load average {os.getloadavg()[1]:.1f}", flush=True)
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
