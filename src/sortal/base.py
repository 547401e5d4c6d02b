"""The one base class that makes a learning algorithm a scikit-learn estimator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sortal.arrays import Floats
from sortal.data.encoding import encode, encode_in_pieces, training_table
from sortal.data.row import encode_row
from sortal.data.schema import Kind, Schema
from sortal.data.source import Source
from sortal.data.spelling import spelling_key
from sortal.data.table import Table
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError, notice
from sortal.models.model import Model
from sortal.parameters import Allowed
from sortal.prepare.chain import Chain
from sortal.tracing import tracing


@dataclass(frozen=True)
class Capabilities:
    """What a learner takes as it is. `prepare` supplies the rest."""

    kinds: frozenset[Kind] = frozenset(Kind) - {Kind.TEXT}
    gaps: bool = True
    sparse: bool = True
    words: str = "counts"
    """How it wants the words of a text weighted: "counts", "presence" or "tfidf"."""
    unlabelled: bool = False
    """Whether it learns from rows with no label too."""
    positives_alone: bool = False
    """Whether it can do without labelled negatives."""
    streams: bool = False
    """Whether it has `_learn_source`, and so learns from rows that do not fit in memory."""
    streams_text: bool = False
    misses_cases: str | None = None
    """Why it cannot give the right answers on the hard cases, if it cannot."""
    breaks_weight_rule: str | None = None
    """Why weight 2 is not exactly a repeated row, if it is not."""


class Learner(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier that takes mixed columns, gaps and row weights.

    A subclass stores its parameters, says in `_allowed` what they may be, and implements `_learn`.
    """

    capabilities: ClassVar[Capabilities] = Capabilities()
    _allowed: ClassVar[Mapping[str, Allowed]] = {}

    model_: Model

    @abstractmethod
    def _learn(self, table: Table) -> Model:
        """A model of rows that all have weight, in columns that the learner has said it takes."""

    def _learn_source(self, source: Source) -> Model:
        """A model of rows that come a table at a time."""
        raise SortalError(
            f"{type(self).__name__} needs its whole table in memory. Read the table with "
            "sortal.read, or choose sliq, sprint or naive_bayes, which stream."
        )

    def _sorts_once(self) -> bool:
        """Whether it needs each column's order only once, so that `fit` may use a lean table."""
        return False

    def _core_learner(self) -> "Learner":
        """The learner that decides what becomes of unlabelled rows: a wrapper's inner one."""
        return self

    def _savable(self) -> "Learner":
        """The fitted learner, without any part that decides nothing and cannot be saved."""
        return self

    def _recoded(self, table: Table) -> Table:
        """The rows under the classes that the model will have. Doing it twice changes nothing."""
        core = self._core_learner()
        return table if core is self else core._recoded(table)

    def learn(self, table: Table) -> Model:
        """A model of an encoded table. The learner is left as it was, so threads may share it."""
        self._check_parameters()
        table = table.training_rows(unlabelled=takes_unlabelled(self))
        if not table.class_weights().any():
            raise SortalError("No row has both a label and a weight above zero.")
        takes, chain = self.capabilities, Chain(self._recoded(table))
        chain.supply(takes.kinds, gaps=takes.gaps, sparse=takes.sparse, words=takes.words)
        return chain.around(self._learn(chain.table))

    def _check_parameters(self) -> None:
        for name, allowed in self._allowed.items():
            allowed.require(name, getattr(self, name))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or list of rows
            Text values, categories, dates and gaps go in as they are. `sliq`, `sprint` and
            `naive_bayes` also take what `sortal.stream` returns, which has its own labels.
        y : array-like
            The class of each row. A missing one means that the row is unlabelled.
        sample_weight : array-like, optional
            How many cases each row stands for.
        """
        self._check_parameters()
        if isinstance(X, Source):
            if y is not None or sample_weight is not None:
                raise SortalError(
                    "A stream has its own labels and weights. Pass it alone, and name those "
                    "columns with target= and weight= in sortal.stream."
                )
            self._check_streamed(X)
            return adopt(self, self._learn_source(X))
        table = training_table(X, y, sample_weight, lean=self._sorts_once())
        if not takes_unlabelled(self) and (blank := int((table.labels < 0).sum())):
            notice(f"Set aside {counted(blank, 'row')} with no label.")
        return fit_table(self, table)

    def _check_streamed(self, source: Source) -> None:
        if self.capabilities.streams and not self.capabilities.streams_text:
            for index in source.schema.indices(Kind.TEXT):
                name = quoted(source.schema.names[index])
                raise SortalError(
                    f"Column {name} is free text, from which only naive_bayes learns when "
                    f"streaming. Pass --ignore {name}, or --nominal {name}."
                )

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class in `classes_`, for each row. Columns match by name."""
        pieces = list(self._probabilities(X))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        # Narrow codes, since fresh memory costs as much as a small tree's descent.
        codes = [self.model_.decide(piece).astype(np.uint16) for piece in self._probabilities(X)]
        return np.asarray(self.classes_[np.concatenate(codes)])

    def _probabilities(self, X: Any) -> Iterator[Floats]:
        model, owner = model_of(self), type(self).__name__
        if isinstance(X, Source):
            return map(model.predict_proba, X.tables_for(model.schema))
        if model.readable:  # so quick that moving the rows through memory would take the longest
            return map(model.predict_proba, encode_in_pieces(model.schema, X, owner))
        return iter([model.predict_proba(encode(model.schema, X, owner))])

    def predict_one(self, row: Mapping[str, object]) -> Any:
        """The class of one row, given as values by column name. An absent column is a gap."""
        model = getattr(self, "model_", None) or model_of(self)
        table = row_table(model.schema, row)
        return self.classes_.item(model.decide(model.predict_proba(table))[0])

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of what the model learned, for models that can say."""
        importances = model_of(self).importances()
        if importances is None:
            raise AttributeError(f"{type(self).__name__} has no feature_importances_")
        return importances / (importances.sum() or 1.0)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """A notebook shows a fitted learner's model, and otherwise scikit-learn's diagram."""
        diagram: Callable[[], str] = super()._repr_html_  # absent if the user has asked for text
        return self._model_html if hasattr(self, "model_") else diagram

    def _model_html(self) -> str:
        from sortal.report.notebook import model_html

        return model_html(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = self.capabilities.misses_cases is not None
        return tags


_AnyLearner = TypeVar("_AnyLearner", bound=Learner)
_AnyModel = TypeVar("_AnyModel", bound=Model)


def row_table(schema: Schema, row: Mapping[str, object]) -> Table:
    """One row, from its values by column name. An absent column is a gap."""
    if not hasattr(row, "keys"):
        raise SortalError("Give one row as a dict of values by column name, or use predict.")
    names = schema.names
    values: dict[Any, object] = dict(row)
    if not schema.named and list(values)[: len(names)] == list(range(len(names))):
        # A row of a frame that was made from an array. Any value given by name prevails.
        for name, position in zip(names, list(values), strict=False):
            values.setdefault(name, values.pop(position))
    if absent := [name for name in names if name not in values]:
        others = {spelling_key(str(key)): key for key in values.keys() - set(names)}
        values |= {name: values.get(others.pop(spelling_key(name), "")) for name in absent}
        if others and any(values[name] is None for name in absent):
            unknown = sorted(map(str, others.values()))
            notice(
                f"The model has no column {listing(unknown, last='or')}"
                f", and took {listing(n for n in absent if values[n] is None)} as missing."
            )
    cells = [values[name] for name in names]
    if (table := encode_row(schema, cells)) is None:
        table = encode(schema, np.fromiter(cells, dtype=object)[None])
    return table


def takes_unlabelled(learner: Learner) -> bool:
    """Whether it, or the learner that it wraps, learns from rows with no label."""
    return learner._core_learner().capabilities.unlabelled


def takes_positives_alone(learner: Learner) -> bool:
    return learner._core_learner().capabilities.positives_alone


def parameter_paths(learner: Learner, name: str) -> list[str]:
    """Where a parameter of this name stands, in a learner and at any depth within it."""
    return [path for path in learner.get_params() if path.split("__")[-1] == name]


def fit_table(learner: _AnyLearner, table: Table) -> _AnyLearner:
    """`fit`, for rows that are encoded already."""
    table = table.training_rows(unlabelled=takes_unlabelled(learner))
    return adopt(learner, learner.learn(table.with_unseen_marked()))


def adopt(learner: _AnyLearner, model: Model) -> _AnyLearner:
    """Make `learner` a fitted estimator that answers with `model`."""
    learner.model_ = model
    learner.classes_ = model.schema.class_values
    learner.n_features_in_ = len(model.schema.columns)
    if model.schema.named:
        learner.feature_names_in_ = np.array(model.schema.names, dtype=object)
    elif hasattr(learner, "feature_names_in_"):
        del learner.feature_names_in_
    return learner


def model_of(classifier: object) -> Model:
    """The model inside a fitted learner."""
    if not isinstance(classifier, Learner):
        raise SortalError(
            f"This needs one of Sortal's learners, not a {type(classifier).__name__}."
        )
    check_is_fitted(classifier, "model_")
    return classifier.model_


def core_of(classifier: Learner, kind: type[_AnyModel]) -> _AnyModel:
    """The model that a fitted learner made, without the preparation or costs around it."""
    core = model_of(classifier).core
    assert isinstance(core, kind)
    return core


def describe(classifier: Learner) -> str:
    """A fitted classifier's model, as text."""
    return model_of(classifier).describe()


def size(classifier: Learner) -> int:
    """The leaves of a tree, the rules of a rule set (without the default), or a model's terms."""
    return model_of(classifier).size


def trace(classifier: Learner, X: Any, y: Any, sample_weight: Any = None) -> str:
    """Fit `classifier`, and return its working as text: each candidate, choice and reason."""
    if not isinstance(classifier, Learner):
        raise SortalError('trace takes one of Sortal\'s learners, such as sortal.learner("c45").')
    lines: list[str] = []
    with tracing(lines.append):
        classifier.fit(X, y, sample_weight)
    return "\n".join(lines)
