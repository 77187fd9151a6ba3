from tests.support.records import NOON
from verifleet.changes.timeline import timelines
from verifleet.results.observation import Observation
from verifleet.results.records import Attempt, Run
from verifleet.results.result import Reading, Result
from verifleet.web.plots import BOTTOM, TOP, plots
from verifleet_agent.contract.verdicts import Verdict


def plots_of(*readings, verdict=Verdict.PASS):
    attempts = (
        Attempt(n, n, "v", "h", "d", Result(verdict, readings=(r,)), NOON) for n, r in enumerate(readings)
    )
    return plots(timelines(Observation(a, Run(a.run, "run", None, NOON, NOON)) for a in attempts))


def test_time_goes_right_and_larger_values_go_up():
    (plot,) = plots_of(*(Reading("peak", value) for value in (-10, 30, 10)))
    (line,) = plot.lines
    assert [point.y for point in line.points] == [BOTTOM, TOP, (BOTTOM + TOP) / 2]
    assert line.points[0].x < line.points[1].x < line.points[2].x
    assert (plot.low.value, plot.high.value) == (-10, 30)


def test_a_small_difference_looks_small():
    (plot,) = plots_of(Reading("peak", 1000), Reading("peak", 1003))
    low, high = plot.lines[0].points
    assert 0 < low.y - high.y < 0.01 * (BOTTOM - TOP)


def test_only_measured_numbers_in_one_unit_share_a_plot():
    odd = (None, True, "7", float("nan"), float("inf"), 10**400)
    assert plots_of(*(Reading("peak", value) for value in odd)) == []
    assert plots_of(Reading("peak", 1), verdict=Verdict.ERROR) == []
    assert len(plots_of(Reading("peak", 1, "bytes"), Reading("peak", 1, "pages"))) == 2
