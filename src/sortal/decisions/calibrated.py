"""Probabilities that mean what they say."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.calibration import platt
from sortal.data.table import Table
from sortal.errors import notice
from sortal.models.calibrated import Calibrated, IsotonicCurve, SigmoidCurve, log_odds
from sortal.models.decision import decision_of
from sortal.models.model import Model
from sortal.parallel import map_jobs
from sortal.parameters import CLASSIFIER, JOBS, NONE, SEED, one_of
from sortal.wrapping import N_FOLDS, MetaLearner, learn_quietly, scoring_folds

_FLOORS = (1.0, 0.1, 0.01, 1e-3, 1e-6, 1e-12)
"""From nearly the probability itself, which suits a tree's 0 and 1, to its plain log odds."""


class CalibratedClassifier(MetaLearner):
    """Maps another learner's probabilities to the shares that were seen on held-out rows.

    Cross-validation scores each labelled row by a model that did not see it. A rising curve for
    each class is fitted to those scores, and applied to the model of all rows. With more than two
    classes the results are scaled to sum to 1. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    method : {"sigmoid", "platt", "isotonic"}, default="sigmoid"
        Platt's sigmoid, under either name; or any rising curve, which needs more rows.
    n_folds : int, default=5
        The number of stratified folds.
    random_state : int, default=0
        Seeds the folds.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Platt, "Probabilistic Outputs for Support Vector Machines" (1999); Zadrozny and Elkan,
    "Transforming Classifier Scores into Accurate Multiclass Probability Estimates" (2002).
    Departures:

    - The sigmoid's score is log((p + f) / (1 - p + f)), with whichever of six floors f from 1 to
      1e-12 fits best, so that probabilities which were right can stay as they were.
    - A sigmoid that would fall is made flat.
    - Isotonic steps are joined by straight lines, as in scikit-learn.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> clf = sortal.learner("calibrated(c45, method=sigmoid)").fit(X, y)
    >>> bool(clf.predict_proba(X).max() < 1)  # though most leaves are pure
    True
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "method": one_of("sigmoid", "platt", "isotonic"),
        "n_folds": N_FOLDS,
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "sigmoid",
        n_folds: int = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.n_folds = n_folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _core_learner(self) -> Learner:
        return self._inner()._core_learner()

    def _learn(self, table: Table) -> Model:
        inner, present = self._inner(), table.class_weights() > 0
        model = inner.learn(table)
        folds = scoring_folds(table, table, self.n_folds, self.random_state)
        if not folds or present.sum() < 2:
            if (table.labels < 0).any():
                notice("calibrated needs labels of two classes, so it has changed nothing.")
            return model
        parts = map_jobs(partial(_held_out, inner, table), folds, self.n_jobs)
        scores, labels, weights = map(np.concatenate, zip(*parts, strict=True))
        fit = _isotonic if self.method == "isotonic" else _sigmoid
        curves = tuple(
            fit(scores[:, code], weights * (labels == code), weights * (labels != code))
            if present[code] and (code or table.n_classes > 2)
            else None
            for code in range(table.n_classes)
        )
        if (decision := decision_of(model)) is None:
            return Calibrated(table.schema, model, curves)
        # The inner costs are to weigh the calibrated probabilities.
        scorer = decision.inner if decision is model else model
        return replace(
            decision, schema=table.schema, inner=Calibrated(table.schema, scorer, curves)
        )


def _held_out(inner: Learner, table: Table, held: Floats) -> tuple[Floats, Ints, Floats]:
    model = learn_quietly(inner, table.reweighted(table.weights - held))
    rows = np.flatnonzero(held)
    return model.predict_proba(table.take(rows)), table.labels[rows], held[rows]


def _sigmoid(shares: Floats, positives: Floats, negatives: Floats) -> SigmoidCurve:
    def loss(curve: SigmoidCurve) -> float:
        logits = curve.logits(shares)
        total = positives @ np.logaddexp(0, -logits) + negatives @ np.logaddexp(0, logits)
        return float(total / (positives.sum() + negatives.sum()))

    curves = [SigmoidCurve(*platt(log_odds(shares, f), positives, negatives), f) for f in _FLOORS]
    losses = np.array([loss(curve) for curve in curves])
    return curves[int(np.argmax(losses <= losses.min() + 1e-5))]  # the first, but for rounding


def _isotonic(shares: Floats, positives: Floats, negatives: Floats) -> IsotonicCurve:
    from sklearn.isotonic import IsotonicRegression  # slow to import

    fitted = IsotonicRegression().fit(shares, np.sign(positives), positives + negatives)
    return IsotonicCurve(fitted.X_thresholds_, fitted.y_thresholds_.clip(0, 1))
