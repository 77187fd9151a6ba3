"""One run of many hosts through four runners, against a tenth as many, on real Redis and PostgreSQL.

    python -m benchmarks.many_hosts [--hosts 2000] [--scripts 20]

Each host is an agent on this machine, and every result is checked. The CPU time is the whole machine's, so
that it includes runners, agents and servers: let nothing else run.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tests.support.postgres import running_postgres
from tests.support.project import PASSES, Project
from tests.support.redis import running_redis
from tests.support.worker import Runner, serving

RUNNERS = 4


def busy_seconds() -> float:
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def cpu_a_host(folder: Path, redis: Any, database: str, hosts: int, scripts: int) -> float:
    project = Project(folder / "project")
    host = {"transport": "local", "pool": "p", "scratch": False}
    project.configure({f"h{number:05}": host for number in range(hosts)}, broker=redis.url)
    project.env["VERIFLEET_DB"] = database
    for number in range(scripts):
        project.script(f"scripts/s{number:03}.sh", PASSES)
    with ExitStack() as stack:
        for number in range(RUNNERS):
            runner = Runner(
                folder / f"runner-{number}", "p", redis.url, database, "--room", 8, "--lease", "30s"
            )
            stack.enter_context(serving(runner))
        began, used = time.monotonic(), busy_seconds()
        command = [project.python, "-m", "verifleet", "run", "scripts"]
        process = subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, cpu = time.monotonic() - began, (busy_seconds() - used) / hosts
    stored = project("matrix", "--json")
    if status or stored.json["run"] != 1 or list(stored.verdicts.values()) != ["PASS"] * hosts * scripts:
        raise SystemExit("Not every cell passed in one run")
    mib = usage.ru_maxrss >> 10
    print(f"{hosts:6} hosts: {seconds:4.0f} s, {cpu:.3f} s of CPU a host, the command {mib} MiB", flush=True)
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--scripts", type=int, default=20)
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        running_redis(Path(name)) as redis,
        running_postgres() as postgres,
    ):
        few, many = (
            cpu_a_host(Path(name, str(hosts)), redis, postgres.new_database(), hosts, asked.scripts)
            for hosts in (asked.hosts // 10, asked.hosts)
        )
    print(f"CPU a host: {many / few:.2f} times that of the smaller run")


if __name__ == "__main__":
    main()
