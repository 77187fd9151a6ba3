"""A night with every export, against the `run` of the same cells.

    python -m benchmarks.big_night [--hosts 10] [--cases 10000]

Each host is this machine, and prints a made-up KTAP log: one case in a thousand fails, and one in twenty is
skipped. In the second night a few cases have changed. The figures are of whole processes, agents included.
"""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.project import Project


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    mib: int

    def against(self, run: "Cost") -> str:
        return (
            f"{self.seconds:6.1f} s ({self.seconds / run.seconds:4.1f}), "
            f"{self.cpu:6.1f} s of CPU ({self.cpu / run.cpu:4.1f}), {self.mib:4} MiB"
        )


def write_log(path: Path, cases: int, night: int) -> None:
    def line(number: int) -> str:
        name = f"{number} selftests: group{number // 100}: test_{number}"
        if number % 1000 == 1 or number == 500 * night:
            return f"# expected 0, got {number}\nnot ok {name}\n"
        return f"ok {name}{' # SKIP not supported' * (number % 20 == 7)}\n"

    path.write_text(f"KTAP version 1\n1..{cases}\n" + "".join(map(line, range(1, cases + 1))))


def cost_of(project: Any, *arguments: str) -> Cost:
    began = time.monotonic()
    command = [project.python, "-m", "verifleet", *arguments]
    process = subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != 1:
        raise SystemExit(f"{arguments[0]} should have found the failures, and exited 1")
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hosts", type=int, default=10)
    parser.add_argument("--cases", type=int, default=10_000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        log = Path(folder, "log")
        project.configure(
            {f"h{n}": {"transport": "local", "scratch": False} for n in range(asked.hosts)},
            verifiers={"suite": {"command": ["cat", str(log)], "protocol": "ktap", "timeout": 3600}},
            nightly={"verifiers": "suite", "repeats": 0, "reports": "out"},
        )
        write_log(log, asked.cases, 0)
        run = cost_of(project, "run", "suite", "--db", f"sqlite:///{folder}/alone.db")
        print(f"{asked.hosts * asked.cases:,} cells\nrun      {run.against(run)}", flush=True)
        for night in (1, 2):
            write_log(log, asked.cases, night)
            print(f"night {night}  {cost_of(project, 'nightly').against(run)}", flush=True)
        for report in sorted(Path(folder, "out/latest").iterdir()):
            print(f"{report.name:18}{report.stat().st_size / 1e6:7.1f} MB")


if __name__ == "__main__":
    main()
