"""Folds for a learner's own cross-validation, which keep the rule that a weight counts cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints, are_counts, offsets
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table

_BLOCK_CELLS = 2**15


def held_out_weights(table: Table, n_folds: int, random_state: Any) -> Iterator[Floats]:
    """For each stratified fold, how much of each row's weight it holds out."""
    deck = _Deck(table, random_state)
    for fold in range(n_folds):
        yield deck.deal((deck.ends + n_folds - 1 - fold) // n_folds)


def held_out_share(table: Table, share: float, random_state: Any) -> Floats:
    """How much of each row's weight a stratified holdout takes."""
    deck = _Deck(table, random_state)
    return deck.deal(np.floor(deck.ends * share))


def shuffled_rows(table: Table, random_state: Any) -> Ints:
    """The rows by class, then by a seeded hash of their values, so that equal rows are adjacent."""
    return np.lexsort((row_hashes(table, random_state), table.labels))


class _Deck:
    """A table's cases, shuffled within each class, to be dealt round like cards.

    The shuffle is a seeded hash of each row's values, so the order of the rows does not matter.
    Whole-number weights are dealt case by case, just as repeated rows would be. Other weights
    cannot be counts, so their rows are dealt whole.
    """

    def __init__(self, table: Table, random_state: Any) -> None:
        self._order = shuffled_rows(table, random_state)
        weights = table.weights[self._order]
        as_counts = are_counts(weights)
        self._card = 1.0 if as_counts else weights
        self.ends = offsets((weights if as_counts else weights > 0).astype(np.int64))
        """How many cards lie before each row, and in all."""

    def deal(self, taken: Ints) -> Floats:
        """The weight taken from each row, given how many cards are taken before each end."""
        weights = np.empty(len(self._order))
        weights[self._order] = np.diff(taken) * self._card
        return weights


def row_hashes(table: Table, random_state: Any) -> Ints:
    """Zeros add nothing, so that a table hashes alike whether it is dense or sparse."""
    seed = check_random_state(random_state).randint(2**31)
    n_salts = max(len(table.schema.columns), 1)  # a text with no words leaves no column
    salts = _mixed(np.arange(1, n_salts + 1, dtype=np.uint64) + (seed << 32)) | 1
    hashes, step = np.zeros(len(table), np.uint64), _BLOCK_CELLS // (len(table) + 1) + 1
    coded = table.schema.indices(Kind.TEXT, *LEVELLED)
    dense = table.dense.copy() if coded else table.dense
    for index in coded:
        dense[index] = _stand_ins(table, index)[table.codes(index)]
    for first in range(0, table.n_dense, step):
        bits = _bits(dense[first : first + step])
        bits *= salts[first : first + len(bits), None]
        hashes += _mixed(bits).sum(axis=0)
    if (block := table.block) is not None:
        terms = _mixed(_bits(block.data) * salts[table.n_dense + block.indices])
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        hashes += np.diff(sums[block.indptr])
    return np.where(hashes == 0, salts[0], hashes)  # so that a row of zeros moves with the seed too


def _stand_ins(table: Table, index: int) -> Ints:
    """For each code of a text or a level, a number that does not depend on the coding."""
    if table.schema.columns[index].kind is Kind.TEXT:
        texts = table.corpora[index].texts
        return np.array([*(sum(text.encode(errors="replace")) for text in texts), 0])
    # Rank among the levels in use: a level that only a dropped row had shifts no code.
    return np.append(np.cumsum(table.level_weights(index).any(axis=1)), [0, 0])


def _bits(values: Floats) -> Ints:
    values = values + 0.0  # turns -0.0 into 0.0
    values[np.isnan(values)] = np.inf
    return _mixed(values.view(np.uint64))


def _mixed(bits: Ints) -> Ints:
    """SplitMix64's finaliser, in place: each bit of the input changes half of the output's."""
    bits ^= bits >> 30
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> 27
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> 31
    return bits
