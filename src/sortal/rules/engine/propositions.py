"""A table as a fixed list of conditions, and the rows that meet each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse, largest, offsets
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.condition import Condition
from sortal.models.rules import Rule
from sortal.prepare.cuts import equal_frequency_starts, mdl_starts
from sortal.rules.engine.columns import GAP_KEY, KEY_SHIFT, ROW_MASK, SortedColumns

_FALLBACK_BINS = 3
_MOSTLY_ZEROS = 0.9


@dataclass(frozen=True, eq=False)
class Propositions:
    conditions: list[Condition]
    """By column. No two on one column hold together."""
    by_proposition: Sparse
    """Rows by propositions, in CSC form."""

    @cached_property
    def holds(self) -> Sparse:
        """The same in CSR form."""
        return sparse.csr_array(self.by_proposition)

    @cached_property
    def columns(self) -> Ints:
        return np.array([condition.column for condition in self.conditions], np.int64)

    def rows(self, proposition: int) -> Ints:
        first, end = self.by_proposition.indptr[proposition : proposition + 2]
        return np.asarray(self.by_proposition.indices[first:end])

    def rule(self, premise: Sequence[int]) -> Rule:
        return tuple(self.conditions[proposition] for proposition in premise)

    def commonest(self, most: int, weights: Floats) -> "Propositions":
        kept = largest(weights @ self.holds, most)
        return Propositions([self.conditions[i] for i in kept], self.by_proposition[:, kept])


def propositions(table: Table, n_bins: int, least: float) -> Propositions:
    """Each level, interval and word that holds in at least `least` cases."""
    columns = SortedColumns(table)
    found = [
        (condition, np.sort(rows))
        for column in range(len(table.schema.columns))
        for condition, rows in _of_column(columns, column, n_bins)
        if table.weights[rows].sum() >= least
    ]
    indices = np.concatenate([np.zeros(0, np.int64), *(rows for _, rows in found)])
    starts = offsets(np.array([len(rows) for _, rows in found], np.int64))
    matrix = sparse.csc_array(
        (np.ones(len(indices), bool), indices, starts), shape=(len(table), len(found))
    )
    return Propositions([condition for condition, _ in found], matrix)


def _of_column(
    columns: SortedColumns, column: int, n_bins: int
) -> Iterator[tuple[Condition, Ints]]:
    table, lists = columns.table, columns.lists
    entries = lists.entries[lists.starts[column] : lists.starts[column + 1]]
    n_listed, kind = len(entries), table.schema.columns[column].kind
    entries = entries[entries >> KEY_SHIFT != GAP_KEY]
    rows, values = entries & ROW_MASK, columns.values[entries >> KEY_SHIFT]
    if kind is Kind.WORD:
        yield Condition(column, low=0.0), rows[values > 0]
        return
    if kind is Kind.NOMINAL:
        codes, starts = np.unique(values, return_index=True)
        for code, part in zip(codes.tolist(), np.split(rows, starts[1:]), strict=False):
            yield Condition(column, levels=(int(code),)), part
        return
    if n_listed < len(table):  # a sparse column, made whole for a moment
        zeros, place = np.flatnonzero(table.values(column) == 0), np.searchsorted(values, 0)
        rows, values = np.insert(rows, place, zeros), np.insert(values, place, np.zeros(len(zeros)))
    if not len(rows) or values[0] == values[-1]:
        return
    starts = _bin_starts(table, rows, values, n_bins)
    cuts = [columns.cut(column, float(values[i - 1]), float(values[i])) for i in starts]
    bins = zip(pairwise([None, *cuts, None]), np.split(rows, starts), strict=True)
    for (low, high), part in bins:
        # Listing the zeros of a column that has little else would make a sparse table dense.
        if n_listed >= (1 - _MOSTLY_ZEROS) * len(table) or len(part) <= n_listed:
            yield columns.interval(column, low, high), part


def _bin_starts(table: Table, rows: Ints, values: Floats, n_bins: int) -> Ints:
    weights = table.weights[rows]
    starts = mdl_starts(values, table.labels[rows], weights, table.n_classes)
    if not len(starts):
        return equal_frequency_starts(values, weights, min(n_bins, _FALLBACK_BINS))
    bins = np.searchsorted(starts, np.arange(len(rows)), side="right").astype(np.float64)
    return equal_frequency_starts(bins, weights, n_bins)
