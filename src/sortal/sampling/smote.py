"""SMOTE: new rows of the rare classes, between old ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats, are_counts
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.distances import Metric
from sortal.parameters import FLAG, whole
from sortal.sampling import amounts
from sortal.sampling.nearness import distinct_rows, nearest_cases, with_words
from sortal.sampling.sampler import ALLOWED, Sampler
from sortal.sampling.synthesis import Synthesis

MAX_NEIGHBORS = 100
_MOST_ROWS_FOR_WEIGHTS = 100_000
"""Vast weights would call for as many new rows. Past this, each new row stands for several."""


class SMOTEClassifier(Sampler):
    """Trains another learner with new rows of the rarer classes, made from near neighbours.

    A new row's numbers and dates lie at a random point on the line from a row of the class to one
    of its nearest neighbours in it. A level is the commonest among the neighbours, and in a tie the
    nearest one's. A mismatch of levels counts as the median of the class's standard deviations
    (SMOTE-NC). If all columns hold levels, distance is by value difference, and the row itself
    votes too (SMOTE-N).

    A row's gaps stay gaps in the rows made from it. A neighbour's gap is passed over.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    sampling_strategy : "auto", float or dict, default="auto"
        The least ratio of any class to the commonest after sampling, of which "auto" is 1; or the
        rows wanted, by class.
    n_neighbors : int, default=5
        How many neighbours each row has: imbalanced-learn's `k_neighbors`.
    scale : bool, default=True
        Whether distance takes numbers as shares of their range. The paper does not scale.
    correct : bool, optional
        Whether to correct probabilities back to the true class shares. By default, only when
        costs are given.
    random_state : int, default=0
        Seeds the draws, and the order that breaks ties in distance.

    Notes
    -----
    Chawla, Bowyer, Hall and Kegelmeyer, "SMOTE: Synthetic Minority Over-sampling Technique" (2002).
    Other departures:

    - A class with too few rows uses the neighbours that it has, and a lone row is repeated.
    - New numbers have two decimals more than their column, so that cuts stay readable.
    - Ordinal levels differ by their ranks. A text counts in distance, and is copied from the row.

    Examples
    --------
    >>> from sortal.sampling import SMOTEClassifier
    >>> X, y = SMOTEClassifier().fit_resample([[1], [2], [3], [8], [9]], list("aaabb"))
    >>> 8 < X[-1][0] < 9, y[-1]
    (True, 'b')
    """

    _method = "SMOTE"
    _allowed = {
        **ALLOWED,
        "sampling_strategy": amounts.STRATEGY,
        "n_neighbors": whole(1, MAX_NEIGHBORS),
        "scale": FLAG,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        sampling_strategy: Any = "auto",
        n_neighbors: int = 5,
        scale: bool = True,
        correct: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.sampling_strategy = sampling_strategy
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.correct = correct
        self.random_state = random_state

    def _resample(self, table: Table, random: np.random.RandomState) -> Table:
        lacking = amounts.wanted_weights(table, self.sampling_strategy, adding=True)
        lacking -= table.class_weights()
        if not len(labels := np.flatnonzero(lacking > 0)):
            return table
        as_counts = are_counts(table.weights)
        n_new = _n_new_rows(table, lacking, as_counts)
        compared, only_levels = with_words(table), table.schema.kinds <= LEVELLED
        metric = Metric.fit(compared, scale=bool(self.scale), value_difference=only_levels)
        synthesis = Synthesis(table, int(n_new.sum()))
        shuffled = amounts.shuffled_classes(table, labels, random)
        for label, rows in zip(labels, shuffled, strict=True):
            firsts, cases, groups = distinct_rows(table, rows, as_counts)
            weights = np.bincount(groups, table.weights[rows]).astype(np.float64)
            times = amounts.dealt(weights, n_new[label], random).astype(np.int64)
            used, members = np.flatnonzero(times), compared.take(firsts).reweighted(cases)
            near = used[:, None]
            if n_cases := int(min(self.n_neighbors, cases.sum() - 1)):
                near = nearest_cases(_for_class(metric, members), members, used, n_cases)
            synthesis.add(firsts[used], times[used], firsts[near], lacking[label], random)
        return synthesis.table()


def _n_new_rows(table: Table, lacking: Floats, as_counts: bool) -> Floats:
    """For each class, how many new rows are to carry the weight that it lacks."""
    n_new = lacking
    if not as_counts:  # at least one from each row, however light the class
        n_rows = np.bincount(table.labels, minlength=len(lacking)) * (lacking > 0)
        n_new = np.maximum(np.ceil(lacking / table.weights.mean()), n_rows)
    if (table.weights != 1).any():
        n_new = n_new.clip(max=max(len(table), _MOST_ROWS_FOR_WEIGHTS))
    amounts.require_room(table, len(table) + n_new.sum())
    return n_new


def _for_class(metric: Metric, members: Table) -> Metric:
    """The metric in which a mismatch of levels is the median standard deviation of the numbers."""
    schema = members.schema
    if not schema.levelled.any():
        return metric
    deviations = []
    for index in schema.indices(Kind.NUMERIC, Kind.DATE):
        values = members.values(index) / metric.divisors[index]
        if (known := ~np.isnan(values)).any():
            values, weights = values[known].clip(-1e150, 1e150), members.weights[known]
            squares = (values - np.average(values, weights=weights)) ** 2
            deviations.append(np.sqrt(np.average(squares, weights=weights)))
    # A median of 0 would make all levels alike.
    mismatch = (np.median(deviations) if deviations else 0) or 1.0
    return replace(metric, factors=metric.factors * np.where(schema.levelled, mismatch, 1))
