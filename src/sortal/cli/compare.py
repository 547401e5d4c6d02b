"""`sortal compare`."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import click

from sortal.cli import clusters, options, reporting, resuming
from sortal.cli.console import print_result, say_saved, working
from sortal.cli.destinations import check_destinations
from sortal.cli.options import Flags
from sortal.display import printable
from sortal.errors import SortalError

if TYPE_CHECKING:
    from sortal.readers import Dataset

_FOR_ONE_FILE = ("save", "predictions", "test", "robustness")


@click.command("compare", cls=reporting.Command, epilog=options.DATA_HELP)
@click.argument("data", nargs=-1, required=True)
@options.learners("a short list; 'all' is every learner that applies")
@options.metric("accuracy, unless a class is rare")
@click.option("--save", metavar="MODEL", help="Save the recommended learner, fitted on all rows.")
@click.option("--predictions", metavar="FILE", help="Write the held-out predictions as CSV.")
@reporting.flag
@click.option(
    "--control", metavar="LEARNER", help="With several files, test the others against it."
)
@resuming.folder
@resuming.never
@clusters.flag
@options.raw
@options.as_json
@options.testing
@options.bootstrap
@options.flag(
    "Testing",
    "--hide-labels",
    "SHARE",
    "Hide a share of the training labels, such as 0.9, to see if unlabelled rows help.",
    type=float,
)
@options.flag(
    "Testing",
    "--robustness",
    None,
    "Also test with flipped labels, missing cells and irrelevant columns.",
    is_flag=True,
)
@options.training()
def command(**flags: Any) -> None:
    """Test learners on a table, and recommend one.

    All are tested on the same rows, beside the baseline of always giving one answer. The
    recommendation is the simplest that cannot be told from the best. With several files, the
    learners are ranked over them all.
    """
    sources = list(dict.fromkeys(flags["data"]))
    if len(sources) == 1 and flags["control"] is not None:
        raise click.UsageError("--control is for ranks over several files. Give two or more.")
    if len(sources) > 1 and (wrong := [name for name in _FOR_ONE_FILE if flags[name]]):
        raise click.UsageError(f"--{wrong[0]} is for one DATA file, and {len(sources)} are given.")
    outputs = [flags["save"], flags["predictions"], flags["report"]]
    check_destinations(outputs, [*sources, flags["test"]])
    from sortal.catalog import build
    from sortal.evaluation.applicable import is_all

    specs = flags["learner"]
    for spec in specs:
        if not is_all(spec):
            build(spec)  # a misspelling is found before a large file is read
    if any(map(is_all, specs)):
        flags["learner"] = ()  # the file is read as it is for the default list
    with clusters.joined(flags):
        if len(sources) == 1:
            _compare_one(flags | {"data": sources[0]}, specs or None)
        else:
            _rank_several(flags, sources, specs or None)


def _arguments(dataset: "Dataset", test: "Dataset | None", flags: Flags) -> dict[str, Any]:
    from sortal.cli import inputs

    own = {name: flags[name] for name in ("bootstrap", "hide_labels", "robustness")}
    return {"X": dataset.X, "y": dataset.y} | own | inputs.study_arguments(dataset, test, flags)


def _rank_several(flags: Flags, sources: list[str], specs: Sequence[str] | None) -> None:
    from sortal.cli import inputs
    from sortal.evaluation.datasets import attributed, ranked

    tables = {}
    with (
        resuming.journal(flags) as journal,
        working("Comparing") as progress,
        reporting.notices_kept() as notices,
    ):
        for name, source in zip(_short_names(sources), sources, strict=True):
            with attributed(name):
                tables[name] = _arguments(
                    inputs.training_data({**flags, "data": source}), None, flags
                )
        ranking = ranked(tables, specs, flags["control"], journal, progress)
    try:
        print_result(ranking, flags["as_json"])
    finally:
        if path := flags["report"]:
            reporting.write(ranking, path, sources, None, notices)


def _short_names(sources: list[str]) -> list[str]:
    names = [PurePath(source).name for source in sources]
    return names if len(set(names)) == len(names) else sources


def _compare_one(flags: Flags, specs: Sequence[str] | None) -> None:
    from sortal.cli import inputs
    from sortal.cli.spreadsheet import write_csv
    from sortal.evaluation import compare
    from sortal.storage import save

    with (
        resuming.journal(flags) as journal,
        working("Comparing") as progress,
        reporting.notices_kept() as notices,
    ):
        dataset = inputs.training_data(flags)
        test = inputs.test_data(dataset, flags)
        arguments = _arguments(dataset, test, flags)
        comparison = compare(learners=specs, checkpoint=journal, progress=progress, **arguments)
    if comparison.failed and len(comparison.results) == 1:
        print_result(comparison, flags["as_json"])
        raise SortalError("Every learner but the baseline failed, so nothing is written.")
    try:
        print_result(comparison, flags["as_json"])
    finally:  # a reader that has closed the pipe still wants the files
        if path := flags["save"]:
            save(comparison.model, path)
            rows = "all rows" + " with those labels hidden" * (flags["hide_labels"] is not None)
            say_saved(f"{printable(comparison.recommended)}, fitted on {rows},", path)
        if path := flags["predictions"]:
            frame = comparison.predictions
            frame["row"] = (test or dataset).row_numbers[frame["row"]]
            write_csv(frame, path, raw=flags["raw"])
            say_saved("the held-out predictions", path)
        if path := flags["report"]:
            reporting.write(comparison, path, [flags["data"], flags["test"]], dataset, notices)
