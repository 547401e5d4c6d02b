"""The kernel that grows a random tree, a node at a time and breadth-first."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, lean_kernel, subkernel
from sortal.models.routing import GAIN, NOMINAL, UNKNOWN
from sortal.references import by_reference
from sortal.trees.binned.histograms import code_sparse, code_sum, list_occupied
from sortal.trees.binned.search import is_summed, search
from sortal.trees.binned.state import DEPTH, DONE, END, KEYS, NODES, START, TESTS, Scratch, Work

_WORK_PER_CALL = 50_000_000


@lean_kernel
def advance(whole: Work) -> bool:
    """Whether the tree is finished. If not, the driver is to make room and check for a stop."""
    work = by_reference(whole)
    limits, bins, scratch, shoot = work.limits, work.bins, work.scratch, work.shoot
    counters, effort = work.counters, 0
    if not counters[NODES]:
        _plant(work)
    while (
        counters[DONE] < counters[NODES] <= len(shoot.counts) - 2
        and counters[KEYS] + len(scratch.sides) <= len(shoot.keys)
        and effort < _WORK_PER_CALL
    ):
        node = counters[DONE]
        counters[DONE] += 1
        shoot.n_children[node], shoot.gap_branch[node] = 0, UNKNOWN
        segment, counts, n_present = shoot.segments[node], shoot.counts[node], 0
        for label in range(len(counts)):
            scratch.present[n_present] = label
            n_present += counts[label] > 0
        if n_present < 2 or segment[DEPTH] >= limits.max_depth:
            continue
        entries, present = scratch.entries[segment[START] : segment[END]], scratch.present
        effort += (len(entries) + 50) * limits.n_candidates
        children = shoot.counts[counters[NODES] :]
        for side in range(2):
            for label in range(len(counts)):
                children[side, label] = 0.0
        _enrol(work, entries, np.uint8(1))
        column, gain, turn, first, cut, end = search(
            limits, bins, scratch, entries, counts, present[:n_present], children
        )
        if column >= len(bins.codes):
            code_sparse(bins, scratch, entries, column - len(bins.codes))
        _enrol(work, entries, np.uint8(0))
        if column < 0:
            continue
        occupied, test, child = scratch.occupied[turn], counters[TESTS], counters[NODES]
        for place in range(first, end):
            scratch.sides[occupied[place]] = place >= cut
            if not occupied[place]:
                shoot.gap_branch[node] = place >= cut
        codes, summed = scratch.codes, is_summed(limits, bins, column)
        lows, highs = bins.lows[bins.first[column] :], bins.highs[bins.first[column] :]
        if summed:
            code_sum(bins, scratch, entries, scratch.terms[turn], scratch.coefficients[turn])
            lows, highs = scratch.lows, scratch.highs
        elif column < len(bins.codes):
            codes = bins.codes[column]
        for term in range(shoot.terms.shape[1]):
            shoot.terms[test, term] = scratch.terms[turn, term] if summed else -1
            shoot.coefficients[test, term] = scratch.coefficients[turn, term] if summed else 0.0
        keys, branches = shoot.keys[counters[KEYS] :], shoot.branches[counters[KEYS] :]
        if bins.kinds[column] == NOMINAL:
            n_keys = _write_levels(scratch, occupied[first:end], lows, keys, branches)
        else:
            n_keys = _write_cut(occupied[cut - 1], occupied[cut], lows, highs, keys, branches)
        shoot.column[test], shoot.n_keys[test], shoot.scores[test, GAIN] = column, n_keys, gain
        n_left = _partition(scratch, entries, codes)
        if column >= len(bins.codes):  # the zeros' bin was a remainder, and so not exact
            _count(entries[:n_left], children[0])
            _count(entries[n_left:], children[1])
        middle = segment[START] + n_left
        left, right = shoot.segments[child], shoot.segments[child + 1]
        left[START], left[END], left[DEPTH] = segment[START], middle, segment[DEPTH] + 1
        right[START], right[END], right[DEPTH] = middle, segment[END], segment[DEPTH] + 1
        shoot.n_children[node] = 2
        counters[NODES], counters[TESTS] = child + 2, test + 1
        counters[KEYS] += n_keys
    return bool(counters[DONE] == counters[NODES])


@subkernel
def _plant(work: Work) -> None:
    """Make a root of the rows that have weight, and undo the last tree's shuffling."""
    scratch, root, n_entries, n_summable = work.scratch, work.shoot.segments[0], 0, 0
    for row in range(len(scratch.weights)):
        entry, weight = scratch.entries[n_entries], scratch.weights[row]
        entry["row"], entry["label"], entry["weight"] = row, scratch.labels[row], weight
        n_entries += weight > 0
    _count(scratch.entries[:n_entries], work.shoot.counts[0])
    root[START], root[END], root[DEPTH], work.counters[NODES] = 0, n_entries, 0, 1
    for column in range(len(scratch.columns)):
        scratch.columns[column] = column
        if work.bins.spreads[column] > 0:
            scratch.summable[n_summable] = column
            n_summable += 1


@inlined
def _enrol(work: Work, entries: Ints, in_node: np.uint8) -> None:
    flags = work.scratch.in_node
    for place in range(len(entries) if len(work.bins.zero_codes) else 0):
        flags[entries[place]["row"]] = in_node


@subkernel
def _write_cut(
    last: int, following: int, lows: Floats, highs: Floats, keys: Floats, branches: Ints
) -> int:
    """The test between two bins. If either is the gaps', it sends every value one way."""
    if not last or not following:
        keys[0], branches[0] = np.inf, not last
        return 1
    middle = highs[last] / 2 + lows[following] / 2
    keys[0], keys[1] = middle if highs[last] <= middle < lows[following] else highs[last], np.inf
    branches[0], branches[1] = 0, 1
    return 2


@subkernel
def _write_levels(
    scratch: Scratch, occupied: Ints, levels: Floats, keys: Floats, branches: Ints
) -> int:
    most, rising = 0, scratch.occupied[2]
    for code in occupied:
        scratch.marks[code >> 6] |= np.int64(code > 0) << np.int64(code & 63)
        most = max(most, code)
    n_keys = list_occupied(scratch.marks, most + 1, rising)
    for key in range(n_keys):
        keys[key], branches[key] = levels[rising[key]], scratch.sides[rising[key]]
    return n_keys


@subkernel
def _partition(scratch: Scratch, entries: Ints, codes: Ints) -> int:
    """Move the left child's entries to the front, in order, and return how many there are."""
    sides, buffer, n_right = scratch.sides, scratch.buffer, np.uint64(0)
    for place in range(len(entries)):
        entry = entries[place]
        row, label, weight = entry["row"], entry["label"], entry["weight"]
        side = sides[codes[row]]
        # Writing to both sides costs less than guessing which.
        left, right = entries[np.uint64(place) - n_right], buffer[n_right]
        left["row"], left["label"], left["weight"] = row, label, weight
        right["row"], right["label"], right["weight"] = row, label, weight
        n_right += side
    rest = entries[len(entries) - np.int64(n_right) :]
    for place in range(len(rest)):
        rest[place] = buffer[place]
    return len(entries) - len(rest)


@subkernel
def _count(entries: Ints, counts: Floats) -> None:
    for label in range(len(counts)):
        counts[label] = 0.0
    for entry in entries:
        counts[entry["label"]] += entry["weight"]
