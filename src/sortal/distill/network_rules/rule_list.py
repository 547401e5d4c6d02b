"""From many candidate rules to a short list that answers as a source does on the training rows."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.data.table import Table
from sortal.distill.states import Grid, Masks

_STRICT_M, _LENIENT_M = 1e-6, 8.0
"""The m of an m-estimate: one that keeps an exact rule exact, and one that prefers broad rules."""
_WRONG_COST = 2.0
"""What a rule loses for a row of another answer, against 1 gained for a row of its own."""
_BROAD = 0.08
"""The share of its answer's rows that a rule must cover, for its exactness to be no luck."""
_LEAST_GAIN = 0.01
"""What a rule must add, as a share of the rows that the commonest answer gets wrong."""


class Candidate(NamedTuple):
    label: int
    masks: Masks
    covered: Bools
    is_strict: bool
    """Whether it kept every condition that keeps out even one row of another answer."""


class Answers:
    """The training rows, with the source's answer for each."""

    def __init__(self, table: Table, grid: Grid) -> None:
        self.grid, self.codes = grid, grid.codes(table.dense)
        self.labels, self.weights, self.totals = table.labels, table.weights, table.class_weights()

    def simplified(self, label: int, masks: Masks, is_strict: bool) -> Candidate:
        """A rule without the conditions that make it no more faithful."""
        m = _STRICT_M if is_strict else _LENIENT_M
        right = self.weights * (self.labels == label)
        prior = m * self.totals[label] / self.totals.sum()
        parts = [(c, half) for c, mask in masks.items() for half in self._halves(c, mask)]
        unmet = [~mask.take(self.codes[column]) for column, mask in parts]
        n_unmet = np.sum(unmet, axis=0)
        while len(parts) > 1:
            (near,) = np.nonzero(n_unmet <= 1)
            covers = np.array(
                [*(n_unmet[near] == lost[near] for lost in unmet), n_unmet[near] == 0]
            )
            precision = (covers @ right[near] + prior) / (covers @ self.weights[near] + m)
            if (best := int(precision.round(12).argmax())) == len(parts):
                break
            n_unmet -= unmet.pop(best)
            del parts[best]
        kept: dict[int, Bools] = {}
        for column, mask in parts:
            kept[column] = mask & kept.get(column, True)
        return Candidate(label, kept, n_unmet == 0, is_strict)

    def _halves(self, column: int, mask: Bools) -> list[Bools]:
        """A range with two ends as two conditions, since one may be idle."""
        if not self.grid.columns[column].ordered or mask[0] or mask[-2] or not mask[:-1].any():
            return [mask]
        lower, upper = mask.copy(), mask.copy()
        lower[mask.argmax() : -1] = upper[: mask.argmax()] = True
        return [lower, upper]

    def best_list(
        self, candidates: Sequence[Candidate], max_rules: int
    ) -> tuple[list[Candidate], int]:
        """Rules for first match, and the default. Each of the two commonest answers is tried.

        A list of broad rules without exceptions wins: the source has learned just that concept.
        """
        least_gain = _LEAST_GAIN * (self.totals.sum() - self.totals.max())
        exact = [rule for rule in candidates if self._is_broad_and_exact(rule)]

        def lists(pool: Sequence[Candidate], least: float) -> Iterator[tuple[list[Candidate], int]]:
            for default in np.argsort(-self.totals, kind="stable")[:2].tolist():
                others = [rule for rule in pool if rule.label != default]
                rules = list(islice(self._covering(others, default, least), max_rules))
                yield self._without_idle(rules, default, least), default

        faultless = [pair for pair in lists(exact, 0) if not self._missed(*pair)]
        return min(
            faultless or lists([rule for rule in candidates if not rule.is_strict], least_gain),
            key=lambda pair: self._missed(*pair) + least_gain * len(pair[0]),
        )

    def _is_broad_and_exact(self, rule: Candidate) -> bool:
        counts = self._counts(rule.covered, self.weights)
        return bool(counts.sum() == counts[rule.label] >= _BROAD * self.totals[rule.label])

    def _covering(
        self, candidates: list[Candidate], default: int, least_gain: float
    ) -> Iterator[Candidate]:
        left, total = self.weights.copy(), self.totals.sum()
        by_rule = np.array([self._counts(rule.covered, left) for rule in candidates])
        labels = np.array([rule.label for rule in candidates], dtype=np.intp)
        while candidates:
            right = by_rule[np.arange(len(labels)), labels]
            worth = (right - _WRONG_COST * (by_rule.sum(axis=1) - right)) / total
            worth = np.where(
                right - by_rule[:, default] > least_gain + 1e-9 * total, worth.round(12), -np.inf
            )
            if worth.max() == -np.inf:
                break
            tied = np.flatnonzero(worth == worth.max())
            best = min((candidates[at] for at in tied), key=lambda rule: len(rule.masks))
            yield best
            taken = np.flatnonzero(best.covered & (left > 0))
            by_class = left[taken, None] * (self.labels[taken, None] == np.arange(len(self.totals)))
            by_rule -= np.array([rule.covered[taken] @ by_class for rule in candidates])
            left[taken] = 0

    def _without_idle(
        self, rules: list[Candidate], default: int, least_gain: float
    ) -> list[Candidate]:
        for at in reversed(range(len(rules))):
            rest = rules[:at] + rules[at + 1 :]
            if self._missed(rest, default) - self._missed(rules, default) <= least_gain:
                rules = rest
        return rules

    def _missed(self, rules: list[Candidate], default: int) -> float:
        answers = np.full(len(self.labels), default)
        for rule in reversed(rules):
            answers[rule.covered] = rule.label
        return float(self.weights @ (answers != self.labels))

    def _counts(self, rows: Bools, weights: Floats) -> Floats:
        return np.bincount(self.labels[rows], weights[rows], len(self.totals)).astype(np.float64)
