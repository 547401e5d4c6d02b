"""Probabilities, and the share of positives, from labels that were given at random."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import quoted
from sortal.folds.inner import held_out_weights
from sortal.foreign import as_learner
from sortal.models.few_labels import Rescaled
from sortal.models.model import Model
from sortal.parameters import CLASSIFIER, NONE, SEED, one_of
from sortal.semisupervised.common import VOCABULARY, account, fit_to_labels
from sortal.semisupervised.positives import POSITIVE, PositivesLearner, balanced_svm, sided
from sortal.tracing import say
from sortal.wrapping import N_FOLDS


class ElkanNotoClassifier(PositivesLearner):
    """Learns from positives and unlabelled rows, and estimates what share of all rows is positive.

    If the labelled rows are a random sample of the positives, then P(positive) is P(labelled) over
    c, the share of the positives that have a label. An inner learner fits P(labelled), and c is
    its mean on held-out positives. It needs good probabilities; and where the classes overlap, c
    comes out low and the share of positives high. Gaps are left to the inner learner.

    The labels hold one class and blanks, and the other class is named as by `pu`.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner. By default an SVM with Platt's probabilities: linear on text, sparse
        columns or over 5,000 rows, and otherwise with the RBF kernel.
    positive : optional
        The positive class. If it is named and no label is blank, all other rows are unlabelled.
    method : {"weight", "scale"}, default="weight"
        Learn again, with each unlabelled row as a positive and as a negative, weighted by its
        chance of being each; or just divide the probabilities by c.
    n_folds : int, default=5
        The folds that hold out the positives.
    min_df : int, optional
        Drop the words that fewer rows have. By default 3, or less in under 200 rows.
    stop_words : "english", list or None, default="english"
        Words to drop.
    random_state : int, default=0
        Seeds the folds.

    Attributes
    ----------
    positive_share_ : float
        The estimated share of the training cases that are positive, labelled or not.
    label_frequency_ : float
        The estimate of c.

    Notes
    -----
    Elkan and Noto, "Learning Classifiers from Only Positive and Unlabeled Data" (2008), with their
    first estimator of c. Departures:

    - Every positive is held out in turn, where the paper has one validation set.
    - The default SVM is fitted with balanced classes, and its odds are then corrected.
    - Labelled negatives count as rows without a positive label, and "weight" keeps them negative.

    Examples
    --------
    >>> import sortal
    >>> X = [[x % 7] for x in range(120)] + [[20 + x % 7] for x in range(80)]
    >>> clf = sortal.learner("elkan_noto").fit(X, [None] * 160 + ["ill"] * 40)
    >>> round(clf.positive_share_, 1), clf.predict([[3], [23]]).tolist()
    (0.4, ['not ill', 'ill'])
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "positive": POSITIVE,
        "method": one_of("scale", "weight"),
        "n_folds": N_FOLDS,
        **VOCABULARY,
        "random_state": SEED,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        positive: Any = None,
        method: str = "weight",
        n_folds: int = 5,
        min_df: int | None = None,
        stop_words: Any = "english",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.positive = positive
        self.method = method
        self.n_folds = n_folds
        self.min_df = min_df
        self.stop_words = stop_words
        self.random_state = random_state

    @property
    def positive_share_(self) -> float:
        return self._account().positive_share

    @property
    def label_frequency_(self) -> float:
        return self._account().label_frequency

    def _inner(self, table: Table) -> Learner:
        return balanced_svm(table) if self.estimator is None else as_learner(self.estimator)

    def _from_labels(self, table: Table) -> Model:
        chain, weights = self._chain_for(table, inner := self._inner(table)), table.class_weights()
        # With no class named and no blank, the last class stands as positive, as in scikit-learn.
        share = float(weights[-1] / weights.sum())
        return account(chain, fit_to_labels(inner, chain.table), positive_share=share)

    def _from_positives(self, table: Table, positive: int) -> Model:
        chain = self._chain_for(table, inner := self._inner(table))
        is_positive = table.labels == positive
        rows = sided(chain.table, positive, ~is_positive)
        whole_model = self._chance_of_label(inner, rows, positive)
        chances = self._held_out_chances(inner, rows, whole_model)
        labelled_share = float(np.average(is_positive, weights=table.weights))
        mean = float(np.average(chances[is_positive], weights=table.weights[is_positive]))
        frequency = min(max(mean, labelled_share), 1.0)  # no more than all rows can be positive
        say(f"Held-out positives have a mean P(labelled) of {mean:.4f}")
        model: Model = replace(whole_model, label_frequency=frequency)
        if self.method == "weight":
            odds = chances / np.maximum(1 - chances, 1e-12)
            shares = np.minimum((1 - frequency) / frequency * odds, 1)
            shares = np.where(table.labels < 0, shares, is_positive)
            if self.estimator is None:
                inner.set_params(class_weight=None)
            model = fit_to_labels(inner, _doubled(rows, positive, shares))
        name, share = quoted(table.schema.class_names[positive]), labelled_share / frequency
        return account(
            chain,
            model,
            f"An estimated {share:.1%} of all rows are {name}, and {frequency:.1%} of those have "
            "the label.",
            "Where the classes overlap, the first figure comes out too high.",
            label_frequency=frequency,
            positive_share=share,
        )

    def _chance_of_label(self, inner: Learner, table: Table, positive: int) -> Rescaled:
        totals = table.class_weights()
        factor = totals[positive] / totals[1 - positive] if self.estimator is None else 1.0
        return Rescaled(table.schema, fit_to_labels(inner, table), positive, float(factor), 1.0)

    def _held_out_chances(self, inner: Learner, table: Table, whole_model: Rescaled) -> Floats:
        """Each row's P(labelled), by a model that did not see it if both sides can spare it."""
        positive, sums = whole_model.positive, np.zeros(len(table))
        for held in held_out_weights(table, self.n_folds, self.random_state):
            if len(rows := np.flatnonzero(held)):
                rest, model = table.reweighted(table.weights - held), whole_model
                if rest.class_weights().all():
                    model = self._chance_of_label(inner, rest, positive)
                sums[rows] += held[rows] * model.predict_proba(table.take(rows))[:, positive]
        return np.asarray(sums / table.weights)


def _doubled(table: Table, positive: int, shares: Floats) -> Table:
    """Each row as a positive with this share of its weight, and as a negative with the rest."""
    both = table.take(np.tile(np.arange(len(table)), 2))
    labels = np.repeat([positive, 1 - positive], len(table))
    return both.relabelled(labels).reweighted(both.weights * np.concatenate([shares, 1 - shares]))
