"""Large delimited files, read by DuckDB on every core.

The first rows suggest how to fetch each column: as numbers, as positions among a few levels, or as
text. A column in which a later cell breaks that plan is fetched again as text, and a file that is
not strictly regular is left to the line reader. So the result never depends on the plan.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import duckdb
import numpy as np

from sortal.data.spelling import Matcher
from sortal.readers.cells import Cells
from sortal.readers.dialect import Dialect
from sortal.readers.duck import opened
from sortal.readers.gaps import GAPS
from sortal.readers.layout import Layout, Record
from sortal.readers.numbers import PLAIN, ZERO_LED, may_be_rounded, read_numbers
from sortal.readers.options import Expected, Options
from sortal.readers.sheet import Sheet
from sortal.readers.source import Content

_MOST_COLUMNS = 1000  # DuckDB's time to plan a query grows faster than its width
_MOST_LEVELS = 32
_WHOLE = re.compile(r"[-+]?[0-9]+")


@dataclass(frozen=True)
class _Text:
    def sql(self, column: str) -> str:
        return column

    def result(self, fetched: Any) -> Cells | None:
        return Cells.of(np.ma.filled(fetched, "")).stripped()


@dataclass(frozen=True)
class _Levels:
    known: list[str]

    def sql(self, column: str) -> str:
        # Faster than list_position, and much faster than a cast to an ENUM.
        tests = (f"{column} = getvariable('{column}')[{at + 1}]" for at in range(len(self.known)))
        cases = " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests))
        return f"(CASE {cases} ELSE -1 END)::TINYINT"

    def result(self, fetched: Any) -> Cells | None:
        return Cells(fetched, self.known).stripped() if fetched.min() >= 0 else None


@dataclass(frozen=True)
class _Numbers:
    known: list[str]
    """The spellings of a gap."""
    decimal: str | None
    """None for whole numbers."""
    underscores: bool
    """Whether the file has any. DuckDB would read 1_2 as 12."""
    points: bool = False
    """Whether a point may separate thousands, so that 1.000 among whole numbers is not 1."""

    def sql(self, column: str) -> str:
        digits = f"translate({column}, ',.', '.!')" if self.decimal == "," else column
        digits = f"replace({digits}, '_', '!')" if self.underscores else digits
        if self.points and self.decimal is None:
            digits = f"replace({digits}, '.', '!')"
        number = f"try_cast({digits} AS DOUBLE)"
        # Texts from 00 to 0: are those with a leading zero, and padding sorts before !.
        padded = f"{column} < '!' AND ltrim({column}) >= '00' AND ltrim({column}) < '0:'"
        number = f"if({column} < '0:' AND ({column} >= '00' OR {padded}), NULL, {number})"
        # Infinity marks a cell that needs a closer look, as a real infinity does.
        other = f"if(list_contains(getvariable('{column}'), {column}), 'nan', 'inf')::DOUBLE"
        return f"coalesce({number}, {other})"

    def result(self, fetched: Any) -> Any:
        if may_be_rounded(fetched):
            return None
        return None if self.decimal is None and (np.floor(fetched) < fetched).any() else fetched


_Plan = _Text | _Levels | _Numbers


def read_bulk(
    source: Content,
    dialect: Dialect,
    layout: Layout,
    head: Sequence[Record],
    options: Options,
    expected: Expected,
    form: str,
) -> Sheet | None:
    """The table, or None if the file has to be read line by line."""
    first_line = head[layout.start].line
    offset = 0
    for _ in range(first_line - 1):
        offset = source.data.index(b"\n", offset) + 1
    has_header = first_line == 2 and len(head[0].cells) == layout.width
    if not has_header and offset:
        source = source.with_data(source.data[offset:])
    convertible = _convertible(layout.names(), options, expected)
    fetched = fetch_columns(source, dialect, head[layout.start :], convertible, options, has_header)
    if fetched is None:
        return None
    sheet, marks = layout.sheet(source.name, form, fetched.columns), set(fetched.marks.values())
    return replace(sheet, decimal=marks.pop() if len(marks) == 1 else None)


class Fetched(NamedTuple):
    columns: list[Any]
    marks: dict[int, str]
    """By position, the decimal mark of each column of numbers that showed one."""


def fetch_columns(
    source: Content,
    dialect: Dialect,
    first_rows: Sequence[Record],
    convertible: Sequence[bool],
    options: Options,
    has_header: bool = False,
    threads: int | None = None,
) -> Fetched | None:
    """Of text that holds rows alone, but for any header on its first line."""
    sample, width = [record.cells for record in first_rows if record.cells], len(convertible)
    if width > _MOST_COLUMNS or {len(row) for row in sample} != {width}:
        return None
    underscores = source.data.find(b"_", source.data.find(b"\n") if has_header else 0) >= 0
    # The sample has lost its leading spaces, which DuckDB keeps.
    padded = source.data.find(f"{dialect.separator} ".encode(), 0, 2**16) >= 0
    plans = [
        _plan(cells, may_convert, padded, underscores)
        for may_convert, cells in zip(convertible, zip(*sample, strict=True), strict=True)
    ]
    seen = {plan.decimal for plan in plans if isinstance(plan, _Numbers)}
    if "," in seen or options.decimal == "," or dialect.separator != ",":
        plans = [replace(p, points=True) if isinstance(p, _Numbers) else p for p in plans]
    try:
        with opened(source, threads=threads) as (connection, path):
            table = _scan(connection, path, dialect, width, has_header)
            columns = _fetch(connection, table, dict(enumerate(plans)))
            if again := {at: _Text() for at, column in columns.items() if column is None}:
                columns |= _fetch(connection, table, dict(again))
    except (duckdb.Error, OSError):
        return None
    texts = (text for c in columns.values() if isinstance(c, Cells) for text in c.texts)
    if dialect.quotes and any(text[0] == '"' for text in texts) and b' "' in source.data:
        return None  # DuckDB does not see a quote that follows padding
    numbers = ((at, p) for at, p in enumerate(plans) if isinstance(p, _Numbers) and at not in again)
    return Fetched(list(columns.values()), {at: p.decimal for at, p in numbers if p.decimal})


def _convertible(names: Sequence[str], options: Options, expected: Expected) -> list[bool]:
    """Whether each column's own spelling of numbers and gaps may be forgotten."""
    if expected.by_model:
        return [name in expected.numbers for name in names]
    find = Matcher(names).find
    as_text = {find(str(name)) for name in (*options.nominal, *options.text, *options.ordinal)}
    # A position or a made-up name is known only once the empty columns are gone.
    return [None not in as_text and at not in as_text for at in range(len(names))]


def _plan(sample: Sequence[str], may_convert: bool, padded: bool, underscores: bool) -> _Plan:
    times = Counter(sample)
    gaps = [text for text in times if text.strip().lower() in GAPS]
    others = [text.strip() for text in times.keys() - gaps]
    is_plain = all(PLAIN.fullmatch(text.replace(",", ".")) for text in others)
    # A few distinct numbers may be labels or codes, among which a gap's spelling matters.
    if may_convert and is_plain and len(others) > 2 and not any(map(ZERO_LED.fullmatch, others)):
        decimal = read_numbers(others).evidence
        if decimal or all(map(_WHOLE.fullmatch, others)):
            gaps = ["", "?", "NA", *gaps]
            return _Numbers(gaps + [f" {gap}" for gap in gaps], decimal, underscores)
    # Levels seen only once foretell others not yet seen.
    if len(times) <= _MOST_LEVELS and min(times.values()) > 1:
        known = [text for text, _ in times.most_common()]
        return _Levels([f" {text}" for text in known] * padded + known)
    return _Text()


def _scan(
    connection: duckdb.DuckDBPyConnection, path: str, dialect: Dialect, width: int, header: bool
) -> duckdb.DuckDBPyRelation:
    names = [f"c{at}" for at in range(width)]
    quote = '"' if dialect.quotes else ""
    return connection.read_csv(
        path,
        auto_detect=False,
        columns=dict.fromkeys(names, "VARCHAR"),
        force_not_null=names,
        header=header,
        sep=dialect.separator,
        quotechar=quote,
        escapechar=quote,
        compression="none",
        hive_partitioning=False,
        strict_mode=True,
    )


def _fetch(
    connection: duckdb.DuckDBPyConnection, table: duckdb.DuckDBPyRelation, plans: dict[int, _Plan]
) -> dict[int, Any]:
    for at, plan in plans.items():
        if not isinstance(plan, _Text):
            # The file's own text reaches DuckDB only as a bound value.
            connection.execute(f"SET VARIABLE c{at} = ?", [plan.known])
    selected = ", ".join(f"{plan.sql(f'c{at}')} AS r{at}" for at, plan in plans.items())
    fetched = table.project(selected).fetchnumpy()
    return {at: plan.result(fetched.pop(f"r{at}")) for at, plan in plans.items()}
