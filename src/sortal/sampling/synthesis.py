"""Making SMOTE's new rows from old ones and their neighbours."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse, frozen
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.jit import lean_kernel

_FINER = 100
_MOST_STEPS = 1e13
"""A value with more steps of a grid than this is too near the limit of a float to be rounded."""


class Synthesis:
    """A table with room for new rows after its own."""

    def __init__(self, table: Table, n_new: int) -> None:
        self._old, self._end, self._grids = table, len(table), _grids(table)
        self._dense = np.empty((table.n_dense, len(table) + n_new))
        self._dense[:, : len(table)] = table.dense
        self._blocks, self._weights = [table.block], [table.weights]
        self._sources = [np.arange(len(table))]

    def add(
        self, rows: Ints, times: Ints, near: Ints, weight: float, random: np.random.RandomState
    ) -> None:
        """So many new rows from each of some rows and those near it, with this weight in all."""
        old, draws = self._old, np.repeat(np.arange(len(rows)), times)
        starts, ends = rows[draws], near[draws, random.randint(near.shape[1], size=len(draws))]
        steps = random.random_sample(len(draws))
        voters = np.column_stack([rows, near]) if old.schema.kinds <= LEVELLED else near
        for index, values in enumerate(old.dense):
            new = self._dense[index, self._end : self._end + len(draws)]
            if old.schema.levelled[index]:
                new[:] = _commonest(values[rows], values[voters])[draws]
            elif old.schema.columns[index].kind is Kind.TEXT:
                new[:] = values[starts]
            else:
                _between(values, starts, ends, steps, self._grids[index], new)
        if old.block is not None:
            grids = self._grids[old.n_dense :]
            self._blocks.append(_between_sparse(old.block[starts], old.block[ends], steps, grids))
        self._weights.append(np.full(len(draws), weight / len(draws)))
        self._sources.append(starts)
        self._end += len(draws)

    def table(self) -> Table:
        old, sources = self._old, np.concatenate(self._sources)
        block = None if old.block is None else sparse.vstack(self._blocks)
        return replace(
            Table.of(old.schema, self._dense, block, old.corpora),
            labels=old.labels[sources],
            weights=np.concatenate(self._weights),
            positions=old.positions[sources],
        )


def _commonest(own: Floats, ballots: Floats) -> Floats:
    """Each row's commonest ballot, or its own value if that or every ballot is a gap."""
    votes = np.zeros(ballots.shape, np.int16)
    for voter in ballots.T:
        votes += ballots == voter[:, None]
    chosen = ballots[np.arange(len(own)), votes.argmax(axis=1)]
    return np.where(np.isnan(own) | np.isnan(chosen), own, chosen)


@lean_kernel
def _between(
    values: Floats, starts: Ints, ends: Ints, steps: Floats, grid: float, new: Floats
) -> None:
    for row in range(len(new)):
        start = values[np.uintp(starts[row])]
        half = (values[np.uintp(ends[row])] / 2 - start / 2) * steps[row]  # a whole could overflow
        value = start if np.isnan(half) else start + half + half
        new[row] = np.rint(value * grid) / grid if grid else value


def _between_sparse(starts: Sparse, ends: Sparse, steps: Floats, grids: Floats) -> Sparse:
    halves = ends / 2 - starts / 2
    halves.data = np.nan_to_num(halves.data) * np.repeat(steps, np.diff(halves.indptr))
    new = starts + halves + halves
    steps_in_one = grids[new.indices]
    np.divide(np.rint(new.data * steps_in_one), steps_in_one, new.data, where=steps_in_one > 0)
    return new


def _grids(table: Table) -> Floats:
    """For each column, the steps in 1 to which new values are rounded; 0 for no rounding."""
    parts = [(table.dense.ravel(), np.arange(table.n_dense + 1) * len(table))]
    if table.block is not None:
        by_column = table.block.tocsc()
        parts.append((by_column.data, by_column.indptr))
    found = [np.empty(len(starts) - 1) for _, starts in parts]
    for (values, starts), grids in zip(parts, found, strict=True):
        _coarsest_grids(frozen(values), starts.astype(np.int64), grids)
    grids = np.concatenate(found)
    is_date = [column.kind is Kind.DATE for column in table.schema.columns]
    return np.where(is_date, grids, grids * _FINER)


@lean_kernel
def _coarsest_grids(values: Floats, starts: Ints, grids: Floats) -> None:
    """For each run of values, the least power of ten that makes them all whole, or 0."""
    for column in range(len(grids)):
        grid, largest = 1.0, 1.0
        for value in values[starts[column] : starts[column + 1]]:
            if not np.isnan(value):
                largest = max(largest, abs(value))
                while grid * largest < _MOST_STEPS and np.rint(value * grid) / grid != value:
                    grid *= 10
                if grid * largest >= _MOST_STEPS:
                    grid = 0.0
                    break
        grids[column] = grid
