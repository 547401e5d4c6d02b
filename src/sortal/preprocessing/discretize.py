"""A learner behind bins."""

from typing import Any

from sortal.base import Learner
from sortal.data.labels import contrasted
from sortal.parameters import CLASSIFIER, NONE, one_of, whole
from sortal.prepare import binning
from sortal.prepare.chain import Chain
from sortal.preprocessing.preparer import Preparer
from sortal.tracing import tracer

MAX_BINS = 10_000


class DiscretizeClassifier(Preparer):
    """Cuts numbers and dates into intervals, which another learner takes as levels.

    The outer intervals are open, so every value falls in one. Cuts are the roundest numbers that
    part the training values as the method does, and an interval that would be empty is merged with
    its neighbours. A gap stays a gap, and sparse columns are left as they are.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    method : {"mdl", "width", "frequency"}, default="mdl"
        "mdl" cuts where the classes' entropy falls most, for as long as a cut saves more bits than
        it takes to describe. The others make intervals of equal width, or of equal weight.
    n_bins : int, default=10
        The most intervals that "width" and "frequency" make.

    Notes
    -----
    "mdl" is Fayyad and Irani's rule (1993). Departure: the paper cuts midway between two values.

    Examples
    --------
    >>> import sortal
    >>> clf = sortal.learner("discretize(naive_bayes, method='width', n_bins=2)")
    >>> clf.fit([[1], [2], [8], [9]], ["a", "a", "b", "b"]).predict([[-50], [6]]).tolist()
    ['a', 'b']
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "method": one_of(*binning.METHODS),
        "n_bins": whole(2, MAX_BINS),
    }

    def __init__(self, estimator: Any = None, *, method: str = "mdl", n_bins: int = 10) -> None:
        self.estimator = estimator
        self.method = method
        self.n_bins = n_bins

    def _prepare(self, chain: Chain, inner: Learner) -> None:
        bins = binning.Bins.fit(contrasted(chain.table), self.method, self.n_bins)
        if bins.columns:
            chain.add(bins)
        if write := tracer():
            for column in (bins.output.columns[index] for index in bins.columns):
                write(f"Bins of {column.title}: {' '.join(column.levels)}")
