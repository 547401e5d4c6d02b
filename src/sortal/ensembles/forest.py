"""Breiman's random forests."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from sortal.arrays import Floats
from sortal.base import Learner, adopt, model_of
from sortal.data.table import Table
from sortal.display import counted
from sortal.ensembles.bags import Urn, member_seeds, out_of_bag_error, out_of_bag_score, sample_size
from sortal.ensembles.ensemble import standalone_members
from sortal.ensembles.forest_importance import permutation_importances
from sortal.ensembles.members import BALLOTS, N_MEMBERS, VOTING
from sortal.models.tree import Tree
from sortal.models.vote import Poll, Vote
from sortal.parallel import spread_jobs, thread_count
from sortal.parameters import FLAG, JOBS, NONE, SEED, above, one_of, whole
from sortal.tracing import tracer
from sortal.trees import options
from sortal.trees.binned.bins import MAX_BINS, binned
from sortal.trees.binned.growth import grow_random
from sortal.trees.binned.state import Limits

_LEVEL_COST = 1.8
"""A little over the 1.6 that an identifier gains for each of its levels in a bootstrap sample."""
_BALLOTS_AT_ONCE = 1 << 22
_ROWS_A_JOB, _MOST_TREES_A_JOB = 200_000, 10
"""The trees of a job share its arrays, which take longer to make than a small tree to grow."""


class RandomForestClassifier(Learner):
    """A vote of unpruned Gini trees, each on a bootstrap sample, and each split on a few columns.

    A nominal column is split into two sets of levels. At each split, gaps go to the side where they
    fit best. A level or a gap that a node never saw takes its larger branch.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        The candidates drawn at each node: a whole number, a share of the columns, a function of
        their number, or None for all. More are drawn only if none of these can split the node.
    n_combined : int, default=1
        With 1, a candidate is a column (Breiman's Forest-RI). With more, a numeric candidate is a
        sum of this many standardised numeric columns with random weights (Forest-RC). Sparse
        columns are never summed.
    max_depth : int, optional
        The most tests on a path.
    min_samples_leaf : float, default=0
        The cases that each branch must get.
    max_samples : int or float, default=1.0
        The cases drawn for each tree: a whole number, or a share up to 1.0.
    max_bins : int, default=511
        A numeric column with more distinct values than this is cut only between this many bins.
        They are quantiles that narrow towards both ends. At most 65,535.
    voting : {"soft", "hard"}, default="soft"
        Average the trees' probabilities, or count their answers. Ties go to the first class.
    oob_score : bool, default=True
        Whether to measure the out-of-bag error. It is printed with the model, and `oob_score_` is
        the matching accuracy.
    importance : {"impurity", "permutation"}, default="impurity"
        What `feature_importances_` measures: each column's share of the fall in impurity, or of the
        accuracy that the trees lose on their left-out rows when its values are shuffled.
    random_state : int, default=0
        Seeds the samples and the candidates.
    n_jobs : int, optional
        Threads to fit with; -1 for all cores. The model does not depend on it.

    Notes
    -----
    Breiman, "Random Forests" (2001). Departures:

    - Numeric columns are binned, and so is each sum, into 512 equal parts of its range at the node.
    - Probabilities are averaged by default, where Breiman counts answers.
    - A nominal split is the best subset, not a random one. With over two classes, it is the best
      cut among the levels in order of one random class's share. Each level beyond four lowers
      the gain by about what chance would give, and a column left with none is drawn again, so that
      identifiers do not win.
    - A sum never includes a nominal column, and a node draws at most one sum for each column.
    - Gaps are not imputed.
    - Permutation importance is averaged over the trees, as in Breiman and Cutler's later program.

    Examples
    --------
    >>> import sortal
    >>> from sortal.ensembles import RandomForestClassifier
    >>> X, y = sortal.read("example:iris")
    >>> RandomForestClassifier().fit(X, y).oob_score_ > 0.93
    True
    """

    _allowed = {
        "n_estimators": N_MEMBERS,
        "max_features": whole(1) | above(0, 1) | one_of("sqrt", "log2") | NONE,
        "n_combined": whole(1),
        "max_depth": options.DEPTH,
        "min_samples_leaf": options.CASES,
        "max_samples": whole(1) | above(0, 1),
        "max_bins": whole(2, MAX_BINS),
        "voting": VOTING,
        "oob_score": FLAG,
        "importance": one_of("impurity", "permutation"),
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | str | None = "sqrt",
        n_combined: int = 1,
        max_depth: int | None = None,
        min_samples_leaf: float = 0,
        max_samples: float = 1.0,
        max_bins: int = 511,
        voting: str = "soft",
        oob_score: bool = True,
        importance: str = "impurity",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.n_combined = n_combined
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_samples = max_samples
        self.max_bins = max_bins
        self.voting = voting
        self.oob_score = oob_score
        self.importance = importance
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def oob_score_(self) -> float:
        """The accuracy on training rows, each judged by the trees that did not see it."""
        return out_of_bag_score(model_of(self))

    @property
    def estimators_(self) -> list[Learner]:
        """The trees, each as a fitted forest of one."""
        single = clone(self).set_params(n_estimators=1)
        return [adopt(copy(single), tree) for tree in standalone_members(model_of(self))]

    def _learn(self, table: Table) -> Vote:
        urn, seeds = Urn(table), member_seeds(self.random_state, self.n_estimators)
        bins = binned(table, self.max_bins, for_sums=self.n_combined > 1)
        bag = partial(urn.bootstrap, n_draws=sample_size(self.max_samples, urn.n_cases))
        limits, by = self._limits(table), BALLOTS[self.voting]

        def fit(some_seeds: list[int]) -> tuple[list[Tree], Floats]:
            bags, poll = list(map(bag, some_seeds)), Poll(table, table.n_classes, by)
            grown = grow_random(table, bins, limits, bags, some_seeds)
            for tree, weights in zip(grown, bags, strict=True) if self.oob_score else ():
                poll.add(tree, rows=(weights == 0).nonzero()[0])
            return grown, poll.votes

        # The jobs do not depend on the threads, so nor does the rounding of the votes' sums.
        step = min(max(_ROWS_A_JOB // len(table), 1), _MOST_TREES_A_JOB)
        jobs = [seeds[start : start + step] for start in range(0, len(seeds), step)]
        trees, votes = [], np.zeros((len(table), table.n_classes))
        batch = max(_BALLOTS_AT_ONCE // votes.size, thread_count(self.n_jobs))
        for grown, ballots in spread_jobs(fit, jobs, self.n_jobs, batch):
            trees += grown
            votes += ballots
        self._trace(table, trees, map(bag, seeds))
        importances = None
        if self.importance == "permutation":
            importances = permutation_importances(table, trees, bag, seeds, self.n_jobs)
        oob_error = out_of_bag_error(table, votes)
        return Vote(table.schema, tuple(trees), by, None, oob_error, importances)

    def _trace(self, table: Table, trees: list[Tree], bags: Iterable[Floats]) -> None:
        if (write := tracer()) is None:
            return
        poll = Poll(table, table.n_classes, BALLOTS[self.voting])
        for number, (tree, bag) in enumerate(zip(trees, bags, strict=True), 1):
            if self.oob_score:
                poll.add(tree, rows=np.flatnonzero(bag == 0))
            error = out_of_bag_error(table, poll.votes)
            so_far = "" if error is None else f"; out-of-bag error so far {error:.2%}"
            write(f"Tree {number}: {counted(tree.size, *tree.unit)}{so_far}")

    def _limits(self, table: Table) -> Limits:
        n_columns = len(table.schema.columns)
        return Limits(
            n_candidates=min(sample_size(self.max_features or 1.0, n_columns), n_columns),
            n_terms=int(self.n_combined),
            max_depth=int(options.limit(self.max_depth)),
            min_leaf=float(self.min_samples_leaf),
            level_cost=_LEVEL_COST,
        )
