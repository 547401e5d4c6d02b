"""A tree as indented text."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Column, Kind, Schema
from sortal.display import amount, counted, printable
from sortal.models.condition import Condition
from sortal.models.model import best_class
from sortal.models.routing import NOMINAL, Nodes, Tests
from sortal.models.tree_shape import soft_zone, summed

if TYPE_CHECKING:
    from sortal.models.tree import Tree

NEVER_SEEN = "never seen, so treated as a gap"

_MAX_INDENT = 40
_MAX_EMPTY = 20


def branch_conditions(
    schema: Schema, column: int, keys: Floats, branches: Ints
) -> dict[int, Condition]:
    """The condition under which a test sends a row down each branch that it uses."""
    kind, n_levels = schema.columns[column].kind, len(schema.columns[column].levels)
    if kind not in (Kind.NOMINAL, Kind.ORDINAL):
        bounds = [None, *keys[:-1].tolist(), None]
        return {int(b): Condition(column, bounds[i], bounds[i + 1]) for i, b in enumerate(branches)}
    if kind is Kind.ORDINAL:
        codes = np.arange(n_levels, dtype=np.float64)
        keys, branches = codes, branches[np.searchsorted(keys[:-1], codes)]
    levels = defaultdict(list)
    for key, branch in zip(keys.tolist(), branches.tolist(), strict=True):
        levels[branch].append(int(key))
    return {branch: Condition(column, levels=tuple(taken)) for branch, taken in levels.items()}


def conditions_of(schema: Schema, tests: Tests, test: int) -> dict[int, Condition]:
    keys = slice(tests.start[test], tests.start[test + 1])
    return branch_conditions(
        schema, int(tests.column[test]), tests.keys[keys], tests.branches[keys]
    )


def child_conditions(schema: Schema, nodes: Nodes, tests: Tests, node: int) -> dict[int, Condition]:
    """The condition that leads from a node to each of its children."""
    test, first = nodes.first_test[node], int(nodes.first_child[node])
    by_branch = conditions_of(schema, tests, test)
    if (branch := int(nodes.gap_branch[node])) >= 0:
        known = by_branch.get(branch, Condition(int(tests.column[test]), levels=()))
        by_branch[branch] = replace(known, gap=True)
    return {first + branch: by_branch[branch] for branch in sorted(by_branch)}


class Branch(NamedTuple):
    child: int
    text: str
    """The condition that leads to the child."""
    is_dead: bool
    """Whether it is for levels that training never saw, which are treated as gaps."""


class Branches:
    """Each node's branches, as they are shown."""

    def __init__(self, tree: "Tree") -> None:
        self._tree, self._unseen = tree, set(map(tuple, tree.unseen.tolist()))
        self.weights: Floats = tree.counts.sum(axis=1)
        """The training weight of each node."""

    def of(self, node: int) -> list[Branch]:
        tree, branches = self._tree, []
        for child, condition in _shown_children(tree, self.weights, node).items():
            pairs = {(condition.column, level) for level in condition.levels or ()}
            text = _test_text(tree, node, condition) + _softness(tree, node)
            branches.append(Branch(child, text, bool(pairs) and pairs <= self._unseen))
        return branches


def support_text(counts: Floats, answer: int | None = None) -> str:
    """A node's training rows, and how many of them an answer there gets wrong."""
    weight = float(counts.sum())
    wrong = 0.0 if answer is None else weight - float(counts[answer])
    return counted(weight, "row") + f", {amount(wrong)} wrong" * (wrong > 1e-9)


def tree_summary(tree: "Tree") -> str:
    size = f"{counted(tree.size, *tree.unit)}, from {counted(tree.counts[0].sum(), 'row')}."
    return f"{size} {gap_rule(tree)}".rstrip()


def tree_text(tree: "Tree", costs: Floats | None) -> str:
    labels, branches = best_class(tree.probabilities, costs), Branches(tree)

    def leaf(node: int) -> str:
        name = printable(tree.schema.class_names[labels[node]])
        return f"{name} ({support_text(tree.counts[node], labels[node])})"

    lines = [] if tree.n_children[0] else [f"always {leaf(0)}"]
    waiting = [(Branch(0, "", False), -1)]
    while waiting:
        (node, text, is_dead), depth = waiting.pop()
        if node:
            line = _indent(depth) + text
            if is_dead:
                line += f": {NEVER_SEEN}"
            elif not tree.n_children[node]:
                line += f": {leaf(node)}"
            lines.append(line)
        if tree.n_children[node]:
            waiting += [(branch, depth + 1) for branch in reversed(branches.of(node))]
    return "\n".join([*lines, "", tree_summary(tree)])


def _shown_children(tree: "Tree", weights: Floats, node: int) -> dict[int, Condition]:
    """Many empty leaves, which all answer alike, are one last branch that names no level."""
    nodes, tests, test = tree.nodes, tree.tests, tree.nodes.first_test[node]
    first, keys = int(nodes.first_child[node]), slice(tests.start[test], tests.start[test + 1])
    empty = weights[first + tests.branches[keys]] == 0
    if empty.sum() <= _MAX_EMPTY or tests.kind[test] != NOMINAL:
        return child_conditions(tree.schema, nodes, tests, node)
    column, branches = int(tests.column[test]), tests.branches[keys]
    shown = branch_conditions(tree.schema, column, tests.keys[keys][~empty], branches[~empty])
    if (gaps := int(nodes.gap_branch[node])) >= 0:
        shown[gaps] = replace(shown.get(gaps, Condition(column, levels=())), gap=True)
    shown[int(branches[empty][0])] = Condition(column, levels=())
    return {first + branch: condition for branch, condition in shown.items()}


def _indent(depth: int) -> str:
    """Past a depth that no screen shows, a number keeps the text linear in the tree's size."""
    return "|   " * min(depth, _MAX_INDENT) + f"[depth {depth}] " * (depth > _MAX_INDENT)


def _test_text(tree: "Tree", node: int, condition: Condition) -> str:
    test = tree.nodes.first_test[node]
    if condition.levels == () and not condition.gap:
        return f"{tree.schema.columns[condition.column].title} is any other level"
    if not (terms := summed(tree, test)):
        return condition.text(tree.schema)
    name = " ".join(f"{factor:+.6g} * {tree.schema.columns[i].title}" for i, factor in terms)
    return text_about(Column(name), condition, tree.schema)


def text_about(column: Column, condition: Condition, schema: Schema) -> str:
    """A condition's text, with a column that the schema lacks in place of its own."""
    return replace(condition, column=0).text(replace(schema, columns=(column,)))


def _softness(tree: "Tree", node: int) -> str:
    if (zone := soft_zone(tree, test := tree.nodes.first_test[node])) is None:
        return ""
    low, _, high = map(tree.schema.columns[tree.column[test]].show, zone)
    return f" [soft from {low} to {high}]"


def gap_rule(tree: "Tree") -> str:
    if not tree.n_children[0]:
        return ""
    gap = "Any other gap" if (tree.gap_branch >= 0).any() else "A gap"
    if tree.blend:
        return f"{gap} goes down every branch, in proportion."
    surrogates = "follows a surrogate split, or else " * bool((tree.n_tests > 1).any())
    return f"{gap} {surrogates}takes the largest branch."
