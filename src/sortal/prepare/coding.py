"""Columns under another kind: levels as indicators, and dates or ranks as plain numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sortal.arrays import Ints, offsets
from sortal.data.schema import LEVELLED, UNSEEN, Column, Kind, Schema
from sortal.data.table import Table
from sortal.models.model import require
from sortal.models.prepared import Step, require_columns
from sortal.prepare.layout import kept_corpora, rearranged, schema_with, seen_codes

_MOST_DENSE_INDICATORS = 200
_RECASTS = {
    (Kind.ORDINAL, Kind.NOMINAL),
    (Kind.ORDINAL, Kind.NUMERIC),
    (Kind.DATE, Kind.NUMERIC),
    (Kind.WORD, Kind.NUMERIC),
}


@dataclass(frozen=True, eq=False)
class OneHot(Step, tag="one_hot"):
    """A 0/1 column for each level seen in training, after all other columns.

    A gap or an unseen level is 0 in all of them.
    """

    columns: tuple[int, ...]

    @classmethod
    def fit(cls, table: Table, kinds: Sequence[Kind] = (Kind.NOMINAL,)) -> Self:
        return cls(table.with_unseen_marked().schema, tuple(table.schema.indices(*kinds)))

    @cached_property
    def _seen(self) -> dict[int, list[int]]:
        columns = ((index, self.schema.columns[index]) for index in self.columns)
        return {i: sorted(set(range(len(c.levels))) - set(c.unseen)) for i, c in columns}

    @cached_property
    def _indicators(self) -> dict[int, Ints]:
        """For each column, by code: the place of a level's indicator among them all, or -1."""
        found, first = {}, 0
        for index, levels in self._seen.items():
            found[index] = np.full(len(self.schema.columns[index].levels) - UNSEEN, -1)
            found[index][levels] = first + np.arange(len(levels))
            first += len(levels)
        return found

    @cached_property
    def _kept(self) -> list[int]:
        return [index for index in range(len(self.schema.columns)) if index not in self._seen]

    @cached_property
    def output(self) -> Schema:
        columns = [self.schema.columns[index] for index in self._kept]
        for index, levels in self._seen.items():
            column = self.schema.columns[index]
            columns += [Column(f"[{column.name} = {column.levels[level]}]") for level in levels]
        return schema_with(self.schema, columns)

    @property
    def origins(self) -> Ints:
        made = [index for index, levels in self._seen.items() for _ in levels]
        return np.array(self._kept + made, dtype=np.intp)

    def apply(self, table: Table) -> Table:
        indicators = np.empty((len(self.columns), len(table)), np.intp)
        for found, index in zip(indicators, self.columns, strict=True):
            self._indicators[index].take(table.codes(index), out=found)
        schema, width = self.output, len(self.output.columns) - len(self._kept)
        if table.block is None and width <= _MOST_DENSE_INDICATORS:
            dense = np.zeros((len(schema.columns) + 1, len(table)))  # the last is for gaps
            dense[: len(self._kept)] = table.dense[self._kept]
            dense[len(self._kept) :][indicators, np.arange(len(table))] = 1
            corpora = kept_corpora(table, self._kept)
            return table.with_columns(schema, dense[:-1], None, corpora)
        is_seen = indicators.T >= 0
        cells = np.ones(is_seen.sum()), indicators.T[is_seen], offsets(is_seen.sum(axis=1))
        return rearranged(table, schema, self._kept, [sparse.csr_array(cells, (len(table), width))])

    def describe(self) -> list[str]:
        return ["[column = level] is 1 where that holds, and 0 elsewhere."] if self.columns else []

    def check(self) -> None:
        require_columns(self.columns, self.schema.indices(*LEVELLED))


@dataclass(frozen=True, eq=False)
class Recast(Step, tag="recast"):
    """The same values under a plainer kind. As a number, an ordinal level is its rank from 0."""

    kinds: tuple[Kind, ...]
    """For each column."""

    @classmethod
    def fit(cls, table: Table, changes: Mapping[Kind, Kind]) -> Self:
        schema = table.with_unseen_marked().schema
        return cls(schema, tuple(changes.get(c.kind, c.kind) for c in schema.columns))

    @cached_property
    def output(self) -> Schema:
        columns = list(self.schema.columns)
        for index, (column, kind) in enumerate(zip(self.schema.columns, self.kinds, strict=True)):
            if kind is Kind.NOMINAL:
                columns[index] = replace(column, kind=kind)
            elif kind is not column.kind:
                columns[index] = Column(column.title if column.kind is Kind.WORD else column.name)
        return schema_with(self.schema, columns)

    def _made_numeric(self, kind: Kind) -> list[int]:
        return [index for index in self.schema.indices(kind) if self.kinds[index] is Kind.NUMERIC]

    def apply(self, table: Table) -> Table:
        ranked = self._made_numeric(Kind.ORDINAL)
        dense = table.dense.copy() if ranked else table.dense
        for index in ranked:
            dense[index, seen_codes(table, index, self.schema.columns[index]) < 0] = np.nan
        return table.with_columns(self.output, dense, table.block, table.corpora)

    def describe(self) -> list[str]:
        meanings = (Kind.ORDINAL, "its level's rank, from 0"), (Kind.DATE, "seconds since 1970")
        return [
            f"{self.schema.columns[index].title} is taken as {meaning}."
            for kind, meaning in meanings
            for index in self._made_numeric(kind)
        ]

    def check(self) -> None:
        require(len(self.kinds) == len(self.schema.columns), "kinds and columns differ in number")
        changes = {(c.kind, kind) for c, kind in zip(self.schema.columns, self.kinds, strict=True)}
        possible = all(old is new or (old, new) in _RECASTS for old, new in changes)
        require(possible, "a column is given a kind that it cannot have")
