from types import SimpleNamespace

import pytest

from verifleet.lab import console
from verifleet.transports.lab import LabLink
from verifleet_agent.contract.messages import KernelReport

WARNING = "WARNING: CPU: 0 PID: 7 at mm/memcontrol.c:1 charge+0x1/0x2"


@pytest.fixture
def after_printing(tmp_path):
    """The faults that a job gets whose agent cannot read the kernel's log."""
    log = tmp_path / console.FILE
    log.write_text("[    1.000000] WARNING: from before the guest was reached\r\n")
    link = LabLink(SimpleNamespace(console=console.Console(tmp_path)), SimpleNamespace())

    def faults(text):
        with log.open("a", newline="") as file:
            file.write(text)
        return link.complete(KernelReport(None, None, None)).complaints

    return faults


def test_a_fault_that_is_half_printed_is_reported_once_and_whole(after_printing):
    assert after_printing(f"[    2.000000] {WARNING[:20]}") is None
    assert after_printing(f"{WARNING[20:]}\r\n") == [WARNING]
    assert after_printing("") is None
    assert after_printing(f"[    3.000000] {WARNING}\r\n") == [WARNING]


@pytest.mark.parametrize("ending", ["\r\n", ""])
def test_no_flood_hides_a_later_fault(after_printing, monkeypatch, ending):
    monkeypatch.setattr(console, "_MAX_BYTES", 1000)
    assert after_printing(f"chatter{ending}" * 1000 + f"\r\n[    2.000000] {WARNING}\r\n") == [WARNING]
