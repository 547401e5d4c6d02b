"""The values worth trying in one of the user's columns, nearest first.

A model's cuts divide a column of numbers into stretches within which no test changes. So one
value from each stretch will do: the nearest one that a person would type.
"""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from sortal.arrays import Floats
from sortal.data.schema import LEVELLED, Column, Kind

_DIGITS = 4
"""The significant digits of a new value, unless it is whole or its stretch needs more."""
_DAY, _YEAR = 86_400, 365 * 86_400
_DATE_UNITS = _DAY, 3600, 60, 1, Decimal("0.001"), Decimal("0.000001")
_WIDE = Context(prec=700)  # any float over any other


def choices(column: Column, value: float, cuts: Sequence[float]) -> tuple[Floats, Floats]:
    """The value itself and then the others, each with how far it is.

    A distance is above 0 and at most 1. It is 1 more for a value with more decimals than the column
    seems to have, which only a narrow stretch needs: an age of 38.5 is a last resort.
    """
    ties = None
    if column.kind in LEVELLED:
        others = np.setdiff1d(np.arange(len(column.levels)), [*column.unseen, value]) * 1.0
        is_ranked = column.kind is Kind.ORDINAL and value >= 0
        distances = np.abs(others - value) / len(column.levels) if is_ranked else others * 0 + 1
    else:
        cuts = sorted({cut for cut in cuts if math.isfinite(cut)})
        others, is_fine = np.array([*_typed(column, value, cuts)]).reshape(-1, 2).T
        if math.isnan(value) or not cuts:
            distances = np.ones(len(others))
        else:
            scale = max(abs(value) / 2, cuts[-1] / 2 - cuts[0] / 2) or 0.5
            steps = np.abs(others / 2 - value / 2)
            with np.errstate(over="ignore", divide="ignore"):
                distances = 1 / (1 + (_YEAR / 2 if column.kind is Kind.DATE else scale) / steps)
        distances += is_fine
        if math.isnan(value):  # all are as far, and a middling one is the likeliest to be true
            ties = np.abs(np.arange(len(others)) - (len(others) - 1) / 2)
    order = np.lexsort((np.zeros(len(others)) if ties is None else ties, distances))
    return np.append(value, others[order]), np.append(0, distances[order])


def _typed(column: Column, value: float, cuts: Sequence[float]) -> Iterator[tuple[float, bool]]:
    """A value in each stretch `low < x <= high` but its own, and whether it is unusually fine."""
    places = _places(value, cuts) if column.kind is Kind.NUMERIC else 0
    in_days = column.kind is Kind.DATE and not value % _DAY > 0
    usual = Decimal(_DAY) if in_days else Decimal(1).scaleb(-places)
    for low, high in zip([-math.inf, *cuts], [*cuts, math.inf], strict=True):
        if not cuts or low < value <= high:
            continue
        from_above = high < value if not math.isnan(value) else high < math.inf
        edge = Decimal(repr(high if from_above else low))
        for unit in _units(column, value, edge, places):
            below = _WIDE.divide(edge, unit).to_integral_value(ROUND_FLOOR)
            typed = float(_WIDE.multiply(_WIDE.add(below, int(not from_above)), unit))
            if low < typed <= high and math.isfinite(typed):
                yield typed + 0.0, unit < usual
                break


def _units(column: Column, value: float, edge: Decimal, places: int) -> Iterator[Decimal]:
    """The steps of ever finer grids."""
    if column.kind is Kind.WORD:
        yield Decimal(1)
    elif column.kind is Kind.DATE:
        yield from map(Decimal, _DATE_UNITS[3 * (value % _DAY > 0) :])
    else:
        size = (edge or Decimal(repr(0.0 if math.isnan(value) else value))).adjusted()
        first = min(places, max(_DIGITS - 1 - size, 0)) if size < 15 else _DIGITS - 1 - size
        yield from (Decimal(1).scaleb(-n) for n in range(first, max(18 - size, first + 1)))


def _places(value: float, cuts: Sequence[float]) -> int:
    """The decimals that the column seems to have. A cut that ends in 5 may be a midpoint."""
    most = 0
    for at, number in enumerate([value, *cuts]):
        if not math.isnan(number):
            _, digits, exponent = Decimal(f"{number:.14g}").normalize().as_tuple()
            most = max(most, -int(exponent) - (at > 0 and digits[-1] == 5))
    return most
