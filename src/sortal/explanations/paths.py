"""One row's way through a tree, with how each branch was chosen. It mirrors `models.routing`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.models.routing import NOMINAL, NUMERIC, UNKNOWN, heaviest_child
from sortal.models.tree import Tree
from sortal.models.tree_shape import soft_zone, summed

TEST, GAP, SURROGATE = "test", "gap", "surrogate"
LARGEST, SHARED, SOFT = "largest", "shared", "soft"


class Fork(NamedTuple):
    by: str
    tests: range
    """Those that were asked. If any placed the row, it was the last."""
    children: list[tuple[int, float]]
    """Each with its share of what came to the node."""


class Visit(NamedTuple):
    node: int
    depth: int
    share: float
    parent: int
    fork: Fork | None
    """The parent's."""


def branches_of(tree: Tree, node: int, test: int, values: Floats) -> Ints:
    """Where one of a node's tests sends each of some values; UNKNOWN if it cannot say."""
    tests, own = tree.tests, slice(tree.tests.start[test], tree.tests.start[test + 1])
    keys = tests.keys[own]
    at = keys[:-1].searchsorted(values)
    placed = ~np.isnan(values)
    if tests.kind[test] != NUMERIC:
        placed &= values >= 0
        if len(tree.unseen):
            placed &= ~np.isin(values, tree.unseen[tree.unseen[:, 0] == tests.column[test], 1])
    if tests.kind[test] == NOMINAL:
        placed &= keys[at] == values
    unplaced = np.where(np.isnan(values), tree.gap_branch[node], UNKNOWN)
    return np.where(placed, tests.branches[own][at], unplaced)


def fork(tree: Tree, node: int, value_of: Callable[[int], float]) -> Fork:
    first, primary = int(tree.nodes.first_child[node]), int(tree.nodes.first_test[node])
    terms = summed(tree, primary)
    for test in range(primary, primary + (1 if terms else tree.n_tests[node])):
        value, asked = value_of(int(tree.column[test])), range(primary, test + 1)
        if terms:
            value = 0.0
            for column, factor in terms:  # `sum` would round differently
                value += factor * value_of(column)
        if test == primary and (zone := soft_zone(tree, test)) and zone[0] < value < zone[2]:
            low, cut, high = zone
            edge = low if value <= cut else high
            nearness = 0.5 * (value / 2 - edge / 2) / (cut / 2 - edge / 2)
            left = 1 - nearness if value <= cut else nearness
            return Fork(SOFT, asked, [(first, left), (first + 1, 1 - left)])
        if (branch := int(branches_of(tree, node, test, np.array([value]))[0])) != UNKNOWN:
            by = GAP if np.isnan(value) else TEST if test == primary else SURROGATE
            return Fork(by, asked, [(first + branch, 1.0)])
    if tree.blend and (total := float(tree.counts[node].sum())):
        weights = tree.counts[first : first + tree.n_children[node]].sum(axis=1).tolist()
        return Fork(SHARED, asked, [(first + at, w / total) for at, w in enumerate(weights) if w])
    return Fork(LARGEST, asked, [(heaviest_child(tree.nodes, node), 1.0)])


def visits(tree: Tree, value_of: Callable[[int], float]) -> Iterator[Visit]:
    """Every node that some of the row reaches, depth first."""
    waiting = [Visit(0, 0, 1.0, 0, None)]
    while waiting:
        yield (visit := waiting.pop())
        if tree.n_children[visit.node]:
            taken = fork(tree, visit.node, value_of)
            waiting += [
                Visit(child, visit.depth + 1, visit.share * share, visit.node, taken)
                for child, share in reversed(taken.children)
                if visit.share * share > 0
            ]
