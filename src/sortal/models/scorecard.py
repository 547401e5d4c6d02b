"""A points card in the form that lenders use: a few bins for each column, and reason codes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import aligned, amount, counted, exact
from sortal.models.card import Card
from sortal.models.model import require, require_array

_TABLE_DOUBLINGS = range(-2, 7)


class Characteristic(NamedTuple):
    """A column on one class's card."""

    code: str
    """Its reason code."""
    label: int
    column: int
    bins: Ints
    """The positions of its rules."""
    information_value: float


@dataclass(frozen=True, eq=False)
class Scorecard(Card, tag="scorecard"):
    """Each rule is a bin of one column. A column's bins are adjacent, and no row is in two.

    With two classes only one is scored, and the other's base is the score at even odds.
    """

    scored: tuple[int, ...]
    """The classes that have a card."""
    evidence: Floats
    """Each bin's weight of evidence for its card's class against the rest."""
    base_score: float
    base_odds: float
    """The odds of a card's class at `base_score`."""

    @cached_property
    def characteristics(self) -> list[Characteristic]:
        by_column: dict[tuple[int, int], list[int]] = {}
        for index, (rule, label) in enumerate(zip(self.rules, self.labels.tolist(), strict=True)):
            by_column.setdefault((label, rule[0].column), []).append(index)
        found = []
        for number, ((label, column), bins) in enumerate(by_column.items(), 1):
            value = information_value(*self._sides(label, bins), self.evidence[bins])
            found.append(Characteristic(f"R{number}", label, column, np.array(bins), value))
        return found

    def _sides(self, label: int, bins: list[int]) -> tuple[Floats, Floats]:
        own = self.counts[bins, label]
        return own, self.counts[bins].sum(axis=1) - own

    def bins_of(self, table: Table) -> Ints:
        """Rows by characteristics: the rule of the bin that each row is in, or -1."""
        found = np.full((len(table), len(self.characteristics)), -1)
        for place, characteristic in enumerate(self.characteristics):
            for index in characteristic.bins:
                found[self.rules[index][0].holds(table), place] = index
        return found

    def points_lost(self, bins: Ints) -> Ints:
        """For what `bins_of` gives: how far each bin's points are below its column's best."""
        best = np.array([self.points[c.bins].max() for c in self.characteristics], np.int64)
        return np.asarray((best - np.append(self.points, 0)[bins]).clip(0))

    def worst(self, bins: Ints, answers: Ints, most: int) -> tuple[Ints, Ints]:
        """Rows by ranks: the characteristics that lose most points, and those points.

        Where several classes have cards, only the card of the row's answer loses any.
        """
        lost = self.points_lost(bins)
        if len(self.scored) > 1:
            lost *= np.array([c.label for c in self.characteristics]) == answers[:, None]
        places = np.argsort(-lost, axis=1, kind="stable")[:, :most]
        return places, np.take_along_axis(lost, places, axis=1)

    def answer_text(self, costs: Floats | None = None) -> str:
        if len(self.scored) > 1 or len(self.base) != 2:
            return super().answer_text(costs).replace("most points", "the highest score")
        (good,), (label, lead), names = self.scored, self.cut_off(costs), self._names
        if lead is None:
            return f"The answer is {names[label]}, whatever the score."
        # The lead is the second class's, so for a card of the first it runs against the score.
        least = self.base[good] + (lead if good else 1 - lead)
        above = label if good else 1 - label
        when = f"at a score of {exact(least)} or more"
        return f"The answer is {names[above]} {when}, and else {names[1 - above]}."

    def describe(self, costs: Floats | None = None) -> str:
        cards = ["\n".join(self._card_lines(label)) for label in self.scored]
        notes = [
            f"{counted(self.size, *self.unit)}, from {counted(self.counts[-1].sum(), 'row')}. "
            "A score is the start plus the points of one bin of each column. "
            "A value that is in no bin adds nothing.",
            "WoE is a bin's weight of evidence, and IV a column's information value. "
            "A row's reason codes are of the columns where it is furthest below the best bin.",
            self.answer_text(costs),
        ]
        return "\n\n".join([*cards, self.scale_text(), "\n".join(notes)])

    def others_title(self, label: int) -> str:
        """The heading of the share of a bin's rows that are not of a class."""
        return self._names[1 - label] if len(self._names) == 2 else f"Not {self._names[label]}"

    def _card_lines(self, label: int) -> Iterator[str]:
        name, everything = self._names[label], self.counts[-1]
        rows = [["Code", "Bin", "Points", "Rows", self.others_title(label), "WoE", "IV"]]

        def add(code: str, text: str, points: str, counts: Floats, *rest: str) -> None:
            share = f"{1 - counts[label] / counts.sum():.1%}" if counts.any() else ""
            rows.append([code, text, points, amount(counts.sum()), share, *rest])

        add("", "Start", exact(self.base[label]), everything, "", "")
        for code, _, _, bins, value in (c for c in self.characteristics if c.label == label):
            for at in bins:
                marks = (code, f"{value:.3f}") if at == bins[0] else ("", "")
                text, evidence = self.rules[at][0].text(self.schema), f"{self.evidence[at]:+.3f}"
                add(marks[0], text, f"{self.points[at]:+d}", self.counts[at], evidence, marks[1])
        yield f"The higher this score, the likelier {name}."
        yield ""
        yield from aligned(rows, left=2)

    def scale_text(self) -> str:
        """What a score says of the odds."""
        law = (
            f"At a score of {exact(self.base_score)} the odds are {exact(self.base_odds)} to 1, "
            f"and they double with each {counted(self.doubling, 'point')}."
        )
        if len(self.scored) > 1:
            return f"{law} A class's probability is its share of all the odds."
        even = even_score(self.base_score, self.base_odds, self.doubling)
        first = self.base_score + self.doubling * round((even - self.base_score) / self.doubling)
        scores = [round(first + step * self.doubling) for step in _TABLE_DOUBLINGS]
        shares = (f"{1 / (1 + 2 ** ((even - score) / self.doubling)):.1%}" for score in scores)
        rows = [["Score", *map(str, scores)], [self._names[self.scored[0]], *shares]]
        return "\n".join([*aligned(rows), law])

    @property
    def unit(self) -> tuple[str, str]:
        return "bin", "bins"

    def importances(self) -> Floats:
        """The standard deviation of each column's points over the training rows."""
        importances = np.zeros(len(self.schema.columns))
        for _, _, column, bins, _ in self.characteristics:
            shares = self.counts[bins].sum(axis=1) / self.counts[-1].sum()
            mean = shares @ self.points[bins]
            importances[column] += math.sqrt(shares @ (self.points[bins] - mean) ** 2)
        return importances

    def check(self) -> None:
        super().check()
        require(all(len(rule) == 1 for rule in self.rules), "a bin is not of one column")
        known = self.scored and all(0 <= label < len(self.base) for label in self.scored)
        require(known and np.isin(self.labels, self.scored).all(), "a bin is on no card")
        require_array("evidence", self.evidence, np.float64, len(self.rules), within=(-1e4, 1e4))
        require(abs(self.base_score) <= 1e9 and 1e-9 <= self.base_odds <= 1e9, "a scale is wrong")
        require(self.doubling >= 1, "doubling is out of range")


def even_score(base_score: float, base_odds: float, doubling: float) -> float:
    """The score at which the odds are 1 to 1."""
    return base_score - doubling * math.log2(base_odds)


def information_value(goods: Floats, bads: Floats, evidence: Floats) -> float:
    """Of bins that together hold every row."""
    return float((goods / (goods.sum() or 1) - bads / (bads.sum() or 1)) @ evidence)
