"""The best rules found of each number, by a floating search: add one, revise some, drop one."""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.distill.compact.fitting import RIDGE, Fit, Rule
from sortal.distill.compact.grid import Grid, passes
from sortal.distill.compact.lesson import Lesson
from sortal.distill.compact.search import Search

_OPENINGS = 4
"""The first tests from which a new rule is grown."""
_REVISED = 2
"""The older rules that are revised, in turn, after each new one."""
_PATIENCE = 3
"""The search ends when this many rules together have not earned their cost."""
_RETRACED = 6
"""The size from which the search is retraced."""


class Draft(NamedTuple):
    """A card before any rounding."""

    rules: tuple[Rule, ...]
    weights: Floats
    """Log odds: the classes' bases, and then each rule's. Two classes' rules are for the second."""
    objective: float
    risk: float

    @classmethod
    def of(cls, fit: Fit) -> "Draft":
        return cls(fit.rules, fit.weights, fit.objective, fit.risk())


class Path:
    """`drafts` has a draft of each size, from no rules up."""

    def __init__(self, lesson: Lesson, max_tests: int, max_rules: int, cost: float) -> None:
        self.lesson, self.grid = lesson, Grid(lesson.real)
        self._search = Search(self.grid, self.grid.bins(lesson.values), max_tests, RIDGE)
        # A class's best gain changes little with other classes' rules, so it is rarely looked up.
        self._hopes = np.full(len(lesson.classes), np.inf)
        if len(lesson.classes) <= 2:
            self._hopes[0] = 0
        self._looked = np.zeros(len(lesson.classes), int)
        self._turn = 0
        fit = short = Fit(lesson.targets)
        self.drafts = [Draft.of(fit)]
        patience = _PATIENCE + fit.n_classes // 5  # a rule for a rare class changes few answers
        for _ in range(3 * max_rules):
            if (longer := self._added(fit)) is None:
                break
            fit = self._pruned(self._polished(longer))
            short = fit if len(fit.rules) <= _RETRACED else short
            risks = [draft.risk for draft in self.drafts]
            saved = min(risks[:-patience], default=np.inf) - min(risks)
            if len(fit.rules) == max_rules or saved < patience * cost:
                break
        self._retrace(short)

    def _retrace(self, fit: Fit) -> None:
        """Drop the rules of a short draft one by one, and revise all the others each time.

        A first rule is often fitted around what later ones do better, and short cards show that.
        """
        while len(fit.rules) > 1:
            trials = []
            for weak in fit.worths().argsort(kind="stable")[:2].tolist():
                shorter = _without(fit, weak)
                for index in range(len(shorter.rules)):
                    shorter = self._revised(shorter, index)
                trials.append(shorter.refitted())
            self._record(fit := min(trials, key=lambda trial: trial.objective))

    def _added(self, fit: Fit) -> Fit | None:
        offers: dict[int, tuple[Rule, Floats]] = {}
        if fit.n_classes > 2:  # each class in turn, lest a stale hope keep it out for good
            self._hopes[self._looked.argmin()] = np.inf
        while (label := int(self._hopes.argmax())) not in offers:
            if self._hopes[label] <= 0:
                return None
            self._hopes[label], self._looked[label] = 0, self._looked.max() + 1
            for rule in self._candidates(fit, label):
                gain, weights = fit.trial(rule)
                if gain > self._hopes[label]:
                    self._hopes[label], offers[label] = gain, (rule, weights)
        return fit.changed(len(fit.rules), *offers[label], refit=True)

    def _candidates(self, fit: Fit, label: int) -> list[Rule]:
        """Rules grown from the best few openings, and every start of those."""
        search, chances = self._search, fit.probabilities[label]
        spreads, targets = chances * (1 - chances), fit.targets[label]
        search.aim(fit.cells, chances, spreads, fit.row_weights, targets, base_moves=True)
        # The ridge would favour a second copy of a strong rule.
        rules, known = [], {frozenset(rule.tests) for rule in fit.rules if rule.label == label}
        for sign, opening in search.openings(_OPENINGS):
            tests, cover, _ = search.climb((opening,), sign, revising=False)
            for end in range(1, len(tests) + 1):
                if (key := frozenset(tests[:end])) not in known:
                    known.add(key)
                    rows = cover if end == len(tests) else passes(tests[:end], search.bins)
                    rules.append(Rule.of(label, tests[:end], rows))
        return rules

    def _polished(self, fit: Fit) -> Fit:
        n_older, revised = len(fit.rules) - 1, fit
        turns = range(self._turn, self._turn + min(_REVISED, n_older))
        for index in n_older, *(turn % n_older for turn in turns):
            revised = self._revised(revised, index)
        self._turn = turns.stop
        return fit if revised is fit else revised.refitted()

    def _revised(self, fit: Fit, index: int) -> Fit:
        """With one rule's tests chosen afresh, given all the others."""
        rule, weight = fit.rules[index], float(fit.rule_weights[index])
        if abs(weight) < 1e-3:
            return fit
        # A Newton step from zero would misjudge a strong rule. This parabola has the loss's true
        # value and slope at the rule's weight.
        rises, chances = rise_in_loss(fit, index)
        curvatures = np.maximum(2 * (weight * chances - rises) / weight**2, 0)
        expected, targets = chances - curvatures * weight, fit.targets[rule.label]
        self._search.aim(
            fit.cells, expected, curvatures, fit.row_weights, targets, base_moves=False
        )
        found = self._search.climb(rule.tests, 1 if weight > 0 else -1, revising=True)
        if found.tests == rule.tests:
            return fit
        weights = fit.weights.copy()
        weights[fit.n_classes + index] = min(max(found.weight, weight - 1), weight + 1)
        revised = fit.changed(index, Rule.of(rule.label, *found[:2]), weights, refit=False)
        return revised if revised.objective < fit.objective else fit

    def _pruned(self, fit: Fit) -> Fit:
        """Record a fit. Then drop its weakest rule, while that beats the draft of that size.

        The search goes on from one rule back at most: it seldom does better on the way up again.
        """
        self._record(fit)
        fits = [fit]
        while len(fit.rules) > 1:
            worths, rival = fit.worths(), self.drafts[len(fit.rules) - 1].objective
            weakest = int(worths.argmin())
            if fit.objective + worths[weakest] > rival:
                break
            if not self._record(fit := _without(fit, weakest)):
                break
            fits.append(fit)
        return fits[:2][-1]

    def _record(self, fit: Fit) -> bool:
        size = len(fit.rules)
        if (
            is_best := size == len(self.drafts)
            or fit.objective < self.drafts[size].objective - 0.05
        ):
            self.drafts[size : size + 1] = [Draft.of(fit)]
        return is_best


def rise_in_loss(fit: Fit, index: int) -> tuple[Floats, Floats]:
    """By cell, if its rows match a rule: the rise in their log odds' sum, and its class's chance.

    A row's loss rises by its weight times the first, less its target times the rule's weight.
    """
    rule, factor = fit.rules[index], math.exp(fit.rule_weights[index])
    now = fit.probabilities[rule.label]
    without = np.where(rule.cover.take(fit.firsts), now / (now + (1 - now) * factor), now)
    rise = np.maximum(without * (factor - 1), -1 + 1e-15)
    return np.log1p(rise), without * factor / (1 + rise)


def _without(fit: Fit, index: int) -> Fit:
    at = fit.n_classes + index
    weights = np.concatenate([fit.weights[:at], fit.weights[at + 1 :]])
    return fit.changed(index, None, weights, refit=True)
