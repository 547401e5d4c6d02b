"""A score for each class that is an intercept plus independent terms; softmax makes it a share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sortal.arrays import Floats
from sortal.data.schema import Schema
from sortal.data.table import Table
from sortal.display import aligned, printable
from sortal.models.model import Model, Part, require, require_array, require_range

LEAST_LIKELIHOOD = 1e-300
"""Stands for 0, so that if every class is ruled out, the one ruled out least often wins."""
FARTHEST = 1e100
"""The bound on a weight, and on a value in units or deviations: their products can be summed."""


@dataclass(frozen=True, eq=False)
class Term(Part, ABC):
    """What some columns add to each class's score. A gap or an unseen level adds nothing."""

    note: ClassVar[str] = ""
    """How to read its lines, where they are not the factors themselves."""

    @abstractmethod
    def add_to(self, scores: Floats, table: Table) -> None:
        """Add to `scores`, which is classes by rows. A row's scores may all shift alike."""

    @abstractmethod
    def lines(self, schema: Schema) -> list[tuple[int, list[str]]]:
        """Lines of the printed table, each after its column: a label, then a cell a class."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def check(self, schema: Schema) -> None: ...


@dataclass(frozen=True, eq=False)
class Additive(Model, tag="additive"):
    """The softmax of an intercept plus terms. It prints as the product that this amounts to."""

    intercept: Floats
    """For each class; minus infinity for one that is never to be answered."""
    terms: tuple[Term, ...]

    def predict_proba(self, table: Table) -> Floats:
        scores = np.repeat(self.intercept[:, None], len(table), axis=1)
        for term in self.terms:
            term.add_to(scores, table)
        return np.ascontiguousarray(softmax(scores).T)

    def describe(self, costs: Floats | None = None) -> str:
        lines = [line for term in self.terms for line in term.lines(self.schema)]
        rows = [
            ["", *map(printable, self.schema.class_names)],
            ["prior", *map(shown_share, softmax(self.intercept))],
            *(cells for _, cells in sorted(lines, key=lambda line: line[0])),
        ]
        method = [
            "Multiply each class's prior by its factor for each of the row's values, leaving out",
            "gaps. Then divide by the sum over the classes.",
        ]
        method += dict.fromkeys(term.note for term in self.terms if term.note)
        return "\n".join([*method, "", *aligned(rows)])

    @property
    def size(self) -> int:
        return sum(term.size for term in self.terms)

    @property
    def unit(self) -> tuple[str, str]:
        return "term", "terms"

    def check(self) -> None:
        require_array("intercept", self.intercept, np.float64, len(self.schema.classes))
        require_range("intercept", self.intercept, -np.inf, 1e100)
        require((self.intercept > -1e100).any(), "no class can be answered")
        for term in self.terms:
            term.check(self.schema)


def softmax(scores: Floats) -> Floats:
    shares = np.exp(scores - scores.max(axis=0))
    return np.asarray(shares / shares.sum(axis=0))


def floored_log(likelihoods: Floats) -> Floats:
    return np.log(np.maximum(likelihoods, LEAST_LIKELIHOOD))


def shown_share(probability: float) -> str:
    return f"{probability:.4f}" if probability >= 0.01 else f"{probability:.3g}"
