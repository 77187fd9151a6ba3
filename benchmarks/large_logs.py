"""The memory that a suite's output takes, by its size and by its number of cases.

Each figure is of a whole `verifleet run` on this machine. One case in the middle fails, and must be found.
"""

import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tests.support.project import Project

SIZES = ((1, 1000), (256, 1000), (256, 200_000))  # MiB, and cases
# It runs after the suite, under the same agent.
AGENTS_PEAK = """awk '/VmHWM/ {printf "{\\"verdict\\": \\"PASS\\", \\"readings\\": {\\"kib\\": %d}}", $2}' \
/proc/$PPID/status"""
LINE = "what a test says while it works, which is no result"

Writer = Callable[[int, int], Iterator[str]]


def ktap(cases: int, each: int) -> Iterator[str]:
    yield f"1..{cases}\n"
    noise = f"# {LINE}\n"
    for number in range(1, cases + 1):
        yield noise * (each // len(noise)) + f"{'not ' * (number == cases // 2)}ok {number} t{number}\n"


def gotest(cases: int, each: int) -> Iterator[str]:
    def event(action: str, **more: str) -> str:
        return json.dumps({"Action": action, "Package": "p", **more}, separators=(",", ":")) + "\n"

    for number in range(1, cases + 1):
        test = f"Test{number}"
        noise = event("output", Test=test, Output=f"{LINE}\n")
        yield event("run", Test=test) + noise * (each // len(noise))
        yield event("fail" if number == cases // 2 else "pass", Test=test)
    yield event("fail")


def junit(cases: int, each: int) -> Iterator[str]:
    yield "<testsuite>"
    noise = f"<system-out>{LINE * (each // len(LINE))}</system-out>"
    for number in range(1, cases + 1):
        yield f'<testcase name="t{number}">{"<failure/>" * (number == cases // 2)}{noise}</testcase>\n'
    yield "</testsuite>"


def measure(project: Any, write: Writer, mib: int, cases: int) -> str:
    log = project.folder / "log"
    with log.open("w") as file:
        file.writelines(write(cases, (mib << 20) // cases))
    suite = {"command": ["cat", str(log)], "protocol": write.__name__}
    if write is junit:
        suite |= {"command": ["cp", str(log), "report.xml"], "report": "report.xml"}
    project.configure(verifiers={"suite": suite, "then": {"command": ["sh", "-c", AGENTS_PEAK]}})
    began = time.monotonic()
    process = project.start("run", "suite", "then")
    process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    seconds = time.monotonic() - began
    return f"{seconds:.0f} s, and the largest process peaks at {usage.ru_maxrss >> 10} MiB"


def check(project: Any, cases: int) -> str:
    cells = {cell["verifier"]: cell for cell in project("matrix", "--json").json["cells"]}
    found = Counter(cell["verdict"] for name, cell in cells.items() if name.startswith("suite/"))
    if found != {"PASS": cases - 1, "FAIL": 1}:
        raise SystemExit(f"The rows are wrong: {found}. {cells['suite']['reason']}")
    return f"the agent at {cells['then']['readings']['kib'] >> 10} MiB"


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="verifleet-") as scratch:
        costs: dict[tuple[str, int, int, Any], str] = {}
        for write in (ktap, gotest, junit):
            for mib, cases in SIZES:
                project = Project(Path(scratch, str(len(costs))))
                costs[write.__name__, mib, cases, project] = measure(project, write, mib, cases)
                Path(project.folder, "log").unlink()
        # Only now, since a child's peak starts at its parent's, and the rows are large.
        for (protocol, mib, cases, project), cost in costs.items():
            print(f"{protocol}, {mib} MiB, {cases:,} cases: {cost}, {check(project, cases)}", flush=True)


if __name__ == "__main__":
    main()
