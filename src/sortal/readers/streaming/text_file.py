"""Separated text, a piece at a time."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from sortal.display import quoted
from sortal.readers import delimited, limits
from sortal.readers.dialect import Dialect, dialect_of, with_separator
from sortal.readers.options import Expected, Options
from sortal.readers.sheet import Field, Sheet
from sortal.readers.source import Content
from sortal.readers.streaming.cutting import blocks, cut, line_offset
from sortal.readers.streaming.pieces import File, NotStreamableError, Piece, Place

PIECE_BYTES = 2**23
HEAD_BYTES = 2**22
"""Enough to show a file's format and layout."""

_BY_LINE = Dialect("\n", quotes=False)


def start_of(name: str, path: Path, encoding: str | None, dialect: Dialect = _BY_LINE) -> Content:
    """A file's first lines or, given its dialect, its first records."""
    first = next(cut(Content(name, b""), blocks(name, path, encoding), dialect, HEAD_BYTES))[0]
    return replace(first, path=path)


@dataclass(eq=False)
class TextFile(File):
    options: Options
    dialect: Dialect
    body: Place
    width: int
    needed: int
    """The cells that a row must have."""
    positions: dict[str, int]
    """Of the columns that have a name or, in the first rows, a value."""
    blank: Sheet
    """The sheet with no rows."""
    piece_bytes: int

    @classmethod
    def open(cls, name: str, path: Path, options: Options, expected: Expected) -> Self:
        dialect = _dialect(name, path, options, expected)
        given = replace(options, separator=dialect.separator)
        raw = start_of(name, path, options.encoding, dialect)
        text = with_separator(_as_text(raw), given, expected)[0]
        head, layout, form = delimited.layout_of(text, dialect, options, expected)
        rows, needed = head[layout.start :], delimited.cells_needed(layout, head)
        body = (
            Place(line_offset(raw.data, rows[0].line), rows[0].line)
            if rows
            else Place(len(raw.data))
        )
        columns = delimited.cells_by_line(text, rows, layout.width, needed).columns
        if not all(title or c.texts for title, c in zip(layout.names(), columns, strict=True)):
            # A column with no name and no value is left out, so look further for a value.
            rest = _as_text(Content(name, raw.data[body.offset :], first_line=body.line))
            columns = delimited.cells_by_line(rest, dialect.records(rest), layout.width, needed)[0]
        sheet = replace(layout.sheet(name, form, columns), separator=dialect.separator)
        position = {cells: at for at, cells in enumerate(columns)}
        positions = {column.name: position[column.values] for column in sheet.fields}
        shape = dialect, body, layout.width, needed, positions, replace(sheet, fields=[])
        return cls(name, path, path.stat().st_size, options, *shape, PIECE_BYTES)

    def first_rows(self) -> Sheet:
        start = Content(self.name, b"", first_line=self.body.line)
        found = blocks(self.name, self.path, self.options.encoding, self.body.offset)
        text = _as_text(next(cut(start, found, self.dialect, HEAD_BYTES))[0])
        records = delimited.first_records(text, self.dialect)
        return self._sheet(delimited.cells_by_line(text, records, self.width, self.needed).columns)

    def pieces(
        self, spelled: Set[str], start: Place | None = None
    ) -> Iterator[tuple[Place, Callable[[], Piece]]]:
        self.check_unchanged()
        offset, line = start or self.body
        found = blocks(self.name, self.path, self.options.encoding, offset)
        first = Content(self.name, b"", first_line=line)
        for raw, is_last in cut(first, found, self.dialect, self.piece_bytes):
            yield Place(offset, raw.first_line), partial(self._read, raw, is_last, spelled)
            offset += len(raw.data)

    def _read(self, raw: Content, is_last: bool, spelled: Set[str]) -> Piece:
        text = _as_text(raw)
        if delimited.suits_bulk(text, self.width):
            from sortal.readers.bulk import fetch_columns

            as_text = {self.positions[name] for name in spelled}
            convertible = [at not in as_text for at in range(self.width)]
            head = delimited.first_records(text, self.dialect)
            fetched = fetch_columns(text, self.dialect, head, convertible, self.options, threads=1)
            if fetched is not None:
                marks: dict[str, tuple[str, Sequence[str]]] = {
                    name: (fetched.marks[at], [cells[at].strip() for _, cells in head if cells])
                    for name, at in self.positions.items()
                    if at in fetched.marks
                }
                return Piece(self._sheet(fetched.columns), is_last, marks)
        body = delimited.cells_by_line(text, self.dialect.records(text), self.width, self.needed)
        sheet = replace(self._sheet(body.columns), lines=body.lines)
        return Piece(sheet, is_last, comments=body.comments)

    def _sheet(self, columns: list[Any]) -> Sheet:
        for at in sorted(set(range(self.width)) - set(self.positions.values())):
            if not (column := Field("", columns[at])).empty().all():
                raise NotStreamableError(
                    f"{self.name} has {quoted(column.cells.texts[0])} in its column {at + 1}, "
                    "which has no name, and no value in the first rows. Name it, or clear it."
                )
        fields = [Field(name, columns[at]) for name, at in self.positions.items()]
        return replace(self.blank, fields=fields, is_piece=True)


def _dialect(name: str, path: Path, options: Options, expected: Expected) -> Dialect:
    """Only with tabs does it take the whole file."""

    def all_lines() -> Iterator[Content]:
        found = cut(Content(name, b""), blocks(name, path, options.encoding), _BY_LINE, PIECE_BYTES)
        return (_as_text(piece) for piece, _ in found)

    start = _as_text(start_of(name, path, options.encoding))
    return dialect_of(all_lines, with_separator(start, options, expected)[1])


def _as_text(raw: Content) -> Content:
    text = raw.as_text(None)
    limits.check_lines(text.name, text.data, text.first_line)
    return text
