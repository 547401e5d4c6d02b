"""Dividing a node's lists among its children, stably, so that each stays sorted."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, subkernel
from sortal.models.routing import UNKNOWN
from sortal.trees.engine.state import NEW, ROW_SHIFT, Lists, Rows


@subkernel
def partition(
    lists: Lists, rows: Rows, start: int, end: int, children: Ints, shares: Floats, ints: Ints
) -> None:
    """Fill the children's segments, which lie over the node's own or else beyond all in use.

    A row of UNKNOWN branch goes to every child that has a share, with that share of its weight.
    """
    first, cursors, groups = children[0]["start"], ints[0], ints[1]
    in_place = first == start
    if len(lists.weights):
        target_weights = lists.weight_buffer if in_place else lists.weights[first:]
        for branch in range(len(children)):
            cursors[branch] = children[branch]["start"] - first
        for entry in lists.entries[-1, start:end]:
            row = entry >> ROW_SHIFT
            for branch in _branches(rows.branch[row], len(children)):
                share = shares[branch] if rows.branch[row] == UNKNOWN else 1.0
                if share > 0:
                    target_weights[cursors[branch]] = max(rows.weights[row] * share, 1e-300)
                    cursors[branch] += 1
        for place in range(end - start if in_place else 0):
            lists.weights[start + place] = target_weights[place]
    if in_place and len(children) == 2:
        _mark_right(lists.entries[-1, start:end], rows.branch, lists.goes_right)
        for index in range(len(lists.entries)):  # `branch` is done with, and serves as the buffer
            _halve(lists.entries[index, start:end], rows.branch, lists.goes_right)
        return
    for index in range(len(lists.entries)):
        entries = lists.entries[index, start:end]
        for branch in range(len(children)):
            cursors[branch], groups[branch] = children[branch]["start"] - first, -1
        target = lists.buffer if in_place else lists.entries[index, first:]
        _scatter(entries, target, rows.branch, shares, cursors, groups)
        for place in range(len(entries) if in_place else 0):
            entries[place] = target[place]


@inlined
def _branches(branch: int, n_branches: int) -> range:
    return range(n_branches) if branch == UNKNOWN else range(branch, branch + 1)


@inlined
def _mark_right(members: Ints, branch: Ints, goes_right: Ints) -> None:
    for entry in members:
        row = entry >> ROW_SHIFT
        others = goes_right[row >> 5] & ~(1 << (row & 31))
        goes_right[row >> 5] = others | branch[row] << (row & 31)


@subkernel
def _halve(entries: Ints, buffer: Ints, goes_right: Ints) -> None:
    """Free of jumps: write each entry to both sides, and advance only the one that it is for.

    A NEW flag stays pending on each side until an entry goes there. The sides of 32 entries are
    looked up before any is written, or each lookup would wait for the write before it.
    """
    n_left = n_right = left_flag = right_flag = 0
    for start in range(0, len(entries), 32):
        chunk, sides = entries[start : start + 32], 0
        for place in range(len(chunk)):
            row = chunk[place] >> ROW_SHIFT
            sides |= (goes_right[row >> 5] >> (row & 31) & 1) << place
        for place in range(len(chunk)):
            entry, right = chunk[place], sides >> place & 1
            left_flag |= entry & NEW
            right_flag |= entry & NEW
            # Unsigned, or each index would be tested for counting from the end.
            entries[np.uint64(n_left)] = entry | left_flag
            buffer[np.uint64(n_right)] = entry | right_flag
            n_left += 1 - right
            n_right += right
            left_flag &= right
            right_flag &= 1 - right
    rest = entries[n_left:]
    for place in range(n_right):
        rest[place] = buffer[place]


@inlined
def _scatter(
    entries: Ints, target: Ints, branch: Ints, shares: Floats, cursors: Ints, groups: Ints
) -> None:
    """An entry is NEW if its run of equal values is not the one that its child saw last."""
    group = 0
    for entry in entries:
        group += entry & NEW
        taken = branch[entry >> ROW_SHIFT]
        for child in _branches(taken, len(shares)):
            if taken != UNKNOWN or shares[child] > 0:
                target[cursors[child]] = entry & ~NEW | NEW * (groups[child] != group)
                cursors[child] += 1
                groups[child] = group
