"""A fitted model for a page: a tree that folds, tables of rules, or else its text."""

import inspect
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from sortal.arrays import Floats
from sortal.base import Learner, model_of
from sortal.catalog import catalogue_name
from sortal.display import quoted
from sortal.metrics.metric import rarest
from sortal.models.answers import with_core
from sortal.models.card import Card
from sortal.models.decision import Decision
from sortal.models.distilled import distilled_in
from sortal.models.model import Model, Wrapper
from sortal.models.nearest_rule import NearestRule
from sortal.models.pn_rules import PNRules
from sortal.models.rules import RuleSet
from sortal.models.scorecard import Scorecard
from sortal.models.tree import Tree
from sortal.models.tree_text import gap_rule
from sortal.report import rule_tables
from sortal.report.markup import clipped, render
from sortal.report.outline import Line, outline
from sortal.report.tables import Bar, Grid, cost_table, left_out

MAX_TREE_LINES, MAX_TREE_DEPTH = 500, 24
MAX_TEXT_LINES = 400
_OPEN_LINES = 32
_MAIN_COLUMNS = 12
_PLACE = "\0"


class Paragraph(NamedTuple):
    text: str
    is_prose: bool
    """Otherwise its spaces and line breaks matter."""


class TreeView(NamedTuple):
    lines: list[Line]
    names: tuple[str, ...]
    focus: int | None
    """Of two classes, the one whose share every bar shows."""
    gap_rule: str
    open_lines: int = _OPEN_LINES

    @property
    def is_cut(self) -> bool:
        return any(line.remark.endswith("not drawn") for line in self.lines)

    def share(self, line: Line) -> float:
        """What the line's bar shows."""
        part = max(line.counts) if self.focus is None else line.counts[self.focus]
        return part / (sum(line.counts) or 1)


@dataclass(frozen=True, eq=False)
class _Placeholder(Wrapper):
    """Marks a model's place in what its wrappers print, and notes the costs that they hand it."""

    inner: Model
    handed: list[Floats | None] = field(default_factory=list)

    def describe(self, costs: Floats | None = None) -> str:
        self.handed.append(costs)
        return f"\n\n{_PLACE}\n\n"

    @property
    def core(self) -> Model:
        return self

    @property
    def readable(self) -> bool:
        # A calibration warns that a readable model's classes are not the final ones. Ours are.
        return isinstance(self.inner, Card)


def model_view(classifier: Learner) -> Markup:
    model = model_of(classifier)
    core, place = model.core, _Placeholder(model.core.schema, model.core)
    around, costs = with_core(model, place), None
    if isinstance(around, Decision):  # its costs get a table
        column = None if around.column is None else quoted(around.column)
        costs = cost_table(model.schema.class_names, around.costs, column)
        text = around.inner.describe(None if around.only_measures else around.costs)
    else:
        text = around.describe()
    before, _, after = text.partition(_PLACE)
    handed = place.handed[-1] if place.handed else None
    grids = _grids(model, handed)
    own = "" if grids or isinstance(core, Tree) else core.describe(handed)
    return render(
        "model.html",
        before=_paragraphs(before),
        tree=_tree(model, core) if isinstance(core, Tree) else None,
        grids=grids,
        text=_paragraphs(core.scale_text() if isinstance(core, Scorecard) else own),
        is_long=own.count("\n") > _OPEN_LINES,
        after=_paragraphs(after),
        costs=costs,
        decides=isinstance(model, Decision) and not model.only_measures,
        imitates=distilled_in(model) is not None,
        importances=_importances(model),
    )


def summary_of(learner: Learner) -> str:
    """What kind of learner it is, for a reader who does not know its name."""
    if catalogue_name(learner) is None:
        return ""
    return " ".join((inspect.getdoc(learner) or "").partition("\n\n")[0].replace("`", "").split())


def _grids(model: Model, costs: Floats | None) -> list[Grid]:
    match core := model.core:
        case RuleSet():
            return list(rule_tables.rule_set(model, core))
        case NearestRule():
            return list(rule_tables.nearest_rule(model, core))
        case PNRules():
            return list(rule_tables.pn_rules(model, core))
        case Scorecard():
            return list(rule_tables.scorecard(core, costs))
        case Card():
            return list(rule_tables.card(core, costs))
    return []


def _tree(model: Model, tree: Tree) -> TreeView:
    names, lines = model.schema.class_names, outline(model, MAX_TREE_LINES, MAX_TREE_DEPTH)
    focus = rarest(tree.counts[0]) if len(names) == 2 else None
    return TreeView(lines, names, focus, gap_rule(tree))


def _importances(model: Model) -> Grid | None:
    if (importances := model.importances()) is None or not (importances > 0).any():
        return None
    shares = importances.clip(0) / importances.clip(0).sum()
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    columns, top = model.schema.columns, shares.max()
    notes = [left_out(len(order), "column", most=_MAIN_COLUMNS)]
    if isinstance(tree := model.core, Tree) and (tree.n_tests > 1).any():
        notes.append("A column also counts where it can stand in for a missing one.")
    return Grid(
        ["Column", "Importance"],
        [
            [columns[i].title, Bar(shares[i] / top, f"{shares[i]:.1%}")]
            for i in order[:_MAIN_COLUMNS]
        ],
        caption="The columns that it relies on",
        note=" ".join(notes).strip(),
    )


def _paragraphs(text: str) -> list[Paragraph]:
    """Sentences are set free to wrap. All else between them stays as it is printed."""
    found: list[Paragraph] = []
    for part in filter(str.strip, _bounded(text).strip("\n").split("\n\n")):
        if part.endswith(".") and "  " not in part:
            found.append(Paragraph(part.replace("\n", " ").strip(), True))
        else:
            earlier = f"{found.pop().text}\n\n" if found and not found[-1].is_prose else ""
            found.append(Paragraph(earlier + part, False))
    return found


def _bounded(text: str) -> str:
    """Its start and its last lines, which sum a model up."""
    lines = text.split("\n")
    if len(lines) > MAX_TEXT_LINES:
        cut = left_out(len(lines), "line", most=MAX_TEXT_LINES)
        middle = ["", f"[{cut} sortal show prints them all.]", ""]
        lines = [*lines[: MAX_TEXT_LINES - 10], *middle, *lines[-10:]]
    return "\n".join(map(clipped, lines))
