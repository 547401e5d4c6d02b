"""Weighted summaries of columns, dense or sparse, that neither overflow nor lose a last digit."""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.distances.spreads import extremes
from sortal.jit import kernel


class Moments(NamedTuple):
    """Arrays of columns by groups. A group with no known value has mean 0 and deviation 0."""

    weights: Floats
    means: Floats
    deviations: Floats


def moments(table: Table, *, by_class: bool = False) -> Moments:
    """The weight, mean and standard deviation of each column's known values."""
    n_groups, weights = table.n_classes if by_class else 1, table.weights.copy()
    groups = table.labels.astype(np.intp) if by_class else np.zeros(len(table), np.intp)
    low, high = extremes(table)
    # Dividing by a power of two is exact, and keeps squares in range.
    scales = np.ldexp(1.0, np.frexp(np.maximum(-low, high))[1] - 1)
    parts = [np.empty((3, 0))]
    for values, scale in zip(table.dense, scales, strict=False):
        parts.append(_moments(values / scale, groups, weights, np.zeros(n_groups)))
    if table.block is not None:
        entries = table.block.tocoo()
        cells = entries.col.astype(np.intp) * n_groups + groups[entries.row]
        n_rows, totals = (
            np.tile(np.bincount(groups, w, n_groups), entries.shape[1]) for w in (None, weights)
        )
        zeros = np.maximum(totals - np.bincount(cells, weights[entries.row], len(totals)), 0)
        zeros[n_rows == np.bincount(cells, minlength=len(totals))] = 0  # not a rounding error
        scaled = entries.data / scales[table.n_dense + entries.col]
        parts.append(_moments(scaled, cells, weights[entries.row], zeros))
    weight, mean, deviation = np.hstack(parts).reshape(3, -1, n_groups)
    return Moments(weight, mean * scales[:, None], deviation * scales[:, None])


@kernel
def _moments(values: Floats, cells: Ints, weights: Floats, zeros: Floats) -> Floats:
    """Moments of the known values in each cell, which also holds 0 with weight `zeros`."""
    found = np.zeros((3, len(zeros)))
    totals, means, squares = found[0], found[1], found[2]
    for cell in range(len(zeros)):
        totals[cell] = zeros[cell]
    # West's update (1979): one pass, and equal values keep their mean to the last digit.
    for at in range(len(values)):
        value, cell, weight = values[at], cells[at], weights[at]
        if weight > 0 and not math.isnan(value):
            step, before = value - means[cell], totals[cell]
            totals[cell] += weight
            change = step * (weight / totals[cell])
            means[cell] += change
            squares[cell] += before * step * change
    for cell in range(len(zeros)):
        squares[cell] = math.sqrt(squares[cell] / totals[cell]) if totals[cell] > 0 else 0.0
    return found


def known_in_order(table: Table, index: int) -> Ints:
    """The rows that have weight and a value in a dense column, by that value."""
    order = table.order(index)
    return np.asarray(order[((table.weights > 0) & ~np.isnan(table.dense[index]))[order]])


def quantiles(table: Table, index: int, shares: list[float]) -> Floats:
    """The least values of a dense column at or below which these shares of its weight lie."""
    if not len(rows := known_in_order(table, index)):
        return np.zeros(len(shares))
    reached = np.cumsum(table.weights[rows])
    positions = np.searchsorted(reached, np.array(shares) * reached[-1])
    return np.asarray(table.dense[index][rows[positions]])


def distinct_counts(table: Table, columns: Ints) -> Ints:
    """How many different known values each of some columns has."""
    counts = np.zeros(len(table.schema.columns), np.intp)
    for index in columns[columns < table.n_dense]:
        values = np.sort(table.dense[index])
        counts[index] = np.count_nonzero(values[1:] > values[:-1]) + (not np.isnan(values[0]))
    if (block := table.block) is not None and (columns >= table.n_dense).any():
        n_sparse = block.shape[1]
        has_zero = np.bincount(block.indices[block.data != 0], minlength=n_sparse) < len(table)
        others = np.abs(block.data) > 0  # neither zero nor a gap
        order = np.lexsort((block.data[others], block.indices[others]))
        values, owners = block.data[others][order], block.indices[others][order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (values[1:] != values[:-1]) | (owners[1:] != owners[:-1])
        counts[table.n_dense :] = has_zero + np.bincount(owners[is_new], minlength=n_sparse)
    return counts[columns]
