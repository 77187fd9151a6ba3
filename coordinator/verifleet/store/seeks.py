"""Queries that seek in an index once for each of many keys, and for each verdict.

The keys travel as one parameter, so there may be any number of them. A page asks the same of every row, and
building a statement costs more than running it, so each is built once.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from verifleet.results.observation import Mark
from verifleet.store.tables import NOT_A_CASE, attempts, runs
from verifleet_agent.contract.verdicts import Verdict

_a = attempts.c
_VERDICTS = tuple(Verdict)
# As text, so that all of a cell's come back as one value.
_MARK = (
    sa.cast(_a.id, sa.Text)
    + " "
    + sa.cast(_a.run_id, sa.Text)
    + sa.case((_a.imported, " imported"), else_="")
).label("mark")
# With + 0, neither database can prefer an index that is merely in the right order.
_RUN = _a.run_id + 0
# The conditions that a query may have, by the parameter that each takes.
_BOUNDS = {
    "last_attempt": _a.id <= sa.bindparam("last_attempt"),
    "last_run": sa.bindparam("last_run") >= _RUN,
    "after_run": sa.bindparam("after_run") < _RUN,
    "run_kind": sa.exists().where(runs.c.id == _a.run_id, runs.c.kind == sa.bindparam("run_kind")),
}


def _has(verdict: Verdict) -> sa.ColumnElement[bool]:
    """As a parameter, it would make SQLite plan the query anew each time, for the partial index."""
    return _a.verdict == sa.literal_column(f"'{verdict.value}'")


def given(keys: Iterable[Sequence[str]]) -> dict[str, str]:
    """The parameter that fills `table`."""
    return {"keys": json.dumps(list(keys))}


def given_names(names: Iterable[str]) -> dict[str, str]:
    return given([name] for name in names)


def table(is_sqlite: bool, width: int) -> tuple[sa.FromClause, list[sa.ColumnElement[str]]]:
    """The keys as rows of text, and their columns."""
    array = sa.bindparam("keys", type_=sa.Text)
    if is_sqlite:
        each = sa.func.json_each(array).table_valued("value")
        columns = (sa.func.json_extract(each.c.value, f"$[{n}]").label(f"key{n}") for n in range(width))
        # With an offset SQLite leaves the subquery as it is, and does not parse a key at every use.
        parsed = sa.select(*columns).offset(0).subquery()
        return parsed, list(parsed.c)
    keys = sa.func.json_array_elements(sa.cast(array, sa.JSON)).table_valued("value")
    return keys, [
        sa.func.json_extract_path_text(keys.c.value, sa.literal_column(f"'{n}'")) for n in range(width)
    ]


def distinct(column: sa.Column[str], *tests: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """Steps from each value to the next in an index, where DISTINCT would read all of it."""
    first = sa.select(column).where(*tests, column.is_not(None)).order_by(column).limit(1)
    steps = sa.select(first.scalar_subquery().label("value")).cte(recursive=True)
    following = first.where(column > steps.c.value).scalar_subquery()
    steps = steps.union_all(sa.select(following).where(steps.c.value.is_not(None)))
    return sa.select(steps).where(steps.c.value.is_not(None))


@cache
def newest(
    is_sqlite: bool, columns: tuple[str, ...], verdicts: tuple[Verdict, ...], *bounds: str
) -> sa.Select[Any]:
    """For each key, the id of its newest attempt with each verdict."""
    keys, values = table(is_sqlite, len(columns))
    matches = (_a[column] == value for column, value in zip(columns, values, strict=True))
    ids = sa.select(_a.id).where(*matches, *map(_BOUNDS.__getitem__, bounds), ~_a.imported).correlate(keys)
    if "digest" in columns:  # only whole verifiers have versions, and only they are in that index
        ids = ids.where(NOT_A_CASE)
    each = (ids.where(_has(verdict)).order_by(_a.id.desc()).limit(1) for verdict in verdicts)
    return sa.select(*(query.scalar_subquery() for query in each)).select_from(keys)


@cache
def marks(is_sqlite: bool, *bounds: str, newest_first: bool) -> sa.Select[Any]:
    """Each host, and for each verdict a listing of the first `most` of its attempts at `verifier`."""
    keys, (host,) = table(is_sqlite, 1)
    in_cell = (
        sa.select(_MARK)
        .where(_a.verifier == sa.bindparam("verifier"), _a.host == host, *map(_BOUNDS.__getitem__, bounds))
        .correlate(keys)
        .order_by(_a.id.desc() if newest_first else _a.id)
        .limit(sa.bindparam("most"))
    )
    each = (in_cell.where(_has(verdict)).subquery() for verdict in _VERDICTS)
    listed = (sa.select(sa.func.aggregate_strings(some.c.mark, ",")).scalar_subquery() for some in each)
    return sa.select(host, *listed).select_from(keys)


def read_marks(listings: Sequence[str | None]) -> list[Mark]:
    """Of one row of `marks`."""
    return [
        Mark(int(attempt), int(run), verdict, bool(imported))
        for verdict, listed in zip(_VERDICTS, listings, strict=True)
        if listed
        for attempt, run, *imported in map(str.split, listed.split(","))
    ]
