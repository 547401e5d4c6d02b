"""From a sheet to rows for a trained model: its schema decides each column's kind."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sortal.data.schema import Column, Kind, Schema
from sortal.data.spelling import Matcher
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError, suggestion
from sortal.readers.dataset import Dataset, frame
from sortal.readers.gaps import without_gaps
from sortal.readers.interpreter import Interpreter
from sortal.readers.labels import read_labels
from sortal.readers.levels import categorical
from sortal.readers.notices import condensed
from sortal.readers.options import Expected, Options
from sortal.readers.remembered import Remembered
from sortal.readers.sheet import Field, Sheet, made_up_name
from sortal.readers.skipping import labelled_rows


def expectations(schema: Schema, options: Options) -> Expected:
    """What a model tells of the files that it is given."""
    kept = [str(reference) for reference in (*options.keep, *options.aside)]
    names = (*schema.names, *kept, str(options.target or schema.target or ""))
    numbers = {column.name for column in schema.columns if column.kind is Kind.NUMERIC}
    is_kept = Matcher(kept).find
    by_position = any(reference.strip().isdecimal() for reference in kept)
    numbers = {name for name in numbers if is_kept(name) is None and not by_position}
    separator = Remembered.of(schema.reading).conventions.get("separator")
    return Expected(
        names,
        by_model=True,
        numbers=frozenset(numbers),
        only_column=len(schema.columns) == 1,
        separator=separator,
        headerless=_lacks_names(schema),
    )


def _lacks_names(schema: Schema) -> bool:
    return not schema.named or all(re.fullmatch(r"column\d+", name) for name in schema.names)


def rows_dataset(sheet: Sheet, schema: Schema, options: Options, labelled: bool) -> Dataset:
    options = with_known_gaps(options, schema)
    notices, description = list(sheet.notices), sheet.describe()
    sources, target = matched(sheet, schema, options, labelled)
    if labelled:
        sheet = labelled_rows(sheet, target, options, notices)
    if sheet.absent_is != 0 and (absent := [name for name in schema.names if name not in sources]):
        notices.append(f"No row of {sheet.name} has {listing(absent)}, so those are gaps.")
    reader = Interpreter(sheet, options, notices, Remembered.of(schema.reading).conventions)
    dataset = without_labels(reader, schema, sources, labelled)
    has_y = labelled or (options.unlabelled and target)
    y = read_labels(reader, target) if has_y else dataset.y
    return replace(dataset, y=y, notices=condensed(notices), description=description)


def without_labels(
    reader: Interpreter, schema: Schema, sources: dict[str, str], labelled: bool
) -> Dataset:
    """All of a sheet's dataset but its labels, notices and description."""
    sheet, options = reader.sheet, reader.options
    texts = [schema.names[index] for index in schema.indices(Kind.TEXT)]
    X = frame(feature_values(reader, schema, sources), sheet.n_rows, texts)
    weights = reader.weights(weight_column(sheet, options, labelled))
    aside = {name: _as_written(sheet.by_name[name]) for name in kept_columns(sheet, options)}
    return Dataset(
        X=X,
        y=pd.Series([], dtype=object, name=schema.target),
        weights=weights,
        costs=sheet.costs,
        notices=(),
        aside=frame(aside, sheet.n_rows),
        test=None,
        description="",
        row_numbers=sheet.row_numbers,
        amounts=reader.amounts(),
    )


def with_known_gaps(options: Options, schema: Schema) -> Options:
    return replace(options, missing=(*Remembered.of(schema.reading).missing, *options.missing))


def feature_values(reader: Interpreter, schema: Schema, sources: dict[str, str]) -> dict[str, Any]:
    sheet, remembered = reader.sheet, Remembered.of(schema.reading)
    unmentioned = None if sources.keys() >= set(schema.names) else _absent(sheet)
    return {
        column.name: _values(reader, column, sheet.by_name[sources[column.name]], remembered)
        if column.name in sources
        else unmentioned
        for column in schema.columns
    }


def weight_column(sheet: Sheet, options: Options, labelled: bool) -> str | None:
    if options.weight is not None:
        return sheet.find(options.weight, "--weight")
    return sheet.weight if labelled else None


def kept_columns(sheet: Sheet, options: Options) -> list[str]:
    kept = [sheet.find(reference, "--keep") for reference in options.keep]
    return kept + [sheet.find(reference, "--by") for reference in options.aside]


def matched(
    sheet: Sheet, schema: Schema, options: Options, labelled: bool
) -> tuple[dict[str, str], str]:
    """The file's column for each of the model's, and its label column if that is needed."""
    names, target = list(sheet.by_name), schema.target or ""
    sources = _by_name(names, [*schema.names, target]) if sheet.named else {}
    if not sheet.named or (_lacks_names(schema) and not sources.keys() & set(schema.names)):
        sources = _by_position(sheet, schema, Remembered.of(schema.reading), labelled)
    absent = [name for name in schema.names if name not in sources]
    # Formats that leave out zeros or nulls may never mention a column, unless by another name.
    is_misnamed = sheet.absent_is != 0 and len(absent) == len(schema.names)
    if absent and (sheet.absent_is is None or is_misnamed):
        spare = sorted(set(names).difference(sources.values()))
        hint = suggestion(absent[0], spare) if spare else ""
        hint = hint if hint.startswith("Did") else "Add what is missing, left empty if unknown."
        raise SortalError(
            f"{sheet.name} lacks {counted(len(absent), 'column')} that the model was trained on: "
            f"{listing(absent)}. {hint}"
        )
    if options.target is not None:
        return sources, sheet.find(options.target, "--target")
    label = sources.get(target) or sheet.target
    if labelled and label is None:
        raise SortalError(
            f"{sheet.name} lacks the label column{f' {quoted(target)}' if target else ''}. "
            "Add it, or name it with --target."
        )
    return sources, label or ""


def _by_name(names: Sequence[str], wanted: Sequence[str]) -> dict[str, str]:
    find, exact = Matcher(names).find, set(wanted)
    found = {name: names[at] for name in wanted if (at := find(name)) is not None}
    # A column that is exactly another of the model's is no misspelling of this one.
    return {name: own for name, own in found.items() if own == name or own not in exact}


def _by_position(
    sheet: Sheet, schema: Schema, remembered: Remembered, labelled: bool
) -> dict[str, str]:
    """Match as in the training file, or as in the model; with the label column or without it."""
    target, names = schema.target or "", list(sheet.by_name)
    whole = list(remembered.columns)
    if not set(schema.names) <= set(whole):
        generated = [made_up_name(at) for at in range(len(schema.names) + 1)]
        is_generated = set(generated) == {*schema.names, target}
        whole = generated if is_generated else [*schema.names, target]
    used = {*schema.names, target}
    layouts = [whole, [name for name in whole if name in used]]
    unlabelled = [[name for name in layout if name != target] for layout in layouts]
    # Empty columns at the edges are gaps if the width allows, and otherwise margins.
    filled = [at for at, column in enumerate(sheet.fields) if not column.empty().all()] or [0]
    for columns in names, names[: filled[-1] + 1], names[filled[0] : filled[-1] + 1]:
        for layout in layouts + unlabelled if labelled else [whole, *unlabelled, layouts[1]]:
            if len(layout) == len(columns):
                return dict(zip(layout, columns, strict=True))
    raise SortalError(
        f"{sheet.name} has {counted(len(names), 'column')} and not the model's column names, so it "
        f"needs the training file's {len(whole):,} columns in order, with or without the label. "
        f"Supply those, or add a header that names {listing(schema.names, most=3)}."
    )


def _values(reader: Interpreter, column: Column, source: Field, remembered: Remembered) -> Any:
    lenient = column.name in remembered.lenient
    if column.kind is Kind.NUMERIC:
        values = reader.numbers(source, lenient)
        _check_percent(reader, source.name, values, column.name in remembered.percent)
        before, now = remembered.unit_of.get(column.name), reader.units.get(source.name)
        if before and now and before != now:
            reader.notices.append(
                f"Column {quoted(source.name)} is in {quoted(now)}, but was in {quoted(before)} in "
                "training. Units are dropped, not converted, so convert it if they differ."
            )
        return values
    if column.kind is Kind.DATE:
        return reader.dates(source, lenient)
    if column.kind is Kind.TEXT:
        return reader.text(source)
    cells = without_gaps(replace(source, levels=column.levels), reader.options.missing)
    return categorical(cells, cells.texts)


def _check_percent(reader: Interpreter, name: str, values: Any, had_signs: bool) -> None:
    """45% is read as 45, so 0.45 in one file and 45% in the other would not agree."""
    if (reader.units.get(name) == "%") == had_signs:
        return
    if not had_signs:
        reader.notices.append(
            f"Column {quoted(name)} had no percent signs in training. 45% is read as 45."
        )
    elif np.nan_to_num(np.asarray(values)).any():
        reader.notices.append(
            f"Column {quoted(name)} had percent signs in training, where 45% was read as 45. "
            "If it now holds fractions such as 0.45, multiply them by 100."
        )


def _absent(sheet: Sheet) -> Any:
    if sheet.absent_is == 0:
        return pd.arrays.SparseArray(np.zeros(sheet.n_rows), fill_value=0.0)
    return np.full(sheet.n_rows, np.nan)


def _as_written(column: Field) -> Any:
    cells = column.cells
    return pd.Series(cells.spread(np.array(cells.texts, object), ""), dtype=str).array
