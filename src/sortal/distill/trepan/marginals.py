"""Made-up rows: each column drawn on its own, under the tests on the way to a node."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, kolmogorov

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.distances.spreads import extremes
from sortal.distill.states import Grid
from sortal.distill.trepan.m_of_n import MofN
from sortal.prepare.statistics import moments

_SIGNIFICANCE = 0.1
_LEAST_CASES = 10
"""Fewer cannot stand for a node's columns."""
_FEW_VALUES = 11
"""A number with no more states, gaps included, may be a code, and gets no new values."""
_MOST_ROUNDS = 50


class Constraint(NamedTuple):
    test: MofN
    outcome: bool


class Marginals:
    """The frequency of each level and of gaps, and a Gaussian kernel density for each number."""

    def __init__(self, table: Table, grid: Grid, codes: Ints) -> None:
        self.table, self.grid, self.total = table, grid, table.weights.sum()
        self.shares = [
            np.bincount(row, table.weights, len(states)) / self.total
            for row, states in zip(codes, grid.columns, strict=True)
        ]

    def differ_from(self, wider: "Marginals", path: Sequence[Constraint]) -> bool:
        """Whether some column that the path does not test has another distribution here."""
        tested = {column for test, _ in path for column in test.masks}
        free = [states for states in self.grid.columns if states.column not in tested]
        if self.total < _LEAST_CASES:
            return False
        for states in free:
            ours, theirs = self.shares[states.column], wider.shares[states.column]
            if states.levelled:
                ours, theirs = ours[theirs > 0], theirs[theirs > 0]
                statistic = self.total * ((ours - theirs) ** 2 / theirs).sum()
                p_value = chdtrc(max(len(ours) - 1, 1), statistic)
            else:
                p_value = kolmogorov(np.sqrt(self.total) * np.abs(np.cumsum(ours - theirs)).max())
            if p_value < _SIGNIFICANCE / len(free):
                return True
        return False

    def draw(self, n_rows: int, path: Sequence[Constraint], rng: np.random.Generator) -> Floats:
        """Columns by rows. There are fewer rows than asked if the path is very hard to meet."""
        dense = self._values(np.arange(self.table.n_dense), n_rows, rng)
        for group in _independent(path):
            columns = np.array(sorted({column for test, _ in group for column in test.masks}))
            kept = self._meeting(group, columns, dense.shape[1], rng)
            dense = dense[:, : kept.shape[1]]
            dense[columns] = kept
        return dense

    def _meeting(
        self, group: list[Constraint], columns: Ints, n_rows: int, rng: np.random.Generator
    ) -> Floats:
        """By rejection, which gives exactly the distribution under the constraints."""
        place = {column: at for at, column in enumerate(columns.tolist())}
        tests = [(m, self.grid.conditions(masks), outcome) for (m, masks), outcome in group]
        kept = np.empty((len(columns), 0))
        for _ in range(_MOST_ROUNDS):
            if kept.shape[1] >= n_rows:
                break
            values = self._values(columns, 2 * n_rows, rng)
            met = np.ones(2 * n_rows, dtype=bool)
            for m, conditions, outcome in tests:
                each = [
                    condition.met_by(values[place[condition.column]]) for condition in conditions
                ]
                met &= (np.sum(each, axis=0, dtype=np.int32) >= m) == outcome
            kept = np.hstack([kept, values.compress(met, axis=1)])
        return kept[:, :n_rows]

    def _values(self, columns: Ints, n_rows: int, rng: np.random.Generator) -> Floats:
        weights, shape = self.table.weights, (len(columns), n_rows)
        if (weights == weights[0]).all():
            rows = rng.integers(len(weights), size=shape)
        else:
            rows = rng.choice(len(weights), shape, p=weights / self.total)
        values = np.empty(shape)
        for column, own, drawn in zip(columns, rows, values, strict=True):
            width, low, high, is_whole = self._kernels[:, column]
            drawn[:] = self.table.dense[column].take(own)
            if width:
                with np.errstate(over="ignore"):
                    drawn += width * rng.standard_normal(n_rows)
                (np.rint(drawn) if is_whole else drawn).clip(low, high, out=drawn)
        return values

    @cached_property
    def _kernels(self) -> Floats:
        """By column: the kernel's width, the least and most value, and whether all are whole."""
        table, widths = self.table, np.zeros(self.table.n_dense)
        numbers = [s.column for s in self.grid.columns if not s.levelled and len(s) > _FEW_VALUES]
        widths[numbers] = moments(table).deviations[numbers, 0] / np.sqrt(max(self.total, 1))
        whole = ~(np.abs(table.dense - np.rint(table.dense)) > 0).any(axis=1)
        return np.array([widths, *extremes(table), whole])


def _independent(path: Sequence[Constraint]) -> list[list[Constraint]]:
    """The constraints in groups that share no column, and so can be met one at a time."""
    groups: list[tuple[set[int], list[Constraint]]] = []
    for constraint in path:
        columns, members = set(constraint.test.masks), [constraint]
        apart = [group for group in groups if columns.isdisjoint(group[0])]
        for theirs, others in groups:
            if not theirs.isdisjoint(constraint.test.masks):
                columns, members = columns | theirs, others + members
        groups = [*apart, (columns, members)]
    return [members for _, members in groups]
