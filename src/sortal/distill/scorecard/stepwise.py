"""Logistic regression on columns' weights of evidence, with backward elimination."""

import numpy as np
from scipy.special import expit, log_expit

from sortal.arrays import Bools, Floats
from sortal.data.table import Table
from sortal.distill.scorecard.classing import Bins
from sortal.parallel import checkpoint
from sortal.tracing import say

_LEAST_Z = 1.0


def fit_stepwise(
    table: Table, is_good: Bools, candidates: list[Bins], C: float, max_columns: int
) -> tuple[float, list[tuple[Bins, float]]]:
    """The intercept, and the columns that stay with their coefficients. The weakest go first."""
    kept = list(candidates)
    design = np.array([np.ones(len(table)), *(bins.evidence[bins.codes] for bins in kept)])
    coefficients = np.zeros(len(design))
    while True:
        checkpoint()
        coefficients, errors = _logistic(design, is_good, table.weights, C, coefficients)
        z = (coefficients / errors)[1:].round(6)
        if len(z) <= 1 or (z.min() >= _LEAST_Z and len(z) <= max_columns):
            return coefficients[0], list(zip(kept, coefficients[1:], strict=True))
        weakest = len(z) - 1 - int(z[::-1].argmin())
        title = table.schema.columns[kept.pop(weakest).conditions[0].column].title
        say(f"  {title} is dropped: its coefficient is {z[weakest]:.2f} standard errors")
        design, coefficients = (np.delete(a, weakest + 1, 0) for a in (design, coefficients))


def _logistic(
    design: Floats, is_good: Bools, weights: Floats, C: float, start: Floats
) -> tuple[Floats, Floats]:
    """Coefficients by Newton's method, and their standard errors. The first is the intercept."""
    penalties, signs = np.append(1e-9, np.full(len(design) - 1, 1 / C)), 2.0 * is_good - 1

    def loss(coefficients: Floats) -> float:
        fit = weights @ log_expit(signs * (coefficients @ design))
        return float(penalties @ coefficients**2 / 2 - fit)

    coefficients, least = start, loss(start)
    for _ in range(100):
        shares = expit(coefficients @ design)
        slopes = design @ (weights * (shares - is_good)) + penalties * coefficients
        curvature = (design * (weights * shares * (1 - shares))) @ design.T + np.diag(penalties)
        covariance = np.linalg.pinv(curvature, hermitian=True)
        step = covariance @ slopes
        while np.abs(step).max() > 1e-6 and (lower := loss(coefficients - step)) >= least:
            step /= 2
        if np.abs(step).max() <= 1e-6:
            break
        coefficients, least = coefficients - step, lower
    return coefficients, np.sqrt(np.diag(covariance).clip(1e-300))
