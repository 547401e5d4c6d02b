"""Sorted lists for sparse columns, made for each node from the values that its rows store."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import subkernel
from sortal.trees.engine.state import IS_GAP, NEW, ODD_CLASS, ROW_SHIFT, Block, Rows


@subkernel
def gather(block: Block, indptr: Ints, members: Ints) -> int:
    """Put the places of some rows' stored values in `found[0]`, in order; return their count."""
    if not len(block.place):
        return 0
    n_digits = 1
    while len(block.place) >> 8 * n_digits:
        n_digits += 1
    # A radix sort, which starts in whichever row makes it end in the first.
    source, target, count = block.found[n_digits % 2], block.found[1 - n_digits % 2], 0
    for entry in members:
        row = entry >> ROW_SHIFT
        for stored in range(indptr[row], indptr[row + 1]):
            source[count] = block.place[stored]
            count += 1
    buckets = block.buckets
    for shift in range(0, 8 * n_digits, 8):
        for digit in range(257):
            buckets[digit] = 0
        for place in source[:count]:
            buckets[(place >> shift & 255) + 1] += 1
        for digit in range(256):
            buckets[digit + 1] += buckets[digit]
        for place in source[:count]:
            target[buckets[place >> shift & 255]] = place
            buckets[place >> shift & 255] += 1
        source, target = target, source
    return count


@subkernel
def list_column(
    block: Block, rows: Rows, counts: Floats, start: int, n_found: int
) -> tuple[int, int]:
    """Write out the list of the column whose places begin at `start` in `found[0]`.

    All of a class's zeros are one entry. Returns the list's length and where the places end.
    """
    found, n_rows = block.found[0], len(rows.branch)
    zeros = rows.writable_weights[n_rows:]
    for label in range(len(counts)):
        zeros[label] = counts[label]
    end = start
    while end < n_found and block.column[found[end]] == block.column[found[start]]:
        if block.value[found[end]] != 0:
            row = block.row[found[end]]
            zeros[rows.labels[row]] -= rows.weights[row]
        end += 1
    length, last, zeros_due = 0, np.nan, True
    for index in range(start, end + 1):
        value = block.value[found[index]] if index < end else np.nan
        if zeros_due and not value < 0:
            zeros_due = False
            for label in range(len(counts)):
                if zeros[label] > 1e-12 * counts[label]:
                    flags = NEW * (last != 0) | label % 2 * ODD_CLASS
                    block.entries[length] = (n_rows + label) << ROW_SHIFT | flags
                    length, last = length + 1, 0.0
        if index < end and value != 0:
            row = block.row[found[index]]
            flags = (
                NEW * (value != last) | IS_GAP * np.isnan(value) | rows.labels[row] % 2 * ODD_CLASS
            )
            block.entries[length], block.values[row] = row << ROW_SHIFT | flags, value
            length, last = length + 1, value
    return length, end
