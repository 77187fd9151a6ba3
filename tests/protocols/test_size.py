"""A log of any length gives the rows that it would give whole."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.outcomes import judge, verdicts
from verifleet_agent.contract.messages import MAX_CASES, MAX_OUTPUT_BYTES
from verifleet_agent.jobs.output import Capture

NOISE = b"# the kernel says many things that are no result\n"
LONG = NOISE * (MAX_OUTPUT_BYTES // len(NOISE))


def sifted(protocol, log, piece=1 << 16):
    capture = Capture()
    for start in range(0, len(log), piece):
        capture.add(log[start : start + piece])
    kept = capture.result()
    return judge(protocol, kept, stdout_dropped=capture.dropped, lost_results=capture.lost_results)


LINES = st.sampled_from([b"ok %d a", b"not ok %d b", b"ok %d c # SKIP none", b"[ 1.5] not ok %d d"])


@settings(max_examples=settings().max_examples // 15)  # each is some megabytes
@given(st.lists(st.tuples(LINES, st.integers(0, 9000)), min_size=1, max_size=6), st.integers(999, 1 << 17))
def test_sifting_changes_no_verdict(cases, piece):
    lines = [(line % number + b"\n", gap) for number, (line, gap) in enumerate(cases, 1)]
    plan = b"1..%d\n" % len(lines)
    log = plan + LONG + b"".join(line + NOISE * gap for line, gap in lines) + LONG
    whole = judge("ktap", plan + b"".join(line for line, _ in lines))
    assert verdicts(sifted("ktap", log, piece)) == verdicts(whole)


def test_past_the_limit_a_failure_is_kept_and_the_suite_is_no_pass():
    total = MAX_CASES + 5
    log = b"1..%d\n" % total + b"".join(b"ok %d\n" % n for n in range(1, total))
    own, cases = verdicts(sifted("ktap", log + b"not ok %d late\n" % total))
    assert (own, cases["late"], len(cases)) == ("ERROR", "FAIL", MAX_CASES + 1)


def test_the_one_failure_in_a_long_log_is_found_in_a_run_and_in_an_import(project):
    project.write("log", b"1..3\nok 1 a\n" + LONG * 10 + b"not ok 2 b\n# got 7\n" + LONG * 10 + b"ok 3 c\n")
    command = ["cat", str(project.folder / "log")]
    project.configure(verifiers={"t": {"command": command, "protocol": "ktap"}})
    for ran in (
        project("run", "t", "--json"),
        project("import", "log", "--verifier", "t", "--host", "ci", "--json"),
    ):
        found = {cell["verifier"]: cell["verdict"] for cell in ran.json["cells"]}
        assert found == {"t": "FAIL", "t/a": "PASS", "t/b": "FAIL", "t/c": "PASS"}
