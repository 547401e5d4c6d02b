"""The merged cells of an OpenDocument sheet, which calamine does not read."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a first and a last cell, from 0."""

_CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SPANS_ROWS = re.compile(rb"""number-rows-spanned\s*=\s*["'](?!1["'])""")


def is_opendocument(archive: ZipFile) -> bool:
    return _CONTENT in archive.namelist()


def merged_down(archive: ZipFile, title: str, width: int) -> list[Range]:
    """The cells in the first `width` columns of a sheet that span several rows."""
    xml = archive.read(_CONTENT)
    if not _SPANS_ROWS.search(xml):
        return []
    top, ranges = 0, []
    for row in _rows(xml, title):
        left = 0
        for cell in row:
            end = left + _count(cell, "columns-repeated")
            if (height := _count(cell, "rows-spanned")) > 1:
                columns = range(left, min(end, width))
                ranges += [((top, column), (top + height - 1, column)) for column in columns]
            left = end
        top += _count(row, "rows-repeated")
    return ranges


def _rows(xml: bytes, title: str) -> Iterator[Element]:
    tables: list[str | None] = []  # a drawing on a sheet may hold a table of its own
    for event, element in iterparse(io.BytesIO(xml), ("start", "end")):
        if element.tag == f"{_TABLE}table":
            tables = [*tables, element.get(f"{_TABLE}name")] if event == "start" else tables[:-1]
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if tables == [title]:
                yield element
            element.clear()


def _count(element: Element, what: str) -> int:
    text = element.get(f"{_TABLE}number-{what}", "").strip()
    return int(text) if text.isdecimal() and len(text) < 10 else 1
