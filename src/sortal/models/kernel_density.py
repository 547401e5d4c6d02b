"""The term of naive Bayes for a number whose density is a sum of small normal curves."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import Kind, Schema
from sortal.data.table import Table
from sortal.jit import inlined, kernel
from sortal.models.additive import Term
from sortal.models.likelihoods import require_term_columns, shown_centre, shown_spread
from sortal.models.model import require, require_array, require_range

_FARTHEST = 1e100
_NEGLIGIBLE = -40.0
"""The logarithm of a kernel's height beside the nearest one's."""


@dataclass(frozen=True, eq=False)
class KernelDensity(Term, tag="kernel_density"):
    """Adds the log of a mixture of normal densities, which in each class have one deviation."""

    column: int
    starts: Ints
    """Where each class's kernels start, and where the last one's end."""
    centres: Floats
    """Rising within each class."""
    shares: Floats
    """Of each kernel in its class."""
    bandwidths: Floats
    """For each class."""

    note = "A number's factor is a mean of normal densities, one about each of the class's values."

    @property
    def _classes(self) -> list[tuple[Floats, Floats, float]]:
        parts = (slice(*bounds) for bounds in pairwise(self.starts.tolist()))
        pairs = zip(parts, self.bandwidths.tolist(), strict=True)
        return [(self.centres[part], self.shares[part], width) for part, width in pairs]

    def add_to(self, scores: Floats, table: Table) -> None:
        logs = self.log_densities(table.values(self.column))
        scores += logs - logs.max(axis=0)

    def log_densities(self, values: Floats) -> Floats:
        """Classes by values: log densities without their constant, and 0 for a gap."""
        positions, distinct = pd.factorize(values, sort=True)
        logs = np.array([_log_densities(distinct, *mixture) for mixture in self._classes])
        # A gap's position is -1, which finds the zeros at the end.
        return np.asarray(np.pad(logs, ((0, 0), (0, 1))).take(positions, axis=1))

    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        column = schema.columns[self.column]
        rows = {
            name: [
                shown_centre(column, weighted_quantile(centres, shares, share), width)
                for centres, shares, width in self._classes
            ]
            for name, share in (("lower quartile", 0.25), ("median", 0.5), ("upper quartile", 0.75))
        }
        rows["bandwidth"] = [shown_spread(column, width) for width in self.bandwidths.tolist()]
        return [(self.column, [f"{column.title}: {name}", *row]) for name, row in rows.items()]

    @property
    def size(self) -> int:
        return 1

    def check(self, schema: Schema) -> None:
        require_term_columns(np.array([self.column], np.int64), schema, Kind.NUMERIC, Kind.DATE)
        require_array("centres", self.centres, np.float64, None)
        require_range("centres", self.centres, -LARGEST, LARGEST)
        require_array("shares", self.shares, np.float64, len(self.centres))
        require_range("shares", self.shares, math.ulp(0), 1)
        require_array("bandwidths", self.bandwidths, np.float64, len(schema.classes))
        require_range("bandwidths", self.bandwidths, math.ulp(0), LARGEST)
        require_array("starts", self.starts, np.int64, len(schema.classes) + 1)
        require_range("starts", self.starts, 0, len(self.centres))
        require((np.diff(self.starts) > 0).all(), "a class has no kernel")
        rising = all((centres[1:] >= centres[:-1]).all() for centres, _, _ in self._classes)
        require(rising, "the kernels' centres do not rise")


def weighted_quantile(values: Floats, shares: Floats, share: float) -> float:
    """The least of some rising values at or below which this share lies, rounding errors aside."""
    place = int(np.searchsorted(np.cumsum(shares), share - 1e-12))
    return float(values[min(place, len(values) - 1)])


@kernel
def _log_densities(values: Floats, centres: Floats, shares: Floats, width: float) -> Floats:
    """At rising values, without the constant. Only the kernels near each value are visited."""
    logs, above = np.empty(len(values)), 0
    for at in range(len(values)):
        while above < len(centres) - 1 and centres[above] < values[at]:
            above += 1
        nearest = max(
            _log_height(values[at], centres[above], width),
            _log_height(values[at], centres[max(above - 1, 0)], width),
        )
        total = 0.0
        for position, step in ((above - 1, -1), (above, 1)):
            while 0 <= position < len(centres):
                height = _log_height(values[at], centres[position], width) - nearest
                if height < _NEGLIGIBLE:
                    break
                total += shares[position] * math.exp(height)
                position += step
        logs[at] = nearest + math.log(total) - math.log(width)
    return logs


@inlined
def _log_height(value: float, centre: float, width: float) -> float:
    distance = min(abs(value - centre) / width, _FARTHEST)
    return -0.5 * distance * distance
