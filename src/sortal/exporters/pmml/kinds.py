"""Which of PMML's models each kind of model becomes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from sortal.errors import SortalError
from sortal.exporters.pmml import adjusting, rules, trees
from sortal.exporters.pmml.additive import additive, linear_machine
from sortal.exporters.pmml.cards import card_model
from sortal.exporters.pmml.codes import decoded
from sortal.exporters.pmml.deciding import deciding, takes_likeliest
from sortal.exporters.pmml.fields import Document, Features, Scope
from sortal.exporters.pmml.frames import (
    chained,
    links,
    model_element,
    probability_fields,
    segmented,
)
from sortal.exporters.pmml.leaves import Leaves
from sortal.exporters.pmml.markup import CANNOT, element
from sortal.exporters.pmml.splits import Split, splits_of
from sortal.exporters.pmml.steps import core_features, inner_features
from sortal.exporters.refusals import refusal
from sortal.models.additive import Additive
from sortal.models.calibrated import Calibrated
from sortal.models.card import Card
from sortal.models.code import Code
from sortal.models.few_labels import Mixture, Product, Rescaled
from sortal.models.kernel_machine import KernelMachine
from sortal.models.layers import Layers
from sortal.models.model import Model, Wrapper
from sortal.models.pn_rules import PNRules
from sortal.models.prepared import Prepared
from sortal.models.resampled import Resampled
from sortal.models.rules import RuleSet
from sortal.models.tree import Tree
from sortal.models.vote import Vote


class Answering(NamedTuple):
    """A PMML model that predicts the class which a model decides."""

    element: Element
    segment: str | None = None
    """The segment that has the probabilities, if the last has not."""


def answering(model: Model, features: Features, document: Document) -> Answering:
    if (made := _by_leaves(model, features, document)) is not None:
        return Answering(made)
    made, core = _classifier(model, features, document), model.core
    # In a majority vote an engine may break a tie by the order of the votes, not of the classes.
    if takes_likeliest(model) and not (isinstance(core, Vote) and core.by == "class"):
        return Answering(made)
    return Answering(deciding(model, made, Scope(document)), str(len(links(made))))


def _by_leaves(model: Model, features: Features, document: Document) -> Element | None:
    """If every row ends at one leaf or rule, a tree that has the final answers there."""
    core, features = model.core, core_features(model, features, document)
    if len(model.schema.classes) == 1:
        sure = Leaves(model.schema.class_names, np.ones((1, 1)), np.ones((1, 1)), np.zeros(1, int))
        return model_element("TreeModel", sure.answering("Node", 0, element("True")))
    if isinstance(core, RuleSet) and core.voting == "first":
        return rules.first_match(model, core, features)
    if isinstance(core, Tree):
        splits = splits_of(core, features, document)
        if not any(split.shares_rows for split in splits.values()):
            return trees.whole_rows(model, core, splits, document)
    return None


def _probable(model: Model, features: Features, document: Document) -> Element:
    """A PMML model with the same probabilities."""
    made = _by_leaves(model, features, document)
    return _classifier(model, features, document) if made is None else made


def _classifier(model: Model, features: Features, document: Document) -> Element:
    scope = Scope(document)

    def after(members: Sequence[Model], last: Callable[[list[list[str]]], Element]) -> Element:
        models, fields = [], []
        for number, member in enumerate(members, 1):
            of = f" by member {number}" if len(members) > 1 else ""
            made, own = _member(member, features, scope, of)
            models += made
            fields.append(own)
        return chained(*models, last(fields))

    match model:
        case Tree():
            return trees.sharing_rows(model, splits_of(model, features, document), document)
        case RuleSet():
            return rules.voting_rules(model, features, scope)
        case PNRules():
            return rules.pn_rules(model, features, scope)
        case Card():
            return card_model(model, features, scope)
        case Additive():
            return additive(model, features, scope)
        case KernelMachine() if model.plane is not None and len(model.classes) == 2:
            return linear_machine(model, features, scope)
        case Vote() if _is_native(model, features, document):
            return _vote(model, features, document)
        case Vote():
            return after(model.members, lambda p: adjusting.voted(model, p, scope))
        case Code():
            return after(model.members, lambda p: decoded(model, p, scope))
        case Product():
            return after(model.members, lambda p: adjusting.multiplied(model, p, scope))
        case Mixture():
            return after([model.components], lambda p: adjusting.mixed(model, p[0], scope))
        case Calibrated():
            return after([model.inner], lambda p: adjusting.calibrated(model, p[0], scope))
        case Rescaled():
            return after([model.inner], lambda p: adjusting.rescaled(model, p[0], scope))
        case Resampled(is_corrected=True):
            return after([model.inner], lambda p: adjusting.corrected(model, p[0], scope))
        case Wrapper() if _keeps_probabilities(model):
            return _classifier(model.inner, inner_features(model, features, document), document)
    raise _refusal(model)


def _keeps_probabilities(model: Wrapper) -> bool:
    if isinstance(model, Resampled):
        return not model.is_corrected
    return isinstance(model, Prepared) or type(model).predict_proba is Wrapper.predict_proba


def _sharing_tree(model: Model, features: Features, document: Document) -> dict[int, Split] | None:
    """If a model has the probabilities of a tree that shares rows out, that tree's splits."""
    while isinstance(model, Wrapper) and _keeps_probabilities(model):
        model, features = model.inner, inner_features(model, features, document)
    splits = splits_of(model, features, document) if isinstance(model, Tree) else {}
    return splits if any(split.shares_rows for split in splits.values()) else None


def _member(
    model: Model, features: Features, scope: Scope, of: str
) -> tuple[list[Element], list[str]]:
    """Models for a chain, and the fields in which its last one finds this model's probabilities."""
    core = model.core
    if isinstance(core, Tree) and (splits := _sharing_tree(model, features, scope.document)):
        return trees.sharing_member(core, splits, scope, of)
    made = _probable(model, features, scope.document)
    return [made], probability_fields(made, model.schema, scope, of)


def _is_native(vote: Vote, features: Features, document: Document) -> bool:
    if vote.by != "probability":
        return vote.by == "class"
    return not any(_sharing_tree(member, features, document) for member in vote.members)


def _vote(model: Vote, features: Features, document: Document) -> Element:
    if model.by == "class":
        members = [answering(member, features, document).element for member in model.members]
        methods = "majorityVote", "weightedMajorityVote"
    else:
        members = [_probable(member, features, document) for member in model.members]
        methods = "average", "weightedAverage"
    return segmented(methods[model.weights is not None], members, model.weights)


def _refusal(model: Model) -> SortalError:
    if isinstance(model, KernelMachine):
        return SortalError(
            f"{CANNOT} for an SVM, unless it is linear and has two classes. Export to Python."
        )
    if isinstance(model, Layers):
        return SortalError(
            f"{CANNOT} for a neural network. Export to Python, or learn a tree from it with trepan."
        )
    return refusal(CANNOT, model)
