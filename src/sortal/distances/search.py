"""Exact nearest neighbours, in memory that is linear in the table.

A query visits crates from the least bound up, and stops at the first that is too far; and so with
the boxes of each. A weight counts cases, and all cases as near as the last one are found too, so
the order of the rows does not matter.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.distances.boxes import Boxes, Crates, near_order
from sortal.distances.metric import Metric, Points
from sortal.distances.products import MAX_COLUMNS, Products, usable_columns
from sortal.distances.terms import TIE, add_bounds, add_dense
from sortal.distances.wide import WideBoxes, is_wide
from sortal.jit import kernel, subkernel
from sortal.parallel import checkpoint

ENOUGH = 1 - 1e-12
"""The share of the wanted weight that will do, since fractions do not add up exactly."""

_QUERIES_A_CALL = 256
_QUERIES_ON_TRIAL = 64
"""The first run is short, since it shows whether boxes can be skipped by their extents."""
_N_LEADING = 6
_CELLS_A_CALL = 1 << 19


class Neighbours(NamedTuple):
    """The neighbours of a run of queries. The arrays have an entry for each pair, by query."""

    run: slice
    queries: Ints
    """Counted from the start of the run."""
    points: Ints
    distances: Floats
    weights: Floats

    @property
    def n_queries(self) -> int:
        return int(self.run.stop - self.run.start)

    def take(self, pairs: Ints) -> "Neighbours":
        return Neighbours(self.run, *(array[pairs] for array in self[1:]))


def pairwise(metric: Metric, queries: Points, points: Points) -> Floats:
    """Every distance, as queries by points."""
    return Boxes(metric, points).distances(queries)


class Index:
    """Weighted points, ready to be searched. A distance to a point is multiplied by its stretch,
    which is at least 1."""

    def __init__(
        self, metric: Metric, points: Points, weights: Floats, stretches: Floats | None = None
    ) -> None:
        self._boxes: Boxes
        if is_wide(metric, points):
            self._order, self._boxes = np.arange(points.n_rows), WideBoxes(metric, points)
        else:
            self._order = near_order(points)
            self._boxes = Boxes(metric, points.take(self._order))
        self._crates = Crates.of(self._boxes)
        self._weights = weights[self._order]
        self._stretches = np.ones(len(weights)) if stretches is None else stretches[self._order]

    def nearest(self, queries: Points, n_cases: float) -> Iterator[Neighbours]:
        """For one run of queries after another, the nearest points that hold `n_cases`."""
        return self._search(queries, np.full(queries.n_rows, -1), n_cases)

    def nearest_others(self, n_cases: float, rows: Ints | None = None) -> Iterator[Neighbours]:
        """The same for the stored points, or some of them, each with one of its cases left out.

        So a point of weight 3 has two neighbours in itself, at distance 0 even if it has gaps.
        """
        places = np.argsort(self._order)[slice(None) if rows is None else rows]
        return self._search(self._boxes.points.take(places), places, n_cases)

    def _search(self, queries: Points, selves: Ints, n_cases: float) -> Iterator[Neighbours]:
        boxes, metric, n_points = self._boxes, self._boxes.metric, len(self._weights)
        cells_a_query = len(boxes) if boxes.all_dense else n_points
        step = int(np.clip(_CELLS_A_CALL // cells_a_query, 1, _QUERIES_A_CALL))
        room = n_points + min(_CELLS_A_CALL, n_points * queries.n_rows)
        found = np.empty((2, room), np.int64), np.empty((2, room))
        first, by_products, share_by_extents = 0, False, 0.0
        while first < queries.n_rows:
            checkpoint()
            run = slice(first, first + (step if first else min(step, _QUERIES_ON_TRIAL)))
            some, own = queries.take(run), selves[run]
            if by_products:
                crates, bounds = self._crates.unused(), self._products.bounds(some)
            else:
                crates, bounds = self._crates, np.zeros((len(own), len(self._crates.box_extents)))
            others = np.empty((0, 0))
            if not boxes.all_dense:
                others = boxes.other_parts(some)
                bounds += others.reshape(*bounds.shape, -1).min(axis=2)
            stored = boxes.cells, self._weights, self._stretches, metric.dense_terms, metric.power
            given = *stored, *crates, some.dense, own, others, bounds, float(n_cases)
            n_done, n_pairs, n_visits = _search(*given, *found)
            (askers, places), (distances, weights) = (part[:, :n_pairs].copy() for part in found)
            run = slice(first, first + n_done)
            yield Neighbours(run, askers, self._order[places], distances, weights)
            first += n_done
            share_visited, n_left = n_visits / n_done / len(boxes), queries.n_rows - first
            if by_products:  # their grid is too coarse for tight clusters that lie far apart
                by_products = share_visited < share_by_extents
            elif not share_by_extents and self._products_pay(share_visited, n_left):
                by_products, share_by_extents = True, share_visited

    def _products_pay(self, share_visited: float, n_queries: int) -> bool:
        """A product costs about a hundredth of an exact term, and each pair four more."""
        boxes, n_columns = self._boxes, self._boxes.cells.shape[1]
        suits = boxes.metric.power == 2 and boxes.all_dense and n_columns <= MAX_COLUMNS
        pays = share_visited * n_columns > (n_columns + 4) / 100 and share_visited * n_queries > 50
        return suits and pays and len(boxes) > 16 and 2 * self._n_usable_columns > n_columns

    @cached_property
    def _n_usable_columns(self) -> int:
        return len(usable_columns(self._boxes))

    @cached_property
    def _products(self) -> Products:
        return Products(self._boxes)


@kernel
def _search(
    cells: Floats,
    weights: Floats,
    stretches: Floats,
    terms: Floats,
    power: float,
    crate_size: int,
    extents: Floats,
    box_extents: Floats,
    bound_terms: Floats,
    queries: Floats,
    selves: Ints,
    others: Floats,
    bounds: Floats,
    n_cases: float,
    pairs: Ints,
    measures: Floats,
) -> tuple[int, int, int]:
    """Write (query, point) in `pairs` and (distance, weight) in `measures`, while there is room.

    `bounds` is queries by crates, and what their extents give is added to it. Returns how many
    queries were answered, pairs written and boxes visited.
    """
    n_crates, n_points, width = bounds.shape[1], len(weights), cells.shape[2]
    sums, inner, enough = np.empty(width), np.empty(crate_size), n_cases * ENOUGH
    # Two heaps: crates with the least bound on top, and points with the farthest on top.
    crate_keys, crates = np.empty(n_crates), np.empty(n_crates)
    point_keys, point_weights = np.empty(n_points), np.empty(n_points)
    leaders = np.empty(_N_LEADING, np.int64)
    n_pairs = n_visits = 0
    for query in range(len(queries)):
        if n_pairs + n_points > pairs.shape[1]:
            return query, n_pairs, n_visits
        own, bound, values, end = selves[query], bounds[query], queries[query], n_pairs
        add_bounds(extents, values, bound_terms, power, bound)
        own_box = own // width
        own_crate = own_box // crate_size
        if own >= 0:  # it is at 0 from itself, whatever its gaps
            bound[own_crate] = 0.0
        n_leading, n_waiting, n_held, held, reach = _leading(bound, leaders), 0, 0, 0.0, np.inf
        turn = crate = 0
        least = np.nan
        while True:
            if not least <= reach:  # no box of the open crate is left, so the next is opened
                if turn == n_leading:  # the leading crates have ruled out most of the others
                    for other in range(n_crates):
                        if bound[other] <= reach:
                            key = bound[other]
                            n_waiting = _push(crate_keys, crates, n_waiting, key, float(other))
                if turn < n_leading:
                    crate = leaders[turn]
                elif n_waiting:
                    crate = int(crates[0])
                    n_waiting = _pop(crate_keys, crates, n_waiting)
                else:
                    break
                if bound[crate] > reach:
                    break
                bound[crate], turn = np.nan, turn + 1
                for at in range(crate_size):
                    inner[at] = 0.0 if crate * crate_size + at < len(cells) else np.nan
                if crate_size > 1:
                    add_bounds(box_extents[crate], values, bound_terms, power, inner)
                    if own_crate == crate:
                        inner[own_box - crate * crate_size] = 0.0
            place, least = _least(inner)
            if not least <= reach:
                continue
            box = crate * crate_size + place
            inner[place] = np.nan
            n_visits += 1
            first = box * width
            for at in range(width):
                sums[at] = others[query, first + at] if len(others) else 0.0
            add_dense(cells[box], values, terms, power, sums)
            if box == own_box:
                sums[own - first] = 0.0
            for point in range(first, min(first + width, n_points) if _any(sums, reach) else 0):
                distance = sums[point - first] * stretches[point]
                if distance > reach:
                    continue
                weight = weights[point] - (1.0 if point == own else 0.0)
                if weight <= 0:
                    continue
                pairs[1, end], measures[0, end], measures[1, end] = point, distance, weight
                end += 1
                weight = min(weight, n_cases)  # or a vast one would blur the sum
                n_held = _push(point_keys, point_weights, n_held, -distance, weight)
                held += weight
                while n_held > 1 and held - point_weights[0] >= enough:
                    held -= point_weights[0]
                    n_held = _pop(point_keys, point_weights, n_held)
                if held >= enough:
                    reach = -point_keys[0] * TIE
        for met in range(n_pairs, end):
            if measures[0, met] <= reach:
                pairs[0, n_pairs], pairs[1, n_pairs] = query, pairs[1, met]
                measures[0, n_pairs], measures[1, n_pairs] = measures[0, met], measures[1, met]
                n_pairs += 1
    return len(queries), n_pairs, n_visits


@subkernel
def _leading(bounds: Floats, leaders: Ints) -> int:
    """Fill `leaders` with the crates of the least bounds, in order. Returns how many there are."""
    n_leading, worst = min(len(leaders), len(bounds)), np.inf
    for box in range(len(bounds)):
        if bounds[box] < worst or box < n_leading:
            at = min(box, n_leading - 1)
            while at and bounds[leaders[at - 1]] > bounds[box]:
                leaders[at] = leaders[at - 1]
                at -= 1
            leaders[at] = box
            worst = bounds[leaders[min(box, n_leading - 1)]]
    return n_leading


@subkernel
def _least(bounds: Floats) -> tuple[int, float]:
    """The place and the value of the least that is not NaN; and NaN if all are."""
    place, least = -1, np.inf
    for at in range(len(bounds)):
        if bounds[at] <= least:
            place, least = at, bounds[at]
    return place, least if place >= 0 else np.nan


@subkernel
def _any(sums: Floats, reach: float) -> bool:
    n_near = 0
    for at in range(len(sums)):  # with no early exit, so that it is vectorised
        n_near += sums[at] <= reach
    return n_near > 0


@subkernel
def _push(keys: Floats, values: Floats, size: int, key: float, value: float) -> int:
    at = size
    while at and keys[(at - 1) >> 1] > key:
        keys[at], values[at] = keys[(at - 1) >> 1], values[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], values[at] = key, value
    return size + 1


@subkernel
def _pop(keys: Floats, values: Floats, size: int) -> int:
    size -= 1
    at, child = 0, 1
    while child < size:
        child += keys[child + 1] < keys[child]
        if keys[child] >= keys[size]:
            break
        keys[at], values[at] = keys[child], values[child]
        at, child = child, 2 * child + 1
    keys[at], values[at] = keys[size], values[size]
    return size
