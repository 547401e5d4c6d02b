"""A vote of different learners."""

import re
from collections import Counter
from copy import copy
from typing import Any, Self

import numpy as np

from sortal.base import (
    Capabilities,
    Learner,
    adopt,
    model_of,
    takes_positives_alone,
    takes_unlabelled,
)
from sortal.bayes import NaiveBayesClassifier
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.display import aligned, counted, exact, listing, printable
from sortal.ensembles.ensemble import standalone_members
from sortal.ensembles.members import BALLOTS, VOTING, fit_members, with_members_costs
from sortal.errors import SortalError
from sortal.foreign import as_learner
from sortal.linear import LogisticClassifier
from sortal.models.model import Model
from sortal.models.vote import Vote, ballots_of
from sortal.parameters import CLASSIFIER, JOBS, NONE, Allowed, at_least
from sortal.tracing import tracer
from sortal.trees import C45Classifier


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[0], str)


def _learner_in(entry: Any) -> Any:
    return entry[1] if _is_pair(entry) else entry


_ESTIMATORS = Allowed(
    "a list of learners, such as [c45, naive_bayes]",
    lambda v: (
        isinstance(v, list | tuple)
        and len(v) > 0
        and all(CLASSIFIER.accepts(_learner_in(entry)) for entry in v)
    ),
)
_WEIGHTS = Allowed(
    "a list of numbers of at least 0, not all 0",
    lambda v: (
        (isinstance(v, list | tuple) or np.ndim(v) == 1)
        and all(at_least(0).accepts(weight) and weight <= 1e100 for weight in v)
        and sum(v) > 1e-100
    ),
)


class VotingClassifier(Learner):
    """A vote of different learners, each fitted to all the rows.

    It gains most when its members are about as accurate as each other, and err on different rows.
    A tie goes to the first class. Each member prepares its own columns, and treats gaps its own
    way.

    Parameters
    ----------
    estimators : list, optional
        Learners, or pairs of a name and a learner; by default `[c45, naive_bayes, logistic]`. A
        member's parameters are found under its name, as in ``c45__confidence``. With none given,
        that is its class's in snake case, without "Classifier", and numbered if it recurs.
    voting : {"soft", "hard"}, default="soft"
        Average the members' probabilities, or count their answers.
    weights : list of float, optional
        One for each member; by default they are equal.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    The sum and majority rules of Kittler, Hatef, Duin and Matas, "On Combining Classifiers" (1998).
    Departure: members may have weights.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> clf = sortal.learner("voting([c45, majority], voting=hard, weights=[3, 1])").fit(X, y)
    >>> clf.predict_proba(X.tail(1)).tolist()
    [[0.25, 0.0, 0.75]]
    """

    capabilities = Capabilities(kinds=frozenset(Kind))
    _allowed = {
        "estimators": _ESTIMATORS | NONE,
        "voting": VOTING,
        "weights": _WEIGHTS | NONE,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimators: Any = None,
        *,
        voting: str = "soft",
        weights: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.voting = voting
        self.weights = weights
        self.n_jobs = n_jobs

    @property
    def estimators_(self) -> list[Learner]:
        """The members, each as a fitted learner."""
        pairs = zip(self._learners(), standalone_members(model_of(self)), strict=True)
        return [adopt(copy(learner), member) for learner, member in pairs]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, each member and its parameters too, so that seeds and grids reach them."""
        parameters: dict[str, Any] = super().get_params(deep=False)
        for name, member in self._named() if deep else ():
            inner = member.get_params() if hasattr(member, "get_params") else {}
            parameters |= {name: member} | {f"{name}__{key}": inner[key] for key in inner}
        return parameters

    def set_params(self, **params: Any) -> Self:
        """Set parameters, or members by their names, or parameters of members."""
        self.estimators = params.pop("estimators", self.estimators)
        if any(name in params for name, _ in self._named()):
            self.estimators = [(name, params.pop(name, old)) for name, old in self._named()]
        super().set_params(**params)
        return self

    def _named(self) -> list[tuple[str, Any]]:
        return _with_names(self.estimators) if _ESTIMATORS.accepts(self.estimators) else []

    def _learners(self) -> list[Learner]:
        if self.estimators is None:
            return [C45Classifier(), NaiveBayesClassifier(), LogisticClassifier()]
        return [as_learner(_learner_in(entry)) for entry in self.estimators]

    def _core_learner(self) -> Learner:
        """The member that asks most of the unlabelled rows."""
        cores = [learner._core_learner() for learner in self._learners()]
        return max(cores, key=lambda core: (takes_positives_alone(core), takes_unlabelled(core)))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.weights is not None and len(self.weights) != (count := len(self._learners())):
            raise SortalError(
                f"weights has {counted(len(self.weights), 'number')} for "
                f"{counted(count, 'learner')}. Give one for each."
            )
        uses = Counter([*self._allowed, *(name for name, _ in self._named())])
        if unfit := [name for name in uses if uses[name] > 1 or "__" in name]:
            raise SortalError(
                f"estimators cannot use the name {listing(unfit, last='or')}: a name must differ "
                "from the other names and parameters, and have no '__' in it."
            )

    def _learn(self, table: Table) -> Model:
        learners = self._learners()
        members = fit_members(lambda n: learners[n].learn(table), len(learners), self.n_jobs)
        weights = None if self.weights is None else np.array(self.weights, dtype=np.float64)
        vote = Vote(table.schema, members, BALLOTS[self.voting], weights)
        model = with_members_costs(vote)
        if write := tracer():
            names = [name for name, _ in _with_names(self.estimators or learners)]
            write("\n".join(_working(vote, model, names, table.training_rows())))
        return model


def _with_names(entries: Any) -> list[tuple[str, Any]]:
    kinds = (type(entry).__name__.removesuffix("Classifier") for entry in entries)
    stems = [re.sub("(?<=[a-z])(?=[A-Z])", "_", kind).lower() for kind in kinds]
    uses = Counter([*VotingClassifier._allowed, *stems])
    return [
        tuple(entry) if _is_pair(entry) else (f"{stem}_{n}" if uses[stem] > 1 else stem, entry)
        for n, (stem, entry) in enumerate(zip(stems, entries, strict=True), 1)
    ]


def _working(vote: Vote, model: Model, names: list[str], table: Table) -> list[str]:
    """The ballots for the first row on which the members differ."""
    answers = np.array([member.decide(member.predict_proba(table)) for member in vote.members])
    index = int((answers != answers[0]).any(axis=0).argmax())
    row, classes = table.take(np.array([index])), [*map(printable, table.schema.class_names)]
    lines = [["member", "answer", "weight", *classes]]
    for n, (name, member) in enumerate(zip(names, vote.members, strict=True)):
        ballot = (f"{share:.4f}" for share in ballots_of(member, row, vote.by)[0])
        weight = exact(vote.member_weights[n])
        lines.append([printable(name), classes[answers[n, index]], weight, *ballot])
    shares = vote.predict_proba(row)
    lines.append(
        ["the vote", classes[model.decide(shares)[0]], "", *(f"{s:.4f}" for s in shares[0])]
    )
    heading = f"Row {table.positions[index] + 1:,}, of class {classes[table.labels[index]]}:"
    return [heading, *(f"  {line}" for line in aligned(lines, left=2))]
