"""Streamed rows for a trained model, whose schema decides each column's kind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sortal.data.labels import MAX_CLASSES
from sortal.data.schema import Kind, Schema
from sortal.display import quoted
from sortal.readers import limits
from sortal.readers.conventions import Chosen
from sortal.readers.dataset import Dataset
from sortal.readers.interpreter import Interpreter
from sortal.readers.labels import read_labels
from sortal.readers.notices import condensed
from sortal.readers.options import Options
from sortal.readers.remembered import Remembered
from sortal.readers.rows import (
    expectations,
    feature_values,
    kept_columns,
    matched,
    weight_column,
    with_known_gaps,
    without_labels,
)
from sortal.readers.sheet import Sheet
from sortal.readers.streaming.files import Paths, open_files
from sortal.readers.streaming.pieces import NotStreamableError
from sortal.readers.streaming.survey import (
    Bookmark,
    Plan,
    Survey,
    read_again,
    survey,
    with_label_guess,
)


@dataclass(frozen=True, eq=False)
class Rows:
    """What `read_rows` would return, a dataset at a time. There is always at least one."""

    notices: tuple[str, ...]
    """Of all the rows. The datasets have none."""
    labels: "pd.Series[Any]"
    """One for each way in which a label is written, in order of appearance."""
    _survey: Survey
    _schema: Schema
    _sources: dict[str, str]
    _chosen: Chosen
    _target: str | None
    _label_at: Mapping[str, int]

    @property
    def n_rows(self) -> int:
        return self._survey.n_kept

    @property
    def aside_names(self) -> list[str]:
        return kept_columns(self._survey.files.first_rows, self._survey.plan.options)

    def __iter__(self) -> Iterator[Dataset]:
        found, first = self._survey, self._survey.files.first_rows
        if not self.n_rows:
            yield self._dataset(first, None)
        for bookmark, sheet in read_again(found.bookmarks, list(first.by_name), found.plan):
            yield self._dataset(sheet, bookmark)

    def _dataset(self, sheet: Sheet, bookmark: Bookmark | None) -> Dataset:
        plan = self._survey.plan
        reader = Interpreter(sheet, plan.options, [], {}, self._chosen)
        dataset = without_labels(reader, self._schema, self._sources, plan.target is not None)
        if bookmark is None:
            return replace(dataset, y=self.labels)
        dataset = replace(dataset, row_numbers=sheet.row_numbers + bookmark.offset)
        if self._target is None:
            return dataset
        cells = sheet.by_name[self._target].cells
        at = np.array([self._label_at.get(text, -1) for text in cells.texts], np.intp)
        if (at < 0).any():
            raise bookmark.file.changed()
        y = self.labels.take(cells.spread(at, self._label_at.get("", -1)))
        return replace(dataset, y=y.reset_index(drop=True))


def stream_rows(paths: Paths, schema: Schema, *, labelled: bool = False, **given: Any) -> Rows:
    """As `read_rows`. All the rows are checked before any is returned."""
    options = Options.of(**given)
    files = open_files(paths, options, expectations(schema, options))
    first, options = files.first_rows, with_known_gaps(options, schema)
    sources, label = matched(first, schema, options, labelled)
    target = label if labelled or (options.unlabelled and label) else None
    kinds = {sources[column.name]: column.kind for column in schema.columns}
    spelled = {name for name, kind in kinds.items() if kind is not Kind.NUMERIC}
    plan = Plan(
        options,
        target if labelled else None,
        kinds,
        in_full=frozenset(filter(None, [target])),
        spelled=frozenset({*spelled, *kept_columns(first, options)}),
    )
    found = survey(files, with_label_guess(first, plan))
    while True:
        digest = found.digest() if found.n_kept else first
        if matched(digest, schema, options, labelled) != (sources, label):
            raise NotStreamableError(
                f"The first rows of {files.name} do not show which column is which. Add a header."
            )
        notices = [*digest.notices, *found.skipping_notices()]
        reader = Interpreter(digest, options, notices, Remembered.of(schema.reading).conventions)
        feature_values(reader, schema, sources)
        y, label_at = pd.Series([], dtype=object, name=schema.target), dict[str, int]()
        if target is not None:
            y, label_at = _labels(reader, target)
        reader.weights(weight_column(digest, options, labelled))
        reader.amounts()
        if not (misread := found.misread(reader.conventions.chosen)):
            chosen = reader.conventions.chosen
            return Rows(condensed(notices), y, found, schema, sources, chosen, target, label_at)
        found = survey(files, replace(found.plan, spelled=found.plan.spelled | misread))


def _labels(reader: Interpreter, target: str) -> "tuple[pd.Series[Any], dict[str, int]]":
    """The digest's labels, and where each text's stands. That of an empty cell is under ""."""
    cells = reader.sheet.by_name[target].cells
    subject = f"{reader.sheet.name}, column {quoted(target)},"
    remedy = "Name the label column with --target."
    limits.refuse_over(MAX_CLASSES, cells.n_distinct, subject, "labels or more", remedy)
    texts = [*cells.texts, ""]
    return read_labels(reader, target), {texts[code]: at for at, code in enumerate(cells.codes)}
