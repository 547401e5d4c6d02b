"""Coarse classing: cutting a column into the few bins that best part good rows from bad."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.distill.states import kept_whole
from sortal.models.condition import Condition
from sortal.models.scorecard import information_value
from sortal.prepare.cuts import equal_frequency_starts, round_cut
from sortal.prepare.statistics import known_in_order

_FINE_BINS = 20
_CUT_COST = 1.0
"""What a cut must add to the log-likelihood, as in Akaike's criterion."""
_ROUNDING_COST = 1.0
"""What a cut may lose of the log-likelihood, to be at a rounder number."""
_RARE_SHARE, _RARE_CASES = 0.01, 20


class Limits(NamedTuple):
    max_bins: int
    min_share: float
    directions: tuple[int, ...]
    """Those in which the evidence may run: 1 for rising, -1 for falling, and 0 for any way."""


class Bins(NamedTuple):
    conditions: list[Condition]
    codes: Ints
    """The bin of each training row."""
    evidence: Floats
    information_value: float


def weight_of_evidence(counts: Floats, totals: Floats) -> Floats:
    """The log of a bin's share of the goods over its share of the bads. Both have those two last.

    A bin with only one kind first gets cases in the overall ratio: half a case of the rarer kind.
    """
    padding = np.where((counts > 0).all(axis=-1, keepdims=True), 0, 0.5 / totals.min())
    logs = np.log(counts / totals + padding)
    return np.asarray(logs[..., 0] - logs[..., 1])


class Classing:
    """Bins for the columns of a dense table, given which of its rows are good."""

    def __init__(self, table: Table, is_good: Bools) -> None:
        self.table = table
        self.cases = table.weights[:, None] * np.column_stack([is_good, ~is_good])
        self.totals = self.cases.sum(axis=0)

    def bins(self, index: int, limits: Limits) -> Bins:
        values = self.table.dense[index]
        kind = self.table.schema.columns[index].kind
        if not len(rows := known_in_order(self.table, index)):
            conditions = []
        elif kind in LEVELLED:
            conditions = self._level_bins(index, rows, limits, kind is Kind.ORDINAL)
        else:
            conditions = self._ranges(index, rows, limits, kind is Kind.DATE)
        if len(rows) < len(values):
            conditions.append(Condition(index, levels=(), gap=True))
        codes = np.zeros(len(values), np.intp)
        for code, condition in enumerate(conditions):
            codes[condition.met_by(values)] = code
        counts = self._counts(codes, np.arange(len(values)))
        evidence = weight_of_evidence(counts, self.totals)
        goods, bads = counts.T
        return Bins(conditions, codes, evidence, information_value(goods, bads, evidence))

    def _counts(self, codes: Ints, rows: Ints) -> Floats:
        return np.column_stack([np.bincount(codes, side[rows]) for side in self.cases.T])

    def _level_bins(self, index: int, rows: Ints, limits: Limits, ordered: bool) -> list[Condition]:
        levels, codes = np.unique(self.table.codes(index)[rows], return_inverse=True)
        counts = self._counts(codes, rows)
        ranks = np.arange(len(levels), dtype=np.float64)
        if not ordered:
            # Rare levels go together, or their luck would be taken for evidence.
            least = np.clip(_RARE_SHARE * self.totals.sum(), 2, _RARE_CASES)
            rare, pooled = counts.sum(axis=1) < least, counts.copy()
            pooled[rare] = counts[rare].sum(axis=0)
            ranks = (pooled[:, 0] / pooled.sum(axis=1)).round(12)
            limits = limits._replace(directions=(0,))
        order = np.argsort(ranks, kind="stable")
        below = _below(counts[order])
        fine = equal_frequency_starts(ranks[order], counts[order].sum(axis=1), 2 * _FINE_BINS)
        groups = np.split(levels[order], self._best_starts(below, fine, limits)[0])
        return [Condition(index, levels=tuple(sorted(group.tolist()))) for group in groups]

    def _ranges(self, index: int, rows: Ints, limits: Limits, is_date: bool) -> list[Condition]:
        values, below = self.table.dense[index][rows], _below(self.cases[rows])
        fine = equal_frequency_starts(values, self.table.weights[rows], _FINE_BINS)
        starts, direction = self._best_starts(below, fine, limits)
        edges, cuts = np.concatenate([[0], starts, [len(values)]]), []
        fine, changes = np.concatenate([[0], fine, [len(values)]]), np.diff(values).nonzero()[0] + 1
        for at in range(1, len(edges) - 1):
            # A cut may move within the fine bins on either side of it.
            place = int(fine.searchsorted(edges[at]))
            low, high = max(fine[place - 1], edges[at - 1]), min(fine[place + 1], edges[at + 1])
            near = changes[changes.searchsorted(low, "right") : changes.searchsorted(high)]
            trials = np.repeat(edges[None], len(near), axis=0)
            trials[:, at] = near
            scores = self._scores(np.diff(below[trials], axis=1), limits, direction)
            best, too_poor = scores.argmax(), np.flatnonzero(scores < scores.max() - _ROUNDING_COST)
            first = near[too_poor[too_poor < best].max(initial=-1) + 1]
            last = near[too_poor[too_poor > best].min(initial=len(near)) - 1]
            lower, upper = float(values[first - 1]), float(values[last])
            cuts.append(round_cut(lower, upper, lower / 2 + upper / 2, np.inf, is_date))
            edges[at] = values.searchsorted(cuts[-1], "right")
        cuts = kept_whole(np.array(cuts), values).tolist()
        return [Condition(index, low, high) for low, high in pairwise([None, *cuts, None])]

    def _scores(self, counts: Floats, limits: Limits, direction: int) -> Floats:
        """The log-likelihood of each row of bins, or minus infinity if it breaks a limit."""
        steps = np.diff(weight_of_evidence(counts, self.totals), axis=1) * direction
        return np.where((steps >= 0).all(axis=1), self._fits(counts, limits).sum(axis=1), -np.inf)

    def _fits(self, counts: Floats, limits: Limits) -> Floats:
        sizes = counts.sum(axis=-1)
        fits = xlogy(counts, counts).sum(axis=-1) - xlogy(sizes, sizes)
        large = (sizes > 0) & (sizes >= limits.min_share * self.totals.sum() * (1 - 1e-9))
        return np.where(large, fits, -np.inf)

    def _best_starts(self, below: Floats, fine: Ints, limits: Limits) -> tuple[Ints, int]:
        """The best of all ways to join fine bins, by dynamic programming, and its direction."""
        edges = np.concatenate([[0], fine, [len(below) - 1]])
        counts = (below[edges][None] - below[edges][:, None]).clip(0)  # by first and last edge
        fits, evidence = self._fits(counts, limits), weight_of_evidence(counts, self.totals)
        cost = min(_CUT_COST, self.totals.sum() / 10)  # or a tiny table could pay for no cut
        best: tuple[float, list[int], int] = fits[0, -1] + 1e-9, [], 0
        for direction in limits.directions:
            # By the first edge of one bin, the edge between them, and the last edge of the next.
            barred = np.where((evidence[None] - evidence[:, :, None]) * direction < 0, -np.inf, 0)
            scores, links = np.full_like(fits, -np.inf), []
            scores[0] = fits[0]
            for _ in range(min(limits.max_bins - 1, len(fine))):
                longer = scores[:, :, None] + barred
                links.append(longer.argmax(axis=0))
                scores = longer.max(axis=0) + fits - cost
                path = [len(edges) - 1, int(scores[:, -1].argmax())]
                if (score := scores[path[1], -1]) > best[0]:
                    for link in links[:0:-1]:
                        path.append(int(link[path[-1], path[-2]]))
                    best = score + 1e-9, path[:0:-1], direction
        return edges[best[1]], best[2]


def _below(counts: Floats) -> Floats:
    return np.vstack([np.zeros(2), counts.cumsum(axis=0)])
