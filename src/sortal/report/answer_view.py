"""What a comparison's learners said of held-out rows, for a page: curves and mistakes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sortal.display import counted
from sortal.evaluation.comparison import Comparison
from sortal.evaluation.points import ratio_text
from sortal.evaluation.study import Study
from sortal.metrics.curves import average_precision
from sortal.report import answer_charts
from sortal.report.canvas import Chart, Illustration, svg_of
from sortal.report.evidence import Evidence
from sortal.report.standings import recommended_first
from sortal.report.tables import Cell, Confusion, Grid, confusion_table, left_out

_MAX_MATRICES = 10


def answer_parts(comparison: Comparison) -> dict[str, Any]:
    """Curves and confusion matrices, all of held-out rows."""
    study, evidence = comparison._study, Evidence.of(comparison)
    ranked = recommended_first(comparison)
    names = [row.name for row in ranked if row.is_recommended or not row.is_baseline]
    matrices: dict[str, Confusion | Grid] = {
        name: confusion_table(comparison._entries[name].held_out, evidence.classes)
        for name in names[:_MAX_MATRICES]
    }
    blind = is_blind(study)
    return {
        "curves": _curves(evidence, blind) if evidence.has_both_sides else [],
        "about_curves": _about_curves(evidence, study),
        "ranking": _ranking_table(evidence, blind) if evidence.has_both_sides else None,
        "matrices": matrices,
        "about_matrices": _about_matrices(comparison),
        "more_matrices": left_out(len(names), "learner", most=_MAX_MATRICES),
        "is_blind": blind,
    }


def is_blind(study: Study) -> bool:
    """Whether the rows that are scored as negative are really unlabelled."""
    lacks_negatives = study.supervision is not None and study.supervision.lacks_negatives
    return study.metric.name == "pu_score" or (lacks_negatives and study.test is None)


def _about_curves(evidence: Evidence, study: Study) -> str:
    if not evidence.has_both_sides:
        return f"There are no curves: they need test rows of {evidence.title} and of another class."
    sentences = [f"Each learner gives a row a probability of being {evidence.title}."]
    if not evidence.has_positive:
        sentences = [
            f"A curve is about one class against the rest. These are for {evidence.title}, which "
            f"is in the most of {evidence.leader}'s mistakes. Name a positive class to "
            "see another."
        ]
    sentences.append(
        "A lower threshold on its probability finds more such rows, and raises more false alarms."
    )
    if study.n_splits > 1:
        sentences.append("All held-out rows are pooled, so areas can differ a little from a score.")
    if is_blind(study):
        sentences.append(
            "Unlabelled rows count as false alarms here, though some are positive. Precision and "
            "calibration cannot be measured."
        )
    return " ".join(sentences)


def _curves(evidence: Evidence, blind: bool) -> list[Illustration]:
    def figure(title: str, chart: Callable[[Evidence], Chart], caption: str) -> Illustration:
        return Illustration(title, svg_of(chart(evidence), f"{title} of each learner"), caption)

    star = f"The star marks the answers that {evidence.leader} gives."
    hull = "The hull is the best that any of the learners can do, with some threshold."
    figures = [figure("ROC", answer_charts.roc, f"Up and to the left is better. {hull} {star}")]
    if blind:
        return figures
    precision = "Precision is the share of flagged rows that are right. Higher is better."
    trust = (
        "On the diagonal, a probability can be taken at its word. Rows are grouped by tenths, and "
        f"the upright lines are 95% intervals for {evidence.leader}."
    )
    trust += " This one is of all classes." * (not evidence.has_positive)
    return [
        *figures,
        figure("Precision and recall", answer_charts.precision_recall, precision),
        figure("Calibration", answer_charts.calibration, trust),
    ]


def _ranking_table(evidence: Evidence, blind: bool) -> Grid:
    rows: list[list[Cell]] = []
    for name, steps in sorted(evidence.sweeps.items(), key=lambda pair: -pair[1].area):
        precision = f"{average_precision(evidence.answers[name], evidence.positive):.3f}"
        ranges = ", ".join(
            _range_text(*ends).replace(" ", "\xa0") for ends in evidence.hull.best_ranges(name)
        )
        rows.append([name, f"{steps.area:.3f}", *[precision] * (not blind), ranges or "never"])
    heads = ["Learner", "ROC area", *["Average precision"] * (not blind), "On the hull"]
    note = (
        f"A learner is on the hull where a missed {evidence.title} costs that many false alarms: "
        "there, with the right threshold, none is cheaper."
    )
    return Grid(heads, rows, caption=f"Ranking {evidence.title}", note=note)


def _range_text(low: float, high: float) -> str:
    if math.isinf(high):
        return f"over {ratio_text(low)}" if low else "always"
    return f"{ratio_text(low)} to {ratio_text(high)}" if low else f"under {ratio_text(high)}"


def _about_matrices(comparison: Comparison) -> str:
    study, p = comparison._study, comparison._entries[comparison.recommended].held_out
    n_rows, noun = len(np.unique(p.rows)), "test row" if study.test is not None else "held-out row"
    sentences = [f"The answers for {counted(n_rows, noun)}, by their true class."]
    if len(p) > n_rows:
        sentences.append(f"Rows were tested more than once, and all {len(p):,} tests are counted.")
    if (p.weights != 1).any():
        sentences.append("Each row counts as its weight.")
    if study.plan.is_bootstrap:
        sentences.append("These are out-of-bag answers alone, which the .632 score is not.")
    sentences.append("Recall is the share of a class that is found.")
    if not is_blind(study):
        sentences.append("Precision is the share of an answer that is right.")
    return " ".join(sentences)
