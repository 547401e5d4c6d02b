"""A readable model that was made to answer as another one does."""

from dataclasses import dataclass

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.data.table import Table
from sortal.display import counted, printable
from sortal.models.model import Model, Part, Wrapper, require
from sortal.models.prepared import steps_of, through


@dataclass(frozen=True, eq=False)
class Trial(Part, tag="fidelity_trial"):
    """How a second copy did on rows that neither it nor its source was trained on."""

    rows: float
    fidelity: float
    """The share of them on which the copy gave its source's answer."""
    accuracy: float
    source_accuracy: float | None
    """None if the source came trained, and so may have seen the rows."""


@dataclass(frozen=True, eq=False)
class Distilled(Wrapper, tag="distilled"):
    """The inner model alone decides. Its source is kept only to measure fidelity on new rows."""

    inner: Model
    source: Model | None
    """None once saved, if it was another library's."""
    source_name: str
    training_fidelity: float
    trial: Trial | None
    """None if no rows were held out."""

    def for_costs(self) -> Model:
        return self

    def report(self) -> list[str]:
        """What was imitated, and how faithfully."""
        lines = [
            f"This model imitates {printable(self.source_name)}. "
            "Fidelity is how often it gives the same answer.",
            f"  On the training rows: fidelity {self.training_fidelity:.1%}",
        ]
        if (trial := self.trial) is not None:
            lines.append(
                f"  On {counted(trial.rows, 'row')} held out of a trial run: "
                f"fidelity {trial.fidelity:.1%}, accuracy {trial.accuracy:.1%}"
            )
            if trial.source_accuracy is not None:
                lines[-1] += f" (its source's {trial.source_accuracy:.1%})"
        return lines

    def describe(self, costs: Floats | None = None) -> str:
        return "\n".join([*self.report(), "", self.inner.describe(costs)])

    def check(self) -> None:
        super().check()
        shares = [self.training_fidelity]
        if (trial := self.trial) is not None:
            shares += [trial.fidelity, trial.accuracy, trial.source_accuracy or 0]
            require(0 < trial.rows < 1e300, "a trial has no rows")
        require(all(0 <= share <= 1 for share in shares), "a fidelity is out of range")
        if self.source is not None:
            require(self.source.schema == self.schema, "a copy and its source differ in schema")
            self.source.check()


def distilled_in(model: Model) -> Distilled | None:
    """The imitation that is the model, or that it wraps."""
    return next((each for each in model.nesting() if isinstance(each, Distilled)), None)


def agreement(model: Model, table: Table) -> Bools | None:
    """Whether an imitation gives its source's answer for each row; None if there is no source.

    Any costs around the imitation are left out, as they were when it was made.
    """
    if (distilled := distilled_in(model)) is None or (source := distilled.source) is None:
        return None
    table = through(steps_of(model, until=distilled), table)
    ours, theirs = (each.decide(each.predict_proba(table)) for each in (distilled, source))
    return np.equal(ours, theirs)
