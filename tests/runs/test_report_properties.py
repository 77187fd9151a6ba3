"""Seeded properties of the readers of Go's events, JUnit, kirk's JSON and selftests."""

import contextlib
import json
from xml.etree import ElementTree

from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.outcomes import judge, verdicts
from verifleet.errors import UsageError
from verifleet.runs import reports

ENDINGS = st.sampled_from(["PASS", "FAIL", "BLOCKED"])
RESULTS = st.lists(ENDINGS, min_size=1, max_size=6)
PIECES = (
    *("<testsuite>", "</testsuite>", '<testcase name="a">', "</testcase>", "<failure/>", "<skipped/>", "&a;"),
    *('{"Action":"run","Test":"A"}', '{"Action":"pass","Test":"A"}', '{"Action":"fail"}', '{"Action":[]}'),
    *("1..1", "ok 1", "not ok 1", "a.c:1: TPASS: a", "a.c:2: TFAIL: b", "Summary:", "panic: ", "\n", "\n"),
)
# What a test might print: pieces of every format, so that each reader meets the others' syntax.
printed = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | printed,
    lambda inner: st.lists(inner, max_size=2),
)


def imported(data, piece=1 << 20):
    pieces = (data[start : start + piece] for start in range(0, len(data), piece))
    return reports.recognise(reports.load(pieces, "report"))


def overall(results):
    return next(verdict for verdict in ("ERROR", "FAIL", "PASS", "BLOCKED") if verdict in results)


def go_events(package, results, said):
    for number, result in enumerate(results):
        test = {"Package": package, "Test": f"Test{number}"}
        yield {"Action": "run", **test}
        yield {"Action": "output", **test, "Output": f"    a_test.go:1: {said}\n"}
        yield {"Action": {"PASS": "pass", "FAIL": "fail", "BLOCKED": "skip"}[result], **test}
    yield {"Action": "fail" if "FAIL" in results else "pass", "Package": package}


def as_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def as_junit(results, said, encoding):
    suite = ElementTree.Element("testsuite", failures=str(results.count("FAIL")))
    for number, result in enumerate(results):
        case = ElementTree.SubElement(suite, "testcase", classname="c", name=f"t{number}")
        ElementTree.SubElement(case, "system-out").text = "".join(filter(str.isprintable, said))
        if result != "PASS":
            ElementTree.SubElement(case, "failure" if result == "FAIL" else "skipped", message="why")
    return ElementTree.tostring(suite, encoding)


@given(RESULTS, RESULTS, printed, st.randoms())
def test_go_packages_give_their_rows_however_they_interleave(first, second, said, random):
    packages = {"a": first, "b": second}
    streams = {name: list(go_events(name, results, said)) for name, results in packages.items()}
    turns = [name for name, events in streams.items() for _ in events]
    random.shuffle(turns)
    found = judge("gotest", as_lines(streams[name].pop(0) for name in turns), int("FAIL" in first + second))
    rows = {f"{name}.Test{n}": result for name in packages for n, result in enumerate(packages[name])}
    assert verdicts(found) == (overall(first + second), rows)


@given(RESULTS, st.data())
def test_go_events_that_are_cut_anywhere_are_never_green(results, data):
    text = as_lines(go_events("a", results, "hello")).rstrip()
    found = judge("gotest", text[: data.draw(st.integers(0, len(text) - 1))])
    assert found.result.verdict == "ERROR" or found.result.unfinished


@given(RESULTS, printed, st.sampled_from(["utf-8", "utf-16", "us-ascii"]), st.integers(20, 200))
def test_junit_gives_back_its_cases_whatever_they_printed(results, said, encoding, piece):
    protocol, found = imported(as_junit(results, said, encoding), piece)
    rows = {f"c.t{number}": result for number, result in enumerate(results)}
    assert (protocol, verdicts(found)) == ("junit", (overall(results), rows))


@given(RESULTS, st.data())
def test_junit_that_is_cut_anywhere_is_refused(results, data):
    whole = as_junit(results, "hello", "utf-8")
    with contextlib.suppress(UsageError):
        assert imported(whole[: data.draw(st.integers(0, len(whole) - 1))]) is None


@given(
    st.sampled_from(["pass", "fail", "conf", "brok"]) | anything,
    st.dictionaries(st.sampled_from(["log", "retval", "failed", "broken", "warnings"]), anything),
)
@example("pass", {"retval": [float("inf")]})
def test_kirks_entry_is_a_pass_only_if_kirk_says_so_and_counts_no_trouble(status, test):
    found = imported(json.dumps({"results": [{"test_fqn": "t", "status": status, "test": test}]}).encode())
    if found and found[1].result.verdict == "PASS":
        assert (found[0], status) == ("kirk", "pass")
        assert not any(map(test.get, ("failed", "broken", "warnings")))


@given(printed, printed, st.integers(0, 255))
def test_a_selftest_passes_only_with_an_exit_code_that_allows_it(output, errors, status):
    found = judge("kselftest", output, status, errors)
    assert found.result.verdict != "PASS" or (status in (0, 2) and not found.has_failures)


@given(printed.map(lambda text: text.encode(errors="replace")) | st.binary(max_size=100))
def test_any_file_is_read_or_refused_and_is_green_only_for_a_case_that_passed(data):
    with contextlib.suppress(UsageError):
        if (found := imported(data)) and found[1].result.verdict == "PASS":
            assert "PASS" in verdicts(found[1])[1].values() and not found[1].has_failures
