"""CN2's beam search for one rule."""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.jit import lean_kernel, subkernel
from sortal.models.rules import Rule
from sortal.parallel import checkpoint
from sortal.rules.engine.columns import ABOVE, AT_MOST, EQUAL, Lists, SortedColumns
from sortal.rules.engine.coverage import within
from sortal.rules.engine.heuristics import (
    ENTROPY,
    WORST,
    Heuristic,
    beats,
    likelihood_ratio,
    quality,
    surprise,
)
from sortal.rules.engine.runs import Best, Runs, covered, offer, tally
from sortal.rules.working import say_rule
from sortal.tracing import tracer

ANY_CLASS = -1


class Goal(NamedTuple):
    """What a search is after."""

    heuristic: Heuristic
    label: int
    """The class that the rule is for, or ANY_CLASS for the commonest that it covers."""
    totals: Floats
    """The weight of each class in the rows that are searched."""
    critical: float
    """The likelihood ratio from which a rule is significant."""


class _Member(NamedTuple):
    tests: tuple[list[int], ...]
    rows: Ints
    lists: Lists


class BeamSearch:
    def __init__(self, table: Table, width: int, max_conditions: int | None) -> None:
        self._table, self._columns = table, SortedColumns(table)
        self._width, self._max_conditions = width, max_conditions
        self._runs = Runs.room(self._columns, table.n_classes)
        self._counts = np.zeros((2, table.n_classes))
        self._promising, self._best = Best.room(width), Best.room(1)

    def best_rule(self, rows: Ints, goal: Goal) -> tuple[Rule, float]:
        """The best significant rule on some rows, and its score. Empty if none beats that."""
        table, promising, best = self._table, self._promising, self._best
        best_tests: tuple[list[int], ...] = ()
        best.scores[0] = _score(goal, goal.totals)
        star = [_Member((), rows, self._columns.lists.among(rows, len(table)))]
        while star:
            checkpoint()
            refinements = []
            for member in star:
                arrays = member.lists, member.rows, table.labels, table.weights
                _refine(*arrays, goal, self._runs, self._counts, promising, best)
                for _, test in best.found():
                    best_tests = (*member.tests, test)
                refinements += [(score, member, test) for score, test in promising.found()]
            is_last = len(star[0].tests) + 1 == self._max_conditions
            star = [] if is_last else self._next_star(refinements)
        return self._rule(best_tests), float(best.scores[0])

    def _next_star(self, refinements: list[tuple[float, _Member, list[int]]]) -> list[_Member]:
        """The best refinements, but only one of those that cover the same rows."""
        table, star, seen = self._table, [], set()
        for score, parent, test in sorted(refinements, key=lambda found: -round(found[0], 12)):
            column, side, lower, _ = test
            rows = within(parent.rows, table, column, *self._columns.bounds(side, lower))
            if (covered_rows := rows.tobytes()) not in seen:
                seen.add(covered_rows)
                tests = (*parent.tests, test)
                star.append(_Member(tests, rows, parent.lists.among(rows, len(table))))
                if tracer() is not None:
                    say_rule("beam", self._rule(tests), table.schema, f"{score:.4g}")
                if len(star) == self._width:
                    break
        return star

    def _rule(self, tests: tuple[list[int], ...]) -> Rule:
        return tuple(self._columns.condition(*test) for test in tests)


@lean_kernel
def _refine(
    lists: Lists,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    goal: Goal,
    runs: Runs,
    room: Floats,
    promising: Best,
    best: Best,
) -> None:
    """Offer significant tests as the best, and those that could lead to better as promising.

    Of the cuts on one side of a column only one is promising, or its neighbours would fill the
    beam. What was found before is forgotten, but for the best score.
    """
    best.tests[0, 0], here, counts = -1, room[0], room[1]
    for place in range(len(promising.scores)):
        promising.scores[place], promising.tests[place, 0] = WORST, -1
    for label in range(len(here)):
        here[label] = 0.0
    for row in rows:
        here[labels[row]] += weights[row]
    total, size_here, keys = _sum(goal.totals), _sum(here), runs.keys
    for column in range(len(lists.nominal)):
        if lists.starts[column] == lists.starts[column + 1]:
            continue
        n_runs, nominal = tally(lists, column, labels, weights, here, runs), lists.nominal[column]
        for side in range(EQUAL, EQUAL + 1) if nominal else range(AT_MOST, ABOVE + 1):
            top, top_run = promising.scores[-1], 0
            for run in range(1, n_runs + nominal):
                for label in range(len(counts)):
                    counts[label] = covered(runs.sums, n_runs, side, run, label)
                score, size = _score(goal, counts), _sum(counts)
                if size > size_here * (1 - 1e-12):
                    continue
                if beats(score, best.scores[0]) and (
                    likelihood_ratio(counts, goal.totals, size / total) >= goal.critical
                ):
                    offer(best, score, column, side, keys[run], keys[run + 1])
                if beats(score, top) and _can_improve(goal, counts, max(score, best.scores[0])):
                    if nominal:
                        offer(promising, score, column, side, keys[run], 0)
                    else:
                        top, top_run = score, run
            if top_run:
                offer(promising, top, column, side, keys[top_run], keys[top_run + 1])


@subkernel
def _score(goal: Goal, counts: Floats) -> float:
    label = goal.label
    if label == ANY_CLASS:
        label = 0
        for other in range(1, len(counts)):
            label = other if counts[other] > counts[label] else label
    size = _sum(counts)
    score = _rated(goal, label, counts[label], size - counts[label])
    if goal.heuristic.code == ENTROPY and score > WORST:
        for count in counts:
            score += surprise(count, size) / size / math.log(2)
    return score


@subkernel
def _rated(goal: Goal, label: int, p: float, n: float) -> float:
    """A rule's quality (but for its entropy), and a trifle for coverage, to break ties."""
    heuristic, P, total = goal.heuristic, goal.totals[label], _sum(goal.totals)
    if p <= 0 or p < heuristic.least:
        return WORST
    score = 0.0 if heuristic.code == ENTROPY else quality(heuristic, p, n, P, total - P)
    return float(score + 1e-7 * p / total)


@subkernel
def _can_improve(goal: Goal, counts: Floats, to_beat: float) -> bool:
    """Whether some part of the covered rows could be both better and significant."""
    is_better, nats, total = False, 0.0, _sum(goal.totals)
    for label in range(len(counts)):
        nats += surprise(counts[label], counts[label] * goal.totals[label] / total)
        if goal.label in (ANY_CLASS, label):
            is_better |= beats(_rated(goal, label, counts[label], 0.0), to_beat)
    return is_better and 2 * nats >= goal.critical


@subkernel
def _sum(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total
