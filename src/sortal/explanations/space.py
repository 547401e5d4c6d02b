"""The rows that one row could be changed into, as far as a model can tell them apart.

choice   A place in a subject's list of values. Choice 0 is the row's own; later ones are farther.
point    A choice for each subject. One that is left out has choice 0.
box      For each subject, the choices allowed, as bits. One that is left out may have any.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.data.schema import Column, Kind
from sortal.data.table import Table
from sortal.data.text import Corpus
from sortal.explanations.choices import choices
from sortal.explanations.trail import Subject, Trail
from sortal.explanations.view import View, batch_size, row_values
from sortal.models.condition import Condition

Point: TypeAlias = Mapping[Subject, int]
Box: TypeAlias = Mapping[Subject, int]

_WORD = re.compile(r"\w+")
_MOST_REPEATS = 100


class _Axis(NamedTuple):
    values: Floats
    distances: Floats
    prepared: dict[tuple[Trail, int], Floats]
    """The same values in each tested column that is made from the subject."""


class Space:
    def __init__(self, view: View, cuts: Mapping[int, Iterable[float]], fixed: Set[int]) -> None:
        """`cuts` has each column of the view that is tested; `fixed`, some of the user's."""
        self.view, self._fixed, self._row = view, fixed, row_values(view.source, 0)
        self._columns: dict[Subject, list[tuple[Trail, int]]] = {}
        self._cuts: dict[Subject, list[float]] = {}
        self._axes: dict[Subject, _Axis] = {}
        self._boxes: dict[Condition, int] = {}
        self._mixed: set[Subject] = set()
        self.work = 0
        """How many tests have been tried, which is what a search's patience is counted in."""
        for column, own in cuts.items():
            if (counted := view.trail.counted(column)) is None:
                self._note(view.trail, column, own)
                continue
            for condition in counted[1]:
                self._note(counted[0], condition.column, bounds(condition))

    def _note(self, trail: Trail, column: int, cuts: Iterable[float]) -> None:
        subject = trail.subject(column)
        self._columns.setdefault(subject, []).append((trail, column))
        self._cuts.setdefault(subject, []).extend(trail.cuts(column, list(cuts)))
        if trail.is_mixed(column):
            self._mixed.add(subject)

    @property
    def subjects(self) -> list[Subject]:
        """Those that are tested."""
        return list(self._columns)

    @property
    def is_whole(self) -> bool:
        """Whether it has all that is not fixed. It lacks values that move other columns too."""
        return all(subject.column in self._fixed for subject in self._mixed)

    def _axis(self, subject: Subject) -> _Axis:
        if subject not in self._axes:
            column = self.view.trail.source.columns[subject.column]
            value, cuts = self._row[subject.column], self._cuts[subject]
            if subject.word:
                column = Column(column.name, Kind.WORD)
                value = _WORD.findall(self.text(subject.column, {}).lower()).count(subject.word)
                cuts = [cut for cut in cuts if 0 <= cut < max(value, _MOST_REPEATS)]
            values, distances = choices(column, float(value), cuts)
            if subject.column in self._fixed or subject in self._mixed:
                values, distances = values[:1], distances[:1]
            self._axes[subject] = axis = _Axis(values, distances, {})
            step = batch_size(len(self._row))
            for first in range(0, len(values), step):
                points = [{subject: at} for at in range(first, min(first + step, len(values)))]
                for (trail, index), found in self._prepared(subject, self.table(points)):
                    earlier = axis.prepared.get((trail, index), found[:0])
                    axis.prepared[trail, index] = np.append(earlier, found)
        return self._axes[subject]

    def _prepared(
        self, subject: Subject, table: Table
    ) -> Iterator[tuple[tuple[Trail, int], Floats]]:
        tables = [table]
        for step in self.view.trail.steps:
            tables.append(step.apply(tables[-1]))
        for trail, index in dict.fromkeys(self._columns[subject]):
            yield (trail, index), tables[len(trail.steps)].values(index)

    def values(self, trail: Trail, column: int) -> tuple[Subject, Floats]:
        """The subject behind a column other than a count, and its value at each choice."""
        subject = trail.subject(column)
        return subject, self._axis(subject).prepared[trail, column]

    def value(self, column: int, point: Point) -> float:
        """Of one of the model's columns."""
        self.work += 1
        if (counted := self.view.trail.counted(column)) is not None:
            return float(sum(inside(point, self.box([each], counted[0])) for each in counted[1]))
        subject, values = self.values(self.view.trail, column)
        return float(values[point.get(subject, 0)])

    def box(self, conditions: Iterable[Condition], trail: Trail | None = None) -> Box:
        """Where all of some conditions hold, none of which is on a count."""
        box: dict[Subject, int] = {}
        for condition in conditions:
            subject, values = self.values(trail or self.view.trail, condition.column)
            if condition not in self._boxes:
                self._boxes[condition] = bits(condition.met_by(values))
            box[subject] = box.get(subject, -1) & self._boxes[condition]
        return box

    def same_count(self, column: int, point: Point) -> Box:
        """Where each condition of a count is as true or false as at a point."""
        counted, box = self.view.trail.counted(column), dict[Subject, int]()
        assert counted is not None
        for condition in counted[1]:
            ((subject, met),) = self.box([condition], counted[0]).items()
            same = met if met >> point.get(subject, 0) & 1 else ~met
            box[subject] = box.get(subject, -1) & same
        return box

    def within(self, region: Box, box: Box) -> Box | None:
        """None if they do not meet."""
        both = dict(region)
        for subject, allowed in box.items():
            both[subject] = both.get(subject, self._every(subject)) & allowed
            if not both[subject]:
                return None
        return both

    def outside(self, region: Box, box: Box) -> Iterator[Box]:
        """Boxes that do not overlap, and make up all of a region that is not in a box."""
        rest = dict(region)
        for subject, allowed in box.items():
            own = rest.get(subject, self._every(subject))
            if own & ~allowed:
                yield rest | {subject: own & ~allowed}
                rest[subject] = own & allowed

    def _every(self, subject: Subject) -> int:
        return (1 << len(self._axis(subject).values)) - 1

    def cost(self, point: Point) -> tuple[int, float]:
        """How many subjects change, and how far in all."""
        distances = (self._axes[subject].distances[choice] for subject, choice in point.items())
        return len(point), round(float(sum(distances)), 12)

    def chosen(self, subject: Subject, choice: int) -> float:
        """An encoded value of the user's column, or how often the text has the word."""
        return float(self._axes[subject].values[choice])

    def text(self, column: int, point: Point) -> str:
        """Surplus words are taken from the end, and new ones put there."""
        corpus, position = self.view.source.corpora[column], self._row[column]
        text = "" if np.isnan(position) else corpus.texts[int(position)]
        for subject, choice in point.items():
            if subject.column == column and choice:
                wanted = int(self.chosen(subject, choice))
                found = [m for m in _WORD.finditer(text) if m[0].lower() == subject.word]
                for match in reversed(found[wanted:]):
                    text = text[: match.start()] + text[match.end() :].removeprefix(" ")
                text = " ".join([text, *[subject.word] * (wanted - len(found))]).strip()
        return text

    def table(self, points: Sequence[Point]) -> Table:
        """The points as rows of the user's columns."""
        dense = np.repeat(self._row[:, None], len(points), 1)
        corpora = dict(self.view.source.corpora)
        for row, point in enumerate(points):
            for subject, choice in point.items():
                dense[subject.column, row] = self.chosen(subject, choice)
        for column in corpora:  # and not the user's whole corpus, which a step would go through
            corpora[column] = Corpus([self.text(column, point) for point in points])
            dense[column] = np.arange(len(points))
        return Table.of(self.view.source.schema, dense, corpora=corpora)


def bounds(condition: Condition) -> list[float]:
    return [bound for bound in (condition.low, condition.high) if bound is not None]


def bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def inside(point: Point, box: Box) -> bool:
    return all(allowed >> point.get(subject, 0) & 1 for subject, allowed in box.items())


def nearest(box: Box) -> Point:
    """Each subject's first allowed choice."""
    return {
        s: (allowed & -allowed).bit_length() - 1 for s, allowed in box.items() if not allowed & 1
    }
