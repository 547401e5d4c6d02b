"""What a user can say about a file. Each option has a command-line flag of the same name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from sortal.data.spelling import spelled
from sortal.display import quoted
from sortal.errors import SortalError, suggestion

Reference: TypeAlias = str | int
"""A column or a sheet: its name, or its position from 1."""

_LISTS = ("ignore", "nominal", "numeric", "text", "date", "keep", "aside", "missing")
_CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
    "format": ("csv", "excel", "parquet", "jsonl", "arff", "c45", "svmlight"),
}
_SYNONYMS = {
    "format": {
        "tsv": "csv",
        "xlsx": "excel",
        "json": "jsonl",
        "keel": "arff",
        "libsvm": "svmlight",
    },
    "separator": {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"},
}


@dataclass(frozen=True)
class Options:
    # How the file is written.
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: Reference | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    # What its columns are.
    target: Reference | None = None
    weight: Reference | None = None
    cost_column: Reference | None = None
    ignore: tuple[Reference, ...] = ()
    aside: tuple[Reference, ...] = ()
    keep: tuple[Reference, ...] = ()
    nominal: tuple[Reference, ...] = ()
    numeric: tuple[Reference, ...] = ()
    text: tuple[Reference, ...] = ()
    date: tuple[Reference, ...] = ()
    ordinal: Mapping[Reference, Sequence[str]] = field(default_factory=dict)
    unlabelled: bool = False

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """Check a user's keywords. None leaves an option unset, and one value is a list of one."""
        known = [option.name for option in fields(cls)]
        for name in given.keys() - known:
            raise SortalError(
                f"There is no reading option {quoted(name)}. {suggestion(name, known)}"
            )
        return cls(**{name: _checked(name, v) for name, v in given.items() if v is not None})


def _checked(name: str, value: Any) -> Any:
    if name in _LISTS:
        values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(spelled(v).strip() for v in values) if name == "missing" else tuple(values)
    if name == "encoding":
        return str(value)
    if name == "ordinal":
        are_lists = isinstance(value, Mapping) and all(
            isinstance(levels, Iterable) for levels in value.values()
        )
        if not are_lists:
            raise SortalError("ordinal maps columns to their levels, as in {'size': ['S', 'M']}.")
        return {column: _levels(levels) for column, levels in value.items()}
    if name == "header" and not isinstance(value, bool):
        raise SortalError("header must be True, False or None. Title lines are found unaided.")
    if name in _SYNONYMS:
        value = _SYNONYMS[name].get(str(value).lower(), value)
    if name in _CHOICES and (value := str(value).lower()) not in _CHOICES[name]:
        flag = "--" + name.replace("_", "-")
        raise SortalError(f"{flag} cannot be {quoted(value)}. {suggestion(value, _CHOICES[name])}")
    if name == "separator" and (not isinstance(value, str) or len(value) != 1 or value in '"\r\n'):
        raise SortalError(
            f"--separator takes one character, 'tab' or 'space', not {quoted(value)}."
        )
    return value


def _levels(levels: Iterable[object]) -> list[str]:
    values = levels.split(",") if isinstance(levels, str) else levels
    return [spelled(level).strip() for level in values]


@dataclass(frozen=True)
class Expected:
    """What the caller already knows of a file's columns."""

    names: tuple[str, ...] = ()
    """Names that its header probably has."""
    by_model: bool = False
    """Whether a model says what the columns are, so that empty rows and columns count."""
    numbers: frozenset[str] = frozenset()
    """A model's columns whose own spelling of numbers may be forgotten."""
    only_column: bool = False
    """Whether a single column would be enough."""
    separator: str | None = None
    headerless: bool = False
    """Whether the training file had no header, so that this one probably has none."""

    @classmethod
    def in_training(cls, options: Options) -> "Expected":
        return cls((options.target,) if isinstance(options.target, str) else ())
