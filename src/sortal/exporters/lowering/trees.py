"""Trees: nested tests that find a row's leaf, and shares for a row that takes several branches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import add

import numpy as np

from sortal.exporters.expressions import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Arm,
    Case,
    Constant,
    Expr,
    Variable,
    any_of,
    case,
    is_constant,
    is_gap,
    lookup,
    times,
)
from sortal.exporters.lowering.kinds import probabilities
from sortal.exporters.lowering.rows import Levels, Row, within
from sortal.exporters.lowering.shares import leaning
from sortal.exporters.program import Program
from sortal.models import routing, tree_shape
from sortal.models.routing import UNKNOWN
from sortal.models.tree import Tree

_SHARED = Constant(0, "shared among the branches")
_DEEPEST_NESTED = 8
"""SQLite's parser has room for 12 cases within cases, and a condition may hold some.

In a deeper tree, each test's most nested branch runs on after the others, without nesting.
"""
_MOST_STAGES, _LONGEST_STRIDE = 150, 25
"""A level of shares is a stage in SQL, so a very deep tree works out several levels in one."""


@dataclass(frozen=True)
class _Test:
    goes: list[Expr]
    """For each branch, whether the test sends a row there."""
    known: Expr
    gap: Expr


@dataclass(frozen=True)
class _Split:
    goes: list[Expr]
    """For each branch, whether a row takes it alone, unless it is near a soft threshold."""
    blends: Expr
    """Whether a row goes down every branch, in proportion to their training weight."""
    soft: list[Arm] = field(default_factory=list)
    """Each side of a soft threshold, with the first branch's share of a row that lies there."""


@probabilities.of(Tree)
def _tree(tree: Tree, program: Program, row: Row) -> list[Expr]:
    row = Row(row)
    for column in np.unique(tree.unseen[:, 0]).tolist():
        unseen = tree.unseen[tree.unseen[:, 0] == column, 1].tolist()
        row[column] = row.levels(column).hiding(unseen)
    weights = np.cumsum(tree.counts, axis=1)[:, -1].tolist()  # added in the kernel's order
    parents = np.flatnonzero(tree.n_children).tolist()
    splits = {node: _split(tree, node, program, row, weights) for node in parents}
    (leaves, outcomes), depths = _numbered_leaves(tree), tree_shape.depths(tree)
    leaf = program.define("leaf", _nested(tree, splits, leaves, program, max(depths)))
    alone = [lookup(leaf, dict(enumerate(each, 1))) for each in zip(*outcomes, strict=True)]
    if all(split.blends is FALSE and not split.soft for split in splits.values()):
        return alone
    with program.only_if(is_shared := leaf.equals(_SHARED)):
        terms = _blended_terms(tree, splits, program, weights, depths)
        blended = program.sums("blended", tree.schema.class_names, terms)
    return [case([(is_shared, both)], one) for both, one in zip(blended, alone, strict=True)]


def _numbered_leaves(tree: Tree) -> tuple[dict[int, Constant], list[tuple[float, ...]]]:
    """Each leaf's number, from 1, and each number's probabilities. Equal leaves share one."""
    leaves, numbers = {}, dict[tuple[float, ...], Constant]()
    for node in (node for node in tree_shape.depth_first(tree) if not tree.n_children[node]):
        shares = tree.probabilities[node]
        if (key := tuple(shares.tolist())) not in numbers:
            numbers[key] = Constant(len(numbers) + 1, leaning(tree.schema.class_names, shares))
        leaves[node] = numbers[key]
    return leaves, list(numbers)


def _split(tree: Tree, node: int, program: Program, row: Row, weights: list[float]) -> _Split:
    first, children = int(tree.nodes.first_test[node]), tree_shape.children(tree, node)
    branches, gap_branch = range(len(children)), int(tree.gap_branch[node])
    steps: list[tuple[Expr, list[Expr]]] = []
    for index in range(first, first + tree.n_tests[node]):
        test = _test(tree, index, len(children), program, row)
        steps.append((test.known, test.goes))
        if gap_branch != UNKNOWN:
            steps.append((test.gap, [TRUE if at == gap_branch else FALSE for at in branches]))
    # A number is known or a gap, so with a branch for gaps nothing is left.
    settled = gap_branch != UNKNOWN and not tree.schema.levelled[tree.column[first]]
    steps = steps[:2] if settled else steps
    unplaced = FALSE if settled else ~any_of(condition for condition, _ in steps)
    blends = tree.blend and weights[node] > 0
    heaviest = UNKNOWN if blends else routing.heaviest_child(tree.nodes, node) - children[0]
    goes = []
    for at in branches:
        if settled or tree.n_tests[node] == 1:
            ways = [steps[0][1][at], *(gap & taken[at] for gap, taken in steps[1:])]
            goes.append(any_of([*ways, unplaced if at == heaviest else FALSE]))
        else:
            arms = [(condition, taken[at]) for condition, taken in steps]
            goes.append(case(arms, TRUE if at == heaviest else FALSE))
    return _Split(goes, unplaced if blends else FALSE, _soft_arms(tree, first, row))


def _test(tree: Tree, index: int, n_branches: int, program: Program, row: Row) -> _Test:
    span = slice(*tree.tests.start[index : index + 2])
    keys, branches = tree.keys[span].tolist(), tree.branches[span].tolist()
    value = row[tree.column[index]]
    if terms := tree_shape.summed(tree, index):
        value = reduce(add, (coefficient * row.number(column) for column, coefficient in terms))
    if isinstance(value, Levels):
        if tree.tests.kind[index] == routing.NOMINAL:
            placed = dict(zip(map(int, keys), branches, strict=True))
        else:
            placed = {c: branches[np.searchsorted(keys[:-1], c)] for c in value.keys}
        codes = defaultdict(list)
        for code, branch in placed.items():
            codes[branch].append(code)
        goes = [value.among(codes[at]) for at in range(n_branches)]
        return _Test(goes, value.among(placed), value.gap)
    intervals = defaultdict(list)
    for low, high, branch in zip([None, *keys[:-1]], [*keys[:-1], None], branches, strict=True):
        intervals[branch].append(within(value, low, high))
    return _Test([any_of(intervals[at]) for at in range(n_branches)], ~is_gap(value), is_gap(value))


def _soft_arms(tree: Tree, test: int, row: Row) -> list[Arm]:
    if (zone := tree_shape.soft_zone(tree, test)) is None:
        return []
    (low, cut, high), value, arms = zone, row.number(tree.column[test]), []

    def nearness(edge: float) -> Expr:
        return 0.5 * (value / 2.0 - edge / 2) / (cut / 2 - edge / 2)

    if low < cut:
        below = value <= cut if cut < high else value < high
        arms.append(Arm((value > low) & below, 1.0 - nearness(low)))
    if cut < high:
        arms.append(Arm((value > cut) & (value < high), nearness(high)))
    return arms


def _nested(
    tree: Tree, splits: dict[int, _Split], leaves: dict[int, Constant], program: Program, depth: int
) -> Expr:
    """Built from the leaves up. A subtree's arms are held last first, to be added to cheaply."""
    built: dict[int, tuple[list[Arm], Expr]] = {node: ([], leaf) for node, leaf in leaves.items()}
    nesting, is_deep = dict.fromkeys(leaves, 0), depth > _DEEPEST_NESTED

    def finished(node: int) -> Expr:
        arms, otherwise = built.pop(node)
        return Case(tuple(reversed(arms)), otherwise) if arms else otherwise

    for node, split in reversed(splits.items()):
        children = tree_shape.children(tree, node)
        last = max(reversed(children), key=nesting.__getitem__) if is_deep else children[-1]
        arms = [Arm(any_of([split.blends, *(arm.condition for arm in split.soft)]), _SHARED)]
        for child, goes in zip(children, split.goes, strict=True):
            if child != last:
                arms.append(Arm(goes, finished(child)))
        if is_deep:
            later, otherwise = built.pop(last)
        elif split.blends is FALSE or split.soft:
            later, otherwise = [], finished(last)
        else:  # every branch shows its condition
            later, otherwise, arms = [Arm(split.goes[-1], finished(last))], _SHARED, arms[1:]
        later += (arm for arm in reversed(arms) if arm.condition is not FALSE)
        built[node] = later, otherwise
        nesting[node] = max(1, *(nesting[child] + (child != last) for child in children))
        if nesting[node] > _DEEPEST_NESTED:
            built[node] = [], program.define(f"leaf_below_{node}", finished(node))
            nesting[node] = 0
    return finished(0)


def _blended_terms(
    tree: Tree, splits: dict[int, _Split], program: Program, weights: list[float], depths: list[int]
) -> Iterator[list[Expr]]:
    """Each leaf's probabilities times its share of the row, in the order that `predict` adds."""
    stride = min(max(depths) // _MOST_STAGES + 1, _LONGEST_STRIDE)
    shares: dict[int, Expr] = {0: ONE}
    for node in tree_shape.depth_first(tree, last_first=True):
        share = shares.pop(node)
        if node not in splits:
            if np.count_nonzero(tree.probabilities[node]) > 1:
                share = program.define(f"share_{node}", share)
            yield [times(p, share) for p in tree.probabilities[node].tolist()]
            continue
        if depths[node] % stride == 0:
            share = program.define(f"share_{node}", share)
        for at, child in enumerate(tree_shape.children(tree, node)):
            shares[child] = _passed_on(share, splits[node], at, weights[node], weights[child])


def _passed_on(share: Expr, split: _Split, branch: int, whole: float, part: float) -> Expr:
    if is_constant(share, 0):
        return ZERO
    soft = [(near, 1.0 - first if branch else first) for near, first in split.soft]
    goes = split.goes[branch]
    if isinstance(share, Constant | Variable):
        arms = [(near, share * factor) for near, factor in soft]
        blended = [(split.blends, share / whole * part)] if part else []
        return case([*arms, (goes, share), *blended], 0.0)
    # The same arithmetic, with the share written once.
    divisor = case([(split.blends, whole)], 1.0)
    return share / divisor * case([*soft, (goes, 1.0), (split.blends, part)], 0.0)
