"""How much each training row counts: equal rows as one, and the weights of classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.folds.inner import row_hashes
from sortal.parameters import NONE, Allowed, above, one_of

ClassWeight: TypeAlias = str | Mapping[Any, float] | None
CLASS_WEIGHT = (
    one_of("balanced")
    | Allowed(
        "a dict of numbers above 0 by class",
        lambda v: isinstance(v, Mapping) and all(map(above(0, 1e30).accepts, v.values())),
    )
    | NONE
)


def merged(table: Table) -> Table:
    """Equal rows as one with their summed weight, by class and then in an order set by content.

    A solver that is given these does not depend on the order of the rows, and answers for weight 2
    exactly as for a repeated row. Rows are equal if their 64-bit hashes are.
    """
    hashes = row_hashes(table, 0)
    order = np.argsort(hashes)
    narrow = table.labels[order].astype(np.min_scalar_type(table.n_classes))  # sorts by radix
    order = order[np.argsort(narrow, kind="stable")]
    hashes, labels = hashes[order], table.labels[order]
    is_new = (hashes[1:] != hashes[:-1]) | (labels[1:] != labels[:-1])
    starts = np.flatnonzero(np.append(True, is_new))
    return replace(table.take(order[starts]), weights=np.add.reduceat(table.weights[order], starts))


def class_factors(table: Table, class_weight: ClassWeight) -> Floats:
    """For each row, what scikit-learn's `class_weight` multiplies its weight by."""
    factors = np.ones(table.n_classes)
    if isinstance(class_weight, Mapping):
        for label, factor in class_weight.items():
            factors[table.schema.class_code(label)] = factor
    elif class_weight == "balanced":
        totals = table.class_weights()
        factors[totals > 0] = totals[totals > 0].mean() / totals[totals > 0]
    return np.asarray(factors[table.labels])
