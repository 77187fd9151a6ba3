"""The hosts of examples/nightly.toml through two runners, and then from this machine alone.

    python -m benchmarks.spread_grid [VERIFIER ...]

The runners use real Redis and PostgreSQL, and each has an empty lab cache. Exits 1 if a cell differs.
"""

import argparse
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.releases import ROOT
from tests.support.postgres import running_postgres
from tests.support.project import Project
from tests.support.redis import running_redis
from tests.support.worker import Runner, serving

VERIFIERS = ("pids.*", "core.kill-*", "memory.max-*", "memory.peak-*", "swap.max-*", "freezer.v1*")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("verifiers", nargs="*", default=VERIFIERS)
    command = ["run", *parser.parse_args().verifiers, "--json"]
    hosts = tomllib.loads((ROOT / "examples/nightly.toml").read_text())["hosts"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(running_redis(folder / "redis")).url
        database = stack.enter_context(running_postgres()).new_database()
        runners = [
            Runner(
                own, "p", broker, database, "--room=1", "--lease=30s", VERIFLEET_LAB_CACHE=str(own / "lab")
            )
            for own in (folder / "a", folder / "b")
        ]
        for runner in runners:
            stack.enter_context(serving(runner))
        project = Project(folder / "project")
        pooled = {name: {**host, "pool": "p"} for name, host in hosts.items()}
        spread, alone = (
            project.finish(project.configure(each, broker=broker).start(*command, "--db", database)).verdicts
            for each in (pooled, hosts)
        )
        print("The runners took", " and ".join(str(len(runner.took)) for runner in runners), "hosts")
    print(", ".join(f"{number} {verdict}" for verdict, number in Counter(spread.values()).most_common()))
    differing = sorted(cell for cell in spread.keys() | alone.keys() if spread.get(cell) != alone.get(cell))
    for cell in differing:
        print(*cell, f"is {spread.get(cell)} through a runner, and {alone.get(cell)} here")
    print(f"{len(differing)} of {len(spread):,} cells differ")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
