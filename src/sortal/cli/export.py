"""`sortal export`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from sortal.cli import options
from sortal.cli.console import print_json, say, say_saved, working
from sortal.cli.destinations import check_destinations
from sortal.display import printable
from sortal.errors import SortalError
from sortal.files import replacing

if TYPE_CHECKING:
    from sortal.exporters.entry import Export


@click.command("export", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("model")
@click.option(
    "--to",
    type=click.Choice(["sql", "pmml", "python", "dot"], case_sensitive=False),
    required=True,
    help="What to write.",
)
@click.option("-o", "--output", metavar="FILE", help="Write it here, not to standard output.")
@click.option("--verify", metavar="DATA", help="First run it, and compare each row with predict.")
@options.cost()
@options.as_json
@options.flag("SQL", "--dialect", "NAME", "sqlite, duckdb or postgresql.  [default: sqlite]")
@options.flag("SQL", "--table", "NAME", "The table or view to read.  [default: data]")
@options.flag(
    "SQL",
    "--keep",
    "COLUMN",
    "Copy a column of the table, such as an ID. Repeatable.",
    multiple=True,
)
@options.flag(
    "SQL", "--connection", "URL", "The PostgreSQL server to verify on, in a temporary table."
)
@options.reading
def command(**flags: Any) -> None:
    """Write a model as SQL, PMML, Python or a drawing.

    The export needs no Sortal, and gives predict's class and probabilities. It takes typed values,
    with levels spelled as in training. What cannot be written exactly is refused.
    """
    if flags["connection"] is not None and flags["verify"] is None:
        raise click.UsageError("--connection is for --verify DATA.")
    path = None if flags["output"] == "-" else flags["output"]
    check_destinations([path], [flags["model"], flags["verify"]])
    from sortal.cli import inputs
    from sortal.exporters.entry import Export

    with working("Exporting"):
        model = inputs.model_file(flags, flags["cost_column"]).model_
        given = ("to", "table", "dialect", "keep", "connection", "cost_column")
        export = Export(model, **{name: flags[name] for name in given})
        record = None if flags["verify"] is None else _verified(export, flags)
        text = export.text
    if path:
        with replacing(path) as stream:
            stream.write(text.encode())
        say_saved("the model", path)
    if flags["as_json"]:
        print_json({"to": export.to, "text": text, "verified": record})
    elif not path and sys.stdout.isatty():
        print("\n".join(map(printable, text.split("\n"))), end="")
    elif not path:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def _verified(export: "Export", flags: options.Flags) -> dict[str, Any]:
    from sortal.cli import inputs

    export.require_verifiable()
    export.text  # noqa: B018 (a refusal comes before the rows are read)
    dataset = inputs.rows_for(export.model.schema, flags["verify"], flags)
    with inputs.about(flags["verify"]):
        result = export.verify(dataset.X)
        if len(result.differing):
            for line in result.differences(dataset.row_numbers):
                say("Differs", line)
            raise SortalError(f"{result.summary()} Nothing was written.")
    say("Verified", result.summary())
    error = float(result.errors.max())
    return {"engine": result.given.engine, "rows": len(result.errors), "largest_difference": error}
