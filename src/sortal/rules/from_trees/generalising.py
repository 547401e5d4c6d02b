"""From a tree's paths to candidate rules, by dropping the conditions that do not help."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, offsets
from sortal.bits import population, trailing_zeros
from sortal.data.table import Table
from sortal.errors import SortalError
from sortal.jit import inlined, lean_kernel, subkernel
from sortal.models.condition import Condition, merged
from sortal.models.model import best_class
from sortal.models.rules import Rule
from sortal.models.tree import Tree
from sortal.parallel import checkpoint
from sortal.rules.engine.coverage import bit_set, members
from sortal.rules.from_trees.paths import descendants
from sortal.rules.working import rule_line
from sortal.tracing import tracer
from sortal.trees.pruning.error_based import estimated_errors

MAX_COVERAGE = 500_000_000
"""Pairs of a candidate and a row that it covers, which selection holds in memory."""


@dataclass(frozen=True)
class Candidate:
    rule: Rule
    label: int
    right: float
    wrong: float
    error: float
    """Its estimated error rate."""
    rows: Ints


class Coverage(NamedTuple):
    """Each rule's rows, and each row's rules."""

    rule_starts: Ints
    rows: Ints
    row_starts: Ints
    rules: Ints


class _Job(NamedTuple):
    weights: Floats
    """Empty if all are 1."""
    confidence: float
    """0 for Laplace's estimate."""
    z: float
    covered: Ints
    """The rows that the rule covers, as bits."""
    counted: Ints
    """Those that fail at most one of its conditions."""


def candidates(table: Table, tree: Tree, confidence: float | None) -> list[Candidate]:
    """Distinct generalised rules, in the tree's order.

    With a `confidence`, C4.5's: from leaves, by pessimistic error. With None, C5.0's: from every
    node, by Laplace error.
    """
    everything, write = bit_set(np.ones(len(table), bool)), tracer()
    if write:
        write("\nCandidate rules, each a path without the conditions that do not lower its error")
    job = _Job(
        table.weights[: len(table) * bool((table.weights != 1).any())],
        float(confidence or 0),
        NormalDist().inv_cdf(1 - confidence) if confidence else 0.0,
        np.empty_like(everything),
        np.empty_like(everything),
    )
    of_class = {label: bit_set(table.labels == label) for label in np.unique(table.labels).tolist()}
    path: list[Condition] = []
    found: dict[object, Candidate] = {}
    labels, coverage = best_class(tree.counts.round(9)), 0
    failing = np.empty((8, len(everything)), np.int64)
    for node, depth, condition in descendants(tree):
        checkpoint()
        if not tree.counts[node].any():
            continue
        path[depth - 1 :] = [condition]
        failing = failing if depth <= len(failing) else np.concatenate([failing, failing])
        failing[depth - 1] = bit_set(~condition.holds(table))
        if confidence and tree.n_children[node]:
            continue
        label, kept, tallies = int(labels[node]), np.arange(depth), np.zeros((depth + 1, 2))
        n_kept, error = _generalise(job, failing, everything, of_class[label], kept, tallies)
        rule = merged(path[index] for index in kept[:n_kept])
        key = label, frozenset((c.column, c.low, c.high, c.levels, c.gap) for c in rule)
        if write:
            dropped = [path[index].text(table.schema) for index in kept[n_kept:][::-1]]
            outcome = f"estimated error {error:.4f}" + ", a repeat" * (key in found)
            write(f"  {rule_line(rule, label, table.schema)}: {outcome}")
            write("    dropped " + (", then ".join(dropped) or "nothing"))
        if rule and key not in found and tallies[-1, 0] > 0:
            rows = np.flatnonzero(members(job.covered, len(table)))
            right, wrong = tallies[-1].tolist()
            found[key] = Candidate(rule, label, right, wrong, error, rows.astype(np.int32))
            if (coverage := coverage + len(rows)) > MAX_COVERAGE:
                raise SortalError(
                    f"The candidate rules cover over {MAX_COVERAGE:,} rows between them. "
                    "Raise min_samples_leaf, or train on a sample."
                )
    return list(found.values())


def coverage_of(rules: list[Candidate], n_rows: int) -> Coverage:
    rows = np.concatenate([candidate.rows for candidate in rules])
    starts = offsets(np.array([len(candidate.rows) for candidate in rules])).astype(np.int32)
    by_rule = sparse.csr_array((np.ones(len(rows), bool), rows, starts), shape=(len(rules), n_rows))
    by_row = by_rule.tocsc()
    return Coverage(starts, rows, by_row.indptr, by_row.indices)


@lean_kernel
def _generalise(
    job: _Job, failing: Ints, everything: Ints, positive: Ints, kept: Ints, tallies: Floats
) -> tuple[int, float]:
    """Move the dropped conditions to the end of `kept`; return how many stay, and the error rate.

    `tallies` gets the right and wrong weight that each condition alone keeps out and, last, the
    weight that the rule covers. A row is tallied once, when it first fails at most one condition.
    """
    n_kept, own = len(kept), tallies[-1]
    for word in range(len(everything)):
        job.counted[word] = 0
    while True:
        for word in range(len(everything)):
            once = twice = 0
            for place in range(n_kept):
                twice |= once & failing[kept[place], word]
                once |= failing[kept[place], word]
            job.covered[word] = everything[word] & ~once
            new = everything[word] & ~twice & ~job.counted[word]
            if new:
                job.counted[word] |= new
                _tally(job, own, word, new & ~once, positive[word])
                for index in kept[:n_kept]:
                    _tally(job, tallies[index], word, new & failing[index, word], positive[word])
        error, best, least, drops = _error(job, own[0], own[1]), -1, np.inf, False
        for place in range(n_kept):
            right, wrong = own[0] + tallies[kept[place], 0], own[1] + tallies[kept[place], 1]
            without = _error(job, right, wrong)
            if without <= least + 1e-12:
                best, least = place, without
            no_more_mistakes = wrong * own[0] <= own[1] * right * (1 + 1e-12)
            drops |= without <= error + 1e-12 or (job.confidence > 0 and no_more_mistakes)
        if not drops or (n_kept == 1 and not job.confidence):
            return n_kept, error
        dropped, n_kept = kept[best], n_kept - 1
        own[0], own[1] = own[0] + tallies[dropped, 0], own[1] + tallies[dropped, 1]
        for place in range(best, n_kept):
            kept[place] = kept[place + 1]
        kept[n_kept] = dropped


@inlined
def _tally(job: _Job, tally: Floats, word: int, bits: int, positive: int) -> None:
    if not len(job.weights):
        tally[0] += population(bits & positive)
        tally[1] += population(bits & ~positive)
        return
    while bits:
        bit = trailing_zeros(bits)
        tally[1 - (positive >> bit & 1)] += job.weights[64 * word + bit]
        bits &= bits - 1


@subkernel
def _error(job: _Job, right: float, wrong: float) -> float:
    if not job.confidence:
        return (wrong + 1) / (right + wrong + 2)
    if not right + wrong:
        return 1.0
    return estimated_errors(right + wrong, wrong, job.confidence, job.z) / (right + wrong)
