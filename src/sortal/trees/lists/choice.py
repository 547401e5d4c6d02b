"""From the shards' counts and cuts to each leaf's split, by the in-memory engine's own rules."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.schema import Schema
from sortal.data.table import Table
from sortal.models.routing import NOMINAL
from sortal.trees.engine import state
from sortal.trees.engine.growth import Growth
from sortal.trees.engine.recipe import Recipe
from sortal.trees.engine.search import choose_best
from sortal.trees.engine.thresholds import midpoint
from sortal.trees.lists import kernels
from sortal.trees.lists.crew import Crew
from sortal.trees.lists.shards import Census, Shard, Start


class Split(NamedTuple):
    column: int
    gain: float
    keys: Floats
    branches: Ints
    light: int


def rowless(schema: Schema) -> Table:
    return Table.of(schema, np.empty((len(schema.columns), 0)))


class Chooser:
    def __init__(self, schema: Schema, recipe: Recipe) -> None:
        self._work = Growth(rowless(schema), recipe).work
        self.columns = columns = self._work.rows.columns
        nominal = columns["kind"] == NOMINAL
        self._sorted: list[int] = np.flatnonzero(~nominal).tolist()
        n_counts = int(columns["n_levels"][nominal].sum()) + 4 * len(columns)
        self.cells_per_leaf = n_counts * len(schema.classes) + 12 * len(self._sorted)

    def splits(self, crew: Crew, slot_of: Ints, counts: Floats, depth: int) -> list[Split | None]:
        """The best split of each leaf that has a slot, given their class counts."""
        censuses = list(zip(*crew.all(Shard.census, slot_of), strict=True))
        gaps = [np.sum([part.gaps for part in parts], axis=0) for parts in censuses]
        by_level = [np.sum([part.values for part in parts], axis=0) for parts in censuses]
        recipe = self._work.recipe
        least = np.maximum(recipe.min_leaf, 1e-12 * counts.sum(axis=1))
        if not depth:
            self.columns["many_levels"] = False
            state.mark_many_levels(self.columns, recipe, counts.sum(), lambda c: by_level[c][0])
        starts: list[dict[int, Start]] = [{} for _ in range(crew.size)]
        for column in self._sorted:
            order = _shards_by_range(column, crew.size)
            ranges = [censuses[column][shard] for shard in order]
            known = np.maximum(counts - gaps[column], 0)
            for shard, start in zip(order, _starts(ranges, known, least), strict=True):
                starts[shard][column] = start
        scans = crew.each(Shard.scan, [(slot_of, own, recipe.tolerance) for own in starts])
        cuts = {column: self._best_cuts(column, scans) for column in self._sorted}

        def best_on(column: int, slot: int) -> Split | None:
            if column in cuts:
                return _by_cut(column, cuts[column][slot], gaps[column][slot])
            return self._by_subset(column, by_level[column][slot], gaps[column][slot], least[slot])

        columns = range(len(self.columns))
        return [self._choose(best_on(c, slot) for c in columns) for slot in range(len(counts))]

    def _best_cuts(self, column: int, scans: list[dict[int, Ints]]) -> Ints:
        """As in one scan of the whole list, a later cut has to be clearly better."""
        best, *later = (scans[shard][column] for shard in _shards_by_range(column, len(scans)))
        for cuts in later:
            best = np.where(cuts["gain"] > best["gain"] + self._work.recipe.tolerance, cuts, best)
        return best

    def _by_subset(self, column: int, by_level: Floats, gaps: Floats, least: float) -> Split | None:
        if len(levels := np.flatnonzero(by_level.any(axis=1))) < 2:
            return None
        tally, by_level = self._work.tally, frozen(by_level[levels])
        tally.gap[:] = gaps
        gain, _, n_keys = kernels.best_subset(self._work, by_level, least)
        if not n_keys:
            return None
        branches = tally.branches[:n_keys].copy()
        sizes = np.bincount(branches, by_level.sum(axis=1), 2)
        return Split(column, gain, levels.astype(np.float64), branches, _light(*sizes))

    def _choose(self, by_column: Iterable[Split | None]) -> Split | None:
        work, splits = self._work, [split for split in by_column if split is not None]
        candidates = work.scratch.candidates[: len(splits)]
        candidates["column"] = [split.column for split in splits]
        candidates["gain"] = [split.gain for split in splits]
        candidates["n_keys"] = [len(split.keys) for split in splits]
        chosen = choose_best(work.recipe, work.rows, work.tally, candidates)
        if chosen < 0 or splits[chosen].gain < work.recipe.min_gain - work.recipe.tolerance:
            return None
        return splits[chosen]


def _shards_by_range(column: int, n_shards: int) -> list[int]:
    """The inverse of `Layout.range_of`."""
    return [(place - column) % n_shards for place in range(n_shards)]


def _starts(ranges: Sequence[Census], known: Floats, least: Floats) -> Iterator[Start]:
    """Each range's scan starts from the counts and the last value of the ranges before it."""
    scans, lefts = np.zeros(len(known), kernels.SCAN), np.zeros_like(known)
    scans["weight"], scans["least"] = known.sum(axis=1), least
    scans["gain"], scans["last"] = -1.0, -np.inf
    before = known[:, 1] if known.shape[1] == 2 else (known**2).sum(axis=1)
    scans["before"] = before / np.maximum(scans["weight"], 1e-300)
    for census in ranges:
        yield Start(scans.copy(), known, lefts)
        lefts = lefts + census.values[:, 0]
        scans["left"], scans["last"] = lefts.sum(axis=1), np.maximum(scans["last"], census.last)


def _by_cut(column: int, cut: Ints, gaps: Floats) -> Split | None:
    if cut["gain"] < 0:
        return None
    known, below = float(cut["weight"]), float(cut["below"])
    gain = float(cut["gain"]) * known / (known + gaps.sum())
    keys = np.array([midpoint(float(cut["low"]), float(cut["high"])), np.inf])
    return Split(column, gain, keys, np.arange(2, dtype=np.int32), _light(below, known - below))


def _light(first: float, second: float) -> int:
    """Of two equal branches, gaps take the first."""
    return 0 if second > first else 1
