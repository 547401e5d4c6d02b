"""Bringing wild numbers into range."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sortal.arrays import Floats
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.model import require, require_array
from sortal.models.prepared import Step
from sortal.prepare.layout import mapped
from sortal.prepare.statistics import quantiles

_MOST_SHOWN = 50


@dataclass(frozen=True, eq=False)
class Clip(Step, tag="clip"):
    """A number beyond its column's bounds is moved to the nearer bound."""

    lows: Floats
    highs: Floats

    @classmethod
    def fit(cls, table: Table, reach: float = 3.0) -> Self:
        """Tukey's fences, for dense numeric columns."""
        bounds = np.tile([-np.inf, np.inf], (len(table.schema.columns), 1))
        for index in table.schema.indices(Kind.NUMERIC):
            if index < table.n_dense:
                bounds[index] = fences(table, index, reach)
        return cls(table.schema, bounds[:, 0], bounds[:, 1])

    def apply(self, table: Table) -> Table:
        return mapped(table, self.output, lambda v, at: np.clip(v, self.lows[at], self.highs[at]))

    def describe(self) -> list[str]:
        lines = [
            f"  {low:.12g} <= {column.title} <= {high:.12g}"
            for column, low, high in zip(self.schema.columns, self.lows, self.highs, strict=True)
            if np.isfinite([low, high]).any()
        ]
        if len(lines) > _MOST_SHOWN:
            return ["A number far outside its column's quartiles is moved in towards them."]
        return ["A number beyond these bounds is moved to the nearer one:", *lines] if lines else []

    def check(self) -> None:
        for name, array in ("lows", self.lows), ("highs", self.highs):
            require_array(name, array, np.float64, len(self.schema.columns))
        ordered = (self.lows < self.highs).all()
        others = self.schema.indices(*(set(Kind) - {Kind.NUMERIC}))
        untouched = np.isinf(self.lows[others]).all() and np.isinf(self.highs[others]).all()
        require(ordered and untouched, "the bounds of a column do not suit it")


def fences(table: Table, index: int, reach: float) -> tuple[float, float]:
    """`reach` times the distance between a dense column's quartiles, beyond each of them.

    Equal quartiles give no fences, or a column that is mostly zeros would lose all its meaning.
    """
    low, high = quantiles(table, index, [0.25, 0.75]).tolist()
    margin = reach * (high - low) if low < high else np.inf
    return low - margin, high + margin
