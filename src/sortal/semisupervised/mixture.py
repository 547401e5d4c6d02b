"""EM's two steps for a mixture of naive Bayes components.

membership   rows by components: how much of each row each component takes
objective    the weighted log likelihood plus the log prior of the parameters

Smoothing is a prior here, and the M step maximises exactly, so the objective cannot fall.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from sortal.arrays import LARGEST, Bools, Floats, Ints, Sparse
from sortal.data.schema import LEVELLED, Kind, Label
from sortal.data.table import Table
from sortal.models.additive import Additive, Term
from sortal.models.likelihoods import LevelLikelihoods, NormalDensities, WordLikelihoods, word_block
from sortal.parallel import checkpoint
from sortal.prepare.statistics import moments


class _Fitted(NamedTuple):
    term: Term
    logs: Floats
    """Rows by components: the log likelihoods."""
    log_prior: float


class _Counts(NamedTuple):
    """A multinomial: the levels of one column, or the words of one text."""

    counts: Sparse
    """Rows by outcomes."""
    outcomes: Ints
    column: int | None
    """For levels. Words are columns themselves."""
    alpha: float

    def fit(self, cases: Floats) -> _Fitted:
        smoothed = self.counts.T @ cases + self.alpha
        shares = smoothed / smoothed.sum(axis=0)
        logs = np.log(shares)
        if self.column is None:
            term: Term = WordLikelihoods(self.outcomes, shares)
        else:
            term = LevelLikelihoods(self.column, self.outcomes, shares)
        return _Fitted(term, self.counts @ logs, self.alpha * logs.sum())


class _Numbers:
    """Normal densities of columns that are all dense or all sparse, in units of their deviation."""

    def __init__(self, table: Table, columns: Ints, means: Floats, deviations: Floats) -> None:
        self.columns, self.units = columns, deviations
        if columns[0] < table.n_dense:
            self.origins, values = means, table.dense[columns].T
            with np.errstate(over="ignore"):
                steps = np.clip(values - means, -LARGEST, LARGEST)
            self.values = np.nan_to_num(steps / deviations)
            self.gaps = sparse.csr_array(np.isnan(values), dtype=np.float64)
        else:
            self.origins, self.values = np.zeros(len(columns)), word_block(table, columns).copy()
            self.gaps = self.values.copy()
            self.gaps.data = np.isnan(self.values.data).astype(np.float64)
            self.gaps.eliminate_zeros()
            self.values.data = np.nan_to_num(self.values.data / deviations[self.values.indices])
        self.squares, self.usual = self.values**2, (means - self.origins) / deviations

    def fit(self, cases: Floats) -> _Fitted:
        totals = cases.sum(axis=0)
        known = totals - self.gaps.T @ cases
        sums, squares = self.values.T @ cases, self.squares.T @ cases
        means = np.tile(self.usual[:, None], len(totals))
        np.divide(sums, known, out=means, where=known > 1e-12 * totals)
        # The prior is one more case, whose square is the column's variance over the components.
        spread = 1 / len(totals)
        variances = (np.maximum(squares - means * sums, 0) + spread) / (known + 1)
        at_zero = -(means**2 / variances + np.log(variances)) / 2
        logs = self.values @ (means / variances) - self.squares @ (0.5 / variances)
        logs += at_zero.sum(axis=0) - self.gaps @ at_zero
        units = self.units[:, None]
        with np.errstate(over="ignore"):
            term = NormalDensities(
                self.columns,
                np.clip(self.origins[:, None] + means * units, -LARGEST, LARGEST),
                np.clip(np.sqrt(variances) * units, 5e-324, LARGEST),
            )
        return _Fitted(term, logs, -(np.log(variances) + spread / variances).sum() / 2)


class Fit(NamedTuple):
    model: Additive
    """Its classes are the components."""
    logs: Floats
    """Rows by components: the log of the joint probability."""
    log_prior: float


class Components:
    """A table, with words for texts, ready for components to be fitted to it."""

    def __init__(self, table: Table, names: tuple[Label, ...], alpha: float = 1.0) -> None:
        self._schema = replace(table.schema, classes=names)
        self._parts: list[_Counts | _Numbers] = [
            *_levels(table, alpha),
            *_numbers(table),
            *_texts(table, alpha),
        ]

    def fit(self, cases: Floats, live: Bools | None = None) -> Fit:
        """The M step, from membership times weight. Only `live` components are ever answered."""
        checkpoint()
        live = np.ones(cases.shape[1], bool) if live is None else live
        totals = (cases.sum(axis=0) + 1) * live
        with np.errstate(divide="ignore"):
            priors = np.log(totals / totals.sum())
        terms, logs, log_prior = [], np.tile(priors, (len(cases), 1)), priors[live].sum()
        for part in self._parts:
            fitted = part.fit(cases)
            terms.append(fitted.term)
            logs += fitted.logs
            log_prior += fitted.log_prior
        return Fit(Additive(self._schema, priors, tuple(terms)), logs, float(log_prior))

    def climb(self, start: Floats, allowed: Bools, weights: Floats) -> Iterator[tuple[Fit, float]]:
        """The fit to the membership `start` and then each iteration's, with their objectives.

        `allowed` is rows by components: those that each row may belong to.
        """
        membership, live = start, np.asarray(start.any(axis=0))
        while True:
            fit = self.fit(membership * weights[:, None], live)
            logs = np.where(allowed, fit.logs, -np.inf)
            evidence = logsumexp(logs, axis=1)
            yield fit, float(weights @ evidence + fit.log_prior)
            membership = np.exp(logs - evidence[:, None])


def _levels(table: Table, alpha: float) -> Iterator[_Counts]:
    for index in table.schema.indices(*LEVELLED):
        codes = table.codes(index)
        rows = np.flatnonzero(codes >= 0)
        seen, positions = np.unique(codes[rows], return_inverse=True)
        if len(seen) > 1:
            shape = len(table), len(seen)
            counts = sparse.csr_array((np.ones(len(rows)), (rows, positions)), shape)
            yield _Counts(counts, seen.astype(np.int64), index, alpha)


def _numbers(table: Table) -> Iterator[_Numbers]:
    if not (numbers := table.schema.indices(Kind.NUMERIC, Kind.DATE)):
        return
    _, means, deviations = (array[:, 0] for array in moments(table))
    varying = np.array([index for index in numbers if deviations[index] > 0], np.int64)
    for columns in varying[varying < table.n_dense], varying[varying >= table.n_dense]:
        if len(columns):
            yield _Numbers(table, columns, means[columns], deviations[columns])


def _texts(table: Table, alpha: float) -> Iterator[_Counts]:
    by_text: dict[str, list[int]] = {}
    for index in table.schema.indices(Kind.WORD):
        by_text.setdefault(table.schema.names[index], []).append(index)
    for words in by_text.values():
        columns = np.array(words, np.int64)
        yield _Counts(word_block(table, columns), columns, None, alpha)
