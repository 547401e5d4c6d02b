"""RISE's search: rules grow in turn while the whole set's leave-one-out accuracy does not fall.

case    a distinct training row; rule i starts as case i
winner  the rule that classifies a case: the nearest, and of those the one with the best score
score   a rule's Laplace accuracy, with a hair more for a commoner class; NaN once it is gone
target  the nearest case of a rule's class that it does not cover

Each case remembers its winner and its distance. A wider rule is no farther from any case, so one
scan of the cases tells what it would win, and finds its next target too.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.data.table import Table
from sortal.distances import Metric
from sortal.distances.boxes import Boxes, near_order
from sortal.distances.regions import (
    ANY,
    SLACK,
    Levels,
    Regions,
    coordinates,
    fill_terms,
    interval_term,
    nearest_region,
    rounded,
)
from sortal.distances.terms import add_looked_up
from sortal.jit import lean_kernel, subkernel
from sortal.parallel import checkpoint
from sortal.references import by_reference

_CELLS_A_CALL = 1 << 27
_ROUNDING = 1e-9


class Cycle(NamedTuple):
    """One turn of some rules. The arrays are by rule tried."""

    rules: Ints
    targets: Ints
    gains: Floats
    """The change in the weight that is classified rightly."""
    kept: Bools


class _State(NamedTuple):
    # By case, in an order that keeps near ones of a class together.
    dense: Floats
    slots: Ints
    labels: Ints
    weights: Floats
    ranks: Ints
    """Its place among the rows, which breaks ties between targets."""
    winners: Ints
    distances: Floats
    rivals: Floats
    """No other rule that is as near has a better score than this."""
    # By box.
    boxed_dense: Floats
    boxed_slots: Ints
    box_lows: Floats
    box_highs: Floats
    box_labels: Ints
    """The first and the last."""
    reaches: Floats
    """No case in the box is farther from its winner."""
    # By rule.
    regions: Regions
    scores: Floats
    counts: Floats
    """The weight of each class that it covers."""
    targets: Ints
    barred: Bools
    """Whether it comes from one case alone, which therefore may not use it."""
    # The rest.
    levels: Levels
    hairs: Floats
    old: Regions
    bounds: Floats
    sums: Floats
    limits: Floats
    covered: Floats
    met: Ints
    """The cases that a rule is at least as near to as their winners are, and their new winners."""
    met_measures: Floats
    """Their new distances and rivals."""


class Search:
    """Rules for distinct rows. Rules and cases are numbered as the rows are."""

    def __init__(self, rows: Table, metric: Metric) -> None:
        points, order = metric.points(rows), []
        for label in range(rows.n_classes):
            members = np.flatnonzero(rows.labels == label)
            order.append(members[near_order(points.take(members))])
        self._rows = np.concatenate(order)
        self._places = np.argsort(self._rows)
        points, n, totals = points.take(self._rows), len(rows), rows.class_weights()
        dense, labels = coordinates(metric, points), rows.labels[self._rows]
        weights, boxes = rows.weights[self._rows], Boxes(metric, points._replace(dense=dense))
        # A gap is inside every interval, so a box that holds one may be at no distance.
        lows = np.fmax(boxes.cells.min(axis=2).T, -np.inf, order="C")
        highs = np.fmin(boxes.cells.max(axis=2).T, np.inf, order="C")
        self._firsts = np.arange(0, n, boxes.width)
        lasts = np.minimum(self._firsts + boxes.width, n) - 1
        self._state = _State(
            dense=dense,
            slots=points.slots,
            labels=labels,
            weights=weights,
            ranks=self._rows,
            winners=np.full(n, -1),
            distances=np.full(n, np.inf),
            rivals=np.full(n, -np.inf),
            boxed_dense=boxes.cells,
            boxed_slots=boxes.slots,
            box_lows=lows,
            box_highs=highs,
            box_labels=np.column_stack([labels[self._firsts], labels[lasts]]),
            reaches=np.full(len(boxes), np.inf),
            regions=Regions.between(dense, dense, points.slots),
            scores=np.full(n, np.nan),
            counts=np.zeros((n, rows.n_classes)),
            targets=np.full(n, -1),
            barred=weights <= 1,
            levels=Levels.of(metric),
            hairs=np.argsort(np.argsort(-totals, kind="stable")).astype(np.float64) * -1e-14,
            old=Regions.between(dense[:1], dense[:1], points.slots[:1]),
            bounds=np.empty(len(boxes)),
            sums=np.empty(boxes.width),
            limits=np.empty(boxes.width),
            covered=np.empty(rows.n_classes),
            met=np.empty((2, n), np.int64),
            met_measures=np.empty((2, n)),
        )
        self._turn(self._places, widen=False)
        self._keys: dict[int, bytes] = {}
        self._owners: dict[bytes, int] = {}
        self._merge_duplicates(self._places)

    def cycles(self, simplify: bool) -> Iterator[Cycle]:
        """Grow the rules until a cycle of all of them changes none."""
        state, waiting = self._state, np.zeros(len(self._rows), bool)
        while True:
            everyone = not waiting.any()
            can_grow = ~np.isnan(state.scores) & (state.targets >= 0) & ~waiting
            rules = self._places[can_grow[self._places]]
            targets = state.targets[rules]
            gains, kept = self._turn(rules, widen=True)
            waiting[rules[~kept]] = True
            self._merge_duplicates(rules[kept])
            if simplify:
                has_grown = state.counts.sum(axis=1) > state.weights
                state.scores[has_grown & ~self._wins()] = np.nan
            if len(rules):
                yield Cycle(self._rows[rules], self._rows[targets], gains, kept)
            if not kept.any():
                if everyone:
                    break
                waiting[:] = False
        if simplify:
            idle = ~self._wins()
            idle &= np.isin(state.labels, state.labels[~idle])
            state.scores[idle] = np.nan

    def _turn(self, rules: Ints, *, widen: bool) -> tuple[Floats, Bools]:
        state, gains, kept = self._state, np.empty(len(rules)), np.empty(len(rules), bool)
        step = min(_CELLS_A_CALL // (state.dense.size + state.slots.size + 1) + 1, 256)
        for first in range(0, len(rules), step):
            checkpoint()
            run = slice(first, first + step)
            _try_each(state, rules[run], widen, gains[run], kept[run])
            state.reaches[:] = np.maximum.reduceat(state.distances, self._firsts)
        return gains, kept

    def _wins(self) -> Bools:
        return np.bincount(self._state.winners + 1, minlength=len(self._rows) + 1)[1:] > 0

    def _merge_duplicates(self, changed: Ints) -> None:
        """Drop each of these rules that now equals another."""
        state, survivors = self._state, np.append(np.arange(len(self._rows)), -1)  # -1: no winner
        keys = np.hstack([state.labels[changed, None], *(part[changed] for part in state.regions)])
        for rule in changed.tolist():
            self._owners.pop(self._keys.pop(rule, b""), None)
        for rule, key in zip(changed.tolist(), map(np.ndarray.tobytes, keys + 0.0), strict=True):
            survivor = self._owners.get(key, rule)
            if survivor == rule or np.isnan(state.scores[survivor]):
                self._keys[rule], self._owners[key] = key, rule
            else:
                survivors[rule], state.scores[rule] = survivor, np.nan
                state.barred[survivor] = False
        state.winners[:] = survivors[state.winners]

    @property
    def n_rules(self) -> int:
        return int(np.count_nonzero(~np.isnan(self._state.scores)))

    def accuracy(self) -> float:
        """With each case left out."""
        state = self._state
        right = (state.winners >= 0) & (state.labels[state.winners] == state.labels)
        return float(state.weights @ right / state.weights.sum())

    def result(self) -> tuple[Ints, Regions, Floats]:
        """The rules, best score first: the row that each started as, its region and its counts."""
        state = self._state
        rules = np.lexsort((self._rows, -state.scores))[: self.n_rules]
        regions = Regions(*(part[rules] for part in state.regions))
        return self._rows[rules], regions, state.counts[rules]


@lean_kernel
def _try_each(fields: _State, rules: Ints, widen: bool, gains: Floats, kept: Bools) -> None:
    """Widen each rule to its target, and undo that if it loses. Or else enter each as it is."""
    state = by_reference(fields)
    for at in range(len(rules)):
        rule, n_classes = rules[at], len(state.hairs)
        old_score, label = state.scores[rule], state.labels[rule]
        if widen:
            _widen(state, rule)
        n_met, target = _scan(state, rule)
        total = 0.0
        for other in range(n_classes):
            total += state.covered[other]
        state.scores[rule] = (state.covered[label] + 1) / (total + n_classes) + state.hairs[label]
        gains[at], stake = _contest(state, rule, n_met, widen)
        if abs(gains[at]) <= _ROUNDING * stake:
            gains[at] = 0.0
        kept[at] = gains[at] > 0 or (gains[at] == 0 and not state.scores[rule] < old_score)
        if kept[at]:
            state.targets[rule] = target
            for other in range(n_classes):
                state.counts[rule, other] = state.covered[other]
            for index in range(n_met):
                case = state.met[0, index]
                state.winners[case] = state.met[1, index]
                state.distances[case] = state.met_measures[0, index]
                state.rivals[case] = state.met_measures[1, index]
        else:
            state.scores[rule] = old_score
            _restore(state, rule)


@subkernel
def _widen(state: _State, rule: int) -> None:
    """The least generalisation that covers the target."""
    regions, old, target = state.regions, state.old, state.targets[rule]
    for column in range(regions.lows.shape[1]):
        value = state.dense[target, column]
        old.lows[0, column] = regions.lows[rule, column]
        old.highs[0, column] = regions.highs[rule, column]
        if value < regions.lows[rule, column]:
            regions.lows[rule, column] = value
        if value > regions.highs[rule, column]:
            regions.highs[rule, column] = value
    for column in range(regions.slots.shape[1]):
        old.slots[0, column] = regions.slots[rule, column]
        if regions.slots[rule, column] != state.slots[target, column]:
            regions.slots[rule, column] = ANY


@subkernel
def _restore(state: _State, rule: int) -> None:
    regions, old = state.regions, state.old
    for column in range(regions.lows.shape[1]):
        regions.lows[rule, column] = old.lows[0, column]
        regions.highs[rule, column] = old.highs[0, column]
    for column in range(regions.slots.shape[1]):
        regions.slots[rule, column] = old.slots[0, column]


@subkernel
def _scan(state: _State, rule: int) -> tuple[int, int]:
    """Fill `covered`, and `met` with its distances. Returns how many were met, and the target."""
    lows, highs = state.regions.lows[rule], state.regions.highs[rule]
    slots, sums, limits, bounds = state.regions.slots[rule], state.sums, state.limits, state.bounds
    labels, distances, label, width = state.labels, state.distances, state.labels[rule], len(sums)
    terms, covered = state.levels.terms, state.covered
    fill_terms(state.levels, slots)
    for other in range(len(covered)):
        covered[other] = 0.0
    for box in range(len(bounds)):
        bounds[box] = 0.0
    for column in range(len(lows)):
        low, high = lows[column], highs[column]
        box_lows, box_highs = state.box_lows[column], state.box_highs[column]
        for box in range(len(bounds) if low <= high else 0):
            apart = max(max(low - box_highs[box], box_lows[box] - high), 0.0)
            bounds[box] += apart * apart
    n_met, target, nearest = 0, -1, np.inf
    for step in range(len(bounds)):
        box = (rule // width + step) % len(bounds)  # its own first, where a target is near
        has_class = state.box_labels[box, 0] <= label <= state.box_labels[box, 1]
        sought = nearest if has_class else 0.0
        if bounds[box] > max(state.reaches[box], sought) * SLACK:
            continue
        first = box * width
        theirs = distances[first : first + width]
        for at in range(width):
            sums[at], limits[at] = 0.0, -1.0
        for at in range(len(theirs)):
            limits[at] = max(theirs[at], sought) * SLACK
        cells, box_slots = state.boxed_dense[box], state.boxed_slots[box]
        if not _add_terms(lows, highs, slots, terms, cells, box_slots, limits, sums):
            continue
        for at in range(len(theirs)):
            if sums[at] > limits[at]:
                continue
            case, distance = first + at, rounded(sums[at])
            if distance == 0:
                covered[labels[case]] += state.weights[case]
            elif labels[case] == label and (
                distance < nearest
                or (distance == nearest and state.ranks[case] < state.ranks[target])
            ):
                target, nearest = case, distance
            if distance <= theirs[at]:
                state.met[0, n_met], state.met_measures[0, n_met] = case, distance
                n_met += 1
    return n_met, target


@subkernel
def _add_terms(
    lows: Floats,
    highs: Floats,
    slots: Ints,
    terms: Floats,
    cells: Floats,
    box_slots: Ints,
    limits: Floats,
    sums: Floats,
) -> bool:
    """A rule's distances to the cases of a box; False as soon as all are past their limits."""
    n_added = 0
    for column in range(len(lows) + len(slots)):
        if column < len(lows):
            low, high = lows[column], highs[column]
            for at in range(len(sums)):
                sums[at] += interval_term(low, high, cells[column, at])
        elif slots[column - len(lows)] != ANY:
            add_looked_up(box_slots[column - len(lows)], terms, sums)
        else:
            continue
        n_added += 1
        if n_added % 4 == 0:
            n_near = 0
            for at in range(len(sums)):
                n_near += sums[at] <= limits[at]
            if n_near == 0:
                return False
    return True


@subkernel
def _contest(state: _State, rule: int, n_met: int, widened: bool) -> tuple[float, float]:
    """Settle the winner of each case met. Returns the net gain, and the weight that changed."""
    scores, labels, gain, stake = state.scores, state.labels, 0.0, 0.0
    for index in range(n_met):
        case, distance = state.met[0, index], state.met_measures[0, index]
        before = winner = state.winners[case]
        rival = state.rivals[case]
        if case == rule and state.barred[rule]:
            distance = state.distances[case]
        elif distance < state.distances[case]:
            winner, rival = rule, -np.inf
        elif winner != rule:
            rival = max(rival, min(scores[rule], scores[winner]))
            winner = rule if scores[rule] > scores[winner] else winner
        elif scores[rule] < rival:  # its score fell, so another may now win the tie
            own = case if state.barred[case] else -1
            winner, distance, rival = nearest_region(
                state.regions, scores, state.levels, state.dense[case], state.slots[case], own
            )
        state.met[1, index] = winner
        state.met_measures[0, index], state.met_measures[1, index] = distance, rival
        if widened and winner != before:
            was_right = before >= 0 and labels[before] == labels[case]
            change = int(labels[winner] == labels[case]) - int(was_right)
            gain += change * state.weights[case]
            stake += abs(change) * state.weights[case]
    return gain, stake
