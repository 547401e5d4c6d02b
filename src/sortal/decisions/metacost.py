"""MetaCost: one model of the cheapest answers that an ensemble finds."""

from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import aligned, amount, printable
from sortal.ensembles.bags import Urn, member_seeds, out_of_bag_votes
from sortal.ensembles.members import BALLOTS, N_MEMBERS, VOTING, fit_members, seeded
from sortal.models.decision import Decision, Relabelled
from sortal.models.model import Model, best_class
from sortal.models.vote import Vote
from sortal.parameters import CLASSIFIER, FLAG, JOBS, NONE, SEED, above
from sortal.rules import C45RulesClassifier
from sortal.tracing import tracer
from sortal.wrapping import COSTS, MetaLearner, training_costs


class MetaCostClassifier(MetaLearner):
    """Labels each training row with its cheapest answer, as bagging finds it, and learns that.

    The result is one model of the inner learner's kind, as readable as any other, with the costs
    built in. Its probabilities are those of each answer being the cheapest, and other costs cannot
    change its answers without training it again. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The learner of the members and of the final model; by default `c45_rules`.
    costs : dict or "balanced", optional
        As for `cost_sensitive`. With none, every mistake costs 1.
    n_estimators : int, default=10
        The number of bootstrap samples.
    max_samples : float, default=1.0
        The size of each, as a share of the cases.
    voting : {"soft", "hard"}, default="soft"
        Average the members' probabilities, or count their answers.
    out_of_bag : bool, default=False
        Whether only the members that did not see a row judge it. All do if every one saw it.
    random_state : int, default=0
        Seeds the samples and the members.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Domingos, "MetaCost: A General Method for Making Classifiers Cost-Sensitive" (1999).
    Departure: 10 samples by default, as in Weka, where the paper draws 50.

    Examples
    --------
    >>> import sortal
    >>> X, y = [["a"]] * 40, ["bad"] * 12 + ["good"] * 28
    >>> clf = sortal.learner("metacost(c45, costs={(bad, good): 5})").fit(X, y)
    >>> clf.predict_one({"x0": "a"})
    'bad'
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "costs": COSTS,
        "n_estimators": N_MEMBERS,
        "max_samples": above(0, 1),
        "voting": VOTING,
        "out_of_bag": FLAG,
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        costs: Any = None,
        n_estimators: int = 10,
        max_samples: float = 1.0,
        voting: str = "soft",
        out_of_bag: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.voting = voting
        self.out_of_bag = out_of_bag
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _default_inner(self) -> Learner:
        return C45RulesClassifier()

    def _learn(self, table: Table) -> Model:
        inner, costs = self._inner(), training_costs(table, self.costs)
        relabelled = table.relabelled(best_class(self._votes(table, inner), costs))
        if write := tracer():
            weights = table.class_weights(), relabelled.class_weights()
            sides = zip(table.schema.class_names, *weights, strict=True)
            rows = [[printable(name), amount(old), amount(new)] for name, old, new in sides]
            write("\n".join(aligned([["class", "rows", "after relabelling"], *rows])))
        changed = float(np.average(relabelled.labels != table.labels, weights=table.weights))
        model = Relabelled(table.schema, inner.learn(relabelled), min(changed, 1.0))
        return Decision(table.schema, model, costs)

    def _votes(self, table: Table, inner: Learner) -> Floats:
        """Each training row's probabilities, on a scale of its own."""
        urn, seeds = Urn(table), member_seeds(self.random_state, self.n_estimators)
        n_draws = max(round(self.max_samples * urn.n_cases), 1)

        def bag(index: int) -> Floats:
            return urn.bootstrap(seeds[index], n_draws)

        def fit(index: int) -> Model:
            return seeded(inner, seeds[index]).learn(table.reweighted(bag(index))).for_costs()

        members, by = fit_members(fit, self.n_estimators, self.n_jobs), BALLOTS[self.voting]
        votes = np.zeros((len(table), table.n_classes))
        if self.out_of_bag:
            votes = out_of_bag_votes(table, members, bag, by, self.n_jobs)
        if len(unjudged := np.flatnonzero(~votes.any(axis=1))):
            votes[unjudged] = Vote(table.schema, members, by).predict_proba(table.take(unjudged))
        return votes
