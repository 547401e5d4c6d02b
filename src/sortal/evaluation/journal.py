"""Finished fits, kept on disk so that a comparison that was interrupted can go on."""

import os
import time
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

from sortal import __version__
from sortal.base import Learner
from sortal.catalog import catalogue_name, spec_of
from sortal.data.table import Table
from sortal.display import printable
from sortal.errors import SortalError, notice
from sortal.evaluation.study import Study
from sortal.evaluation.trials import Trial, Whole
from sortal.files import replacing
from sortal.metrics.predictions import Predictions
from sortal.storage import load, save

_ARRAYS = [field.name for field in fields(Predictions)]


class Journal:
    """A folder of results, each named by a digest of all that it depends on.

    With `patience`, nothing is written for that many seconds, so that a short run leaves no trace;
    and nor is a model that was quicker to fit than a fifth of that.
    """

    def __init__(self, folder: str | os.PathLike[str], patience: float = 0) -> None:
        self.folder = Path(folder).expanduser()
        self.keys: set[str] = set()
        """Of the results that were written or read."""
        self._patience = patience
        self._start = time.monotonic() + patience
        self._waiting: list[tuple[str, Trial | Whole]] = []

    def recall(self, key: str) -> Trial | Whole | None:
        """A result that is absent or damaged is None, and so is computed again."""
        arrays, model = self._paths(key)
        try:
            with np.load(arrays, allow_pickle=False) as stored:
                found = {name: stored[name] for name in stored.files}
            answers = None
            if "rows" in found:
                answers = Predictions(**{name: found[name] for name in _ARRAYS if name in found})
            result: Trial | Whole
            if "size" in found and answers is not None:
                counts = int(found["train_rows"]), int(found["size"])
                result = Trial(answers, None, *counts, *found["seconds"].tolist())
            else:
                result = Whole(load(model), answers, *found["seconds"].tolist())
        except (OSError, ValueError, EOFError, KeyError, TypeError, BadZipFile, SortalError):
            return None
        self.keys.add(key)
        return result

    def keep(self, key: str, result: Trial | Whole) -> None:
        if isinstance(result, Whole) and result.seconds < self._patience / 5:
            return
        self._waiting.append((key, result))
        if time.monotonic() < self._start:
            return
        due, self._waiting = self._waiting, []
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            for entry in due:
                self._write(*entry)
        except (OSError, SortalError):
            self._start = float("inf")
            notice(
                f"Cannot keep finished fits in {printable(self.folder)}, so this comparison could "
                "not be resumed. Name another folder as the checkpoint."
            )

    def _write(self, key: str, result: Trial | Whole) -> None:
        arrays, model = self._paths(key)
        self.keys.add(key)
        stored: dict[str, Any] = {"seconds": [result.seconds, result.predict_seconds]}
        if isinstance(result, Trial):
            answers: Predictions | None = result.held_out
            stored |= {"train_rows": result.train_rows, "size": result.size}
        else:
            answers = result.answers
            save(result.fitted, model)
        stored |= {n: v for n in _ARRAYS if (v := getattr(answers, n, None)) is not None}
        with replacing(arrays) as stream:
            np.savez(stream, **stored)

    def discard(self, older_than: float) -> None:
        """Remove the results that were written or read, and any of more than this many seconds."""
        for path in self.folder.glob("fit-*"):
            with suppress(OSError):
                is_old = time.time() - path.stat().st_mtime > older_than
                if is_old or path.stem.removeprefix("fit-") in self.keys:
                    path.unlink()

    def _paths(self, key: str) -> tuple[Path, Path]:
        return self.folder / f"fit-{key}.npz", self.folder / f"fit-{key}.sortal"


def journal_at(checkpoint: Any) -> Journal | None:
    if checkpoint is None or isinstance(checkpoint, Journal):
        return checkpoint
    if not isinstance(checkpoint, str | os.PathLike):
        raise SortalError("checkpoint must be the path of a folder, or None.")
    return Journal(checkpoint)


def split_digests(study: Study) -> dict[int | None, str]:
    """What a fit depends on besides its learner: for each fold, and under None for all rows."""
    test = study.test
    shared = joblib.hash(
        [
            __version__,
            _contents(study.table),
            test and [_contents(test.table), test.rows, test.truth, test.classes, test.amounts],
            study.mislabelled and study.mislabelled.labels,
            study.supervision and astuple(study.supervision),
            [repr(study.costs), study.cost_column, study.amounts, study.metric.name == "cost"],
            [study.seed, study.times, study.plan.units, study.plan.is_bootstrap],
        ]
    )
    digests: dict[int | None, str] = {None: shared}
    for fold in range(study.n_splits):
        digests[fold] = joblib.hash([shared, fold, test is None and study.plan.splits[fold]()])
    return digests


def learner_digest(learner: Learner) -> str | None:
    """None for a classifier from outside the catalogue, whose code may have changed."""
    parts = [learner, *(value for value in learner.get_params().values() if hasattr(value, "fit"))]
    is_drawn = any(isinstance(v, np.random.RandomState) for v in learner.get_params().values())
    if is_drawn or any(catalogue_name(part) is None for part in parts):
        return None
    return str(joblib.hash(spec_of(learner, defaults=True)))


def _contents(table: Table) -> list[Any]:
    texts = {index: list(corpus.texts) for index, corpus in table.corpora.items()}
    return [repr(table.schema), *table.cells, texts, table.labels, table.weights, table.positions]
