"""What differs between engines: literals, names, reading a column, and limits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import ClassVar

from sqlglot import exp

from sortal.data.schema import Column
from sortal.display import listing, printable, quoted
from sortal.errors import SortalError, notice, suggestion
from sortal.exporters.printing import indented
from sortal.exporters.spellings import aliases, has_whole_levels, truth_levels

_MOST_ARGUMENTS = 100
_WORDS = "true", "false"


class Dialect(ABC):
    name: ClassVar[str]
    """As SQLGlot knows it."""
    title: ClassVar[str]
    double: ClassVar[str]
    dates: ClassVar[str]
    """The types that it takes for a date."""
    truth_tests: ClassVar[list[str]]
    """Whether a column holds its kind of Boolean true, and false."""
    most_columns: ClassVar[int]
    fence: ClassVar[str] = ""
    """What keeps a stage whole. An engine would otherwise copy an expression to each use."""
    most_streamed: ClassVar[float] = 20
    """More stages are materialised: planning them as subqueries takes time as their cube."""
    character: ClassVar[str] = "CHR"
    extremes: ClassVar[dict[str, str]] = {"least": "LEAST", "greatest": "GREATEST"}
    needs_code: ClassVar[str] = ""
    """Printable characters that a string cannot safely hold."""

    def number(self, value: float) -> str:
        """A literal that becomes exactly this float where it meets one."""
        return repr(value)

    def typed(self, value: float) -> str:
        """A literal that is a float by itself."""
        return self.number(value)

    @abstractmethod
    def read_number(self, column: str) -> str: ...

    @abstractmethod
    def read_date(self, column: str) -> str:
        """As seconds since 1970."""

    def read_level(self, column: str, about: Column) -> list[str]:
        text = f"CAST({column} AS TEXT)"
        arms = [(f"{text} = {self.string(a)}", self.string(b)) for a, b in aliases(about).items()]
        if has_whole_levels(about):
            arms.append((f"{text} LIKE '_%.0'", f"SUBSTR({text}, 1, LENGTH({text}) - 2)"))
        if pair := truth_levels(about):
            tests = (test.format(column) for test in self.truth_tests)
            arms += zip(tests, map(self.string, pair), strict=True)
        arms.append((f"TRIM({text}) <> ''", text))
        whens = [f"WHEN {test} THEN {level}" for test, level in arms]
        return ["CASE", *indented(whens), "END"] if whens[1:] else [f"CASE {whens[0]} END"]

    def extreme(self, name: str, arguments: list[str]) -> str:
        while len(arguments) > 1:
            starts = range(0, len(arguments), _MOST_ARGUMENTS)
            groups = (arguments[start : start + _MOST_ARGUMENTS] for start in starts)
            arguments = [
                f"{self.extremes[name]}({', '.join(g)})" if g[1:] else g[0] for g in groups
            ]
        return arguments[0]

    @cache  # noqa: B019 (there is one of each dialect)
    def string(self, text: str) -> str:
        """With a code for each character that could steer a terminal or end the statement."""
        parts, plain = [], ""
        for character in text:
            if printable(character) == character and character not in self.needs_code:
                plain += character
                continue
            self._require_storable(text, character)
            parts += [self._quoted(plain)] * bool(plain) + [f"{self.character}({ord(character)})"]
            plain = ""
        if not parts:
            return self._quoted(plain)
        return f"({' || '.join(parts + [self._quoted(plain)] * bool(plain))})"

    def _quoted(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def _require_storable(self, text: str, character: str) -> None:
        if character == "\0" or "\ud800" <= character <= "\udfff":
            raise SortalError(
                f"SQL cannot hold the character {printable(character)} in {quoted(text)}. "
                "Remove it from the data and train again, or export to Python."
            )

    def identifier(self, name: str) -> str:
        for character in name:
            self._require_storable(name, character)
        if not name:
            raise SortalError("SQL cannot name a table or a column with no name. Give it one.")
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def folded(self, name: str) -> bytes:
        """Equal for names that the engine cannot tell apart."""
        return name.encode(errors="replace").lower()

    def require_distinct(self, used: Iterable[str], everything: Iterable[str]) -> None:
        alike: dict[bytes, list[str]] = {}
        for name in dict.fromkeys(everything):
            alike.setdefault(self.folded(name), []).append(name)
        for name in used:
            if len(names := alike.get(self.folded(name), [])) > 1:
                raise SortalError(
                    f"{self.title} cannot tell the names {listing(names)} apart. "
                    "Rename one and train again, or export to Python."
                )

    def check_results(self, names: list[str]) -> None:  # noqa: B027
        """Of the names that the SELECT gives its columns."""


class SQLite(Dialect):
    name, title, double = "sqlite", "SQLite", "REAL"
    dates = "ISO 8601 text"
    truth_tests = [f"typeof({{0}}) = 'integer' AND {{0}} = {truth}" for truth in (1, 0)]
    most_columns = 2000
    fence, most_streamed = " LIMIT -1 OFFSET 0", math.inf
    character = "CHAR"
    extremes = {"least": "MIN", "greatest": "MAX"}

    def number(self, value: float) -> str:
        # Its parser rounds twice, and loses more than that near the least float.
        if 0 < abs(value) < 1e-280:
            return f"({self.number(value * 2.0**200)} / {self.number(2.0**200)})"
        error = abs(Decimal(text := repr(value)) - Decimal(value)) / Decimal(math.ulp(value))
        return text if error < 0.45 else f"{value:.17e}"

    def read_number(self, column: str) -> str:
        # A bare cast would read '' and 'NA' as 0.
        return f"CASE WHEN {column} = CAST({column} AS NUMERIC) THEN CAST({column} AS REAL) END"

    def read_date(self, column: str) -> str:
        # Its own functions keep only milliseconds, so the fraction of a second is read apart.
        rest = f"SUBSTR({column}, 20)"
        whole = f"STRFTIME('%s', SUBSTR({column}, 1, 19) || LTRIM({rest}, '.0123456789'))"
        fraction = f"CASE WHEN {rest} LIKE '.%' THEN ROUND({rest} * 1e6) ELSE 0 END"
        return f"({whole} * 1e6 + {fraction}) / 1e6"


class DuckDB(Dialect):
    name, title, double = "duckdb", "DuckDB", "DOUBLE"
    dates = "DATE, TIMESTAMP or TIMESTAMPTZ"
    truth_tests = [f"typeof({{0}}) = 'BOOLEAN' AND {{0}}::TEXT = '{truth}'" for truth in _WORDS]
    most_columns = 5000  # it has no limit of its own, but its planner slows

    def number(self, value: float) -> str:
        # Without an exponent it is a DECIMAL, which converts exactly only if it is short.
        return text if len(text := repr(value)) <= 12 else self.typed(value)

    def typed(self, value: float) -> str:
        return text if "e" in (text := repr(value)) else f"{text}e0"

    def read_number(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS DOUBLE), CAST('NaN' AS DOUBLE))"

    def read_date(self, column: str) -> str:
        return f"EPOCH_US({column}) / 1e6"


class PostgreSQL(Dialect):
    name, title, double = "postgres", "PostgreSQL", "FLOAT8"
    dates = "DATE, TIMESTAMP or TIMESTAMPTZ"
    truth_tests = [f"pg_typeof({{0}}) = 'bool'::REGTYPE AND {{0}}::TEXT = '{t}'" for t in _WORDS]
    most_columns = 1600
    fence = " OFFSET 0"
    needs_code = "\\"  # its meaning depends on a setting of the server

    _LONGEST_NAME = 63

    def typed(self, value: float) -> str:
        return f"{value!r}::FLOAT8"

    def read_number(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS FLOAT8), 'NaN')"

    def read_date(self, column: str) -> str:
        return f"CAST(EXTRACT(EPOCH FROM {column}) AS FLOAT8)"

    def folded(self, name: str) -> bytes:
        return name.encode(errors="replace")[: self._LONGEST_NAME].decode(errors="ignore").encode()

    def check_results(self, names: list[str]) -> None:
        self.require_distinct(names, names)
        if cut := [name for name in names if len(name.encode()) > self._LONGEST_NAME]:
            notice(f"PostgreSQL will cut {listing(cut)} short, to {self._LONGEST_NAME} bytes.")


DIALECTS: dict[str, Dialect] = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL()}


def dialect_named(name: object) -> Dialect:
    key = "postgresql" if name == "postgres" else str(name).lower()
    if key not in DIALECTS:
        raise SortalError(f"There is no dialect {quoted(name)}. {suggestion(key, DIALECTS)}")
    return DIALECTS[key]
