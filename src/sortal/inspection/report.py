"""What `inspect` returns, as text and as plain data."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any

from sortal.display import aligned, amount, counted, listing, printable, quoted

_MOST_COLUMNS = 200
_MOST_CLASSES = 30
_LEVELS_WIDTH = 40


@dataclass(frozen=True)
class ColumnSummary:
    """One column. `least` and `greatest` are None unless it has numbers, or dates (as text)."""

    name: str
    kind: str
    gaps: int
    distinct: int
    least: float | str | None
    greatest: float | str | None
    levels: dict[str, int] | None
    """The rows of each level: an ordinal column's in their order, others commonest first."""
    relevance: float | None
    """The share of the classes' entropy that it removes, beyond chance. None for an identifier."""


@dataclass(frozen=True)
class Finding:
    """A warning. `rows` counts from 1, as the file does, and holds the first 100."""

    kind: str
    message: str
    columns: list[str]
    rows: list[int]


@dataclass(frozen=True, repr=False)
class Inspection:
    """A table's columns, classes and faults. Print it, or call `to_dict`."""

    description: str | None
    rows: int
    target: str | None
    classes: dict[str, float]
    """The weight of each class."""
    unlabelled: int
    duplicate_rows: int
    contradictory_rows: int
    columns: list[ColumnSummary]
    aside: list[str]
    notices: list[str]
    warnings: list[Finding]

    def to_dict(self) -> dict[str, Any]:
        """Everything, in JSON's types."""
        return asdict(self)

    def __str__(self) -> str:
        sections = [
            self._overview(),
            self._column_lines(),
            self._class_lines(),
            _bullets("Notices", self.notices),
            _bullets("Warnings", [finding.message for finding in self.warnings])
            or ["No warnings."],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from sortal.report.notebook import inspection_html

        return inspection_html(self)

    def _overview(self) -> list[str]:
        lines = [printable(self.description)] if self.description else []
        lines.append(f"{counted(self.rows, 'row')} and {counted(len(self.columns), 'column')}")
        lines[-1] += f", with the target {quoted(self.target)}." if self.target else "."
        if self.aside:
            lines.append(f"Set aside: {listing(self.aside, most=12)}.")
        tallies = {
            "Rows with no label": self.unlabelled,
            "Rows with the same values and label as an earlier one": self.duplicate_rows,
            "Rows with the same values as one of another label": self.contradictory_rows,
        }
        return lines + [f"{what}: {count:,}." for what, count in tallies.items() if count]

    def _column_lines(self) -> list[str]:
        shown = self.columns
        if len(shown) > _MOST_COLUMNS:
            shown = sorted(shown, key=lambda column: -(column.relevance or 0))[:_MOST_COLUMNS]
        rows = [["column", "kind", "values", "distinct", "gaps", "relevance"]]
        for column in shown:
            relevance = "-" if column.relevance is None else f"{column.relevance:.3f}"
            counts = f"{column.distinct:,}", f"{column.gaps:,}"
            rows.append(
                [printable(column.name), column.kind, values_text(column), *counts, relevance]
            )
        lines = aligned(rows if self.classes else [row[:-1] for row in rows], left=3)
        if hidden := len(self.columns) - len(shown):
            lines.append(f"and {counted(hidden, 'more column')}, none more relevant")
        if self.classes:
            lines += [
                "",
                "Relevance is the share of the doubt about the class that a column removes.",
            ]
        return lines

    def _class_lines(self) -> list[str]:
        if not self.classes:
            return []
        total = sum(self.classes.values())
        ranked = sorted(self.classes.items(), key=lambda item: -item[1])
        rows = [[printable(name), amount(n), f"{n / total:.1%}"] for name, n in ranked]
        lines = aligned([["class", "cases", "share"], *rows[:_MOST_CLASSES]])
        if len(rows) > _MOST_CLASSES:
            lines.append(f"and {counted(len(rows) - _MOST_CLASSES, 'more class', 'more classes')}")
        return lines


def values_text(column: ColumnSummary) -> str:
    if column.levels:
        joint = " < " if column.kind == "ordinal" else ", "
        text = printable(joint.join(list(column.levels)[:_LEVELS_WIDTH]))
        return text if len(text) <= _LEVELS_WIDTH else f"{text[: _LEVELS_WIDTH - 3]}..."
    ends = [column.least, column.greatest][: column.distinct]
    return " to ".join(f"{e:.10g}" if isinstance(e, float) else e for e in ends if e is not None)


def _bullets(heading: str, sentences: list[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(100, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return [heading, *(wrapper.fill(printable(text)) for text in sentences)] if sentences else []
