"""Texts whose value depends on a convention, as those of 1,234 and 03/04/2025 do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Readings:
    """What some texts mean under each of two conventions; NaN where one does not allow a text."""

    conventions: tuple[str, str]
    values: Floats
    """One row a text, and one column a convention."""
    units: Sequence[str] = ()
    """The currency, percent sign or unit that each number bears."""
    votes: Ints | None = None
    """How much each text counts as evidence, if they do not count alike."""

    def under(self, convention: str) -> Floats:
        return self.values[:, self.conventions.index(convention)]

    @property
    def either(self) -> Floats:
        """A value for each text that has one; the greater, if it has two."""
        return np.asarray(np.fmax(*self.values.T))

    @cached_property
    def valid(self) -> Bools:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @cached_property
    def ambiguous(self) -> Bools:
        first, second = self.values.T
        return np.asarray((first < second) | (first > second))

    @cached_property
    def evidence(self) -> str | None:
        """The convention that allows the most texts; None if both allow just the same ones."""
        refused = np.isnan(self.values[self.valid])
        if self.votes is not None:
            refused = refused * self.votes[self.valid, None]
        refused = refused.sum(axis=0)
        return self.conventions[int(refused.argmin())] if refused.any() else None
