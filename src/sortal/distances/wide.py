"""Euclidean distances by one matrix product, for a few thousand points of many columns.

|x - q|² = |x|² - 2 x·q + |q|². Where most of that sum cancels, or a query has a gap, the distance
is added up again term by term.
"""

from functools import cached_property

import numpy as np

from sortal.arrays import Floats
from sortal.distances import terms
from sortal.distances.boxes import Boxes
from sortal.distances.metric import Metric, Points

_LEAST_COLUMNS = 100
_MOST_POINTS = 4000
"""Among more, `products` rules out boxes for less."""


def is_wide(metric: Metric, points: Points) -> bool:
    n_points, n_columns = points.dense.shape
    suits = metric.power == 2 and n_columns >= _LEAST_COLUMNS and n_points <= _MOST_POINTS
    return bool(
        suits and np.isinf(metric.dense_terms[:, 0]).all() and not np.isnan(points.dense).any()
    )


class WideBoxes(Boxes):
    """Boxes with no cells, whose `other_parts` are whole distances."""

    def __init__(self, metric: Metric, points: Points) -> None:
        super().__init__(metric, points._replace(dense=points.dense[:, :0]))
        self.points, self._centre = points, points.dense.mean(axis=0)
        self._centred = points.dense - self._centre
        self._lengths = np.einsum("ij,ij->i", self._centred, self._centred)

    @property
    def all_dense(self) -> bool:
        return False

    @cached_property
    def _plain_cells(self) -> Floats:
        return Boxes(self.metric, self.points).cells

    def other_parts(self, queries: Points) -> Floats:
        centred, n_points = queries.dense - self._centre, self.points.n_rows
        found = np.zeros((queries.n_rows, len(self), self.width))
        is_sure = np.ones(found.shape, bool)
        with np.errstate(over="ignore", invalid="ignore"):
            lengths = np.einsum("ij,ij->i", centred, centred)[:, None] + self._lengths
            squares = lengths - 2 * (centred @ self._centred.T)
        found.reshape(len(found), -1)[:, :n_points] = squares
        is_sure.reshape(len(found), -1)[:, :n_points] = squares > terms.CANCELLED * lengths
        doubts = ~np.all(is_sure, axis=2)
        for box in np.flatnonzero(np.any(doubts, axis=0)):
            asked, cells = np.flatnonzero(doubts[:, box]), self._plain_cells[box : box + 1]
            sums = np.zeros((len(asked), self.width))
            terms.add_all_dense(cells, queries.dense[asked], self.metric.dense_terms, 2.0, sums)
            found[asked, box] = sums
        return found.reshape(len(found), -1) + super().other_parts(queries)
