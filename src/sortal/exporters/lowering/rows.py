"""A row's columns as expressions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sortal.data.schema import LEVELLED, Schema
from sortal.exporters.expressions import (
    FALSE,
    TRUE,
    Among,
    Expr,
    Input,
    IsGap,
    Key,
    all_of,
    case,
    is_gap,
    lookup,
)
from sortal.exporters.program import Program
from sortal.models.condition import Condition


@dataclass(frozen=True)
class Levels:
    """A column of levels, which keeps the user's spellings so that the export can be read."""

    value: Expr
    keys: Mapping[int, Key | None]
    """What stands for each level's code. Any other value is unseen."""
    has_gaps: bool = True
    """If not, gaps have been filled, or have become the level whose key is None."""

    @property
    def gap(self) -> Expr:
        return IsGap(self.value, of_level=True) if self.has_gaps else FALSE

    def among(self, codes: Iterable[int]) -> Expr:
        keys = [self.keys[code] for code in codes if code in self.keys]
        spelled = tuple(key for key in keys if key is not None)
        found = Among(self.value, spelled) if spelled else FALSE
        return found | IsGap(self.value, of_level=True) if None in keys else found

    def lookup(self, numbers: Mapping[int, float], gap: float = 0.0, rest: float = 0.0) -> Expr:
        """A number by level code, one for a gap, and one for everything else."""
        table = {self.keys[code]: number for code, number in numbers.items() if code in self.keys}
        absent = table.pop(None, gap if self.has_gaps else rest)
        found = lookup(self.value, table, rest)
        if absent is rest or absent == rest:  # both may be NaN
            return found
        return case([(IsGap(self.value, of_level=True), float(absent))], found)

    def hiding(self, codes: Iterable[int]) -> "Levels":
        """With some more levels unseen."""
        hidden = set(codes)
        return replace(self, keys={c: key for c, key in self.keys.items() if c not in hidden})


class Row(list[Expr | Levels]):
    def number(self, index: int) -> Expr:
        value = self[index]
        assert isinstance(value, Expr)
        return value

    def levels(self, index: int) -> Levels:
        value = self[index]
        assert isinstance(value, Levels)
        return value

    def meets(self, condition: Condition) -> Expr:
        value = self[condition.column]
        if isinstance(value, Levels):
            known, gap = value.among(condition.levels or ()), value.gap
        else:
            only_gaps, gap = condition.levels == (), is_gap(value)
            known = FALSE if only_gaps else within(value, condition.low, condition.high)
        return known | gap if condition.gap else known

    def meets_all(self, conditions: Iterable[Condition]) -> Expr:
        return all_of(map(self.meets, conditions))


def within(number: Expr, low: float | None, high: float | None) -> Expr:
    if low is None and high is None:
        return ~is_gap(number)
    return (TRUE if low is None else number > low) & (TRUE if high is None else number <= high)


def input_row(program: Program, schema: Schema) -> Row:
    row = Row()
    for column in schema.columns:
        value = program.define(column.name, Input(column))
        if column.kind in LEVELLED:
            row.append(Levels(value, dict(enumerate(column.levels))).hiding(column.unseen))
        else:
            row.append(value)
    return row
