"""The flags that commands share, and the library's arguments that they stand for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import click

from sortal.display import quoted

Flags: TypeAlias = Mapping[str, Any]
"""A command's values, by the name of the flag."""
_Decorator: TypeAlias = Callable[[Any], Any]

DATA_HELP = (
    "DATA is a file (CSV, Excel, Parquet, JSON Lines, ARFF, C4.5 or svmlight; plain or gzipped), "
    "- for standard input, or an example such as example:iris or example:loans."
)


class Flag(click.Option):
    """An option that help lists under a heading."""

    def __init__(self, *arguments: Any, section: str = "Options", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.section = section

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {}  # Click's notes on ranges are noise beside the help's own words


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _together(*decorators: _Decorator) -> _Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def flag(section: str, name: str, metavar: str | None, text: str, **more: Any) -> _Decorator:
    return click.option(name, cls=Flag, section=section, metavar=metavar, help=text, **more)


def _columns(name: str, text: str) -> _Decorator:
    return flag("Columns", name, "COLUMN", f"{text} Repeatable.", multiple=True)


def _ordinals(_: object, __: object, values: Sequence[str]) -> dict[str, list[str]]:
    orders = {}
    for value in values:
        name, equals, levels = value.partition("=")
        if not (name and equals and levels):
            raise click.BadParameter(f"write it as size=S,M,L, not {quoted(value)}.")
        orders[name] = [level.strip() for level in levels.split(",")]
    return orders


def _threads(_: object, __: object, count: int) -> int:
    if count == 0:
        raise click.BadParameter("give at least 1, or -1 for all cores.")
    return count


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
raw = click.option("--raw", is_flag=True, help="Do not guard CSV cells that look like formulas.")
trace = click.option(
    "--trace", is_flag=True, help="Show the working: each candidate, choice and reason."
)
weight = flag("Columns", "--weight", "COLUMN", "How many cases each row counts as.")
group = flag("Testing", "--group", "COLUMN", "Keep rows that share this value in one fold.")
encoding = flag(
    "File", "--encoding", "NAME", "The text's encoding, such as cp1252.  [default: utf-8]"
)

spelling = _together(
    flag("File", "--header/--no-header", None, "Whether the columns have names.", default=None),
    flag("File", "--separator", "CHAR", "What parts the cells: a character, tab or space."),
    flag("File", "--decimal", "CHAR", "The decimal mark: . or ,"),
    flag("File", "--date-order", "ORDER", "How to read 03/04/25: dmy, mdy or ymd."),
    flag("File", "--missing", "TOKEN", "A spelling of a gap. Repeatable.", multiple=True),
    encoding,
)
reading = _together(
    flag("File", "--format", "NAME", "The file's format, if its contents do not tell."),
    flag("File", "--sheet", "NAME", "The sheet of a workbook."),
    spelling,
)
_SPELLING = ("header", "separator", "decimal", "date_order", "missing", "encoding")

columns = _together(
    flag(
        "Columns", "--target", "COLUMN", "The class: a name, or a position from 1.  [default: last]"
    ),
    weight,
    _columns("--ignore", "Leave it out."),
    _columns("--keep", "Learn from it, though it looks like an identifier."),
    _columns("--nominal", "Take it as unordered levels."),
    _columns("--numeric", "Take it as numbers."),
    _columns("--date", "Take it as dates."),
    _columns("--text", "Take it as free text."),
    flag(
        "Columns",
        "--ordinal",
        "COLUMN=A,B,C",
        "Take it as levels in this order. Repeatable.",
        multiple=True,
        callback=_ordinals,
    ),
)
_ROLES = ("target", "weight", "cost_column", "ignore", "keep")
_KINDS = ("nominal", "numeric", "date", "text", "ordinal")


def positive(*, hidden: bool = False) -> _Decorator:
    text = (
        "The class that pu learns, and that recall and the like are about.  [default: the rarest]"
    )
    return click.option("--positive", metavar="CLASS", help=text, hidden=hidden)


def cost(*, hidden: bool = False) -> _Decorator:
    return _together(
        click.option(
            "--cost",
            type=(str, str, float),
            multiple=True,
            metavar="TRUE PREDICTED COST",
            help="What one kind of mistake costs; the others cost 1. Repeatable.",
            hidden=hidden,
        ),
        click.option(
            "--cost-column",
            metavar="COLUMN",
            help="An amount that multiplies each row's costs.",
            hidden=hidden,
        ),
    )


def seed(*, hidden: bool = False) -> _Decorator:
    text, seeds = "Seeds all that is random.  [default: 0]", click.IntRange(0, 2**32 - 1)
    return flag("Options", "--seed", "N", text, type=seeds, default=0, hidden=hidden)


def jobs(*, hidden: bool = False) -> _Decorator:
    text = "How many cores to use.  [default: all]"
    return flag("Options", "--jobs", "N", text, default=-1, callback=_threads, hidden=hidden)


def training(*, hidden: bool = False) -> _Decorator:
    """All that the commands which read training data share."""
    shared = (option(hidden=hidden) for option in (positive, cost, seed, jobs))
    return _together(*shared, columns, reading)


_SPEC = "Such as cart or 'c45(confidence=0.1)'."
learner = flag("Options", "--learner", "SPEC", f"{_SPEC}  [default: c45]", default="c45")


def learners(default: str) -> _Decorator:
    text = f"{_SPEC} Repeatable.  [default: {default}]"
    return flag("Options", "--learner", "SPEC", text, multiple=True)


def metric(default: str) -> _Decorator:
    text = (
        "accuracy, error, balanced_accuracy, g_mean, kappa, matthews_corrcoef, precision, recall, "
        "specificity, f1, f2, f0.5 (or any beta), f1_macro, roc_auc, average_precision, ks, "
        f"log_loss, brier_score, pu_score or cost.  [default: {default}; cost if there are costs]"
    )
    return click.option("--metric", metavar="NAME", help=text)


testing = _together(
    flag("Testing", "--folds", "K", "Stratified folds.  [default: 10; 5 with --time]", type=int),
    flag("Testing", "--repeats", "N", "Repeat the folds or holdout, newly shuffled.", type=int),
    flag("Testing", "--holdout", "SHARE", "Test on a share of the rows, such as 0.3.", type=float),
    flag("Testing", "--leave-one-out", None, "Test on each row or group in turn.", is_flag=True),
    flag("Testing", "--test", "FILE", "Train on all of DATA, and test on this file."),
    group,
    flag("Testing", "--time", "COLUMN", "Train on the past, and test on what follows."),
)
bootstrap = flag(
    "Testing",
    "--bootstrap",
    "[N]",
    "Use the .632 bootstrap, with N samples.  [default: 50]",
    type=int,
    is_flag=False,
    flag_value=50,
)


def file_options(flags: Flags) -> dict[str, Any]:
    return _given(flags, ("format", "sheet", *_SPELLING))


def column_options(flags: Flags) -> dict[str, Any]:
    return _given(flags, _ROLES + _KINDS)


def costs(flags: Flags) -> dict[tuple[Any, Any], float]:
    return {(true, predicted): amount for true, predicted, amount in flags["cost"]}


def _given(flags: Flags, names: Sequence[str]) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags.get(name) not in (None, (), {})}
