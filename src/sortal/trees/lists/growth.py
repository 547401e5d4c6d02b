"""Growing a tree a level at a time, on one shard or on many."""

import heapq
from contextlib import suppress

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.source import Source
from sortal.display import bytes_text, counted
from sortal.errors import notice
from sortal.parallel import Cluster, WorkerLostError
from sortal.tracing import say, tracing
from sortal.trees.draft import Draft, unseen_levels
from sortal.trees.engine.recipe import Recipe
from sortal.trees.engine.state import OPEN
from sortal.trees.engine.steps import early_outcome
from sortal.trees.lists import subtrees
from sortal.trees.lists.budget import MAX_LEAVES
from sortal.trees.lists.choice import Chooser, rowless
from sortal.trees.lists.crew import Crew, Plan
from sortal.trees.lists.crown import Node, grafted, nodes_of, tests_of
from sortal.trees.lists.shards import Layout, Marks, Shard, Splits, packed, unpacked
from sortal.trees.pruning.bottom_up import prune_mdl

MAX_LOSSES = 5
"""A worker that is killed for its memory would be killed again without end."""
_SUBTREES_PER_WORKER = 4
_SAMPLE, _QUANTILES = 50_000, 256


def grow_from_lists(plan: Plan, recipe: Recipe, prune: bool, cluster: Cluster | None) -> Draft:
    """The tree that the in-memory engine would grow, with MDL pruning if `prune`."""
    growth = _Growth(plan, recipe, prune)
    for _ in range(MAX_LOSSES):
        with suppress(WorkerLostError):
            return growth.resume(Crew(cluster))
        notice("A worker was lost. The others are rebuilding its lists; the tree is unchanged.")
    return growth.resume(Crew(cluster))


class _Growth:
    """What the client keeps: the crown and how it was grown, which outlive any shard."""

    def __init__(self, plan: Plan, recipe: Recipe, prune: bool) -> None:
        source, self._plan, self._recipe, self._prune = plan.source, plan, recipe, prune
        self._chooser = Chooser(source.schema, recipe)
        self._kinds = self._chooser.columns["kind"]
        self._windows = plan.kind.windows(source.n_rows, plan.budget)
        self._crown = [Node(source.class_weights(), source.n_rows, depth=0)]
        self._leaves = [0] if self._may_split(self._crown[0]) else []
        self._small: list[int] = []
        self._history: list[tuple[Splits, Ints]] = []

    def resume(self, crew: Crew) -> Draft:
        with crew.working(self._plan):
            if self._leaves:
                self._load(crew)
                for splits, children in self._history:
                    self._route(crew, splits, children)
                while self._leaves:
                    self._split_level(crew)
                crew.all(self._plan.kind.clear)
            return self._finish(crew)

    def _load(self, crew: Crew) -> None:
        bounds = _bounds(crew, self._plan.source)
        crew.each(Shard.load, [(Layout(shard, crew.size, bounds),) for shard in range(crew.size)])
        lists = counted(len(self._kinds), "attribute list")
        spread = f", over {counted(crew.size, 'worker')}" * (crew.size > 1)
        _report(
            crew, f"Wrote and sorted {lists} of {counted(self._crown[0].n_rows, 'row')}{spread}"
        )

    def _may_split(self, node: Node) -> bool:
        return early_outcome(self._recipe, node.counts, node.depth) == OPEN

    def _split_level(self, crew: Crew) -> None:
        leaves = [self._crown[index] for index in self._leaves]
        self._search(crew, leaves)
        has_split = np.array([leaf.split is not None for leaf in leaves])
        slots = np.where(has_split, np.cumsum(has_split) - 1, -1)
        light = np.array([leaf.split.light for leaf in leaves if leaf.split], np.int64)
        splits = Splits(slots, tests_of(leaves, self._kinds), light)
        marks = self._mark(crew, splits, self._windows[0])
        children = self._add_children(leaves, splits, marks, crew.size)
        self._history.append((splits, children))
        if self._leaves:
            self._route(crew, splits, children, marks)
        rows = counted(sum(leaf.n_rows for leaf in leaves), "row")
        passes = f", routed in {len(self._windows)} passes" * (len(self._windows) > 1)
        made = f"{len(light):,} of {counted(len(leaves), 'node')} split"
        _report(crew, f"Level {leaves[0].depth + 1}: {made}, {rows}{passes}")

    def _search(self, crew: Crew, leaves: list[Node]) -> None:
        """All at once, unless columns of very many levels make the counts too large for that."""
        cells = self._chooser.cells_per_leaf * crew.size
        at_once = max(self._plan.budget.count_cells // cells, 1)
        for first in range(0, len(leaves), at_once):
            group, slot_of = leaves[first : first + at_once], np.full(len(leaves), -1)
            slot_of[first : first + at_once] = np.arange(len(group))
            counts = np.array([leaf.counts for leaf in group])
            found = self._chooser.splits(crew, slot_of, counts, group[0].depth)
            for leaf, split in zip(group, found, strict=True):
                leaf.split = split

    def _mark(self, crew: Crew, splits: Splits, window: range) -> Marks:
        parts = crew.all(Shard.mark, splits, window)
        if len(parts) == 1:
            return parts[0]
        routing = unpacked(parts[0].routing).copy()
        for part in parts[1:]:
            routing |= unpacked(part.routing)
        counts, sizes = [part.counts for part in parts], [part.sizes for part in parts]
        return Marks(packed(routing), np.sum(counts, axis=0), np.sum(sizes, axis=0))

    def _add_children(self, leaves: list[Node], splits: Splits, marks: Marks, size: int) -> Ints:
        """Begin the next level, and return each old leaf's heavy and light child in it, or -1."""
        most_rows, self._leaves = self._plan.budget.subtree_rows, []
        if size > 1:  # several for each worker, so that all end at about the same time
            n_subtrees = min(_SUBTREES_PER_WORKER * size, MAX_LEAVES)
            most_rows = min(most_rows, self._crown[0].n_rows // n_subtrees)
        children = np.full((len(leaves), 2), -1)
        for leaf in np.flatnonzero(splits.slots >= 0).tolist():
            parent, slot = leaves[leaf], splits.slots[leaf]
            parent.first_child = len(self._crown)
            for branch in range(2):
                n_rows = int(marks.sizes[slot, branch])
                child = Node(marks.counts[slot, branch], n_rows, parent.depth + 1)
                if self._may_split(child) and n_rows <= most_rows:
                    self._small.append(len(self._crown))
                elif self._may_split(child):
                    children[leaf, int(branch == splits.light[slot])] = len(self._leaves)
                    self._leaves.append(len(self._crown))
                self._crown.append(child)
        return children

    def _route(
        self, crew: Crew, splits: Splits, children: Ints, first: Marks | None = None
    ) -> None:
        for window in self._windows:
            marks = first if first and not window.start else self._mark(crew, splits, window)
            crew.all(self._plan.kind.divide, marks.routing, window, children)

    def _finish(self, crew: Crew) -> Draft:
        nodes, tests = nodes_of(self._crown), tests_of(self._crown, self._kinds)
        many_levels = self._chooser.columns["many_levels"]
        settings = subtrees.Settings(self._recipe, many_levels, self._prune)
        shares = _evenly({index: self._crown[index] for index in self._small}, crew.size)
        parts = crew.each(subtrees.finish, [(nodes, tests, share, settings) for share in shares])
        grown = dict(sorted(pair for part in parts for pair in part.items()))
        rows = counted(sum(self._crown[index].n_rows for index in grown), "row")
        _report(crew, f"Finished in memory: {counted(len(grown), 'subtree')}, {rows}")
        whole = grafted((nodes, tests), {index: (s.nodes, s.tests) for index, s in grown.items()})
        draft = Draft(rowless(self._plan.source.schema), *whole, blend=False)
        draft.unseen = unseen_levels(self._plan.source.schema)
        if self._prune:
            n_tests = np.bincount(tests.column, minlength=len(self._kinds))
            n_tests += sum(subtree.n_tests for subtree in grown.values())
            with tracing(None):  # which would name nodes that no line above has shown
                prune_mdl(draft, n_tests)
            kept = np.count_nonzero(draft.nodes.n_children[draft.reachable()])
            _report(crew, f"MDL pruning kept {kept:,} of {counted(n_tests.sum(), 'split')}")
        return draft


def _bounds(crew: Crew, source: Source) -> Floats:
    """Ranges of about equal size, from quantiles of the first rows of each worker's share."""
    bounds = np.full((len(source.schema.columns), crew.size + 1), np.inf)
    bounds[:, 0] = -np.inf
    if crew.size > 1:
        found = crew.each(_quantiles, [(shard, crew.size) for shard in range(crew.size)])
        for column, values in enumerate(np.sort(np.hstack(found))):
            if n_known := np.count_nonzero(~np.isnan(values)):
                bounds[column, 1:-1] = values[np.arange(1, crew.size) * n_known // crew.size]
    return bounds


def _quantiles(shard: Shard, index: int, n_shards: int) -> Floats:
    shares = shard.source.shares(n_shards)
    table = next(shares[index % len(shares)].tables())
    sample = np.sort(table.dense[:, :: len(table) // _SAMPLE + 1])
    return sample[:, np.arange(_QUANTILES) * sample.shape[1] // _QUANTILES]


def _evenly(nodes: dict[int, Node], n_shares: int) -> list[dict[int, Node]]:
    """The largest first, each to the share that has the fewest rows so far."""
    shares: list[dict[int, Node]] = [{} for _ in range(n_shares)]
    loads = [(0, share) for share in range(n_shares)]
    for index, node in sorted(nodes.items(), key=lambda pair: -pair[1].n_rows):
        n_rows, share = loads[0]
        shares[share][index] = node
        heapq.heapreplace(loads, (n_rows + node.n_rows, share))
    return shares


def _report(crew: Crew, progress: str) -> None:
    exchanged = f"; {bytes_text(crew.exchanged)} exchanged" if crew.exchanged else ""
    say(f"{progress}{exchanged}.")
    crew.exchanged = 0
