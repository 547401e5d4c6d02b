"""A model behind the fitted steps that make its columns from the user's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import ClassVar

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import Schema
from sortal.data.table import Table
from sortal.models.model import Model, Part, Wrapper, require


@dataclass(frozen=True, eq=False)
class Step(Part, ABC):
    """A change of columns, fitted on training rows. It keeps the rows, labels and weights.

    Its values do not depend on which columns of a table are sparse, since a model that was trained
    on a dense array may be asked about a sparse one.
    """

    schema: Schema
    """The columns that it takes."""

    readable: ClassVar[bool] = True
    """Whether a person can tell the new values from the old without arithmetic."""

    @property
    def output(self) -> Schema:
        """The columns that it gives."""
        return self.schema

    @property
    def origins(self) -> Ints:
        """For each column that it gives, the column that it was made from."""
        return np.arange(len(self.schema.columns))

    def credited(self, shares: Floats) -> Floats:
        """Amounts by the columns that it gives, as amounts by those that it takes."""
        return np.bincount(self.origins, shares, len(self.schema.columns)).astype(np.float64)

    @abstractmethod
    def apply(self, table: Table) -> Table: ...

    @abstractmethod
    def describe(self) -> list[str]:
        """What a reader of the inner model must know, as lines."""

    @abstractmethod
    def check(self) -> None:
        """Raise InvalidModelError unless this step is safe to run and print."""


@dataclass(frozen=True, eq=False)
class Prepared(Wrapper, tag="prepared"):
    """Steps, applied in order, and then a model of the columns that they give."""

    steps: tuple[Step, ...]
    inner: Model

    def predict_proba(self, table: Table) -> Floats:
        return self.inner.predict_proba(through(self.steps, table))

    def describe(self, costs: Floats | None = None) -> str:
        notes = ["\n".join(lines) for step in self.steps if (lines := step.describe())]
        return "\n\n".join([*notes, self.inner.describe(costs)])

    @property
    def readable(self) -> bool:
        return self.inner.readable and all(step.readable for step in self.steps)

    def importances(self) -> Floats | None:
        if (shares := self.inner.importances()) is None:
            return None
        for step in reversed(self.steps):
            shares = step.credited(shares)
        return shares

    def check(self) -> None:
        given = self.schema
        for step in self.steps:
            require(coded_alike(given, step.schema), "a step does not suit the columns before it")
            step.check()
            given = step.output
        require(coded_alike(given, self.inner.schema), "a model does not suit its preparation")
        self.inner.check()


def prepared(schema: Schema, steps: Iterable[Step], inner: Model) -> Model:
    """`inner` behind `steps`, as one flat chain; with no steps, `inner` itself."""
    if not (chain := tuple(steps)):
        return inner
    if isinstance(inner, Prepared):
        return Prepared(schema, chain + inner.steps, inner.inner)
    return Prepared(schema, chain, inner)


def steps_of(model: Model, until: Model | None = None) -> list[Step]:
    """All that stand between a model's columns and those of its core, or of one on the way."""
    around = takewhile(lambda each: each is not until, model.nesting())
    return [step for each in around if isinstance(each, Prepared) for step in each.steps]


def through(steps: Iterable[Step], table: Table) -> Table:
    for step in steps:
        table = step.apply(table)
    return table


def core_table(model: Model, table: Table) -> Table:
    """The rows as the model's core gets them."""
    return through(steps_of(model), table)


def require_columns(columns: Iterable[int], allowed: Iterable[int]) -> None:
    """Check that a step's columns are among those allowed, in order and with none twice."""
    listed = list(columns)
    require(
        listed == sorted(set(listed) & set(allowed)), "a step names columns that do not suit it"
    )


def coded_alike(one: Schema, other: Schema) -> bool:
    # Not names or levels: a later release may spell those that steps make in another way.
    first, second = ([(c.kind, len(c.levels)) for c in s.columns] for s in (one, other))
    return first == second and one.classes == other.classes
