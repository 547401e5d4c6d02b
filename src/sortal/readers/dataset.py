"""What reading a file gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sortal.arrays import Floats, Ints
from sortal.data.text import TEXT_COLUMNS


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A typed table, its labels, and whatever else its file holds.

    Attributes
    ----------
    X : pandas.DataFrame
        The features: numbers, categories (ordered for an ordinal column), dates and free text.
    y : pandas.Series
        The labels, under the target column's name.
    weights : ndarray or None
        How many cases each row counts as.
    costs : dict or None
        The cost of each (true class, predicted class) that a `.costs` file lists.
    notices : tuple of str
        What a user should know about how the file was understood.
    aside : pandas.DataFrame
        The columns kept out of `X`, such as identifiers, for the same rows.
    test : Dataset or None
        The rows of a C4.5 `.test` file.
    description : str
        The file's format and layout, in a sentence.
    row_numbers : ndarray
        Each row's number among the file's data rows, from 1.
    amounts : pandas.Series or None
        The values of the cost column, under its name.
    """

    X: pd.DataFrame
    y: "pd.Series[Any]"
    weights: Floats | None
    costs: dict[tuple[Any, Any], float] | None
    notices: tuple[str, ...]
    aside: pd.DataFrame
    test: "Dataset | None"
    description: str
    row_numbers: Ints
    amounts: "pd.Series[float] | None" = None

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"Dataset({rows:,} rows, {columns:,} columns, target {self.y.name!r})"


def frame(columns: dict[str, Any], n_rows: int, texts: Sequence[str] = ()) -> pd.DataFrame:
    """The columns, uncopied, with those of free text marked."""
    result = pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)
    if texts:
        result.attrs[TEXT_COLUMNS] = list(texts)
    return result
