"""The working of models that add or multiply a term for each column, as one would by hand."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.data.schema import LEVELLED, Kind
from sortal.display import aligned, counted
from sortal.explanations.phrases import (
    MOST_LINES,
    class_names,
    contest_text,
    indented,
    shown_classes,
)
from sortal.explanations.pulls import by_columns, mainly
from sortal.explanations.stages import Contributions, Stage, by_class, reasons, stage, working
from sortal.explanations.terms import ZEROS, Entries, all_entries
from sortal.explanations.trail import REST, Subject
from sortal.explanations.view import Texts, View
from sortal.models.additive import Additive, floored_log, shown_share
from sortal.models.condition import Condition
from sortal.models.likelihoods import (
    WordPresences,
)
from sortal.models.linear import Linear
from sortal.models.linear_terms import figure
from sortal.models.model import Model

_LOG_OF_ZERO = float(floored_log(np.zeros(1))[0])


class Line(NamedTuple):
    label: str
    subject: Subject
    scores: Floats


def entry_lines(view: View, found: Entries) -> list[Line]:
    """For one row, a line for each subject, in the order of the user's columns."""
    lines: dict[Subject, Line] = {}
    for column, scores in zip(found.columns.tolist(), found.scores, strict=True):
        subject = REST if column == ZEROS else view.trail.subject(column)
        if subject in lines:  # the indicators of one column, or the zeros of several terms
            lines[subject] = lines[subject]._replace(scores=lines[subject].scores + scores)
        else:
            label = "absent words and zeros" if column == ZEROS else label_of(view, column)
            lines[subject] = Line(label, subject, scores)
    return sorted(lines.values(), key=lambda line: (line.subject == REST, line.subject))


def label_of(view: View, column: int) -> str:
    text, value = view.value_text(column), float(view.values(column)[0])
    if view.trail.is_binned(column) and value >= 0:
        if view.table.schema.columns[column].kind in LEVELLED:
            interval = view.text(Condition(column, levels=(int(value),)))
            return text if interval == text else f"{text}  ({interval})"
    elif view.trail.subject(column).word and value not in (0, 1):
        return f"{text}  ({f'{value:g} times' if value.is_integer() else f'weight {value:.3g}'})"
    return text


def sum_table(
    lines: Sequence[Line],
    contrast: Callable[[Floats], float],
    cells: Callable[[Floats], list[str]],
    total: str,
) -> list[list[str]]:
    """The lines and their sum. Of many, those of least contrast are put together."""
    ranked = sorted(range(1, len(lines)), key=lambda at: -abs(contrast(lines[at].scores)))
    shown = [lines[0], *(lines[at] for at in sorted(ranked[:MOST_LINES]))]
    rows = [[line.label, *cells(line.scores)] for line in shown]
    if rest := [lines[at].scores for at in ranked[MOST_LINES:]]:
        rows.append([counted(len(rest), "weaker term"), *cells(np.sum(rest, axis=0))])
    return [*rows, [total, *cells(np.sum([line.scores for line in lines], axis=0))]]


def baseline_notes(view: View, lines: Sequence[Line]) -> list[str]:
    """What a linear model's terms are measured from."""
    words = ", with no words" * (Kind.TEXT in view.trail.source.kinds)
    notes = [f"The baseline is a row of training means and commonest levels{words}."]
    idle = (line.subject for line in lines if line.subject != REST and not line.scores.any())
    if any(view.is_unknown(subject)[0] for subject in idle):
        notes.append("A gap or a new level that adds 0 is taken as the baseline's value.")
    return notes


def _contrast(view: View) -> Callable[[Floats], float]:
    return lambda scores: float(scores[view.answer]) - float(scores[view.rival])


def terms_stage(
    model: Model, view: View, kind: str, text: list[str], lines: Sequence[Line]
) -> Stage:
    contrast, contributions = _contrast(view), None
    if view.answer != view.rival and math.isfinite(contrast(lines[0].scores)):
        measure = f"the log odds of {contest_text(model, view)}"
        pairs = ((line.subject, contrast(line.scores)) for line in lines)
        contributions = Contributions.of(measure, 0, pairs)
    terms = [{"term": line.label, "scores": by_class(model, line.scores)} for line in lines]
    return stage(model, view, kind, text, contributions, terms=terms)


def product_table(model: Model, view: View, lines: Sequence[Line]) -> list[str]:
    probabilities, names = model.predict_proba(view.table)[0], class_names(model)
    shown = shown_classes(probabilities, view.answer)
    has_zero = np.any([line.scores == _LOG_OF_ZERO for line in lines], axis=0)

    def cells(logs: Floats) -> list[str]:
        logs = np.where(has_zero & (logs < _LOG_OF_ZERO / 2), -np.inf, logs)
        return list(map(_factor, logs[shown]))

    rows = sum_table(lines, _contrast(view), cells, "product")
    rows.append(["probability", *(f"{share:.4f}" for share in probabilities[shown])])
    note = ["Every class has a factor of 0, so those with the fewest share the probability."]
    table = indented(aligned([["", *(names[k] for k in shown)], *rows]))
    return table + note * bool(has_zero[probabilities.argmax()])


def _factor(log: float) -> str:
    """Its exponential, which may be beyond what a float can hold."""
    if abs(log) < 700 or log == -np.inf:
        return shown_share(math.exp(log)) if -np.inf < log < 9 and log else f"{math.exp(log):.3g}"
    if abs(log) > 1e9:
        return f"exp({log:.3g})"
    power, digits = divmod(log / math.log(10), 1)
    return f"{10**digits:.3g}e{power:+.0f}"


@working.register
def _(model: Additive, view: View) -> list[Stage]:
    found = all_entries(model.terms, view.table, len(model.intercept))
    for scores, column in zip(found.scores, found.columns.tolist(), strict=True):
        if column != ZEROS and scores.any():  # a density is per unit of the user's own
            scores -= math.log(view.trail.scale(column)[1])
    prior = model.intercept - np.logaddexp.reduce(model.intercept)
    lines = [Line("prior", REST, prior), *entry_lines(view, found)]
    if any(isinstance(term, WordPresences) for term in model.terms):  # how often does not matter
        lines = [
            line._replace(label=view.first_said(line.subject)) if line.subject.word else line
            for line in lines
        ]
    text = [
        "Each class's prior is multiplied by its likelihood of each value, and the products are",
        "scaled to sum to 1:",
        *product_table(model, view, lines),
    ]
    if model.schema.kinds & {Kind.NUMERIC, Kind.DATE}:
        text.append("A number's likelihood is a density.")
    return [terms_stage(model, view, "naive_bayes", text, lines)]


@working.register
def _(model: Linear, view: View) -> list[Stage]:
    found = all_entries(model.terms, view.table, len(model.intercept))
    lines = [Line("baseline", REST, model.intercept), *entry_lines(view, found)]
    names, contrast = class_names(model), _contrast(view)
    probabilities, present = model.predict_proba(view.table)[0], model.intercept > -np.inf
    if model.method == "logistic" and present.sum() == 2 and present[view.answer]:
        rival = int(np.flatnonzero(present & (np.arange(len(names)) != view.answer))[0])

        def cells(scores: Floats) -> list[str]:
            lead = scores[view.answer] - scores[rival]
            return [figure(lead), _factor(lead)]

        heading = f"Each value adds to the log odds of {names[view.answer]} against {names[rival]}:"
        rows = [["", "log odds", "odds"], *sum_table(lines, contrast, cells, "total")]
        rows.append(["probability", "", f"{probabilities[view.answer]:.4f}"])
    else:
        shown = [k for k in shown_classes(probabilities, view.answer) if present[k]]
        times = f"{figure(model.slope)} times " * (model.slope != 1)
        heading = (
            f"The values add up to scores, and the softmax of {times}those gives probabilities:"
        )
        rows = [
            ["", *(names[k] for k in shown)],
            *sum_table(lines, contrast, lambda s: [*map(figure, s[shown] / model.slope)], "score"),
            ["probability", *(f"{share:.4f}" for share in probabilities[shown])],
        ]
    text = [heading, *indented(aligned(rows)), *baseline_notes(view, lines)]
    return [terms_stage(model, view, "linear", text, lines)]


def entry_reasons(
    view: View, n_outputs: int, pulls: Callable[[View], Entries], start: str
) -> Texts:
    """`pulls` gives entries whose scores are each one number: the pull towards the answer.

    `start` is what the scores start from, which is the reason where no value pulls.
    """
    texts = []
    for batch in view.batches(view.width * n_outputs):
        rows, columns, amounts = pulls(batch)
        named = columns != ZEROS
        texts.append(by_columns(batch, rows[named], columns[named], amounts[named]))
    return mainly(np.concatenate(texts), f"the {start}, which no value outweighs")


def leads(view: View, found: Entries) -> Entries:
    every = np.arange(len(found.rows))
    own, other = (found.scores[every, each[found.rows]] for each in (view.answers, view.rivals))
    return found._replace(scores=own - other)


@reasons.register
def _(model: Additive, view: View) -> Texts:
    n_classes = len(model.intercept)

    def pulls(batch: View) -> Entries:
        return leads(batch, all_entries(model.terms, batch.table, n_classes))

    return entry_reasons(
        view, n_classes, pulls, "baseline" if isinstance(model, Linear) else "prior"
    )
