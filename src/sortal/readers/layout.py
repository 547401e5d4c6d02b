"""Finding the table among a file's first rows: its titles, its header, and its first data row."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from sortal.data.spelling import spelling_key
from sortal.data.text import looks_like_text
from sortal.display import counted, quoted
from sortal.errors import SortalError
from sortal.readers.dates import is_date
from sortal.readers.gaps import GAPS
from sortal.readers.numbers import PLAIN, is_number
from sortal.readers.options import Expected
from sortal.readers.sheet import Field, Sheet, distinct_names, made_up_name

HEAD_ROWS = 200
"""How many rows are enough to find the layout."""
_MOST_TITLES = 50
_MOST_COLUMNS_JUDGED = 200
_USUAL_NAMES = frozenset({"category", "class", "id", "label", "target", "text"})


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Layout:
    width: int
    start: int
    """The position among the records of the first one after the titles and the header."""
    header: list[str] | None
    n_titles: int = 0
    notices: list[str] = field(default_factory=list)
    has_margins: bool = True
    """Whether empty columns at the edges lie outside the table."""

    def names(self) -> list[str]:
        """The header's names, one a column, and empty where there is none."""
        given = [" ".join(name.split("\n")).strip() for name in self.header or ()]
        return (given + [""] * self.width)[: self.width]

    def sheet(self, name: str, form: str, columns: Sequence[object]) -> Sheet:
        """The columns under their names, less those that have neither a name nor a value."""
        fields = [Field(*pair) for pair in zip(self.names(), columns, strict=True)]
        used = [column for column in fields if column.name or not column.empty().all()]
        if self.header is None:  # between others, an empty column still holds a position
            first, last = (fields.index(used[0]), fields.index(used[-1])) if used else (0, 0)
            used = fields[first : last + 1] if self.has_margins else fields
        notices = list(self.notices)
        names = distinct_names([column.name for column in used], notices)
        form += ", with no header" if self.header is None else ", with a header"
        if self.n_titles:
            form += f" below {counted(self.n_titles, 'title line')}"
        return Sheet(
            name,
            form,
            [Field(new, column.values) for new, column in zip(names, used, strict=True)],
            named=self.header is not None,
            made_up=frozenset(new for new, old in zip(names, used, strict=True) if not old.name),
            notices=notices,
        )


def filled(cells: Sequence[str]) -> int:
    return len(cells) - list(map(str.strip, cells)).count("")


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith(("#", "//"))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells. Titles come first, so a tie goes to the later rows."""
    widths = [len(row) for row in reversed(rows) if not is_comment(row)] or [len(rows[-1])]
    return Counter(widths).most_common(1)[0][0]


def find_layout(
    name: str,
    records: Sequence[Record],
    header: bool | None,
    expected: Expected,
    separator: str = "",
) -> Layout:
    """The layout of a file that starts with these records."""
    positions = [at for at, record in enumerate(records) if filled(record.cells)][:HEAD_ROWS]
    if not positions:
        raise SortalError(f"{name} is empty. It needs a header and one row a case.")
    rows = [[cell.strip() for cell in records[at].cells] for at in positions]
    head = _Head(rows)
    after_gaps = [
        at for at, pair in enumerate(pairwise(positions[:15]), 1) if pair[1] > pair[0] + 1
    ]
    top = head.below_titles(after_gaps)
    named = None if header is False else head.row_naming(expected.names, top)
    notices = []
    if named is not None:
        top, header = named, True
    elif header is None:
        header, sure = head.is_header(top)
        header = header and (sure or not expected.headerless)
        if not header:
            top = head.first_data_row(top)
            notices.append(
                f"{name} seems to have no header, so its columns are named {made_up_name(0)} and "
                "so on. Pass --header if its first row holds names, or --no-header to confirm."
            )
        elif not sure:
            notices.append(
                f"The first row of {name} is taken as its header. Pass --no-header if it is data."
            )
    elif not header:
        top = head.first_data_row(top)
    if top:
        notices.append(
            f"Skipped {counted(top, 'line')} above the table, starting with "
            f"{quoted(next(filter(None, rows[0])), 40)}."
        )
    if not header:
        start = positions[top]
        while expected.by_model and not top and start and len(records[start - 1].cells) > 1:
            start -= 1  # a row of gaps
        return Layout(head.width, start, None, top, notices, has_margins=not expected.by_model)
    names, last = head.header(top, separator), top
    if head.is_units(top + 1):
        last += 1
        line = records[positions[last]].line
        notices.append(f"Skipped line {line}, which holds units or more headings, not values.")
    return Layout(max(len(names), head.width), positions[last] + 1, names, top, notices)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _is_word(cell: str) -> bool:
    return cell.lower() not in GAPS and not _is_value(cell)


class _Head:
    """The first rows that are not empty, and what the lower ones show of each column."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows, self.width = rows, usual_width(rows)
        lower = [row for row in rows[len(rows) // 2 :] if len(row) == self.width][-30:]
        half = _MOST_COLUMNS_JUDGED // 2
        self.judged = [at for at in range(self.width) if at < half or at >= self.width - half]
        self.valued = []
        """The columns of numbers or dates."""
        for at in self.judged:
            known = [row[at] for row in lower if row[at].lower() not in GAPS]
            if 2 * sum(map(_is_value, known)) > len(known):
                self.valued.append(at)
        self.fullest = max(map(filled, lower), default=self.width)

    def _count(self, row: list[str], test: Callable[[str], bool]) -> int:
        return sum(test(row[at]) for at in self.valued if at < len(row))

    def _heads_all_values(self, row: list[str]) -> bool:
        return 0 < len(self.valued) == self._count(row, _is_word)

    def below_titles(self, after_gaps: Sequence[int]) -> int:
        """The first row that belongs to the table, given which rows follow an empty one."""
        top, last = 0, min(len(self.rows) - 1, _MOST_TITLES)
        while top < last and self._is_title(top):
            top += 1
        return next((at for at in after_gaps if at > top and self._starts_anew(at)), top)

    def _starts_anew(self, at: int) -> bool:
        """Whether a row is a header below notes that are as wide as the table."""
        row = self.rows[at]
        if row in self.rows[:at] or len(row) != self.width or filled(row) < self.fullest:
            return False
        again, novel = self._recurring(at)
        if again or any(self._recurring(above)[0] for above in range(at)):
            return False
        return self._heads_all_values(row) and novel > 0 if self.valued else novel > 1

    def _is_title(self, at: int) -> bool:
        row, below = self.rows[at], self.rows[at + 1]
        n_filled = filled(row)
        if n_filled == 1 < self.fullest and (row[0] or len(row) > 2):
            return True
        if is_comment(row) and (len(row) != self.width or self._heads_all_values(below)):
            return True
        if n_filled == 2 and row[0].endswith(":") and not row[1].endswith(":"):
            return True
        if n_filled >= self.fullest and len(row) >= self.width:
            return False
        # A short row may be a faulty header, unless a better one follows.
        return any(
            len(later) >= self.width - 1
            and filled(later) > n_filled
            and (self._heads_all_values(later) or not self.valued)
            and self.is_header(position)[0]
            and (self.valued or n_filled <= self.fullest / 2)
            for position, later in enumerate(self.rows[at + 1 : at + 11], at + 1)
        )

    def first_data_row(self, top: int) -> int:
        """With no header, a row that looked like a title for its gaps may be data."""
        while top and len(row := self.rows[top - 1]) == self.width and not is_comment(row):
            is_data = self._count(row, _is_value) or self._recurring(top - 1)[0]
            if not is_data and (row[0] or not self.rows[top][0]):
                break
            top -= 1
        return top

    def row_naming(self, expected: Sequence[str], top: int) -> int | None:
        """The row that has the most of these names, if it can only be the header."""
        keys = {spelling_key(name) for name in expected if _is_word(name)}
        if not keys:
            return None
        found = [len(keys.intersection(map(spelling_key, row))) for row in self.rows[:_MOST_TITLES]]
        best = max(range(len(found)), key=lambda at: (found[at], at == top))
        is_alone = found[best] == 1 and sum(found) == 1
        return best if found[best] > 1 or (is_alone and best == top) else None

    def _recurring(self, at: int) -> tuple[int, int]:
        """In how many columns of levels a row's cell comes again, and in how many it does not."""
        row, below = self.rows[at], [r for r in self.rows[at + 1 :] if len(r) == self.width]
        below = [other for other in below if other != row] or below
        again = novel = 0
        for column in set(self.judged).difference(self.valued):
            if column < len(row) and row[column] and below:
                levels = {other[column] for other in below}
                are_sentences = len(row[column].split()) > 7 and looks_like_text(list(levels), 0)
                again += row[column] in levels or are_sentences
                novel += row[column] not in levels and 2 * len(levels) <= len(below)
        return again, novel

    def is_header(self, at: int) -> tuple[bool, bool]:
        """Whether a row holds column names, and whether that is beyond doubt."""
        row = self.rows[at]
        if len(self.rows) == at + 1:
            return not any(map(_is_value, row)), False
        if len(row) != self.width:
            return any(map(_is_word, row)) and not any(map(_is_value, row)), True
        words, values = self._count(row, _is_word), self._count(row, _is_value)
        again, novel = self._recurring(at)
        if words and words >= values:
            return words > again or not values, words > again
        if not values:
            is_usual = not _USUAL_NAMES.isdisjoint(cell.lower() for cell in row)
            return again < novel or not again, novel + is_usual > again + 1
        # Years, wavelengths or pandas' 0, 1, 2 can be names. They run in order.
        numbers = [float(row[c]) for c in self.valued if PLAIN.fullmatch(row[c])]
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        in_order = bool(steps) and (min(steps) > 0 or max(steps) < 0)
        counts_up = len(row) > 2 and row == [str(number) for number in range(len(row))]
        is_named = novel and (words or (in_order and len(numbers) > 2) or steps == {1})
        return not again and bool(counts_up or is_named or (words and in_order)), False

    def header(self, at: int, separator: str) -> list[str]:
        names = self.rows[at][: max(self.width, extent(self.rows[at]))]
        below = self.rows[at + 1 :]
        # R leaves out the name of its row names. With commas, a short header is likelier a fault.
        is_one_short = len(names) == self.width - 1 and any(row[-1] for row in below)
        if is_one_short and separator != "," and len({row[0] for row in below}) == len(below):
            starts = [row[0] for row in below]
            if starts[0] == "1" or all(map(_is_word, starts)):
                return ["", *names]
        if names[0] == "#" and len(names) == self.width + 1:  # NumPy's savetxt
            return names[1:]
        return [names[0].removeprefix("# "), *names[1:]] if names[0] != "# " else names

    def is_units(self, at: int) -> bool:
        """Whether the row below the header has a word wherever a value belongs."""
        if at + 2 >= len(self.rows) or len(row := self.rows[at]) != self.width:
            return False
        words = self._count(row, _is_word)
        if self._count(row, _is_value) or self._recurring(at)[0] or row == self.rows[at - 1]:
            return False
        return words > 1 or (words == 1 and any(c[:1] + c[-1:] in ("()", "[]") for c in row))
