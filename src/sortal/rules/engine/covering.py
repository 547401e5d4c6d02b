"""Class-based ordering: a list of rules for each class in turn, from the rarest up."""

from collections.abc import Callable, Sequence

import numpy as np

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.models.rules import Rule, matching
from sortal.rules.working import say_class


def rarest_first(
    table: Table, learn_class: Callable[[Floats, float], Sequence[Rule]]
) -> tuple[list[Rule], list[int]]:
    """Rules for every class but the commonest, and the class of each.

    `learn_class` gets the signed weights of the rows that no earlier rule covers, and the class's
    share of the training weight of the classes that are still to come, itself included.
    """
    totals = table.class_weights()
    order = [int(label) for label in np.argsort(totals, kind="stable") if totals[label]]
    weights = table.weights.copy()
    rules: list[Rule] = []
    classes: list[int] = []
    for place, label in enumerate(order[:-1]):
        say_class(table.schema, label)
        signed = np.where(table.labels == label, weights, -weights)
        for rule in learn_class(signed, float(totals[label] / totals[order[place:]].sum())):
            if not rule:  # it would take every row that is left, which is the default's job
                return rules, classes
            rules.append(rule)
            classes.append(label)
            weights[matching(rule, table, np.flatnonzero(weights > 0))] = 0
    return rules, classes
