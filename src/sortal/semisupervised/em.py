"""Naive Bayes on labelled and unlabelled rows, by expectation-maximisation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import Label
from sortal.data.table import Table
from sortal.display import counted
from sortal.models.few_labels import Mixture
from sortal.models.model import Model
from sortal.parameters import SEED, Allowed, above, at_least, between, whole
from sortal.semisupervised.common import VOCABULARY, FewLabelsLearner, account
from sortal.semisupervised.mixture import Components
from sortal.tracing import say

MAX_COMPONENTS = 1000

_N_COMPONENTS = whole(1, MAX_COMPONENTS)


class EMClassifier(FewLabelsLearner):
    """Naive Bayes that gives unlabelled rows soft labels and learns from them too, by EM.

    It starts from the labelled rows. Each iteration shares every unlabelled row among the classes
    by its probabilities, and counts again; labelled rows keep their class. Words are multinomial,
    levels have smoothed frequencies, and numbers and dates are normal. A gap is left out of the
    counts and of the product.

    Parameters
    ----------
    unlabelled_weight : float, default=1.0
        How many cases an unlabelled row counts as, from 0 to 1: the paper's lambda.
    n_components : int or dict, default=1
        Components for each class, or for the classes that a dict names. Several suit a class that
        is a mix of kinds, such as "everything else". A class gets no more than its labelled rows.
    alpha : float, default=1.0
        Cases added to the count of each level or word in each component.
    max_iter : int, default=30
        The most iterations.
    tol : float, default=1e-4
        It stops when the objective gains less than this for each case.
    min_df : int, optional
        Drop the words that fewer rows have. By default 3, or less in under 200 rows.
    stop_words : "english", list or None, default="english"
        Words to drop.
    random_state : int, default=0
        Picks the rows from which several components start.

    Attributes
    ----------
    objectives_ : ndarray
        The weighted log posterior, up to a constant, at the start and after each iteration. It
        never falls.
    n_iter_ : int
        The iterations taken, and at least 1.

    Notes
    -----
    Nigam, McCallum, Thrun and Mitchell, "Text Classification from Labeled and Unlabeled Documents
    using EM" (2000). Departures:

    - Texts are not scaled to one length.
    - Each component's variance has a prior of one case, at the column's variance over the number
      of components, so that it cannot shrink onto a few rows.
    - Several components start from rows that are unlike each other, not from random shares.

    Examples
    --------
    >>> import sortal
    >>> X = [["red", "round"], ["blue", "flat"], ["red", "oval"], ["red", "oval"], ["blue", "thin"]]
    >>> clf = sortal.learner("em").fit(X, ["apple", "plate", None, None, None])
    >>> clf.predict([[None, "oval"], [None, "thin"]]).tolist()
    ['apple', 'plate']
    """

    _allowed = {
        "unlabelled_weight": between(0, 1),
        "n_components": _N_COMPONENTS
        | Allowed(
            "a dict of such numbers by class",
            lambda v: isinstance(v, Mapping) and all(map(_N_COMPONENTS.accepts, v.values())),
        ),
        "alpha": above(1e-30, 1e30),
        "max_iter": whole(1),
        "tol": at_least(0),
        **VOCABULARY,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        unlabelled_weight: float = 1.0,
        n_components: int | Mapping[Any, int] = 1,
        alpha: float = 1.0,
        max_iter: int = 30,
        tol: float = 1e-4,
        min_df: int | None = None,
        stop_words: Any = "english",
        random_state: Any = 0,
    ) -> None:
        self.unlabelled_weight = unlabelled_weight
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.min_df = min_df
        self.stop_words = stop_words
        self.random_state = random_state

    @property
    def objectives_(self) -> Floats:
        return np.array(self._account().objectives)

    def _learn(self, table: Table) -> Model:
        rows = table.training_rows(unlabelled=bool(self.unlabelled_weight))
        chain = self._with_words(rows, "counts")
        table = chain.table
        owners, is_blank = self._owners(table), table.labels < 0
        is_mixed = len(owners) > table.n_classes
        names = _component_names(table, owners) if is_mixed else table.schema.classes
        components, own = Components(table, names, self.alpha), table.labels[:, None] == owners
        start = self._start(components, own, owners) if is_mixed else own.astype(np.float64)
        weights = table.weights * np.where(is_blank, self.unlabelled_weight, 1)
        objectives: list[float] = []
        for fit, objective in components.climb(start, own | is_blank[:, None], weights):
            say(f"Iteration {len(objectives)}: objective {objective:,.4f}")
            model: Model = fit.model
            gain = objective - objectives[-1] if objectives else np.inf
            objectives.append(objective)
            if gain <= self.tol * weights.sum() or len(objectives) > self.max_iter:
                break
        n_iter = len(objectives) - 1
        return account(
            chain,
            Mixture(table.schema, model, owners) if is_mixed else model,
            f"EM ran for {counted(n_iter, 'iteration')}, with an unlabelled row counting as "
            f"{counted(self.unlabelled_weight, 'case')}.",
            n_iter=n_iter,
            objectives=tuple(objectives),
        )

    def _owners(self, table: Table) -> Ints:
        """The class of each component."""
        counts = np.ones(table.n_classes, np.int64)
        if isinstance(self.n_components, Mapping):
            for label, count in self.n_components.items():
                counts[table.schema.class_code(label)] = count
        else:
            counts[:] = self.n_components
        n_rows = np.bincount(table.labels[table.labels >= 0], minlength=table.n_classes)
        return np.repeat(np.arange(table.n_classes), np.clip(n_rows, 1, counts)).astype(np.int64)

    def _start(self, components: Components, own: Bools, owners: Ints) -> Floats:
        """A labelled row for each component, drawn from the tenth that its class fits worst."""
        random, seeds = check_random_state(self.random_state), np.zeros(own.shape)
        ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
        logs = random.random_sample(own.shape)
        for rank in range(ranks.max() + 1):
            for at in np.flatnonzero((ranks == rank) & own.any(axis=0)):
                rows = np.flatnonzero(own[:, at] & ~seeds.any(axis=1))
                fits = logs[rows, at - rank : at + (rank == 0)].max(axis=1)
                worst = np.argsort(fits, kind="stable")[: len(rows) // 10 + 1]
                seeds[rows[random.choice(worst)], at] = 1
            logs = components.fit(seeds).logs
        nearest = np.where(own, logs, -np.inf).argmax(axis=1)
        start = own & (nearest[:, None] == np.arange(len(owners)))
        return np.where(seeds.any(axis=1, keepdims=True), seeds, start)


def _component_names(table: Table, owners: Ints) -> tuple[Label, ...]:
    """Numbered first, so that they are sorted as classes must be."""
    width, names = len(str(len(owners))), table.schema.class_names
    return tuple(f"{at:0{width}}: {names[code]}" for at, code in enumerate(owners.tolist(), 1))
