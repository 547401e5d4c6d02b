"""ITRULE's search: depth first through conjunctions of propositions, under a bound on J."""

import heapq
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints, Sparse, frozen
from sortal.jit import lean_kernel
from sortal.parallel import checkpoint
from sortal.rules.engine.heuristics import beats, heuristic, quality
from sortal.rules.engine.propositions import Propositions
from sortal.tracing import say

_J_MEASURE = heuristic("j_measure")


class Consequents(NamedTuple):
    holds: Sparse
    """Rows by consequents, in CSR form."""
    columns: Ints
    """The column of each, which its premises may not use; -1 for a class."""
    lists: Ints
    """For each, the list of best rules in which it competes."""


class Found(NamedTuple):
    bits: float
    premise: tuple[int, ...]
    consequent: int
    counts: tuple[float, float, float, float]
    """p, n, P and N."""


def most_informative(
    known: Propositions,
    consequents: Consequents,
    weights: Floats,
    n_rules: int,
    max_conditions: int,
    least: float,
) -> list[Found]:
    """The best rules of each list, best first. In a tie, the one that was met first stays."""
    search = _Search(known, consequents, weights, n_rules, least)
    nothing = np.zeros(len(consequents.columns))
    path = [search.refine((), np.arange(len(weights)), nothing, max_conditions > 1)]
    n_refined = 1
    while path:
        checkpoint()
        if (step := next(path[-1], None)) is None:
            path.pop()
        else:
            path.append(search.refine(*step, len(step[0]) + 1 < max_conditions))
            n_refined += 1
    say(f"  stop   {n_refined:,} premises were refined, and the bound ruled out all others")
    ranked = sorted((entry for kept in search.kept.values() for entry in kept), reverse=True)
    return [found for _, _, found in ranked]


class _Search:
    def __init__(
        self,
        known: Propositions,
        consequents: Consequents,
        weights: Floats,
        n_rules: int,
        least: float,
    ) -> None:
        self._known, self._consequents, self._weights = known, consequents, weights
        self._n_rules, self._least, self._total = n_rules, float(least), float(weights.sum())
        self._totals = np.asarray(weights @ consequents.holds, np.float64)
        shares = self._totals / self._total
        self._worth = -np.log2(np.where(shares > 0, shares, 1)) / self._total
        """For each consequent, the J that a rule with no mistake has for each of its cases."""
        self._floors = np.zeros(len(shares))
        self._items, self._targets = _by_row(known.holds), _by_row(consequents.holds)
        self._bits: dict[tuple[int, ...], Floats] = {}
        self._n_offered = 0
        self.kept: dict[int, list[tuple[float, int, Found]]] = {}

    def refine(
        self, premise: tuple[int, ...], rows: Ints, inherited: Floats, deeper: bool
    ) -> Iterator[tuple[tuple[int, ...], Ints, Floats]]:
        """Offer each rule with one more proposition, and yield those that may lead to better.

        `inherited` is, for each consequent, the J that a shorter rule on this path has reached.
        """
        columns = self._known.columns
        first = int(np.searchsorted(columns, columns[premise[-1]], "right")) if premise else 0
        sizes = np.zeros(len(columns) - first)
        counts = np.zeros((len(sizes), len(inherited)))
        _count(rows, self._weights, first, *self._items, *self._targets, sizes, counts)
        bits, bounds = np.zeros_like(counts), counts * self._worth
        bounds[(counts < self._least) | (columns[first:, None] == self._consequents.columns)] = 0
        floors = np.maximum(self._floors, inherited)
        _measure(sizes, counts, bounds, floors, self._totals, self._total, bits)

        items, targets = np.nonzero(bits > floors)
        for index in np.argsort(-bits[items, targets], kind="stable").tolist():
            item, target = int(items[index]), int(targets[index])
            if beats(bits[item, target], max(self._floors[target], inherited[target])):
                p, P = float(counts[item, target]), float(self._totals[target])
                four = p, max(float(sizes[item]) - p, 0.0), P, max(self._total - P, 0.0)
                self._offer(
                    Found(float(bits[item, target]), (*premise, first + item), target, four)
                )
        if not deeper:
            return
        reached = np.maximum(bits, inherited)
        reached[columns[first:, None] == self._consequents.columns] = np.inf
        bounds[bounds <= reached * (1 + 1e-12)] = 0
        hopeful = np.flatnonzero((bounds > self._floors).any(axis=1))
        inside = np.zeros(len(self._weights), bool)
        inside[rows] = True
        best_first = np.argsort(-bits[hopeful].max(axis=1, initial=0), kind="stable")
        for item in hopeful[best_first].tolist():
            if (bounds[item] > self._floors).any():
                met = self._known.rows(first + item)
                yield (*premise, first + item), met[inside[met]].astype(np.int64), reached[item]

    def _offer(self, found: Found) -> None:
        premise = found.premise
        parts = (part for size in range(1, len(premise)) for part in combinations(premise, size))
        if not all(beats(found.bits, self._bits_of(part)[found.consequent]) for part in parts):
            return
        number = int(self._consequents.lists[found.consequent])
        kept = self.kept.setdefault(number, [])
        self._n_offered += 1
        heapq.heappush(kept, (round(found.bits, 12), -self._n_offered, found))
        if len(kept) > self._n_rules:
            heapq.heappop(kept)
        if len(kept) == self._n_rules:
            self._floors[self._consequents.lists == number] = kept[0][2].bits

    def _bits_of(self, premise: tuple[int, ...]) -> Floats:
        """The J of a premise for each consequent."""
        if premise not in self._bits:
            rows = self._known.rows(premise[0])
            for proposition in premise[1:]:
                rows = np.intersect1d(rows, self._known.rows(proposition), assume_unique=True)
            weights = self._weights[rows]
            counts = np.asarray(weights @ self._consequents.holds[rows], np.float64)[None]
            bits, size = np.zeros_like(counts), weights.sum(keepdims=True)
            _measure(size, counts, counts, bits[0].copy(), self._totals, self._total, bits)
            self._bits[premise] = bits[0]
        return self._bits[premise]


def _by_row(matrix: Sparse) -> tuple[Ints, Ints]:
    return frozen(matrix.indptr, np.int64), frozen(matrix.indices, np.int64)


@lean_kernel
def _count(
    rows: Ints,
    weights: Floats,
    first: int,
    starts: Ints,
    propositions: Ints,
    consequent_starts: Ints,
    consequents: Ints,
    sizes: Floats,
    counts: Floats,
) -> None:
    """Among some rows, the weight of each proposition from `first` on, and of each with each."""
    for row in rows:
        weight = weights[row]
        for entry in range(starts[row + 1] - 1, starts[row] - 1, -1):
            item = propositions[entry] - first
            if item < 0:
                break
            sizes[item] += weight
            for other in range(consequent_starts[row], consequent_starts[row + 1]):
                counts[item, consequents[other]] += weight


@lean_kernel
def _measure(
    sizes: Floats,
    counts: Floats,
    bounds: Floats,
    floors: Floats,
    totals: Floats,
    total: float,
    bits: Floats,
) -> None:
    """The J of each premise for each consequent, wherever its bound is above the floor."""
    for item in range(len(sizes)):
        for target in range(len(totals)):
            if bounds[item, target] > floors[target]:
                p, P = counts[item, target], totals[target]
                bits[item, target] = quality(_J_MEASURE, p, sizes[item] - p, P, total - P)
