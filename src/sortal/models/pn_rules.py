"""Rules for a class's presence and for its absence, with a score for each pair of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Schema
from sortal.data.table import Table
from sortal.display import aligned, counted, printable
from sortal.models.condition import Condition, premise_text
from sortal.models.model import Model, Part, best_class, require, require_array
from sortal.models.rules import Rule, by_column, reaching


class Phase(NamedTuple):
    """One class's P-rules, or its N-rules."""

    letter: str
    rules: tuple[Rule, ...]
    counts: Floats
    """For each rule, the training weight that it gets right, and wrong."""
    verdict: str


@dataclass(frozen=True, eq=False)
class ScoredClass(Part, tag="scored_class"):
    """A row's score for one class is at its first P-rule and its first N-rule.

    The arrays are P-rules by N-rules, with a last row and a last column for matching none.
    """

    label: int
    p_rules: tuple[tuple[Condition, ...], ...]
    n_rules: tuple[tuple[Condition, ...], ...]
    scores: Floats
    counts: Floats
    """For each pair, the training weight of the class and that of the other classes."""

    def firsts(self, table: Table) -> tuple[Ints, Ints]:
        """Each row's first P-rule and first N-rule."""
        return cells(self.p_rules, self.n_rules, table)

    def phases(self, name: str) -> tuple[Phase, Phase]:
        """`name` is that of the class."""
        by_p, by_n = self.counts.sum(axis=1)[:-1], self.counts.sum(axis=0)[:-1, ::-1]
        return (
            Phase("P", self.p_rules, by_p, f"maybe {name}"),
            Phase("N", self.n_rules, by_n, f"maybe not {name} after all"),
        )

    def blocks(self, schema: Schema, answered: Ints | None) -> list[str]:
        """The rules and the scores, with a star wherever the class is known to be `answered`."""
        name = printable(schema.class_names[self.label])
        blocks = []
        for letter, rules, counts, verdict in self.phases(name):
            for index, (rule, (right, wrong)) in enumerate(zip(rules, counts, strict=True)):
                facts = f"{counted(right + wrong, 'row')}, {right / (right + wrong or 1):.1%} right"
                premise = premise_text(rule, schema)
                blocks.append(f"{letter}{index + 1}\n{premise}\n  then {verdict} ({facts})")
        stars = np.zeros(self.scores.shape, bool) if answered is None else answered == self.label
        texts = np.char.add(np.char.mod("%.3f", self.scores), np.where(stars, "*", " ")).tolist()
        rows = [["", *(f"N{index + 1} " for index in range(len(self.n_rules))), "no N "]]
        rows += [[f"P{index + 1}", *row] for index, row in enumerate(texts[:-1])]
        rows.append(["no P", *[""] * len(self.n_rules), texts[-1][-1]])
        heading = f"Score for {name}, by the first P-rule and the first N-rule that match:"
        return [*blocks, "\n".join([heading, *(f"  {line}" for line in aligned(rows))])]

    def check(self, schema: Schema) -> None:
        shape = len(self.p_rules) + 1, len(self.n_rules) + 1
        require(0 <= self.label < len(schema.classes), "rules are for no known class")
        require_array("scores", self.scores, np.float64, *shape, within=(1e-300, 1))
        require_array("counts", self.counts, np.float64, *shape, 2, within=(0, 1e300))
        for rule in self.p_rules + self.n_rules:
            for condition in rule:
                condition.check(schema)


@dataclass(frozen=True, eq=False)
class PNRules(Model, tag="pn_rules"):
    """The probabilities are the classes' scores, scaled to 1."""

    scored: tuple[ScoredClass, ...]
    rest: int | None = None
    """If one class alone is scored, the class that gets what its score lacks of 1."""

    def predict_proba(self, table: Table) -> Floats:
        return self.shares([each.scores[each.firsts(table)] for each in self.scored])

    def shares(self, scores: list[Floats]) -> Floats:
        """The probabilities that go with an array of scores for each scored class."""
        shares = np.zeros((*scores[0].shape, len(self.schema.classes)))
        for each, score in zip(self.scored, scores, strict=True):
            shares[..., each.label] = score
        if self.rest is not None:
            shares[..., self.rest] = 1 - scores[0]
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

    def describe(self, costs: Floats | None = None) -> str:
        names, first = [printable(name) for name in self.schema.class_names], self.scored[0]
        if self.rest is None:
            blocks = []
            for each in self.scored:
                blocks += [f"Rules for {names[each.label]}", *each.blocks(self.schema, None)]
            answer = "A class's probability is its share of the scores."
        else:
            blocks = first.blocks(self.schema, best_class(self.shares([first.scores]), costs))
            answer = f"The answer is {names[first.label]} at a *, and else {names[self.rest]}."
        summary = f"{counted(self.size, *self.unit)}, from {counted(first.counts.sum(), 'row')}."
        return "\n\n".join([*blocks, f"{summary} {answer} A gap meets no condition."])

    @property
    def size(self) -> int:
        return sum(len(each.p_rules) + len(each.n_rules) for each in self.scored)

    @property
    def unit(self) -> tuple[str, str]:
        return "rule", "rules"

    @property
    def readable(self) -> bool:
        return True

    def importances(self) -> Floats:
        """The rows that each rule gets right, split evenly among its columns."""
        phases = [phase for each in self.scored for phase in each.phases("")]
        rules = [rule for phase in phases for rule in phase.rules]
        right = np.concatenate([phase.counts[:, 0] for phase in phases])
        return by_column(rules, right, len(self.schema.columns))

    def check(self) -> None:
        require(self.scored, "no class is scored")
        if self.rest is not None:
            is_other = self.rest in {*range(len(self.schema.classes))} - {self.scored[0].label}
            require(len(self.scored) == 1 and is_other, "the rest goes to no other class")
        for each in self.scored:
            each.check(self.schema)


def cells(p_rules: tuple[Rule, ...], n_rules: tuple[Rule, ...], table: Table) -> tuple[Ints, Ints]:
    """Each row's first P-rule and first N-rule. A row with no P-rule has no N-rule either."""
    p, n = np.empty((2, len(table)), np.intp)
    for firsts, rules in ((p, p_rules), (n, n_rules)):
        for index, rows in enumerate(reaching(rules, table, first=True)):
            firsts[rows] = index
    n[p == len(p_rules)] = len(n_rules)
    return p, n
