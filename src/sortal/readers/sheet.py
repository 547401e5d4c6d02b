"""A file's columns as its format gives them, before their kinds and roles are decided."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Bools, Floats, Ints, Sparse
from sortal.data.schema import Kind
from sortal.data.spelling import Matcher, spelled
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError, suggestion
from sortal.readers.cells import Cells
from sortal.readers.options import Reference


def sparse_columns(block: Sparse) -> list[Any]:
    """A sparse matrix as pandas arrays in which an absent value is 0."""
    block = block.tocsc().sorted_indices()
    kind: Any = pd.arrays.SparseArray
    if not hasattr(kind, "from_indices"):  # before pandas 3.1
        return [kind.from_spmatrix(block[:, [at]]) for at in range(block.shape[1])]
    return [
        kind.from_indices(
            block.data[start:end],
            indices=block.indices[start:end],
            length=block.shape[0],
            fill_value=0.0,
        )
        for start, end in pairwise(block.indptr.tolist())
    ]


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a file."""

    name: str
    values: Any
    """Cells; or numbers or dates, as a NumPy array or a sparse pandas array."""
    kind: Kind | None = None
    """The kind that the file declares, if it does."""
    levels: tuple[str, ...] = ()
    written: Cells | None = None
    """The text from which numbers or dates were made, where the reader still has it."""

    @cached_property
    def cells(self) -> Cells:
        """The column as text."""
        if isinstance(self.values, Cells):
            return self.values
        if self.written is not None:
            return self.written
        codes, distinct = pd.factorize(np.asarray(self.values))
        if distinct.dtype.kind == "M":
            moments = (str(moment) for moment in distinct.astype("datetime64[us]"))
            texts = (m.removesuffix(".000000").removesuffix("T00:00:00") for m in moments)
            return Cells(codes, [text.replace("T", " ") for text in texts])
        return Cells(codes, [spelled(value) for value in distinct.tolist()])

    def empty(self) -> Bools:
        is_text = isinstance(self.values, Cells)
        return np.asarray(self.values.codes < 0 if is_text else pd.isna(self.values))

    def take(self, rows: Ints) -> "Field":
        written = None if self.written is None else self.written[rows]
        return replace(self, values=self.values[rows], written=written)


@dataclass(eq=False)
class Sheet:
    name: str
    """The file, as messages call it."""
    form: str
    """Its format and layout, as the start of a sentence."""
    fields: list[Field]
    lines: Ints | None = None
    """The line on which each row starts, where that is known."""
    named: bool = True
    """False if the file gives no column names."""
    made_up: frozenset[str] = frozenset()
    """The names of the columns that had none."""
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark of the columns that the reader has already turned into numbers."""
    target: str | None = None
    """The label column, in a format that says which it is."""
    weight: str | None = None
    identifiers: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    absent_is: float | None = None
    """The value of a column that the file never mentions, in a format that may leave one out."""
    weights: Floats | None = None
    costs: dict[tuple[str, str], float] | None = None
    test: "Sheet | None" = None
    notices: list[str] = field(default_factory=list)
    rows: Ints | None = None
    """Which of the file's rows these are, once some are set aside."""
    is_piece: bool = False
    """Whether these are only some of a streamed file's rows."""

    @property
    def n_rows(self) -> int:
        return len(self.fields[0].values)

    @property
    def row_numbers(self) -> Ints:
        return np.arange(1, self.n_rows + 1) if self.rows is None else self.rows + 1

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {column.name: column for column in self.fields}

    def find(self, reference: Reference, flag: str) -> str:
        """The name of the column that a user means."""
        names = list(self.by_name)
        return names[find_position(reference, names, f"{self.name} has no column", flag)]

    def place(self, row: int, column: str) -> str:
        """Where a cell is, as the start of a message."""
        line = "" if self.lines is None else f" (line {self.lines[row]})"
        return f"{self.name}, row {self.row_numbers[row]}{line}, column {quoted(column)}"

    def without(self, dropped: Bools) -> "Sheet":
        if not dropped.any():
            return self
        rows = np.flatnonzero(~dropped)
        return replace(
            self,
            fields=[column.take(rows) for column in self.fields],
            lines=None if self.lines is None else self.lines[rows],
            weights=None if self.weights is None else self.weights[rows],
            rows=self.row_numbers[rows] - 1,
        )

    def describe(self) -> str:
        shape = f"{counted(self.n_rows, 'row')} and {counted(len(self.fields), 'column')}"
        return f"{self.form}: {shape}."


def find_position(reference: Reference, names: Sequence[str], lacks: str, flag: str) -> int:
    """Where a name stands, whatever its case or padding; or else a position from 1."""
    text = str(reference).strip()
    if isinstance(reference, str) and (position := Matcher(names).find(text)) is not None:
        return position
    if not (text.isdecimal() and len(text) < 10):
        raise SortalError(f"{lacks} {quoted(reference)} for {flag}. {suggestion(text, names)}")
    if not 1 <= int(text) <= len(names):
        raise SortalError(f"{lacks} {text} for {flag}. Positions run from 1 to {len(names):,}.")
    return int(text) - 1


def made_up_name(position: int) -> str:
    return f"column{position + 1}"


def distinct_names(names: Sequence[str], notices: list[str]) -> list[str]:
    """Column names with a name made up for each empty one, and a number added to each repeat."""
    taken, times, result, renamed = set(names), dict[str, int](), [], []
    for position, given in enumerate(names):
        name = stem = given or made_up_name(position)
        if stem in times or (not given and stem in taken):
            while name in taken:
                times[stem] = times.get(stem, 1) + 1
                name = f"{stem}_{times[stem]}"
            renamed.append(name)
        times.setdefault(stem, 1)
        taken.add(name)
        result.append(name)
    if renamed:
        notices.append(f"Columns that repeat a name are renamed {listing(renamed)}.")
    return result
