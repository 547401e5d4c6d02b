"""What happens around a model: to a row before it, and to its probabilities after it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sortal.explanations.phrases import (
    MOST_LINES,
    and_more,
    class_names,
    indented,
    own_shares_text,
    shown_classes,
)
from sortal.explanations.stages import Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View
from sortal.models.calibrated import Calibrated
from sortal.models.decision import Relabelled
from sortal.models.few_labels import Rescaled
from sortal.models.linear_terms import figure
from sortal.models.model import Wrapper
from sortal.models.prepared import Prepared
from sortal.models.resampled import Resampled
from sortal.prepare.clipping import Clip
from sortal.prepare.gap_levels import GapLevels
from sortal.prepare.imputing import Impute


@working.register
def _(model: Wrapper, view: View) -> list[Stage]:
    return working(model.inner, view)


@reasons.register
def _(model: Wrapper, view: View) -> Texts:
    return reasons(model.inner, view)


@reasons.register
def _(model: Prepared, view: View) -> Texts:
    return reasons(model.inner, view.through(model.steps))


@working.register
def _(model: Prepared, view: View) -> list[Stage]:
    changes: list[str] = []
    for step in model.steps:
        before, view = view, view.through([step])
        if isinstance(step, Impute | Clip | GapLevels):
            changes += _changes(before, view)
    inner = working(model.inner, view)
    if not changes:
        return inner
    lines = ["Before the model sees the row:", *indented(changes[:MOST_LINES])]
    lines += and_more(len(changes))
    return [Stage(lines, {"kind": "prepared", "changes": changes, "probabilities": None}), *inner]


def _changes(before: View, after: View) -> Iterator[str]:
    """The values that one step replaced."""
    old, new, trail = before.first_row, after.first_row, after.trail
    for index in np.flatnonzero((old != new) & ~np.isnan(new)).tolist():
        said = before.value_text(index)
        if isinstance(trail.step, GapLevels):
            yield f"{said}, which counts as a level of its own"
        else:
            yield f"{said}, and is taken as {after.in_users_terms(index, float(new[index]))}"


def _adjusted(model: Wrapper, view: View, kind: str, how: str, **facts: Any) -> list[Stage]:
    lines = [how, f"That gives {own_shares_text(model, view)}."]
    return [*working(model.inner, view), stage(model, view, kind, lines, **facts)]


@working.register
def _(model: Calibrated, view: View) -> list[Stage]:
    how = "The probabilities are then calibrated, by curves that were fitted on held-out rows."
    return _adjusted(model, view, "calibrated", how)


@working.register
def _(model: Resampled, view: View) -> list[Stage]:
    if not model.is_corrected:
        return working(model.inner, view)
    names, shown = class_names(model), shown_classes(model.factors, view.answer)
    factors = ", ".join(f"{names[k]} by {figure(model.factors[k])}" for k in shown)
    how = f"To undo the sampling, the probabilities are multiplied ({factors}) and scaled to 1."
    return _adjusted(model, view, "resampled", how, factors=by_class(model, model.factors))


@working.register
def _(model: Rescaled, view: View) -> list[Stage]:
    name = class_names(model)[model.positive]
    undo = f"Its odds are multiplied by {model.odds_factor:.4g}, which undoes a balancing. "
    how = (
        f"Above, {name} stands for having a label. {undo * (model.odds_factor != 1)}Only "
        f"{model.label_frequency:.4g} of the {name} cases have one, so the probability is divided "
        "by that."
    )
    return _adjusted(model, view, "rescaled", how)


@working.register
def _(model: Relabelled, view: View) -> list[Stage]:
    lines = [
        "The training rows were labelled with their cheapest answer, so these probabilities allow",
        "for costs already.",
    ]
    return [*working(model.inner, view), stage(model, view, "relabelled", lines)]
