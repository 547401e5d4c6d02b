"""What the learners whose model has members share."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any

from sortal.base import Learner, adopt, model_of
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.model import Model
from sortal.models.prepared import Prepared, prepared
from sortal.prepare.chain import Chain
from sortal.wrapping import MetaLearner


class Ensemble(MetaLearner):
    """Fits one inner learner many times, on views of one table."""

    @abstractmethod
    def _combine(self, table: Table, inner: Learner) -> Model:
        """A model with `members`, each of which `inner` has learned."""

    def _learn(self, table: Table) -> Model:
        inner, chain = self._inner(), Chain(table)
        # A vocabulary is large and slow to apply, so the members share one.
        kinds = inner.capabilities.kinds | (frozenset(Kind) - {Kind.TEXT})
        chain.supply(kinds, words=inner.capabilities.words)
        return chain.around(self._combine(chain.table, inner))

    @property
    def estimators_(self) -> list[Learner]:
        """The members, each as a fitted learner that takes the same columns as the whole."""
        inner = self._inner()
        return [adopt(copy(inner), member) for member in standalone_members(model_of(self))]


def standalone_members(model: Model) -> list[Model]:
    """Each member of a model, behind the preparation that they share."""
    whole: Any = model.core
    model = next((each for each in model.nesting() if isinstance(each, Prepared)), whole)
    steps, members = model.steps if isinstance(model, Prepared) else (), []
    for member in whole.members:
        classes = member.schema.classes
        own = (replace(step, schema=replace(step.schema, classes=classes)) for step in steps)
        members.append(prepared(replace(model.schema, classes=classes), own, member))
    return members
