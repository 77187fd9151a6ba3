"""Seeded properties of the readers: up to 30 lines of noise, and trees of 3 levels with 4 cases in each."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.support.outcomes import judge, verdicts
from verifleet import protocols

WORDS = (
    *(
        "ok",
        "not ok",
        "1",
        "2",
        "1..1",
        "1..0",
        "#",
        "SKIP",
        "TIMEOUT",
        "KTAP version 1",
        "Bail out!",
        "---",
        "",
    ),
    *("a.c:1:", "TPASS:", "TFAIL:", "TCONF:", "Summary:", "passed", "failed"),
    *("{", "}", '"verdict":', '"PASS"', '"readings":', "[", ",", "null", "1e999", r'"\ud800"'),
)
noise = st.lists(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=6).map(" ".join), max_size=30
)
leaves = st.sampled_from(["PASS", "FAIL", "BLOCKED"])


def suites_of(cases):
    return st.lists(cases, min_size=1, max_size=4)


trees = suites_of(leaves | suites_of(leaves | suites_of(leaves)))
nestings = st.sampled_from(["  ", "    ", "# "])


def overall(tree):
    found = [tree] if isinstance(tree, str) else [overall(node) for node in tree]
    return next(verdict for verdict in ("FAIL", "PASS", "BLOCKED") if verdict in found)


def as_ktap(tree, nesting):
    yield from ("KTAP version 1", f"1..{len(tree)}")
    for number, node in enumerate(tree, 1):
        if isinstance(node, list):
            yield from (nesting + line for line in as_ktap(node, nesting))
        yield f"{'not ' * (overall(node) == 'FAIL')}ok {number} t{number}{' # SKIP' * (node == 'BLOCKED')}"


def rows(tree, prefix=""):
    for number, node in enumerate(tree, 1):
        yield f"{prefix}t{number}", overall(node)
        if isinstance(node, list):
            yield from rows(node, f"{prefix}t{number}/")


@given(
    st.sampled_from(protocols.NAMES), noise.map("\n".join) | st.binary(max_size=200), st.integers(-15, 255)
)
def test_any_output_gives_a_result_that_can_be_stored(protocol, output, status):
    found = judge(protocol, output, status)
    names = [name for name, _ in found.cases]
    assert len(set(names)) == len(names) and all(name and name.isprintable() for name in names)
    for result in (found.result, *(result for _, result in found.cases)):
        assert result.verdict == "PASS" or result.reason.encode()
    if found.result.verdict == "PASS":
        assert status >= 0 and not {"FAIL", "ERROR"} & set(verdicts(found)[1].values())


@given(trees, nestings)
def test_ktap_gives_back_the_tree_that_was_printed(tree, nesting):
    assert verdicts(judge("ktap", "\n".join(as_ktap(tree, nesting)))) == (overall(tree), dict(rows(tree)))


@given(trees, nestings, st.data())
def test_ktap_that_lacks_its_last_lines_is_an_error(tree, nesting, data):
    lines = list(as_ktap(tree, nesting))
    kept = lines[: data.draw(st.integers(0, len(lines) - 1))]
    assert judge("ktap", "\n".join(kept)).result.verdict == "ERROR"


@given(st.lists(leaves, min_size=1, max_size=20))
def test_ltp_gives_back_the_results_that_were_printed(results):
    kinds = {"PASS": "TPASS", "FAIL": "TFAIL", "BLOCKED": "TCONF"}
    text = "".join(f"t.c:{line}: {kinds[result]}: why\n" for line, result in enumerate(results))
    text += "Summary:\npassed {}\nfailed {}\nbroken 0\nskipped {}\n".format(*map(results.count, kinds))
    status = ("FAIL" in results) + 32 * ("BLOCKED" in results and "PASS" not in results)
    cases = {f"t.c:{line}": result for line, result in enumerate(results)}
    assert verdicts(judge("ltp", "", status, text)) == (overall(results), cases)


@given(
    st.dictionaries(st.text(max_size=8), st.integers(-(2**70), 2**70), max_size=8),
    st.sampled_from([None, 2]),
    st.lists(
        st.text(st.characters(exclude_characters="{\ufeff", exclude_categories=["Cs"]), max_size=20),
        max_size=4,
    ),
)
def test_json_readings_come_back_exactly_among_log_lines(readings, indent, logs):
    text = "\n".join([*logs, json.dumps({"verdict": "FAIL", "readings": readings}, indent=indent), *logs])
    result = judge("json", text, 1).result
    assert (result.verdict, {reading.name: reading.value for reading in result.readings}) == (
        "FAIL",
        readings,
    )
