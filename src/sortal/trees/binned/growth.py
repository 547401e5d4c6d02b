"""Growing random trees: the Python that drives the kernel, and makes room for it."""

from collections.abc import Sequence

import numpy as np

from sortal.arrays import Floats, Ints, enlarged
from sortal.data.table import Table
from sortal.models.tree import Tree
from sortal.parallel import checkpoint
from sortal.trees.binned import steps
from sortal.trees.binned.bins import Bins
from sortal.trees.binned.state import ENTRY, KEYS, NODES, Limits, Scratch, Shoot, Work

_BINS_OF_A_SUM = 512


def grow_random(
    table: Table, bins: Bins, limits: Limits, bags: Sequence[Floats], seeds: Sequence[int]
) -> list[Tree]:
    """For each bag of weights, a tree of the rows that have some. All grow in the same arrays."""
    limits = limits._replace(n_terms=min(limits.n_terms, int(np.count_nonzero(bins.spreads))))
    scratch, counters = _scratch(table, bins, limits.n_terms), np.zeros(4, np.int64)
    work = _with_room(
        Work(limits, bins, scratch, _shoot(table.n_classes, limits.n_terms), counters)
    )
    shoots = []
    for bag, seed in zip(bags, seeds, strict=True):
        scratch.weights[:], scratch.random[0], counters[:] = bag, seed, 0
        while not steps.advance(work):
            checkpoint()
            work = _with_room(work)
        checkpoint()
        shoots.append(_cut_off(work.shoot, counters))
    return _trees(table, bins, shoots)


def _with_room(work: Work) -> Work:
    n_rows, counters = len(work.scratch.labels), work.counters
    n_nodes = counters[NODES] + max(n_rows // 6, min(n_rows, 2048)) + 2
    n_keys = counters[KEYS] + len(work.scratch.sides)
    shoot = Shoot._make(
        enlarged(array, n_nodes + n_keys * (name in ("keys", "branches")))
        for name, array in work.shoot._asdict().items()
    )
    return work._replace(shoot=shoot)


def _cut_off(shoot: Shoot, counters: Ints) -> dict[str, Ints]:
    """Copies of the parts that are filled, by their names in `Tree`."""
    n_nodes, _, n_tests, n_keys = counters.tolist()
    lengths = {"n_children": n_nodes, "gap_branch": n_nodes, "counts": n_nodes}
    lengths |= {"column": n_tests, "n_keys": n_tests, "scores": n_tests}
    lengths |= {"keys": n_keys, "branches": n_keys}
    if shoot.terms.shape[1]:
        lengths |= {"terms": n_tests, "coefficients": n_tests}
    return {name: getattr(shoot, name)[:length].copy() for name, length in lengths.items()}


def _trees(table: Table, bins: Bins, shoots: list[dict[str, Ints]]) -> list[Tree]:
    """Their largest arrays are parts of one, since fresh memory comes faster in large pieces."""
    counts = np.concatenate([shoot.pop("counts") for shoot in shoots])
    probabilities = counts / np.einsum("nc->n", counts)[:, None]
    trees, end, no_soft = [], 0, np.zeros((0, 2))
    for shoot in shoots:
        own = slice(end, end := end + len(shoot["n_children"]))
        trees.append(
            Tree(
                table.schema,
                n_tests=shoot["n_children"] >> 1,
                counts=counts[own],
                probabilities=probabilities[own],
                soft=no_soft,
                blend=False,
                unseen=bins.unseen,
                **shoot,
            )
        )
    return trees


def _scratch(table: Table, bins: Bins, n_terms: int) -> Scratch:
    room = max(int(np.diff(bins.first).max(initial=0)), _BINS_OF_A_SUM * (n_terms > 1)) + 1
    return Scratch(
        table.labels,
        weights=np.empty(len(table)),
        entries=np.empty(len(table), ENTRY),
        buffer=np.empty(len(table), ENTRY),
        columns=np.empty(len(bins.kinds), np.uint32),
        summable=np.empty(np.count_nonzero(bins.spreads), np.uint32),
        histogram=np.zeros((room, table.n_classes)),
        marks=np.zeros(room // 64 + 1, np.int64),
        occupied=np.empty((3, room), np.uint16),
        shares=np.empty(room),
        sides=np.empty(room, np.uint8),
        present=np.empty(table.n_classes, np.uint32),
        left=np.empty(table.n_classes),
        codes=np.empty(len(table), np.uint16),
        in_node=np.zeros(len(table), np.uint8),
        stamps=np.zeros(len(bins.zero_codes) + 1, np.uint8),
        found=np.empty(len(table) + 1, np.uint64),
        sums=np.empty(len(table)),
        lows=np.empty(_BINS_OF_A_SUM),
        highs=np.empty(_BINS_OF_A_SUM),
        terms=np.empty((2, n_terms), np.int32),
        coefficients=np.empty((2, n_terms)),
        random=np.empty(1, np.uint64),
    )


def _shoot(n_classes: int, n_terms: int) -> Shoot:
    """With no room yet."""
    whole, width = np.zeros(0, np.int32), n_terms * (n_terms > 1)
    return Shoot(
        segments=np.zeros((0, 3), np.int64),
        n_children=whole,
        gap_branch=whole,
        counts=np.zeros((0, n_classes)),
        column=whole,
        n_keys=whole,
        scores=np.zeros((0, 3)),
        terms=np.zeros((0, width), np.int32),
        coefficients=np.zeros((0, width)),
        keys=np.zeros(0),
        branches=whole,
    )
