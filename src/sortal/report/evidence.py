"""Learners' answers for held-out rows, in the forms that both plots and pages need."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.data.spelling import spelled
from sortal.display import quoted
from sortal.errors import SortalError, suggestion
from sortal.evaluation.assessment import Evaluation
from sortal.evaluation.comparison import Comparison
from sortal.evaluation.hull import Hull
from sortal.evaluation.roc_analysis import RocAnalysis
from sortal.metrics import measures
from sortal.metrics.curves import Sweep, sweep
from sortal.metrics.metric import rarest
from sortal.metrics.operating import at_threshold
from sortal.metrics.predictions import Predictions
from sortal.metrics.uncertainty import wilson_interval
from sortal.report.standings import recommended_first

_BINS = 10
_FEWEST_IN_BIN = 20


@dataclass(frozen=True, eq=False)
class Evidence:
    """Learners' answers for the same labelled rows."""

    answers: Mapping[str, Predictions]
    """The learner that matters most is first."""
    classes: list[str]
    named: int | None
    """The positive class, if one was named or the metric has one."""

    @classmethod
    def of(
        cls, result: Comparison | RocAnalysis | Evaluation, only: str | None = None
    ) -> "Evidence":
        """Of `only` one learner, or of all but a baseline, which ranks no row above another."""
        if isinstance(result, Evaluation):
            return cls({"the model": result._p}, result._names, result._positive)
        study = result._study
        classes = study.table.schema.classes if study.test is None else study.test.classes
        names = [spelled(label) for label in classes]
        if isinstance(result, RocAnalysis):
            found, code = result._held_out, result._goal.positive
            order = sorted(result.results["learner"], key=lambda name: name != result.learner)
            answers = {name: found[name] for name in order}
            if result.learner in found:
                answers[result.learner] = at_threshold(found[order[0]], code, result.threshold)
            named: int | None = code
        else:
            ranked = recommended_first(result)
            answers = {s.name: result._entries[s.name].held_out for s in ranked}
            order = [s.name for s in ranked if not s.is_baseline] or [result.recommended]
            named = study.metric.positive_code if study.positive is None else study.positive
        if only is not None and only not in answers:
            raise SortalError(f"There is no result for {quoted(only)}. {suggestion(only, answers)}")
        return cls({name: answers[name] for name in ([only] if only else order)}, names, named)

    @property
    def leader(self) -> str:
        return next(iter(self.answers))

    @cached_property
    def support(self) -> Floats:
        return measures.support(self.answers[self.leader])

    @property
    def has_positive(self) -> bool:
        """Whether the curves' class follows from the task, and was not picked from many."""
        return self.named is not None or bool(np.count_nonzero(self.support) <= 2)

    @cached_property
    def positive(self) -> int:
        """The class that the curves are about. Of many, that in most of the leader's mistakes."""
        if self.has_positive:
            # A class that only the test rows have has no probability to rank by.
            return rarest(self.support * self._is_learned) if self.named is None else self.named
        p = self.answers[self.leader]
        wrong = p.weights * (1 - p.correct)
        mistakes = sum(np.bincount(side, wrong, p.n_classes) for side in (p.truth, p.predicted))
        return int(np.where((self.support > 0) & self._is_learned, mistakes, -1).argmax())

    @property
    def _is_learned(self) -> Bools:
        return np.asarray(sum(p.scores.any(axis=0) for p in self.answers.values()) > 0)

    @property
    def title(self) -> str:
        """The positive class, as it stands in a sentence."""
        return quoted(self.classes[self.positive], 30)

    @property
    def has_both_sides(self) -> bool:
        return bool(self.support[self.positive] > 0 and np.count_nonzero(self.support) > 1)

    @cached_property
    def sweeps(self) -> dict[str, Sweep]:
        if not self.has_both_sides:
            raise SortalError(
                f"A curve needs test rows of {self.title} and of another class. "
                "Test on more rows, or name another positive class."
            )
        return {name: sweep(p, self.positive) for name, p in self.answers.items()}

    @property
    def ranked(self) -> list[str]:
        """The leader, and then the others by falling area."""
        leader, *others = self.answers
        if self.has_both_sides:
            others.sort(key=lambda name: -self.sweeps[name].area)
        return [leader, *others]

    @cached_property
    def hull(self) -> Hull:
        return Hull(self.sweeps)

    def operating_point(self) -> tuple[float, float, float]:
        """The false-alarm rate, recall and precision of the leader's own answers."""
        p, code = self.answers[self.leader], self.positive
        parts = measures.specificities, measures.recalls, measures.precisions
        specificity, recall, precision = (float(part(p)[code]) for part in parts)
        return 1 - specificity, recall, precision

    def reliability(self, learner: str) -> Floats:
        """By bin: the mean probability, the share that came true, and its 95% interval.

        The bins are tenths, and one with few rows joins the next. With no positive class, the
        probability is that of each row's likeliest class.
        """
        p = self.answers[learner]
        codes = np.full(len(p), self.positive) if self.has_positive else p.scores.argmax(axis=1)
        claimed, came_true = p.scores[np.arange(len(p)), codes], p.truth == codes
        tenths = np.minimum(claimed * _BINS, _BINS - 1).astype(np.intp)
        n_rows = np.bincount(tenths, minlength=_BINS) * (len(np.unique(p.rows)) / len(p))
        fewest, owners, held = min(_FEWEST_IN_BIN, n_rows.sum() / 5), [0], 0.0
        for tenth in range(1, _BINS):
            held += n_rows[tenth - 1]
            is_new = held >= fewest and n_rows[tenth:].sum() >= fewest
            owners.append(owners[-1] + is_new)
            held *= not is_new
        bins, points = np.take(owners, tenths), []
        for inside in (bins == each for each in np.unique(bins)):
            weights = p.weights[inside]
            share = float(np.average(came_true[inside], weights=weights))
            # A row is one piece of evidence, however often it was tested.
            ends = wilson_interval(share, np.bincount(p.rows[inside], weights).astype(np.float64))
            points.append((np.average(claimed[inside], weights=weights), share, *ends))
        return np.array(points)
