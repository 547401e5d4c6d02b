"""Fitting many learners on many splits, so that one learner's failure does not stop the rest."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone

from sortal.arrays import Floats, Ints
from sortal.base import Learner, adopt, fit_table, parameter_paths
from sortal.catalog import build, catalogue_name, spec_of
from sortal.data.table import Table
from sortal.dispatch import dispatch
from sortal.display import printable, quoted
from sortal.errors import SortalError, notice
from sortal.evaluation import stopwatch
from sortal.evaluation.costs import told_costs
from sortal.evaluation.defaults import BASELINE
from sortal.evaluation.study import Study
from sortal.foreign import as_learner
from sortal.metrics.predictions import Predictions
from sortal.metrics.uncertainty import Estimate
from sortal.parameters import CLASSIFIER, JOBS
from sortal.tracing import tracing

Progress: TypeAlias = Callable[[int, int], object]
"""Called with the fits done and their total."""

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit and its test. The model itself is let go, since folds' models can be large."""

    held_out: Predictions
    on_training: Predictions | None
    train_rows: int
    """The distinct rows on the split's training side."""
    size: int
    seconds: float
    predict_seconds: float


@dataclass(frozen=True, eq=False)
class Whole:
    """A learner fitted on all rows."""

    fitted: Learner
    answers: Predictions | None
    """For a separate test set; or, for the bootstrap's apparent score, for its own rows."""
    seconds: float
    predict_seconds: float


def entrant(given: Any, seed: int) -> tuple[str, Learner]:
    """A spec or classifier as a name and an unfitted learner, with every open seed set."""
    if isinstance(given, str):
        return given.strip(), build(given, seed)
    if not CLASSIFIER.accepts(given):
        raise SortalError(
            f"A learner is a name such as 'c45' or a classifier, not {quoted(given)}."
        )
    learner = clone(as_learner(given))
    return spec_of(given), learner.set_params(**dict.fromkeys(unset(learner, "random_state"), seed))


def entrants(learners: Any, seed: int) -> list[tuple[str, Learner]]:
    """`entrant` of one learner, of each in a list, or of each in a dict under its key."""
    if isinstance(learners, Mapping):
        return [(str(name), entrant(given, seed)[1]) for name, given in learners.items()]
    listed = as_list(learners)
    once = [g for i, g in enumerate(listed) if not (isinstance(g, str) and g in listed[:i])]
    return [entrant(given, seed) for given in once]


def as_list(learners: Any) -> list[Any]:
    return [learners] if isinstance(learners, str) or hasattr(learners, "fit") else list(learners)


def distinctly_named(pairs: Sequence[tuple[str, Learner]]) -> dict[str, Learner]:
    named: dict[str, Learner] = {}
    for name, learner in pairs:
        spellings = (name if n == 1 else f"{name} #{n}" for n in range(1, len(named) + 2))
        named[next(spelling for spelling in spellings if spelling not in named)] = learner
    return named


def unset(learner: Learner, name: str) -> list[str]:
    """The paths of the parameters of this name, at any depth, that are None."""
    values = learner.get_params()
    return [path for path in parameter_paths(learner, name) if values[path] is None]


def run_trial(
    study: Study,
    learner: Learner,
    fold: int,
    *,
    choose: Callable[[Ints], Ints] | None = None,
    on_training: bool = False,
    labels_only: bool = False,
) -> Trial:
    """Train on one split, or on the part of it that `choose` returns, and test."""
    rows, sample = study.split(fold)
    train = study.sample(rows if choose is None else choose(rows))
    learner = told_costs(learner, study.costs)
    table = _as_taught(study, learner, study.taught(learner, train, fold, sample), train.amounts)
    start = stopwatch.now()
    model = study.deciding(learner.learn(table.training_rows() if labels_only else table))
    fitted = stopwatch.now()
    held_out = sample.predictions(model, fold)
    tested = stopwatch.now()
    return Trial(
        held_out,
        train.predictions(model, fold) if on_training else None,
        int(np.count_nonzero(np.bincount(rows))),
        model.size,
        fitted - start,
        tested - fitted,
    )


def fit_all_rows(
    study: Study, learner: Learner, *, labels_only: bool = False
) -> tuple[Learner, float]:
    """A fitted copy of the learner, and the seconds that it took."""
    start = stopwatch.now()
    table, amounts = study.table, study.amounts
    if study.supervision is not None:
        train = study.sample(study.rows)
        table, amounts = study.taught(learner, train, None, None), train.amounts
    table = _as_taught(study, learner, table, amounts)
    copy = clone(told_costs(learner, study.costs))
    fitted = fit_table(copy, table.training_rows() if labels_only else table)
    return adopt(fitted, study.deciding(fitted.model_)), stopwatch.now() - start


def run_whole(study: Study, learner: Learner, *, labels_only: bool = False) -> Whole:
    fitted, seconds = fit_all_rows(study, learner, labels_only=labels_only)
    sample = study.sample(study.rows) if study.plan.is_bootstrap else study.test
    start = stopwatch.now()
    answers = None if sample is None else sample.predictions(fitted.model_)
    return Whole(fitted, answers, seconds, stopwatch.now() - start)


def _as_taught(study: Study, learner: Learner, table: Table, amounts: Floats | None) -> Table:
    """The baseline weighs rows by their amounts, to find the cheapest constant answer."""
    if amounts is None or study.metric.name != "cost" or catalogue_name(learner) != BASELINE:
        return table
    stakes = table.weights * amounts * (table.labels >= 0)
    if not stakes.any():
        return table
    return table.reweighted(stakes * (table.class_weights().sum() / stakes.sum()))


def pooled(study: Study, trials: Sequence[Trial]) -> tuple[Predictions, Estimate]:
    """All of a learner's held-out predictions, and their score."""
    held_out = Predictions.joined([trial.held_out for trial in trials])
    return held_out, study.estimate(held_out, mean_train_rows(trials))


def mean_train_rows(trials: Sequence[Trial]) -> float:
    return sum(trial.train_rows for trial in trials) / len(trials)


def attempt(
    batches: Sequence[Sequence[Callable[[], _Result]]],
    n_jobs: int | None,
    progress: Progress | None,
    finished: Callable[[int, int, _Result], object] | None = None,
) -> list[list[_Result] | str]:
    """For each batch, the results of its jobs, or else why the first to fail did.

    `finished` is told each result as it comes, after its batch and its place in that.
    """
    JOBS.require("n_jobs", n_jobs)
    places = [(batch, index) for batch, jobs in enumerate(batches) for index in range(len(jobs))]
    results: list[dict[int, Any]] = [{} for _ in batches]
    failures: list[list[tuple[int, str]]] = [[] for _ in batches]
    done = itertools.count(1)

    def record(position: int, outcome: tuple[Any, str | None]) -> None:
        (batch, index), (result, reason) = places[position], outcome
        results[batch][index] = result
        if reason is not None:
            failures[batch].append((index, reason))
        elif finished is not None and result is not None:
            finished(batch, index, result)
        if progress is not None:
            progress(next(done), len(places))

    if progress is not None:
        progress(0, len(places))
    dispatch(partial(_outcome, batches, {}), places, n_jobs, record)
    return [
        min(failed)[1] if failed else [found[index] for index in sorted(found)]
        for found, failed in zip(results, failures, strict=True)
    ]


def attempt_each_split(
    job: Callable[[Study, Learner, int], _Result],
    study: Study,
    learners: Mapping[str, Learner],
    n_jobs: int | None,
    progress: Progress | None,
) -> tuple[dict[str, list[_Result]], dict[str, str]]:
    """By name, the results of the learners that ran on every split, and why the others failed."""
    if not learners:
        raise SortalError("There are no learners to test. List at least one.")
    batches = [
        [partial(job, study, learner, fold) for fold in range(study.n_splits)]
        for learner in learners.values()
    ]
    results, failed = {}, {}
    for name, outcome in zip(learners, attempt(batches, n_jobs, progress), strict=True):
        if isinstance(outcome, str):
            failed[name] = outcome
        else:
            results[name] = outcome
    for name, reason in failed.items():
        if not results:
            raise SortalError(f"{printable(name)} failed: {reason}")
        notice(f"{printable(name)} failed, and is left out: {reason}")
    return results, failed


def _outcome(
    batches: Sequence[Sequence[Callable[[], Any]]],
    failed_at: dict[int, int],
    place: tuple[int, int],
) -> tuple[Any, str | None]:
    """A job's result, or else why it failed. Neither, if one before it in its batch has failed."""
    batch, index = place
    if failed_at.get(batch, index) < index:
        return None, None
    try:
        with tracing(None):
            return batches[batch][index](), None
    except CancelledError:
        raise
    except Exception as error:
        failed_at[batch] = index
        return None, _reason(error)


def _reason(error: Exception) -> str:
    text = printable(" ".join(str(error).split()))
    return text if isinstance(error, SortalError) else f"{type(error).__name__}: {text[:300]}"
