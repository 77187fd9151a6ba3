"""The matrix document, which `matrix.schema.json` describes."""

from collections.abc import Iterator

from verifleet.reports.documents import matrix_document
from verifleet.reports.exports.sheet import Sheet
from verifleet.reports.streaming import json_pieces
from verifleet.reports.waivers import waiver_document


def pieces(sheet: Sheet) -> Iterator[str]:
    document = matrix_document(sheet.matrix, iter)
    cells = (
        {**described, "waiver": waiver_document(waiver)} if (waiver := sheet.waiver(cell)) else described
        for cell, described in zip(sheet.matrix.cells, document["cells"], strict=True)
    )
    return json_pieces({**document, "cells": cells})
