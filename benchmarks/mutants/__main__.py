"""Scores the catalogue against the bugs in bugs/*.toml. Exits 1 if under 90% of those chosen are killed.

    python -m benchmarks.mutants REPOSITORY FOLDER [GLOB...] [OPTION...]

REPOSITORY has Linux 6.12 as its HEAD. FOLDER gets a clone with the mutants, and is worth keeping.
A GLOB such as 'memory/*' chooses mutants. With --selftests, the cgroup tests of that installed kselftest
tree are scored instead, in the same way. With --explore, that command's first sequences are.

A mutant meets the tests of its area, in a fresh guest. It is killed by a verifier, or a selftest's case, that
passes with no mutant on, and FAILs a check of its own in two guests with this one. To save time, the verifier
that killers.txt names for it is tried alone first.
"""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.mutants import exploring, patching
from benchmarks.mutants.scoring import Suite, score

TARGET = 0.9
_KILLERS = Path(__file__).with_name("killers.txt")

_ALONE = ("cpu", "cpuset", "devices", "freezer", "hugetlb", "io", "pids", "swap")
CATALOGUE = Suite(
    "the catalogue",
    {area: [f"{area}.*"] for area in _ALONE}
    | {area: ["core.*", "threads.*"] for area in ("core", "threads")}
    | {area: ["delegation.*", "namespaces.*"] for area in ("delegation", "namespaces")}
    | {"pressure": ["pressure.*", "io.wait-fires-a-trigger"]}
    | {"memory": ["memory.*", "swap.*", "hugetlb.*", "core.remount-*"], "zswap": ["swap.*"]},
)
# They have no test of devices, io or pressure.
_SELFTESTS = {
    "core": ["core", "kill"],
    "threads": ["core"],
    "delegation": ["core", "cpuset"],
    "namespaces": ["core"],
    "cpu": ["cpu"],
    "cpuset": ["cpuset*"],
    "freezer": ["freezer"],
    "hugetlb": ["hugetlb_memcg"],
    "memory": ["memcontrol", "kmem"],
    "pids": ["pids"],
    "swap": ["memcontrol"],
    "zswap": ["zswap"],
}


def selftests(tree: Path) -> Suite:
    return Suite(
        "the selftests",
        {area: [f"ksft.cgroup.test_{name}" for name in names] for area, names in _SELFTESTS.items()},
        {"suites.ksft": {"kind": "kselftest", "path": str(tree.absolute()), "timeout": 120}},
        "echo 1 > /sys/module/zswap/parameters/enabled && { [ ! -e /sys/fs/cgroup/cgroup.procs ] "
        "|| mount -o remount,memory_hugetlb_accounting /sys/fs/cgroup; }",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("globs", nargs="*", metavar="GLOB", default=["*"])
    parser.add_argument("--selftests", type=Path, metavar="TREE")
    parser.add_argument("--explore", type=int, metavar="SEQUENCES")
    options = parser.parse_args()
    mutants = [m for m in patching.load() if any(fnmatchcase(m.name, glob) for glob in options.globs)]
    if not mutants:
        parser.error("no mutant matches")
    clone = options.folder.absolute() / "linux"
    kernel = f"git:{clone}@{patching.commit(options.repository, clone)}"
    if options.explore:
        on_v2 = [mutant for mutant in mutants if mutant.hierarchy == "v2"]
        print(f"{exploring.score(kernel, options.explore, on_v2)} of {len(on_v2)} on v2 found by explore")
        return
    suite = selftests(options.selftests) if options.selftests else CATALOGUE
    killed = score(kernel, suite, mutants, dict(map(str.split, _KILLERS.read_text().splitlines())))
    print(f"{killed} of {len(mutants)} killed by {suite.name}")
    sys.exit(killed < TARGET * len(mutants))


if __name__ == "__main__":
    main()
