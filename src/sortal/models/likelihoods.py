"""The terms of naive Bayes: the log likelihood of a level, a word or a number in each class."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from sortal.arrays import LARGEST, Floats, Ints, Sparse
from sortal.data.schema import LEVELLED, Column, Kind, Schema
from sortal.data.table import Table
from sortal.display import counted
from sortal.models.additive import FARTHEST, Term, floored_log, shown_share
from sortal.models.model import require, require_array, require_range

_MOST_WORDS_SHOWN = 40


@dataclass(frozen=True, eq=False)
class LevelLikelihoods(Term, tag="level_likelihoods"):
    """Adds log P(level | class)."""

    column: int
    levels: Ints
    """The codes of the levels seen in training."""
    likelihoods: Floats
    """Those levels by classes."""

    def add_to(self, scores: Floats, table: Table) -> None:
        # The two codes for no level are negative, and so find the two zeros at the end.
        logs = np.zeros((len(scores), len(table.schema.columns[self.column].levels) + 2))
        logs[:, self.levels] = floored_log(self.likelihoods).T
        scores += logs.take(table.codes(self.column), axis=1)

    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        column = schema.columns[self.column]
        return [
            (self.column, [f"{column.title} = {column.show(level)}", *map(shown_share, row)])
            for level, row in zip(self.levels, self.likelihoods, strict=True)
        ]

    @property
    def size(self) -> int:
        return len(self.levels)

    def check(self, schema: Schema) -> None:
        require_term_columns(np.array([self.column], np.int64), schema, *LEVELLED)
        require_array("levels", self.levels, np.int64, None)
        require_range("levels", self.levels, 0, len(schema.columns[self.column].levels) - 1)
        _require_likelihoods(self.likelihoods, self.size, schema)


@dataclass(frozen=True, eq=False)
class _WordTerm(Term):
    """The words of one text column."""

    columns: Ints
    likelihoods: Floats
    """Those columns by classes."""

    prefix: ClassVar[str]
    """What is printed before a word."""

    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        logs = floored_log(self.likelihoods)
        telling = (self.likelihoods * (logs - logs.mean(axis=1, keepdims=True))).sum(axis=1)
        rows = []
        for at in np.argsort(-telling, kind="stable")[:_MOST_WORDS_SHOWN]:
            title = schema.columns[self.columns[at]].title
            rows.append([f"{self.prefix} {title}", *map(shown_share, self.likelihoods[at])])
        if hidden := self.size - len(rows):
            rows.append([f"and {counted(hidden, 'less telling word')}", *[""] * logs.shape[1]])
        return [(int(self.columns[0]), row) for row in rows]

    @property
    def size(self) -> int:
        return len(self.columns)

    def check(self, schema: Schema) -> None:
        require_term_columns(self.columns, schema, Kind.WORD)
        _require_likelihoods(self.likelihoods, self.size, schema)


@dataclass(frozen=True, eq=False)
class WordLikelihoods(_WordTerm, tag="word_likelihoods"):
    """Adds log P(word | class) for each time that a word occurs."""

    prefix = "each"

    def add_to(self, scores: Floats, table: Table) -> None:
        scores += (word_block(table, self.columns) @ floored_log(self.likelihoods)).T


@dataclass(frozen=True, eq=False)
class WordPresences(_WordTerm, tag="word_presences"):
    """Adds, for every word, log P(the text has it | class) or log P(the text lacks it | class)."""

    prefix = "has"
    note = "For each word that a text lacks, the factor is 1 less the one shown."

    def add_to(self, scores: Floats, table: Table) -> None:
        having, lacking = floored_log(self.likelihoods), floored_log(1 - self.likelihoods)
        has = word_block(table, self.columns) > 0
        scores += (lacking.sum(axis=0) + has @ (having - lacking)).T


@dataclass(frozen=True, eq=False)
class NormalDensities(Term, tag="normal_densities"):
    """Adds the log of a normal density for each of some numeric and date columns."""

    columns: Ints
    means: Floats
    """Those columns by classes, as are the standard deviations."""
    deviations: Floats

    note = "A number's factor is the normal density with that mean and deviation."

    def add_to(self, scores: Floats, table: Table) -> None:
        everything = np.arange(self.size)
        at_zero = self.log_densities(np.zeros(self.size), everything)
        # A sparse column is scored as its zero plus a change, which would cancel if zero were wild.
        is_sparse = (self.columns >= table.n_dense) & (at_zero.min(axis=0) > -1e6)
        for at in everything[~is_sparse]:
            logs = self.log_densities(table.values(self.columns[at]), everything[at : at + 1])
            scores += logs - logs.max(axis=0)  # or one wild value would drown the other columns
        if table.block is not None and is_sparse.any():
            entries = table.block[:, self.columns[is_sparse] - table.n_dense].tocoo()
            positions = everything[is_sparse][entries.col]
            scores += at_zero[:, is_sparse].sum(axis=1, keepdims=True)
            step = 2**22 // len(scores) + 1
            for part in (slice(first, first + step) for first in range(0, entries.nnz, step)):
                logs = self.log_densities(entries.data[part], positions[part])
                changes = logs - logs.max(axis=0) - at_zero[:, positions[part]]
                count = changes.shape[1]
                cells = np.arange(count), entries.row[part]
                scores += changes @ sparse.csr_array((np.ones(count), cells), (count, len(table)))

    def log_densities(self, values: Floats, positions: Ints) -> Floats:
        """Classes by values: log densities without their constant, and 0 for a gap."""
        means, deviations = self.means[positions].T, self.deviations[positions].T
        with np.errstate(over="ignore"):
            logs = np.clip((values - means) / deviations, -FARTHEST, FARTHEST)
        logs *= -0.5 * logs
        logs -= np.log(deviations)
        logs[:, np.isnan(values)] = 0
        return np.asarray(logs)

    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        lines = []
        for index, means, deviations in zip(
            self.columns.tolist(), self.means.tolist(), self.deviations.tolist(), strict=True
        ):
            column = schema.columns[index]
            centres = [shown_centre(column, *pair) for pair in zip(means, deviations, strict=True)]
            spreads = [shown_spread(column, deviation) for deviation in deviations]
            lines.append((index, [f"{column.title}: mean", *centres]))
            lines.append((index, [f"{column.title}: standard deviation", *spreads]))
        return lines

    @property
    def size(self) -> int:
        return len(self.columns)

    def check(self, schema: Schema) -> None:
        require_term_columns(self.columns, schema, Kind.NUMERIC, Kind.DATE)
        for name, array in ("means", self.means), ("deviations", self.deviations):
            require_array(name, array, np.float64, self.size, len(schema.classes))
            require_range(name, array, -LARGEST, LARGEST)
        require((self.deviations > 0).all(), "a standard deviation is not above zero")


def word_block(table: Table, columns: Ints) -> Sparse:
    """Rows by some rising columns, wherever the table holds them."""
    n_dense = np.count_nonzero(columns < table.n_dense)
    parts = [sparse.csr_array(table.dense[columns[:n_dense]].T)] if n_dense else []
    if table.block is not None and n_dense < len(columns):
        whole = len(columns) - n_dense == table.block.shape[1]
        parts.append(table.block if whole else table.block[:, columns[n_dense:] - table.n_dense])
    return sparse.hstack(parts, format="csr") if len(parts) > 1 else parts[0]


def shown_centre(column: Column, mean: float, deviation: float) -> str:
    """A mean, with as many digits as its deviation makes worth reading."""
    if column.kind is Kind.DATE:
        unit = next((unit for unit in (86_400, 60, 1) if deviation >= 10 * unit), 1e-6)
        return column.show(mean - math.remainder(mean, unit))
    digits = (
        4 + math.floor(math.log10(max(abs(mean), deviation))) - math.floor(math.log10(deviation))
    )
    return column.show(float(f"{mean:.{min(digits, 17)}g}"))


def shown_spread(column: Column, deviation: float) -> str:
    if column.kind is not Kind.DATE:
        return column.show(float(f"{deviation:.4g}"))
    return f"{deviation / 86_400:.4g} days" if deviation >= 86_400 else f"{deviation:.5g} seconds"


def require_term_columns(columns: Ints, schema: Schema, *kinds: Kind) -> None:
    require_array("columns", columns, np.int64, None, within=(0, len(schema.columns) - 1))
    suited = all(schema.columns[index].kind in kinds for index in columns.tolist())
    rising = (columns[1:] > columns[:-1]).all()
    require(len(columns) and suited and rising, "a term does not suit its columns")


def _require_likelihoods(likelihoods: Floats, size: int, schema: Schema) -> None:
    require_array("likelihoods", likelihoods, np.float64, size, len(schema.classes), within=(0, 1))
