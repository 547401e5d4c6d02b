"""What every model offers, and the parts from which models are built and saved."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np

from sortal.arrays import Floats, Ints, frozen
from sortal.data.schema import Schema
from sortal.data.table import Table

ROUNDING = 1e-14
LEAD = 1 + 1e-9
"""How far `led_by` puts a winner ahead."""


class InvalidModelError(ValueError):
    """A model read from a file breaks a rule that its code relies on."""


@dataclass(frozen=True, eq=False)
class Part:
    """A frozen record that can be saved, field by field, under its `tag`.

    The tag and the field names are the file format. A field added later needs a default, which
    older files then get. Fields hold arrays, scalars, None, schemas, parts, and tuples of these.
    """

    tags: ClassVar[dict[str, type["Part"]]] = {}
    tag: ClassVar[str]

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag is not None:
            cls.tag = tag
            Part.tags[tag] = cls

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                object.__setattr__(self, field.name, frozen(value))

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies and worker processes go through the constructor, to get read-only arrays too.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


@dataclass(frozen=True, eq=False)
class Model(Part, ABC):
    """A fitted classifier over the columns and classes of its schema.

    A level that had no weight in its training rows must be treated as a gap by the model itself,
    because folds and bootstraps share one set of codes.
    """

    schema: Schema

    @abstractmethod
    def predict_proba(self, table: Table) -> Floats:
        """Rows by classes; each row sums to 1."""

    def decide(self, probabilities: Floats) -> Ints:
        """The class code to answer for each row of probabilities."""
        return best_class(probabilities)

    @abstractmethod
    def describe(self, costs: Floats | None = None) -> str:
        """The model as text. With costs, the classes shown are those of least expected cost."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many units there are to read."""

    @property
    @abstractmethod
    def unit(self) -> tuple[str, str]:
        """What `size` counts, as a singular and a plural."""

    @property
    def readable(self) -> bool:
        """Whether a person can follow a decision through the printed model, without arithmetic."""
        return False

    def importances(self) -> Floats | None:
        """How much each column contributes, on any scale; None if the model cannot say."""
        return None

    @property
    def core(self) -> "Model":
        """The model itself, without the preparation or costs around it."""
        return self

    def nesting(self) -> Iterator["Model"]:
        """The model, and each one inside its wrappers down to the core."""
        yield self

    def for_costs(self) -> "Model":
        """The model as costs need it: where resampling shifted probabilities, they are put back.

        It asks the same of every model inside. One that was fitted to the probabilities of those
        inside it, as a calibration is, must answer with itself.
        """
        changes: dict[str, Any] = {}
        for field in fields(self):
            old = getattr(self, field.name)
            if isinstance(old, Model) and (new := old.for_costs()) is not old:
                changes[field.name] = new
            elif isinstance(old, tuple) and old and isinstance(old[0], Model):
                members = tuple(member.for_costs() for member in old)
                if members != old:
                    changes[field.name] = members
        return replace(self, **changes) if changes else self

    @abstractmethod
    def check(self) -> None:
        """Raise InvalidModelError unless this model, with its parts, is safe to run and print."""


class Wrapper(Model):
    """A model around one other, which answers for it wherever it does not say otherwise."""

    inner: Model

    def predict_proba(self, table: Table) -> Floats:
        return self.inner.predict_proba(table)

    def decide(self, probabilities: Floats) -> Ints:
        return self.inner.decide(probabilities)

    def describe(self, costs: Floats | None = None) -> str:
        return self.inner.describe(costs)

    @property
    def size(self) -> int:
        return self.inner.size

    @property
    def unit(self) -> tuple[str, str]:
        return self.inner.unit

    @property
    def readable(self) -> bool:
        return self.inner.readable

    def importances(self) -> Floats | None:
        return self.inner.importances()

    @property
    def core(self) -> Model:
        return self.inner.core

    def nesting(self) -> Iterator[Model]:
        yield self
        yield from self.inner.nesting()

    def check(self) -> None:
        require(self.inner.schema == self.schema, "a model and the one inside it differ in schema")
        self.inner.check()


def best_class(probabilities: Floats, costs: Floats | None = None) -> Ints:
    """The likeliest class or, given costs[true, predicted], the cheapest. Ties go to the first."""
    if costs is None:
        if probabilities.ndim == 2 and probabilities.shape[1] == 2:  # ten times as fast as argmax
            return (probabilities[:, 1] > probabilities[:, 0]).astype(np.intp)
        return np.asarray(probabilities.argmax(axis=-1))
    # Rounding must not break a tie, or a printed leaf could differ from its rows' answer.
    expected, rounding = probabilities @ costs, probabilities @ (np.abs(costs) * ROUNDING)
    least = (expected + rounding).min(axis=-1, keepdims=True)
    return np.asarray((expected - rounding <= least).argmax(axis=-1))


def led_by(estimates: Floats, winners: Ints) -> Floats:
    """The estimates as probabilities, in which each row's winner is first."""
    shares = estimates / estimates.sum(axis=1, keepdims=True)
    behind = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[behind, winners[behind]] = shares[behind].max(axis=1) * LEAD
    shares[behind] /= shares[behind].sum(axis=1, keepdims=True)
    return np.asarray(shares)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidModelError(problem)


def require_array(
    name: str,
    array: Ints,
    dtype: type,
    *shape: int | None,
    within: tuple[float, float] | None = None,
) -> None:
    """Check an array's exact type, its shape, in which None is any length, and any range."""
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits and array.dtype == dtype, f"{name} has the wrong type or shape")
    if within is not None:
        require_range(name, array, *within)


def require_range(name: str, array: Ints, least: float, most: float) -> None:
    """Check that every value lies between the bounds, inclusive. NaN does not."""
    require(((array >= least) & (array <= most)).all(), f"{name} has a value out of range")
