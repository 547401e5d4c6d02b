"""Giving an export the rows that `predict` is given, and comparing their answers."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.encoding import encode, texts_of
from sortal.data.schema import LEVELLED, Kind, Schema
from sortal.data.table import Table
from sortal.display import counted, listing, quoted
from sortal.errors import notice
from sortal.models.model import Model

Value: TypeAlias = float | str | dt.datetime | None
Columns: TypeAlias = dict[str, list[Value]]
"""Rows as exports take them, by column name. A date is in UTC, without a zone."""

TOLERANCE = 1e-9
"""On a probability. Engines add in their own order, and have their own exp and ln."""
_EPOCH = dt.datetime(1970, 1, 1)
_MOST_SHOWN = 10


class Answers(NamedTuple):
    """What an export gave for each row."""

    classes: Sequence[str | None]
    """As `Schema.class_names` spells them."""
    probabilities: Floats
    """Rows by classes; NaN where it gave none."""
    engine: str
    """What ran it, such as "SQLite 3.40.1"."""

    @classmethod
    def of(cls, schema: Schema, rows: Sequence[Sequence[Any]], engine: str) -> "Answers":
        """From rows that start with a class, as the schema has it, and then each probability."""
        names = dict(zip(schema.classes, schema.class_names, strict=True))
        shares = np.array([row[1 : len(names) + 1] for row in rows], dtype=np.float64)
        return cls([names.get(row[0]) for row in rows], shares.reshape(-1, len(names)), engine)


@dataclass(frozen=True)
class Verification:
    schema: Schema
    expected: Answers
    given: Answers

    @property
    def errors(self) -> Floats:
        """Each row's largest difference in a probability."""
        errors = np.abs(self.given.probabilities - self.expected.probabilities).max(axis=1)
        return np.asarray(np.nan_to_num(errors, nan=np.inf))

    @property
    def differing(self) -> Ints:
        pairs = zip(self.given.classes, self.expected.classes, strict=True)
        other_class = np.array([given != expected for given, expected in pairs], dtype=bool)
        return np.flatnonzero(other_class | (self.errors > TOLERANCE))

    def summary(self) -> str:
        rows, engine = counted(len(self.errors), "row"), self.given.engine
        if len(self.differing):
            return f"On {engine}, {len(self.differing):,} of {rows} differ from predict."
        largest = self.errors.max(initial=0)
        within = f"to within {largest:.1g}" if largest else "to the last digit"
        return f"On {engine}, {rows} got predict's class, and its probabilities {within}."

    def differences(self, row_numbers: Ints | None = None) -> list[str]:
        """A line for each of the first rows that differ."""
        lines, differing = [], self.differing
        for row in differing[:_MOST_SHOWN].tolist():
            number = row + 1 if row_numbers is None else row_numbers[row]
            lines.append(f"Row {number}: {self._difference(row)}.")
        if hidden := len(differing) - len(lines):
            lines.append(f"And {counted(hidden, 'more row')}.")
        return lines

    def _difference(self, row: int) -> str:
        ours, theirs = self.expected.probabilities[row], self.given.probabilities[row]
        errors, parts = np.nan_to_num(np.abs(theirs - ours), nan=np.inf), []
        if (answer := self.given.classes[row]) != self.expected.classes[row]:
            shown = "no class" if answer is None else quoted(answer)
            parts.append(f"{shown} where predict gives {quoted(self.expected.classes[row])}")
        if errors[worst := int(errors.argmax())] > TOLERANCE:
            name = quoted(self.schema.class_names[worst])
            parts.append(f"P({name}) = {theirs[worst]:.12g} where predict gives {ours[worst]:.12g}")
        else:
            parts.append("the same probabilities, so the classes may tie to within rounding")
        return f"the export gives {', and '.join(parts)}"


def predicted(model: Model, table: Table) -> Answers:
    probabilities = model.predict_proba(table)
    names = [model.schema.class_names[code] for code in model.decide(probabilities).tolist()]
    return Answers(names, probabilities, "Sortal")


def typed_rows(schema: Schema, X: Any) -> tuple[Table, Columns]:
    """Rows encoded for the model, and as typed values with levels spelled as in the model."""
    table = encode(schema, X)
    columns: Columns = {}
    for index, column in enumerate(schema.columns):
        if column.kind in LEVELLED or column.kind is Kind.TEXT:
            continue
        values = [None if value != value else value for value in table.values(index).tolist()]
        columns[column.name] = list(map(_moment, values)) if column.kind is Kind.DATE else values
    respelled = []
    for index, (positions, distinct) in texts_of(schema, X).items():
        column = schema.columns[index]
        spellings: list[Value] = list(distinct)
        if column.kind in LEVELLED:
            used = set(positions.tolist())
            for at, code in enumerate(schema.level_codes(index, distinct).tolist()):
                if code >= 0 and at in used and distinct[at] != column.levels[code]:
                    spellings[at] = column.levels[code]
                    respelled.append(distinct[at])
                elif not distinct[at].strip():
                    spellings[at] = None
        spellings.append(None)
        columns[column.name] = [spellings[position] for position in positions.tolist()]
    if respelled:
        notice(
            f"The rows spell {listing(respelled)} otherwise than the model does. They were "
            "respelled for this check; an export takes another spelling as an unseen level."
        )
    return table, {name: columns[name] for name in schema.names}


def _moment(seconds: float | None) -> dt.datetime | None:
    return None if seconds is None else _EPOCH + dt.timedelta(seconds=seconds)
