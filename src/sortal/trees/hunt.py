"""The plain recursive scheme, with every part open to choice."""

from typing import Any

from sortal.base import Learner
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.folds.inner import held_out_share
from sortal.models.tree import Tree
from sortal.parameters import NONE, SEED, above, at_least, one_of, whole
from sortal.trees import options
from sortal.trees.draft import Smoothing
from sortal.trees.engine.growth import grow
from sortal.trees.engine.recipe import CRITERIA, GAPS, NOMINAL_SPLITS, Recipe
from sortal.trees.pruning.bottom_up import prune_mdl, prune_pessimistic, prune_reduced_error
from sortal.trees.pruning.complexity import CrossValidation, Risk, prune_by_complexity
from sortal.trees.pruning.error_based import prune_by_error


class HuntClassifier(Learner):
    """Hunt's algorithm: split each impure node by the best test, with every part open to choice.

    Parameters
    ----------
    criterion : str, default="gini"
        "gini", "entropy", "gain_ratio", "error", "twoing", "chi_square" or "auc".
    nominal_split : {"multiway", "binary", "merged"}, default="multiway"
        A branch for each level; the best two sets of levels; or C5.0's merged sets, which need
        the criterion "entropy" or "gain_ratio". Ordinal columns are cut in order, as numbers are.
    max_intervals : int, default=2
        The most intervals into which one split cuts a numeric or ordinal column. After the first,
        each cut is the one that improves the criterion most.
    gaps : {"fractional", "surrogate", "branch"}, default="fractional"
        A row with a gap goes down every branch in proportion; follows surrogate splits; or takes a
        branch of its own.
    max_surrogates : int, default=5
        The surrogates kept for each split.
    max_depth : int, optional
        The most tests on a path.
    min_samples_split : float, default=2
        The cases that a node needs to be split.
    min_samples_leaf : float, default=1
        The cases that each side of a cut or subset needs, or two branches of a split by levels.
    min_gain : float, default=0
        The least gain of a split. At 0, a split that gains nothing is still made, as XOR needs.
    significance : float, optional
        Split only if a chi-square test of branch against class has at most this p-value.
    max_leaf_nodes : int, optional
        Grow best-first, by gain times cases, to at most this many leaves.
    pruning : str, optional
        "error_based", "pessimistic", "reduced_error", "cost_complexity" or "mdl".
    confidence : float, default=0.25
        For "error_based". Lower values prune more.
    leaf_penalty : float, default=0.5
        For "pessimistic": the errors that each leaf is charged.
    validation_fraction : float, default=1/3
        For "reduced_error": the share of the cases that prunes and does not grow.
    n_folds : int, default=10
        For "cost_complexity": the folds of the cross-validation.
    se_rule : float, default=1
        For "cost_complexity": keep the smallest tree within this many standard errors of the best.
    smoothing : "laplace" or float, optional
        Add one case of each class to every leaf, or this many cases in the classes' shares.
    random_state : int, default=0
        Seeds the holdout and the folds.

    Notes
    -----
    Hunt, Marin and Stone, "Experiments in Induction" (1966), as Tan, Steinbach and Kumar present
    it. The scheme leaves its parts open, and these choices are ours:

    - A nominal column with about a level for each case is tested only if no other can be.
    - "gain_ratio" is maximised as it stands, without C4.5's floor on the gain.
    - "chi_square" maximises the statistic itself, whatever its degrees of freedom.
    - "twoing" on more than two branches is half the sum of each branch against the rest.
    - "auc" (Ferri, Flach and Hernández-Orallo, 2002) is the mean over pairs of classes.
    - "mdl" is the full pruning of SLIQ (Mehta, Agrawal and Rissanen, 1996).

    Examples
    --------
    >>> import sortal
    >>> from sortal.trees import HuntClassifier
    >>> X, y = sortal.read("example:iris")
    >>> sortal.size(HuntClassifier(criterion="entropy", max_leaf_nodes=3).fit(X, y))
    3
    """

    _allowed = {
        "criterion": one_of(*CRITERIA),
        "nominal_split": one_of(*NOMINAL_SPLITS),
        "max_intervals": whole(2),
        "gaps": one_of(*GAPS),
        "max_surrogates": whole(0),
        "max_depth": options.DEPTH,
        "min_samples_split": options.CASES,
        "min_samples_leaf": options.CASES,
        "min_gain": at_least(0),
        "significance": above(0, 1) | NONE,
        "max_leaf_nodes": whole(1) | NONE,
        "pruning": one_of("error_based", "pessimistic", "reduced_error", "cost_complexity", "mdl")
        | NONE,
        "confidence": options.CONFIDENCE,
        "leaf_penalty": at_least(0),
        "validation_fraction": above(0, 0.9),
        "n_folds": whole(2),
        "se_rule": at_least(0),
        "smoothing": options.SMOOTHING,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        criterion: str = "gini",
        nominal_split: str = "multiway",
        max_intervals: int = 2,
        gaps: str = "fractional",
        max_surrogates: int = 5,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_gain: float = 0.0,
        significance: float | None = None,
        max_leaf_nodes: int | None = None,
        pruning: str | None = None,
        confidence: float = 0.25,
        leaf_penalty: float = 0.5,
        validation_fraction: float = 1 / 3,
        n_folds: int = 10,
        se_rule: float = 1.0,
        smoothing: Smoothing = None,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.nominal_split = nominal_split
        self.max_intervals = max_intervals
        self.gaps = gaps
        self.max_surrogates = max_surrogates
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_gain = min_gain
        self.significance = significance
        self.max_leaf_nodes = max_leaf_nodes
        self.pruning = pruning
        self.confidence = confidence
        self.leaf_penalty = leaf_penalty
        self.validation_fraction = validation_fraction
        self.n_folds = n_folds
        self.se_rule = se_rule
        self.smoothing = smoothing
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.nominal_split == "merged" and self.criterion not in ("entropy", "gain_ratio"):
            raise SortalError("nominal_split='merged' needs criterion 'entropy' or 'gain_ratio'.")

    def _sorts_once(self) -> bool:
        return self.pruning != "cost_complexity"

    def _learn(self, table: Table) -> Tree:
        recipe = Recipe(
            criterion=CRITERIA.index(self.criterion),
            nominal_split=NOMINAL_SPLITS.index(self.nominal_split),
            max_intervals=self.max_intervals,
            gaps=GAPS.index(self.gaps),
            max_surrogates=self.max_surrogates,
            max_depth=options.limit(self.max_depth),
            max_leaves=options.limit(self.max_leaf_nodes),
            min_split=self.min_samples_split,
            min_leaf=self.min_samples_leaf,
            min_gain=self.min_gain,
            significance=self.significance or 1.0,
        )
        cp_table = None
        if self.pruning == "reduced_error":
            held_out = held_out_share(table, self.validation_fraction, self.random_state)
            draft = grow(table.reweighted(table.weights - held_out), recipe)
            prune_reduced_error(draft, held_out)
        else:
            draft = grow(table, recipe)
        if self.pruning == "error_based":
            prune_by_error(draft, self.confidence, raising=True)
        elif self.pruning == "pessimistic":
            prune_pessimistic(draft, self.leaf_penalty)
        elif self.pruning == "mdl":
            prune_mdl(draft)
        elif self.pruning == "cost_complexity":
            folds = CrossValidation(
                lambda rows: grow(rows, recipe), self.n_folds, self.se_rule, self.random_state
            )
            cp_table = prune_by_complexity(draft, Risk(), 0.0, folds)
        return draft.finish(draft.probabilities(self.smoothing), cp_table)
