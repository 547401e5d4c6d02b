"""From the user's X to a Table: under a schema inferred from it, or under a model's."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Floats, Ints, Sparse
from sortal.data.frames import Frame, Numbers, Strings, seconds
from sortal.data.labels import encode_labels, encode_weights
from sortal.data.schema import GAP, LEVELLED, UNSEEN, Column, Kind, Schema
from sortal.data.spelling import Matcher, natural_order, spelled
from sortal.data.table import Table
from sortal.data.text import Corpus, looks_like_text
from sortal.display import counted, listing, quoted
from sortal.errors import SortalError, notice

NUMERIC_GAPS = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
"""Spellings of a gap among numbers, in lower case."""

_PIECE = 2**16
_MOST_UNSEEN = 100_000
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def training_table(X: Any, y: Any, sample_weight: Any = None, *, lean: bool = False) -> Table:
    """Labelled rows under the schema that their types and values imply. `Table.of` has `lean`."""
    frame = Frame(X)
    if frame.n_rows == 0 or frame.n_columns == 0:
        missing = "rows" if frame.n_columns else "columns"
        raise SortalError(f"X has no {missing}, so there is nothing to learn from.")
    labels, classes = encode_labels(y, frame.n_rows)
    names = frame.names or [f"x{index}" for index in range(frame.n_columns)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise SortalError(f"X has more than one column named {listing(repeated)}. Rename them.")
    if _is_plain_numbers(frame):
        sources: list[Numbers | Strings] = []
        columns = tuple(map(Column, names))
    else:
        sources = [frame.column(index) for index in range(frame.n_columns)]
        columns = tuple(_infer(*pair, frame) for pair in zip(names, sources, strict=True))
    target = name if isinstance(name := getattr(y, "name", None), str) and name else None
    schema = Schema(columns, classes, target, frame.names is not None, frame.reading)
    if sources:
        table = _encode_columns(schema, sources, lean)
    else:
        table = _encode_numbers(schema, frame, lean=lean)
    weights = encode_weights(sample_weight, frame.n_rows)
    check_mean_weight(weights.sum() / np.count_nonzero(weights))
    return replace(table, labels=labels, weights=weights)


def check_mean_weight(mean: float) -> None:
    if mean < 0.1:
        notice(
            f"The weights average {mean:.2g}. A weight is a count of cases, so the learner will "
            "see few cases, and may learn nothing. Scale them to a mean of 1."
        )


def encode(
    schema: Schema, X: Any, owner: str = "the model", unseen: "Unseen | None" = None
) -> Table:
    """New rows under a model's schema. Unseen levels are counted in one notice, or in `unseen`."""
    return _encode(schema, Frame(X), owner, unseen)


def encode_in_pieces(schema: Schema, X: Any, owner: str) -> Iterator[Table]:
    """`encode`, but an array of numbers comes in pieces that stay in the processor's cache."""
    frame = Frame(X)
    step = max(_PIECE // max(frame.n_columns, 1), 1024)
    is_plain = _is_plain_numbers(frame) and schema.kinds == {Kind.NUMERIC}
    if frame.array is None or not is_plain or frame.n_rows <= step:
        yield _encode(schema, frame, owner)
        return
    _match_columns(schema, frame, owner)
    for start in range(0, frame.n_rows, step):
        dense = np.ascontiguousarray(frame.array[start : start + step].T, dtype=np.float64)
        _refuse_infinite(schema, dense, start)
        yield Table.of(schema, dense)


def _encode(schema: Schema, frame: Frame, owner: str, unseen: "Unseen | None" = None) -> Table:
    positions = _match_columns(schema, frame, owner)
    if _is_plain_numbers(frame) and schema.kinds == {Kind.NUMERIC}:
        return _encode_numbers(schema, frame, positions)
    sources = [frame.column(position) for position in positions]
    table = _encode_columns(schema, sources)
    (counted_in := unseen or Unseen()).add(table, sources)
    if unseen is None:
        counted_in.report()
    return table


def texts_of(schema: Schema, X: Any) -> dict[int, tuple[Ints, list[str]]]:
    """Each column of levels or text as X spells it, in the form of `Strings`."""
    frame = Frame(X)
    positions = _match_columns(schema, frame, "the model")
    found = {
        i: _as_strings(frame.column(positions[i])) for i in schema.indices(*LEVELLED, Kind.TEXT)
    }
    return {index: (strings.positions, strings.distinct) for index, strings in found.items()}


def _is_plain_numbers(frame: Frame) -> bool:
    return frame.block is not None or (frame.array is not None and frame.array.dtype.kind in "iuf")


def _infer(name: str, source: Numbers | Strings, frame: Frame) -> Column:
    if name in frame.text_names:
        return Column(name, Kind.TEXT)
    if isinstance(source, Numbers):
        return Column(name, Kind.DATE if source.are_dates else Kind.NUMERIC)
    levels = [text for text in dict.fromkeys(source.distinct) if text.strip()]
    if source.declared:
        return Column(name, Kind.ORDINAL if source.ordered else Kind.NOMINAL, tuple(levels))
    known = [text for level in levels if (text := level.strip()).lower() not in NUMERIC_GAPS]
    strays = [text for text in known if not _NUMBER.fullmatch(text)]
    if known and not strays:
        if frame.array is not None:  # an array has one type for all columns, so it tells nothing
            return Column(name)
        if len(known) > 20 and not all(map(str.isdigit, known)):
            notice(
                f"Column {quoted(name)} holds numbers stored as text, and is taken as numeric. "
                "Make it categorical to keep them as levels."
            )
            return Column(name)
    elif 20 * len(strays) < len(known):
        notice(
            f"Column {quoted(name)} is taken as nominal because of {listing(strays)}, though its "
            "other values are numbers. Mend those cells to make it numeric."
        )
    if looks_like_text(levels, frame.n_rows):
        return Column(name, Kind.TEXT)
    return Column(name, Kind.NOMINAL, tuple(natural_order(levels)))


def _match_columns(schema: Schema, frame: Frame, owner: str) -> Sequence[int]:
    """Where each of the schema's columns stands in the frame."""
    if not schema.named or frame.names is None:
        if frame.n_columns != len(schema.columns):
            raise SortalError(
                f"X has {frame.n_columns} features, but {owner} is expecting "
                f"{len(schema.columns)} features as input."
            )
        return range(frame.n_columns)
    times, find, exact = Counter(frame.names), Matcher(frame.names).find, set(schema.names)
    positions, absent = [], []
    for name in schema.names:
        position = find(name)
        # A column that is exactly another of the model's is no misspelling of this one.
        if position is None or (name not in times and frame.names[position] in exact):
            absent.append(name)
        elif times[name] > 1:
            raise SortalError(f"X has more than one column named {quoted(name)}. Keep one.")
        else:
            positions.append(position)
    if absent:
        raise SortalError(
            f"The rows lack {counted(len(absent), 'column')} that {owner} was trained on: "
            f"{listing(absent)}. Add what is missing, left empty if the values are unknown."
        )
    return positions


def _encode_numbers(
    schema: Schema, frame: Frame, positions: Sequence[int] | None = None, lean: bool = False
) -> Table:
    if frame.block is None:
        assert frame.array is not None
        table = Table.of(schema, frame.array.T, lean=lean)
        _refuse_infinite(schema, table.strided_cells.dense)
        return table
    block: Sparse = frame.block[:, positions] if isinstance(positions, list) else frame.block
    if len(infinite := np.flatnonzero(np.isinf(block.data))):
        row = int(np.searchsorted(block.indptr, infinite[0], side="right")) - 1
        raise _infinite(schema.columns[block.indices[infinite[0]]], row)
    return Table.of(schema, np.empty((0, frame.n_rows)), block)


def _encode_columns(
    schema: Schema, sources: Sequence[Numbers | Strings], lean: bool = False
) -> Table:
    first = sources[0]
    n_rows = len(first.values if isinstance(first, Numbers) else first.positions)
    dense, corpora = np.empty((len(sources), n_rows)), {}
    for index, (column, source) in enumerate(zip(schema.columns, sources, strict=True)):
        if isinstance(source, Numbers) and column.kind in (Kind.NUMERIC, Kind.DATE):
            _require_same_scale(column, source)
            dense[index] = source.values
            continue
        strings = _as_strings(source)
        values: Floats
        if column.kind in LEVELLED:
            codes = schema.level_codes(index, strings.distinct)
            values = np.where(codes == GAP, np.nan, codes)
        elif column.kind is Kind.TEXT:
            corpora[index] = Corpus(strings.distinct)
            values = np.arange(len(strings.distinct), dtype=np.float64)
        else:
            values = _parse(column, strings)
        np.append(values, np.nan).take(strings.positions, out=dense[index], mode="wrap")
    _refuse_infinite(schema, dense)
    return Table.of(schema, dense, corpora=corpora, lean=lean)


def _require_same_scale(column: Column, source: Numbers) -> None:
    if source.are_dates != (column.kind is Kind.DATE) and not np.isnan(source.values).all():
        now, then = ("dates", "numbers") if source.are_dates else ("numbers", "dates")
        raise SortalError(
            f"Column {quoted(column.name)} holds {now}, but held {then} in training. Convert it."
        )


def _as_strings(source: Numbers | Strings) -> Strings:
    if isinstance(source, Strings):
        return source
    positions, distinct = pd.factorize(source.values)
    show = Column("", Kind.DATE).show if source.are_dates else spelled
    return Strings(positions, [show(value) for value in distinct.tolist()])


def _parse(column: Column, source: Strings) -> Floats:
    """The distinct texts of a numeric or date column as values."""
    used = np.bincount(source.positions.astype(np.intp) + 1, minlength=len(source.distinct) + 1)
    values = np.full(len(source.distinct), np.nan)
    for position, text in enumerate(source.distinct):
        if not used[position + 1] or text.strip().lower() in NUMERIC_GAPS:
            continue
        try:
            values[position] = _iso_date(text) if column.kind is Kind.DATE else float(text)
        except ValueError:
            wanted = "a date such as 2025-12-31" if column.kind is Kind.DATE else "a number"
            row = int(np.argmax(source.positions == position)) + 1
            raise SortalError(
                f"Row {row} of column {quoted(column.name)} holds {quoted(text)}, where "
                f"{wanted} belongs. Correct it, or leave it empty."
            ) from None
    return values


def _iso_date(text: str) -> float:
    moment = pd.to_datetime([text.strip()], format="ISO8601", utc=True).tz_convert(None)
    return float(seconds(moment.to_numpy())[0])


def _refuse_infinite(schema: Schema, dense: Floats, rows_before: int = 0) -> None:
    if (infinite := np.isinf(dense)).any():
        index, row = np.argwhere(infinite)[0]
        raise _infinite(schema.columns[index], rows_before + int(row))


def _infinite(column: Column, row: int) -> SortalError:
    return SortalError(
        f"Row {row + 1} of column {quoted(column.name)} is infinite. "
        "Replace it with a number, or leave it empty."
    )


class Unseen:
    """Levels that training never saw, counted over any number of batches."""

    def __init__(self) -> None:
        self._found: dict[tuple[int, str], tuple[dict[str, None], int]] = {}

    def add(self, table: Table, sources: Sequence[Numbers | Strings]) -> None:
        for index in table.schema.indices(*LEVELLED):
            if (unseen := table.values(index) == UNSEEN).any():
                strings, column = _as_strings(sources[index]), (index, table.schema.names[index])
                levels, n_rows = self._found.get(column, ({}, 0))
                if len(levels) <= _MOST_UNSEEN:
                    positions = pd.unique(strings.positions[unseen])
                    levels |= dict.fromkeys(strings.distinct[p] for p in positions)
                self._found[column] = levels, n_rows + int(unseen.sum())

    def report(self) -> None:
        parts = [
            f"{_some(list(levels))} in column {quoted(name)} ({counted(n_rows, 'row')})"
            for (_, name), (levels, n_rows) in sorted(self._found.items(), key=lambda item: item[0])
        ]
        if parts:
            more = f"; and more in {counted(len(parts) - 5, 'column')}" if len(parts) > 5 else ""
            notice(f"Levels unseen in training are treated as gaps: {'; '.join(parts[:5])}{more}.")


def _some(levels: Sequence[str]) -> str:
    if len(levels) <= _MOST_UNSEEN:
        return listing(levels, most=3)
    return f"{quoted(levels[0])} and {_MOST_UNSEEN:,} or more others"
