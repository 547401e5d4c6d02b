"""A learner behind cleaned rows, and behind the coding that the user chooses."""

from typing import Any

import numpy as np

from sortal.arrays import Bools
from sortal.base import Learner
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.display import counted
from sortal.distances import merged_duplicates, neighbour_votes
from sortal.parameters import CLASSIFIER, FLAG, NONE, one_of, whole
from sortal.prepare import imputing, scaling
from sortal.prepare.chain import Chain
from sortal.prepare.clipping import Clip
from sortal.prepare.coding import OneHot
from sortal.prepare.words import WEIGHTINGS, Words
from sortal.preprocessing.preparer import Preparer
from sortal.tracing import tracer


class CleanClassifier(Preparer):
    """Cleans the training rows and codes the columns as asked, for another learner.

    The options apply in the order below. Rows are dropped only in training; new rows are clipped,
    imputed, scaled and coded by what the training rows gave. Gaps stay unless `impute` is set.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    drop_duplicates : bool, default=False
        Count rows with the same values and label as one case. A weight counts cases, so this also
        lowers any weight above 1. Off by default, since equal rows are often different cases.
    clip_outliers : bool, default=True
        Move a number that lies more than three interquartile ranges outside the quartiles to that
        bound. Columns with equal quartiles, and sparse ones, are left alone.
    edit_labels : bool, default=False
        Drop the rows whose nearest neighbours vote for another class. Off by default, since it
        drops good rows too where a class is rare or many columns are noise.
    n_neighbors : int, default=3
        How many cases vote.
    words : {"counts", "presence", "tfidf"}, optional
        How to weight the words of a text; by default as the inner learner prefers.
    impute : {"mean", "median"}, optional
        Fill gaps in numbers with this, and gaps in levels with the commonest.
    scale : {"range", "zscore", "unit_length"}, optional
        Scale each column from 0 to 1, or to mean 0 and deviation 1; or each row to length 1.
    one_hot : bool, default=False
        Replace each nominal and ordinal column by a 0/1 column for each level.

    Notes
    -----
    Label editing is Wilson's (1972), by a distance over mixed columns in which a gap differs from
    everything. Departures:

    - All cases as near as the last neighbour vote, and a tied vote keeps the row.
    - A class that would lose all its rows keeps them.

    Examples
    --------
    >>> import sortal
    >>> X, y = [[x] for x in range(10)], list("abaaaabbbb")
    >>> print(sortal.trace(sortal.learner("clean(naive_bayes, edit_labels=True)"), X, y))
    Dropped 1 row whose neighbours contradict the label.
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "drop_duplicates": FLAG,
        "clip_outliers": FLAG,
        "edit_labels": FLAG,
        "n_neighbors": whole(1),
        "words": one_of(*WEIGHTINGS) | NONE,
        "impute": one_of(*imputing.METHODS) | NONE,
        "scale": one_of(*scaling.METHODS) | NONE,
        "one_hot": FLAG,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        drop_duplicates: bool = False,
        clip_outliers: bool = True,
        edit_labels: bool = False,
        n_neighbors: int = 3,
        words: str | None = None,
        impute: str | None = None,
        scale: str | None = None,
        one_hot: bool = False,
    ) -> None:
        self.estimator = estimator
        self.drop_duplicates = drop_duplicates
        self.clip_outliers = clip_outliers
        self.edit_labels = edit_labels
        self.n_neighbors = n_neighbors
        self.words = words
        self.impute = impute
        self.scale = scale
        self.one_hot = one_hot

    def _prepare(self, chain: Chain, inner: Learner) -> None:
        if self.drop_duplicates:
            _keep(chain, _without_duplicates(chain.table), "as duplicates")
        if self.clip_outliers and chain.has(Kind.NUMERIC):
            chain.add(Clip.fit(chain.table))
        if self.edit_labels:
            edited = _edited(chain.table, self.n_neighbors)
            _keep(chain, edited, "whose neighbours contradict the label")
        if self.words and chain.has(Kind.TEXT):
            chain.add(Words.fit(chain.table, self.words))
        if self.impute:
            chain.add(imputing.Impute.fit(chain.table, self.impute))
        if self.scale and chain.has(Kind.NUMERIC, Kind.DATE):
            chain.add(scaling.fit_scaling(chain.table, self.scale))
        if self.one_hot and chain.has(*LEVELLED):
            chain.add(OneHot.fit(chain.table, tuple(LEVELLED)))


def _keep(chain: Chain, rows: Table, reason: str) -> None:
    if write := tracer():
        write(f"Dropped {counted(len(chain.table) - len(rows), 'row')} {reason}.")
    chain.table = rows


def _without_duplicates(table: Table) -> Table:
    distinct, _ = merged_duplicates(table)
    return distinct.reweighted(np.minimum(distinct.weights, 1))


def _edited(table: Table, n_neighbors: int) -> Table:
    """Unlabelled rows neither vote nor go."""
    kept = table.labels < 0
    kept[table.labels >= 0] = _agreed(table.training_rows(), n_neighbors)
    return table.take(kept)


def _agreed(table: Table, n_neighbors: int) -> Bools:
    points = Words.fit(table, "tfidf").apply(table) if Kind.TEXT in table.schema.kinds else table
    votes = neighbour_votes(points, n_neighbors)
    agreed = votes[np.arange(len(table)), table.labels] >= votes.max(axis=1) * (1 - 1e-9)
    vanishing = np.bincount(table.labels[agreed], minlength=table.n_classes) == 0
    return np.asarray(agreed | vanishing[table.labels])
