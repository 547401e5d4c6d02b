"""Texts that the readers would treat alike have one shape: say, amounts with a decimal comma."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sortal.arrays import Bools, Ints
from sortal.data.schema import Kind
from sortal.readers.dates import is_date, lacks_century, read_dates
from sortal.readers.numbers import ZERO_LED, StoredNumber, is_number, read_numbers
from sortal.readers.readings import Readings

_LONGEST_NUMBER = 15


class Shapes(NamedTuple):
    shapes: Ints
    is_value: Bools
    """Whether each text is a number, or a date."""
    extremes: list[int]
    """Where the least and the greatest value are."""


def likely_kind(texts: Sequence[str]) -> Kind:
    """For a column of words. Any numbers or dates in it may yet decide its kind."""
    sample = texts[:: len(texts) // 100 + 1]
    if any(map(is_number, sample)):
        return Kind.NUMERIC
    return Kind.DATE if any(map(is_date, sample)) else Kind.TEXT


def shapes_of(kind: Kind, texts: Sequence[str]) -> Shapes:
    shapes = np.zeros(len(texts), np.int64)
    if kind is Kind.NUMERIC:
        readings = read_numbers(texts)
        shapes += pd.factorize(np.array(readings.units, object))[0]
        traits = _number_traits(texts, readings)
    elif kind is Kind.DATE:
        readings = read_dates(texts)
        traits = _date_traits(texts, readings)
    else:
        return Shapes(shapes, np.zeros(len(texts), bool), [])
    for trait in *np.isnan(readings.values).T, readings.ambiguous, *traits:
        shapes = 2 * shapes + trait
    values = readings.either
    picks = (np.nanargmin, np.nanargmax) if readings.valid.any() else ()
    return Shapes(shapes, readings.valid, [int(pick(values)) for pick in picks])


def is_long(text: str) -> bool:
    """Whether it may have more digits than a float holds."""
    return len(text) > _LONGEST_NUMBER and text.isdecimal() and not isinstance(text, StoredNumber)


def are_codes(texts: Sequence[str]) -> list[Bools]:
    """By their length, and by a leading zero."""
    return [_each(is_long, texts), _each(ZERO_LED.fullmatch, texts)]


def _number_traits(texts: Sequence[str], readings: Readings) -> list[Bools]:
    values, size = readings.either, abs(readings.values[:, 0])
    are_whole = (np.rint(readings.values) == readings.values).T
    by_size = [values < 0, values == 0, size < 100, size < 1000, np.isinf(values)]
    return [*by_size, *are_whole, *are_codes(texts)]


def _date_traits(texts: Sequence[str], readings: Readings) -> list[Bools]:
    is_far, is_bare = readings.either > time.time() * 1e6, ~readings.valid
    is_far[is_far] = [lacks_century(texts[at]) for at in np.flatnonzero(is_far).tolist()]
    others = [texts[at] for at in np.flatnonzero(is_bare).tolist()]
    is_bare[is_bare] = read_dates(others, bare=True).valid
    may_be_season = np.fromiter(map(len, texts), np.intp, len(texts)) == len("2011-12")
    return [is_far, is_bare, may_be_season]


def _each(test: Callable[[str], object], texts: Sequence[str]) -> Bools:
    return np.fromiter(map(bool, map(test, texts)), bool, len(texts))
