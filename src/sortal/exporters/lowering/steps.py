"""Steps of preparation."""

import math
from collections.abc import Iterable
from dataclasses import replace

from sortal.arrays import LARGEST
from sortal.data.schema import Kind
from sortal.display import quoted
from sortal.exporters.expressions import (
    NO_LEVEL,
    Call,
    Constant,
    Data,
    Expr,
    Item,
    Key,
    case,
    clipped,
    function,
    is_gap,
)
from sortal.exporters.lowering.kinds import applied, probabilities
from sortal.exporters.lowering.rows import Levels, Row
from sortal.exporters.lowering.shares import bounded
from sortal.exporters.program import Program
from sortal.exporters.python import runtime
from sortal.models.prepared import Prepared, Step
from sortal.prepare.binning import Bins
from sortal.prepare.clipping import Clip
from sortal.prepare.coding import OneHot, Recast
from sortal.prepare.counting import Counts
from sortal.prepare.gap_levels import GapLevels
from sortal.prepare.imputing import Impute
from sortal.prepare.scaling import Scale, UnitLength
from sortal.prepare.selection import Select
from sortal.prepare.vocabulary import DampedWords
from sortal.prepare.words import Words


@probabilities.of(Prepared)
def _prepared(model: Prepared, program: Program, row: Row) -> list[Expr]:
    return probabilities(model.inner, program, after(model.steps, program, row))


def after(steps: Iterable[Step], program: Program, row: Row) -> Row:
    for step in steps:
        row = applied(step, program, Row(row))  # a copy, which the step may change
    return row


def _seen(step: Step, row: Row, index: int) -> Levels:
    return row.levels(index).hiding(step.schema.columns[index].unseen)


@applied.of(Select)
def _select(step: Select, program: Program, row: Row) -> Row:
    return Row(row[index] for index in step.columns)


@applied.of(Impute)
def _impute(step: Impute, program: Program, row: Row) -> Row:
    for index, (value, fill) in enumerate(zip(row, step.fills.tolist(), strict=True)):
        name = f"filled_{step.schema.names[index]}"
        if isinstance(value, Levels):
            seen, is_filled = _seen(step, row, index), not math.isnan(fill)
            key = Constant(value.keys[int(fill)]) if is_filled else NO_LEVEL
            filled = case([(seen.among(seen.keys), value.value)], key)
            row[index] = Levels(program.define(name, filled), value.keys, not is_filled)
        elif not math.isnan(fill) and not isinstance(value, Item):
            row[index] = program.define(name, case([(is_gap(value), fill)], value))
    return row


@applied.of(GapLevels)
def _gap_levels(step: GapLevels, program: Program, row: Row) -> Row:
    for index in step.columns:
        if (levels := row.levels(index)).has_gaps:
            keys = {**levels.keys, len(step.schema.columns[index].levels): None}
            row[index] = replace(levels, keys=keys, has_gaps=False)
    return row


@applied.of(OneHot)
def _one_hot(step: OneHot, program: Program, row: Row) -> Row:
    coded = Row(value for index, value in enumerate(row) if index not in step.columns)
    for index in step.columns:
        column, levels = step.schema.columns[index], row.levels(index)
        for code in sorted(set(range(len(column.levels))) - set(column.unseen)):
            name = f"is_{column.name}_{column.levels[code]}"
            coded.append(program.define(name, case([(levels.among([code]), 1.0)], 0.0)))
    return coded


@applied.of(Recast)
def _recast(step: Recast, program: Program, row: Row) -> Row:
    for index in step.schema.indices(Kind.ORDINAL):
        if step.kinds[index] is Kind.NUMERIC:
            seen = _seen(step, row, index)
            rank = seen.lookup({code: code for code in seen.keys}, math.nan, math.nan)
            row[index] = program.define(f"rank_{step.schema.names[index]}", rank)
    return row


@applied.of(Scale)
def _scale(step: Scale, program: Program, row: Row) -> Row:
    for index in step.schema.indices(Kind.NUMERIC, Kind.DATE):
        scaled = bounded(row.number(index), step.offsets[index], step.divisors[index], LARGEST)
        row[index] = program.define(f"scaled_{step.schema.names[index]}", scaled)
    return row


@applied.of(UnitLength)
def _unit_length(step: UnitLength, program: Program, row: Row) -> Row:
    numbers = {index: row.number(index) for index in step.schema.indices(Kind.NUMERIC)}
    sizes = [case([(is_gap(value), 0.0)], function("abs", value)) for value in numbers.values()]
    # In units of the largest, so that no square overflows or vanishes.
    largest = program.define("largest_number", function("greatest", 0.0, *sizes))
    unit = program.define("length_unit", case([(largest > 0.0, largest)], 1.0))
    squares = (case([(s > unit * 1e-20, function("square", s / unit))], 0.0) for s in sizes)
    length = function("sqrt", function("greatest", program.total("squared_length", squares), 1.0))
    length = program.define("row_length", length * unit)
    for index, value in numbers.items():
        row[index] = program.define(f"scaled_{step.schema.names[index]}", value / length)
    return row


@applied.of(Clip)
def _clip(step: Clip, program: Program, row: Row) -> Row:
    for index in step.schema.indices(Kind.NUMERIC):
        inside = clipped(value := row.number(index), step.lows[index], step.highs[index])
        if inside is not value:
            row[index] = program.define(f"clipped_{step.schema.names[index]}", inside)
    return row


@applied.of(Bins)
def _bins(step: Bins, program: Program, row: Row) -> Row:
    for index, cuts in zip(step.columns, step.cuts, strict=True):
        value, column = row.number(index), step.output.columns[index]
        keys: list[Key] = list(column.levels)
        if len(set(keys)) < len(keys):  # dates within a microsecond print alike
            keys = list(range(len(keys)))
        arms = [(value <= cut, Constant(key)) for cut, key in zip(cuts, keys, strict=False)]
        binned = case([*arms, (~is_gap(value), Constant(keys[-1]))], NO_LEVEL)
        row[index] = Levels(program.define(f"bin_{column.name}", binned), dict(enumerate(keys)))
    return row


@applied.of(Counts)
def _counts(step: Counts, program: Program, row: Row) -> Row:
    counts = Row()
    for group in step.groups:
        count = program.total("conditions_met", (case([(row.meets(c), 1)], 0) for c in group))
        counts.append(Levels(count, {n: n for n in range(len(group) + 1)}, has_gaps=False))
    return Row(counts + row)


@applied.of(Words)
def _words(step: Words, program: Program, row: Row) -> Row:
    texts, factors = step.schema.indices(Kind.TEXT), iter(step.idf.tolist())
    coded = Row(value for index, value in enumerate(row) if index not in texts)
    for index, words in zip(texts, step.vocabularies, strict=True):
        name = step.schema.names[index]
        vocabulary = Data("vocabulary", {word: next(factors, 1.0) for word in words})
        options = Constant(step.weighting), Constant(isinstance(step, DampedWords))
        purpose = f"cut the free text in column {quoted(name)} into words as Sortal does"
        call = Call(runtime.word_weights, (row.number(index), vocabulary, *options), purpose)
        weights = program.define(f"words_{name}", call)
        coded += (Item(weights, word) for word in words)
    return coded
