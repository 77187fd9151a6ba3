"""Where to draw a verifier's readings over time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from msgspec import Struct

from verifleet.changes.timeline import Timeline
from verifleet.results.records import Attempt, Run
from verifleet.results.result import Reading

WIDTH, TOP, BOTTOM = 500, 18, 88
MOST_HOSTS, MOST_PLOTS = 24, 12
_MOST_TICKS = 5
_LARGEST = 1e300  # beyond it the arithmetic overflows

_Quantity = tuple[str, str | None]  # a reading's name and unit


class Point(Struct, frozen=True, gc=False):
    x: float
    y: float | None  # none where the attempt did not measure this reading
    attempt: Attempt
    reading: Reading | None


@dataclass(frozen=True, slots=True)
class Line:
    host: str
    points: tuple[Point, ...]

    @property
    def stretches(self) -> list[list[Point]]:
        """The runs of points that may be joined: nothing is drawn across a gap."""
        parts = groupby(self.points, key=lambda point: point.y is not None)
        return [points for measured, part in parts if measured and len(points := list(part)) > 1]


@dataclass(frozen=True)
class Plot:
    low: Reading  # the ends of the scale, which always includes zero
    high: Reading
    ticks: tuple[tuple[float, Run], ...]  # a few runs, and how far across they are
    lines: tuple[Line, ...]


def plots(timelines: Sequence[Timeline]) -> list[Plot]:
    """One for each numeric reading of a PASS or FAIL. Runs are evenly spaced; hosts sit side by side."""
    series: dict[_Quantity, dict[int, tuple[float, Reading]]] = defaultdict(dict)
    runs = {}
    for observation in (step.observation for timeline in timelines for step in timeline.steps):
        runs[observation.run.id] = observation.run
        for reading in observation.attempt.result.readings if observation.verdict.measured else ():
            value = reading.value
            if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _LARGEST:
                series[reading.name, reading.unit][observation.attempt.id] = value, reading
    in_order = [runs[id] for id in sorted(runs)]
    return [_plot(*each, timelines, in_order) for each in series.items()]


def _plot(
    quantity: _Quantity,
    samples: Mapping[int, tuple[float, Reading]],
    timelines: Sequence[Timeline],
    runs: Sequence[Run],
) -> Plot:
    values = [0, *(value for value, _ in samples.values())]
    low, high = min(values), max(values)
    slots = {run.id: slot for slot, run in enumerate(runs)}
    shown = [t for t in timelines if any(step.observation.attempt.id in samples for step in t.steps)]
    spread = 0.9 if len(runs) == 1 else 0.5

    def points(seat: int, timeline: Timeline) -> Iterator[Point]:
        for attempt in (step.observation.attempt for step in timeline.steps):
            across = slots[attempt.run] + 0.5 + spread * ((seat + 0.5) / len(shown) - 0.5)
            x = round(across * WIDTH / len(runs), 1)
            if attempt.id not in samples:
                yield Point(x, None, attempt, None)
                continue
            value, reading = samples[attempt.id]
            up = (value - low) / (high - low) if high > low else 0
            yield Point(x, round(BOTTOM - up * (BOTTOM - TOP), 1), attempt, reading)

    labelled = runs[:: -math.ceil(len(runs) / _MOST_TICKS)]
    name, unit = quantity
    return Plot(
        Reading(name, low, unit),
        Reading(name, high, unit),
        tuple(((slots[run.id] + 0.5) * WIDTH / len(runs), run) for run in labelled),
        tuple(Line(timeline.host, tuple(points(seat, timeline))) for seat, timeline in enumerate(shown)),
    )
