"""Excel and OpenDocument workbooks, through calamine."""

import datetime as dt
import io
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sortal.data.spelling import spelling_key
from sortal.display import exact, listing, printable, quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import cells_of_rows
from sortal.readers.layout import HEAD_ROWS, Record, filled, find_layout
from sortal.readers.lost_cells import error_cells, uncomputed_formulas
from sortal.readers.numbers import StoredNumber
from sortal.readers.opendocument import Range, is_opendocument, merged_down
from sortal.readers.options import Expected, Options
from sortal.readers.sheet import Sheet, find_position
from sortal.readers.source import Content

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_UNREADABLE = CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, ParseError


def read_excel(source: Content, options: Options, expected: Expected) -> Sheet:
    notices: list[str] = []
    try:
        # Every format but .xls is an archive.
        archive = ZipFile(io.BytesIO(source.data)) if source.data.startswith(b"PK") else None
        if archive is not None:
            _check_archive(source, archive)
        with CalamineWorkbook.from_filelike(io.BytesIO(source.data)) as book:
            title = _choose_sheet(source, book, options, expected, notices)
            rows, merged = _rows_and_merges(archive, book, title)
        notices += error_cells(rows)
        if archive is not None:
            notices += uncomputed_formulas(archive, title)
    except _UNREADABLE as error:
        raise SortalError(
            f"{source.name} cannot be read as a workbook ({printable(error)[:80]}). If it is an "
            "archive, unpack it; otherwise save it again, with no password."
        ) from None
    name = f"{source.name}, sheet {quoted(title)}"
    records = [Record(line, [_text(cell) for cell in row]) for line, row in enumerate(rows, 1)]
    while records and not filled(records[-1].cells):
        records.pop()
    layout = find_layout(name, records[: 20 * HEAD_ROWS], options.header, expected)
    for (top, left), (bottom, _) in merged:
        # A cell merged down a column shows one value for all of those rows.
        if layout.start <= top < len(records) and left < len(records[top].cells):
            for record in records[top + 1 : bottom + 1]:
                record.cells[left] = records[top].cells[left]
    body = records[layout.start :]
    columns = cells_of_rows((record.cells for record in body), layout.width)
    sheet = layout.sheet(name, f"Workbook sheet {quoted(title)}", [c.stripped() for c in columns])
    lines = np.array([record.line for record in body])
    return replace(sheet, lines=lines, notices=notices + sheet.notices)


def _rows_and_merges(
    archive: ZipFile | None, book: CalamineWorkbook, title: str
) -> tuple[Sequence[Sequence[object]], list[Range]]:
    ods = archive if archive is not None and is_opendocument(archive) else None
    cells = book.get_sheet_by_name(title, load_merged_cells=ods is None)
    rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
    width = len(rows[0]) if rows else 0
    return rows, cells.merged_cell_ranges if ods is None else merged_down(ods, title, width)


def _check_archive(source: Content, archive: ZipFile) -> None:
    """Refuse a workbook that is too large, before calamine sets memory aside for every cell."""
    members = archive.infolist()
    limits.check_unpacked(source.name, len(source.data), sum(m.file_size for m in members))
    for member in members:
        with archive.open(member) as stream:
            match = _DIMENSION.search(stream.read(4096))
        if match:
            letters = reversed(match[1])
            width = sum((letter - 64) * 26**place for place, letter in enumerate(letters))
            remedy = "Delete the cells far from the table, or save it as CSV."
            subject, area = f"A sheet of {source.name}", width * int(match[2])
            limits.refuse_over(limits.MAX_SHEET_CELLS, area, subject, "cells", remedy)


def _choose_sheet(
    source: Content,
    book: CalamineWorkbook,
    options: Options,
    expected: Expected,
    notices: list[str],
) -> str:
    """The sheet asked for; else the first with the most expected names, or that holds a table."""
    if options.sheet is not None:
        lacks = f"{source.name} has no sheet"
        return book.sheet_names[find_position(options.sheet, book.sheet_names, lacks, "--sheet")]
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not titles:
        raise SortalError(f"{source.name} has no visible worksheet. Name one with --sheet.")
    if len(titles) == 1:
        return titles[0]
    keys = set(map(spelling_key, expected.names))
    scores = {}
    for title in titles:
        rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=50)
        texts = [[_text(cell) for cell in row] for row in rows]
        if texts:
            named = max(len(keys.intersection(map(spelling_key, row))) for row in texts)
            scores[title] = (named, min(sum(filled(row) > 1 for row in texts), 5))
    chosen = max(scores, key=scores.__getitem__, default=titles[0])
    if others := [title for title in scores if title != chosen]:
        notices.append(
            f"Reading sheet {quoted(chosen)}. Pass --sheet for {listing(others, last='or')}."
        )
    return chosen


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return StoredNumber(exact(cell))
    if isinstance(cell, dt.timedelta):
        return StoredNumber(exact(cell.total_seconds()))
    return "" if isinstance(cell, CellError) else str(cell)
