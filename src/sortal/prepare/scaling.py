"""Bringing numbers to one scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import Column, Kind, Schema
from sortal.data.table import Table
from sortal.display import exact
from sortal.distances.spreads import extremes
from sortal.models.model import require, require_array
from sortal.models.prepared import Step
from sortal.prepare.layout import mapped, schema_with
from sortal.prepare.statistics import moments

METHODS = ("range", "zscore", "unit_length")
_MOST_SHOWN = 50


def fit_scaling(table: Table, method: str) -> Step:
    return UnitLength(table.schema) if method == "unit_length" else Scale.fit(table, method)


@dataclass(frozen=True, eq=False)
class Scale(Step, tag="scale"):
    """Each number or date becomes (value - offset) / divisor. Words keep their own weighting."""

    offsets: Floats
    divisors: Floats

    readable = False

    @classmethod
    def fit(cls, table: Table, method: str = "zscore") -> Self:
        """By "range" or "zscore". A sparse column is divided only, so that its zeros stay."""
        if method == "range":
            offsets, high = extremes(table)
            with np.errstate(over="ignore"):
                divisors = np.minimum(high - offsets, LARGEST)
        else:
            _, offsets, divisors = (array[:, 0].copy() for array in moments(table))
        offsets[table.n_dense :] = 0
        divisors[divisors == 0] = 1
        others = table.schema.indices(*(set(Kind) - {Kind.NUMERIC, Kind.DATE}))
        offsets[others], divisors[others] = 0, 1
        return cls(table.schema, offsets, divisors)

    @cached_property
    def output(self) -> Schema:
        return _marked_scaled(self.schema, Kind.NUMERIC, Kind.DATE)

    def apply(self, table: Table) -> Table:
        def scaled(values: Floats, at: Ints) -> Floats:
            with np.errstate(over="ignore"):
                values = values - self.offsets[at]
                values.clip(-LARGEST, LARGEST, out=values)
                values /= self.divisors[at]
            return np.asarray(values.clip(-LARGEST, LARGEST, out=values))

        return mapped(table, self.output, scaled)

    def describe(self) -> list[str]:
        scaled = self.schema.indices(Kind.NUMERIC, Kind.DATE)
        if len(scaled) > _MOST_SHOWN:
            return ["Each number is scaled by its column's spread in the training rows."]
        lines = []
        for index in scaled:
            column, offset = self.schema.columns[index], self.offsets[index]
            is_date = column.kind is Kind.DATE
            shift = (
                f"+ {exact(-offset)}" if offset < 0 and not is_date else f"- {column.show(offset)}"
            )
            divisor = exact(self.divisors[index]) + " seconds" * is_date
            lines.append(f"scaled {column.title} = ({column.title} {shift}) / {divisor}")
        return lines

    def check(self) -> None:
        for name, array in ("offsets", self.offsets), ("divisors", self.divisors):
            require_array(
                name, array, np.float64, len(self.schema.columns), within=(-LARGEST, LARGEST)
            )
        require((self.divisors > 0).all(), "a divisor is not above zero")
        others = self.schema.indices(*(set(Kind) - {Kind.NUMERIC, Kind.DATE}))
        untouched = (self.offsets[others] == 0) & (self.divisors[others] == 1)
        require(untouched.all(), "a column that holds no numbers is scaled")


@dataclass(frozen=True, eq=False)
class UnitLength(Step, tag="unit_length"):
    """Each row's known numbers are divided by their Euclidean length."""

    readable = False

    @cached_property
    def output(self) -> Schema:
        return _marked_scaled(self.schema, Kind.NUMERIC)

    def apply(self, table: Table) -> Table:
        numeric = np.array([column.kind is Kind.NUMERIC for column in self.schema.columns], bool)
        dense, in_full = table.dense.copy(), numeric[: table.n_dense]
        entries = sparse.coo_array((len(table), 0)) if table.block is None else table.block.tocoo()
        data, counted = entries.data.copy(), numeric[table.n_dense + entries.col]
        # hypot never forms a square, which could overflow or vanish.
        with np.errstate(over="ignore"):
            lengths = np.hypot.reduce(np.nan_to_num(dense[in_full]), axis=0, initial=0)
            np.hypot.at(lengths, entries.row[counted], np.nan_to_num(data[counted]))
        lengths[lengths == 0] = 1
        dense[in_full] /= lengths
        data[counted] /= lengths[entries.row[counted]]
        block = (
            sparse.coo_array((data, entries.coords), entries.shape) if entries.shape[1] else None
        )
        return table.with_columns(self.output, dense, block, table.corpora)

    def describe(self) -> list[str]:
        return ["Each row's numbers are scaled so that their squares sum to 1."]

    def check(self) -> None:
        pass


def _marked_scaled(schema: Schema, *kinds: Kind) -> Schema:
    columns = [Column(f"scaled {c.name}") if c.kind in kinds else c for c in schema.columns]
    return schema_with(schema, columns)
