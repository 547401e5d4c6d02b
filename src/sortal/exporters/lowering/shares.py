"""The arithmetic that kinds of model share: scaling to 1, softmax, and choosing a class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sortal.arrays import LARGEST, Floats
from sortal.exporters.expressions import (
    TRUE,
    ZERO,
    Expr,
    Operand,
    all_of,
    case,
    function,
    is_constant,
)
from sortal.exporters.program import Program

_LEAST_EXPONENT = -700.0
"""PostgreSQL raises an error where a result is too small for a float."""
_MOST_COMPARED = 4


@dataclass(frozen=True)
class Choice:
    """The answer is the first class whose condition holds, and else the last."""

    conditions: list[Expr]

    def pick(self, results: Sequence[Operand]) -> Expr:
        return case(zip(self.conditions[:-1], results[:-1], strict=True), results[-1])

    def code(self, program: Program, name: str = "answer") -> Expr:
        return program.define(name, self.pick(range(len(self.conditions))))


def greatest(program: Program, values: Sequence[Expr], name: str = "highest") -> Choice:
    """The first of the largest. Each value is read more than once."""
    if len(values) > _MOST_COMPARED:
        most = program.define(name, function("greatest", *values))
        return Choice([*(value >= most for value in values[:-1]), TRUE])
    return Choice([all_of(v >= later for later in values[at + 1 :]) for at, v in enumerate(values)])


def normalised(program: Program, names: Sequence[object], weights: Sequence[Expr]) -> list[Expr]:
    weights = program.each("weight", names, weights)
    total = program.total("total_weight", weights)
    return [ZERO if is_constant(weight, 0) else weight / total for weight in weights]


def softmax(program: Program, names: Sequence[object], scores: Sequence[Expr]) -> list[Expr]:
    """A score may be the constant minus infinity."""
    scores = program.each("score", names, scores)
    possible = [score for score in scores if not is_constant(score, -math.inf)]
    most = program.define("top_score", function("greatest", *possible))
    weights = [ZERO if is_constant(s, -math.inf) else decayed(s - most) for s in scores]
    return normalised(program, names, weights)


def decayed(exponent: Expr) -> Expr:
    """The exponential of a number that is not above 0."""
    return case([(exponent < _LEAST_EXPONENT, 0.0)], function("exp", exponent))


def sigmoid(program: Program, name: str, log_odds: Expr) -> Expr:
    log_odds = program.define(f"log_odds_{name}", log_odds)
    exponent = function("least", function("greatest", 0.0 - log_odds, -50.0), -_LEAST_EXPONENT)
    return case([(log_odds < _LEAST_EXPONENT, 0.0)], 1.0 / (function("exp", exponent) + 1.0))


def bounded(value: Expr, centre: float, unit: float, bound: float) -> Expr:
    """(value - centre) / unit, kept within a bound. No step of it can overflow."""
    low, high = reach(centre, unit, bound)
    arms = [(value < low, -bound)] * (low > -LARGEST) + [(value > high, bound)] * (high < LARGEST)
    return case(arms, (value - float(centre)) / float(unit))


def reach(centre: float, unit: float, bound: float) -> tuple[float, float]:
    """The values that are `bound` units from a centre, as far as floats go."""
    span = min(bound * float(unit), LARGEST)
    return max(float(centre) - span, -LARGEST), min(float(centre) + span, LARGEST)


def by_code(n_classes: int, codes: Sequence[int], shares: Sequence[Expr]) -> list[Expr]:
    """The probabilities of some classes, with 0 for the others."""
    found = dict(zip(codes, shares, strict=True))
    return [found.get(code, ZERO) for code in range(n_classes)]


def leaning(names: Sequence[str], shares: Floats) -> str:
    """A note on a leaf or rule."""
    return f"{names[int(shares.argmax())]} ({shares.max():.1%})"
