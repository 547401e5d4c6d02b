"""From each pair's solution to the parts of a model."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.calibration import Sigmoid
from sortal.data.schema import Kind
from sortal.distances.spreads import extremes
from sortal.models.kernel_machine import Plane, SupportVectors
from sortal.models.kernels import Points
from sortal.prepare.clipping import Clip
from sortal.prepare.design import Design
from sortal.prepare.unscaling import unscaled


class Pair(NamedTuple):
    support: Ints
    """The rows whose coefficients are not zero."""
    coefficients: Floats
    bias: float
    sigmoid: Sigmoid
    objective: float
    n_iter: int
    converged: bool


def within_reach(design: Design, gamma: float) -> Clip:
    """Bounds on the numbers, one width of the RBF kernel beyond those of the training rows."""
    schema, (low, high) = design.table.schema, extremes(design.table)
    reach = np.full(design.width, np.inf)
    reach[schema.indices(Kind.NUMERIC)] = 1 / math.sqrt(gamma)
    return Clip(schema, np.nextafter(low - reach, -np.inf), np.nextafter(high + reach, np.inf))


def support_vectors(design: Design, pairs: list[Pair]) -> SupportVectors:
    n_classes = len(design.classes)
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *(pair.support for pair in pairs)]))
    found = np.zeros((n_classes - 1, len(rows)))
    for (first, second), pair in zip(combinations(range(n_classes), 2), pairs, strict=True):
        other = np.where(pair.coefficients > 0, first, second - 1)
        found[other, np.searchsorted(rows, pair.support)] = pair.coefficients
    counts = np.bincount(design.labels[rows], minlength=n_classes).astype(np.int64)
    return SupportVectors(*design.source.take(rows).cells, counts, found)


def plane(design: Design, points: Points, pairs: list[Pair]) -> Plane:
    weights = np.zeros((len(pairs), design.width))
    for row, pair in zip(weights, pairs, strict=True):
        row[:] = points.take(pair.support).combined(pair.coefficients)
    biases = np.array([pair.bias for pair in pairs])
    return Plane(*unscaled(design, weights, biases), np.linalg.norm(weights, axis=1))
