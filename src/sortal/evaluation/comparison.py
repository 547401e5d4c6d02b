"""The outcome of `compare`: scores, a verdict and fitted learners."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from sortal.base import Learner
from sortal.display import aligned, printable, quoted
from sortal.errors import SortalError, suggestion
from sortal.evaluation import unlabelled
from sortal.evaluation.results import Result, known, p_text
from sortal.evaluation.robustness import Robustness
from sortal.evaluation.sample import as_frame
from sortal.evaluation.study import Study
from sortal.evaluation.verdict import Candidate, Verdict
from sortal.metrics.predictions import Predictions


class Entry(NamedTuple):
    candidate: Candidate
    fitted: Learner
    held_out: Predictions
    accuracy: float
    seconds: float
    predict_seconds: float


class Comparison(Result):
    """The outcome of `compare`. It prints as a table and a verdict.

    Attributes
    ----------
    metric : str
        The measure in `score`.
    best : str
        The learner with the best score.
    recommended : str
        The simplest learner that cannot be told from the best and is within its standard error.
    best_readable : str or None
        The learner with the best score among those whose model is readable, `majority` aside.
    beats_baseline : bool
        Whether the best is better than `majority` by more than chance would explain.
    failed : dict
        Why each learner that failed did so, by its name.
    unlabelled_effects : dict
        For each learner that was given unlabelled rows: "helped", "hurt" or "unclear".
    """

    def __init__(
        self,
        study: Study,
        entries: dict[str, Entry],
        failed: dict[str, str],
        controls: dict[str, str],
        call: str,
        robustness: Robustness | None = None,
    ) -> None:
        self._robustness = robustness
        self._study, self._entries, self._call = study, entries, call
        self._verdict = Verdict.of(study.metric, [entry.candidate for entry in entries.values()])
        self.metric = study.metric.name
        self.best = self._verdict.best.name
        self.recommended = self._verdict.recommended.name
        readable = self._verdict.best_readable
        self.best_readable = readable.name if readable else None
        self.beats_baseline = self._verdict.beats_baseline
        self.failed = failed
        candidates = {name: entry.candidate for name, entry in entries.items()}
        self._effects = unlabelled.effects(study.metric, candidates, controls)
        self.unlabelled_effects = {effect.learner.name: effect.outcome for effect in self._effects}

    @property
    def model(self) -> Learner:
        """The recommended learner, fitted on all rows."""
        return self.fitted(self.recommended)

    def fitted(self, learner: str) -> Learner:
        """Any of the learners, by its name in the results, fitted on all rows."""
        if learner not in self._entries:
            hint = suggestion(learner, self._entries)
            raise SortalError(f"There is no result for {quoted(learner)}. {hint}")
        return self._entries[learner].fitted

    @property
    def results(self) -> pd.DataFrame:
        """A row for each learner, best first."""
        types: dict[str, Any] = {"standard_error": float, "p_value": float, "size": "Int64"}
        return pd.DataFrame(self._records()).astype(types)

    @property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction. `row` is a position in X, or in the test set's."""
        study = self._study
        classes = study.table.schema.classes if study.test is None else study.test.classes
        frames = {name: as_frame(entry.held_out, classes) for name, entry in self._entries.items()}
        return pd.concat(frames, names=["learner"]).reset_index("learner").reset_index(drop=True)

    @property
    def robustness(self) -> pd.DataFrame | None:
        """Each learner's score under each kind and level of damage, if that was asked for."""
        if self._robustness is None:
            return None
        columns = ["learner", "damage", "level", "score", "change"]
        frame = pd.DataFrame(self._robustness.records(), columns=columns)
        return frame.astype(dict.fromkeys(columns[2:], float))

    @property
    def verdict(self) -> str:
        """The recommendation and its caveats, in plain words."""
        return " ".join(self._paragraphs())

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self._study.rows),
            "target": self._study.table.schema.target,
            "protocol": self._study.plan.description,
            "metric": self.metric,
            "positive": self._study.metric.positive,
            "best": self.best,
            "recommended": self.recommended,
            "best_readable": self.best_readable,
            "beats_baseline": self.beats_baseline,
            "verdict": self.verdict,
            "results": self._records(),
            "failed": [{"learner": name, "error": why} for name, why in self.failed.items()],
            "unlabelled": [effect.to_dict() for effect in self._effects],
            "robustness": [] if self._robustness is None else self._robustness.records(),
        }

    def _records(self) -> list[dict[str, Any]]:
        return [
            {
                "learner": c.name,
                "score": c.estimate.score,
                "standard_error": known(c.estimate.standard_error),
                "accuracy": self._entries[c.name].accuracy,
                "size": c.size if c.size >= 0 else None,
                "readable": c.readable,
                "fit_seconds": self._entries[c.name].seconds,
                "predict_seconds": self._entries[c.name].predict_seconds,
                "p_value": self._verdict.p_values.get(c.name),
                "tied_with_best": self._verdict.is_tied(c),
            }
            for c in self._verdict.ranked
        ]

    def _blocks(self) -> Iterator[str | list[str]]:
        yield self._study.heading()
        yield self._table()
        if self._effects:
            yield unlabelled.effect_table(self._study.metric, self._effects)
        if self._robustness is not None:
            yield from self._robustness.blocks()
        if self.failed:
            yield "\n".join(f"{printable(name)} failed: {why}" for name, why in self.failed.items())
        yield from self._paragraphs()

    def _paragraphs(self) -> Iterator[str]:
        if self._study.why_metric:
            yield self._study.why_metric
        if (supervision := self._study.supervision) is not None:
            yield from unlabelled.paragraphs(supervision, self._study.metric, self._effects)
        yield from self._verdict.paragraphs()
        metric, held_out = self._study.metric, self._entries[self.best].held_out
        blind = metric.blind_score(held_out)
        if blind and blind[1] > self._verdict.baseline.estimate.score + 1e-9:
            yield (
                f"The baseline is easy to beat on {metric.name}. For scale, {blind[0]} would score "
                f"{metric.show(blind[1])} without reading any column."
            )
        if self._study.why_metric and metric.positive is not None:
            yield (
                "A model still answers with its likeliest class, and so may seldom give the rare "
                "one. `sortal roc` chooses a threshold."
            )
        if self._study.plan.is_bootstrap:
            yield (
                "A .632 score flatters a learner that memorises its rows, so the p-values use the "
                "out-of-bag rows alone."
            )

    def _table(self) -> list[str]:
        metric, verdict = self._study.metric, self._verdict
        rows = [["  Learner", metric.name, "± s.e.", "accuracy", "Size", "Fit", "Predict", "p"]]
        remarks = [""]
        for c in verdict.ranked:
            entry, error = self._entries[c.name], c.estimate.standard_error
            p = verdict.p_values.get(c.name)
            rows.append(
                [
                    f"{'*' if c is verdict.recommended else ' '} {printable(c.name)}",
                    metric.show(c.estimate.score),
                    "" if math.isnan(error) else metric.show(error),
                    f"{entry.accuracy:.1%}",
                    "baseline" if c is verdict.baseline else c.size_text,
                    _duration(entry.seconds),
                    _duration(entry.predict_seconds),
                    "" if p is None else p_text(p),
                ]
            )
            remarks.append("best" if p is None else "tied" if verdict.is_tied(c) else "worse")
        if metric.name in ("accuracy", "pu_score"):
            rows = [row[:3] + row[4:] for row in rows]
        return aligned(rows, remarks=remarks)


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{max(seconds * 1000, 0.1):.{int(seconds < 0.00995)}f} ms"
    return f"{seconds:,.1f} s"
