"""The subjects that pull each of many rows hardest towards its answer, as short reasons."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse
from sortal.explanations.trail import Subject, Trail
from sortal.explanations.view import Texts, View

_N_NAMED = 3
_LEAST_SHARE = 0.05
"""Of the hardest pull. A weaker one is not worth naming."""


class Subjects:
    """Numbers the subjects behind the columns of one or more models, as they are met."""

    def __init__(self) -> None:
        self._numbers: dict[Subject, int] = {}

    def numbers(self, trail: Trail, columns: Ints) -> Ints:
        distinct, places = np.unique(columns, return_inverse=True)
        subjects = map(trail.subject, distinct.tolist())
        found = [self._numbers.setdefault(subject, len(self._numbers)) for subject in subjects]
        return np.array(found, np.intp)[places].reshape(columns.shape)

    @property
    def met(self) -> list[Subject]:
        return list(self._numbers)


def by_columns(view: View, rows: Ints, columns: Ints, pulls: Floats) -> Texts:
    """`strongest`, from the pulls of some cells of the model's own columns."""
    subjects = Subjects()
    cells = rows, subjects.numbers(view.trail, columns)
    matrix = sparse.csr_array((pulls, cells), shape=(len(view), len(subjects.met)))
    return strongest(view, subjects.met, matrix)


def strongest(view: View, subjects: Sequence[Subject], pulls: Sparse) -> Texts:
    """Each row's values of its strongest subjects, or "". `pulls` is rows by subjects."""
    texts, least = np.full(len(view), "", object), np.zeros(len(view))
    owners = np.repeat(np.arange(len(view)), np.diff(pulls.indptr))
    owners, columns, amounts = (a[pulls.data > 1e-12] for a in (owners, pulls.indices, pulls.data))
    for rank in range(_N_NAMED):
        if not len(owners):
            break
        most = np.zeros(len(view))
        np.maximum.at(most, owners, amounts)
        best = np.flatnonzero(amounts == most[owners])
        best = best[np.diff(owners[best], prepend=-1) > 0]
        best = best[np.argsort(columns[best], kind="stable")]
        for run in np.split(best, np.flatnonzero(np.diff(columns[best])) + 1):
            rows = owners[run]
            texts[rows] += ", " * (rank > 0) + view.said(subjects[columns[run[0]]], rows)
        least = np.maximum(least, _LEAST_SHARE * most)
        left = amounts >= least[owners]
        left[best] = False
        owners, columns, amounts = owners[left], columns[left], amounts[left]
    return texts


def mainly(texts: Texts, otherwise: str, prefix: str = "mainly ") -> Texts:
    return np.where(texts == "", otherwise, prefix + texts)
