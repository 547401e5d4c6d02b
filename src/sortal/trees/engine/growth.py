"""Growing a tree: the Python that drives the kernels, and makes room for them."""

from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints, enlarged, offsets, ranges
from sortal.data.table import Table
from sortal.models.routing import Nodes, Tests
from sortal.parallel import checkpoint
from sortal.tracing import tracer
from sortal.trees.draft import Draft
from sortal.trees.engine import state, steps
from sortal.trees.engine.placement import Placement
from sortal.trees.engine.recipe import SURROGATE, UNLIMITED, Recipe
from sortal.trees.engine.state import Lists, Sapling
from sortal.trees.engine.working import Working


def grow(
    table: Table, recipe: Recipe, *, scale: Floats | None = None, excluded: Ints | None = None
) -> Draft:
    """A tree grown on the rows that have weight.

    `scale` has a factor for each class's counts when splits are scored, and `excluded` lists
    columns that may not be tested.
    """
    write = tracer()
    growth = Growth(table, recipe, scale, excluded, traced=write is not None)
    growth.advance(UNLIMITED)
    draft = growth.draft()
    placement = Placement(table, growth.recipe)
    placement.move(draft.tests)
    if write is not None:
        many_levels = growth.work.rows.columns["many_levels"]
        working = Working(draft, growth.recipe, placement, scale, many_levels, write)
        working.show(growth.work.sapling.segments, growth.logs)
    return draft


class Growth:
    """A tree in the making, for a learner that chooses which nodes to split."""

    def __init__(
        self,
        table: Table,
        recipe: Recipe,
        scale: Floats | None = None,
        excluded: Ints | None = None,
        *,
        traced: bool = False,
    ) -> None:
        self._table = table
        self.recipe = recipe = recipe._replace(
            max_surrogates=min(recipe.max_surrogates, table.n_dense) * (recipe.gaps == SURROGATE),
            max_intervals=min(recipe.max_intervals, max(len(table), 2)),
        ).typed()
        # Counting and sorting need much room for a moment, so they come before the other arrays.
        counts, lists = table.class_weights(), state.sorted_lists(table, recipe)
        rows = state.training_rows(table, recipe, excluded, counts)
        width = state.most_branches(rows, recipe)
        self.work = state.Workspace(
            recipe,
            rows,
            state.sorted_block(table),
            lists,
            state.empty_tally(table, recipe, width, scale, traced),
            state.empty_scratch(table, recipe, width),
            state.seedling(counts, lists.entries.shape[1]),
        )
        self.logs: dict[int, Floats] = {}
        """What the search of each node recorded, if it is traced."""

    def advance(self, n_splits: int) -> None:
        """Make up to this many splits, and find the best split of each new node."""
        counters, status = self.work.sapling.counters[0], steps.PAUSED
        counters["splits_left"] = n_splits
        while status != steps.DONE:
            checkpoint()
            self._make_room()
            status = steps.advance(self.work)
            if status == steps.LISTS_FULL:
                self.work = self.work._replace(lists=_repacked(self.work.lists, self.work.sapling))
            elif status == steps.SEARCHED:
                self._read_log(int(counters["searched"]) - 1)

    def split(self, node: int) -> range:
        """Split one node, if it has a split, and return its children. `advance` comes first."""
        sapling = self.work.sapling
        if sapling.segments["outcome"][node] != state.OPEN:
            return range(0)
        frontier = sapling.frontier[: sapling.counters[0]["frontier"]]
        frontier[frontier == node], frontier[0] = frontier[0], node
        self.advance(1)
        nodes = self.work.sapling.nodes
        return range(nodes.first_child[node], nodes.first_child[node] + nodes.n_children[node])

    def draft(self) -> Draft:
        """The tree so far, with its thresholds at midpoints."""
        sapling, tests = self.work.sapling, self.work.sapling.tests
        n_nodes, n_tests = sapling.counters[0]["nodes"], sapling.counters[0]["tests"]
        n_keys = tests.start[n_tests]
        return Draft(
            self._table,
            Nodes._make(array[:n_nodes] for array in sapling.nodes),
            Tests(
                tests.column[:n_tests],
                tests.kind[:n_tests],
                tests.start[: n_tests + 1],
                tests.keys[:n_keys],
                tests.branches[:n_keys],
                tests.scores[:n_tests],
                tests.soft,
            ),
            blend=self.recipe.gaps != SURROGATE,
        )

    def _make_room(self) -> None:
        """A part at a time, so that the whole tree is never held twice."""
        counters, width = self.work.sapling.counters[0], len(self.work.tally.keys)
        per_node, n_open = self.recipe.max_surrogates + 1, counters["frontier"] + 512
        n_keys = self.work.sapling.tests.start[counters["tests"]] + per_node * width + 512
        n_nodes, n_tests = counters["nodes"] + width + 512, counters["tests"] + per_node + 256
        if len(self.work.sapling.segments) < n_nodes:
            self._keep(segments=enlarged(self.work.sapling.segments, n_nodes))
            self._keep(nodes=Nodes._make(enlarged(a, n_nodes) for a in self.work.sapling.nodes))
        self._keep(
            tests=state.with_room(self.work.sapling.tests, n_tests, n_keys),
            frontier=enlarged(self.work.sapling.frontier, n_open),
            priority=enlarged(self.work.sapling.priority, n_nodes),
        )

    def _keep(self, **parts: Any) -> None:
        self.work = self.work._replace(sapling=self.work.sapling._replace(**parts))

    def _read_log(self, node: int) -> None:
        tally = self.work.tally
        if (length := int(tally.log[0])) >= len(tally.log):
            self.work = self.work._replace(tally=tally._replace(log=np.zeros(2 * length)))
        else:
            self.logs[node] = tally.log[1 : length + 1].copy()
            tally.log[0] = 0


def _repacked(lists: Lists, sapling: Sapling) -> Lists:
    """Longer lists with only the frontier's segments, for when shared rows have filled them."""
    counters, segments = sapling.counters[0], sapling.segments
    live = sapling.frontier[: counters["frontier"]]
    lengths = segments["end"][live] - segments["start"][live]
    places, bounds = ranges(segments["start"][live], lengths), offsets(lengths)
    segments["start"][live], segments["end"][live] = bounds[:-1], bounds[1:]
    counters["entries"] = len(places)
    room = max(2 * (len(places) + counters["entries_wanted"]), len(lists.weights), 8192)
    entries, weights = np.empty((len(lists.entries), room), np.uint32), np.empty(room)
    entries[:, : len(places)] = lists.entries.take(places, axis=1)
    weights[: len(places)] = lists.weights[places]
    return lists._replace(entries=entries, weights=weights)
