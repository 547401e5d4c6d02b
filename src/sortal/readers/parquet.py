"""Parquet files, through DuckDB."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import numpy as np

from sortal.data.schema import Kind
from sortal.display import listing, printable, quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.duck import opened
from sortal.readers.numbers import may_be_rounded
from sortal.readers.options import Expected, Options
from sortal.readers.room import check_room
from sortal.readers.sheet import Field, Sheet, distinct_names
from sortal.readers.source import Content

_NESTED = {"list", "array", "struct", "map", "union", "variant"}
_WHOLE = {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}


def read_parquet(source: Content, options: Options, expected: Expected) -> Sheet:
    with opened_parquet(source) as (connection, path):
        sizes = "SELECT sum(total_uncompressed_size), sum(num_values) FROM parquet_metadata(?)"
        unpacked, n_values = connection.execute(sizes, [path]).fetchall()[0]
        limits.check_unpacked(source.name, len(source.data), unpacked or 0)
        width = len(column_types(connection, path))
        limits.check_shape(source.name, (n_values or 0) // width, width)
        check_room(source.name, len(source.data), n_values or 0)
        return parquet_sheet(source.name, options, expected, connection, path)


@contextmanager
def opened_parquet(
    source: Content, *, threads: int | None = None
) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    try:
        with opened(source, threads=threads) as connection_and_path:
            yield connection_and_path
    except (duckdb.Error, OSError) as error:
        reason = printable(str(error).splitlines()[0].partition(": ")[2][:100])
        raise SortalError(
            f"{source.name} cannot be read as Parquet ({reason}). Write it again, or as CSV."
        ) from None


def column_types(connection: duckdb.DuckDBPyConnection, path: str) -> list[tuple[str, str]]:
    """Each column's name, and whether it holds numbers, dates or text."""
    table = connection.read_parquet(path, hive_partitioning=False)
    words = {"VARCHAR": "text", "TIMESTAMP": "dates"}
    return [
        (name.strip(), words.get(_sql_type(kind.id), "numbers"))
        for name, kind in zip(table.columns, table.types, strict=True)
    ]


def parquet_sheet(
    file_name: str,
    options: Options,
    expected: Expected,
    connection: duckdb.DuckDBPyConnection,
    path: str,
    rows: range | None = None,
) -> Sheet:
    table = connection.read_parquet(path, hive_partitioning=False)
    notices, selected, names = [], [], []
    for position, (name, kind) in enumerate(zip(table.columns, table.types, strict=True), 1):
        if kind.id in _NESTED:
            notices.append(f"Column {quoted(name)} is left out: it holds lists or records.")
        else:
            names.append(name.strip())
            selected.append(f"#{position}::{_sql_type(kind.id)} AS r{position}")
    if not selected:
        raise SortalError(f"{file_name} has only columns of lists or records. Flatten them.")
    connection.execute("SET TimeZone = 'UTC'")
    if rows is not None and "file_row_number" in map(str.lower, table.columns):
        table = table.limit(len(rows), rows.start)
    elif rows is not None:  # a filter passes over other row groups unread
        table = connection.read_parquet(path, hive_partitioning=False, file_row_number=True)
        table = table.filter(f"file_row_number BETWEEN {rows.start} AND {rows.stop - 1}")
    columns = table.project(", ".join(selected)).fetchnumpy().values()
    categorical, index_names = _pandas_notes(connection, path)
    ordered = [name for name, is_ordered in categorical.items() if is_ordered]
    if ordered and not options.ordinal and not expected.by_model:
        notices.append(
            f"The order of the levels in {listing(ordered)} is not read from Parquet. "
            "Give it with --ordinal."
        )
    fields = [
        Field(name, _values(column), Kind.NOMINAL if name in categorical else None)
        for name, column in zip(distinct_names(names, notices), columns, strict=True)
    ]
    # pandas writes its index last, where the label is looked for.
    identifiers = tuple(name for name in names if name.startswith("__index_level_"))
    index_names.update(identifiers)
    fields.sort(key=lambda column: column.name not in index_names)
    return Sheet(file_name, "Parquet", fields, identifiers=identifiers, notices=notices)


def _sql_type(kind: str) -> str:
    if kind == "float":
        return "VARCHAR::DOUBLE"  # through text, so that 0.1 stays the 0.1 of a CSV file
    if kind in _WHOLE:
        return "UBIGINT" if kind == "ubigint" else "BIGINT"
    if kind in ("double", "decimal"):
        return "DOUBLE"
    return "TIMESTAMP" if kind == "date" or kind.startswith("timestamp") else "VARCHAR"


def _values(column: Any) -> Any:
    if column.dtype.kind == "O":
        return Cells.of(np.ma.filled(column, "")).stripped()
    if column.dtype.kind == "M":
        return np.ma.filled(column, np.datetime64("NaT", "us"))
    numbers = np.ma.filled(column.astype(np.float64, copy=False), np.nan)
    if column.dtype.kind in "iu" and may_be_rounded(numbers):
        return Cells.of(np.ma.filled(column.astype(str), "").astype(object)).stripped()
    return numbers


def _pandas_notes(
    connection: duckdb.DuckDBPyConnection, path: str
) -> tuple[dict[str, bool], set[str]]:
    """Whether each of pandas' categoricals was ordered, and the columns that were its index."""
    query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'pandas'"
    for (value,) in connection.execute(query, [path]).fetchall():
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            notes = json.loads(value)
            categorical = {
                column["name"]: bool(column["metadata"]["ordered"])
                for column in notes["columns"]
                if column["pandas_type"] == "categorical"
            }
            return categorical, {name for name in notes["index_columns"] if isinstance(name, str)}
    return {}, set()
