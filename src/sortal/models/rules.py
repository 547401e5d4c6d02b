"""Rules that decide in order or by a vote, with a default for the rows that none covers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.special import rel_entr

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import amount, counted, printable
from sortal.models.association import Association
from sortal.models.condition import Condition, premise_text
from sortal.models.matching import Premises, premises_of, summed
from sortal.models.model import Model, best_class, require, require_array, require_range

Rule: TypeAlias = tuple[Condition, ...]

VOTINGS = {
    "first": "The first rule that matches decides.",
    "counts": "Every rule that matches adds its rows of each class, and the largest sum wins.",
    "confidence": "Every rule that matches adds its vote to its class, and the largest sum wins.",
}
_MANY_RULES = 64
"""If this many rules open with one column, sorting it costs less than reading it for each."""


@dataclass(frozen=True, eq=False)
class RuleSet(Model, tag="rule_set"):
    """A row's probabilities are the summed votes of the rules that it reaches, scaled to 1.

    Under first match a row reaches one rule; otherwise, every rule that it matches. It reaches the
    default only if it matches none. In each array by rule, the default's row is the last.
    """

    rules: tuple[tuple[Condition, ...], ...]
    counts: Floats
    """Rules by classes: the training weight that reached each rule."""
    voting: str = "first"
    """A key of VOTINGS."""
    votes: Floats | None = None
    """Rules by classes, after smoothing. With None, the counts are the votes."""
    totals: Floats | None = None
    """The training weight of each class. With None, the counts add up to it."""
    associations: tuple[Association, ...] = ()
    """Rules about other columns, which are there to be read and decide nothing."""

    @property
    def ballots(self) -> Floats:
        """Rules by classes: what each rule adds for a row that reaches it."""
        return self.counts if self.votes is None else self.votes

    @cached_property
    def class_totals(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0)) if self.totals is None else self.totals

    @cached_property
    def _premises(self) -> Premises:
        return premises_of(self.rules)

    def classes(self, costs: Floats | None = None) -> Ints:
        """The answer for a row that reaches each rule alone."""
        return best_class(_shares(self.ballots), costs)

    def reached(self, table: Table) -> Iterator[Ints]:
        """The rows that reach each rule."""
        return reaching(self.rules, table, first=self.voting == "first")

    def predict_proba(self, table: Table) -> Floats:
        is_ordered = self.voting == "first"
        return summed(self._premises, self.ballots, table, first=is_ordered, scaled=True)

    def describe(self, costs: Floats | None = None) -> str:
        blocks = self._blocks(costs)
        if self.associations:
            blocks.append("Rules about other columns, which decide nothing:")
        return "\n\n".join([*blocks, *(rule.text(self.schema) for rule in self.associations)])

    def _blocks(self, costs: Floats | None) -> list[str]:
        answers = [self._answer(index, label) for index, label in enumerate(self.classes(costs))]
        if not self.rules:
            return [f"always {answers[0]}"]
        blocks = []
        for index, rule in enumerate(self.rules):
            premise = premise_text(rule, self.schema)
            blocks.append(f"Rule {index + 1}\n{premise}\n  then {answers[index]}")
        n_rows = counted(self.class_totals.sum(), "row")
        summary = f"{counted(self.size, *self.unit)}, from {n_rows}."
        gaps = "A gap meets only a condition that says so."
        return [*blocks, f"otherwise {answers[-1]}", f"{summary} {VOTINGS[self.voting]} {gaps}"]

    def _answer(self, index: int, label: int) -> str:
        counts, ballot, totals = self.counts[index], self.ballots[index], self.class_totals
        names = [printable(name) for name in self.schema.class_names]
        facts = [counted(counts.sum(), "row")]
        if counts.any():
            confidence = counts[label] / counts.sum()
            facts.append(f"{confidence:.1%} right")
            if self.rules and totals[label]:
                facts.append(f"lift {confidence * totals.sum() / totals[label]:.2f}")
        text = ", ".join(facts)
        if index < self.size and self.voting == "counts" and counts.any():
            text += "; " + ", ".join(
                f"{names[k]}: {amount(counts[k])}" for k in counts.nonzero()[0]
            )
        elif index < self.size and self.voting == "confidence":
            # What a ballot gives to all classes alike is smoothing, and moves no decision.
            vote = ballot.max() - np.sort(ballot)[-2:][0] if len(ballot) > 1 else ballot[0]
            favoured = int(ballot.argmax())
            text += f"; vote {vote:.3f}" + f" for {names[favoured]}" * bool(favoured != label)
        return f"{names[label]} ({text})"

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
        """The information that each rule gives about the class, split evenly among its columns."""
        expected = self.counts.sum(axis=1, keepdims=True) * _shares(self.class_totals)
        information = rel_entr(self.counts, expected).sum(axis=1).clip(0)
        return by_column(self.rules, information[:-1], len(self.schema.columns))

    def check(self) -> None:
        shape = len(self.rules) + 1, len(self.schema.classes)
        require(self.voting in VOTINGS, "the rules vote in no known way")
        for name, array in (("counts", self.counts), ("votes", self.ballots)):
            require_array(name, array, np.float64, *shape)
            require_range(name, array, 0, 1e300)
        require_range("votes", self.ballots.sum(axis=1), 1e-300, 1e300)
        require_array("totals", self.class_totals, np.float64, shape[1])
        require_range("totals", self.class_totals, 0, 1e300)
        require_range("totals", self.class_totals.sum(keepdims=True), 1e-300, 1e300)
        for rule in self.rules:
            for condition in rule:
                condition.check(self.schema)
        for association in self.associations:
            association.check(self.schema)


def reaching(rules: Sequence[Rule], table: Table, *, first: bool) -> Iterator[Ints]:
    """The rows that each rule takes (if `first`, from those still left), and then the rest."""
    openings = Counter(rule[0].column for rule in rules if rule)
    in_order = {
        column: table.dense[column].take(table.order(column))
        for column, n_rules in openings.items()
        if n_rules >= _MANY_RULES and column < table.n_dense
    }
    candidates, unmatched = np.arange(len(table)), np.ones(len(table), dtype=bool)
    is_stale = False
    for rule in rules:
        span = _span(rule[0], in_order) if rule else None
        if span is not None and 8 * (span.stop - span.start) < len(candidates):
            rows = np.sort(table.order(rule[0].column)[span]).astype(np.intp)
            rows = rows.compress(unmatched.take(rows)) if first else rows
        else:
            if is_stale:
                candidates, is_stale = candidates.compress(unmatched.take(candidates)), False
            rows = candidates
        yield (rows := matching(rule, table, rows))
        unmatched[rows] = False
        is_stale |= first and len(rows) > 0
    yield np.flatnonzero(unmatched)


def _span(condition: Condition, in_order: dict[int, Floats]) -> slice | None:
    """A part of its sorted column outside which no value meets a condition."""
    if condition.column not in in_order or condition.gap:
        return None
    low = -np.inf if condition.low is None else condition.low
    high = np.inf if condition.high is None else condition.high
    if condition.levels:
        low, high = min(condition.levels) - 1, max(condition.levels)
    return slice(*in_order[condition.column].searchsorted([low, high], side="right").tolist())


def matching(rule: Rule, table: Table, rows: Ints) -> Ints:
    """Those of some rows that meet all of a rule's conditions."""
    for condition in rule:
        if len(rows):
            rows = rows.compress(condition.met_by(table.values(condition.column).take(rows)))
    return rows


def by_column(rules: Sequence[Rule], amounts: Floats, n_columns: int) -> Floats:
    """An amount for each rule, split evenly among its conditions' columns."""
    sums = np.zeros(n_columns)
    for rule, share in zip(rules, amounts, strict=True):
        for condition in rule:
            sums[condition.column] += share / len(rule)
    return sums


def class_counts(table: Table, rows: Ints) -> Floats:
    """The weight of each class in some rows."""
    counts = np.bincount(table.labels.take(rows) + 1, table.weights.take(rows), table.n_classes + 1)
    return counts[1:].astype(np.float64)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
