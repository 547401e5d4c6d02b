"""How separated text is written: its separator, and whether it quotes cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sortal.data.spelling import spelling_key
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.layout import (
    HEAD_ROWS,
    Record,
    filled,
    usual_width,
)
from sortal.readers.options import Expected, Options
from sortal.readers.source import Content

# In order of preference: commas and spaces also occur inside numbers and sentences.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(rb'"?sep=([^\n"])"?[^\w\n]*(?=\n)', re.IGNORECASE)
_OPEN_QUOTE = re.compile(rb'(?<![^\t\n])"(?:[^"\t\n]|"")*+(?!" *(?:[\t\n]|\Z))')


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool = True

    def records(self, source: Content) -> Iterator[Record]:
        """Every record. That of a blank line has no cells."""
        held: list[str] = []

        def lines() -> Iterator[str]:
            for line in source.lines():
                held.append(line)
                yield line.replace("\t", " ").strip() + "\n" if self.separator == " " else line

        start = source.first_line
        try:
            for cells in self._reader(lines(), strict=False):
                if len(held) > 1 or (cells and cells[-1].endswith("\n")):
                    # A quote left open would swallow rows. Padding after a closing one is harmless.
                    bare = (re.sub(r'" +(?=\W|$)', '"', line) for line in held)
                    list(self._reader(bare, strict=self.separator != " " or len(held) == 1))
                yield Record(start, cells)
                start += len(held)
                held.clear()
        except csv.Error:
            raise source.error(
                start,
                "a quote opens here and does not close at the end of a cell. Close it, or write a "
                'quote inside a quoted cell twice ("").',
            ) from None

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


def with_separator(source: Content, options: Options, expected: Expected) -> tuple[Content, str]:
    """The text without Excel's `sep=`, and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    separator = options.separator
    if match := _SEP_LINE.match(source.data):
        separator = separator or match[1].decode(errors="replace")
        source = source.with_data(source.data[match.end() :])  # the line stays, to be counted
    return source, separator or _find_separator(source, expected)


def separator_name(separator: str) -> str:
    return _SEPARATORS.get(separator, quoted(separator))


def _find_separator(source: Content, expected: Expected) -> str:
    """The separator that reveals the most expected names, and then gives the most equal rows."""
    keys = set(map(spelling_key, expected.names))
    start = source.with_data(source.data[: source.data.find(b"\n", 2**18) + 1 or None])
    best, best_score = _NO_SEPARATOR, (0, 0.0)
    for separator in (*_SEPARATORS, _NO_SEPARATOR):
        if separator.encode() not in start.data and separator != _NO_SEPARATOR:
            continue
        rows = _trial_rows(start, separator)
        if not rows:
            continue
        width = usual_width(rows)
        share = sum(len(row) == width for row in rows) / len(rows)
        if separator == _NO_SEPARATOR:
            share = 0.9 if expected.only_column else 0.0
        elif width == 1:
            share = 0.1 * (len(rows[0]) > 1)  # a ragged file, which gets its error later
        elif expected.only_column and separator != expected.separator:
            share *= 0.5  # the commas of a sentence, unless the header says otherwise
        elif separator == " ":
            share = (share - 0.5) * (best_score[1] < 0.5) * (1 + expected.only_column * share)
        named = max(len(keys.intersection(map(spelling_key, row))) for row in rows[:20])
        is_sentence = separator == " " and share < 0.25
        score = (0 if is_sentence else named, share)
        if score > best_score:
            best, best_score = separator, score
    return best


def _trial_rows(source: Content, separator: str) -> list[list[str]]:
    rows, records = [], dialect_of(lambda: [source], separator).records(source)
    # A wrong separator misplaces quotes; the right one meets the fault again later.
    with suppress(SortalError):
        for record in islice(records, 20 * HEAD_ROWS):
            if filled(record.cells):
                rows.append(record.cells)
            if len(rows) == HEAD_ROWS:
                break
    return rows


def dialect_of(pieces: Callable[[], Iterable[Content]], separator: str) -> Dialect:
    """Many tab-separated files never quote a cell, so that one may begin with a quote."""
    if separator == "\t" and any(b'"' in p.data and _OPEN_QUOTE.search(p.data) for p in pieces()):
        lines = (line for piece in pieces() for line in piece.lines())
        tabs = (n for line in lines if (n := line.count("\t")) or line.strip())
        usual = next(filter(None, tabs), 0)  # below any titles
        return Dialect(separator, quotes=any(n != usual for n in tabs))
    return Dialect(separator)
