"""One class against the rest, and one against one."""

from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.data.schema import Schema
from sortal.models.code import PAIRS, REST
from sortal.multiclass.coded import CodedLearner, limit_members
from sortal.parameters import CLASSIFIER, JOBS, NONE, one_of

_ALLOWED = {
    "estimator": CLASSIFIER | NONE,
    "decoding": one_of("votes", "probability"),
    "n_jobs": JOBS,
}


class OneVsRestClassifier(CodedLearner):
    """A two-class model for each class, which tells it from all the others.

    Probabilities are those that the members give their own classes, scaled to sum to 1. Two
    classes need only one member. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`. Its classes are a class's name, and "not" before it.
    decoding : {"probability", "votes"}, default="probability"
        The highest probability wins; or "+" is a vote for a member's class, "-" is a vote for each
        other class, and probabilities break a tie. The two differ only if members decide by costs.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Rifkin and Klautau, "In Defense of One-Vs-All Classification" (2004). Departure: members are
    compared by their probabilities, where the paper's are margins.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> len(sortal.learner("one_vs_rest(c45)").fit(X, y).estimators_)
    3
    """

    _scheme = REST
    _allowed = _ALLOWED

    def __init__(
        self, estimator: Any = None, *, decoding: str = "probability", n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.decoding = decoding
        self.n_jobs = n_jobs

    def _codewords(self, schema: Schema, present: Ints) -> Ints:
        return 2 * np.eye(len(present), len(present) if len(present) > 2 else 1, dtype=np.int8) - 1


class OneVsOneClassifier(CodedLearner):
    """A two-class model for each pair of classes, fitted to the rows of those two.

    Probabilities are coupled from those of the pairs. If that puts another class ahead of the
    winner, the winner's is raised just above it. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    decoding : {"votes", "probability"}, default="votes"
        The class that wins most pairs, with a tie broken by probabilities; or the class whose
        probabilities in its pairs have the largest sum.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Friedman, "Another Approach to Polychotomous Classification" (1996). The coupling is that of
    Price, Knerr, Personnaz and Dreyfus (1995).

    Examples
    --------
    >>> import sortal
    >>> X, y = [[n] for n in range(40)], [n // 10 for n in range(40)]
    >>> clf = sortal.learner("one_vs_one(c45)").fit(X, y)
    >>> len(clf.estimators_), clf.score(X, y)
    (6, 1.0)
    """

    _scheme = PAIRS
    _allowed = _ALLOWED

    def __init__(
        self, estimator: Any = None, *, decoding: str = "votes", n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.decoding = decoding
        self.n_jobs = n_jobs

    def _codewords(self, schema: Schema, present: Ints) -> Ints:
        n_classes = len(present)
        n_pairs = n_classes * (n_classes - 1) // 2
        limit_members(PAIRS, n_classes, n_pairs, "Use ecoc or one_vs_rest.")
        first, second = np.triu_indices(n_classes, 1)
        words = np.zeros((n_classes, n_pairs), np.int8)
        words[first, np.arange(n_pairs)], words[second, np.arange(n_pairs)] = 1, -1
        return words
