"""What the linear learners share."""

from abc import abstractmethod

import numpy as np

from sortal.arrays import Floats
from sortal.base import Capabilities, Learner, core_of
from sortal.data.table import Table
from sortal.models.linear import Linear
from sortal.models.linear_terms import Coefficients, coefficients
from sortal.prepare.cases import ClassWeight, class_factors
from sortal.prepare.design import Design
from sortal.prepare.unscaling import linear_model


class LinearLearner(Learner):
    """Fits weights on a design matrix, and gives them back in the columns' own units."""

    capabilities = Capabilities(words="tfidf")

    class_weight: ClassWeight
    scale: bool

    @abstractmethod
    def _fit_weights(self, design: Design, cases: Floats) -> Linear:
        """For two classes or more. `cases` is each row's weight, times its class's."""

    def _learn(self, table: Table) -> Linear:
        cases = table.weights * class_factors(table, self.class_weight)
        design = Design(table, self.scale)
        if len(design.classes) > 1:
            return self._fit_weights(design, cases)
        return linear_model(design, np.zeros((1, design.width)), np.zeros(1), "logistic", n_iter=1)

    def _linear(self) -> Linear:
        return core_of(self, Linear)

    def _coefficients(self) -> Coefficients:
        model = self._linear()
        names, weights, intercept = coefficients(model.schema, model.intercept, model.terms)
        if len(intercept) == 2:
            weights, intercept = np.diff(weights, axis=0), np.diff(intercept)
        return Coefficients(names, weights / model.slope, intercept / model.slope)

    @property
    def coef_(self) -> Floats:
        """Classes by `coef_names_`. Two classes share one row, which favours the second."""
        return self._coefficients().weights

    @property
    def coef_names_(self) -> list[str]:
        """What each weight multiplies: a number, a word, or 1 if the row has some level."""
        return self._coefficients().names

    @property
    def intercept_(self) -> Floats:
        """The score where all that `coef_` multiplies is zero."""
        return self._coefficients().intercept
