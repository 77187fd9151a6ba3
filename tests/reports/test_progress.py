"""Progress where there is no terminal."""

import io
import queue
import re

from verifleet.reports.progress import plain_progress
from verifleet_agent.contract.verdicts import Verdict


def test_plain_lines_say_how_far_a_run_is_even_while_nothing_changes(monkeypatch):
    written = queue.Queue()

    class Log(io.StringIO):
        def write(self, text):
            written.put(text)

    monkeypatch.setattr("sys.stderr", Log())
    with plain_progress(4, seconds=0.01) as progress:
        assert re.fullmatch(r"verifleet: 0 of 4 cells after \d+:\d\d", written.get())
        progress.settled("a", [Verdict.PASS, Verdict.FAIL, None])
        lines = (line for line in iter(written.get, None) if "FAIL" in line)
        for line in next(lines), next(lines):
            assert re.fullmatch(r"verifleet: 2 of 3 cells after \d+:\d\d: 1 PASS, 1 FAIL", line)
