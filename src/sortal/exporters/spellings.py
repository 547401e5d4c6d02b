"""The numbers and Booleans by which a program may name a column's levels."""

import re

from sortal.data.schema import Column
from sortal.data.spelling import Matcher
from sortal.display import exact

_WHOLE = re.compile("-?(0|[1-9][0-9]*)")
_DECIMAL = re.compile(rf"{_WHOLE.pattern}(\.[0-9]+)?")
_TRUTHS = ("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n")


def has_whole_levels(column: Column) -> bool:
    """Whether all its levels are whole numbers, which a column of floats spells with `.0`."""
    return bool(column.levels) and all(map(_WHOLE.fullmatch, column.levels))


def truth_levels(column: Column) -> tuple[str, str] | None:
    """The levels that a Boolean names, true first. Loaders make one of yes and no unasked."""
    spelled = {level.lower(): level for level in column.levels}
    # SQLite's Booleans are 1 and 0, which must name themselves wherever either is a level.
    pairs = [("1", "0")] if spelled.keys() & {"1", "0"} else _TRUTHS
    return next(((spelled[a], spelled[b]) for a, b in pairs if spelled.keys() >= {a, b}), None)


def aliases(column: Column) -> dict[str, str]:
    """Otherwise, how programs spell a number or a truth value that is one of its levels."""
    find, levels = Matcher(column.levels).find, set(column.levels)
    numbers = () if has_whole_levels(column) else filter(_DECIMAL.fullmatch, column.levels)
    others = [spelling for n in numbers for spelling in (repr(float(n)), exact(float(n)))]
    found = ((text, find(text)) for text in (*others, "true", "false", "True", "False"))
    return {text: column.levels[at] for text, at in found if at is not None and text not in levels}
