"""The two things that each kind of model supplies: its working for a row, and short reasons.

To add a kind, register a function with `working` and with `reasons` in a module that `__init__`
imports. A wrapper that changes no probability needs neither, and a kind that has neither gets
approximate attributions.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from sortal.arrays import Floats
from sortal.display import aligned
from sortal.explanations.phrases import MOST_LINES, NEGLIGIBLE, indented
from sortal.explanations.trail import REST, Subject
from sortal.explanations.view import Texts, View
from sortal.models.model import Model


@dataclass(frozen=True)
class Contributions:
    """What each subject adds to a baseline, on the way to the row's own value of some measure."""

    measure: str
    """What they add up to, in words, such as "the probability of good"."""
    baseline: float
    """The measure before any subject has its say."""
    amounts: dict[Subject, float]
    """Largest first, either way. None is 0."""
    approximate: bool = False

    @classmethod
    def of(
        cls,
        measure: str,
        baseline: float,
        pairs: Iterable[tuple[Subject, float]],
        *,
        approximate: bool = False,
    ) -> "Contributions":
        """Amounts for one subject are added, and that of REST joins the baseline."""
        sums: dict[Subject, float] = {}
        for subject, amount in pairs:
            sums[subject] = sums.get(subject, 0.0) + float(amount)
        baseline = float(baseline) + sums.pop(REST, 0.0)
        ranked = sorted(sums.items(), key=lambda pair: (-abs(pair[1]), pair[0]))
        return cls(measure, baseline, {s: amount for s, amount in ranked if amount}, approximate)

    def lines(self, view: View, start: str) -> list[str]:
        """A table of shares that runs from the baseline, called `start`, to the row's own."""
        pairs = list(self.amounts.items())
        shown = [pair for pair in pairs[:MOST_LINES] if abs(pair[1]) >= NEGLIGIBLE]
        rows = [[start, f"{self.baseline:.4f}"]]
        rows += [[view.first_said(subject), f"{amount:+.4f}"] for subject, amount in shown]
        if rest := round(sum(amount for _, amount in pairs[len(shown) :]), 4):
            rows.append([f"{len(pairs) - len(shown):,} more", f"{rest:+.4f}"])
        total = self.baseline + sum(self.amounts.values())
        return indented(aligned([*rows, ["this row", f"{round(total, 4) + 0.0:.4f}"]]))


@dataclass(frozen=True)
class Stage:
    """What one model did with one row."""

    lines: list[str]
    facts: dict[str, Any]
    """As JSON has them: `kind`, what is particular to it, and the `probabilities` that result."""
    contributions: Contributions | None = None


@singledispatch
def working(model: Model, view: View) -> list[Stage]:
    """For a view of one row: the stages of a model and of those inside it, innermost first."""
    raise NotImplementedError


@singledispatch
def reasons(model: Model, view: View) -> Texts:
    """A line for each row of a view, which may have millions."""
    raise NotImplementedError


def stage(
    model: Model,
    view: View,
    kind: str,
    lines: list[str],
    contributions: Contributions | None = None,
    **facts: Any,
) -> Stage:
    probabilities = by_class(model, model.predict_proba(view.table)[0])
    return Stage(lines, {"kind": kind, **facts, "probabilities": probabilities}, contributions)


def by_class(model: Model, values: Floats) -> dict[str, float | None]:
    """For JSON, which has no infinity."""
    pairs = zip(model.schema.class_names, values.tolist(), strict=True)
    return {name: value if math.isfinite(value) else None for name, value in pairs}
