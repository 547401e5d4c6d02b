"""The quick way through many rules: a compiled pass that adds up what each row reaches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints, frozen, offsets
from sortal.bits import population, trailing_zeros
from sortal.data.table import Cells, Table
from sortal.jit import inlined, lean_kernel
from sortal.models.condition import Condition
from sortal.models.routing import cell, total

_BLOCK = 512
_FEW = 24
"""The rows of a block are tested one by one once fewer than one in this many still match."""


class Premises(NamedTuple):
    """Rules as arrays, by condition."""

    ends: Ints
    """Where each rule's conditions start, and where the last rule's end."""
    column: Ints
    bounds: Floats
    """A value meets `low < value <= high`; of a set of levels, these are the outermost."""
    gap: Ints
    first_level: Ints
    """Where its flags start in `levels`; -1 if the bounds say it all."""
    levels: Ints


def premises_of(rules: Sequence[Sequence[Condition]]) -> Premises:
    conditions = [condition for rule in rules for condition in rule]
    bounds, first_level, flags = [], [], [False]
    for condition in conditions:
        low, high, start = condition.low, condition.high, -1
        if (levels := condition.levels) is not None:
            low, high = (min(levels) - 1, max(levels)) if levels else (0, 0)
            if len(wanted := set(levels)) < high - low:
                start = len(flags)
                flags += [level in wanted for level in range(min(levels), max(levels) + 1)]
        bounds.append((-np.inf if low is None else low, np.inf if high is None else high))
        first_level.append(start)
    return Premises(
        frozen(offsets(np.array([len(rule) for rule in rules], np.int64)), np.int64),
        frozen([condition.column for condition in conditions], np.int64),
        frozen(np.reshape(bounds, (-1, 2)), np.float64),
        frozen([condition.gap for condition in conditions], np.uint8),
        frozen(first_level, np.int64),
        frozen(flags, np.uint8),
    )


def summed(
    premises: Premises, ballots: Floats, table: Table, *, first: bool, scaled: bool
) -> Floats:
    """Rows by classes: the sum of the ballots of the rules that a row matches, or of the first.

    The last of the ballots is for the rows that match no rule. If `scaled`, each row sums to 1.
    """
    sums, masks = np.zeros((len(table), ballots.shape[1])), np.empty((3, _BLOCK), np.uint8)
    _add_ballots(premises, ballots, table.cells, first, scaled, sums, masks, masks.view(np.uint64))
    return sums


@lean_kernel
def _add_ballots(
    premises: Premises,
    ballots: Floats,
    cells: Cells,
    first: bool,
    scaled: bool,
    sums: Floats,
    masks: Ints,
    words: Ints,
) -> None:
    """The masks have a byte for each row of a block, and `words` shows them eight at a time."""
    n_rules, unmatched, mask, present = len(premises.ends) - 1, masks[0], masks[1], masks[2]
    for start in range(0, len(sums), _BLOCK):
        n_rows = n_unmatched = min(_BLOCK, len(sums) - start)
        n_words = (n_rows + 63) // 64 * 8
        for row in range(8 * n_words):
            unmatched[row] = present[row] = row < n_rows
        for rule in range(n_rules + 1):
            is_picky = first or rule == n_rules
            if is_picky and not n_unmatched:
                break
            for word in range(n_words):
                words[1, word] = words[0, word] if is_picky else words[2, word]
            test, end = premises.ends[rule], premises.ends[min(rule + 1, n_rules)]
            n_left = n_unmatched if is_picky else n_rows
            while (
                test < end and n_left * _FEW > n_rows and premises.column[test] < len(cells.dense)
            ):
                _narrow(premises, test, cells.dense[premises.column[test], start:], n_rows, mask)
                n_left, test = _count(words[1], n_words), test + 1
            for word in range(0, n_words if n_left else 0, 8):
                left = _interleaved(words[1], word)
                while left:
                    bit, at = int(np.int64(trailing_zeros(left))), test
                    left &= left - np.uint64(1)
                    place = 8 * (word + (bit & 7)) + (bit >> 3)
                    row = start + place
                    while at < end and _meets(premises, at, cell(cells, premises.column[at], row)):
                        at += 1
                    if at == end:
                        n_unmatched -= unmatched[place]
                        unmatched[place] = 0
                        for label in range(sums.shape[1]):
                            sums[row, label] += ballots[rule, label]
        for row in range(start, start + n_rows * scaled):
            whole = total(sums[row])
            for label in range(sums.shape[1]):
                sums[row, label] /= whole


@inlined
def _narrow(premises: Premises, test: int, values: Floats, n_rows: int, mask: Ints) -> None:
    """Unmask the rows that fail a condition. The usual case vectorises."""
    low, high = premises.bounds[test, 0], premises.bounds[test, 1]
    if premises.first_level[test] >= 0:
        for row in range(n_rows):
            mask[row] &= _meets(premises, test, values[row])
    elif premises.gap[test]:
        for row in range(n_rows):
            mask[row] &= not ((values[row] <= low) | (values[row] > high))
    else:
        for row in range(n_rows):
            mask[row] &= (values[row] > low) & (values[row] <= high)


@inlined
def _interleaved(words: Ints, first: int) -> np.uint64:
    """Eight words as one, so that the loop over its rows ends, mispredicted, an eighth as often."""
    bits = np.uint64(0)
    for word in range(8):
        bits |= words[first + word] << np.uint64(word)
    return bits


@inlined
def _count(words: Ints, n_words: int) -> int:
    count = 0
    for word in range(n_words):
        count += int(np.int64(population(words[word])))
    return count


@inlined
def _meets(premises: Premises, test: int, value: float) -> bool:
    low, first_level = premises.bounds[test, 0], premises.first_level[test]
    inside = (value > low) & (value <= premises.bounds[test, 1])
    if first_level >= 0:  # the flag at 0 is off, and spares a branch
        inside = premises.levels[int(first_level + value - low - 1 if inside else 0.0)] != 0
    return bool(inside | ((premises.gap[test] != 0) & (value != value)))
