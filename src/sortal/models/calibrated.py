"""A model whose probabilities pass through curves that were fitted on held-out rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import aligned, printable
from sortal.models.answers import with_answers_shown
from sortal.models.model import (
    Model,
    Part,
    Wrapper,
    best_class,
    require,
    require_array,
    require_range,
)

_SHOWN = np.array([0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0])


@dataclass(frozen=True, eq=False)
class SigmoidCurve(Part, tag="sigmoid_curve"):
    """Platt's sigmoid of a probability's log odds."""

    slope: float
    shift: float
    floor: float
    """What is added to both sides of the odds, to keep them finite."""

    def logits(self, shares: Floats) -> Floats:
        return self.slope * log_odds(shares, self.floor) + self.shift

    def apply(self, shares: Floats) -> Floats:
        return np.asarray(expit(self.logits(shares)))

    def check(self) -> None:
        require(0 <= self.slope < 1e100 and abs(self.shift) < 1e100, "a sigmoid is out of range")
        require(0 < self.floor <= 1, "a sigmoid's floor is out of range")


def log_odds(shares: Floats, floor: float) -> Floats:
    return np.asarray(np.log(shares + floor) - np.log((1 - shares).clip(0) + floor))


@dataclass(frozen=True, eq=False)
class IsotonicCurve(Part, tag="isotonic_curve"):
    """Straight lines between rising points, and level beyond them."""

    scores: Floats
    shares: Floats

    def apply(self, shares: Floats) -> Floats:
        return np.asarray(np.interp(shares, self.scores, self.shares))

    def check(self) -> None:
        require_array("scores", self.scores, np.float64, None)
        require_array("shares", self.shares, np.float64, len(self.scores))
        require_range("scores", self.scores, 0, 2)
        require_range("shares", self.shares, 0, 1)
        require(len(self.scores) and (np.diff(self.scores) > 0).all(), "a curve does not rise")


@dataclass(frozen=True, eq=False)
class Calibrated(Wrapper, tag="calibrated"):
    """Each class's probability goes through its own curve, and the results are scaled to 1."""

    inner: Model
    curves: tuple[SigmoidCurve | IsotonicCurve | None, ...]
    """By class. None for one that had no weight, and for the first of two: it gets the rest."""

    def predict_proba(self, table: Table) -> Floats:
        before = self.inner.predict_proba(table)
        after = np.zeros_like(before)
        for code, curve in enumerate(self.curves):
            if curve is not None:
                after[:, code] = curve.apply(before[:, code])
        if len(self.curves) == 2 and self.curves[1] is not None:
            after[:, 0] = 1 - after[:, 1]
        # Where every curve gives 0, the inner model's word is all that there is.
        after = np.where(after.any(axis=1, keepdims=True), after, before)
        return np.asarray(after / after.sum(axis=1, keepdims=True))

    def decide(self, probabilities: Floats) -> Ints:
        return best_class(probabilities)

    def for_costs(self) -> Model:
        return self  # the curves were fitted to these very probabilities

    def describe(self, costs: Floats | None = None) -> str:
        rows = [["before", *(f"{share:.1f}" for share in _SHOWN)]]
        for name, curve in zip(self.schema.class_names, self.curves, strict=True):
            if curve is not None:
                rows.append([printable(name), *(f"{share:.3f}" for share in curve.apply(_SHOWN))])
        if (shown := with_answers_shown(self, costs)) is not None:
            text = shown.describe(1 - np.eye(len(self.curves)))
        else:
            text = self.inner.describe(costs)
            if self.inner.readable:
                text += "\n\nThe classes above are those before calibration."
        return "\n".join([text, "", "Probabilities are then calibrated:", *aligned(rows)])

    def check(self) -> None:
        super().check()
        require(len(self.curves) == len(self.schema.classes), "a class has no curve")
        for curve in filter(None, self.curves):
            curve.check()
