"""Learning from positive and unlabelled rows in two steps, or by the biased SVM."""

from itertools import islice, product
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Bools
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import counted, quoted
from sortal.errors import SortalError
from sortal.folds.inner import held_out_weights
from sortal.foreign import as_learner
from sortal.metrics.positives import recall_squared_over_share
from sortal.models.model import Model
from sortal.parameters import CLASSIFIER, NONE, SEED, above, one_of, whole
from sortal.semisupervised import negatives
from sortal.semisupervised.common import VOCABULARY, account, fit_to_labels
from sortal.semisupervised.mixture import Components
from sortal.semisupervised.positives import POSITIVE, PositivesLearner, balanced_svm, sided
from sortal.tracing import say

_FINDERS = {
    "rocchio": "Rocchio's prototypes",
    "spies": "Spies",
    "one_dnf": "1-DNF",
    "naive_bayes": "Naive Bayes",
}
_MOST_REJECTED = 0.08
"""The share of the positives that the last SVM may reject."""
_BIASED_C = 0.3, 0.1, 1.0, 0.03
_BIASED_RATIOS = 1.0, 2.0, 0.5
"""Of a positive's penalty to an unlabelled row's, as multiples of the ratio that balances them."""
_BIASED_FOLDS = 3


class PUClassifier(PositivesLearner):
    """Learns from positives and unlabelled rows: finds reliable negatives, and then iterates.

    The labels hold one class and blanks. The other class is named after it: "not grain" for
    "grain", but "no" for "yes" and 0 for 1. Negatives that have a label join the reliable ones,
    and stay negative. Gaps are treated as `svm` or `em` treats them.

    Parameters
    ----------
    estimator : classifier, optional
        What `method="svm"` iterates. By default an SVM with balanced classes and C = 0.3: linear
        on text, sparse columns or over 5,000 rows, and otherwise with the RBF kernel.
    positive : optional
        The positive class. If it is named and no label is blank, all other rows are unlabelled.
    negatives : {"rocchio", "spies", "one_dnf", "naive_bayes"}, default="rocchio"
        The first step. A reliable negative is nearer to the unlabelled rows' prototype than to
        the positives'; or scores below nearly all the positives that were hidden as spies; or has
        no feature that is commoner among positives; or is negative to naive Bayes.
    method : {"svm", "em", "biased_svm"}, default="svm"
        The second step. "svm" moves the rows that it rejects to the negatives until none move.
        "em" starts naive Bayes from the positives and negatives, and frees the unlabelled rows.
        "biased_svm" has no first step: all unlabelled rows are negatives with a lower penalty,
        and cross-validation picks the penalties by recall² / share predicted positive.
    selection : {"rule", "first", "last"}, default="rule"
        Which iteration to keep. The rule for "svm" is the last, unless that rejects over 8% of the
        positives, and then the first. For "em" it is the one before the estimated error rises.
    spy_share : float, default=0.15
        The share of the positives that are spies.
    spy_noise : float, default=0.15
        The share of the spies that may score among the reliable negatives.
    max_iter : int, default=20
        The most iterations of the second step.
    min_df : int, optional
        Drop the words that fewer rows have. By default 3, or less in under 200 rows.
    stop_words : "english", list or None, default="english"
        Words to drop.
    random_state : int, default=0
        Seeds the spies and the folds.

    Attributes
    ----------
    n_iter_ : int
        The iterations of the second step.

    Notes
    -----
    Liu, Dai, Li, Lee and Yu, "Building Text Classifiers Using Positive and Unlabeled Examples"
    (2003), which joins S-EM (Liu et al., 2002), PEBL (Yu, Han and Chang, 2002) and Roc-SVM (Li and
    Liu, 2003). Departures:

    - The SVM's classes are balanced, or it would give up the few positives.
    - 1-DNF takes the rows with the fewest positive features, if too few have none.
    - For mixed columns, Rocchio uses z-scores and indicators, and 1-DNF levels and quartiles.
    - If the first step finds nothing, all unlabelled rows start as negatives.

    Examples
    --------
    >>> import sortal
    >>> X = [[x] for x in (0, 1, 2, 3, 4, 5, 20, 21, 22, 23)]
    >>> y = [None] * 6 + ["fraud", None, "fraud", None]
    >>> sortal.learner("pu").fit(X, y).predict([[2], [21]]).tolist()
    ['not fraud', 'fraud']
    """

    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "positive": POSITIVE,
        "negatives": one_of(*_FINDERS),
        "method": one_of("svm", "em", "biased_svm"),
        "selection": one_of("rule", "first", "last"),
        "spy_share": above(0, 0.5),
        "spy_noise": above(0, 0.5),
        "max_iter": whole(1),
        **VOCABULARY,
        "random_state": SEED,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        positive: Any = None,
        negatives: str = "rocchio",
        method: str = "svm",
        selection: str = "rule",
        spy_share: float = 0.15,
        spy_noise: float = 0.15,
        max_iter: int = 20,
        min_df: int | None = None,
        stop_words: Any = "english",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.positive = positive
        self.negatives = negatives
        self.method = method
        self.selection = selection
        self.spy_share = spy_share
        self.spy_noise = spy_noise
        self.max_iter = max_iter
        self.min_df = min_df
        self.stop_words = stop_words
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.estimator is not None and self.method != "svm":
            raise SortalError(f"method={self.method!r} takes no estimator. Leave one of them out.")

    def _inner(self, table: Table) -> Learner:
        if self.estimator is None:
            return balanced_svm(table, C=0.3, probability=False)
        return as_learner(self.estimator)

    def _from_labels(self, table: Table) -> Model:
        inner = balanced_svm(table) if self.estimator is None else as_learner(self.estimator)
        chain = self._chain_for(table, inner)
        return account(chain, fit_to_labels(inner, chain.table))

    def _from_positives(self, table: Table, positive: int) -> Model:
        opening = f"The positive class is {quoted(table.schema.class_names[positive])}."
        inner = self._inner(table)
        chain = self._chain_for(table, inner, "counts" if self.method == "em" else None)
        if self.method == "biased_svm":
            model, outcome = self._biased_svm(chain.table, positive)
            return account(chain, model, opening, outcome)
        reliable = self._reliable(table, positive)
        found = f"{_FINDERS[self.negatives]} found {counted(reliable.sum(), 'reliable negative')}."
        say(found)
        reliable |= table.labels == 1 - positive
        if not reliable.any():
            reliable = table.labels < 0
        if self.method == "em":
            model, kept, n_iter = self._iterate_em(chain.table, positive, reliable)
        else:
            model, kept, n_iter = self._iterate(inner, chain.table, positive, reliable)
        outcome = f"The second step kept iteration {kept} of {n_iter}."
        return account(chain, model, opening, found, outcome, n_iter=n_iter)

    def _reliable(self, table: Table, positive: int) -> Bools:
        rows = self._with_words(table, "tfidf" if self.negatives == "rocchio" else "counts").table
        if self.negatives == "spies":
            random = check_random_state(self.random_state)
            found = negatives.by_spies(rows, positive, self.spy_share, self.spy_noise, random)
        elif self.negatives == "rocchio":
            found = negatives.by_rocchio(rows, positive)
        elif self.negatives == "one_dnf":
            found = negatives.by_one_dnf(rows, positive)
        else:
            found = negatives.by_naive_bayes(rows, positive)
        return np.asarray(found & (table.labels < 0))

    def _iterate(
        self, inner: Learner, table: Table, positive: int, reliable: Bools
    ) -> tuple[Model, int, int]:
        """The model to keep, its iteration, and how many there were."""
        is_positive = table.labels == positive
        for n_iter in range(1, self.max_iter + 1):
            last = fit_to_labels(inner, sided(table, positive, reliable))
            if n_iter == 1:
                first = last
            rejected = last.decide(last.predict_proba(table)) != positive
            moved, lost = rejected & ~is_positive & ~reliable, _share(table, rejected, is_positive)
            say(f"Iteration {n_iter}: {moved.sum():,} more negatives, {lost:.1%} of positives lost")
            if self.selection == "first" or not moved.any():
                break
            reliable = reliable | moved
        if self.selection == "rule" and lost > _MOST_REJECTED:
            return first, 1, n_iter
        return last, n_iter, n_iter

    def _iterate_em(self, table: Table, positive: int, reliable: Bools) -> tuple[Model, int, int]:
        is_blank, is_positive, codes = table.labels < 0, table.labels == positive, np.arange(2)
        start = (sided(table, positive, reliable).labels[:, None] == codes).astype(np.float64)
        allowed = (table.labels[:, None] == codes) | is_blank[:, None]
        fits = Components(table, table.schema.classes).climb(start, allowed, table.weights)
        models: list[Model] = []
        found_before = lost_before = 0.0
        for fit, _ in islice(fits, 1 if self.selection == "first" else self.max_iter):
            accepted = fit.logs.argmax(axis=1) == positive
            found, lost = _share(table, accepted, is_blank), _share(table, ~accepted, is_positive)
            change = found - found_before + 2 * (lost - lost_before) * found_before
            say(f"Iteration {len(models) + 1}: accepts {found:.1%}, {lost:.1%} of positives lost")
            if models and self.selection == "rule" and change > 0:
                return models[-1], len(models), len(models) + 1
            models.append(fit.model)
            found_before, lost_before = found, lost
        return models[-1], len(models), len(models)

    def _biased_svm(self, table: Table, positive: int) -> tuple[Model, str]:
        is_positive = table.labels == positive
        table = sided(table, positive, ~is_positive)
        totals, label = table.class_weights(), table.schema.classes[positive]
        balance = totals[1 - positive] / totals[positive]
        dealt = held_out_weights(table, _BIASED_FOLDS, self.random_state)
        folds = [
            held for held in dealt if table.reweighted(table.weights - held).class_weights().all()
        ]
        trials = []
        for C, ratio in product(_BIASED_C, _BIASED_RATIOS):
            svm = balanced_svm(table, C=C, probability=False)
            svm.set_params(class_weight={label: ratio * balance})
            accepted = np.zeros(len(table))
            for held in folds:
                model = fit_to_labels(svm, table.reweighted(table.weights - held))
                accepted += held * (model.decide(model.predict_proba(table)) == positive)
            score = recall_squared_over_share(is_positive, accepted, table.weights)
            penalties = f"{C * ratio * balance:.3g} for a positive and {C:g} for any other row"
            say(f"C = {penalties}: {score:.3f}")
            trials.append((score, svm, penalties))
        _, svm, penalties = max(trials, key=lambda trial: trial[0])
        return fit_to_labels(svm, table), f"The biased SVM chose C = {penalties}."


def _share(table: Table, mask: Bools, among: Bools) -> float:
    return float(np.average(mask[among], weights=table.weights[among]))
