"""The kit as an author meets it, where no cgroup is needed."""

import pytest

from tests.support.kit import kit_verifier
from tests.support.project import Project

BODIES = {
    "passes": "trial.expect_range('n', 5, 'bytes', least=5, most=5)",
    "fails": "trial.expect_range('n', 5, 'bytes', least=6); trial.expect_range('m', 5, most=4)",
    "checks-nothing": "trial.record('n', 1); trial.expect_range('m', 1)",
    "no-stimulus": "trial.expect(True, ''); trial.require(False, 'nothing was charged')",
    "blocked": "trial.record('n', 1); raise Blocked('no device', 'Attach one')",
    "fails-then-blocked": "trial.expect(False, 'it broke'); raise Blocked('no device')",
    "crashes": "trial.spawn(); 1 / 0",
    "exits": "raise SystemExit(0)",
    "prints": "print('half a line', end=''); trial.expect(True, '')",
    "no-scratch": "trial.scratch",
    "workers": """
        worker = trial.spawn()
        trial.expect_equal('own_function', worker.call(double, 21), 42)
        trial.expect_equal('errno', attempt(worker.call, os.rmdir, '/absent'), 'ENOENT')
        before = worker.resident
        worker.call(loads.touch, LIGHT_LOAD)
        trial.expect_range('touched', worker.resident - before, least=LIGHT_LOAD - SLACK)
        worker.call(loads.release)
        trial.expect_range('released', worker.resident - before, most=SLACK)
        worker.call(loads.fork_sleeper)
        worker.call(loads.fork_orphan)
        trial.expect_equal('fate', worker.fate(os.kill, worker.pid, 9), 'killed')
        trial.expect_equal('fate_again', worker.fate(), 'killed')
    """,
    "only-slow": """
        from verifleet_agent.kit import workload
        workload.eventually = lambda condition: eventually(condition, 0.2)
        worker = trial.spawn()
        worker.start(loads.sleep_forever)
        trial.expect_equal('held_back', worker.gets_held(), True)
    """,
    "worker-exits": "trial.expect(trial.spawn().fate(os._exit, 9) == 'killed', '')",
    "pipe": """
        reader, writer = os.pipe()
        trial.spawn()
        os.close(writer)
        trial.expect(os.read(reader, 1) == b'', '')
    """,
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("kit")).configure()
    for name, body in BODIES.items():
        project.write(f"all/{name}.py", kit_verifier(body, "def double(n): return 2 * n"))
    return {name: cell for (name, _), cell in project("run", "all", "--json").cells.items()}


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("passes", "PASS", None),
        ("prints", "PASS", None),
        ("workers", "PASS", None),
        ("pipe", "PASS", None),
        ("fails", "FAIL", "n is 5 bytes, below 6; m is 5, above 4"),
        ("fails-then-blocked", "FAIL", "it broke"),
        ("only-slow", "FAIL", "held_back"),
        ("blocked", "BLOCKED", "no device"),
        ("checks-nothing", "ERROR", "checked nothing"),
        ("no-stimulus", "ERROR", "nothing was charged"),
        ("crashes", "ERROR", "ZeroDivisionError"),
        ("exits", "ERROR", "no JSON verdict"),
        ("no-scratch", "ERROR", "scratch=False"),
        ("worker-exits", "ERROR", "a worker ended"),
    ],
)
def test_each_ending_has_its_verdict_and_leaves_no_process(cells, name, verdict, reason):
    cell = cells[name]
    assert cell["verdict"] == verdict, cell
    assert reason in cell["reason"] if reason else cell["reason"] is None
    assert not any("left processes" in note for note in cell["notes"])


def test_readings_keep_their_units_and_are_null_when_blocked(cells):
    assert (cells["passes"]["readings"], cells["passes"]["units"]) == ({"n": 5}, {"n": "bytes"})
    assert (cells["blocked"]["readings"], cells["blocked"]["remedy"]) == ({"n": None}, "Attach one")
