"""Any learner, made to mind what its mistakes cost."""

from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.decision import Decision
from sortal.models.model import Model
from sortal.models.resampled import Resampled
from sortal.parameters import CLASSIFIER, NONE, one_of
from sortal.wrapping import COSTS, MetaLearner, training_costs

_LEAST_STAKE = 1e-6
"""Of the greatest. A class whose mistakes are free keeps its rows, and so its probability."""


class CostSensitiveClassifier(MetaLearner):
    """Answers with the class of least expected cost, and can train on rows weighted by cost.

    Moving the threshold leaves the model as it was, and suits a learner with good probabilities.
    Reweighting changes what is learned, and suits one that prunes away whatever does not lower its
    error. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`.
    costs : dict or "balanced", optional
        The cost of each (true class, predicted class); unlisted mistakes cost 1. With "balanced",
        a mistake on a class costs in inverse proportion to its weight. By default those given to
        `compare` or `train`; with none, this is the inner learner.
    method : {"threshold", "reweight"}, default="threshold"
        With "reweight", a class's rows are weighted by the sum of what its mistakes cost beyond
        its cheapest answer. The total weight stays the same, and unlabelled rows are set aside.

    Notes
    -----
    Elkan, "The Foundations of Cost-Sensitive Learning" (2001); Ting, "An Instance-Weighting Method
    to Induce Cost-Sensitive Trees" (2002). Departure: after reweighting, probabilities are
    corrected to the true class shares and the cheapest class is answered. With two classes that is
    the weighted model's likeliest class. With more, it also heeds which mistake is made.

    Examples
    --------
    >>> import sortal
    >>> X, y = [["a"]] * 10, ["bad"] * 2 + ["good"] * 8
    >>> clf = sortal.learner("cost_sensitive(c45, costs={(bad, good): 5})").fit(X, y)
    >>> clf.predict_one({"x0": "a"}), clf.predict_proba([["a"]]).tolist()
    ('bad', [[0.2, 0.8]])
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "costs": COSTS,
        "method": one_of("threshold", "reweight"),
    }

    def __init__(
        self, estimator: Any = None, *, costs: Any = None, method: str = "threshold"
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.method = method

    def _core_learner(self) -> Learner:
        """An unlabelled row has no class to be reweighted by."""
        return self if self.method == "reweight" else self._inner()._core_learner()

    def _learn(self, table: Table) -> Model:
        inner, costs = self._inner(), training_costs(table, self.costs)
        if not self.costs:
            return inner.learn(table)
        model = (
            _reweighted(inner, table, costs) if self.method == "reweight" else inner.learn(table)
        )
        return Decision(table.schema, model.for_costs(), costs)


def _reweighted(inner: Learner, table: Table, costs: Floats) -> Model:
    stakes, before = (costs - costs.min(axis=1, keepdims=True)).sum(axis=1), table.class_weights()
    stakes = np.maximum(stakes / (stakes.max() or 1.0), _LEAST_STAKE)
    factors = stakes * (before.sum() / (before @ stakes))
    model = inner.learn(table.reweighted(table.weights * factors[table.labels])).for_costs()
    return Resampled(table.schema, model, "Weighting by cost", before, before * factors, True)
