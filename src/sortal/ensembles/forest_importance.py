"""A forest's permutation importance, on the rows that each tree did not see."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.models.model import best_class
from sortal.models.tree import Tree
from sortal.parallel import checkpoint, map_jobs


def permutation_importances(
    table: Table,
    trees: Sequence[Tree],
    bag: Callable[[int], Floats],
    seeds: Sequence[int],
    n_jobs: int | None,
) -> Floats:
    """The accuracy that the average tree loses when each column is shuffled; 0 for a gain.

    `bag` gives a tree's weights from its seed.
    """

    def losses(index: int) -> Floats:
        rng = np.random.default_rng([seeds[index], 1])  # apart from the sample's stream
        return _losses(trees[index], table.take(bag(seeds[index]) == 0), rng)

    return np.asarray(np.mean(map_jobs(losses, range(len(trees)), n_jobs), axis=0).clip(0))


def _losses(tree: Tree, table: Table, rng: np.random.Generator) -> Floats:
    losses = np.zeros(len(table.schema.columns))
    right = best_class(tree.predict_proba(table)) == table.labels
    used = np.append(
        tree.column, tree.column if tree.terms is None else tree.terms[tree.terms >= 0]
    )
    for column in np.unique(used).tolist() if len(table) else ():
        checkpoint()
        shuffled = rng.permutation(values := table.values(column))
        changed = np.flatnonzero(shuffled != values)
        rows = _with_values(table.take(changed), column, shuffled[changed])
        still_right = best_class(tree.predict_proba(rows)) == rows.labels
        losses[column] = rows.weights @ (1.0 * right[changed] - still_right) / table.weights.sum()
    return losses


def _with_values(table: Table, column: int, values: Floats) -> Table:
    dense, block = table.dense.copy(), table.block
    if block is None or column < table.n_dense:
        dense[column] = values
    else:
        block, index = block.copy(), column - table.n_dense
        block.data[block.indices == index] = 0.0
        places = np.arange(len(table)), np.full(len(table), index)
        block = block + sparse.csr_array((values, places), shape=block.shape)
    return table.with_columns(table.schema, dense, block)
