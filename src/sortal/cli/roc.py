"""`sortal roc`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_result, say_saved, working
from sortal.cli.destinations import check_destinations

_LIMITS = ("min_recall", "min_precision", "max_false_alarm_rate")
_SHARE: dict[str, Any] = {"type": click.FloatRange(0, 1), "metavar": "SHARE", "cls": options.Flag}
_NEED_DATA = (
    *("learner", "cost_curves", "cost_column", "weight", "test", "group", "time"),
    *("folds", "repeats", "holdout", "leave_one_out"),
)


@click.command("roc", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("data", required=False)
@options.learners("compare's list")
@click.option("--tree", metavar="MODEL", help="Order a saved tree's leaves, in place of DATA.")
@click.option("--min-recall", help="Find at least this share of the positive rows.", **_SHARE)
@click.option("--min-precision", help="Be right on this share of the flagged rows.", **_SHARE)
@click.option(
    "--max-false-alarm-rate", "--max-fpr", help="Flag at most this share of the others.", **_SHARE
)
@click.option(
    "-o", "--output", "--save", "save", metavar="MODEL", help="Save the chosen point as a model."
)
@click.option("--curves", metavar="FILE", help="Write the ROC, precision and lift curves as CSV.")
@click.option("--cost-curves", metavar="FILE", help="Write the cost curves as CSV.")
@options.raw
@options.as_json
@options.testing
@options.training()
def command(**flags: Any) -> None:
    """Choose a learner and a threshold from the ROC hull.

    Says which learners are never best, and at which cost ratios each of the others is. Then picks
    the point for your costs or limits, and measures it on rows that did not pick it.
    """
    if (flags["data"] is None) == (flags["tree"] is None):
        raise click.UsageError("Give either DATA or --tree MODEL.")
    if flags["tree"] and (idle := [name for name in _NEED_DATA if flags[name]]):
        raise click.UsageError(f"--{idle[0].replace('_', '-')} needs DATA, not --tree.")
    outputs = [flags["save"], flags["curves"], flags["cost_curves"]]
    check_destinations(outputs, [flags["data"], flags["test"], flags["tree"]])
    from sortal.cli.spreadsheet import write_csv
    from sortal.storage import save

    found = _of_tree(flags) if flags["tree"] else _of_data(flags)
    try:
        print_result(found, flags["as_json"])
    finally:  # a reader that has closed the pipe still wants the files
        if path := flags["save"]:
            with working("Training"):
                model = found.model
            save(model, path)
            say_saved("the model, with its threshold,", path)
        for name in ("curves", "cost_curves"):
            if path := flags[name]:
                write_csv(getattr(found, name), path, raw=flags["raw"])
                say_saved(f"the {name.replace('_', ' ')}", path)


def _of_data(flags: options.Flags) -> Any:
    from sortal.cli import inputs
    from sortal.evaluation import roc

    with working("Testing") as progress:
        dataset = inputs.training_data(flags)
        shared = inputs.study_arguments(dataset, inputs.test_data(dataset, flags), flags)
        shared |= {name: flags[name] for name in _LIMITS}
        return roc(dataset.X, dataset.y, flags["learner"] or None, progress=progress, **shared)


def _of_tree(flags: options.Flags) -> Any:
    from sortal.evaluation import leaf_roc
    from sortal.storage import load

    given = {name: flags[name] for name in ("positive", *_LIMITS)}
    return leaf_roc(load(flags["tree"]), costs=options.costs(flags), **given)
