"""The spellings of a gap."""

from collections.abc import Sequence

from sortal.data.encoding import NUMERIC_GAPS
from sortal.readers.cells import Cells
from sortal.readers.sheet import Field

GAPS = NUMERIC_GAPS | {".", "--", "\u2013", "\u2014", "n.a.", "<na>", "nat", "\\n"}
"""Spellings of a gap among numbers or dates, in lower case."""


def without_gaps(column: Field, missing: Sequence[str], among_numbers: bool = False) -> Cells:
    """A column's cells, with the spellings of a gap emptied."""
    gaps = {token.lower() for token in missing}
    if among_numbers:
        gaps |= GAPS
    elif "?" not in column.levels:
        gaps.add("?")
    cells = column.cells
    if gaps.isdisjoint(map(str.lower, cells.texts)):
        return cells
    return cells.respelled([None if text.lower() in gaps else text for text in cells.texts])
