"""Naive Bayes on levels, numbers, dates and words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from sortal.arrays import Floats
from sortal.base import Capabilities, Learner, adopt
from sortal.bayes import batches
from sortal.bayes.histograms import kernel_term, mdl_counts
from sortal.bayes.normal import normal_terms
from sortal.bayes.tallying import class_codes, joined, tally_of
from sortal.data.schema import LEVELLED, Kind
from sortal.data.source import Source
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.models.additive import Term
from sortal.models.decision import Decision
from sortal.models.likelihoods import LevelLikelihoods, WordLikelihoods, WordPresences
from sortal.models.model import Model
from sortal.models.prepared import prepared
from sortal.models.tally import NaiveBayes, Summary, Tally
from sortal.parameters import NONE, between, one_of
from sortal.prepare.binning import Bins
from sortal.prepare.chain import Chain

# Bounded as a row's weight is, so that sums of them stay finite.
ADDED_CASES = between(0, 1e30)


class NaiveBayesClassifier(Learner):
    """Naive Bayes: columns are taken to be independent within each class.

    A nominal or ordinal column has a table of smoothed frequencies. A number or a date has a
    normal or a kernel density in each class, or is cut into intervals. A text is a bag of words,
    with a vocabulary for each text column. The priors are the classes' shares, unsmoothed.

    A gap is left out of the counts in training, and out of the product in prediction. So is a
    level or a word that no training row had. A missing text counts as one with no words. It
    learns from `sortal.stream` in one pass.

    Parameters
    ----------
    alpha : float, default=1.0
        Cases added to the count of each level or word in each class. 1 is Laplace's estimate, and
        0 gives plain frequencies.
    m : float, optional
        Use the m-estimate instead: add m cases to each class, shared among the levels or words as
        they are in all training rows.
    numeric : {"normal", "kernel", "mdl"}, default="normal"
        What a number or date has in each class: a normal density, a mean of normal densities about
        its values, or frequencies of the intervals that Fayyad and Irani's MDL rule cuts.
    text : {"multinomial", "bernoulli"}, default="multinomial"
        Whether each occurrence of a word is evidence, or each word's presence or absence.

    Notes
    -----
    The densities are John and Langley's (1995), and the two models of text McCallum and Nigam's
    (1998). Departures:

    - A class's standard deviation, and a kernel's width, is at least the mean step between the
      column's distinct values over the root of 12, so that a class with one value does not rule
      out all others.
    - A class with no value in a column gets the whole column's density, and a constant column is
      left out.
    - A kernel's width follows Silverman's rule of thumb, because the paper's depends on the
      column's unit. Past 256 kernels in a class, those within half a width are merged.
    - For kernels and intervals, a column's values are rounded to at most 4,096.

    Examples
    --------
    >>> from sortal.bayes import NaiveBayesClassifier
    >>> X = [["red", 1.0], ["red", 1.4], ["blue", 3.1], ["blue", None]]
    >>> clf = NaiveBayesClassifier().fit(X, ["no", "no", "yes", "yes"])
    >>> clf.predict_proba([["blue", None]]).round(2).tolist()
    [[0.25, 0.75]]
    """

    capabilities = Capabilities(streams=True, streams_text=True)
    _allowed = {
        "alpha": ADDED_CASES,
        "m": ADDED_CASES | NONE,
        "numeric": one_of("normal", "kernel", "mdl"),
        "text": one_of("multinomial", "bernoulli"),
    }

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        m: float | None = None,
        numeric: str = "normal",
        text: str = "multinomial",
    ) -> None:
        self.alpha = alpha
        self.m = m
        self.numeric = numeric
        self.text = text

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows to those learned so far, by `fit` or here, in this run or before.

        Any batch may bring new levels, words and classes. The first one with a value in a column
        settles that column's kind. A batch that is refused leaves the model as it was.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        classes : array-like, optional
            Classes to list in `classes_` before any row has them.
        """
        self._check_parameters()
        if not hasattr(self, "model_"):
            return adopt(self, self.learn(batches.first_batch(X, y, classes, sample_weight)))
        before, earlier = self.model_, self._earlier_tally()
        table = batches.later_batch(
            before.schema, earlier, X, y, classes, sample_weight, type(self).__name__
        )
        chain = Chain(table)
        if chain.has(Kind.TEXT):
            chain.add(batches.all_words(table, earlier.schema))
        model = chain.around(self._model(joined(earlier, self._tally(chain.table))))
        if isinstance(before, Decision):
            costs, old = 1 - np.eye(table.n_classes), class_codes(before.schema, table.schema)
            costs[np.ix_(old, old)] = before.costs
            model = Decision(model.schema, model, costs, before.column)
        return adopt(self, model)

    def _earlier_tally(self) -> Tally:
        if not isinstance(core := self.model_.core, NaiveBayes):
            raise SortalError("This model has kept no counts to add to. Call fit to start again.")
        counted = isinstance(core.tally.numbers, Summary), core.tally.presence
        if counted != (self.numeric == "normal", self.text == "bernoulli"):
            raise SortalError(
                "The earlier rows were counted for another value of numeric or text. Set it back, "
                "or call fit to start again."
            )
        return core.tally

    def _learn(self, table: Table) -> Model:
        return self._model(self._tally(table))

    def _learn_source(self, source: Source) -> Model:
        from sortal.bayes.streamed import tallied  # late, since it loads the streaming reader

        tally, chain = tallied(source, self._tally)
        return chain.around(self._model(tally))

    def _tally(self, table: Table) -> Tally:
        return tally_of(
            table, histograms=self.numeric != "normal", presence=self.text == "bernoulli"
        )

    def _model(self, tally: Tally) -> Model:
        schema, n_classes, columns = tally.schema, len(tally.class_weights), tally.number_columns
        levels = dict(zip(schema.indices(*LEVELLED), tally.levels, strict=True))
        densities: list[Term] = []
        steps = []
        if isinstance(tally.numbers, Summary):
            densities += normal_terms(tally.numbers, np.array(columns, np.int64))
        elif self.numeric == "kernel":
            pairs = zip(tally.numbers, columns, strict=True)
            densities += filter(None, (kernel_term(*pair, n_classes) for pair in pairs))
        elif columns:
            all_cuts = []
            for histogram, index in zip(tally.numbers, columns, strict=True):
                is_date = schema.columns[index].kind is Kind.DATE
                cuts, levels[index] = mdl_counts(histogram, n_classes, is_date)
                all_cuts.append(tuple(cuts))
            steps.append(Bins(schema, tuple(columns), tuple(all_cuts)))
        with np.errstate(divide="ignore"):
            log_priors = np.log(tally.class_weights / tally.class_weights.sum())
        terms = *self._level_terms(levels), *densities, *self._word_terms(tally)
        inner = NaiveBayes(steps[0].output if steps else schema, log_priors, terms, tally)
        return prepared(schema, steps, inner)

    def _level_terms(self, levels: dict[int, Floats]) -> Iterator[Term]:
        for index, counts in levels.items():
            if len(seen := np.flatnonzero(counts.any(axis=1))) > 1:
                yield LevelLikelihoods(index, seen.astype(np.int64), self._smoothed(counts[seen]))

    def _word_terms(self, tally: Tally) -> Iterator[Term]:
        columns = np.array(tally.schema.indices(Kind.WORD), np.int64)
        by_text = defaultdict(list)
        for at in np.flatnonzero(tally.words.any(axis=1)).tolist():
            by_text[tally.schema.names[columns[at]]].append(at)
        for words in by_text.values():
            counts = tally.words[words]
            if tally.presence:
                both = np.stack([counts, np.maximum(tally.class_weights - counts, 0)])
                yield WordPresences(columns[words], self._smoothed(both)[0])
            else:
                yield WordLikelihoods(columns[words], self._smoothed(counts))

    def _smoothed(self, counts: Floats) -> Floats:
        """P(value | class), from weights whose first axis is the values and last the classes."""
        totals = counts.sum(axis=-1, keepdims=True)
        shares = totals / totals.sum(axis=0)
        smoothed = counts + (self.alpha if self.m is None else self.m * shares)
        smoothed = np.where(smoothed.any(axis=0), smoothed, shares)
        return np.asarray(smoothed / smoothed.sum(axis=0))
