"""C4.5rules."""

from itertools import compress
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import printable
from sortal.models.model import best_class
from sortal.models.rules import RuleSet, class_counts
from sortal.models.tree import Tree
from sortal.parameters import SEED, one_of
from sortal.rules.building import rule_set, unordered_rule_set
from sortal.rules.from_trees.coding import rule_bits
from sortal.rules.from_trees.generalising import Candidate, candidates
from sortal.rules.from_trees.subsets import Subsets
from sortal.rules.options import CAPABILITIES
from sortal.rules.working import rule_line
from sortal.tracing import tracer
from sortal.trees import C45Classifier, options


class C45RulesClassifier(Learner):
    """C4.5rules: an unpruned tree's paths, generalised, and thinned by description length.

    The first rule that matches decides. A gap fails every condition. The time grows with the
    tree's leaves times the rows, and so on noisy data with the square of the rows.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the error estimates. Lower values drop more conditions.
    min_samples_leaf : float, default=2
        The cases that at least two branches of each of the tree's splits must get.
    ordering : {"class", "rule"}, default="class"
        Keep each class's rules together, classes with the fewest false positives first; or put the
        most accurate rules first.
    random_state : int, default=0
        Seeds the subsets from which a class with over 10 candidates starts its hill-climbing.

    Notes
    -----
    Quinlan, "C4.5: Programs for Machine Learning" (1993), chapter 5, and "MDL and Categorical
    Theories (Continued)" (1995). Departures:

    - Those of `c45`, for the tree and the error estimates.
    - There is no annealing, and no significance test on conditions.
    - A rule answers with the commonest class among the rows that really reach it.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import C45RulesClassifier
    >>> X, y = sortal.read("example:iris")
    >>> C45RulesClassifier().fit(X, y).score(X, y) > 0.95
    True
    """

    capabilities = CAPABILITIES
    _allowed = {
        "confidence": options.CONFIDENCE,
        "min_samples_leaf": options.CASES,
        "ordering": one_of("class", "rule"),
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_samples_leaf: float = 2,
        ordering: str = "class",
        random_state: Any = 0,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.ordering = ordering
        self.random_state = random_state

    def _learn(self, table: Table) -> RuleSet:
        tree = C45Classifier(min_samples_leaf=self.min_samples_leaf, prune=False).learn(table)
        assert isinstance(tree, Tree)
        totals = table.class_weights()
        guessing = 1 - (totals + 1) / (totals.sum() + 2)
        found = [c for c in candidates(table, tree, self.confidence) if c.error < guessing[c.label]]
        ordered = _by_class(table, self._select(table, found))
        kept, default = _without_harmful(table, ordered)
        rules, classes = [rule.rule for rule in kept], [rule.label for rule in kept]
        if self.ordering == "rule":
            return unordered_rule_set(table, rules, classes, "first")
        return rule_set(table, rules, classes, default)

    def _select(self, table: Table, found: list[Candidate]) -> list[list[Candidate]]:
        """The chosen rules of each class that has any, most accurate first."""
        bits, rng = rule_bits(table, [c.rule for c in found]), check_random_state(self.random_state)
        labels, write, groups = np.array([c.label for c in found]), tracer(), []
        for label in np.unique(labels).tolist():
            own = [c for c in found if c.label == label]
            subsets = Subsets(own, bits[labels == label], table.labels == label, table.weights)
            chosen, length = subsets.best(rng)
            group = sorted(compress(own, chosen), key=lambda c: round(c.error, 12))
            if group:
                groups.append(group)
            if write:
                name = printable(table.schema.class_names[label])
                write(f"\nClass {name} keeps {len(group)} of {len(own)}, in {length:.2f} bits")
                for rule in group:
                    write(f"  {rule_line(rule.rule, label, table.schema)}")
        return groups


def _by_class(table: Table, groups: list[list[Candidate]]) -> list[Candidate]:
    """Next comes the class that wrongly covers the least of what is left."""
    covers = [np.unique(np.concatenate([rule.rows for rule in group])) for group in groups]
    mistakes = [
        rows[table.labels[rows] != g[0].label] for rows, g in zip(covers, groups, strict=True)
    ]
    left, waiting, ordered = table.weights.copy(), list(range(len(groups))), []
    while waiting:
        waiting.remove(first := min(waiting, key=lambda i: round(left[mistakes[i]].sum(), 9)))
        left[covers[first]] = 0
        ordered += groups[first]
    return ordered


def _without_harmful(table: Table, rules: list[Candidate]) -> tuple[list[Candidate], int]:
    """Drop, one at a time, each rule that does more harm than good. Also returns the default."""
    totals, write = table.class_weights(), tracer()
    while True:
        first, second = np.full((2, len(table)), len(rules))
        for index, rule in reversed(list(enumerate(rules))):
            second[rule.rows], first[rule.rows] = first[rule.rows], index
        uncovered = class_counts(table, np.flatnonzero(first == len(rules)))
        default = int(best_class(totals * (uncovered >= uncovered.max() * (1 - 1e-12))))
        answers = np.array([*(rule.label for rule in rules), default])
        gains = 1.0 * (answers[first] == table.labels) - (answers[second] == table.labels)
        worth = np.bincount(first, gains * table.weights, len(answers)).round(9)
        if worth[worst := int(worth.argmin())] >= 0:
            return rules, default
        if write:
            line = rule_line(rules[worst].rule, rules[worst].label, table.schema)
            write(f"Dropped, since it adds {-worth[worst]:g} to the errors: {line}")
        rules = rules[:worst] + rules[worst + 1 :]
