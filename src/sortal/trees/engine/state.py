"""The arrays that the growth kernels work in. Kernels allocate nothing, so all are made here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import typeof_impl

from sortal.arrays import Floats, Ints, enlarged, frozen
from sortal.data.table import StridedCells, Table
from sortal.errors import SortalError
from sortal.jit import kernel
from sortal.models import routing
from sortal.models.routing import Nodes, Tests
from sortal.models.tree import column_kinds
from sortal.trees.engine.recipe import BEST, EXCLUDED, FRACTIONAL, GINI, THRESHOLD, Recipe

# An entry is row << ROW_SHIFT, with three flags: its value differs from the one before; it is a
# gap; its class code is odd, which spares a two-class scan from looking anything up.
NEW, IS_GAP, ODD_CLASS, ROW_SHIFT = 1, 2, 4, 3
MAX_ROWS = 500_000_000

# What became of a node.
OPEN, SPLIT, PURE, FEW_ROWS, FEW_ERRORS, DEEP, NO_SPLIT, LOW_GAIN, CHANCE, NO_LEAVES = range(10)


def record(**fields: type) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


COLUMN = record(
    kind=np.int8, form=np.int8, many_levels=np.bool_, complete=np.bool_, n_levels=np.int32
)
SEGMENT = record(start=np.int64, end=np.int64, depth=np.int32, outcome=np.int32, p_value=np.float64)
CANDIDATE = record(
    column=np.int64, gain=np.float64, info=np.float64, n_keys=np.int64, place=np.int64
)
COUNTERS = record(
    nodes=np.int64,
    searched=np.int64,
    tests=np.int64,
    frontier=np.int64,
    leaves=np.int64,
    splits_left=np.int64,
    entries=np.int64,
    entries_wanted=np.int64,
)


@typeof_impl.register(StridedCells)  # type: ignore[untyped-decorator]
def _one_type_for_every_layout(cells: StridedCells, context: object) -> object:
    dense, *others = (typeof_impl(array, context) for array in cells)
    return types.NamedTuple([dense.copy(layout="A"), *others], StridedCells)


class Rows(NamedTuple):
    """The training rows. After them comes one row a class, to stand for a sparse column's zeros."""

    cells: StridedCells
    columns: Ints
    labels: Ints
    weights: Floats
    """Each row's weight in the node at hand."""
    writable_weights: Floats
    """The same memory; empty if no weight ever changes, so that the table's own can serve."""
    branch: Ints
    """Each row's branch at the node being split."""
    n_classes: int
    """How many classes have weight."""
    unit_weights: bool


class Lists(NamedTuple):
    entries: Ints
    """A sorted list for each dense column, and last the rows in their own order."""
    weights: Floats
    """The weights that go with the last list; empty if no row can ever be shared out."""
    buffer: Ints
    """Empty if every split has two branches."""
    weight_buffer: Floats
    goes_right: Ints
    """A bit for each row, which stays in the cache where `Rows.branch` would not."""


class Tally(NamedTuple):
    """The candidate split at hand."""

    table: Floats
    gap: Floats
    """The class counts of the rows that have a gap in its column."""
    totals: Floats
    keys: Floats
    branches: Ints
    scale: Floats
    """A factor for each class's counts when a split is scored; empty for none."""
    scaled: Floats
    n_log_n: Floats
    log: Floats
    """The trace's records, after their total length; empty when tracing is off."""


class Scratch(NamedTuple):
    """Room that any one search may use as it likes. Each row has a place for every level."""

    ints: Ints
    reals: Floats
    by_level: Floats
    candidates: Ints
    prefix: Floats


class Block(NamedTuple):
    """The sparse columns' stored values, sorted by column and then by value."""

    column: Ints
    row: Ints
    value: Floats
    place: Ints
    """Where each value of the table's CSR block stands in that order."""
    found: Ints
    """Two rows, in which a node's places are gathered and sorted."""
    buckets: Ints
    entries: Ints
    values: Floats


class Sapling(NamedTuple):
    nodes: Nodes
    tests: Tests
    segments: Ints
    frontier: Ints
    priority: Floats
    counters: Ints


class Workspace(NamedTuple):
    recipe: Recipe
    rows: Rows
    block: Block
    lists: Lists
    tally: Tally
    scratch: Scratch
    sapling: Sapling


def training_rows(table: Table, recipe: Recipe, excluded: Ints | None, counts: Floats) -> Rows:
    cells = table.strided_cells
    columns = np.zeros(len(table.schema.columns), COLUMN)
    columns["kind"] = kinds = column_kinds(table.schema)
    columns["form"] = THRESHOLD
    columns["form"][kinds == routing.NOMINAL] = recipe.nominal_split
    columns["form"][kinds == routing.ORDINAL] = recipe.ordinal_split
    for index in np.flatnonzero(table.schema.levelled).tolist():
        columns["n_levels"][index] = len(table.schema.columns[index].levels)
    mark_many_levels(columns, recipe, table.weights.sum(), table.level_weights)
    if recipe.own_rows_only:
        columns["complete"] = kinds != routing.ORDINAL
        columns["complete"][table.n_dense :] = not np.isnan(cells.data).any()
        columns["complete"][: table.n_dense] &= ~np.isnan(cells.dense).any(axis=1)
    if excluded is not None:
        columns["form"][excluded] = EXCLUDED
    labels = np.append(table.labels.astype(np.uint16), np.arange(len(counts), dtype=np.uint16))
    weights, writable = table.weights, np.empty(0)
    if len(cells.data) or _shares_rows(table, recipe):
        writable = np.concatenate([table.weights, np.zeros(len(counts))])
        weights = frozen(writable)
    n_classes = int(np.count_nonzero(counts))
    unit_weights = bool(((table.weights == 1) | (table.weights == 0)).all())
    branch = np.empty(len(table), np.int32)
    return Rows(cells, columns, labels, weights, writable, branch, n_classes, unit_weights)


def _shares_rows(table: Table, recipe: Recipe) -> bool:
    return recipe.gaps == FRACTIONAL and table.has_gaps


def mark_many_levels(
    columns: Ints, recipe: Recipe, cases: float, level_weights: Callable[[int], Floats]
) -> None:
    """C4.5 leaves columns of many levels out of its average gain.

    For the others "many" means about a level a case, which is an identifier: it wins every gain,
    and predicts nothing.
    """
    many = max(0.9 * cases, 10) if recipe.selection == BEST else 0.3 * cases
    suspects = (columns["kind"] == routing.NOMINAL) & (columns["n_levels"] >= many)
    for index in np.flatnonzero(suspects).tolist():
        columns["many_levels"][index] = level_weights(index).any(axis=1).sum() >= many
    if columns["many_levels"].all():
        columns["many_levels"] = False


def sorted_lists(table: Table, recipe: Recipe) -> Lists:
    if len(table) > MAX_ROWS:
        raise SortalError(f"A tree takes at most {MAX_ROWS:,} rows. Train on a sample.")
    kept = table.weights > 0
    marks = np.where(kept, table.labels.astype(np.int8) % 2 * ODD_CLASS, np.int8(-1))
    entries = np.empty((table.n_dense + 1, np.count_nonzero(kept)), np.uint32)
    for index in range(table.n_dense):
        _fill_list(table.order(index), table.values(index), marks, entries[index])
    np.left_shift(np.flatnonzero(kept), ROW_SHIFT, out=entries[-1], casting="unsafe")
    weights = table.weights[kept] if _shares_rows(table, recipe) else np.empty(0)
    buffers = (
        np.empty(0 if recipe.is_binary() else entries.shape[1], np.uint32),
        np.empty_like(weights),
    )
    return Lists(entries, weights, *buffers, np.zeros(len(table) // 32 + 1, np.uint32))


@kernel
def _fill_list(order: Ints, values: Floats, marks: Ints, entries: Ints) -> None:
    """A row's mark is its class flag, or -1 to leave it out."""
    filled, last = 0, np.nan
    sorted_values, sorted_marks = np.empty(256), np.empty(256, np.int8)
    for start in range(0, len(order), 256):
        # Fetched apart from their use, so that the cache misses overlap.
        rows = order[start : start + 256]
        for place in range(len(rows)):
            sorted_values[place], sorted_marks[place] = values[rows[place]], marks[rows[place]]
        for place in range(len(rows)):
            value, mark = sorted_values[place], sorted_marks[place]
            if mark >= 0:
                flags = mark | NEW * (value != last) | IS_GAP * np.isnan(value)
                entries[filled] = rows[place] << ROW_SHIFT | flags
                filled, last = filled + 1, value


def sorted_block(table: Table) -> Block:
    cells = table.strided_cells
    order = np.lexsort((cells.data, cells.indices))
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    row = np.repeat(np.arange(len(cells.indptr[1:]), dtype=np.int32), np.diff(cells.indptr))
    room = (len(table) + table.n_classes) * bool(len(order))
    return Block(
        cells.indices[order] + np.int32(table.n_dense),
        row[order],
        cells.data[order],
        place,
        np.empty((2, len(order)), np.int64),
        np.empty(257, np.int64),
        np.empty(room, np.uint32),
        np.zeros(room),
    )


def most_branches(rows: Rows, recipe: Recipe) -> int:
    """More than any test has keys, or any split branches."""
    return max(int(rows.columns["n_levels"].max(initial=0)), recipe.max_intervals) + 3


def empty_tally(
    table: Table, recipe: Recipe, width: int, scale: Floats | None, traced: bool
) -> Tally:
    n_classes, n_logs = table.n_classes, 2**12 if recipe.criterion == GINI else 2**18
    whole = np.arange(min(table.weights.sum() + 2, n_logs), dtype=np.float64)
    return Tally(
        np.zeros((width, n_classes)),
        np.zeros(n_classes),
        np.zeros(n_classes),
        np.zeros(width),
        np.zeros(width, np.int32),
        frozen([] if scale is None else scale, np.float64),
        np.zeros((width * (scale is not None), n_classes)),
        whole * np.log2(np.maximum(whole, 1)),
        np.zeros(4096 * traced),
    )


def empty_scratch(table: Table, recipe: Recipe, width: int) -> Scratch:
    room = max(width, table.n_classes, 6)
    return Scratch(
        np.zeros((4, room), np.int64),
        np.zeros((4, room)),
        np.zeros((width, table.n_classes)),
        np.zeros(len(table.schema.columns), CANDIDATE),
        np.empty((2, len(table) * bool(recipe.max_surrogates))),
    )


def seedling(counts: Floats, n_entries: int) -> Sapling:
    """A root that holds every row."""
    segments, counters = np.zeros(1, SEGMENT), np.zeros(1, COUNTERS)
    segments["end"] = counters["entries"] = n_entries
    counters["nodes"] = counters["leaves"] = 1
    one, none = np.zeros((5, 1), np.int32), np.zeros(0, np.int32)
    nodes = Nodes(one[0], one[1], one[2], one[3], one[4], counts[None])
    kind, start = np.zeros(0, np.int8), np.zeros(1, np.int64)
    tests = Tests(none, kind, start, np.zeros(0), none, np.zeros((0, 3)), np.zeros((0, 2)))
    return Sapling(nodes, tests, segments, np.zeros(1, np.int64), np.zeros(1), counters)


def with_room(tests: Tests, n_tests: int, n_keys: int) -> Tests:
    """The same tests, in arrays at least this long. Kernels judge the room by `column` alone."""
    column = enlarged(tests.column, n_tests)
    return Tests(
        column,
        enlarged(tests.kind, n_tests),
        enlarged(tests.start, len(column) + 1),
        enlarged(tests.keys, n_keys),
        enlarged(tests.branches, n_keys),
        enlarged(tests.scores, n_tests),
        tests.soft,
    )
