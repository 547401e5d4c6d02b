"""Finishing the nodes that fit in memory, one at a time, with the in-memory engine.

Their rows come from a second reading of the source, so that none has to pass between workers.
"""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Ints, frozen
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.models.descent import descend, descent_of
from sortal.models.routing import Nodes, Tests
from sortal.trees.draft import Draft
from sortal.trees.engine.growth import Growth
from sortal.trees.engine.recipe import UNLIMITED, Recipe
from sortal.trees.lists.crown import Node
from sortal.trees.lists.shards import CHANGED, Shard, numbered
from sortal.trees.lists.tapes import Tape, deal
from sortal.trees.pruning.bottom_up import prune_mdl


class Settings(NamedTuple):
    recipe: Recipe
    many_levels: Bools
    """The columns that are identifiers in the whole table."""
    prune: bool


class Subtree(NamedTuple):
    nodes: Nodes
    tests: Tests
    n_tests: Ints
    """How many tests on each column it had before pruning."""


def finish(
    shard: Shard, nodes: Nodes, tests: Tests, wanted: dict[int, Node], settings: Settings
) -> dict[int, Subtree]:
    """The subtrees below some of the crown's nodes."""
    tapes = _rows_by_node(shard, nodes, tests, list(wanted)) if wanted else {}
    if any(len(tapes[index]) != node.n_rows for index, node in wanted.items()):
        raise SortalError(CHANGED)
    return {
        index: _grown(_table(shard, tapes[index]), node.depth, settings)
        for index, node in wanted.items()
    }


def _rows_by_node(shard: Shard, nodes: Nodes, tests: Tests, wanted: list[int]) -> dict[int, Tape]:
    """Each node's rows, as their values, class and weight."""
    n_columns = len(shard.source.schema.columns)
    tapes = {node: Tape(shard.disk, n_columns + 2) for node in wanted}
    crown = Nodes(*map(frozen, nodes)), Tests(*map(frozen, tests))
    descent = descent_of(*crown, None, None, False, n_columns)
    for _, table in numbered(shard.source):
        reached = descend(descent, table.cells, np.arange(len(table)))
        deal(np.column_stack([table.dense.T, table.labels, table.weights]), reached, tapes)
    return tapes


def _table(shard: Shard, tape: Tape) -> Table:
    fields, filled = np.empty((len(shard.source.schema.columns) + 2, len(tape))), 0
    for rows in tape.drained():
        fields[:, filled : filled + len(rows)] = rows.T
        filled += len(rows)
    table = Table.of(shard.source.schema, fields[:-2])
    return table.relabelled(fields[-2].astype(np.int32)).reweighted(fields[-1])


def _grown(table: Table, depth: int, settings: Settings) -> Subtree:
    """Pruned at once, so that the whole tree as grown is never held.

    The other subtrees can only make tests dearer, so nothing is cut that would have been kept.
    """
    recipe = settings.recipe._replace(max_depth=settings.recipe.max_depth - depth)
    draft = _draft(table, recipe, settings.many_levels)
    n_tests = np.bincount(draft.tests.column, minlength=table.n_dense)
    if settings.prune:
        prune_mdl(draft)
    tree = draft.finish(draft.nodes.counts)
    return Subtree(tree.nodes, tree.tests, n_tests)


def _draft(table: Table, recipe: Recipe, many_levels: Bools) -> Draft:
    growth = Growth(table, recipe)
    growth.work.rows.columns["many_levels"] = many_levels
    growth.advance(UNLIMITED)
    return growth.draft()
