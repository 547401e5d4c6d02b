"""The rows that are no cases: empty ones, repeated headers, totals, and those with no label."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from itertools import islice

import numpy as np

from sortal.arrays import Bools
from sortal.display import counted, quoted
from sortal.errors import SortalError
from sortal.readers.cells import Cells
from sortal.readers.gaps import GAPS
from sortal.readers.labels import label_cells
from sortal.readers.numbers import is_number
from sortal.readers.options import Options
from sortal.readers.sheet import Sheet

_TOTAL = re.compile(r"((grand )?totals?|sum)[\W\d]*", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|mean|median|count|min(imum)?|max(imum)?)\W*", re.IGNORECASE)
_FOOT_ROWS = 50


class Skip(Enum):
    """Why a row is no case to learn from."""

    EMPTY = auto()
    HEADER = auto()
    TOTALS = auto()
    UNLABELLED = auto()


def labelled_rows(sheet: Sheet, target: str, options: Options, notices: list[str]) -> Sheet:
    """The sheet without empty rows, repeated headers, a row of totals, and unlabelled rows."""
    require_rows(sheet.name, sheet.n_rows)
    unlabelled = label_cells(sheet.by_name[target], options).codes < 0
    skipped = rows_to_skip(sheet, unlabelled, keep_unlabelled=options.unlabelled)
    dropped = np.logical_or.reduce(list(skipped.values()))
    require_label(sheet.name, target, not (unlabelled | dropped).all())
    notices += skipping_notices(target, tallied(sheet, skipped))
    return sheet.without(dropped)


def require_rows(name: str, n_rows: int) -> None:
    if n_rows == 0:
        raise SortalError(f"{name} has a header but no rows. Add one row a case.")


def require_label(name: str, target: str, has_one: bool) -> None:
    if not has_one:
        raise SortalError(
            f"{name} has no label in column {quoted(target)}. "
            "Fill it in, or name the label column with --target."
        )


def rows_to_skip(
    sheet: Sheet, unlabelled: Bools, *, keep_unlabelled: bool = False, totals: bool = True
) -> dict[Skip, Bools]:
    skipped = dict.fromkeys(Skip, np.zeros(sheet.n_rows, bool))
    if sheet.target is None:  # the formats that declare a target are not made in spreadsheets
        if unlabelled.any():
            skipped[Skip.EMPTY] = np.logical_and.reduce([other.empty() for other in sheet.fields])
        skipped[Skip.HEADER] = _headers(sheet)
        if totals:
            skipped[Skip.TOTALS] = _totals(sheet)
    if not keep_unlabelled:
        skipped[Skip.UNLABELLED] = unlabelled & ~np.logical_or.reduce(list(skipped.values()))
    return skipped


def without(sheet: Sheet, skipped: Mapping[Skip, Bools]) -> Sheet:
    return sheet.without(np.logical_or.reduce(list(skipped.values()))) if skipped else sheet


def tallied(sheet: Sheet, skipped: Mapping[Skip, Bools]) -> dict[Skip, tuple[int, int]]:
    """For each reason that any row has, how many have it, and the number of the first."""
    return {
        why: (int(rows.sum()), int(sheet.row_numbers[rows.argmax()]))
        for why, rows in skipped.items()
        if rows.any()
    }


def skipping_notices(target: str, tallies: Mapping[Skip, tuple[int, int]]) -> Iterator[str]:
    for why, what in (Skip.HEADER, "repeats the header"), (Skip.TOTALS, "holds totals"):
        if why in tallies:
            count, first = tallies[why]
            more = f", and {counted(count - 1, 'more row')} like it" * (count > 1)
            yield f"Skipped row {first}, which {what}{more}."
    if Skip.UNLABELLED in tallies:
        count, first = tallies[Skip.UNLABELLED]
        yield (
            f"Set aside {counted(count, 'row')} with no label in {quoted(target)}, "
            f"starting at row {first}."
        )


def _headers(sheet: Sheet) -> Bools:
    """The rows that repeat the header, as where files were joined end to end."""
    none = np.zeros(sheet.n_rows, bool)
    named = [column for column in sheet.fields if column.name not in sheet.made_up]
    if len(named) < 2 or not all(isinstance(column.values, Cells) for column in named):
        return none
    rows = ~none
    for column in named:
        if column.name not in column.values.texts:
            return none
        rows &= column.values.codes == column.values.texts.index(column.name)
    return rows if sheet.is_piece or are_headers(rows.sum(), len(rows)) else none


def are_headers(n_like_header: int, n_rows: int) -> bool:
    """In so many rows that are like the header, its names are levels too."""
    return 4 * n_like_header <= n_rows


def _totals(sheet: Sheet) -> Bools:
    """The rows at the foot that have a heading such as "Total" or "Mean", and then only numbers.

    One must say "Total", no other row may have their headings, and only notes may follow them.
    """
    rows, headings = np.zeros(sheet.n_rows, bool), []
    for row in reversed(range(sheet.n_rows)[-_FOOT_ROWS:]):
        first = list(islice(filled_cells(sheet, row), 2))
        is_headed = first and (_TOTAL.fullmatch(first[0][1]) or _STATISTIC.fullmatch(first[0][1]))
        if is_headed and all(is_number(t) for _, t in islice(filled_cells(sheet, row), 1, None)):
            rows[row] = True
            headings.append((sheet.by_name[first[0][0]].cells, first[0][1]))
        elif len(first) > 1:
            break
    are_unique = all(cells.counts[cells.texts.index(text)] == 1 for cells, text in headings)
    return rows & (are_unique and any(_TOTAL.fullmatch(text) for _, text in headings))


def filled_cells(sheet: Sheet, row: int) -> Iterator[tuple[str, str]]:
    """The column and the text of each of a row's cells that is no gap."""
    for column in sheet.fields:
        if not isinstance(values := column.values, Cells):
            text = str(values[row])
        else:
            text = values.text_at(row) if values.codes[row] >= 0 else ""
        if text and text.lower() not in GAPS:
            yield column.name, text
