"""Which mutants `explore` tells from the kernel as it came.

That kernel plays the sequences only once, and nothing is shrunk. A discrepancy counts if the clean kernel
does not give it by itself, and it shows three more times.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks.mutants.patching import Mutant
from benchmarks.mutants.scoring import Trial, configuration
from verifleet import config
from verifleet.explore import generating
from verifleet.explore.discrepancies import Discrepancy, Trace, discrepancies_in
from verifleet.explore.generating import Steps
from verifleet.explore.playing import Player
from verifleet.hosts import selection
from verifleet.lab import slots
from verifleet.results.progress import unwatched

_SEED, _REPEATS, _MOST_TRIED = 1, 3, 3


def score(kernel: str, count: int, mutants: Sequence[Mutant]) -> int:
    """Prints each mutant's fate, and counts those that were found."""
    sequences = [generating.sequence(_SEED, number) for number in range(count)]
    clean = dict(zip(sequences, _play(kernel, 0, sequences), strict=True))

    def news(steps: Steps, trace: Trace) -> list[Discrepancy]:
        usual = list(discrepancies_in(steps, {"mutant": clean[steps]}))
        return [
            discrepancy
            for discrepancy in discrepancies_in(steps, {"clean": clean[steps], "mutant": trace})
            if not any(
                (discrepancy.steps, discrepancy.identity) == (old.steps, old.identity) for old in usual
            )
        ]

    def found(mutant: Mutant) -> bool:
        played = zip(sequences, _play(kernel, mutant.number, sequences), strict=True)
        discrepancies = [
            (steps, discrepancy) for steps, trace in played for discrepancy in news(steps, trace)
        ]
        for steps, discrepancy in discrepancies[:_MOST_TRIED]:
            if all(
                discrepancy in news(steps, again)
                for again in _play(kernel, mutant.number, [steps] * _REPEATS)
            ):
                print(f"found   {mutant.name}: {discrepancy.kind}, at `{discrepancy.steps[-1]}`", flush=True)
                return True
        print(f"missed  {mutant.name}", flush=True)
        return False

    with ThreadPoolExecutor(slots.cores()) as pool:
        return sum(pool.map(found, mutants))


def _play(kernel: str, number: int, sequences: Sequence[Steps]) -> list[Trace]:
    """A guest that broke gives empty traces, which differ from nothing."""
    with configuration(kernel, Trial("v2", 1, ()), number, {}) as path:
        loaded = config.load(path)
        player = Player(loaded, selection.select(loaded.hosts, ()), unwatched)
        traces = [seen.get("k", Trace(set(), [], [])) for seen in player.play(sequences)]
    for problem in player.problems.values():
        print(f"        mutant {number} gave {problem.verdict}: {problem.reason}", flush=True)
    return traces
