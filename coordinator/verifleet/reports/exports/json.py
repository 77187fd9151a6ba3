"""The matrix document, which `matrix.schema.json` describes."""

import json

from verifleet.reports.documents import matrix_document
from verifleet.reports.exports.sheet import Sheet
from verifleet.reports.waivers import waiver_document


def render(sheet: Sheet) -> str:
    document = matrix_document(sheet.matrix)
    for cell, described in zip(sheet.matrix.cells, document["cells"], strict=True):
        if waiver := sheet.waiver(cell):
            described["waiver"] = waiver_document(waiver)
    return json.dumps(document, indent=2) + "\n"
