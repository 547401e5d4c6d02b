"""A learner that sets another's parameters by inner cross-validation."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner, model_of
from sortal.data.labels import contrasted
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.metrics.metric import METRICS, Metric, metric_named
from sortal.metrics.predictions import Predictions
from sortal.models.decision import Decision
from sortal.models.model import Model
from sortal.models.tuned import Setting, Tuned
from sortal.parallel import map_jobs
from sortal.parameters import CLASSIFIER, JOBS, NONE, SEED, instance, one_of
from sortal.tracing import tracer
from sortal.tuning.grids import default_grid, listed, parameter_path, varied
from sortal.wrapping import (
    COSTS,
    N_FOLDS,
    MetaLearner,
    learn_quietly,
    scoring_folds,
    training_costs,
)

MAX_CANDIDATES = 10_000


class TunedClassifier(MetaLearner):
    """Chooses another learner's parameters by cross-validation on the training rows.

    Every combination of the listed values is scored on the same stratified folds, and the best is
    fitted on all rows. A tie goes to the combination listed first. Since the search is part of
    fitting, a comparison repeats it inside each of its own folds, and so stays fair. Gaps are left
    to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    param_grid : dict, optional
        The values to try, by parameter. A spec may give them as keywords, as in
        ``tuned(c45, confidence=[0.05, 0.1, 0.25])``. A nested learner's parameter is found by its
        name alone. By default, the usual values of the main control of complexity.
    scoring : str, default="accuracy"
        The metric to choose by. One that is about a class is about the rarest. Only labelled
        rows are scored. "pu_score" takes the place of "accuracy" with positives alone, and "cost"
        does with costs.
    costs : dict, "balanced" or list, optional
        As for `cost_sensitive`: every candidate then answers by least expected cost. By default
        those given to `compare` or `train`, or else the inner learner's. A list is instead values
        to try for the inner learner's `costs`.
    n_folds : int, default=5
        The number of folds.
    random_state : int, default=0
        Seeds the folds.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Stone, "Cross-Validatory Choice and Assessment of Statistical Predictions" (1974). Departure:
    a few stratified folds, where the paper leaves out one row at a time.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> sortal.learner("tuned(cart(prune=False), max_depth=[1, 2])").fit(X, y).best_params_
    {'max_depth': 2}
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "param_grid": instance(Mapping, "a dict of lists") | NONE,
        "scoring": one_of(*METRICS),
        "costs": COSTS | instance((list, tuple), "a list of those to try in the inner learner"),
        "n_folds": N_FOLDS,
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        param_grid: Mapping[str, Any] | None = None,
        scoring: str = "accuracy",
        costs: Any = None,
        n_folds: int = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.scoring = scoring
        self.costs = costs
        self.n_folds = n_folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def best_params_(self) -> dict[str, Any]:
        """The chosen values, under the names that the grid gave them."""
        record = self._record()
        grid = self._grid(self._inner())
        # The record holds a list or a learner only as text, so the grid supplies the value itself.
        return {
            name: next((v for v in grid.get(name, ()) if _setting(v) == setting), setting)
            for name, setting in record.choice.items()
        }

    @property
    def best_score_(self) -> float:
        """The chosen values' cross-validated score, which is a little optimistic."""
        record = self._record()
        return float(record.scores[record.chosen])

    def _record(self) -> Tuned:
        return next(model for model in model_of(self).nesting() if isinstance(model, Tuned))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._candidates()

    def _core_learner(self) -> Learner:
        return self._inner()._core_learner()

    def _grid(self, inner: Learner) -> dict[str, list[Any]]:
        grid = dict(self.param_grid or {})
        if isinstance(self.costs, list | tuple):
            grid["costs"] = self.costs
        return listed(grid) if grid else default_grid(inner)

    def _costs(self, table: Table) -> Floats | None:
        if "costs" in self._grid(inner := self._inner()):  # they are what is being chosen
            return None
        costs = self.costs or getattr(inner, "costs", None)
        return training_costs(table, costs) if costs else None

    def _candidates(self) -> tuple[list[str], list[tuple[Any, ...]], list[Learner]]:
        """The parameters' names, each combination of their values, and the learner with each."""
        inner = self._inner()
        grid = self._grid(inner)
        if (count := math.prod(map(len, grid.values()))) > MAX_CANDIDATES:
            raise SortalError(
                f"param_grid has {count:,} combinations, and the limit is {MAX_CANDIDATES:,}. "
                "List fewer values."
            )
        paths = [parameter_path(inner, name) for name in grid]
        combinations = list(product(*grid.values()))
        learners = [varied(inner, dict(zip(paths, c, strict=True))) for c in combinations]
        return list(grid), combinations, learners

    def _metric(self, table: Table, truth: Table, costs: Floats | None) -> Metric:
        usual, positive = "accuracy" if costs is None else "cost", None
        if truth is not table:
            usual, positive = "pu_score", table.schema.classes[table.class_weights().argmax()]
        name = usual if self.scoring == "accuracy" else self.scoring
        return metric_named(name, truth, positive, costs)

    def _learn(self, table: Table) -> Model:
        names, combinations, learners = self._candidates()
        truth, costs = contrasted(table), self._costs(table)
        metric = self._metric(table, truth, costs)
        folds = scoring_folds(table, truth, self.n_folds, self.random_state)
        score = partial(_score, table, truth.labels, folds, metric, costs)
        scores = np.array(map_jobs(score, learners, self.n_jobs))
        chosen = int(np.argmax([-np.inf if math.isnan(s) else metric.merit(s) for s in scores]))
        settings = tuple(tuple(map(_setting, values)) for values in combinations)
        record = tuple(names), settings, scores, chosen, metric.name, int(self.n_folds)
        model = Tuned(table.schema, learners[chosen].learn(table), *record)
        if write := tracer():
            write("\n".join(model.report()))
        return _deciding(model, costs)


def _score(
    table: Table,
    labels: Ints,
    folds: list[Floats],
    metric: Metric,
    costs: Floats | None,
    learner: Learner,
) -> float:
    parts = []
    for fold, held in enumerate(folds):
        model = _deciding(learn_quietly(learner, table.reweighted(table.weights - held)), costs)
        rows = np.flatnonzero(held)
        scores, numbers = model.predict_proba(table.take(rows)), np.full(len(rows), fold)
        parts.append(
            Predictions(rows, numbers, labels[rows], scores, model.decide(scores), held[rows])
        )
    return metric.measure(Predictions.joined(parts)) if parts else math.nan


def _deciding(model: Model, costs: Floats | None) -> Model:
    return model if costs is None else Decision(model.schema, model.for_costs(), costs)


def _setting(value: Any) -> Setting:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, Setting) else " ".join(repr(value).split())
