"""PART: a decision list from partial C4.5 trees."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import counted
from sortal.models.condition import Condition
from sortal.models.model import best_class
from sortal.models.rules import Rule, RuleSet, class_counts, matching
from sortal.models.tree_text import child_conditions
from sortal.rules.building import rule_set
from sortal.rules.options import CAPABILITIES
from sortal.rules.working import rule_line
from sortal.tracing import say, tracer
from sortal.trees import options
from sortal.trees.engine.growth import Growth
from sortal.trees.engine.placement import Placement
from sortal.trees.engine.recipe import C45, ENTROPY, Recipe, reaches
from sortal.trees.pruning.bottom_up import decision
from sortal.trees.pruning.error_based import estimated_errors

_SLACK = 0.1


class PARTClassifier(Learner):
    """PART: grow just enough of a pruned C4.5 tree to trust a leaf, make it a rule, and repeat.

    The first rule that matches decides. Within a partial tree, a row with a gap goes down every
    branch. Each rule takes a pass over the rows that are left, so on noisy data, where rules are
    many, the time grows with the square of the rows.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the error estimates. Lower values prune more.
    min_samples_leaf : float, default=2
        The cases that at least two branches of each split must get, and that a rule must cover.

    Notes
    -----
    Frank and Witten, "Generating Accurate Rule Sets Without Global Optimization" (1998).
    Departures:

    - Those of `c45`, for the splits and the error estimates.
    - A rule covers a row wholly or not at all, where the paper's covers part of a row with a gap.
      In a column that has gaps, they meet a condition whose branch got most of the node's cases.
    - To the same end, a last rule of one condition and the default change places if the rule has
      more cases. Rows without gaps get the same answers.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import PARTClassifier
    >>> X, y = sortal.read("example:iris")
    >>> sortal.size(PARTClassifier().fit(X, y))
    2
    """

    capabilities = CAPABILITIES
    _allowed = {"confidence": options.CONFIDENCE, "min_samples_leaf": options.CASES}

    def __init__(self, *, confidence: float = 0.25, min_samples_leaf: float = 2) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf

    def _learn(self, table: Table) -> RuleSet:
        recipe = Recipe(ENTROPY, C45, min_leaf=self.min_samples_leaf, tolerance=1e-6)
        placement, write = Placement(table, recipe), tracer()
        has_gaps = np.zeros(len(table.schema.columns), bool)
        has_gaps[: table.n_dense] = np.isnan(table.dense).any(axis=1)
        has_gaps[table.n_dense + table.cells.indices[np.isnan(table.cells.data)]] = True
        rules: list[Rule] = []
        classes, left, weights = [], table, table.weights.copy()
        while len(rows := np.flatnonzero(weights)):
            if 4 * len(rows) < 3 * len(left):
                left, weights, rows = left.take(rows), weights[rows], np.arange(len(rows))
            if write:
                write(f"Partial tree {len(rules) + 1}, on {counted(weights.sum(), 'row')}")
            tree = _PartialTree(left.reweighted(weights.copy()), recipe, self.confidence)
            rule = tree.rule(placement, has_gaps)
            if not rule or not len(covered := matching(rule, left, rows)):
                say("  It gives no rule, so the rows that are left get the default.")
                break
            rules.append(rule)
            classes.append(int(best_class(class_counts(left, covered))))
            weights[covered] = 0
            if write:
                write(f"  its largest leaf: {rule_line(rule, classes[-1], table.schema)}\n")
        return _with_larger_default(table, rule_set(table, rules, classes))


def _with_larger_default(table: Table, model: RuleSet) -> RuleSet:
    """Swap a last rule of one condition with the default, if that sends gaps the likelier way."""
    if not model.rules or len(model.rules[-1]) > 1:
        return model
    (last,), sizes, classes = model.rules[-1], model.counts.sum(axis=1), model.classes().tolist()
    if last.gap or not 0 < sizes[-1] < sizes[-2] or None not in (last.low, last.high):
        return model
    opposite = Condition(last.column, low=last.high, high=last.low)
    if last.levels is not None:
        seen = np.flatnonzero(table.level_weights(last.column).any(axis=1)).tolist()
        opposite = Condition(last.column, levels=tuple(n for n in seen if n not in last.levels))
    rules = [*model.rules[:-1], (opposite,)]
    return rule_set(table, rules, [*classes[:-2], classes[-1]], default=classes[-2])


class _PartialTree:
    """Branches are explored purest first, for as long as each is pruned back to a leaf."""

    def __init__(self, table: Table, recipe: Recipe, confidence: float) -> None:
        self._table, self._growth = table, Growth(table, recipe)
        self._confidence, self._z = confidence, NormalDist().inv_cdf(1 - confidence)
        self._growth.advance(0)
        self._parents: dict[int, int] = {}
        self._leaves: list[int] = []
        self._explore()

    def _counts(self, node: int) -> Floats:
        return np.asarray(self._growth.work.sapling.nodes.counts[node])

    def _explore(self) -> None:
        write, least = tracer(), self._growth.recipe.min_leaf
        # Each open node, with its children and those that have yet to be explored, purest last.
        stack: list[tuple[int, range, list[int]]] = []
        node = 0
        while True:
            if children := self._growth.split(node):
                self._parents |= dict.fromkeys(children, node)
                sizes = {child: self._counts(child).sum() for child in children}
                large = [child for child, size in sizes.items() if size and reaches(size, least)]
                stack.append((node, children, sorted(large, key=self._entropy)[::-1]))
                if write:
                    write(f"  node {node + 1}: split into {self._branches_text(node)}")
            else:
                self._leaves.append(node)
            while stack and not stack[-1][2]:
                node, children, _ = stack.pop()
                as_leaf, as_subtree = self._errors(node), sum(map(self._errors, children))
                pruned = as_leaf <= as_subtree + _SLACK
                if write:
                    write(decision(node, as_leaf, as_subtree, pruned))
                if not pruned:
                    return
                self._leaves = [*(leaf for leaf in self._leaves if leaf not in children), node]
            if not stack:
                return
            node = stack[-1][2].pop()

    def _entropy(self, node: int) -> float:
        total = sum(counts := self._counts(node).tolist())
        return round(-sum(c / total * math.log2(c / total) for c in counts if c > 0), 12)

    def _errors(self, node: int) -> float:
        total = sum(counts := self._counts(node).tolist())
        return estimated_errors(total, total - max(counts), self._confidence, self._z)

    def _branches_text(self, node: int) -> str:
        draft, schema = self._growth.draft(), self._table.schema
        return ", ".join(
            f"node {child + 1} ({condition.text(schema)}; entropy {self._entropy(child) + 0:.3f})"
            for child, condition in child_conditions(schema, draft.nodes, draft.tests, node).items()
        )

    def rule(self, placement: Placement, has_gaps: Bools) -> Rule:
        """The path to the explored leaf that has the most cases."""
        node = max(self._leaves, key=lambda leaf: round(self._counts(leaf).sum(), 9), default=0)
        draft, table, path = self._growth.draft(), self._table, []
        placement.move(draft.tests)
        while node:
            parent = self._parents[node]
            condition = child_conditions(table.schema, draft.nodes, draft.tests, parent)[node]
            is_most = self._counts(node).sum() > self._counts(parent).sum() * (0.5 + 1e-9)
            path.append(replace(condition, gap=bool(is_most and has_gaps[condition.column])))
            node = parent
        return tuple(reversed(path))
