"""The exported statement."""

import re
from collections.abc import Sequence

from sortal import __version__
from sortal.data.schema import Column
from sortal.display import quoted
from sortal.errors import SortalError, notice
from sortal.exporters.expressions import Call, Expr, Input, Variable, case
from sortal.exporters.printing import indented
from sortal.exporters.program import Lowered, Names
from sortal.exporters.sql.dialects import Dialect
from sortal.exporters.sql.printer import SOURCE, SQLPrinter
from sortal.exporters.sql.stages import Stages, staged

MOST_STAGES = 900
"""DuckDB and SQLite nest to a depth of 1,000."""
_MOST_STARRED = 200
"""Up to this many variables, each stage hands on all its columns."""
_TABLE_PART = re.compile(r'"((?:[^"]|"")+)"|([^.]+)')

_HEAD = """\
-- A classifier, written by Sortal {version} for {dialect.title}.
-- It takes typed values: numbers, dates ({dialect.dates}), and levels spelled
-- exactly as in training. NULL is a gap, and any other spelling is an unseen level."""


def write(lowered: Lowered, dialect: Dialect, table: str, keep: Sequence[str] = ()) -> str:
    for variable in lowered.variables:
        if isinstance(variable.value, Call):
            raise SortalError(f"SQL cannot {variable.value.purpose}. Export to Python instead.")
    answers: dict[str, Expr] = {"prediction": lowered.prediction}
    pairs = zip(lowered.schema.class_names, lowered.probabilities, strict=True)
    answers |= {f"p_{name}": share for name, share in pairs}
    if lowered.expected_cost is not None:
        answers["expected_cost"] = lowered.expected_cost
    kept = _kept(keep, list(answers), dialect)
    results, variables = {**kept, **answers}, [*kept.values(), *lowered.variables]
    dialect.require_distinct((column.name for column in lowered.columns), lowered.schema.names)
    stages = staged(variables, list(results.values()), dialect.most_columns)
    _require_room(stages, len(results), dialect)

    free, parts = Names(["true", "false"]), _table_parts(table)
    names = {each: _name(each, free) for each in variables}
    printer, source = SQLPrinter(names, dialect), ".".join(map(dialect.identifier, parts))
    blocks = []
    if variables:
        prefix = "stage" if parts[-1].lower().startswith("step_") else "step"
        source, is_stored = f"{source} AS {SOURCE}", stages.count > dialect.most_streamed
        for number, columns in enumerate(_stage_columns(stages, printer), 1):
            body = _select(columns, source + ("" if is_stored else dialect.fence))
            source = f"{prefix}_{number}"
            opening = f"{source} AS {'MATERIALIZED ' * is_stored}("
            blocks.append("\n".join([opening, *indented(body), ")"]))
    last = [_column(printer, value, dialect.identifier(name)) for name, value in results.items()]
    dialect.check_results(list(results))
    head = _HEAD.format(version=__version__, dialect=dialect)
    common = ["WITH " + ",\n".join(blocks)] if blocks else []
    return "\n".join([head, *common, *_select(last, source)]) + "\n"


def _kept(keep: Sequence[str], taken: list[str], dialect: Dialect) -> dict[str, Variable]:
    """By the name that each is given, as `sortal predict` gives it."""
    kept, folded = dict[str, Variable](), set(map(dialect.folded, taken))
    for name in dict.fromkeys(keep):
        free = name
        while dialect.folded(free) in folded:
            free = f"input_{free}"
        if free != name:
            notice(f"Column {quoted(name)} is written as {quoted(free)}, since its name is taken.")
        folded.add(dialect.folded(free))
        kept[free] = Variable(f"kept_{len(kept) + 1}", Input(Column(name), raw=True))
    return kept


def _require_room(stages: Stages, n_results: int, dialect: Dialect) -> None:
    if (width := max(stages.width, n_results)) > dialect.most_columns:
        need = f"{width:,} columns at once, and the limit is {dialect.most_columns:,}"
    elif stages.count > MOST_STAGES:
        need = f"{stages.count:,} stages, and the limit is {MOST_STAGES:,}"
    else:
        return
    raise SortalError(
        f"This model is too large for {dialect.title}: it needs {need}. "
        "Train a smaller one, or export to Python."
    )


def _table_parts(table: str) -> list[str]:
    """Dots part a schema from its table, except within double quotes."""
    parts = [plain or inner.replace('""', '"') for inner, plain in _TABLE_PART.findall(table)]
    return parts or [""]


def _name(variable: Variable, free: Names) -> str:
    name = free.new(variable.name)
    # A keyword may be one word, or anything that a user calls a column.
    return name if "_" in name and not isinstance(variable.value, Input) else f'"{name}"'


def _stage_columns(stages: Stages, printer: SQLPrinter) -> list[list[list[str]]]:
    made: list[list[Variable]] = [[] for _ in range(stages.count)]
    for variable in stages.variables:
        made[stages.made[variable]].append(variable)
    everything, carried = [], list[Variable]()
    for stage, new in enumerate(made):
        carried = [each for each in carried if stages.last_read[each] > stage]
        if stage and len(stages.variables) <= _MOST_STARRED:
            columns = [["*"]]
        else:
            starts = range(0, len(carried), 8)
            columns = [[", ".join(map(printer.text, carried[at : at + 8]))] for at in starts]
        for each in new:
            value = each.value
            if each.only_if is not None:
                value = case([(~each.only_if, 0.0)], value)
            columns.append(_column(printer, value, printer.text(each)))
        everything.append(columns)
        carried += new
    return everything


def _column(printer: SQLPrinter, value: Expr, name: str) -> list[str]:
    *lines, last = printer.lines(value)
    return [*lines, f"{last} AS {name}"]


def _select(columns: list[list[str]], source: str) -> list[str]:
    lines = ["SELECT"]
    for column in columns:
        lines += indented(column)
        lines[-1] += ","
    lines[-1] = lines[-1].removesuffix(",")
    return [*lines, f"FROM {source}"]
