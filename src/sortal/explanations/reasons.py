"""A line for each of many rows, on why it got its answer."""

import numpy as np

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.explanations.decisions import overruler
from sortal.explanations.phrases import (
    class_names,
)
from sortal.explanations.stages import reasons
from sortal.explanations.view import View
from sortal.models.model import Model


def short_reasons(model: Model, table: Table, probabilities: Floats | None = None) -> list[str]:
    """One printable line a row, whatever rows are beside it. Give `probabilities` if known."""
    if not len(table):
        return []
    probabilities = model.predict_proba(table) if probabilities is None else probabilities
    view = View.of(model, table, probabilities)
    texts, every = reasons(model, view), np.arange(len(table))
    overruled = np.flatnonzero(
        probabilities[every, view.answers] < probabilities[every, view.rivals]
    )
    cause = overruler(model)
    endings = [f"; by {cause}, though {name} is likelier" for name in class_names(model)]
    texts[overruled] += np.array(endings, object)[view.rivals[overruled]]
    return list(texts.tolist())
