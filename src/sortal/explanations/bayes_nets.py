"""The working of a Bayesian network, as a product with a factor for each known value.

By the chain rule, a value's factor is its probability given the class and the values before it.
Where its parents are known and come before it, that is an entry of its table. Elsewhere it is a
ratio of two joint probabilities, in which the gaps are summed out.
"""

from collections.abc import Iterator
from graphlib import TopologicalSorter

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import GAP
from sortal.explanations.additive import (
    Line,
    entry_reasons,
    label_of,
    leads,
    product_table,
    terms_stage,
)
from sortal.explanations.stages import Stage, reasons, working
from sortal.explanations.terms import Entries, stacked
from sortal.explanations.trail import REST
from sortal.explanations.view import Texts, View
from sortal.models.additive import floored_log
from sortal.models.bayes_net import BayesNet, state_codes


def _order(model: BayesNet) -> tuple[list[int], set[int]]:
    """The class's parents, the rest that are not below it, and those that are; and these last."""
    parents, below = model.network.parents, {0}
    ordered = list(TopologicalSorter(dict(enumerate(parents))).static_order())
    for variable in ordered:
        if not below.isdisjoint(parents[variable]):
            below.add(variable)
    ordered.remove(0)
    return sorted(ordered, key=lambda v: (v in below, v not in parents[0])), below


def _by_class(model: BayesNet, logs: Floats, absent: float = 0.0) -> Floats:
    """From rows by the class's states."""
    full = np.full((len(logs), len(model.schema.classes)), absent)
    full[:, model.codes[0]] = logs
    return full


def _factors(model: BayesNet, view: View) -> Iterator[tuple[int, bool, Entries]]:
    """A variable, whether these are entries of its table, and the logs of factors that tell."""
    states, parents = state_codes(view.table, model.columns, model.codes), model.network.parents
    order, below = _order(model)
    known, earlier = states != GAP, np.full_like(states, GAP)

    def entries(variable: int, rows: Ints, logs: Floats) -> Entries:
        return Entries(
            rows, np.full(len(rows), model.columns[variable - 1]), _by_class(model, logs)
        )

    for variable in order:
        # Given these, it says nothing of the class but what its own table says.
        shields = [p for p in parents[variable if variable in below else 0] if p]
        is_shielded = known[shields].all(axis=0) & (variable not in parents[0])
        if 0 in parents[variable] and len(rows := np.flatnonzero(known[variable] & is_shielded)):
            table = np.moveaxis(model.network.tables[variable], parents[variable].index(0), -1)
            picked = table[tuple(states[[*shields, variable]][:, rows])]
            yield variable, True, entries(variable, rows, floored_log(picked))
        rows = np.flatnonzero(known[variable] & ~is_shielded)
        before = model.joint(earlier[:, rows].copy()) if len(rows) else 0
        earlier[variable] = states[variable]
        if len(rows):
            logs = model.joint(earlier[:, rows].copy()) - before
            yield variable, False, entries(variable, rows, logs.T)


@working.register
def _(model: BayesNet, view: View) -> list[Stage]:
    prior = model.joint(np.full((len(model.codes), 1), GAP, np.int32))
    lines = [Line("prior", REST, _by_class(model, prior.T, -np.inf)[0])]
    for variable, is_entry, found in _factors(model, view):
        parents = [model.columns[p - 1] for p in model.network.parents[variable] if p]
        given = ", ".join(map(view.value_text, parents)) if is_entry else "the values above"
        column = int(found.columns[0])
        label = label_of(view, column)
        if given and (is_entry or len(lines) > 1):
            label += f", given {given}"
        lines.append(Line(label, view.trail.subject(column), found.scores[0]))
    text = [
        "Each class's prior is multiplied by the network's probability of each value, with gaps",
        "summed out, and the products are scaled to sum to 1:",
        *product_table(model, view, lines),
    ]
    if len(lines) <= len(view.table.schema.columns):
        text.append(
            "A gap is not shown, nor is a value that the network finds as likely in any class."
        )
    return [terms_stage(model, view, "bayes_net", text, lines)]


@reasons.register
def _(model: BayesNet, view: View) -> Texts:
    n_classes = len(model.schema.classes)

    def pulls(batch: View) -> Entries:
        return leads(batch, stacked((found for _, _, found in _factors(model, batch)), n_classes))

    return entry_reasons(view, n_classes, pulls, "prior")
