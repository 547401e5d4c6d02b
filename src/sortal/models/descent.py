"""The quick way down a tree, for the rows that take a single path."""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.table import Cells
from sortal.jit import inlined, lean_kernel, subkernel
from sortal.models import routing
from sortal.models.routing import UNKNOWN, Nodes, Tests
from sortal.references import by_reference

# `next` has the node itself, for a gap, and then its two children. A leaf, or a node whose test
# is not one threshold on a dense column, has a cut of NaN, and so holds every row.
_SIGNPOST = np.dtype([("cut", np.float64), ("column", np.uint32), ("next", np.uint32, 3)])
_LANES, _STRIDE = 1024, 6


class Descent(NamedTuple):
    nodes: Nodes
    tests: Tests
    terms: Ints
    coefficients: Floats
    blend: bool
    signposts: Ints
    sides: Ints
    """For each test of levels below 63: those of its two branches as bits, or else two zeros and
    how many levels have the branch of their own number."""
    has_sides: bool


def descent_of(
    nodes: Nodes,
    tests: Tests,
    terms: Ints | None,
    coefficients: Floats | None,
    blend: bool,
    n_dense: int,
) -> Descent:
    """A tree, made ready for tables that have this many dense columns."""
    terms = frozen(np.empty((0, 1)) if terms is None else terms, np.int32)
    coefficients = frozen(terms if coefficients is None else coefficients, np.float64)
    posts = np.empty(len(nodes.counts), _SIGNPOST)
    sides = np.zeros((len(posts), 3), np.int64)
    descent = Descent(nodes, tests, terms, coefficients, bool(blend), posts, sides, False)
    _write_signposts(descent, n_dense)
    return descent._replace(has_sides=bool(sides.any()))


@lean_kernel
def _write_signposts(descent: Descent, n_dense: int) -> None:
    nodes, tests = descent.nodes, descent.tests
    for node in range(len(descent.signposts)):
        post, test = descent.signposts[node], nodes.first_test[node]
        child = nodes.first_child[node] if nodes.n_children[node] else 0
        post["cut"], post["column"] = np.nan, 0
        post["next"][0], post["next"][1], post["next"][2] = node, child, child + 1
        if not child or tests.column[test] >= n_dense:
            continue
        key, end = tests.start[test], tests.start[test + 1]
        if tests.kind[test] == routing.NOMINAL:
            post["column"], sides = tests.column[test], descent.sides[node]
            for place in range(key, end):
                level, branch = int(tests.keys[place]), tests.branches[place]
                if level < 63 and nodes.n_children[node] == 2:
                    sides[branch] |= 1 << level
                elif level < 63 and level == branch == sides[2]:
                    sides[2] += 1
        elif (
            tests.kind[test] == routing.NUMERIC
            and end == key + 2
            and (tests.branches[key] == 0 and tests.branches[key + 1] == 1)
            and not (len(descent.terms) and descent.terms[test, 0] >= 0)
            and not (len(tests.soft) and tests.soft[test, 0] < tests.soft[test, 1])
        ):
            post["cut"], post["column"] = tests.keys[key], tests.column[test]


def descend(descent: Descent, cells: Cells, rows: Ints) -> Ints:
    """The leaf of each row, or UNKNOWN for one that is shared out among branches."""
    leaves = np.empty(len(rows), np.int64)
    _descend(descent, cells, frozen(rows, np.int64), leaves, np.empty((3, _LANES), np.uint32))
    return leaves


@lean_kernel
def _descend(whole: Descent, whole_cells: Cells, rows: Ints, leaves: Ints, lanes: Ints) -> None:
    """Many rows take a step in turn, so that their waits for memory overlap."""
    descent, cells = by_reference(whole), by_reference(whole_cells)
    posts, sides, dense = descent.signposts, descent.sides, cells.dense
    places, lane_rows, at = lanes[0], lanes[1], lanes[2]
    n_busy = started = 0
    while n_busy or started < len(rows):
        while n_busy < _LANES and started < len(rows):
            places[n_busy], lane_rows[n_busy], at[n_busy] = started, rows[started], 0
            n_busy, started = n_busy + 1, started + 1
        for _ in range(_STRIDE if len(dense) else 0):
            if descent.has_sides:
                for lane in range(n_busy):
                    at[lane] = _follow_either(posts, sides, dense, at[lane], lane_rows[lane])
            else:
                for lane in range(n_busy):
                    at[lane] = _follow(posts[at[lane]], dense, lane_rows[lane])
        kept = np.uint64(0)
        for lane in range(n_busy):
            row, node = lane_rows[lane], at[lane]
            child, first_child = node, posts[node]["next"][1]
            if descent.has_sides:
                child = np.uint32(_follow_either(posts, sides, dense, node, row))
            elif len(dense):
                child = _follow(posts[node], dense, row)
            leaves[places[lane]] = node
            if (child == node) * first_child:
                branch = _branch(descent, cells, int(np.int64(node)), int(np.int64(row)))
                if branch == UNKNOWN:
                    leaves[places[lane]] = UNKNOWN
                    continue
                child = np.uint32(first_child + branch)
            places[kept], lane_rows[kept], at[kept] = places[lane], row, child
            kept += np.uint64(first_child > 0)
        n_busy = int(np.int64(kept))


@inlined
def _follow(post: Ints, dense: Floats, row: int) -> int:
    """By a look-up, since the processor would mispredict a branch half the time."""
    value = dense[post["column"], row]
    child: int = post["next"][np.uint64((value <= post["cut"]) + 2 * (value > post["cut"]))]
    return child


@inlined
def _follow_either(posts: Ints, sides: Ints, dense: Floats, node: int, row: int) -> int:
    """`_follow`, where a test may be of levels too. A gap gets bit 63, which no side has."""
    post = posts[node]
    value = dense[post["column"], row]
    bit = np.int64(value if (value >= 0) & (value < 63) else 63.0)
    left = (value <= post["cut"]) | (sides[node, 0] >> bit & 1)
    right = (value > post["cut"]) | (sides[node, 1] >> bit & 1)
    is_own = bit < sides[node, 2]
    child: int = post["next"][np.uint64(left + 2 * right + is_own)] + np.uint32(bit * is_own)
    return child


@subkernel
def _branch(descent: Descent, cells: Cells, node: int, row: int) -> int:
    nodes, tests, test = descent.nodes, descent.tests, descent.nodes.first_test[node]
    if len(descent.terms) and descent.terms[test, 0] >= 0:
        value = 0.0
        for term in range(descent.terms.shape[1]):
            cell = routing.cell(cells, descent.terms[test, term], row)
            value += descent.coefficients[test, term] * cell
        branch = (
            nodes.gap_branch[node] if np.isnan(value) else routing.branch_of(tests, test, value)
        )
    elif len(tests.soft) and (
        tests.soft[test, 0] < routing.cell(cells, tests.column[test], row) < tests.soft[test, 1]
    ):
        return UNKNOWN
    else:
        branch = routing.route(nodes, tests, cells, node, row)
    if branch == UNKNOWN and not descent.blend:
        return routing.heaviest_child(nodes, node) - int(nodes.first_child[node])
    return int(branch)
