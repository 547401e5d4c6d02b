"""Cutting a sorted column into two or more intervals.

A cut is a place in the node's list: the entries before it go left. Two scans keep running sums for
the common criteria; a third rates every cut in full, for all other cases and for the trace.
"""

import math

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, subkernel
from sortal.models.routing import total
from sortal.trees.engine.criteria import n_log_n
from sortal.trees.engine.recipe import BEST, BRANCH, C50, ENTROPY, GINI, Recipe, reaches
from sortal.trees.engine.state import NEW, ODD_CLASS, ROW_SHIFT, Tally
from sortal.trees.engine.tally import (
    PENALTY_RECORD,
    add,
    clear,
    large_branches,
    log_record,
    merit,
    rate,
)

_CHUNK = 16


@subkernel
def search_thresholds(
    recipe: Recipe,
    tally: Tally,
    cuts: Ints,
    entries: Ints,
    values: Floats,
    labels: Ints,
    weights: Floats,
    least: float,
    floor: float,
    unit_weights: bool,
) -> tuple[float, float, int]:
    """The gain, info and number of intervals of the best split, whose cuts are left in `cuts`.

    `entries` are those with a value, and the table's first row holds their class counts. There are
    0 intervals if no split is allowed, and there may be if none gains more than `floor`.
    """
    counts, unknown = tally.table[0], total(tally.gap)
    known = total(counts)
    weight = known + unknown
    if (
        (recipe.criterion != GINI and recipe.criterion != ENTROPY)
        or recipe.max_intervals > 2
        or (recipe.gaps == BRANCH and unknown > 0)
        or len(tally.scale) + len(tally.log)
    ):
        gain, info, n_intervals, n_tried = _rate_every_cut(
            recipe, tally, cuts, entries, values, labels, weights, least
        )
    else:
        floor, info, n_tried = floor * weight / known, 0.0, 0
        if recipe.criterion == GINI and len(counts) == 2:
            gain, cuts[0] = _scan_two_class_gini(
                entries, weights, unit_weights, counts, least, floor, recipe.tolerance
            )
        else:
            gain, cuts[0], left, n_tried = _scan_running_sums(
                recipe.criterion == GINI,
                entries,
                labels,
                weights,
                tally.table,
                tally.n_log_n,
                least,
                floor,
                recipe.tolerance,
            )
            info = n_log_n(weight, tally.n_log_n)
            for part in (left, known - left, unknown):
                info -= n_log_n(part, tally.n_log_n)
        gain, info, n_intervals = gain * known / weight, info / weight, 2 * (cuts[0] > 0)
    if recipe.selection == BEST or n_intervals < 2:
        return gain, info, n_intervals
    choices = float(n_tried)
    if recipe.selection == C50:
        span = _value(entries, values, len(entries) - 1) / 2 - _value(entries, values, 0) / 2
        step = _value(entries, values, cuts[0]) / 2 - _value(entries, values, cuts[0] - 1) / 2
        choices = min(choices, span / step) if step > 0 else choices
    penalty = math.log2(choices) / weight
    log_record(tally.log, PENALTY_RECORD, (penalty, choices, 0.0))
    return gain - penalty, info, n_intervals * (gain - penalty > recipe.tolerance)


@subkernel
def _scan_two_class_gini(
    entries: Ints,
    weights: Floats,
    unit_weights: bool,
    counts: Floats,
    least: float,
    floor: float,
    tolerance: float,
) -> tuple[float, int]:
    """The gain is 2 d² / (left · right), so cuts compare without a division.

    Here d is how far the left side's count of one class lies from its share. With unit weights, a
    chunk of entries is passed over whole if d cannot reach far enough within it.
    """
    weight = counts[0] + counts[1]
    share = counts[1] / weight
    best, cut, bar = floor, 0, (floor + tolerance) / 2
    left = ones = 0.0
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        if unit_weights and len(chunk) == _CHUNK:
            flags = n_ones = 0
            for place in range(_CHUNK):
                flags |= chunk[place]
                n_ones += (chunk[place] & ODD_CLASS) // ODD_CLASS
            d, end = ones - share * left, left + _CHUNK
            reach = max(d + (1 - share) * n_ones, share * (_CHUNK - n_ones) - d)
            least_product = min(left * (weight - left), end * (weight - end))
            if not flags & NEW or reach * reach < bar * least_product:
                left, ones = end, ones + n_ones
                continue
        for place in range(len(chunk)):
            entry = chunk[place]
            d, product = ones - share * left, left * (weight - left)
            if d * d * (entry & NEW) > bar * product and entry & NEW:  # noqa: SIM102 - rarely true
                if reaches(left, least) and reaches(weight - left, least):
                    best, cut = 2 * d * d / product, start + place
                    bar = (best + tolerance) / 2
            row_weight = 1.0 if unit_weights else weights[entry >> ROW_SHIFT]
            left += row_weight
            ones += row_weight * ((entry & ODD_CLASS) != 0)
    return best, cut


@inlined
def _purity(is_gini: bool, count: float, known: Floats) -> float:
    return count * count if is_gini else n_log_n(count, known)


@subkernel
def _scan_running_sums(
    is_gini: bool,
    entries: Ints,
    labels: Ints,
    weights: Floats,
    table: Floats,
    known: Floats,
    least: float,
    floor: float,
    tolerance: float,
) -> tuple[float, int, float, int]:
    """The best gain, its cut and the weight left of it, and the number of cuts allowed.

    Gini and entropy are sums of one term a class, so a cut costs the same for any number of
    classes. A cut inside a run of one class cannot be the best (Fayyad and Irani), and is skipped.
    """
    counts, lefts, left_terms, right_terms = table[0], table[1], table[2], table[3]
    clear(lefts)
    weight, before = total(counts), 0.0
    for count in counts:
        before += _purity(is_gini, count, known)
    before = before / weight if is_gini else before - n_log_n(weight, known)
    best, cut, best_left, n_tried = floor, 0, 0.0, 0
    left = left_sum = right_sum = 0.0
    several, last_label, last_weight, last_was_new = True, -1, 0.0, False
    for place in range(len(entries)):
        entry = entries[place]
        label, row_weight = int(labels[entry >> ROW_SHIFT]), weights[entry >> ROW_SHIFT]
        right = weight - left
        if entry & NEW and reaches(left, least) and reaches(right, least):
            n_tried += 1
            if not (
                label == last_label
                and last_was_new
                and not several
                and reaches(left - last_weight, least)
                and reaches(right - row_weight, least)
                and entries[place + 1] & NEW
            ):
                if several:
                    left_sum = right_sum = 0.0
                for changed in range(len(counts)) if several else range(last_label, last_label + 1):
                    if not several:
                        left_sum -= left_terms[changed]
                        right_sum -= right_terms[changed]
                    left_terms[changed] = _purity(is_gini, lefts[changed], known)
                    right_terms[changed] = _purity(is_gini, counts[changed] - lefts[changed], known)
                    left_sum += left_terms[changed]
                    right_sum += right_terms[changed]
                if is_gini:
                    after = left_sum / left + right_sum / right
                else:
                    after = left_sum + right_sum - n_log_n(left, known) - n_log_n(right, known)
                if after - before > (best + tolerance) * weight:
                    best, cut, best_left = max(after - before, 0.0) / weight, place, left
                several, last_label = False, label
        several |= label != last_label
        last_label, last_weight, last_was_new = label, row_weight, bool(entry & NEW)
        lefts[label] += row_weight
        left += row_weight
    return best, cut, best_left, n_tried


@subkernel
def _rate_every_cut(
    recipe: Recipe,
    tally: Tally,
    cuts: Ints,
    entries: Ints,
    values: Floats,
    labels: Ints,
    weights: Floats,
    least: float,
) -> tuple[float, float, int, int]:
    """Add the best cut, again and again while that improves the split.

    The table has a row for each interval, and one more for the part of the current interval that
    the scan has passed. No criterion depends on the order of the rows.
    """
    table, best, best_gain, best_info, n_intervals, n_tried = tally.table, -1.0, 0.0, 0.0, 0, 0
    if large_branches(recipe, tally, 1, least) == 2:  # those with a value against those without
        tally.keys[0], tally.branches[0] = np.inf, 0
        best_gain, best_info = rate(recipe, tally, 1, 1)
        best, n_intervals = merit(recipe, best_gain, best_info), 1
    for n_cuts in range(recipe.max_intervals - 1):
        passed, interval, cut = table[n_cuts + 1], 0, 0
        clear(passed)
        for place in range(len(entries)):
            if interval < n_cuts and place == cuts[interval]:
                add(passed, table[interval], 1.0)
                clear(passed)
                interval += 1
            elif (
                entries[place] & NEW
                and reaches(total(passed), least)
                and reaches(total(table[interval]), least)
            ):
                n_tried += 1
                if len(tally.log):
                    _name_candidate(tally, cuts[:n_cuts], entries, values, interval, place)
                gain, info = rate(recipe, tally, n_cuts + 2, n_cuts + 2)
                if merit(recipe, gain, info) > best + recipe.tolerance:
                    best, best_gain, best_info, cut = merit(recipe, gain, info), gain, info, place
            row = entries[place] >> ROW_SHIFT
            passed[labels[row]] += weights[row]
            table[interval, labels[row]] -= weights[row]
        if not cut:
            break
        n_intervals = n_cuts + 2
        for later in range(n_cuts, -1, -1):
            cuts[later] = cuts[later - 1] if later and cuts[later - 1] > cut else cut
            if cuts[later] == cut:
                break
        if n_intervals < recipe.max_intervals:
            _count_intervals(table, cuts[: n_cuts + 1], entries, labels, weights)
    return best_gain, best_info, n_intervals, n_tried


@subkernel
def _count_intervals(
    table: Floats, cuts: Ints, entries: Ints, labels: Ints, weights: Floats
) -> None:
    interval = 0
    clear(table[0])
    for place in range(len(entries)):
        if interval < len(cuts) and place == cuts[interval]:
            interval += 1
            clear(table[interval])
        row = entries[place] >> ROW_SHIFT
        table[interval, labels[row]] += weights[row]


@subkernel
def _name_candidate(
    tally: Tally, cuts: Ints, entries: Ints, values: Floats, interval: int, place: int
) -> None:
    """Keys for the cuts so far and one more. An interval's branch is its row in the table."""
    write_cuts(tally, cuts, entries, values)
    for key in range(len(cuts), interval - 1, -1):
        tally.keys[key + 1], tally.branches[key + 1] = tally.keys[key], tally.branches[key]
    tally.keys[interval] = threshold(entries, values, place)
    tally.branches[interval] = len(cuts) + 1


@subkernel
def write_cuts(tally: Tally, cuts: Ints, entries: Ints, values: Floats) -> None:
    for index in range(len(cuts) + 1):
        tally.keys[index] = threshold(entries, values, cuts[index]) if index < len(cuts) else np.inf
        tally.branches[index] = index


@inlined
def _value(entries: Ints, values: Floats, place: int) -> float:
    return float(values[entries[place] >> ROW_SHIFT])


@subkernel
def threshold(entries: Ints, values: Floats, cut: int) -> float:
    return midpoint(_value(entries, values, cut - 1), _value(entries, values, cut))


@inlined
def cut_at(entries: Ints, values: Floats, key: float) -> int:
    """How many entries have a value of at most `key`."""
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) >> 1
        if _value(entries, values, middle) <= key:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def midpoint(low: float, high: float) -> float:
    """Never the upper value, and without the noise of binary fractions."""
    middle = low / 2 + high / 2
    if 1e-10 < abs(middle) < 1e12:
        power = 10.0 ** (12 - math.floor(math.log10(abs(middle))))
        rounded = np.rint(middle * power) / power
        if abs(rounded - middle) < (high - low) / 8:
            middle = rounded
    return middle if low <= middle < high else low
