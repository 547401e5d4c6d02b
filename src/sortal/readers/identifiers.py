"""Recognising a column that names rows and says nothing about them."""

import re
from statistics import median

import numpy as np

from sortal.arrays import Floats
from sortal.readers.cells import Cells, Digest

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_ID = re.compile(
    r"u?id|uuid|guid|identifier|ssn|(row|user|cust|customer|client|patient|order|account|member"
    r"|employee|emp|student|product|item|case|record|subject|sample|person|passenger|loan)id"
)
# Words that often end an identifier's name, but other names too.
_HINT = re.compile(
    r"#|code|email|idx|index|key|(sur|user|row)?names?|no|nr|num|number|phone|ref|reference|row"
    r"|serial|unnamed|url"
)
_FEWEST_ROWS = 20


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [""]


def says_id(name: str) -> bool:
    """Whether a name is like `id`, `customerID` or `id_number`, and not like `paid`."""
    words = _words(name)
    return any(_ID.fullmatch(word) for word in (words[0], words[-1]))


def _hints_id(name: str) -> bool:
    return _HINT.fullmatch(_words(name)[-1]) is not None


def texts_identify(name: str, cells: Cells) -> bool:
    """The plainer the name, the less the values have to show."""
    n_distinct, n_known = cells.n_distinct, int(cells.counts.sum())
    if says_id(name):
        return _mostly_distinct(n_distinct, n_known)
    if _hints_id(name):
        return n_known >= 5 and n_distinct >= 0.9 * n_known
    return n_known >= _FEWEST_ROWS and n_distinct >= 0.98 * n_known


def are_phrases(name: str, cells: Cells) -> bool:
    """Whether texts that differ from row to row have words to learn from, as titles have."""
    n_words = median(len(text.split()) for text in cells.texts[:500])
    return not says_id(name) and n_words >= (6 if _hints_id(name) else 3)


def may_identify(name: str) -> bool:
    """Whether numbers under this name could be identifiers."""
    return not name or says_id(name) or _hints_id(name)


def numbers_identify(name: str, values: Floats, digest: Digest | None = None) -> bool:
    """Distinct numbers may be measurements, so their name must agree.

    The name is empty for a first column that has none, such as the index that pandas writes.
    """
    if not may_identify(name):
        return False
    known = values[~np.isnan(values)]
    n_known = len(known) if digest is None else int(digest.times[~np.isnan(values)].sum())
    if n_known < 3 or (np.rint(known) != known).any():
        return False
    distinct = np.unique(known)
    n_distinct = len(distinct) + (0 if digest is None else digest.n_unlisted)
    if says_id(name):
        return _mostly_distinct(n_distinct, n_known)
    if n_distinct < n_known:
        return False
    words = _words(name)
    is_many = n_known >= _FEWEST_ROWS
    counts_rows = distinct[0] in (0, 1) and distinct[-1] <= n_known
    is_measure = not name or (len(words) > 1 and words[-1] == "index")  # as a price index is
    return bool(counts_rows or (is_many and not is_measure) or words == ["unnamed"])


def _mostly_distinct(n_distinct: int, n_known: int) -> bool:
    return n_known >= 3 and n_distinct >= (0.5 if n_known >= 2 * _FEWEST_ROWS else 0.9) * n_known
