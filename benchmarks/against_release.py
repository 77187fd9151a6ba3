"""An earlier release's catalogue on its nightly hosts, run by that release and by this checkout in turn.

    python -m benchmarks.against_release COMMIT [--rounds N] [--cache DIR] [--on HOSTS]... [--whole]

Both get the release's examples/nightly.toml and its verifiers, a new database, and guests that are saved
already. The release has a lab cache of its own: name one with --cache to spare building it each time.
With --whole, each runs its own whole catalogue. The ratio is of the time for each measured cell.
It exits 1 if a cell is ERROR or UNREACHABLE, since the times would then not compare.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.releases import ROOT, importing_from, unpacked


@dataclass(frozen=True)
class Side:
    name: str
    tree: Path
    hosts: Path
    env: dict[str, str]

    def verifleet(self, *arguments: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            env = importing_from(self.tree) | {"VERIFLEET_DB": f"sqlite:///{folder}/verifleet.db", **self.env}
            command = [sys.executable, "-m", "verifleet", "--config", str(self.hosts), *arguments]
            return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True).stdout

    def seconds_a_measurement(self, chosen: list[str]) -> float:
        began, used = time.monotonic(), sum(os.times()[2:4])
        cells = json.loads(self.verifleet("run", *chosen, "--json"))["cells"]
        wall, cpu = time.monotonic() - began, sum(os.times()[2:4]) - used
        verdicts = Counter(cell["verdict"] for cell in cells)
        print(
            f"{self.name:10} {wall:4.0f} s, {cpu:4.0f} s of CPU: {dict(sorted(verdicts.items()))}", flush=True
        )
        for cell in cells:
            if cell["verdict"] in ("ERROR", "UNREACHABLE"):
                sys.exit(f"{cell['verifier']} on {cell['host']} is {cell['verdict']}: {cell['reason']}")
        return wall / (verdicts["PASS"] + verdicts["FAIL"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--cache", type=Path, metavar="DIR")
    parser.add_argument("--on", action="append", default=[], metavar="HOSTS")
    parser.add_argument("--whole", action="store_true")
    options = parser.parse_args()
    with unpacked(options.commit) as tree:
        hosts, cache = tree / "examples/nightly.toml", (options.cache or tree / "cache").absolute()
        release = Side(options.commit, tree, hosts, {"VERIFLEET_LAB_CACHE": str(cache)})
        ours = Side("this one", ROOT, hosts, {})
        verifiers = [each["name"] for each in json.loads(release.verifleet("list", "--json"))["verifiers"]]
        chosen = [*([] if options.whole else verifiers), *(f"--on={hosts}" for hosts in options.on)]
        release.verifleet("lab", "build", *options.on)
        ours.verifleet("lab", "build", "--again", *options.on)  # or its guests might hold an older agent
        ratios = []
        for number in range(options.rounds):
            order = (ours, release) if number % 2 else (release, ours)  # so that a drift favours neither
            times = {side.name: side.seconds_a_measurement(chosen) for side in order}
            ratios.append(times[ours.name] / times[release.name])
        each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"{statistics.median(ratios):.2f} times the release's time ({each})")


if __name__ == "__main__":
    main()
