"""A model, with the record of how its learner's parameters were chosen."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sortal.arrays import Floats
from sortal.display import aligned, printable
from sortal.models.model import Model, Wrapper, require, require_array

Setting: TypeAlias = bool | int | float | str | None


@dataclass(frozen=True, eq=False)
class Tuned(Wrapper, tag="tuned"):
    inner: Model
    parameters: tuple[str, ...]
    candidates: tuple[tuple[Setting, ...], ...]
    """Each combination that was tried. A value that is no scalar is kept as its text."""
    scores: Floats
    """Of each candidate; NaN if the rows were too few to score it."""
    chosen: int
    metric: str
    n_folds: int

    @property
    def choice(self) -> dict[str, Setting]:
        return dict(zip(self.parameters, self.candidates[self.chosen], strict=True))

    def report(self) -> list[str]:
        """What was chosen, and the score of each candidate."""
        choice = printable(", ".join(f"{name}={value}" for name, value in self.choice.items()))
        if math.isnan(self.scores[self.chosen]):
            return [f"Took {choice}, the first candidate: the rows were too few to score any."]
        rows = [[*map(printable, self.parameters), printable(self.metric), ""]]
        for index, (values, score) in enumerate(zip(self.candidates, self.scores, strict=True)):
            rows.append([*map(printable, values), f"{score:.4f}", "*" * (index == self.chosen)])
        heading = f"Chose {choice} by {self.n_folds}-fold cross-validation on the training rows:"
        return [heading, *(f"  {line}" for line in aligned(rows, left=0))]

    def describe(self, costs: Floats | None = None) -> str:
        return "\n".join([*self.report(), "", self.inner.describe(costs)])

    def check(self) -> None:
        super().check()
        require_array("scores", self.scores, np.float64, len(self.candidates))
        require(0 <= self.chosen < len(self.candidates), "the chosen candidate is missing")
        widths = set(map(len, self.candidates))
        require(widths == {len(self.parameters)}, "a candidate has the wrong length")
