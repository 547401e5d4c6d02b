"""Compiling ahead of need, by running each learner on small tables of every kind."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sortal.base import takes_positives_alone, takes_unlabelled
from sortal.catalog import build, learners
from sortal.dispatch import dispatch
from sortal.errors import SortalError

_VARIANTS = (
    "naive_bayes(numeric=kernel)",
    "mlp(solver=sgd)",
    "svm(kernel=poly)",
    "sliq(memory=4000)",
    "sprint(memory=4000)",
)
"""Parameters that call kernels which the defaults do not."""
_BY_SIZE = ("knn", "svm", "c45_rules")
"""These call other kernels on a large table."""


def _tables(large: bool) -> Iterator[tuple[Any, Any, Any]]:
    random, n_rows = np.random.default_rng(0), 120
    if large:
        many = random.normal(size=(4000, 12))
        yield many, many.sum(axis=1) > 0, None
    numbers = random.normal(size=(n_rows, 3))
    labels = (numbers[:, 0] + numbers[:, 1] > 0.8).astype(int)
    mixed = pd.DataFrame(numbers, columns=["x", "y", "z"])
    mixed["level"] = pd.Categorical(random.choice(["a", "b", "c"], n_rows))
    yield mixed, labels, None
    three = labels + (numbers[:, 2] > 1)
    yield mixed.mask(random.random(mixed.shape) < 0.1), three, random.uniform(1, 2, n_rows)
    yield numbers, three, None
    yield sparse.csr_array((random.random((n_rows, 100)) < 0.02).astype(float)), labels, None


def exercise(spec: str) -> None:
    for X, y, weights in _tables(large=spec in _BY_SIZE):
        learner = build(spec, seed=0)
        if takes_unlabelled(learner):
            is_blank = (np.arange(len(y)) % 2 == 0) | (takes_positives_alone(learner) & (y != 1))
            y = np.where(is_blank, np.nan, y)
        with suppress(SortalError):  # not every learner takes every table
            learner.fit(X, y, weights).predict(X)


def warm_up(n_jobs: int | None, progress: Callable[[int, int], object] | None = None) -> None:
    """Compile every kernel. Processes that share the work meet through Numba's cache."""
    specs, done = [*learners(), *_VARIANTS], itertools.count(1)
    with warnings.catch_warnings(action="ignore"):
        dispatch(exercise, specs, n_jobs, lambda *_: progress and progress(next(done), len(specs)))
