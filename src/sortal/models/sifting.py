"""The quick way through a forest's trees, for a table of middling length.

The rows go down together, a node at a time, as they did when the tree grew. This reads a tree's own
fields, since preparing each tree for `descent` would take longer than the sifting.
"""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.table import Cells, Table
from sortal.jit import lean_kernel, subkernel
from sortal.models.routing import NOMINAL, NUMERIC, UNKNOWN, cell, total
from sortal.models.tree import Tree, column_kinds, hiding
from sortal.references import by_reference

_NODES_A_ROW = 50
"""Every node is looked at, so with more of them than this, each row had better go alone."""
_LEAST_ROWS, _MOST_ROWS = 8, 25_000
"""In a longer table, a node's rows lie too far apart for the processor's cache."""


class _Sifting(NamedTuple):
    n_children: Ints
    gap_branch: Ints
    counts: Floats
    column: Ints
    n_keys: Ints
    keys: Floats
    branches: Ints
    kinds: Ints
    cells: Cells
    rows: Ints
    segments: Ints
    """Where each node's rows start and end."""
    buffer: Ints
    values: Floats
    """A sparse column's, by row."""
    sides: Ints
    """The branch of each level at the node in hand, or UNKNOWN."""
    ballots: Floats
    votes: Floats


class Sieve:
    """Sends a table's rows down one tree after another. Each thread needs its own."""

    def __init__(self, table: Table) -> None:
        self._table, self._kinds = table, column_kinds(table.schema)
        self._unseen, self._cells = b"", table.cells
        nominal = np.flatnonzero(self._kinds == NOMINAL).tolist()
        n_levels = max((len(table.schema.columns[index].levels) for index in nominal), default=0)
        buffer, sides = np.empty(len(table), np.uint32), np.full(n_levels, UNKNOWN, np.int8)
        self._scratch: tuple[Ints, Floats, Ints] = buffer, np.empty(len(table)), sides

    def add(self, tree: Tree, ballots: Floats, rows: Ints, votes: Floats) -> bool:
        """Add to each row's `votes` the `ballots` of its leaf, if every split has two branches."""
        if (unseen := tree.unseen.tobytes()) != self._unseen:
            self._unseen, self._cells = unseen, hiding(tree.unseen, self._table)
        nodes = tree.n_children, tree.gap_branch, tree.counts
        tests = tree.column, tree.n_keys, tree.keys, tree.branches, self._kinds
        places = rows.astype(np.uint32), np.empty((len(tree.counts), 2), np.int64)
        return _sift(
            _Sifting(*nodes, *tests, self._cells, *places, *self._scratch, frozen(ballots), votes)
        )


def is_worth_sifting(tree: Tree, table: Table, rows: Ints) -> bool:
    """Whether the sizes suit, and a row would meet one hard test of one column at each node."""
    if not _LEAST_ROWS <= len(rows) <= len(table) <= _MOST_ROWS:
        return False
    if tree.blend or len(tree.soft) or tree.terms is not None:
        return False
    return 2 * len(tree.column) + 1 == len(tree.counts) <= _NODES_A_ROW * len(rows)


@lean_kernel
def _sift(whole: _Sifting) -> bool:
    work, is_plain = by_reference(whole), True
    for node in range(len(work.n_children)):
        is_plain &= work.n_children[node] | 2 == 2
    if not is_plain:
        return False
    segments, votes, test, key = work.segments, work.votes, 0, 0
    segments[0, 0], segments[0, 1] = 0, len(work.rows)
    for node in range(len(segments)):
        start, end = segments[node, 0], segments[node, 1]
        rows = work.rows[start:end]
        if work.n_children[node]:
            child, middle = 2 * test + 1, start
            if end > start:
                middle += _partition(work, rows, node, test, key)
            segments[child, 0], segments[child, 1] = start, middle
            segments[child + 1, 0], segments[child + 1, 1] = middle, end
            test, key = test + 1, key + work.n_keys[test]
        elif end > start:
            for label in range(votes.shape[1]):
                ballot = work.ballots[node, label]
                if ballot:
                    for place in range(len(rows)):
                        votes[rows[place], label] += ballot
    return True


@subkernel
def _partition(work: _Sifting, rows: Ints, node: int, test: int, key: int) -> int:
    """Move the rows of the first branch to the front, and return how many there are."""
    column, values, sides, buffer = work.column[test], work.values, work.sides, work.buffer
    if column < len(work.cells.dense):
        values = work.cells.dense[column]
    else:
        for place in range(len(rows)):
            work.values[rows[place]] = cell(work.cells, column, int(np.int64(rows[place])))
    kind, end, n_right = work.kinds[column], key + work.n_keys[test], np.uint64(0)
    cut, is_cut = work.keys[key], end == key + 2 and work.branches[key] < work.branches[key + 1]
    least = np.inf if kind == NOMINAL or not is_cut else -np.inf if kind == NUMERIC else 0.0
    n_levels = len(sides) if kind == NOMINAL else 0
    for place in range(key, end if n_levels else key):
        sides[int(work.keys[place])] = work.branches[place]
    for place in range(len(rows)):
        row = rows[place]
        value, side = values[row], UNKNOWN
        if value >= least:
            side = value > cut
        else:
            if 0 <= value < n_levels:
                side = sides[np.uint64(np.int64(value))]
            if side == UNKNOWN:
                side = _side_of(work, node, test, key, value)
        # Writing to both sides costs less than guessing which.
        rows[np.uint64(place) - n_right] = buffer[n_right] = row
        n_right += np.uint64(side)
    for place in range(key, end if n_levels else key):
        sides[int(work.keys[place])] = UNKNOWN
    rest = rows[len(rows) - np.int64(n_right) :]
    for place in range(len(rest)):
        rest[place] = buffer[place]
    return len(rows) - len(rest)


@subkernel
def _side_of(work: _Sifting, node: int, test: int, key: int, value: float) -> int:
    """For a gap, a level that the node does not list, or a test that is not one cut."""
    kind = work.kinds[work.column[test]]
    if np.isnan(value):
        if work.gap_branch[node] != UNKNOWN:
            return int(work.gap_branch[node])
    elif kind == NUMERIC or (kind != NOMINAL and value >= 0):
        last = key + work.n_keys[test] - 1
        while key < last and work.keys[key] < value:
            key += 1
        return int(work.branches[key])
    return int(total(work.counts[2 * test + 2]) > total(work.counts[2 * test + 1]) * (1 + 1e-12))
