"""Getting a file's bytes: from a path or standard input, unpacked, and as UTF-8."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from sortal.display import printable, quoted
from sortal.errors import SortalError
from sortal.readers import limits

GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Content:
    name: str
    data: bytes
    path: Path | None = None
    on_disk: bool = False
    """Whether `data` is byte for byte what another program would read at `path`."""
    first_line: int = 1
    """The number of its first line, which is later in a piece of a streamed file."""

    @property
    def suffix(self) -> str:
        """In lower case, and before any .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix if self.path else ""

    def with_data(self, data: bytes) -> "Content":
        return self if data is self.data else replace(self, data=data, on_disk=False)

    def as_text(self, encoding: str | None) -> "Content":
        """In UTF-8 with no byte-order mark, and with every line ending in a line feed."""
        data = self.data
        if encoding is not None or not data.isascii():
            recoded = self._decoded(encoding or "utf-8").encode(errors="replace")
            data = data if recoded == data else recoded
        data = data.removeprefix(codecs.BOM_UTF8)
        if data.count(b"\0", 0, 1000) > len(data[:1000]) / 10:
            raise SortalError(
                f"{self.name} is not UTF-8 text: it is full of zero bytes. If it is text, name "
                "its encoding, as in --encoding utf-16-le."
            )
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return self.with_data(data)

    def _decoded(self, encoding: str) -> str:
        check_encoding(encoding)
        try:
            return self.data.decode(encoding)
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + self.first_line
            raise self.undecodable(line, encoding) from None

    def undecodable(self, line: int, encoding: str) -> SortalError:
        return self.error(
            line,
            f"the bytes are not {printable(encoding).upper()} text. Name the file's encoding, "
            "as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8.",
        )

    def lines(self) -> Iterator[str]:
        """The lines of a text, each with its line feed, decoded as they are needed."""
        return io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="\n")

    def error(self, line: int, problem: str) -> SortalError:
        return SortalError(f"{self.name}, line {line}: {problem}")


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise SortalError(
            f"--encoding {quoted(encoding)} is not a text encoding. Try cp1252 or utf-16."
        ) from None


def load(location: str | os.PathLike[str] | Content) -> Content:
    """The file at a path, or standard input for "-"; unpacked."""
    if isinstance(location, Content):
        source = location
    elif location == "-":
        source = Content("standard input", _read_all("standard input", sys.stdin.buffer))
    else:
        source = _load_path(printable(os.fspath(location)), Path(os.path.expanduser(location)))  # noqa: PTH111
    return source.with_data(_unzipped(source)) if source.data.startswith(GZIP) else source


def _load_path(name: str, path: Path) -> Content:
    with explained(name):
        limits.check_size(name, path.stat().st_size)
        if path.is_file():
            return Content(name, path.read_bytes(), path, on_disk=True)
        with path.open("rb") as stream:
            return Content(name, _read_all(name, stream), path)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Around opening, reading and unpacking a file."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SortalError(
            f"{name} is a damaged or incomplete gzip file. Fetch or pack it again."
        ) from None
    except FileNotFoundError:
        remedy = "Download it first." if "://" in name else "Check the path."
        if "*" in name:
            remedy = "Only predict, evaluate, sliq, sprint and naive_bayes take a pattern of files."
        raise SortalError(f"There is no file {name}. {remedy}") from None
    except (OSError, ValueError) as error:
        if isinstance(error, SortalError):
            raise
        reason = getattr(error, "strerror", None) or error
        raise SortalError(f"Cannot read {name}: {reason}. Name a file that you can open.") from None


def _read_all(name: str, stream: BinaryIO) -> bytes:
    held = io.BytesIO()
    while part := stream.read(2**24):
        held.write(part)
        limits.check_size(name, held.tell(), "bytes or more")
    return held.getvalue()


def _unzipped(source: Content) -> bytes:
    held = io.BytesIO()
    with explained(source.name), gzip.GzipFile(fileobj=io.BytesIO(source.data)) as stream:
        while part := stream.read(2**22):
            held.write(part)
            limits.check_unpacked(source.name, len(source.data), held.tell())
    return held.getvalue()
