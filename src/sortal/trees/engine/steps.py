"""The two steps of growth, as one kernel: search each new node, and split the frontier's first."""

from sortal.arrays import Floats, Ints
from sortal.jit import inlined, lean_kernel, subkernel
from sortal.models.routing import (
    ADJUSTED,
    AGREEMENT,
    GAIN,
    NUMERIC,
    UNKNOWN,
    Tests,
    route,
    total,
)
from sortal.references import by_reference
from sortal.trees.engine import heap, state
from sortal.trees.engine.criteria import independence_p_value
from sortal.trees.engine.partition import partition
from sortal.trees.engine.recipe import BRANCH, SURROGATE, UNLIMITED, Recipe, reaches
from sortal.trees.engine.search import search_node
from sortal.trees.engine.state import (
    IS_GAP,
    ROW_SHIFT,
    Lists,
    Rows,
    Sapling,
    Scratch,
    Tally,
    Workspace,
)
from sortal.trees.engine.surrogates import best_surrogate
from sortal.trees.engine.tally import add, clear, copy
from sortal.trees.engine.thresholds import cut_at

DONE, PAUSED, SEARCHED, LISTS_FULL = range(4)

_WORK_PER_CALL = 20_000_000
"""Entries to visit before Python gets a chance to see Ctrl-C."""


@lean_kernel
def advance(workspace: Workspace) -> int:
    """Grow until done, or until the driver must make room, read the trace or check for a stop."""
    work = by_reference(workspace)
    recipe, rows, block, lists, tally, scratch, sapling = (
        work.recipe,
        work.rows,
        work.block,
        work.lists,
        work.tally,
        work.scratch,
        work.sapling,
    )
    counters, tests, width = sapling.counters[0], sapling.tests, len(tally.keys)
    effort, row_cost = 0, len(lists.entries) + len(block.place) // len(rows.branch)
    while (
        effort < _WORK_PER_CALL
        and counters["nodes"] + width <= len(sapling.segments)
        and counters["frontier"] < len(sapling.frontier)
        and counters["tests"] + recipe.max_surrogates + 1 < len(tests.column)
        and tests.start[counters["tests"]] + (recipe.max_surrogates + 1) * width <= len(tests.keys)
    ):
        searching = counters["searched"] < counters["nodes"]
        if not searching and not (counters["frontier"] and counters["splits_left"]):
            return DONE
        node = counters["searched"] if searching else sapling.frontier[0]
        segment = sapling.segments[node]
        if searching:
            segment["outcome"] = early_outcome(recipe, sapling.nodes.counts[node], segment["depth"])
            if segment["outcome"] != state.OPEN:
                counters["searched"] += 1
                continue
        effort += (segment["end"] - segment["start"] + 20) * row_cost
        unit_weights = _load_weights(rows, lists, segment["start"], segment["end"])
        if searching:
            counts = sapling.nodes.counts[node]
            column, gain, n_keys = search_node(
                recipe, rows, block, tally, scratch, lists.entries, segment, counts, unit_weights
            )
            # If the log has overflowed, the node is searched again with a longer one.
            if not len(tally.log) or tally.log[0] < len(tally.log):
                _join_frontier(recipe, rows, tally, sapling, column, gain, n_keys)
            if len(tally.log):
                return SEARCHED
        elif _split(recipe, rows, lists, tally, scratch, sapling, node, unit_weights):
            heap.pop(sapling.frontier, counters["frontier"], sapling.priority)
            counters["frontier"] -= 1
            counters["splits_left"] -= 1
        else:
            return LISTS_FULL
    return PAUSED


@subkernel
def early_outcome(recipe: Recipe, counts: Floats, depth: int) -> int:
    """Why a node stays a leaf whatever its columns hold, or else OPEN."""
    weight, most = total(counts), 0.0
    for count in counts:
        most = max(most, count)
    if weight - most <= 1e-12 * weight:
        return state.PURE
    if not reaches(weight, max(recipe.min_split, 2 * recipe.min_leaf)) or (
        0 < recipe.leaves_per_case * weight < 1.5
    ):
        return state.FEW_ROWS
    if weight - most <= recipe.min_errors:
        return state.FEW_ERRORS
    return state.DEEP if depth >= recipe.max_depth else state.OPEN


@inlined
def _load_weights(rows: Rows, lists: Lists, start: int, end: int) -> bool:
    """Give a node's rows the weights that they have in it, and say whether all are 1."""
    if not len(lists.weights):
        return rows.unit_weights
    unit_weights = True
    for place in range(start, end):
        rows.writable_weights[lists.entries[-1, place] >> ROW_SHIFT] = lists.weights[place]
        unit_weights &= lists.weights[place] == 1
    return unit_weights


@subkernel
def _join_frontier(
    recipe: Recipe,
    rows: Rows,
    tally: Tally,
    sapling: Sapling,
    column: int,
    gain: float,
    n_keys: int,
) -> None:
    """Note the split just found, if it is good enough."""
    counters, counts = sapling.counters[0], sapling.nodes.counts
    node = counters["searched"]
    segment = sapling.segments[node]
    counters["searched"] += 1
    if column < 0 or gain < recipe.min_gain - recipe.tolerance:
        segment["outcome"] = state.NO_SPLIT if column < 0 else state.LOW_GAIN
        return
    improvement = 0.0
    for label in range(counts.shape[1]):
        improvement += gain * counts[node, label] * (tally.scale[label] if len(tally.scale) else 1)
    sapling.nodes.first_test[node] = counters["tests"]
    _add_test(sapling.tests, counters, rows, column, tally.keys[:n_keys], tally.branches)
    sapling.tests.scores[counters["tests"] - 1, GAIN] = improvement
    # Without a limit, depth-first: a node's children are then still in the cache.
    sapling.priority[node] = improvement if recipe.max_leaves < UNLIMITED else segment["depth"]
    heap.push(sapling.frontier, counters["frontier"], sapling.priority, node)
    counters["frontier"] += 1


@subkernel
def _add_test(
    tests: Tests, counters: Ints, rows: Rows, column: int, keys: Floats, branches: Ints
) -> None:
    test = counters["tests"]
    counters["tests"] += 1
    tests.column[test], tests.kind[test] = column, rows.columns[column]["kind"]
    tests.start[test + 1] = tests.start[test] + len(keys)
    for key in range(len(keys)):
        tests.keys[tests.start[test] + key] = keys[key]
        tests.branches[tests.start[test] + key] = branches[key]


@subkernel
def _split(
    recipe: Recipe,
    rows: Rows,
    lists: Lists,
    tally: Tally,
    scratch: Scratch,
    sapling: Sapling,
    node: int,
    unit_weights: bool,
) -> bool:
    """Make a node's split, or a leaf of it. False means that the lists need room first."""
    nodes, counters, segment = sapling.nodes, sapling.counters[0], sapling.segments[node]
    start, end = segment["start"], segment["end"]
    members, table = lists.entries[-1, start:end], tally.table
    lengths, shares = scratch.ints[3], scratch.reals[0]
    n_children, n_unknown = _apply_primary(rows, lists, tally, sapling, node, lengths, unit_weights)
    if n_unknown and recipe.gaps == BRANCH:
        nodes.gap_branch[node] = n_children
        clear(table[n_children])
        lengths[n_children] = 0
        n_unknown = _send_unknown(rows, tally, sapling, node, members, lengths, n_children)
        n_children += 1
    if recipe.significance < 1:
        segment["p_value"] = independence_p_value(table[:n_children], tally.totals)
    if counters["leaves"] + n_children - 1 > recipe.max_leaves:
        segment["outcome"] = state.NO_LEAVES
        return True
    if segment["p_value"] > recipe.significance:
        segment["outcome"] = state.CHANCE
        return True
    shares = shares[:n_children]
    for branch in range(n_children):
        shares[branch] = total(table[branch])
    if recipe.gaps == SURROGATE:
        if recipe.max_surrogates and not _places_every_row(
            rows, sapling.tests, nodes.first_test[node]
        ):
            _add_surrogates(recipe, rows, lists, tally, scratch, sapling, node, shares)
        if n_unknown:
            _send_unknown(rows, tally, sapling, node, members, lengths, UNKNOWN)
            largest = 0
            for branch in range(n_children):
                largest = branch if total(table[branch]) > total(table[largest]) else largest
            n_unknown = _send_unknown(rows, tally, sapling, node, members, lengths, largest)
    place = start
    if n_unknown:
        known, wanted = total(shares), 0
        for branch in range(n_children):
            shares[branch] /= known
            add(tally.gap, table[branch], shares[branch])
            lengths[branch] += n_unknown * (shares[branch] > 0)
            wanted += lengths[branch]
        place, counters["entries_wanted"] = counters["entries"], wanted
        if place + wanted > lists.entries.shape[1]:
            return False
        counters["entries"] += wanted
    first, grows_on = counters["nodes"], False
    nodes.first_child[node], nodes.n_children[node] = first, n_children
    segment["outcome"] = state.SPLIT
    counters["nodes"] += n_children
    counters["leaves"] += n_children - 1
    children = sapling.segments[first : first + n_children]
    for branch in range(n_children):
        copy(table[branch], nodes.counts[first + branch])
        child = children[branch]
        child["start"], child["end"] = place, place + lengths[branch]
        place, child["depth"] = child["end"], segment["depth"] + 1
        grows_on |= early_outcome(recipe, table[branch], child["depth"]) == state.OPEN
    if grows_on:
        partition(lists, rows, start, end, children, shares, scratch.ints)
    return True


@inlined
def _places_every_row(rows: Rows, tests: Tests, test: int) -> bool:
    column = rows.columns[tests.column[test]]
    return bool(
        column["complete"] and tests.start[test + 1] - tests.start[test] >= column["n_levels"]
    )


@subkernel
def _apply_primary(
    rows: Rows,
    lists: Lists,
    tally: Tally,
    sapling: Sapling,
    node: int,
    lengths: Ints,
    unit_weights: bool,
) -> tuple[int, int]:
    """Set each row's branch and count it. Returns how many branches and unplaced rows there are."""
    tests, test = sapling.tests, sapling.nodes.first_test[node]
    sapling.nodes.n_tests[node], sapling.nodes.gap_branch[node] = 1, UNKNOWN
    first_key, column, n_branches = tests.start[test], tests.column[test], 0
    for branch in tests.branches[first_key : tests.start[test + 1]]:
        n_branches = max(n_branches, branch + 1)
    for branch in range(n_branches):
        clear(tally.table[branch])
        lengths[branch] = 0
    clear(tally.gap)
    branches, labels, weights, table = rows.branch, rows.labels, rows.weights, tally.table
    start, end = sapling.segments[node]["start"], sapling.segments[node]["end"]
    members = lists.entries[-1, start:end]
    if tests.kind[test] == NUMERIC and n_branches == 2 and column < len(rows.cells.dense):
        entries = lists.entries[column, start:end]
        cut = cut_at(entries, rows.cells.dense[column], tests.keys[first_key])
        for place in range(len(entries)):
            entry = entries[place]
            branches[entry >> ROW_SHIFT] = UNKNOWN if entry & IS_GAP else int(place >= cut)
    else:
        for entry in members:
            row = entry >> ROW_SHIFT
            branches[row] = route(sapling.nodes, tests, rows.cells, node, row)
    n_unknown = 0
    for entry in members:
        row = entry >> ROW_SHIFT
        branch, weight = branches[row], 1.0 if unit_weights else weights[row]
        if branch == UNKNOWN:
            tally.gap[labels[row]] += weight
            n_unknown += 1
        else:
            table[branch, labels[row]] += weight
            lengths[branch] += 1
    return n_branches, n_unknown


@subkernel
def _send_unknown(
    rows: Rows, tally: Tally, sapling: Sapling, node: int, members: Ints, lengths: Ints, to: int
) -> int:
    """Send unplaced rows down a branch or, for UNKNOWN, by surrogates; return how many remain."""
    n_unknown = 0
    for entry in members:
        row = entry >> ROW_SHIFT
        if rows.branch[row] == UNKNOWN:
            branch = route(sapling.nodes, sapling.tests, rows.cells, node, row) if to < 0 else to
            rows.branch[row] = branch
            if branch == UNKNOWN:
                n_unknown += 1
            else:
                tally.table[branch, rows.labels[row]] += rows.weights[row]
                lengths[branch] += 1
    return n_unknown


@subkernel
def _add_surrogates(
    recipe: Recipe,
    rows: Rows,
    lists: Lists,
    tally: Tally,
    scratch: Scratch,
    sapling: Sapling,
    node: int,
    sizes: Floats,
) -> None:
    """Those that agree more often than the largest branch would, best first."""
    tests, counters, segment = sapling.tests, sapling.counters[0], sapling.segments[node]
    primary, n_dense = sapling.nodes.first_test[node], len(rows.cells.dense)
    # A node's tests lie together, so the primary one moves to where there is room.
    keys = slice(tests.start[primary], tests.start[primary + 1])
    sapling.nodes.first_test[node] = counters["tests"]
    copy(tests.scores[primary], tests.scores[counters["tests"]])
    _add_test(tests, counters, rows, tests.column[primary], tests.keys[keys], tests.branches[keys])
    weight, majority = total(sizes), 0.0
    for size in sizes:
        majority = max(majority, size)
    candidates = scratch.candidates
    # First each column is rated; then the best ones are found again, to be written.
    for step in range(n_dense + recipe.max_surrogates if n_dense else 0):
        column = step
        if step >= n_dense:
            column = 0
            for other in range(n_dense):
                if candidates[other]["gain"] > candidates[column]["gain"] * (1 + 1e-12):
                    column = other
            if candidates[column]["gain"] <= majority * (1 + 1e-12):
                return
        candidates[column]["gain"] = 0.0
        if column == tests.column[primary]:
            continue
        entries = lists.entries[column, segment["start"] : segment["end"]]
        agreeing, n_keys = best_surrogate(rows, tally, scratch, column, entries, sizes)
        if step < n_dense:
            candidates[column]["gain"] = agreeing * (n_keys > 0)
            continue
        scores = tests.scores[counters["tests"]]
        scores[AGREEMENT] = agreeing / weight
        scores[ADJUSTED] = (agreeing - majority) / (weight - majority)
        scores[GAIN] = scores[ADJUSTED] * tests.scores[primary, GAIN]
        _add_test(tests, counters, rows, column, tally.keys[:n_keys], tally.branches)
        sapling.nodes.n_tests[node] += 1
