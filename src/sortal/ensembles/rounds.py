"""One round of boosting or arcing: a member fitted to reweighted rows, and its working."""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats, Ints, largest
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import aligned, counted, printable
from sortal.ensembles.bags import Urn
from sortal.ensembles.members import seeded
from sortal.folds.inner import shuffled_rows
from sortal.models.model import Model
from sortal.tracing import tracer
from sortal.wrapping import learn_quietly

_MOST_ROWS_SHOWN = 20
_HEAVIEST_SHOWN = 10


class Round(NamedTuple):
    member: Model
    shares: Floats
    """The row weights that it was fitted to, which sum to 1."""
    wrong: Bools
    error: float
    """The share of the weight that it gets wrong."""


class Rounds:
    """Fits members to one table, by handing down weights or by drawing a sample with them."""

    def __init__(self, table: Table, inner: Learner, resample: bool) -> None:
        self._table, self._inner = table, inner
        self._urn = Urn(table) if resample else None
        # Equal rows are handed down as one. Weights grow so uneven that a learner's rounding
        # would otherwise tell a repeated row from a weighted one.
        firsts, self._places = np.unique(_first_equal(table), return_inverse=True)
        self._distinct = table if len(firsts) == len(table) else table.take(firsts)

    def play(self, emphasis: Floats, seed: int) -> Round:
        """`emphasis` multiplies each row's own weight, and may be on any scale."""
        table = self._table
        weights = table.weights * emphasis
        shares = weights / weights.sum()
        if self._urn is None:
            # The total stays as it was, because learners read a weight as a count of cases.
            weights *= table.weights.sum() / weights.sum()
        else:
            weights = self._urn.draw(seed, shares)
        rows = self._distinct.reweighted(np.bincount(self._places, weights).astype(np.float64))
        member = learn_quietly(seeded(self._inner, seed), rows)
        wrong = (member.decide(member.predict_proba(rows)) != rows.labels)[self._places]
        return Round(member, shares, wrong, min(float(shares[wrong].sum()), 1.0))

    def show(self, number: int, played: Round, verdict: str, emphasis: Floats | None) -> None:
        """Trace a round, with the weights that `emphasis` gives the next one, if there is one."""
        if (write := tracer()) is None:
            return
        table, wrong = self._table, played.wrong
        if number > 1:
            write("")
        write(
            f"Round {number}: wrong on {counted(int(wrong.sum()), 'row')} of {len(table):,}, "
            f"a weighted error of {played.error:.4f}. {verdict}"
        )
        if emphasis is None:
            return
        after = table.weights * emphasis / (table.weights @ emphasis)
        shown = np.arange(len(table))
        if len(table) > _MOST_ROWS_SHOWN:
            shown = largest(after, _HEAVIEST_SHOWN)
            write(f"  The {_HEAVIEST_SHOWN} rows that now weigh most:")
        rows = [["row", "class", "answer", "weight", "next weight"]]
        for row in shown.tolist():
            name = printable(table.schema.class_names[table.labels[row]])
            weights = f"{played.shares[row]:#.4g}", f"{after[row]:#.4g}"
            answer = "wrong" if wrong[row] else "right"
            rows.append([str(table.positions[row] + 1), name, answer, *weights])
        for line in aligned(rows, left=3):
            write(f"  {line}")


def _first_equal(table: Table) -> Ints:
    """For each row, the first that has the same values and class."""
    order = shuffled_rows(table, 0)
    is_new = np.diff(table.labels[order], prepend=-1) != 0
    for values in table.dense:
        bits = values.take(order).view(np.int64)  # which are equal for two gaps too
        is_new[1:] |= bits[1:] != bits[:-1]
    if (block := table.block) is not None:
        is_new[1:] |= (block[order[1:]] != block[order[:-1]]).sum(axis=1) > 0
    firsts = np.empty(len(table), np.intp)
    firsts[order] = order[is_new][np.cumsum(is_new) - 1]
    return firsts
