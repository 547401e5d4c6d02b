"""Keeping a wide table's notices few enough to read."""

import re
from collections import defaultdict
from collections.abc import Iterable

from sortal.display import counted

_MOST_ALIKE = 5
_ABOUT_A_COLUMN = re.compile(r"Column '.*?'(?=[ :])(.*)")


def condensed(notices: Iterable[str]) -> tuple[str, ...]:
    """Of notices that differ only in their columns and values, the first few and a count."""
    kept: list[str] = []
    places: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for text in dict.fromkeys(notices):  # a feature that is the cost column too is read twice
        if match := _ABOUT_A_COLUMN.match(text):
            words = re.findall(r"[a-z]+", re.sub(r"'.*?'", "", match[1]))
            alike = places[tuple(words[:4])]
            alike.append(len(kept))
            if len(alike) > _MOST_ALIKE:
                continue
        kept.append(text)
    for alike in places.values():
        if (more := len(alike) - _MOST_ALIKE) > 0:
            kept[alike[_MOST_ALIKE - 1]] += f" The like holds for {counted(more, 'more column')}."
    return tuple(kept)
