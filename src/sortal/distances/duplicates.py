"""Rows that are equal."""

import numpy as np
import pandas as pd

from sortal.arrays import Ints
from sortal.data.table import Table


def row_groups(table: Table, *, by_label: bool = False) -> Ints:
    """A number for each row, shared by rows of equal values, rising from 0 as they first appear."""
    groups: Ints = pd.factorize(table.labels)[0] if by_label else np.zeros(len(table), np.intp)
    columns: list[Ints] = list(table.dense)
    if (block := table.block) is not None:
        block = block.copy()
        block.eliminate_zeros()
        spans = map(slice, block.indptr[:-1], block.indptr[1:])
        rows = [block.indices[span].tobytes() + block.data[span].tobytes() for span in spans]
        columns.append(np.array(rows, dtype=object))
    for values in columns:
        if groups.max(initial=-1) + 1 == len(table):
            break
        codes, distinct = pd.factorize(values)
        if len(distinct) == len(table):
            return np.arange(len(table))
        groups = pd.factorize(groups * (len(distinct) + 1) + codes + 1)[0]
    return groups


def merged_duplicates(table: Table) -> tuple[Table, Ints]:
    """One row, with their summed weight, for all that share values and label; and each row's."""
    groups = row_groups(table, by_label=True)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
    if len(firsts) == len(table):
        return table, groups
    weights = np.bincount(groups, table.weights).astype(np.float64)
    return table.take(firsts).reweighted(weights), groups
