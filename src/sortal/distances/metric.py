"""How far apart the values of each column are, as learned from training rows.

Numbers and dates differ by their share of the column's range, ranks by their share of the ranks in
use, and words by their weights as they are. Levels differ by 0 or 1, as in Wilson and Martinez's
HEOM (1997), or by Stanfill and Waltz's value difference (1986). A gap differs from everything by
its column's whole range. Columns in one unit, as a matrix of words has, share a range.

A text with no words would be nearer to every other text than they are to each other. So each text
has one more coordinate, for what its words lack of length 1.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from sortal.arrays import LARGEST, Bools, Floats, Ints, Sparse, offsets
from sortal.data.schema import GAP, UNSEEN, Kind, Schema
from sortal.data.table import Table
from sortal.distances.spreads import extremes, shared_ranges, stored_cells

MAX_POWER = 32
"""Past this, the terms of small differences underflow."""
_LEAST_IDENTIFIERS = 20
_FARTHEST = 1e150
"""Coordinates stop here, so that their squares are finite."""


class Points(NamedTuple):
    """Rows as a metric sees them. Each part is rows by some of the columns."""

    dense: Floats
    """Coordinates, with NaN for a gap."""
    slots: Ints
    """For the columns that go by value difference, rows of `Metric.profiles`."""
    sparse: Sparse

    @property
    def n_rows(self) -> int:
        return len(self.dense)

    def take(self, rows: Ints | slice) -> "Points":
        dense, slots = rows_of(self.dense, rows), rows_of(self.slots, rows)
        rest = self.sparse[rows] if self.sparse.shape[1] else _no_columns(len(dense))
        return Points(dense, slots, rest)


@dataclass(frozen=True, eq=False)
class Metric:
    """A sum over columns of differences raised to `power`. Its arrays are by column.

    Saved models hold these fields, and rely on what they mean.
    """

    schema: Schema
    origins: Floats
    """A value's coordinate is (value - origin) * factor / divisor. A level's value is its rank."""
    divisors: Floats
    factors: Floats
    """With 0, the column is ignored."""
    spans: Floats
    """How far a gap's coordinate is from any other."""
    stays_sparse: Bools
    level_counts: Floats
    """Slots by classes: the training weight. Each column of levels has a slot for an unseen level,
    one for a gap, and then one for each level."""
    power: float = 2.0
    value_difference: bool = False
    """Whether nominal levels differ by the sum over classes of |P(class | a) - P(class | b)|."""
    cosine: bool = False
    """Whether rows are scaled to length 1, with gaps as 0. A distance is then 2 - 2 cosine."""

    @classmethod
    def fit(
        cls,
        table: Table,
        *,
        power: float = 2.0,
        scale: bool = True,
        share_ranges: bool = True,
        value_difference: bool = False,
        cosine: bool = False,
    ) -> Self:
        """From rows that have weight, with any text cut into words."""
        schema = table.schema
        low, high = extremes(table)
        counts = [np.zeros((0, table.n_classes))]
        scaled = np.full(len(schema.columns), scale)
        scaled[schema.indices(Kind.WORD)] = False
        for index in np.flatnonzero(schema.levelled).tolist():
            counts.append(_level_counts(table, index))
            is_nominal = schema.columns[index].kind is Kind.NOMINAL
            values = counts[-1][(GAP if is_nominal and value_difference else 0) - UNSEEN :]
            n_values = int(np.count_nonzero(values.any(axis=1)))
            if is_nominal and value_difference and _is_identifier(counts[-1]):
                n_values = 0
            low[index], high[index] = 0, np.clip(n_values - 1, 0, 1 if is_nominal else None)
            scaled[index] = True
        with np.errstate(over="ignore"):
            ranges = np.minimum(high - low, LARGEST)
        divisors = shared_ranges(table, ranges) if scale and share_ranges else ranges
        divisors = np.where(scaled & (ranges > 0), divisors, 1)
        spans = np.where(scaled & (ranges == 0), 1, ranges / divisors)
        return cls(
            schema,
            # The value nearest to 0, so that no digit is lost and a sparse column keeps its zeros.
            origins=np.where(scaled, np.clip(0, low, high), 0),
            divisors=divisors,
            factors=np.where(scaled & (ranges == 0), 0.0, 1.0),
            spans=np.minimum(spans, _FARTHEST),
            stays_sparse=4 * stored_cells(table) < len(table),
            level_counts=np.vstack(counts),
            power=float(power),
            value_difference=bool(value_difference),
            cosine=cosine,
        )

    @cached_property
    def _is_nominal(self) -> Bools:
        return np.array([column.kind is Kind.NOMINAL for column in self.schema.columns], bool)

    @cached_property
    def slot_columns(self) -> Ints:
        return np.flatnonzero(self._is_nominal & self.value_difference & (self.factors > 0))

    @cached_property
    def dense_columns(self) -> Ints:
        by_slots = self._is_nominal & self.value_difference
        return np.flatnonzero(~by_slots & ~self.stays_sparse & (self.factors > 0))

    @cached_property
    def sparse_columns(self) -> Ints:
        return np.flatnonzero(self.stays_sparse & (self.factors > 0))

    @cached_property
    def first_slots(self) -> Ints:
        """Where each column's slots start, and where the last one's end."""
        n_levels = np.array([len(column.levels) for column in self.schema.columns], np.int64)
        return offsets((n_levels - UNSEEN) * self.schema.levelled)

    @cached_property
    def slot_spans(self) -> Ints:
        """For each of `slot_columns`, its first slot and the end of its slots."""
        return np.array(self.first_slots[self.slot_columns[:, None] + [0, 1]], order="C")

    @cached_property
    def profiles(self) -> Floats:
        """Slots by classes: the classes' shares, or NaN for what no training row had."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.level_counts / self.level_counts.sum(axis=1, keepdims=True))

    @cached_property
    def gap_terms(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray((self.spans * self.factors) ** self.power)

    @cached_property
    def dense_terms(self) -> Floats:
        """For each dense coordinate, a limit; and what replaces a term above it, or a gap's."""
        columns = self.dense_columns
        limits = np.where(self._is_nominal[columns], 0, np.inf)
        terms = np.column_stack([limits, self.gap_terms[columns]])
        return np.vstack([terms, np.tile([np.inf, 0], (self.cosine or len(self._texts), 1))])

    @cached_property
    def _texts(self) -> list[Ints]:
        """The word columns of each text."""
        if Kind.WORD not in self.schema.kinds:
            return []
        words = np.array(self.schema.indices(Kind.WORD), np.int64)
        names = np.array(self.schema.names, object)[words]
        return [words[names == name] for name in dict.fromkeys(names)]

    def points(self, table: Table) -> Points:
        columns = self.dense_columns
        dense = _in_full(table, columns)
        for at in np.flatnonzero(self.schema.levelled[columns]):
            dense[:, at] = self._ranks[self.first_slots[columns[at]] + _slots(dense[:, at])]
        self._to_coordinates(dense, columns)
        slots = _slots(_in_full(table, self.slot_columns)) + self.first_slots[self.slot_columns]
        rest = _as_sparse(table, self.sparse_columns)
        self._to_coordinates(rest.data, self.sparse_columns[rest.indices])
        if self.cosine:
            dense, rest = _unit_length(dense, rest)
        elif self._texts:
            dense = np.column_stack([dense, *(_lacking(table, words) for words in self._texts)])
        return Points(np.ascontiguousarray(dense), np.ascontiguousarray(slots, np.int32), rest)

    def is_blank(self, points: Points) -> Bools:
        """The points with only gaps and unseen levels, which are as far from one row as another."""
        no_levels = np.isnan(self.profiles[points.slots, 0]).all(axis=1)
        return np.asarray(
            np.isnan(points.dense).all(axis=1) & no_levels & (not points.sparse.shape[1])
        )

    @cached_property
    def _ranks(self) -> Floats:
        """For each slot, its rank among its column's levels in use, or NaN."""
        firsts = np.repeat(self.first_slots[:-1], np.diff(self.first_slots))
        used = self.level_counts.any(axis=1) & (np.arange(len(firsts)) - firsts >= -UNSEEN)
        before = offsets(used)
        return np.where(used, before[:-1] - before[firsts], np.nan)

    def _to_coordinates(self, values: Floats, columns: Ints) -> None:
        with np.errstate(over="ignore"):
            if self.origins.any():
                values -= self.origins[columns]
            values /= self.divisors[columns]
            if ((factors := self.factors[columns]) != 1).any():
                values *= factors
        values.clip(-_FARTHEST, _FARTHEST, out=values)


def _level_counts(table: Table, index: int) -> Floats:
    n_slots, slots = len(table.schema.columns[index].levels) - UNSEEN, _slots(table.values(index))
    known = (table.labels >= 0) & (slots > 0)
    cells = slots[known] * table.n_classes + table.labels[known]
    counts = np.bincount(cells, table.weights[known], n_slots * table.n_classes)
    return counts.astype(np.float64).reshape(n_slots, table.n_classes)


def _is_identifier(counts: Floats) -> bool:
    """Whether each of many levels has one case, so that its class shares would be its label."""
    cases = counts[-UNSEEN:].sum(axis=1)
    return bool(cases.max(initial=0) <= 1 and cases.sum() >= _LEAST_IDENTIFIERS)


def _slots(codes: Floats) -> Ints:
    """Level codes as positions among their column's slots."""
    return np.where(np.isnan(codes), GAP, codes).astype(np.int64) - UNSEEN


def _in_full(table: Table, columns: Ints) -> Floats:
    """A copy of some columns, as rows by columns, however the table holds them."""
    held = columns < table.n_dense
    is_all = np.count_nonzero(held) == table.n_dense
    values = (table.dense if is_all else table.dense[columns[held]]).T.copy()
    if table.block is None or held.all():
        return values
    return np.hstack([values, table.block[:, columns[~held] - table.n_dense].toarray()])


def _as_sparse(table: Table, columns: Ints) -> Sparse:
    if not len(columns):
        return _no_columns(len(table))
    held = columns < table.n_dense
    parts = [sparse.csr_array(table.dense[columns[held]].T)]
    if table.block is not None:
        parts.append(table.block[:, columns[~held] - table.n_dense])
    return sparse.hstack(parts, format="csr").sorted_indices()


def rows_of(matrix: Ints, rows: Ints | slice) -> Ints:
    """`matrix[rows]`, which is several times slower for positions of short rows."""
    return matrix[rows] if isinstance(rows, slice) else matrix.take(rows, axis=0)


@lru_cache(maxsize=16)
def _no_columns(n_rows: int) -> Sparse:
    """SciPy takes long to make or to index even this."""
    return sparse.csr_array((n_rows, 0))


def _lacking(table: Table, words: Ints) -> Floats:
    lengths = _as_sparse(table, words).power(2).sum(axis=1)
    return np.asarray(np.sqrt(np.fmax(1 - lengths, 0).round(12)))


def _unit_length(dense: Floats, rest: Sparse) -> tuple[Floats, Sparse]:
    """A row of zeros gets an axis of its own, so that its cosine with any other row is 0."""
    dense, rest.data[:] = np.nan_to_num(dense), np.nan_to_num(rest.data)
    lengths = np.sqrt((dense**2).sum(axis=1) + rest.power(2).sum(axis=1))
    is_empty = lengths == 0
    lengths[is_empty] = 1
    rest.data /= np.repeat(lengths, np.diff(rest.indptr))
    return np.column_stack([dense / lengths[:, None], is_empty]), rest
