"""The `trepan` learner."""

from typing import Any

from sortal.base import Learner
from sortal.data.table import Table
from sortal.distill.imitation import SHARED_PARAMETERS, Imitator
from sortal.distill.trepan.growth import Growth, Limits
from sortal.errors import SortalError
from sortal.models.model import Model
from sortal.neural import MLPClassifier
from sortal.parameters import above, whole

MAX_QUERY_CELLS = 200_000_000


class TrepanClassifier(Imitator):
    """A small tree with m-of-n tests, which imitates a neural network or any other classifier.

    The source labels the training rows, and as many made-up rows as a node needs. So, unlike in
    other trees, a deep split rests on as many rows as the first. Gaps are made up as often as they
    occur, and a condition says whether they meet it. A text is which of the 1,000 commonest words
    it has, for the source too.

    Parameters
    ----------
    estimator : classifier, optional
        The source: by default `mlp`. One that is fitted already is asked as it is.
    max_splits : int, default=15
        The most tests in the tree.
    max_conditions : int, default=8
        The largest n of an m-of-n test. With 1 the tree is an ordinary one.
    n_queries : int, default=2000
        A node with fewer training rows is topped up to this many with made-up ones.
    significance : float, default=0.05
        The level at which one more condition must improve a test.
    epsilon, delta : float, default=0.05
        A node is a leaf if the chance is below `delta` that the source gives another answer for
        more than a share `epsilon` of its rows.
    validation_fraction : float, default=0.2
        A trial run holds out this share of the rows, from the source too, to measure fidelity. The
        tree that is kept is grown from all rows. With 0 there is no trial.
    random_state : int, default=0
        Seeds the made-up rows, the holdout and the default source.

    Attributes
    ----------
    fidelity_ : float
        The share of the trial's held-out rows on which tree and source agreed; NaN with no trial.

    Notes
    -----
    Craven and Shavlik (1996). The next node to be split is the one with the largest reach times
    infidelity. Made-up rows are drawn column by column, under the tests that lead to the node,
    from the training rows of its nearest ancestor whose columns differ significantly. Departures:

    - Tests are ranked by information gain, and a condition is added if a likelihood-ratio test
      finds it significant. The beam starts from the best three columns, not the best one.
    - Constraints are met by rejection, so a column may recur in m-of-n tests along a path.
    - A number is tested at about 50 round thresholds.
    - `epsilon` shrinks where the source gives one answer for most rows, so that a rare class is
      not taken for noise.
    - A leaf's probabilities are the mean of the source's. Its counts are of the true classes.

    Examples
    --------
    >>> import itertools
    >>> import sortal
    >>> X = list(itertools.product("ny", repeat=5))
    >>> y = [row.count("y") >= 3 for row in X]
    >>> tree = sortal.learner("trepan").fit(X, y)
    >>> sortal.size(tree), tree.score(X, y), tree.fidelity(X)
    (2, 1.0, 1.0)
    """

    _allowed = SHARED_PARAMETERS | {
        "max_splits": whole(0),
        "max_conditions": whole(1),
        "n_queries": whole(0),
        "significance": above(0, 1),
        "epsilon": above(0, 0.5),
        "delta": above(0, 0.5),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_splits: int = 15,
        max_conditions: int = 8,
        n_queries: int = 2000,
        significance: float = 0.05,
        epsilon: float = 0.05,
        delta: float = 0.05,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.max_splits = max_splits
        self.max_conditions = max_conditions
        self.n_queries = n_queries
        self.significance = significance
        self.epsilon = epsilon
        self.delta = delta
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def _default_source(self) -> Learner:
        return MLPClassifier(random_state=self.random_state)

    def _extract(self, source: Model, table: Table) -> Model:
        if self.n_queries * table.n_dense > MAX_QUERY_CELLS:
            raise SortalError(
                f"trepan would make up {self.n_queries:,} rows of {table.n_dense:,} columns, and "
                f"the limit is {MAX_QUERY_CELLS:,} cells. Lower n_queries, or put it inside "
                "select(...)."
            )
        limits = Limits(
            self.max_conditions, self.n_queries, self.significance, self.epsilon, self.delta
        )
        return Growth(source, table, limits, self.random_state).tree(self.max_splits)
