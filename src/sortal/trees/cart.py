"""CART, as rpart grows and prunes it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats
from sortal.base import Learner, core_of
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.models.decision import Decision, cost_matrix
from sortal.models.model import Model
from sortal.models.routing import ADJUSTED, AGREEMENT
from sortal.models.tree import Tree
from sortal.models.tree_text import conditions_of
from sortal.parameters import FLAG, JOBS, NONE, SEED, at_least, instance, one_of, whole
from sortal.trees import options
from sortal.trees.draft import Draft, Smoothing
from sortal.trees.engine.growth import grow
from sortal.trees.engine.recipe import BINARY, CRITERIA, SURROGATE, Recipe
from sortal.trees.pruning.complexity import CP_COLUMNS, CrossValidation, Risk, prune_by_complexity


class CARTClassifier(Learner):
    """CART: a binary Gini tree with surrogate splits, pruned by cross-validated cost-complexity.

    A nominal column is split into two sets of levels. A row with a gap follows the first surrogate
    that can place it, or else the larger branch. The defaults grow a large tree and keep the
    smallest one within one standard error of the best; rpart's own defaults are
    ``cart(cp=0.01, min_samples_split=20, se_rule=None)``.

    Parameters
    ----------
    prune : bool, default=True
        If False, nothing is cross-validated, and the tree grows until its leaves are pure unless
        another parameter is given.
    criterion : {"gini", "entropy", "twoing"}, default="gini"
        What a split maximises.
    cp : float, default=0
        Each split must lower the risk by this share of the root's.
    min_samples_split : float, optional
        The cases that a node needs to be split. By default 5, when pruning.
    min_samples_leaf : float, optional
        The cases that each branch needs. By default a third of `min_samples_split`, when pruning.
    max_depth : int, optional
        The most tests on a path. By default 30, when pruning.
    max_leaf_nodes : int, optional
        Grow best-first, to at most this many leaves.
    max_surrogates : int, default=5
        The surrogates kept for each split.
    n_folds : int, default=10
        The folds of the cross-validation.
    se_rule : float or None, default=1
        Keep the smallest tree within this many standard errors of the least cross-validated
        error. None fills in `cp_table_` but prunes only by `cp`.
    priors : "uniform", dict or list, optional
        The classes' probabilities, by name or in the order of `classes_`, in place of their shares.
    loss : dict or matrix, optional
        The cost of each mistake, keyed by (true class, predicted class); unlisted ones cost 1. It
        steers splitting and pruning, and `predict` answers with the class of least expected cost.
    smoothing : "laplace" or float, optional
        Add one case of each class to every leaf, or this many cases in the classes' shares.
    random_state : int, default=0
        Seeds the folds.
    n_jobs : int, optional
        Threads for the folds.

    Attributes
    ----------
    cp_table_ : DataFrame
        rpart's table: for each nested tree its cp, splits, training error, cross-validated error
        and the standard error of that, as shares of the root's error.
    surrogates_ : DataFrame
        Each split's surrogates, with their plain and adjusted agreement.

    Notes
    -----
    Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees" (1984), with the
    rules of Therneau and Atkinson's rpart. Departures:

    - A value equal to a threshold goes left. Of equally good splits, that with fewer levels wins.
    - A nominal column with about a level for each case is tested only if no other can be.
    - With three or more classes, subsets of more than 12 levels are searched, not enumerated.
    - The nested trees are the exact weakest-link sequence, which rpart approximates.
    - Folds are stratified, and deal out whole-number weights case by case.
    - Sparse columns and words are never surrogates.

    Examples
    --------
    >>> import sortal
    >>> from sortal.trees import CARTClassifier
    >>> X, y = sortal.read("example:iris")
    >>> CARTClassifier().fit(X, y).cp_table_["nsplit"].tolist()[:3]
    [0, 1, 2]
    """

    _allowed = {
        "prune": FLAG,
        "criterion": one_of("gini", "entropy", "twoing"),
        "cp": at_least(0),
        "min_samples_split": options.CASES | NONE,
        "min_samples_leaf": options.CASES | NONE,
        "max_depth": options.DEPTH,
        "max_leaf_nodes": whole(1) | NONE,
        "max_surrogates": whole(0),
        "n_folds": whole(2),
        "se_rule": options.SE_RULE,
        "priors": one_of("uniform")
        | instance((Mapping, list, tuple, np.ndarray), "a dict or list of probabilities")
        | NONE,
        "loss": instance((Mapping, list, tuple, np.ndarray), "a dict or matrix of costs") | NONE,
        "smoothing": options.SMOOTHING,
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        *,
        prune: bool = True,
        criterion: str = "gini",
        cp: float = 0.0,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        max_surrogates: int = 5,
        n_folds: int = 10,
        se_rule: float | None = 1.0,
        priors: str | Mapping[Any, float] | Sequence[float] | None = None,
        loss: Mapping[Any, float] | Sequence[Sequence[float]] | None = None,
        smoothing: Smoothing = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.prune = prune
        self.criterion = criterion
        self.cp = cp
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.max_surrogates = max_surrogates
        self.n_folds = n_folds
        self.se_rule = se_rule
        self.priors = priors
        self.loss = loss
        self.smoothing = smoothing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _sorts_once(self) -> bool:
        return not self.prune

    def _learn(self, table: Table) -> Model:
        risk = Risk(self._prior_factors(table), self._loss_matrix(table))
        recipe, scale = self._recipe(), risk.scale
        if risk.loss is not None:  # the altered priors, which only choose the splits
            scale = (1.0 if scale is None else scale) * risk.loss.sum(axis=1)
            scale *= table.weights.sum() / (scale @ table.class_weights() or 1.0)
            scale = np.maximum(scale, 1e-9)

        def grow_on(rows: Table, recipe: Recipe) -> Draft:
            # No subtree can earn its price where the errors are fewer than that.
            errors = rows.weights.sum() - rows.class_weights().max()
            least = self.cp * errors * (scale is None)
            return grow(rows, recipe._replace(min_errors=least), scale=scale)

        draft, cp_table = grow_on(table, recipe), None
        if self.prune or self.cp:
            recipe = recipe._replace(own_rows_only=True)
            folds = CrossValidation(
                lambda rows: grow_on(rows, recipe),
                self.n_folds,
                self.se_rule,
                self.random_state,
                self.n_jobs,
            )
            cp_table = prune_by_complexity(draft, risk, self.cp, folds if self.prune else None)
        tree = draft.finish(draft.probabilities(self.smoothing, risk.scale), cp_table)
        return tree if risk.loss is None else Decision(table.schema, tree, risk.loss)

    def _recipe(self) -> Recipe:
        min_split, min_leaf, depth = self.min_samples_split, self.min_samples_leaf, self.max_depth
        if self.prune:
            min_split = 5 if min_split is None else min_split
            min_leaf = round(min_split / 3) if min_leaf is None else min_leaf
            depth = 30 if depth is None else depth
        return Recipe(
            criterion=CRITERIA.index(self.criterion),
            nominal_split=BINARY,
            gaps=SURROGATE,
            max_surrogates=self.max_surrogates,
            max_depth=options.limit(depth),
            max_leaves=options.limit(self.max_leaf_nodes),
            min_split=min_split or 0,
            min_leaf=min_leaf or 0,
            min_gain=1e-11 if self.prune else 0,
        )

    def _prior_factors(self, table: Table) -> Floats | None:
        """What each class's cases are multiplied by, to stand in the priors' proportions."""
        if self.priors is None:
            return None
        given: Any = [1] * table.n_classes if isinstance(self.priors, str) else self.priors
        if isinstance(given, Mapping):
            by_code = {table.schema.class_code(name): prior for name, prior in given.items()}
            given = [by_code.get(code, np.nan) for code in range(table.n_classes)]
        priors = _numbers(given, (table.n_classes,))
        if priors is None or not (priors > 0).all():
            raise SortalError(
                f"priors must give each of the {table.n_classes} classes a number above 0."
            )
        counts = table.class_weights()
        priors = priors / priors[counts > 0].sum()
        return np.asarray(priors * counts.sum() / np.where(counts > 0, counts, counts.sum()))

    def _loss_matrix(self, table: Table) -> Floats | None:
        if self.loss is None:
            return None
        given = (
            cost_matrix(table.schema, self.loss) if isinstance(self.loss, Mapping) else self.loss
        )
        loss = _numbers(given, (table.n_classes, table.n_classes))
        if loss is None or (loss < 0).any() or loss.diagonal().any():
            raise SortalError(
                f"loss must be a {table.n_classes} by {table.n_classes} matrix or a dict, in which "
                "no mistake costs less than 0 and every right answer costs 0."
            )
        return loss

    @property
    def _tree(self) -> Tree:
        return core_of(self, Tree)

    @property
    def cp_table_(self) -> pd.DataFrame:
        if self._tree.cp_table is None:
            raise AttributeError("A tree that was not pruned has no cp_table_")
        return pd.DataFrame(self._tree.cp_table, columns=CP_COLUMNS).astype({"nsplit": int})

    @property
    def surrogates_(self) -> pd.DataFrame:
        tree, rows = self._tree, []
        for node in np.flatnonzero(tree.n_tests > 1).tolist():
            first = tree.nodes.first_test[node]
            tests = range(first, first + tree.n_tests[node])
            lefts = [conditions_of(tree.schema, tree.tests, t).get(0) for t in tests]
            texts = [left.text(tree.schema) if left else "" for left in lefts]
            for test, text in zip(tests[1:], texts[1:], strict=True):
                rows.append((node + 1, texts[0], text, *tree.scores[test, [AGREEMENT, ADJUSTED]]))
        return pd.DataFrame(rows, columns=["node", "split", "surrogate", "agreement", "adjusted"])


def _numbers(given: Any, shape: tuple[int, ...]) -> Floats | None:
    try:
        numbers = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        return None
    return numbers if numbers.shape == shape and np.isfinite(numbers).all() else None
