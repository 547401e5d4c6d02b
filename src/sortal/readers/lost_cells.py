"""Notices of a workbook's cells that are read as gaps though they are not empty."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from python_calamine import CellError

from sortal.display import counted, listing

_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_CELL = rb"<(?:\w++:)?c(?= )(?:(?=[^<>]* r=.([A-Z]++[0-9]++)))?"
_FORMULA = rb"<(?:\w++:)?f\b(?:[^<>]*/>|[^<>]*+>[^<]*+</[\w:]++>)"
# A formula whose result is text may well have given an empty one.
_UNCOMPUTED = re.compile(
    _CELL
    + rb"(?![^<>]* t=.(?:str|inlineStr))[^<>]*+>"
    + _FORMULA
    + rb"(?!\s*<[\w:]*v\b[^<>/]*>[^<])"
)


def error_cells(rows: Sequence[Sequence[object]]) -> list[str]:
    """A notice of the cells that hold an error, such as #DIV/0!."""
    errors = [
        (top, left, cell.value)
        for top, row in enumerate(rows)
        for left, cell in enumerate(row)
        if isinstance(cell, CellError)
    ]
    if not errors:
        return []
    kinds = listing(dict.fromkeys(kind for _, _, kind in errors), last="or")
    top, left, _ = errors[0]
    return [
        f"Read as gaps: {counted(len(errors), 'cell')} with the error {kinds}, starting at "
        f"{_letters(left)}{top + 1}. Mend any that should hold a value."
    ]


def uncomputed_formulas(archive: ZipFile, title: str) -> list[str]:
    """A notice of the formulas that an .xlsx file has with no result. calamine sees no cell."""
    xml = _sheet_xml(archive, title)
    if not (re.search(rb"[<:]f[ >]", xml) and (addresses := _UNCOMPUTED.findall(xml))):
        return []
    start = f", starting at {addresses[0].decode()}" if addresses[0] else ""
    return [
        f"Read as gaps: {counted(len(addresses), 'formula')} with no stored result{start}. "
        "Open the workbook in a spreadsheet, and save it again."
    ]


def _letters(column: int) -> str:
    return "" if column < 0 else _letters(column // 26 - 1) + chr(ord("A") + column % 26)


def _sheet_xml(archive: ZipFile, title: str) -> bytes:
    """Empty for a workbook in another format."""
    members = set(archive.namelist())
    if not members >= {_BOOK, _LINKS}:
        return b""
    paths = {link.get("Id"): link.get("Target", "") for link in fromstring(archive.read(_LINKS))}
    for sheet in fromstring(archive.read(_BOOK)).iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        path = "xl/" + paths.get(link, "").removeprefix("/").removeprefix("xl/")
        if sheet.get("name") == title and path in members:
            return archive.read(path)
    return b""
