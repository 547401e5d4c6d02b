"""The arrays in which a random tree grows."""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.jit import inlined
from sortal.trees.binned.bins import Bins

ENTRY = np.dtype([("row", np.uint32), ("label", np.uint32), ("weight", np.float64)], align=True)
NODES, DONE, TESTS, KEYS = range(4)
START, END, DEPTH = range(3)
FREE_LEVELS = 4


class Limits(NamedTuple):
    n_candidates: int
    n_terms: int
    max_depth: int
    min_leaf: float
    level_cost: float
    """What each level beyond FREE_LEVELS takes off a split's gain, in the node's impurities."""


class Shoot(NamedTuple):
    """The tree so far, in `Tree`'s own layout: nodes grow in the order in which they are made."""

    segments: Ints
    """Each node's START and END among the entries, and its DEPTH."""
    n_children: Ints
    gap_branch: Ints
    counts: Floats
    column: Ints
    n_keys: Ints
    scores: Floats
    terms: Ints
    coefficients: Floats
    keys: Floats
    branches: Ints


class Scratch(NamedTuple):
    labels: Ints
    weights: Floats
    """Each row's weight in this tree."""
    entries: Ints
    buffer: Ints
    columns: Ints
    """Every column, shuffled a little further by each draw."""
    summable: Ints
    histogram: Floats
    marks: Ints
    """A bit for each bin, which spares a small node a pass over the empty ones."""
    occupied: Ints
    """Three rows: the best candidate's and the present one's, in turn, and one for sorting."""
    shares: Floats
    sides: Ints
    present: Ints
    """The classes that the node has."""
    left: Floats
    codes: Ints
    """Each row's bin in a sum or in a sparse column."""
    in_node: Ints
    """1 for each of the node's rows, if the table has sparse columns."""
    stamps: Ints
    """A byte for each sparse column, and the last one that was used."""
    found: Ints
    """The places of a sparse column's stored values that belong to the node."""
    sums: Floats
    lows: Floats
    highs: Floats
    terms: Ints
    """The best candidate's and the present one's, as in `occupied`."""
    coefficients: Floats
    random: Ints


class Work(NamedTuple):
    limits: Limits
    bins: Bins
    scratch: Scratch
    shoot: Shoot
    counters: Ints


@inlined
def uniform(state: Ints) -> float:
    """The next number in [0, 1) from Steele, Lea and Flood's SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inlined
def draw(items: Ints, n_drawn: int, state: Ints) -> int:
    """One of the items not yet drawn, which moves up to join those that are."""
    place = n_drawn + int(uniform(state) * (len(items) - n_drawn))
    items[n_drawn], items[place] = items[place], items[n_drawn]
    return int(np.int64(items[n_drawn]))
