"""What the learners that are built on another learner share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Capabilities, Learner
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.folds.inner import held_out_weights
from sortal.foreign import as_learner
from sortal.models.decision import cost_matrix
from sortal.models.model import Model
from sortal.parallel import checkpoint
from sortal.parameters import NONE, instance, one_of, whole
from sortal.tracing import tracing
from sortal.trees import C45Classifier

N_FOLDS = whole(2, 1000)
COSTS = instance(Mapping, "a dict such as {('bad', 'good'): 5}") | one_of("balanced") | NONE


class MetaLearner(Learner):
    """Takes every kind of column as it is, and leaves the preparing to an inner learner.

    One that hands on unlabelled rows says so by overriding `_core_learner`.
    """

    capabilities = Capabilities(kinds=frozenset(Kind))

    estimator: Any

    def _default_inner(self) -> Learner:
        return C45Classifier()

    def _inner(self) -> Learner:
        return self._default_inner() if self.estimator is None else as_learner(self.estimator)


def learn_quietly(learner: Learner, table: Table) -> Model:
    """One of many fits, whose working is left out of a trace."""
    checkpoint()
    with tracing(None):
        return learner.learn(table)


def scoring_folds(table: Table, truth: Table, n_folds: int, random_state: Any) -> list[Floats]:
    """The weights held out by each fold that has rows to score, and leaves a label to learn from.

    `truth` is the same rows, with the labels that they are scored by.
    """
    dealt = (held * (truth.labels >= 0) for held in held_out_weights(truth, n_folds, random_state))
    return [
        held for held in dealt if held.any() and (held < table.weights)[table.labels >= 0].any()
    ]


def training_costs(table: Table, costs: Any) -> Floats:
    """As true by predicted classes. Balanced costs put as much at stake in each class."""
    if not isinstance(costs, str):
        return cost_matrix(table.schema, costs or {})
    weights = table.class_weights()
    rarity = weights.max() / np.where(weights > 0, weights, weights.max())
    return np.asarray(rarity[:, None] * (1 - np.eye(table.n_classes)))
