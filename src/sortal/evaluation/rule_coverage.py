"""How each rule of a model does on labelled rows."""

from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats, largest
from sortal.data.spelling import spelled
from sortal.display import aligned, amount, counted, printable
from sortal.evaluation.results import known
from sortal.evaluation.sample import Sample
from sortal.models.answers import rule_probabilities
from sortal.models.model import Model
from sortal.models.nearest_rule import NearestRule
from sortal.models.prepared import core_table
from sortal.models.rules import RuleSet

MAX_PRINTED_RULES = 100
"""With more, those that reach most rows are printed."""


def rule_totals(model: Model, sample: Sample) -> Floats | None:
    """The weight that reaches each rule, and that it gets right. None unless there are rules."""
    rules, table = model.core, sample.table
    if not isinstance(rules, RuleSet | NearestRule) or not rules.size:
        return None
    classes = model.decide(rule_probabilities(model, rules))
    table = core_table(model, table).relabelled(sample.truth)
    reached = [(table.weights[rows], table.labels[rows]) for rows in rules.reached(table)]
    rows = np.array([weights.sum() for weights, _ in reached])
    right = np.array([w[truth == c].sum() for (w, truth), c in zip(reached, classes, strict=True)])
    return np.array([rows, right])


def coverage_frame(model: Model, totals: Floats | None, weight: float) -> pd.DataFrame | None:
    """A row for each rule, and last for any default."""
    if totals is None or not isinstance(rules := model.core, RuleSet | NearestRule):
        return None
    (rows, right), classes = totals, model.decide(rule_probabilities(model, rules))
    trained_right = rules.counts[np.arange(len(classes)), classes]
    with np.errstate(invalid="ignore"):
        columns = {
            "class": model.schema.class_values[classes],
            "rows": rows,
            "coverage": rows / weight,
            "accuracy": right / rows,
            "training_accuracy": trained_right / rules.counts.sum(axis=1),
        }
    names = [*range(1, rules.size + 1), "default"][: len(classes)]
    return pd.DataFrame(columns, pd.Index(names, name="rule"))


def coverage_records(by_rule: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, where the default's number is null."""
    return [
        {"rule": None if rule == "default" else rule, "class": spelled(label)}
        | dict(zip(by_rule.columns[1:], map(known, numbers), strict=True))
        for rule, label, *numbers in by_rule.itertuples()
    ]


def coverage_lines(by_rule: pd.DataFrame, noun: str) -> list[str]:
    sizes = by_rule["rows"].drop("default", errors="ignore").to_numpy()
    busiest = largest(sizes, MAX_PRINTED_RULES)
    shown = [*busiest, *range(len(sizes), len(by_rule))]
    rows = [["Rule", "class", f"{noun}s", "coverage", "accuracy", "in training"]]
    for rule, label, weight, *shares in by_rule.iloc[shown].itertuples():
        percentages = ("-" if np.isnan(share) else f"{share:.1%}" for share in shares)
        rows.append([str(rule), printable(spelled(label)), amount(weight), *percentages])
    lines = aligned(rows, left=2)
    if n_hidden := len(sizes) - len(busiest):
        lines.append(f"Not shown: {counted(n_hidden, 'rule')} with fewer {noun}s. --json has all.")
    return lines
