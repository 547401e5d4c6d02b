"""Reading the files that users have.

A format's reader turns bytes into a `Sheet`. `training` then infers each column's kind and role,
or `rows` takes them from a model's schema.
"""

import os
from typing import Any

import pandas as pd

from sortal.data.schema import Schema
from sortal.errors import notice
from sortal.readers.dataset import Dataset
from sortal.readers.examples import example_names
from sortal.readers.formats import read_sheet
from sortal.readers.options import Expected, Options, Reference
from sortal.readers.rows import expectations, rows_dataset
from sortal.readers.training import training_dataset

__all__ = ["Dataset", "example_names", "read", "read_dataset", "read_rows"]


def read(
    source: str | os.PathLike[str], target: Reference | None = None, **options: Any
) -> "tuple[pd.DataFrame, pd.Series[Any]]":
    """Read a table as typed features `X` and labels `y`.

    It takes the arguments of `read_dataset`, and issues each notice as a `SortalWarning`.

    Examples
    --------
    >>> X, y = read("example:weather")
    >>> X.shape, y.name
    ((14, 4), 'play')
    """
    dataset = read_dataset(source, target, **options)
    for message in dataset.notices:
        notice(message)
    if any("with no label" in message for message in dataset.notices):
        notice(
            "Pass unlabelled=True to keep the rows with no label, for learners such as em or pu."
        )
    if dataset.weights is not None or dataset.costs is not None:
        notice("The file's weights or costs are not in X and y. Use read_dataset to get them.")
    return dataset.X, dataset.y


def read_dataset(
    source: str | os.PathLike[str], target: Reference | None = None, **options: Any
) -> Dataset:
    """Read a table, with its weights, its costs, and notices on how it was understood.

    A column is given by its name or by its position from 1.

    Parameters
    ----------
    source : path, "-" or "example:NAME"
        CSV or other separated text, Excel, Parquet, JSON Lines, ARFF, C4.5 or svmlight, plain or
        gzipped. "-" is standard input.
    target : column, optional
        The label column. By default the format's own, or else the last.
    ignore : columns
        Left out altogether.
    aside : columns
        Kept out of `X`, and returned in `aside`.
    keep : columns
        Features, even if they look like row identifiers.
    nominal, numeric, text, date : columns
        Read as that kind. In a `numeric` or `date` column, any other cell becomes a gap.
    ordinal : dict
        The levels of each ordinal column, lowest first.
    weight : column
        How many cases each row counts as.
    cost_column : column
        What multiplies each row's costs. It is returned in `amounts`, and is still a feature.
    unlabelled : bool, default False
        Whether to keep the rows that have no label.
    missing : list of str
        More spellings of a gap, for every column.
    header : bool, optional
        Whether the first row holds names. By default its cells decide.
    sheet : str or int, optional
        A workbook's sheet.
    encoding : str, default "utf-8"
    separator : str, optional
    decimal : {".", ","}, optional
    date_order : {"dmy", "mdy", "ymd"}, optional
    format : {"csv", "excel", "parquet", "jsonl", "arff", "c45", "svmlight"}, optional

    Examples
    --------
    >>> loans = read_dataset("example:loans", ordinal={"savings": ["none", "low", "high"]})
    >>> list(loans.aside), loans.X["savings"].cat.ordered
    (['id'], True)
    """
    chosen = Options.of(target=target, **options)
    return training_dataset(read_sheet(source, chosen, Expected.in_training(chosen)), chosen)


def read_rows(
    source: str | os.PathLike[str], schema: Schema, *, labelled: bool = False, **options: Any
) -> Dataset:
    """Read rows for a trained model, whose schema decides the kind of each column.

    Every row is kept, unless `labelled` and it has no label. With `unlabelled=True`, such rows stay
    too, and `y` is read wherever the file has the label column. `aside` holds the columns named in
    `keep` or `aside` as the file's own text. The other options are `target`, `weight`,
    `cost_column`, and those of `read_dataset` that say how a file is written.
    """
    chosen = Options.of(**options)
    sheet = read_sheet(source, chosen, expectations(schema, chosen))
    return rows_dataset(sheet, schema, chosen, labelled)
