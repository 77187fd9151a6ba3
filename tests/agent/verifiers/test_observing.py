"""Figures on a host that stalls, by a clock that the test winds."""

import math

import pytest

from verifleet_agent.kit import best_of, observing
from verifleet_agent.kit.endings import Inconclusive


class Host:
    """Until `calm_from`, each fifth look at the clock comes `stall` seconds late."""

    def __init__(self, monkeypatch, stall, calm_from=math.inf):
        self.now, self.looks, self.stall, self.calm_from = 0.0, 0, stall, calm_from
        monkeypatch.setattr(observing, "time", self)

    def monotonic(self):
        self.looks += 1
        self.sleep(self.stall if self.looks % 5 == 0 and self.now < self.calm_from else 0.001)
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize("stall", [0.001, 0.008])
def test_a_low_figure_stands_on_a_host_that_only_takes_turns(monkeypatch, stall):
    Host(monkeypatch, stall)
    assert best_of(iter([3, 5, 4, 2, 1]).__next__, 10) == 5


def test_a_low_figure_proves_nothing_on_a_host_that_keeps_stalling(monkeypatch):
    Host(monkeypatch, 0.04)
    with pytest.raises(Inconclusive, match="kept stalling"):
        best_of(lambda: 3, 10)


def test_a_figure_that_is_enough_stands_despite_stalls(monkeypatch):
    Host(monkeypatch, 0.04)
    assert best_of(iter([3, 12]).__next__, 10) == 12


def test_the_last_try_waits_for_the_stalls_to_end(monkeypatch):
    host = Host(monkeypatch, 0.04, calm_from=8)
    assert best_of(lambda: 12 if host.now > 8 else 3, 10) == 12
