"""A model that was trained on other class shares than the true ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import amount, printable
from sortal.models.model import Model, Wrapper, best_class, require_array


@dataclass(frozen=True, eq=False)
class Resampled(Wrapper, tag="resampled"):
    """To correct a probability is to multiply it by `before / after`, and scale the row to 1."""

    inner: Model
    method: str
    """What changed the rows, in words."""
    before: Floats
    """The training weight of each class."""
    after: Floats
    """The weight of each class that the inner model was trained on."""
    correct: bool | None = None
    """Whether probabilities are corrected. With None, they are if `has_costs`."""
    has_costs: bool = False

    @property
    def is_corrected(self) -> bool:
        return self.has_costs if self.correct is None else self.correct

    @cached_property
    def factors(self) -> Floats:
        """What each class's probability is multiplied by."""
        factors = np.ones(len(self.before))
        if self.is_corrected:
            with np.errstate(over="ignore"):
                np.divide(self.before, self.after, out=factors, where=self.after > 0)
        return np.asarray(factors.clip(1e-100, 1e100))

    def for_costs(self) -> Model:
        if self.correct is not None or self.has_costs:
            return self
        return replace(self, inner=self.inner.for_costs(), has_costs=True)

    def predict_proba(self, table: Table) -> Floats:
        probabilities = self.inner.predict_proba(table)
        if not self.is_corrected:
            return probabilities
        scaled = probabilities * self.factors
        return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))

    def decide(self, probabilities: Floats) -> Ints:
        if self.correct:
            return best_class(probabilities)
        # Under costs only a vote asks this, and boosting weighed the answers as they were.
        return self.inner.decide(probabilities / self.factors)

    def describe(self, costs: Floats | None = None) -> str:
        changes = [
            f"{printable(name)} from {amount(old)} to {amount(new)}"
            for name, old, new in zip(self.schema.class_names, self.before, self.after, strict=True)
            if old != new
        ]
        if not changes:
            return f"{printable(self.method)} changed no class.\n\n{self.inner.describe(costs)}"
        if self.correct and costs is None:
            costs = 1 - np.eye(len(self.before))
        heading = f"{printable(self.method)} changed the training rows: {'; '.join(changes)}."
        shares = "Counts below are of the changed rows" + (
            ", but probabilities and answers are corrected to the true class shares."
            if self.is_corrected
            else ", and so are the probabilities."
        )
        inner = self.inner.describe(None if costs is None else costs * self.factors[:, None])
        return f"{heading}\n{shares}\n\n{inner}"

    def check(self) -> None:
        super().check()
        for name, array in (("before", self.before), ("after", self.after)):
            require_array(name, array, np.float64, len(self.schema.classes), within=(0, 1e300))
