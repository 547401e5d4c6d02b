"""Turning a column's cells into values of a kind."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Bools, Floats
from sortal.data.spelling import Matcher, natural_order
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.conventions import Chosen, Conventions
from sortal.readers.dates import as_datetimes, read_dates, with_year_first
from sortal.readers.gaps import without_gaps
from sortal.readers.levels import categorical, merge_spellings
from sortal.readers.numbers import plain_number, read_numbers
from sortal.readers.options import Options
from sortal.readers.readings import Readings
from sortal.readers.sheet import Field, Sheet

_LOOK_LIKE_GAPS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none"})


def _read_numbers(missing: Sequence[str], column: Field) -> tuple[Cells, Readings]:
    cells = without_gaps(column, missing, among_numbers=True)
    return cells, _weighed(read_numbers(cells.texts), cells)


def _read_dates(
    missing: Sequence[str], year_first: bool, column: Field, bare: bool
) -> tuple[Cells, Readings]:
    cells = without_gaps(column, missing, among_numbers=True)
    texts = list(map(with_year_first, cells.texts)) if year_first else cells.texts
    return cells, _weighed(read_dates(texts, bare), cells)


def _weighed(readings: Readings, cells: Cells) -> Readings:
    """An abridged digest keeps as many texts of a rare shape as of a common one."""
    is_abridged = cells.digest is not None and cells.digest.is_abridged
    return replace(readings, votes=cells.counts + 1) if is_abridged else readings


class Interpreter:
    """Reads the columns of one sheet, and collects what the user should be told."""

    def __init__(
        self,
        sheet: Sheet,
        options: Options,
        notices: list[str],
        remembered: Mapping[str, str],
        chosen: Chosen | None = None,
    ) -> None:
        self.sheet, self.options, self.notices = sheet, options, notices
        self.conventions = Conventions(sheet, options, remembered, notices, chosen)
        self.units: dict[str, str] = {}
        """The currency, percent sign or unit that was taken off each column's numbers."""
        # Cached methods would make a cycle, which would keep each piece of a stream in memory.
        self.as_numbers = cache(partial(_read_numbers, options.missing))
        self.as_dates = cache(partial(_read_dates, options.missing, self.conventions.year_first))

    def has_strays(self, column: Field) -> bool:
        return isinstance(column.values, Cells) and not self.as_numbers(column)[1].valid.all()

    def cite(self, cells: Cells, chosen: Bools) -> str:
        """Some of the chosen texts, each with its first row."""
        positions = np.flatnonzero(chosen)
        rows = [int((cells.codes == position).argmax()) for position in positions[:3]]
        numbers = self.sheet.row_numbers if cells.digest is None else cells.digest.rows
        cited = [
            f"{quoted(cells.texts[position], 30)} (row {numbers[row]})"
            for position, row in zip(positions, rows, strict=False)
        ]
        more = f" and {len(positions) - 3:,} more" if len(positions) > 3 else ""
        return ", ".join(cited) + more

    def numbers(self, column: Field, lenient: bool = False, advice: str = "") -> Any:
        """Floats, dense or sparse. Any other cell is a gap if `lenient`, else an error."""
        values = column.values
        if isinstance(values, Cells) or values.dtype.kind == "M":
            cells, readings = self.as_numbers(column)
            distinct = self.conventions.numbers(column.name, cells, readings)
            self._check_strays(column, cells, np.isnan(distinct), "numbers", lenient, advice)
            self._check_units(column, cells, readings, lenient)
            values = cells.spread(distinct, nan)
        is_sparse = isinstance(values, pd.arrays.SparseArray)
        for token in self.options.missing:
            if ((values.sp_values if is_sparse else values) == (gap := plain_number(token))).any():
                dense = np.where(np.asarray(values) == gap, nan, values)
                values = pd.arrays.SparseArray(dense, fill_value=0.0) if is_sparse else dense
        if np.isinf(values.sp_values if is_sparse else values).any():
            row = int(np.isinf(np.asarray(values)).argmax())
            text = column.cells.text_at(row)
            raise SortalError(
                f"{self.sheet.place(row, column.name)}: {quoted(text)} is infinite. Replace it "
                f"with a number, or pass --missing {quoted(text)} to read it as a gap."
            )
        return values

    def dates(self, column: Field, lenient: bool = False, advice: str = "") -> Any:
        is_typed = not isinstance(column.values, Cells) and column.values.dtype.kind == "M"
        if is_typed and not self.options.missing:
            return column.values
        if is_typed:
            column = Field(column.name, column.values)  # spelled year first, whatever the file did
        cells, readings = self.as_dates(column, False)
        if not readings.valid.all():
            cells, readings = self.as_dates(column, True)
        distinct = self.conventions.dates(column.name, cells, readings)
        self._check_strays(column, cells, np.isnan(distinct), "dates", lenient, advice)
        return as_datetimes(cells.spread(distinct, nan))

    def _check_strays(
        self, column: Field, cells: Cells, strays: Bools, things: str, lenient: bool, advice: str
    ) -> None:
        if not strays.any():
            return
        n_cells = int(cells.counts[strays].sum())
        if lenient and (self.sheet.is_piece or not strays.all()):
            self.notices.append(
                f"Column {quoted(column.name)} has gaps in place of {counted(n_cells, 'cell')} "
                f"that held no {things[:-1]}: {self.cite(cells, strays)}."
            )
            return
        row = cells.first_row(strays)
        text, others = cells.text_at(row), strays.copy()
        others[cells.codes[row]] = False
        also = f", as do {self.cite(cells, others)}" if others.any() else ""
        form = "like the others" if not strays.all() else "such as 2025-12-31"
        wanted = "a number" if things == "numbers" and strays.all() else f"a {things[:-1]} {form}"
        raise SortalError(
            f"{self.sheet.place(row, column.name)}: {quoted(text)} stands where {wanted} belongs"
            f"{also}. Correct it, or pass --missing {quoted(text)} to read it as a gap{advice}."
        )

    def _check_units(self, column: Field, cells: Cells, readings: Readings, lenient: bool) -> None:
        units = sorted(set(readings.units) - {""})
        if not units:
            return
        differs = np.array(readings.units) != units[0]
        if units[0] != "%":  # $5 beside 7 is harmless, but 5% beside 0.07 is not
            differs &= np.array(readings.units) != ""
        differs &= readings.valid & (readings.values[:, 0] != 0)
        if differs.any() and not lenient:
            row = cells.first_row(differs)
            raise SortalError(
                f"{self.sheet.place(row, column.name)}: {quoted(cells.text_at(row))} is "
                f"not in the unit of {quoted(cells.texts[list(readings.units).index(units[0])])}. "
                f"Convert the column to one unit, or pass --numeric {quoted(column.name)} to "
                "disregard units."
            )
        self.units[column.name] = units[0]

    def nominal(self, column: Field) -> Any:
        cells = without_gaps(column, self.options.missing)
        subject = f"{self.sheet.name}, column {quoted(column.name)},"
        remedy = f"Pass --ignore {quoted(column.name)}, or --text if it holds words."
        limits.refuse_over(limits.MAX_LEVELS, cells.n_distinct, subject, "levels", remedy)
        if column.levels:
            gaps = {token.lower() for token in self.options.missing}
            return categorical(cells, [v for v in column.levels if v.lower() not in gaps])
        cells = self.levels(column.name, cells)
        return categorical(cells, natural_order(cells.texts))

    def levels(self, name: str, cells: Cells, dots: bool = False) -> Cells:
        """Cells that no header declares, with one spelling a level."""
        cells = merge_spellings(name, cells, self.notices, dots)
        if kept := [text for text in cells.texts if text.lower() in _LOOK_LIKE_GAPS]:
            self.notices.append(
                f"Column {quoted(name)} has {listing(kept)} among its levels. "
                f"Pass --missing {quoted(kept[0])} if that means a gap."
            )
        return cells

    def ordinal(self, column: Field, levels: Sequence[str]) -> Any:
        if not levels or not all(levels) or len(set(levels)) < len(levels):
            raise SortalError(
                f"--ordinal must list each level of {quoted(column.name)} once, lowest first."
            )
        cells = without_gaps(
            Field(column.name, column.cells, levels=tuple(levels)), self.options.missing
        )
        codes = list(map(Matcher(levels).find, cells.texts))
        if None in codes:
            row = cells.first_row(np.array([code is None for code in codes]))
            text = cells.text_at(row)
            raise SortalError(
                f"{self.sheet.place(row, column.name)}: {quoted(text)} is not among the levels "
                f"{listing(levels)}. Add it to --ordinal, or pass --missing {quoted(text)}."
            )
        return categorical(cells.respelled([levels[code or 0] for code in codes]), levels, True)

    def text(self, column: Field) -> Any:
        return without_gaps(column, self.options.missing).strings()

    def weights(self, name: str | None) -> Floats | None:
        """The values of the weight column, if there is one, times the file's own weights."""
        if name is None:
            return self.sheet.weights
        weights = self._not_negative(name, "weight", "A weight counts cases")
        return weights if self.sheet.weights is None else weights * self.sheet.weights

    def amounts(self) -> "pd.Series[float] | None":
        """The values of the cost column, if there is one."""
        if self.options.cost_column is None:
            return None
        name = self.sheet.find(self.options.cost_column, "--cost-column")
        amounts = self._not_negative(name, "amount", "It multiplies the row's costs")
        return pd.Series(amounts, name=name)

    def _not_negative(self, name: str, thing: str, reason: str) -> Floats:
        values = np.asarray(self.numbers(self.sheet.by_name[name]))
        if (wrong := ~(values >= 0)).any():
            raise SortalError(
                f"{self.sheet.place(int(wrong.argmax()), name)}: the {thing} is missing or "
                f"negative. {reason}, so give each row one of 0 or more."
            )
        return values
