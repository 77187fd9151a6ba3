"""The revisions between two ends, and which of them best divides the rest."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

# What lies between two revisions that cannot be measured is mostly as broken as they are.
_WORTH_BETWEEN_SKIPS = 0.25


@dataclass(frozen=True)
class History:
    good: str
    bad: str
    # What the newer end has and the older lacks, parents first. Some of their parents lie outside it.
    parents: Mapping[str, Sequence[str]]

    @classmethod
    def line(cls, good: str, bad: str, oldest_first: Sequence[str]) -> "History":
        return cls(good, bad, {child: [parent] for parent, child in pairwise(oldest_first)})

    @property
    def seeks_a_fix(self) -> bool:
        return self.good in self.parents

    @property
    def older(self) -> str:
        return self.bad if self.seeks_a_fix else self.good

    @property
    def newer(self) -> str:
        return self.good if self.seeks_a_fix else self.bad

    def reach(self, *revisions: str) -> set[str]:
        """These and their ancestors, as far as they lie between the ends."""
        reached: set[str] = set()
        waiting = list(revisions)
        while waiting:
            if (revision := waiting.pop()) in self.parents and revision not in reached:
                reached.add(revision)
                waiting += self.parents[revision]
        return reached

    def in_order(self, revisions: Collection[str]) -> list[str]:
        return [revision for revision in self.parents if revision in revisions]

    def middle(self, suspects: Collection[str], skipped: Collection[str]) -> str | None:
        """The suspect to measure next. The newest is known already, so None means that no other is left."""
        sizes = dict(self._sizes(suspects))
        marks = sorted({0, len(sizes), *(sizes[revision] for revision in skipped if revision in sizes)})

        def worth(revision: str) -> float:
            size = sizes[revision]
            at = bisect(marks, size)
            room = min(size - marks[at - 1], marks[at] - size)
            return room if at in (1, len(marks) - 1) else room * _WORTH_BETWEEN_SKIPS

        untried = (name for name, size in sizes.items() if size < len(sizes) and name not in skipped)
        return max(untried, key=worth, default=None)

    def _sizes(self, suspects: Collection[str]) -> Iterator[tuple[str, int]]:
        """How many suspects each one holds. A set of bits is dropped with its last child, to save memory."""
        ordered = self.in_order(suspects)
        children = Counter(parent for revision in ordered for parent in self.parents[revision])
        held: dict[str, int] = {}
        for position, revision in enumerate(ordered):
            bits = 1 << position
            for parent in self.parents[revision]:
                children[parent] -= 1
                bits |= held.get(parent, 0) if children[parent] else held.pop(parent, 0)
            held[revision] = bits
            yield revision, bits.bit_count()
