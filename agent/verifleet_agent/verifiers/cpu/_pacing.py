"""How fast a quota lets a process go, measured so that a busy host can only make it look slower."""

import os
import time

from verifleet_agent.kit import loads

# A small share of a long period. On a busy host a process cannot use up a larger one, and a quota that is
# too generous would pass.
A_QUARTER = "10000 40000"
# The last period's quota may be unspent, or spent at once, which is 4% of the time that is burnt.
MOST_OF_A_QUARTER = 27.5


def paced_share() -> float:
    """For a worker to call. In percent of a CPU."""
    loads.burn(0.02)  # uses up what was saved
    began, before = time.monotonic(), time.process_time()
    loads.burn(0.25)
    used = time.process_time() - before
    os.sched_yield()  # an overrun is paid back here, before the clock stops
    return round(100 * used / (time.monotonic() - began), 1)
