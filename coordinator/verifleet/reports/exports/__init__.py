"""A run in the formats that other tools read. In none of them does an unmeasured cell read as a pass."""

import importlib

from verifleet.reports.exports.sheet import Sheet

# Each has a module here with a function `render`.
SUFFIXES = {
    "json": ".json",
    "markdown": ".md",
    "csv": ".csv",
    "junit": ".xml",
    "ktap": ".ktap",
    "kcidb": ".kcidb.json",
}

__all__ = ["SUFFIXES", "Sheet", "render"]


def render(format: str, sheet: Sheet) -> str:
    text: str = importlib.import_module(f"{__name__}.{format}").render(sheet)
    return text
