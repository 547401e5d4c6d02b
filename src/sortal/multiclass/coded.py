"""Fitting a two-class member for each column of a code."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from sortal.arrays import Ints
from sortal.base import Learner
from sortal.data.schema import Label, Schema
from sortal.data.table import Table
from sortal.display import printable
from sortal.ensembles.ensemble import Ensemble
from sortal.ensembles.members import MAX_MEMBERS, fit_members
from sortal.errors import SortalError, UnknownClassError, notice
from sortal.models.code import CODE, MAX_CLASSES, Code
from sortal.models.decision import deciding_costs
from sortal.models.model import Model
from sortal.models.rules import RuleSet
from sortal.tracing import tracer


class CodedLearner(Ensemble):
    """A subclass says which classes each member sets against which."""

    _scheme: ClassVar[str]

    decoding: str
    n_jobs: int | None

    @abstractmethod
    def _codewords(self, schema: Schema, present: Ints) -> Ints:
        """A row of 1, -1 and 0 for each of the classes `present`, of which there are several."""

    def _combine(self, table: Table, inner: Learner) -> Code:
        present = np.flatnonzero(table.class_weights())
        if len(present) > MAX_CLASSES:
            raise SortalError(
                f"There are {len(present):,} classes, and the limit of {self._scheme} is "
                f"{MAX_CLASSES:,}. Check that the target is the label column."
            )
        words = self._codewords(table.schema, present) if len(present) > 1 else np.ones((1, 1))
        code = np.zeros((table.n_classes, words.shape[1]), np.int8)
        code[present] = words

        def fit(index: int) -> Model:
            sides = code[table.labels, index]
            classes = self._side_names(table.schema, code[:, index])
            task = table.relabelled(sides < 0, classes).reweighted(table.weights * (sides != 0))
            if len(present) == 1:  # which a two-class learner may refuse
                return RuleSet(task.schema, (), task.class_weights()[None])
            return inner.learn(task)

        try:
            members = fit_members(fit, code.shape[1], self.n_jobs)
        except UnknownClassError as error:
            raise SortalError(
                f"{error} Each member of {self._scheme} has two classes of its own, so name "
                f"classes in a learner around it, as in cost_sensitive({self._scheme}, costs=...)."
            ) from None
        if self.decoding == "probability" and deciding_costs(members[0]) is not None:
            counting = "hamming" if self._scheme == CODE else "votes"
            notice(
                f"{self._scheme} decodes probabilities, which its members' costs do not change. "
                f"Put cost_sensitive around it, or use decoding={counting}."
            )
        model = Code(table.schema, members, code, self._scheme, self.decoding != "probability")
        if write := tracer():
            write("\n".join(_working(model, table)))
        return model

    def _side_names(self, schema: Schema, column: Ints) -> tuple[Label, Label]:
        first, second = np.flatnonzero(column > 0), np.flatnonzero(column < 0)
        if len(first) == len(second) == 1:
            return schema.classes[first[0]], schema.classes[second[0]]
        if self._scheme == CODE:
            return 1, 0
        return schema.class_names[first[0]], f"not {schema.class_names[first[0]]}"


def limit_members(scheme: str, n_classes: int, n_members: int, remedy: str) -> None:
    if n_members > MAX_MEMBERS:
        raise SortalError(
            f"For {n_classes:,} classes, {scheme} needs more than the limit of {MAX_MEMBERS:,} "
            f"members. {remedy}"
        )


def _working(model: Code, table: Table) -> list[str]:
    """The decoding of the first row that some member gets wrong, or else of the first row."""
    misled = np.zeros(len(table), dtype=bool)
    for member, column in zip(model.members, model.code.T, strict=True):
        if len(rows := np.flatnonzero(column[table.labels])):
            sides = 1 - 2 * member.decide(member.predict_proba(table.take(rows)))
            misled[rows] |= sides != column[table.labels[rows]]
    index = int(misled.argmax())
    name = printable(table.schema.class_names[table.labels[index]])
    which = ", the first that some member gets wrong" * bool(misled.any())
    return [
        f"Row {table.positions[index] + 1:,}, of class {name}{which}:",
        "",
        *model.working(table.take(np.array([index]))),
    ]
