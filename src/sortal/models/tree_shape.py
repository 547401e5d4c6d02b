"""Small questions about a tree's nodes and tests, for the code that prints, explains or exports."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from sortal.arrays import Ints

if TYPE_CHECKING:
    from sortal.models.tree import Tree


def children(tree: "Tree", node: int) -> range:
    first = int(tree.nodes.first_child[node])
    return range(first, first + int(tree.n_children[node]))


def parents(tree: "Tree") -> Ints:
    """Of each node. The root is its own."""
    return np.append(0, np.repeat(np.arange(len(tree.n_children)), tree.n_children))


def depths(tree: "Tree") -> list[int]:
    found = [0]
    for node, n_children in enumerate(tree.n_children.tolist()):
        found += [found[node] + 1] * n_children
    return found


def depth_first(tree: "Tree", *, last_first: bool = False) -> Iterator[int]:
    """`predict` adds up the leaves of a row that is shared out with the last branch first."""
    waiting = [0]
    while waiting:
        yield (node := waiting.pop())
        waiting += children(tree, node)[:: 1 if last_first else -1]


def summed(tree: "Tree", test: int) -> list[tuple[int, float]]:
    """The columns and coefficients of a test on a weighted sum; none for any other."""
    if tree.terms is None or tree.coefficients is None or tree.terms[test, 0] < 0:
        return []
    return list(zip(tree.terms[test].tolist(), tree.coefficients[test].tolist(), strict=True))


def soft_zone(tree: "Tree", test: int) -> tuple[float, float, float] | None:
    """A soft threshold, between the ends of the open interval in which it shares a row out."""
    if not len(tree.soft) or not tree.soft[test, 0] < tree.soft[test, 1]:
        return None
    low, high = tree.soft[test].tolist()
    return low, float(tree.keys[tree.tests.start[test]]), high
