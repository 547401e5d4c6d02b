"""C4.5, release 8."""

from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.tree import Tree
from sortal.parameters import FLAG
from sortal.trees import options
from sortal.trees.draft import Smoothing
from sortal.trees.engine.growth import grow
from sortal.trees.engine.recipe import C45, ENTROPY, Recipe
from sortal.trees.pruning.bottom_up import collapse
from sortal.trees.pruning.error_based import prune_by_error


class C45Classifier(Learner):
    """C4.5 release 8, known to Weka's users as J48: a gain-ratio tree, pruned by estimated errors.

    A nominal column has a branch for each level, and a numeric one is cut at a training value. A
    row with a gap goes down every branch, in the known rows' proportions.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of the error estimates. Lower values prune more.
    min_samples_leaf : float, default=2
        The cases that at least two branches of each split must get.
    prune : bool, default=True
        If False, only the splits that leave the training errors as they were are undone.
    subtree_raising : bool, default=True
        Whether pruning may replace a node by its largest branch.
    max_depth : int, optional
        The most tests on a path.
    smoothing : "laplace" or float, optional
        Add one case of each class to every leaf, or this many cases in the classes' shares.

    Notes
    -----
    Quinlan, "C4.5: Programs for Machine Learning" (1993) and "Improved Use of Continuous
    Attributes in C4.5" (1996). Departures:

    - Any two distinct numbers can be separated, not only those more than 1e-5 apart.
    - Error estimates are J48's: the exact normal deviate, not one interpolated from a table.
    - Only classes and levels that have weight count towards the least size of a numeric branch
      and towards "many-valued" columns. A level with no weight is treated as a gap.
    - Ordinal columns, which release 8 lacks, are cut as numbers are.

    Examples
    --------
    >>> import sortal
    >>> from sortal.trees import C45Classifier
    >>> X, y = sortal.read("example:weather", target="play")
    >>> sortal.size(C45Classifier().fit(X, y))
    5
    """

    _allowed = {
        "confidence": options.CONFIDENCE,
        "min_samples_leaf": options.CASES,
        "prune": FLAG,
        "subtree_raising": FLAG,
        "max_depth": options.DEPTH,
        "smoothing": options.SMOOTHING,
    }

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_samples_leaf: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        smoothing: Smoothing = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.max_depth = max_depth
        self.smoothing = smoothing

    def _sorts_once(self) -> bool:
        return True

    def _learn(self, table: Table) -> Tree:
        recipe = Recipe(
            criterion=ENTROPY,
            selection=C45,
            min_leaf=self.min_samples_leaf,
            max_depth=options.limit(self.max_depth),
            tolerance=1e-6,
        )
        draft = grow(table, recipe)
        collapse(draft)
        if self.prune:
            prune_by_error(draft, self.confidence, self.subtree_raising)
        return draft.finish(draft.probabilities(self.smoothing))
