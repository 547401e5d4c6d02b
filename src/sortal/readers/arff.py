"""Weka's ARFF, with sparse rows, row weights, dates and strings; and KEEL's dialect of it."""

import datetime as dt
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from math import inf, nan

import numpy as np
from scipy import sparse

from sortal.arrays import Ints
from sortal.data.schema import Kind
from sortal.display import counted, quoted
from sortal.readers import limits
from sortal.readers.cells import Cells, cells_of_rows
from sortal.readers.declared import Attribute, year_first_date
from sortal.readers.numbers import plain_number
from sortal.readers.options import Options
from sortal.readers.sheet import Field, Sheet, sparse_columns
from sortal.readers.source import Content

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_NAME = re.compile(rf"\s*({_QUOTED}|[^\s{{]+)\s*")
_KEYWORD = re.compile(r"@([a-zA-Z]+)\s*")
# A quoted value, a mark, a bare value, a comment, or a quote that never closes.
_TOKEN = re.compile(rf"""{_QUOTED}|[,{{}}]|[^\s,{{}}'"%][^\s,{{}}%]*|%.*|['"]""")
_SPECIAL = re.compile(r"""['"{}%]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_NUMERIC = re.compile(r"(numeric|real|integer)\b", re.IGNORECASE)
_JAVA_FIELD = re.compile(r"'([^']*)'|([a-zA-Z])\2*|.")
_STRPTIME = {"yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    letter: f"%{code}" for letter, code in zip("MdDHhmsSaEzZX", "mdjHIMSfpazzz", strict=True)
}


def read_arff(source: Content, options: Options) -> Sheet:
    numbered = ((number, line.strip()) for number, line in enumerate(source.lines(), 1))
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    header = _Header(source)
    header.read(lines)
    body = _Body(source, header.attributes, options.missing)
    fields = body.read(lines)
    names = [attribute.name for attribute in header.attributes]
    target = header.output or names[-1]
    return Sheet(
        source.name,
        "Sparse ARFF" if body.sparse_rows else "ARFF",
        fields,
        np.array(body.lines),
        target=target,
        ignored=tuple(n for n in names if header.inputs and n not in header.inputs and n != target),
        weights=np.array(body.weights) if any(weight != 1 for weight in body.weights) else None,
    )


def _unquoted(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1])


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1:
        return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)


def _tokens(source: Content, number: int, text: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(text)
    if "'" in tokens or '"' in tokens:
        raise source.error(number, "a quote is not closed. Close it, or put \\ before it.")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _separated(tokens: list[str], expected: int | None = None) -> list[str]:
    """The values that commas separate; or that spaces do, if that gives the number expected."""
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    words = [token for token in tokens if token != ","]
    if len(groups) != expected and (len(groups) == 1 or len(words) == expected):
        return words
    if any(len(group) > 1 and group[0][0] in "'\"" for group in groups):
        return words
    return [" ".join(group) for group in groups]


@dataclass
class _Header:
    source: Content
    attributes: list[Attribute] = field(default_factory=list)
    inputs: frozenset[str] = frozenset()
    output: str | None = None

    def read(self, lines: Iterator[tuple[int, str]]) -> None:
        number, names = 1, set[str]()
        for number, line in lines:
            match = _KEYWORD.match(line)
            keyword, rest = (match[1].lower(), line[match.end() :]) if match else ("", "")
            if keyword == "data" and self.attributes:
                return
            if keyword == "attribute":
                attribute = self._attribute(number, rest, lines)
                if attribute.name in names:
                    problem = f"attribute {quoted(attribute.name)} is declared twice. Rename one."
                    raise self.source.error(number, problem)
                names.add(attribute.name)
                self.attributes.append(attribute)
                limit, name = limits.MAX_SPARSE_COLUMNS, self.source.name
                limits.refuse_over(limit, len(names), name, "columns or more", "Keep fewer.")
            elif keyword in ("input", "inputs"):
                self.inputs = frozenset(self._listed(number, rest, names))
            elif keyword in ("output", "outputs"):
                self.output, *others = self._listed(number, rest, names)
                if others:
                    raise self.source.error(number, "several outputs are not supported. Keep one.")
            elif keyword != "relation":
                problem = f"found {quoted(line, 30)} where @attribute or @data belongs. Correct it."
                raise self.source.error(number, problem)
        raise self.source.error(number, "the file ends with no @data line. Add it, then the rows.")

    def _listed(self, number: int, text: str, names: set[str]) -> list[str]:
        listed = [_unquoted(name.strip()) for name in text.split(",")]
        for name in listed:
            if name not in names:
                raise self.source.error(
                    number, f"no attribute is named {quoted(name)}. Correct it."
                )
        return listed

    def _attribute(self, number: int, text: str, lines: Iterator[tuple[int, str]]) -> Attribute:
        match = _NAME.match(text)
        name, kind = (_unquoted(match[1]), text[match.end() :]) if match else ("", "")
        if kind.startswith("{"):
            return Attribute(name, Kind.NOMINAL, self._levels(number, name, kind, lines))
        if _NUMERIC.match(kind):
            return Attribute(name, Kind.NUMERIC)
        word, *pattern = _tokens(self.source, number, kind) or [""]
        if word.lower() == "string":
            return Attribute(name, Kind.TEXT)
        if word.lower() == "date" and not pattern:
            return Attribute(name, Kind.DATE, parse=year_first_date)
        if word.lower() == "date":
            form = self._date_form(number, _unquoted(" ".join(pattern)))
            return Attribute(name, Kind.DATE, parse=partial(_parse_date, form))
        problem = (
            "is relational, and relational attributes are not supported. Flatten it"
            if word.lower() == "relational"
            else f"has the unknown type {quoted(word)}. Use numeric, string, date or {{levels}}"
        )
        raise self.source.error(number, f"attribute {quoted(name)} {problem}.")

    def _levels(
        self, number: int, name: str, text: str, lines: Iterator[tuple[int, str]]
    ) -> tuple[str, ...]:
        tokens = latest = _tokens(self.source, number, text)
        while "}" not in latest:
            _, text = next(lines, (0, "@"))
            if text.startswith("@"):
                raise self.source.error(number, "the list of levels is not closed. Add a }.")
            tokens += (latest := _tokens(self.source, number, text))
        levels = [_unquoted(level) for level in _separated(tokens[1 : tokens.index("}")]) if level]
        if len(set(levels)) < len(levels):
            problem = f"attribute {quoted(name)} lists a level twice. Remove the repeat."
            raise self.source.error(number, problem)
        return tuple(levels)

    def _date_form(self, number: int, pattern: str) -> str:
        """Java's date pattern as Python's."""

        def translated(match: re.Match[str]) -> str:
            if match[2] is None:
                return (match[0] if match[1] is None else match[1] or "'").replace("%", "%%")
            if (code := _STRPTIME.get(match[0]) or _STRPTIME.get(match[2])) is None:
                problem = f"{quoted(match[0])} in a date format is not supported. Use yyyy-MM-dd."
                raise self.source.error(number, problem)
            return code

        return _JAVA_FIELD.sub(translated, pattern)


def _parse_date(form: str, text: str) -> float:
    try:
        text = re.sub(r"(UTC|GMT)(?=[-+])", "", text) if "%z" in form else text
        moment = dt.datetime.strptime(re.sub("UTC|GMT", "Z", text) if "%z" in form else text, form)
    except (ValueError, re.error):
        return nan
    elapsed = moment.replace(tzinfo=moment.tzinfo or dt.UTC) - dt.datetime.fromtimestamp(0, dt.UTC)
    return elapsed / dt.timedelta(microseconds=1)


class _Body:
    """The rows. Dense ones are gathered by column, and sparse ones as (row, column, text)."""

    def __init__(self, source: Content, attributes: list[Attribute], missing: tuple[str, ...]):
        self.source, self.attributes, self.missing = source, attributes, missing
        self.lines, self.weights, self.sparse_rows = array("q"), array("d"), array("q")
        self._entries = array("q")
        self._texts: dict[str | None, int] = {None: -1}

    def read(self, lines: Iterator[tuple[int, str]]) -> list[Field]:
        dense = cells_of_rows(self._dense_rows(lines), len(self.attributes))
        numbers = np.array(self.lines)
        if self.sparse_rows:
            return self._with_sparse_rows(dense, numbers)
        pairs = zip(self.attributes, dense, strict=True)
        return [a.field(cells, self.source, numbers, self.missing) for a, cells in pairs]

    def _dense_rows(self, lines: Iterator[tuple[int, str]]) -> Iterator[list[str | None]]:
        width = len(self.attributes)
        for number, line in lines:
            self.lines.append(number)
            self.weights.append(1.0)
            values = [value.strip() for value in line.split(",")]
            if len(values) != width or _SPECIAL.search(line):
                tokens = self._without_weight(number, _tokens(self.source, number, line))
                if tokens[:1] == ["{"]:
                    self._add_sparse(number, tokens)
                    continue
                values = _separated(tokens, width)
                if values[width:] == [""]:
                    values.pop()
            if len(values) != width:
                raise self.source.error(
                    number,
                    f"the row has {counted(len(values), 'value')}, but the header declares "
                    f"{counted(width, 'attribute')}. Give each one value; a gap is ?.",
                )
            yield [None if v in ("?", "", "<null>") else _unquoted(v) for v in values]

    def _without_weight(self, number: int, tokens: list[str]) -> list[str]:
        if len(tokens) < 4 or tokens[-3] != "{" or tokens[-1] != "}":
            return tokens
        self.weights[-1] = plain_number(tokens[-2])
        if not 0 <= self.weights[-1] < inf:
            problem = f"the weight {quoted(tokens[-2])} is not a number of 0 or more. Correct it."
            raise self.source.error(number, problem)
        return tokens[: -4 if tokens[-4] == "," else -3]

    def _add_sparse(self, number: int, tokens: list[str]) -> None:
        row, words = len(self.lines) - 1, [token for token in tokens[1:-1] if token != ","]
        self.sparse_rows.append(row)
        columns = [int(w) if w.isdecimal() and len(w) < 10 else -1 for w in words[::2]]
        is_whole = tokens[-1] == "}" and len(words) % 2 == 0 and len(set(columns)) == len(columns)
        if not is_whole or not all(0 <= column < len(self.attributes) for column in columns):
            raise self.source.error(
                number,
                "a sparse row is written {index value, index value}, with each index from 0 to "
                f"{len(self.attributes) - 1} at most once. Correct the row.",
            )
        for column, word in zip(columns, words[1::2], strict=True):
            text = None if word == "?" else _unquoted(word)
            self._entries.extend((row, column, self._texts.setdefault(text, len(self._texts) - 1)))

    def _with_sparse_rows(self, dense: list[Cells], lines: Ints) -> list[Field]:
        n_rows, width = len(lines), len(self.attributes)
        dense_rows = np.setdiff1d(np.arange(n_rows), self.sparse_rows)
        is_numeric = [attribute.kind is Kind.NUMERIC for attribute in self.attributes]
        limits.check_shape(self.source.name, n_rows, width - sum(is_numeric))
        entries = np.array(self._entries).reshape(-1, 3)
        entries = entries[np.argsort(entries[:, 1], kind="stable")]
        starts = np.searchsorted(entries[:, 1], np.arange(width + 1))
        texts = np.array([*list(self._texts)[1:], None], object)
        fields, numbers = [], []
        for at, attribute in enumerate(self.attributes):
            own = entries[starts[at] : starts[at + 1]]
            rows = np.concatenate([dense_rows, own[:, 0]])
            written = dense[at].spread(np.array(dense[at].texts, object), None)
            given = np.concatenate([written, texts[own[:, 2]]])
            if is_numeric[at]:
                column = attribute.field(Cells.of(given), self.source, lines[rows], self.missing)
                numbers.append((column.values, rows, np.full(len(rows), at)))
            else:
                values = np.full(n_rows, _left_out(attribute), object)
                values[rows] = given
                column = attribute.field(Cells.of(values), self.source, lines, self.missing)
            fields.append(column)
        if numbers:
            values, rows, columns = map(np.concatenate, zip(*numbers, strict=True))
            arrays = sparse_columns(sparse.csc_array((values, (rows, columns)), (n_rows, width)))
            for at in np.flatnonzero(is_numeric).tolist():
                column = arrays[at].to_dense() if len(dense_rows) else arrays[at]
                fields[at] = Field(fields[at].name, column, Kind.NUMERIC)
        return fields


def _left_out(attribute: Attribute) -> str | None:
    """What a sparse row means by leaving a value out: the first level. Others have no zero."""
    return attribute.levels[0] if attribute.levels else None
