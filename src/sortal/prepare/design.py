"""The design matrix: a table as scaled numbers without gaps, for learners that do arithmetic."""

from functools import cached_property

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.schema import Kind
from sortal.data.table import Cells, Table
from sortal.display import quoted
from sortal.distances.spreads import mostly_zeros, shared_ranges
from sortal.errors import SortalError
from sortal.models.model import Model
from sortal.models.prepared import Step, prepared
from sortal.prepare.coding import OneHot, Recast
from sortal.prepare.gap_levels import GapLevels
from sortal.prepare.imputing import Impute
from sortal.prepare.layout import densified
from sortal.prepare.scaling import Scale
from sortal.prepare.standardising import Summary, scaled, summarised

_TYPICAL_SHARE = 0.1
"""A commonest level with no more than this share of the rows cannot stand in for others."""
_LARGEST_UNSCALED = 1e30
_PART_CELLS = 2**17
_LEAST_PART_ROWS = 256
"""Shorter runs of a column are slow to read."""
_ALL = slice(None)


class Design:
    """Training rows as numbers, and the steps that made them.

    A number, a date or an ordinal level's rank becomes a z-score, and its gap the mean. A nominal
    column becomes indicators, with one for gaps if it has any. Words stay as they are.

    Where nearly all numbers are zero, z-scores would blow up the rare columns and lose the zeros,
    so each column is divided by its range instead, or by the one that `shared_ranges` gives it.
    """

    def __init__(self, table: Table, scale: bool) -> None:
        self.source = self.table = table
        self.steps: list[Step] = []
        if Kind.ORDINAL in table.schema.kinds:
            self._add(Recast.fit(table, {Kind.ORDINAL: Kind.NUMERIC}))
        summary = summarised(self.table)
        known, deviations, self.usual = summary.known, summary.deviations, summary.means
        """`usual` is each source column's mean, or its commonest level if that is typical."""
        self.offsets, self.divisors = np.zeros(len(known)), np.ones(len(known))
        self._fill_gaps()
        if not scale:
            self._require_modest_numbers(summary)
        elif numbers := self.table.schema.indices(Kind.NUMERIC, Kind.DATE):
            self._scale(np.array(numbers), summary)
        self.origins, self.levels = np.arange(len(known)), np.full(len(known), -1)
        """For each column of the matrix: its source column, and the level that it marks or -1."""
        self.means = (self.usual - self.offsets) / self.divisors
        self.variances = (deviations / self.divisors) ** 2 * (known / table.weights.sum())
        if Kind.NOMINAL in table.schema.kinds:
            self._indicate_levels()
        self.classes = np.flatnonzero(table.class_weights())
        """The codes of the classes that have weight."""
        self.labels = frozen(np.searchsorted(self.classes, table.labels), np.int64)
        """Each row's position in `classes`."""

    def _add(self, step: Step) -> None:
        self.steps.append(step)
        self.table = step.apply(self.table)

    def _fill_gaps(self) -> None:
        for index in self.table.schema.indices(Kind.NOMINAL):
            weights = self.table.level_weights(index).sum(axis=1)
            is_typical = weights.max(initial=0) > _TYPICAL_SHARE * weights.sum()
            self.usual[index] = weights.argmax() if is_typical else np.nan
        if (step := GapLevels.fit(self.table)).columns:
            self._add(step)
        self.steps.append(Impute(self.table.with_unseen_marked().schema, self.usual))
        if self.table.has_gaps:
            self.table = self.steps[-1].apply(self.table)

    def _require_modest_numbers(self, summary: Summary) -> None:
        sizes = np.maximum(-summary.lows, summary.highs)
        if len(wild := np.flatnonzero(sizes > _LARGEST_UNSCALED)):
            raise SortalError(
                f"Column {quoted(self.source.schema.names[wild[0]])} has numbers beyond "
                f"{_LARGEST_UNSCALED:g}, which is the limit for scale=False. Leave scale on."
            )

    def _scale(self, numbers: Ints, summary: Summary) -> None:
        table, low, high = self.table, summary.lows, summary.highs
        if not mostly_zeros(self.source, numbers):
            self.table = densified(table, int(numbers[-1]) + 1)
            offsets, divisors = self.usual, summary.deviations
        else:
            offsets = np.clip(0, low, high) * (np.arange(len(low)) < table.n_dense)
            divisors = shared_ranges(self.source, np.maximum(high - offsets, offsets - low))
        self.offsets[numbers] = offsets[numbers]
        self.divisors[numbers] = np.where(divisors[numbers] > 0, divisors[numbers], 1)
        self.steps.append(step := Scale(table.schema, self.offsets, self.divisors))
        self.table = scaled(self.table, step)

    def _indicate_levels(self) -> None:
        step, total = OneHot.fit(self.table), self.table.weights.sum()
        self.origins = step.origins
        self.levels, self.means, self.variances = (
            array[self.origins] for array in (self.levels, self.means, self.variances)
        )
        for index in step.columns:
            shares = self.table.level_weights(index).sum(axis=1) / total
            made, seen = self.origins == index, np.flatnonzero(shares)
            self.levels[made], self.means[made] = seen, shares[seen]
            self.variances[made] = np.maximum(shares * (1 - shares), 0)[seen]
        self._add(step)

    @property
    def width(self) -> int:
        return len(self.origins)

    @cached_property
    def by_row(self) -> Cells:
        """The matrix for solvers that visit one row at a time: `dense` is rows by columns."""
        return self.table.cells._replace(dense=frozen(self.table.dense.T))

    @cached_property
    def parts(self) -> list[slice]:
        """Runs of rows that fit the processor's cache. With sparse or many columns, all are one."""
        n_rows, step = len(self.table), _PART_CELLS // (self.width + 1)
        if self.table.block is not None or step < _LEAST_PART_ROWS:
            return [_ALL]
        return [slice(first, first + step) for first in range(0, n_rows, step)]

    def scores(self, weights: Floats, part: slice = _ALL) -> Floats:
        """Outputs by rows, from weights that are outputs by columns."""
        table = self.table
        scores = weights[:, : table.n_dense] @ table.dense[:, part]
        if table.block is not None:
            scores += (table.block @ weights[:, table.n_dense :].T).T
        return scores

    def sums(self, factors: Floats, part: slice = _ALL) -> Floats:
        """Outputs by columns: the sum of the rows, times factors that are outputs by rows."""
        sums = factors @ self.table.dense[:, part].T
        block = self.table.block
        return sums if block is None else np.hstack([sums, factors @ block])

    def around(self, inner: Model) -> Model:
        """A model of the source's columns, from a model of the matrix's."""
        return prepared(self.source.schema, self.steps, inner)
