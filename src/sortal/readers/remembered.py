"""What a model remembers of its training file, in `Schema.reading`, to read others like it.

Saved models hold these pairs, so a key never changes its meaning.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Remembered:
    conventions: Mapping[str, str] = field(default_factory=dict)
    """The file's `separator`, `decimal` and `date_order`, where it showed them."""
    missing: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """All of the file's columns in order, for matching a file that has no header."""
    lenient: tuple[str, ...] = ()
    """The columns in which the user had stray cells read as gaps."""
    percent: tuple[str, ...] = ()
    """The columns whose numbers bore a percent sign."""
    units: tuple[str, ...] = ()
    """Each other currency or unit, then a space, then the column whose numbers bore it."""

    @cached_property
    def unit_of(self) -> dict[str, str]:
        return {name: unit for unit, _, name in (entry.partition(" ") for entry in self.units)}

    def pairs(self) -> list[tuple[str, str]]:
        lists = [(key, value) for key, name in _LISTS.items() for value in getattr(self, name)]
        return [*self.conventions.items(), *lists]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Remembered":
        pairs = list(pairs)
        lists = {name: tuple(v for k, v in pairs if k == key) for key, name in _LISTS.items()}
        return cls({key: value for key, value in pairs if key not in _LISTS}, **lists)


_LISTS = {
    "missing": "missing",
    "column": "columns",
    "lenient": "lenient",
    "percent": "percent",
    "unit": "units",
}
