"""C4.5's pruning: by a pessimistic estimate of each leaf's errors, with subtree raising."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Cells
from sortal.jit import kernel, subkernel
from sortal.models.routing import UNKNOWN, Nodes, Tests, heaviest_child, route, total
from sortal.references import by_reference
from sortal.tracing import tracer
from sortal.trees.draft import Draft
from sortal.trees.pruning.bottom_up import decision

_SLACK = 0.1
_KEPT, _PRUNED, _RAISED = range(3)


class _Job(NamedTuple):
    nodes: Nodes
    tests: Tests
    cells: Cells
    labels: Ints
    blend: bool
    has_gaps: bool
    confidence: float
    z: float
    least_share: float
    estimates: Floats
    """The estimated errors of each pruned subtree."""
    counts: Floats
    """Room for one node's class counts."""


def prune_by_error(draft: Draft, confidence: float, raising: bool, least_share: float = 0) -> None:
    """A node's largest branch may replace it only if it holds `least_share` of its cases."""
    table, nodes = draft.table, draft.nodes
    job = _Job(
        nodes,
        draft.tests,
        table.strided_cells,
        table.labels,
        draft.blend,
        table.has_gaps,
        float(confidence),
        NormalDist().inv_cdf(1 - confidence),
        float(least_share) if raising else math.inf,
        np.zeros(len(nodes.counts)),
        np.zeros(table.n_classes),
    )
    rows = np.flatnonzero(table.weights)
    decisions = _prune(job, rows, table.weights[rows])
    if (write := tracer()) is not None and decisions:
        write(f"\nError-based pruning, by estimated errors at confidence {confidence:g}")
        for node, outcome, branch, as_leaf, as_subtree, as_branch in decisions:
            line = decision(node, as_leaf, as_subtree, outcome == _PRUNED)
            if as_branch < math.inf:
                comparison, verdict = line.rsplit(": ", 1)
                verdict = "replaced by that branch" if outcome == _RAISED else verdict
                line = f"{comparison}, {as_branch:.4f} as its branch node {branch + 1}: {verdict}"
            write(line)


@subkernel
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors; `z` is the normal deviate of `confidence`."""
    if weight <= 0:
        return 0.0
    whole = max(errors, 1.0)
    if whole + 0.5 >= weight:
        extra = max(weight - whole, 0.0)
    else:
        rate, spread = (whole + 0.5) / weight, z * z / weight
        root = z * math.sqrt((rate * (1 - rate) + spread / 4) / weight)
        extra = weight * (rate + spread / 2 + root) / (1 + spread) - whole
    if errors < 1:
        flawless = -weight * math.expm1(math.log(confidence) / weight)
        extra = flawless + errors * (extra - flawless)
    return errors + extra


@subkernel
def _leaf_estimate(job: _Job, counts: Floats) -> float:
    weight, most = total(counts), 0.0
    for count in counts:
        most = max(most, count)
    return estimated_errors(weight, weight - most, job.confidence, job.z)


@subkernel
def _count(job: _Job, rows: Ints, weights: Floats, before: Floats, adding: bool) -> None:
    for label in range(len(before)):
        job.counts[label] = before[label] * adding
    for place in range(len(rows)):
        job.counts[job.labels[rows[place]]] += weights[place]


@kernel
def _prune(
    whole_job: _Job, rows: Ints, weights: Floats
) -> list[tuple[int, int, int, float, float, float]]:
    job = by_reference(whole_job)
    nodes, decisions = job.nodes, []
    waiting = [(0, rows, weights, False)]
    while waiting:
        node, rows, weights, children_done = waiting.pop()
        first, n_children = int(nodes.first_child[node]), nodes.n_children[node]
        if not children_done:
            if n_children:
                waiting.append((node, rows, weights, True))
                ends, rows_sent, weights_sent = _send(job, node, rows, weights, False)
                # Unless rows were shared out, reuse the parent's room, which a deep tree needs.
                if len(rows_sent) == len(rows):
                    for place in range(len(rows)):
                        rows[place], weights[place] = rows_sent[place], weights_sent[place]
                    rows_sent, weights_sent = rows, weights
                for branch in range(n_children - 1, -1, -1):
                    part = slice(ends[branch], ends[branch + 1])
                    waiting.append((first + branch, rows_sent[part], weights_sent[part], False))
            # Raising a subtree changes the rows that reach each of its nodes.
            _count(job, rows, weights, job.counts, False)
            for label in range(len(job.counts)):
                nodes.counts[node, label] = job.counts[label]
            job.estimates[node] = _leaf_estimate(job, job.counts)
            continue
        as_leaf, as_subtree = job.estimates[node], total(job.estimates[first : first + n_children])
        heaviest, as_branch = heaviest_child(nodes, node), np.inf
        if nodes.n_children[heaviest] and (
            total(nodes.counts[heaviest]) >= job.least_share * total(nodes.counts[node])
        ):
            as_branch = _branch_estimate(job, node, heaviest, rows, weights)
        outcome = _KEPT
        if as_leaf <= as_subtree + _SLACK and as_leaf <= as_branch + _SLACK:
            outcome, nodes.n_children[node] = _PRUNED, 0
        elif as_branch <= as_subtree + _SLACK:
            outcome = _RAISED
            for field in (nodes.first_child, nodes.n_children, nodes.first_test, nodes.n_tests):
                field[node] = field[heaviest]
            nodes.gap_branch[node] = nodes.gap_branch[heaviest]
            waiting.append((node, rows, weights, False))
        else:
            job.estimates[node] = as_subtree
        decisions.append((node, outcome, heaviest, as_leaf, as_subtree, as_branch))
    return decisions


@kernel
def _branch_estimate(job: _Job, node: int, heaviest: int, rows: Ints, weights: Floats) -> float:
    """The estimated errors of a node's heaviest branch, if it were given all the node's rows.

    Without gaps the branch's own rows stay where they are, so only the others need be sent.
    """
    nodes, adding, estimate = job.nodes, not job.has_gaps, 0.0
    if adding:
        others, other_weights, n_others = np.empty_like(rows), np.empty_like(weights), 0
        for place in range(len(rows)):
            branch = route(nodes, job.tests, job.cells, node, rows[place])
            adding &= branch != UNKNOWN
            others[n_others], other_weights[n_others] = rows[place], weights[place]
            n_others += nodes.first_child[node] + branch != heaviest
        if adding:
            rows, weights = others[:n_others], other_weights[:n_others]
            estimate = job.estimates[heaviest]
    waiting = [(heaviest, rows, weights)]
    while waiting:
        node, rows, weights = waiting.pop()
        if not nodes.n_children[node]:
            _count(job, rows, weights, nodes.counts[node], adding)
            estimate += _leaf_estimate(job, job.counts) - job.estimates[node] * adding
            continue
        ends, rows, weights = _send(job, node, rows, weights, adding)
        for branch in range(nodes.n_children[node]):
            part = slice(ends[branch], ends[branch + 1])
            if ends[branch] < ends[branch + 1]:
                waiting.append((int(nodes.first_child[node] + branch), rows[part], weights[part]))
    return estimate


@kernel
def _send(
    job: _Job, node: int, rows: Ints, weights: Floats, adding: bool
) -> tuple[Ints, Ints, Floats]:
    """Rows and weights grouped by branch, after where each group starts.

    Rows that no test places follow the others, counting those already there if `adding`.
    """
    nodes = job.nodes
    n_children, first = nodes.n_children[node], nodes.first_child[node]
    branches, ends = np.empty(len(rows), np.int64), np.zeros(n_children + 2, np.int64)
    shares, n_unknown = np.zeros(n_children), 0
    for place in range(len(rows)):
        branch = route(nodes, job.tests, job.cells, node, rows[place])
        if branch == UNKNOWN and not job.blend:
            branch = heaviest_child(nodes, node) - first
        branches[place] = branch
        if branch == UNKNOWN:
            n_unknown += 1
        else:
            ends[branch + 2] += 1
            shares[branch] += weights[place]
    for branch in range(n_children):
        if adding or n_unknown == len(rows):
            shares[branch] += total(nodes.counts[first + branch])
        ends[branch + 2] += ends[branch + 1] + n_unknown * (shares[branch] > 0)
    known = total(shares)
    rows_sent, weights_sent = np.empty(ends[-1], np.int64), np.empty(ends[-1])
    for place in range(len(rows)):
        taken = branches[place]
        for branch in range(n_children) if taken == UNKNOWN else range(taken, taken + 1):
            if taken != UNKNOWN or shares[branch] > 0:
                share = shares[branch] / known if taken == UNKNOWN else 1.0
                rows_sent[ends[branch + 1]] = rows[place]
                weights_sent[ends[branch + 1]] = weights[place] * share
                ends[branch + 1] += 1
    return ends[:-1], rows_sent, weights_sent
