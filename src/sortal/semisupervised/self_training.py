"""Self-training: a learner adds its own surest answers to its labels."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.bayes import NaiveBayesClassifier
from sortal.data.table import Table
from sortal.display import counted
from sortal.foreign import as_learner
from sortal.models.model import Model
from sortal.parameters import CLASSIFIER, NONE, above, whole
from sortal.semisupervised.common import (
    VOCABULARY,
    FewLabelsLearner,
    account,
    fit_to_labels,
    log_odds,
    surest,
)
from sortal.tracing import say


class SelfTrainingClassifier(FewLabelsLearner):
    """Self-training: another learner labels the rows that it is surest of, and learns again.

    Each round labels at most `k_best` rows whose probability reaches `threshold`. The classes
    share those places as they share the answers, so that the surest class cannot take them
    all. A label, once given, stays. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `naive_bayes`.
    threshold : float, default=0.75
        The least probability at which a row is labelled.
    k_best : int, optional
        The most rows to label in a round, rounded up in each class. By default, the unlabelled
        rows over `max_iter`.
    max_iter : int, default=10
        The most rounds.
    min_df : int, optional
        Drop the words that fewer rows have. By default 3, or less in under 200 rows.
    stop_words : "english", list or None, default="english"
        Words to drop.

    Attributes
    ----------
    n_iter_ : int
        The rounds that labelled any row, and at least 1.

    Notes
    -----
    Nigam and Ghani, "Analyzing the Effectiveness and Applicability of Co-training" (2000).
    Departures: the threshold, and rounds of many rows where they label one a class.

    Examples
    --------
    >>> import sortal
    >>> X = [[0], [2], [1], [3], [8], [9], [7], [10]]
    >>> y = ["a", "a", None, None, "b", "b", None, None]
    >>> print(sortal.describe(sortal.learner("self_training").fit(X, y)).splitlines()[1])
    Self-training labelled 4 of them in 2 rounds.
    """

    capabilities = replace(
        FewLabelsLearner.capabilities, breaks_weight_rule="a round labels a number of whole rows"
    )
    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "threshold": above(0, 1),
        "k_best": whole(1) | NONE,
        "max_iter": whole(1),
        **VOCABULARY,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.75,
        k_best: int | None = None,
        max_iter: int = 10,
        min_df: int | None = None,
        stop_words: Any = "english",
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.k_best = k_best
        self.max_iter = max_iter
        self.min_df = min_df
        self.stop_words = stop_words

    def _learn(self, table: Table) -> Model:
        inner = NaiveBayesClassifier() if self.estimator is None else as_learner(self.estimator)
        chain = self._chain_for(table, inner)
        table, labels = chain.table, table.labels.copy()
        n_blank = int((labels < 0).sum())
        places = self.k_best or n_blank / self.max_iter
        model, n_rounds = fit_to_labels(inner, table), 0
        while n_rounds < self.max_iter and len(blank := np.flatnonzero(labels < 0)):
            probabilities = model.predict_proba(table.take(blank))
            answers, odds = probabilities.argmax(axis=1), log_odds(probabilities).max(axis=1)
            is_sure = probabilities.max(axis=1) >= self.threshold
            for code in np.unique(answers):
                own = np.flatnonzero(is_sure & (answers == code))
                count = math.ceil(places * np.mean(answers == code))
                labels[blank[own[surest(odds[own], count)]]] = code
            if not (n_new := int((labels[blank] >= 0).sum())):
                break
            n_rounds += 1
            say(f"Round {n_rounds}: labelled {counted(n_new, 'row')}")
            model = fit_to_labels(inner, table.relabelled(labels.copy()))
        done = f"{n_blank - (labels < 0).sum():,} of them in {counted(n_rounds, 'round')}"
        return account(chain, model, f"Self-training labelled {done}.", n_iter=n_rounds)
