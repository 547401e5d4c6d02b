"""Rows of the kernel matrix, kept within a bound on memory."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import vector_kernel
from sortal.models.kernels import Gram
from sortal.parallel import checkpoint

_BLOCK_CELLS = 2**17
_LEAST_BLOCK_ROWS = 48


class KernelCache:
    """A ring, in which new rows replace the oldest. They are then computed in place, in blocks."""

    def __init__(self, gram: Gram, n_bytes: float) -> None:
        self.gram, n_rows = gram, len(gram)
        capacity = int(min(max(n_bytes // (8 * n_rows), 1), n_rows))
        self._rows = np.empty((capacity, n_rows))
        # A slot that was never used belongs to a spare row at the end.
        self._owners, self._slots = np.full(capacity, n_rows), np.full(n_rows + 1, -1)
        self._next = 0

    def times(self, coefficients: Floats) -> Floats:
        """The kernel matrix times a vector. Only the rows where that is not zero are needed."""
        wanted, sums = np.flatnonzero(coefficients), np.zeros(len(coefficients))
        is_held = self._slots[wanted] >= 0
        held, missing = wanted[is_held], wanted[~is_held]
        _add_rows(self._rows, self._slots[held], coefficients[held], sums)
        while len(missing):
            checkpoint()
            room = len(self._rows) - self._next
            count = min(max(_BLOCK_CELLS // len(sums), _LEAST_BLOCK_ROWS), room, len(missing))
            rows, missing, slots = missing[:count], missing[count:], self._next + np.arange(count)
            block = self._rows[self._next : self._next + count]
            sums += coefficients[rows] @ self.gram.own_rows(rows, block)
            self._slots[self._owners[slots]] = -1
            self._owners[slots], self._slots[rows] = rows, slots
            self._next = (self._next + count) % len(self._rows)
        return sums


@vector_kernel
def _add_rows(rows: Floats, slots: Ints, factors: Floats, sums: Floats) -> None:
    for at in range(len(slots)):
        row, factor = rows[slots[at]], factors[at]
        for column in range(len(sums)):
            sums[column] += factor * row[column]
