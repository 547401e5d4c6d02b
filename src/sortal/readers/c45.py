"""The files of C4.5 and C5.0: `.names` with `.data`, and perhaps `.test` and `.costs`."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf, nan
from pathlib import Path

import numpy as np

from sortal.data.schema import LEVELLED, Kind
from sortal.data.spelling import Matcher
from sortal.display import counted, printable, quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import cells_of_rows
from sortal.readers.declared import Attribute, year_first_date
from sortal.readers.numbers import plain_number
from sortal.readers.options import Options
from sortal.readers.sheet import Sheet, distinct_names
from sortal.readers.source import Content, load

_SUFFIXES = (".names", ".data", ".test", ".cases")
_UNCOMMENTED = re.compile(r"(?:[^|\\\n]++|\\.)*+")
# A full stop ends an entry only before white space, so 1.5 and U.S.A need no escape.
_FULL_STOP = re.compile(r"(?<!\\)\.(?=\s|$)")
_COMMA, _COLON = re.compile(r"(?<!\\),"), re.compile(r"(?<!\\):")
_NOT_APPLICABLE = "N/A"


class NotNamesError(SortalError):
    """The `.names` file is no list of declarations. Many at UCI are prose."""


@dataclass(frozen=True)
class _Names:
    attributes: list[Attribute]
    target: str
    identifiers: tuple[str, ...]
    ignored: tuple[str, ...]


def companion(source: Content, suffix: str) -> Path | None:
    """The file beside a C4.5 file that has the same stem and this suffix."""
    if source.path is None or source.suffix not in _SUFFIXES:
        return None
    stem = Path(source.path.name.removesuffix(".gz")).stem
    paths = (
        source.path.with_name(stem + s + gz) for s in (suffix, suffix.upper()) for gz in ("", ".gz")
    )
    return next((path for path in paths if path.is_file()), None)


def read_c45(source: Content, options: Options) -> Sheet:
    """The rows of the file named; for `.names`, those of `.data`."""

    def beside(suffix: str) -> Content | None:
        if source.suffix == suffix:
            return source
        path = companion(source, suffix)
        return load(path).as_text(options.encoding) if path else None

    declarations = beside(".names")
    data = beside(".data") if source.suffix == ".names" else source
    if declarations is None or data is None:
        lacking = ".names" if declarations is None else ".data"
        raise SortalError(
            f"{source.name} has no {lacking} file beside it. Put one of the same name there."
        )
    names = _read_names(declarations)
    sheet = _read_cases(data, names, declarations, options)
    if data.suffix == ".data":
        test, costs = beside(".test"), beside(".costs")
        if test and test.data.strip():
            sheet.test = _read_cases(test, names, declarations, options)
        sheet.costs = _read_costs(costs, sheet) if costs else None
    return sheet


def _lines(source: Content) -> Iterator[tuple[int, str]]:
    """Each line that says something, without its comment."""
    for number, line in enumerate(source.lines(), 1):
        if "|" in line and (match := _UNCOMMENTED.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _name(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", " ".join(text.split()))


def _listed(text: str) -> list[str]:
    return [_name(part) for part in _COMMA.split(text)]


def _entries(source: Content) -> Iterator[tuple[int, str]]:
    """Each declaration. It ends at a full stop, or with a line that nothing continues."""
    start, parts = 0, list[str]()
    for number, line in _lines(source):
        if parts and not parts[-1].endswith((",", ":")) and not line.startswith((",", ".")):
            yield start, " ".join(parts)
            parts = []
        *ended, rest = _FULL_STOP.split(line)
        for text in ended:
            if parts or text.strip():
                yield start if parts else number, " ".join([*parts, text]).strip()
            parts = []
        if rest.strip():
            start = start if parts else number
            parts.append(rest)
    if parts:
        yield start, " ".join(parts)


def _read_names(source: Content) -> _Names:
    entries = list(_entries(source))
    limits.check_shape(source.name, 1, len(entries))
    for number, text in entries[1:] or [(1, "")]:
        if not _COLON.search(text):
            raise NotNamesError(
                f"{source.name}, line {number}: found {quoted(text, 30)} where a declaration such "
                "as 'age: continuous.' belongs. Correct it, or start a comment with |."
            )
    attributes: dict[str, Attribute] = {}
    roles: dict[str, list[str]] = {"label": [], "ignore": []}
    for number, text in entries[1:]:
        name, kind = (part.strip() for part in _COLON.split(text, maxsplit=1))
        name = _name(name)
        if kind.startswith("="):
            problem = f"{quoted(name)} is defined by a formula, and formulas are not supported."
            raise source.error(number, f"{problem} Add it to the data as a column.")
        if name.lower() in ("attributes excluded", "attributes included"):
            listed = set(_listed(kind))
            if unknown := listed - attributes.keys():
                raise source.error(
                    number, f"no attribute is named {quoted(min(unknown))}. Correct it."
                )
            is_excluded = name.lower().endswith("excluded")
            roles["ignore"] += [other for other in attributes if (other in listed) == is_excluded]
        elif name in attributes:
            raise source.error(number, f"{quoted(name)} is declared twice. Rename one.")
        else:
            attributes[name] = _attribute(name, kind)
            roles.get(kind.lower(), []).append(name)
    number, first = entries[0]
    if _COLON.search(first):
        problem = "the first entry must list the classes or name the target. Thresholds on a"
        raise source.error(number, f"{problem} continuous target are not supported.")
    if (target := _name(first)) not in attributes:
        target = distinct_names([*attributes, "class"], [])[-1]
        attributes[target] = _attribute(target, first + ",")
    ignored = tuple(name for name in roles["ignore"] if name != target)
    return _Names(list(attributes.values()), target, tuple(roles["label"]), ignored)


def _attribute(name: str, kind: str) -> Attribute:
    word = kind.lower()
    if word == "continuous":
        return Attribute(name, Kind.NUMERIC)
    if word in ("date", "timestamp"):
        return Attribute(name, Kind.DATE, parse=year_first_date)
    if word == "time":
        return Attribute(name, Kind.NUMERIC, parse=_seconds_of_day)
    if word in ("ignore", "label") or re.fullmatch(r"discrete\s+\d+", word):
        return Attribute(name, Kind.NOMINAL)
    is_ordered = word.startswith("[ordered]")
    levels = _listed(kind[len("[ordered]") :] if is_ordered else kind)
    kept = tuple(dict.fromkeys(level for level in levels if level not in ("", "?")))
    return Attribute(name, Kind.ORDINAL if is_ordered else Kind.NOMINAL, kept)


def _seconds_of_day(text: str) -> float:
    match = re.fullmatch(r"(\d\d?):([0-5]\d):([0-5]\d)", text)
    return int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3]) if match else nan


def _read_cases(source: Content, names: _Names, declarations: Content, options: Options) -> Sheet:
    width, lines = len(names.attributes), array("q")

    def rows() -> Iterator[list[str]]:
        for number, line in _lines(source):
            line = line if line.endswith("\\.") else line.removesuffix(".")
            values = _COMMA.split(line) if "\\" in line else line.split(",")
            if len(values) != width:
                raise source.error(
                    number,
                    f"the row has {counted(len(values), 'value')}, but {declarations.name} calls "
                    f"for {width:,}. Give each one value; a gap is ?.",
                )
            lines.append(number)
            yield values

    columns = cells_of_rows(rows(), width)
    numbers, fields = np.array(lines), []
    for attribute, cells in zip(names.attributes, columns, strict=True):
        # "Not applicable" is a level of its own, except where levels have an order.
        gaps = ("", "?", _NOT_APPLICABLE) if attribute.kind is Kind.ORDINAL else ("", "?")
        cells = cells.respelled([None if t in gaps else t for t in map(_name, cells.texts)])
        if attribute.kind in LEVELLED and attribute.levels and _NOT_APPLICABLE in cells.texts:
            levels = tuple(dict.fromkeys([*attribute.levels, _NOT_APPLICABLE]))
            attribute = replace(attribute, levels=levels)
        fields.append(attribute.field(cells, source, numbers, options.missing))
    return Sheet(
        source.name,
        f"C4.5 data, declared in {printable(Path(declarations.name).name)}",
        fields,
        numbers,
        target=names.target,
        identifiers=names.identifiers,
        ignored=names.ignored,
        weight=next((column.name for column in fields if column.name == "case weight"), None),
    )


def _read_costs(source: Content, sheet: Sheet) -> dict[tuple[str, str], float] | None:
    """C5.0 writes `predicted, true: cost`, and Sortal's key is (true, predicted)."""
    target = sheet.by_name[sheet.target or ""]
    classes = target.levels or target.cells.texts
    find, costs = Matcher(classes).find, {}
    for number, line in _lines(source):
        *pair, amount = _COLON.split(line)
        codes = [find(name) for name in _listed(":".join(pair))]
        cost = plain_number(amount.strip().removesuffix("."))
        if len(codes) != 2 or codes[0] is None or codes[1] is None or not 0 <= cost < inf:
            problem = "a cost is written 'predicted class, true class: cost', with declared classes"
            raise source.error(number, f"{problem} and a cost of 0 or more. Correct the line.")
        costs[classes[codes[1]], classes[codes[0]]] = cost
    return costs or None
