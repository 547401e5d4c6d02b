"""`sortal predict`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import say_saved, working
from sortal.cli.destinations import check_destinations
from sortal.display import counted, printable
from sortal.errors import SortalError


@click.command("predict", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("model")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Write it here, not to standard output.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Copy a column of DATA, such as an ID. Repeatable.",
)
@click.option(
    "--uncertain",
    cls=options.Flag,
    type=click.IntRange(1),
    metavar="N",
    help="List only the N unlabelled rows most worth labelling next, with their numbers.",
)
@click.option("--reason", is_flag=True, help="Add a short reason for each answer.")
@click.option("--score", is_flag=True, help="Add a scorecard's total of points.")
@options.cost()
@options.raw
@options.as_json
@options.reading
def command(**flags: Any) -> None:
    """Write each row's class and probabilities as CSV.

    Columns are matched by name, and rows keep their order. A level that training never saw is
    treated as a gap. With --cost-column, each answer's expected cost is written too.
    """
    path = None if flags["output"] == "-" else flags["output"]
    check_destinations([path], [flags["model"], flags["data"]])
    from sortal.cli import inputs, large
    from sortal.cli.answers import Answers, print_records
    from sortal.cli.spreadsheet import write_csv
    from sortal.models.scorecard import Scorecard

    with working("Predicting"):
        model = inputs.model_file(flags).model_
        if flags["score"] and not isinstance(model.core, Scorecard):
            raise SortalError(
                f"--score needs a scorecard, and {printable(flags['model'])} is another kind "
                "of model. Rank its rows by their probabilities."
            )
        wanted = {name: flags[name] for name in ("keep", "cost_column")}
        wanted["unlabelled"] = bool(flags["uncertain"])
        rows = large.rows_for(model.schema, flags, **wanted)
        with inputs.about(flags["data"]):
            answers = Answers(model, rows, flags["reason"], flags["uncertain"], flags["score"])
    if path or not flags["as_json"]:
        with working("Predicting", quiet=path is None or not answers.are_streamed):
            write_csv(answers, path, raw=flags["raw"])
    if path:
        say_saved(counted(answers.n_rows, "prediction"), path)
    if flags["as_json"]:
        print_records(answers, model.schema.class_names)
