"""`sortal train`."""

from typing import Any

import click

from sortal.cli import clusters, options
from sortal.cli.console import print_json, say_saved, working
from sortal.cli.destinations import check_destinations
from sortal.cli.show import model_record, model_text
from sortal.display import counted, quoted


def _size(_: object, __: object, text: str | None) -> str | None:
    if text is None:
        return None
    from sortal.parameters import byte_count

    if not byte_count(text) or not any(map(str.isalpha, text)):
        raise click.BadParameter(f"write it with a unit, as 1GB or 500MB, not {quoted(text)}.")
    return text


@click.command("train", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("data")
@options.learner
@click.option("-o", "--output", "--save", metavar="MODEL", help="Save the model.")
@options.trace
@click.option(
    "--memory",
    metavar="SIZE",
    callback=_size,
    help="Such as 1GB: what sliq and sprint may hold, and the most that others may load.",
)
@click.option("--scratch", metavar="DIR", help="Where sliq and sprint keep their lists.")
@clusters.flag
@options.as_json
@options.training()
def command(**flags: Any) -> None:
    """Fit one learner on all rows, and print the model.

    sliq, sprint and naive_bayes stream a large CSV or Parquet file, or a quoted pattern of files.
    """
    check_destinations([flags["output"]], [flags["data"]])
    from sortal.catalog import build
    from sortal.cli import fitting
    from sortal.errors import notice
    from sortal.storage import save

    learner = build(flags["learner"], flags["seed"])
    trace: list[str] = []
    with working("Training"), clusters.joined(flags):
        learner, evaluations = fitting.trained(
            learner, flags, trace.append if flags["trace"] else None
        )
    if flags["trace"] and not trace:
        notice("This learner has no working to show beyond its model.")
    try:
        if flags["as_json"]:
            scores = {name: evaluation.to_dict() for name, evaluation in evaluations.items()}
            more = {"test": None, **scores, "trace": trace if flags["trace"] else None}
            print_json(model_record(learner) | {"rows": scores["training"]["rows"], **more})
        else:
            scores_text = "\n".join(
                _scores(*item, flags["positive"]) for item in evaluations.items()
            )
            print(*filter(None, ["\n".join(trace), model_text(learner), scores_text]), sep="\n\n")
    finally:  # a reader that has closed the pipe still wants the file
        if path := flags["output"]:
            save(learner, path)
            say_saved("the model", path)


def _scores(name: str, evaluation: Any, positive: str | None) -> str:
    record = evaluation.to_dict()
    parts = [f"accuracy {record['accuracy']:.1%}"]
    if positive is not None:
        row = record["by_class"][record["classes"].index(record["positive"])]
        parts += [f"precision {row['precision']:.3f}"]
        parts += [f"recall {row['recall']:.3f} for {quoted(record['positive'])}"]
    if record["cost"] is not None:
        parts.append(f"cost per row {record['cost']:,.3f}")
    line = f"On the {counted(record['rows'], f'{name} row')}: {', '.join(parts)}."
    return line + " Expect less on new rows; `sortal compare` estimates it." * (name == "training")
