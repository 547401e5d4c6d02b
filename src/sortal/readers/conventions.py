"""Settling a file's decimal mark and its order of day and month."""

import re
import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from sortal.arrays import Floats
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.readers.cells import Cells
from sortal.readers.dates import lacks_century, may_have_year_first, read_dates, with_year_first
from sortal.readers.numbers import read_numbers
from sortal.readers.options import Options
from sortal.readers.readings import Readings
from sortal.readers.sheet import Sheet

Chosen: TypeAlias = Mapping[tuple[str, str], str]
"""The convention taken for each (option, column)."""

_FIRST = {"dmy": "day", "mdy": "month"}


class Conventions:
    """Chooses between two readings of a column.

    In turn it goes by: the user's option, the column's own cells, the file's other columns, the
    training file, and custom. If none of them decides, it raises an error.
    """

    def __init__(
        self,
        sheet: Sheet,
        options: Options,
        remembered: Mapping[str, str],
        notices: list[str],
        chosen: Chosen | None = None,
    ) -> None:
        self.chosen = dict(chosen or {})
        """A piece of a streamed file starts with the choices made for the whole."""
        self.year_first = (options.date_order or remembered.get("date_order")) == "ymd"
        """Whether 24-03-05 is in 2024."""
        self._sheet, self._options, self._notices = sheet, options, notices
        self._remembered = remembered
        # With another separator, it was probably saved by someone else's spreadsheet.
        self._is_saved_alike = remembered.get("separator") == sheet.separator
        self._in_file = cache(partial(_evidence_in_file, sheet))
        self._used: dict[str, set[str]] = {"decimal": set(), "date_order": set()}
        if sheet.decimal:
            self._used["decimal"].add(sheet.decimal)

    def settled(self) -> dict[str, str]:
        """The conventions on which all the columns read so far agree."""
        found = {option: min(used) for option, used in self._used.items() if len(used) == 1}
        given = {option: getattr(self._options, option) for option in self._used}
        return found | {option: value for option, value in given.items() if value}

    def numbers(self, name: str, cells: Cells, readings: Readings) -> Floats:
        return self._settle("decimal", name, readings, lambda: self._decimal(name, cells, readings))

    def dates(self, name: str, cells: Cells, readings: Readings) -> Floats:
        if not (self._options.date_order or self._sheet.is_piece):
            self._check_year(name, cells)
        values = self._settle(
            "date_order", name, readings, lambda: self._order(name, cells, readings)
        )
        # Ten years is far enough ahead for an expiry date. Past that, a birth date is likelier.
        far = np.flatnonzero(values > (time.time() + 10 * 365 * 86_400) * 1e6).tolist()
        if (at := next((at for at in far if lacks_century(cells.texts[at])), None)) is not None:
            self._notices.append(
                f"Column {quoted(name)}: {quoted(cells.texts[at])} is read as a date in "
                f"{np.datetime64(int(values[at]), 'us').astype('datetime64[Y]')}. Write years with "
                "four digits if that is the wrong century."
            )
        return values

    def _check_year(self, name: str, cells: Cells) -> None:
        if self.year_first:
            if short := next((text for text in cells.texts if with_year_first(text) != text), None):
                self._notices.append(
                    f"Column {quoted(name)}: {quoted(short)} is read with the year first, as in "
                    "training. Pass --date-order dmy or mdy if the year comes last."
                )
        elif "date_order" not in self._remembered and (
            (doubtful := may_have_year_first(cells.texts)).any()
        ):
            row = cells.first_row(doubtful)
            raise SortalError(
                f"{self._sheet.place(row, name)}: {quoted(cells.text_at(row))} is ambiguous. Pass "
                "--date-order ymd if the year comes first, or else --date-order dmy or mdy."
            )

    def _settle(
        self, option: str, name: str, readings: Readings, assumed: Callable[[], str]
    ) -> Floats:
        if self._sheet.is_piece and (option, name) in self.chosen:
            return readings.under(self.chosen[option, name])
        convention = readings.evidence
        if readings.ambiguous.any():
            given = getattr(self._options, option)
            given = given if given in readings.conventions else None  # ymd says nothing of these
            convention = given or convention or self._in_file(option) or assumed()
        if convention not in readings.conventions:
            return readings.values[:, 0]
        self._used[option].add(convention)
        self.chosen[option, name] = convention
        return readings.under(convention)

    def _decimal(self, name: str, cells: Cells, readings: Readings) -> str:
        trained = self._remembered.get("decimal")
        if trained and self._is_saved_alike:
            return trained
        row = cells.first_row(readings.ambiguous)
        text, (with_point, with_comma) = cells.text_at(row), readings.values[cells.codes[row]]
        # Beside 950, a column whose every mark has three digits after it is counting thousands.
        unmarked = abs(readings.values[readings.valid & ~readings.ambiguous, 0])
        is_grouped = readings.ambiguous.sum() > 2 and 100 <= np.max(unmarked, initial=0) < 1000
        if "," in text and is_grouped:
            self._notices.append(
                f"Column {quoted(name)}: {quoted(text)} is read as {with_point:g}. "
                "Pass --decimal , if the comma is a decimal mark."
            )
            return "."
        if "," not in text and not (is_grouped and self._sheet.separator == ";"):
            if is_grouped or self._sheet.separator == ";" or trained == ",":
                self._notices.append(
                    f"Column {quoted(name)}: the point in {quoted(text)} is read as a decimal "
                    "mark. Pass --decimal , if it separates thousands."
                )
            return "."
        raise SortalError(
            f"{self._sheet.place(row, name)}: {quoted(text)} is ambiguous. Pass --decimal . if it "
            f"means {with_point:g}, or --decimal , if it means {with_comma:g}."
        )

    def _order(self, name: str, cells: Cells, readings: Readings) -> str:
        row = cells.first_row(readings.ambiguous)
        text = cells.text_at(row)
        order, reason = self._remembered.get("date_order"), "as in training"
        if re.match(r"\d+\.", text) and not (order and self._is_saved_alike):
            order, reason = "dmy", "as is usual with dots"
        if order in _FIRST:
            other = "mdy" if order == "dmy" else "dmy"
            first, second = _FIRST[order], _FIRST[other]
            self._notices.append(
                f"Column {quoted(name)}: {quoted(text)} is read with the {first} first, {reason}. "
                f"Pass --date-order {other} if the {second} comes first."
            )
            return order
        raise SortalError(
            f"{self._sheet.place(row, name)}: {quoted(text)} is ambiguous, since no day is over "
            "12. Pass --date-order dmy if the day comes first, or else --date-order mdy."
        )


def _evidence_in_file(sheet: Sheet, option: str) -> str | None:
    read = read_numbers if option == "decimal" else read_dates
    found = {sheet.decimal if option == "decimal" else None}
    for column in sheet.fields:
        if isinstance(column.values, Cells) and column.kind is None:
            texts = column.values.texts
            readings = read(texts[:: len(texts) // 2000 + 1])
            if 2 * readings.valid.sum() >= len(readings.valid):
                found.add(readings.evidence)
    found.discard(None)
    return found.pop() if len(found) == 1 else None
