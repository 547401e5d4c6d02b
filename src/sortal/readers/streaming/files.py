"""The files that a path or a pattern names, and the check that they are parts of one table."""

import glob
import os
from dataclasses import dataclass, replace
from pathlib import Path

from sortal.display import listing, printable, quoted
from sortal.errors import SortalError
from sortal.readers.dialect import separator_name
from sortal.readers.formats import PARQUET, streamed_format
from sortal.readers.options import Expected, Options
from sortal.readers.sheet import Sheet
from sortal.readers.source import GZIP, Content, explained
from sortal.readers.streaming.pieces import File, NotStreamableError
from sortal.readers.streaming.text_file import TextFile, start_of

LARGE_BYTES = 2**25
_LARGE_PACKED_BYTES = 2**21


@dataclass(frozen=True)
class Paths:
    """One file or many, under the name that the user gave."""

    name: str
    named: tuple[tuple[str, Path], ...]
    """Each file's name in messages, and its path."""
    is_pattern: bool = False

    @classmethod
    def of(cls, location: str | os.PathLike[str]) -> "Paths":
        """A file that exists is never taken for a pattern. Matches come in order of name."""
        if not isinstance(location, str | os.PathLike):
            raise SortalError(f"Expected a path or a pattern, not a {type(location).__name__}.")
        name, given = printable(os.fspath(location)), os.path.expanduser(location)  # noqa: PTH111
        if given == "-" or given.startswith("example:"):
            raise NotStreamableError(f"{name} cannot be streamed. Name a CSV or Parquet file.")
        if glob.escape(given) != given and not os.path.lexists(given):
            found = map(Path, sorted(glob.glob(given, recursive=True)))  # noqa: PTH207
            files = [path for path in found if path.is_file() and path.stat().st_size]
            if not files:
                raise SortalError(f"No file matches {name}, or all are empty. Check the pattern.")
            return cls(name, tuple((printable(path), path.resolve()) for path in files), True)
        with explained(name):
            os.stat(given)  # noqa: PTH116
        if not Path(given).is_file():
            hint = f"'{printable(Path(name, '*.parquet'))}'" if Path(given).is_dir() else "'*.csv'"
            raise NotStreamableError(
                f"{name} is no ordinary file, so it cannot be read more than once. Name a file, "
                f"or a pattern in quotes, such as {hint}."
            )
        return cls(name, ((name, Path(given).absolute()),))


@dataclass(frozen=True, eq=False)
class Files:
    name: str
    files: list[File]
    first_rows: Sheet
    """Of the first file that has any, with the notices of all."""


def open_files(paths: Paths, options: Options, expected: Expected) -> Files:
    if options.sheet is not None:
        raise NotStreamableError("A workbook's sheet cannot be streamed. Save it as CSV.")
    files: list[File] = []
    notices: dict[str, None] = {}
    types: dict[str, tuple[File, str]] = {}
    first: Sheet | None = None
    for name, path in paths.named:
        file = _opened(name, path, options, expected)
        sheet = file.first_rows()
        if first is None:
            # What the first file shows settles any doubt about the others' headers.
            names = tuple(sheet.by_name) if sheet.named else ()
            expected = replace(expected, names=names, headerless=not sheet.named)
        else:
            _require_alike(files[0], first, file, sheet)
        _require_types(file, sheet, types)
        if first is None or (not first.n_rows and sheet.n_rows):
            first = replace(sheet, fields=[sheet.by_name[n] for n in (first or sheet).by_name])
        if sheet.n_rows or not paths.is_pattern:
            notices |= dict.fromkeys(n.replace(name, paths.name) for n in sheet.notices)
        files.append(file)
    assert first is not None
    return Files(paths.name, files, replace(first, name=paths.name, notices=list(notices)))


def is_large(paths: Paths) -> bool:
    """Whether one file is worth the second reading that streaming takes."""
    name, path = paths.named[0]
    magic, size = _magic(name, path), path.stat().st_size
    if magic != PARQUET or size >= LARGE_BYTES:
        return size >= (_LARGE_PACKED_BYTES if magic.startswith(GZIP) else LARGE_BYTES)
    from sortal.readers.streaming.parquet_file import ParquetFile

    return len(ParquetFile.open(name, path, Options(), Expected()).bounds) > 2


def _magic(name: str, path: Path) -> bytes:
    with explained(name), path.open("rb") as stream:
        return stream.read(len(PARQUET))


def _opened(name: str, path: Path, options: Options, expected: Expected) -> File:
    magic = _magic(name, path)
    is_parquet = magic == PARQUET and options.format in (None, "parquet")
    start = Content(name, magic, path) if is_parquet else start_of(name, path, options.encoding)
    if (form := streamed_format(start, options)) not in ("csv", "parquet"):
        raise NotStreamableError(
            f"{name} is in the {form} format, and only CSV and Parquet are streamed. Convert it."
        )
    if form == "csv":
        return TextFile.open(name, path, options, expected)
    if magic.startswith(GZIP):
        raise NotStreamableError(f"{name} is gzipped Parquet, which cannot be streamed. Unpack it.")
    from sortal.readers.streaming.parquet_file import ParquetFile

    return ParquetFile.open(name, path, options, expected)


def _require_alike(one: File, first: Sheet, other: File, sheet: Sheet) -> None:
    """Named columns may come in any order."""
    if type(one) is not type(other):
        raise _unlike(one, other, "only one of them is Parquet")
    if first.separator != sheet.separator and first.separator and sheet.separator:
        found = (separator_name(separator) for separator in (first.separator, sheet.separator))
        problem = "the first is separated by {}, and the second by {}".format(*found)
        raise _unlike(one, other, problem)
    if first.named != sheet.named:
        raise _unlike(one, other, "only one of them seems to have a header")
    if odd := first.by_name.keys() ^ sheet.by_name.keys():
        names = (name for name in (*first.by_name, *sheet.by_name) if name in odd)
        raise _unlike(one, other, f"only one of them has {listing(names)}")


def _require_types(file: File, sheet: Sheet, known: dict[str, tuple[File, str]]) -> None:
    """A column with no values has whatever type its writer guessed."""
    for column in sheet.fields:
        if (found := file.type_of(column)) is not None and not column.empty().all():
            one, usual = known.setdefault(column.name, (file, found))
            if found != usual:
                holds = f"holds {usual} in the first, and {found} in the second"
                raise _unlike(one, file, f"column {quoted(column.name)} {holds}")


def _unlike(one: File, other: File, problem: str) -> SortalError:
    return SortalError(
        f"{one.name} and {other.name} are not parts of one table: {problem}. "
        "Write them alike, or narrow the pattern."
    )
