"""Samples of a table, as weight vectors, and the verdict of the rows left out."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints, are_counts, offsets
from sortal.data.table import Table
from sortal.folds.inner import shuffled_rows
from sortal.models.model import Model, best_class
from sortal.models.vote import Vote, ballots_of
from sortal.parallel import checkpoint, map_jobs, thread_count

_MOST_SINGLE_DRAWS = 1 << 22


def member_seeds(random_state: Any, n_members: int) -> list[int]:
    """Drawn before any member is fitted. More members only add seeds to the end."""
    seeds: list[int] = check_random_state(random_state).randint(2**31, size=n_members).tolist()
    return seeds


def sample_size(wanted: float | str, available: int) -> int:
    """From a whole number, a share, "sqrt" or "log2"."""
    if isinstance(wanted, Integral):
        return int(wanted)
    if isinstance(wanted, str):
        return max(int((math.sqrt if wanted == "sqrt" else math.log2)(available or 1)), 1)
    return max(int(wanted * available + 1e-9), 1)  # 0.29 * 100 falls just short of 29


class Urn:
    """A table's cases, to be drawn at random. A sample depends only on its seed.

    The cases lie in an order that their values set, so the order of the rows does not matter, and
    a row of weight 2 is drawn just as two equal rows would be. Weights that are not whole numbers
    cannot be counts, so a bootstrap then draws rows, and each keeps its weight.
    """

    def __init__(self, table: Table) -> None:
        self._order = shuffled_rows(table, 0)
        weights = table.weights[self._order]
        as_counts = are_counts(weights)
        self._cases = (weights if as_counts else weights > 0).astype(np.int64)
        self._case_weight = 1.0 if as_counts else table.weights
        self._ends = offsets(self._cases)
        self.n_cases = int(self._ends[-1])

    @cached_property
    def _case_rows(self) -> Ints:
        return np.repeat(self._order, self._cases)

    def bootstrap(self, seed: int, n_draws: int | None = None) -> Floats:
        """Each row's weight in a sample of `n_draws` cases; by default, as many as there are."""
        rng, n_draws = np.random.default_rng(seed), n_draws or self.n_cases
        if max(n_draws, self.n_cases) > _MOST_SINGLE_DRAWS:
            counts = rng.multinomial(n_draws, self._cases / self.n_cases)
            return self._by_row(counts) * self._case_weight
        rows = self._case_rows.take(rng.integers(self.n_cases, size=n_draws))
        return np.asarray(np.bincount(rows, minlength=len(self._order)) * self._case_weight)

    def subsample(self, seed: int, n_draws: int) -> Floats:
        """As `bootstrap`, but no case is drawn twice. Of millions, about `n_draws` are drawn."""
        rng, n_draws = np.random.default_rng(seed), min(n_draws, self.n_cases)
        if n_draws > _MOST_SINGLE_DRAWS:
            counts = rng.binomial(self._cases, n_draws / self.n_cases)
        else:
            drawn = np.sort(rng.choice(self.n_cases, n_draws, replace=False))
            counts = np.diff(np.searchsorted(drawn, self._ends))
        return self._by_row(counts) * self._case_weight

    def draw(self, seed: int, weights: Floats) -> Floats:
        """How often each row occurs among `n_cases` draws, made in proportion to `weights`."""
        rng, shares = np.random.default_rng(seed), weights[self._order] / weights.sum()
        if self.n_cases > _MOST_SINGLE_DRAWS:
            return self._by_row(rng.multinomial(self.n_cases, shares))
        ends = np.cumsum(shares)
        points = np.sort(rng.random(self.n_cases)) * ends[-1]
        return self._by_row(np.diff(np.searchsorted(points, ends), prepend=0))

    def _by_row(self, values: Ints) -> Floats:
        weights = np.empty(len(self._order))
        weights[self._order] = values
        return weights


def out_of_bag_votes(
    table: Table,
    members: Sequence[Model],
    bag: Callable[[int], Floats],
    by: str,
    n_jobs: int | None = None,
) -> Floats:
    """Each row's ballots from the members that did not see it. `bag(i)` is member i's weights."""

    def vote(index: int) -> tuple[Ints, Floats]:
        checkpoint()
        if not len(rows := np.flatnonzero(bag(index) == 0)):
            return rows, np.zeros((0, table.n_classes))
        return rows, ballots_of(members[index], table.take(rows), by)

    # Batches bound the memory, and adding in order keeps the sums the same on any threads.
    votes, batch = np.zeros((len(table), table.n_classes)), 8 * thread_count(n_jobs)
    for start in range(0, len(members), batch):
        for rows, ballots in map_jobs(vote, range(len(members))[start : start + batch], n_jobs):
            votes[rows] += ballots
    return votes


def out_of_bag_error(table: Table, votes: Floats) -> float | None:
    """The weighted error on the rows that have votes; None if no row has."""
    if not (voted := votes.any(axis=1)).any():
        return None
    wrong = best_class(votes) != table.labels
    return float(np.average(wrong[voted], weights=table.weights[voted]))


def out_of_bag_score(model: Model) -> float:
    vote = model.core
    if not isinstance(vote, Vote) or vote.oob_error is None:
        raise AttributeError("There is no oob_score_: it is off, or no row was left out.")
    return 1 - vote.oob_error
