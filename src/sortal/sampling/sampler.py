"""What the resampling learners share."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from sortal.base import Capabilities
from sortal.data.encoding import training_table
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.display import counted
from sortal.errors import notice
from sortal.models.decision import Decision, decision_of
from sortal.models.model import Model
from sortal.models.resampled import Resampled
from sortal.parameters import CLASSIFIER, FLAG, NONE, SEED
from sortal.sampling.amounts import require_room
from sortal.sampling.restoring import restored
from sortal.wrapping import MetaLearner

ALLOWED = {"estimator": CLASSIFIER | NONE, "correct": FLAG | NONE, "random_state": SEED}


class Sampler(MetaLearner):
    """Changes which rows an inner learner is trained on. Rows to predict are never touched."""

    capabilities = Capabilities(
        kinds=frozenset(Kind),
        misses_cases="once classes are even, a row of gaps has no commonest one",
    )
    _method: ClassVar[str]

    correct: bool | None
    random_state: Any

    @abstractmethod
    def _resample(self, table: Table, random: np.random.RandomState) -> Table:
        """The rows to train on. Each has the position of the row that it came from."""

    def _learn(self, table: Table) -> Model:
        rows = self._resample(table, check_random_state(self.random_state))
        inner = self._inner().learn(rows)
        correct = None if self.correct is None else bool(self.correct)
        weights = table.class_weights(), rows.class_weights()
        model = Resampled(
            table.schema, inner.for_costs() if correct else inner, self._method, *weights, correct
        )
        if decision := decision_of(inner):  # its costs are meant for the true class shares
            return Decision(table.schema, model.for_costs(), decision.costs)
        return model

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The resampled rows themselves, as imbalanced-learn's samplers give them.

        Samplers that are nested in this one resample in turn. No model is fitted.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or list of rows
        y : array-like

        Returns
        -------
        X, y
            In containers like those given: the rows that are kept, in their order, and then the
            new ones. A pandas index is numbered afresh.
        """
        given = training_table(X, y)
        if blank := int((given.labels < 0).sum()):
            notice(f"Set aside {counted(blank, 'row')} with no label.")
        table, sampler = given.training_rows(), self
        while isinstance(sampler, Sampler):
            sampler._check_parameters()
            table = _row_by_case(sampler._resample(table, check_random_state(sampler.random_state)))
            sampler = sampler.estimator
        return restored(X, y, given, table)


def _row_by_case(table: Table) -> Table:
    """Whole-number weights as repeated rows."""
    if (table.weights == 1).all():
        return table
    require_room(table, table.weights.sum())
    times = table.weights.astype(np.int64)
    copies = np.repeat(np.arange(len(table)), (times - 1).clip(0))
    rows = np.append(np.flatnonzero(times), copies)
    return table.take(rows).reweighted(np.ones(len(rows)))
