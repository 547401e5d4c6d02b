"""Rules of which the nearest decides, whether or not a row meets it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import Column, Kind
from sortal.data.table import Table
from sortal.display import counted, printable
from sortal.distances.regions import ANY, Regions, coordinates, nearest_regions
from sortal.distances.terms import TIE
from sortal.models.condition import Condition
from sortal.models.metric import SavedMetric, require_values
from sortal.models.model import Model, best_class, require, require_array, require_range


@dataclass(frozen=True, eq=False)
class NearestRule(Model, tag="nearest_rule"):
    """The first of the nearest rules answers, with the smoothed shares of the rows that it covers.

    Its own class is raised to be the likeliest, where other rules win the rows that outnumber it.
    """

    metric: SavedMetric
    lows: Floats
    """Columns by rules: the least encoded value, or the one nominal level. NaN is a gap."""
    highs: Floats
    """The greatest value."""
    tested: Bools
    """Columns by rules: False where a rule takes any level of a nominal column."""
    labels: Ints
    counts: Floats
    """Rules by classes: the training weight that each covers."""
    totals: Floats
    """The training weight of each class."""

    @cached_property
    def _regions(self) -> Regions:
        metric = self.metric
        lows, highs = (
            metric.points(Table.of(self.schema, ends)) for ends in (self.lows, self.highs)
        )
        slots = np.where(self.tested[metric.slot_columns].T, lows.slots, ANY)
        return Regions.between(coordinates(metric, lows), coordinates(metric, highs), slots)

    @cached_property
    def ballots(self) -> Floats:
        votes = self.counts + self.totals / self.totals.sum()
        own = np.arange(self.size), self.labels
        votes[own] = votes.max(axis=1) * TIE
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def classes(self, costs: Floats | None = None) -> Ints:
        """The answer for a row that each rule decides."""
        return best_class(self.ballots, costs)

    def nearest(self, table: Table) -> Ints:
        """The rule that decides each row."""
        return nearest_regions(self.metric, self._regions, self.metric.points(table))

    def predict_proba(self, table: Table) -> Floats:
        return self.ballots[self.nearest(table)]

    def reached(self, table: Table) -> list[Ints]:
        """The rows that each rule decides. There is no default."""
        rules = self.nearest(table)
        return np.split(np.argsort(rules), np.bincount(rules, minlength=self.size).cumsum()[:-1])

    def describe(self, costs: Floats | None = None) -> str:
        blocks = []
        for rule, label in enumerate(self.classes(costs)):
            premise = "\n  and  ".join(self.condition_texts(rule)) or "any row"
            blocks.append(f"Rule {rule + 1}\n  if   {premise}\n  then {self._answer(rule, label)}")
        summary = (
            f"{counted(self.size, *self.unit)}, from {counted(self.totals.sum(), 'row')}. "
            "The nearest rule decides, and of equally near ones the first. "
            f"A gap is inside every interval.\n{self.metric.describe_columns()}"
        )
        return "\n\n".join([*blocks, summary.strip()])

    def _tested_columns(self, rule: int) -> list[int]:
        return np.flatnonzero(self.tested[:, rule] & (self.metric.factors > 0)).tolist()

    def region(self, rule: int) -> tuple[Condition, ...]:
        """A rule's closed intervals and levels, as conditions."""
        conditions = []
        for index in self._tested_columns(rule):
            low, high = float(self.lows[index, rule]), float(self.highs[index, rule])
            if np.isnan(low) or np.isnan(high):
                conditions.append(Condition(index, levels=(), gap=True))
            elif self.schema.levelled[index]:
                conditions.append(Condition(index, levels=tuple(range(int(low), int(high) + 1))))
            else:
                conditions.append(Condition(index, float(np.nextafter(low, -np.inf)), high))
        return tuple(conditions)

    def condition_texts(self, rule: int) -> Iterator[str]:
        for index in self._tested_columns(rule):
            column = self.schema.columns[index]
            low, high = self.lows[index, rule], self.highs[index, rule]
            if np.isnan(low) or np.isnan(high):
                yield Condition(index, levels=()).text(self.schema)
            elif column.kind is Kind.WORD and {low, high} <= {0, 1}:
                if low == high:
                    yield Condition(index, *((0, None) if low else (None, 0))).text(self.schema)
            else:
                yield _interval(column, low, high)

    def _answer(self, rule: int, label: int) -> str:
        counts, name = self.counts[rule], printable(self.schema.class_names[label])
        facts, confidence = [counted(counts.sum(), "row")], counts[label] / counts.sum()
        facts.append(f"{confidence:.1%} right")
        if self.totals[label]:
            facts.append(f"lift {confidence * self.totals.sum() / self.totals[label]:.2f}")
        return f"{name} ({', '.join(facts)})"

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def unit(self) -> tuple[str, str]:
        return "rule", "rules"

    def check(self) -> None:
        metric, n_classes = self.metric, len(self.schema.classes)
        metric.check(self.schema)
        suits = metric.value_difference and not (metric.cosine or metric.stays_sparse.any())
        require(suits, "the distance does not suit rules")
        require_array("labels", self.labels, np.int32, None)
        require(self.size, "there are no rules")
        require_range("labels", self.labels, 0, n_classes - 1)
        shape = len(self.schema.columns), self.size
        require_array("tested", self.tested, np.bool_, *shape)
        for name, ends in (("lows", self.lows), ("highs", self.highs)):
            require_array(name, ends, np.float64, *shape)
            require_values(name, ends, self.schema)
            require(not (ends[self.schema.levelled] < 0).any(), f"{name} has an unseen level")
        require_array("counts", self.counts, np.float64, self.size, n_classes)
        require_array("totals", self.totals, np.float64, n_classes)
        for name, weights in (("counts", self.counts), ("totals", self.totals)):
            require_range(name, weights, 0, 1e300)
            require(weights.any(axis=-1).all(), f"{name} has no weight")


def _interval(column: Column, low: float, high: float) -> str:
    if low == high:
        return f"{column.title} = {column.show(low)}"
    return f"{column.show(low)} <= {column.title} <= {column.show(high)}"
