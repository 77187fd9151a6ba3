"""Figures on a host that stalls."""

import ctypes
import functools
import time

import pytest

from verifleet_agent.kit import best_of, best_of_each, observing, unstalled
from verifleet_agent.kit.endings import Inconclusive


def stalled(figure):
    ctypes.PyDLL(None).usleep(100_000)  # keeps the interpreter's lock, so every thread stands still
    return figure


def steady(figure):
    time.sleep(0.1)
    return figure


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(observing, "eventually", functools.partial(observing.eventually, seconds=0.3))


def test_a_stalled_measurement_is_made_again():
    tries = iter([1, 2])
    assert unstalled(lambda: stalled("too low") if next(tries, None) else steady("true")) == "true"


def test_nothing_is_measured_on_a_host_that_keeps_stalling(impatient):
    with pytest.raises(Inconclusive, match="kept stalling"):
        unstalled(lambda: stalled(3))


def test_a_low_figure_stands_on_a_steady_host():
    figures = iter([3, 5, 4, 2])
    assert best_of(lambda: steady(next(figures, 1)), 10) == 5


def test_a_low_figure_proves_nothing_on_a_host_that_keeps_stalling(impatient):
    with pytest.raises(Inconclusive, match="kept stalling"):
        best_of(lambda: stalled(3), 10)


def test_a_figure_that_is_enough_stands_despite_stalls(impatient):
    figures = iter([3, 12])
    assert best_of(lambda: stalled(next(figures)), 10) == 12


def test_stalls_cannot_bring_a_capped_figure_within_its_bounds():
    tries = iter([1])
    assert best_of(lambda: stalled(12) if next(tries, None) else steady(30), 10, capped=True) == 30


def test_figures_measured_together_are_tried_until_all_are_enough_and_each_keeps_its_best():
    tries = iter([(12, 1), (3, 30), (10, 20), (99, 99)])
    assert best_of_each(lambda: next(tries), (10, 20)) == [12, 30]
