"""What the survey keeps of one column: enough for it to be understood as if it were all there.

Every distinct text is kept with its count and its first row, until there are too many. Then the
census is *abridged*: the first few texts of each shape stay, and take on the counts of the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from sortal.arrays import Ints
from sortal.data.schema import Kind
from sortal.readers import limits
from sortal.readers.cells import Cells, Digest
from sortal.readers.gaps import GAPS
from sortal.readers.numbers import StoredNumber, plain_number, read_numbers
from sortal.readers.sheet import Field
from sortal.readers.streaming.distinct import Distinct, hashes_of_numbers, hashes_of_texts
from sortal.readers.streaming.shapes import are_codes, is_long, likely_kind, shapes_of

FEW_VALUES = 25
"""How many numbers or dates of each shape stay. Past 20, the readers do not ask how many."""
FEW_WORDS = 500
"""How many other texts stay, which is as many as the readers look at."""


@dataclass(eq=False)
class Census:
    missing: Sequence[str]
    kind: Kind | None = None
    """The kind that the user or a model gives the column."""
    in_full: bool = False
    """Whether to keep all the texts that a column of levels may have."""
    distinct: Distinct | None = None
    """Set where it may matter how many values an abridged census leaves out."""

    texts: list[str] = field(default_factory=list)
    times: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The number of each text's first row, counted through all files."""
    n_empty: int = 0
    first_empty: int = 0
    abridged_as: Kind | None = None
    """Once it is abridged: NUMERIC, DATE or TEXT."""
    stored: set[Kind | None] = field(default_factory=set)
    """What the pieces held it as. None is text that has yet to be understood."""
    declared: Kind | None = None
    """What the last piece held it as, even with no values."""
    marks: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For each decimal mark of pieces that came as numbers, a text that shows it, and its row."""

    def add(self, column: Field, numbers: Ints, infer: Callable[[Field], Kind]) -> None:
        """A piece of the column, and the number of each of its rows."""
        is_text = isinstance(column.values, Cells)
        self.declared = column.kind if is_text else _stored_kind(column)
        if not is_text and not self.in_full:
            self._add_stored(column, numbers)
            return
        cells = column.cells
        firsts = np.zeros(len(cells.texts) + 1, np.intp)
        firsts[cells.codes[::-1]] = np.arange(len(cells))[::-1]
        self._add_empty(len(cells) - int(cells.counts.sum()), int(numbers[firsts[-1]]))
        if cells.texts:
            self.stored.add(self.declared)
        texts = cells.texts
        if not is_text and column.values.dtype.kind != "M":
            texts = list(map(StoredNumber, texts))
        if self.abridged_as is Kind.TEXT and self._gaps.isdisjoint(map(str.lower, texts)):
            # More words, as of identifiers, need only be counted.
            heir = next(at for at, text in enumerate(self.texts) if text.lower() not in self._gaps)
            self.times[heir] += cells.counts.sum()
            self._count(texts)
            return
        self._merge(texts, cells.counts, numbers[firsts[:-1]])
        self._abridge(texts, infer)

    def add_mark(self, mark: str, first_texts: Sequence[str], first_row: int) -> None:
        if mark not in self.marks:
            readings = read_numbers(first_texts)
            shows = ~np.isnan(readings.under(mark)) & np.isnan(readings.values).any(axis=1)
            at = int(shows.argmax())
            self.marks[mark] = first_texts[at], first_row + at

    def field(self, name: str, bound: int) -> Field:
        """The column's digest, with the least (0) or the most (1) that can be left out of it."""
        stored = self.stored or {self.declared}
        kind = next(iter(stored)) if len(stored) == 1 else None
        entries = list(zip(self.rows.tolist(), self.texts, self.times.tolist(), strict=True))
        if len(self.marks) > 1 or (self.marks and kind is None):
            kind, known = None, {text: at for at, text in enumerate(self.texts)}
            for text, row in self.marks.values():
                if text in known:
                    entries[known[text]] = row, text, entries[known[text]][2]
                else:
                    entries.append((row, text, 0))
        if self.n_empty:
            entries.append((self.first_empty, "", self.n_empty))
        rows, texts, times = zip(*sorted(entries, key=lambda entry: entry[0]), strict=True)
        n_unlisted = 0
        if self.abridged_as is not None and self.distinct is not None:
            listed = len(pd.unique(self._hashes(self.texts)[0]))
            n_unlisted = max(0, self.distinct.bounds()[bound] - listed)
        is_known = np.array(list(map(bool, texts)))
        codes = np.where(is_known, np.cumsum(is_known) - 1, -1)
        digest = Digest(np.array(times), np.array(rows), n_unlisted, self.abridged_as is not None)
        return Field(name, Cells(codes, list(filter(None, texts)), digest), kind)

    def has_long_numbers(self) -> bool:
        return any(map(is_long, self.texts))

    def _add_empty(self, count: int, first_row: int) -> None:
        if count and not self.n_empty:
            self.first_empty = first_row
        self.n_empty += count

    def _add_stored(self, column: Field, numbers: Ints) -> None:
        """Of numbers or dates that need no reading, the first few and any that stand out."""
        kind, values = _stored_kind(column), column.values
        gaps = pd.isna(values)
        for token in self.missing if kind is Kind.NUMERIC else ():
            gaps |= values == plain_number(token)
        self._add_empty(int(gaps.sum()), int(numbers[gaps.argmax()]))
        if gaps.any():
            values, numbers = values[~gaps], numbers[~gaps]
        if not len(values):
            return
        self.stored.add(kind)
        picks = [values.argmin(), values.argmax()]
        if kind is Kind.NUMERIC:
            picks += [(values < 0).argmax(), np.isinf(values).argmax()]
            picks.append((np.rint(values) != values).argmax())
        if len(self.texts) < FEW_VALUES:
            picks += np.sort(np.unique(values[:2000], return_index=True)[1])[:FEW_VALUES].tolist()
        chosen = np.unique([0, *picks])
        cells = Field("", values[chosen]).cells
        texts = [cells.texts[code] for code in cells.codes]
        times = np.ones(len(chosen), np.int64)
        times[0] += len(values) - len(chosen)
        if self.abridged_as is None:
            self.abridged_as = kind
            self._count(self.texts)
        if kind is Kind.NUMERIC:
            texts = list(map(StoredNumber, texts))
            if self.distinct is not None:
                self.distinct.add(hashes_of_numbers(values), (values[picks[0]], values[picks[1]]))
        self._merge(texts, times, numbers[chosen])
        if len(self.texts) > 4 * FEW_VALUES:
            self._fold(self.abridged_as)

    def _merge(self, texts: Sequence[str], times: Ints, rows: Ints) -> None:
        code = dict(zip(self.texts, range(len(self.texts)), strict=True))
        codes = np.array([code.setdefault(text, len(code)) for text in texts], np.intp)
        new = len(code) - len(self.texts)
        self.texts = list(code)
        self.times = np.append(self.times, np.zeros(new, np.int64))
        self.rows = np.append(self.rows, np.full(new, np.iinfo(np.int64).max))
        np.add.at(self.times, codes, times)
        np.minimum.at(self.rows, codes, rows)

    def _abridge(self, added: Sequence[str], infer: Callable[[Field], Kind]) -> None:
        if self.abridged_as is None:
            if len(self.texts) <= (limits.MAX_LEVELS if self.in_full else 4 * FEW_VALUES):
                return
            kind = self.kind or infer(self.field("", 0))
            if kind not in (Kind.NUMERIC, Kind.DATE):
                repeats = len(self.texts) < 0.9 * self.times.sum() and kind is not Kind.TEXT
                if len(self.texts) <= (limits.MAX_LEVELS if repeats else 2 * FEW_WORDS):
                    return
                self.distinct, kind = self.distinct or Distinct(), likely_kind(self.texts)
            self.abridged_as, added = kind, self.texts
        self._count(added)
        self._fold(self.abridged_as)

    def _count(self, texts: Sequence[str]) -> None:
        if self.distinct is not None and texts:
            self.distinct.add(*self._hashes(texts))

    def _hashes(self, texts: Sequence[str]) -> tuple[Ints, tuple[float, float] | None]:
        """A number is hashed by its value, so that it is the same in a piece that has no text."""
        if self.abridged_as is not Kind.NUMERIC:
            return hashes_of_texts(texts), None
        values = read_numbers(texts).either
        if not (is_word := np.logical_or.reduce([np.isnan(values), *are_codes(texts)])).any():
            return hashes_of_numbers(values), (values.min(), values.max())
        words = hashes_of_texts(list(compress(texts, is_word)))
        return np.concatenate([hashes_of_numbers(values[~is_word]), words]), None

    def _fold(self, kind: Kind) -> None:
        """The first few of each shape stay, and the very first takes on the counts of the rest."""
        order = np.argsort(self.rows, kind="stable")
        texts = np.array(self.texts, object)[order].tolist()
        shapes, is_value, extremes = shapes_of(kind, texts)
        is_gap = np.fromiter(map(self._gaps.__contains__, map(str.lower, texts)), bool, len(texts))
        shapes[is_gap] = -1
        _, heads, shapes = np.unique(shapes, return_index=True, return_inverse=True)
        most = limits.MAX_LEVELS + 1 if self.in_full else np.where(is_value, FEW_VALUES, FEW_WORDS)
        stays = is_gap | (pd.Series(shapes).groupby(shapes).cumcount().to_numpy() < most)
        stays[extremes] = True
        heirs = np.where(stays, np.arange(len(texts)), heads[shapes])
        self.times = np.bincount(heirs, self.times[order], len(texts)).astype(np.int64)[stays]
        self.rows, self.texts = self.rows[order][stays], list(compress(texts, stays))

    @property
    def _gaps(self) -> frozenset[str]:
        return GAPS | {token.lower() for token in self.missing}


def _stored_kind(column: Field) -> Kind:
    return column.kind or (Kind.DATE if column.values.dtype.kind == "M" else Kind.NUMERIC)
