"""CSV and its kin: from records to columns."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from sortal.arrays import Ints
from sortal.display import counted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells, cells_of_rows
from sortal.readers.dialect import Dialect, dialect_of, separator_name, with_separator
from sortal.readers.layout import (
    HEAD_ROWS,
    Layout,
    Record,
    extent,
    filled,
    find_layout,
    is_comment,
)
from sortal.readers.options import Expected, Options
from sortal.readers.room import check_room
from sortal.readers.sheet import Sheet
from sortal.readers.source import Content

BULK_BYTES = 2**20
"""From this size on, for every 16 columns, starting DuckDB and planning its query pays."""

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1_000_000


def read_delimited(source: Content, options: Options, expected: Expected) -> Sheet:
    source, separator = with_separator(source, options, expected)
    dialect = dialect_of(lambda: [source], separator)
    head, layout, form = layout_of(source, dialect, options, expected)
    check_room(source.name, len(source.data), _n_cells(source, head, layout))
    sheet = None
    if suits_bulk(source, layout.width) and layout.start < len(head):
        from sortal.readers.bulk import read_bulk

        sheet = read_bulk(source, dialect, layout, head, options, expected, form)
    if sheet is None:
        records = islice(dialect.records(source), layout.start, None)
        body = cells_by_line(source, records, layout.width, cells_needed(layout, head))
        sheet = replace(layout.sheet(source.name, form, body.columns), lines=body.lines)
        if body.comments:
            sheet.notices.append(comments_notice(len(body.comments), body.comments[0]))
    return replace(sheet, separator=dialect.separator)


def layout_of(
    source: Content, dialect: Dialect, options: Options, expected: Expected
) -> tuple[list[Record], Layout, str]:
    """The first records, the layout that they show, and that in words."""
    head = first_records(source, dialect)
    limits.check_shape(source.name, 1, max((len(record.cells) for record in head), default=0))
    layout = find_layout(source.name, head, options.header, expected, dialect.separator)
    _check_header(source, layout, head)
    word = separator_name(dialect.separator)
    form = f"Text separated by {word}" if layout.width > 1 else "Text in one column"
    form += "" if dialect.quotes else ", in which quotes are ordinary characters"
    return head, layout, form


def suits_bulk(source: Content, width: int) -> bool:
    return width > 1 and len(source.data) >= BULK_BYTES * max(1, width / 16)


def _n_cells(source: Content, head: list[Record], layout: Layout) -> int:
    """Roughly: the first records show how many lines make a row."""
    return source.data.count(b"\n") * len(head) // head[-1].line * layout.width


def first_records(source: Content, dialect: Dialect) -> list[Record]:
    head, n_filled, n_cells = [], 0, 0
    for record in dialect.records(source):
        head.append(record)
        n_filled += any(record.cells)
        n_cells += len(record.cells) * any(record.cells)
        if n_filled >= _SAMPLE_ROWS or (n_cells > _SAMPLE_CELLS and n_filled > 5):
            break
    return head


def _check_header(source: Content, layout: Layout, head: list[Record]) -> None:
    """Refuse a header with too few cells for the rows, which would shift names or lose them."""
    if layout.header is not None:
        for line, cells in head[layout.start :]:
            if extent(cells) > len(layout.header) and not is_comment(cells):
                raise _ragged(source, line, len(cells), len(layout.header))


class Body(NamedTuple):
    columns: list[Cells]
    lines: Ints
    """The line on which each row starts."""
    comments: list[int]


def cells_needed(layout: Layout, head: list[Record]) -> int:
    """A row may leave out the last cells only where the header and the first rows have none."""
    body = [record.cells for record in head[layout.start :] if len(record.cells) == layout.width]
    return max(map(extent, [layout.header or [], *body[:HEAD_ROWS]])) or layout.width


def cells_by_line(source: Content, records: Iterable[Record], width: int, needed: int) -> Body:
    lines, comments = array("q"), []

    def rows() -> Iterator[list[str]]:
        blank: list[int] = []
        for line, cells in records:
            if len(cells) != width:
                if not filled(cells):
                    # In one column, a blank line between rows is a row with a gap.
                    blank += [line] * (width == 1)
                    continue
                if is_comment(cells):
                    comments.append(line)
                    continue
                if len(cells) < needed or extent(cells) > width:
                    raise _ragged(source, line, len(cells), width)
                cells = (cells + [""] * width)[:width]
            if blank:
                lines.extend(blank)
                yield from [[""]] * len(blank)
                blank.clear()
            lines.append(line)
            yield cells

    columns = [cells.stripped() for cells in cells_of_rows(rows(), width)]
    return Body(columns, np.array(lines), comments)


def comments_notice(count: int, first_line: int) -> str:
    return f"Skipped {counted(count, 'comment line')}, the first at line {first_line}."


def _ragged(source: Content, line: int, found: int, width: int) -> SortalError:
    remedy = (
        "Put quotes around a cell that holds the separator"
        if found > width
        else "Add the missing cells or remove the line"
    )
    return source.error(
        line,
        f"the row has {counted(found, 'cell')}, but the table has {counted(width, 'column')}. "
        f"{remedy}, or name the right --separator.",
    )
