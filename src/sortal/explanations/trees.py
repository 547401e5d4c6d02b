"""A tree's working: the path that a row takes, or all of them where it is shared out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Column
from sortal.data.table import Table
from sortal.display import counted
from sortal.explanations import paths
from sortal.explanations.phrases import (
    indented,
    own_shares_text,
    shares_text,
)
from sortal.explanations.stages import Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View
from sortal.models import tree_shape
from sortal.models.condition import Condition, merged
from sortal.models.descent import descend, descent_of
from sortal.models.routing import UNKNOWN
from sortal.models.tree import Tree, hiding, leaf_shares
from sortal.models.tree_text import child_conditions, conditions_of, text_about

_MOST_LINES = 300
_MOST_INDENTS = 40
_HOW = {
    paths.LARGEST: "takes the largest branch",
    paths.SHARED: "is shared among the branches, as the training rows were",
    paths.SOFT: "is shared between the branches, since that is near a soft threshold",
}


class _Branches:
    """The condition that leads to each node, worked out for one parent at a time."""

    def __init__(self, tree: Tree, view: View) -> None:
        self.tree, self.view, self.parents = tree, view, tree_shape.parents(tree)
        self._conditions: dict[int, Condition] = {}
        self._premises: dict[int, tuple[tuple[Condition, ...], tuple[str, ...]]] = {0: ((), ())}

    def condition(self, node: int) -> Condition:
        if node not in self._conditions:
            tree, parent = self.tree, int(self.parents[node])
            self._conditions |= child_conditions(tree.schema, tree.nodes, tree.tests, parent)
        return self._conditions[node]

    def terms(self, node: int) -> list[tuple[int, float]]:
        return tree_shape.summed(self.tree, int(self.tree.nodes.first_test[self.parents[node]]))

    def text(self, node: int) -> str:
        condition, trail = self.condition(node), self.view.trail
        if not (terms := self.terms(node)) or condition.levels == ():
            return self.view.text(condition)
        parts, shift = [], 0.0
        for column, factor in terms:
            offset, divisor = trail.scale(column)
            parts.append(f"{factor / divisor:+.6g} * {trail.title(trail.subject(column))}")
            shift += factor * offset / divisor
        low, high = (None if b is None else b + shift for b in (condition.low, condition.high))
        shifted = replace(condition, low=low, high=high)
        return text_about(Column(" ".join(parts)), shifted, self.tree.schema)

    def premise(self, leaf: int) -> tuple[tuple[Condition, ...], tuple[str, ...]]:
        """The path's conditions, one for each column, and the texts of those on sums."""
        way = [leaf]
        while way[-1] not in self._premises:
            way.append(int(self.parents[way[-1]]))
        conditions, sums = self._premises[way.pop()]
        for node in reversed(way):
            if self.terms(node):
                sums = (*sums, self.text(node))
            else:
                conditions = merged([*conditions, self.condition(node)])
            self._premises[node] = conditions, sums
        return conditions, sums


@working.register
def _(tree: Tree, view: View) -> list[Stage]:
    branches, nodes, rows = _Branches(tree, view), [], list[str]()
    indents: list[int] = [0]  # by depth: how many forks above have shared the row out
    for visit in paths.visits(tree, lambda column: float(view.values(column)[0])):
        node: dict[str, Any] = {"depth": visit.depth, "condition": None, "value": None, "by": None}
        if (fork := visit.fork) is not None:
            columns = [c for c, _ in branches.terms(visit.node)]
            columns = columns or [branches.condition(visit.node).column]
            value = ", ".join(map(view.value_text, dict.fromkeys(columns)))
            node |= {"condition": branches.text(visit.node), "value": value, "by": fork.by}
            indents[visit.depth :] = [indents[visit.depth - 1] + (len(fork.children) > 1)]
            rows += _branch_lines(tree, view, visit, node, indents[-2])
        weight, leaf = float(tree.counts[visit.node].sum()), None
        if not tree.n_children[visit.node]:
            leaf = by_class(tree, tree.probabilities[visit.node])
            shares = shares_text(tree, tree.probabilities[visit.node], view.answer)
            rows.append(f"{_indent(indents[-1])}leaf of {counted(weight, 'row')}: {shares}")
        nodes.append(node | {"share": visit.share, "rows": weight, "leaf": leaf})
    if len(rows) > _MOST_LINES:
        rows[_MOST_LINES - 1 : -1] = [f"({counted(len(rows) - _MOST_LINES, 'line')} left out)"]
    lines = ["The path through the tree:", *indented(rows)]
    if (n_leaves := sum(node["leaf"] is not None for node in nodes)) > 1:
        shares = own_shares_text(tree, view)
        lines.append(f"The {n_leaves:,} leaves, each weighted by its share, give {shares}.")
    return [stage(tree, view, "tree", lines, nodes=nodes)]


def _branch_lines(
    tree: Tree, view: View, visit: paths.Visit, node: dict[str, Any], depth: int
) -> Iterator[str]:
    fork, indent, condition, value = visit.fork, _indent(depth), node["condition"], node["value"]
    assert fork is not None
    if len(fork.children) > 1:
        if visit.node == fork.children[0][0]:
            yield f"{indent}{value}, so the row {_HOW[fork.by]}:"
        yield f"{indent}{visit.share:.1%} of the row: {condition}"
    elif fork.by == paths.SURROGATE:
        branch = visit.node - int(tree.nodes.first_child[visit.parent])
        surrogate = conditions_of(tree.schema, tree.tests, fork.tests[-1])[branch]
        text, own = view.text(surrogate), view.value_text(surrogate.column)
        text += f", as {own}" * (own != text)
        yield f"{indent}{condition}  ({value}, so the row follows a surrogate: {text})"
    elif fork.by in _HOW:
        yield f"{indent}{condition}  ({value}, so the row {_HOW[paths.LARGEST]})"
    else:
        yield indent + condition + f"  ({value})" * (value != condition)


def _indent(depth: int) -> str:
    return "|   " * min(depth, _MOST_INDENTS)


@reasons.register
def _(tree: Tree, view: View) -> Texts:
    if not tree.n_children[0]:
        return np.full(len(view), "the tree is a single leaf", object)
    rows, leaves, shares = leaves_reached(tree, view.table)
    if len(rows) > len(view):  # of each row's leaves, the one that gives its answer most
        order = np.lexsort((-shares * tree.probabilities[leaves, view.answers[rows]], rows))
        main = order[np.diff(rows[order], prepend=-1) > 0]
    else:
        main = np.argsort(rows)
    leaves, is_shared = leaves[main], np.bincount(rows) > 1
    texts, branches = np.empty(len(view), object), _Branches(tree, view)
    by_leaf = np.argsort(leaves, kind="stable")
    for own in np.split(by_leaf, np.flatnonzero(np.diff(leaves[by_leaf])) + 1):
        conditions, sums = branches.premise(int(leaves[own[0]]))
        texts[own] = view.premises(conditions, own)
        if sums:
            texts[own] += " and " * bool(conditions) + " and ".join(sums)
    texts[is_shared] = "mainly " + texts[is_shared]
    return texts


def leaves_reached(tree: Tree, table: Table) -> tuple[Ints, Ints, Floats]:
    """A row, a leaf and a share for each part of a row that ends in a leaf."""
    cells, rows = hiding(tree.unseen, table), np.arange(len(table))
    parts = tree.nodes, tree.tests, tree.terms, tree.coefficients, tree.blend
    leaves = descend(descent_of(*parts, table.n_dense), cells, rows)
    whole, shared = rows[leaves != UNKNOWN], rows[leaves == UNKNOWN]
    found = [(whole, leaves[whole], np.ones(len(whole)))]
    for batch, matrix in leaf_shares(tree.nodes, tree.tests, cells, tree.blend, shared):
        found.append(
            (np.repeat(shared[batch], np.diff(matrix.indptr)), matrix.indices, matrix.data)
        )
    rows, leaves, shares = map(np.concatenate, zip(*found, strict=True))
    return rows, leaves, shares
