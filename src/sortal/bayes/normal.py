"""Normal densities for naive Bayes, from summaries of batches that can be joined."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.jit import kernel
from sortal.models.likelihoods import NormalDensities
from sortal.models.tally import FEW_VALUES, Summary
from sortal.prepare.statistics import Moments, distinct_counts, moments

_SLOT_BITS = 12


def summary_of(table: Table, columns: Ints) -> Summary:
    if not len(columns):
        none = np.empty((0, table.n_classes))
        return Summary(none, none, none, np.empty(0), np.empty(0), columns, np.empty(0))
    weights, means, deviations = (array[columns] for array in moments(table, by_class=True))
    owners, values = _distinct_values(table, columns)
    counts = np.bincount(owners, minlength=len(columns)).astype(np.int64)
    low, high = np.zeros((2, len(columns)))
    ends, known = np.cumsum(counts), counts > 0
    low[known], high[known] = values[(ends - counts)[known]], values[ends[known] - 1]
    for at in np.flatnonzero((counts > FEW_VALUES) & (columns < table.n_dense)):
        low[at], high[at] = np.nanmin(table.dense[columns[at]]), np.nanmax(table.dense[columns[at]])
    few = values[counts[owners] <= FEW_VALUES]
    # Counting many values takes a sort. A count that stopped early can only overstate the floor,
    # and mostly shows that no class is near it.
    least = np.where(weights > 0, deviations, np.inf).min(axis=1)
    if (recount := (counts > FEW_VALUES) & (deviation_floors(low, high, counts) > least)).any():
        counts[recount] = distinct_counts(table, columns[recount])
    return Summary(weights, means, deviations, low, high, counts, few)


def _distinct_values(table: Table, columns: Ints) -> tuple[Ints, Floats]:
    """Known values of some columns, rising, each after their column's position among them.

    Of a dense column with more than FEW_VALUES, some may be missing.
    """
    in_full = columns[columns < table.n_dense]
    parts = [_first_values(table.dense[index].view(np.uint64)) for index in in_full]
    owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    values = np.concatenate([np.empty(0, np.uint64), *parts]).view(np.float64)
    if table.block is not None and len(in_full) < len(columns):
        entries = table.block[:, columns[len(in_full) :] - table.n_dense].tocoo()
        zeros = np.flatnonzero(np.bincount(entries.col, minlength=entries.shape[1]) < len(table))
        owners = np.concatenate([owners, entries.col + len(in_full), zeros + len(in_full)])
        values = np.concatenate([values, entries.data, np.zeros(len(zeros))])
    known = ~np.isnan(values)
    return _distinct_pairs(owners[known], values[known])


@kernel
def _first_values(bits: Ints) -> Ints:
    """The bits of a column's first distinct values, up to twice FEW_VALUES, by a hash set."""
    empty, mask = np.uint64(2**64 - 1), np.uint64(2**_SLOT_BITS - 1)  # those bits are a NaN
    slots, found, count = np.full(2**_SLOT_BITS, empty), np.empty(2 * FEW_VALUES, np.uint64), 0
    for value in bits:
        slot = (value ^ value >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        slot >>= np.uint64(64 - _SLOT_BITS)
        while slots[slot] != value and slots[slot] != empty:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] != value:
            slots[slot] = found[count] = value
            count += 1
            if count == len(found):
                break
    return found[:count]


def _distinct_pairs(owners: Ints, values: Floats) -> tuple[Ints, Floats]:
    order = np.lexsort((values, owners))
    owners, values, is_new = owners[order], values[order], np.ones(len(order), bool)
    is_new[1:] = (owners[1:] != owners[:-1]) | (values[1:] != values[:-1])
    return owners[is_new], values[is_new]


def joined_summaries(one: Summary, other: Summary) -> Summary:
    """Of the rows of both. Where a column has many values, the two are taken to share none."""
    both = one, other
    pooled = _pooled(*(Moments(s.weights, s.means, s.deviations) for s in both))
    bounds = np.vstack([np.where(s.n_distinct > 0, [s.low, s.high], np.nan) for s in both])
    low, high = (np.nan_to_num(pick.reduce(bounds)) for pick in (np.fmin, np.fmax))
    owners, values = _distinct_pairs(
        np.concatenate([s.owners for s in both]), np.concatenate([s.values for s in both])
    )
    counts = np.bincount(owners, minlength=len(low)).astype(np.int64)
    for summary in both:
        counts += np.where(summary.n_distinct > FEW_VALUES, summary.n_distinct, 0)
    return Summary(*pooled, low, high, counts, values[counts[owners] <= FEW_VALUES])


def _pooled(one: Moments, other: Moments) -> Moments:
    """Chan, Golub and LeVeque's update, in halves and with no squares, which could overflow."""
    weights = one.weights + other.weights
    first, second = (part.weights / np.where(weights > 0, weights, 1) for part in (one, other))
    half_step = other.means / 2 - one.means / 2
    means = np.where(first > 0, one.means + half_step * second + half_step * second, other.means)
    within = np.hypot(one.deviations * np.sqrt(first), other.deviations * np.sqrt(second))
    return Moments(weights, means, np.hypot(within, 2 * np.sqrt(first * second) * half_step))


def deviation_floors(low: Floats, high: Floats, n_distinct: Ints) -> Floats:
    """The deviation of a rounding error, at the mean step between each column's distinct values."""
    half_steps = (high / 2 - low / 2) / np.maximum(n_distinct - 1, 1)
    return np.asarray(np.maximum(half_steps / math.sqrt(3), math.ulp(0)))


def normal_terms(summary: Summary, columns: Ints) -> Iterator[NormalDensities]:
    if not (varies := summary.low < summary.high).any():
        return
    weights, means, deviations = (
        array[varies] for array in (summary.weights, summary.means, summary.deviations)
    )
    if (unknown := weights == 0).any():
        whole = reduce(_pooled, map(Moments, weights.T, means.T, deviations.T))
        means = np.where(unknown, whole.means[:, None], means)
        deviations = np.where(unknown, whole.deviations[:, None], deviations)
    floors = deviation_floors(summary.low, summary.high, summary.n_distinct)[varies]
    yield NormalDensities(columns[varies], means, np.maximum(deviations, floors[:, None]))
