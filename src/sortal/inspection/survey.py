"""Summing up a table column by column."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.bayes import NaiveBayesClassifier
from sortal.data.encoding import training_table
from sortal.data.frames import Frame
from sortal.data.schema import LEVELLED, Column, Kind
from sortal.data.table import Table
from sortal.distances import row_groups
from sortal.distances.spreads import extremes
from sortal.errors import SortalError
from sortal.inspection import findings
from sortal.inspection.report import ColumnSummary, Inspection
from sortal.prepare.layout import schema_with
from sortal.prepare.relevance import Relevance
from sortal.prepare.selection import Select
from sortal.prepare.statistics import distinct_counts
from sortal.readers import Dataset

_TEXT_FOLDS = 5


def inspect(X: Any, y: Any = None, sample_weight: Any = None) -> Inspection:
    """Each column's kind, gaps, values and relevance; the class balance; and warnings.

    Parameters
    ----------
    X : DataFrame, array, sparse matrix, or what `read_dataset` returns
        A data set brings its own labels and weights, and tells how its file was read.
    y : array-like, optional
        The class of each row.
    sample_weight : array-like, optional
        How many cases each row stands for, in the class balance and in relevance.

    Returns
    -------
    Inspection
        Print it, or call its `to_dict`.

    Examples
    --------
    >>> import sortal
    >>> found = sortal.inspect([[1, "a"], [2, "a"], [3, "a"]], ["no", "no", "yes"])
    >>> [warning.message for warning in found.warnings]
    ["Column 'x1' has only one value, so it tells nothing."]
    """
    if isinstance(X, str | os.PathLike):
        raise SortalError("inspect takes a table. For a file, pass sortal.read_dataset(path).")
    if not isinstance(X, Dataset):
        return _inspect(X, y, sample_weight)
    if y is not None or sample_weight is not None:
        raise SortalError("A data set holds its own labels and weights. Pass it alone.")
    return as_read(_inspect(X.X, X.y if len(X.y) else None, X.weights, X.row_numbers), X)


def as_read(found: Inspection, dataset: Dataset) -> Inspection:
    """With what the reader knew of the file."""
    return replace(
        found,
        description=dataset.description,
        aside=[str(name) for name in dataset.aside.columns],
        notices=list(dataset.notices),
    )


def _inspect(X: Any, y: Any, weights: Any, row_numbers: Ints | None = None) -> Inspection:
    table = training_table(X, np.zeros(Frame(X).n_rows, int) if y is None else y, weights)
    return inspect_table(table, row_numbers, has_labels=y is not None)


def inspect_table(
    table: Table, row_numbers: Ints | None = None, *, has_labels: bool = True
) -> Inspection:
    """`inspect`, for rows that are encoded already."""
    if not table.class_weights().any():
        raise SortalError("No row has both a label and a weight above zero.")
    numbers = np.arange(1, len(table) + 1) if row_numbers is None else row_numbers
    columns = list(_summaries(table))
    identifiers = [
        i for i, column in enumerate(columns) if findings.is_identifier(table, i, column)
    ]
    warnings = [*findings.identifiers(columns, identifiers), *findings.constants(columns)]

    # An identifier would make every row differ.
    others = Select(table.schema, tuple(sorted(set(range(len(columns))) - set(identifiers))))
    repeats = findings.Repeats(others.apply(table) if others.columns and identifiers else table)
    warnings += [*repeats.findings(numbers), *findings.outliers(table, numbers)]

    classes = {}
    if has_labels:
        classes = dict(zip(table.schema.class_names, table.class_weights().tolist(), strict=True))
        labelled = table.training_rows()
        relevance = Relevance(_texts_as_guesses(labelled))
        shares = _beyond_chance(relevance)
        for index in others.columns:
            columns[index] = replace(columns[index], relevance=float(shares[index]))
        warnings += [*findings.leaks(labelled, columns, relevance.errors())]
        warnings += [*findings.small_classes(labelled)]
    return Inspection(
        description=None,
        rows=len(table),
        target=table.schema.target,
        classes=classes,
        unlabelled=int((table.labels < 0).sum()),
        duplicate_rows=len(repeats.duplicates),
        contradictory_rows=len(repeats.contradictions),
        columns=columns,
        aside=[],
        notices=[],
        warnings=warnings,
    )


def _summaries(table: Table) -> Iterator[ColumnSummary]:
    gaps = np.isnan(table.dense).sum(axis=1).tolist()
    if (block := table.block) is not None:
        gaps += np.bincount(block.indices[np.isnan(block.data)], minlength=block.shape[1]).tolist()
    distinct = distinct_counts(table, np.arange(len(gaps))).tolist()
    bounds = np.column_stack(extremes(table)).tolist()
    for index, column in enumerate(table.schema.columns):
        least = greatest = levels = None
        if column.kind in LEVELLED:
            levels = _level_counts(column, table.codes(index))
        elif column.kind is not Kind.TEXT and distinct[index]:
            is_date = column.kind is Kind.DATE
            least, greatest = (column.show(b) if is_date else b for b in bounds[index])
        yield ColumnSummary(
            column.name,
            column.kind.value,
            gaps[index],
            distinct[index],
            least,
            greatest,
            levels,
            None,
        )


def _level_counts(column: Column, codes: Ints) -> dict[str, int]:
    counts = np.bincount(codes[codes >= 0], minlength=len(column.levels))
    in_order = column.kind is Kind.ORDINAL
    order = np.arange(len(counts)) if in_order else np.argsort(-counts, kind="stable")
    return {column.levels[code]: int(counts[code]) for code in order.tolist() if counts[code]}


def _beyond_chance(relevance: Relevance) -> Floats:
    """Gain as a share of the classes' entropy, after taking from both what chance would gain."""
    chance, entropy = relevance.chance_gains(), relevance.class_entropy
    # Where chance explains nearly everything, what is left is too little to divide by.
    room = np.maximum(entropy - chance, entropy / 2 or 1)
    return np.asarray(np.clip((relevance.gains() - chance) / room, 0, 1))


def _texts_as_guesses(table: Table) -> Table:
    """Each text replaced by the class that naive Bayes gives it, having learned from the others."""
    if not (texts := table.schema.indices(Kind.TEXT)):
        return table
    dense, columns = table.dense.copy(), list(table.schema.columns)
    for index in texts:
        alone = Select(table.schema, (index,)).apply(table)
        # Equal texts share a fold, or each would give away the label of its copy.
        folds = np.random.RandomState(0).permutation(len(table))[row_groups(alone)] % _TEXT_FOLDS
        dense[index] = 0
        for held_out in (folds == fold for fold in range(_TEXT_FOLDS)):
            if held_out.any() and not held_out.all():
                model = NaiveBayesClassifier().learn(alone.take(~held_out))
                dense[index, held_out] = model.decide(model.predict_proba(alone.take(held_out)))
        columns[index] = Column(columns[index].name, Kind.NOMINAL, table.schema.class_names)
    return table.with_columns(schema_with(table.schema, columns), dense, table.block)
