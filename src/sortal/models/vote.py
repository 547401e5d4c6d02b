"""Several models that vote."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.display import aligned, counted
from sortal.models.model import Model, best_class, require, require_array, require_range
from sortal.models.sifting import Sieve, is_worth_sifting
from sortal.models.tree import Tree
from sortal.parallel import checkpoint

_RULES = {
    "class": "Each votes for the class that it answers.",
    "probability": "Their probabilities are averaged.",
    "confidence": "Each adds its confidence to the class that it answers.",
}
_FEW_MEMBERS = 10
_MOST_COLUMNS = 10
_MOST_LINES = 60


@dataclass(frozen=True, eq=False)
class Vote(Model, tag="vote"):
    """A class's probability is its share of the members' ballots. A tie goes to the first class."""

    members: tuple[Model, ...]
    by: str = "confidence"
    """What a ballot is: 1 for the member's "class", its "probability" for every class, or its
    "confidence", which is its probability for its likeliest class alone."""
    weights: Floats | None = None
    """What each member's ballot is multiplied by; None for 1."""
    oob_error: float | None = None
    """The error on training rows, each judged by the members that were not trained on it."""
    stored_importances: Floats | None = None
    """Of each column, if the learner measured them. Otherwise the members' are added up."""
    errors: Floats | None = None
    """Each member's error on the training rows, as boosting weighted them for it."""

    @property
    def member_weights(self) -> Floats:
        return np.ones(len(self.members)) if self.weights is None else self.weights

    def predict_proba(self, table: Table) -> Floats:
        poll = Poll(table, len(self.schema.classes), self.by)
        for member, weight in zip(self.members, self.member_weights.tolist(), strict=True):
            poll.add(member, weight)
        return np.asarray(poll.votes / poll.votes.sum(axis=1, keepdims=True))

    def describe(self, costs: Floats | None = None) -> str:
        kind = "vote" if self.weights is None else "weighted vote"
        heading = f"A {kind} of {counted(len(self.members), 'member')}. {_RULES[self.by]}"
        if self.oob_error is not None:
            heading += f"\nOut-of-bag error: {self.oob_error:.2%}."
        texts = member_texts(self.members, self._title)
        if len(self.members) <= _FEW_MEMBERS:
            return "\n\n".join([heading, *texts])
        return "\n\n".join([heading + self._ranges(), *self._main_columns(), *texts])

    def _title(self, index: int) -> str:
        weight = "" if self.weights is None else f", weight {self.weights[index]:.4g}"
        error = "" if self.errors is None else f", weighted error {self.errors[index]:.2%}"
        return f"Member {index + 1}{weight}{error}"

    def _ranges(self) -> str:
        text, sizes = "", [member.size for member in self.members]
        if self.size >= 0:
            span = f"{min(sizes):,} to " * (min(sizes) < max(sizes))
            text += f"\nA member has {span}{counted(max(sizes), *self.unit)}; {self.size:,} in all."
        if self.weights is not None:
            text += f"\nWeights run from {self.weights.min():.4g} to {self.weights.max():.4g}."
        return text

    def _main_columns(self) -> list[str]:
        if (importances := self.importances()) is None or not (importances > 0).any():
            return []
        shares = importances / importances[importances > 0].sum()
        main = [i for i in np.argsort(-shares, kind="stable")[:_MOST_COLUMNS] if shares[i] > 0]
        rows = [[self.schema.columns[index].title, f"{shares[index]:.1%}"] for index in main]
        return ["\n".join(aligned([["column", "importance"], *rows]))]

    @property
    def size(self) -> int:
        return total_size(self.members)

    @property
    def unit(self) -> tuple[str, str]:
        return common_unit(self.members)

    def importances(self) -> Floats | None:
        if self.stored_importances is not None:
            return self.stored_importances
        return summed_importances(self.members, self.member_weights)

    def check(self) -> None:
        require(self.members, "a vote has no members")
        require(self.by in _RULES, "a vote has an unknown rule")
        require_array("weights", self.member_weights, np.float64, len(self.members))
        require_range("weights", self.member_weights, 0, 1e100)
        require(self.member_weights.sum() > 1e-100, "no member of a vote has weight")
        require(self.oob_error is None or 0 <= self.oob_error <= 1, "oob_error is out of range")
        if self.errors is not None:
            require_array("errors", self.errors, np.float64, len(self.members))
            require_range("errors", self.errors, 0, 1)
        if (stored := self.stored_importances) is not None:
            require_array("stored_importances", stored, np.float64, len(self.schema.columns))
            require_range("stored_importances", stored, -1e100, 1e100)
        for member in self.members:
            require(member.schema == self.schema, "a vote and its member differ in schema")
            member.check()


class Poll:
    """Collects members' ballots on a table's rows. Each thread needs its own."""

    def __init__(self, table: Table, n_classes: int, by: str) -> None:
        self._table, self._by, self._all = table, by, np.arange(len(table))
        self.votes = np.zeros((len(table), n_classes))

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve(self._table)

    def add(self, member: Model, weight: float = 1.0, rows: Ints | None = None) -> None:
        """One member's ballots on some rows, or by default on all."""
        checkpoint()
        table, asked = self._table, self._all if rows is None else rows
        if isinstance(member, Tree) and is_worth_sifting(member, table, asked):
            by_node = _cast(member, member.probabilities, self._by)
            by_node = by_node if weight == 1 else weight * by_node
            if self._sieve.add(member, by_node, asked, self.votes):
                return
        if rows is None:
            self.votes += weight * ballots_of(member, table, self._by)
        elif len(rows):
            if isinstance(member, Tree):
                found = _cast(member, member.predict_rows(table, rows), self._by)
            else:
                found = ballots_of(member, table.take(rows), self._by)
            self.votes[rows] = self.votes.take(rows, axis=0) + weight * found


def ballots_of(member: Model, table: Table, by: str) -> Floats:
    """One member's votes, as rows by classes."""
    return _cast(member, member.predict_proba(table), by)


def _cast(member: Model, probabilities: Floats, by: str) -> Floats:
    if by == "class":
        chosen = np.zeros(probabilities.shape)
        starts = np.arange(0, chosen.size, probabilities.shape[1])
        chosen.ravel()[starts + member.decide(probabilities)] = 1
        return chosen
    return probabilities if by == "probability" else ballots(probabilities)


def ballots(probabilities: Floats) -> Floats:
    """One member's votes by confidence, as rows by classes."""
    chosen = best_class(probabilities)[:, None] == np.arange(probabilities.shape[1])
    return np.asarray(probabilities * chosen)


def member_texts(members: tuple[Model, ...], title: Callable[[int], str]) -> list[str]:
    """All of a few members under their titles. Of many, as many as can be read at a sitting."""
    texts: list[str] = []
    room = math.inf if len(members) <= _FEW_MEMBERS else _MOST_LINES
    for index, member in enumerate(members):
        if member.size > room or (text := member.describe()).count("\n") > room:
            left = counted(len(members) - index, "more member" if index else "member")
            return [*texts, f"Not shown: {left}."]
        texts.append(f"{title(index)}\n\n{text}")
        room -= text.count("\n") + 3
    return texts


def common_unit(members: tuple[Model, ...]) -> tuple[str, str]:
    units = {member.unit for member in members}
    return units.pop() if len(units) == 1 else ("part", "parts")


def total_size(members: tuple[Model, ...]) -> int:
    """-1 if any member's is unknown, as another library's may be."""
    sizes = [member.size for member in members]
    return sum(sizes) if min(sizes, default=0) >= 0 else -1


def summed_importances(members: tuple[Model, ...], weights: Floats) -> Floats | None:
    """Each member's importances as shares of its weight; None unless all can say."""
    parts = [part for member in members if (part := member.importances()) is not None]
    if not parts or len(parts) < len(members):
        return None
    return np.asarray(weights @ [part / (part.sum() or 1.0) for part in parts])
