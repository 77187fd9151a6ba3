"""The search. It knows revisions only by name, and learns of them only through `measure`.

One sight of the symptom makes a revision bad. Good is only ever probable, so it takes as many clean runs as
the symptom's rate demands: a few while searching, and many for each revision that the answer rests on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from math import prod

from verifleet.bisect import symptoms
from verifleet.bisect.history import History
from verifleet.bisect.symptoms import Outcome
from verifleet.errors import UsageError

# The chance that a bad revision is taken for good.
SEARCHING, CONFIRMING = 0.02, 0.001
LEAST_TO_CONFIRM = 10  # clean runs, in case the symptom is rarer there than at the bad end
# At the bad end: the sights that teach the symptom and its rate, the fewest that do, and the runs allowed.
SIGHTS, LEAST_SIGHTS, RUNS_FOR_SIGHTS = 5, 2, 40
UNMEASURED_RUNS = 3  # before a revision is skipped, and as many more for each run that passed
MOST_SKIPS_IN_A_ROW = 20
MOST_RUNS = 300


class Mark(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


@dataclass(frozen=True)
class Step:
    revision: str
    mark: Mark | None  # None while it needs more runs
    runs: int
    shown: int
    passed: int
    words: str


@dataclass(frozen=True)
class Conclusion:
    seeks_a_fix: bool
    symptoms: tuple[str, ...]
    rate: float  # of the runs at bad revisions, those that showed it
    candidates: tuple[str, ...]  # oldest first
    bounds: tuple[str, ...]  # the newest revisions that were measured to be from before the change
    doubt: str | None  # why it is not confirmed
    confidence: float  # that no revision which it takes for good is bad
    steps: tuple[Step, ...]
    reverted: Step | None = None  # the newer end without the culprit; None where no revert was tried

    @property
    def culprit(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None

    @property
    def confirmed(self) -> bool:
        return self.doubt is None


class WrongEnd(UsageError):
    """The good end is not good, or the bad end is not bad."""

    def __init__(self, step: Step) -> None:
        super().__init__(f"{step.revision} is not what it was called")
        self.step = step


class CulpritSearch:
    def __init__(
        self,
        history: History,
        measure: Callable[[str], Outcome],
        revert: Callable[[str], str | None] | None = None,
        earlier: Mapping[str, Sequence[Outcome]] | None = None,
        tell: Callable[[Step, int | None], None] = lambda step, suspects: None,
    ) -> None:
        """`revert` makes the newer end without a commit, or gives None. `tell` hears of each step."""
        self._history, self._measure, self._revert, self._tell = history, measure, revert, tell
        self._outcomes = {revision: list(outcomes) for revision, outcomes in (earlier or {}).items()}
        self._symptoms: tuple[str, ...] = ()
        self._cases: frozenset[str] = frozenset()
        self._before, self._after = (Mark.BAD, Mark.GOOD) if history.seeks_a_fix else (Mark.GOOD, Mark.BAD)

    def run(self) -> Conclusion:
        self._learn_the_symptom()
        while True:
            for end, wanted in ((self._history.good, Mark.GOOD), (self._history.bad, Mark.BAD)):
                if self._settle(end) is not wanted:
                    raise WrongEnd(self._step(end))
            if (suspects := self._narrow()) and (conclusion := self._confirm(suspects)):
                return conclusion

    def _learn_the_symptom(self) -> None:
        bad = self._history.bad
        outcomes = self._outcomes.setdefault(bad, [])
        while symptoms.usual(outcomes)[1] < SIGHTS and len(outcomes) < RUNS_FOR_SIGHTS:
            if not any(outcome.symptoms for outcome in outcomes) and self._step(bad).mark is Mark.SKIP:
                break
            outcomes.append(self._measure(bad))
        usual, sights = symptoms.usual(outcomes)
        if sights < LEAST_SIGHTS:
            raise WrongEnd(self._step(bad))
        self._symptoms, self._cases = usual, symptoms.cases_behind(usual, outcomes)
        self._tell(self._step(bad), None)

    def _suspects(self) -> list[str]:
        """By all that was measured so far, so that a revision whose mark changes corrects the search."""
        history = self._history
        if not (changed := self._marked(self._after)):
            return []
        return history.in_order(history.reach(changed[0]) - history.reach(*self._cleared(changed[0])))

    def _cleared(self, first: str) -> list[str]:
        """The revisions from before the change. One that holds `first` was taken for that by chance."""
        return [
            revision for revision in self._marked(self._before) if first not in self._history.reach(revision)
        ]

    def _marked(self, mark: Mark) -> list[str]:
        return [name for name in self._history.in_order(self._outcomes) if self._step(name).mark is mark]

    def _narrow(self) -> list[str]:
        skips = 0
        while (suspects := self._suspects()) and skips < MOST_SKIPS_IN_A_ROW:
            if not (middle := self._history.middle(set(suspects), self._marked(Mark.SKIP))):
                break
            skips = skips + 1 if self._settle(middle, suspects=len(suspects)) is Mark.SKIP else 0
        return suspects

    def _confirm(self, suspects: list[str]) -> Conclusion | None:
        """Makes sure of the revisions on both sides of the suspects. None if one of them turns."""
        history, newest = self._history, suspects[-1]
        if self._settle(newest, surely=True) is not self._after:
            return None
        if suspects[1:]:
            return self._enclosed(suspects, "the revisions that would tell them apart cannot be measured")
        if not history.parents[newest]:
            return self._conclusion(
                suspects, [], "it has no parent to measure; if the clone is shallow, deepen it"
            )
        parents = {parent: self._settle(parent, surely=True) for parent in history.parents[newest]}
        for parent, mark in parents.items():
            if mark is self._after and (parent in history.parents or parent == history.older):
                return None
            if mark is self._after:
                return self._conclusion(
                    [], [], f"{parent} is {mark} already, before the ends' histories part"
                )
        if Mark.SKIP in parents.values():
            return self._enclosed(suspects, "its parent cannot be measured")
        if not self._revert:
            return self._conclusion(suspects, list(parents))
        if not (without := self._revert(newest)):
            unmeasured = Step(history.newer, Mark.SKIP, 0, 0, 0, "the revert does not apply")
            return replace(self._conclusion(suspects, list(parents)), reverted=unmeasured)
        second_cause = f"the newer end is still {self._after} with it reverted, so there is a second cause"
        doubt = second_cause if self._settle(without, surely=True) is self._after else None
        return replace(self._conclusion(suspects, list(parents), doubt), reverted=self._step(without))

    def _enclosed(self, suspects: list[str], doubt: str) -> Conclusion | None:
        """The answer then rests on the newest revisions that cleared the others."""
        history = self._history
        cleared = self._cleared(suspects[-1])
        behind = history.reach(*(parent for revision in cleared for parent in history.parents[revision]))
        bounds = [revision for revision in cleared if revision not in behind]
        if any(parent not in history.parents for suspect in suspects for parent in history.parents[suspect]):
            bounds.append(history.older)
        if all(self._settle(bound, surely=True) is self._before for bound in bounds):
            return self._conclusion(suspects, bounds, doubt)
        return None

    def _conclusion(self, candidates: list[str], bounds: list[str], doubt: str | None = None) -> Conclusion:
        resting_on = [self._step(revision) for revision in (*candidates[-1:], *bounds)]
        shown, passed = self._at_bad_revisions()
        return Conclusion(
            self._history.seeks_a_fix,
            self._symptoms,
            shown / (shown + passed),
            tuple(candidates),
            tuple(bounds),
            doubt,
            prod(1 - self._miss(step.passed) for step in resting_on if not step.shown),
            tuple(map(self._step, self._outcomes)),
        )

    def _settle(self, revision: str, *, surely: bool = False, suspects: int | None = None) -> Mark:
        outcomes = self._outcomes.setdefault(revision, [])
        known = len(outcomes)
        while not (mark := self._step(revision, surely=surely).mark):
            outcomes.append(self._measure(revision))
        if len(outcomes) > known:
            self._tell(self._step(revision), suspects)
        return mark

    def _step(self, revision: str, *, surely: bool = False) -> Step:
        outcomes = self._outcomes[revision]
        shown, passed = self._count(outcomes)
        unmeasured = len(outcomes) - shown - passed
        is_hopeless = unmeasured >= UNMEASURED_RUNS * (passed + 1) or len(outcomes) >= MOST_RUNS
        mark = None
        if shown:
            mark = Mark.BAD
        elif is_hopeless or any(outcome.is_final for outcome in outcomes):
            mark = Mark.SKIP
        elif self._is_enough(passed, surely):
            mark = Mark.GOOD
        telling = [outcome for outcome in outcomes if self._shows(outcome)] or outcomes
        words = next((outcome.words for outcome in reversed(telling) if outcome.words), "")
        if not words and any(outcome.passed and not self._is_clean(outcome) for outcome in outcomes):
            words = f"it reports no case {min(self._cases)}"
        return Step(revision, mark, len(outcomes), shown, passed, words)

    def _is_enough(self, passed: int, surely: bool) -> bool:
        if surely:
            return passed >= LEAST_TO_CONFIRM and self._miss(passed) <= CONFIRMING
        return self._miss(passed) <= SEARCHING

    def _miss(self, clean_runs: int) -> float:
        """The chance of so many at a bad revision. Laplace's rule allows for a rate barely known."""
        shown, passed = self._at_bad_revisions()
        return prod((passed + 1 + run) / (shown + passed + 2 + run) for run in range(clean_runs))

    def _at_bad_revisions(self) -> tuple[int, int]:
        counts = [count for count in map(self._count, self._outcomes.values()) if count[0]]
        return sum(shown for shown, _ in counts), sum(passed for _, passed in counts)

    def _count(self, outcomes: Sequence[Outcome]) -> tuple[int, int]:
        return sum(map(self._shows, outcomes)), sum(map(self._is_clean, outcomes))

    def _is_clean(self, outcome: Outcome) -> bool:
        return outcome.passed and not (self._cases and self._cases.isdisjoint(outcome.cases))

    def _shows(self, outcome: Outcome) -> bool:
        return any(symptom in self._symptoms for symptom in outcome.symptoms)
