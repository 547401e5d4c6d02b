"""AQ's star: the most general rules that cover a seed row and no negative row.

A selector is a column and two bounds. A value meets it at or below the first, or above the second.
A member of the star is a chain of selectors, with the bit set of the rows that it covers.
"""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats, Ints, frozen
from sortal.bits import trailing_zeros
from sortal.data.table import Cells, Table
from sortal.jit import inlined, lean_kernel, subkernel

_UNCHANGED = -1
_LINK, _LENGTH = range(2)
_SEED, _NEGATIVE, _AT_MOST, _ABOVE, _SUM = range(5)


class Selector(NamedTuple):
    column: int
    at_most: float
    above: float

    @property
    def asks_for_gap(self) -> bool:
        """This is said with bounds that no value could meet."""
        return (self.at_most, self.above) == (-math.inf, math.inf)

    def met_by(self, values: Floats) -> Bools:
        if self.asks_for_gap:
            return np.isnan(values)
        return (values <= self.at_most) | (values > self.above)

    def widened(self, excluded: Floats) -> "Selector":
        """A cut, moved right up to some values that fail it. Any other selector, as it is."""
        if math.isinf(self.at_most) == math.isinf(self.above):
            return self
        if np.isnan(excluded).all():
            return Selector(self.column, math.inf, math.inf)
        if math.isinf(self.at_most):
            return self._replace(above=float(np.nanmax(excluded)))
        return self._replace(at_most=math.nextafter(np.nanmin(excluded), -math.inf))


class _Rows(NamedTuple):
    """With the dense columns by row."""

    cells: Cells
    weights: Floats
    nominal: Bools
    usable: Bools


class _Room(NamedTuple):
    covers: Ints
    """Bit sets: of the star's members, and then of those that will replace them."""
    uses: Bools
    """For each member, the columns that it tests."""
    members: Ints
    """For each member, its last link (0 if it has none), and how many columns it tests."""
    links: Floats
    """Rows of a selector's three fields, and the link before it."""
    vectors: Floats
    """For each column: the seed's value, the negative's, the two bounds, and a sum."""
    columns: Ints
    """Those that tell the seed from the negative."""
    scores: Floats
    """Members by `columns`: the positive weight after that selector; -1 for no candidate."""


class Stars:
    def __init__(self, table: Table, nominal: Bools, usable: Bools, width: int) -> None:
        cells = table.cells._replace(dense=frozen(table.dense.T))
        self._rows = _Rows(cells, table.weights, nominal, usable)
        n_columns = len(nominal)
        self._room = _Room(
            np.zeros((2 * width, len(table) // 64 + 1), np.int64),
            np.zeros((2 * width, n_columns), bool),
            np.zeros((2 * width, 2), np.int64),
            np.zeros((64, 4)),
            np.zeros((5, n_columns)),
            np.zeros(n_columns + 1, np.int64),
            np.zeros((width, n_columns + 1)),
        )

    def best(self, positives: Ints, negatives: Ints) -> list[Selector]:
        """Around the first positive, when the negatives are excluded in the order given."""
        order = np.concatenate([positives, negatives])
        while (link := _grow(self._rows, order, len(positives), self._room)) < 0:
            self._room = self._room._replace(links=np.zeros((4 * len(self._room.links), 4)))
        selectors = []
        while link:
            column, at_most, above, before = self._room.links[link].tolist()
            selectors.append(Selector(int(column), at_most, above))
            link = int(before)
        return selectors[::-1]


@lean_kernel
def _grow(rows: _Rows, order: Ints, n_positives: int, room: _Room) -> int:
    """The last link of the best member; -1 if there are too few links."""
    covers, members, scores, width = room.covers, room.members, room.scores, len(room.scores)
    for word in range(covers.shape[1]):
        n_bits = min(max(len(order) - 64 * word, 0), 64)
        covers[0, word] = -1 if n_bits == 64 else (1 << n_bits) - 1
    for column in range(len(rows.nominal)):
        room.uses[0, column] = False
    members[0, _LINK] = members[0, _LENGTH] = 0
    _spread(rows.cells, order[0], room.vectors[_SEED])
    old, size, n_links = 0, 1, 1
    for place in range(n_positives, len(order)):
        word, bit, is_covered = place >> 6, 1 << (place & 63), False
        for member in range(old, old + size):
            is_covered |= covers[member, word] & bit != 0
        if not is_covered:
            continue
        _spread(rows.cells, order[place], room.vectors[_NEGATIVE])
        n_columns = _find_selectors(rows.nominal, rows.usable, room.vectors, room.columns)
        if not n_columns:  # a contradiction: the negative stays covered
            for member in range(old, old + size):
                covers[member, word] &= ~bit
            continue
        if n_links + width > len(room.links):
            return -1
        for member in range(size):
            cover, sums = covers[old + member], room.vectors[_SUM]
            offends = cover[word] & bit != 0
            p = _weigh(rows.cells, rows.weights, order, n_positives, cover, offends, room.vectors)
            for choice in range(n_columns):
                scores[member, choice] = max(sums[room.columns[choice]], 0.0) if offends else -1.0
            scores[member, n_columns] = -1.0 if offends else p
        size = _trim(rows.cells, order, room, old, size, n_columns, n_links)
        old, n_links = width - old, n_links + width
    return int(members[old, _LINK])


@subkernel
def _spread(cells: Cells, row: int, values: Floats) -> None:
    n_dense = cells.dense.shape[1]
    for column in range(len(values)):
        values[column] = cells.dense[row, column] if column < n_dense else 0.0
    if len(cells.indptr):
        for entry in range(cells.indptr[row], cells.indptr[row + 1]):
            values[n_dense + cells.indices[entry]] = cells.data[entry]


@subkernel
def _find_selectors(nominal: Bools, usable: Bools, vectors: Floats, columns: Ints) -> int:
    """The widest that keep the seed and exclude the negative. About gaps only if none other can."""
    n_columns = 0
    for about_gaps in range(2):
        for column in range(len(nominal)):
            seed, other = vectors[_SEED, column], vectors[_NEGATIVE, column]
            if about_gaps:
                differs = math.isnan(seed) != math.isnan(other)
                at_most, above = -math.inf if math.isnan(seed) else math.inf, math.inf
            else:
                differs = seed < other or seed > other
                middle = seed / 2 + other / 2
                if not min(seed, other) < middle < max(seed, other):
                    middle = min(seed, other)
                at_most, above = (middle, math.inf) if seed < other else (-math.inf, middle)
                if nominal[column]:
                    at_most, above = other - 1, other
            if differs and usable[column]:
                vectors[_AT_MOST, column], vectors[_ABOVE, column] = at_most, above
                columns[n_columns] = column
                n_columns += 1
        if n_columns:
            break
    columns[n_columns] = _UNCHANGED
    return n_columns


@subkernel
def _weigh(
    cells: Cells,
    weights: Floats,
    order: Ints,
    n_positives: int,
    cover: Ints,
    by_column: bool,
    vectors: Floats,
) -> float:
    """The positive weight that a member covers and, in the sums, what each selector would keep."""
    at_most, above, sums = vectors[_AT_MOST], vectors[_ABOVE], vectors[_SUM]
    n_dense, p = cells.dense.shape[1], 0.0
    for column in range(len(sums) * by_column):
        sums[column] = 0.0
    for word in range((n_positives + 63) >> 6):
        bits = cover[word]
        while bits and 64 * word + trailing_zeros(bits) < n_positives:
            row = order[64 * word + trailing_zeros(bits)]
            bits &= bits - 1
            weight, values = weights[row], cells.dense[row]
            p += weight
            for column in range(n_dense * by_column):
                sums[column] += weight * _meets(values[column], at_most[column], above[column])
            if by_column and len(cells.indptr):
                for entry in range(cells.indptr[row], cells.indptr[row + 1]):
                    column = n_dense + cells.indices[entry]
                    bounds = at_most[column], above[column]
                    sums[column] += weight * _meets(cells.data[entry], *bounds)
                    sums[column] -= weight * _meets(0.0, *bounds)
    for column in range(n_dense, len(sums) * by_column):
        sums[column] += p * _meets(0.0, at_most[column], above[column])
    return p


@subkernel
def _trim(
    cells: Cells, order: Ints, room: _Room, old: int, size: int, n_columns: int, link: int
) -> int:
    """Make the next star of the candidates that cover most, and then the briefest. Its size."""
    covers, members, scores, width = room.covers, room.members, room.scores, len(room.scores)
    new = first = width - old
    while new < first + width:
        most, fewest, parent, chosen = -1.0, 0, -1, 0
        for member in range(size):
            for choice in range(n_columns + 1):
                if scores[member, choice] >= max(most, 0.0):
                    column, length = room.columns[choice], members[old + member, _LENGTH]
                    length += column != _UNCHANGED and not room.uses[old + member, column]
                    if scores[member, choice] > most or length < fewest:
                        most, fewest = scores[member, choice], length
                        parent, chosen = member, choice
        if parent < 0:
            break
        scores[parent, chosen], column, parent = -1.0, room.columns[chosen], old + parent
        _narrow(cells, order, covers[parent], column, room.vectors, covers[new])
        if _is_subsumed(covers, first, new):
            continue
        for other in range(room.uses.shape[1]):
            room.uses[new, other] = room.uses[parent, other] or other == column
        members[new, _LINK], members[new, _LENGTH] = members[parent, _LINK], fewest
        if column != _UNCHANGED:
            fields = room.links[link + new - first]
            fields[0] = column
            fields[1], fields[2] = room.vectors[_AT_MOST, column], room.vectors[_ABOVE, column]
            fields[3], members[new, _LINK] = members[parent, _LINK], link + new - first
        new += 1
    return new - first


@subkernel
def _narrow(
    cells: Cells, order: Ints, cover: Ints, column: int, vectors: Floats, out: Ints
) -> None:
    at_most, above = vectors[_AT_MOST, column], vectors[_ABOVE, column]
    for word in range(len(cover)):
        kept = cover[word]
        bits = 0 if column == _UNCHANGED else kept
        while bits:
            bit = trailing_zeros(bits)
            bits &= bits - 1
            value = _value(cells, order[64 * word + bit], column)
            kept ^= (1 - _meets(value, at_most, above)) << bit
        out[word] = kept


@subkernel
def _is_subsumed(covers: Ints, first: int, member: int) -> bool:
    """Whether a better member covers every row that this one does."""
    for better in range(first, member):
        word = 0
        while word < covers.shape[1] and not covers[member, word] & ~covers[better, word]:
            word += 1
        if word == covers.shape[1]:
            return True
    return False


@inlined
def _value(cells: Cells, row: int, column: int) -> float:
    listed = column - cells.dense.shape[1]
    if listed < 0:
        return float(cells.dense[row, column])
    for entry in range(cells.indptr[row], cells.indptr[row + 1]):
        if cells.indices[entry] >= listed:
            return float(cells.data[entry]) if cells.indices[entry] == listed else 0.0
    return 0.0


@inlined
def _meets(value: float, at_most: float, above: float) -> bool:
    asks_for_gap = (at_most == -math.inf) & (above == math.inf)
    return (value <= at_most) | (value > above) | (asks_for_gap & (value != value))
