"""All that naive Bayes needs of its training rows. A model keeps it so that it can learn more."""

from dataclasses import dataclass

import numpy as np

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import LEVELLED, Kind, Schema
from sortal.models.additive import Additive
from sortal.models.model import Part, require, require_array

FEW_VALUES = 256


@dataclass(frozen=True, eq=False)
class Summary(Part, tag="number_summary"):
    """Of all the numeric and date columns, for normal densities."""

    weights: Floats
    """Those columns by classes, as are the means and the standard deviations."""
    means: Floats
    deviations: Floats
    low: Floats
    """Each column's least value, or 0 if it has none; `high` is its greatest."""
    high: Floats
    n_distinct: Ints
    """Exact up to FEW_VALUES."""
    values: Floats
    """The distinct values of the columns that have that few, one column after another."""

    @property
    def owners(self) -> Ints:
        """The column of each of `values`."""
        lengths = np.where(self.n_distinct <= FEW_VALUES, self.n_distinct, 0)
        return np.repeat(np.arange(len(lengths)), lengths)

    def check(self, n_columns: int, n_classes: int) -> None:
        _require_numbers("weights", self.weights, 0, n_columns, n_classes)
        _require_numbers("means", self.means, -LARGEST, n_columns, n_classes)
        _require_numbers("deviations", self.deviations, 0, n_columns, n_classes)
        for bound in self.low, self.high:
            _require_numbers("a bound", bound, -LARGEST, n_columns)
        require_array("n_distinct", self.n_distinct, np.int64, n_columns, within=(0, 2**60))
        _require_numbers("values", self.values, -LARGEST, len(self.owners))


@dataclass(frozen=True, eq=False)
class Histogram(Part, tag="histogram"):
    """The weight of each value of one column in each class that has it, in order of value."""

    values: Floats
    labels: Ints
    weights: Floats
    dropped_bits: int
    """How many of each value's last binary digits were rounded away."""

    def check(self, n_classes: int) -> None:
        _require_numbers("values", self.values, -LARGEST, None)
        _require_numbers("weights", self.weights, 0, len(self.values))
        require_array("labels", self.labels, np.int32, len(self.values), within=(0, n_classes - 1))
        require(0 <= self.dropped_bits <= 52, "a histogram has no digits")


@dataclass(frozen=True, eq=False)
class Tally(Part, tag="tally"):
    schema: Schema
    """Of the rows that were counted: with words for texts, and with numbers not yet in bins."""
    class_weights: Floats
    levels: tuple[Floats, ...]
    """For each nominal or ordinal column, the weights as levels by classes."""
    words: Floats
    """Word columns by classes: the occurrences or, if `presence`, the texts that have the word."""
    presence: bool
    numbers: Summary | tuple[Histogram, ...]

    @property
    def number_columns(self) -> list[int]:
        return self.schema.indices(Kind.NUMERIC, Kind.DATE)

    def check(self) -> None:
        schema, n_classes = self.schema, len(self.schema.classes)
        _require_numbers("class_weights", self.class_weights, 0, n_classes)
        _require_numbers("words", self.words, 0, len(schema.indices(Kind.WORD)), n_classes)
        levelled = schema.indices(*LEVELLED)
        require(len(levelled) == len(self.levels), "counts and columns differ in number")
        for index, counts in zip(levelled, self.levels, strict=True):
            _require_numbers("levels", counts, 0, len(schema.columns[index].levels), n_classes)
        if isinstance(self.numbers, Summary):
            self.numbers.check(len(self.number_columns), n_classes)
            return
        require(len(self.numbers) == len(self.number_columns), "a column has no histogram")
        for histogram in self.numbers:
            histogram.check(n_classes)


@dataclass(frozen=True, eq=False)
class NaiveBayes(Additive, tag="naive_bayes"):
    tally: Tally

    def check(self) -> None:
        super().check()
        require(self.tally.schema.classes == self.schema.classes, "counts have the wrong classes")
        self.tally.check()


def _require_numbers(name: str, array: Floats, least: float, *shape: int | None) -> None:
    require_array(name, array, np.float64, *shape, within=(least, LARGEST))
