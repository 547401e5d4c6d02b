"""Models that answer by something other than the likeliest class: costs, or a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Schema
from sortal.display import aligned, exact, printable, quoted
from sortal.errors import SortalError
from sortal.metrics.operating import flagging
from sortal.models.calibrated import Calibrated
from sortal.models.model import Model, Wrapper, best_class, require, require_array
from sortal.models.resampled import Resampled
from sortal.models.vote import Vote


def cost_matrix(schema: Schema, costs: Mapping[Any, Any]) -> Floats:
    """Costs keyed by (true class, predicted class) as a matrix. Unlisted mistakes cost 1."""
    if not isinstance(costs, Mapping):
        raise SortalError("costs must be a dict, such as {('bad', 'good'): 5}.")
    matrix = 1.0 - np.eye(len(schema.classes))
    for pair, cost in costs.items():
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise SortalError(f"A cost's key is (true class, predicted class), not {quoted(pair)}.")
        if not (isinstance(cost, Real) and -1e100 <= float(cost) <= 1e100):
            raise SortalError(f"A cost must be a finite number up to 1e100, not {quoted(cost)}.")
        matrix[schema.class_code(pair[0]), schema.class_code(pair[1])] = cost
    return matrix


@dataclass(frozen=True, eq=False)
class Decision(Wrapper, tag="decision"):
    """Another model's probabilities, with costs[true, predicted] to decide by."""

    inner: Model
    costs: Floats
    column: str | None = None
    """The column whose value multiplies a row's costs. It moves no row's cheapest answer."""

    @cached_property
    def only_measures(self) -> bool:
        """Whether the costs move no answer, since the inner model allows for costs already."""
        return decides_alone(self.inner)

    def decide(self, probabilities: Floats) -> Ints:
        if self.only_measures:
            return self.inner.decide(probabilities)
        return best_class(probabilities, self.costs)

    def describe(self, costs: Floats | None = None) -> str:
        if costs is not None:  # an outer decision overrules this one
            return self.inner.describe(costs)
        names = [printable(name) for name in self.schema.class_names]
        rows = [["true \\ predicted", *names]]
        rows += [[name, *map(exact, row)] for name, row in zip(names, self.costs, strict=True)]
        if self.only_measures:
            heading = "The answers are measured by these costs"
        else:
            heading = "Each answer is the class of least expected cost, with these costs"
        heading += ":" if self.column is None else f", times the row's {quoted(self.column)}:"
        text = self.inner.describe(None if self.only_measures else self.costs)
        return "\n".join([text, "", heading, *aligned(rows)])

    def check(self) -> None:
        n_classes = len(self.schema.classes)
        super().check()
        require_array("costs", self.costs, np.float64, n_classes, n_classes, within=(-1e300, 1e300))


@dataclass(frozen=True, eq=False)
class Threshold(Wrapper, tag="threshold"):
    """Answers one class where its probability reaches a threshold, else the likeliest other."""

    inner: Model
    positive: int
    threshold: float
    """Above 1 if no row is to be given the class."""

    def decide(self, probabilities: Floats) -> Ints:
        return flagging(probabilities, self.positive, self.threshold)

    def for_costs(self) -> Model:
        return self  # the threshold was chosen for these very probabilities

    def describe(self, costs: Floats | None = None) -> str:
        if costs is not None:
            return self.inner.describe(costs)
        # Costs that give the same answers: the other classes differ by too little to move it.
        equal = -1e-13 * np.eye(len(self.schema.classes))
        equal[:, self.positive] = self.threshold - 2e-13
        equal[self.positive, self.positive] -= 1
        name = quoted(self.schema.class_names[self.positive])
        rule = f"{name} where its probability is at least {exact(self.threshold)}"
        if not 0 < self.threshold <= 1:
            rule = f"{'never' if self.threshold else 'always'} {name}"
        return f"{self.inner.describe(equal)}\n\nThe answer is {rule}."

    def check(self) -> None:
        super().check()
        require(0 <= self.positive < len(self.schema.classes), "a threshold's class is unknown")
        require(0 <= self.threshold <= 2, "a threshold is out of range")


@dataclass(frozen=True, eq=False)
class Relabelled(Wrapper, tag="relabelled"):
    """A model of each row's cheapest answer. Its probabilities are of that, not of the class."""

    inner: Model
    changed: float
    """The share of the training weight that got another label."""

    def for_costs(self) -> Model:
        return self

    def describe(self, costs: Floats | None = None) -> str:
        return (
            f"Training rows were labelled with their cheapest answer, which changed "
            f"{self.changed:.1%}. Counts are of those labels.\n\n{self.inner.describe(costs)}"
        )

    def check(self) -> None:
        super().check()
        require(0 <= self.changed <= 1, "the relabelled share is out of range")


def decision_of(model: Model) -> Decision | None:
    """The outermost costs, which overrule any others; None if the model does not answer by any."""
    for each in model.nesting():
        if isinstance(each, Decision | Threshold | Calibrated):
            return each if isinstance(each, Decision) else None
    return None


def decider(model: Model) -> Decision | Threshold | None:
    """The costs or the threshold that `decide` goes by, if any."""
    for each in model.nesting():
        if isinstance(each, Threshold) or (isinstance(each, Decision) and not each.only_measures):
            return each
        if takes_own_likeliest(each):
            break
    return None


def takes_own_likeliest(wrapper: Model) -> bool:
    """Whether it changes the probabilities, and then overrules any costs inside it."""
    return isinstance(wrapper, Calibrated) or bool(
        isinstance(wrapper, Resampled) and wrapper.correct
    )


def deciding_costs(model: Model) -> Floats | None:
    """Costs that move its answers but not its probabilities, and so are lost in an average."""
    decision = decision_of(model)
    return None if decision is None or decision.only_measures else decision.costs


def decides_alone(model: Model) -> bool:
    """Whether its answers allow for costs already, so that applying any would count them twice."""
    for each in model.nesting():
        if isinstance(each, Relabelled | Threshold | Calibrated):
            return not isinstance(each, Calibrated)
    if not isinstance(vote := model.core, Vote):
        return False
    return all((vote.by == "class" and decision_of(m)) or decides_alone(m) for m in vote.members)
