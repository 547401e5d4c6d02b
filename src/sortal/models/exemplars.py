"""Stored training rows, of which the nearest vote."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints
from sortal.data.schema import Column, Kind
from sortal.data.table import Table
from sortal.display import aligned, amount, counted, printable
from sortal.distances import Index
from sortal.distances.votes import ballots, class_votes
from sortal.models.metric import SavedMetric, require_values
from sortal.models.model import Model, require, require_array, require_range

_VOTES = {
    "uniform": "",
    "distance": ", each by the inverse of its distance",
    "similarity": ", each by its cosine",
}
_MOST_ROWS_SHOWN = 20
_MOST_COLUMNS_SHOWN = 12
_MOST_WEIGHTS_SHOWN = 25


@dataclass(frozen=True, eq=False)
class Exemplars(Model, tag="exemplars"):
    """A row's probabilities are the shares of the vote among its nearest exemplars.

    An exemplar stands for all the kept training rows that have its values and its class. A tied
    vote goes to the class with the nearest exemplar, then to the larger class, then to the first.
    """

    metric: SavedMetric
    dense: Floats
    """Columns by exemplars: the encoded values of the first columns."""
    indptr: Ints
    indices: Ints
    data: Floats
    """With `indptr` and `indices`, the other columns, as compressed sparse rows."""
    labels: Ints
    weights: Floats
    rows: Ints
    """The position of each kept row in the training table, from 0."""
    row_exemplars: Ints
    """The exemplar that stands for each of `rows`."""
    n_rows: int
    """How many training rows there were to keep."""
    totals: Floats
    """The weight of each class in all of those."""
    n_neighbors: int = 1
    voting: str = "uniform"
    """One of "uniform", "distance" and "similarity"."""
    stretches: Floats | None = None
    """For each exemplar, a factor of at least 1 on its sum of terms."""
    trials: tuple[tuple[int, float], ...] = ()
    """If `n_neighbors` was chosen: each candidate, and its leave-one-out accuracy."""

    @cached_property
    def table(self) -> Table:
        """The exemplars, as rows."""
        shape = len(self.labels), len(self.schema.columns) - len(self.dense)
        block = sparse.csr_array((self.data, self.indices, self.indptr), shape)
        table = Table.of(self.schema, self.dense, block if shape[1] else None)
        return table.relabelled(self.labels).reweighted(self.weights)

    @cached_property
    def index(self) -> Index:
        return Index(self.metric, self.metric.points(self.table), self.weights, self.stretches)

    def predict_proba(self, table: Table) -> Floats:
        queries = self.metric.points(table)
        asked = np.flatnonzero(~self.metric.is_blank(queries))
        votes = np.tile(self.totals, (len(table), 1))
        for found in self.index.nearest(queries.take(asked), self.n_neighbors):
            amounts = ballots(self.metric, found, self.voting)
            votes[asked[found.run]] = class_votes(found, self.labels, self.totals, amounts)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def describe(self, costs: Floats | None = None) -> str:
        blocks = self._summary(), self._classes(), self._trials(), self._weights(), self._rows()
        return "\n\n".join(filter(None, map("\n".join, blocks)))

    def _summary(self) -> Iterator[str]:
        share = f" ({self.size / self.n_rows:.1%})" * (self.size < self.n_rows)
        yield f"Keeps {self.size:,} of {counted(self.n_rows, 'training row')}{share}."
        nearest = "nearest votes" if self.n_neighbors == 1 else f"{self.n_neighbors:,} nearest vote"
        yield f"The {nearest}{_VOTES[self.voting]}, and so do any others that are as near."
        yield self.metric.describe()
        if self.stretches is not None:
            yield "A row that often misled is farther, by its stretch: uses over right uses."

    def _classes(self) -> list[str]:
        kept = np.bincount(self.labels, self.weights, len(self.totals))
        names = map(printable, self.schema.class_names)
        lines = zip(names, map(amount, self.totals), map(amount, kept), strict=True)
        return aligned([("class", "cases", "kept"), *lines])

    def _trials(self) -> list[str]:
        if not self.trials:
            return []
        counts = ["neighbours", *(str(count) for count, _ in self.trials)]
        accuracies = ["% right", *(f"{100 * accuracy:.1f}" for _, accuracy in self.trials)]
        return ["Chosen by leaving out one training row at a time:", *aligned([counts, accuracies])]

    def _weights(self) -> list[str]:
        if (weights := self.importances()) is None:
            return []
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        shown = order[:_MOST_WEIGHTS_SHOWN]
        lines = [(self.schema.columns[at].title, f"{weights[at]:.4f}") for at in shown]
        return [*aligned([("column", "weight"), *lines]), *_more(len(order) - len(shown), "column")]

    def _rows(self) -> list[str]:
        if len(self.schema.columns) > _MOST_COLUMNS_SHOWN or Kind.WORD in self.schema.kinds:
            return []
        rows, exemplars = self.rows[:_MOST_ROWS_SHOWN], self.row_exemplars[:_MOST_ROWS_SHOWN]
        table = self.table.take(exemplars)
        columns = [
            ["row", *(str(int(row) + 1) for row in rows)],
            ["class", *(printable(self.schema.class_names[label]) for label in table.labels)],
        ]
        for index, column in enumerate(self.schema.columns):
            columns.append([column.title, *(_cell(column, value) for value in table.values(index))])
        if self.stretches is not None:
            columns.append(["stretch", *(f"{value:.2f}" for value in self.stretches[exemplars])])
        lines = aligned(list(zip(*columns, strict=True)), left=2)
        return [*lines, *_more(self.size - len(rows), "row")]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def unit(self) -> tuple[str, str]:
        return "stored row", "stored rows"

    def importances(self) -> Floats | None:
        return self.metric.factors if self.voting == "similarity" else None

    def check(self) -> None:
        self.metric.check(self.schema)
        require_array("labels", self.labels, np.int32, None)
        n_exemplars, n_classes = len(self.labels), len(self.schema.classes)
        require(n_exemplars and self.n_neighbors > 0, "there are no neighbours")
        require(self.n_neighbors < 2**63, "there are too many neighbours")
        require_range("labels", self.labels, 0, n_classes - 1)
        require_array("weights", self.weights, np.float64, n_exemplars, within=(5e-324, 1e300))
        require_array("totals", self.totals, np.float64, n_classes, within=(0, 1e300))
        require(self.totals.any(), "no class has weight")
        require(self.voting in _VOTES, "the neighbours vote in no known way")
        if self.stretches is not None:
            require_array("stretches", self.stretches, np.float64, n_exemplars, within=(1, 1e300))
        require_array("rows", self.rows, np.int64, None)
        require_array(
            "row_exemplars", self.row_exemplars, np.int64, self.size, within=(0, n_exemplars - 1)
        )
        require(0 < self.size <= self.n_rows < 2**63, "more rows are kept than there were")
        self._check_values(n_exemplars)

    def _check_values(self, n_exemplars: int) -> None:
        require_array("dense", self.dense, np.float64, None, n_exemplars)
        n_sparse = len(self.schema.columns) - len(self.dense)
        require(n_sparse >= 0, "dense has too many columns")
        require_values("dense", self.dense, self.schema)
        require_array("data", self.data, np.float64, None)
        require(not np.isinf(self.data).any(), "data has an infinite value")
        require_array("indices", self.indices, np.int32, len(self.data), within=(0, n_sparse - 1))
        require_array("indptr", self.indptr, np.int64, n_exemplars + 1)
        rising = (self.indptr[1:] >= self.indptr[:-1]).all()
        ends = self.indptr[0] == 0 and self.indptr[-1] == len(self.data)
        require(rising and ends, "indptr does not divide the values into rows")


def _cell(column: Column, value: float) -> str:
    return "?" if np.isnan(value) or (column.levels and value < 0) else column.show(value)


def _more(number: int, noun: str) -> list[str]:
    return [f"and {counted(number, f'more {noun}')}"] * (number > 0)
