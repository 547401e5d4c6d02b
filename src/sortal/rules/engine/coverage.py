"""The training rows that rules cover, as lists and as bit sets."""

import math
from collections.abc import Sequence

import numpy as np

from sortal.arrays import Bools, Floats, Ints, frozen
from sortal.bits import trailing_zeros
from sortal.data.table import Table
from sortal.jit import lean_kernel
from sortal.models.rules import Rule


def weighted_rows(signed: Floats) -> Ints:
    return np.flatnonzero(signed != 0)


def narrowed(rows: Ints, rule: Rule, table: Table) -> Ints:
    """`matching`, compiled, for conditions that are each one range of a column's known values."""
    for condition in rule:
        low, high = condition.low, condition.high
        if condition.levels:
            low, high = condition.levels[0] - 1, condition.levels[-1]
        rows = within(rows, table, condition.column, low, high)
    return rows


def remove_covered(signed: Floats, rule: Rule, table: Table) -> None:
    """Set to 0 the weights of the rows that a rule covers."""
    signed[narrowed(weighted_rows(signed), rule, table)] = 0


def within(rows: Ints, table: Table, column: int, low: float | None, high: float | None) -> Ints:
    """The rows with `low < value <= high`."""
    kept = np.empty(len(rows), np.int64)
    bounds = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    return kept[: _within(rows, frozen(table.values(column)), *bounds, kept)]


def cover(rule: Rule, table: Table, rows: Ints) -> Ints:
    """The bit set of those of some rows that match a rule."""
    mask = np.zeros(len(table), bool)
    mask[narrowed(rows, rule, table)] = True
    return bit_set(mask)


def bit_set(mask: Bools) -> Ints:
    octets = np.zeros(-(-len(mask) // 64) * 8, np.uint8)
    octets[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return octets.view("<i8").astype(np.int64, copy=False)


def members(bits: Ints, n_rows: int) -> Bools:
    """A bit set as a mask."""
    octets = bits.astype("<i8", copy=False).view(np.uint8)
    return np.unpackbits(octets, count=n_rows, bitorder="little").view(bool)


def first_match_counts(covers: Sequence[Ints], rows: Ints, signed: Floats) -> Floats:
    """Rules by p and n: the weight that each takes from a bit set of rows, one after another."""
    counts, left = np.empty((len(covers), 2)), rows.copy()
    for index, bits in enumerate(covers):
        counts[index] = _take(bits, left, signed)
    return counts


@lean_kernel
def signed_totals(signed: Floats, rows: Ints) -> tuple[float, float]:
    """The positive and the negative weight of some rows."""
    p = n = 0.0
    for row in rows:
        weight = signed[np.uintp(row)]
        p += max(weight, 0.0)
        n += max(-weight, 0.0)
    return p, n


@lean_kernel
def _within(rows: Ints, values: Floats, low: float, high: float, kept: Ints) -> int:
    size = 0
    for row in rows:
        value = values[np.uintp(row)]
        kept[np.uintp(size)] = row  # always: a branch here would be a coin toss
        size += (value > low) & (value <= high)
    return size


@lean_kernel
def _take(bits: Ints, left: Ints, signed: Floats) -> tuple[float, float]:
    p = n = 0.0
    for index in range(len(bits)):
        word = bits[index] & left[index]
        left[index] ^= word
        while word:
            weight = signed[64 * index + trailing_zeros(word)]
            p += max(weight, 0.0)
            n += max(-weight, 0.0)
            word &= word - 1
    return p, n
