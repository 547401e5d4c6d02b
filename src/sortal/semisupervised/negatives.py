"""The first step of learning from positives: unlabelled rows that are surely negative.

Each method takes a table with words for texts, and gives a mask of its rows.
"""

from itertools import islice

import numpy as np
from scipy import sparse

from sortal.arrays import Bools, Floats
from sortal.data.schema import LEVELLED
from sortal.data.table import Table
from sortal.models.likelihoods import word_block
from sortal.prepare.binning import Bins
from sortal.prepare.coding import OneHot
from sortal.prepare.design import Design
from sortal.semisupervised.mixture import Components
from sortal.semisupervised.positives import sided

_OWN, _OTHER = 16, 4
"""Rocchio's weights on a prototype's own mean and on the other's."""
_SPY_ITERATIONS = 2
_DNF_BINS = 4


def by_rocchio(table: Table, positive: int) -> Bools:
    """The rows nearer in cosine to the prototype of the rest than to that of the positives."""
    is_positive = table.labels == positive
    design = Design(sided(table, positive, ~is_positive), scale=True)
    rows = design.table
    squares = (rows.dense**2).sum(axis=0)
    if rows.block is not None:
        squares += rows.block.power(2).sum(axis=1)
    sides = np.stack([is_positive, ~is_positive]) * table.weights
    sides /= sides.sum(axis=1, keepdims=True) * np.sqrt(np.where(squares > 0, squares, 1))
    means = design.sums(sides)
    prototypes = _OWN * means - _OTHER * means[::-1]
    prototypes /= np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-300)
    near_positives, near_rest = design.scores(prototypes)
    return np.asarray(near_positives <= near_rest)


def by_naive_bayes(table: Table, positive: int) -> Bools:
    """The rows that naive Bayes calls negative, when taught that all but the positives are."""
    cases = _sides(table.labels == positive) * table.weights[:, None]
    logs = Components(table, (0, 1)).fit(cases).logs
    return np.asarray(logs[:, 1] <= logs[:, 0])


def by_spies(
    table: Table, positive: int, share: float, noise: float, random: np.random.RandomState
) -> Bools:
    """The rows that look less positive than all but `noise` of some positives hidden among them."""
    is_known = table.labels == positive
    if len(rows := np.flatnonzero(is_known)) < 2:
        return by_naive_bayes(table, positive)
    spies = random.choice(rows, int(np.clip(round(share * len(rows)), 1, len(rows) - 1)), False)
    is_known[spies] = False
    allowed = np.column_stack([~is_known, table.labels != 1 - positive])
    fits = Components(table, (0, 1)).climb(_sides(is_known), allowed, table.weights)
    logs = next(islice(fits, _SPY_ITERATIONS, None))[0].logs
    odds = logs[:, 1] - logs[:, 0]
    return np.asarray(odds < np.quantile(odds[spies], noise, method="lower"))


def by_one_dnf(table: Table, positive: int) -> Bools:
    """The rows with no word, level or quartile that is commoner in the positives than in the rest.

    In long texts hardly any row has none, so the bar rises until as many pass as are positive.
    """
    is_positive = table.labels == positive
    table = Bins.fit(table, "frequency", _DNF_BINS).apply(table)
    table = OneHot.fit(table, tuple(LEVELLED)).apply(table)
    if not len(columns := np.arange(len(table.schema.columns))):
        return np.asarray(~is_positive)
    features = sparse.csr_array(word_block(table, columns) > 0, dtype=np.float64)
    cases = _sides(is_positive) * table.weights[:, None]
    in_rest, in_positives = (features.T @ (cases / cases.sum(axis=0))).T
    counts = features @ (in_positives > in_rest)
    ranked = np.sort(counts[~is_positive])
    return np.asarray(counts <= ranked[min(is_positive.sum(), len(ranked) // 2)])


def _sides(is_positive: Bools) -> Floats:
    return np.column_stack([~is_positive, is_positive]).astype(np.float64)
