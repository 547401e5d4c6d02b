"""Attributions for a model whose arithmetic does not part by column, found by asking it.

player     A column whose value is known, or a word or sparse cell that is not zero.
absent     A player's value is withheld: a number is a gap, a level unseen, a word or sparse cell 0.
baseline   The row with every player absent. It needs no training rows, since each model holds what
           it does with a gap: kernel machines and networks take the mean or the commonest level.

One row gets Shapley values (Štrumbelj and Kononenko, 2010). Short reasons, which must serve many
rows, go by what withholding each player alone does.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.special import comb

from sortal.arrays import Bools, Floats, Ints
from sortal.data.schema import UNSEEN, Kind
from sortal.data.table import Table
from sortal.explanations.phrases import (
    class_names,
)
from sortal.explanations.pulls import by_columns, mainly
from sortal.explanations.stages import Contributions
from sortal.explanations.view import Texts, View, batch_size
from sortal.models.additive import floored_log
from sortal.models.model import Model
from sortal.models.prepared import prepared
from sortal.prepare.words import Words

USUAL_ROW = "a row of training means and commonest levels"

_MOST_EXACT = 11
"""Of this many players, every coalition is tried."""
_N_COALITIONS = 2**12
_MOST_STEPS = 1_000
"""Of more players than this, several join at once and share what they add."""


def _whole(model: Model, view: View) -> tuple[Model, View]:
    """The model with its preparation, and the rows without it. Texts stay cut into words."""
    steps = view.trail.steps
    n_kept = next((at + 1 for at, step in enumerate(steps) if isinstance(step, Words)), 0)
    plain = view.at_source().through(steps[:n_kept])
    return prepared(plain.table.schema, steps[n_kept:], model), plain


def _absences(table: Table) -> Floats:
    """For each dense column."""
    columns = table.schema.columns[: table.n_dense]
    absences = np.where(table.schema.levelled[: table.n_dense], UNSEEN, np.nan)
    return np.where([column.kind is Kind.WORD for column in columns], 0, absences)


def _players(table: Table) -> tuple[Ints, Ints]:
    """The row and column of each, row by row."""
    absences = _absences(table)
    known = (table.dense != absences[:, None]) & (
        table.schema.levelled[: table.n_dense, None] | ~np.isnan(table.dense)
    )
    present = sparse.csr_array(known.T)
    if table.block is not None:
        present = sparse.hstack([present, table.block != 0], format="csr")
    cells = present.tocoo()
    return cells.row, cells.col


def _withheld(table: Table, sources: Ints, rows: Ints, columns: Ints) -> Table:
    """Copies of some rows, in which the cells at `rows` and `columns` are absent."""
    dense, block, in_full = table.dense[:, sources], table.block, columns < table.n_dense
    dense[columns[in_full], rows[in_full]] = _absences(table)[columns[in_full]]
    if block is not None:
        block, cells = block[sources], (rows[~in_full], columns[~in_full] - table.n_dense)
        block[cells] = 0  # these cells are all stored, so nothing moves
        block.eliminate_zeros()
    return Table.of(table.schema, dense, block, table.corpora)


def _batches(view: View, n_rows: int) -> Iterator[slice]:
    """Of some copies of its rows."""
    step = batch_size(view.width + view.table.n_classes)
    return (slice(first, first + step) for first in range(0, n_rows, step))


def attributed(
    model: Model, view: View, baseline: str = "a row in which every value is unknown"
) -> tuple[list[str], Contributions | None]:
    """A row's attributions, and their table. `baseline` is what the model makes of all gaps."""
    if (found := _attributions(model, view)) is None:
        return ["The model takes no gaps, so there is no baseline to measure from."], None
    if view.source.block is not None or any(subject.word for subject in found.amounts):
        baseline += ", with 0 for words and sparse columns"
    return [
        f"Approximate contributions to {found.measure} (Shapley values):",
        *found.lines(view, "baseline"),
        f"The baseline is {baseline}.",
    ], found


def _attributions(model: Model, view: View) -> Contributions | None:
    """For one row, to the probability of its answer. None if the model refuses gaps."""
    whole, plain = _whole(model, view)
    players = _players(plain.table)[1]

    def worth(coalitions: Bools) -> Floats:
        found = []
        for batch in _batches(plain, len(coalitions)):
            rows, absent = np.nonzero(~coalitions[batch])
            copies = np.zeros(len(coalitions[batch]), np.intp)
            table = _withheld(plain.table, copies, rows, players[absent])
            found.append(whole.predict_proba(table)[:, view.answer])
        return np.concatenate(found)

    try:
        baseline = float(worth(np.zeros((1, len(players)), bool))[0])
    except (ValueError, TypeError):  # as another library's model may
        return None
    subjects = map(plain.trail.subject, players.tolist())
    pairs = zip(subjects, shapley(worth, len(players)), strict=True)
    measure = f"the probability of {class_names(model)[view.answer]}"
    return Contributions.of(measure, baseline, pairs, approximate=True)


def shapley(worth: Callable[[Bools], Floats], n_players: int) -> Floats:
    """They add up to the worth of all less that of none. `worth` takes coalitions by players."""
    if n_players <= _MOST_EXACT:
        codes, bits = np.arange(2**n_players), 1 << np.arange(n_players)
        coalitions = (codes[:, None] & bits) > 0
        gains = (worths := worth(coalitions))[codes[:, None] | bits] - worths[:, None]
        sizes = coalitions.sum(axis=1).clip(0, max(n_players - 1, 0))
        return np.asarray(1 / comb(max(n_players - 1, 0), sizes) @ gains / max(n_players, 1))
    n_steps, random = min(n_players, _MOST_STEPS), np.random.RandomState(0)
    places = [random.permutation(n_players) for _ in range(math.ceil(_N_COALITIONS / n_steps / 2))]
    # Each order is also taken backwards, which is exact for the effects of pairs.
    turns = np.vstack([places, n_players - 1 - np.array(places)]) * n_steps // n_players
    coalitions = turns[:, None, :] < np.arange(n_steps + 1)[:, None]
    gains = np.diff(worth(coalitions.reshape(-1, n_players)).reshape(len(turns), -1))
    gains /= np.bincount(turns[0])
    return np.asarray(np.take_along_axis(gains, turns, axis=1).mean(axis=0))


def approximate_reasons(model: Model, view: View) -> Texts:
    return mainly(_withheld_reasons(model, view), "no single value stands out", "approximately: ")


def _withheld_reasons(model: Model, view: View) -> Texts:
    """The players without each of which a row's answer would lose most of its lead; or ""."""
    whole, plain = _whole(model, view)
    texts = []

    def leads(table: Table, batch: View, rows: Ints) -> Floats:
        logs, every = floored_log(whole.predict_proba(table) + 1e-12), np.arange(len(rows))
        return np.asarray(logs[every, batch.answers[rows]] - logs[every, batch.rivals[rows]])

    for batch in plain.batches(plain.width):
        rows, columns = _players(batch.table)
        pulls = leads(batch.table, batch, np.arange(len(batch)))[rows]
        for part in _batches(batch, len(rows)):
            table = _withheld(batch.table, rows[part], np.arange(len(rows[part])), columns[part])
            try:
                pulls[part] -= leads(table, batch, rows[part])
            except (ValueError, TypeError):
                return np.full(len(view), "", object)
        texts.append(by_columns(batch, rows, columns, pulls))
    return np.concatenate(texts)
