"""Choosing a target, and checking its options."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pandas.api.types import is_list_like

from sortal.base import Learner, model_of
from sortal.display import quoted
from sortal.errors import SortalError, SortalWarning, notice, suggestion
from sortal.exporters import dot, pmml
from sortal.exporters.lowering import lower
from sortal.exporters.program import Lowered
from sortal.exporters.python import engine as python_engine
from sortal.exporters.python import writer as python
from sortal.exporters.sql import engines
from sortal.exporters.sql import writer as sql
from sortal.exporters.sql.dialects import Dialect, PostgreSQL, dialect_named
from sortal.exporters.verification import Verification, predicted, typed_rows
from sortal.models.model import Model

TARGETS = "sql", "pmml", "python", "dot"
_LONG = 10_000_000


@dataclass(frozen=True)
class Export:
    """An option is None, or empty, unless the user gave it."""

    model: Model
    to: str
    table: str | None = None
    dialect: str | None = None
    keep: tuple[str, ...] = ()
    connection: str | None = None
    cost_column: str | None = None

    def __post_init__(self) -> None:
        if self.to not in TARGETS:
            hint = suggestion(str(self.to), TARGETS)
            raise SortalError(f"There is no target {quoted(self.to)}. {hint}")
        for option in "table", "dialect", "keep", "connection":
            if self.to != "sql" and getattr(self, option) not in (None, ()):
                raise SortalError(f"The option '{option}' is for sql, not {self.to}. Leave it out.")
        if self.cost_column is not None and self.to not in ("sql", "python"):
            raise SortalError(f"A cost column is for sql and python, not {self.to}. Leave it out.")
        if not all(isinstance(name, str) for name in (self.table or "", *self.keep)):
            raise SortalError("The table and the columns to keep must be given by name.")
        if not isinstance(self._dialect, PostgreSQL) and self.connection is not None:
            raise SortalError("A connection is for the dialect postgresql. Name that dialect too.")

    @property
    def _dialect(self) -> Dialect:
        return dialect_named("sqlite" if self.dialect is None else self.dialect)

    @cached_property
    def _lowered(self) -> Lowered:
        return lower(self.model, self.cost_column)

    @cached_property
    def text(self) -> str:
        if self.to in ("pmml", "dot"):
            return pmml.write(self.model) if self.to == "pmml" else dot.write(self.model)
        if self.to == "sql":
            table = "data" if self.table is None else self.table
            text = sql.write(self._lowered, self._dialect, table, self.keep)
        else:
            text = python.write(self._lowered)
        if len(text) > _LONG:
            size = f"{len(text) / 1e6:,.0f} MB"
            notice(f"The export is {size} long. Expect it to be slow to load, and to need memory.")
        return text

    def require_verifiable(self) -> None:
        if self.to == "dot":
            raise SortalError("DOT is a drawing, so there is nothing to verify. Leave that out.")
        if isinstance(self._dialect, PostgreSQL) and self.connection is None:
            raise SortalError(
                "Verifying for PostgreSQL needs a server to run on. Give a connection, such as "
                "postgresql://USER@HOST/DATABASE; only a temporary table is written."
            )

    def verify(self, X: Any) -> Verification:
        self.require_verifiable()
        schema, text = self.model.schema, self.text
        table, columns = typed_rows(schema, X)
        if not len(table):
            raise SortalError("There are no rows to verify the export on. Give some.")
        if self.cost_column is not None:
            columns.setdefault(self.cost_column, [1.0] * len(table))
        if self.to == "sql":
            with warnings.catch_warnings(action="ignore", category=SortalWarning):  # said already
                given = engines.score(self._lowered, self._dialect, columns, self.connection)
        else:
            given = (pmml if self.to == "pmml" else python_engine).score(text, schema, columns)
        return Verification(schema, predicted(self.model, table), given)


def export(
    classifier: Learner,
    to: str,
    *,
    table: str | None = None,
    dialect: str | None = None,
    keep: str | Iterable[str] | None = (),
    verify: Any = None,
    connection: str | None = None,
) -> str:
    """A fitted classifier as text that runs without Sortal, and answers as `predict` does.

    What a target cannot express exactly is refused, with the reason.

    Parameters
    ----------
    classifier : Learner
        With its preparation and its costs.
    to : {"sql", "pmml", "python", "dot"}
        One SELECT; PMML 4.4; a file that needs only Python; or a drawing for Graphviz.
    table : str, default="data"
        For SQL, the table or view to read: `loans`, or `bank.loans`.
    dialect : {"sqlite", "duckdb", "postgresql"}, default="sqlite"
    keep : str or list of str
        For SQL, columns of the table to copy, such as an ID.
    verify : DataFrame, optional
        Rows to run the export on. It is an error if any differs from `predict`.
    connection : str, optional
        The PostgreSQL server to verify on, as a connection string.

    Examples
    --------
    >>> import sqlite3
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> clf = sortal.learner("c45").fit(X, y)
    >>> database = sqlite3.connect(":memory:")
    >>> X.to_sql("flowers", database)
    150
    >>> database.execute(sortal.export(clf, "sql", table="flowers")).fetchone()[1:]
    (1.0, 0.0, 0.0)
    >>> database.close()
    """
    kept: tuple[Any, ...] = () if keep is None else tuple(keep) if is_list_like(keep) else (keep,)
    made = Export(model_of(classifier), to, table, dialect, kept, connection)
    if verify is None and connection is not None:
        raise SortalError("A connection is only used to verify. Give rows as verify too.")
    if isinstance(verify, str | os.PathLike):
        raise SortalError("verify takes rows, not a file's name. Read them with sortal.read.")
    if verify is not None and len((result := made.verify(verify)).differing):
        raise SortalError("\n".join([result.summary(), *result.differences()]))
    return made.text
