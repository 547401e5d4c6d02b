"""A table's columns as bin codes, made once for all of a forest's trees."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, frozen, offsets
from sortal.data.schema import Kind
from sortal.data.table import Cells, Table
from sortal.models.routing import NOMINAL, NUMERIC
from sortal.models.tree import column_kinds

MAX_BINS = 2**16 - 1

_CELLS_AT_ONCE = 1 << 15
_SHORT = 2_000
"""Up to this many rows, sorting columns together costs less than asking for each one's order."""


class Bins(NamedTuple):
    kinds: Ints
    first: Ints
    """Where each column's bins start in `lows` and `highs`, and where the last one's end."""
    lows: Floats
    highs: Floats
    codes: Ints
    """The dense columns, by rows."""
    indptr: Ints
    """The sparse columns, in CSC form with `indices` and `stored_codes`."""
    indices: Ints
    stored_codes: Ints
    zero_codes: Ints
    cells: Cells
    spreads: Floats
    """The standard deviation of each column that is to be part of sums; 0 for the others."""
    unseen: Ints
    """As in `Tree`. A nominal test lists its own levels, so only ordinal ones are needed."""


class _Coded(NamedTuple):
    """Some columns: their values' codes, their numbers of bins, and those bins' ends."""

    codes: Ints
    n_bins: Ints
    lows: Floats
    highs: Floats


def binned(table: Table, max_bins: int, *, for_sums: bool = False) -> Bins:
    """Every row must have weight."""
    kinds, codes = column_kinds(table.schema), np.empty(table.dense.shape, np.uint16)
    most = np.where(kinds == NOMINAL, MAX_BINS, max_bins)
    parts = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))]  # a text may have no words
    step = max(_CELLS_AT_ONCE // len(table), 1)
    for start in range(0, table.n_dense, step):
        columns = np.arange(start, min(start + step, table.n_dense))
        part = _dense_coded(table, columns, kinds[columns] == NOMINAL, most[columns])
        codes[columns] = part.codes.reshape(len(columns), -1)
        parts.append(part[1:])
    indptr, indices, stored = np.zeros(1), np.zeros(0), np.zeros(0, np.uint16)
    if table.n_dense < len(kinds):
        block = sparse.csc_array(table.block)
        part = _sparse_coded(block, table.weights, most[table.n_dense :])
        indptr, indices, stored = block.indptr, block.indices, part.codes
        parts.append(part[1:])
    n_bins, lows, highs = map(np.concatenate, zip(*parts, strict=True))
    spreads = np.zeros(len(kinds))
    for index in range(table.n_dense if for_sums else 0):
        if kinds[index] == NUMERIC and n_bins[index] > 2:
            spreads[index] = _spread(table.dense[index], table.weights)
    unseen = [
        (index, level)
        for index in table.schema.indices(Kind.ORDINAL)
        for level in np.flatnonzero(~table.level_weights(index).any(axis=1))
    ]
    return Bins(
        kinds,
        offsets(n_bins),
        lows,
        highs,
        codes,
        indptr.astype(np.int64),
        indices.astype(np.uint32),
        stored[: len(indices)],
        stored[len(indices) :],
        table.cells,
        spreads,
        frozen(np.array(unseen).reshape(-1, 2), np.int32),
    )


def _dense_coded(table: Table, columns: Ints, nominal: Ints, most: Ints) -> _Coded:
    values = table.dense[columns]
    for place in np.flatnonzero(nominal):
        _keep_commonest(values[place], table.weights)
    if len(table) <= _SHORT or nominal.any():
        order = values.argsort(axis=1)
    else:
        order = np.array([table.order(index) for index in columns.tolist()], np.intp)
    bounds = len(table) * np.arange(len(columns) + 1)
    weights = np.tile(table.weights, len(columns))
    return _coded(values.ravel(), weights, (order + bounds[:-1, None]).ravel(), bounds, most)


def _keep_commonest(levels: Floats, weights: Floats) -> None:
    """Make gaps of unseen levels, and of those past the MAX_BINS commonest."""
    levels[levels < 0] = np.nan
    if len(levels) > MAX_BINS:
        known = ~np.isnan(levels)
        totals = np.bincount(levels[known].astype(np.intp), weights[known])
        levels[np.isin(levels, np.argsort(-totals, kind="stable")[MAX_BINS:])] = np.nan


def _sparse_coded(block: sparse.csc_array, weights: Floats, most: Ints) -> _Coded:
    """The codes are those of the stored values, and then of each column's zero."""
    each, lengths = np.arange(block.shape[1]), np.diff(block.indptr)
    columns, stored = np.repeat(each, lengths), weights[block.indices]
    rest = np.maximum(weights.sum() - np.bincount(columns, stored, len(each)), 0)
    values = np.append(block.data, np.zeros(len(each)))
    order = np.lexsort((values, np.append(columns, each)))
    return _coded(values, np.append(stored, rest), order, offsets(lengths + 1), most)


def _coded(values: Floats, weights: Floats, order: Ints, bounds: Ints, most: Ints) -> _Coded:
    """`order` lists each column's values in turn, between its `bounds`, rising and gaps last."""
    ordered, heads = values.take(order), bounds[:-1]
    known = ~np.isnan(ordered)
    opens = np.append(True, ordered[1:] != ordered[:-1])
    opens[heads] = True
    opens &= known
    for column in np.flatnonzero(np.add.reduceat(opens, heads, dtype=np.intp) > most):
        run = slice(bounds[column], bounds[column + 1])
        _merge(opens[run], weights.take(order[run][known[run]]), most[column])
    opened = np.cumsum(opens)
    before = opened[heads] - opens[heads]
    codes = np.empty(len(values), np.uint16)
    codes[order] = (opened - np.repeat(before, np.diff(bounds))) * known
    closes = known & np.append(opens[1:] | ~known[1:], True)
    lows, highs = (np.insert(ordered[ends], before, 0.0) for ends in (opens, closes))
    return _Coded(codes, np.diff(before, append=opened[-1]) + 1, lows, highs)


def _merge(opens: Ints, weights: Floats, max_bins: int) -> None:
    """Leave quantiles that narrow towards both ends, where rare classes tend to lie."""
    starts = np.flatnonzero(opens)
    sums = np.add.reduceat(weights, starts)
    ends = np.cumsum(sums)
    slots = np.floor(np.arccos(1 - (2 * ends - sums) / ends[-1]) / np.pi * max_bins)
    opens[starts] = np.diff(slots.clip(0, max_bins - 1), prepend=-1) > 0


def _spread(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    values, weights = values[known], weights[known]
    unit = np.abs(values).max()  # so that no square overflows
    deviations = values / unit - np.average(values / unit, weights=weights)
    return max(float(unit * np.sqrt(np.average(deviations**2, weights=weights))), 1e-300)
