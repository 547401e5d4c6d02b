"""Levels: which spellings are one value, and in what order they stand."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sortal.data.spelling import spelling_key
from sortal.display import counted, listing, quoted
from sortal.readers.cells import Cells


def merge_spellings(name: str, cells: Cells, notices: list[str], dots: bool = False) -> Cells:
    """Give texts that differ only by case, Unicode form, or as 1 and 1.0 do, their usual spelling.

    With `dots`, a final dot makes no difference either.
    """
    groups: dict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(cells.texts):
        groups[_key(text.removesuffix(".") if dots else text)].append(position)
    texts, merged = list(cells.texts), []
    for group in (group for group in groups.values() if len(group) > 1):
        group.sort(key=lambda position: (-cells.counts[position], len(texts[position])))
        usual, *others = (texts[position] for position in group)
        merged.append(f"{listing(others, most=2)} as {quoted(usual)}")
        for position in group:
            texts[position] = usual
    if merged:
        more = f", and {counted(len(merged) - 3, 'more level')}" if len(merged) > 3 else ""
        notices.append(
            f"Column {quoted(name)} has several spellings. Read {'; '.join(merged[:3])}{more}."
        )
    if apart := [key for key in groups if key != key.lower() and key.lower() in groups]:
        notices.append(
            f"Column {quoted(name)} keeps {quoted(apart[0])} and {quoted(apart[0].lower())} apart, "
            "since case often matters in one-letter codes. Respell them if they are the same."
        )
    return cells.respelled(texts)


def _key(text: str) -> str:
    """Case matters in a code of one letter, and in a genotype such as AA, Aa and aa."""
    key = spelling_key(text)
    is_code = len(key) <= 2 and key.isalpha() and key[0] == key[-1]
    return unicodedata.normalize("NFC", text) if is_code else key


def categorical(cells: Cells, levels: Sequence[str], ordered: bool = False) -> Any:
    """The cells as a categorical with these levels, which include all of their texts."""
    code = {level: position for position, level in enumerate(levels)}
    codes = np.array([code[text] for text in cells.texts], np.min_scalar_type(-len(levels) - 1))
    dtype = pd.CategoricalDtype(pd.Index(list(levels), dtype=str), ordered)
    return pd.Categorical.from_codes(cells.spread(codes, -1), dtype=dtype, validate=False)
