"""Tallying a node's rows into the bins of a dense column, a sparse one, or a weighted sum."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.bits import trailing_zeros
from sortal.jit import inlined, subkernel
from sortal.trees.binned.bins import Bins
from sortal.trees.binned.state import Scratch

_STORED_A_SEARCH = 24
"""About how many of a column's stored values can be scanned in the time of one binary search."""
_STAMPS_A_LOOK = 60
"""And how many columns can be stamped in the time of a look at one."""


@subkernel
def tally_dense(scratch: Scratch, entries: Ints, codes: Ints, n_bins: int) -> None:
    histogram, marks = scratch.histogram, scratch.marks
    if len(entries) < n_bins:
        for place in range(len(entries)):
            entry = entries[place]
            code = codes[entry["row"]]
            histogram[code, entry["label"]] += entry["weight"]
            _mark(marks, code)
        return
    for place in range(len(entries)):
        entry = entries[place]
        histogram[codes[entry["row"]], entry["label"]] += entry["weight"]
    for code in range(n_bins):
        is_occupied = False
        for label in range(histogram.shape[1]):
            is_occupied |= histogram[code, label] > 0
        marks[code >> 6] |= np.int64(is_occupied) << (code & 63)


@inlined
def _mark(marks: Ints, code: int) -> None:
    marks[np.uint64(code >> 6)] |= np.int64(1) << np.int64(code & 63)


@subkernel
def stamp_stored(bins: Bins, scratch: Scratch, entries: Ints, n_candidates: int) -> int:
    """Stamp the sparse columns in which a small node has values; -1 if that would not pay.

    Stamps come round again, so an old one may cost a look at a column, but hides none.
    """
    ends, columns, stamps = bins.cells.indptr, bins.cells.indices, scratch.stamps
    if not 0 < len(entries) * len(columns) < _STAMPS_A_LOOK * n_candidates * len(scratch.labels):
        return -1
    stamps[-1] += 1
    stamp = stamps[-1]
    for place in range(len(entries)):
        row = entries[place]["row"]
        own = columns[ends[row] : ends[row + 1]]
        for index in range(len(own)):
            stamps[np.uint32(own[index])] = stamp
    return int(stamp)


@subkernel
def find_stored(bins: Bins, scratch: Scratch, entries: Ints, index: int) -> int:
    """List the node's stored values in a sparse column, and return how many there are."""
    start, end, rows, found = (
        bins.indptr[index],
        bins.indptr[index + 1],
        bins.indices,
        scratch.found,
    )
    n_found = np.uint64(0)
    if end - start < _STORED_A_SEARCH * len(entries):
        own, in_node = rows[start:end], scratch.in_node
        for place in range(len(own)):
            found[n_found] = start + place
            n_found += in_node[own[place]]
        return int(np.int64(n_found))
    for place in range(len(entries)):
        row, length = entries[place]["row"], end - start
        while length > 1:
            half = length >> 1
            start += half * (rows[np.uint64(start + half)] <= row)
            length -= half
        found[n_found] = start
        n_found += np.uint64(rows[start] == row)
    return int(np.int64(n_found))


@subkernel
def tally_sparse(
    bins: Bins, scratch: Scratch, found: Ints, index: int, counts: Floats, has_zeros: bool
) -> None:
    """Only stored values are visited. The zeros are what is left of the node's `counts`."""
    histogram, left, zero = scratch.histogram, scratch.left, bins.zero_codes[index]
    for label in range(len(left)):
        left[label] = counts[label]
    for place in range(len(found)):
        row, code = bins.indices[found[place]], bins.stored_codes[found[place]]
        own, weight = np.uint32(scratch.labels[row]), scratch.weights[row]
        histogram[code, own] += weight
        left[own] -= weight
        _mark(scratch.marks, code)
    if has_zeros:
        _mark(scratch.marks, zero)
        for label in range(len(left)):
            histogram[zero, label] += max(left[label], 0.0)


@subkernel
def code_sparse(bins: Bins, scratch: Scratch, entries: Ints, index: int) -> None:
    codes, zero = scratch.codes, bins.zero_codes[index]
    for place in range(len(entries)):
        codes[entries[place]["row"]] = zero
    for place in range(find_stored(bins, scratch, entries, index)):
        codes[bins.indices[scratch.found[place]]] = bins.stored_codes[scratch.found[place]]


@subkernel
def code_sum(bins: Bins, scratch: Scratch, entries: Ints, terms: Ints, coefficients: Floats) -> int:
    """Cut a weighted sum's range at the node into equal bins, and return how many there are."""
    sums, lows, highs = scratch.sums, scratch.lows, scratch.highs
    least, most = np.inf, -np.inf
    for place in range(len(entries)):
        value = 0.0
        for term in range(len(terms)):
            value += coefficients[term] * bins.cells.dense[terms[term], entries[place]["row"]]
        sums[place] = value
        if not np.isnan(value):
            least, most = min(least, value), max(most, value)
    n_bins = min(len(lows), 8 * len(entries))
    for code in range(n_bins):
        lows[code], highs[code] = np.inf, -np.inf
    for place in range(len(entries)):
        value, code = sums[place], 0
        if not np.isnan(value):
            share = (value - least) / (most - least)
            code = 1 + int(share * (n_bins - 2) + 0.5) if share > 0 else 1
            lows[code], highs[code] = min(lows[code], value), max(highs[code], value)
        scratch.codes[entries[place]["row"]] = code
    return n_bins


@subkernel
def list_occupied(marks: Ints, n_bins: int, occupied: Ints) -> int:
    """Turn the marks into a rising list, clear them, and return its length."""
    length = 0
    for index in range((n_bins + 63) >> 6):
        word, marks[index] = marks[index], 0
        while word:
            occupied[length] = 64 * index + trailing_zeros(word)
            word, length = word & (word - 1), length + 1
    return length
