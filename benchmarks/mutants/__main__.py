"""Scores the catalogue against the bugs in bugs/*.toml. Exits 1 if under 90% of those chosen are killed.

    python -m benchmarks.mutants REPOSITORY FOLDER [GLOB...]

REPOSITORY has Linux 6.12 as its HEAD. FOLDER gets a clone with the mutants, and is worth keeping.
A GLOB such as 'memory/*' chooses mutants.

Each mutant has a fresh guest. It is killed by a verifier that passes with no mutant on, and FAILs a check of
its own in two guests with this one. It meets the verifiers of its area first, and the rest if it lives.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.mutants import patching
from benchmarks.mutants.patching import Mutant
from verifleet.lab import slots

TARGET = 0.9
_GROUP_OF_AREA = {"zswap": "swap"}


def run(
    kernel: str, hierarchy: str, cpus: int, number: int, verifiers: Sequence[str], wanted: str
) -> list[str]:
    """The verifiers that gave the wanted verdict. A fault of the kernel's does not count as a FAIL."""
    host = {
        "transport": "lab",
        "kernel": kernel,
        "cgroup": "hybrid" if hierarchy == "v1" else "v2",
        "cpus": cpus,
        "disks": 1,
        "swap": True,
        "cmdline": "numa=fake=2",
        "via": ["sh", "-c", f'echo {number} > {patching.SWITCH} && exec "$@"', "sh"],
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "verifleet.toml")
        path.write_text(
            "[hosts.k]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in host.items())
        )
        command = [sys.executable, "-m", "verifleet", "--config", str(path), "run", *verifiers, "--json"]
        cells = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["cells"]
    return [
        cell["verifier"]
        for cell in cells
        if cell["verdict"] == wanted
        and (wanted != "FAIL" or any(not failure["kernel_fault"] for failure in cell["failures"]))
    ]


def guest_for(mutant: Mutant) -> tuple[str, int]:
    return mutant.hierarchy, 2 if mutant.area == "cpuset" else 1


@cache
def sound_verifiers(kernel: str, hierarchy: str, cpus: int) -> list[str]:
    pattern = "cpuset.*" if cpus > 1 else "*.v1-*" if hierarchy == "v1" else "*"
    passing = run(kernel, hierarchy, cpus, 0, [pattern], "PASS")
    print(f"With no mutant on, {len(passing)} verifiers pass on {hierarchy} with {cpus} CPUs", flush=True)
    return passing


def killers(kernel: str, mutant: Mutant) -> list[str]:
    guest, group = guest_for(mutant), _GROUP_OF_AREA.get(mutant.area, mutant.area)
    sound = sound_verifiers(kernel, *guest)
    near = [name for name in sound if name.startswith(f"{group}.")]
    found: list[str] = []
    for verifiers in (near, [name for name in sound if name not in near]):
        if verifiers and not found:
            failed = run(kernel, *guest, mutant.number, verifiers, "FAIL")
            found = failed and run(kernel, *guest, mutant.number, failed[:3], "FAIL")
    said = (
        f"killed    {mutant.name} by {', '.join(found)}"
        if found
        else f"SURVIVED  {mutant.name}: {mutant.behaviour}"
    )
    print(said, flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("globs", nargs="*", metavar="GLOB", default=["*"])
    options = parser.parse_args()
    mutants = [m for m in patching.load() if any(fnmatchcase(m.name, glob) for glob in options.globs)]
    if not mutants:
        parser.error("no mutant matches")
    clone = options.folder.absolute() / "linux"
    kernel = f"git:{clone}@{patching.commit(options.repository, clone)}"
    for guest in sorted(set(map(guest_for, mutants))):
        sound_verifiers(kernel, *guest)
    mutants.sort(key=guest_for)  # a guest with two CPUs waits for both cores
    with ThreadPoolExecutor(slots.cores()) as pool:
        killed = sum(map(bool, pool.map(lambda mutant: killers(kernel, mutant), mutants)))
    print(f"{killed} of {len(mutants)} killed")
    sys.exit(killed < TARGET * len(mutants))


if __name__ == "__main__":
    main()
