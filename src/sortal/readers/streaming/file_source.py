"""Surveyed files as a `Source`: each piece is read again, and encoded as a table."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sortal.arrays import Floats, Ints, offsets
from sortal.data.frames import seconds
from sortal.data.schema import Kind, Schema
from sortal.data.source import Source
from sortal.data.table import Table
from sortal.data.text import Corpus
from sortal.readers.conventions import Chosen
from sortal.readers.gaps import without_gaps
from sortal.readers.interpreter import Interpreter
from sortal.readers.roles import Roles
from sortal.readers.sheet import Sheet
from sortal.readers.streaming.survey import (
    Bookmark,
    Plan,
    read_again,
)


@dataclass(frozen=True, eq=False)
class Encoding:
    """What was decided of all the rows, and is applied to each piece."""

    schema: Schema
    names: Sequence[str]
    """All of the files' columns."""
    plan: Plan
    roles: Roles
    chosen: Chosen
    codes: Mapping[str, Mapping[str, int]]
    """For the target and each column of levels, the code of each text."""

    def encoded(self, bookmark: Bookmark, sheet: Sheet) -> tuple[Table, Floats | None]:
        """A piece's rows that have weight, and their amounts in any cost column."""
        reader = Interpreter(sheet, self.plan.options, [], {}, self.chosen)
        dense, corpora = np.empty((len(self.schema.columns), sheet.n_rows)), {}
        for index, column in enumerate(self.schema.columns):
            given, lenient = sheet.by_name[column.name], column.name in self.roles.kinds
            if column.kind is Kind.NUMERIC:
                dense[index] = reader.numbers(given, lenient)
                continue
            if column.kind is Kind.DATE:
                dense[index] = seconds(reader.dates(given, lenient))
                continue
            if column.kind is Kind.TEXT:
                cells = without_gaps(given, self.plan.options.missing)
                corpora[index], codes = Corpus(cells.texts), cells.codes
            else:
                codes = self._coded(bookmark, sheet, column.name)
            dense[index] = np.where(codes < 0, np.nan, codes)
        table = Table.of(self.schema, dense, corpora=corpora)
        labels, positions = self._coded(bookmark, sheet, self.roles.target), sheet.row_numbers - 1
        table = replace(table, labels=labels, positions=positions + bookmark.offset)
        priced = reader.amounts()
        amounts = None if priced is None else np.asarray(priced, np.float64)
        if (weights := reader.weights(self.roles.weight)) is None:
            return table, amounts
        table = table.reweighted(weights).training_rows()
        return table, None if amounts is None else amounts[weights > 0]

    def _coded(self, bookmark: Bookmark, sheet: Sheet, name: str) -> Ints:
        cells = sheet.by_name[name].cells
        try:
            codes = [self.codes[name][text] for text in cells.texts]
        except KeyError:
            raise bookmark.file.changed() from None
        return np.asarray(cells.spread(np.array(codes, np.int32), -1))


class FileSource(Source):
    """The rows `wanted` of those that some pieces yield, which are `sizes` in number."""

    def __init__(
        self,
        encoding: Encoding,
        bookmarks: Sequence[Bookmark],
        sizes: Sequence[int],
        wanted: range,
        class_weights: Floats | None = None,
    ) -> None:
        self._encoding, self._bookmarks, self._sizes, self._wanted = (
            encoding,
            bookmarks,
            sizes,
            wanted,
        )
        self._class_weights = class_weights

    @property
    def schema(self) -> Schema:
        return self._encoding.schema

    @property
    def n_rows(self) -> int:
        return len(self._wanted)

    def class_weights(self) -> Floats:
        if self._class_weights is None:
            self._class_weights = np.sum([table.class_weights() for table in self.tables()], axis=0)
        return self._class_weights

    def tables(self) -> Iterator[Table]:
        return (table for table, _ in self.with_amounts())

    def with_amounts(self) -> Iterator[tuple[Table, Floats | None]]:
        """Each table, and its rows' values in any cost column."""
        encoding, passed = self._encoding, 0
        for bookmark, sheet in read_again(self._bookmarks, encoding.names, encoding.plan):
            table, amounts = encoding.encoded(bookmark, sheet)
            first, end = max(self._wanted.start - passed, 0), self._wanted.stop - passed
            passed += len(table)
            if first or end < len(table):
                rows = np.arange(first, min(end, len(table)))
                table, amounts = table.take(rows), None if amounts is None else amounts[rows]
            if len(table):
                yield table, amounts

    def shares(self, most: int) -> list[Source]:
        starts, shares = offsets(np.array(self._sizes)).tolist(), list[Source]()
        ends = sorted({self._wanted.start + self.n_rows * n // most for n in range(most + 1)})
        for begin, end in pairwise(ends):
            run = slice(bisect_right(starts, begin) - 1, bisect_left(starts, end))
            wanted = range(begin - starts[run.start], end - starts[run.start])
            shares.append(
                FileSource(self._encoding, self._bookmarks[run], self._sizes[run], wanted)
            )
        return shares
