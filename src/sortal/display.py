"""Text for people: safe names, short numbers and aligned columns."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

# Control characters, line separators, lone surrogates and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """A user's text on one line, with everything that could steer a terminal escaped."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def quoted(value: object, most: int = 60) -> str:
    """A user's text as it stands in a message."""
    text = printable(value)
    return f"'{text if len(text) <= most else text[: most - 3] + '...'}'"


def listing(values: Iterable[object], *, last: str = "and", most: int = 5) -> str:
    """Quoted values in a sentence: 'a', 'b' and 3 more."""
    everything = list(values)
    items = [quoted(value) for value in everything[:most]]
    if len(everything) > most:
        items.append(f"{len(everything) - most:,} more")
    return in_series(items, last)


def in_series(items: Sequence[str], last: str = "and") -> str:
    """Texts in a sentence, as they are: a, b and c."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def amount(weight: float) -> str:
    """A count of cases, which gaps and row weights can make fractional."""
    if 0 < abs(weight) < 0.005:
        return f"{weight:.1g}"
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """'1 row', '2,000 rows'."""
    text = amount(number)
    return f"{text} {noun if text == '1' else plural or noun + 's'}"


def bytes_text(n_bytes: float) -> str:
    """'1.5GB', as the parameter `memory` takes it."""
    units = ("B", "kB", "MB", "GB", "TB")
    power = sum(n_bytes >= 999.5 * 1000**below for below in range(len(units) - 1))
    return f"{n_bytes / 1000**power:.3g}{units[power]}"


def exact(number: float) -> str:
    """The shortest spelling that reads back as the same float."""
    return repr(float(number) + 0.0).removesuffix(".0")


def aligned(rows: Sequence[Sequence[str]], left: int = 1, remarks: Sequence[str] = ()) -> list[str]:
    """Rows of cells as lines: the first `left` columns flush left, the rest flush right.

    A row's remark follows its last cell.
    """
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row, remark in zip(rows, remarks or [""] * len(rows), strict=True):
        cells = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if index < left else padding + cell)
        lines.append("  ".join([*cells, remark]).rstrip())
    return lines


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
