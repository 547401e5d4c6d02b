"""Distinct names for variables and states, and plain ones for other programs."""

import re
from collections.abc import Iterable, Sequence

_KEYWORD = re.compile("network|variable|probability|property|type|discrete|default|table", re.I)
_SIGNS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that repeats an earlier one."""
    taken: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            taken[name] += 1
            candidate = f"{name}_{taken[name]}"
        taken[candidate] = 1
    return list(taken)


def identifiers(texts: Sequence[str]) -> list[str]:
    """Distinct identifiers, as like the texts as they can be."""
    words = []
    for text in texts:
        spoken = re.sub(r"[<>]=?", lambda sign: f" {_SIGNS[sign[0]]} ", text)
        word = re.sub(r"[^A-Za-z0-9_.-]+", "_", spoken).strip("_")
        is_plain = word[:1].isalpha() and not _KEYWORD.fullmatch(word)
        words.append(word if is_plain else f"_{word}")
    return distinct_names(words)
