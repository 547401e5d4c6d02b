"""The best Gini split among a node's random candidates."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, subkernel
from sortal.models.routing import NOMINAL
from sortal.trees.binned.bins import Bins
from sortal.trees.binned.histograms import (
    code_sum,
    find_stored,
    list_occupied,
    stamp_stored,
    tally_dense,
    tally_sparse,
)
from sortal.trees.binned.state import FREE_LEVELS, Limits, Scratch, draw, uniform
from sortal.trees.engine import heap


@subkernel
def search(
    limits: Limits,
    bins: Bins,
    scratch: Scratch,
    entries: Ints,
    counts: Floats,
    present: Ints,
    children: Floats,
) -> tuple[int, float, int, int, int, int]:
    """The winner's column (-1 for none) and gain, its row of the scratch arrays, and three places
    in its occupied bins: the first, the first to go right, and the end. The two sides' class
    counts are left in `children`.

    Drawing goes on past `n_candidates` until some column can split the node. A nominal column that
    gains no more than its levels cost is not counted.
    """
    weight = squares = 0.0
    for label in present:
        weight, squares = weight + counts[label], squares + counts[label] ** 2
    least, impurity = max(limits.min_leaf * (1 - 1e-9), 1e-12 * weight), 1 - squares / weight**2
    chosen, best, best_turn, best_first, best_cut, best_end = -1, -np.inf, 1, 0, 0, 0
    n_wanted, n_dense = limits.n_candidates, len(bins.codes)
    stamp = stamp_stored(bins, scratch, entries, n_wanted)
    for n_drawn in range(len(scratch.columns)):
        if n_drawn >= n_wanted and chosen >= 0:
            break
        column, turn = draw(scratch.columns, n_drawn, scratch.random), 1 - best_turn
        index = column - n_dense
        if stamp >= 0 and index >= 0 and scratch.stamps[index] != stamp:
            continue
        n_bins, occupied = bins.first[column + 1] - bins.first[column], scratch.occupied[turn]
        if index >= 0:
            found = scratch.found[: find_stored(bins, scratch, entries, index)]
            if not len(found):
                continue
            tally_sparse(bins, scratch, found, index, counts, len(found) < len(entries))
        elif is_summed(limits, bins, column):
            terms, coefficients = scratch.terms[turn], scratch.coefficients[turn]
            _draw_sum(bins, scratch, column, terms, coefficients)
            n_bins = code_sum(bins, scratch, entries, terms, coefficients)
            tally_dense(scratch, entries, scratch.codes, n_bins)
        else:
            tally_dense(scratch, entries, bins.codes[column], n_bins)
        length, n_orders, cost = list_occupied(scratch.marks, n_bins, occupied), 1, 0.0
        if length > 2 and bins.kinds[column] == NOMINAL:
            _sort_levels(scratch, occupied[:length], counts, present, weight)
            cost = limits.level_cost * max(length - FREE_LEVELS, 0) * impurity
        elif length > 2 and not occupied[0]:  # gaps try each side
            occupied[length], n_orders = 0, 2
        for first in range(n_orders if length > 1 else 0):
            run = occupied[first : first + length]
            bar = best if chosen >= 0 and not cost else -weight
            gain, cut = _best_cut(scratch, run, counts, present, weight, least, bar)
            n_wanted += gain < cost and cost > 0
            if cut and gain - cost > best + 1e-12 * weight:
                chosen, best, best_turn = column, gain - cost, turn
                best_first, best_cut, best_end = first, first + cut, first + length
                for label in present:
                    children[0, label] = _sum(scratch.histogram, run[:cut], label)
                    children[1, label] = _sum(scratch.histogram, run[cut:], label)
        histogram = scratch.histogram
        one, other = present[0], present[1]
        for place in range(length):
            histogram[occupied[place], one] = histogram[occupied[place], other] = 0.0
        for label in present[2:]:
            for place in range(length):
                histogram[occupied[place], label] = 0.0
    return chosen, max(best, 0.0), best_turn, best_first, best_cut, best_end


@inlined
def _sum(histogram: Floats, codes: Ints, label: int) -> float:
    total = 0.0
    for place in range(len(codes)):
        total += histogram[codes[place], label]
    return total


@inlined
def is_summed(limits: Limits, bins: Bins, column: int) -> bool:
    return bool(limits.n_terms > 1 and bins.spreads[column] > 0)


@subkernel
def _draw_sum(bins: Bins, scratch: Scratch, column: int, terms: Ints, coefficients: Floats) -> None:
    """A column and some others, each standardised and given a weight between -1 and 1."""
    n_drawn = 0
    for term in range(len(terms)):
        terms[term] = column
        while term and terms[term] == column:
            terms[term] = draw(scratch.summable, n_drawn, scratch.random)
            n_drawn += 1
        coefficients[term] = (2 * uniform(scratch.random) - 1) / bins.spreads[terms[term]]


@subkernel
def _sort_levels(
    scratch: Scratch, occupied: Ints, counts: Floats, present: Ints, weight: float
) -> None:
    """By their share of one class, drawn by weight. With two, the best subset is then a cut."""
    point, lead = uniform(scratch.random) * weight, present[0]
    for label in present:
        if point >= 0:
            point, lead = point - counts[label], label
    order, shares = scratch.occupied[2], scratch.shares
    for place in range(len(occupied)):
        size = 0.0
        for label in present:
            size += scratch.histogram[occupied[place], label]
        shares[place] = scratch.histogram[occupied[place], lead] / size
    heap.argsort(order, len(occupied), shares)
    for place in range(len(occupied)):
        order[place] = occupied[order[place]]
    for place in range(len(occupied)):
        occupied[place] = order[place]


@subkernel
def _best_cut(
    scratch: Scratch,
    occupied: Ints,
    counts: Floats,
    present: Ints,
    weight: float,
    least: float,
    bar: float,
) -> tuple[float, int]:
    """The fall in impurity times weight, and how many bins go left: 0 if no cut clears the `bar`.

    The fall is W times the sum over classes of (l - L c / W)^2, over L R.
    """
    histogram, left, size, best, cut = scratch.histogram, scratch.left, 0.0, bar / weight, 0
    one, other, count = present[0], present[1], 0.0
    one_share = counts[one] / weight
    for label in present:
        left[label] = 0.0
    for place in range(len(occupied) - 1):
        code = occupied[place]
        if len(present) == 2:
            count += histogram[code, one]
            size += histogram[code, one] + histogram[code, other]
            squares = 2 * (count - size * one_share) ** 2
        else:
            for label in present:
                left[label] += histogram[code, label]
                size += histogram[code, label]
            squares, share = 0.0, size / weight
            for label in present:
                squares += (left[label] - share * counts[label]) ** 2
        # Few cuts come near the best, so few need a division.
        if squares >= best * (size * (weight - size)) * (1 - 1e-15):
            gain = squares / (size * (weight - size))
            if gain > best and size >= least and weight - size >= least:
                best, cut = gain, place + 1
    return best * weight, cut
