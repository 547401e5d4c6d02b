"""Co-training: two views of the rows label them for each other."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Ints
from sortal.base import Learner
from sortal.bayes import NaiveBayesClassifier
from sortal.data.schema import GAP, Schema
from sortal.data.table import Table
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError, suggestion
from sortal.foreign import as_learner
from sortal.metrics.metric import rarest
from sortal.models.few_labels import Product
from sortal.models.model import Model
from sortal.models.prepared import prepared
from sortal.parameters import CLASSIFIER, NONE, SEED, Allowed, above, whole
from sortal.prepare.selection import Select
from sortal.semisupervised.common import (
    VOCABULARY,
    FewLabelsLearner,
    account,
    fit_to_labels,
    log_odds,
    surest,
)
from sortal.semisupervised.positives import POSITIVE
from sortal.tracing import say

_MOST_TIMES_RAREST = 100


def _is_view(view: object) -> bool:
    columns = view if isinstance(view, list | tuple) else [view]
    return bool(columns) and all(isinstance(c, str) or whole(0).accepts(c) for c in columns)


class CoTrainingClassifier(FewLabelsLearner):
    """Co-training: a learner on each of two sets of columns labels rows for both to learn from.

    It suits rows that have two descriptions, each enough to tell the class, such as a page's text
    and that of the links to it. Each round, both views label their surest `p` positives and `n`
    negatives in a small random pool, which is then refilled. The model multiplies the two views'
    probabilities. Gaps are left to the inner learner.

    Parameters
    ----------
    estimator : classifier, optional
        The learner of each view; by default `naive_bayes`, on whether a text has each word.
    views : two lists of columns, optional
        By name, or by position from 0. By default the columns are split at random; if the only
        column is a text, its words are.
    p : int, default=1
        The positives that each view labels in a round.
    n : int, optional
        The same for each other class. By default, in the proportions of the labelled cases.
    positive : optional
        The positive class. By default, the one with the fewest labelled cases.
    threshold : float, optional
        Take turns instead: a view labels, for the other, every unlabelled row whose probability
        reaches this. Its next turn replaces those labels, and it stops when they stay the same.
    pool_size : int, default=75
        The rows to choose from, and at least four times those that a view labels in a round.
    max_iter : int, default=30
        The most rounds.
    min_df : int, optional
        Drop the words that fewer rows have. By default 3, or less in under 200 rows.
    stop_words : "english", list or None, default="english"
        Words to drop.
    random_state : int, default=0
        Seeds the pool, and the split of the columns.

    Attributes
    ----------
    n_iter_ : int
        The rounds taken, and at least 1.

    Notes
    -----
    Blum and Mitchell, "Combining Labeled and Unlabeled Data with Co-Training" (1998). Departures:
    there may be more than two classes; the second view chooses among the rows that the first has
    left; and a view never gives a row a class that it does not think the likeliest.

    Examples
    --------
    >>> import pandas as pd, sortal
    >>> pages = pd.DataFrame({"page": ["exam", "cv", "exam", "cv"], "link": list("abcd")})
    >>> clf = sortal.learner("co_training(views=[['page'], ['link']])")
    >>> clf.fit(pages, ["course", "home", None, None]).predict_one({"link": "d"})
    'home'
    """

    capabilities = replace(
        FewLabelsLearner.capabilities, breaks_weight_rule="a round labels a number of whole rows"
    )
    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "views": Allowed(
            "two lists of columns",
            lambda v: isinstance(v, list | tuple) and len(v) == 2 and all(map(_is_view, v)),
        )
        | NONE,
        "p": whole(1),
        "n": whole(1) | NONE,
        "positive": POSITIVE,
        "threshold": above(0, 1) | NONE,
        "pool_size": whole(1),
        "max_iter": whole(1),
        **VOCABULARY,
        "random_state": SEED,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        views: Any = None,
        p: int = 1,
        n: int | None = None,
        positive: Any = None,
        threshold: float | None = None,
        pool_size: int = 75,
        max_iter: int = 30,
        min_df: int | None = None,
        stop_words: Any = "english",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.p = p
        self.n = n
        self.positive = positive
        self.threshold = threshold
        self.pool_size = pool_size
        self.max_iter = max_iter
        self.min_df = min_df
        self.stop_words = stop_words
        self.random_state = random_state

    def _learn(self, table: Table) -> Model:
        inner = NaiveBayesClassifier() if self.estimator is None else as_learner(self.estimator)
        random, names = check_random_state(self.random_state), self._view_names(table.schema)
        weighting = "presence" if isinstance(inner, NaiveBayesClassifier) else None
        if names is None and len(table.schema.columns) == 1:
            weighting = weighting or inner.capabilities.words
        chain = self._chain_for(table, inner, weighting)
        schema = chain.table.schema
        steps = [Select(schema, columns) for columns in _view_columns(schema, names, random)]
        views = [step.apply(chain.table) for step in steps]
        if self.threshold is None:
            labels, n_rounds = self._from_pool(inner, views, random)
        else:
            labels, n_rounds = self._by_turns(inner, views, self.threshold)
        members = (
            prepared(schema, [step], fit_to_labels(inner, view.relabelled(own)))
            for step, view, own in zip(steps, views, labels, strict=True)
        )
        n_new = ((np.maximum(*labels) >= 0) & (table.labels < 0)).sum()
        first, second = (listing(dict.fromkeys(view.schema.names)) for view in views)
        return account(
            chain,
            Product(schema, tuple(members)),
            f"Co-training labelled {n_new:,} of them in {counted(n_rounds, 'round')}.",
            f"View 1 reads {first}, and view 2 reads {second}.",
            n_iter=n_rounds,
        )

    def _view_names(self, schema: Schema) -> list[set[str]] | None:
        if self.views is None:
            return None
        first, second = (
            {_column_name(schema, c) for c in (view if isinstance(view, list | tuple) else [view])}
            for view in self.views
        )
        if both := sorted(first & second):
            raise SortalError(f"Both views have {listing(both)}. Give each column to one view.")
        return [first, second]

    def _places(self, table: Table) -> list[int]:
        """How many rows of each class a view labels in a round."""
        weights = table.class_weights()
        code = rarest(weights) if self.positive is None else table.schema.class_code(self.positive)
        ratios = np.minimum(weights / (weights[code] or weights.max()), _MOST_TIMES_RAREST)
        places = [int(self.n or max(round(self.p * ratio), 1)) for ratio in ratios.tolist()]
        places[code] = int(self.p)
        return places

    def _from_pool(
        self, inner: Learner, views: list[Table], random: np.random.RandomState
    ) -> tuple[list[Ints], int]:
        """The labels for each view to learn from, and the rounds that it took."""
        labels, places = views[0].labels.copy(), self._places(views[0])
        waiting, n_rounds = random.permutation(np.flatnonzero(labels < 0)), 0
        while n_rounds < self.max_iter and len(waiting):
            pool = waiting[: max(self.pool_size, 4 * sum(places))]
            models = [fit_to_labels(inner, view.relabelled(labels.copy())) for view in views]
            for model, view in zip(models, views, strict=True):
                odds = log_odds(model.predict_proba(view.take(pool)))
                for code, count in enumerate(places):
                    free = np.flatnonzero((labels[pool] < 0) & (odds[:, code] > 0))
                    labels[pool[free[surest(odds[free, code], count)]]] = code
            if not (n_new := int((labels[pool] >= 0).sum())):
                break
            waiting, n_rounds = waiting[labels[waiting] < 0], n_rounds + 1
            say(f"Round {n_rounds}: labelled {counted(n_new, 'row')}")
        return [labels, labels], n_rounds

    def _by_turns(
        self, inner: Learner, views: list[Table], threshold: float
    ) -> tuple[list[Ints], int]:
        given = views[0].labels
        labels, blank, n_rounds = [given, given], np.flatnonzero(given < 0), 0
        unlabelled = [view.take(blank) for view in views]
        while n_rounds < self.max_iter and len(blank):
            before, n_rounds = labels[0], n_rounds + 1
            for turn in 0, 1:
                model = fit_to_labels(inner, views[turn].relabelled(labels[turn]))
                probabilities = model.predict_proba(unlabelled[turn])
                is_sure, taught = probabilities.max(axis=1) >= threshold, given.copy()
                taught[blank] = np.where(is_sure, probabilities.argmax(axis=1), GAP)
                labels[1 - turn] = taught
                say(f"Round {n_rounds}: view {turn + 1} labelled {counted(is_sure.sum(), 'row')}")
            if (labels[0] == before).all():
                break
        return labels, n_rounds


def _column_name(schema: Schema, column: Any) -> str:
    names = list(dict.fromkeys(schema.names))
    if isinstance(column, Integral):
        if int(column) >= len(names):
            raise SortalError(f"views has position {column}, but the last is {len(names) - 1}.")
        return names[int(column)]
    if column not in names:
        raise SortalError(f"views names no column {quoted(column)}. {suggestion(column, names)}")
    return str(column)


def _view_columns(
    schema: Schema, names: list[set[str]] | None, random: np.random.RandomState
) -> list[tuple[int, ...]]:
    """The words of a text go together, unless it is the only column. A lone column serves both."""
    if names is None:
        distinct = list(dict.fromkeys(schema.names))
        if len(distinct) < 2:
            order = random.permutation(len(schema.columns)).tolist()
            return [tuple(sorted(order[half::2] or order)) for half in (0, 1)]
        names = [
            {distinct[at] for at in half}
            for half in np.array_split(random.permutation(len(distinct)), 2)
        ]
    return [tuple(at for at, name in enumerate(schema.names) if name in view) for view in names]
