"""Kernel densities and MDL cuts for naive Bayes, from histograms of batches that can be joined."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sortal.arrays import Floats, Ints, offsets
from sortal.bayes.normal import deviation_floors
from sortal.data.table import Table
from sortal.models.kernel_density import KernelDensity, weighted_quantile
from sortal.models.tally import Histogram
from sortal.prepare.binning import bin_codes
from sortal.prepare.cuts import cuts_before, mdl_starts

MAX_VALUES = 4096
_MOST_EXACT_KERNELS = 256


def histograms_of(table: Table, columns: Ints) -> Iterator[Histogram]:
    for index in columns[columns < table.n_dense]:
        yield _histogram(table.dense[index], table.labels, table.weights)
    if table.block is None:
        return
    block = table.block[:, columns[columns >= table.n_dense] - table.n_dense].tocsc()
    n_classes = table.n_classes
    n_rows, totals = np.bincount(table.labels, minlength=n_classes), table.class_weights()
    for first, end in pairwise(block.indptr):
        rows = block.indices[first:end]
        labels, weights = table.labels[rows], table.weights[rows]
        with_zero = np.flatnonzero(np.bincount(labels, minlength=n_classes) < n_rows)
        zeros = np.maximum(totals - np.bincount(labels, weights, n_classes), 0)[with_zero]
        values = np.append(block.data[first:end], np.zeros(len(zeros)))
        yield _histogram(values, np.append(labels, with_zero), np.append(weights, zeros))


def _histogram(values: Floats, labels: Ints, weights: Floats, dropped_bits: int = 0) -> Histogram:
    """Values lose as few last bits as leaves at most MAX_VALUES of them.

    Each grid holds the finer ones, so the result does not depend on how rows came in batches.
    """
    known = ~np.isnan(values)
    distinct, positions = np.unique(values[known] + 0.0, return_inverse=True)

    def is_enough(bits: int) -> bool:
        rounded = _rounded(distinct, bits)
        return bool(np.count_nonzero(rounded[1:] > rounded[:-1]) < MAX_VALUES)

    if len(distinct) > MAX_VALUES:
        dropped_bits = bisect_left(range(53), True, lo=dropped_bits, key=is_enough)
    distinct, coarser = np.unique(_rounded(distinct, dropped_bits), return_inverse=True)
    n_classes = int(labels.max(initial=0)) + 1
    totals = np.bincount(coarser[positions] * n_classes + labels[known], weights[known])
    at, label = np.divmod(cells := np.flatnonzero(totals), n_classes)
    return Histogram(
        distinct[at], label.astype(np.int32), totals[cells].astype(np.float64), dropped_bits
    )


def _rounded(values: Floats, bits: int) -> Floats:
    """The middle of the numbers that differ from each value only in their last bits. 0 stays 0."""
    middles = values.view(np.int64) >> bits << bits | (1 << bits >> 1)
    return np.where(values == 0, 0.0, middles.view(np.float64))


def joined_histograms(one: Histogram, other: Histogram) -> Histogram:
    return _histogram(
        np.concatenate([one.values, other.values]),
        np.concatenate([one.labels, other.labels]),
        np.concatenate([one.weights, other.weights]),
        max(one.dropped_bits, other.dropped_bits),
    )


def mdl_counts(histogram: Histogram, n_classes: int, is_date: bool) -> tuple[list[float], Floats]:
    """The cuts, and the weights between them as bins by classes."""
    # Copies, since the kernel is compiled for arrays that can be written.
    values, weights = histogram.values.copy(), histogram.weights.copy()
    labels = histogram.labels.copy()
    cuts = cuts_before(values, mdl_starts(values, labels, weights, n_classes), is_date)
    counts = np.zeros((len(cuts) + 1, n_classes))
    np.add.at(counts, (bin_codes(values, cuts).astype(np.intp), labels), weights)
    return cuts, counts


def kernel_term(histogram: Histogram, column: int, n_classes: int) -> KernelDensity | None:
    """None for a constant column."""
    if len(distinct := np.unique(histogram.values)) < 2:
        return None
    floor = float(deviation_floors(distinct[:1], distinct[-1:], np.array([len(distinct)]))[0])
    mixtures = []
    for label in range(n_classes):
        own = histogram.labels == label
        own |= not own.any()  # a class with no value gets the whole column's density
        mixtures.append(_mixture(histogram.values[own], histogram.weights[own], floor))
    centres, shares, widths = zip(*mixtures, strict=True)
    starts = offsets(np.array(list(map(len, centres))))
    return KernelDensity(column, starts, np.hstack(centres), np.hstack(shares), np.array(widths))


def _mixture(values: Floats, weights: Floats, floor: float) -> tuple[Floats, Floats, float]:
    """One class's centres, their shares, and its bandwidth by Silverman's rule of thumb."""
    # Dividing by a power of two is exact, and keeps squares in range.
    scale = math.ldexp(1.0, math.frexp(np.abs(values).max())[1] - 1)
    steps, shares = values / scale - values[0] / scale, weights / weights.sum()
    deviation = math.sqrt(shares @ (steps - shares @ steps) ** 2)
    middle_half = weighted_quantile(steps, shares, 0.75) - weighted_quantile(steps, shares, 0.25)
    spread = min(deviation, middle_half / 1.34) or deviation
    width = max(0.9 * spread * max(float(weights.sum()), 1) ** -0.2 * scale, floor)
    shares = np.maximum(shares, math.ulp(0))
    if len(values) <= _MOST_EXACT_KERNELS:
        return values, shares, width
    cells = np.floor(steps / max(width / scale / 2, 1e-300))
    _, firsts, groups = np.unique(cells, return_index=True, return_inverse=True)
    totals, starts = np.bincount(groups, shares), values[firsts]
    centres = starts + np.bincount(groups, shares * (values - starts[groups])) / totals
    return np.maximum.accumulate(centres), np.minimum(totals, 1), width
