"""Dates as people write them: 2025-12-31, 31.12.2025, 12/31/25 9:30 PM, 31 Dec 2025."""

import datetime as dt
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from math import nan
from typing import Any

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.readers.readings import Readings

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
# Other abbreviations, such as IST and CST, stand for several zones.
_ZONES = {"edt": "-04", "est": "-05", "cdt": "-05", "mdt": "-06", "mst": "-07", "pdt": "-07"}
_ZONES |= {"pst": "-08", "cet": "+01", "cest": "+02"}
_ZONE = re.compile(rf" ({'|'.join(_ZONES)})$")
_YEAR_AFTER_TIME = re.compile(r"([a-z]{3} \d\d?)( \d\d:\d\d:\d\d.*) (\d{4})")  # C's ctime
_TIME = re.compile(
    r"(?:t|,? (?:at )?|(?<=\d):(?=\d\d:\d\d:))"
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$"
)
_DAY, _YEAR, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)", r"(?P<m>[a-z]{3,9})\.?"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        r"(?P<y>[12]\d{3})[-/](?P<m>\d\d)",
        r"(?P<m>\d\d?)[-/](?P<y>(?:19|20)\d\d)",
        rf"{_NAME}[-/ ](?P<y>\d{{4}})",
    )
]
# Day and month in either order. Version numbers such as 1.2.10 are not dates.
_YEAR_LAST = re.compile(
    r"(?!\d?\d\.\d\.\d\d$|\d\.\d\d\.\d\d$)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)"
)
_THREE_PAIRS = re.compile(r"(\d\d)([-/.])(\d\d)\2(\d\d)(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_BARE = re.compile(r"([12]\d{3})(?:(\d\d)(\d\d))?")
_SHORT_MONTH = re.compile(r"[A-Za-z]{3}[- ]\d\d")
_FULL_YEAR = re.compile(r"\d{4}")
_EPOCH = dt.date(1970, 1, 1).toordinal()


def read_dates(texts: Sequence[str], bare: bool = False) -> Readings:
    """Each text in microseconds since 1970, if the day comes first, and if the month does.

    With `bare`, 20251231, 2025 and Dec-25 are dates too.
    """
    if bare:
        texts = list(map(_spelled_out, texts))
    values = np.full((len(texts), 2), nan)
    iso = np.array([_ISO.fullmatch(text) is not None for text in texts], bool)
    try:
        moments = np.array(np.array(texts, object)[iso], "datetime64[us]")
        values[iso] = moments.astype(np.int64)[:, None]
    except ValueError:  # such as 30 February: find out which, one at a time
        iso[:] = False
    for position in np.flatnonzero(~iso).tolist():
        values[position] = read_date(texts[position])
    return Readings(("dmy", "mdy"), values)


def _spelled_out(text: str) -> str:
    if match := _BARE.fullmatch(text):
        return "-".join(match.groups("01"))
    return f"1-{text}" if _SHORT_MONTH.fullmatch(text) else text


def with_year_first(text: str) -> str:
    """24-03-05 as 2024-03-05. Any other spelling stays."""
    if match := _THREE_PAIRS.match(text):
        return f"{_century(match[1]) // 100}{text}"
    return text


def may_have_year_first(texts: Sequence[str]) -> Bools:
    """Those like 24-03-05, if all are dates up to next year when read so, and vary as such do."""
    are_short = np.array([_THREE_PAIRS.match(text) is not None for text in texts], bool)
    short = list(compress(texts, are_short))
    if len({text[6:8] for text in short}) <= len({text[:2] for text in short}):
        return np.zeros_like(are_short)
    soon = (time.time() + 365 * 86_400) * 1e6
    is_past = all(read_date(with_year_first(text))[0] < soon for text in short)
    return are_short if is_past else np.zeros_like(are_short)


def _century(year: str) -> int:
    return 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it


def lacks_century(text: str) -> bool:
    return _FULL_YEAR.search(text) is None


def read_date(text: str) -> tuple[float, float]:
    if not 6 <= len(text) <= 60:
        return nan, nan
    text = " ".join(text.lower().split())
    if weekday := _WEEKDAY.match(text):
        text = text[weekday.end() :]
    if late := _YEAR_AFTER_TIME.fullmatch(text):
        text = late.expand(r"\1 \3\2")
    if zone := _ZONE.search(text):
        text = text[: zone.start()] + _ZONES[zone[1]]
    seconds = 0.0
    if clock := _TIME.search(text):
        text, seconds = text[: clock.start()], _seconds(*clock.groups(""))
    day_first, month_first = _days(text)
    fraction = round(seconds * 1e6, 0)
    return day_first * 86_400e6 + fraction, month_first * 86_400e6 + fraction


def is_date(text: str) -> bool:
    return any(value == value for value in read_date(text))


def as_datetimes(microseconds: Floats) -> Any:
    with np.errstate(invalid="ignore"):
        moments = microseconds.astype(np.int64).astype("datetime64[us]")
    moments[np.isnan(microseconds)] = np.datetime64("NaT", "us")
    return moments


@lru_cache(maxsize=8192)
def _days(text: str) -> tuple[float, float]:
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        return _day_number(year, second, first), _day_number(year, first, second)
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            number = _day_number(match["y"], match["m"], match.groupdict().get("d", "1"))
            return number, number
    return nan, nan


def _day_number(year: str, month: str, day: str) -> float:
    try:
        date = dt.date(_century(year) + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return nan
    return date.toordinal() - _EPOCH


def _seconds(*parts: str) -> float:
    """A time of day in seconds after midnight in UTC."""
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes = parts
    if int(hour) > (12 if half else 23) or int(minute) > 59 or int(second or 0) > 60:
        return nan
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    offset = (int(zone_hours or 0) * 60 + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return (hours * 60 + int(minute) - offset) * 60 + float(f"{second or 0}.{fraction or 0}")
