"""Rules that each add whole points to one class. The class with most points wins."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.table import Table
from sortal.display import aligned, amount, counted, exact, printable
from sortal.models.condition import Condition
from sortal.models.matching import Premises, premises_of, summed
from sortal.models.model import Model, best_class, require, require_array, require_range
from sortal.models.rules import by_column, reaching

MAX_POINTS = 10**9
_TABLE_DOUBLINGS = 6
"""The printed table reaches odds of 64 to 1."""
_TABLE_STEPS = 8


@dataclass(frozen=True, eq=False)
class Card(Model, tag="card"):
    """A class's total is its base, plus the points of each of its rules that a row matches.

    Its probability is in proportion to `2 ** (total / doubling)`. So the class with most points is
    the likeliest, and a tie goes to the first.
    """

    rules: tuple[tuple[Condition, ...], ...]
    labels: Ints
    """The class to which each rule adds its points."""
    points: Ints
    """What each rule adds. It may be negative."""
    base: Floats
    """What each class starts with. Only one that stands for a cut-off need not be whole."""
    doubling: float
    """The lead, in points, that doubles the odds of one class against another."""
    counts: Floats
    """Rules by classes: the training weight that matched each rule. A last row has all of it."""

    def matched(self, table: Table) -> Iterator[Ints]:
        """The rows that match each rule."""
        for _, rows in zip(self.rules, reaching(self.rules, table, first=False), strict=False):
            yield rows

    def totals(self, table: Table) -> Floats:
        """Rows by classes: the points of each. Held by class, as NumPy is slow along short rows."""
        sums = summed(*self._ballots, table, first=False, scaled=False)
        return np.asarray(np.add(sums, self.base, order="F"))

    @cached_property
    def _ballots(self) -> tuple[Premises, Floats]:
        ballots = np.zeros(self.counts.shape)
        ballots[np.arange(len(self.rules)), self.labels] = self.points
        return premises_of(self.rules), frozen(ballots)

    def probabilities(self, totals: Floats) -> Floats:
        """The probabilities that go with some totals, which have the classes last."""
        odds = np.exp2((totals - totals.max(axis=-1, keepdims=True)) / self.doubling)
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def predict_proba(self, table: Table) -> Floats:
        return self.probabilities(self.totals(table))

    def cut_off(self, costs: Floats | None = None) -> tuple[int, int | None]:
        """With two classes: the answer once the second class has a certain lead, and that lead.

        The answer is the second class, unless costs reward mistakes. The lead is in rules' points,
        without the bases. It is None if every row has that answer.
        """

        def answer(lead: int) -> int:
            return int(best_class(self.probabilities(self.base + np.array([0, lead])), costs))

        reach = int(np.abs(self.points).sum())
        if (first := answer(-reach)) == (last := answer(reach)):
            return first, None
        leads = range(-reach, reach + 1)
        return last, leads[bisect_left(leads, True, key=lambda lead: answer(lead) == last)]

    def odds_table(self) -> list[tuple[int, float]]:
        """Some leads from 0 up, each with the odds that it gives one class against another."""
        reach = _TABLE_DOUBLINGS * self.doubling
        step = max(round(reach / _TABLE_STEPS), 1)
        leads = range(0, step * max(round(reach / step), 1) + 1, step)
        return [(lead, float(np.exp2(lead / self.doubling))) for lead in leads]

    def answer_text(self, costs: Floats | None = None) -> str:
        """How the totals give the answer, ties included."""
        names = self._names
        if costs is None:
            first = names[0] if len(names) == 2 else "the class that is listed first"
            return f"The class with most points wins. A tie goes to {first}."
        if len(names) != 2:
            return (
                "The answer is the class of least expected cost, by these probabilities. "
                "A tie goes to the class that is listed first."
            )
        label, lead = self.cut_off(costs)
        if lead is None:
            return f"The answer is {names[label]}, whatever the points."
        margin = lead + self.base[1] - self.base[0]
        points = counted(abs(margin), "point")
        if margin == 0:
            test = "has at least as many points as"
        else:
            test = f"is at least {points} ahead of" if margin > 0 else f"is at most {points} behind"
        when = f"{'it' if label else names[1]} {test} {names[0]}"
        return f"The answer is {names[label]} if {when}, and else {names[1 - label]}."

    def describe(self, costs: Floats | None = None) -> str:
        n_conditions = counted(sum(map(len, self.rules)), "condition")
        summary = (
            f"{counted(self.size, *self.unit)} with {n_conditions}, "
            f"from {counted(self.counts[-1].sum(), 'row')}."
        )
        if self.rules:
            summary += " Every rule that matches adds its points."
            summary += " A gap meets only a condition that says so."
        ending = f"{summary} {self.answer_text(costs)}"
        return "\n\n".join(["\n".join(self._rule_lines()), self._odds_text(), ending])

    @property
    def _names(self) -> list[str]:
        return [printable(name) for name in self.schema.class_names]

    def _rule_lines(self) -> list[str]:
        names = self._names
        rows = [["Rule", "Class", "Points", "Rows", "In class"]]
        tests = ["If"]

        def add(title: str, label: int, points: str, counts: Floats, first: str) -> None:
            share = f"{counts[label] / counts.sum():.0%}" if counts.any() else ""
            rows.append([title, names[label], points, amount(counts.sum()), share])
            tests.append(first)

        for label, base in enumerate(self.base):
            add("Start", label, exact(base), self.counts[-1], "")
        for index, rule in enumerate(self.rules):
            first, *others = [condition.text(self.schema) for condition in rule] or ["any row"]
            points = f"{self.points[index]:+d}"
            add(str(index + 1), self.labels[index], points, self.counts[index], first)
            rows += [[""] * 5] * len(others)
            tests += [f"and {other}" for other in others]
        # A mark holds the last column's place, so that the conditions line up behind it.
        lines = aligned([[*row, "|"] for row in rows], left=2)
        return [(line[:-1] + test).rstrip() for line, test in zip(lines, tests, strict=True)]

    def _odds_text(self) -> str:
        leads, odds = zip(*self.odds_table(), strict=True)
        law = f"The odds double with each lead of {exact(self.doubling)}."
        if len(self.base) == 2:
            rows = [
                ["Lead in points", *map(str, leads)],
                ["Probability", *(f"{n / (1 + n):.0%}" if n < 150 else ">99%" for n in odds)],
            ]
        else:
            rows = [
                ["Points behind the leader", *map(str, leads)],
                ["Odds against the leader's", *(f"{1 / each:.2f}" for each in odds)],
            ]
            law += " A class's probability is its share of all the odds."
        return "\n".join([*aligned(rows), law])

    @property
    def size(self) -> int:
        return len(self.rules)

    @property
    def unit(self) -> tuple[str, str]:
        return "rule", "rules"

    @property
    def readable(self) -> bool:
        return True

    def importances(self) -> Floats:
        """The spread of each rule's points over the training rows, split among its columns."""
        shares = (self.counts[:-1].sum(axis=1) / self.counts[-1].sum()).clip(0, 1)
        spreads = np.abs(self.points) * np.sqrt(shares * (1 - shares))
        return by_column(self.rules, spreads, len(self.schema.columns))

    def check(self) -> None:
        n_rules, n_classes = len(self.rules), len(self.schema.classes)
        require_array("labels", self.labels, np.int64, n_rules)
        require_range("labels", self.labels, 0, n_classes - 1)
        require_array("points", self.points, np.int64, n_rules)
        require_range("points", self.points, -MAX_POINTS, MAX_POINTS)
        require_array("base", self.base, np.float64, n_classes)
        require_range("base", self.base, -MAX_POINTS, MAX_POINTS)
        require(0.01 <= self.doubling <= MAX_POINTS, "doubling is out of range")
        require_array("counts", self.counts, np.float64, n_rules + 1, n_classes)
        require_range("counts", self.counts, 0, 1e300)
        require(self.counts[-1].any(), "a card has no training rows")
        for rule in self.rules:
            for condition in rule:
                condition.check(self.schema)


@dataclass(frozen=True, eq=False)
class SizedCard(Card, tag="sized_card"):
    """A card that was chosen from among cards of several sizes."""

    by_size: Floats
    """For each number of rules from 0: the conditions, and the cross-validated accuracy or NaN."""

    def check(self) -> None:
        super().check()
        require_array("by_size", self.by_size, np.float64, None, 2)
        require_range("by_size", self.by_size[:, 0], 0, MAX_POINTS)
