"""A column of text, held once for each distinct text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sortal.arrays import Bools, Ints


class Digest(NamedTuple):
    """What makes a few cells stand for a column that is too long to hold."""

    times: Ints
    """How many of the column's rows each cell stands for."""
    rows: Ints
    """The number of the first of those rows."""
    n_unlisted: int = 0
    """How many more distinct texts the column has."""
    is_abridged: bool = False
    """Whether a cell also stands for rows with other texts of its shape."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of text, as its distinct texts and each row's position among them.

    An empty cell has the position -1. Everything is worked out once a text, not once a row.
    """

    codes: Ints
    texts: list[str]
    digest: Digest | None = None

    @classmethod
    def of(cls, values: Any) -> "Cells":
        """From an array of texts, with None for an empty cell."""
        codes, texts = pd.factorize(values)
        return cls(codes, texts.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints) -> "Cells":
        taken = Cells(self.codes[rows], self.texts)
        used = zip(self.texts, taken.counts.tolist(), strict=True)
        return taken.respelled([text if times else None for text, times in used])

    @property
    def n_rows(self) -> int:
        return len(self) if self.digest is None else int(self.digest.times.sum())

    @property
    def n_distinct(self) -> int:
        return len(self.texts) + (0 if self.digest is None else self.digest.n_unlisted)

    @cached_property
    def counts(self) -> Ints:
        """How many rows have each text."""
        times = None if self.digest is None else self.digest.times
        counts = np.bincount(np.add(self.codes, 1, dtype=np.intp), times, len(self.texts) + 1)
        return counts[1:].astype(np.int64, copy=False)

    def respelled(self, texts: Sequence[str | None]) -> "Cells":
        """With each text replaced by its counterpart. Equal ones merge, and None empties."""
        if texts == self.texts:
            return self
        code: dict[str, int] = {}
        codes = [-1 if text is None else code.setdefault(text, len(code)) for text in texts]
        return Cells(self.spread(np.array(codes, np.int32), -1), list(code), self.digest)

    def stripped(self) -> "Cells":
        # An unchanged text stays the same object, since its type can say that it was a number.
        bare = list(map(str.strip, self.texts))
        if bare == self.texts and all(bare):
            return self
        pairs = zip(self.texts, bare, strict=True)
        return self.respelled([(old if old == new else new) or None for old, new in pairs])

    def spread(self, values: Any, empty: Any) -> Any:
        """One value a row, from one a text."""
        return np.append(values, np.array(empty, values.dtype)).take(self.codes)

    def text_at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def first_row(self, chosen: Bools) -> int:
        """The first row that has one of the chosen texts."""
        return int(self.spread(chosen, False).argmax())

    def strings(self) -> Any:
        """One text a row, in the array type that pandas uses for text."""
        return pd.Series(self.texts, dtype=str).array.take(self.codes, allow_fill=True)


def cells_of_rows(rows: Iterable[Sequence[str | None]], width: int) -> list[Cells]:
    """Rows of equal length as columns. Only a few thousand rows are held at a time."""
    known: list[dict[Any, int]] = [defaultdict(count().__next__, {None: -1}) for _ in range(width)]
    parts = [[np.empty(0, np.int32)] for _ in range(width)]
    rows = iter(rows)
    while batch := list(islice(rows, 2000)):
        for code, part, column in zip(known, parts, zip(*batch, strict=True), strict=True):
            part.append(np.fromiter(map(code.__getitem__, column), np.int32, len(column)))
    return [Cells(np.concatenate(p), list(code)[1:]) for code, p in zip(known, parts, strict=True)]
