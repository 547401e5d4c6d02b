"""Reading the files that a command is given, with their notices shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sortal.base import Learner, adopt, takes_unlabelled
from sortal.catalog import build
from sortal.cli import options
from sortal.cli.options import Flags
from sortal.data.encoding import training_table
from sortal.data.schema import Schema
from sortal.display import printable
from sortal.errors import SortalError, notice
from sortal.evaluation.costs import Costs, with_costs
from sortal.readers import Dataset, read_dataset, read_rows
from sortal.readers.source import Content
from sortal.storage import load


def training_data(flags: Flags) -> Dataset:
    """With the unlabelled rows, if a learner takes them or `compare` is to choose its own."""
    specs = [flags["learner"]] if isinstance(flags["learner"], str) else flags["learner"]
    learners = list(map(build, specs))  # a misspelling is found before a large file is read
    wanted = not learners or any(map(takes_unlabelled, learners))
    dataset = _announced(read_quietly(flags, unlabelled=wanted))
    if not wanted and dataset.y.nunique() == 1 and any("no label" in n for n in dataset.notices):
        notice("Only one class has labels. To learn it against the rest, use --learner pu.")
    return dataset


def read_quietly(flags: Flags, *, unlabelled: bool = False) -> Dataset:
    names = [name for key in ("group", "time") if (name := flags.get(key)) is not None]
    given = options.column_options(flags) | options.file_options(flags)
    dataset = read_dataset(flags["data"], aside=names, unlabelled=unlabelled, **given)
    with about(flags["data"]):  # a file that declares its columns can be read with nothing in it
        if not dataset.X.shape[1]:
            raise SortalError("It has no column to learn from besides the target. Add one.")
        if not len(dataset.X):
            raise SortalError("It has a header but no rows. Add one row a case.")
    return dataset


def rows_for(schema: Schema, source: Any, flags: Flags, **wanted: Any) -> Dataset:
    """A file read by a model's schema."""
    return _announced(read_rows(source, schema, **wanted, **options.file_options(flags)))


def model_file(flags: Flags, cost_column: str | None = None) -> Learner:
    """The saved classifier, deciding by any costs that the flags give."""
    classifier = load(flags["model"])
    return adopt(classifier, with_costs(classifier.model_, options.costs(flags), cost_column))


def all_costs(dataset: Dataset, flags: Flags) -> Costs:
    """A file's costs, overruled one by one by the flags'."""
    return (dataset.costs or {}) | options.costs(flags)


def test_data(dataset: Dataset, flags: Flags) -> Dataset | None:
    if flags["test"] is None:
        if dataset.test is not None:
            notice("The .test file beside the data is not used. Give it as --test to test on it.")
        return None
    schema = training_table(dataset.X, dataset.y).schema
    priced = None if dataset.amounts is None else dataset.amounts.name
    wanted = {"labelled": True, "weight": flags["weight"], "cost_column": priced}
    return rows_for(schema, flags["test"], flags, unlabelled=dataset.y.isna().any(), **wanted)


def study_arguments(dataset: Dataset, test: Dataset | None, flags: Flags) -> dict[str, Any]:
    """The keywords that `compare`, `curve` and `roc` share."""
    same = ("metric", "positive", "folds", "repeats", "holdout", "leave_one_out")
    return {name: flags[name] for name in same if name in flags} | {
        "costs": all_costs(dataset, flags),
        "cost_column": dataset.amounts,
        "sample_weight": dataset.weights,
        "groups": aside(dataset, flags["group"]),
        "time": aside(dataset, flags["time"]),
        "test": None if test is None else (test.X, test.y, test.weights, test.amounts),
        "random_state": flags["seed"],
        "n_jobs": flags["jobs"],
    }


@contextmanager
def about(source: str | Content) -> Iterator[None]:
    """Name the file in errors from code that sees only its rows."""
    try:
        yield
    except SortalError as error:
        name = (
            "standard input" if source == "-" or isinstance(source, Content) else printable(source)
        )
        if str(error).startswith(name):
            raise
        raise SortalError(f"{name}: {error}") from None


def aside(dataset: Dataset, column: str | None) -> Any:
    """The group or time column, of which there is one. It follows any identifiers."""
    return None if column is None else dataset.aside.iloc[:, -1]


def _announced(dataset: Dataset) -> Dataset:
    for message in dataset.notices:
        notice(message)
    return dataset
