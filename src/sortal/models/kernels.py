"""Kernel functions, between rows that are partly dense and partly sparse."""

import copy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from sortal.arrays import Floats, Ints, Sparse
from sortal.data.table import Table
from sortal.distances.metric import rows_of
from sortal.jit import kernel
from sortal.models.model import Part, require

KERNELS = "rbf", "linear", "poly", "sigmoid"
MAX_DEGREE = 100

_FARTHEST = 1e50
_WIDE = 200
_LONGEST_EXPANDED = 1e6
"""Above this gamma |x|², expanding |x - y|² into products would cancel too many digits."""


class Points(NamedTuple):
    """Rows of numbers: `dense` is rows by columns, and `block` holds any further columns."""

    dense: Floats
    block: Sparse | None

    @classmethod
    def of(cls, table: Table, n_dense: int) -> Self:
        """A table's rows with the first `n_dense` columns in full, whatever its own layout."""
        dense, block = table.dense.T, table.block
        if block is not None and (moved := n_dense - table.n_dense) > 0:
            dense, block = np.hstack([dense, block[:, :moved].toarray()]), block[:, moved:]
        elif n_dense < table.n_dense:
            parts = [sparse.csr_array(dense[:, n_dense:])] + [block] * (block is not None)
            dense, block = dense[:, :n_dense], sparse.hstack(parts, format="csr")
        dense = np.clip(dense, -_FARTHEST, _FARTHEST, order="C")
        if block is None or not block.shape[1]:
            return cls(dense, None)
        cells = block.data.clip(-_FARTHEST, _FARTHEST), block.indices, block.indptr
        return cls(dense, sparse.csr_array(cells, block.shape))

    def take(self, rows: Ints | slice) -> "Points":
        return Points(rows_of(self.dense, rows), None if self.block is None else self.block[rows])

    def combined(self, factors: Floats) -> Floats:
        """The sum of the rows, each times its factor."""
        rest = [] if self.block is None else factors @ self.block
        return np.concatenate([factors @ self.dense, rest])

    def squares(self) -> Floats:
        """Each row's squared length."""
        squares: Floats = np.einsum("ij,ij->i", self.dense, self.dense)
        return squares if self.block is None else squares + self.block.power(2).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Kernel(Part, tag="kernel"):
    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def formula(self) -> str:
        if self.name == "rbf":
            return f"exp(-{self.gamma:.6g} * |u - v|^2)"
        affine = f"{self.gamma:.6g} * u.v {'-' if self.coef0 < 0 else '+'} {abs(self.coef0):.6g}"
        return f"({affine})^{self.degree}" if self.name == "poly" else f"tanh({affine})"

    def check(self) -> None:
        require(self.name in KERNELS, "a kernel is unknown")
        in_range = 0 < self.gamma <= 1e100 and abs(self.coef0) <= 1e100
        require(in_range and 1 <= self.degree <= MAX_DEGREE, "a kernel is out of range")


class Gram:
    """A kernel between any rows and some fixed ones, by matrix products.

    Rows are *lifted*: 1 and, for the RBF kernel, gamma |x|² ride along as two more columns, so that
    one product gives the argument of the kernel's outer function.
    """

    def __init__(self, kernel: Kernel, points: Points) -> None:
        self._kernel, self._is_rbf = kernel, kernel.name == "rbf"
        self._centre = points.dense.sum(axis=0) / max(len(points.dense), 1) * self._is_rbf
        self._fixed = self._lifted(points)
        self._expands = self._fixed.dense[:, -1].max(initial=0) <= _LONGEST_EXPANDED
        if not self._expands:
            self._centre[:] = 0
            self._fixed = self._lifted(points)
        self._by_column: tuple[Ints, Ints, Floats] | None = None

    def __len__(self) -> int:
        return len(self._fixed.dense)

    def take(self, rows: Ints) -> "Gram":
        """The same for only some of the fixed rows."""
        part = copy.copy(self)
        part._fixed, part._by_column = self._fixed.take(rows), None
        return part

    def rows(self, points: Points) -> Floats:
        """The kernel of each of `points` with each fixed row."""
        return self._rows(self._lifted(points))

    def own_rows(self, rows: Ints, out: Floats) -> Floats:
        return self._rows(self._fixed.take(rows), out)

    def whole(self) -> Floats:
        return self._rows(self._fixed)

    def _lifted(self, points: Points) -> Points:
        dense = np.empty((len(points.dense), len(self._centre) + 2))
        centred = Points(np.subtract(points.dense, self._centre, out=dense[:, :-2]), points.block)
        dense[:, -2] = 1
        dense[:, -1] = self._kernel.gamma * centred.squares() if self._is_rbf else 0
        return Points(dense, points.block)

    def _rows(self, lifted: Points, out: Floats | None = None) -> Floats:
        kernel, fixed = self._kernel, self._fixed
        factor = kernel.gamma * (2 if self._is_rbf else 1)
        constants = -lifted.dense[:, -1] if self._is_rbf else np.full(1, kernel.coef0)
        if not self._expands:
            squares = cdist(lifted.dense[:, :-2], fixed.dense[:, :-2], "sqeuclidean")
            if lifted.block is not None and fixed.block is not None:
                squares += lifted.block.power(2).sum(axis=1)[:, None]
                squares += fixed.block.power(2).sum(axis=1)
            found = np.multiply(squares, -kernel.gamma, out=out)
        elif lifted is fixed and len(self._centre) >= _WIDE:  # a symmetric product costs half
            found = fixed.dense[:, :-2] @ fixed.dense[:, :-2].T
            found *= factor
            found += constants[:, None]
            found -= fixed.dense[:, -1]
        else:
            left = factor * lifted.dense
            left[:, -2], left[:, -1] = constants, -1
            found = np.matmul(left, fixed.dense.T, out=out)
        if lifted.block is not None:
            self._by_column = self._by_column or sparse_parts(sparse.csc_array(fixed.block))
            _add_products(*sparse_parts(lifted.block), *self._by_column, float(factor), found)
        if self._is_rbf:
            np.exp(found if self._expands else np.minimum(found, 0, out=found), out=found)
        elif kernel.name == "sigmoid":
            np.tanh(found, out=found)
        elif kernel.name == "poly":
            _raise(found.reshape(-1), int(kernel.degree))
        return np.asarray(found)


def sparse_parts(block: Sparse) -> tuple[Ints, Ints, Floats]:
    """A compressed matrix's arrays, in the one form that compiled code takes."""
    return block.indptr.astype(np.int64), block.indices.astype(np.uint32), block.data.copy()


@kernel
def _add_products(
    row_starts: Ints,
    columns: Ints,
    values: Floats,
    column_starts: Ints,
    others: Ints,
    other_values: Floats,
    factor: float,
    out: Floats,
) -> None:
    """Add sparse rows' products with other rows, which are held by column."""
    for row in range(len(out)):
        for at in range(row_starts[row], row_starts[row + 1]):
            column, value = columns[at], factor * values[at]
            for other in range(column_starts[column], column_starts[column + 1]):
                out[row, others[other]] += value * other_values[other]


@kernel
def _raise(values: Floats, degree: int) -> None:
    """To a whole power, in place, stopping short of infinity."""
    for at in range(len(values)):
        values[at] = min(max(values[at] ** degree, -1e150), 1e150)
