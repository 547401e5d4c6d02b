"""From probabilities to the answer: the likeliest class, the cheapest, or a threshold's."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from xml.etree.ElementTree import Element

from sortal.arrays import Floats
from sortal.exporters.pmml.conditions import simple
from sortal.exporters.pmml.fields import Scope
from sortal.exporters.pmml.frames import chained, model_element, probability_fields
from sortal.exporters.pmml.markup import call, element, first_of, over, when
from sortal.models.decision import Decision, Threshold, decider, takes_own_likeliest
from sortal.models.model import ROUNDING, Model
from sortal.models.resampled import Resampled


def takes_likeliest(model: Model) -> bool:
    return decider(model) is None and not _divisors(model)


def deciding(model: Model, classifier: Element, scope: Scope) -> Element:
    """A chain of a model of the probabilities, and one that gives the class which they decide."""
    code = answer(model, probability_fields(classifier, model.schema, scope), scope)
    nodes = (
        element("Node", simple(code, "equal", index), score=name)
        for index, name in enumerate(model.schema.class_names)
    )
    decision = model_element("TreeModel", element("Node", element("True"), *nodes), scope=scope)
    return chained(classifier, decision)


def answer(model: Model, probabilities: Sequence[str], scope: Scope) -> str:
    """A field with the code that `model.decide` gives."""
    for factors in _divisors(model):
        pairs = zip(probabilities, factors.tolist(), strict=True)
        probabilities = [scope.define(f"uncorrected {p}", call("/", p, by)) for p, by in pairs]
    if isinstance(rule := decider(model), Decision):
        return _cheapest(rule, probabilities, scope)
    if isinstance(rule, Threshold):
        others = (code for code in range(len(probabilities)) if code != rule.positive)
        reached = call("greaterOrEqual", probabilities[rule.positive], rule.threshold)
        other = likeliest(probabilities, scope, others)
        return scope.define("answer", when(reached, rule.positive, other))
    return likeliest(probabilities, scope)


def likeliest(fields: Sequence[str], scope: Scope, among: Iterable[int] | None = None) -> str:
    """A field with the place of the first greatest."""
    codes = list(range(len(fields)) if among is None else among)
    most = scope.define("greatest", over("max", (fields[code] for code in codes)))
    tests = {code: call("greaterOrEqual", fields[code], most) for code in codes}
    return scope.define("likeliest", first_of(tests))


def _cheapest(rule: Decision, probabilities: Sequence[str], scope: Scope) -> str:
    """As `best_class`, for which costs within rounding of each other tie."""
    bounds = []
    for name, costs in zip(rule.schema.class_names, rule.costs.T.tolist(), strict=True):
        pairs = [(p, cost) for p, cost in zip(probabilities, costs, strict=True) if cost]
        expected = over("sum", (call("*", p, cost) for p, cost in pairs))
        rounding = over("sum", (call("*", p, abs(cost) * ROUNDING) for p, cost in pairs))
        cost_field = scope.define(f"expected cost({name})", expected)
        bounds.append((cost_field, scope.define(f"rounding({name})", rounding)))
    least = scope.define("least cost", over("min", (call("+", *pair) for pair in bounds)))
    tests = {k: call("lessOrEqual", call("-", *pair), least) for k, pair in enumerate(bounds)}
    return scope.define("cheapest", first_of(tests))


def _divisors(model: Model) -> list[Floats]:
    """The corrections for sampling that `decide` undoes before it chooses."""
    rule = decider(model)
    around = takewhile(lambda m: m is not rule and not takes_own_likeliest(m), model.nesting())
    return [each.factors for each in around if isinstance(each, Resampled) and each.is_corrected]
