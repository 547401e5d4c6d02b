"""The label column: its values, and whether they are classes at all."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats
from sortal.data.labels import MAX_CLASSES
from sortal.display import counted, quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.gaps import without_gaps
from sortal.readers.interpreter import Interpreter
from sortal.readers.numbers import is_number
from sortal.readers.options import Options
from sortal.readers.sheet import Field, Sheet

_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})([.,]0{0,2}|[.,]0{4,}|\.000)?")
_LEAST_SUM = 5
"""A smaller label equals the sum of the others too often by chance."""


def label_cells(column: Field, options: Options) -> Cells:
    """The labels, with gaps emptied. Among numbers, NA is a gap; but - beside + is a class."""
    cells = without_gaps(column, options.missing)
    if not column.levels:
        numbers = without_gaps(column, options.missing, among_numbers=True)
        if numbers.texts and all(map(is_number, numbers.texts)):
            return numbers
    return cells


def read_labels(reader: Interpreter, target: str) -> "pd.Series[Any]":
    """Integers, if all labels are whole numbers and no header declares them; otherwise text."""
    column = reader.sheet.by_name[target]
    cells = label_cells(column, reader.options)
    if not column.levels:
        matches = [match for text in cells.texts if (match := _WHOLE.fullmatch(text))]
        if len(matches) == len(cells.texts):
            values = [int(match[0][: match.end(1)]) for match in matches]
            if len(set(values)) < len(values):
                reader.notices.append(
                    f"Column {quoted(target)} has several spellings. Labels such as 1 and 1.0 are "
                    "read as one class."
                )
            _check_sums(reader, target, cells, np.array(values, np.float64))
            labels, gaps = cells.spread(np.array(values, np.int64), 0), cells.codes < 0
            series = pd.Series(pd.arrays.IntegerArray(labels, gaps) if gaps.any() else labels)
            return series.rename(target)
        is_word = np.array([not is_number(text) for text in cells.texts], bool)
        if 0 < 5 * cells.counts[is_word].sum() <= cells.counts[~is_word].sum():
            reader.notices.append(
                f"The labels in {quoted(target)} are numbers except {reader.cite(cells, is_word)}. "
                "Correct any that is not a class."
            )
        cells = reader.levels(target, cells, dots=True)
    return pd.Series(cells.strings(), name=target)


def _check_sums(reader: Interpreter, target: str, cells: Cells, values: Floats) -> None:
    """Under labels such as 0 and 1, totals that no heading gave away would pass for classes."""
    are_lone = (cells.counts == 1) & (values > values[cells.counts > 1].max(initial=1))
    total = values[~are_lone] @ cells.counts[~are_lone]
    if total >= _LEAST_SUM and total in (values[are_lone].sum(), *values[are_lone]):
        reader.notices.append(
            f"The other labels in {quoted(target)} add up to {reader.cite(cells, are_lone)}. "
            "Remove any row of totals, since it counts as a class."
        )


def check_classes(
    sheet: Sheet, target: str, options: Options, notices: list[str], sure: bool
) -> None:
    """Refuse a target that looks continuous or unique, unless the user is `sure` of it."""
    column = sheet.by_name[target]
    cells = label_cells(column, options)
    subject = f"{sheet.name}, column {quoted(target)},"
    remedy = "Name the label column with --target"
    n_classes, n_rows = cells.n_distinct, int(cells.counts.sum())
    if not sure and not column.levels:
        are_numbers = all(map(is_number, cells.texts[:1000]))
        has_fractions = are_numbers and not all(map(_WHOLE.fullmatch, cells.texts[:1000]))
        is_unique = n_rows >= 10 and n_classes > (0.5 if n_classes > 20 else 0.9) * n_rows
        is_continuous = (
            n_classes > 20 or n_classes > max(3, n_rows / 2)
            if has_fractions
            else are_numbers and n_classes > max(100, n_rows / 20)
        )
        if is_continuous or is_unique:
            is_quantity = has_fractions or (are_numbers and n_classes < n_rows)
            looks = "continuous" if is_quantity else "unique to each row"
            raise SortalError(
                f"{subject} looks {looks}, so it cannot be the target: it has {n_classes:,} values "
                f"in {counted(n_rows, 'row')}, such as {quoted(cells.texts[0], 30)}. {remedy}, cut "
                f"this one into classes, or pass --nominal {quoted(target)} if each is a class."
            )
        if are_numbers and n_classes > 20:
            notices.append(
                f"The target {quoted(target)} has {n_classes:,} different numbers, and each is "
                "taken as a class. If it is a quantity, cut it into a few classes."
            )
    limits.refuse_over(
        MAX_CLASSES, n_classes, subject, "classes", f"{remedy}, or merge rare classes."
    )
