"""Numbers as people write them: 1,234.5, 1.234,5, $12, (7), 45 %."""

import re
from collections.abc import Sequence
from math import inf, nan

import numpy as np

from sortal.arrays import Floats
from sortal.readers.readings import Readings

PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
ZERO_LED = re.compile(r"0[0-9]+")
_PLAIN_LINES = re.compile(rf"(?:{PLAIN.pattern}\n)++")
_ONE_GROUP = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")

_CURRENCY = r"(?:[A-Z]{1,2})?\$|[¢£¥€₹₽₩₪₺₫₴₦฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|zł|Kč"
_UNIT = r"%|‰|°[CF]?|[mk]g|[mck]m|ml|lbs?|(?<= )[gm]"
_DRESSED = re.compile(
    rf"([-+]?) ?({_CURRENCY})? *([-+]?)([0-9.,][0-9.,' ]*?(?:[eE][-+]?[0-9]+)?)"
    rf" ?({_CURRENCY}|{_UNIT})?(-?)"
)
# How accountants, and spreadsheets' accounting formats, write a negative amount and zero.
_BRACKETED = re.compile(rf"({_CURRENCY})? *\((.+)\) *({_CURRENCY}|%)?")
_NIL = re.compile(rf"({_CURRENCY}) *-|- *({_CURRENCY})")
# Typographic minus signs, spaces and apostrophes, and the full-width forms of East Asian text.
_TO_ASCII = str.maketrans("\u2212\u2013\xa0\u2009\u202f\u2019", "--   '") | {
    code + 0xFEE0: code for code in range(0x21, 0x7F)
}
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)", re.IGNORECASE)
_NOT_A_NUMBER = (nan, nan, "")


class StoredNumber(str):
    """The text of a value that its file stores as a number, so that no convention applies."""


def _digits(whole: str, mark: str) -> re.Pattern[str]:
    fraction = f"[{mark}][0-9]+"
    return re.compile(f"(?:(?:[0-9]+|{whole})(?:{fraction})?|{fraction})(?:[eE][-+]?[0-9]+)?")


_LAKHS = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # India's 12,34,567
_WITH_POINT = _digits("[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|" + _LAKHS, ".")
_WITH_COMMA = _digits("[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+", ",")
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")


def read_numbers(texts: Sequence[str]) -> Readings:
    """What each text means if the decimal mark is a point, and if it is a comma."""
    lines = "\n".join(texts) + "\n"
    if lines.count("\n") == len(texts) and _PLAIN_LINES.fullmatch(lines):
        points = list(map(float, texts))
        commas = list(map(_plain_with_comma, texts, points)) if "." in lines else points
        return Readings((".", ","), np.array([points, commas]).T, [""] * len(texts))
    with_point, with_comma, units = (
        zip(*map(read_number, texts), strict=True) if texts else [()] * 3
    )
    return Readings((".", ","), np.array([with_point, with_comma], np.float64).T, units)


def _plain_with_comma(text: str, value: float) -> float:
    """What a plain number means where the decimal mark is a comma, as 1.234 means 1234."""
    if "." not in text or isinstance(text, StoredNumber):
        return value
    is_grouped = text[-4:-3] == "." and _ONE_GROUP.fullmatch(text)
    return float(text.replace(".", "")) if is_grouped else nan


def read_number(text: str) -> tuple[float, float, str]:
    """The value with a decimal point, the value with a decimal comma, and the unit."""
    if PLAIN.fullmatch(text):
        value = float(text)
        return value, _plain_with_comma(text, value), ""
    if len(text) > 60:
        return _NOT_A_NUMBER
    text = text if text.isascii() else text.translate(_TO_ASCII)
    if _INFINITE.fullmatch(text):
        return inf, inf, ""
    if nil := _NIL.fullmatch(text):
        return 0.0, 0.0, nil[1] or nil[2]
    if bracketed := _BRACKETED.fullmatch(text):
        text = "-" + "".join(bracketed.groups(""))
    if not (match := _DRESSED.fullmatch(text)):
        return _NOT_A_NUMBER
    outer, before, inner, digits, after, trailing = match.groups("")
    sign = outer + inner + trailing
    if len(sign) > 1 or (before and after):
        return _NOT_A_NUMBER
    point = float(sign + digits.translate(_FROM_POINT)) if _WITH_POINT.fullmatch(digits) else nan
    comma = float(sign + digits.translate(_FROM_COMMA)) if _WITH_COMMA.fullmatch(digits) else nan
    if before in ("$", "£", "¥", "₹") and point == point != comma:
        comma = nan  # those who put these signs first write decimal points
    return point, comma, before or after


def is_number(text: str) -> bool:
    point, comma, _ = read_number(text)
    return point == point or comma == comma


def plain_number(text: str) -> float:
    """A number as programs write it, or NaN. An infinite one is refused later, by its column."""
    is_infinite = text.lower().lstrip("+-") in ("inf", "infinity")
    return float(text) if is_infinite or PLAIN.fullmatch(text) else nan


def may_be_rounded(values: Floats) -> bool:
    """Whether any is so large that a float does not hold every whole number near it."""
    return bool(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) >= 2**53)
