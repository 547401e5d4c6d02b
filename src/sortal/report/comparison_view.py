"""A comparison's verdict, scores and models, with the words that a newcomer needs beside them."""

from itertools import takewhile
from typing import Any, NamedTuple

from sortal.display import printable, quoted
from sortal.evaluation.comparison import Comparison
from sortal.evaluation.results import p_text
from sortal.evaluation.study import Study
from sortal.metrics.metric import Metric
from sortal.models.decision import cost_matrix
from sortal.report import score_charts
from sortal.report.answer_view import is_blind
from sortal.report.canvas import Illustration, svg_of
from sortal.report.model_view import model_view, summary_of
from sortal.report.standings import Standing, recommended_first, standings
from sortal.report.tables import Cell, Grid, cost_table

_HEADLINED = "Warning: no learner clearly beats the baseline, which"
"""What the page's heading says already."""
_MEANINGS = {
    "accuracy": "the share of rows that get the right answer",
    "error": "the share of rows that get a wrong answer",
    "balanced_accuracy": "the share of each class that is found, averaged over the classes",
    "g_mean": "the geometric mean of the shares of each class that are found",
    "kappa": "agreement with the truth, from 0 for chance to 1 for no mistakes",
    "matthews_corrcoef": "the correlation of the answers with the truth: 0 for chance, 1 at best",
    "f1_macro": "a blend of precision and recall, averaged over the classes",
    "precision": "the share of the rows that are given that class which truly have it",
    "recall": "the share of that class's rows that are found",
    "specificity": "the share of the other rows that are not given that class",
    "roc_auc": "the chance that a row of a class is ranked above a row of another; a coin gets 0.5",
    "average_precision": "the precision at which that class's rows are reached, most likely first",
    "ks": "the most by which recall exceeds the false-alarm rate, at any threshold",
    "log_loss": "the mean surprise at the true class, which punishes sure mistakes",
    "brier_score": "the mean squared error of the probabilities",
    "pu_score": "recall squared, over the share of rows that are given that class",
    "cost": "what the answers cost on average, by the costs below",
}


class Fact(NamedTuple):
    """A figure at the head of the page."""

    label: str
    value: str
    detail: str


def verdict_parts(comparison: Comparison) -> dict[str, Any]:
    study, verdict, rows = comparison._study, comparison._verdict, standings(comparison)
    main, target = verdict.paragraphs(), study.table.schema.target
    alarms = [text for text in main if text.startswith("Warning: ")]
    lead, *others = [text for text in main if text not in alarms]
    return {
        "target": target or "the class",
        "recommended": comparison.recommended,
        "is_clear": comparison.beats_baseline and verdict.recommended is not verdict.baseline,
        "summary": summary_of(comparison.model),
        "facts": _facts(comparison, rows),
        "lead": lead.removeprefix(f"Recommended: {printable(comparison.recommended)}. "),
        "alarms": [text.replace(_HEADLINED, "The baseline") for text in alarms],
        "paragraphs": others + [text for text in comparison._paragraphs() if text not in main],
        "failed": comparison.failed,
    }


def score_parts(comparison: Comparison) -> dict[str, Any]:
    study, rows = comparison._study, standings(comparison)
    metric, costs, decay = study.metric, None, comparison._robustness
    if study.costs or study.amounts is not None:
        column = quoted(study.cost_column) if study.cost_column else "amount"
        matrix, names = cost_matrix(study.table.schema, study.costs or {}), study.table.schema
        costs = cost_table(names.class_names, matrix, None if study.amounts is None else column)
    figures = [
        Illustration(
            "Each learner's score",
            svg_of(score_charts.scores(comparison), f"Each learner's {metric.title}"),
            "Lines are 95% intervals. The simplest learner that is tied with the best, and within "
            "one standard error (s.e.) of it, is recommended.",
        )
    ]
    if any(row.candidate.size >= 0 and not row.is_baseline for row in rows):
        figures.append(
            Illustration(
                "Score against size",
                svg_of(score_charts.size(comparison), f"{metric.title} against model size"),
                "A model is readable if a person can follow a decision without a computer. Sizes "
                "count what the table says, so compare unlike models loosely.",
            )
        )
    return {
        "method": [*study.heading().split("\n"), _meaning(metric)],
        "figures": figures,
        "scores": _score_table(comparison, rows),
        "effects": _effect_table(comparison),
        "costs": costs,
        "robustness": decay and Grid.of(decay.rows(), "Robustness", decay.caption()),
    }


def model_parts(comparison: Comparison) -> dict[str, Any]:
    """The recommended model and, if that cannot be read, the best that can and is of use."""
    chosen, *rows = recommended_first(comparison)
    useful = takewhile(lambda row: not row.is_baseline, rows)
    readable = (row for row in useful if row.candidate.readable)
    other = None if chosen.candidate.readable else next(readable, None)
    metric, supervision = comparison._study.metric, comparison._study.supervision
    is_hidden = supervision is not None and supervision.hidden_share is not None
    return {
        "model": model_view(comparison.model),
        "fitted_on": "all rows" + ", with the same share of labels hidden" * is_hidden,
        "other": other,
        "other_score": other and f"{metric.title} {metric.show(other.score)}",
        "other_model": other and model_view(comparison.fitted(other.name)),
    }


def _meaning(metric: Metric) -> str:
    name = metric.name.removeprefix("neg_")
    meaning = _MEANINGS.get(name, "a blend of precision and recall for that class, from 0 to 1")
    way = "Lower" if metric.is_loss else "Higher"
    sign = "minus " * (name != metric.name)
    return f"The score is {metric.title}: {sign}{meaning}. {way} is better."


def _interval_text(metric: Metric, row: Standing) -> str:
    if row.interval is None:
        return ""
    low, high = row.interval
    return "no spread" if high - low < 1e-12 else f"{metric.show(low)} to {metric.show(high)}"


def _adds_accuracy(study: Study) -> bool:
    return study.metric.name not in ("accuracy", "error") and not is_blind(study)


def _facts(comparison: Comparison, rows: list[Standing]) -> list[Fact]:
    study, metric = comparison._study, comparison._study.metric
    chosen = next(row for row in rows if row.is_recommended)
    interval = _interval_text(metric, chosen)
    detail = f"95% interval {interval}" if " to " in interval else "on held-out rows"
    facts = [Fact(metric.title, metric.show(chosen.score), detail)]
    if not chosen.is_baseline:
        baseline = metric.show(comparison._verdict.baseline.estimate.score)
        facts.append(Fact("baseline", baseline, "one answer for all rows"))
    if _adds_accuracy(study):
        right = comparison._entries[chosen.name].accuracy
        facts.append(Fact("accuracy", f"{right:.1%}", "on held-out rows"))
    if chosen.candidate.size > 0:
        kind = "a person can follow it" if chosen.candidate.readable else "not readable by hand"
        facts.append(Fact("size", chosen.candidate.size_text, kind))
    return facts


def _score_table(comparison: Comparison, rows: list[Standing]) -> Grid:
    study, verdict = comparison._study, comparison._verdict
    metric, has_accuracy = study.metric, _adds_accuracy(study)
    cells: list[list[Cell]] = []
    for row in rows:
        p, right = verdict.p_values.get(row.name), comparison._entries[row.name].accuracy
        cells.append(
            [
                row.name,
                metric.show(row.score),
                _interval_text(metric, row),
                *[f"{right:.1%}"] * has_accuracy,
                "baseline" if row.is_baseline else row.candidate.size_text,
                "" if p is None else p_text(p),
                row.outcome,
            ]
        )
    heads = ["Learner", metric.name, "95% interval", *["accuracy"] * has_accuracy, "Size", "p", ""]
    note = (
        "★ Recommended. p is how often chance alone would put a learner this far behind the best, "
        "allowing for the number of learners; below 0.05 it is called worse. The test pairs the "
        "same rows, so a learner can be worse though its interval overlaps the best's."
    )
    return Grid(heads, cells, note=note, marked={[r.is_recommended for r in rows].index(True)})


def _effect_table(comparison: Comparison) -> Grid | None:
    show = comparison._study.metric.show
    rows: list[list[Cell]] = [
        [one.name, show(one.estimate.score), show(other.estimate.score), p_text(p), outcome]
        for one, other, p, outcome in comparison._effects
    ]
    heads = ["Learner", "With them", "Without", "p", "Effect"]
    return Grid(heads, rows, caption="What the unlabelled rows did") if rows else None
