"""Telling a file's format from its contents, and handing it to that format's reader."""

import os
import re

import pandas as pd

from sortal.data.schema import Kind
from sortal.display import printable
from sortal.errors import SortalError
from sortal.readers import c45, limits
from sortal.readers.arff import read_arff
from sortal.readers.cells import Cells
from sortal.readers.delimited import read_delimited
from sortal.readers.examples import example
from sortal.readers.jsonl import read_jsonl
from sortal.readers.options import Expected, Options
from sortal.readers.sheet import Field, Sheet
from sortal.readers.source import Content, load
from sortal.readers.svmlight import read_svmlight

PARQUET = b"PAR1\x15"
_BINARY = {PARQUET: "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_UNSUPPORTED = {
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"ARROW1": "an Arrow file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF document",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
}
_TEXT = {
    "arff": re.compile(rb"(?:\s++|%[^\n]*+)*+@(?:relation|attribute)\b", re.IGNORECASE),
    "jsonl": re.compile(rb'\s*(?:\[\s*)?\{\s*["}]'),
    "svmlight": re.compile(
        rb"(?:\s++|#[^\n]*+|[-+]?[0-9.]++[ \t]*+\n)*+(?:[-+]?[0-9][0-9.,eE+-]*+[ \t]++)?"
        rb"(?:(?:qid|[0-9]++):[-+0-9.eE]++[ \t]*+)++(?:[#\n]|\Z)"
    ),
}
_BY_SUFFIX = {
    ".arff": "arff",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".svm": "svmlight",
    ".svmlight": "svmlight",
    ".libsvm": "svmlight",
    ".parquet": "parquet",
    ".names": "c45",
}


def read_sheet(location: str | os.PathLike[str], options: Options, expected: Expected) -> Sheet:
    """The columns of a file or an example."""
    if not isinstance(location, str | os.PathLike | Content):
        raise SortalError(
            f"Expected a path, '-' or 'example:NAME', not a {type(location).__name__}. "
            "A table in memory needs no reading: pass it straight to fit or compare."
        )
    if isinstance(location, str) and location.startswith("example:"):
        return _example_sheet(location)
    source = load(location)
    by_suffix = _BY_SUFFIX.get(source.suffix)
    form = options.format or _binary_format(source)
    # DuckDB and calamine are slow to import, and most files need neither.
    if form == "excel":
        from sortal.readers.excel import read_excel

        return read_excel(source, options, expected)
    if options.sheet is not None:
        raise SortalError(f"{source.name} is not a workbook, so it has no sheets. Drop --sheet.")
    if (form or by_suffix) == "parquet":
        from sortal.readers.parquet import read_parquet

        return read_parquet(source, options, expected)
    source = source.as_text(options.encoding)
    form = form or _text_format(source, options) or by_suffix
    if form == "jsonl":
        return read_jsonl(source, expected)
    limits.check_lines(source.name, source.data)
    if form == "arff":
        return read_arff(source, options)
    if form == "svmlight":
        return read_svmlight(source)
    if form == "c45":
        return c45.read_c45(source, options)
    if form is None and c45.companion(source, ".names"):
        return _with_names_file(source, options, expected)
    return read_delimited(source, options, expected)


def streamed_format(start: Content, options: Options) -> str:
    """The format of a file that starts so. A C4.5 names file beside it counts as one."""
    by_suffix = _BY_SUFFIX.get(start.suffix)
    form = options.format or _binary_format(start)
    if form is None and by_suffix != "parquet":
        whole_characters = start.with_data(start.data.decode(errors="ignore").encode())
        form = _text_format(whole_characters.as_text(None), options)
    return form or by_suffix or ("c45" if c45.companion(start, ".names") else "csv")


def _binary_format(source: Content) -> str | None:
    for start, what in _UNSUPPORTED.items():
        if source.data.startswith(start):
            raise SortalError(
                f"{source.name} is {what}, which is not supported. Save the table as CSV, plain "
                "or gzipped, or as Parquet."
            )
    return next((form for start, form in _BINARY.items() if source.data.startswith(start)), None)


def _text_format(source: Content, options: Options) -> str | None:
    if options.separator is not None:
        return "csv"
    is_csv = source.suffix in (".csv", ".tsv")  # where `1 12:30` is a time, not a feature
    forms = (form for form, start in _TEXT.items() if start.match(source.data))
    return next((form for form in forms if not (is_csv and form == "svmlight")), None)


def _with_names_file(source: Content, options: Options, expected: Expected) -> Sheet:
    try:
        return c45.read_c45(source, options)
    except c45.NotNamesError:
        sheet = read_delimited(source, options, expected)
        sheet.notices.append(
            f"The .names file beside {source.name} is not used, since it is not in C4.5's form. "
            "Pass --format c45 to see why."
        )
        return sheet


def _example_sheet(location: str) -> Sheet:
    fields = []
    for name, column in example(location.removeprefix("example:")).items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = tuple(column.cat.categories)
            fields.append(Field(str(name), Cells.of(column.to_numpy()), Kind.NOMINAL, levels))
        elif column.dtype.kind in "if":
            fields.append(Field(str(name), column.to_numpy(float)))
        else:
            fields.append(Field(str(name), Cells.of(column.to_numpy())))
    return Sheet(printable(location), "An example table", fields, target=fields[-1].name)
