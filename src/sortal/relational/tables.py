"""Tables as relations: a row is a fact, and a column is an argument."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sortal.data.schema import Kind
from sortal.data.spelling import Matcher, spelled
from sortal.display import counted, listing
from sortal.errors import SortalError, notice
from sortal.readers import skipping
from sortal.readers.cells import Cells
from sortal.readers.formats import read_sheet
from sortal.readers.gaps import without_gaps
from sortal.readers.identifiers import says_id
from sortal.readers.interpreter import Interpreter
from sortal.readers.kinds import infer_kind
from sortal.readers.labels import label_cells
from sortal.readers.levels import merge_spellings
from sortal.readers.numbers import may_be_rounded
from sortal.readers.options import Expected, Options, Reference
from sortal.readers.sheet import Field, find_position
from sortal.readers.source import load
from sortal.relational.constants import Constant, Row, constant, gap, real

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,299}")
_YES = ("1", "true", "yes", "y", "t", "pos", "positive", "+")


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    header: tuple[str, ...] | None
    columns: list[Any]
    """Cells, or floats with NaN for a gap."""

    def rows(self, name: str) -> list[Row]:
        columns = []
        for at, values in enumerate(self.columns, 1):
            if isinstance(values, Cells):
                codes, distinct = values.codes, list(map(_from_text, values.texts))
            else:
                codes, numbers = pd.factorize(values)
                distinct = list(map(real, numbers.tolist()))
            cells = enumerate(codes.tolist(), 1)
            columns.append([distinct[c] if c >= 0 else gap(name, row, at) for row, c in cells])
        return list(zip(*columns, strict=True))

    def has_column(self, name: Reference) -> bool:
        return Matcher(self.header or ()).find(str(name)) is not None

    def frame(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.rows(name), columns=self.header, dtype=object)

    def parted(
        self, name: str, label: Reference, positive: object
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows whose label is the positive class, and the other labelled rows."""
        frame = self.frame(name)
        at = find_position(
            label, self.header or [""] * frame.shape[1], f"{self.file} has no column", "--label"
        )
        labels = Field("", self.columns[at]).cells
        if frame.shape[1] == 1:
            raise SortalError(f"{self.file} has only a label. Add a column that names each case.")
        matcher = Matcher(labels.texts)
        wanted = _YES if positive is None else (spelled(positive),)
        if (code := next((c for c in map(matcher.find, wanted) if c is not None), None)) is None:
            raise SortalError(
                f"{self.file} has the labels {listing(labels.texts)}. Name the one to learn with "
                "--positive."
            )
        if n_unlabelled := int((labels.codes < 0).sum()):
            notice(f"Left out {counted(n_unlabelled, 'row')} of {self.file} with no label.")
        cases = frame.drop(columns=frame.columns[at])
        return cases[labels.codes == code], cases[(labels.codes != code) & (labels.codes >= 0)]


def _from_text(text: str) -> Constant:
    """17 is the same constant beside 17B as in a column of numbers."""
    return Constant(text) if _INTEGER.fullmatch(text) else constant(text)


def read_table(path: str | os.PathLike[str], options: Options, names: Sequence[str] = ()) -> Table:
    if options.separator is None and _is_one_column(path):
        options = replace(options, separator=",")  # or Ann Lee would be cut at the space
    sheet = read_sheet(path, options, Expected(tuple(names)))
    notices = list(sheet.notices)
    blank = np.all([label_cells(column, options).codes < 0 for column in sheet.fields], axis=0)
    sheet = sheet.without(blank)
    if sheet.n_rows and len(sheet.fields) > 1:
        skipped = skipping.rows_to_skip(sheet, unlabelled=np.zeros(sheet.n_rows, bool))
        notices += skipping.skipping_notices("", skipping.tallied(sheet, skipped))
        sheet = skipping.without(sheet, skipped)
    reader = Interpreter(sheet, options, notices, remembered={})
    columns = [_values(reader, column) for column in sheet.fields]
    for message in notices:
        notice(message if sheet.name in message else f"{sheet.name}: {message}")
    return Table(sheet.name, tuple(sheet.by_name) if sheet.named else None, columns)


def _is_one_column(path: str | os.PathLike[str]) -> bool:
    if not Path(path).expanduser().is_file():  # a pipe can be read only once
        return False
    return not re.search(rb"[,;\t|]", re.sub(rb'"[^"]*"', b"", load(path).data[: 2**16]))


def _values(reader: Interpreter, column: Field) -> Any:
    told = len(reader.notices)
    kind = infer_kind(reader, column)
    # The remedies are flags that only the commands for single tables have.
    reader.notices[told:] = [message.partition(" Pass --")[0] for message in reader.notices[told:]]
    if kind is Kind.DATE:
        dates = pd.DatetimeIndex(reader.dates(column))
        day = np.asarray(dates.year * 10_000 + dates.month * 100 + dates.day, float)
        return day + np.asarray((dates - dates.normalize()) / pd.Timedelta(days=1))
    if kind is Kind.NUMERIC and not (says_id(column.name) and reader.has_strays(column)):
        numbers = np.asarray(reader.numbers(column), float)
        # A float would round a long key, which then joins with the wrong rows or with none.
        if not may_be_rounded(numbers):
            return numbers
        cells = without_gaps(column, reader.options.missing, among_numbers=True).stripped()
        return cells if all(map(_INTEGER.fullmatch, cells.texts)) else numbers
    return without_gaps(column, reader.options.missing).stripped()


def one_spelling(tables: Sequence[Table]) -> list[Table]:
    """Tables in which Ann and ANN have become one name, as they do within a column."""
    texts = [(t, c) for t in tables for c in t.columns if isinstance(c, Cells)]
    if not texts:
        return list(tables)
    every = np.concatenate([np.repeat(np.array(c.texts, object), c.counts) for _, c in texts])
    before, notices = Cells.of(every), list[str]()
    after = merge_spellings("", before, notices)
    usual = dict(zip(every, np.array(after.texts, object)[after.codes], strict=True))
    if changed := [text for text in before.texts if usual[text] != text]:
        notice(
            f"The tables spell some names in several ways. Read {listing(changed, most=3)} as "
            f"{listing((usual[text] for text in changed), most=3)}."
        )

    def respelled(values: Any) -> Any:
        is_text = isinstance(values, Cells)
        return values.respelled([usual.get(t, t) for t in values.texts]) if is_text else values

    return [replace(table, columns=list(map(respelled, table.columns))) for table in tables]
