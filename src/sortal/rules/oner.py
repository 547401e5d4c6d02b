"""1R: the one column that classifies best."""

from itertools import pairwise
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import amount, counted
from sortal.jit import lean_kernel, subkernel
from sortal.models.condition import Condition
from sortal.models.rules import RuleSet, class_counts
from sortal.rules import options
from sortal.rules.building import rule_set
from sortal.rules.engine.columns import Lists, SortedColumns
from sortal.rules.engine.runs import Runs, tally
from sortal.tracing import tracer


class OneRClassifier(Learner):
    """1R: a rule for each value of the one column that makes the fewest training errors.

    Numbers are parted into intervals, each of which grows until its commonest class has enough
    cases and the next value disagrees. A gap is a value of its own. Of equally good columns, the
    first wins.

    Parameters
    ----------
    min_coverage : float, default=6
        The cases that an interval's commonest class must have. The last interval may have fewer.

    Notes
    -----
    Holte, "Very Simple Classification Rules Perform Well on Most Commonly Used Datasets" (1993).
    Departures:

    - A nominal column with a different level in every row, as identifiers have, is passed over.
    - A cut is a round number between two values. Ordinal columns are cut as numbers are.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import OneRClassifier
    >>> X, y = sortal.read("example:weather", target="play")
    >>> OneRClassifier().fit(X, y).score(X, y) * len(y)
    10.0
    """

    capabilities = options.CAPABILITIES
    _allowed = {"min_coverage": options.CASES}

    def __init__(self, *, min_coverage: float = 6) -> None:
        self.min_coverage = min_coverage

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one column cannot part three blobs in a plane
        return tags

    def _learn(self, table: Table) -> RuleSet:
        columns, totals = SortedColumns(table), table.class_weights()
        runs = Runs.room(columns, table.n_classes)
        ends = np.zeros(len(runs.keys), np.int64)
        arguments = columns.lists, table.labels, table.weights, totals, float(self.min_coverage)
        n_columns = len(table.schema.columns)
        right, n_rules = np.zeros(n_columns), np.zeros(n_columns, np.int64)
        _rate(*arguments, 0, n_columns, runs, ends, right, n_rules)
        right[columns.identifiers()] = 0
        ranking = np.argsort(-np.round(right / totals.sum(), 12), kind="stable")
        _show(table, ranking, right, n_rules)
        if not n_columns or right[best := int(ranking[0])] <= totals.max() * (1 + 1e-12):
            return rule_set(table, [], [])

        _rate(*arguments, best, best + 1, runs, ends, right, n_rules)
        conditions = _conditions(columns, best, runs.keys, ends[1 : n_rules[best] + 1])
        counts = np.diff(runs.sums[ends[: n_rules[best] + 1]], axis=0)
        if len(gaps := np.flatnonzero(np.isnan(table.values(best)))):
            conditions.append(Condition(best, levels=(), gap=True))
            counts = np.vstack([counts, class_counts(table, gaps)])
        classes = np.where(counts == counts.max(axis=1, keepdims=True), totals, -1).argmax(axis=1)
        return rule_set(table, [(condition,) for condition in conditions], classes.tolist())


def _conditions(columns: SortedColumns, column: int, keys: Ints, ends: Ints) -> list[Condition]:
    lasts = columns.values[keys[ends]].tolist()
    if columns.lists.nominal[column]:
        return [Condition(column, levels=(int(code),)) for code in lasts]
    nexts = columns.values[keys[ends[:-1] + 1]].tolist()
    cuts = [columns.cut(column, lower, upper) for lower, upper in zip(lasts, nexts, strict=False)]
    return [columns.interval(column, low, high) for low, high in pairwise([None, *cuts, None])]


def _show(table: Table, ranking: Ints, right: Floats, n_rules: Ints) -> None:
    if write := tracer():
        total = table.weights.sum()
        write(f"Each column, best first, on {counted(total, 'row')}")
        for column in ranking:
            facts = f"{amount(total - right[column])} wrong, {counted(n_rules[column], 'rule')}"
            title = table.schema.columns[column].title
            write(f"  {title}: {facts if right[column] else 'passed over, as an identifier'}")


@lean_kernel
def _rate(
    lists: Lists,
    labels: Ints,
    weights: Floats,
    totals: Floats,
    least: float,
    first: int,
    end: int,
    runs: Runs,
    ends: Ints,
    right: Floats,
    n_rules: Ints,
) -> None:
    """For some columns, the weight that their rules get right and how many are for known values.

    The last column's runs stay in `runs`, and from `ends[1]` on, the run that ends each rule.
    """
    sums = runs.sums
    for column in range(first, end):
        n_runs = tally(lists, column, labels, weights, totals, runs)
        if lists.nominal[column]:
            n_rules[column] = n_runs
            for run in range(n_runs + 1):
                ends[run] = run
        else:
            n_rules[column] = _intervals(sums, n_runs, least, ends)
        right[column] = 0.0
        for label in range(len(totals)):  # the rule for gaps
            right[column] = max(right[column], totals[label] - sums[n_runs, label])
        for rule in range(n_rules[column]):
            right[column] += _commonest(sums, ends[rule], ends[rule + 1], 0)[1]


@subkernel
def _intervals(sums: Floats, n_runs: int, least: float, ends: Ints) -> int:
    n_intervals, start, previous = 0, 0, 0
    while start < n_runs:
        end = start + 1
        while end < n_runs and _commonest(sums, start, end, previous)[1] < least * (1 - 1e-12):
            end += 1
        label = _commonest(sums, start, end, previous)[0]
        while end < n_runs and _commonest(sums, end, end + 1, label)[0] == label:
            end += 1
        if not n_intervals or label != previous:
            n_intervals += 1
        ends[n_intervals], start, previous = end, end, label
    return n_intervals


@subkernel
def _commonest(sums: Floats, start: int, end: int, favoured: int) -> tuple[int, float]:
    """The commonest class in the runs after `start` up to `end`, and its weight."""
    best, most = favoured, sums[end, favoured] - sums[start, favoured]
    for label in range(sums.shape[1]):
        if sums[end, label] - sums[start, label] > most * (1 + 1e-9):
            best, most = label, sums[end, label] - sums[start, label]
    return best, most
