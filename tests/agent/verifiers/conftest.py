import pytest

from verifleet.lab import guests
from verifleet.lab.spec import GuestSpec


@pytest.fixture(scope="module")
def guest():
    """One guest for a whole file, so that a test can look at what a run has left in it.

    It is idle, or a test that starts another guest could wait for ever behind a kernel build.
    """
    with guests.running(GuestSpec("6.12", swap=True, disks=1), idle=True) as running:
        yield running
