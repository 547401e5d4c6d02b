"""The working of a support vector machine: each contest between two classes."""

import numpy as np
from scipy.special import expit

from sortal.arrays import Floats, Ints
from sortal.display import aligned, counted
from sortal.explanations import additive
from sortal.explanations.attributions import USUAL_ROW, approximate_reasons, attributed
from sortal.explanations.phrases import (
    MOST_LINES,
    class_names,
    contest_text,
    indented,
    own_shares_text,
)
from sortal.explanations.stages import Contributions, Stage, reasons, stage, working
from sortal.explanations.terms import Entries, all_entries
from sortal.explanations.trail import REST
from sortal.explanations.view import Texts, View
from sortal.models.kernel_machine import KernelMachine
from sortal.models.linear_terms import figure


@working.register
def _(model: KernelMachine, view: View) -> list[Stage]:
    names, (firsts, seconds) = class_names(model), _pairs(model)
    scores = model.scores(view.table)[0] if len(firsts) else np.empty(0)
    chances = expit(scores * model.slopes + model.shifts)
    pairs, rows = [], [["contest", "score", "probability"]]
    for first, second, score, chance in zip(firsts, seconds, scores, chances, strict=True):
        own, other = (model.schema.class_names[k] for k in (second, first))
        pairs.append(
            {"class": own, "against": other, "score": float(score), "probability": float(chance)}
        )
        if view.answer in (first, second) and len(rows) <= MOST_LINES:
            if view.answer == first:
                first, second, score, chance = second, first, -score, 1 - chance
            rows.append([f"{names[second]} against {names[first]}", figure(score), f"{chance:.4f}"])
    lines = [
        f"The machine scores the row by {counted(model.size, *model.unit)}, and a sigmoid makes "
        "each score a probability:",
        *indented(aligned(rows)),
    ]
    if len(pairs) != 1:
        shares = own_shares_text(model, view)
        lines.append(f"All {counted(len(pairs), 'contest')} together give {shares}.")
    pair, sign = _contests(model, view)
    if model.plane is not None and sign[0]:
        more, found = _plane_lines(model, view, int(pair[0]), float(sign[0]))
    else:
        more, found = attributed(model, view, USUAL_ROW)
    return [stage(model, view, "kernel_machine", [*lines, "", *more], found, pairs=pairs)]


def _pairs(model: KernelMachine) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(len(model.classes), 1)
    return model.classes[first], model.classes[second]


def _contests(model: KernelMachine, view: View) -> tuple[Ints, Floats]:
    """The pair that is each row's answer and rival, and the sign that favours its answer."""
    shape, (firsts, seconds) = (len(model.schema.classes),) * 2, _pairs(model)
    pairs, signs = np.zeros(shape, np.intp), np.zeros(shape)
    pairs[firsts, seconds] = pairs[seconds, firsts] = np.arange(len(firsts))
    signs[firsts, seconds], signs[seconds, firsts] = -1, 1
    return pairs[view.answers, view.rivals], signs[view.answers, view.rivals]


def _plane_lines(
    model: KernelMachine, view: View, pair: int, sign: float
) -> tuple[list[str], Contributions | None]:
    assert model.plane is not None
    found = all_entries(model.plane.terms, view.table, len(model.biases))
    lines = [additive.Line("baseline", REST, model.plane.intercept)]
    lines += additive.entry_lines(view, found)

    def lead(scores: Floats) -> float:
        return sign * float(scores[pair])

    measure = f"the score of {contest_text(model, view)}"
    rows = additive.sum_table(lines, lead, lambda scores: [figure(lead(scores))], "score")
    text = [f"The kernel is linear, so each value adds to {measure}:", *indented(aligned(rows))]
    pairs = ((line.subject, lead(line.scores)) for line in lines)
    return [*text, *additive.baseline_notes(view, lines)], Contributions.of(measure, 0, pairs)


@reasons.register
def _(model: KernelMachine, view: View) -> Texts:
    if (plane := model.plane) is None or not len(model.biases):
        return approximate_reasons(model, view)

    def pulls(batch: View) -> Entries:
        found = all_entries(plane.terms, batch.table, len(model.biases))
        pairs, signs = _contests(model, batch)
        scores = found.scores[np.arange(len(found.rows)), pairs[found.rows]]
        return found._replace(scores=signs[found.rows] * scores)

    return additive.entry_reasons(view, len(model.biases), pulls, "baseline")
