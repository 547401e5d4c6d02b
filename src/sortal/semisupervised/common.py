"""What the learners from unlabelled rows share."""

from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Capabilities, Learner, model_of
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.display import counted
from sortal.models.additive import floored_log
from sortal.models.few_labels import Account
from sortal.models.model import Model
from sortal.parameters import NONE, Allowed, one_of, whole
from sortal.prepare.chain import Chain
from sortal.prepare.vocabulary import DampedWords, pruned
from sortal.prepare.words import Words
from sortal.wrapping import learn_quietly

VOCABULARY = {
    "min_df": whole(1) | NONE,
    "stop_words": one_of("english")
    | Allowed(
        "a list of words",
        lambda v: isinstance(v, list | tuple) and all(isinstance(word, str) for word in v),
    )
    | NONE,
}


class FewLabelsLearner(Learner):
    """Takes unlabelled rows, cuts texts into words itself, and gives an `Account` of its work."""

    capabilities = Capabilities(kinds=frozenset(Kind), unlabelled=True)

    min_df: int | None
    stop_words: Any

    def _with_words(self, table: Table, weighting: str) -> Chain:
        chain = Chain(table)
        if chain.has(Kind.TEXT):
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

            step = (DampedWords if weighting == "tfidf" else Words).fit(table, weighting)
            # Among few texts, a word that occurs once may be all there is to go by.
            least = self.min_df or min(3, 1 + table.weights.sum() // 100)
            stop = ENGLISH_STOP_WORDS if self.stop_words == "english" else self.stop_words or ()
            chain.add(pruned(step, table, least, {word.lower() for word in stop}))
        return chain

    def _chain_for(self, table: Table, inner: Learner, weighting: str | None = None) -> Chain:
        """A learner that takes whole texts may have its own way with them, and so gets them."""
        if weighting is None and Kind.TEXT in inner.capabilities.kinds:
            return Chain(table)
        return self._with_words(table, weighting or inner.capabilities.words)

    def _account(self) -> Account:
        return next(model for model in model_of(self).nesting() if isinstance(model, Account))

    @property
    def n_iter_(self) -> int:
        return max(self._account().n_iter, 1)


def account(chain: Chain, model: Model, *sentences: str, **figures: Any) -> Account:
    """`model` behind the chain's steps, with a count of the cases and then `sentences`."""
    table, whole_model = chain.table, chain.around(model)
    labelled = counted(table.class_weights().sum(), "labelled row")
    if not (blank := table.weights[table.labels < 0].sum()):
        summary: tuple[str, ...] = (f"Learned from {labelled}. No row was unlabelled.",)
    else:
        summary = f"Learned from {labelled} and {counted(blank, 'unlabelled row')}.", *sentences
    return Account(whole_model.schema, whole_model, summary, **figures)


def fit_to_labels(learner: Learner, table: Table) -> Model:
    """A model of the labelled rows alone, though the learner might take the others too."""
    return learn_quietly(learner, table.training_rows())


def log_odds(probabilities: Floats) -> Floats:
    """Of each class against its best rival. These still differ where probabilities round to 1."""
    logs = floored_log(probabilities)
    if logs.shape[1] == 1:
        return logs
    second, first = np.sort(logs, axis=1)[:, -2:].T[:, :, None]
    return np.asarray(logs - np.where(logs == first, second, first))


def surest(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores. A tie goes to the first."""
    return np.argsort(-scores, kind="stable")[:count]
