"""What a table's columns and classes are, and the codes that stand for their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sortal.arrays import Bools, Ints
from sortal.data.spelling import Matcher, spelled
from sortal.display import exact, printable, quoted
from sortal.errors import UnknownClassError, suggestion

Label: TypeAlias = str | int | float | bool

GAP = -1
"""The code of a missing level, and of a missing label."""
UNSEEN = -2
"""The code of a level that had no weight in training."""
READING = "sortal.reading"
"""The key in a pandas frame's `attrs` under which a reader leaves `Schema.reading`."""


class Kind(StrEnum):
    NUMERIC = "numeric"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    DATE = "date"  # seconds since 1970, in UTC where the value has a zone
    TEXT = "text"
    WORD = "word"  # how much of one word a text has; made by `prepare`, never read


LEVELLED = frozenset({Kind.NOMINAL, Kind.ORDINAL})


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: Kind = Kind.NUMERIC
    levels: tuple[str, ...] = ()
    unseen: tuple[int, ...] = ()
    """Codes of the declared levels that had no weight in training."""
    word: str = ""
    """For a word column; `name` is then that of its text column."""
    counts: bool = False
    """Whether its levels are how many conditions hold, of those that `name` lists in braces."""

    @property
    def title(self) -> str:
        """The name as it is printed."""
        if self.counts:
            return printable(f"how many of {self.name}")
        return printable(f'{self.name}["{self.word}"]' if self.kind is Kind.WORD else self.name)

    def show(self, value: float) -> str:
        """An encoded value in the user's terms, with every digit that matters."""
        if self.kind in LEVELLED:
            return printable(self.levels[int(value)])
        if self.kind is Kind.DATE and abs(value) < 9e12:
            moment = np.datetime64(round(value * 1e6), "us")
            return str(moment).removesuffix(".000000").removesuffix("T00:00:00").replace("T", " ")
        return exact(value)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    classes: tuple[Label, ...] = ()
    """Sorted, as scikit-learn's `classes_` are. A tie between classes goes to the first."""
    target: str | None = None
    named: bool = True
    """False if the names were made up, as for an array. Columns then match by position."""
    reading: tuple[tuple[str, str], ...] = ()
    """The training file's conventions, such as its decimal mark, for reading files like it."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(spelled, self.classes))

    @cached_property
    def class_values(self) -> NDArray[Any]:
        """The classes in the type that the user gave them."""
        is_text = any(isinstance(label, str) for label in self.classes)
        return np.array(self.classes, dtype=object if is_text else None)

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(column.kind for column in self.columns)

    @cached_property
    def levelled(self) -> Bools:
        """For each column, whether it holds level codes."""
        return np.array([column.kind in LEVELLED for column in self.columns], dtype=bool)

    @cached_property
    def seen_levels(self) -> tuple[dict[str, int] | None, ...]:
        """For each column of levels, the codes of those that had weight, by exact spelling."""

        def codes(column: Column) -> dict[str, int]:
            unseen = set(column.unseen)
            return {text: code for code, text in enumerate(column.levels) if code not in unseen}

        return tuple(codes(column) if column.kind in LEVELLED else None for column in self.columns)

    def indices(self, *kinds: Kind) -> list[int]:
        """The positions of the columns of these kinds."""
        return [index for index, column in enumerate(self.columns) if column.kind in kinds]

    def level_codes(self, index: int, values: Sequence[str]) -> Ints:
        """The code of each value in a column: a level's, GAP for a blank, or UNSEEN."""
        if index not in self._matchers:
            self._matchers[index] = Matcher(self.columns[index].levels)
        find, unseen = self._matchers[index].find, {None, *self.columns[index].unseen}
        found = ((find(value), value) for value in values)
        codes = [code if code not in unseen else UNSEEN if v.strip() else GAP for code, v in found]
        return np.array(codes, dtype=np.int32)

    def find_class(self, label: object) -> int | None:
        """The code of the class that `label` names, matched as levels are."""
        return self._class_matcher.find(spelled(label))

    def class_code(self, label: object) -> int:
        if (code := self.find_class(label)) is None:
            hint = suggestion(spelled(label), self.class_names)
            raise UnknownClassError(f"There is no class {quoted(label)}. {hint}")
        return code

    @cached_property
    def _matchers(self) -> dict[int, Matcher]:
        return {}

    @cached_property
    def _class_matcher(self) -> Matcher:
        return Matcher(self.class_names)
