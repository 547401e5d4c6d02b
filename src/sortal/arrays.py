"""Short names for array types, and the few array idioms that recur."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[Any]  # of any width: kernels fix theirs where they allocate
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no types

LARGEST = float(np.finfo(np.float64).max)


def frozen(values: object, dtype: type | None = None) -> NDArray[Any]:
    """A read-only view in C order: each other layout or flag would compile a kernel again."""
    array: NDArray[Any] = np.ascontiguousarray(values, dtype=dtype).view()
    array.setflags(False)  # type: ignore[call-arg]  # write=False, which is slower by name
    return array


def are_counts(weights: Floats) -> bool:
    """Whether weights can be dealt case by case. Otherwise rows are dealt whole."""
    return bool((weights == np.floor(weights)).all() and weights.sum() < 2**53)


def offsets(lengths: Ints) -> Ints:
    """Where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The indices of several runs, one after another."""
    bounds = offsets(lengths)
    return np.asarray(np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1]))


def enlarged(array: Ints, length: int) -> Ints:
    """The array if it is this long, and else a copy with zeros to spare."""
    if len(array) >= length:
        return array
    spare = max(length // 8, min(length, 8192))  # the nodes of a full tree count in the peak memory
    larger = np.zeros((length + spare, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, in their own order. Of equal ones, the first count."""
    return np.sort(np.argsort(-values, kind="stable")[:count])
