"""Getting a text file's bytes a block at a time, and cutting them where records end."""

import codecs
import gzip
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from sortal.readers import limits
from sortal.readers.dialect import Dialect
from sortal.readers.source import GZIP, Content, check_encoding, explained

_BLOCK_BYTES = 2**20
_LINE_END = re.compile(rb"\r\n|\r|\n")


def blocks(name: str, path: Path, encoding: str | None, offset: int = 0) -> Iterator[bytes]:
    """From an offset on, once unpacked and in UTF-8. Only plain UTF-8 is reached by a jump."""
    with explained(name), ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("rb"))
        if stream.peek(2).startswith(GZIP):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        found = iter(partial(stream.read, _BLOCK_BYTES), b"")
        if encoding is None:
            stream.seek(offset)
            yield from found
            return
        for block in _recoded(name, found, encoding):
            yield block[offset:]
            offset = max(0, offset - len(block))


def _recoded(name: str, found: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    check_encoding(encoding)
    line = 1
    try:
        for text in codecs.iterdecode(found, encoding):
            line += text.count("\n")
            yield text.encode(errors="replace")
    except UnicodeError as error:
        line += getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
        raise Content(name, b"").undecodable(line, encoding) from None


def cut(
    start: Content, found: Iterator[bytes], dialect: Dialect, size: int
) -> Iterator[tuple[Content, bool]]:
    """Whole records, about `size` bytes at a time, and whether they are the last.

    `start` gives the file's name and the first line. Where a cut falls depends only on the one
    before it, so reading can begin at any.
    """
    held, line, reach = bytearray(), start.first_line, size
    while True:
        while len(held) <= reach and (block := next(found, None)) is not None:
            held += block
        is_last = len(held) <= reach
        end = len(held) if is_last else _last_end(held, reach, dialect)
        if not end and not is_last:
            if reach < 2 * limits.MAX_LINE_BYTES:
                reach *= 2
                continue
            end = reach  # a line that is too long, or a quote left open: reading it will say which
        data = bytes(memoryview(held)[:end])
        del held[:end]
        # Blank lines may follow a last row of totals, which must still be known as the last.
        while not is_last and not held.strip() and len(held) < limits.MAX_LINE_BYTES:
            is_last = (block := next(found, None)) is None
            held += block or b""
        yield Content(start.name, data, first_line=line), is_last
        if is_last:
            return
        line, reach = line + count_lines(data), size


def _last_end(held: bytearray, reach: int, dialect: Dialect) -> int:
    """Where the last record that is not blank ends, within `reach`; or 0."""
    if dialect.quotes and held.find(b'"', 0, reach) >= 0:
        records = _records(dialect.separator).match(held, 0, reach)
        end = records.end() if records else 0
    else:
        end = max(held.rfind(b"\n", 0, reach), held.rfind(b"\r", 0, reach)) + 1
    # In a file of one column, a blank line is a row only if another follows in its piece.
    while end and held[end - 1] in b" \t\r\n":
        end -= 1
    line_end = _LINE_END.search(held, end) if end else None
    return line_end.end() if line_end else 0


@cache
def _records(separator: str) -> re.Pattern[bytes]:
    """Any number of whole records. As in Python's csv, only a quote that starts a cell opens it."""
    padding = rb" \t" if separator == " " else b" "
    marks = [rb"\A", rb"[\r\n]", rb"\A\xef\xbb\xbf", re.escape(separator.encode())]
    starts = b"|".join(b"(?<=%s)" % mark for mark in marks + [rb"\t"] * (separator == " "))
    opening = rb'(?:%s)[%s]*+"' % (starts, padding)
    quoted = opening + rb'[^"]*+(?:""[^"]*+)*+"'
    plain = rb'[^"\r\n%s]++|(?!%s)["%s]' % (padding, opening, padding)
    return re.compile(rb"(?:(?:%s|%s)*+[\r\n])*+" % (plain, quoted))


def count_lines(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns


def line_offset(data: bytes, line: int) -> int:
    """Where a line starts, counted from 1."""
    offset = 0
    for _, end in zip(range(line - 1), _LINE_END.finditer(data), strict=False):
        offset = end.end()
    return offset
