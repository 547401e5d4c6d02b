"""Choosing between streaming a command's DATA and loading it. Both understand it alike."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from sortal.cli import inputs, options
from sortal.cli.options import Flags
from sortal.data.schema import Schema
from sortal.display import printable
from sortal.errors import SortalError
from sortal.parameters import byte_count
from sortal.readers import Dataset, limits
from sortal.readers.options import Options
from sortal.readers.room import TooLargeError, granting
from sortal.readers.source import Content
from sortal.readers.streaming.files import Paths, is_large
from sortal.readers.streaming.pieces import NotStreamableError
from sortal.readers.streaming.rows import Rows
from sortal.readers.streaming.stream import Stream

_Streamed = TypeVar("_Streamed")

_HELD_BYTES = 2**20
_INPUT = "standard input"


def rows_for(schema: Schema, flags: Flags, **wanted: Any) -> Dataset | Rows:
    """DATA, as a model reads it."""

    def stream(paths: Paths) -> Rows:
        return Stream(paths, Options.of(**options.file_options(flags))).rows_for(schema, **wanted)

    return _read(flags, stream, lambda source: inputs.rows_for(schema, source, flags, **wanted))


def training_data(flags: Flags, *, may_stream: bool) -> Dataset | Stream:
    def stream(paths: Paths) -> Stream:
        given = options.column_options(flags) | options.file_options(flags)
        found = Stream(paths, Options.of(**given))
        found.surveyed  # noqa: B018 (what cannot be streamed shows here)
        return found

    def load(source: str | Content) -> Dataset:
        with granting(byte_count(flags["memory"]) or None):
            return inputs.training_data({**flags, "data": source})

    return _read(flags, stream, load) if may_stream else load(flags["data"])


def _read(
    flags: Flags, stream: Callable[[Paths], _Streamed], load: Callable[[str | Content], Dataset]
) -> _Streamed | Dataset:
    """A file that cannot be streamed is loaded, if there is room."""
    data = _standard_input(flags.get("scratch")) if flags["data"] == "-" else flags["data"]
    if isinstance(data, Content):
        return load(data)
    paths = refusal = None
    try:
        paths = Paths(_INPUT, ((_INPUT, data),)) if isinstance(data, Path) else Paths.of(data)
        if flags.get("memory") or paths.is_pattern or is_large(paths):
            return stream(paths)
    except NotStreamableError as error:
        if paths is not None and paths.is_pattern:
            raise
        refusal = error
    try:
        if isinstance(data, Path):
            limits.check_size(_INPUT, data.stat().st_size)
            data = Content(_INPUT, data.read_bytes())
        return load(data)
    except TooLargeError:
        if refusal is None:
            raise
        raise SortalError(f"{refusal} It is too large to load instead.") from None


def _standard_input(scratch: str | None) -> Content | Path:
    """If it is long, a copy that can be read twice, and lasts until the command ends."""
    if len(start := sys.stdin.buffer.read(_HELD_BYTES)) < _HELD_BYTES:
        return Content(_INPUT, start)
    try:
        if scratch is not None:
            Path(scratch).mkdir(parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix="sortal-", dir=scratch)
        copy = Path(click.get_current_context().with_resource(folder), "input").absolute()
        with copy.open("wb") as file:
            file.write(start)
            shutil.copyfileobj(sys.stdin.buffer, file)
    except OSError as error:
        raise SortalError(
            f"Cannot keep standard input in {printable(scratch or tempfile.gettempdir())}: "
            f"{error.strerror}. Name a file in place of -, or set TMPDIR to a folder with room."
        ) from None
    return copy
