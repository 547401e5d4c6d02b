"""C5.0's choice among all classes' rules: hill-climbing on the description of their vote."""

import math
from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.data.table import Table
from sortal.jit import inlined, lean_kernel
from sortal.parallel import checkpoint
from sortal.rules.from_trees.coding import log_factorial, rule_bits
from sortal.rules.from_trees.generalising import Candidate, Coverage, coverage_of
from sortal.rules.working import rule_line
from sortal.tracing import tracer

_THEORY_WEIGHT = 0.23


class _Poll(NamedTuple):
    coverage: Coverage
    classes: Ints
    votes: Ints
    """Each rule's confidence in thousandths, so that sums are exact."""
    chosen: Bools
    labels: Ints
    weights: Floats
    totals: Ints
    """Rows by classes: the chosen rules' votes."""
    swings: Floats
    """The errors that adding or dropping each rule would add. An uncovered row is an error."""


def sift(table: Table, rules: list[Candidate], error_rate: float) -> list[Candidate]:
    """A mistake costs its surprise, to someone who expects `error_rate`, and its true class."""
    if not rules:
        return []
    poll = _Poll(
        coverage_of(rules, len(table)),
        np.array([rule.label for rule in rules]),
        np.array([max(round(1000 * (1 - rule.error) + 1e-6), 1) for rule in rules]),
        chosen := _first_cover(table, rules),
        table.labels,
        table.weights,
        np.zeros((len(table), table.n_classes), np.int32),
        np.zeros(len(rules)),
    )
    for index in np.flatnonzero(chosen).tolist():
        poll.totals[rules[index].rows, rules[index].label] += poll.votes[index]
    _count(poll, np.arange(len(table), dtype=np.int32), 1)
    bits, write = rule_bits(table, [rule.rule for rule in rules]), tracer()
    n_others = max(int(np.count_nonzero(table.class_weights())) - 1, 1)
    mistake_bits = math.log2(n_others * (1 - error_rate) / error_rate)
    if write:
        write(f"\nSelection, from a first cover by {chosen.sum()} of the {len(rules)} candidates")
    while True:
        checkpoint()
        signs, held = np.where(chosen, -1, 1), bits @ chosen
        theory = np.maximum(held + signs * bits - log_factorial(chosen.sum() + signs), 0)
        theory -= max(held - log_factorial(chosen.sum()), 0)
        changes = (_THEORY_WEIGHT * theory + mistake_bits * poll.swings).round(6)
        if changes[index := int(changes.argmin())] >= 0:
            return [rule for rule, kept in zip(rules, chosen, strict=True) if kept]
        rule = rules[index]
        if write:
            line = rule_line(rule.rule, rule.label, table.schema)
            write(f"  {'drop' if chosen[index] else 'add'} {line}: {changes[index]:.2f} bits")
        _count(poll, rule.rows, -1)
        poll.totals[rule.rows, rule.label] += signs[index] * poll.votes[index]
        chosen[index] ^= True
        _count(poll, rule.rows, 1)


def _first_cover(table: Table, rules: list[Candidate]) -> Bools:
    """Surest first, each rule that is mostly right on the rows that its class has yet to cover."""
    chosen, covered = np.zeros(len(rules), bool), np.zeros((table.n_classes, len(table)), bool)
    for index in np.argsort(np.round([rule.error for rule in rules], 12), kind="stable"):
        rule = rules[index]
        new = rule.rows[~covered[rule.label, rule.rows]]
        if table.weights[new] @ np.where(table.labels[new] == rule.label, 1, -1) > 0:
            chosen[index] = covered[rule.label, new] = True
    return chosen


@lean_kernel
def _count(poll: _Poll, rows: Ints, sign: int) -> None:
    """Add some rows' part in each rule's swing, or take it away."""
    coverage = poll.coverage
    for row in rows:
        totals, truth, weight = poll.totals[row], poll.labels[row], sign * poll.weights[row]
        rival, second = -1, -1
        for label in range(len(totals)):
            if label != truth and (rival < 0 or totals[label] > totals[rival]):
                rival, second = label, rival
            elif label != truth and (second < 0 or totals[label] > totals[second]):
                second = label
        own, most = totals[truth], totals[rival] if rival >= 0 else 0
        runner_up = totals[second] if second >= 0 else 0
        for rule in coverage.rules[coverage.row_starts[row] : coverage.row_starts[row + 1]]:
            label, vote = poll.classes[rule], poll.votes[rule] * (1 - 2 * poll.chosen[rule])
            if label == truth:
                wrong = _loses(own + vote, most)
            else:
                others = runner_up if label == rival else most
                wrong = _loses(own, max(totals[label] + vote, others))
            poll.swings[rule] += weight * (wrong - _loses(own, most))


@inlined
def _loses(own: int, other: int) -> int:
    return int(own <= other)
