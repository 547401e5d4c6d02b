"""Bagging, and random subspaces."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner, model_of
from sortal.data.table import Table
from sortal.display import aligned, amount
from sortal.ensembles.bags import (
    Urn,
    member_seeds,
    out_of_bag_error,
    out_of_bag_score,
    out_of_bag_votes,
    sample_size,
)
from sortal.ensembles.ensemble import Ensemble
from sortal.ensembles.members import (
    BALLOTS,
    N_MEMBERS,
    VOTING,
    fit_members,
    seeded,
    with_members_costs,
)
from sortal.models.model import Model
from sortal.models.vote import Vote
from sortal.parameters import CLASSIFIER, FLAG, JOBS, NONE, SEED, above, one_of, whole
from sortal.prepare.chain import Chain
from sortal.prepare.selection import Select
from sortal.tracing import tracer
from sortal.trees import CARTClassifier


class BaggingClassifier(Ensemble):
    """A vote of models that each learn from a bootstrap sample, and perhaps from some columns.

    It lowers the variance of an unstable learner, such as a tree. The rows that a sample leaves
    out give an estimate of the error with no further fits. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `cart(prune=False)`.
    n_estimators : int, default=25
        The number of members.
    max_samples : int or float, default=1.0
        The cases drawn for each member: a whole number, or a share up to 1.0.
    max_features : int, float, "sqrt" or "log2", default=1.0
        The columns drawn for each member: a whole number, a share up to 1.0, or a function of
        their number. Each word of a text counts as a column.
    bootstrap : bool, default=True
        Whether cases are drawn with replacement. With False and fewer `max_features`, this is
        Ho's random subspace method.
    voting : {"soft", "hard"}, default="soft"
        Average the members' probabilities, or count their answers. Ties go to the first class.
    oob_score : bool, default=True
        Whether to measure the out-of-bag error. It is printed with the model, and `oob_score_` is
        the matching accuracy.
    random_state : int, default=0
        Seeds the samples and the members.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Breiman, "Bagging Predictors" (1996); Ho, "The Random Subspace Method for Constructing Decision
    Forests" (1998). Departures:

    - Probabilities are averaged by default, where Breiman counts answers.
    - The default trees are unpruned, where Breiman prunes each against the original rows.
    - Weights that are not whole numbers cannot be drawn as cases, so rows are drawn evenly, and
      each keeps its weight.
    - Only labelled rows are sampled. A member that learns from unlabelled ones gets them all.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> clf = sortal.learner("bagging(c45, n_estimators=10)").fit(X, y)
    >>> len(clf.estimators_), clf.oob_score_ > 0.9
    (10, True)
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "n_estimators": N_MEMBERS,
        "max_samples": whole(1) | above(0, 1),
        "max_features": whole(1) | above(0, 1) | one_of("sqrt", "log2"),
        "bootstrap": FLAG,
        "voting": VOTING,
        "oob_score": FLAG,
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 25,
        max_samples: float = 1.0,
        max_features: float | str = 1.0,
        bootstrap: bool = True,
        voting: str = "soft",
        oob_score: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.voting = voting
        self.oob_score = oob_score
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def oob_score_(self) -> float:
        """The accuracy on training rows, each judged by the members that did not see it."""
        return out_of_bag_score(model_of(self))

    def _inner(self) -> Learner:
        return CARTClassifier(prune=False) if self.estimator is None else super()._inner()

    def _core_learner(self) -> Learner:
        return self._inner()._core_learner()

    def _combine(self, table: Table, inner: Learner) -> Model:
        unlabelled = table.weights * (table.labels < 0)
        urn = Urn(table.reweighted(table.weights - unlabelled))
        seeds = member_seeds(self.random_state, self.n_estimators)
        sample = urn.bootstrap if self.bootstrap else urn.subsample
        n_draws, n_columns = sample_size(self.max_samples, urn.n_cases), len(table.schema.columns)
        n_kept = sample_size(self.max_features, n_columns)

        def bag(index: int) -> Floats:
            return sample(seeds[index], n_draws) + unlabelled

        def fit(index: int) -> Model:
            chain = Chain(table.reweighted(bag(index)))
            if n_kept < n_columns:
                rng = np.random.default_rng([seeds[index], 1])  # apart from the sample's stream
                kept = np.sort(rng.choice(n_columns, n_kept, replace=False))
                chain.add(Select(table.schema, tuple(kept.tolist())))
            return chain.around(seeded(inner, seeds[index]).learn(chain.table))

        members = fit_members(fit, self.n_estimators, self.n_jobs)
        vote = Vote(table.schema, members, BALLOTS[self.voting])
        if write := tracer():
            rows = [["member", "rows drawn", "left out", vote.unit[1], "its error on those"]]
            rows += [[str(n + 1), *_working(table, m, bag(n))] for n, m in enumerate(members)]
            write("\n".join(aligned(rows, left=0)))
        if self.oob_score:
            votes = out_of_bag_votes(table, members, bag, vote.by, self.n_jobs)
            vote = replace(vote, oob_error=out_of_bag_error(table, votes))
        return with_members_costs(vote)


def _working(table: Table, member: Model, bag: Floats) -> list[str]:
    left_out, error = table.take(bag == 0), ""
    if len(left_out):
        wrong = member.decide(member.predict_proba(left_out)) != left_out.labels
        error = f"{np.average(wrong, weights=left_out.weights):.2%}"
    size = amount(member.size) if member.size >= 0 else ""
    return [amount(len(table) - len(left_out)), amount(len(left_out)), size, error]
