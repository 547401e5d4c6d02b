"""`sortal curve`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_result, working
from sortal.errors import SortalError


@click.command("curve", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("data")
@options.learner
@click.option(
    "--vary",
    default="rows",
    metavar="PARAM",
    help="A parameter, or rows for the size of the training set.  [default: rows]",
)
@click.option("--values", metavar="A,B,C", help="What to try.  [default: a usual range]")
@options.metric("error")
@options.as_json
@options.testing
@options.training()
def command(**flags: Any) -> None:
    """Show where a learner underfits and overfits.

    Tabulates training and held-out error against a parameter, or against the number of training
    rows. Values may also follow the name, as in --vary max_depth=1,2,4,8.
    """
    from sortal.catalog import parse_values
    from sortal.cli import inputs
    from sortal.evaluation import curve

    vary, _, listed = flags["vary"].partition("=")
    if listed and flags["values"]:
        raise click.UsageError("Give the values after --vary or after --values, not both.")
    text = listed or flags["values"]
    try:
        values = parse_values(text, flags["seed"]) if text else None
    except SortalError as error:
        raise click.UsageError(str(error)) from None
    with working("Fitting") as progress:
        dataset = inputs.training_data(flags)
        shared = inputs.study_arguments(dataset, inputs.test_data(dataset, flags), flags)
        result = curve(
            dataset.X,
            dataset.y,
            flags["learner"],
            vary.strip(),
            values,
            progress=progress,
            **shared,
        )
    print_result(result, flags["as_json"])
