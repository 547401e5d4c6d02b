"""Linear regression on class indicators."""

import numpy as np
from scipy import linalg

from sortal.arrays import Floats
from sortal.base import Capabilities
from sortal.calibration import softmax_slope
from sortal.errors import notice
from sortal.linear.base import LinearLearner
from sortal.linear.descent import descend
from sortal.models.linear import Linear
from sortal.parameters import FLAG, at_least
from sortal.prepare.cases import CLASS_WEIGHT, ClassWeight
from sortal.prepare.design import Design
from sortal.prepare.unscaling import linear_model

_WIDEST_DIRECT = 2000
_BLOCK_CELLS = 2**16


class LeastSquaresClassifier(LinearLearner):
    """Linear regression on a 0/1 indicator of each class. The highest estimate wins.

    Columns and gaps are treated as in `LogisticClassifier`.

    Parameters
    ----------
    alpha : float, default=1.0
        The ridge penalty on the summed squares of the weights. With 0 it is ordinary least squares,
        and columns that depend on each other share their weight.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows.
    scale : bool, default=True
        Whether the penalty is on the weights of scaled numbers, so that their units do not matter.

    Attributes
    ----------
    coef_, coef_names_, intercept_
        The weights in the columns' own units, what each one multiplies, and the constant.

    Notes
    -----
    Hastie, Tibshirani and Friedman, "The Elements of Statistical Learning", section 4.2. A class
    that lies between two others can be masked, and never be answered; `logistic` has no such fault.
    Departures:

    - The small ridge penalty, without which a table with more columns than rows is fitted exactly.
    - The estimates can leave the range from 0 to 1. The probabilities are therefore the softmax of
      a multiple of them, fitted on the training rows.

    Examples
    --------
    >>> from sortal.linear import LeastSquaresClassifier
    >>> LeastSquaresClassifier().fit([[1], [2], [8], [9]], list("aabb")).predict([[3]]).tolist()
    ['a']
    """

    capabilities = Capabilities(
        words="tfidf", misses_cases="regression masks a class that lies between two others"
    )
    _allowed = {"alpha": at_least(0), "class_weight": CLASS_WEIGHT, "scale": FLAG}

    def __init__(
        self, *, alpha: float = 1.0, class_weight: ClassWeight = None, scale: bool = True
    ) -> None:
        self.alpha = alpha
        self.class_weight = class_weight
        self.scale = scale

    def _fit_weights(self, design: Design, cases: Floats) -> Linear:
        indicators = design.labels == np.arange(len(design.classes))[:, None]
        solve = _directly if design.width <= _WIDEST_DIRECT else _by_descent
        total = cases.sum()
        found, intercept = solve(
            design, indicators.astype(float), cases / total, self.alpha / total
        )
        slope = softmax_slope(design.scores(found) + intercept[:, None], design.labels, cases)
        return linear_model(design, found, intercept, "least_squares", n_iter=1, slope=slope)


def _directly(design: Design, targets: Floats, shares: Floats, l2: float) -> tuple[Floats, Floats]:
    """By the normal equations."""
    means, priors = design.sums(shares[None])[0], targets @ shares
    system = _covariance(design, means, shares) + l2 * np.eye(design.width)
    errors = (targets - priors[:, None]) * shares
    right = design.sums(errors) - np.outer(errors.sum(axis=1), means)
    # With a unit diagonal, whether a direction is dropped does not depend on the columns' units.
    varies = np.flatnonzero((design.variances > 0) & (system.diagonal() > 0))
    lengths = np.sqrt(system.diagonal()[varies])
    system = system[np.ix_(varies, varies)] / np.outer(lengths, lengths)
    right, weights = (right[:, varies] / lengths).T, np.zeros(right.shape)
    if len(varies) and l2 > 1e-10 * lengths.max() ** 2:
        weights[:, varies] = linalg.cho_solve(linalg.cho_factor(system), right).T / lengths
    elif len(varies):
        weights[:, varies] = (linalg.pinvh(system, rtol=1e-12) @ right).T / lengths
    return weights, priors - weights @ means


def _covariance(design: Design, means: Floats, shares: Floats) -> Floats:
    """Dense columns are centred first, unless they are near zero already. Sparse ones never are."""
    table, n_dense, roots = design.table, design.table.n_dense, np.sqrt(shares)
    is_near_zero = (means**2 <= 100 * design.variances)[design.variances > 0].all()
    if is_near_zero and table.block is None and np.ptp(shares) == 0:
        return np.asarray(table.dense @ table.dense.T * shares[0] - np.outer(means, means))
    covariance = np.zeros((design.width, design.width))
    step = max(_BLOCK_CELLS // max(n_dense, 1), 1024)
    for rows in (slice(first, first + step) for first in range(0, len(table), step)):
        centred = table.dense[:, rows] - means[:n_dense, None]
        centred *= roots[rows]
        covariance[:n_dense, :n_dense] += centred @ centred.T
        if table.block is not None:
            covariance[:n_dense, n_dense:] += (centred * roots[rows]) @ table.block[rows]
    if (block := table.block) is not None:
        covariance[n_dense:, :n_dense] = covariance[:n_dense, n_dense:].T
        products = (block.T @ block.multiply(shares[:, None])).toarray()
        covariance[n_dense:, n_dense:] = products - np.outer(means[n_dense:], means[n_dense:])
    return covariance


def _by_descent(
    design: Design, targets: Floats, shares: Floats, l2: float
) -> tuple[Floats, Floats]:
    def loss(scores: Floats, part: slice) -> tuple[float, Floats]:
        scores -= targets[:, part]
        errors = scores * shares[part]
        return float(np.vdot(errors, scores)) / 2, errors

    fit = descend(design, loss, targets @ shares, curvature=1, l2=l2, tol=1e-5, max_iter=2000)
    if not fit.converged:
        notice("least_squares did not converge on this wide table. Raise alpha.")
    return fit.weights, fit.intercept
