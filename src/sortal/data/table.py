"""Encoded rows, with their labels and weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse, frozen
from sortal.data.schema import GAP, LEVELLED, Label, Schema
from sortal.data.text import Corpus

_NO_BLOCK = frozen([], np.int64), frozen([], np.int32), frozen([], np.float64)


class Cells(NamedTuple):
    """A table's values as kernels take them: the dense columns, then the sparse ones by row."""

    dense: Floats
    indptr: Ints
    indices: Ints
    data: Floats


class StridedCells(Cells):
    """Cells whose dense columns may lie in memory in any order, as a user's array does."""


class _Store:
    """Values and their sort order, shared by all tables that differ only in labels or weights."""

    def __init__(
        self, dense: Floats, block: Sparse | None, corpora: Mapping[int, Corpus], lean: bool = False
    ) -> None:
        if lean and dense.dtype == np.float64:
            self.strided = dense.view()
            self.strided.flags.writeable = False
        else:
            self.strided = self.dense = frozen(dense, np.float64)
        self.lean = lean
        self.block = block
        self.corpora = corpora
        self.parent: tuple[_Store, Ints] | None = None
        self._orders: dict[int, Ints] = {}

    @cached_property
    def dense(self) -> Floats:
        return frozen(self.strided)

    def take(self, rows: Ints) -> "_Store":
        block = None if self.block is None else self.block[rows]
        if self.lean:
            return _Store(self.strided[:, rows], block, self.corpora, lean=True)
        subset = _Store(self.dense.take(rows, axis=1), block, self.corpora)
        # Filtering the parent's order pays only for a large part, and is stable only in row order.
        if 2 * len(rows) >= self.dense.shape[1] and (rows[1:] > rows[:-1]).all():
            subset.parent = self, rows
        return subset

    def order(self, index: int) -> Ints:
        if index in self._orders:
            return self._orders[index]
        if self.parent is None:
            order = _stable_order(np.ascontiguousarray(self.strided[index]))
        else:
            order = self._positions.take(self.parent[0].order(index))
            order = order.compress(order >= 0)
        order = frozen(order, np.int32)
        if not self.lean:
            self._orders[index] = order
        return order

    @cached_property
    def _positions(self) -> Ints:
        assert self.parent is not None
        parent, rows = self.parent
        positions = np.full(parent.dense.shape[1], -1, np.int32)
        positions[rows] = np.arange(len(rows))
        return positions

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.strided).any() or np.isnan(self.sparse_cells[2]).any())

    @cached_property
    def by_column(self) -> Sparse:
        return sparse.csc_array(self.block)

    @cached_property
    def sparse_cells(self) -> tuple[Ints, Ints, Floats]:
        if (block := self.block) is None:
            return _NO_BLOCK
        return (
            frozen(block.indptr, np.int64),
            frozen(block.indices, np.int32),
            frozen(block.data, np.float64),
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Read-only columns, labels and weights.

    Every value is a float64, so that one kernel serves all kinds: a number, a date in seconds, a
    level's code or UNSEEN, or a text's position in its corpus. A gap is NaN. The first `n_dense`
    columns are held in full, and any others in one sparse block of numbers.
    """

    schema: Schema
    labels: Ints
    """Each row's class code; GAP if the row is unlabelled."""
    weights: Floats
    """Each row's count of cases."""
    positions: Ints
    """Where each row stood in the user's table, from 0."""
    _store: _Store

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", frozen(self.labels, np.int32))
        object.__setattr__(self, "weights", frozen(self.weights, np.float64))

    @classmethod
    def of(
        cls,
        schema: Schema,
        dense: Floats,
        block: Sparse | None = None,
        corpora: Mapping[int, Corpus] | None = None,
        *,
        lean: bool = False,
    ) -> "Table":
        """Unlabelled rows of weight 1. `dense` is columns by rows, `block` rows by columns.

        A `lean` table is for a single use. It keeps no sort order, and reads `dense` where it lies
        until someone asks for it in C order.
        """
        n_rows, store = dense.shape[1], _Store(dense, _canonical(block), corpora or {}, lean)
        positions = np.arange(n_rows, dtype=np.int32)
        return cls(schema, np.full(n_rows, GAP, np.int32), np.ones(n_rows), positions, store)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.schema.classes)

    @property
    def n_dense(self) -> int:
        return len(self._store.strided)

    @property
    def dense(self) -> Floats:
        """The dense columns, as an array of columns by rows."""
        return self._store.dense

    @property
    def block(self) -> Sparse | None:
        """The sparse columns, as a CSR array of rows by columns."""
        return self._store.block

    @property
    def corpora(self) -> Mapping[int, Corpus]:
        """The texts of each text column, by its position."""
        return self._store.corpora

    @property
    def cells(self) -> Cells:
        return Cells(self._store.dense, *self._store.sparse_cells)

    @property
    def strided_cells(self) -> StridedCells:
        """`cells`, without the copy that a lean table makes for them."""
        return StridedCells(self._store.strided, *self._store.sparse_cells)

    @property
    def has_gaps(self) -> bool:
        return self._store.has_gaps

    def values(self, index: int) -> Floats:
        """One column in full, dense or not."""
        if index < self.n_dense:
            return frozen(self._store.strided[index]) if self._store.lean else self.dense[index]
        return np.asarray(self._store.by_column[:, [index - self.n_dense]].toarray().ravel())

    def codes(self, index: int) -> Ints:
        """A column of levels or texts as integers, with GAP for a gap."""
        values = self.values(index)
        return np.where(np.isnan(values), GAP, values).astype(np.int32)

    def order(self, index: int) -> Ints:
        """The rows by their value in a dense column: ties in row order, and gaps last."""
        return self._store.order(index)

    def class_weights(self) -> Floats:
        totals = np.bincount(self.labels + 1, self.weights, self.n_classes + 1)
        return totals[1:].astype(np.float64)

    def level_weights(self, index: int) -> Floats:
        """The weight of each level in each class, as levels by classes. Gaps are left out."""
        shape = len(self.schema.columns[index].levels) + 1, self.n_classes + 1
        cells = self._codes_from_one(index) * shape[1] + (self.labels + 1)
        totals = np.bincount(cells, self.weights, shape[0] * shape[1]).reshape(shape)
        return totals[1:, 1:].astype(np.float64)

    def _codes_from_one(self, index: int) -> Ints:
        """With 0 for a gap or an unseen level, so that counting them needs no mask."""
        return np.fmax(self.values(index) + 1, 0).astype(np.int64)

    def take(self, rows: Ints) -> "Table":
        """Some rows, by position or by mask, with the same codes and no new sorting."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        by_row = self.labels[rows], self.weights[rows], self.positions[rows]
        return Table(self.schema, *by_row, self._store.take(rows))

    def training_rows(self, *, unlabelled: bool = False) -> "Table":
        """The rows that have weight, and a label unless `unlabelled` ones count too."""
        keep = (self.weights > 0) & (unlabelled | (self.labels >= 0))
        return self if keep.all() else self.take(keep)

    def reweighted(self, weights: Floats) -> "Table":
        return replace(self, weights=weights)

    def relabelled(self, labels: Ints, classes: tuple[Label, ...] | None = None) -> "Table":
        schema = self.schema if classes is None else replace(self.schema, classes=classes)
        return replace(self, schema=schema, labels=labels)

    def with_columns(
        self,
        schema: Schema,
        dense: Floats,
        block: Sparse | None = None,
        corpora: Mapping[int, Corpus] | None = None,
    ) -> "Table":
        """The same labels and weights beside other columns."""
        store = _Store(dense, _canonical(block), corpora or {})
        return Table(schema, self.labels, self.weights, self.positions, store)

    def with_unseen_marked(self) -> "Table":
        """The same rows, under a schema that knows which levels have no weight in them."""
        columns = list(self.schema.columns)
        for index in self.schema.indices(*LEVELLED):
            n_levels = len(columns[index].levels)
            seen = np.bincount(self._codes_from_one(index), self.weights, n_levels + 1)[1:]
            if (unseen := tuple((seen == 0).nonzero()[0].tolist())) != columns[index].unseen:
                columns[index] = replace(columns[index], unseen=unseen)
        return replace(self, schema=replace(self.schema, columns=tuple(columns)))


def _canonical(block: Sparse | None) -> Sparse | None:
    if block is not None:
        block = sparse.csr_array(block, dtype=np.float64)
        if not block.has_canonical_format:
            block = block.copy()
            block.sum_duplicates()
    return block


def _stable_order(values: Floats) -> Ints:
    """A stable argsort, several times as fast as NumPy's.

    NumPy sorts integers with vector instructions, so sort each value's leading bits with its row
    number behind them. The final merge sort finds that order nearly or wholly right.
    """
    row_bits = len(values).bit_length()
    keys = (values + 0.0).view(np.int64)  # adding 0.0 turns -0.0 into 0.0
    keys ^= (keys >> 63) & (2**63 - 1)
    keys[np.isnan(values)] = 2**63 - 1
    keys &= -1 << row_bits
    keys |= np.arange(len(values))
    keys.sort()
    keys &= (1 << row_bits) - 1
    keys = keys.astype(np.int32)
    values = values[keys]
    if (values[1:] < values[:-1]).any():
        return keys.take(np.argsort(values, kind="stable"))
    return keys
