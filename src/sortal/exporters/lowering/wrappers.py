"""Models around one other, and the ways of choosing a class."""

from itertools import pairwise

import numpy as np

from sortal.exporters.expressions import ZERO, Expr, case, function, times
from sortal.exporters.lowering.kinds import decision, probabilities
from sortal.exporters.lowering.rows import Row
from sortal.exporters.lowering.shares import Choice, greatest, normalised, sigmoid
from sortal.exporters.program import Program
from sortal.models.calibrated import Calibrated, IsotonicCurve, SigmoidCurve
from sortal.models.decision import Decision, Threshold
from sortal.models.few_labels import Rescaled
from sortal.models.model import ROUNDING, Model, Wrapper
from sortal.models.resampled import Resampled


@probabilities.of(Wrapper)
def _inner(model: Wrapper, program: Program, row: Row) -> list[Expr]:
    return probabilities(model.inner, program, row)


def _before(model: Wrapper, program: Program, row: Row) -> list[Expr]:
    return program.each("raw", model.schema.class_names, _inner(model, program, row))


@probabilities.of(Resampled)
def _resampled(model: Resampled, program: Program, row: Row) -> list[Expr]:
    shares = _inner(model, program, row)
    if not model.is_corrected:
        return shares
    return normalised(program, model.schema.class_names, list(map(times, model.factors, shares)))


@probabilities.of(Rescaled)
def _rescaled(model: Rescaled, program: Program, row: Row) -> list[Expr]:
    shares = _before(model, program, row)
    labelled = model.odds_factor * shares[model.positive]
    labelled = labelled / (labelled + shares[1 - model.positive])
    positive = program.define(
        "p_positive", function("least", labelled / model.label_frequency, 1.0)
    )
    return [1.0 - positive, positive] if model.positive else [positive, 1.0 - positive]


@probabilities.of(Calibrated)
def _calibrated(model: Calibrated, program: Program, row: Row) -> list[Expr]:
    names, before = model.schema.class_names, _before(model, program, row)
    after: list[Expr] = []
    for name, curve, share in zip(names, model.curves, before, strict=True):
        if isinstance(curve, SigmoidCurve):
            against = function("greatest", 1.0 - share, 0.0) + curve.floor
            log_odds = function("ln", share + curve.floor) - function("ln", against)
            curved = sigmoid(program, name, curve.slope * log_odds + curve.shift)
        else:
            curved = ZERO if curve is None else _interpolated(curve, share)
        after.append(program.define(f"calibrated_{name}", curved))
    if len(after) == 2 and model.curves[1] is not None:
        return normalised(program, names, [1.0 - after[1], after[1]])
    total = program.total("total_calibrated", after)
    pairs = zip(after, before, strict=True)
    return normalised(program, names, [case([(total > 0.0, new)], old) for new, old in pairs])


def _interpolated(curve: IsotonicCurve, share: Expr) -> Expr:
    points = list(zip(curve.scores.tolist(), curve.shares.tolist(), strict=True))
    arms: list[tuple[Expr, Expr | float]] = [(share <= points[0][0], points[0][1])]
    for (left, low), (right, high) in pairwise(points):
        arms.append((share < right, times((high - low) / (right - left), share - left) + low))
    return case(arms, points[-1][1])


@decision.of(Model)
@decision.of(Calibrated)
def _likeliest(model: Model, program: Program, shares: list[Expr]) -> Choice:
    return greatest(program, shares)


@decision.of(Wrapper)
def _as_inner(model: Wrapper, program: Program, shares: list[Expr]) -> Choice:
    return decision(model.inner, program, shares)


@decision.of(Resampled)
def _uncorrected(model: Resampled, program: Program, shares: list[Expr]) -> Choice:
    if model.correct:
        return greatest(program, shares)
    shares = [share / factor for share, factor in zip(shares, model.factors.tolist(), strict=True)]
    return _as_inner(model, program, program.each("uncorrected", model.schema.class_names, shares))


@decision.of(Decision)
def _cheapest(model: Decision, program: Program, shares: list[Expr]) -> Choice:
    if model.only_measures:
        return _as_inner(model, program, shares)
    names, rounding = model.schema.class_names, np.abs(model.costs) * ROUNDING

    def expected(name: str, sign: int) -> list[Expr]:
        rows = zip(model.costs + sign * rounding, shares, strict=True)
        return program.sums(
            name, names, ([times(c, share) for c in costs] for costs, share in rows)
        )

    least = program.define("least_cost", function("least", *expected("cost_at_most", 1)))
    return Choice([cost <= least for cost in expected("cost_at_least", -1)])


@decision.of(Threshold)
def _flagged(model: Threshold, program: Program, shares: list[Expr]) -> Choice:
    flagged = shares[model.positive] >= model.threshold
    others = greatest(program, [s for code, s in enumerate(shares) if code != model.positive])
    conditions = [~flagged & condition for condition in others.conditions]
    conditions.insert(model.positive, flagged)
    return Choice(conditions)
