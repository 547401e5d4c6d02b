"""How cards of each size fare on rows that they were not fitted to."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice

import numpy as np
from scipy.special import softmax

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.distill.compact.fitting import risk, weight_right
from sortal.distill.compact.grid import passes
from sortal.distill.compact.lesson import narrowed
from sortal.distill.compact.path import Path
from sortal.folds.inner import held_out_weights
from sortal.prepare.layout import densified

_ENOUGH_CASES = 2_000
"""No more folds are tested once this many cases have been held out."""
_SURENESS = np.geomspace(0.25, 2, 19)
_SURENESS_PRIOR = 4.0
"""Nats for each squared log of the factor, so that a few rows cannot move it far."""


class Validation:
    """Cross-validation of the whole search. A fold's last draft stands for all larger ones.

    The arrays by size are NaN if no fold had rows on both sides.
    """

    def __init__(
        self, table: Table, grow: Callable[[Table], Path], n_sizes: int, n_folds: int, seed: int
    ) -> None:
        self._folds = []
        self.cases = 0.0
        risks, right = np.zeros(n_sizes), np.zeros(n_sizes)
        needed = math.ceil(n_folds * _ENOUGH_CASES / max(table.weights.sum(), _ENOUGH_CASES))
        for held in islice(held_out_weights(table, n_folds, seed), needed):
            training = table.reweighted(table.weights - held).training_rows()
            if not len(training) or not held.any():
                continue
            fold = _Fold(grow(training), table.reweighted(held).training_rows())
            self._folds.append(fold)
            self.cases += held.sum()
            for size, scores in enumerate(fold.scores(range(n_sizes))):
                risks[size] += risk(softmax(scores, axis=0), fold.targets)
                right[size] += weight_right(scores, fold.targets)
        self.risks = risks / (self.cases or np.nan)
        self.accuracies = right / (self.cases or np.nan)

    def sureness(self, size: int) -> float:
        """The factor on the log odds that gives held-out rows the least log loss."""
        return float(_SURENESS[self._losses(size).argmin()])

    def has_skill(self, size: int) -> bool:
        """Whether this many rules, calibrated, do better than none."""
        return bool(self._losses(size).min() < self._losses(0).min())

    def _losses(self, size: int) -> Floats:
        losses = _SURENESS_PRIOR * np.log(_SURENESS) ** 2
        for fold in self._folds:
            (scores,) = fold.scores(range(size, size + 1))
            scores -= scores.max(axis=0)
            sums = [np.exp(sureness * scores).sum(axis=0) for sureness in _SURENESS]
            losses += np.log(sums) @ fold.targets.sum(axis=0)
            losses -= _SURENESS * np.vdot(scores, fold.targets)
        return np.asarray(losses)


class _Fold:
    """Rows of a class that training lacked have no target, and so count as mistakes."""

    def __init__(self, path: Path, held_out: Table) -> None:
        # Without the covers, which are as long as the training rows.
        self._drafts = [
            ([(rule.label, rule.tests) for rule in draft.rules], draft.weights)
            for draft in path.drafts
        ]
        lesson = path.lesson
        self._bins = path.grid.bins(densified(narrowed(held_out, lesson.columns)).dense)
        self.targets = (held_out.labels == lesson.classes[:, None]) * held_out.weights

    def scores(self, sizes: range) -> Iterator[Floats]:
        """For each size, the log odds as classes by rows."""
        n_classes, n_rows = self.targets.shape
        cover = cache(partial(passes, bins=self._bins))
        for size in sizes:
            rules, weights = self._drafts[min(size, len(self._drafts) - 1)]
            scores = np.repeat(weights[:n_classes, None], n_rows, axis=1)
            for (label, tests), weight in zip(rules, weights[n_classes:], strict=True):
                scores[label] += weight * cover(tests)
            yield scores
