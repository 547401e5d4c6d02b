"""Which learners cannot be told from the best, which to recommend, and saying so in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sortal.display import counted, in_series, printable
from sortal.metrics.metric import Metric
from sortal.metrics.uncertainty import Estimate, holm, paired_p_value

SIGNIFICANCE = 0.05
_PROMISING = 0.15
_FEW_SPLITS = 5


class Candidate(NamedTuple):
    name: str
    estimate: Estimate
    evidence: Estimate
    """What the tests use. It differs from `estimate` where a protocol is known to be biased."""
    readable: bool
    size: int
    """Negative if unknown."""
    unit: tuple[str, str]

    @property
    def complexity(self) -> tuple[bool, float]:
        return not self.readable, self.size if self.size >= 0 else math.inf

    @property
    def size_text(self) -> str:
        return counted(self.size, *self.unit) if self.size >= 0 else ""


@dataclass(frozen=True)
class Verdict:
    metric: Metric
    ranked: tuple[Candidate, ...]
    """Best first. Of equal scores the simpler leads, and then the one that was listed first."""
    baseline: Candidate
    p_values: dict[str, float]
    """Against the best, adjusted for their number. The best has none."""

    @classmethod
    def of(cls, metric: Metric, candidates: Sequence[Candidate]) -> "Verdict":
        """The first candidate is the baseline."""
        best, *rest = sorted(
            candidates, key=lambda c: (-metric.merit(c.estimate.score), c.complexity)
        )
        p_values = holm([_p_value(metric, best.evidence, other.evidence) for other in rest])
        by_name = {other.name: p for other, p in zip(rest, p_values, strict=True)}
        return cls(metric, (best, *rest), candidates[0], by_name)

    @property
    def best(self) -> Candidate:
        return self.ranked[0]

    def is_tied(self, candidate: Candidate) -> bool:
        """Whether it is the best, or cannot be told from it."""
        return self.p_values.get(candidate.name, 1.0) >= SIGNIFICANCE

    @property
    def beats_baseline(self) -> bool:
        return not self.is_tied(self.baseline)

    @property
    def recommended(self) -> Candidate:
        """The simplest that is both tied with the best and within its standard error."""
        best = self.best.estimate
        reach = 0.0 if math.isnan(best.standard_error) else best.standard_error * (1 + 1e-9)
        close = [c for c in self.ranked[1:] if abs(c.estimate.score - best.score) <= reach + 1e-12]
        return min([self.best, *filter(self.is_tied, close)], key=lambda c: c.complexity)

    @property
    def best_readable(self) -> Candidate | None:
        """The readable model with the best score. The baseline does not count."""
        return next((c for c in self.ranked if c.readable and c is not self.baseline), None)

    def paragraphs(self) -> list[str]:
        if len(self.ranked) == 1:
            return ["Only the baseline was tested, so there is nothing to compare it with."]
        paragraphs = [self._recommendation(), self._ties()]
        if self.baseline is not self.best:
            paragraphs[1] += (
                " A winner's score is a little optimistic, since the same rows chose it and "
                "scored it."
            )
        if not self.beats_baseline:
            paragraphs.append(self._warning())
        elif self.best_readable and not all(c.readable for c in self.ranked):
            paragraphs.append(self._price_of_reading(self.best_readable))
        return paragraphs

    def _recommendation(self) -> str:
        chosen, best, show = self.recommended, self.best, self.metric.show
        top = show(best.estimate.score)
        opening = f"Recommended: {printable(chosen.name)}."
        size = f" ({chosen.size_text})" if chosen.size > 0 else ""
        if chosen is not best:
            kind = "readable" if chosen.readable and not best.readable else "simpler"
            return (
                f"{opening} Its {self.metric.title}, {show(chosen.estimate.score)}, is within one "
                f"standard error of the best ({printable(best.name)}, "
                f"{top}), and its model is {kind}{size}."
            )
        if chosen is self.baseline:
            return f"{opening} No learner betters its {self.metric.title}, {top}."
        return (
            f"{opening} It has the best {self.metric.title}, {top}, "
            "and no simpler model comes close enough to take its place."
        )

    def _ties(self) -> str:
        best = printable(self.best.name)
        tied = [printable(c.name) for c in self.ranked[1:] if self.is_tied(c)]
        if not tied:
            rivals = "the baseline" if len(self.ranked) == 2 else "every other learner"
            return f"{best} is better than {rivals} by more than chance would explain."
        return f"On these rows, {in_series(tied)} cannot be told from {best}."

    def _price_of_reading(self, readable: Candidate) -> str:
        size = f" ({readable.size_text})" if readable.size > 0 else ""
        opening = f"The best readable model, {printable(readable.name)}{size}, gives up"
        if readable is self.best:
            return f"{opening} nothing: no other scores better."
        gap = self.metric.show(abs(self.best.estimate.score - readable.estimate.score))
        gap = counted(float(gap[:-1]), "point") if gap.endswith("%") else gap
        doubt = ", which may be chance" if self.is_tied(readable) else ""
        return f"{opening} {gap} in {self.metric.title} to {printable(self.best.name)}{doubt}."

    def _is_far_ahead(self) -> bool:
        """By enough standard errors that the doubt is due to there being so few splits."""
        best, baseline = self.best.evidence, self.baseline.evidence
        lead = self.metric.merit(best.score) - self.metric.merit(baseline.score)
        gaps = Estimate(lead, best.replicates - baseline.replicates, best.inflation)
        return lead > (3 if len(gaps.replicates) >= _FEW_SPLITS else 1.5) * gaps.standard_error

    def _warning(self) -> str:
        advice = "The columns may say little about the class, or the rows may be too few to tell."
        if self.p_values.get(self.baseline.name, 1.0) < _PROMISING:
            advice = (
                f"{printable(self.best.name)} is ahead, but it takes more rows or folds to be sure."
            )
        elif self._is_far_ahead():
            advice = (
                f"{printable(self.best.name)} is ahead, but so few splits cannot show that it is "
                "more than chance. Use more folds, or repeat them."
            )
        elif self.metric.name in ("accuracy", "error"):
            error = self.baseline.estimate.score
            if (1 - error if self.metric.name == "accuracy" else error) < 0.25:
                advice = (
                    f"With one class this common, {self.metric.name} hides what a model finds: "
                    "try the metric roc_auc or balanced_accuracy, or give costs."
                )
        return (
            "Warning: no learner clearly beats the baseline, which gives every row the same "
            f"answer. {advice}"
        )


def _p_value(metric: Metric, best: Estimate, other: Estimate) -> float:
    """Evidence that favours the other learner cannot show that it is worse."""
    is_ahead = metric.merit(best.score) > metric.merit(other.score)
    return paired_p_value(best, other) if is_ahead else 1.0
