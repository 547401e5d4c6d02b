"""Sequential minimal optimisation, for any kernel. `dual` has the glossary.

Each step moves the two coefficients that Fan, Chen and Lin's second-order rule picks ("Working Set
Selection Using Second Order Information for Training Support Vector Machines", 2005). On a large
table the steps are taken in rounds, among the few hundred rows that break the optimum's conditions
most. The other rows' pulls are brought up to date once a round, by matrix products.
"""

from functools import cached_property

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.errors import SortalError
from sortal.jit import kernel
from sortal.models.kernels import Gram, Kernel, Points
from sortal.parallel import checkpoint
from sortal.svm.cache import KernelCache
from sortal.svm.dual import Solution, bias_of, bounds
from sortal.tracing import tracer

_MOST_SOLVED_WHOLE = 700
"""The whole kernel matrix pays for this many rows, or twice as many if several solves share it."""
_ROUND_ROWS = 512
_STEPS_AT_A_TIME = 20_000


class SMO:
    def __init__(
        self,
        kernel: Kernel,
        points: Points,
        signs: Floats,
        *,
        tol: float,
        max_iter: int,
        shrinking: bool,
        cache_bytes: float,
        n_solves: int = 1,
    ) -> None:
        self._gram, self._signs = Gram(kernel, points), signs
        self._tol, self._max_iter, self._shrinking = float(tol), max_iter, shrinking
        self._cache_bytes = cache_bytes / 2 if shrinking else cache_bytes
        most = _MOST_SOLVED_WHOLE * (2 if n_solves > 2 else 1)
        self._is_small = len(signs) <= most and 8 * len(signs) ** 2 <= cache_bytes

    @cached_property
    def _cache(self) -> KernelCache:
        return KernelCache(self._gram, self._cache_bytes)

    @cached_property
    def _whole(self) -> Floats:
        return _matrix(self._gram)

    def solve(self, limits: Floats, start: Solution | None = None) -> Solution:
        self._lows, self._highs = bounds(self._signs, limits)
        self._n_iter = 0
        self._coefficients, self._pulls = np.zeros(len(limits)), self._signs.copy()
        if start is not None:
            self._coefficients = _balanced(start.coefficients.clip(self._lows, self._highs))
            change = self._coefficients - start.coefficients
            moved = self._whole @ change if self._is_small else self._cache.times(change)
            self._pulls -= start.sums + moved
        everything = np.arange(len(limits))
        if self._is_small:
            self._pulls = self._steps(self._whole, everything, self._tol)
        else:
            while len(active := self._rounds(self._cache, everything, self._shrinking)):
                self._solve_among(active)
        bias = bias_of(self._coefficients, self._pulls, self._lows, self._highs)
        converged = self._n_iter < self._max_iter
        return Solution(
            self._coefficients, self._signs - self._pulls, bias, self._n_iter, converged
        )

    def _solve_among(self, active: Ints) -> None:
        """Shrinking: leave the other rows out for a while, then bring their pulls up to date."""
        coefficients, pulls = self._coefficients.copy(), self._pulls.copy()
        while len(active) > _ROUND_ROWS:
            may_shrink = len(active) > 4 * _ROUND_ROWS
            cache = KernelCache(self._gram.take(active), self._cache_bytes)
            active = self._rounds(cache, active, may_shrink)
            del cache
        if len(active):
            if write := tracer():
                write(f"Step {self._n_iter:,}: solving among {len(active):,} rows")
            self._steps(_matrix(self._gram.take(active)), active, self._tol / 2)
        self._pulls = pulls - self._cache.times(self._coefficients - coefficients)

    def _rounds(self, cache: KernelCache, rows: Ints, may_shrink: bool) -> Ints:
        """Solve among `rows` and return none; or stop once few are in play, and return those."""
        newest, write = np.empty(0, np.intp), tracer()
        size = min(_ROUND_ROWS, max(len(rows) // 8, _ROUND_ROWS // 4))
        while self._n_iter < self._max_iter:
            coefficients, pulls = self._coefficients[rows], self._pulls[rows]
            up = np.where(coefficients < self._highs[rows], pulls, -np.inf)
            down = np.where(coefficients > self._lows[rows], pulls, np.inf)
            gap = up.max() - down.min()
            if write:
                write(f"Step {self._n_iter:,}: gap {gap:.3g} among {len(rows):,} rows")
            if not gap >= self._tol:
                break
            if may_shrink and len(newest):
                in_play = (up >= down.min()) | (down <= up.max())
                if 3 * np.count_nonzero(in_play) < len(rows):
                    return np.asarray(rows[in_play])
            # Half of a round's rows stay for the next, or the search would zigzag.
            kept = newest
            up[kept], down[kept] = -np.inf, np.inf
            newest = np.union1d(_least(-up, size // 4), _least(down, size // 4))
            chosen = np.concatenate([kept, newest])
            matrix = _matrix(cache.gram.take(chosen))
            self._steps(matrix, rows[chosen], max(self._tol, gap / 10) / 2)
            self._pulls[rows] -= cache.times(self._coefficients[rows] - coefficients)
        return rows[:0]

    def _steps(self, matrix: Floats, rows: Ints, tol: float) -> Floats:
        """Move the coefficients of `rows`, whose kernels are `matrix`, and return their pulls."""
        coefficients, pulls = self._coefficients[rows], self._pulls[rows]
        lows, highs, diagonal = self._lows[rows], self._highs[rows], matrix.diagonal().copy()
        taken = most = 0
        while taken == most and self._n_iter < self._max_iter:
            checkpoint()
            most = min(_STEPS_AT_A_TIME, self._max_iter - self._n_iter)
            taken = take_steps(matrix, diagonal, lows, highs, coefficients, pulls, tol, most)
            self._n_iter += taken
        self._coefficients[rows] = coefficients
        return pulls


def _matrix(gram: Gram) -> Floats:
    matrix = gram.whole()
    if np.abs(matrix.diagonal()).max() > 1e100:
        raise SortalError("The kernel's values overflow. Lower degree, gamma or coef0.")
    return matrix


def _least(values: Floats, count: int) -> Ints:
    found = np.argpartition(values, min(count, len(values) - 1))[:count]
    return np.asarray(found[values[found] < np.inf])


def _balanced(coefficients: Floats) -> Floats:
    """With just enough of the heavier side set to zero that they sum to zero again."""
    side = np.sign(excess := coefficients.sum())
    own = np.maximum(side * coefficients, 0)
    return np.asarray(coefficients - side * np.clip(abs(excess) - (np.cumsum(own) - own), 0, own))


@kernel
def take_steps(
    matrix: Floats,
    diagonal: Floats,
    lows: Floats,
    highs: Floats,
    coefficients: Floats,
    pulls: Floats,
    tol: float,
    most: int,
) -> int:
    """Step until the gap is below `tol`, or `most` times, and return how many steps were taken."""
    n_rows = len(pulls)
    for taken in range(most):
        rising, greatest, least = 0, -np.inf, np.inf
        for row in range(n_rows):
            up = pulls[row] if coefficients[row] < highs[row] else -np.inf
            down = pulls[row] if coefficients[row] > lows[row] else np.inf
            least = min(least, down)
            if up > greatest:
                rising, greatest = row, up
        if not greatest - least >= tol:
            return taken
        # The partner is the row with which the objective would gain most: slope² / curvature.
        first, falling, best, step = matrix[rising], 0, 0.0, 0.0
        for row in range(n_rows):
            slope = max(greatest - pulls[row], 0.0) if coefficients[row] > lows[row] else 0.0
            curvature = max(diagonal[rising] + diagonal[row] - 2 * first[row], 1e-12)
            if slope * slope > best * curvature:
                falling, best, step = row, slope * slope / curvature, slope / curvature
        room_up = highs[rising] - coefficients[rising]
        room_down = coefficients[falling] - lows[falling]
        step = min(step, room_up, room_down)
        coefficients[rising] = highs[rising] if step == room_up else coefficients[rising] + step
        coefficients[falling] = lows[falling] if step == room_down else coefficients[falling] - step
        second = matrix[falling]
        for row in range(n_rows):
            pulls[row] -= step * (first[row] - second[row])
    return most
