"""Dropping rows of the common classes, or repeating rows of the rare ones, at random."""

from typing import Any, ClassVar

import numpy as np

from sortal.arrays import are_counts
from sortal.data.table import Table
from sortal.sampling import amounts
from sortal.sampling.sampler import ALLOWED, Sampler


class _RandomSampler(Sampler):
    _allowed = {**ALLOWED, "sampling_strategy": amounts.STRATEGY}
    _adds: ClassVar[bool]

    def __init__(
        self,
        estimator: Any = None,
        *,
        sampling_strategy: Any = "auto",
        correct: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.sampling_strategy = sampling_strategy
        self.correct = correct
        self.random_state = random_state

    def _resample(self, table: Table, random: np.random.RandomState) -> Table:
        wanted = amounts.wanted_weights(table, self.sampling_strategy, adding=self._adds)
        labels = np.flatnonzero(wanted != table.class_weights())
        weights, as_counts = table.weights.copy(), are_counts(table.weights)
        shuffled = amounts.shuffled_classes(table, labels, random)
        for total, rows in zip(wanted[labels], shuffled, strict=True):
            weights[rows] = amounts.drawn_weights(weights[rows], total, as_counts, random)
        return table.reweighted(weights)


class UndersampleClassifier(_RandomSampler):
    """Trains another learner on the rarest class and a random part of each commoner one.

    Cases are drawn without replacement, and equal rows are thinned evenly. Gaps play no part.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    sampling_strategy : "auto", float or dict, default="auto"
        The least ratio of the rarest class to any other after sampling, of which "auto" is 1; or
        the rows wanted, by class.
    correct : bool, optional
        Whether to correct probabilities back to the true class shares. By default, only when
        costs are given.
    random_state : int, default=0
        Seeds the draw.

    Notes
    -----
    As studied by Japkowicz and Stephen, "The Class Imbalance Problem" (2002). The correction is
    Elkan's, from "The Foundations of Cost-Sensitive Learning" (2001).

    Examples
    --------
    >>> from sortal.sampling import UndersampleClassifier
    >>> X, y = [[n] for n in range(9)], list("aaaaaaabb")
    >>> UndersampleClassifier().fit_resample(X, y)[1]
    ['a', 'a', 'b', 'b']
    """

    _method, _adds = "Undersampling", False


class OversampleClassifier(_RandomSampler):
    """Trains another learner with the rows of the rarer classes repeated. Gaps play no part.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    sampling_strategy : "auto", float or dict, default="auto"
        The least ratio of any class to the commonest after sampling, of which "auto" is 1; or the
        rows wanted, by class.
    correct : bool, optional
        Whether to correct probabilities back to the true class shares. By default, only when
        costs are given.
    random_state : int, default=0
        Seeds the draw.

    Notes
    -----
    As studied by Japkowicz and Stephen, "The Class Imbalance Problem" (2002). Departures:

    - All cases of a class are repeated equally often, and only the remainder is drawn at random.
    - A repeat is a weight, so the table does not grow.

    Examples
    --------
    >>> from sortal.sampling import OversampleClassifier
    >>> OversampleClassifier().fit_resample([[1], [2], [3], [9]], list("aaab"))
    ([[1], [2], [3], [9], [9], [9]], ['a', 'a', 'a', 'b', 'b', 'b'])
    """

    _method, _adds = "Oversampling", True
