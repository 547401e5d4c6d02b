"""Free text: how it is recognised, and how it is cut into words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from scipy import sparse

from sortal.arrays import Sparse

TEXT_COLUMNS = "sortal.text"
"""The key in a pandas frame's `attrs` that lists the columns known to be free text."""

_WORD = re.compile(r"\w+")


def looks_like_text(distinct: Sequence[str], n_rows: int) -> bool:
    """Whether a column's distinct values are sentences, and too many to be levels."""
    if len(distinct) < max(10, n_rows / 4):
        return False
    sample = distinct[:: len(distinct) // 500 + 1]
    return median(len(text.split()) for text in sample) >= 5


@dataclass(frozen=True, eq=False)
class Corpus:
    """The distinct texts of a column. They are cut into words once, for all folds."""

    texts: Sequence[str]

    @cached_property
    def words(self) -> tuple[list[str], Sparse]:
        """Every word, sorted, and how often each text has each.

        A word is a run of letters and digits, in lower case. Saved models rely on this rule.
        """
        from sklearn.feature_extraction.text import CountVectorizer  # slow to import

        if not any(map(_WORD.search, self.texts)):
            return [], sparse.csr_array((len(self.texts), 0))
        vectorizer = CountVectorizer(token_pattern=_WORD.pattern, dtype=np.float64)
        counts = vectorizer.fit_transform(self.texts)
        return vectorizer.get_feature_names_out().tolist(), sparse.csr_array(counts)
