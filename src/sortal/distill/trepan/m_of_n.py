"""The search for the test that at least m of n conditions hold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, xlogy

from sortal.arrays import Bools, Floats, Ints
from sortal.distill.states import Grid, Masks, masks_key, n_met

_BEAM_WIDTH = 2
_SEED_COLUMNS = 3
_MOST_COLUMNS = 200
"""A test is grown from the columns that gain most alone."""


class MofN(NamedTuple):
    m: int
    masks: Masks

    def holds(self, codes: Ints) -> Bools:
        return n_met(self.masks, codes) >= self.m


class Scored(NamedTuple):
    gain: float
    """The information gained about the class, in nats, summed over the rows."""
    test: MofN


class Literals:
    """Every two-way test of one column: a span of its states or the rest, with gaps or without."""

    def __init__(self, grid: Grid) -> None:
        self.grid, found = grid, [np.empty((5, 0), np.int64)]
        for states in (states for states in grid.columns if not states.is_identifier):
            n_known = len(states.keys)
            ends = np.arange(1, n_known + (not states.ordered and n_known > 2))
            firsts = 0 * ends if states.ordered else ends - 1
            if states.has_gaps and n_known:  # the empty span parts the gaps from all else
                firsts, ends = np.append(firsts, 0), np.append(ends, 0)
            for gap in range(1 + states.has_gaps):
                for negated in (0, 1):
                    fields = np.broadcast_arrays(states.column, firsts, ends, negated, gap)
                    found.append(np.array(fields)[:, (ends > 0) | (negated != gap)])
        self.column, self.first, self.end, self.negated, self.gap = np.hstack(found)
        nominal = np.array([not states.ordered for states in grid.columns], dtype=bool)
        self.is_one_level = nominal[self.column] & (self.negated == 0) & (self.gap == 0)

    def mask(self, literal: int) -> Bools:
        mask = np.zeros(len(self.grid.columns[self.column[literal]]), dtype=bool)
        mask[self.first[literal] : self.end[literal]] = True
        mask ^= bool(self.negated[literal])
        mask[-1] = self.gap[literal]
        return mask

    def counts(self, by_state: Floats, literals: Ints) -> Floats:
        """The class weights that meet some literals, from those of each state."""
        below = np.vstack([np.zeros(by_state.shape[1]), by_state.cumsum(axis=0)])
        start = self.grid.starts[self.column[literals]]
        gaps = self.grid.starts[self.column[literals] + 1] - 1
        span = below[start + self.end[literals]] - below[start + self.first[literals]]
        known = np.where(self.negated[literals, None], below[gaps] - below[start] - span, span)
        return np.asarray(known + self.gap[literals, None] * by_state[gaps])


class Search:
    """A beam search over one node's rows."""

    def __init__(self, literals: Literals, codes: Ints, labels: Ints, weights: Floats) -> None:
        self.literals, self.codes, self.weights = literals, codes, weights
        self.labels = np.unique(labels, return_inverse=True)[1]
        self.totals = np.bincount(self.labels, weights).astype(np.float64)
        self.information = _information(self.totals)
        self.columns, self.open = np.arange(len(codes)), np.arange(len(literals.column))

    def best(self, max_conditions: int, significance: float) -> Scored | None:
        """None if no test gains anything."""
        if not (beam := self._seeds()):
            return None
        # A step is the best of many, so the level is shared among the columns.
        least_step = chdtri(len(self.totals) - 1, significance / len(self.columns)) / 2
        best = beam[0]
        while beam:
            grown = {
                (child.test.m, masks_key(child.test.masks)): child
                for parent in beam
                for child in self._extensions(parent.test, max_conditions)
                if child.gain > parent.gain + least_step
            }
            beam = sorted(grown.values(), key=lambda scored: -scored.gain)[:_BEAM_WIDTH]
            best = max([best, *beam], key=lambda scored: scored.gain)
        return self._pruned(best, least_step)

    def _seeds(self) -> list[Scored]:
        """The best literal of each of the best columns, and its opposite."""
        gains = self._gains(self._meeting(np.arange(len(self.labels))))
        ranked = np.argsort(-gains, kind="stable")
        leaders = ranked[np.sort(np.unique(self.literals.column[ranked], return_index=True)[1])]
        self.columns = np.sort(self.literals.column[leaders[:_MOST_COLUMNS]])
        self.open = np.flatnonzero(np.isin(self.literals.column, self.columns))
        seeds = []
        for literal in leaders[:_SEED_COLUMNS][gains[leaders[:_SEED_COLUMNS]] > 0]:
            column, mask = int(self.literals.column[literal]), self.literals.mask(literal)
            opposite = ~mask
            opposite[-1] &= self.literals.grid.columns[column].has_gaps
            seeds += [Scored(gains[literal], MofN(1, {column: m})) for m in (mask, opposite)]
        return seeds

    def _extensions(self, test: MofN, max_conditions: int) -> Iterator[Scored]:
        """The best tests of m of n + 1, and of m + 1 of n + 1."""
        literals, counts = self.literals, n_met(test.masks, self.codes)
        columns = literals.column[self.open]
        allowed = np.full(len(columns), len(test.masks) < max_conditions)
        for column, mask in test.masks.items():
            allowed[columns == column] = False
            # No row has two levels, so one more joins its column's condition and counts the same.
            own = np.flatnonzero((columns == column) & literals.is_one_level[self.open])
            allowed[own] = ~mask[literals.first[self.open[own]]]
        for m in (test.m, test.m + 1) if allowed.any() else ():
            met = self._counts(counts >= m) + self._meeting(np.flatnonzero(counts == m - 1))
            gains = np.where(allowed, self._gains(met), 0)
            for _ in range(_BEAM_WIDTH):
                if gains[at := gains.argmax()] > 0:
                    column, mask = int(columns[at]), literals.mask(self.open[at])
                    masks = {**test.masks, column: mask | test.masks.get(column, False)}
                    yield Scored(gains[at], MofN(m, masks))
                    gains[columns == column] = 0

    def _pruned(self, best: Scored, least_step: float) -> Scored:
        """Without the conditions that later ones made idle."""
        while len(best.test.masks) > 1:
            (m, masks), shorter = best.test, []
            for dropped in masks:
                rest = {column: mask for column, mask in masks.items() if column != dropped}
                counts = n_met(rest, self.codes)
                for least in range(max(m - 1, 1), min(m, len(rest)) + 1):
                    gain = self._gains(self._counts(counts >= least)[None])[0]
                    shorter.append(Scored(gain, MofN(least, rest)))
            rival = max(shorter, key=lambda scored: scored.gain)
            if rival.gain <= max(best.gain - least_step, 0):
                break
            best = rival
        return best

    def _counts(self, rows: Bools) -> Floats:
        return np.bincount(self.labels, self.weights * rows, len(self.totals)).astype(np.float64)

    def _meeting(self, rows: Ints) -> Floats:
        """Open literals by classes: the weight of those of some rows that meet each."""
        starts, n_classes = self.literals.grid.starts, len(self.totals)
        by_state = np.zeros(starts[-1] * n_classes)
        labels, weights, step = self.labels[rows], self.weights[rows], 2**20 // (len(rows) + 1) + 1
        for first in range(0, len(self.columns), step):
            columns = self.columns[first : first + step]
            cells = (self.codes[np.ix_(columns, rows)] + starts[columns, None]) * n_classes + labels
            by_state += np.bincount(cells.ravel(), np.tile(weights, len(columns)), len(by_state))
        return self.literals.counts(by_state.reshape(-1, n_classes), self.open)

    def _gains(self, met: Floats) -> Floats:
        gains = self.information - _information(met) - _information(self.totals - met)
        # Rounded, so that equal gains tie, and the first column wins.
        return np.asarray((gains / self.totals.sum()).round(9) * self.totals.sum())


def _information(counts: Floats) -> Floats:
    counts = counts.clip(0)
    totals = counts.sum(axis=-1)
    return np.asarray(xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1))
