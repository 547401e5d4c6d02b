"""Logistic regression."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.display import counted
from sortal.errors import notice
from sortal.linear.base import LinearLearner
from sortal.linear.descent import Loss, descend
from sortal.models.linear import Linear
from sortal.parameters import FLAG, NONE, above, one_of, whole
from sortal.prepare.cases import CLASS_WEIGHT, ClassWeight
from sortal.prepare.design import Design
from sortal.prepare.unscaling import linear_model


class LogisticClassifier(LinearLearner):
    """Logistic regression, multinomial for many classes, printed as odds ratios.

    A gap in a number counts as the column's mean. A gap in a nominal column has a weight of its own
    if the training rows had any; otherwise it counts, as an unseen level does, as the commonest
    level, or as none if no level has over a tenth of the rows. An ordinal level is its rank, and a
    text is the tf-idf of its words.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the summed log loss against the penalty. Lower values shrink more.
    penalty : {"l2", "l1"} or None, default="l2"
        Half the sum of the squared weights, or the sum of their sizes, which sets some to zero.
        The intercept is free.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows.
    scale : bool, default=True
        Whether the penalty is on the weights of scaled numbers, so that their units do not matter.
        The model is printed in the columns' own units either way.
    tol : float, optional
        The search ends when no slope of the mean penalised loss is steeper than this: by default
        1e-5, or 1e-4 on a table of over half a million cells.
    max_iter : int, default=1000
        The most iterations. Reaching it gives a notice.

    Attributes
    ----------
    coef_, coef_names_, intercept_
        The weights in the columns' own units, what each one multiplies, and the constant.
    n_iter_ : int
        The iterations taken.

    Notes
    -----
    The objective is that of scikit-learn's `LogisticRegression`: two classes share one set of
    weights, and more have one each. It is minimised by L-BFGS, or for "l1" by OWL-QN (Andrew and
    Gao, 2007). Departures from OWL-QN: only weights at zero must move as their slopes point, and
    curvature is measured among the weights that move.

    Examples
    --------
    >>> import sortal
    >>> from sortal.linear import LogisticClassifier
    >>> X, y = sortal.read("example:weather", target="play")
    >>> LogisticClassifier().fit(X, y).predict_one({"outlook": "overcast"})
    'yes'
    """

    _allowed = {
        "C": above(1e-30),
        "penalty": one_of("l2", "l1") | NONE,
        "class_weight": CLASS_WEIGHT,
        "scale": FLAG,
        "tol": above(0) | NONE,
        "max_iter": whole(1),
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        penalty: str | None = "l2",
        class_weight: ClassWeight = None,
        scale: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.class_weight = class_weight
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter

    @property
    def n_iter_(self) -> int:
        return self._linear().n_iter

    def _fit_weights(self, design: Design, cases: Floats) -> Linear:
        table, strength, shares = design.source, 1 / (self.C * cases.sum()), cases / cases.sum()
        priors = np.log(np.bincount(design.labels, shares))
        if len(priors) == 2:
            loss, start = _binary_loss(design.labels, shares), np.diff(priors)
        else:
            loss, start = _softmax_loss(design.labels, shares), priors - priors.mean()
        fit = descend(
            design,
            loss,
            start,
            curvature=0.4 / len(priors),
            l1=strength * (self.penalty == "l1"),
            l2=strength * (self.penalty == "l2"),
            tol=self.tol or (1e-4 if table.weights.sum() * design.width > 500_000 else 1e-5),
            max_iter=self.max_iter,
        )
        model = linear_model(design, fit.weights, fit.intercept, "logistic", fit.n_iter)
        if (
            self.penalty is None
            and (model.decide(model.predict_proba(table)) == table.labels).all()
        ):
            notice(
                "logistic separates the classes perfectly, so without a penalty its odds ratios "
                "grow without end and their sizes mean nothing. Use penalty='l2'."
            )
        elif not fit.converged:
            notice(
                f"logistic did not converge in {counted(self.max_iter, 'iteration')}. "
                "Raise max_iter, or lower C."
            )
        return model


def _binary_loss(labels: Ints, shares: Floats) -> Loss:
    signs = 1.0 - 2 * labels
    signed_shares = signs * shares

    def loss(scores: Floats, part: slice) -> tuple[float, Floats]:
        wrong = scores[0]
        wrong *= signs[part]  # the log odds of the wrong class
        odds = np.exp(np.minimum(wrong, 40))  # beyond that, the loss is the log odds themselves
        sums = 1 + odds
        odds /= sums
        odds *= signed_shares[part]
        return shares[part] @ np.maximum(np.log(sums, out=sums), wrong, out=sums), odds[None]

    return loss


def _softmax_loss(labels: Ints, shares: Floats) -> Loss:
    def loss(scores: Floats, part: slice) -> tuple[float, Floats]:
        weights = shares[part]
        own = labels[part] * len(weights) + np.arange(len(weights))
        scores -= scores.max(axis=0)
        right = scores.take(own)
        sums = np.exp(scores, out=scores).sum(axis=0)
        scores *= weights / sums
        scores.put(own, scores.take(own) - weights)
        return weights @ (np.log(sums) - right), scores

    return loss
