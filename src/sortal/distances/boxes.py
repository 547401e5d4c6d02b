"""Points laid out in boxes, so that loops over them vectorise and far ones can be skipped."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse
from sortal.distances import terms
from sortal.distances.metric import Metric, Points
from sortal.jit import kernel, subkernel

WIDTH = 64
"""Points in a box."""
CRATE = 16
"""Boxes in a crate, if there are enough to fill several."""


def near_order(points: Points) -> Ints:
    """An order in which each box holds near points, found by halving along the widest column."""
    values = np.vstack([points.dense.T, points.slots.T]).astype(np.float64, order="C", copy=False)
    order = np.arange(points.n_rows)
    if len(values):
        _halve(values, points.dense.shape[1], WIDTH, WIDTH * CRATE, order)
    return order


@kernel
def _halve(values: Floats, n_dense: int, width: int, crate_width: int, order: Ints) -> None:
    keys, ends = np.empty(len(order)), np.empty(64, np.int64)
    first, depth, ends[0] = 0, 0, len(order)
    while depth >= 0:
        end = ends[depth]
        if end - first <= width:
            first, depth = end, depth - 1
            continue
        widest, most, step = 0, -1.0, (end - first) // width
        for column in range(len(values)):
            # Two levels are 1 apart, whatever their codes.
            spread, cap = 0.0, np.inf if column < n_dense else 1.0
            for at in range(0, (end - first) // 2, step):
                apart = values[column, order[first + at]] - values[column, order[end - 1 - at]]
                spread += 0.0 if np.isnan(apart) else min(apart * apart, cap)
            if spread > most:
                widest, most = column, spread
        for at in range(first, end):
            key = values[widest, order[at]]
            keys[at] = np.inf if np.isnan(key) else key
        depth += 1
        unit = crate_width if end - first > crate_width else width
        ends[depth] = first + unit * ((end - first + unit - 1) // unit // 2)
        _select(keys, order, first, end, ends[depth])


@subkernel
def _select(keys: Floats, order: Ints, first: int, end: int, place: int) -> None:
    """Move a run's least keys before `place`, and their rows with them."""
    for turn in range(64):  # an order that resists so long only makes looser boxes
        pivot = keys[first + (turn + 1) * 2654435761 % (end - first)]
        below = _partition(keys, order, first, end, pivot)
        if below > place:
            end = below
            continue
        # Without this, equal keys would never be passed.
        first = (
            below
            if below > first
            else _partition(keys, order, first, end, np.nextafter(pivot, np.inf))
        )
        if first >= place or pivot == np.inf:
            return


@subkernel
def _partition(keys: Floats, order: Ints, first: int, end: int, pivot: float) -> int:
    """Move the keys below the pivot to the front, with no branch. Returns where they end."""
    front = np.uint64(first)
    for at in range(np.uint64(first), np.uint64(end)):
        key, row = keys[at], order[at]
        keys[at], order[at] = keys[front], order[front]
        keys[front], order[front] = key, row
        front += np.uint64(key < pivot)
    return int(np.int64(front))


class Boxes:
    """Points in their given order. The last box is filled up with copies of the last point."""

    def __init__(self, metric: Metric, points: Points) -> None:
        self.metric, self.points = metric, points
        self.cells = _boxed(points.dense, WIDTH)
        """Boxes by columns by points, as is `slots`."""
        self.slots = _boxed(points.slots, WIDTH)
        self.width: int = self.cells.shape[2]

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def all_dense(self) -> bool:
        return not (self.points.slots.shape[1] or self.points.sparse.shape[1])

    def distances(self, queries: Points) -> Floats:
        """Queries by points."""
        sums, metric = self.other_parts(queries), self.metric
        terms.add_all_dense(self.cells, queries.dense, metric.dense_terms, metric.power, sums)
        return sums[:, : self.points.n_rows]

    def other_parts(self, queries: Points) -> Floats:
        """Queries by places in boxes: the terms of value differences and of sparse columns."""
        sums, metric = np.zeros((queries.n_rows, len(self) * self.width)), self.metric
        if queries.slots.shape[1]:
            terms.add_value_differences(
                self.slots, queries.slots, metric.profiles, metric.slot_spans, metric.power, sums
            )
        if queries.sparse.shape[1]:
            gaps = metric.gap_terms[metric.sparse_columns]
            terms.add_sparse(*self._postings, _compressed(queries.sparse), gaps, metric.power, sums)
        return sums

    @cached_property
    def _postings(self) -> tuple[terms.Compressed, terms.Compressed, Floats]:
        rows, metric = self.points.sparse, self.metric
        gaps = metric.gap_terms[metric.sparse_columns[rows.indices]]
        with np.errstate(over="ignore"):
            own = np.where(np.isnan(rows.data), gaps, np.abs(rows.data) ** metric.power)
        lengths = sparse.csr_array((own, rows.indices, rows.indptr), rows.shape).sum(axis=1)
        return _compressed(rows), _compressed(rows.tocsc()), lengths


class Crates(NamedTuple):
    """What a search bounds its distances by. An extent is a least and a greatest coordinate."""

    size: int
    """Boxes in a crate."""
    extents: Floats
    """Columns by the two ends by crates."""
    box_extents: Floats
    """Crates by columns by the two ends by boxes."""
    terms: Floats

    @classmethod
    def of(cls, boxes: Boxes) -> "Crates":
        size = CRATE if boxes.all_dense and len(boxes) > 4 * CRATE else 1
        lows, highs = (_boxed(end.reduce(boxes.cells, axis=2), size) for end in (np.fmin, np.fmax))
        ends = np.fmin.reduce(lows, axis=2).T, np.fmax.reduce(highs, axis=2).T
        # A stored gap may be nearer to a query than any value in its box.
        terms = boxes.metric.dense_terms[: boxes.cells.shape[1]].copy()
        has_gaps = np.isnan(boxes.cells).any(axis=(0, 2))
        terms[has_gaps, 0] = terms[has_gaps].min(axis=1)
        return cls(size, np.stack(ends, 1).copy(), np.stack([lows, highs], 2).copy(), terms)

    def unused(self) -> "Crates":
        """For a search that has better bounds on each box."""
        return self._replace(size=1, extents=self.extents[:0])


def _boxed(values: Ints, width: int) -> Ints:
    n_boxes = -(-len(values) // width)
    filled = values.take(np.arange(n_boxes * width), axis=0, mode="clip")
    return filled.reshape(n_boxes, width, values.shape[1]).transpose(0, 2, 1).copy()


def _compressed(matrix: Sparse) -> terms.Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
