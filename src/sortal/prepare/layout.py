"""Changing a table's columns while what is sparse stays sparse."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse
from sortal.data.schema import UNSEEN, Column, Schema
from sortal.data.table import Table
from sortal.data.text import Corpus
from sortal.errors import SortalError

MAX_DENSIFIED_CELLS = 500_000_000


def schema_with(schema: Schema, columns: Sequence[Column]) -> Schema:
    return replace(schema, columns=tuple(columns))


def densified(table: Table, n_columns: int | None = None) -> Table:
    """The same table with its first `n_columns`, by default all, held in full."""
    moved = (len(table.schema.columns) if n_columns is None else n_columns) - table.n_dense
    if table.block is None or moved <= 0:
        return table
    if moved * len(table) > MAX_DENSIFIED_CELLS:
        raise SortalError(
            f"This learner needs every cell of {len(table):,} rows by {moved:,} sparse columns, "
            f"and the limit is {MAX_DENSIFIED_CELLS:,}. Put it inside select(...), or use a "
            "learner that takes sparse columns."
        )
    dense = np.vstack([table.dense, table.block[:, :moved].T.toarray()])
    rest = table.block[:, moved:] if moved < table.block.shape[1] else None
    return table.with_columns(table.schema, dense, rest, table.corpora)


def rearranged(
    table: Table, schema: Schema, kept: Sequence[int], added: Sequence[Sparse] = ()
) -> Table:
    """Some of a table's columns, in their order, and after them new sparse ones."""
    positions = np.asarray(kept, dtype=np.intp)
    in_full = positions < table.n_dense
    blocks = list(added)
    if table.block is not None and not in_full.all():
        blocks.insert(0, table.block[:, positions[~in_full] - table.n_dense])
    blocks = [block for block in blocks if block.shape[1]]
    block = sparse.hstack(blocks, format="csr") if blocks else None
    dense = table.dense[positions[in_full]]
    return table.with_columns(schema, dense, block, kept_corpora(table, kept))


def kept_corpora(table: Table, kept: Sequence[int]) -> dict[int, Corpus]:
    return {new: table.corpora[old] for new, old in enumerate(kept) if old in table.corpora}


def mapped(table: Table, schema: Schema, change: Callable[[Floats, Ints], Floats]) -> Table:
    """Each cell replaced by `change(values, columns)`, whose arguments broadcast together."""
    columns = np.arange(len(schema.columns))
    moves_zero = np.flatnonzero(change(np.zeros(len(columns)), columns) != 0)
    table = densified(table, moves_zero.max(initial=-1) + 1)
    if (block := table.block) is not None:
        data = change(block.data, block.indices + table.n_dense)
        block = sparse.csr_array((data, block.indices, block.indptr), shape=block.shape)
    dense = change(table.dense, columns[: table.n_dense, None])
    return table.with_columns(schema, dense, block, table.corpora)


def seen_codes(table: Table, index: int, column: Column) -> Ints:
    """A column's codes, with UNSEEN for the levels that `column` marks as such."""
    codes = table.codes(index)
    return np.where(np.isin(codes, column.unseen), UNSEEN, codes) if column.unseen else codes
