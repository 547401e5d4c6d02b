"""Running exported SQL on rows, in a temporary table."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

import duckdb
import pandas as pd

from sortal.data.schema import Kind
from sortal.display import printable
from sortal.errors import SortalError
from sortal.exporters.program import Lowered, Names
from sortal.exporters.sql.dialects import Dialect, DuckDB, SQLite
from sortal.exporters.sql.writer import write
from sortal.exporters.verification import Answers, Columns

_TABLE = "sortal_verify"

_Rows = Sequence[tuple[Any, ...]]


def score(lowered: Lowered, dialect: Dialect, columns: Columns, connection: str | None) -> Answers:
    """The statement differs from the user's only in its table, and in keeping a row number."""
    schema, n_rows = lowered.schema, len(next(iter(columns.values())))
    used = lowered.columns
    number = Names(column.name.lower() for column in used).new("sortal_row")
    types = {Kind.NUMERIC: dialect.double, Kind.DATE: "TIMESTAMP"}
    declared = [f"{dialect.identifier(c.name)} {types.get(c.kind, 'TEXT')}" for c in used]
    creation = f"CREATE TEMPORARY TABLE {_TABLE} ({', '.join([f'{number} INTEGER', *declared])})"
    values: list[Sequence[Any]] = [range(n_rows), *(columns[column.name] for column in used)]
    query = write(lowered, dialect, _TABLE, [number])
    if isinstance(dialect, SQLite):
        version, rows = _on_sqlite(creation, values, query)
    elif isinstance(dialect, DuckDB):
        version, rows = _on_duckdb(creation, values, query)
    else:
        assert connection is not None
        version, rows = _on_postgresql(creation, values, query, connection)
    return Answers.of(schema, [row[1:] for row in sorted(rows)], f"{dialect.title} {version}")


def _on_sqlite(creation: str, values: list[Sequence[Any]], query: str) -> tuple[str, _Rows]:
    rows = zip(
        *([str(v) if isinstance(v, datetime) else v for v in c] for c in values), strict=True
    )
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(creation)
            database.executemany(
                f"INSERT INTO {_TABLE} VALUES ({','.join('?' * len(values))})", rows
            )
            return sqlite3.sqlite_version, database.execute(query).fetchall()
    except sqlite3.Error as error:
        raise _failure(f"SQLite {sqlite3.sqlite_version}", error) from error


def _on_duckdb(creation: str, values: list[Sequence[Any]], query: str) -> tuple[str, _Rows]:
    frame = pd.DataFrame(
        {f"c{at}": pd.Series(each, dtype=object) for at, each in enumerate(values)}
    )
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.execute("SET enable_progress_bar = false")
            database.execute(creation)
            database.append(_TABLE, frame)
            return duckdb.__version__, database.execute(query).fetchall()
    except duckdb.Error as error:
        raise _failure(f"DuckDB {duckdb.__version__}", error) from error


def _on_postgresql(
    creation: str, values: list[Sequence[Any]], query: str, connection: str
) -> tuple[str, _Rows]:
    try:
        import psycopg
    except ImportError:
        raise SortalError(
            "Reaching PostgreSQL needs psycopg: pip install 'sortal[postgresql]'."
        ) from None
    try:
        with psycopg.connect(connection, client_encoding="utf8") as database:
            with database.transaction(force_rollback=True), database.cursor() as cursor:
                cursor.execute("SET LOCAL jit = off")
                cursor.execute(creation)
                with cursor.copy(f"COPY pg_temp.{_TABLE} FROM STDIN") as copy:
                    for row in zip(*values, strict=True):
                        copy.write_row(row)
                rows = cursor.execute(query, binary=True).fetchall()
            return (database.info.parameter_status("server_version") or "?").split()[0], rows
    except psycopg.ProgrammingError as error:
        if error.sqlstate is None:  # its message would repeat the string, with any password
            raise SortalError(
                "The connection string cannot be read. Write it as postgresql://USER@HOST/DATABASE."
            ) from None
        raise _failure("PostgreSQL", error) from error
    except psycopg.Error as error:
        raise _failure("PostgreSQL", error) from error


def _failure(engine: str, error: Exception) -> SortalError:
    reason = printable(str(error).strip().partition("\n")[0][:300])
    return SortalError(f"{engine} could not run the export: {reason}")
