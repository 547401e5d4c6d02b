"""Dual coordinate descent, for the linear kernel. `dual` has the glossary.

Hsieh, Chang, Lin, Keerthi and Sundararajan, "A Dual Coordinate Descent Method for Large-scale
Linear SVM" (2008), with its shrinking. The paper's bias is one more weight, and is penalised like
the rest. Here that penalty is on its distance from an anchor, which follows it after each pass.
This is the method of multipliers for the rule that coefficients sum to 0, so the optimum is SMO's.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.extending import intrinsic
from scipy import sparse

from sortal.arrays import Floats, Ints
from sortal.jit import vector_kernel
from sortal.models.kernels import Points, sparse_parts
from sortal.parallel import checkpoint
from sortal.svm.dual import Solution, bias_of, bounds
from sortal.tracing import tracer

_VISITS_AT_A_TIME = 200_000
_VISITS_AHEAD = 12
# What a visit needs to know of a row lies together, since rows are visited at random.
_SIGN, _CURVATURE, _LIMIT, _COEFFICIENT = range(4)


class _Rows(NamedTuple):
    dense: Floats
    indptr: Ints
    indices: Ints
    data: Floats
    facts: Floats
    bias_square: float
    """The square of the constant column whose weight moves the bias from its anchor."""


class CoordinateDescent:
    def __init__(
        self,
        points: Points,
        signs: Floats,
        *,
        tol: float,
        max_iter: int,
        shrinking: bool,
        seed: int,
    ) -> None:
        # With a free bias, centring changes no answer, and it makes the rows less alike.
        self._centre = points.dense.mean(axis=0)
        self._points = Points(points.dense - self._centre, points.block)
        self._signs, self._tol, self._max_iter = signs, float(tol), max_iter
        self._shrinking, self._seed = shrinking, seed
        self._squares = self._points.squares()
        block = sparse.csr_array((len(signs), 0)) if points.block is None else points.block
        self._sparse = sparse_parts(block)

    def _sums(self, weights: Floats) -> Floats:
        dense, block = self._points
        sums = dense @ weights[: dense.shape[1]]
        return np.asarray(sums if block is None else sums + block @ weights[dense.shape[1] :])

    def _shift(self, weights: Floats) -> float:
        """What centring takes from every row's sum."""
        return float(self._centre @ weights[: len(self._centre)])

    def solve(self, limits: Floats, start: Solution | None = None) -> Solution:
        lows, highs = bounds(self._signs, limits)
        # Under low limits the coefficients are small, and would hardly move the bias otherwise.
        bias_square = float(max(self._squares.mean(), 1 / limits.mean())) / 10
        facts = np.column_stack([self._signs, self._squares + bias_square, limits, 0 * limits])
        rows = _Rows(self._points.dense, *self._sparse, facts, bias_square)
        coefficients, anchor = facts[:, _COEFFICIENT], 0.0
        if start is not None:
            coefficients[:] = start.coefficients.clip(lows, highs)
            anchor = start.bias + self._shift(self._points.combined(start.coefficients))
        weights = self._points.combined(coefficients)
        state = np.array([anchor, coefficients.sum()])
        rng, n_iter, write = np.random.default_rng(self._seed), 0, tracer()
        while True:
            found = _balanced(coefficients.copy(), lows, highs)
            sums = self._sums(found_weights := self._points.combined(found))
            pulls = self._signs - sums
            greatest = pulls[found < highs].max(initial=-np.inf)
            least = pulls[found > lows].min(initial=np.inf)
            gap = greatest - least
            if abs(excess := found.sum()) > 1e-12 * np.abs(found).sum():
                gap = max(gap, abs(excess) * bias_square, self._tol)
            if write:
                write(f"Step {n_iter:,}: gap {gap:.3g}")
            if gap < self._tol or n_iter >= self._max_iter:
                break
            order, done, tol = np.flatnonzero(limits), False, max(gap / 5, self._tol / 2)
            while not done and n_iter < self._max_iter:
                checkpoint()
                most = min(_VISITS_AT_A_TIME + 4 * len(order), self._max_iter - n_iter)
                options = tol, self._shrinking, int(rng.integers(2**62)), most
                n_active, visits, done = _passes(rows, order, weights, state, *options)
                order, n_iter = order[:n_active], n_iter + visits
        bias = bias_of(found, pulls, lows, highs)
        shift = self._shift(found_weights)
        return Solution(found, sums + shift, bias - shift, n_iter, gap < self._tol)


def _balanced(coefficients: Floats, lows: Floats, highs: Floats) -> Floats:
    """With those on the margin moved so that all sum to zero, if they have the room.

    The search only nears that sum. What is left would tilt the plane once the rows are uncentred.
    """
    excess, is_free = coefficients.sum(), (coefficients > lows) & (coefficients < highs)
    room = (coefficients - lows if excess > 0 else highs - coefficients) * is_free
    room = np.minimum(room, abs(excess))
    if not 0 < abs(excess) <= room.sum():
        return coefficients
    return np.asarray(coefficients - excess * (room / room.sum())).clip(lows, highs)


@vector_kernel
def _passes(
    rows: _Rows,
    order: Ints,
    weights: Floats,
    state: Floats,
    tol: float,
    shrinking: bool,
    seed: int,
    most: int,
) -> tuple[int, int, bool]:
    """Pass over the rows in `order`, for about `most` visits or until their gap is below `tol`.

    Returns how many are still in play, now first in `order`; the visits; and whether it was `tol`.
    `state` holds the bias's anchor and the sum of the coefficients.
    """
    dense, indptr, indices, data, facts, bias_square = rows
    n_dense, n_active, visits = dense.shape[1], len(order), 0
    anchor, total = state[0], state[1]
    above, below, done = np.inf, -np.inf, False
    random = np.uint64(seed)
    while visits < most and not done:
        for at in range(n_active - 1, 0, -1):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = ((random >> np.uint64(32)) * np.uint64(at + 1)) >> np.uint64(32)
            order[at], order[other] = order[other], order[at]
        visits += n_active
        greatest, least, kept = 0.0, 0.0, 0
        for at in range(n_active):
            row, coming = np.uint64(order[at]), order[min(at + _VISITS_AHEAD, n_active - 1)]
            _prefetch(facts, coming * 4)
            _prefetch(dense, coming * n_dense)
            _prefetch(dense, (coming + 1) * n_dense - 1)
            first, end = (indptr[row], indptr[order[at] + 1]) if len(data) else (0, 0)
            score = anchor + bias_square * total
            for column in range(n_dense):
                score += weights[column] * dense[row, column]
            for cell in range(first, end):
                score += weights[n_dense + indices[cell]] * data[cell]
            sign, old = facts[row, _SIGN], facts[row, _COEFFICIENT]
            pull, bound = sign - score, sign * facts[row, _LIMIT]
            low, high = min(bound, 0.0), max(bound, 0.0)
            if ((old == high) & (pull > above)) | ((old == low) & (pull < below)):
                continue
            order[kept] = order[at]
            kept += 1
            new = min(max(old + pull / facts[row, _CURVATURE], low), high)
            if new != old:
                greatest, least = max(greatest, pull), min(least, pull)
                facts[row, _COEFFICIENT], step = new, new - old
                total += step
                for column in range(n_dense):
                    weights[column] += step * dense[row, column]
                for cell in range(first, end):
                    weights[n_dense + indices[cell]] += step * data[cell]
        anchor += bias_square * total
        # If nothing moved, only rows that are out of play can bring the total to zero.
        done = greatest == least or max(greatest - least, abs(bias_square * total)) < tol
        n_active = kept
        if shrinking:
            above = greatest if greatest > 0 else np.inf
            below = least if least < 0 else -np.inf
    state[0], state[1] = anchor, total
    return n_active, visits, done


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask the processor for a cell that will soon be read. It is a hint, safe at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(prefetch, [address, word(0), word(3), word(1)])  # to read, to keep, as data
        return context.get_dummy_value()

    return types.void(array, types.intp), generate
