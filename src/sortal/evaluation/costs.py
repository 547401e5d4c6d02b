"""Putting a user's costs around a model, and finding the amounts that scale them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.frames import Numbers
from sortal.display import quoted
from sortal.errors import SortalError, notice
from sortal.evaluation.keys import column_of, typed
from sortal.models.decision import Decision, Threshold, cost_matrix, decides_alone, decision_of
from sortal.models.model import Model

Costs: TypeAlias = Mapping[tuple[Any, Any], float]

_AnyLearner = TypeVar("_AnyLearner", bound=Learner)


def with_costs(model: Model, costs: Costs | None, column: str | None = None) -> Model:
    """The model deciding by these costs, in place of any that it had. With none, as it is.

    `column` names the amounts that scale them. Whichever of the two is not given stays as it was.
    """
    if not costs and column is None:
        return model
    had = costs_of(model)
    matrix = had if had is not None and not costs else cost_matrix(model.schema, costs or {})
    column = column or cost_column_of(model)
    inner = model.inner if isinstance(model, Decision) else model
    if had is not None and np.array_equal(had, matrix):
        if isinstance(model, Decision):
            return replace(model, inner=inner.for_costs(), column=column)
    elif isinstance(inner, Threshold):
        if costs:
            notice("The costs take the place of the model's saved threshold.")
            inner = inner.inner
    elif decides_alone(inner) and had is not None:
        notice(
            "This model learned its answers under other costs, and keeps them. "
            "Train it again for these costs to change them."
        )
    return Decision(model.schema, inner.for_costs(), matrix, column)


def costs_of(model: Model) -> Floats | None:
    return None if (decision := decision_of(model)) is None else decision.costs


def cost_column_of(model: Model) -> str | None:
    return None if (decision := decision_of(model)) is None else decision.column


def expected_costs(model: Model, probabilities: Floats) -> Floats:
    """What each of the model's answers costs on average, by its own probabilities."""
    if (costs := costs_of(model)) is None:
        costs = cost_matrix(model.schema, {})
    return np.asarray(np.einsum("ij,ij->i", probabilities, costs.T[model.decide(probabilities)]))


def told_costs(learner: _AnyLearner, costs: Costs | None) -> _AnyLearner:
    """The learner with these as each `costs` parameter that it leaves open, at any depth."""
    if not costs:
        return learner
    # Imported late, so that `sortal predict` does not wait for learners that it never uses.
    from sortal.decisions import CostSensitiveClassifier, MetaCostClassifier
    from sortal.multiclass.coded import CodedLearner
    from sortal.tuning import TunedClassifier

    nested = {"": learner} | {f"{path}__": v for path, v in learner.get_params().items()}
    # The members of a code have classes of their own, which the costs do not name.
    recoded = tuple(path for path, v in nested.items() if isinstance(v, CodedLearner))
    paths = [
        f"{path}costs"
        for path, v in nested.items()
        if isinstance(v, CostSensitiveClassifier | MetaCostClassifier)
        and v.costs is None
        and not path.startswith(recoded)
    ]
    # Inside another learner that uses the costs, a tuner would count them twice.
    if isinstance(learner, TunedClassifier) and learner.costs is None:
        paths.append("costs")
    if not paths:
        return learner
    told: _AnyLearner = clone(learner).set_params(**dict.fromkeys(paths, costs))
    return told


def amounts_of(X: Any, cost_column: Any, n_rows: int) -> tuple[Floats | None, str | None]:
    """Each row's factor on its costs, from a column's name or its values; and any name."""
    if cost_column is None:
        return None, None
    values = column_of(X, cost_column) if isinstance(cost_column, str) else cost_column
    name = cost_column if isinstance(cost_column, str) else getattr(values, "name", None)
    name = name if isinstance(name, str) and name else None
    about = "cost_column" if name is None else f"the cost column {quoted(name)}"
    column = typed("cost_column", values, n_rows)
    if not isinstance(column, Numbers) or column.are_dates:
        raise SortalError(f"The values of {about} are not numbers. Give an amount for each row.")
    if len(wrong := np.flatnonzero(~((column.values >= 0) & (column.values <= 1e30)))):
        value = column.values[wrong[0]]
        raise SortalError(
            f"Row {wrong[0] + 1} of {about} is {'missing' if pd.isna(value) else f'{value:g}'}. "
            "It multiplies the row's costs, so it must be a number from 0 to 1e30."
        )
    return column.values, name
