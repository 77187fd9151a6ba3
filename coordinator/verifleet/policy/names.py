"""The globs by which a policy names rows."""

import re
from fnmatch import fnmatchcase


def matches_case(case: str, glob: str) -> bool:
    """Brackets are text here: pytest and others put a case's parameters in them."""
    return fnmatchcase(case, _with_plain_brackets(glob))


def matches_row(row: str, glob: str) -> bool:
    """A row is VERIFIER or SUITE/CASE."""
    if "/" not in row:
        return row == glob or fnmatchcase(row, glob)
    suite, slash, case = glob.partition("/")
    return matches_case(row, glob) or (
        bool(slash) and fnmatchcase(row, f"{suite}/{_with_plain_brackets(case)}")
    )


def _with_plain_brackets(glob: str) -> str:
    return glob.replace("[", "[[]")


def parents(row: str) -> list[str]:
    """The rows that a case may lie below, its suite's first."""
    return [row[: slash.start()] for slash in re.finditer("/", row)]
