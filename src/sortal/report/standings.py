"""Each learner's place in a comparison, with an interval for its score."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from sortal.evaluation.comparison import Comparison
from sortal.evaluation.study import Study
from sortal.evaluation.verdict import Candidate
from sortal.metrics.uncertainty import Estimate

_RANGES = {
    "kappa": (-1.0, 1.0),
    "matthews_corrcoef": (-1.0, 1.0),
    "log_loss": (0.0, math.inf),
    "neg_log_loss": (-math.inf, 0.0),
    "brier_score": (0.0, 2.0),
    "neg_brier_score": (-2.0, 0.0),
    "pu_score": (0.0, math.inf),
}


class Standing(NamedTuple):
    """One learner's place in a comparison."""

    candidate: Candidate
    interval: tuple[float, float] | None
    is_recommended: bool
    is_baseline: bool
    outcome: str
    """One of "best", "tied" and "worse"."""

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def score(self) -> float:
        return self.candidate.estimate.score


def standings(comparison: Comparison) -> list[Standing]:
    """Best first."""
    verdict, limits = comparison._verdict, _score_range(comparison._study)
    return [
        Standing(
            c,
            _interval(c.estimate, limits),
            c is verdict.recommended,
            c is verdict.baseline,
            "best" if c is verdict.best else "tied" if verdict.is_tied(c) else "worse",
        )
        for c in verdict.ranked
    ]


def recommended_first(comparison: Comparison) -> list[Standing]:
    return sorted(standings(comparison), key=lambda row: not row.is_recommended)


def _interval(estimate: Estimate, limits: tuple[float, float]) -> tuple[float, float] | None:
    """Student's 95% interval, with the standard error and the degrees of freedom of the tests."""
    if math.isnan(error := estimate.standard_error):
        return None
    reach = error * float(stdtrit(np.count_nonzero(~np.isnan(estimate.replicates)) - 1, 0.975))
    return max(estimate.score - reach, limits[0]), min(estimate.score + reach, limits[1])


def _score_range(study: Study) -> tuple[float, float]:
    if study.metric.name == "cost":
        has_rewards = any(cost < 0 for cost in (study.costs or {}).values())
        return -math.inf if has_rewards else 0.0, math.inf
    return _RANGES.get(study.metric.name, (0.0, 1.0))
