"""C5.0."""

from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.model import Model
from sortal.models.tree import Tree
from sortal.parameters import FLAG, SEED, whole
from sortal.trees import options
from sortal.trees.boosting import boost
from sortal.trees.draft import Draft, Smoothing
from sortal.trees.engine.growth import grow
from sortal.trees.engine.recipe import C50, ENTROPY, MERGED, MULTIWAY, Recipe
from sortal.trees.pruning.bottom_up import collapse
from sortal.trees.pruning.error_based import prune_by_error
from sortal.trees.pruning.whole_tree import prune_globally
from sortal.trees.softening import soften
from sortal.trees.winnowing import winnowed_columns


class C50Classifier(Learner):
    """C5.0: C4.5's successor, with sets of levels, a second pruning pass and its own boosting.

    A row with a gap goes down every branch, in the known rows' proportions. The defaults are those
    of R's C50 package.

    Parameters
    ----------
    trials : int, default=1
        The most trees that boosting grows. Each votes with its confidence.
    subsets : bool, default=True
        Whether a branch may take several levels.
    confidence : float, default=0.25
        The confidence level of the error estimates. Lower values prune more.
    min_samples_leaf : float, default=2
        The cases that at least two branches of each split must get.
    global_pruning : bool, default=True
        Whether the weakest subtrees are then removed, within one standard error of the errors.
    winnow : bool, default=False
        Whether columns that do not help on half the rows are left out.
    soft_thresholds : bool, default=False
        Whether a value near a threshold goes partly down each branch.
    early_stopping : bool, default=True
        Whether boosting ends at a tree that is too weak or too strong to go on from.
    max_depth : int, optional
        The most tests on a path.
    smoothing : "laplace" or float or None, default=1
        Add one case of each class to every leaf, or this many cases in the classes' shares.
    random_state : int, default=0
        Seeds the halves for winnowing.

    Notes
    -----
    Quinlan's C5.0, release 2.07, has no paper; this follows its published behaviour. Departures:

    - Numbers are float64, every cut of every column is scored, and error estimates use the exact
      normal deviate.
    - A level that a node's rows lack is treated there as a gap.
    - Beyond 200 levels, the cost of choosing a partition is an upper bound on Stirling's number.
    - Empty leaves, which only `subsets=False` makes, count towards the size.
    - Costs do not reweight the cases while the tree grows.

    Examples
    --------
    >>> import sortal
    >>> from sortal.trees import C50Classifier
    >>> X, y = sortal.read("example:iris")
    >>> C50Classifier(trials=10).fit(X, y).score(X, y)
    1.0
    """

    _allowed = {
        "trials": whole(1),
        "subsets": FLAG,
        "confidence": options.CONFIDENCE,
        "min_samples_leaf": options.CASES,
        "global_pruning": FLAG,
        "winnow": FLAG,
        "soft_thresholds": FLAG,
        "early_stopping": FLAG,
        "max_depth": options.DEPTH,
        "smoothing": options.SMOOTHING,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        trials: int = 1,
        subsets: bool = True,
        confidence: float = 0.25,
        min_samples_leaf: float = 2,
        global_pruning: bool = True,
        winnow: bool = False,
        soft_thresholds: bool = False,
        early_stopping: bool = True,
        max_depth: int | None = None,
        smoothing: Smoothing = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.trials = trials
        self.subsets = subsets
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.global_pruning = global_pruning
        self.winnow = winnow
        self.soft_thresholds = soft_thresholds
        self.early_stopping = early_stopping
        self.max_depth = max_depth
        self.smoothing = smoothing
        self.random_state = random_state

    def _sorts_once(self) -> bool:
        return self.trials == 1 and not self.winnow

    def _learn(self, table: Table) -> Model:
        excluded = None
        if self.winnow:
            excluded = winnowed_columns(table, self._grow, self._prune, self.random_state)

        def member(weights: Floats, leaves_per_case: float) -> Tree:
            draft = self._grow(table.reweighted(weights), excluded, leaves_per_case)
            self._prune(draft)
            if self.global_pruning:
                prune_globally(draft)
            probabilities = draft.probabilities(self.smoothing)
            if self.soft_thresholds:
                soften(draft, probabilities)
            return draft.finish(probabilities)

        return boost(table, member, self.trials, self.early_stopping)

    def _grow(self, table: Table, excluded: Ints | None, leaves_per_case: float = 0.0) -> Draft:
        cases_per_class = table.weights.sum() / np.count_nonzero(table.class_weights())
        recipe = Recipe(
            criterion=ENTROPY,
            selection=C50,
            nominal_split=MERGED if self.subsets else MULTIWAY,
            min_leaf=self.min_samples_leaf,
            max_depth=options.limit(self.max_depth),
            average_share=np.clip(2 - cases_per_class / 500, 0, 1),
            leaves_per_case=leaves_per_case,
            tolerance=1e-9,
        )
        draft = grow(table, recipe, excluded=excluded)
        collapse(draft)
        return draft

    def _prune(self, draft: Draft) -> None:
        prune_by_error(draft, self.confidence, raising=True, least_share=0.1)
