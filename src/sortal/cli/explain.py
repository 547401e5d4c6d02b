"""`sortal explain`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_json, working
from sortal.display import counted
from sortal.errors import SortalError


@click.command("explain", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("model")
@click.argument("data")
@click.option(
    "--row",
    cls=options.Flag,
    type=click.IntRange(1),
    metavar="N",
    help="The row to explain, counted from 1 without the header. Not needed if DATA has only one.",
)
@click.option(
    "--fixed",
    multiple=True,
    metavar="COLUMN",
    help="A column that the change to another answer must leave alone. Repeatable.",
)
@options.cost()
@options.as_json
@options.reading
def command(**flags: Any) -> None:
    """Show why one row gets its answer.

    This is the model's own working: the path through a tree, the rules that fired, the nearest
    rows, or what each value adds. For trees and rules, it ends with the smallest change that would
    give another answer.
    """
    from sortal.cli import inputs
    from sortal.data.encoding import encode
    from sortal.explanations.explanation import explanations, fixed_columns

    with working("Explaining"):
        model = inputs.model_file(flags, flags["cost_column"]).model_
        fixed = fixed_columns(model.schema, flags["fixed"])
        dataset = inputs.rows_for(
            model.schema, flags["data"], flags, cost_column=flags["cost_column"]
        )
        with inputs.about(flags["data"]):
            number = _number(flags["row"], len(dataset.X))
            table = encode(model.schema, dataset.X.iloc[[number - 1]])
        (found,) = explanations(model, table, [number], fixed)
    if flags["as_json"]:
        print_json(found.to_dict())
    else:
        print(f"Row {number:,}. {found}")


def _number(row: int | None, n_rows: int) -> int:
    if not n_rows:
        raise SortalError("It has a header but no rows. Add the row to explain.")
    if (row is None and n_rows > 1) or (row or 1) > n_rows:
        raise SortalError(f"It has {counted(n_rows, 'row')}. Give a --row from 1 to {n_rows}.")
    return row or 1
