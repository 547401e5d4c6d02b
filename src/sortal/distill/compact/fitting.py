"""Multinomial logistic regression on rules, each of which has one weight, for one class.

Rows that match the same rules form a cell, and are one row to Newton's method. The terms of a
fit are the classes' bases and then the rules.
"""

import math
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from sortal.arrays import Bools, Floats, Ints
from sortal.distill.compact.grid import Test
from sortal.jit import lean_kernel
from sortal.models.model import best_class

RIDGE = 0.4
"""The penalty on a rule is half of this times its squared weight."""
_BASE_RIDGE = 0.01
_TOLERANCE = 0.02
"""In nats: about twice what one more step would gain."""
_MAX_STEPS = 50
_NEGLIGIBLE = 1e-3
"""A probability whose products with others are left out of the Hessian."""


class Rule(NamedTuple):
    label: int
    tests: tuple[Test, ...]
    cover: Bools
    price: float = 0.0

    @classmethod
    def of(cls, label: int, tests: tuple[Test, ...], cover: Bools) -> "Rule":
        return cls(label, tests, cover, sum(test.price for test in tests))


class Fit:
    """Some rules with their weights. Its methods give new fits, and leave it as it is."""

    probabilities: Floats
    """Classes by cells."""
    objective: float
    """The log loss, the ridge penalty and the tests' prices."""
    factor: Floats
    """The upper Cholesky factor of the Hessian, at or near the weights that were last refitted."""

    def __init__(self, targets: Floats) -> None:
        """The fit of no rules."""
        self.targets, self.row_weights = targets, targets.sum(axis=0)
        self.n_classes = len(targets)
        self.rules: tuple[Rule, ...] = ()
        self._observed = targets.sum(axis=1)
        self._labels = np.arange(self.n_classes, dtype=np.uint32)
        self.cells, self.firsts = np.zeros(targets.shape[1], np.uint32), np.zeros(1, np.int64)
        """Each row's cell, and a row of each cell."""
        self._cell_weights = self.row_weights.sum(keepdims=True)
        self._terms = np.zeros(2, np.int64), np.zeros(0, np.uint32)
        """Where each cell's terms start and end, and the terms of each cell's rules in turn."""
        self._price = 0.0
        self.weights: Floats = np.log(self._observed) - np.log(self._observed).mean()
        self._descend()

    @property
    def rule_weights(self) -> Floats:
        return self.weights[self.n_classes :]

    def changed(self, index: int, rule: Rule | None, weights: Floats, *, refit: bool) -> Self:
        """With one rule replaced, dropped, or added at the end."""
        new, at, added = copy(self), self.n_classes + index, () if rule is None else (rule,)
        new.rules = self.rules[:index] + added + self.rules[index + 1 :]
        new._price = sum([rule.price for rule in new.rules])
        new._labels = _spliced(self._labels, at, [each.label for each in added])
        observed = new._regroup(at, rule or self.rules[index], is_kept=rule is not None)
        new._observed = _spliced(self._observed, at, [observed] * len(added))
        new.weights = weights
        if refit:
            new._descend()
        else:
            new._evaluate(_NO_HESSIAN)
        return new

    def refitted(self) -> Self:
        new = copy(self)
        new._descend()
        return new

    def at(self, weights: Floats) -> Self:
        new = copy(self)
        new.weights = weights
        new._evaluate(_NO_HESSIAN)
        return new

    def trial(self, rule: Rule) -> tuple[float, Floats]:
        """What adding a rule would gain, and all the weights then, by one Newton step.

        The gain is of what the other rules cannot do for it.
        """
        covered, crossed = np.zeros(len(self._cell_weights)), np.zeros(len(self.weights))
        rows = rule.cover, self.cells, self.row_weights, self.targets[rule.label]
        terms = *self._terms, self._labels
        slope = _cross(*rows, covered, rule.label, self.probabilities, *terms, crossed)
        shifts = lapack.dpotrs(self.factor, crossed)[0]
        step = slope / (max(crossed[rule.label] - crossed @ shifts, 0) + RIDGE)
        weight = min(max(step, -3.0), 3.0)
        weights = np.concatenate([self.weights - weight * shifts, [weight]])
        return slope * step / 2 - rule.price, weights

    def worths(self) -> Floats:
        """About how much the objective would rise without each rule: Wald's test."""
        variances = lapack.dpotri(self.factor)[0].diagonal()[self.n_classes :]
        return np.asarray(self.rule_weights**2 / variances / 2 - [r.price for r in self.rules])

    def risk(self) -> float:
        n_cells = len(self._cell_weights)
        by_cell = np.array([np.bincount(self.cells, row, n_cells) for row in self.targets], float)
        # Whole points often tie, and the card then answers the first class, whatever the rounding.
        return risk(self.probabilities.round(12), by_cell) / float(self._cell_weights.sum())

    def _regroup(self, term: int, rule: Rule, *, is_kept: bool) -> float:
        """Split and merge the cells for a change in one term. Gives the rule's rows' targets."""
        most = 2 * len(self.firsts)
        before = self.cells, *self._terms
        ends, terms = np.zeros(most + 1, np.int64), np.empty(2 * len(before[2]) + most, np.uint32)
        self.cells, firsts, weights = np.empty_like(self.cells), np.empty_like(ends), np.zeros(most)
        n_cells, observed = _regroup(
            *(*before, rule.cover, term, is_kept, self.row_weights, self.targets[rule.label]),
            *(self.cells, ends, terms, firsts, weights),
            *(np.zeros(most + (2 << most.bit_length()), np.uint32), np.empty(most, np.uint64)),
        )
        self.firsts, self._cell_weights = firsts[:n_cells], weights[:n_cells]
        self._terms = ends[: n_cells + 1], terms[: ends[n_cells]]
        return observed

    def _evaluate(self, hessian: Floats) -> Floats:
        """Sets the probabilities and the objective, and gives the gradient."""
        self.probabilities = np.empty((self.n_classes, len(self._cell_weights)))
        scratch = np.empty((4, len(self.weights)))
        self.objective = self._price + _derive(
            *(self._cell_weights, *self._terms, self._labels, self.weights, self._observed),
            *(self.probabilities, hessian, scratch),
        )
        return np.asarray(scratch[0])

    def _descend(self) -> None:
        last, step, is_stale = math.inf, np.zeros(len(self.weights)), True
        for _ in range(_MAX_STEPS):
            hessian = np.zeros((len(step), len(step))) if is_stale else _NO_HESSIAN
            gradient = self._evaluate(hessian)
            if not self.objective <= last:
                step /= 2
                self.weights, is_stale = self.weights + step, True
                continue
            if is_stale:
                self.factor = lapack.dpotrf(hessian.T)[0]
            last, step = self.objective, lapack.dpotrs(self.factor, gradient)[0]
            if step @ gradient < _TOLERANCE + 1e-9 * last:
                return
            longest = np.abs(step).max()
            step *= min(1, 4 / longest)
            self.weights, is_stale = self.weights - step, longest > 0.5
        self._evaluate(_NO_HESSIAN)


_NO_HESSIAN = np.empty((0, 0))


def _spliced(array: Ints, place: int, items: list[Any]) -> Ints:
    return np.concatenate([array[:place], np.array(items, array.dtype), array[place + 1 :]])


def risk(probabilities: Floats, targets: Floats) -> float:
    """The mean of the errors and the Brier score, summed over weights of classes by rows.

    Errors alone would move in jumps, and the log loss would buy rules that change no answer.
    """
    weights = targets.sum(axis=0)
    brier = ((probabilities**2).sum(axis=0) + 1) @ weights - 2 * np.vdot(probabilities, targets)
    return float(brier + weights.sum() - weight_right(probabilities, targets)) / 2


def weight_right(scores: Floats, targets: Floats) -> float:
    return float(targets[best_class(scores.T), np.arange(targets.shape[1])].sum())


@lean_kernel
def _regroup(
    old_cells: Ints,
    old_ends: Ints,
    old_terms: Ints,
    cover: Bools,
    changed: int,
    is_kept: bool,
    weights: Floats,
    targets: Floats,
    cells: Ints,
    ends: Ints,
    terms: Ints,
    firsts: Ints,
    cell_weights: Floats,
    tables: Ints,
    keys: Ints,
) -> tuple[int, float]:
    """Numbers the new cells as they first appear. Gives their number, and the covered targets.

    Both tables hold a cell's number plus 1: by the half of an old cell, and by a hash of its terms.
    """
    heirs, places = tables[: len(keys)], tables[len(keys) :]
    n_cells, observed, last = 0, 0.0, np.uint64(len(places) - 1)
    for row in range(len(cover)):
        old, meets = old_cells[row], cover[row] & is_kept
        half = np.uint64(2 * old + meets)
        if not heirs[half]:
            end = ends[n_cells]
            for index in range(old_ends[old], old_ends[old + 1]):
                terms[end] = old_terms[index]
                end += old_terms[index] < changed
            terms[end] = changed
            end += meets
            for index in range(old_ends[old], old_ends[old + 1]):
                terms[end] = old_terms[index] - (not is_kept)
                end += old_terms[index] > changed
            key = np.uint64(0)
            for index in range(ends[n_cells], end):
                key = (key + terms[index]) * np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(32)
            place = key & last
            while places[place] and keys[places[place] - 1] != key:
                place = (place + np.uint64(1)) & last
            if not places[place]:
                keys[n_cells], firsts[n_cells], ends[n_cells + 1] = key, row, end
                n_cells += 1
                places[place] = n_cells
            heirs[half] = places[place]
        cells[row] = heirs[half] - 1
        cell_weights[cells[row]] += weights[row]
        observed += targets[row] * meets
    return n_cells, observed


@lean_kernel
def _derive(
    cell_weights: Floats,
    ends: Ints,
    terms: Ints,
    labels: Ints,
    weights: Floats,
    observed: Floats,
    probabilities: Floats,
    hessian: Floats,
    scratch: Floats,
) -> float:
    """The penalised log loss. Leaves its gradient in `scratch[0]`, and its Hessian's lower half."""
    gradient, factors, shares, large = scratch[0], scratch[1], scratch[2], scratch[3]
    n_classes, loss = len(probabilities), 0.0
    for term in range(len(weights)):
        ridge = _BASE_RIDGE if term < n_classes else RIDGE
        factors[term], gradient[term] = (
            np.exp(weights[term]),
            ridge * weights[term] - observed[term],
        )
        loss += weights[term] * (ridge * weights[term] / 2 - observed[term])
        if len(hessian):
            hessian[term, term] = ridge
    for cell in range(len(cell_weights)):
        weight, own = cell_weights[cell], terms[ends[cell] : ends[cell + 1]]
        for label in range(n_classes):
            shares[label] = factors[label]
        for term in own:
            shares[labels[term]] *= factors[term]
        total = 0.0
        for label in range(n_classes):
            total += shares[label]
        loss += weight * np.log(total)
        scale = 1 / total
        for label in range(n_classes):
            shares[label] *= scale
            probabilities[label, cell] = shares[label]
            gradient[label] += weight * shares[label]
        for term in own:
            gradient[term] += weight * shares[labels[term]]
        if len(hessian) == 0:
            continue
        for label in range(n_classes):
            large[label] = shares[label] if shares[label] > _NEGLIGIBLE else 0.0
            hessian[label, label] += weight * shares[label]
            if large[label] > 0:
                row, pull = hessian[label], weight * large[label]
                for other in range(label + 1):
                    row[other] -= pull * large[other]
        for place in range(len(own)):
            row, mine = hessian[own[place]], labels[own[place]]
            push, pull = weight * shares[mine], weight * large[mine]
            row[mine] += push
            if pull > 0:
                for other in range(n_classes):
                    row[other] -= pull * large[other]
            for term in own[: place + 1]:
                row[term] += push * (labels[term] == mine) - pull * large[labels[term]]
    for term in range(len(hessian)):  # beside huge weights, rounding would swallow the ridge
        hessian[term, term] *= 1 + 1e-10
    return loss


@lean_kernel
def _cross(
    cover: Bools,
    cells: Ints,
    weights: Floats,
    targets: Floats,
    covered: Floats,
    label: int,
    probabilities: Floats,
    ends: Ints,
    terms: Ints,
    labels: Ints,
    crossed: Floats,
) -> float:
    """Fills a new rule's row of the Hessian, and gives the rule's downward slope."""
    slope = 0.0
    for row in range(len(cover)):
        covered[cells[row]] += weights[row] * cover[row]
        slope += targets[row] * cover[row]
    for cell in range(len(covered)):
        if covered[cell] > 0:
            expected = covered[cell] * probabilities[label, cell]
            slope -= expected
            crossed[label] += expected
            for other in range(len(probabilities)):
                crossed[other] -= expected * probabilities[other, cell]
            for term in terms[ends[cell] : ends[cell + 1]]:
                same = labels[term] == label
                crossed[term] += expected * (same - probabilities[labels[term], cell])
    return slope
