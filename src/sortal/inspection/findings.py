"""The faults that `inspect` warns of. Each test stays quiet on what sound tables often have."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sortal.arrays import Floats, Ints
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.display import counted, listing, quoted
from sortal.distances import row_groups
from sortal.inspection.report import ColumnSummary, Finding
from sortal.readers.identifiers import numbers_identify

_LEAST_ROWS = 20
"""With fewer, distinct values, far values and perfect columns all come by chance."""
_MOST_ROWS_KEPT = 100
_SMALL_CLASS = 3


def is_identifier(table: Table, index: int, column: ColumnSummary) -> bool:
    """Levels that hardly repeat; or whole numbers that never do, and count up or are named so."""
    known = len(table) - column.gaps
    if known < _LEAST_ROWS or column.distinct < 0.9 * len(table) or index >= table.n_dense:
        return False
    if column.kind != Kind.NUMERIC:
        return column.kind == Kind.NOMINAL
    values = table.dense[index][~np.isnan(table.dense[index])]
    if (values != np.floor(values)).any():
        return False
    counts_up = bool((values[1:] == values[:-1] + 1).mean() >= 0.9)
    return counts_up or numbers_identify(column.name, values)


def identifiers(columns: Sequence[ColumnSummary], indices: Sequence[int]) -> Iterator[Finding]:
    for column in (columns[index] for index in indices):
        message = (
            f"Column {quoted(column.name)} looks like an identifier: it has {column.distinct:,} "
            "values, about one a row. Leave it out unless it measures something."
        )
        yield Finding("identifier", message, [column.name], [])


def constants(columns: Sequence[ColumnSummary]) -> Iterator[Finding]:
    """One value beside gaps is no constant: a ticked box is often saved so."""
    empty = [column.name for column in columns if column.distinct == 0]
    constant = [column.name for column in columns if column.distinct == 1 and not column.gaps]
    for names, fault in (empty, "no value"), (constant, "only one value"):
        if len(names) == 1:
            message = f"Column {listing(names)} has {fault}, so it tells nothing."
        else:
            message = f"Columns {listing(names, most=10)} each have {fault}, so they tell nothing."
        if names:
            yield Finding("constant", message, names, [])


class Repeats:
    """The rows that repeat an earlier one, and those whose values occur with several labels."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._groups = groups = row_groups(table)
        self._cases = cases = groups * (table.n_classes + 1) + table.labels + 1
        is_first = np.zeros(len(table), bool)
        is_first[np.unique(cases, return_index=True)[1]] = True
        self.duplicates = np.flatnonzero(~is_first)
        labelled = table.labels >= 0
        n_labels = np.bincount(groups[is_first & labelled], minlength=len(table))
        self.contradictions = np.flatnonzero(labelled & (n_labels[groups] > 1))

    def findings(self, numbers: Ints) -> Iterator[Finding]:
        """None where the columns have so few values that rows are bound to repeat."""
        pairs = _pairs(self._groups)
        if not pairs or pairs <= 3 * (chance := self._chance_pairs()) + 2 * math.sqrt(chance):
            return
        if len(rows := self.duplicates):
            original = np.argmax(self._cases == self._cases[rows[0]])
            message = (
                f"{counted(len(rows), 'row repeats', 'rows repeat')} an earlier one, as row "
                f"{numbers[rows[0]]} repeats row {numbers[original]}. Copies in different folds "
                "flatter a score; remove them unless they are different cases."
            )
            yield Finding("duplicates", message, [], _kept(numbers[rows]))
        if len(rows := self.contradictions):
            labels = self._table.labels[rows]
            rivals = (self._groups[rows] == self._groups[rows[0]]) & (labels != labels[0])
            message = (
                f"{counted(len(rows), 'row')} have the same values as a row with another label, as "
                f"rows {numbers[rows[0]]} and {numbers[rows[rivals][0]]} do. No model can get them "
                "all right; check their labels."
            )
            yield Finding("contradictions", message, [], _kept(numbers[rows]))

    def _chance_pairs(self) -> float:
        """How many pairs of equal rows to expect, going by those that differ in one column only.

        Rows that are equal by chance have many such near misses, and copies have none.
        """
        table = self._table

        def hashes(index: int) -> Ints:
            codes, distinct = pd.factorize(table.dense[index])
            salts = np.random.RandomState(index).randint(
                2**63, size=len(distinct) + 1, dtype=np.int64
            )
            return salts[codes]

        n = len(table)
        whole = sum(map(hashes, range(table.n_dense)), np.zeros(n, np.int64))
        equal, expected = _pairs(whole), 0.0
        for index in range(table.n_dense):
            own = hashes(index)
            agreeing = _pairs(own)
            differing = n * (n - 1) / 2 - agreeing
            if differing and table.schema.columns[index].kind is not Kind.TEXT:
                expected = max(expected, (_pairs(whole - own) - equal) * agreeing / differing)
        return expected


def _pairs(keys: Ints) -> float:
    """How many pairs of the keys are equal."""
    sizes = np.bincount(pd.factorize(keys)[0]).astype(np.float64)
    return float(sizes @ (sizes - 1) / 2)


def outliers(table: Table, numbers: Ints) -> Iterator[Finding]:
    for index in table.schema.indices(Kind.NUMERIC, Kind.DATE):
        if index >= table.n_dense:
            break
        column, values = table.schema.columns[index], table.dense[index]
        known = np.sort(values[~np.isnan(values)])
        if len(known) < _LEAST_ROWS:
            continue
        low, high = known[_n_wild(-known[::-1])], known[-1 - _n_wild(known)]
        if len(rows := np.flatnonzero((values < low) | (values > high))):
            message = (
                f"Column {quoted(column.name)} has {counted(len(rows), 'value')} far from the "
                f"rest, which run from {column.show(low)} to {column.show(high)}: row "
                f"{numbers[rows[0]]} has {column.show(values[rows[0]])}. Check for a slip, or for "
                "a code that means missing."
            )
            yield Finding("outliers", message, [column.name], _kept(numbers[rows]))


def _n_wild(ordered: Floats) -> int:
    """How many of the greatest values, a twentieth at most, lie beyond a wide empty space.

    The space must be twice the range below it, and ten times that range's top twentieth. A long
    tail fails the second test, since its top twentieth is most of its range.
    """
    values, tail = ordered / 32, max(len(ordered) // 20, 1)  # divided, so that nothing overflows
    lasts = np.arange(len(values) - 1 - tail, len(values) - 1)
    spaces = values[lasts + 1] - values[lasts]
    ranges, tops = values[lasts] - values[tail], values[lasts] - values[lasts - max(tail, 5)]
    # Among a handful of distinct values, such as 0, 1 and 50, none is a stray.
    varied = np.cumsum(np.diff(values, prepend=values[0]) > 0)[lasts] >= 4
    wild = lasts[varied & (spaces > 2 * ranges) & (spaces > 10 * tops) & (ranges > 0)]
    return int(len(values) - 1 - wild[0]) if len(wild) else 0


def leaks(table: Table, columns: Sequence[ColumnSummary], errors: Floats) -> Iterator[Finding]:
    """Columns that alone get 99% right, with a tenth of the mistakes of a constant answer."""
    weights = table.class_weights()
    total = weights.sum()
    allowed = min(total / 100, (total - weights.max()) / 10) + total * 1e-9
    for column, wrong in zip(columns, errors.tolist(), strict=True):
        if len(table) >= _LEAST_ROWS and (column.relevance or 0) >= 0.5 and wrong <= allowed:
            message = (
                f"Column {quoted(column.name)} alone gives the class of {1 - wrong / total:.1%} of "
                "the rows. If it is not known until the class is, leave it out."
            )
            yield Finding("leak", message, [column.name], [])


def small_classes(table: Table) -> Iterator[Finding]:
    names, rows = table.schema.class_names, np.bincount(table.labels, minlength=table.n_classes)
    small = [names[code] for code in np.flatnonzero(rows < _SMALL_CLASS)]
    if np.count_nonzero(rows) == 1:
        only = quoted(names[rows.argmax()])
        yield Finding(
            "classes", f"Every label is {only}, so there is nothing to tell apart.", [], []
        )
    elif len(table) >= _LEAST_ROWS and small:
        message = (
            f"Fewer than {_SMALL_CLASS} rows have the label {listing(small, last='or')}: too few "
            "to learn from and to test on. Check the spelling, or merge classes."
        )
        yield Finding("classes", message, [], [])


def _kept(numbers: Ints) -> list[int]:
    return list(numbers[:_MOST_ROWS_KEPT].tolist())
