"""Free text as sparse columns, one for each word."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints, Sparse
from sortal.data.schema import Column, Kind, Schema
from sortal.data.table import Table
from sortal.display import counted, quoted
from sortal.models.model import require, require_array
from sortal.models.prepared import Step
from sortal.prepare.layout import rearranged, schema_with

WEIGHTINGS = {
    "counts": "how often it has",
    "presence": "whether it has",
    "tfidf": "its unit-length tf-idf for",
}


@dataclass(frozen=True, eq=False)
class Words(Step, tag="words"):
    """Replaces each text column by its words, after all other columns.

    A word that no training row had is left out, and a missing text has no words.
    """

    vocabularies: tuple[tuple[str, ...], ...]
    """For each text column."""
    weighting: str
    idf: Floats
    """For "tfidf", the factor of each word in all vocabularies; otherwise empty."""

    @classmethod
    def fit(cls, table: Table, weighting: str = "counts") -> Self:
        vocabularies, idf = [], [np.empty(0)]
        for index in table.schema.indices(Kind.TEXT):
            words, counts = table.corpora[index].words
            texts = np.bincount(table.codes(index) + 1, table.weights, counts.shape[0] + 1)[1:]
            having = (counts > 0).T @ texts
            used = np.flatnonzero(having)
            vocabularies.append(tuple(words[word] for word in used.tolist()))
            if weighting == "tfidf":
                idf.append(np.log((1 + texts.sum()) / (1 + having[used])) + 1)
        return cls(table.schema, tuple(vocabularies), weighting, np.concatenate(idf))

    @cached_property
    def _texts(self) -> dict[int, tuple[str, ...]]:
        return dict(zip(self.schema.indices(Kind.TEXT), self.vocabularies, strict=True))

    @cached_property
    def _kept(self) -> list[int]:
        return [index for index in range(len(self.schema.columns)) if index not in self._texts]

    @cached_property
    def _positions(self) -> dict[int, dict[str, int]]:
        return {i: {word: at for at, word in enumerate(words)} for i, words in self._texts.items()}

    @cached_property
    def output(self) -> Schema:
        columns = [self.schema.columns[index] for index in self._kept]
        for index, words in self._texts.items():
            columns += [Column(self.schema.names[index], Kind.WORD, word=word) for word in words]
        return schema_with(self.schema, columns)

    @property
    def origins(self) -> Ints:
        made = [index for index, words in self._texts.items() for _ in words]
        return np.array(self._kept + made, dtype=np.intp)

    def apply(self, table: Table) -> Table:
        blocks, first = [], 0
        for index, words in self._texts.items():
            block = self._counts(table, index)
            if self.weighting == "presence":
                block.data[:] = 1
            elif self.weighting == "tfidf":
                block.data *= self.idf[first + block.indices]
                lengths = np.sqrt(block.power(2).sum(axis=1))
                block.data /= np.repeat(lengths, np.diff(block.indptr))
            blocks.append(block)
            first += len(words)
        return rearranged(table, self.output, self._kept, blocks)

    def _counts(self, table: Table, index: int) -> Sparse:
        """Rows by the words of one vocabulary."""
        words, counts = table.corpora[index].words
        find = self._positions[index].get
        positions = np.array([find(word, -1) for word in words], dtype=np.intp)
        texts = _picker(table.codes(index), counts.shape[0])
        return texts @ counts @ _picker(positions, len(self._texts[index]))

    def describe(self) -> list[str]:
        return [
            f"The text in {quoted(self.schema.names[index])} is read as "
            f"{WEIGHTINGS[self.weighting]} each of {counted(len(words), 'word')}."
            for index, words in self._texts.items()
        ]

    def check(self) -> None:
        n_texts = len(self.schema.indices(Kind.TEXT))
        require(len(self.vocabularies) == n_texts, "vocabularies and texts differ in number")
        require(self.weighting in WEIGHTINGS, "words have an unknown weighting")
        n_factors = sum(map(len, self.vocabularies)) if self.weighting == "tfidf" else 0
        require_array("idf", self.idf, np.float64, n_factors, within=(1e-3, 1e3))


def _picker(positions: Ints, width: int) -> Sparse:
    """A matrix with a 1 in each row at that row's position, if the position is not negative."""
    known = positions >= 0
    ends = np.concatenate([[0], np.cumsum(known)])
    return sparse.csr_array((np.ones(ends[-1]), positions[known], ends), (len(positions), width))
