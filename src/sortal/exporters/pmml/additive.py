"""Naive Bayes and linear models as a RegressionModel.

PMML's NaiveBayesModel raises every small density to a threshold, so it is wrong in the tails.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import GAP, Schema
from sortal.display import exact
from sortal.exporters.pmml.fields import Feature, Features, Scope
from sortal.exporters.pmml.frames import regression, times
from sortal.exporters.pmml.markup import (
    CANNOT,
    Expression,
    call,
    element,
    expression,
    if_known,
    over,
    when,
)
from sortal.exporters.refusals import refusal
from sortal.models.additive import FARTHEST, Additive, Term, floored_log
from sortal.models.kernel_density import KernelDensity
from sortal.models.kernel_machine import KernelMachine
from sortal.models.likelihoods import (
    LevelLikelihoods,
    NormalDensities,
    WordLikelihoods,
    WordPresences,
)
from sortal.models.linear_terms import LevelWeights, NumberWeights


def additive(model: Additive, features: Features, scope: Scope) -> Element:
    schema, intercepts = model.schema, model.intercept
    predictors = _predictors(model.terms, schema, len(intercepts), features, scope)
    if not any(isinstance(term, NumberWeights) for term in model.terms):
        # Here classes often tie but for rounding, and an engine may add the intercept last.
        one = scope.document.define("baseline", 1)
        for own, intercept in zip(predictors, intercepts.tolist(), strict=True):
            own.insert(0, times(intercept, one))
        intercepts = np.zeros(len(intercepts))
    return regression(schema, "softmax", predictors, scope, intercepts)


def linear_machine(model: KernelMachine, features: Features, scope: Scope) -> Element:
    """A linear SVM of two classes, whose log odds are linear too."""
    assert model.plane is not None
    (first, second), slope = model.classes, float(model.slopes[0])
    predictors: list[list[Element]] = [[] for _ in model.schema.classes]
    (predictors[second],) = _predictors(model.plane.terms, model.schema, 1, features, scope)
    for predictor in predictors[second]:
        predictor.set("coefficient", exact(slope * float(predictor.attrib["coefficient"])))
    intercepts = np.full(len(predictors), -np.inf)
    intercepts[[first, second]] = 0, slope * model.plane.intercept[0] + model.shifts[0]
    return regression(model.schema, "softmax", predictors, scope, intercepts)


def _predictors(
    terms: Iterable[Term], schema: Schema, n_outputs: int, features: Features, scope: Scope
) -> list[list[Element]]:
    predictors: list[list[Element]] = [[] for _ in range(n_outputs)]
    for term in terms:
        for by_output in _term_predictors(term, schema, features, scope):
            for own, predictor in zip(predictors, by_output, strict=True):
                own += [predictor] * (predictor.attrib["coefficient"] != "0")
    return predictors


def _term_predictors(
    term: Term, schema: Schema, features: Features, scope: Scope
) -> Iterator[list[Element]]:
    match term:
        case LevelLikelihoods():
            weights = floored_log(term.likelihoods)
            yield from _levels(features(term.column), term.levels, weights, scope)
        case LevelWeights():
            yield from _levels(features(term.column), term.levels, term.weights, scope)
        case NumberWeights():
            for at, column in enumerate(term.columns.tolist()):
                field = _in_units(features(column), term.centres[at], term.units[at], scope)
                yield [times(weight, field) for weight in term.weights[at].tolist()]
        case NormalDensities():
            for at, column in enumerate(term.columns.tolist()):
                field = features(column).field
                logs = [
                    call("-", _log_height(field, mean, deviation, scope), np.log(deviation))
                    for mean, deviation in zip(term.means[at], term.deviations[at], strict=True)
                ]
                yield _densities(field, logs, schema, scope)
        case KernelDensity():
            field = features(term.column).field
            yield _densities(field, list(_kernel_logs(term, field, scope)), schema, scope)
        case WordLikelihoods() | WordPresences():
            features(int(term.columns[0]))  # refuses free text, and names its column
        case _:
            raise refusal(CANNOT, term)


def _levels(
    feature: Feature, levels: Ints, weights: Floats, scope: Scope
) -> Iterator[list[Element]]:
    for code, own in zip(levels.tolist(), weights.tolist(), strict=True):
        if code == GAP:
            missing = if_known(feature.field, 0, 1)
            field = scope.document.define(f"[{feature.field} is missing]", missing)
            yield [times(weight, field) for weight in own]
        for level in feature.spell([code]):
            yield [
                element("CategoricalPredictor", name=feature.field, value=level, coefficient=weight)
                for weight in own
            ]


def _in_units(feature: Feature, centre: float, unit: float, scope: Scope) -> str:
    field, document = feature.field, scope.document
    steps = document.clipped(call("/", call("-", field, centre), unit), -FARTHEST, FARTHEST)
    return document.define(f"({field} - {centre:.6g}) / {unit:.6g}", if_known(field, steps, 0))


def _log_height(field: str, centre: float, width: float, scope: Scope) -> Element:
    """Of a normal curve whose peak is 1."""

    def body() -> Element:
        far = call("min", call("abs", call("/", call("-", "x", "centre"), "width")), FARTHEST)
        return call("*", far, call("*", -0.5, far))

    function = scope.document.function("log_height", ("x", "centre", "width"), body)
    return call(function, field, centre, width)


def _kernel_logs(term: KernelDensity, field: str, scope: Scope) -> Iterator[Element]:
    """Heights are measured against the nearest kernel's, or far away they would all vanish."""
    parts = pairwise(term.starts.tolist())
    for (start, end), width in zip(parts, term.bandwidths.tolist(), strict=True):
        heights = [_log_height(field, centre, width, scope) for centre in term.centres[start:end]]
        nearest = scope.define(f"nearest kernel({field})", if_known(field, over("max", heights)))
        kernels = (
            call("*", share, call("exp", call("-", height, nearest)))
            for share, height in zip(term.shares[start:end], heights, strict=True)
        )
        yield call("-", call("+", nearest, call("ln", over("sum", kernels))), math.log(width))


def _densities(
    field: str, logs: Sequence[Expression], schema: Schema, scope: Scope
) -> list[Element]:
    """Each class's log density less the greatest, or one wild value would drown other columns."""
    fields = [
        scope.define(f"log density({field} | {name})", when(call("isMissing", field), 0, log))
        for name, log in zip(schema.class_names, logs, strict=True)
    ]
    greatest = scope.define(f"greatest log density({field})", over("max", fields))
    relative = (scope.define(f"relative {own}", call("-", own, greatest)) for own in fields)
    # A PredictorTerm is added after the levels, as a density is in `predict`.
    return [element("PredictorTerm", expression(own), coefficient=1) for own in relative]
