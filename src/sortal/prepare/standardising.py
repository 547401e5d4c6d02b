"""What a design matrix needs to know of each column, and its z-scores, in few passes."""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import LARGEST, Floats
from sortal.data.table import Table
from sortal.distances.spreads import extremes
from sortal.jit import kernel, vector_kernel
from sortal.prepare.scaling import Scale
from sortal.prepare.statistics import moments


class Summary(NamedTuple):
    """For each column."""

    known: Floats
    """The weight of its values that are not gaps."""
    means: Floats
    deviations: Floats
    lows: Floats
    highs: Floats


def summarised(table: Table) -> Summary:
    lows, highs = extremes(table)
    found = np.empty((3, len(lows)))
    # Dividing by a power of two is exact, and keeps squares in range.
    scales = np.ldexp(1.0, np.frexp(np.maximum(-lows, highs))[1].clip(-1000, 1000))
    _summarise(table.dense, table.weights, lows, scales, found)
    if table.block is not None:
        sparse_part = table.with_columns(table.schema, table.dense[:0], table.block)
        found[:, table.n_dense :] = np.array(moments(sparse_part))[:, :, 0]
    known, means, deviations = found
    return Summary(known, means.clip(lows, highs), deviations, lows, highs)


@vector_kernel
def _summarise(dense: Floats, weights: Floats, lows: Floats, scales: Floats, found: Floats) -> None:
    """Values are measured from their column's least, so that equal ones have no deviation."""
    for column in range(len(dense)):
        values, factor = dense[column], 1 / scales[column]
        low, known, total, squares = lows[column] * factor, 0.0, 0.0, 0.0
        for row in range(len(values)):
            is_known = values[row] == values[row]
            known += weights[row] if is_known else 0.0
            total += weights[row] * (values[row] * factor - low if is_known else 0.0)
        mean = low + total / known if known else 0.0
        for row in range(len(values)):
            step = values[row] * factor - mean if values[row] == values[row] else 0.0
            squares += weights[row] * step * step
        found[0, column], found[1, column] = known, mean / factor
        found[2, column] = math.sqrt(squares / known) / factor if known else 0.0


def scaled(table: Table, step: Scale) -> Table:
    """`step.apply` in one pass, for training rows whose sparse columns it only divides."""
    dense, block = np.empty(table.dense.shape), table.block
    _scale(table.dense, step.offsets, step.divisors, dense)
    if block is not None:
        block = block.copy()
        block.data /= step.divisors[table.n_dense + block.indices]
    return table.with_columns(step.output, dense, block)


@kernel
def _scale(dense: Floats, offsets: Floats, divisors: Floats, out: Floats) -> None:
    for column in range(len(dense)):
        offset, divisor = offsets[column], divisors[column]
        for row in range(dense.shape[1]):
            out[column, row] = min(max(dense[column, row] - offset, -LARGEST), LARGEST) / divisor
