"""An installed LTP or kselftest tree, run by its own runner and by Verifleet: the verdicts and the times.

Each runner gets fresh guests that already have the tree, reaches them over SSH, and uses all at once.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from verifleet.lab import guests
from verifleet.lab.access import Guest
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Watch

ON_HOST = "/opt/tree"
LTP_PATIENCE = 10  # for both runners. Left alone, kirk multiplies LTP's timeouts by 10.8 and we by 1
Cells = dict[tuple[str, str], dict[str, Any]]  # by kernel and test


@contextmanager
def fresh_guests(kernels: list[str], tree: Path) -> Iterator[dict[str, Guest]]:
    packed = subprocess.run(["tar", "-cC", tree, "."], capture_output=True, check=True).stdout
    with ExitStack() as stack:
        running = {k: stack.enter_context(guests.running(GuestSpec(k), Watch(say=print))) for k in kernels}
        for guest in running.values():
            unpack = f"mkdir -p {ON_HOST} && tar -xC {ON_HOST}"
            subprocess.run([*guest.ssh("root"), unpack], input=packed, check=True)
        yield running


def by_kirk(guest: Guest, kirk: str, runtest: list[str]) -> dict[str, str]:
    login = f"host={guest.address}:port={guest.port}:key_file={guest.identity_file}"
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [kirk, "--com", f"ssh:{login}:known_hosts={guest.known_hosts}", "--sut", "default:com=ssh"]
        command += ["--tmp-dir", folder, "--json-report", str(report), "--run-suite", *runtest]
        settings = [f"LTPROOT={ON_HOST}", f"LTP_TIMEOUT_MUL={LTP_PATIENCE}"]
        subprocess.run(["env", *settings, *command], stdout=subprocess.DEVNULL, check=False)
        results = json.loads(report.read_text())["results"]
    words = {"pass": "PASS", "fail": "FAIL", "conf": "BLOCKED", "brok": "ERROR", "warn": "ERROR"}
    return {each["test_fqn"]: words[each["test"]["result"]] for each in results}


def by_run_kselftest(guest: Guest) -> dict[str, str]:
    command = [*guest.ssh("root"), f"{ON_HOST}/run_kselftest.sh"]
    log = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout
    return {
        f"{group}.{test}": {"SKIP": "BLOCKED", "TIMEOUT": "ERROR"}.get(note, "FAIL" if failed else "PASS")
        for failed, group, test, note in re.findall(
            r"(?m)^(not )?ok \d+ selftests: (\S+): (\S+)(?: # (\w+))?", log
        )
    }


def by_verifleet(running: dict[str, Guest], suite: dict[str, object], tests: list[str]) -> Cells:
    hosts = {
        kernel: {
            "transport": "ssh",
            "address": f"root@{guest.address}:{guest.port}",
            "identity_file": str(guest.identity_file),
            "known_hosts": str(guest.known_hosts),
            "disposable": True,
            "timeout_factor": LTP_PATIENCE if suite["kind"] == "ltp" else 1,
        }
        for kernel, guest in running.items()
    }
    tables = {f'hosts."{name}"': host for name, host in hosts.items()} | {"suites.s": suite}
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "verifleet.toml").open("w") as file:
            for name, table in tables.items():
                print(f"[{name}]", *(f"{k} = {json.dumps(v)}" for k, v in table.items()), sep="\n", file=file)
        command = [sys.executable, "-m", "verifleet", "run", "--json", *tests]
        ran = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
    cells = (cell for cell in json.loads(ran.stdout)["cells"] if not cell["suite"])
    return {(cell["host"], cell["verifier"].removeprefix("s.")): cell for cell in cells}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["ltp", "kselftest"])
    parser.add_argument("tree", type=Path)
    parser.add_argument("--kirk", default="kirk")
    parser.add_argument("--runtest", nargs="+", default=["controllers", "syscalls"])
    parser.add_argument("--kernels", nargs="+", default=["5.10", "6.12"])
    options = parser.parse_args()
    suite: dict[str, object] = {"kind": options.kind, "path": str(options.tree.resolve()), "on_host": ON_HOST}
    if options.kind == "ltp":
        suite["runtest"] = options.runtest

    def by_peer(guest: Guest) -> dict[str, str]:
        return (
            by_kirk(guest, options.kirk, options.runtest)
            if options.kind == "ltp"
            else by_run_kselftest(guest)
        )

    with fresh_guests(options.kernels, options.tree) as running, ThreadPoolExecutor() as pool:
        started = time.monotonic()
        answers = dict(zip(running, pool.map(by_peer, running.values()), strict=True))
        peers_time = time.monotonic() - started
    theirs = {(kernel, test): verdict for kernel, each in answers.items() for test, verdict in each.items()}
    forced: Counter[str] = Counter()
    with fresh_guests(options.kernels, options.tree) as running:
        started = time.monotonic()
        ours = by_verifleet(running, suite, ["s"])
        our_time = time.monotonic() - started
        predicted = [
            key for key, cell in ours.items() if cell["verdict"] == "BLOCKED" and cell["seconds"] is None
        ]
        for kernel, guest in running.items():
            if tests := [f"s.{test}" for host, test in predicted if host == kernel]:
                cells = by_verifleet({kernel: guest}, {**suite, "predict": False}, tests)
                forced.update(cell["verdict"] for cell in cells.values())
    agreed: Counter[str] = Counter()
    for key in sorted(theirs.keys() | ours.keys()):
        cell = ours.get(key, {"verdict": None, "reason": ""})
        if cell["verdict"] == theirs.get(key):
            agreed[theirs[key]] += 1
        else:
            print(*key, f"theirs {theirs.get(key)}, ours {cell['verdict']}: {cell['reason']}")
    print(f"{agreed.total()} of {len(ours)} agree: {dict(agreed)}. Forced against needs: {dict(forced)}")
    print(f"The peer took {peers_time:.0f} s, and Verifleet {our_time:.0f} s: {our_time / peers_time:.2f}")


if __name__ == "__main__":
    main()
