"""Decoding two-class members' answers, as `models.code` does."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from sortal.exporters.pmml.deciding import answer, likeliest
from sortal.exporters.pmml.fields import Scope
from sortal.exporters.pmml.frames import normalised
from sortal.exporters.pmml.markup import Expression, call, first_of, over, when
from sortal.models.code import LEAST_CHANCE, PAIRS, REST, Code
from sortal.models.model import LEAD

Sides = dict[int, list[tuple[int, int]]]
"""For each class that had weight: the members that were trained on it, each with its side."""


def decoded(model: Code, chances: Sequence[Sequence[str]], scope: Scope) -> Element:
    sides = {
        label: [(member, int(bit < 0)) for member, bit in enumerate(word) if bit]
        for label, word in enumerate(model.code.tolist())
        if any(word)
    }
    winner, estimates = _winner(model, sides, chances, scope), _estimates(model, sides, chances)
    if len(model.members) > 1 and model.scheme not in (REST, PAIRS):
        logs = {label: scope.define("log estimate", value) for label, value in estimates.items()}
        most = scope.define("greatest", over("max", logs.values()))
        estimates = {label: call("exp", call("-", log, most)) for label, log in logs.items()}
    fields = [
        scope.define(f"estimate({name})", estimates.get(label, 0))
        for label, name in enumerate(model.schema.class_names)
    ]
    # A winner that leads already gains too little to see, but scaling to 1 cannot then undo it.
    lift = when(call("equal", likeliest(fields, scope), winner), 1 + 1e-14, LEAD)
    lead = scope.define("winner's estimate", call("*", over("max", fields), lift))
    led = (when(call("equal", winner, label), lead, own) for label, own in enumerate(fields))
    return normalised(model.schema, "simplemax", "weight", led, scope)


def _winner(model: Code, sides: Sides, chances: Sequence[Sequence[str]], scope: Scope) -> str:
    def distance(label: int, against: list[Element]) -> Element:
        return call("+", over("sum", against), (len(chances) - len(sides[label])) / 2)

    names, keys = model.schema.class_names, {}
    for label, own in sides.items():
        by_chances = distance(label, [call("-", 1, chances[member][side]) for member, side in own])
        keys[label] = call("rint", call("*", by_chances, 1e12))
    if model.hamming:
        answers = [answer(*pair, scope) for pair in zip(model.members, chances, strict=True)]
        by_answers = {
            label: scope.define(
                f"Hamming distance({names[label]})",
                distance(label, [call("abs", call("-", answers[m], side)) for m, side in own]),
            )
            for label, own in sides.items()
        }
        least = scope.define("least Hamming distance", over("min", by_answers.values()))
        for label, field in by_answers.items():
            keys[label] = when(call("greaterThan", field, least), 1e300, keys[label])
    fields = {label: scope.define(f"distance({names[label]})", key) for label, key in keys.items()}
    least = scope.define("least distance", over("min", fields.values()))
    tests = {label: call("lessOrEqual", field, least) for label, field in fields.items()}
    return scope.define("winner", first_of(tests))


def _estimates(
    model: Code, sides: Sides, chances: Sequence[Sequence[str]]
) -> dict[int, Expression]:
    """Probabilities on any scale or, for a code of many members, their logarithms."""
    estimates: dict[int, Expression] = {}
    for label, own in sides.items():
        if len(chances) > 1 and model.scheme == REST:
            own = [(member, side) for member, side in own if not side]
        floored = [call("max", chances[member][side], LEAST_CHANCE) for member, side in own]
        if len(chances) == 1 or model.scheme == REST:
            estimates[label] = over("sum", floored)
        elif model.scheme == PAIRS:
            odds = over("sum", (call("-", call("/", 1, chance), 1) for chance in floored))
            estimates[label] = call("/", 1, call("+", 1, odds))
        else:
            logs = over("sum", (call("ln", chance) for chance in floored))
            left_out = (len(chances) - len(own)) * np.log(2)
            estimates[label] = call("/", call("-", logs, left_out), model.mean_distance)
    return estimates
