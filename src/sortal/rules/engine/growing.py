"""Growing one rule greedily, a condition at a time, and pruning it on other rows."""

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.models.condition import Condition
from sortal.models.rules import Rule, matching
from sortal.parallel import checkpoint
from sortal.rules.engine.blocks import Blocks, find_best
from sortal.rules.engine.columns import SortedColumns
from sortal.rules.engine.coverage import narrowed, signed_totals, weighted_rows
from sortal.rules.engine.heuristics import NAMES, Heuristic, beats, quality
from sortal.rules.engine.runs import Best
from sortal.rules.working import counts_text
from sortal.tracing import tracer

_RIVALS_TRACED = 3


class Grower:
    """Refines rules on one table. Weights are signed: a negative row's is below zero."""

    def __init__(self, table: Table, heuristic: Heuristic) -> None:
        self.table, self.heuristic = table, heuristic
        self.columns = SortedColumns(table)
        self._blocks = Blocks.of(self.columns.lists, self.columns.n_values, len(table))
        self._covered = np.zeros(len(table))
        self.n_conditions = float(
            self.columns.n_values @ np.where(self.columns.lists.nominal, 1, 2)
        )
        """How many there are to choose from: one for each level, and two for each other value."""

    def grow(self, signed: Floats, rule: Rule = ()) -> Rule:
        """Add the best condition to `rule` until it covers no negative, or none helps."""
        table, write = self.table, tracer()
        rows = narrowed(weighted_rows(signed), rule, table)
        while True:
            checkpoint()
            p, n = signed_totals(signed, rows)
            if not (p and n):
                return rule
            floor = quality(self.heuristic, p, n, p, n)
            best = Best.room(1 if write is None else 1 + _RIVALS_TRACED, floor)
            arrays = self.columns.lists, self._blocks, rows, signed, self._covered
            find_best(*arrays, p, n, self.heuristic, best)
            found = [(score, self.columns.condition(*test)) for score, test in best.found()]
            if write:
                write(self._working(found, signed, rows))
            if not found:
                return rule
            rule += (found[0][1],)
            rows = narrowed(rows, rule[-1:], table)

    def _working(self, found: list[tuple[float, Condition]], signed: Floats, rows: Ints) -> str:
        if not found:
            return "  grow   no condition helps"
        name, schema = NAMES[self.heuristic.code], self.table.schema
        (score, chosen), *rivals = found
        counts = counts_text(*signed_totals(signed, matching((chosen,), self.table, rows)))
        others = "; ".join(f"{rival.text(schema)}, {value:.4g}" for value, rival in rivals)
        line = f"  grow   {chosen.text(schema)}: {counts}, {name} {score:.4g}"
        return f"{line} (next: {others})" if others else line


def prefix_counts(rule: Rule, table: Table, signed: Floats) -> Floats:
    """Rows of p and n, for the first 0, 1, 2... conditions of a rule."""
    rows = weighted_rows(signed)
    counts = [signed_totals(signed, rows)]
    for condition in rule:
        rows = narrowed(rows, (condition,), table)
        counts.append(signed_totals(signed, rows))
    return np.array(counts)


def pruned(rule: Rule, counts: Floats, values: Floats, lengths: range | None = None) -> Rule:
    """The prefix of highest value. A tie goes to the first of `lengths`: by default the shorter."""
    length, *others = lengths or range(len(rule) + 1)
    for other in others:
        if beats(values[other], values[length]):
            length = other
    if write := tracer():
        each = ", ".join(f"{value:.4g}" for value in values)
        write(
            f"  prune  keep {length} of {len(rule)}: {counts_text(*counts[length])} "
            f"(values from 0 conditions up: {each})"
        )
    return rule[:length]
