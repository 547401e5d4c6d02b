"""Numbers and dates as levels that are intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Column, Kind, Schema
from sortal.data.table import Table
from sortal.models.model import require
from sortal.models.prepared import Step, require_columns
from sortal.prepare.cuts import cuts_before, equal_frequency_starts, equal_width_cuts, mdl_starts
from sortal.prepare.layout import densified, schema_with
from sortal.prepare.statistics import known_in_order

METHODS = ("mdl", "width", "frequency")


@dataclass(frozen=True, eq=False)
class Bins(Step, tag="bins"):
    """A value's level is the number of cuts below it. The outer bins are open, and gaps stay."""

    columns: tuple[int, ...]
    cuts: tuple[tuple[float, ...], ...]
    """For each of `columns`, in rising order."""

    @classmethod
    def fit(
        cls,
        table: Table,
        method: str = "mdl",
        n_bins: int = 10,
        columns: Sequence[int] | None = None,
    ) -> Self:
        """Bins for some dense columns: by default, all those of numbers and dates."""
        if columns is None:
            columns = [
                i for i in table.schema.indices(Kind.NUMERIC, Kind.DATE) if i < table.n_dense
            ]
        cuts = tuple(tuple(_cuts(table, index, method, n_bins)) for index in columns)
        return cls(table.schema, tuple(columns), cuts)

    @cached_property
    def output(self) -> Schema:
        columns = list(self.schema.columns)
        for index, cuts in zip(self.columns, self.cuts, strict=True):
            columns[index] = _binned(columns[index], cuts)
        return schema_with(self.schema, columns)

    def apply(self, table: Table) -> Table:
        table = densified(table, max(self.columns, default=-1) + 1)
        dense = table.dense.copy()
        for index, cuts in zip(self.columns, self.cuts, strict=True):
            dense[index] = bin_codes(dense[index], cuts)
        if table.has_gaps:
            dense[np.isnan(table.dense)] = np.nan
        return table.with_columns(self.output, dense, table.block, table.corpora)

    def describe(self) -> list[str]:
        return []  # the levels are their own description

    def check(self) -> None:
        require_columns(self.columns, self.schema.indices(Kind.NUMERIC, Kind.DATE, Kind.WORD))
        require(len(self.cuts) == len(self.columns), "bins and their columns differ in number")
        for cuts in self.cuts:
            rising = all(a < b for a, b in pairwise((-np.inf, *cuts, np.inf)))
            require(rising, "the cuts between bins do not rise")


def bin_codes(values: Floats, cuts: Sequence[float]) -> Ints:
    """How many cuts lie below each value. A gap's code means nothing."""
    if len(cuts) < 64 and len(values) > 200 * len(cuts):  # counting beats a search that mispredicts
        codes: Ints = np.zeros(len(values), np.uint8)
        for cut in cuts:
            codes += (values > cut).view(np.uint8)
    else:
        codes = np.array(cuts).searchsorted(values)
    return codes


def _cuts(table: Table, index: int, method: str, n_bins: int) -> list[float]:
    rows = known_in_order(table, index)
    if method == "mdl":
        rows = rows[table.labels[rows] >= 0]
    values, weights = table.dense[index][rows], table.weights[rows]
    if not len(rows) or values[0] == values[-1]:
        return []
    is_date = table.schema.columns[index].kind is Kind.DATE
    if method == "width":
        return equal_width_cuts(values, n_bins, is_date)
    if method == "frequency":
        return cuts_before(values, equal_frequency_starts(values, weights, n_bins), is_date)
    starts = mdl_starts(values, table.labels[rows], weights, table.n_classes)
    return cuts_before(values, starts, is_date)


def _binned(column: Column, cuts: Sequence[float]) -> Column:
    bounds = ["-inf", *map(column.show, cuts)]
    levels = [f"({low}, {high}]" for low, high in pairwise(bounds)] + [f"({bounds[-1]}, inf)"]
    name = column.title if column.kind is Kind.WORD else column.name
    return Column(name, Kind.NOMINAL, tuple(levels))
