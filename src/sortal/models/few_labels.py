"""The models that learners from few labels put around others."""

from dataclasses import dataclass

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import printable, quoted
from sortal.models.additive import floored_log, softmax
from sortal.models.model import Model, Wrapper, require, require_array, require_range
from sortal.models.vote import common_unit, member_texts, summed_importances, total_size


@dataclass(frozen=True, eq=False)
class Account(Wrapper, tag="account"):
    """A model, with the record of what its learner did with the unlabelled rows."""

    inner: Model
    summary: tuple[str, ...]
    """Sentences."""
    n_iter: int = 1
    objectives: tuple[float, ...] = ()
    """Of EM: after the fit to the labelled rows, and after each iteration."""
    label_frequency: float = 1.0
    """The estimated share of the positive cases that have a label."""
    positive_share: float = 1.0
    """The estimated share of all training cases that are positive."""

    def describe(self, costs: Floats | None = None) -> str:
        return "\n".join([*map(printable, self.summary), "", self.inner.describe(costs)])


@dataclass(frozen=True, eq=False)
class Mixture(Model, tag="mixture"):
    """A class's probability is the sum of its components', which are another model's classes."""

    components: Model
    owners: Ints
    """The class of each component."""

    def predict_proba(self, table: Table) -> Floats:
        membership = self.owners[:, None] == np.arange(len(self.schema.classes))
        return np.asarray(np.minimum(self.components.predict_proba(table) @ membership, 1))

    def describe(self, costs: Floats | None = None) -> str:
        heading = "A class's probability is the sum of those of its numbered components."
        return f"{heading}\n{self.components.describe()}"

    @property
    def size(self) -> int:
        return self.components.size

    @property
    def unit(self) -> tuple[str, str]:
        return self.components.unit

    def check(self) -> None:
        inner = self.components.schema
        require(inner.columns == self.schema.columns, "a mixture's components have other columns")
        require_array("owners", self.owners, np.int64, len(inner.classes))
        require_range("owners", self.owners, 0, len(self.schema.classes) - 1)
        self.components.check()


@dataclass(frozen=True, eq=False)
class Product(Model, tag="product"):
    """The members' probabilities, multiplied and then divided by their sum over the classes."""

    members: tuple[Model, ...]

    def predict_proba(self, table: Table) -> Floats:
        logs = np.sum([floored_log(member.predict_proba(table)) for member in self.members], axis=0)
        return np.ascontiguousarray(softmax(logs.T).T)

    def describe(self, costs: Floats | None = None) -> str:
        heading = "Multiply the views' probabilities, and divide by the sum over the classes."
        return "\n\n".join([heading, *member_texts(self.members, lambda at: f"View {at + 1}")])

    @property
    def size(self) -> int:
        return total_size(self.members)

    @property
    def unit(self) -> tuple[str, str]:
        return common_unit(self.members)

    def importances(self) -> Floats | None:
        return summed_importances(self.members, np.ones(len(self.members)))

    def check(self) -> None:
        require(self.members, "a product has no members")
        for member in self.members:
            require(member.schema == self.schema, "a product and its member differ in schema")
            member.check()


@dataclass(frozen=True, eq=False)
class Rescaled(Wrapper, tag="rescaled"):
    """P(positive) from a model of P(labelled), in which the positive class means "labelled"."""

    inner: Model
    positive: int
    odds_factor: float
    """On the inner model's odds of a label, to undo a balancing of its classes."""
    label_frequency: float

    def predict_proba(self, table: Table) -> Floats:
        shares = self.inner.predict_proba(table)
        labelled = self.odds_factor * shares[:, self.positive]
        labelled /= labelled + shares[:, 1 - self.positive]
        positive = np.minimum(labelled / self.label_frequency, 1)
        return np.column_stack(
            [1 - positive, positive] if self.positive else [positive, 1 - positive]
        )

    def describe(self, costs: Floats | None = None) -> str:
        name = quoted(self.schema.class_names[self.positive])
        undo = f"Multiply its odds by {self.odds_factor:.4g}, which undoes a balancing of classes."
        lines = [
            f"In the model below, {name} stands for having a label.",
            *[undo] * (self.odds_factor != 1),
            f"P({name}) is that probability over {self.label_frequency:.4g}, and at most 1.",
        ]
        return "\n".join([*lines, "", self.inner.describe()])

    @property
    def readable(self) -> bool:
        return False

    def check(self) -> None:
        super().check()
        require(len(self.schema.classes) == 2, "a rescaling has other than two classes")
        require(self.positive in (0, 1), "the positive class is missing")
        require(1e-100 <= self.odds_factor <= 1e100, "odds_factor is out of range")
        require(1e-100 <= self.label_frequency <= 1, "label_frequency is out of range")
