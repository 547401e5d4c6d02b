"""AdaBoost.M1 and SAMME."""

import math
from typing import Any, NamedTuple

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner, core_of
from sortal.data.table import Table
from sortal.display import amount, counted
from sortal.ensembles.bags import member_seeds
from sortal.ensembles.ensemble import Ensemble
from sortal.ensembles.members import N_MEMBERS
from sortal.ensembles.rounds import Rounds
from sortal.errors import notice
from sortal.folds.inner import held_out_share
from sortal.models.model import Model
from sortal.models.vote import Vote
from sortal.parameters import CLASSIFIER, FLAG, NONE, SEED, Allowed, above
from sortal.tracing import tracer, tracing

_LEAST_EMPHASIS = 1e-12
"""Beside the heaviest row's. A row whose weight fell to zero could never regain any."""
_ROUNDING = 1e-9
_HELD_OUT = 1 / 3


class _Run(NamedTuple):
    vote: Vote
    kept: bool
    """Whether any member was good enough."""
    discarded: bool
    """Whether any was not."""


class AdaBoostClassifier(Ensemble):
    """A weighted vote of models, each fitted with more weight on the rows that the last got wrong.

    A member with weighted error e votes with weight log((1 - e) / e), to which SAMME adds
    log(K - 1) for K classes. The rows that it gets wrong are multiplied by the exponential of that
    weight. Probabilities are shares of the vote. Gaps are left to the inner learner.

    A member with no error is kept, with the weight that an error of half a case would earn. One
    that is no better than chance is discarded: for M1 that is an error of 1/2, and for SAMME
    1 - 1/K. After either, boosting by weights stops, since the next round would be the same;
    boosting by resampling goes on from the first weights. If no member is kept, the first is used.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`. For stumps, give `cart(max_depth=1, prune=False)`.
    n_estimators : int, default=50
        The most rounds.
    algorithm : {"auto", "M1", "SAMME"}, default="auto"
        They are the same for two classes. With more, M1 suits a strong inner learner and SAMME a
        weak one. "auto" is M1, unless that discards a member and SAMME does better when a third
        of the rows is held out.
    resample : bool, default=False
        Fit each member to a sample drawn by the weights, and not to the weights themselves. This
        suits learners that make little use of weights, or that fit their training rows perfectly.
    learning_rate : float, default=1.0
        Multiplies each member's weight.
    random_state : int, default=0
        Seeds the samples and the members.

    Notes
    -----
    Freund and Schapire, "Experiments with a New Boosting Algorithm" (1996); Zhu, Zou, Rosset and
    Hastie, "Multi-class AdaBoost" (2009). Departures:

    - The rules for perfect and useless members. Starting again is from Breiman's "Arcing
      Classifiers" (1998).
    - No row's weight falls below 1e-12 of the heaviest, case for case.

    Examples
    --------
    >>> import sortal
    >>> X, y = [[n] for n in range(10)], list("aaabbbbaaa")
    >>> clf = sortal.learner("adaboost(cart(max_depth=1, prune=False), n_estimators=3)").fit(X, y)
    >>> clf.score(X, y), clf.estimator_errors_.round(3).tolist()
    (1.0, [0.3, 0.214, 0.182])
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "n_estimators": N_MEMBERS,
        "algorithm": Allowed(
            "one of 'auto', 'M1', 'SAMME'",
            lambda v: isinstance(v, str) and v.lower() in ("auto", "m1", "samme"),
        ),
        "resample": FLAG,
        "learning_rate": above(1e-9, 10),
        "random_state": SEED,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        algorithm: str = "auto",
        resample: bool = False,
        learning_rate: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.algorithm = algorithm
        self.resample = resample
        self.learning_rate = learning_rate
        self.random_state = random_state

    @property
    def estimator_weights_(self) -> Floats:
        """Each member's weight in the vote."""
        return np.array(core_of(self, Vote).member_weights)

    @property
    def estimator_errors_(self) -> Floats:
        """Each member's error on the training rows, as they were weighted for it."""
        return np.array(core_of(self, Vote).errors)

    def _combine(self, table: Table, inner: Learner) -> Vote:
        seeds = member_seeds(self.random_state, self.n_estimators)
        algorithm = self.algorithm.lower()
        run = self._boost(table, inner, seeds, samme=algorithm == "samme")
        has_many = np.count_nonzero(table.class_weights()) > 2
        is_open = algorithm == "auto" and has_many and run.discarded
        if is_open and self._samme_is_better(table, inner, seeds, run):
            run = self._boost(table, inner, seeds, samme=True)
        if not run.kept:
            other = " or algorithm=SAMME" if algorithm == "m1" and has_many else ""
            notice(
                "No member did better than chance, so nothing was boosted. "
                f"Try a stronger inner learner{other}."
            )
        return run.vote

    def _samme_is_better(self, table: Table, inner: Learner, seeds: list[int], m1: _Run) -> bool:
        """M1 stalls with a learner that is too simple, but also, and wisely, on noisy labels."""
        is_better, reason = True, "M1 kept no member"
        if m1.kept:
            held = held_out_share(table, _HELD_OUT, seeds[0])
            rest, errors = table.reweighted(table.weights - held).training_rows(), []
            for samme in (False, True):
                with tracing(None):
                    vote = self._boost(rest, inner, seeds, samme=samme).vote
                errors.append(held[vote.decide(vote.predict_proba(table)) != table.labels].sum())
            is_better = errors[1] < errors[0]
            reason = (
                f"Of {counted(held.sum(), 'case')} held out, M1 gets {amount(errors[0])} wrong "
                f"and SAMME {amount(errors[1])}"
            )
        if write := tracer():
            outcome = "boosting starts again with SAMME" if is_better else "M1's members stand"
            write(f"\n{reason}, so {outcome}." + "\n" * bool(is_better))
        return bool(is_better)

    def _boost(self, table: Table, inner: Learner, seeds: list[int], *, samme: bool) -> _Run:
        rivals = max(int((table.class_weights() > 0).sum()) - 1, 1) if samme else 1
        bar = rivals / (rivals + 1)
        half_a_case = 0.5 / max(table.weights.sum(), len(table), 2)
        rounds, emphasis = Rounds(table, inner, self.resample), np.ones(len(table))
        after_a_dead_end = "The weights start again." if self.resample else "Boosting stops."
        kept: list[tuple[Model, float, float]] = []
        discarded: list[tuple[Model, float, float]] = []
        for number, seed in enumerate(seeds, 1):
            played = rounds.play(emphasis, seed)
            if (error := played.error or half_a_case) >= bar - _ROUNDING:
                discarded = discarded or [(played.member, 1.0, played.error)]
                verdict = f"That is not below {bar:.4g}, so it is discarded."
            else:
                weight = self.learning_rate * math.log(rivals * (1 - error) / error)
                kept.append((played.member, weight, played.error))
                verdict = f"It votes with weight {weight:.4f}."
                if played.error:
                    emphasis = np.where(played.wrong, emphasis, emphasis * math.exp(-weight))
                    emphasis = np.maximum(emphasis / emphasis.max(), _LEAST_EMPHASIS)
                    rounds.show(number, played, verdict, emphasis)
                    continue
            rounds.show(number, played, f"{verdict} {after_a_dead_end}", None)
            if not self.resample:
                break
            emphasis = np.ones(len(table))
        members, weights, errors = zip(*kept or discarded, strict=True)
        vote = Vote(table.schema, members, "class", np.array(weights), errors=np.array(errors))
        return _Run(vote, bool(kept), bool(discarded))
