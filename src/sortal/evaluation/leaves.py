"""One tree's ROC curve, from putting its leaves in order."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats, largest
from sortal.base import Learner, adopt, model_of
from sortal.data.spelling import spelled
from sortal.display import aligned, amount, counted, printable, quoted
from sortal.errors import SortalError
from sortal.evaluation.costs import Costs, costs_of
from sortal.evaluation.hull import curve_frame
from sortal.evaluation.points import Outcome, at_point, outcome_lines, ratio_text, rule_text
from sortal.evaluation.results import Result, known
from sortal.metrics.curves import sweep
from sortal.metrics.metric import rarest
from sortal.metrics.operating import Goal, at_threshold, flagging
from sortal.metrics.predictions import Predictions
from sortal.models.decision import Relabelled, cost_matrix
from sortal.models.model import Model, Wrapper
from sortal.models.prepared import Prepared
from sortal.models.resampled import Resampled
from sortal.models.rules import RuleSet
from sortal.models.tree import Tree
from sortal.models.tuned import Tuned

MAX_PRINTED_LEAVES = 100
"""With more, those with most rows are printed."""


class LeafRoc(Result):
    """The outcome of `leaf_roc`. It prints as the leaves in order, and the best labelling.

    Attributes
    ----------
    positive : str
    roc_auc : float
        On the training rows.
    leaves : DataFrame
        The leaves that have rows, by falling `share` of the positive class. Each has its
        `conditions`, `rows`, the `recall` and `false_alarm_rate` of flagging down to it, the cost
        `ratio` above which flagging it pays, and its `answer` in the best labelling.
    curves : DataFrame
        The ROC, precision-recall and lift curves: a row for each distinct share.
    threshold : float
        The least share that is flagged; 2 for none.
    apparent : named tuple
        `recall`, `precision`, `false_alarm_rate`, `flagged` and `cost` per training row.
    model : Learner
        The tree with that labelling. Its probabilities are the leaves' unsmoothed shares.
    """

    def __init__(self, classifier: Learner, goal: Goal) -> None:
        from sortal.rules import tree_rules  # late, since every command imports this module

        schema, rules = classifier.model_.schema, tree_rules(classifier, gaps=False).model_.core
        assert isinstance(rules, RuleSet)
        self._goal, self.positive = goal, schema.class_names[goal.positive]
        leaves = np.flatnonzero(rules.counts.any(axis=1))
        leaves = leaves[np.argsort(-rules.ballots[leaves, goal.positive], kind="stable")]
        counts, shares = rules.counts[leaves], rules.ballots[leaves]
        places, truth = np.nonzero(counts)
        p = Predictions(places, 0 * places, truth, shares[places], truth, counts[places, truth])
        if not (steps := sweep(p, goal.positive)).has_both_sides:
            raise SortalError(
                f"A ROC curve needs training rows of {quoted(self.positive)} and of another class."
            )
        goal.require_met(choice := goal.choose([p]))
        self.roc_auc, self.curves, self.threshold = steps.area, curve_frame(steps), choice.threshold
        self.apparent = Outcome.of(at_threshold(p, goal.positive, self.threshold), goal)
        self.model = adopt(copy(classifier), at_point(classifier.model_, goal, self.threshold))
        premises, hits = [*rules.rules, ()], counts[:, goal.positive]
        alarms = counts.sum(axis=1) - hits
        texts = (" and ".join(c.text(rules.schema) for c in premises[leaf]) for leaf in leaves)
        with np.errstate(divide="ignore"):
            columns = {
                "conditions": [text or "any row" for text in texts],
                "rows": hits + alarms,
                "share": shares[:, goal.positive],
                "recall": hits.cumsum() / hits.sum(),
                "false_alarm_rate": alarms.cumsum() / alarms.sum(),
                "ratio": alarms / hits,
                "answer": schema.class_values[flagging(shares, goal.positive, self.threshold)],
            }
        self.leaves = pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        names = self.leaves.columns[1:-1]
        return {
            "positive": self.positive,
            "roc_auc": self.roc_auc,
            "leaves": [
                {"conditions": text, "answer": spelled(answer)}
                | dict(zip(names, map(known, numbers), strict=True))
                for text, *numbers, answer in self.leaves.itertuples(index=False)
            ],
            "goal": self._goal.wording,
            "threshold": self.threshold,
            "apparent": self.apparent.to_dict(),
        }

    def _blocks(self) -> Iterator[str | list[str]]:
        yield (
            f"The leaves by their share of {quoted(self.positive)}. Flagging each in turn traces "
            f"the ROC curve, of area {self.roc_auc:.3f}. A leaf is worth flagging when a miss "
            "costs more false alarms than its ratio."
        )
        shown = self.leaves.iloc[largest(self.leaves["rows"].to_numpy(), MAX_PRINTED_LEAVES)]
        rows = [["Answer", "rows", "share", "recall", "false_alarm_rate", "ratio"]]
        for _, weight, *shares, ratio, answer in shown.itertuples(index=False):
            cells = amount(weight), *(f"{share:.3f}" for share in shares), ratio_text(ratio)
            rows.append([printable(spelled(answer)), *cells])
        yield aligned(rows, remarks=["Leaf", *shown["conditions"]])
        if n_hidden := len(self.leaves) - len(shown):
            hidden = counted(n_hidden, "smaller leaf", "smaller leaves")
            yield f"Not shown: {hidden}. --json has all."
        yield f"For {self._goal.wording}, {rule_text(self.positive, self.threshold)}."
        yield outcome_lines({"apparent": self.apparent}, {})
        yield "These figures are of the training rows. Expect less on new ones."


def leaf_roc(
    classifier: Learner,
    *,
    positive: object = None,
    costs: Costs | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_false_alarm_rate: float | None = None,
) -> LeafRoc:
    """Order a fitted tree's leaves into its ROC curve, and label them for a goal.

    Ferri, Flach and Hernández-Orallo, "Learning Decision Trees Using the Area Under the ROC Curve"
    (2002): of all ways to label the leaves, those on the convex hull flag a leading part of this
    order. The counts are the tree's own, scaled back to the true class shares after resampling.

    Parameters
    ----------
    classifier : Learner
        A fitted learner whose model is one tree.
    positive, costs, min_recall, min_precision, max_false_alarm_rate
        As for `roc`. The costs are by default any that the model holds.

    Examples
    --------
    >>> import sortal
    >>> X = [["a"]] * 10 + [["b"]] * 10 + [["c"]] * 10
    >>> y = list("yyyyyyyyyn" "yyynnnnnnn" "nnnnnnnnnn")
    >>> tree = sortal.learner("c45").fit(X, y)
    >>> sortal.leaf_roc(tree, costs={("y", "n"): 5}).leaves["answer"].tolist()
    ['y', 'y', 'n']
    """
    model = _counted(model_of(classifier), 1.0)
    matrix = cost_matrix(model.schema, costs) if costs else costs_of(classifier.model_)
    tree = model.core
    assert isinstance(tree, Tree)
    code = rarest(tree.counts[0]) if positive is None else model.schema.class_code(positive)
    goal = Goal(code, matrix, min_recall, min_precision, max_false_alarm_rate)
    return LeafRoc(adopt(copy(classifier), model), goal)


def _counted(model: Model, factors: Floats | float) -> Model:
    """The tree alone deciding, by the shares of its counts times each class's factor."""
    if isinstance(model, Relabelled):
        raise SortalError("This tree counts relabelled rows, not true classes, so it has no ROC.")
    if isinstance(model, Resampled):
        factors = factors * model.before / np.where(model.after > 0, model.after, 1.0)
    if isinstance(model, Wrapper):
        inner = _counted(model.inner, factors)
        return replace(model, inner=inner) if isinstance(model, Prepared | Tuned) else inner
    if not isinstance(model, Tree) or model.terms is not None:
        raise SortalError(
            "This needs a single tree that tests one column at a time. For any other learner, "
            "`sortal roc DATA` finds the curve from held-out rows."
        )
    counts = model.counts * factors
    totals = counts.sum(axis=1, keepdims=True)
    shares = np.divide(counts, totals, out=model.probabilities.copy(), where=totals > 0)
    return replace(model, counts=counts, probabilities=shares)
