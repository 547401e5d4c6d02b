"""Some rows as one model sees them, with the user's own values and the answers that they got."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import LEVELLED, Column, Kind
from sortal.data.table import Table
from sortal.display import exact, printable
from sortal.explanations.trail import Subject, Trail
from sortal.models.condition import Condition
from sortal.models.model import Model
from sortal.models.prepared import Step

Texts: TypeAlias = NDArray[Any]
"""An array of strings as objects, which `+` joins row by row."""

_CELLS_A_BATCH = 1 << 21
_MOST_CONDITIONS = 10
_MOST_LETTERS = 60
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class View:
    source: Table
    """The rows in the user's columns."""
    table: Table
    """The same rows after the trail's steps."""
    trail: Trail
    answers: Ints
    """The class that the outermost model gave each row."""
    rivals: Ints
    """The likeliest other class; the same one if there is no other."""

    @classmethod
    def of(cls, model: Model, table: Table, probabilities: Floats) -> "View":
        answers = model.decide(probabilities)
        others = np.where(np.arange(probabilities.shape[1]) == answers[:, None], -1, probabilities)
        return cls(table, table, Trail(model.schema), answers, others.argmax(axis=1))

    def __len__(self) -> int:
        return len(self.table)

    def through(self, steps: Sequence[Step]) -> "View":
        table, trail = self.table, self.trail
        for step in steps:
            table, trail = step.apply(table), trail.then(step)
        return replace(self, table=table, trail=trail)

    def at_source(self) -> "View":
        trail = self.trail
        while trail.before is not None:
            trail = trail.before
        return replace(self, table=self.source, trail=trail)

    def take(self, rows: Ints) -> "View":
        source = self.source.take(rows)
        table = source if self.table is self.source else self.table.take(rows)
        return View(source, table, self.trail, self.answers[rows], self.rivals[rows])

    @property
    def width(self) -> int:
        """About how many cells a row holds."""
        n_filled = 0 if self.table.block is None else self.table.block.nnz // len(self)
        return int(self.table.n_dense + n_filled + 1)

    def batches(self, cells_a_row: int) -> Iterator["View"]:
        if (n_rows := batch_size(cells_a_row)) >= len(self):
            yield self
            return
        for first in range(0, len(self), n_rows):
            yield self.take(np.arange(first, min(first + n_rows, len(self))))

    @property
    def answer(self) -> int:
        """Of the first row, as is `rival`."""
        return int(self.answers[0])

    @property
    def rival(self) -> int:
        return int(self.rivals[0])

    def values(self, column: int) -> Floats:
        """One of the model's columns."""
        if column not in self._values:  # SciPy is slow to give a sparse one
            self._values[column] = self.table.values(column)
        return self._values[column]

    @cached_property
    def _values(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def first_row(self) -> Floats:
        return row_values(self.table, 0)

    def said(self, subject: Subject, rows: Ints) -> Texts:
        """What some rows hold, as the user gave it: "age = 41", or "job is missing"."""
        column = self.trail.source.columns[subject.column]
        values = self.source.values(subject.column)[rows]
        if subject.word:
            verbs = np.where(self._has(subject, values), "has", "lacks").astype(object)
            return np.asarray(f"{column.title} " + verbs + f' "{printable(subject.word)}"')
        places, distinct = pd.factorize(values)
        texts = [self._said(subject.column, column, value) for value in distinct.tolist()]
        return np.asarray(np.array([*texts, f"{column.title} is missing"], object)[places])

    def first_said(self, subject: Subject) -> str:
        return str(self.said(subject, np.zeros(1, np.intp))[0])

    def _said(self, index: int, column: Column, value: float) -> str:
        if column.kind is Kind.TEXT:
            text = self.source.corpora[index].texts[int(value)]
            shown = printable(text[:_MOST_LETTERS]) + "..." * (len(text) > _MOST_LETTERS)
            return f'{column.title} = "{shown}"'
        if column.kind in LEVELLED and value < 0:
            return f"{column.title} is a new level"
        return f"{column.title} = {column.show(value)}"

    def _has(self, subject: Subject, positions: Floats) -> Bools:
        words, counts = self.source.corpora[subject.column].words
        has, at = np.zeros(len(positions), bool), bisect_left(words, subject.word)
        if words[at : at + 1] == [subject.word]:
            known = ~np.isnan(positions)
            has[known] = counts[positions[known].astype(np.intp)][:, [at]].toarray()[:, 0] > 0
        return has

    def value_text(self, column: int) -> str:
        """What the first row holds in the user's column behind one of the model's."""
        if (counted := self.trail.counted(column)) is None:
            return self.first_said(self.trail.subject(column))
        subjects = dict.fromkeys(counted[0].subject(each.column) for each in counted[1])
        return ", ".join(map(self.first_said, subjects))

    def in_users_terms(self, column: int, value: float) -> str:
        """A known value of one of the model's columns, without its name."""
        own, trail = self.table.schema.columns[column], self.trail
        if trail.is_quantity(column):
            own = trail.source.columns[trail.subject(column).column]
            (value,) = trail.cuts(column, [value])
        if own.kind is not Kind.NUMERIC:
            return own.show(round(value))
        return exact(value if len(exact(value)) < 12 else float(f"{value:.6g}"))

    def is_unknown(self, subject: Subject) -> Bools:
        """Where one of the user's columns has a gap or an unseen level."""
        if subject.word:
            return np.zeros(len(self), bool)
        values = self.source.values(subject.column)
        return ~(values >= 0) if self.trail.source.levelled[subject.column] else np.isnan(values)

    @cached_property
    def _texts(self) -> dict[Condition, str]:
        return {}

    def text(self, condition: Condition) -> str:
        if condition not in self._texts:
            self._texts[condition] = self.trail.text(condition)
        return self._texts[condition]

    def beside_value(self, condition: Condition) -> str:
        """A condition, and then the first row's value if that says more."""
        text, value = self.text(condition), self.value_text(condition.column)
        return text + f"  ({value})" * (value != text)

    def premises(self, conditions: Sequence[Condition], rows: Ints) -> Texts:
        """A conjunction that some rows were taken to meet, saying where that was assumed."""
        shown, texts = self.telling(conditions), np.empty(len(rows), object)
        texts[:] = joined([self.text(condition) for condition in shown], len(conditions))
        doubts = [self._is_assumed(condition, rows) for condition in shown]
        has_long = any(map(self._is_long, shown))
        if len(odd := np.arange(len(rows)) if has_long else np.flatnonzero(np.any(doubts, axis=0))):
            parts = np.empty((len(shown), len(odd)), object)
            for at, condition in enumerate(shown):
                parts[at] = self.text(condition)
                if self._is_long(condition):
                    said = self.said(self.trail.subject(condition.column), rows[odd])
                    parts[at] = said + f" ({self._brief(condition)})"
                if (assumed := doubts[at][odd]).any():
                    parts[at, assumed] = self._assumed(condition, rows[odd[assumed]])
            texts[odd] = [joined(own, len(conditions)) for own in parts.T.tolist()]
        return texts

    def telling(self, conditions: Sequence[Condition]) -> Sequence[Condition]:
        """As many as fit a line. Words that are lacked go first, and then the middle ones."""
        if len(conditions) <= _MOST_CONDITIONS:
            return conditions

        def dullness(at: int) -> tuple[bool, int]:
            is_word = bool(self.table.schema.columns[conditions[at].column].word)
            is_lacked = is_word and conditions[at].met_by(np.zeros(1))[0]
            return is_lacked, min(at, len(conditions) - 1 - at)

        kept = sorted(range(len(conditions)), key=dullness)[:_MOST_CONDITIONS]
        return [conditions[at] for at in sorted(kept)]

    def _is_long(self, condition: Condition) -> bool:
        """Whether it lists more of the user's levels than fit a line."""
        source = self.trail.source.columns[self.trail.subject(condition.column).column]
        is_listed = source.kind is Kind.NOMINAL and not self.trail.counted(condition.column)
        return is_listed and len(condition.levels or ()) > _MOST_LEVELS

    def _brief(self, condition: Condition) -> str:
        if self._is_long(condition):
            return f"one of {len(condition.levels or ()):,} levels"
        return self.text(condition)

    def _is_assumed(self, condition: Condition, rows: Ints) -> Bools:
        column = condition.column
        if column not in self._unknown:
            is_plain = self.trail.counted(column) is None
            self._unknown[column] = self.is_unknown(self.trail.subject(column)) & is_plain
        return self._unknown[column][rows] | ~condition.met_by(self.values(column)[rows])

    @cached_property
    def _unknown(self) -> dict[int, Bools]:
        return {}

    def _assumed(self, condition: Condition, rows: Ints) -> Texts:
        said = self.said(self.trail.subject(condition.column), rows)
        as_gap = condition.gap & np.isnan(self.values(condition.column)[rows])
        return np.where(as_gap, said, said + f" (taken as {self._brief(condition)})")


def batch_size(cells_a_row: int) -> int:
    """How many rows to work on at once."""
    return _CELLS_A_BATCH // cells_a_row + 1


def row_values(table: Table, row: int) -> Floats:
    """One row in full."""
    rest = [] if table.block is None else table.block[[row]].toarray()[0]
    return np.append(table.dense[:, row], rest)


def joined(texts: Sequence[str], n_conditions: int = 0) -> str:
    """A conjunction on one line: all of it, or some of its `n_conditions`."""
    n_conditions = max(n_conditions, len(texts))
    if n_conditions > 1:
        texts = [f"({text})" if " or " in text and "(taken" not in text else text for text in texts]
    hidden = n_conditions - len(texts)
    return " and ".join(texts) + f" and {hidden:,} more" * (hidden > 0)
