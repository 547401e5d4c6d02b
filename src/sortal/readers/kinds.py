"""Deciding what kind a column is."""

import numpy as np

from sortal.arrays import Bools
from sortal.data.schema import Kind
from sortal.data.text import looks_like_text
from sortal.display import quoted
from sortal.readers.cells import Cells
from sortal.readers.dates import is_date
from sortal.readers.gaps import without_gaps
from sortal.readers.interpreter import Interpreter
from sortal.readers.numbers import ZERO_LED, is_number
from sortal.readers.sheet import Field


def infer_kind(reader: Interpreter, column: Field) -> Kind:
    """The kind that the file declares, or else the one that the values suggest."""
    if column.kind is not None:
        return column.kind
    if not isinstance(column.values, Cells):
        return Kind.DATE if column.values.dtype.kind == "M" else Kind.NUMERIC
    cells = column.values
    sample = cells.texts[:: len(cells.texts) // 100 + 1]
    if any(map(is_number, sample)):
        known, readings = reader.as_numbers(column)
        finite = np.isfinite(readings.values).any()
        if finite and _mostly(reader, column, known, readings.valid, "numbers"):
            return Kind.NOMINAL if _are_codes(reader, column, known) else Kind.NUMERIC
    if any(map(is_date, sample)):
        known, readings = reader.as_dates(column, False)
        # 2011-12 is a month only if no 2012-13 shows it to be a season.
        are_seasons = not readings.valid.all() and all(len(t) == 7 for t in known.texts)
        if not are_seasons and _mostly(reader, column, known, readings.valid, "dates"):
            return Kind.DATE
    if len(cells.texts) < 10 and not without_gaps(column, reader.options.missing).texts:
        return Kind.NUMERIC
    n_rows = max(int(cells.counts.sum()), cells.n_rows // 2)
    is_text = looks_like_text(cells.texts, n_rows * len(cells.texts) // cells.n_distinct)
    return Kind.TEXT if is_text else Kind.NOMINAL


def _mostly(reader: Interpreter, column: Field, cells: Cells, valid: Bools, things: str) -> bool:
    """Whether the cells that are not numbers, or dates, are few enough to be mistakes."""
    if valid.all():
        return bool(valid.any())
    n_valid, n_strays = cells.counts[valid].sum(), cells.counts[~valid].sum()
    n_values, n_spellings = valid.sum(), (~valid).sum()
    are_few = n_strays <= max(n_valid / 20, min(2, n_valid / 3))
    are_one_gap = n_spellings <= 2 and n_values > 20
    # 0, 1, 2 and "3+" are levels.
    are_levels = n_values <= min(10, n_valid / 3) and all(
        text.isdigit() for text, is_valid in zip(cells.texts, valid, strict=True) if is_valid
    )
    if (are_few or are_one_gap) and not are_levels:
        return True
    if n_valid >= n_strays:
        flag = "--numeric" if things == "numbers" else "--date"
        reader.notices.append(
            f"Column {quoted(column.name)} is nominal because of {reader.cite(cells, ~valid)}, "
            f"though most of its cells are {things}. Pass {flag} "
            f"{quoted(column.name)} to read the others as gaps."
        )
    return False


def _are_codes(reader: Interpreter, column: Field, cells: Cells) -> bool:
    if zero_led := next(filter(ZERO_LED.fullmatch, cells.texts), None):
        reason = f"a leading zero, as in {quoted(zero_led)}"
    else:
        long = [text for text in cells.texts if len(text) > 15 and text.isdecimal()]
        if len(set(map(float, long))) == len(long):
            return False
        reason = f"more digits than a number holds, as in {quoted(long[0])}"
    reader.notices.append(
        f"Column {quoted(column.name)} is nominal, since it has codes with {reason}. "
        f"Pass --numeric {quoted(column.name)} if they are quantities."
    )
    return True
