"""Counting a table for naive Bayes, and adding the counts of earlier rows."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sortal.arrays import Floats, Ints
from sortal.bayes.histograms import histograms_of, joined_histograms
from sortal.bayes.normal import joined_summaries, summary_of
from sortal.data.schema import LEVELLED, Kind, Schema
from sortal.data.table import Table
from sortal.models.likelihoods import word_block
from sortal.models.tally import Histogram, Summary, Tally

_NUMBERS = Kind.NUMERIC, Kind.DATE


def tally_of(table: Table, *, histograms: bool, presence: bool) -> Tally:
    schema = table.schema
    columns = np.array(schema.indices(*_NUMBERS), np.int64)
    numbers = tuple(histograms_of(table, columns)) if histograms else summary_of(table, columns)
    levels = tuple(map(table.level_weights, schema.indices(*LEVELLED)))
    words = _word_counts(table, presence)
    return Tally(schema, table.class_weights(), levels, words, presence, numbers)


def _word_counts(table: Table, presence: bool) -> Floats:
    if not len(columns := np.array(table.schema.indices(Kind.WORD))):
        return np.empty((0, table.n_classes))
    cells = table.labels, np.arange(len(table))
    in_class = sparse.csr_array((table.weights, cells), (table.n_classes, len(table)))
    block = word_block(table, columns)
    return np.asarray((in_class @ (block > 0 if presence else block)).T.toarray())


def joined(old: Tally, new: Tally) -> Tally:
    """The counts of both, under `new`'s schema.

    Columns match by name, and levels and words by their text. What `new` lacks has no old weight.
    """
    classes = class_codes(old.schema, new.schema)

    def moved(counts: Floats, rows: Ints) -> Floats:
        wider = np.zeros((len(rows), len(new.class_weights)))
        wider[:, classes] = _picked(counts, rows)
        return wider

    def origins(*kinds: Kind) -> Ints:
        return _positions(_keys(old.schema, kinds), _keys(new.schema, kinds))

    old_levels, new_levels = (
        [tally.schema.columns[index].levels for index in tally.schema.indices(*LEVELLED)]
        for tally in (old, new)
    )
    levels = tuple(
        counts + moved(old.levels[at], _positions(old_levels[at], texts)) if at >= 0 else counts
        for counts, texts, at in zip(new.levels, new_levels, origins(*LEVELLED), strict=True)
    )
    numbers: Summary | tuple[Histogram, ...]
    rows, before = origins(*_NUMBERS), old.numbers
    if isinstance(before, Summary):
        assert isinstance(new.numbers, Summary)
        rearranged = replace(
            before,
            weights=moved(before.weights, rows),
            means=moved(before.means, rows),
            deviations=moved(before.deviations, rows),
            low=_picked(before.low, rows),
            high=_picked(before.high, rows),
            n_distinct=_picked(before.n_distinct, rows),
        )
        numbers = joined_summaries(rearranged, new.numbers)
    else:
        assert isinstance(new.numbers, tuple)
        earlier = [replace(h, labels=classes[h.labels]) for h in before]
        numbers = tuple(
            joined_histograms(earlier[at], histogram) if at >= 0 else histogram
            for histogram, at in zip(new.numbers, rows, strict=True)
        )
    class_weights = new.class_weights.copy()
    class_weights[classes] += old.class_weights
    words = new.words + moved(old.words, origins(Kind.WORD))
    return Tally(new.schema, class_weights, levels, words, new.presence, numbers)


def class_codes(old: Schema, new: Schema) -> Ints:
    """The code in `new` of each class of `old`."""
    return np.array(list(map(new.class_code, old.classes)), np.int32)


def _keys(schema: Schema, kinds: Sequence[Kind]) -> list[tuple[str, str]]:
    return [(column.name, column.word) for column in schema.columns if column.kind in kinds]


def _positions(old: Sequence[Hashable], new: Sequence[Hashable]) -> Ints:
    """Where each of `new` stands in `old`; -1 if it does not."""
    find = {key: at for at, key in enumerate(old)}.get
    return np.array([find(key, -1) for key in new], np.intp)


def _picked(array: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Some rows of an array, with zeros for row -1."""
    return np.asarray(np.concatenate([array, np.zeros((1, *array.shape[1:]), array.dtype)])[rows])
