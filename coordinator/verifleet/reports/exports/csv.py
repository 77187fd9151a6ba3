"""A row for each cell, safe to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from verifleet.reports.documents import cell_document
from verifleet.reports.exports.sheet import Sheet
from verifleet.reports.streaming import batches
from verifleet.results.text import plain

_OF_CELL = ("verifier", "host", "verdict", "cause", "reason", "remedy", "readings", "units")
_OF_ATTEMPT = ("finished_at", "seconds", "imported", "digest")
_FACTS = ("kernel.release", "cgroup.mode", "swap.bytes")

# A spreadsheet set up for semicolons or tabs starts a new field after one, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def pieces(sheet: Sheet) -> Iterator[str]:
    for some in batches(_rows(sheet)):
        out = io.StringIO()
        csv.writer(out).writerows(some)
        yield out.getvalue()


def _rows(sheet: Sheet) -> Iterator[Iterable[str]]:
    run = sheet.matrix.run
    yield ("run", "subject", *_OF_CELL, "waiver", *_OF_ATTEMPT, *_FACTS, "doubt", "artifacts")
    for cell in sheet.matrix.cells:
        described = cell_document(cell)
        values = (
            run.id,
            run.subject,
            *(described[key] for key in _OF_CELL),
            sheet.waiver(cell),
            *(described[key] for key in _OF_ATTEMPT),
            *map(sheet.matrix.facts_of(cell).get, _FACTS),
            described["doubt"],
            described["artifacts"] or None,
        )
        yield map(_field, values)


def _field(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, dict | bool):
        # The escape keeps the field valid JSON, and leaves no place for a field to start.
        return json.dumps(value).replace(";", r"\u003b")
    return _defused(str(value))


@lru_cache(4096)
def _defused(text: str) -> str:
    return _FORMULA.sub(r"\1'", plain(text))
