"""Parquet, a piece at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Self

from sortal.readers import limits
from sortal.readers.options import Expected, Options
from sortal.readers.parquet import column_types, opened_parquet, parquet_sheet
from sortal.readers.sheet import Field, Sheet
from sortal.readers.source import Content
from sortal.readers.streaming.pieces import File, Piece, Place

PIECE_BYTES = 2**25
_TEXT_BYTES = 32
"""What a cell of text takes beside its characters. Any other takes 8."""
_FIRST_ROWS = 1000

_GROUPS = """
    SELECT any_value(row_group_num_rows), sum(total_uncompressed_size)
    FROM parquet_metadata(?) GROUP BY row_group_id ORDER BY row_group_id
"""


@dataclass(eq=False)
class ParquetFile(File):
    options: Options
    expected: Expected
    types: dict[str, str]
    bounds: list[int]
    """The row at which each piece starts, and then the number of rows."""

    @classmethod
    def open(cls, name: str, path: Path, options: Options, expected: Expected) -> Self:
        with opened_parquet(Content(name, b"", path, on_disk=True)) as (connection, at):
            types = column_types(connection, at)
            groups = connection.execute(_GROUPS, [at]).fetchall()
        limits.check_shape(name, 1, len(types))
        row_bytes = sum(_TEXT_BYTES if kind == "text" else 8 for _, kind in types)
        bounds, end, held = [0], 0, 0
        # Small row groups are joined, and a large one is cut evenly.
        for n_rows, unpacked in groups:
            n_bytes = max(n_rows * row_bytes, unpacked)
            if held + n_bytes > PIECE_BYTES:
                n_pieces = -(-n_bytes // PIECE_BYTES)
                bounds += [end + n_rows * piece // n_pieces for piece in range(n_pieces)]
                held = 0
            end, held = end + n_rows, held + n_bytes
        size = path.stat().st_size
        return cls(name, path, size, options, expected, dict(types), sorted({*bounds, end}))

    def first_rows(self) -> Sheet:
        return self._read(range(_FIRST_ROWS)).sheet

    def type_of(self, column: Field) -> str | None:
        return "categories" if column.kind else self.types.get(column.name)

    def pieces(
        self, spelled: Set[str], start: Place | None = None
    ) -> Iterator[tuple[Place, Callable[[], Piece]]]:
        self.check_unchanged()
        first = bisect_left(self.bounds, start.offset if start else 0)
        for begin, end in pairwise(self.bounds[first:]):
            yield Place(begin), partial(self._read, range(begin, end))

    def _read(self, rows: range) -> Piece:
        file = Content(self.name, b"", self.path, on_disk=True)
        with opened_parquet(file, threads=1) as (connection, path):
            sheet = parquet_sheet(self.name, self.options, self.expected, connection, path, rows)
        return Piece(replace(sheet, is_piece=True), rows.stop >= self.bounds[-1])
