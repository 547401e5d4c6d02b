"""Which learner to use at which threshold, from held-out scores."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Ints
from sortal.base import Learner, adopt
from sortal.display import aligned, exact, printable, quoted
from sortal.errors import SortalError
from sortal.evaluation.defaults import BASELINE, Size, default_learners
from sortal.evaluation.hull import Hull, curve_frame
from sortal.evaluation.points import (
    Outcome,
    at_point,
    intervals,
    outcome_lines,
    ratio_text,
    rule_text,
)
from sortal.evaluation.results import Result, known
from sortal.evaluation.study import Study, study_of
from sortal.evaluation.trials import (
    Progress,
    attempt_each_split,
    distinctly_named,
    entrant,
    entrants,
    fit_all_rows,
    run_trial,
)
from sortal.folds.splits import stratified_folds
from sortal.metrics.curves import average_precision, kolmogorov_smirnov, sweep
from sortal.metrics.metric import rarest
from sortal.metrics.operating import ALWAYS, NEVER, Goal, at_threshold
from sortal.metrics.predictions import Predictions
from sortal.metrics.uncertainty import delong_interval
from sortal.models.decision import cost_matrix

N_PARTS = 10
"""Each part of the rows is decided at the point that the others choose."""


class RocAnalysis(Result):
    """The outcome of `roc`. It prints as tables of the learners, the hull and the chosen point.

    A ratio is what a missed positive row costs, in false alarms.

    Attributes
    ----------
    positive : str
    learner : str
        The chosen point's learner; `majority` if a constant answer is best.
    threshold : float
        The least probability of the positive class at which it is answered; 2 for never.
    expected : named tuple
        `recall`, `precision`, `false_alarm_rate`, `flagged` and `cost` per row, on rows that did
        not choose the point at which they were decided.
    apparent : named tuple
        The same on the rows that chose it, which flatter it.
    never_best : list of str
        The learners that no ratio makes the cheapest.
    failed : dict
        Why each learner that failed did so, by its name.
    """

    def __init__(
        self,
        study: Study,
        goal: Goal,
        learners: Mapping[str, Learner],
        held_out: Mapping[str, Predictions],
        failed: dict[str, str],
    ) -> None:
        self._study, self._goal, self._held_out, self.failed = study, goal, held_out, failed
        self.positive = study.table.schema.class_names[goal.positive]
        self._sweeps = {name: sweep(p, goal.positive) for name, p in held_out.items()}
        if not all(steps.has_both_sides for steps in self._sweeps.values()):
            raise SortalError(
                f"A ROC curve needs test rows of {quoted(self.positive)} and of another class. "
                "Test on more rows, or name another positive class."
            )
        self._hull, offers = Hull(self._sweeps), list(held_out.values())
        self.never_best = [name for name in held_out if not self._hull.best_ranges(name)]
        goal.require_met(choice := goal.choose(offers))
        self.learner, self.threshold = list(held_out)[choice.learner], choice.threshold
        self._learner = learners[self.learner]
        if self.threshold == ALWAYS or (self.threshold == NEVER and study.table.n_classes == 2):
            self.learner, self._learner = entrant(BASELINE, study.seed)
        chosen = at_threshold(offers[choice.learner], goal.positive, self.threshold)
        crossed = _cross_fitted(goal, offers, _parts(study, chosen))
        self.apparent, self.expected = Outcome.of(chosen, goal), Outcome.of(crossed, goal)
        self._intervals = intervals(crossed, goal.positive)

    @cached_property
    def model(self) -> Learner:
        """The chosen learner, fitted on all rows, and deciding at the chosen threshold."""
        fitted, _ = fit_all_rows(self._study, self._learner)
        model = at_point(fitted.model_, self._goal, self.threshold, self._study.cost_column)
        return adopt(fitted, model)

    @property
    def results(self) -> pd.DataFrame:
        """A row for each learner, by falling area. `best_for` lists ranges of ratios."""
        return pd.DataFrame(self._records)

    @property
    def hull(self) -> pd.DataFrame:
        """Each corner's `learner`, `threshold`, place, and the ratios at which it is cheapest."""
        return self._hull.corners

    @property
    def curves(self) -> pd.DataFrame:
        """Each learner's ROC, precision-recall and lift curves: a row for each distinct score."""
        return _stacked({name: curve_frame(steps) for name, steps in self._sweeps.items()})

    @property
    def cost_curves(self) -> pd.DataFrame:
        """The corners of each learner's cost curve, and under no name, of all together."""
        return _stacked({name: self._hull.cost_curve(name) for name in [*self._sweeps, None]})

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        positive = self._goal.positive
        records = [
            {
                "learner": name,
                "roc_auc": self._sweeps[name].area,
                "roc_auc_interval": delong_interval(replace(p, folds=0 * p.folds), positive),
                "average_precision": average_precision(p, positive),
                "ks": kolmogorov_smirnov(p, positive),
                "best_for": self._hull.best_ranges(name),
            }
            for name, p in self._held_out.items()
        ]
        return sorted(records, key=lambda record: -self._sweeps[str(record["learner"])].area)

    def to_dict(self) -> dict[str, Any]:
        def plain(record: dict[str, Any]) -> dict[str, Any]:
            interval = record["roc_auc_interval"]
            ranges = [[low, known(high)] for low, high in record["best_for"]]
            return record | {"roc_auc_interval": interval and list(interval), "best_for": ranges}

        hull = self.hull
        return {
            "rows": len(self._study.rows),
            "target": self._study.table.schema.target,
            "protocol": self._study.plan.description,
            "positive": self.positive,
            "results": [plain(record) for record in self._records],
            "never_best": self.never_best,
            "hull": [
                {"learner": name} | dict(zip(hull.columns[1:], map(known, numbers), strict=True))
                for name, *numbers in hull.itertuples(index=False)
            ],
            "goal": self._goal.wording,
            "learner": self.learner,
            "threshold": self.threshold,
            "expected": self.expected.to_dict(),
            "expected_intervals": {name: list(ends) for name, ends in self._intervals.items()},
            "apparent": self.apparent.to_dict(),
            "failed": [{"learner": name, "error": why} for name, why in self.failed.items()],
        }

    def _blocks(self) -> Iterator[str | list[str]]:
        yield self._study.heading()
        yield (
            f"The positive class is {quoted(self.positive)}. A ratio is what it costs to miss such "
            "a row, in false alarms."
        )
        yield self._learner_lines()
        if self.failed:
            yield "\n".join(f"{printable(name)} failed: {why}" for name, why in self.failed.items())
        yield "The convex hull:"
        yield self._hull_lines()
        rule = rule_text(self.positive, self.threshold)
        yield f"For {self._goal.wording}, use {printable(self.learner)} and {rule}."
        notes = {name: "({:.3f} to {:.3f})".format(*ends) for name, ends in self._intervals.items()}
        yield outcome_lines({"apparent": self.apparent, "expected": self.expected}, notes)
        yield (
            "Quote the expected figures, shown with 95% intervals: each row was decided by a "
            "learner and threshold that other rows chose. The apparent ones, and the hull, are "
            "flattered by the choosing."
        )

    def _learner_lines(self) -> list[str]:
        rows = [["Learner", "roc_auc", "95% interval", "average_precision", "ks"]]
        remarks = ["Best at ratios"]
        for record in self._records:
            name, area, interval, precision, ks, ranges = record.values()
            ends = "{:.3f} to {:.3f}".format(*interval) if interval else ""
            rows.append([printable(name), f"{area:.3f}", ends, f"{precision:.3f}", f"{ks:.3f}"])
            remarks.append(", ".join(_range_text(*pair) for pair in ranges) or "never best")
        return aligned(rows, remarks=remarks)

    def _hull_lines(self) -> list[str]:
        rows = [["Ratios", "Learner", "threshold", "false_alarm_rate", "recall"]]
        for name, threshold, rate, recall, low, high in self.hull.itertuples(index=False):
            if low < high:
                constant = "(flag every row)" if threshold == ALWAYS else "(flag no row)"
                point = [constant, ""] if name is None else [printable(name), exact(threshold)]
                rows.append([_range_text(low, high), *point, f"{rate:.3f}", f"{recall:.3f}"])
        return aligned(rows, left=2)


def roc(
    X: Any,
    y: Any,
    learners: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    positive: object = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_false_alarm_rate: float | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> RocAnalysis:
    """Find the ROC convex hull of some learners, and choose a learner and a threshold.

    The chosen point is the cheapest that keeps the limits. With no costs it has the fewest false
    alarms at `min_recall`, or else the most recall; with no limits either, the fewest mistakes.

    Parameters
    ----------
    X, y, learners, n_jobs, progress
        As for `compare`.
    positive : optional
        The class to be told from the rest. By default the rarest.
    min_recall, min_precision, max_false_alarm_rate : float, optional
        Limits, as shares. The false-alarm rate is the share of the other rows that are flagged.
    **options
        `costs`, `cost_column`, `sample_weight`, `random_state` and the ways to test, as for
        `compare`, but for `bootstrap`.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> found = sortal.roc(X, y, ["majority", "naive_bayes"], positive="virginica", min_recall=0.9)
    >>> found.learner, found.never_best, found.apparent.recall >= 0.9
    ('naive_bayes', ['majority'], True)
    """
    if given := [name for name in ("bootstrap", "metric") if options.get(name) is not None]:
        raise SortalError(f"roc takes no {given[0]}. Leave it out.")
    options["metric"] = "accuracy"  # nothing is ranked, so any will do
    listed = [] if learners is None else [learner for _, learner in entrants(learners, 0)]
    study = study_of(X, y, learners=listed, **options)
    schema, weights = study.table.schema, study.table.class_weights()
    has_costs = study.costs or study.amounts is not None
    goal = Goal(
        rarest(weights) if positive is None else schema.class_code(positive),
        cost_matrix(schema, study.costs or {}) if has_costs else None,
        min_recall,
        min_precision,
        max_false_alarm_rate,
    )
    if learners is None:
        learners = default_learners(Size.of(study.table), study.n_splits + 1)
    named = distinctly_named(entrants(learners, study.seed))
    trials, failed = attempt_each_split(run_trial, study, named, n_jobs, progress)
    held_out = {
        name: Predictions.joined([trial.held_out for trial in own]) for name, own in trials.items()
    }
    return RocAnalysis(study, goal, named, held_out, failed)


def _parts(study: Study, p: Predictions) -> Ints:
    """Each entry's part. All entries of one row, or of one group, share theirs."""
    owners = p.rows if study.test is not None else study.plan.units[p.rows]
    _, first, units = np.unique(owners, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise SortalError(
            "The test rows are all in one group, so none is left to check the threshold that "
            "they choose. Test on more rows."
        )
    # By folds where possible, so that a threshold must also carry over to another fitted model.
    if len(np.unique(parts := p.folds[first][units] % N_PARTS)) > 1:
        return np.asarray(parts)
    return stratified_folds(p.truth, units, N_PARTS, np.random.default_rng(study.seed))


def _cross_fitted(goal: Goal, offers: list[Predictions], parts: Ints) -> Predictions:
    # Entries that are in order already make each choice several times as fast.
    orders = (np.argsort(-p.scores[:, goal.positive]) for p in offers)
    ranked = [(p.take(order), parts[order]) for p, order in zip(offers, orders, strict=True)]
    decided = []
    for part in np.unique(parts):
        choice = goal.choose([p.take(own_parts != part) for p, own_parts in ranked])
        own = offers[choice.learner].take(parts == part)
        decided.append(at_threshold(own, goal.positive, choice.threshold))
    return Predictions.joined(decided)


def _stacked(frames: Mapping[Any, pd.DataFrame]) -> pd.DataFrame:
    whole = pd.concat(frames.values(), ignore_index=True)
    names = np.array(list(frames), dtype=object).repeat([len(frame) for frame in frames.values()])
    whole.insert(0, "learner", pd.Series(names, dtype=object))
    return whole


def _range_text(low: float, high: float) -> str:
    return f"{ratio_text(low)} to {ratio_text(high)}"
