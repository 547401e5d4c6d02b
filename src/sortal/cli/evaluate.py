"""`sortal evaluate`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_result, working


@click.command("evaluate", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("model")
@click.argument("data")
@options.flag(
    "Columns",
    "--target",
    "COLUMN",
    "The class: a name, or a position from 1.  [default: the model's]",
)
@options.weight
@click.option("--by", metavar="COLUMN", help="Also measure each group of rows that share a value.")
@options.positive()
@options.cost()
@options.as_json
@options.reading
def command(**flags: Any) -> None:
    """Measure a saved model on labelled rows.

    Prints the confusion matrix, accuracy with its interval, kappa, and each class's precision,
    recall and F1. Use rows that the model was not trained on.
    """
    from sortal.cli import inputs, large
    from sortal.evaluation import evaluate
    from sortal.evaluation.assessment import Evaluation
    from sortal.evaluation.costs import cost_column_of
    from sortal.evaluation.streamed import rows_evidence
    from sortal.readers import Dataset

    with working("Evaluating"):
        classifier = inputs.model_file(flags)
        model, by, positive = classifier.model_, flags["by"], flags["positive"]
        wanted = {"labelled": True, "target": flags["target"], "weight": flags["weight"]}
        wanted |= {"aside": by, "cost_column": flags["cost_column"] or cost_column_of(model)}
        if positive is not None:
            model.schema.class_code(positive)  # a misspelling is found before a large file is read
        rows = large.rows_for(model.schema, flags, **wanted)
        with inputs.about(flags["data"]):
            if isinstance(rows, Dataset):
                evaluation = evaluate(
                    classifier,
                    rows.X,
                    rows.y,
                    sample_weight=rows.weights,
                    positive=positive,
                    cost_column=rows.amounts,
                    by=None if by is None else rows.aside.iloc[:, 0],
                )
            else:
                evaluation = Evaluation(model, rows_evidence(model, rows, by), positive)
    print_result(evaluation, flags["as_json"])
