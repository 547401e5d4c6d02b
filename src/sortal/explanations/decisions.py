"""How a row's probabilities became its answer, if not by taking the likeliest class."""

from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.display import aligned, exact, quoted
from sortal.explanations.phrases import NEGLIGIBLE, class_names, indented, shown_classes
from sortal.explanations.stages import Stage, by_class, stage
from sortal.explanations.view import View
from sortal.models.decision import Decision, Threshold, decider
from sortal.models.model import Model

_MOST_TERMS = 3


def decision_stages(model: Model, view: View) -> list[Stage]:
    """Only the outermost costs or threshold decide, so this is asked of the whole model alone."""
    probabilities, rule = model.predict_proba(view.table)[0], decider(model)
    if isinstance(rule, Decision):
        lines = _cost_lines(rule, probabilities, view.answer)
        expected = by_class(model, probabilities @ rule.costs)
        return [stage(model, view, "costs", lines, expected_costs=expected)]
    if isinstance(rule, Threshold):
        name, share = class_names(model)[rule.positive], probabilities[rule.positive]
        verb = "reaches" if view.answer == rule.positive else "is below"
        test = f"{verb} its threshold of {exact(rule.threshold)}"
        line = f"The probability of {name}, {share:.4f}, {test}."
        facts: dict[str, Any] = {"class": model.schema.class_names[rule.positive]}
        return [stage(model, view, "threshold", [line], **facts, threshold=rule.threshold)]
    if (probabilities == probabilities[view.answer]).sum() > 1:
        return [stage(model, view, "tie", ["A tie goes to the first of the classes."])]
    return []


def _cost_lines(rule: Decision, probabilities: Floats, answer: int) -> list[str]:
    names, expected = class_names(rule), probabilities @ rule.costs
    rows = [["answer", "expected cost", "cost * probability of each true class"]]
    for label in shown_classes(-expected, answer):
        costs = rule.costs[:, label]
        parts = np.abs(probabilities * costs)
        main = [k for k in np.argsort(-parts, kind="stable") if parts[k] >= NEGLIGIBLE]
        terms = [f"{exact(costs[k])} * {probabilities[k]:.4f} ({names[k]})" for k in main]
        terms[_MOST_TERMS:] = ["..."] * (len(terms) > _MOST_TERMS)
        rows.append([names[label], f"{expected[label]:,.4f}", " + ".join(terms)])
    lines = ["The answer is the class of least expected cost:", *indented(aligned(rows, 3))]
    if rule.column is not None:
        lines.append(f"The row's {quoted(rule.column)} multiplies all of these alike.")
    return lines


def overruler(model: Model) -> str:
    """What gives a class that is not the likeliest."""
    return "the threshold" if isinstance(decider(model), Threshold) else "costs"
