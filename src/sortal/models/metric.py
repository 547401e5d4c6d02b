"""A fitted distance, as a part of a saved model."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from sortal.arrays import LARGEST, Floats
from sortal.data.schema import UNSEEN, Kind, Schema
from sortal.distances import Metric
from sortal.distances.metric import MAX_POWER
from sortal.models.model import Part, require, require_array


@dataclass(frozen=True, eq=False)
class SavedMetric(Part, Metric, tag="metric"):
    """Its fields are those of `Metric`."""

    @classmethod
    def of(cls, metric: Metric) -> Self:
        return cls(**{field.name: getattr(metric, field.name) for field in fields(Metric)})

    def describe(self) -> str:
        if self.cosine:
            return "The distance is 1 minus the cosine between two rows, with a gap as 0."
        names: dict[float, str] = {1: "Manhattan", 2: "Euclidean"}
        name = names.get(self.power, f"Minkowski's, with p = {self.power:g}")
        return f"The distance is {name}. {self.describe_columns()}"

    def describe_columns(self) -> str:
        kinds, notes = self.schema.kinds, []
        if kinds & {Kind.NUMERIC, Kind.DATE}:
            numbers = self.schema.indices(Kind.NUMERIC, Kind.DATE)
            if (self.spans[numbers] == 1).all():
                notes.append("Numbers differ by their share of the range.")
            elif (self.divisors[numbers] == 1).all():
                notes.append("Numbers differ unscaled.")
            else:
                notes.append("Numbers differ by their share of the range: one range for one unit.")
        if Kind.ORDINAL in kinds:
            notes.append("Ordered levels differ by their share of the ranks.")
        if Kind.NOMINAL in kinds:
            by = "their shares of the classes" if self.value_difference else "0 or 1"
            notes.append(f"Levels differ by {by}.")
        if Kind.WORD in kinds:
            notes.append("Words differ by their weights.")
        return " ".join(notes)

    def check(self, schema: Schema) -> None:
        require(self.schema == schema, "a distance is for other columns than its model")
        require(Kind.TEXT not in schema.kinds, "a distance is asked of whole texts")
        require(1 <= self.power <= MAX_POWER, "a distance has a power out of range")
        require(self.power == 2 or not self.cosine, "a cosine has a power other than 2")
        for name, least, most in (
            ("origins", -LARGEST, LARGEST),
            ("divisors", 5e-324, LARGEST),
            ("factors", 0, 1e100),
            ("spans", 0, 1e150),
        ):
            require_array(
                name, getattr(self, name), np.float64, len(schema.columns), within=(least, most)
            )
        require_array("stays_sparse", self.stays_sparse, np.bool_, len(schema.columns))
        require(not (self.stays_sparse & schema.levelled).any(), "levels are held sparsely")
        shape = self.first_slots[-1], len(schema.classes)
        require_array("level_counts", self.level_counts, np.float64, *shape, within=(0, 1e300))


def require_values(name: str, values: Floats, schema: Schema) -> None:
    """Check encoded values, as columns by rows: levels are codes, and nothing is infinite."""
    require(not np.isinf(values).any(), f"{name} has an infinite value")
    for index in np.flatnonzero(schema.levelled):
        require(index < len(values), f"{name} lacks a column of levels")
        codes = values[index][~np.isnan(values[index])]
        known = np.isin(codes, [UNSEEN, *range(len(schema.columns[index].levels))])
        require(known.all(), f"{name} has a level that its column lacks")
