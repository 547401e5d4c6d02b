"""What the learners that imitate another model share: the source, and measuring fidelity."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Bools, Floats, Ints
from sortal.base import Capabilities, Learner, adopt, model_of
from sortal.data.encoding import encode
from sortal.data.table import Table
from sortal.distill.common_words import with_common_words
from sortal.distill.pretrained import Pretrained, is_fitted, pretrained, source_name
from sortal.errors import SortalError
from sortal.folds.inner import held_out_share
from sortal.foreign import as_learner
from sortal.models.distilled import Distilled, Trial, agreement, distilled_in
from sortal.models.model import Model, Wrapper
from sortal.parameters import CLASSIFIER, NONE, SEED, between
from sortal.prepare.cases import merged
from sortal.prepare.layout import densified
from sortal.tracing import tracing

_LEAST_HELD_OUT = 6
"""A share of fewer rows says nothing, and is not worth a second fit."""

SHARED_PARAMETERS = {
    "estimator": CLASSIFIER | NONE,
    "validation_fraction": between(0, 0.5),
    "random_state": SEED,
}


class Imitator(Learner):
    """Trains a source, or takes a fitted one, and draws a readable model from it."""

    capabilities = Capabilities(words="presence")

    estimator: Any
    validation_fraction: float
    random_state: Any

    @abstractmethod
    def _default_source(self) -> Learner: ...

    @abstractmethod
    def _extract(self, source: Model, table: Table) -> Model:
        """A model that answers as the source does. The rows are dense, and no two are equal."""

    def _source(self) -> Any:
        return self._default_source() if self.estimator is None else self.estimator

    def _learn(self, table: Table) -> Model:
        chain = with_common_words(table)
        return chain.around(self._distilled(chain.table))

    def _distilled(self, table: Table) -> Distilled:
        source, inner = self._pair(table)
        fidelity = _share(_answers(inner, table) == _answers(source, table), table.weights)
        with tracing(None):
            trial = self._trial(table)
        return Distilled(table.schema, inner, source, source_name(self._source()), fidelity, trial)

    def _pair(self, table: Table) -> tuple[Model, Model]:
        given = self._source()
        with tracing(None):
            source = (
                pretrained(given, table) if is_fitted(given) else as_learner(given).learn(table)
            )
        return source, self._extract(source, densified(merged(table)))

    def _trial(self, table: Table) -> Trial | None:
        held_out = held_out_share(table, self.validation_fraction, self.random_state)
        if max(held_out.sum(), np.count_nonzero(held_out)) < _LEAST_HELD_OUT:
            return None
        source, inner = self._pair(table.reweighted(table.weights - held_out).training_rows())
        rows = table.reweighted(held_out).training_rows()
        ours, theirs = _answers(inner, rows), _answers(source, rows)
        return Trial(
            float(rows.weights.sum()),
            _share(ours == theirs, rows.weights),
            _share(ours == rows.labels, rows.weights),
            None if is_fitted(self.estimator) else _share(theirs == rows.labels, rows.weights),
        )

    def _savable(self) -> Learner:
        """Another library's source cannot be saved, and the model decides without it."""
        inside = [value for value in self.get_params().values() if hasattr(value, "fit")]
        is_ours = all(isinstance(each, Learner) for each in inside)
        copied: Learner = copy(self).set_params(estimator=self.estimator if is_ours else None)
        return adopt(copied, _without_source(model_of(self), is_ours))

    @property
    def fidelity_(self) -> float:
        distilled = distilled_in(model_of(self))
        return np.nan if distilled is None or distilled.trial is None else distilled.trial.fidelity

    def fidelity(self, X: Any, sample_weight: Any = None) -> float:
        """The share of some rows on which the model gives its source's answer."""
        model = model_of(self)
        agreed = agreement(model, encode(model.schema, X, type(self).__name__))
        if agreed is None:
            raise SortalError(
                "This model was saved without its source. Compare its predictions with the "
                "source's own."
            )
        return float(np.average(agreed, weights=sample_weight))


def _without_source(model: Model, is_ours: bool) -> Model:
    if isinstance(model, Distilled):
        is_kept = is_ours and not isinstance(model.source, Pretrained)
        return model if is_kept else replace(model, source=None)
    assert isinstance(model, Wrapper)
    return replace(model, inner=_without_source(model.inner, is_ours))  # type: ignore[call-arg]


def _answers(model: Model, table: Table) -> Ints:
    return model.decide(model.predict_proba(table))


def _share(hits: Bools, weights: Floats) -> float:
    return min(float(weights[hits].sum() / weights.sum()), 1.0)
