"""Which checks of a test suite a mutant makes fail."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.mutants.patching import SWITCH, Mutant
from verifleet.lab import slots

_CONFIRMED = 3  # this many of a mutant's killers are run again


@dataclass(frozen=True)
class Suite:
    name: str
    tests: Mapping[str, Sequence[str]]  # globs of verifiers, by the mutant's area
    tables: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # for the configuration
    prepare: str = ":"  # a shell command, for what the tests do not turn on by themselves


@dataclass(frozen=True)
class Trial:
    """A kind of guest, and the tests that it runs. Mutants of one area and hierarchy share it."""

    hierarchy: str
    cpus: int
    tests: tuple[str, ...]


def score(kernel: str, suite: Suite, mutants: Sequence[Mutant], likely: Mapping[str, str]) -> int:
    """Prints each mutant's fate, and counts the killed. Its `likely` killer is tried before the rest."""

    def trial_of(mutant: Mutant) -> Trial:
        cpus = 2 if mutant.area == "cpuset" else 1
        return Trial(mutant.hierarchy, cpus, tuple(suite.tests.get(mutant.area, ())))

    def sound_checks(trial: Trial) -> list[str]:
        cells = _run(kernel, suite, trial, 0, trial.tests)
        if unsound := [cell["verifier"] for cell in cells if cell["verdict"] not in ("PASS", "BLOCKED")]:
            print(
                f"left out  {', '.join(unsound)}: no PASS with no mutant on, on {trial.hierarchy}", flush=True
            )
        return [cell["verifier"] for cell in cells if cell["verdict"] == "PASS"]

    def killed(mutant: Mutant) -> bool:
        trial = trial_of(mutant)
        first_try = [name for name in sound[trial] if name == likely.get(mutant.name)]
        for tests in (first_try, sound[trial]):
            cells = _run(kernel, suite, trial, mutant.number, tests)
            first = _failed(cells, tests)[:_CONFIRMED]
            if killers := _failed(_run(kernel, suite, trial, mutant.number, first), first):
                print(f"killed    {mutant.name} by {', '.join(killers)}", flush=True)
                return True
        odd = [f"{c['verifier']} gave {c['verdict']} once" for c in cells if c["verdict"] != "PASS"]
        print(f"SURVIVED  {mutant.name}: {mutant.behaviour}", *odd[:_CONFIRMED], sep="; ", flush=True)
        return False

    ordered = sorted(mutants, key=lambda mutant: trial_of(mutant).cpus)  # two CPUs wait for both cores
    trials = list(dict.fromkeys(map(trial_of, ordered)))
    with ThreadPoolExecutor(slots.cores()) as pool:
        sound = dict(zip(trials, pool.map(sound_checks, trials), strict=True))
        return sum(pool.map(killed, ordered))


def _failed(cells: Iterable[Any], among: Sequence[str]) -> list[str]:
    """A fault of the kernel's does not count: the check itself must notice."""
    return [
        cell["verifier"]
        for cell in cells
        if cell["verdict"] == "FAIL"
        and cell["verifier"] in among
        and any(not failure["kernel_fault"] for failure in cell["failures"])
    ]


def _run(kernel: str, suite: Suite, trial: Trial, number: int, tests: Sequence[str]) -> Any:
    if not tests:
        return []
    with configuration(kernel, trial, number, suite.tables, suite.prepare) as path:
        command = [sys.executable, "-m", "verifleet", "--config", str(path), "run", *tests, "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["cells"]


@contextmanager
def configuration(
    kernel: str, trial: Trial, number: int, tables: Mapping[str, Mapping[str, object]], prepare: str = ":"
) -> Iterator[Path]:
    """Its one host, `k`, is a guest with that mutant on. Number 0 is the kernel as it came."""
    host = {
        "transport": "lab",
        "kernel": kernel,
        "cgroup": "hybrid" if trial.hierarchy == "v1" else "v2",
        "cpus": trial.cpus,
        "disks": 1,
        "swap": True,
        "cmdline": "numa=fake=2",
        "via": ["sh", "-c", f'{prepare} && echo {number} > {SWITCH} && exec "$@"', "sh"],
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "verifleet.toml")
        with path.open("w") as file:
            for name, table in {"hosts.k": host, **tables}.items():
                print(f"[{name}]", *(f"{k} = {json.dumps(v)}" for k, v in table.items()), sep="\n", file=file)
        yield path
