"""From neighbours to the weight of each class."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.distances.duplicates import merged_duplicates
from sortal.distances.metric import Metric
from sortal.distances.search import ENOUGH, Index, Neighbours
from sortal.distances.terms import TIE


def reported(metric: Metric, distances: Floats) -> Floats:
    """Sums of terms as users know them: their root, or 1 - cosine."""
    return distances / 2 if metric.cosine else np.asarray(distances ** (1 / metric.power))


def ballots(metric: Metric, found: Neighbours, voting: str) -> Floats:
    """What each neighbour adds to its class. Where all would add nothing, they vote plainly."""
    if voting == "uniform":
        return found.weights
    distances = reported(metric, found.distances)
    if voting == "similarity":
        strengths = np.where(distances * TIE < 1, 1 - distances, 0)
    else:  # inverse to the distance, so that a neighbour at 0 leaves nothing to farther ones
        nearest = np.full(found.n_queries, np.inf)
        np.minimum.at(nearest, found.queries, distances)
        nearest = nearest[found.queries]
        strengths = np.divide(nearest, distances, np.ones(len(nearest)), where=distances > nearest)
    is_silent = np.bincount(found.queries, strengths, found.n_queries) == 0
    return np.asarray(found.weights * (strengths + is_silent[found.queries]))


def class_sums(found: Neighbours, labels: Ints, n_classes: int, amounts: Floats) -> Floats:
    """Queries by classes. `labels` has the class of each stored point."""
    cells = found.queries * n_classes + labels[found.points]
    sums = np.bincount(cells, amounts, found.n_queries * n_classes)
    return sums.astype(np.float64).reshape(found.n_queries, n_classes)


def class_votes(found: Neighbours, labels: Ints, totals: Floats, amounts: Floats) -> Floats:
    """`class_sums`, with a hair more for the winner of a tie.

    That is the class with the nearest case, then the one with the larger total, then the first.
    """
    votes = class_sums(found, labels, len(totals), amounts)
    leading = votes >= votes.max(axis=1, keepdims=True) * ENOUGH
    if len(tied := np.flatnonzero(leading.sum(axis=1) > 1)):
        nearest = np.full(votes.shape, np.inf)
        np.minimum.at(nearest, (found.queries, labels[found.points]), found.distances)
        nearest = np.where(leading, nearest, np.inf)[tied]
        leading = leading[tied] & (nearest <= nearest.min(axis=1, keepdims=True) * TIE)
        votes[tied, np.where(leading, totals, -1).argmax(axis=1)] *= TIE
    return votes


def nearer_weights(found: Neighbours, most: float) -> Floats:
    """For each pair, the weight of the query's neighbours that are nearer; exact up to `most`."""
    order = np.argsort(found.distances)
    narrow = found.queries[order].astype(np.min_scalar_type(found.n_queries))  # sorts by radix
    order = order[np.argsort(narrow, kind="stable")]
    ranked, positions = found.take(order), np.arange(len(order))
    weights = np.minimum(ranked.weights, most)
    before = np.cumsum(weights) - weights
    new_query = np.diff(ranked.queries, prepend=-1) > 0
    new_tie = new_query | (ranked.distances > np.roll(ranked.distances, 1) * TIE)
    tie_starts, query_starts = (
        np.maximum.accumulate(positions * new) for new in (new_tie, new_query)
    )
    nearer = np.empty(len(order))
    nearer[order] = before[tie_starts] - before[query_starts]
    return nearer


def neighbour_votes(table: Table, n_neighbors: int) -> Floats:
    """For each row, the weight of each class among its nearest other cases.

    Rows need labels and weight, and text must have been cut into words.
    """
    distinct, groups = merged_duplicates(table)
    metric = Metric.fit(distinct)
    index = Index(metric, metric.points(distinct), distinct.weights)
    votes = np.zeros((len(distinct), table.n_classes))
    for found in index.nearest_others(n_neighbors):
        votes[found.run] = class_sums(found, distinct.labels, table.n_classes, found.weights)
    return np.asarray(votes[groups])
