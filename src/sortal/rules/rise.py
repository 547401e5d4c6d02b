"""RISE."""

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.base import Capabilities, Learner
from sortal.data.table import Table
from sortal.display import counted
from sortal.distances import Metric, merged_duplicates
from sortal.distances.regions import ANY, Regions, coordinates
from sortal.models.metric import SavedMetric
from sortal.models.model import Model
from sortal.models.nearest_rule import NearestRule
from sortal.parameters import FLAG, whole
from sortal.prepare.chain import Chain
from sortal.prepare.layout import densified
from sortal.rules.rise_search import Cycle, Search
from sortal.tracing import Tracer, tracer


class RISEClassifier(Learner):
    """RISE: every row starts as a rule, rules grow while accuracy holds, and the nearest decides.

    Each rule in turn widens just enough to cover the nearest row of its class that it does not
    cover, unless the whole set's leave-one-out accuracy would fall. Of equally near rules, the one
    with the best Laplace accuracy decides, and then the commoner class. Levels differ by their
    value difference, with a gap as a level. A gap in a number is inside every interval. The time
    is at least quadratic in the rows.

    Parameters
    ----------
    simplify : bool, default=True
        Drop a rule that has grown and decides no training row, and at the end any other that
        decides none. There are then far fewer, and fitting is several times as fast.
    max_words : int, default=100
        Of the words of texts and other sparse columns, use only this many, by information gain.

    Notes
    -----
    Domingos, "Unifying Instance-Based and Rule-Based Induction" (1996). Departures:

    - A row never uses the rule that it started, even once that has grown, unless another row led
      to the same rule. Otherwise every noisy row would count as right after one step.
    - A step that leaves the accuracy as it was must not lower the rule's Laplace accuracy.
      Otherwise a rule could grow for free over rows of other classes that tighter rules hold.
    - A rule that could not grow waits until no other can, and is then tried again.
    - A value difference ignores a column of 20 or more levels that each have one case.
    - Rules take their turns in the order of their rows' values, so row order does not matter.
    - A rule from a row with a gap in a number is at 1 from any known value, until it covers one.
      In the paper it has no condition there, so an empty row would cover everything.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import RISEClassifier
    >>> clf = RISEClassifier().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> sortal.size(clf), clf.predict([[4], [6]]).tolist()
    (2, ['a', 'b'])
    """

    capabilities = Capabilities(words="presence")
    _allowed = {"simplify": FLAG, "max_words": whole(1)}

    def __init__(self, *, simplify: bool = True, max_words: int = 100) -> None:
        self.simplify = simplify
        self.max_words = max_words

    def _learn(self, table: Table) -> Model:
        chain = Chain(table)
        chain.keep_telling_words(self.max_words)
        distinct, _ = merged_duplicates(densified(chain.table))
        order = np.lexsort((distinct.labels, *distinct.dense[::-1]))
        rows = distinct.take(order)
        metric = Metric.fit(rows, value_difference=True)
        search, write = Search(rows, metric), tracer()
        if write:
            write(f"At first: {_standing(search)}")
        for number, cycle in enumerate(search.cycles(self.simplify), 1):
            if write:
                _trace(write, cycle, rows.positions + 1)
                write(f"After cycle {number}: {_standing(search)}")
        seeds, regions, counts = search.result()
        lows, highs, tested = _in_values(rows, metric, seeds, regions)
        saved, labels, totals = SavedMetric.of(metric), rows.labels[seeds], rows.class_weights()
        return chain.around(
            NearestRule(rows.schema, saved, lows, highs, tested, labels, counts, totals)
        )


def _in_values(
    rows: Table, metric: Metric, seeds: Ints, regions: Regions
) -> tuple[Floats, Floats, Bools]:
    """Regions in the columns' own units. Every bound is the coordinate of some row."""
    lows, highs = rows.dense[:, seeds], rows.dense[:, seeds]
    places = coordinates(metric, metric.points(rows))
    for at, index in enumerate(metric.dense_columns):
        order = np.argsort(places[:, at], kind="stable")
        for values, bounds in ((lows, regions.lows[:, at]), (highs, regions.highs[:, at])):
            found = order.take(np.searchsorted(places[order, at], bounds), mode="clip")
            values[index] = np.where(np.isinf(bounds), np.nan, rows.dense[index, found])
    tested = np.ones(lows.shape, bool)
    tested[metric.slot_columns] = regions.slots.T != ANY
    lows[rows.schema.levelled[:, None] & (lows < 0)] = np.nan
    highs[np.isnan(lows)] = np.nan
    return lows, highs, tested


def _standing(search: Search) -> str:
    return (
        f"{counted(search.n_rules, 'rule')}, {search.accuracy():.2%} right with each row left out."
    )


def _trace(write: Tracer, cycle: Cycle, numbers: Ints) -> None:
    for rule, target, gain, kept in zip(*cycle, strict=True):
        verdict = "kept" if kept else "undone"
        write(f"  the rule of row {numbers[rule]} to row {numbers[target]}: {gain:+g}, {verdict}")
