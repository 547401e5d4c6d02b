"""A feed-forward network."""

from dataclasses import dataclass

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.display import aligned, counted, printable, quoted
from sortal.models.additive import FARTHEST, softmax
from sortal.models.linear_terms import figure
from sortal.models.model import Model, require, require_array, require_range

_FORMULAS = {"relu": "max(0, x)", "tanh": "tanh(x)", "sigmoid": "1 / (1 + exp(-x))"}
ACTIVATIONS = tuple(_FORMULAS)

_BLOCK_CELLS = 2**17
_MOST_UNITS_SHOWN = 12
_MOST_INPUTS_SHOWN = 50
_MOST_INPUTS_RANKED = 15


def activate(name: str, sums: Floats) -> None:
    """Turn units' weighted sums into their outputs, in place."""
    if name == "relu":
        np.maximum(sums, 0, out=sums)
    elif name == "tanh":
        np.tanh(sums, out=sums)
    else:  # by way of tanh, which is vectorised and cannot overflow
        sums *= 0.5
        np.tanh(sums, out=sums)
        sums += 1
        sums *= 0.5


@dataclass(frozen=True, eq=False)
class Layers(Model, tag="layers"):
    """Hidden layers, and then the softmax of a score for each class. Its columns are numbers."""

    classes: Ints
    """The codes of the classes that had weight. Of two, the first has no unit and scores 0."""
    weights: tuple[Floats, ...]
    """For each layer, inputs by units."""
    biases: tuple[Floats, ...]
    activation: str
    influences: Floats
    """For each column, its spread in the training rows times the size of its paths onward."""
    losses: Floats
    """The mean penalised loss in each pass over the training rows."""

    def predict_proba(self, table: Table) -> Floats:
        probabilities = np.zeros((len(table), len(self.schema.classes)))
        step = max(_BLOCK_CELLS // max(map(len, self.biases)), 64)
        for rows in (slice(first, first + step) for first in range(0, len(table), step)):
            scores = self._scores(table, rows).T
            if len(self.classes) == 2:
                scores = np.vstack([np.zeros_like(scores), scores])
            probabilities[rows, self.classes] = softmax(scores).T
        return probabilities

    def _scores(self, table: Table, rows: slice) -> Floats:
        first = self.weights[0]
        sums: Floats = _bounded(table.dense[:, rows].T) @ first[: table.n_dense] + self.biases[0]
        if table.block is not None:
            block = table.block[rows].copy()
            block.data = _bounded(block.data)
            sums += block @ first[table.n_dense :]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            activate(self.activation, sums)
            sums = _bounded(sums) @ weights + biases
        return sums

    def describe(self, costs: Floats | None = None) -> str:
        names = [self.schema.class_names[code] for code in self.classes]
        if len(names) == 1:
            return f"Every training row had the class {quoted(names[0])}, so that is the answer."
        widths = list(map(len, self.biases))
        hidden = " + ".join(f"{width:,}" for width in widths[:-1])
        units = "hidden unit" if hidden == "1" else "hidden units"
        lines = [
            f"A network of {counted(len(self.schema.columns), 'input')}, "
            f"{hidden or 'no'} {units} and {counted(widths[-1], 'output')}, "
            f"after {counted(len(self.losses), 'pass', 'passes')}."
        ]
        if hidden:
            formula = _FORMULAS[self.activation]
            lines.append(f"A hidden unit gives {formula} of its bias plus its weighted inputs.")
        lines.append(
            f"The output is the log odds of {quoted(names[1])} against {quoted(names[0])}."
            if len(names) == 2
            else "The probabilities are the softmax of the outputs."
        )
        if max(widths) <= _MOST_UNITS_SHOWN and len(self.weights[0]) <= _MOST_INPUTS_SHOWN:
            return "\n\n".join(["\n".join(lines), *self._weight_tables(names[-widths[-1] :])])
        lines.append(f"Its {self.size:,} weights are too many to show. These inputs weigh most:")
        shares = self.influences / (self.influences.sum() or 1.0)
        main = np.argsort(-shares, kind="stable")[:_MOST_INPUTS_RANKED]
        rows = [[self.schema.columns[index].title, f"{shares[index]:.1%}"] for index in main]
        return "\n".join([*lines, "", *aligned([["input", "share"], *rows])])

    def _weight_tables(self, outputs: list[str]) -> list[str]:
        tables, inputs = [], [column.title for column in self.schema.columns]
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            units = [f"h{depth}.{unit + 1}" for unit in range(len(biases))]
            if depth == len(self.weights):
                units = list(map(printable, outputs))
            named = zip(["bias", *inputs], [biases, *weights], strict=True)
            rows = [[name, *map(figure, values)] for name, values in named]
            tables.append("\n".join(aligned([["", *units], *rows])))
            inputs = units
        return tables

    @property
    def size(self) -> int:
        return sum(array.size for array in self.weights + self.biases)

    @property
    def unit(self) -> tuple[str, str]:
        return "weight", "weights"

    def importances(self) -> Floats:
        return self.influences

    def check(self) -> None:
        require(not self.schema.kinds & {*LEVELLED, Kind.TEXT}, "a network takes only numbers")
        require_array("classes", self.classes, np.int64, None)
        require_range("classes", self.classes, 0, len(self.schema.classes) - 1)
        require(len(self.classes) and (np.diff(self.classes) > 0).all(), "classes are out of order")
        require(self.activation in ACTIVATIONS, "a network has an unknown activation")
        require(len(self.weights) == len(self.biases) > 0, "weights and biases differ in number")
        width, bounds = len(self.schema.columns), (-FARTHEST, FARTHEST)
        for weights, biases in zip(self.weights, self.biases, strict=True):
            require_array("biases", biases, np.float64, None, within=bounds)
            require_array("weights", weights, np.float64, width, len(biases), within=bounds)
            require(width := len(biases), "a layer has no units")
        require(width == n_outputs(len(self.classes)), "the outputs do not suit the classes")
        require_array("influences", self.influences, np.float64, len(self.schema.columns))
        require_range("influences", self.influences, 0, 1e300)
        require_array("losses", self.losses, np.float64, None)


def n_outputs(n_classes: int) -> int:
    return 1 if n_classes == 2 else n_classes


def _bounded(values: Floats) -> Floats:
    return values.clip(-FARTHEST, FARTHEST)
