"""The phrases and limits that all explanations share."""

from collections.abc import Sequence

import numpy as np

from sortal.arrays import Floats
from sortal.display import printable
from sortal.explanations.view import View
from sortal.models.model import Model

_MOST_CLASSES = 5
NEGLIGIBLE = 5e-5
"""Less than this is printed as 0."""
MOST_LINES = 25
"""Of a printed table. The facts are never cut short."""


def class_names(model: Model) -> list[str]:
    return [printable(name) for name in model.schema.class_names]


def shown_classes(probabilities: Floats, answer: int) -> list[int]:
    """All of a few classes; of many, the answer and the likeliest others. In their own order."""
    ranked = sorted(range(len(probabilities)), key=lambda k: (k != answer, -probabilities[k]))
    return sorted(ranked[:_MOST_CLASSES])


def shares_text(model: Model, probabilities: Floats, answer: int) -> str:
    """ "bad 0.1200, good 0.8800"; or, lest numbers run together, "0.1200 for 0, 0.8800 for 1"."""
    names, shown = class_names(model), shown_classes(probabilities, answer)
    if len(shown) < len(names):
        shown = [k for k in shown if k == answer or probabilities[k] >= NEGLIGIBLE]
        shown.sort(key=lambda k: -probabilities[k])
    pairs = [(names[k], probabilities[k]) for k in shown]
    if hidden := len(names) - len(shown):
        pairs.append((f"{hidden:,} more", np.delete(probabilities, shown).sum()))
    form = "{1:.4f} for {0}" if any(name[-1:].isdigit() for name in names) else "{0} {1:.4f}"
    return ", ".join(form.format(*pair) for pair in pairs)


def indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" if line else line for line in lines]


def own_shares_text(model: Model, view: View) -> str:
    """Of the probabilities that a model gives the view's one row."""
    return shares_text(model, model.predict_proba(view.table)[0], view.answer)


def contest_text(model: Model, view: View) -> str:
    """The row's answer, against its rival."""
    names = class_names(model)
    return f"{names[view.answer]} against {names[view.rival]}"


def and_more(total: int) -> list[str]:
    """The line that ends a table which was cut short at MOST_LINES."""
    return [f"  and {total - MOST_LINES:,} more"] if total > MOST_LINES else []
