"""The exported file."""

import builtins
import keyword
from itertools import groupby

from sortal import __version__
from sortal.exporters.printing import indented
from sortal.exporters.program import Lowered, Names
from sortal.exporters.python import runtime
from sortal.exporters.python.printer import PythonPrinter, literal

_HEAD = f'''"""A classifier, written by Sortal {__version__}. It needs no package.

A row is a dict with a typed value for each name in COLUMNS: a number, a date, or a level spelled
exactly as in training. None is a gap, and any other spelling is an unseen level.
"""

from __future__ import annotations

import math
'''
_IMPORTS = {
    "word_weights": "import re\n",
    "read_date": "from datetime import datetime, timedelta, timezone\n",
    "read_": "from typing import Any\n",
}
_ENTRIES = '''def predict(row):
    """The class of one row."""
    return _score(row)[0]


def predict_proba(row):
    """The probability of each class for one row, as a dict."""
    return dict(zip(CLASSES, _score(row)[1]))'''
_COST_ENTRY = '''def expected_cost(row):
    """What the class that `predict` gives costs on average, for this row's amount."""
    return _score(row)[2]'''
_RESERVED = (
    *keyword.kwlist,
    *dir(builtins),
    *dir(runtime),
    *("row", "predict", "predict_proba", "expected_cost", "classes", "columns", "annotations"),
)


def write(lowered: Lowered) -> str:
    free = Names(_RESERVED)
    printer = PythonPrinter({each: free.new(each.name) for each in lowered.variables}, free)
    body = []
    for only_if, variables in groupby(lowered.variables, lambda variable: variable.only_if):
        lines = [line for v in variables for line in printer.assignment(printer.names[v], v.value)]
        body += lines if only_if is None else [f"if {printer.text(only_if)}:", *indented(lines)]
    body += printer.assignment(prediction := free.new("prediction"), lowered.prediction)
    results = [prediction, f"[{', '.join(map(printer.text, lowered.probabilities))}]"]
    entries = [_ENTRIES]
    if lowered.expected_cost is not None:
        results.append(printer.text(lowered.expected_cost))
        entries.append(_COST_ENTRY)
    body.append(f"return {', '.join(results)}")

    kinds = [f"{literal(column.name)}: '{column.kind}'," for column in lowered.columns]
    imports = (line for key, line in _IMPORTS.items() if any(key in h for h in printer.helpers))
    classes = f"CLASSES = {literal(list(lowered.schema.classes))}"
    blocks = [
        "\n".join([_HEAD + "".join(imports), classes, "COLUMNS = {", *indented(kinds), "}"]),
        *entries,
        *printer.functions,
        "\n".join(["def _score(row):", *indented(body)]),
        *printer.helpers.values(),
        *printer.tables,
    ]
    return "\n\n\n".join(blocks) + "\n"
