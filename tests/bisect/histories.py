"""Random git histories with one culprit each, bisected by Verifleet and by `git bisect run`.

    python -m tests.bisect.histories [--histories 1000] [--seed 1]

They have merges, stretches that do not build or that fail in another way, stray failures, and a symptom that
shows in 30 to 100% of the runs. In a quarter of them the culprit is a fix. Git is told which builds failed.
"""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from verifleet.bisect.repository import Repository
from verifleet.bisect.search import CulpritSearch, WrongEnd
from verifleet.bisect.symptoms import Outcome
from verifleet.results.text import shape


def failure(text):
    return Outcome(symptoms=(shape(text),), words=text)


@dataclass
class World:
    """Commits are numbers, from 0 for the root."""

    dice: random.Random
    parents: list
    held: list  # each commit with its ancestors
    older: int
    culprit: int
    is_a_fix: bool
    rate: float
    stray: float
    unbuildable: set
    failing_otherwise: set

    def run(self, commit, reverted=None):
        """With `reverted`, it is the newer end without that commit."""
        if commit in self.unbuildable:
            return Outcome(words="it does not build", is_final=True)
        if commit in self.failing_otherwise:
            return failure(f"cannot connect to port {self.dice.randrange(65536)}")
        if self.dice.random() < self.stray:
            return self.dice.choice([Outcome(words="ERROR: timed out"), failure("the disk is full")])
        has_the_change = self.culprit in self.held[commit] and reverted != self.culprit
        if has_the_change != self.is_a_fix and self.dice.random() < self.rate:
            return failure(f"usage is {self.dice.randrange(10**9)} bytes, above 4096")
        return Outcome(passed=True)


def make_world(dice):
    size, merges = dice.randint(10, 300), dice.choice([0, 0.1, 0.3])
    parents, main = [[]], [0]
    while len(parents) < size:
        first = [main[-1]]
        if dice.random() < merges:
            tip = dice.choice(main[-15:])
            for _ in range(dice.randint(1, 8)):
                parents.append([tip])
                tip = len(parents) - 1
            first.append(tip)
        parents.append(first)
        main.append(len(parents) - 1)
    held = []
    for commit, its in enumerate(parents):
        held.append({commit}.union(*(held[parent] for parent in its)))
    older, newer = main[dice.randrange(len(main) // 4 + 1)], main[-1]
    between = sorted(held[newer] - held[older])

    def stretches():
        broken = set()
        for _ in range(dice.randint(0, 2)):
            start = dice.choice(between)
            end = dice.choice([c for c in between if start in held[c]][:15])
            broken |= {c for c in between if start in held[c] and end not in held[c]}
        return broken

    luck = dice.random() < 0.25, dice.uniform(0.3, 1), dice.choice([0, 0, 0.05])
    return World(dice, parents, held, older, dice.choice(between), *luck, stretches(), stretches())


def commit_all(world, folder):
    """The commits' ids."""
    stream = "".join(
        f"commit refs/heads/main\nmark :{number + 1}\ncommitter a <a@localhost> {number} +0000\ndata 0\n"
        + "".join(f"{'merge' if nth else 'from'} :{parent + 1}\n" for nth, parent in enumerate(its))
        for number, its in enumerate(world.parents)
    )
    subprocess.run(["git", "init", "-q", "-b", "main", "--template=", folder], check=True)
    marks = folder / ".git/marks"
    command = ["git", "-C", folder, "fast-import", "--quiet", f"--export-marks={marks}"]
    subprocess.run(command, input=stream, text=True, check=True)
    return [line.split()[1] for line in marks.read_text().splitlines()]


def judged(candidates, culprit, is_sure):
    if culprit in candidates:
        return "right" if len(candidates) == 1 else "a range that holds it"
    if not candidates:
        return "no answer"
    return "wrong, and sure of it" if is_sure else "wrong"


def by_verifleet(world, folder, ids):
    numbers = {name: number for number, name in enumerate(ids)}
    ends = [ids[world.older], ids[-1]][:: -1 if world.is_a_fix else 1]

    def measure(revision):
        if revision.startswith("without "):
            return world.run(len(ids) - 1, reverted=numbers[revision.split()[1]])
        return world.run(numbers[revision])

    def revert(commit):
        return f"without {commit}" if world.dice.random() < 0.5 else None

    try:
        conclusion = CulpritSearch(Repository(folder).history(*ends), measure, revert).run()
    except WrongEnd:
        return "no answer", 0, 0
    runs = sum(step.runs for step in conclusion.steps)
    return (
        judged(conclusion.candidates, ids[world.culprit], conclusion.confirmed),
        len(conclusion.steps),
        runs,
    )


def by_git(world, folder, ids, repeats):
    """It comes to a commit once, so the dice can be thrown beforehand."""

    def status(commit):
        outcomes = [world.run(commit) for _ in range(repeats)]
        if any(outcome.symptoms for outcome in outcomes):
            return int(not world.is_a_fix)
        return int(world.is_a_fix) if any(outcome.passed for outcome in outcomes) else 125

    statuses = map(status, range(len(ids)))
    cases = "".join(f"{name}) exit {status};;\n" for name, status in zip(ids, statuses, strict=True))
    (folder / "step").write_text(f"read commit < .git/BISECT_HEAD\ncase $commit in\n{cases}esac\n")
    git = ["git", "-C", folder, "bisect"]
    subprocess.run([*git, "start", "--no-checkout", ids[-1], ids[world.older]], capture_output=True)
    said = subprocess.run([*git, "run", "sh", "step"], capture_output=True, text=True).stdout
    named = re.findall(r"(?m)^([0-9a-f]{40})(?: is the first bad commit)?$", said)
    subprocess.run([*git, "reset"], capture_output=True)
    steps = len(re.findall("(?m)^running ", said))
    return judged(set(named), ids[world.culprit], len(set(named)) == 1), steps, steps * repeats


def compete(histories, seed):
    """For each of them, how often each answer came, with the sums of revisions and of runs."""
    bisectors = {
        "Verifleet": by_verifleet,
        "git": partial(by_git, repeats=1),
        "git, 10 runs a step": partial(by_git, repeats=10),
    }
    tallies = {name: Counter() for name in bisectors}
    for number in range(histories):
        world = make_world(random.Random(f"{seed} {number}"))
        with tempfile.TemporaryDirectory() as folder:
            ids = commit_all(world, Path(folder))
            for tally, bisect in zip(tallies.values(), bisectors.values(), strict=True):
                answer, revisions, runs = bisect(world, Path(folder), ids)
                tally.update({answer: 1, "revisions": revisions, "runs": runs})
    return tallies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--histories", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name, tally in compete(options.histories, options.seed).items():
        print(f"{name}: {dict(sorted(tally.items()))}")
