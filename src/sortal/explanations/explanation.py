"""`sortal.explain`, and what it returns."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from sortal.arrays import Floats
from sortal.base import Learner, model_of, row_table
from sortal.data.encoding import encode
from sortal.data.schema import Schema
from sortal.data.spelling import Matcher, spelled
from sortal.data.table import Table
from sortal.display import printable, quoted
from sortal.errors import SortalError, suggestion
from sortal.explanations.decisions import decision_stages
from sortal.explanations.flips import Flip, flip_of
from sortal.explanations.phrases import (
    class_names,
    shares_text,
)
from sortal.explanations.reasons import short_reasons
from sortal.explanations.stages import working
from sortal.explanations.view import View
from sortal.models.model import Model


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why one row got its answer. It prints as text.

    Attributes
    ----------
    row : int
        The row's number among those given, from 1.
    prediction
        Its class, as `predict` gives it.
    probabilities : dict
        Its probability of each class, as `predict_proba` gives them.
    reason : str
        One line, as `sortal predict --reason` writes it.
    contributions : dict
        What each column or word adds towards the answer, largest first. Empty for trees, rules and
        neighbours.
    approximate : bool
        Whether the contributions were estimated by asking the model, and are not its arithmetic.
    flip : Flip or None
        For trees and rules, the smallest change that gets another answer, if there is one.
    """

    row: int
    prediction: Any
    probabilities: dict[Any, float]
    reason: str
    contributions: dict[str, float]
    approximate: bool
    flip: Flip | None
    _text: str = field(kw_only=True)
    _record: dict[str, Any] = field(kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        """The object that `sortal explain --json` prints."""
        return copy.deepcopy(self._record)

    def __repr__(self) -> str:
        return self._text

    def __iter__(self) -> Iterator["Explanation"]:
        """Itself alone, so that one loop serves any number of rows."""
        yield self


class Explanations(list[Explanation]):
    """Those of several rows, which print one after another."""

    def __repr__(self) -> str:
        return "\n\n".join(f"Row {each.row:,}. {each}" for each in self)


def explain(
    classifier: Learner, X: Any, *, fixed: str | int | Iterable[str | int] | None = ()
) -> Explanation | Explanations:
    """Why a fitted classifier answers as it does, from its model's own arithmetic.

    Parameters
    ----------
    classifier : one of Sortal's learners, fitted
    X : DataFrame, array, sparse matrix, Series, dict or list
        Rows as `predict` takes them, or one row: by name, or its values in order.
    fixed : str or list of str, optional
        Columns that the change to another answer must leave as they are. If they have no names,
        their positions from 0.

    Returns
    -------
    Explanation, or a list of them if X has several rows

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:weather_numeric")
    >>> why = sortal.explain(sortal.learner("c45").fit(X, y), X.iloc[[0]], fixed="outlook")
    >>> why.prediction, why.reason, why.flip.changes
    ('no', 'outlook = sunny and humidity > 75', {'humidity': 75})
    """
    model = model_of(classifier)
    names: Any = () if fixed is None else fixed if is_list_like(fixed) else [fixed]
    held = fixed_columns(model.schema, names)
    if isinstance(X, pd.Series):
        X = X.to_dict() if model.schema.named else X.to_numpy()
    elif isinstance(X, list | tuple) and X and not is_list_like(X[0]):
        X = [X]
    if isinstance(X, Mapping):
        table = row_table(model.schema, X)
    else:
        is_row = isinstance(X, np.ndarray) and X.ndim == 1
        table = encode(model.schema, X[None] if is_row else X, type(classifier).__name__)
    found = explanations(model, table, range(1, len(table) + 1), held)
    return found[0] if len(found) == 1 else found


def fixed_columns(schema: Schema, names: Iterable[object]) -> frozenset[int]:
    """By name; or, for a model whose columns have none, by position from 0 as NumPy has it."""
    find, found = Matcher(schema.names).find, set()
    for name in names:
        text = f"x{name}" if isinstance(name, Integral) and not schema.named else spelled(name)
        if (index := find(text)) is None:
            hint = suggestion(text, schema.names)
            raise SortalError(f"The model has no column {quoted(name)} to keep fixed. {hint}")
        found.add(index)
    return frozenset(found)


def explanations(
    model: Model, table: Table, numbers: Iterable[int], fixed: frozenset[int]
) -> Explanations:
    probabilities = model.predict_proba(table)
    view, reasons = View.of(model, table, probabilities), short_reasons(model, table, probabilities)
    return Explanations(
        _explanation(
            model, view.take(np.array([at])), probabilities[at], number, reasons[at], fixed
        )
        for at, number in enumerate(numbers)
    )


def _explanation(
    model: Model, view: View, shares: Floats, number: int, reason: str, fixed: frozenset[int]
) -> Explanation:
    schema, classes = model.schema, model.schema.class_values.tolist()
    stages = [*working(model, view), *decision_stages(model, view)]
    found = next((each.contributions for each in stages[::-1] if each.contributions), None)
    amounts = {view.trail.name(s): amount for s, amount in found.amounts.items()} if found else {}
    flip, flip_lines = flip_of(model, view, fixed)
    answer = class_names(model)[view.answer]
    subject = f"{printable(schema.target)} =" if schema.target else "The answer is"
    heading = f"{subject} {answer} (probabilities: {shares_text(model, shares, view.answer)})"
    blocks = [[heading], *(each.lines for each in stages), flip_lines]
    record = {
        "row": number,
        "prediction": schema.class_names[view.answer],
        "probabilities": dict(zip(schema.class_names, shares.tolist(), strict=True)),
        "reason": reason,
        "steps": [each.facts for each in stages],
        "contributions": found
        and {
            "to": found.measure,
            "baseline": found.baseline,
            "approximate": found.approximate,
            "columns": amounts,
        },
        "flip": flip
        and {
            "changes": flip.changes,
            "prediction": spelled(flip.prediction),
            "probabilities": {spelled(k): share for k, share in flip.probabilities.items()},
            "smallest": flip.smallest,
        },
    }
    return Explanation(
        number,
        classes[view.answer],
        dict(zip(classes, shares.tolist(), strict=True)),
        reason,
        amounts,
        found is not None and found.approximate,
        flip,
        _text="\n\n".join("\n".join(block) for block in blocks if block),
        _record=record,
    )
