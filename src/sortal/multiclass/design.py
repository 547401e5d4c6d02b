"""Codes whose rows lie far apart, and whose columns are neither alike nor opposite.

Bits are 1 and -1, so the product of two rows or columns is their agreements less their
disagreements.
"""

from functools import lru_cache

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.parallel import checkpoint

MAX_SEARCHED_LENGTH = 500

_SHARPNESS = (2.0, 4.0, 8.0)
_COLUMN_SHARPNESS = 1.0
_COLUMN_SHARE = 0.5
_MOST_SWEEPS = 8
_BITS_TRIED = 4000


def exhaustive_code(n_classes: int) -> Ints:
    """The first row is all ones, and each other alternates runs half as long as the last one's."""
    columns = np.arange(2 ** (n_classes - 1) - 1) + 2 ** (n_classes - 1)
    return np.asarray(2 * (columns >> np.arange(n_classes)[::-1, None] & 1) - 1, np.int8)


@lru_cache(maxsize=16)  # every fold of a comparison asks for the same one
def searched_code(n_classes: int, length: int, seed: int) -> Ints:
    """The best of several climbs: by least row distance, then by least column distance.

    No two rows are equal, and no column is constant, or equal or opposite to another.
    """
    rng = np.random.default_rng(seed)
    n_climbs = min(max(_BITS_TRIED // (n_classes * length), 1), 20)
    climbs = [_Climb(_random_code(n_classes, length, rng)).run() for _ in range(n_climbs)]
    return frozen(min(climbs, key=_closeness) if n_climbs > 1 else climbs[0], np.int8)


def _closeness(code: Floats) -> tuple[float, float]:
    rows, columns = code @ code.T, np.abs(code.T @ code)
    return rows[np.triu_indices(len(rows), 1)].max(), np.triu(columns, 1).max()


def _random_code(n_classes: int, length: int, rng: np.random.Generator) -> Floats:
    """Its first columns number the classes, so that rows differ."""
    numbers = rng.permutation(n_classes)
    drawn = [numbers >> bit & 1 for bit in range((n_classes - 1).bit_length())]
    columns: dict[bytes, Ints] = {}
    while len(columns) < length:
        column = drawn.pop() if drawn else rng.integers(2, size=n_classes)
        if (upright := column ^ column[0]).any():
            columns.setdefault(upright.tobytes(), column)
    return np.asarray(2.0 * np.array(list(columns.values())).T - 1)


class _Climb:
    """Flips one bit at a time, to lower a smooth maximum of the products of rows and of columns.

    That is the sum of exp(a * product) over pairs of rows, and of cosh(b * product) over pairs of
    columns. A last column of ones stands for the split that parts nothing, so that the others stay
    balanced. A flip moves products by 2, so the gains of a row's flips are two matrix products.
    """

    def __init__(self, code: Floats) -> None:
        self._bits = np.column_stack([code, np.ones(len(code))])
        self._code = self._bits[:, :-1]
        self._products = self._bits.T @ self._bits
        np.fill_diagonal(self._products, 0)
        self._b = _COLUMN_SHARPNESS / np.sqrt(len(code))
        self._sinh, self._cosh = (f(self._b * self._products) for f in (np.sinh, np.cosh))

    def run(self) -> Floats:
        n_classes, length = self._code.shape
        for sharpness in _SHARPNESS:
            a = sharpness / np.sqrt(length)
            for _ in range(_MOST_SWEEPS):
                checkpoint()
                # Each sum counts by its logarithm, so that neither drowns the other.
                total = sum(self._crowding(row, a).sum() for row in range(n_classes))
                balance = _COLUMN_SHARE * total / self._cosh.sum()
                flips = 0
                for row in range(n_classes):
                    while self._improve(row, a, balance):
                        flips += 1
                if not flips:
                    break
        return self._code

    def _crowding(self, row: int, a: float) -> Floats:
        products = self._code @ self._code[row]
        products[row] = -np.inf
        return np.asarray(np.exp(a * products))

    def _improve(self, row: int, a: float, balance: float) -> bool:
        bits, crowding, b = self._bits[row], self._crowding(row, a), self._b
        by_rows = (np.cosh(2 * a) - 1) * crowding.sum()
        by_rows -= np.sinh(2 * a) * bits * (crowding @ self._bits)
        by_columns = (np.cosh(2 * b) - 1) * (self._cosh.sum(axis=1) - 1)
        by_columns -= np.sinh(2 * b) * bits * (self._sinh @ bits)
        # Rounded, so that every machine breaks ties alike.
        scale = crowding.sum() + balance * len(bits)
        changes = np.round((by_rows + balance * by_columns)[:-1] / scale, 9)
        for column in np.argsort(changes, kind="stable")[: np.count_nonzero(changes < 0)]:
            if self._flip(row, column):
                return True
        return False

    def _flip(self, row: int, column: int) -> bool:
        """Unless that would repeat a row or a column."""
        bits, (n_classes, length) = self._bits[row], self._code.shape
        products = self._products[column] - 2 * bits[column] * bits
        products[column] = 0
        bits[column] *= -1
        if np.abs(products).max() == n_classes or (self._code @ bits[:-1] == length).sum() > 1:
            bits[column] *= -1
            return False
        self._products[column] = self._products[:, column] = products
        self._sinh[column] = self._sinh[:, column] = np.sinh(self._b * products)
        self._cosh[column] = self._cosh[:, column] = np.cosh(self._b * products)
        return True
