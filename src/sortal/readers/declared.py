"""Checking values against the attributes that an ARFF or C4.5 header declares."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import LEVELLED, Kind
from sortal.data.spelling import Matcher
from sortal.display import listing, quoted
from sortal.errors import SortalError
from sortal.readers.cells import Cells
from sortal.readers.dates import as_datetimes, read_dates
from sortal.readers.gaps import GAPS
from sortal.readers.numbers import plain_number
from sortal.readers.sheet import Field
from sortal.readers.source import Content


def year_first_date(text: str) -> float:
    readings = read_dates([text])
    return nan if readings.ambiguous[0] else float(readings.either[0])


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind | None
    levels: tuple[str, ...] = ()
    parse: Callable[[str], float] = plain_number
    """Turns a text into a number, or a date's microseconds; or into NaN if it is neither."""

    def field(self, cells: Cells, source: Content, lines: Ints, missing: tuple[str, ...]) -> Field:
        """The column, once every cell is found to be what the attribute allows."""

        def refuse(wrong: Bools, wanted: str) -> SortalError:
            row = cells.first_row(wrong)
            return source.error(
                lines[row],
                f"column {quoted(self.name)} holds {quoted(cells.text_at(row))}, but is "
                f"declared to hold {wanted}. Correct the value or the declaration; a gap is ?.",
            )

        if self.kind in LEVELLED and self.levels:
            find = Matcher(self.levels).find
            codes = [find(text) for text in cells.texts]
            pairs = zip(codes, cells.texts, strict=True)
            if (wrong := np.array([c is None and t not in missing for c, t in pairs], bool)).any():
                raise refuse(wrong, listing(self.levels, last="or"))
            levels = [None if code is None else self.levels[code] for code in codes]
            return Field(self.name, cells.respelled(levels), self.kind, self.levels)
        if self.kind not in (Kind.NUMERIC, Kind.DATE):
            return Field(self.name, cells, self.kind)
        values: Floats = np.array([self.parse(text) for text in cells.texts], np.float64)
        wrong = np.isnan(values)
        for position in np.flatnonzero(wrong):
            text = cells.texts[position]
            wrong[position] = text.lower() not in GAPS and text not in missing
        if wrong.any():
            raise refuse(wrong, "numbers" if self.kind is Kind.NUMERIC else "dates in another form")
        values = cells.spread(values, nan)
        column = values if self.kind is Kind.NUMERIC else as_datetimes(values)
        return Field(self.name, column, self.kind, written=cells)
