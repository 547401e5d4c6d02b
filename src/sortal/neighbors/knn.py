"""The k nearest neighbours."""

from dataclasses import replace

import numpy as np

from sortal.base import Capabilities, Learner, core_of
from sortal.data.schema import LEVELLED
from sortal.data.table import Table
from sortal.distances import Metric
from sortal.distances.metric import MAX_POWER
from sortal.distances.search import ENOUGH
from sortal.distances.votes import ballots, class_votes, nearer_weights
from sortal.models.exemplars import Exemplars
from sortal.models.model import Model
from sortal.neighbors.keeping import exemplars
from sortal.parameters import FLAG, NONE, between, one_of, whole
from sortal.prepare.chain import Chain
from sortal.prepare.coding import OneHot
from sortal.tracing import tracer

POWER = between(1, MAX_POWER)

_CANDIDATES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45)
_MOST_LEFT_OUT = 10_000


class KNNClassifier(Learner):
    """The k nearest training rows vote. The search is exact.

    Parameters
    ----------
    n_neighbors : int, optional
        How many cases vote. By default the best of 1, 3, 5, 7, 9, 11, 15, 21, 31 and 45 in one
        leave-one-out pass, over at most 10,000 evenly spaced rows. A tie goes to the fewest.
    weights : {"uniform", "distance"}, default="uniform"
        Whether a vote counts plainly, or by the inverse of its distance.
    metric : {"minkowski", "euclidean", "manhattan", "cosine"}, default="minkowski"
        How the columns' differences add up. For "cosine", each level is a 0/1 column.
    p : float, default=2
        The power of "minkowski": 2 is Euclidean, and 1 Manhattan.
    nominal : {"overlap", "value_difference"}, default="overlap"
        Whether two levels differ by 0 or 1, or by how much their shares of the classes do.
    scale : bool, default=True
        Divide numbers and dates by their range in the training rows. Many sparse columns in one
        unit, such as tf-idf, share one range.

    Attributes
    ----------
    n_neighbors_ : int
        How many cases vote, as given or chosen.

    Notes
    -----
    Cover and Hart, "Nearest Neighbor Pattern Classification" (1967), with the mixed distances of
    Wilson and Martinez (1997). Text is read as tf-idf. A gap differs from everything by its
    column's range, but is 0 in a cosine and a level of its own in a value difference. Departures:

    - All cases as near as the last neighbour vote too, so the order of the rows does not matter.
    - A value difference ignores a column of 20 or more levels that each have one case.
    - A tied vote goes to the class with the nearest case, and then to the larger class.

    Examples
    --------
    >>> from sortal.neighbors import KNNClassifier
    >>> X, y = [[0, "red"], [1, "red"], [4, "tan"], [9, "tan"]], ["no", "no", "yes", "yes"]
    >>> clf = KNNClassifier().fit(X, y)
    >>> clf.n_neighbors_, clf.predict([[2, "tan"]]).tolist()
    (1, ['yes'])
    """

    capabilities = Capabilities(words="tfidf")
    _allowed = {
        "n_neighbors": whole(1) | NONE,
        "weights": one_of("uniform", "distance"),
        "metric": one_of("minkowski", "euclidean", "manhattan", "cosine"),
        "p": POWER,
        "nominal": one_of("overlap", "value_difference"),
        "scale": FLAG,
    }

    def __init__(
        self,
        *,
        n_neighbors: int | None = None,
        weights: str = "uniform",
        metric: str = "minkowski",
        p: float = 2,
        nominal: str = "overlap",
        scale: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.nominal = nominal
        self.scale = scale

    @property
    def n_neighbors_(self) -> int:
        return core_of(self, Exemplars).n_neighbors

    def _learn(self, table: Table) -> Model:
        chain = Chain(table)
        if self.metric == "cosine" and chain.has(*LEVELLED):
            chain.add(OneHot.fit(table, tuple(LEVELLED)))
        metric = Metric.fit(
            chain.table,
            power={"minkowski": self.p, "manhattan": 1}.get(self.metric, 2),
            scale=self.scale,
            value_difference=self.nominal == "value_difference",
            cosine=self.metric == "cosine",
        )
        model = replace(exemplars(chain.table, metric), voting=self.weights)
        if self.n_neighbors is not None:
            return chain.around(replace(model, n_neighbors=int(self.n_neighbors)))
        trials = _left_out_accuracies(model)
        most = max(accuracy for _, accuracy in trials)
        best = next(count for count, accuracy in trials if accuracy >= most * ENOUGH)
        if write := tracer():
            for count, accuracy in trials:
                write(f"k = {count}: {accuracy:.2%} right" + ", chosen" * (count == best))
        return chain.around(replace(model, n_neighbors=best, trials=trials))


def _left_out_accuracies(model: Exemplars) -> tuple[tuple[int, float], ...]:
    """Each candidate count of neighbours with its accuracy, all from one search."""
    counts = [count for count in _CANDIDATES if count == 1 or count < model.totals.sum() * ENOUGH]
    n_exemplars = len(model.labels)
    rows = np.linspace(0, n_exemplars - 1, min(n_exemplars, _MOST_LEFT_OUT)).round().astype(int)
    labels, weights, right = model.labels[rows], model.weights[rows], np.zeros(len(counts))
    for found in model.index.nearest_others(counts[-1], rows):
        amounts = ballots(model.metric, found, model.voting)
        nearer = nearer_weights(found, counts[-1])
        for at, count in enumerate(counts):
            pairs = np.flatnonzero(nearer < count * ENOUGH)
            votes = class_votes(found.take(pairs), model.labels, model.totals, amounts[pairs])
            right[at] += weights[found.run] @ (votes.argmax(axis=1) == labels[found.run])
    return tuple(zip(counts, (right / weights.sum()).tolist(), strict=True))
