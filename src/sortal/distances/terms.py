"""The compiled sums of terms: over coordinates, over value differences and over sparse columns."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, kernel, lean_kernel, subkernel

TIE = 1 + 1e-9
"""Distances within this ratio are equal, but for rounding."""
_LEAST_DIFFERENCE = 1e-9
"""Between two levels with the same class shares, so that only equal rows are at distance 0."""
CANCELLED = 1e-3
"""A sum that is less than this share of its parts has lost too many digits."""


@inlined
def raised(difference: float, power: float) -> float:
    size = abs(difference)
    return size * size if power == 2 else size if power == 1 else size**power


@inlined
def _limited(term: float, limit: float, instead: float) -> float:
    return term if term <= limit else instead  # NaN, from a gap, fails the test


@inlined
def outside(low: float, high: float, other_low: float, other_high: float) -> float:
    """How far apart two intervals are. NaN in either gives NaN."""
    below, above = other_low - high, low - other_high
    apart = below if below > above else above
    return 0.0 if apart < 0 else apart


@subkernel
def add_dense(box: Floats, query: Floats, terms: Floats, power: float, out: Floats) -> None:
    """Add the terms of a query's coordinates with those of a box, which is columns by points."""
    for column in range(len(box)):
        value, limit, instead = query[column], terms[column, 0], terms[column, 1]
        if power == 2:  # a loop apart for each, so that it is vectorised
            for at in range(len(out)):
                out[at] += _limited((box[column, at] - value) ** 2, limit, instead)
        elif power == 1:
            for at in range(len(out)):
                out[at] += _limited(abs(box[column, at] - value), limit, instead)
        else:
            for at in range(len(out)):
                out[at] += _limited(abs(box[column, at] - value) ** power, limit, instead)


@lean_kernel
def add_all_dense(cells: Floats, queries: Floats, terms: Floats, power: float, out: Floats) -> None:
    width = cells.shape[2]
    for box in range(len(cells)):
        for query in range(len(queries)):
            sums = out[query, box * width : (box + 1) * width]
            add_dense(cells[box], queries[query], terms, power, sums)


@subkernel
def add_bounds(extents: Floats, query: Floats, terms: Floats, power: float, out: Floats) -> None:
    """Add, for each box, a distance that none of its points is nearer than.

    `extents` is columns by the least and the greatest coordinate by boxes.
    """
    for column in range(len(extents)):
        value, limit, instead = query[column], terms[column, 0], terms[column, 1]
        for box in range(len(out)):
            apart = outside(value, value, extents[column, 0, box], extents[column, 1, box])
            out[box] += _limited(raised(apart, power), limit, instead)


@subkernel
def fill_value_differences(
    profiles: Floats, slot: int, first: int, end: int, power: float, out: Floats
) -> None:
    """The term of one slot with each slot of its column. An unseen level differs by 1."""
    for other in range(first, end):
        difference = 0.0
        for label in range(profiles.shape[1]):
            difference += abs(profiles[slot, label] - profiles[other, label])
        if other != slot and difference < _LEAST_DIFFERENCE:
            difference = _LEAST_DIFFERENCE
        out[other] = _limited(raised(difference, power), np.inf, 1.0)


@inlined
def add_looked_up(slots: Ints, terms: Floats, out: Floats) -> None:
    for at in range(len(out)):
        out[at] += terms[np.uint32(slots[at])]


@kernel
def add_value_differences(
    slots: Ints, queries: Ints, profiles: Floats, spans: Ints, power: float, out: Floats
) -> None:
    """`slots` is boxes by columns by points, and `spans` has each column's first and end slot."""
    terms, width = np.empty(len(profiles)), slots.shape[2]
    for query in range(len(queries)):
        for column in range(len(spans)):
            first, end = spans[column, 0], spans[column, 1]
            fill_value_differences(profiles, queries[query, column], first, end, power, terms)
        for box in range(len(slots)):
            sums = out[query, box * width : (box + 1) * width]
            for column in range(len(spans)):
                add_looked_up(slots[box, column], terms, sums)


Compressed = tuple[Ints, Ints, Floats]
"""A sparse matrix's `indptr`, `indices` and `data`."""


@kernel
def add_sparse(
    by_row: Compressed,
    by_column: Compressed,
    lengths: Floats,
    queries: Compressed,
    gaps: Floats,
    power: float,
    out: Floats,
) -> None:
    """Add the terms of sparse columns. `lengths` has each point's distance from a row of zeros.

    A distance is the two rows' lengths, corrected for the columns that both have, so that only
    those are visited. Where most of that sum cancels, it is added up again term by term.
    """
    starts, points, values = by_column
    corrections = np.zeros(len(lengths))
    for query in range(len(out)):
        length = 0.0
        for entry in range(queries[0][query], queries[0][query + 1]):
            column, value = queries[1][entry], queries[2][entry]
            own = _limited(raised(value, power), np.inf, gaps[column])
            length += own
            for at in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                both = _limited(raised(values[at] - value, power), np.inf, gaps[column])
                other = _limited(raised(values[at], power), np.inf, gaps[column])
                corrections[np.uint32(points[at])] += both - own - other
        for point in range(len(lengths)):
            total = length + lengths[point] + corrections[point]
            if not total >= CANCELLED * (length + lengths[point]):
                total = _merged(by_row, point, queries, query, gaps, power)
            out[query, point] += total
            corrections[point] = 0.0


@subkernel
def _merged(
    left: Compressed, row: int, right: Compressed, other: int, gaps: Floats, power: float
) -> float:
    at, end, other_at, other_end = (
        left[0][row],
        left[0][row + 1],
        right[0][other],
        right[0][other + 1],
    )
    total = 0.0
    while at < end or other_at < other_end:
        column = left[1][at] if at < end else len(gaps)
        other_column = right[1][other_at] if other_at < other_end else len(gaps)
        difference = 0.0
        if column <= other_column:
            difference += left[2][at]
            at += 1
        if other_column <= column:
            difference -= right[2][other_at]
            other_at += 1
        total += _limited(raised(difference, power), np.inf, gaps[min(column, other_column)])
    return total
