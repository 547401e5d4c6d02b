"""What a leaf or rule really answers, once the models around it have had their say."""

from dataclasses import dataclass, fields, replace

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.models.model import Model, Wrapper, best_class
from sortal.models.nearest_rule import NearestRule
from sortal.models.prepared import Prepared
from sortal.models.rules import RuleSet
from sortal.models.tree import Tree


@dataclass(frozen=True, eq=False)
class _Given(Wrapper):
    """Stands in for a model, and gives the same probabilities whatever it is asked."""

    inner: Model
    probabilities: Floats

    def predict_proba(self, table: Table) -> Floats:
        return self.probabilities.copy()


@dataclass(frozen=True, eq=False, kw_only=True)
class _Shown:
    """Rules that are printed with these answers, and with their own counts and votes."""

    answers: Ints

    def classes(self, costs: Floats | None = None) -> Ints:
        return self.answers


@dataclass(frozen=True, eq=False)
class _ShownRules(_Shown, RuleSet):
    pass


@dataclass(frozen=True, eq=False)
class _ShownNearestRule(_Shown, NearestRule):
    pass


def final_probabilities(model: Model, probabilities: Floats) -> Floats:
    """The model's probabilities for rows to which its core gives these."""
    stand_in = with_core(model, _Given(model.core.schema, model.core, probabilities), steps=False)
    return stand_in.predict_proba(Table.of(model.schema, np.empty((0, len(probabilities)))))


def rule_probabilities(model: Model, rules: RuleSet | NearestRule) -> Floats:
    """The model's probabilities for a row that reaches each of its rules alone."""
    return final_probabilities(model, rules.ballots / rules.ballots.sum(axis=1, keepdims=True))


def with_answers_shown(model: Wrapper, costs: Floats | None) -> Model | None:
    """The inner model, made sure of the class that `model` answers at each leaf or rule.

    It is for printing. There is none unless the model is a tree or a set of rules.
    """
    core, sure = model.core, np.eye(len(model.schema.classes))
    if isinstance(core, Tree):
        answers = best_class(final_probabilities(model, core.probabilities), costs)
        return with_core(model.inner, replace(core, probabilities=sure[answers]))
    if type(core) is RuleSet or type(core) is NearestRule:
        answers = best_class(rule_probabilities(model, core), costs)
        kind = _ShownRules if isinstance(core, RuleSet) else _ShownNearestRule
        parts = {field.name: getattr(core, field.name) for field in fields(core)}
        return with_core(model.inner, kind(**parts, answers=answers))
    return None


def with_core(model: Model, core: Model, *, steps: bool = True) -> Model:
    """The model's wrappers around another core."""
    if not isinstance(model, Wrapper):
        return core
    inner = with_core(model.inner, core, steps=steps)
    if isinstance(model, Prepared) and not steps:
        return inner
    return replace(model, inner=inner)  # type: ignore[call-arg]
