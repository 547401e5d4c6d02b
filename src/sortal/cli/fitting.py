"""What `train` does between reading its flags and printing."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone

from sortal.base import Learner, adopt, fit_table, parameter_paths
from sortal.cli import inputs, large, options
from sortal.cli.options import Flags
from sortal.data.encoding import training_table
from sortal.data.schema import Schema
from sortal.errors import notice
from sortal.evaluation.assessment import Evaluation, evaluate
from sortal.evaluation.costs import Costs, told_costs, with_costs
from sortal.evaluation.streamed import tables_evidence
from sortal.evaluation.supervision import told_positive
from sortal.evaluation.trials import unset
from sortal.models.decision import cost_matrix
from sortal.readers import Dataset
from sortal.readers.streaming.stream import Stream
from sortal.tracing import Tracer, tracing


def trained(
    learner: Learner, flags: Flags, write: Tracer | None
) -> tuple[Learner, dict[str, Evaluation]]:
    """The fitted learner, and its evaluations on the training rows and any test rows."""
    if flags["scratch"] is not None and not parameter_paths(learner, "scratch"):
        notice("Only sliq and sprint keep lists on disk, so --scratch is not used.")
    rows = large.training_data(flags, may_stream=learner.capabilities.streams)
    if isinstance(rows, Dataset):
        return _of_dataset(learner, rows, flags, write)
    return _of_stream(learner, rows, flags, write)


def _of_stream(
    learner: Learner, stream: Stream, flags: Flags, write: Tracer | None
) -> tuple[Learner, dict[str, Evaluation]]:
    costs, surveyed = options.costs(flags), stream.surveyed
    _check_classes(stream.schema, costs, flags)
    with tracing(write):
        fitted = _equipped(learner, flags).fit(surveyed.source)
    model = with_costs(fitted.model_, costs, surveyed.cost_column)
    evidence = tables_evidence(model, surveyed.source.with_amounts())
    return adopt(learner, model), {"training": Evaluation(model, evidence, flags["positive"])}


def _of_dataset(
    learner: Learner, dataset: Dataset, flags: Flags, write: Tracer | None
) -> tuple[Learner, dict[str, Evaluation]]:
    learner, costs = told_positive(learner, flags["positive"]), inputs.all_costs(dataset, flags)
    with tracing(write):
        table = learner._recoded(training_table(dataset.X, dataset.y, dataset.weights))
        table = replace(table, positions=dataset.row_numbers - 1)  # as the file counts its rows
        _check_classes(table.schema, costs, flags)
        learner = told_costs(learner, costs)
        fitted = fit_table(_equipped(learner, flags), table)
    column = None if dataset.amounts is None else str(dataset.amounts.name)
    learner = adopt(learner, with_costs(fitted.model_, costs, column))
    parts = ("training", dataset), ("test", dataset.test)
    return learner, {
        name: _evaluated(learner, rows, flags["positive"])
        for name, rows in parts
        if rows is not None
    }


def _check_classes(schema: Schema, costs: Costs, flags: Flags) -> None:
    """A misspelled class is found before the fit, not after it."""
    cost_matrix(schema, costs)
    if flags["positive"] is not None:
        schema.class_code(flags["positive"])


def _equipped(learner: Learner, flags: Flags) -> Learner:
    """A copy gets the threads, memory and folder, so that the saved file is free of them."""
    means = dict.fromkeys(unset(learner, "n_jobs"), 1 if flags["trace"] else flags["jobs"])
    for name in "memory", "scratch":
        if flags[name] is not None:
            means |= dict.fromkeys(parameter_paths(learner, name), flags[name])
    copy: Learner = clone(learner).set_params(**means)
    return copy


def _evaluated(learner: Learner, dataset: Dataset, positive: str | None) -> Evaluation:
    """On the rows that have a label."""
    parts: list[Any] = [dataset.X, dataset.y, dataset.weights, dataset.amounts]
    if not (known := dataset.y.notna().to_numpy()).all():
        parts = [None if part is None else part[known] for part in parts]
    X, y, weights, amounts = parts
    return evaluate(learner, X, y, sample_weight=weights, positive=positive, cost_column=amounts)
