import sqlite3
from contextlib import closing, suppress

import pytest

from tests.support.project import FAILS
from tests.support.waiting import wait_until

pytestmark = pytest.mark.lab


def test_resume_beside_a_live_lab_run_waits_for_it_and_keeps_its_fail(project):
    project.configure({"k": {"transport": "lab", "kernel": "6.12"}})
    running = project.start("run", project.script("slow.sh", f"sleep 20; {FAILS}"), "--json")

    def was_sent():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db")) as db,
        ):
            return db.execute("SELECT journal FROM attempts").fetchall() not in ([], [(None,)])

    wait_until(was_sent, "the job to be sent", seconds=800)
    for ran in (project("resume", "--json"), project.finish(running)):
        assert [(c["verdict"], c["attempt_count"]) for c in ran.cells.values()] == [("FAIL", 1)]
