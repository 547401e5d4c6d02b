"""What each term of an additive model adds for each cell of some rows."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.additive import Term, floored_log
from sortal.models.kernel_density import KernelDensity
from sortal.models.likelihoods import (
    LevelLikelihoods,
    NormalDensities,
    WordLikelihoods,
    WordPresences,
    word_block,
)
from sortal.models.linear_terms import LevelWeights, NumberWeights

ZEROS = -1
"""The column of the entry that has all of a row's absent words and sparse zeros together."""
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_TAME = 1e6


class Entries(NamedTuple):
    rows: Ints
    columns: Ints
    scores: Floats
    """Entries by outputs. A likelihood or a density is its whole logarithm."""


def all_entries(terms: Iterable[Term], table: Table, n_outputs: int) -> Entries:
    return stacked((part for term in terms for part in entries(term, table, n_outputs)), n_outputs)


def stacked(parts: Iterable[Entries], n_outputs: int) -> Entries:
    none = Entries(np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, n_outputs)))
    return Entries(*map(np.concatenate, zip(none, *parts, strict=True)))


@singledispatch
def entries(term: Term, table: Table, n_outputs: int) -> Iterator[Entries]:
    raise NotImplementedError


def _whole_column(table: Table, column: int, scores: Floats) -> Entries:
    return Entries(np.arange(len(table)), np.full(len(table), column), scores)


@entries.register(LevelLikelihoods)
@entries.register(LevelWeights)
def _(term: LevelLikelihoods | LevelWeights, table: Table, n_outputs: int) -> Iterator[Entries]:
    scores = np.zeros((n_outputs, len(table)))
    term.add_to(scores, table)
    yield _whole_column(table, term.column, scores.T)


@entries.register
def _(term: KernelDensity, table: Table, n_outputs: int) -> Iterator[Entries]:
    values = table.values(term.column)
    logs = term.log_densities(values).T - LOG_ROOT_TWO_PI * ~np.isnan(values)[:, None]
    yield _whole_column(table, term.column, logs)


@entries.register
def _(term: NormalDensities, table: Table, n_outputs: int) -> Iterator[Entries]:
    def scores(values: Floats, at: Ints) -> Floats:
        return term.log_densities(values, at).T - LOG_ROOT_TWO_PI * ~np.isnan(values)[:, None]

    return _cells(table, term.columns, scores)


@entries.register
def _(term: NumberWeights, table: Table, n_outputs: int) -> Iterator[Entries]:
    return _cells(table, term.columns, lambda v, at: term.steps(v, at)[:, None] * term.weights[at])


@entries.register
def _(term: WordLikelihoods, table: Table, n_outputs: int) -> Iterator[Entries]:
    return _cells(table, term.columns, lambda v, at: v[:, None] * floored_log(term.likelihoods[at]))


@entries.register
def _(term: WordPresences, table: Table, n_outputs: int) -> Iterator[Entries]:
    def scores(values: Floats, at: Ints) -> Floats:
        having = term.likelihoods[at]
        return floored_log(np.where(values[:, None] > 0, having, 1 - having))

    return _cells(table, term.columns, scores)


def _cells(
    table: Table, columns: Ints, scores: Callable[[Floats, Ints], Floats]
) -> Iterator[Entries]:
    """`scores` takes values and their positions among `columns`."""
    at_zero = scores(np.zeros(len(columns)), np.arange(len(columns)))
    is_sparse = columns >= table.n_dense
    is_sparse[~is_sparse] = [table.schema.columns[c].kind is Kind.WORD for c in columns[~is_sparse]]
    is_sparse &= np.abs(at_zero).max(axis=1) < _TAME  # or taking it back out would cancel
    for at in np.flatnonzero(~is_sparse):
        values = table.values(columns[at])
        yield _whole_column(table, columns[at], scores(values, np.full(len(table), at)))
    if len(positions := np.flatnonzero(is_sparse)):
        block = word_block(table, columns[positions])
        cells = block.tocoo()
        yield Entries(
            cells.row, columns[positions[cells.col]], scores(cells.data, positions[cells.col])
        )
        if at_zero[positions].any():
            block = block.copy()
            block.data[:] = 1
            lacked = at_zero[positions].sum(axis=0) - block @ at_zero[positions]
            yield _whole_column(table, ZEROS, lacked)
