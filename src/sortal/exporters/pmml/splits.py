"""How each node of a tree sends a row on: as its children's predicates, and as a branch number."""

from dataclasses import dataclass, replace
from functools import reduce
from xml.etree.ElementTree import Element

import numpy as np

from sortal.exporters.pmml.conditions import joined, one_of, predicate, simple
from sortal.exporters.pmml.fields import Document, Feature, Features, among
from sortal.exporters.pmml.markup import binned, call, if_known, lookup, when
from sortal.models.condition import Condition
from sortal.models.routing import NUMERIC, UNKNOWN, heaviest_child
from sortal.models.tree import Tree
from sortal.models.tree_shape import soft_zone, summed
from sortal.models.tree_text import conditions_of

_NEVER = Condition(0, levels=())


@dataclass(frozen=True)
class Test:
    feature: Feature
    conditions: dict[int, Condition]
    """By branch, in the order of their values."""
    placed: list[int] | None
    """The levels that have a branch; None for a test of numbers."""

    @property
    def places_all(self) -> bool:
        return self.feature.is_complete and self.feature.seen <= set(self.placed or ())

    def levels(self, branch: int) -> list[str]:
        return self.feature.spell(self.conditions.get(branch, _NEVER).levels or ())


@dataclass(frozen=True)
class Split:
    tests: list[Test]
    n_branches: int
    gap_branch: int
    default: int
    """The branch of a row that no test can place; UNKNOWN if it goes down them all."""
    soft: tuple[float, float, float] | None
    """As `soft_zone` gives it."""

    @property
    def shares_rows(self) -> bool:
        first = self.tests[0]
        is_total = first.places_all or (first.placed is None and self.gap_branch != UNKNOWN)
        return self.soft is not None or (self.default == UNKNOWN and not is_total)

    def leads(self, branch: int, document: Document) -> Element:
        """A predicate that is true just where the whole of a row takes a branch."""
        test, field = self.tests[0], self.tests[0].feature.field
        if self.soft is not None:  # any other row is left to be shared out
            low, _, high = self.soft
            return (
                simple(field, "greaterThan", high) if branch else simple(field, "lessOrEqual", low)
            )
        if len(self.tests) > 1:
            tries = [self._tried(each, branch, document) for each in self.tests]
            return joined("surrogate", [*tries, Element(str(branch == self.default))])
        for_gaps = self.default if self.gap_branch == UNKNOWN else self.gap_branch
        takes_gaps = branch == for_gaps and not test.feature.is_complete
        if branch != self.default or test.placed is None or test.places_all:
            own = test.conditions.get(branch, _NEVER)
            return predicate(replace(own, gap=takes_gaps), test.feature)
        others = [level for b in test.conditions if b != branch for level in test.levels(b)]
        known = one_of(field, others, negated=True) if others else simple(field, "isNotMissing")
        return joined("or", [known, simple(field, "isMissing")]) if takes_gaps else known

    def _tried(self, test: Test, branch: int, document: Document) -> Element:
        """Unknown where the test cannot place the row, so that the next one is tried."""
        field = test.feature.field
        if test.placed is not None:
            levels = test.feature.spell(test.placed)
            known = document.define(f"known({field})", when(among(field, levels), field), "string")
            own = test.levels(branch)
            verdict = one_of(known, own or levels or ["any"], negated=not own)
        elif len(test.conditions) > 1 and branch in test.conditions:
            verdict = predicate(test.conditions[branch], test.feature)
        else:  # the same for every number
            halves = simple(field, "lessOrEqual", 0), simple(field, "greaterThan", 0)
            verdict = joined("or" if branch in test.conditions else "and", halves)
        if self.gap_branch == UNKNOWN:
            return verdict
        if branch == self.gap_branch:
            return joined("or", [verdict, simple(field, "isMissing")])
        return joined("and", [verdict, simple(field, "isNotMissing")])

    def branch_numbers(self) -> list[Element]:
        """For each test, the branch that it gives a row, or a gap."""
        gap, numbers = None if self.gap_branch == UNKNOWN else self.gap_branch, []
        for test in self.tests:
            field, branches = test.feature.field, list(test.conditions)
            if test.placed is None:
                test.feature.require_exact()
                cuts = [c.high for c in test.conditions.values() if c.high is not None]
                numbers.append(binned(field, cuts, branches, gap))
            else:
                table = {level: b for b in branches for level in test.levels(b)}
                numbers.append(lookup(field, table, gap=gap))
        return numbers

    def left_share(self) -> Element:
        """How much of a row a soft threshold sends to the first branch; a gap outside its reach."""
        assert self.soft is not None
        field, (low, cut, high) = self.tests[0].feature.field, self.soft

        def nearness(edge: float) -> Element:
            part = call("*", 0.5, call("-", call("/", field, 2), edge / 2))
            return call("/", part, cut / 2 - edge / 2)

        share = when(call("lessOrEqual", field, cut), call("-", 1, nearness(low)), nearness(high))
        inside = call("and", call("greaterThan", field, low), call("lessThan", field, high))
        return if_known(field, when(inside, share))


def splits_of(tree: Tree, features: Features, document: Document) -> dict[int, Split]:
    """By node, for all but the leaves."""
    nodes, weights = tree.nodes, tree.counts.sum(axis=1)
    unseen, splits = set(map(tuple, tree.unseen.tolist())), {}
    for node in np.flatnonzero(tree.n_children).tolist():
        first, child = int(nodes.first_test[node]), int(nodes.first_child[node])
        n_branches, soft = int(tree.n_children[node]), soft_zone(tree, first)
        if terms := summed(tree, first):
            total = Feature(_weighted_sum(terms, features, document))
            tests = [Test(total, conditions_of(tree.schema, tree.tests, first), None)]
        else:
            own = range(first, first + int(tree.n_tests[node]))
            tests = [_test(tree, test, features, unseen) for test in own]
        blends = tree.blend and weights[node] > 0
        default = UNKNOWN if blends else heaviest_child(nodes, node) - child
        splits[node] = Split(tests, n_branches, int(tree.gap_branch[node]), default, soft)
    return splits


def _test(tree: Tree, test: int, features: Features, unseen: set[tuple[int, ...]]) -> Test:
    column = int(tree.column[test])
    feature, conditions = features(column), conditions_of(tree.schema, tree.tests, test)
    if tree.tests.kind[test] == NUMERIC:
        return Test(feature, conditions, None)
    placed: list[int] = []
    for branch, condition in conditions.items():
        seen = tuple(level for level in condition.levels or () if (column, level) not in unseen)
        conditions[branch] = replace(condition, levels=seen)
        placed += seen
    return Test(feature, conditions, sorted(placed))


def _weighted_sum(terms: list[tuple[int, float]], features: Features, document: Document) -> str:
    products = []
    for column, factor in terms:
        features(column).require_exact()
        products.append(call("*", factor, features(column).field))
    return document.define("weighted sum", reduce(lambda a, b: call("+", a, b), products))
