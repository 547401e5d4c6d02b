"""Stored rows, each with the shares of the classes that reached it through a graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sortal.arrays import Floats
from sortal.data.table import Table
from sortal.display import aligned, amount, counted, printable
from sortal.distances import Index, Points
from sortal.distances.search import Neighbours
from sortal.models.exemplars import Exemplars
from sortal.models.model import Model, require, require_array


@dataclass(frozen=True, eq=False)
class Propagated(Model, tag="propagated"):
    """A row gets the mean of its nearest nodes' shares, weighted by exp(-gamma d²) and by cases."""

    nodes: Exemplars
    """The distinct training rows, each under its likeliest class."""
    shares: Floats
    """Nodes by classes."""
    gamma: float

    @cached_property
    def index(self) -> Index:
        metric = self.nodes.metric
        return Index(metric, metric.points(self.nodes.table), np.ones(len(self.shares)))

    def predict_proba(self, table: Table) -> Floats:
        nodes, queries = self.nodes, self.nodes.metric.points(table)
        asked = np.flatnonzero(~nodes.metric.is_blank(queries))
        answers = np.tile(nodes.totals / nodes.totals.sum(), (len(table), 1))
        answers[asked] = nearby_shares(
            self.index,
            queries.take(asked),
            self.shares,
            nodes.weights,
            nodes.n_neighbors,
            self.gamma,
        )
        return answers

    def describe(self, costs: Floats | None = None) -> str:
        nodes = self.nodes
        names = map(printable, self.schema.class_names)
        lines = [
            f"Keeps {counted(self.size, 'training row')}, each with its shares of the classes.",
            f"A new row gets the mean shares of the {nodes.n_neighbors:,} nearest, weighted by "
            f"exp(-{self.gamma:.4g} d²) at distance d.",
            "A row that equals a kept one gets that one's shares.",
            nodes.metric.describe(),
            "",
        ]
        rows = zip(names, map(amount, nodes.totals), strict=True)
        return "\n".join([*lines, *aligned([("likeliest class", "cases"), *rows])])

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def unit(self) -> tuple[str, str]:
        return self.nodes.unit

    def check(self) -> None:
        require(self.nodes.schema == self.schema, "a graph and its nodes differ in schema")
        self.nodes.check()
        shape = len(self.nodes.labels), len(self.schema.classes)
        require_array("shares", self.shares, np.float64, *shape, within=(0, 1))
        require((self.shares.sum(axis=1) > 0.5).all(), "a node has no class")
        require(0 <= self.gamma <= 1e300, "gamma is out of range")


def nearby_shares(
    index: Index, queries: Points, shares: Floats, cases: Floats, n_neighbors: int, gamma: float
) -> Floats:
    """Queries by classes. `shares` and `cases` are of the points in `index`."""
    answers = np.empty((queries.n_rows, shares.shape[1]))
    for found in index.nearest(queries, n_neighbors):
        weights, shape = nearby_weights(found, cases, gamma), (found.n_queries, len(shares))
        answers[found.run] = (
            sparse.csr_array((weights, (found.queries, found.points)), shape) @ shares
        )
    return np.asarray(answers / answers.sum(axis=1, keepdims=True))


def nearby_weights(found: Neighbours, cases: Floats, gamma: float) -> Floats:
    """How much each neighbour counts."""
    distances = np.minimum(found.distances, 1e300)
    nearest = np.full(found.n_queries, np.inf)
    np.minimum.at(nearest, found.queries, distances)
    nearest = nearest[found.queries]
    # Relative to the nearest, so that a far row's weights do not all underflow.
    with np.errstate(over="ignore"):
        weights = np.exp(-gamma * (distances - nearest)) * cases[found.points]
    weights[(nearest == 0) & (distances > 0)] = 0
    return np.asarray(weights)
