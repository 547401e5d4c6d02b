"""What folders, Prolog files and tables hold: relations, examples and cases."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sortal.display import counted, listing, printable, quoted
from sortal.errors import SortalError, notice, suggestion
from sortal.readers.options import Options
from sortal.readers.source import Content, load
from sortal.relational.constants import Predicate, Row
from sortal.relational.facts import Facts
from sortal.relational.program import SAVED_COMMENT, Program
from sortal.relational.syntax import Compound, Term, ground, sentences
from sortal.relational.tables import Table, one_spelling, read_table

Location: TypeAlias = str | os.PathLike[str]
_PROLOG = (".pl", ".pro", ".prolog", ".b", ".f", ".n")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_SIGNS = {
    **dict.fromkeys(("pos", "positive", "positives", ".f"), True),
    **dict.fromkeys(("neg", "negative", "negatives", ".n"), False),
}
_OPTIONS = ("encoding", "separator", "header", "decimal", "date_order", "missing")


def read_cases(source: Location, program: Program, **options: Any) -> pd.DataFrame:
    """The cases in a table, or in a Prolog file as facts of the target, in their order."""
    chosen, target = _options(options), program._predicate
    if _split(Path(source))[1] not in _PROLOG:
        names = program._headers.get(target, ())
        return read_table(source, chosen, names).frame(f"{target.name} case")
    text = load(source).as_text(chosen.encoding)
    rows = []
    for line, _, name, row in _facts(text):
        if Predicate(name, len(row)).definable() != target:
            raise text.error(
                line, f"{Predicate(name, len(row))} is not a case of {target}. Remove it."
            )
        rows.append(row)
    return pd.DataFrame(rows, columns=range(target.arity), dtype=object)


@dataclass
class Contents:
    relations: dict[str, list[Row]] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    examples: dict[tuple[str, bool], list[Row]] = field(default_factory=dict)
    """By the relation's name, and whether they are positive."""
    example_tables: dict[bool, Table] = field(default_factory=dict)

    def facts(self, without: str | None = None) -> Facts:
        facts = Facts({})
        for name, rows in self.relations.items():
            if name != without:
                facts._add(name, rows)
        for name, table in self.tables.items():
            if name != without:
                facts._add(name, table.rows(name), table.header)
        return facts


def read_contents(sources: Sequence[Location], given: dict[str, Any]) -> Contents:
    options, found = _options(given), Contents()
    tables: dict[str | bool, Table] = {}
    for path in _files(sources):
        stem, suffix = _split(path)
        sign = _SIGNS.get(stem.lower(), _SIGNS.get(suffix))
        if suffix in _TABLES:
            table = read_table(path, options)
            if (other := tables.setdefault(stem if sign is None else sign, table)) is not table:
                raise SortalError(f"{other.file} and {table.file} name one relation. Keep one.")
            continue
        source = load(_location(path)).as_text(options.encoding)
        if source.data.startswith(SAVED_COMMENT.encode()):
            notice(f"Skipped {source.name}, which is a learned program and not facts.")
            continue
        for _, marked, name, row in _facts(source):
            if (side := sign if marked is None else marked) is None:
                found.relations.setdefault(name, []).append(row)
            else:
                found.examples.setdefault((name, side), []).append(row)
    for key, table in zip(tables, one_spelling(list(tables.values())), strict=True):
        if isinstance(key, bool):
            found.example_tables[key] = table
        else:
            found.tables[key] = table
    if found.examples and found.example_tables:
        raise SortalError("There are examples both in Prolog files and in tables. Keep one kind.")
    return found


def _options(given: dict[str, Any]) -> Options:
    for name in given.keys() - _OPTIONS:
        raise SortalError(f"There is no option {quoted(name)}. {suggestion(name, _OPTIONS)}")
    return Options.of(**given)


def _location(path: Path) -> Location:
    return "-" if str(path) == "-" else path


def _split(path: Path) -> tuple[str, str]:
    """A file's name and suffix, without .gz."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


def _files(sources: Sequence[Location]) -> list[Path]:
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        raise SortalError("Name a folder or files of facts, each as an argument of its own.")
    files = []
    for path in (Path(source).expanduser() for source in sources):
        if not path.is_dir():
            files.append(path)
            continue
        present = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] not in ".~")
        # Popper's bias.pl declares a search, and holds no facts about the world.
        used = [p for p in present if _split(p)[1] in _PROLOG + _TABLES and p.name != "bias.pl"]
        if not used:
            raise SortalError(
                f"{printable(path)} holds no Prolog file (.pl) and no table (.csv). Name the "
                "folder that does."
            )
        if others := [p.name for p in present if p not in used]:
            notice(f"Skipped {listing(others)} in {printable(path)}. Name a file to have it read.")
        files += used
    return files


def _facts(source: Content) -> Iterator[tuple[int, bool | None, str, Row]]:
    """Each fact's line, its sign if it is inside pos() or neg(), its name and its arguments."""
    bare = []
    for line, head, body in sentences(source):
        if body:
            raise source.error(
                line,
                "this is a rule, and only ground facts are read. Replace it with the facts that "
                "it implies, or move it to another place.",
            )
        if not isinstance(head, Compound) or head.name is None:
            ground(head, source, line)
            raise source.error(line, "this is not a fact. Write one as in parent(ann, bob).")
        sign, name, arguments = None, head.name, head.arguments
        if name in ("pos", "neg") and len(arguments) == 1 and (inner := _fact(arguments[0])):
            sign, (name, arguments) = name == "pos", inner
        if arguments:
            yield line, sign, name, tuple(ground(term, source, line) for term in arguments)
        else:
            bare.append(line)
    if bare:
        notice(
            f"Skipped {counted(len(bare), 'fact')} with no argument in {source.name}, starting on "
            f"line {bare[0]}."
        )


def _fact(term: Term) -> tuple[str, tuple[Term, ...]] | None:
    if isinstance(term, Compound) and term.name is not None and term.arguments:
        return term.name, term.arguments
    return None
