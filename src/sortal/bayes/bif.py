"""The Interchange Format for Bayesian networks (BIF), to version 0.15."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product, takewhile
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from sortal.bayes.declarations import Declarations, Token
from sortal.bayes.names import distinct_names, identifiers
from sortal.display import quoted
from sortal.errors import SortalError, suggestion
from sortal.models.bayes_net import Network
from sortal.readers.source import Content

# Commas and bars count as spaces. A word may hold nearly anything: real files have states such as
# >=7.5 and Asy/Patch.
_LEXEME = re.compile(
    r"""(?P<space> [\s,|]+ | //.* | /\*[\s\S]*?\*/ )
      | (?P<quoted> "[^"\n]*" )
      | (?P<mark> [{}()\[\];] )
      | (?P<word> (?: [^\s,|{}()\[\];"/] | /(?![/*]) )++ )
      | (?P<unclosed> . )""",
    re.VERBOSE,
)
_PROPERTY = re.compile(r'(?:"[^"\n]*"|[^;\n])*+[^;{}]*+;')
_SPELLINGS = "sortal_spellings"
"""A property with a variable's name and states as the user had them, percent-encoded."""


class _Row(NamedTuple):
    """A statement of a probability block."""

    start: Token
    """The word "table" or "default", or the bracket before the parents' states."""
    states: list[Token]
    numbers: list[Token]


class _Scanner:
    def __init__(self, source: Content) -> None:
        self.error, self._text = source.error, source.data.decode()
        self._position, self.line = 0, 1

    def _advance(self, match: re.Match[str]) -> str:
        self._position = match.end()
        self.line += match[0].count("\n")
        return match[0]

    def next(self) -> tuple[str, Token]:
        """The next token and its kind: "word", the mark itself, or "" at the end of the file."""
        while match := _LEXEME.match(self._text, self._position):
            text, kind = self._advance(match), match.lastgroup
            if kind == "unclosed":
                raise self.error(self.line, "a quotation or a comment is not closed. Close it.")
            if kind != "space":
                return (text if kind == "mark" else "word"), Token(text.strip('"'), self.line)
        return "", Token("", self.line - self._text.endswith("\n"))

    def unexpected(self, token: Token, wanted: str) -> SortalError:
        found = quoted(token.text) if token.text else "the end of the file"
        return self.error(token.line, f"expected {wanted}, but found {found}. Correct the file.")

    def expect(self, mark: str) -> None:
        kind, token = self.next()
        if kind != mark:
            raise self.unexpected(token, quoted(mark))

    def words(self, until: str) -> list[Token]:
        found: list[Token] = []
        while True:
            kind, token = self.next()
            if kind == until:
                return found
            if kind != "word":
                raise self.unexpected(token, quoted(until))
            found.append(token)

    def statements(self, *starts: str) -> Iterator[Token]:
        """The first token of each statement of a block. A property comes whole, as one token."""
        while True:
            kind, token = self.next()
            if kind == "}":
                return
            if (start := token.text.lower()) in starts:
                yield Token(start, token.line)
            elif start == "property":
                if not (match := _PROPERTY.match(self._text, self._position)):
                    raise self.error(token.line, "the property has no ';' at its end. Add one.")
                text = self._advance(match).strip()
                if text.startswith(_SPELLINGS) and "type" in starts:
                    yield Token(text, token.line)
            elif kind != ";":
                raise self.unexpected(token, " or ".join(map(quoted, (*starts, "}"))))


def read_bif(source: Content) -> Network:
    scanner, declared = _Scanner(source), Declarations(source)
    blocks, spellings = [], []
    for _, token in takewhile(lambda lexeme: lexeme[0], iter(scanner.next, None)):
        if (keyword := token.text.lower()) == "variable":
            spellings.append(_variable(scanner, declared, token.line))
        elif keyword == "probability":
            blocks.append(_probability(scanner, token.line))
        elif keyword == "network":
            scanner.words(until="{")
            list(scanner.statements())
        elif keyword != ";":
            raise scanner.unexpected(token, "'network', 'variable' or 'probability', as BIF has")
    for names, rows in blocks:
        _define(declared, names, rows)
    network = declared.network()
    shown = distinct_names(spelling[0] for spelling in spellings)
    return replace(network, names=tuple(shown), states=tuple(s[1:] for s in spellings))


def _variable(scanner: _Scanner, declared: Declarations, line: int) -> tuple[str, ...]:
    """Declare a variable, and return its name and states as they are to be shown."""
    if len(names := scanner.words(until="{")) != 1:
        raise scanner.error(line, "a variable needs one name. Put a name with spaces in quotes.")
    states: list[str] = []
    kept: list[str] = []
    for start in scanner.statements("type"):
        if start.text != "type":
            kept = [unquote(word) for word in start.text.removesuffix(";").split()[1:]]
        elif states or [word.text.lower() for word in scanner.words(until="[")] != ["discrete"]:
            raise scanner.error(start.line, "a variable needs one type, 'discrete'. Correct it.")
        else:
            count = " ".join(word.text for word in scanner.words(until="]"))
            scanner.expect("{")
            states = [word.text for word in scanner.words(until="}")]
            if count != str(len(states)):
                raise scanner.error(
                    start.line,
                    f"the count of states is {quoted(count)}, but {len(states):,} are listed. "
                    "Correct it, and put a state with spaces in quotes.",
                )
    declared.declare(names[0], states)
    # An editor may have changed the file and kept the property, so it counts only if it still fits.
    fits = kept and len(set(kept[1:])) == len(states) and identifiers(kept[1:]) == states
    if fits and names[0].text.startswith(identifiers(kept[:1])[0]):
        return tuple(kept)
    return names[0].text, *states


def _probability(scanner: _Scanner, line: int) -> tuple[list[Token], list[_Row]]:
    scanner.expect("(")
    if not (names := scanner.words(until=")")):
        raise scanner.error(line, "the probability block names no variable. Add one.")
    scanner.expect("{")
    rows = []
    for start in scanner.statements("(", "table", "default"):
        states = scanner.words(until=")") if start.text == "(" else []
        rows.append(_Row(start, states, scanner.words(until=";")))
    return names, rows


def _define(declared: Declarations, names: list[Token], rows: list[_Row]) -> None:
    family = declared.family(names[0], names[1:])
    *shape, n_states = declared.shape(family)
    table, default = np.full((*shape, n_states), np.nan), np.array(np.nan)
    codes = [{state: at for at, state in enumerate(declared.states[p])} for p in family[:-1]]
    for (keyword, line), states, numbers in rows:
        count = table.size if keyword == "table" else n_states
        values = declared.probabilities(numbers, count, line)
        if keyword == "table":  # in BIF the child's states run slowest
            place, values = table, np.moveaxis(values.reshape(n_states, *shape), 0, -1)
        elif keyword == "default":
            place = default = np.broadcast_to(default, n_states).copy()
        else:
            place = table[_position(declared, codes, states, line)]
        if not np.isnan(place).all():
            raise declared.error(line, "these probabilities are given twice. Remove one row.")
        place[...] = values
    declared.define(family, np.where(np.isnan(table), default, table), names[0].line)


def _position(
    declared: Declarations, codes: list[dict[str, int]], states: list[Token], line: int
) -> tuple[int, ...]:
    if len(states) != len(codes):
        raise declared.error(line, f"the row needs {len(codes)} states, one for each parent.")
    for known, (state, _) in zip(codes, states, strict=True):
        if state not in known:
            hint = suggestion(state, known)
            raise declared.error(line, f"the parent has no state {quoted(state)}. {hint}")
    return tuple(known[state.text] for known, state in zip(codes, states, strict=True))


def bif_lines(network: Network) -> Iterator[str]:
    """A network in the plain words that other programs read, with every digit."""
    names, states = identifiers(network.names), list(map(identifiers, network.states))
    yield "network unknown {\n}\n"
    for variable, (name, words) in enumerate(zip(names, states, strict=True)):
        yield f"variable {name} {{\n  type discrete [ {len(words)} ] {{ {', '.join(words)} }};\n"
        spellings = [network.names[variable], *network.states[variable]]
        if spellings != [name, *words]:
            encoded = (quote(text, safe="", errors="replace") for text in spellings)
            yield f"  property {_SPELLINGS} {' '.join(encoded)} ;\n"
        yield "}\n"
    for name, parents, table in zip(names, network.parents, network.tables, strict=True):
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        yield f"probability ( {name}{given} ) {{\n"
        rows = table.reshape(math.prod(table.shape[:-1]), -1)
        for condition, row in zip(product(*(states[p] for p in parents)), rows, strict=True):
            start = f"({', '.join(condition)})" if parents else "table"
            yield f"  {start} {', '.join(map(repr, row.tolist()))};\n"
        yield "}\n"
