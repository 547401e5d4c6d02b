"""The same measures for each group of rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import largest
from sortal.data.spelling import natural_order, spelled
from sortal.display import aligned, amount, counted, printable
from sortal.errors import SortalError
from sortal.evaluation.keys import column_of, series
from sortal.evaluation.results import known
from sortal.metrics.merged import Scored

MAX_GROUPS = 10_000
MAX_PRINTED_GROUPS = 50
"""With more, the largest are printed."""

_PRINTED = ("flagged", "precision", "recall", "specificity", "f1", "roc_auc", "cost")
_PRINTED_WITHOUT_POSITIVE = ("balanced_accuracy", "f1_macro", "roc_auc", "log_loss", "cost")


def group_names(X: Any, by: Any, n_rows: int) -> "pd.Series[Any]":
    """Each row's group as a category of text, from a column's name or its values."""
    values = series("by", column_of(X, by) if isinstance(by, str) else by, n_rows)
    positions, distinct = pd.factorize(values)
    check_groups(len(distinct))
    names = [spelled(value).strip() for value in distinct]
    levels = pd.Index(natural_order([name for name in dict.fromkeys(names) if name]), dtype=object)
    codes = np.append(levels.get_indexer(pd.Index(names, dtype=object)), -1)[positions]
    name = by if isinstance(by, str) else values.name
    return pd.Series(pd.Categorical.from_codes(codes, levels), name=name or "group")


def check_groups(n_groups: int, more: str = "") -> None:
    if n_groups > MAX_GROUPS:
        raise SortalError(
            f"The rows fall in {n_groups:,} groups{more and ' '}{more}, and the limit is "
            f"{MAX_GROUPS:,}. Group by a column with fewer values."
        )


def by_group(
    scored: Scored, groups: "pd.Series[Any]", measure: Callable[[Scored], Mapping[str, float]]
) -> pd.DataFrame:
    """A row for each group in order, and last for the rows that have none."""
    names = [*groups.cat.categories, None]
    parts = scored.split(groups.cat.codes.to_numpy(np.int64) % len(names))
    records = {code: {"rows": part.answers.weights.sum(), **measure(part)} for code, part in parts}
    index = pd.Index([names[code] for code in records], dtype=object, name=groups.name)
    return pd.DataFrame(list(records.values()), index)


def group_records(groups: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {"group": name} | dict(zip(groups.columns, map(known, numbers), strict=True))
        for name, *numbers in groups.itertuples()
    ]


def group_lines(groups: pd.DataFrame, noun: str) -> list[str]:
    wanted = _PRINTED if "recall" in groups else _PRINTED_WITHOUT_POSITIVE
    shown = [name for name in wanted if name in groups]
    printed = largest(groups["rows"].to_numpy(), MAX_PRINTED_GROUPS)
    rows = [[printable(groups.index.name), f"{noun}s", "accuracy", *shown]]
    chosen = groups[["rows", "accuracy", *shown]].iloc[printed]
    for name, weight, accuracy, *numbers in chosen.itertuples():
        cells = ("-" if np.isnan(number) else f"{number:z,.3f}" for number in numbers)
        title = "(missing)" if name is None else printable(name)
        rows.append([title, amount(weight), f"{accuracy:.1%}", *cells])
    lines = aligned(rows)
    if n_hidden := len(groups) - len(printed):
        lines.append(f"Not shown: {counted(n_hidden, 'smaller group')}. --json has all.")
    return lines
