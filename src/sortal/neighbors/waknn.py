"""WAKNN."""

from dataclasses import replace

import numpy as np

from sortal.base import Capabilities, Learner
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.display import counted
from sortal.distances import Metric
from sortal.models.model import Model
from sortal.neighbors.adjustment import Neighbourhoods
from sortal.neighbors.keeping import exemplars
from sortal.parameters import above, whole
from sortal.prepare.binning import Bins
from sortal.prepare.chain import Chain
from sortal.prepare.coding import OneHot
from sortal.prepare.relevance import Relevance
from sortal.tracing import tracer


class WAKNNClassifier(Learner):
    """WAKNN: neighbours by a cosine in which each word has a learned weight.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many cases vote, each by its cosine.
    majority : float, default=0.5
        A training row counts as right if its class has more than this share of its neighbours'
        vote. The weights are adjusted to make more rows right.
    n_adjusted : int, default=300
        How many of the most informative words are adjusted. The others keep their first weights.
    max_passes : int, default=2
        The most passes of adjustment. With 0, the weights are the mutual information.

    Notes
    -----
    Han, Karypis and Kumar, "Text Categorization Using Weight Adjusted k-Nearest Neighbor
    Classification" (2001). A weight starts as the word's mutual information with the class. Each
    step multiplies the one weight by 0.2, 0.8, 1.5, 2 or 4 that makes most rows right. Departures:

    - Within a pass, a row's neighbours come from the nearest `3 * n_neighbors` at its start, and
      after a step only the most promising words are tried again. A pass that does not help by the
      exact count is undone, and ends the search.
    - Text is read as tf-idf.
    - Dense numbers are binned by the MDL rule, and each bin or level is then a word. A gap has no
      word. Sparse columns are words as they are, divided by their range.

    Examples
    --------
    >>> import pandas as pd
    >>> from sortal.neighbors import WAKNNClassifier
    >>> X = pd.DataFrame({"note": ["a late box", "the late call", "a fine box", "the fine call"]})
    >>> X.attrs["sortal.text"] = ["note"]
    >>> clf = WAKNNClassifier().fit(X, ["bad", "bad", "good", "good"])
    >>> clf.predict_one({"note": "the box was late"})
    'bad'
    """

    capabilities = Capabilities(words="tfidf")
    _allowed = {
        "n_neighbors": whole(1),
        "majority": above(0, 1),
        "n_adjusted": whole(1),
        "max_passes": whole(0),
    }

    def __init__(
        self,
        *,
        n_neighbors: int = 10,
        majority: float = 0.5,
        n_adjusted: int = 300,
        max_passes: int = 2,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.majority = majority
        self.n_adjusted = n_adjusted
        self.max_passes = max_passes

    def _learn(self, table: Table) -> Model:
        chain = Chain(table)
        if min(table.schema.indices(Kind.NUMERIC, Kind.DATE), default=np.inf) < table.n_dense:
            chain.add(Bins.fit(table))
        if chain.has(*LEVELLED):
            chain.add(OneHot.fit(chain.table, tuple(LEVELLED)))
        table = chain.table
        # Under one range, common words would have both the largest counts and the most weight.
        metric = Metric.fit(table, cosine=True, share_ranges=False)
        information = (Relevance(table).gains() * metric.factors).round(12)
        metric = replace(
            metric,
            factors=information if information.any() else metric.factors,
            stays_sparse=np.ones(len(information), bool),
        )
        if self.max_passes:
            metric = self._adjusted(exemplars(table, metric).table, metric)
        model = exemplars(table, metric)
        return chain.around(replace(model, n_neighbors=int(self.n_neighbors), voting="similarity"))

    def _adjusted(self, rows: Table, metric: Metric) -> Metric:
        words = np.argsort(-metric.factors, kind="stable")[: self.n_adjusted]
        words, write = words[metric.factors[words] > 0], tracer()
        current = Neighbourhoods(rows, metric, self.n_neighbors, self.majority)
        for _ in range(self.max_passes):
            before, factors = current.right(), metric.factors.copy()
            for word, factor, gain in current.climb(words):
                factors[word] *= factor
                if write:
                    title = rows.schema.columns[word].title
                    write(f"{title} times {factor:g}: {counted(gain, 'more row')} right")
            if np.array_equal(factors, metric.factors):
                break
            trial = replace(metric, factors=factors)
            current = Neighbourhoods(rows, trial, self.n_neighbors, self.majority)
            if write:
                verdict = "kept" if current.right() > before else "undone"
                write(f"From {before:g} to {counted(current.right(), 'row')} right: {verdict}.")
            if current.right() <= before:
                break
            metric = trial
        return metric
