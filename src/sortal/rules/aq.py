"""AQ: rules from stars around seed rows."""

from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import amount
from sortal.distances import Metric, merged_duplicates
from sortal.distances.boxes import Boxes
from sortal.folds.inner import shuffled_rows
from sortal.models.condition import Condition
from sortal.models.rules import Rule, RuleSet, matching
from sortal.parallel import checkpoint
from sortal.parameters import SEED
from sortal.rules import options
from sortal.rules.building import unordered_rule_set
from sortal.rules.engine.columns import SortedColumns
from sortal.rules.engine.stars import Selector, Stars
from sortal.rules.working import say_class, say_rule
from sortal.tracing import say, tracer


class AQClassifier(Learner):
    """AQ: for each class, rules that cover all of its rows and none of the others.

    A row that no rule covers yet is the seed. Its star starts as the rule that covers everything.
    While a member covers a row of another class, nearest first, it is specialised in each way that
    keeps the seed and excludes that row, and the star is trimmed to the members that cover most.
    No rule gives up purity, so noise gives many small rules, and time is quadratic in the rows.

    Parameters
    ----------
    max_star : int, default=5
        How many members a star keeps.
    voting : {"counts", "confidence", "first"}, default="counts"
        How matching rules decide: by their summed class counts, by their summed Laplace
        accuracies, or by the most accurate one.
    random_state : int, default=0
        Seeds the order in which rows become seeds.

    Notes
    -----
    Michalski's algorithm (1969), as Clark and Niblett's AQR (1989) simplified it. Departures:

    - In the star, a number is cut halfway between the seed and the excluded row, and a member goes
      if a better one covers all of its training rows.
    - A finished rule loses the selectors that later ones have made needless. Its other bounds widen
      to take in what they can, and end about halfway to the next row of another class.
    - A nominal column with a different level in every row, as identifiers have, is passed over.
    - A gap meets no condition, unless nothing else tells two rows apart: a rule may then ask that
      a value is known, or that it is missing.
    - A row of another class with just the seed's values is left covered.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import AQClassifier
    >>> X, y = sortal.read("example:weather", target="play")
    >>> AQClassifier().fit(X, y).score(X, y)
    1.0
    """

    capabilities = options.CAPABILITIES
    _allowed = {"max_star": options.WIDTH, "voting": options.VOTING, "random_state": SEED}

    def __init__(self, *, max_star: int = 5, voting: str = "counts", random_state: Any = 0) -> None:
        self.max_star = max_star
        self.voting = voting
        self.random_state = random_state

    def _learn(self, table: Table) -> RuleSet:
        table = merged_duplicates(table)[0]
        table = table.take(shuffled_rows(table, self.random_state))
        columns, rules, classes = SortedColumns(table), [], []
        usable = ~columns.identifiers()
        stars = Stars(table, columns.lists.nominal, usable, self.max_star)
        metric = Metric.fit(table)
        points = metric.points(table)
        boxes = Boxes(metric, points)
        for label in np.unique(table.labels).tolist():
            say_class(table.schema, label)
            positives = members = np.flatnonzero(table.labels == label)
            negatives = np.flatnonzero(table.labels != label)
            while len(positives):
                checkpoint()
                distances = boxes.distances(points.take(positives[:1]))[0, negatives]
                nearest_first = np.argsort(distances.round(9), kind="stable")
                selectors = stars.best(positives, negatives[nearest_first])
                for selector in selectors if tracer() is not None else ():
                    step = _rule([selector], columns, np.arange(len(table)))
                    say_rule("grow", step, table.schema, "excludes the nearest negative left")
                rule = _rule(_widened(selectors, table, negatives), columns, members)
                covered = matching(rule, table, positives)
                if rule:  # an empty one would only be the default again
                    say_rule("add", rule, table.schema, f"p {amount(table.weights[covered].sum())}")
                    rules.append(rule)
                    classes.append(label)
                positives = np.setdiff1d(positives[1:], covered, assume_unique=True)
            say("  stop   no positive row is left")
        return unordered_rule_set(table, rules, classes, self.voting)


def _widened(selectors: list[Selector], table: Table, negatives: Ints) -> list[Selector]:
    """Each in turn, as wide as can be with the negatives that no other excludes; or else gone."""
    excluded = [negatives[~s.met_by(table.values(s.column).take(negatives))] for s in selectors]
    times, needed = np.zeros(len(table), np.int64), []
    for rows in excluded:
        times[rows] += 1
    for selector, rows in zip(selectors, excluded, strict=True):
        if not (is_own := times[rows] == 1).any():
            times[rows] -= 1
            continue
        values = table.values(selector.column).take(rows)
        needed.append(selector.widened(values[is_own]))
        times[rows[needed[-1].met_by(values)]] -= 1
    return needed


def _rule(selectors: list[Selector], columns: SortedColumns, rows: Ints) -> Rule:
    """Conditions that keep the same of some rows as the selectors do, and no more of the others."""
    by_column: dict[int, list[Selector]] = {}
    for selector in selectors:
        by_column.setdefault(selector.column, []).append(selector)
        rows = rows[selector.met_by(columns.table.values(selector.column).take(rows))]
    return tuple(_condition(group, columns, rows) for group in by_column.values())


def _condition(selectors: list[Selector], columns: SortedColumns, covered: Ints) -> Condition:
    column = selectors[0].column
    if selectors[0].asks_for_gap:
        return Condition(column, levels=(), gap=True)
    values = columns.distinct(column)
    kept = np.flatnonzero(np.logical_and.reduce([s.met_by(values) for s in selectors]))
    if columns.lists.nominal[column]:
        return Condition(column, levels=tuple(values[kept].astype(int).tolist()))
    inside, low, high = columns.table.values(column).take(covered), None, None
    if kept[0] > 0:
        low = columns.cut(column, float(values[kept[0] - 1]), float(inside.min()))
    if kept[-1] + 1 < len(values):
        high = columns.cut(column, float(inside.max()), float(values[kept[-1] + 1]))
    return columns.interval(column, low, high)
