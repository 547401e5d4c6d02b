"""`sortal bias-variance`."""

from typing import Any

import click

from sortal.cli import options
from sortal.cli.console import print_result, working


@click.command("bias-variance", cls=options.Command, epilog=options.DATA_HELP)
@click.argument("data")
@options.learners("c45 and bagging(c45)")
@click.option(
    "--definition",
    type=click.Choice(["domingos", "kohavi_wolpert"]),
    default="domingos",
    help="Whose bias and variance.  [default: domingos]",
)
@options.flag("Testing", "--folds", "K", "Stratified folds.  [default: 2]", default=2)
@options.flag(
    "Testing", "--repeats", "N", "Repeat the folds, newly shuffled.  [default: 15]", default=15
)
@options.group
@options.as_json
@options.training()
def command(**flags: Any) -> None:
    """Split each learner's error into bias and variance.

    Repeats a cross-validation, and sees how each row's answer changes with the training set. Give
    a learner and an ensemble of it, to see what the ensemble changes.
    """
    from sortal.cli import inputs
    from sortal.evaluation import bias_variance

    with working("Fitting") as progress:
        dataset = inputs.training_data(flags)
        result = bias_variance(
            dataset.X,
            dataset.y,
            flags["learner"] or None,
            definition=flags["definition"],
            folds=flags["folds"],
            repeats=flags["repeats"],
            groups=inputs.aside(dataset, flags["group"]),
            costs=inputs.all_costs(dataset, flags),
            sample_weight=dataset.weights,
            random_state=flags["seed"],
            n_jobs=flags["jobs"],
            progress=progress,
        )
    print_result(result, flags["as_json"])
