"""The terms of linear models: a weight for each level, or for each unit of a number."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import GAP, LEVELLED, Column, Kind, Schema
from sortal.data.table import Table
from sortal.display import aligned, counted
from sortal.models.additive import FARTHEST, Term
from sortal.models.model import require, require_array, require_range

BASELINE = (
    "The baseline row has each number at its mean, each nominal column at its commonest level\n"
    "(at none, if no level has over a tenth of the rows), and no words. A column, level or gap\n"
    "that is not listed changes nothing."
)
DAY = 86_400.0
_MOST_WORDS_SHOWN = 40
_MOST_SHOWN = 200
"""Of the numeric columns, or of one column's levels."""


class Line(NamedTuple):
    column: int
    label: str
    weights: Floats | None
    """None for a remark."""


@dataclass(frozen=True, eq=False)
class LinearTerm(Term):
    """A term with weights for each output: a class, or a pair of classes."""

    @abstractmethod
    def weight_lines(self, schema: Schema) -> list[Line]: ...

    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        blank = [""] * len(schema.classes)
        return [
            (column, [label, *(blank if weights is None else map(figure, weights))])
            for column, label, weights in self.weight_lines(schema)
        ]


@dataclass(frozen=True, eq=False)
class LevelWeights(LinearTerm, tag="level_weights"):
    """Adds the weight of the row's level."""

    column: int
    levels: Ints
    """The codes of the levels seen in training, and GAP if gaps have a weight of their own."""
    weights: Floats
    """Those levels by outputs."""

    def add_to(self, scores: Floats, table: Table) -> None:
        # The two codes for no level are negative, and so find the two places at the end.
        weights = np.zeros((len(scores), len(table.schema.columns[self.column].levels) + 2))
        weights[:, self.levels] = self.weights.T
        scores += weights.take(table.codes(self.column), axis=1)

    def weight_lines(self, schema: Schema) -> list[Line]:
        column, lines = schema.columns[self.column], []
        for at in sorted(_strongest(self.weights, _MOST_SHOWN)):
            lines.append(Line(self.column, _level_test(column, self.levels[at]), self.weights[at]))
        return lines + _remark(self.column, len(self.levels) - len(lines), "weaker level")

    @property
    def size(self) -> int:
        return int(self.weights.any(axis=1).sum())

    def check(self, schema: Schema) -> None:
        require(self.column in schema.indices(*LEVELLED), "a term does not suit its column")
        require_array("levels", self.levels, np.int64, None)
        require_range("levels", self.levels, GAP, len(schema.columns[self.column].levels) - 1)
        _require_weights(self.weights, len(self.levels), schema)


@dataclass(frozen=True, eq=False)
class NumberWeights(LinearTerm, tag="number_weights"):
    """Adds weight * (value - centre) / unit for each of some numbers, dates and words."""

    columns: Ints
    centres: Floats
    units: Floats
    weights: Floats
    """Those columns by outputs."""

    def add_to(self, scores: Floats, table: Table) -> None:
        in_full = np.flatnonzero(self.columns < table.n_dense)
        steps = self.steps(table.dense[self.columns[in_full]], in_full[:, None])
        scores += self.weights[in_full].T @ steps
        if table.block is not None and len(rest := np.flatnonzero(self.columns >= table.n_dense)):
            # A sparse column is scored as its zero, plus a change wherever it has a value.
            block = table.block[:, self.columns[rest] - table.n_dense]
            at_zero = self.steps(0, rest)
            block.data = self.steps(block.data, rest[block.indices]) - at_zero[block.indices]
            scores += (block @ self.weights[rest] + at_zero @ self.weights[rest]).T

    def steps(self, values: Floats | float, positions: Ints) -> Floats:
        """How many units some values lie above their centres; 0 for a gap."""
        with np.errstate(over="ignore"):
            steps = (values - self.centres[positions]) / self.units[positions]
        steps[np.isnan(steps)] = 0
        return np.asarray(steps.clip(-FARTHEST, FARTHEST, out=steps))

    def weight_lines(self, schema: Schema) -> list[Line]:
        is_word = np.array([schema.columns[index].kind is Kind.WORD for index in self.columns])
        numbers, words, lines = np.flatnonzero(~is_word), np.flatnonzero(is_word), []
        for at in numbers[_strongest(self.weights[numbers], _MOST_SHOWN)]:
            label = _per_unit(schema.columns[self.columns[at]], self.centres[at], self.units[at])
            lines.append(Line(int(self.columns[at]), label, self.weights[at]))
        last = len(schema.columns)
        lines += _remark(last, len(numbers) - _MOST_SHOWN, "weaker column")
        for at in words[_strongest(self.weights[words], _MOST_WORDS_SHOWN)]:
            lines.append(Line(last, schema.columns[self.columns[at]].title, self.weights[at]))
        return lines + _remark(last, len(words) - _MOST_WORDS_SHOWN, "weaker word")

    @property
    def size(self) -> int:
        return len(self.columns)

    def check(self, schema: Schema) -> None:
        require_array("columns", self.columns, np.int64, None)
        suited = np.isin(self.columns, schema.indices(Kind.NUMERIC, Kind.DATE, Kind.WORD))
        require(self.size and suited.all(), "a term does not suit its columns")
        require_array("centres", self.centres, np.float64, self.size, within=(-LARGEST, LARGEST))
        require_array("units", self.units, np.float64, self.size, within=(1e-301, LARGEST))
        _require_weights(self.weights, self.size, schema)


class Coefficients(NamedTuple):
    names: list[str]
    weights: Floats
    """Outputs by names."""
    intercept: Floats


def coefficients(schema: Schema, intercept: Floats, terms: Iterable[Term]) -> Coefficients:
    """The same scores as a constant plus a weight times each number, word or level's indicator."""
    per_unit, levels = np.zeros((len(schema.columns), len(intercept))), {}
    for term in terms:
        if isinstance(term, NumberWeights):
            per_unit[term.columns] = term.weights / term.units[:, None]
            intercept = intercept - term.centres @ per_unit[term.columns]
        elif isinstance(term, LevelWeights):
            levels[term.column] = dict(zip(term.levels.tolist(), term.weights, strict=True))
    named = []
    for index, column in enumerate(schema.columns):
        if column.kind not in LEVELLED:
            named.append((column.title, per_unit[index]))
        named += [(_level_test(column, code), w) for code, w in levels.get(index, {}).items()]
    weights = np.array([w for _, w in named]).reshape(len(named), len(intercept)).T
    return Coefficients([name for name, _ in named], weights, intercept)


def weight_table(
    schema: Schema,
    intercept: Floats,
    terms: Iterable[Term],
    headings: Sequence[str],
    cells: Callable[[Floats], Iterable[str]],
) -> list[str]:
    """The baseline and every term's lines, in column order, with `cells` of each one's weights."""
    lines = [Line(-1, "baseline", intercept)]
    for term in terms:
        assert isinstance(term, LinearTerm)
        lines += term.weight_lines(schema)
    rows = [
        [label, *([""] * len(headings) if weights is None else cells(weights))]
        for _, label, weights in sorted(lines, key=lambda line: line.column)
    ]
    return aligned([["", *headings], *rows])


def require_linear(terms: Iterable[Term], influences: Floats, schema: Schema) -> None:
    require(all(isinstance(term, LinearTerm) for term in terms), "a term is not linear")
    require_array("influences", influences, np.float64, len(schema.columns), within=(0, LARGEST))


def figure(number: float) -> str:
    """Four significant digits, or the whole number where those would need an exponent."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number + 0.0:.4g}"


def _level_test(column: Column, code: int) -> str:
    return f"{column.title} is missing" if code == GAP else f"{column.title} = {column.show(code)}"


def _per_unit(column: Column, centre: float, unit: float) -> str:
    if column.kind is Kind.DATE:
        days = unit >= DAY
        step = counted(unit / DAY, "day") if days else counted(unit, "second")
        moment = centre - math.remainder(centre, 60 if days else unit / 1000)
        return f"{column.title}, per {step} after {column.show(moment)}"
    shown = column.show(round(float(centre), 3 - math.floor(math.log10(unit))))
    return f"{column.title}, per {unit:,.12g} above {shown}"


def _strongest(weights: Floats, most: int) -> Ints:
    return np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:most]


def _remark(column: int, hidden: int, noun: str) -> list[Line]:
    return [Line(column, f"and {counted(hidden, noun)}", None)] if hidden > 0 else []


def _require_weights(weights: Floats, length: int, schema: Schema) -> None:
    require_array("weights", weights, np.float64, length, len(schema.classes))
    require_range("weights", weights, -FARTHEST, FARTHEST)
