"""From a model to expressions. Each kind of part is lowered once, for SQL and Python alike."""

from sortal.data.schema import Column
from sortal.display import counted
from sortal.errors import SortalError
from sortal.exporters.expressions import Constant, Expr, Input, times
from sortal.exporters.lowering import (  # noqa: F401 (each registers its kinds)
    additive,
    codes,
    machines,
    rules,
    steps,
    trees,
    votes,
    wrappers,
)
from sortal.exporters.lowering.kinds import decision, probabilities
from sortal.exporters.lowering.rows import input_row
from sortal.exporters.program import Lowered, Program
from sortal.models.decision import decision_of
from sortal.models.model import Model

MAX_SIZE = 5_000_000
"""So many leaves come near the gigabyte that SQLite and PostgreSQL allow a statement."""


def lower(model: Model, cost_column: str | None = None) -> Lowered:
    """With `cost_column`, the expected cost of each answer too, times that column's amount."""
    if model.size > MAX_SIZE:
        raise SortalError(
            f"This model has {counted(model.size, *model.unit)}, and SQL and Python are written "
            f"for up to {MAX_SIZE:,}. Train a smaller one, or use sortal predict."
        )
    program, schema = Program(), model.schema
    row = input_row(program, schema)
    shares = program.each("p", schema.class_names, probabilities(model, program, row))
    choice = decision(model, program, shares)
    prediction = choice.pick([Constant(label) for label in schema.classes])
    cost: Expr | None = None
    if cost_column is not None and (costs := decision_of(model)) is not None:
        rows = zip(costs.costs, shares, strict=True)
        terms = ([times(cost, share) for cost in row] for row, share in rows)
        expected = program.sums("cost", schema.class_names, terms)
        amount = program.define(cost_column, Input(Column(cost_column)))
        cost = choice.pick(expected) * amount
    variables = program.needed_by(prediction, cost, *shares)
    return Lowered(schema, variables, prediction, shares, cost)
