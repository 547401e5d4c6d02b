"""The learners that `compare` tries when it is given none."""

import math
from collections.abc import Callable
from typing import NamedTuple

from sortal.data.table import Table
from sortal.display import listing
from sortal.errors import notice

BASELINE = "majority"

BUDGET = 6e9
"""The steps that one learner may take over all of its fits: about a minute on one core."""
_SPARSE_COST = 8
"""How many dense cells take as long as one sparse one."""


class Size(NamedTuple):
    """A table's size. It is all that the choice sees, so that every machine chooses alike."""

    rows: int
    cells: int
    """Dense cells, or as many as would take as long as the sparse ones and the words."""
    classes: int = 2
    levels: int = 0
    """Of the column that has the most."""

    @classmethod
    def of(cls, table: Table) -> "Size":
        sparse = 0 if table.block is None else table.block.nnz
        for corpus in table.corpora.values():
            words = sum(text.count(" ") + 1 for text in corpus.texts)
            sparse += words * len(table) // max(len(corpus.texts), 1)
        levels = max((len(one.levels) for one in table.schema.columns[: table.n_dense]), default=0)
        cells = len(table) * table.n_dense + _SPARSE_COST * sparse
        return cls(len(table), cells, table.n_classes, levels)

    @property
    def width(self) -> float:
        return max(self.cells / max(self.rows, 1), 1)

    @property
    def tree_steps(self) -> float:
        """Each level of a tree visits every cell."""
        return self.cells * math.log2(self.rows + 1)

    @property
    def card_steps(self) -> float:
        """A card is fitted to a sample of the rows and columns, or with made-up rows added."""
        rows = min(max(self.rows, 6_000), 100_000)
        return rows * (min(self.width, 256) * (150 + 30 * self.classes) + 10 * self.classes**2)


# The steps of one fit. cart grows a tree for each fold of its own cross-validation, and c50 merges
# levels by pairs. Those that share kernels are neighbours, so that one worker compiles them.
_STEPS: dict[str, Callable[[Size], float]] = {
    "c45": lambda size: 2 * size.tree_steps,
    "c50(trials=10)": lambda size: 20 * size.tree_steps + 100 * size.levels**2,
    "cart": lambda size: 20 * size.tree_steps,
    "ripper": lambda size: 10 * size.tree_steps,
    "compact": lambda size: size.card_steps + 20 * size.cells,
    "naive_bayes": lambda size: size.cells,
    "logistic": lambda size: 60 * size.cells,
    "svm": lambda size: size.rows * size.cells / 8,
    "random_forest": lambda size: 60 * size.tree_steps * (2 + size.width**0.5) / size.width,
}
_SHARES = {"svm": 1 / 20}
"""The part of the budget for a learner that would take most of the time on a large table."""


def default_learners(size: Size, n_fits: int) -> list[str]:
    """The default list, without what would be too slow. The quickest always stays."""
    steps = {name: count(size) * n_fits for name, count in _STEPS.items()}
    limit = max(BUDGET, min(steps.values()))
    if slow := [name for name in steps if steps[name] > limit * _SHARES.get(name, 1)]:
        notice(
            f"Left out {listing(slow, most=10)}, which would be slow on a table of this size. "
            "Name a learner to include it, or test with fewer folds or a holdout."
        )
    return [name for name in steps if name not in slow]
