"""Growing the tree, best leaf first, on real rows and made-up ones."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import counted, printable
from sortal.distill.states import Grid
from sortal.distill.trepan.m_of_n import Literals, MofN, Search
from sortal.distill.trepan.marginals import Constraint, Marginals
from sortal.distill.trepan.nodes import Node, prune, tree_model
from sortal.models.model import Model
from sortal.parallel import checkpoint
from sortal.tracing import tracer

_RANGES = 48
_LEAST_GAIN = 0.005
"""What a test must add to the fidelity, as a share of what a single leaf lacks."""


class Limits(NamedTuple):
    """The learner's parameters of these names."""

    max_conditions: int
    n_queries: int
    significance: float
    epsilon: float
    delta: float


class _Bud(NamedTuple):
    """A leaf that may yet be split, with the real and made-up rows that it was judged on."""

    node: Node
    reach: float
    path: tuple[Constraint, ...]
    marginals: Marginals
    codes: Ints
    answers: Ints
    weights: Floats


class Growth:
    def __init__(self, source: Model, table: Table, limits: Limits, random_state: Any) -> None:
        self.source, self.real, self.limits = source, table, limits
        self.rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
        self.probabilities = source.predict_proba(table)
        self.table = table.relabelled(source.decide(self.probabilities))
        """The real rows, with the source's answers as their labels."""
        self.grid = Grid(self.table, _RANGES)
        self.literals, self.codes = Literals(self.grid), self.grid.codes(table.dense)
        shares = self.table.class_weights() / table.weights.sum()
        self.epsilon = limits.epsilon * min(2 * (1 - shares.max()), 1)
        self.buds: list[_Bud] = []
        everywhere = Marginals(self.table, self.grid, self.codes)
        self.root = self._node(np.arange(len(table)), 1.0, (), everywhere)
        self.least_gain = _LEAST_GAIN * self.root.infidelity

    def tree(self, max_splits: int) -> Model:
        for _ in range(max_splits):
            self._split_next()
        prune(self.root, self.least_gain)
        return tree_model(self.root, self.real, self.grid)

    def _split_next(self) -> None:
        """Split the leaf that has most fidelity to gain, of those that some test improves."""
        while self.buds:
            checkpoint()
            bud = self.buds.pop(int(np.argmax([bud.node.infidelity for bud in self.buds])))
            if bud.node.infidelity <= self.least_gain:
                continue
            search = Search(self.literals, bud.codes, bud.answers, bud.weights)
            if found := search.best(self.limits.max_conditions, self.limits.significance):
                self._split(bud, found.test, found.gain / bud.weights.sum())
                return

    def _split(self, bud: _Bud, test: MofN, gain: float) -> None:
        node, passed = bud.node, test.holds(bud.codes)
        node.test, node.gain = test, gain * bud.reach
        if write := tracer():
            schema = self.table.schema
            conditions = "; ".join(c.text(schema) for c in self.grid.conditions(test.masks))
            write(
                f"At depth {len(bud.path)}, a leaf for {printable(schema.class_names[node.label])} "
                f"has reach {bud.reach:.3f} and fidelity {1 - node.infidelity / bud.reach:.3f}, on "
                f"{counted(self.table.weights[node.rows].sum(), 'real row')} and "
                f"{len(passed) - len(node.rows):,} made up. It is split by {test.m} of "
                f"{{{conditions}}}, which gains {gain / math.log(2):.3f} bits."
            )
        for outcome in True, False:
            side = passed == outcome
            reach = bud.reach * bud.weights[side].sum() / bud.weights.sum()
            rows, path = node.rows[side[: len(node.rows)]], (*bud.path, Constraint(test, outcome))
            marginals = bud.marginals
            if len(rows):
                local = Marginals(self.table.take(rows), self.grid, self.codes[:, rows])
                marginals = local if local.differ_from(marginals, path) else marginals
            answers = np.bincount(bud.answers[side], bud.weights[side], self.table.n_classes)
            node.children.append(self._node(rows, reach, path, marginals, answers.astype(float)))

    def _node(
        self,
        rows: Ints,
        reach: float,
        path: tuple[Constraint, ...],
        marginals: Marginals,
        inherited: Floats | None = None,
    ) -> Node:
        """`inherited` is the parent's answers on this side, for a node that gets no rows."""
        table = self.table
        n_wanted = math.ceil(max(self.limits.n_queries - table.weights[rows].sum(), 0))
        made_up = Table.of(table.schema, marginals.draw(n_wanted, path, self.rng))
        probabilities, answers = self.probabilities[rows], table.labels[rows]
        if len(made_up):
            asked = self.source.predict_proba(made_up)
            probabilities = np.vstack([probabilities, asked])
            answers = np.append(answers, self.source.decide(asked))
        elif not len(rows) and inherited is not None:
            return Node(rows, int(inherited.argmax()), inherited / inherited.sum())
        weights = np.append(table.weights[rows], made_up.weights)
        votes = np.bincount(answers, weights, table.n_classes)
        node = Node(rows, int(votes.argmax()), weights @ probabilities / weights.sum())
        right, wrong = votes.max(), weights[answers != node.label].sum()
        node.infidelity = reach * wrong / weights.sum()
        # The exact binomial bound: the chance of so few other answers, were their share epsilon.
        if wrong and betainc(right, wrong + 1, 1 - self.epsilon) >= self.limits.delta:
            codes = np.hstack([self.codes[:, rows], self.grid.codes(made_up.dense)])
            self.buds.append(_Bud(node, reach, path, marginals, codes, answers, weights))
        return node
