"""The nodes that TREPAN grows, and the tree model that they become."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.distill.states import Grid, Masks
from sortal.distill.trepan.m_of_n import MofN
from sortal.models.model import Model, led_by
from sortal.models.prepared import prepared
from sortal.models.routing import GAIN, UNKNOWN
from sortal.models.rules import class_counts
from sortal.models.tree import Tree
from sortal.prepare.counting import Counts


@dataclass(eq=False)
class Node:
    rows: Ints
    """The training rows that reach it."""
    label: int
    probabilities: Floats
    """The mean of the source's."""
    infidelity: float = 0.0
    """The share of all rows, real or made up, that reach it and get another answer."""
    test: MofN | None = None
    gain: float = 0.0
    children: list["Node"] = field(default_factory=list)
    """For the rows that pass the test, and for the others."""


class _Split(NamedTuple):
    column: int
    keys: list[float]
    branches: list[int]
    gap_branch: int


def breadth_first(root: Node) -> list[Node]:
    nodes = [root]
    for node in nodes:
        nodes += node.children
    return nodes


def prune(root: Node, least_gain: float) -> None:
    """Make a leaf of each subtree whose tests do not each add more than this to the fidelity."""
    costs: dict[Node, float] = {}
    for node in reversed(breadth_first(root)):
        below = sum(costs[child] for child in node.children) + least_gain
        alike = {-1 if child.children else child.label for child in node.children}
        if len(alike) == 1 and -1 not in alike:
            node.label, node.test, node.children = alike.pop(), None, []
        elif below >= node.infidelity:
            node.test, node.children = None, []
        costs[node] = below if node.children else node.infidelity


def tree_model(root: Node, table: Table, grid: Grid) -> Model:
    """An ordinary tree, behind the step that counts each m-of-n test's conditions."""
    nodes = breadth_first(root)
    tests = [node.test for node in nodes if node.test]
    groups = [grid.conditions(test.masks) for test in tests if len(test.masks) > 1]
    step, counted = Counts(table.schema, tuple(groups)), iter(range(len(groups)))
    splits = [
        _Split(next(counted), [m - 1.0, np.inf], [1, 0], UNKNOWN)
        if len(masks) > 1
        else _plain_split(grid, masks, len(groups))
        for m, masks in tests
    ]
    is_split = np.array([node.test is not None for node in nodes])
    gap_branch, scores = np.full(len(nodes), UNKNOWN, np.int32), np.zeros((len(tests), 3))
    gap_branch[is_split] = [split.gap_branch for split in splits]
    scores[:, GAIN] = [node.gain for node in nodes if node.test]
    marked = table.with_unseen_marked().schema.columns
    unseen = [(at + len(groups), level) for at, c in enumerate(marked) for level in c.unseen]
    labels = np.array([node.label for node in nodes])
    tree = Tree(
        step.output,
        n_children=2 * is_split.astype(np.int32),
        n_tests=is_split.astype(np.int32),
        gap_branch=gap_branch,
        counts=np.array([class_counts(table, node.rows) for node in nodes]),
        probabilities=led_by(np.array([node.probabilities for node in nodes]), labels),
        column=np.array([split.column for split in splits], np.int32),
        n_keys=np.array([len(split.keys) for split in splits], np.int32),
        scores=scores,
        soft=np.empty((0, 2)),
        keys=np.array([key for split in splits for key in split.keys], np.float64),
        branches=np.array([branch for split in splits for branch in split.branches], np.int32),
        blend=False,
        unseen=np.array(unseen, np.int32).reshape(-1, 2),
    )
    return prepared(table.schema, [step] * bool(groups), tree)


def _plain_split(grid: Grid, masks: Masks, n_counts: int) -> _Split:
    """A test of one of the table's own columns, which come after the counts."""
    ((column, mask),) = masks.items()
    states = grid.columns[column]
    keys, branches = states.keys, 1 - mask[:-1].astype(int)
    if states.ordered:
        ends = np.flatnonzero(np.diff(branches))
        keys, branches = np.append(keys[ends], np.inf), np.append(branches[ends], branches[-1])
    gap_branch = 1 - int(mask[-1]) if states.has_gaps else UNKNOWN
    return _Split(column + n_counts, keys.tolist(), branches.tolist(), gap_branch)
