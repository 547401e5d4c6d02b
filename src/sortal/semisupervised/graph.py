"""A sparse nearest-neighbour graph, and the labels that flow through it."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import cg

from sortal.arrays import Floats, Sparse
from sortal.distances import Index
from sortal.errors import notice
from sortal.parallel import checkpoint

_MOST_TIES = 4
"""A node keeps at most this many times `n_neighbors` of the nodes that tie for nearest."""
_WEAKEST = 1e-6
"""An edge's least weight. Far weaker ones would be lost in the solver's tolerance."""
_TOLERANCE = 1e-10
_MOST_STEPS = 20_000


def neighbour_graph(
    index: Index, n_nodes: int, n_neighbors: int, gamma: float | None
) -> tuple[Sparse, float]:
    """Weights exp(-gamma d²) where either node is among the other's nearest; and gamma."""
    lengths, ends, squares = [], [], []
    for found in index.nearest_others(n_neighbors):
        # Ties go to the nodes that follow, round the table, so that no node becomes a hub.
        ahead = (found.points - found.queries - found.run.start) % n_nodes
        order = np.lexsort((ahead, found.distances, found.queries))
        queries = found.queries[order]
        ranks = np.arange(len(order)) - np.searchsorted(queries, queries)
        kept = order[ranks < _MOST_TIES * n_neighbors]
        lengths.append(np.bincount(found.queries[kept], minlength=found.n_queries))
        ends.append(found.points[kept].astype(np.int32))
        squares.append(found.distances[kept])
    distances = np.concatenate(squares)
    if gamma is None:
        gamma = 2 / max(float(distances.mean()), 1e-300) if len(distances) else 0.0
    weights = np.maximum(np.exp(-gamma * distances), _WEAKEST)
    starts = np.repeat(np.arange(n_nodes, dtype=np.int32), np.concatenate(lengths))
    graph = sparse.csr_array((weights, (starts, np.concatenate(ends))), (n_nodes, n_nodes))
    return graph.maximum(graph.T).tocsr(), float(gamma)


def harmonic(graph: Sparse, given: Floats) -> Floats:
    """Nodes by classes: `given` where it is not zero, and elsewhere the mean of the neighbours.

    A node with no path to a label gets zeros.
    """
    is_given = given.any(axis=1)
    parts = connected_components(graph, directed=False)[1]
    free = np.flatnonzero(~is_given & np.isin(parts, parts[is_given]))
    rows, shares = graph[free], given.copy()
    if len(free):
        roots = np.sqrt(rows.sum(axis=1))[:, None]
        inner = _divided(rows[:, free], roots[:, 0])
        # The shares sum to 1, which saves solving for one class.
        others = np.arange(given.shape[1]) != (largest := given.sum(axis=0).argmax())
        found = _solved(inner, rows @ given[:, others] / roots) / roots
        shares[np.ix_(free, others)] = found
        shares[free, largest] = np.maximum(1 - found.sum(axis=1), 0)
    return shares


def spread(graph: Sparse, given: Floats, alpha: float) -> Floats:
    """The limit of F = alpha S F + (1 - alpha) `given`, with S the graph normalised by degree."""
    degrees = graph.sum(axis=1)
    roots = np.sqrt(np.where(degrees > 0, degrees, 1))
    shares = _solved(alpha * _divided(graph, roots), (1 - alpha) * given)
    # Labels fade with each step. Below this, they cannot be told from the solver's error.
    shares[shares.sum(axis=1) < 100 * _TOLERANCE * np.linalg.norm(given)] = 0
    return shares


def _divided(graph: Sparse, roots: Floats) -> Sparse:
    scale = sparse.diags_array(1 / roots)
    return scale @ graph @ scale


def _solved(step: Sparse, sources: Floats) -> Floats:
    """X = step X + sources, by conjugate gradients: repeating the step takes far longer."""
    system = (sparse.eye_array(len(sources)) - step).tocsr()
    order = reverse_cuthill_mckee(system, symmetric_mode=True)  # neighbours then share the cache
    system, found, failed = system[order][:, order], np.empty(sources.shape), False
    for code, source in enumerate(sources[order].T):
        found[order, code], status = cg(
            system, source, rtol=_TOLERANCE, maxiter=_MOST_STEPS, callback=lambda _: checkpoint()
        )
        failed |= status != 0
    if failed:
        notice("label_propagation did not converge. Raise n_neighbors, or lower gamma.")
    return np.maximum(found, 0)
