"""The first pass over streamed files, which makes their digest, and the passes after it."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools
from sortal.data.labels import MAX_CLASSES
from sortal.data.schema import Kind
from sortal.display import quoted
from sortal.readers import skipping
from sortal.readers.conventions import Chosen
from sortal.readers.delimited import comments_notice
from sortal.readers.gaps import without_gaps
from sortal.readers.interpreter import Interpreter
from sortal.readers.kinds import infer_kind
from sortal.readers.numbers import is_number
from sortal.readers.options import Options
from sortal.readers.sheet import Field, Sheet
from sortal.readers.skipping import Skip
from sortal.readers.streaming.census import Census
from sortal.readers.streaming.distinct import Distinct
from sortal.readers.streaming.files import Files
from sortal.readers.streaming.pieces import File, NotStreamableError, Piece, Place, read_ahead


@dataclass(frozen=True)
class Plan:
    """What must be assumed before the rows are seen. A survey that shows it wrong is made again."""

    options: Options
    target: str | None
    """The column whose gaps have rows set aside; None keeps every row."""
    kinds: Mapping[str, Kind]
    in_full: frozenset[str]
    """The columns whose every text is kept."""
    spelled: frozenset[str] = frozenset()
    """More columns that must come as text."""
    counted: frozenset[str] = frozenset()
    """The columns of numbers that would be identifiers if their values were distinct."""
    labels_are_numbers: bool = False
    has_totals: bool = True
    """Whether a file's last rows can be totals."""

    def unlabelled(self, column: Field) -> Bools:
        cells = without_gaps(column, self.options.missing, self.labels_are_numbers)
        return np.asarray(cells.codes < 0)

    def rows_to_skip(self, piece: Piece) -> dict[Skip, Bools]:
        if self.target is None or not piece.sheet.n_rows:
            return {}
        unlabelled = self.unlabelled(piece.sheet.by_name[self.target])
        return skipping.rows_to_skip(
            piece.sheet, unlabelled, totals=self.has_totals and piece.is_last
        )


def with_label_guess(first_rows: Sheet, plan: Plan) -> Plan:
    """Assuming that the labels are numbers if the first ones are."""
    if plan.target is None:
        return plan
    return replace(plan, labels_are_numbers=_are_numbers(first_rows.by_name[plan.target], plan))


def _are_numbers(column: Field, plan: Plan) -> bool:
    texts = without_gaps(column, plan.options.missing, among_numbers=True).texts
    return bool(texts) and all(map(is_number, texts))


class Bookmark(NamedTuple):
    """Where the survey found a piece, and how many rows it had."""

    file: File
    place: Place
    first_row: int
    """How many of its file's rows come before it."""
    offset: int
    """How many rows the earlier files have."""
    n_rows: int
    n_kept: int


@dataclass(eq=False)
class DigestSheet(Sheet):
    """Its columns are digests, and so differ in length."""

    n_kept: int = 0
    starts: Sequence[tuple[int, str]] = ()
    """How many rows come before each file, and its name."""

    @property
    def n_rows(self) -> int:
        return self.n_kept

    def place(self, row: int, column: str) -> str:
        number = int(self.by_name[column].values.digest.rows[row])
        before, name = self.starts[bisect_right(self.starts, number - 1, key=lambda s: s[0]) - 1]
        return f"{name}, row {number - before}, column {quoted(column)}"


@dataclass(eq=False)
class Survey:
    files: Files
    plan: Plan
    censuses: dict[str, Census] = field(default_factory=dict)
    bookmarks: list[Bookmark] = field(default_factory=list)
    skipped: dict[Skip, tuple[int, int]] = field(default_factory=dict)
    comments: tuple[int, int] | None = None
    totals: set[tuple[str, str]] = field(default_factory=set)
    """The column and the heading of each row that was taken for totals."""

    @property
    def n_kept(self) -> int:
        return sum(bookmark.n_kept for bookmark in self.bookmarks)

    def digest(self, bound: int = 0) -> DigestSheet:
        """With the least (0) or the most (1) distinct values that each column can have."""
        marks = {mark for census in self.censuses.values() for mark in census.marks}
        first = self.files.first_rows
        return DigestSheet(
            first.name,
            first.form,
            [census.field(name, bound) for name, census in self.censuses.items()],
            named=first.named,
            made_up=first.made_up,
            separator=first.separator,
            decimal=marks.pop() if len(marks) == 1 else None,
            identifiers=first.identifiers,
            notices=[*first.notices, *([comments_notice(*self.comments)] if self.comments else [])],
            n_kept=self.n_kept,
            starts=list(
                dict.fromkeys((bookmark.offset, bookmark.file.name) for bookmark in self.bookmarks)
            ),
        )

    def skipping_notices(self) -> list[str]:
        return list(skipping.skipping_notices(self.plan.target or "", self.skipped))

    def misread(self, chosen: Chosen) -> set[str]:
        """The columns of which some pieces came as numbers under another decimal mark."""
        return {
            name
            for (option, name), mark in chosen.items()
            if option == "decimal" and self.censuses[name].marks.keys() - {mark}
        }

    def again(self, in_full: set[str]) -> "Survey":
        return survey(self.files, replace(self.plan, in_full=self.plan.in_full | in_full))


def survey(files: Files, plan: Plan) -> Survey:
    while (better := _revised(found := _one_pass(files, plan))) != plan:
        plan = better
    if plan.target is not None:
        n_rows = sum(bookmark.n_rows for bookmark in found.bookmarks)
        skipping.require_rows(files.name, n_rows)
        if not skipping.are_headers(found.skipped.get(Skip.HEADER, (0, 0))[0], n_rows):
            raise NotStreamableError(
                f"Over a quarter of the rows of {files.name} are like its header, so it is unclear "
                "whether they are data. Remove them, or rename a column."
            )
        skipping.require_label(files.name, plan.target, found.n_kept > 0)
    return found


def _one_pass(files: Files, plan: Plan) -> Survey:
    found, first = Survey(files, plan), files.first_rows
    for name in first.by_name:
        in_full = name in plan.in_full
        distinct = Distinct() if in_full or name in plan.counted else None
        found.censuses[name] = Census(plan.options.missing, plan.kinds.get(name), in_full, distinct)

    def infer(column: Field) -> Kind:
        return infer_kind(Interpreter(first, plan.options, [], {}), column)

    spelled = plan.in_full | plan.spelled
    calls = (((file, at), read) for file in files.files for at, read in file.pieces(spelled))
    first_row = offset = 0
    for (file, place), piece in read_ahead(calls):
        if found.bookmarks and file is not found.bookmarks[-1].file:
            first_row, offset = 0, offset + first_row
        n_rows = piece.sheet.n_rows
        sheet = _kept(found, piece, list(first.by_name), offset + first_row)
        found.bookmarks.append(Bookmark(file, place, first_row, offset, n_rows, sheet.n_rows))
        for name, (mark, texts) in piece.marks.items():
            found.censuses[name].add_mark(mark, texts, offset + first_row + 1)
        numbers = sheet.row_numbers
        for column in sheet.fields if sheet.n_rows else ():
            found.censuses[column.name].add(column, numbers, infer)
        first_row += n_rows
        if plan.target is not None and len(found.censuses[plan.target].texts) > 2 * MAX_CLASSES:
            break  # the target will be refused, whatever follows
    return found


def _kept(found: Survey, piece: Piece, names: Sequence[str], first_row: int) -> Sheet:
    """A piece's rows that are cases. The others are counted."""
    if piece.comments:
        count, line = found.comments or (0, piece.comments[0])
        found.comments = count + len(piece.comments), line
    sheet = _numbered(piece, names, first_row)
    skipped = found.plan.rows_to_skip(piece)
    for why, (count, first) in skipping.tallied(sheet, skipped).items():
        before, first = found.skipped.get(why, (0, first))
        found.skipped[why] = before + count, first
        if why is Skip.TOTALS:
            found.totals |= {
                next(skipping.filled_cells(sheet, row))
                for row in np.flatnonzero(skipped[why]).tolist()
            }
    return skipping.without(sheet, skipped)


def _numbered(piece: Piece, names: Sequence[str], first_row: int) -> Sheet:
    sheet = piece.sheet
    rows = np.arange(first_row, first_row + sheet.n_rows)
    piece.sheet = replace(sheet, fields=[sheet.by_name[name] for name in names], rows=rows)
    return piece.sheet


def _revised(found: Survey) -> Plan:
    plan = found.plan
    if plan.target is None or not found.n_kept:
        return plan
    if any(heading in found.censuses[name].texts for name, heading in found.totals):
        return replace(plan, has_totals=False)
    target = found.censuses[plan.target].field(plan.target, 0)
    better = replace(plan, labels_are_numbers=_are_numbers(target, plan))
    # Only a label such as NA can be a class under one assumption, and a gap under the other.
    has_dropped = plan.labels_are_numbers and not found.skipped.keys() <= {Skip.HEADER}
    return better if has_dropped or better.unlabelled(target).any() else plan


def read_again(
    bookmarks: Sequence[Bookmark], names: Sequence[str], plan: Plan
) -> Iterator[tuple[Bookmark, Sheet]]:
    """The kept rows of pieces that follow one another. Rows are numbered within their files."""

    def calls() -> Iterator[tuple[Bookmark, Callable[[], Piece]]]:
        for file, group in groupby(bookmarks, lambda bookmark: bookmark.file):
            run = list(group)
            found = file.pieces(plan.in_full | plan.spelled, run[0].place)
            for bookmark in run:
                place, read = next(found, (None, None))
                if place != bookmark.place or read is None:
                    raise file.changed()
                if bookmark.n_kept:
                    yield bookmark, read

    for bookmark, piece in read_ahead(calls()):
        sheet = skipping.without(
            _numbered(piece, names, bookmark.first_row), plan.rows_to_skip(piece)
        )
        if sheet.n_rows != bookmark.n_kept:
            raise bookmark.file.changed()
        yield bookmark, sheet
