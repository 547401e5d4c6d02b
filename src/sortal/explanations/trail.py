"""The way back from a model's own columns, through its preparation, to the user's.

subject   What a user would say that a column is about: one of theirs, or a word in one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sortal.arrays import Ints
from sortal.data.schema import LEVELLED, Column, Kind, Schema
from sortal.models.condition import Condition
from sortal.models.prepared import Step
from sortal.models.tree_text import text_about
from sortal.prepare.binning import Bins
from sortal.prepare.coding import OneHot
from sortal.prepare.counting import Counts
from sortal.prepare.gap_levels import GapLevels
from sortal.prepare.scaling import Scale, UnitLength
from sortal.prepare.words import Words


class Subject(NamedTuple):
    column: int
    word: str = ""


REST = Subject(-1)
"""Stands for all that is not listed by itself, such as the words that a text lacks."""


@dataclass(frozen=True, eq=False)
class Trail:
    """The user's columns, and the steps that have been applied to them so far."""

    source: Schema
    before: "Trail | None" = None
    step: Step | None = None

    def then(self, step: Step) -> "Trail":
        if step not in self._next:
            self._next[step] = Trail(self.source, self, step)
        return self._next[step]

    @cached_property
    def _next(self) -> dict[Step, "Trail"]:
        return {}

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return () if self.before is None or self.step is None else (*self.before.steps, self.step)

    @property
    def schema(self) -> Schema:
        """The columns after the last step."""
        return self.source if self.step is None else self.step.output

    @cached_property
    def _origins(self) -> Ints:
        assert self.step is not None
        return self.step.origins

    def subject(self, column: int) -> Subject:
        """Of a count, that of its first condition."""
        if self.before is None:
            return Subject(column)
        subject = self.before.subject(int(self._origins[column]))
        word = self.schema.columns[column].word
        return Subject(subject.column, word) if word else subject

    def counted(self, column: int) -> "tuple[Trail, tuple[Condition, ...]] | None":
        """If a column counts conditions that hold: those, and the trail whose columns they test."""
        if self.before is None:
            return None
        if isinstance(self.step, Counts) and column < len(self.step.groups):
            return self.before, self.step.groups[column]
        return self.before.counted(int(self._origins[column]))

    def is_mixed(self, column: int) -> bool:
        """Whether its value depends on other subjects too, as one scaled by a row's length does."""
        if self.before is None:
            return False
        origin = int(self._origins[column])
        kind = self.before.schema.columns[origin].kind
        if isinstance(self.step, UnitLength) and kind is Kind.NUMERIC:
            return True
        if isinstance(self.step, Words) and kind is Kind.TEXT:
            return self.step.weighting == "tfidf"
        return self.before.is_mixed(origin)

    def scale(self, column: int) -> tuple[float, float]:
        """The offset and divisor that made a column of numbers from the user's."""
        if self.before is None:
            return 0.0, 1.0
        offset, divisor = self.before.scale(int(self._origins[column]))
        if not isinstance(self.step, Scale):
            return offset, divisor
        own_offset, own_divisor = self.step.offsets[column], self.step.divisors[column]
        return offset + divisor * float(own_offset), divisor * float(own_divisor)

    def cuts(self, column: int, cuts: Sequence[float]) -> list[float]:
        """The user's values at which a column passes these. Of a binned one, the bins' edges."""
        if self.before is None:
            return list(cuts)
        if isinstance(self.step, Bins) and column in self.step.columns:
            cuts = self.step.cuts[self.step.columns.index(column)]
        elif isinstance(self.step, Scale):
            cuts = [_unscaled(self.step, column, cut) for cut in cuts]
        return self.before.cuts(int(self._origins[column]), cuts)

    def is_binned(self, column: int) -> bool:
        if self.before is None:
            return False
        here = isinstance(self.step, Bins) and column in self.step.columns
        return here or self.before.is_binned(int(self._origins[column]))

    def is_quantity(self, column: int) -> bool:
        """Whether it is the user's number or date, at most on another scale."""
        kind = self.source.columns[self.subject(column).column].kind
        is_changed = self.is_binned(column) or self.is_mixed(column) or self.counted(column)
        return kind in (Kind.NUMERIC, Kind.DATE) and not is_changed

    def text(self, condition: Condition) -> str:
        """A condition on one of the last columns, in the user's names and units."""
        if self.before is None or self.step is None:
            return condition.text(self.source)
        column, origin = self.schema.columns[condition.column], int(self._origins[condition.column])
        if isinstance(self.step, Words) and column.kind is Kind.WORD:
            return _of_word(condition, self.step).text(self.schema)
        if isinstance(self.step, Counts) and column.counts:
            parts = map(self.before.text, self.step.groups[condition.column])
            named = replace(column, name="{" + "; ".join(parts) + "}")
            return text_about(named, condition, self.schema)
        if isinstance(self.step, UnitLength) and column.kind is Kind.NUMERIC:
            return condition.text(self.schema)
        return " or ".join(
            map(self.before.text, self._undone(replace(condition, column=origin), condition.column))
        )

    def _undone(self, condition: Condition, made: int) -> list[Condition]:
        """The alternatives that say the same of the column from which column `made` came."""
        step, index = self.step, condition.column
        assert step is not None
        old, new = step.schema.columns[index], self.schema.columns[made]
        if condition.levels == ():
            return [condition]
        if isinstance(step, Scale) and condition.levels is None:
            low, high = (
                None if bound is None else _unscaled(step, index, bound)
                for bound in (condition.low, condition.high)
            )
            return [replace(condition, low=low, high=high)]
        if isinstance(step, Bins) and index in step.columns:
            return _intervals(condition, step.cuts[step.columns.index(index)])
        if isinstance(step, GapLevels) and index in step.columns and condition.levels:
            levels = tuple(level for level in condition.levels if level < len(old.levels))
            return [Condition(index, levels=levels, gap=levels != condition.levels)]
        if old.kind not in LEVELLED or new.kind in LEVELLED:
            return [condition]
        values = np.arange(len(old.levels), dtype=np.float64)  # ranks, unless they are indicators
        if isinstance(step, OneHot):
            seen = sorted(set(range(len(old.levels))) - set(old.unseen))
            values = 1.0 * (values == seen[made - int(np.argmax(self._origins == index))])
            condition = replace(condition, gap=bool(condition.met_by(np.zeros(1))[0]))
        levels = tuple(np.flatnonzero(condition.met_by(values)).tolist())
        return [Condition(index, levels=levels, gap=condition.gap)]

    def name(self, subject: Subject) -> str:
        """As the user spells it."""
        name = self.source.names[subject.column]
        return f'{name}["{subject.word}"]' if subject.word else name

    def title(self, subject: Subject) -> str:
        return Column(self.name(subject)).title


def _unscaled(step: Scale, column: int, value: float) -> float:
    """Rounded, so that a cut at 37.5 does not come back as 37.499999999999993."""
    offset, divisor = float(step.offsets[column]), float(step.divisors[column])
    if (offset, divisor) == (0, 1) or not math.isfinite(plain := value * divisor + offset):
        return value
    return round(plain, 13 - math.floor(math.log10(max(abs(plain), abs(offset), divisor))))


def _intervals(condition: Condition, cuts: Sequence[float]) -> list[Condition]:
    """One for each run of neighbouring bins."""
    edges, found = [None, *cuts, None], []
    for _, run in groupby(enumerate(condition.levels or ()), lambda pair: pair[1] - pair[0]):
        bins = [level for _, level in run]
        found.append(Condition(condition.column, edges[bins[0]], edges[bins[-1] + 1]))
    return [*found[:-1], replace(found[-1], gap=condition.gap)]


def _of_word(condition: Condition, step: Words) -> Condition:
    """A cut between no occurrence and one only asks whether the text has the word."""
    low, high = (
        0 if bound is not None and 0 < bound < 1 and step.weighting != "tfidf" else bound
        for bound in (condition.low, condition.high)
    )
    return replace(condition, low=low, high=high)
