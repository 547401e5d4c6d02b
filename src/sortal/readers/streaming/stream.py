"""`sortal.stream`."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from sortal.arrays import Floats
from sortal.data.encoding import Unseen, encode
from sortal.data.schema import Schema
from sortal.data.source import Source
from sortal.data.table import Table
from sortal.errors import SortalError, notice
from sortal.readers.options import Expected, Options, Reference
from sortal.readers.streaming.files import Files, Paths, open_files
from sortal.readers.streaming.rows import Rows, stream_rows
from sortal.readers.streaming.training import Surveyed, survey_for_training

_FOR_MODELS = ("format", "encoding", "separator", "header", "decimal", "date_order", "missing")


class Stream(Source):
    """Files that are read a piece at a time. Nothing is read until it is needed."""

    def __init__(self, paths: Paths, options: Options) -> None:
        self.paths, self.options = paths, options

    def __repr__(self) -> str:
        return f"sortal.stream({self.paths.name!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Without the first rows, which a worker has no use for."""
        return {name: value for name, value in vars(self).items() if name != "files"}

    @cached_property
    def files(self) -> Files:
        return open_files(self.paths, self.options, Expected.in_training(self.options))

    @cached_property
    def surveyed(self) -> Surveyed:
        found = survey_for_training(self.files, self.options)
        for message in found.notices:
            notice(message)
        return found

    @property
    def schema(self) -> Schema:
        return self.surveyed.source.schema

    @property
    def n_rows(self) -> int:
        return self.surveyed.source.n_rows

    def class_weights(self) -> Floats:
        return self.surveyed.source.class_weights()

    def tables(self) -> Iterator[Table]:
        return self.surveyed.source.tables()

    def shares(self, most: int) -> list[Source]:
        return self.surveyed.source.shares(most)

    def rows_for(self, schema: Schema, **wanted: Any) -> Rows:
        """As a model reads them, whatever they would be taken for in training."""
        written = {name: getattr(self.options, name) for name in _FOR_MODELS}
        rows = stream_rows(self.paths, schema, **written, **wanted)
        for message in rows.notices:
            notice(message)
        return rows

    def tables_for(self, schema: Schema) -> Iterator[Table]:
        unseen = Unseen()
        for dataset in self.rows_for(schema):
            yield encode(schema, dataset.X, unseen=unseen)
        unseen.report()


def stream(
    source: str | os.PathLike[str], target: Reference | None = None, **options: Any
) -> Stream:
    """Name a table that is too large to load, so that it is read a piece at a time.

    Pass the result alone to `fit` of `sliq`, `sprint` or `naive_bayes`; to any model's `predict` or
    `predict_proba`; or to `evaluate`. It is understood as `read` would understand it, or is refused
    with the cause. Notices are issued when it is first used.

    Parameters
    ----------
    source : path or pattern
        CSV or other separated text, plain or gzipped, or Parquet. A pattern such as
        "parts/*.parquet" names files with the same columns, which are read in order of name.
    target : column, optional
        The label column. By default the last, or for a trained model its own.
    **options
        Those of `read_dataset`, but for `sheet` and `unlabelled`.

    Examples
    --------
    >>> import pathlib, tempfile, sortal
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name, rows in ("a", "1,no\\n2,no\\n"), ("b", "8,yes\\n9,yes\\n"):
    ...         _ = pathlib.Path(folder, f"{name}.csv").write_text("size,big\\n" + rows)
    ...     parts = sortal.stream(f"{folder}/*.csv", target="big")
    ...     sortal.learner("naive_bayes").fit(parts).predict(parts).tolist()
    ['no', 'no', 'yes', 'yes']
    """
    chosen = Options.of(target=target, **options)
    if chosen.unlabelled:
        raise SortalError("No learner that streams learns from unlabelled rows. Drop unlabelled.")
    return Stream(Paths.of(source), chosen)
