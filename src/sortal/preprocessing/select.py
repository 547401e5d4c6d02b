"""A learner behind a choice of columns."""

from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.labels import contrasted
from sortal.data.schema import Kind
from sortal.parallel import checkpoint
from sortal.parameters import CLASSIFIER, NONE, above, one_of, whole
from sortal.prepare.chain import Chain
from sortal.prepare.relevance import MEASURES, Relevance
from sortal.prepare.selection import Select
from sortal.preprocessing.preparer import Preparer
from sortal.tracing import tracer

_TOLERANCE = 1e-9


class SelectClassifier(Preparer):
    """Keeps the columns that tell most about the class, and gives them to another learner.

    To be scored, numbers are cut by Fayyad and Irani's rule, a gap is a level of its own, and each
    word of a text is a column that is present or absent. The inner learner gets the chosen columns
    uncut. A tie goes to the earlier column. Columns are judged one at a time, so those that matter
    only together are missed; if none tells anything alone, all are kept, up to `k`.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    method : {"cfs", "gain", "gain_ratio", "chi2"}, default="cfs"
        "cfs" is correlation-based selection: a subset that correlates with the class and little
        within itself, and then each column that correlates more with the class than with any
        chosen so far. The others rank the columns by information gain, gain ratio or chi-square,
        and keep those that score above zero.
    k : int, optional
        The most columns to keep.
    max_correlation : float or None, default=0.95
        A ranking drops a column whose symmetrical uncertainty with a better one reaches this. None
        keeps redundant columns.

    Notes
    -----
    "cfs" is Hall's (2000). Departures:

    - It searches forward greedily, where Hall searches best-first.
    - Levels with a single case are pooled, so that an identifier scores nothing.

    Examples
    --------
    >>> import sortal
    >>> X = [["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]]
    >>> clf = sortal.learner("select(naive_bayes)").fit(X, [0, 1, 0, 1])
    >>> print(sortal.describe(clf).splitlines()[0])
    Selected 1 of 2 columns: x1.
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "method": one_of("cfs", *MEASURES),
        "k": whole(1) | NONE,
        "max_correlation": above(0, 1) | NONE,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "cfs",
        k: int | None = None,
        max_correlation: float | None = 0.95,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.k = k
        self.max_correlation = max_correlation

    def _prepare(self, chain: Chain, inner: Learner) -> None:
        chain.supply(frozenset(Kind) - {Kind.TEXT}, words=inner.capabilities.words)
        schema, relevance = chain.table.schema, Relevance(contrasted(chain.table).training_rows())
        most = min(self.k or len(schema.columns), len(schema.columns))
        if self.method == "cfs":
            scores = relevance.class_correlations()
            chosen = _correlation_based(relevance, scores, most)
        else:
            scores = relevance.scores(self.method)
            chosen = _best(relevance, scores, most, self.max_correlation)
        if write := tracer():
            measure = "correlation with the class" if self.method == "cfs" else self.method
            kept = set(chosen)
            for index in _ranking(scores).tolist():
                verdict = "kept" if index in kept else "dropped"
                write(f"{schema.columns[index].title}: {measure} {scores[index]:.4f}, {verdict}")
        chain.add(Select(schema, tuple(sorted(chosen) or range(most))))


def _ranking(scores: Floats) -> Ints:
    """The columns that score, best first. Scores that differ only by rounding are tied."""
    order = np.argsort(-np.round(scores / (scores.max(initial=0) or 1), 9), kind="stable")
    return order[scores[order] > 0]


def _best(relevance: Relevance, scores: Floats, most: int, limit: float | None) -> list[int]:
    if limit is None:
        return list(_ranking(scores)[:most].tolist())
    return _without_redundant(relevance, scores, [], most, np.full(len(scores), limit))


def _without_redundant(
    relevance: Relevance, scores: Floats, chosen: list[int], most: int, limits: Floats
) -> list[int]:
    """`chosen`, and then by rank each column that correlates below its limit with all before it."""
    kept: list[int] = []
    nearest = np.zeros(len(scores))
    for index in dict.fromkeys([*chosen, *_ranking(scores).tolist()]):
        if len(kept) == most:
            break
        if len(kept) < len(chosen) or nearest[index] < limits[index] - _TOLERANCE:
            checkpoint()
            kept.append(index)
            nearest = np.maximum(nearest, relevance.correlations(index))
    return kept


def _correlation_based(relevance: Relevance, with_class: Floats, most: int) -> list[int]:
    """Grow the subset while its merit, sum(r_cf) / sqrt(k + 2 sum(r_ff)), rises."""
    chosen: list[int] = []
    merit, within, with_chosen = 0.0, 0.0, np.zeros(len(with_class))
    while len(chosen) < most:
        checkpoint()
        spread = np.sqrt(len(chosen) + 1 + 2 * (within + with_chosen))
        merits = np.where(with_class > 0, (with_class[chosen].sum() + with_class) / spread, 0)
        merits[chosen] = 0
        best = int(np.argmax(merits >= merits.max() - _TOLERANCE))
        if merits[best] <= merit + _TOLERANCE:
            break
        chosen.append(best)
        merit, within = merits[best], within + with_chosen[best]
        with_chosen += relevance.correlations(best)
    return _without_redundant(relevance, with_class, chosen, most, limits=with_class)
