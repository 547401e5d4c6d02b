"""How widely each column's numbers spread, and which columns are in one unit.

Dividing each column by its own range frees a learner from the columns' units. But it ruins a matrix
of words: a word that two texts have once would count for as much as the most telling one. Such a
matrix is known by its values, however it is stored, and its columns share one range.
"""

import numpy as np

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import Kind
from sortal.data.table import Table

_MOST_FILLED = 0.1
_LEAST_SHARING = 100
"""Fewer columns than this may be alike in size by chance."""
_MOST_QUARTILE_RATIO = 4
_MOST_RATIO = 10


def extremes(table: Table) -> tuple[Floats, Floats]:
    """Each column's least and greatest known value; 0 and 0 if it has none."""
    bounds = []
    for pick in (np.fmin, np.fmax):
        found = pick.reduce(table.dense, axis=1, initial=np.nan)
        if (block := table.block) is not None:
            rest = np.where(stored_cells(table)[table.n_dense :] < len(table), 0.0, np.nan)
            pick.at(rest, block.indices, block.data)
            found = np.concatenate([found, rest])
        bounds.append(np.where(np.isnan(found), 0.0, found))
    return bounds[0], bounds[1]


def stored_cells(table: Table) -> Ints:
    """For each column, how many of its cells the table holds."""
    counts = np.full(table.n_dense, len(table))
    if (block := table.block) is None:
        return counts
    return np.append(counts, np.bincount(block.indices, minlength=block.shape[1]))


def mostly_zeros(table: Table, columns: Ints) -> bool:
    """Whether over nine tenths of the cells of these columns are zero."""
    room = _MOST_FILLED * table.weights.sum() * len(columns)
    held = columns < table.n_dense
    for part in np.array_split(columns[held], 8):  # the first part settles it for most tables
        room -= (table.dense[part] != 0).sum(axis=0, dtype=np.int32) @ table.weights
        if room <= 0:
            return False
    if table.block is not None:
        room -= (table.weights @ (table.block != 0))[columns[~held] - table.n_dense].sum()
    return bool(room > 0)


def shared_ranges(table: Table, ranges: Floats) -> Floats:
    """The columns' ranges, with their median in place of each of those that are in one unit.

    Those are many columns of numbers, mostly zeros, whose other values are alike in size. A column
    keeps its own range if that leaves out zero, or if its size is far from the rest's.
    """
    if len(ranges) < _LEAST_SHARING:
        return ranges
    numbers = np.array(table.schema.indices(Kind.NUMERIC), np.intp)
    if not mostly_zeros(table, numbers):
        return ranges
    sizes, (lows, highs) = _sizes(table)[numbers], extremes(table)
    if not (is_used := sizes > 0).any():
        return ranges
    lower, usual, upper = np.quantile(np.log(sizes[is_used]), [0.25, 0.5, 0.75])
    with np.errstate(divide="ignore"):
        is_alike = np.abs(np.log(sizes) - usual) <= np.log(_MOST_RATIO)
    alike = numbers[is_alike & ((lows <= 0) & (highs >= 0))[numbers]]
    if upper - lower > np.log(_MOST_QUARTILE_RATIO) or not len(alike):
        return ranges
    shared = np.quantile(ranges[alike], 0.5, method="lower")
    # Indicators all have one range already, which tells nothing of a few counts beside them.
    if np.count_nonzero(ranges[alike] != shared) < _LEAST_SHARING:
        return ranges
    ranges = ranges.copy()
    ranges[alike] = ranges[numbers[~is_used]] = shared
    return ranges


def _sizes(table: Table) -> Floats:
    """Each column's mean size of the values that are neither zero nor a gap; 0 if it has none."""
    shares, sizes = table.weights / table.weights.sum(), np.fmax(np.abs(table.dense), 0)
    sums, filled = sizes @ shares, np.sign(sizes) @ shares
    if table.block is not None:
        block = abs(table.block)
        block.data = np.fmax(block.data, 0)
        sums, filled = np.append(sums, shares @ block), np.append(filled, shares @ block.sign())
    with np.errstate(over="ignore"):
        return np.asarray(np.minimum(sums / np.where(filled > 0, filled, 1), LARGEST))
