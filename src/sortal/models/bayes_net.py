"""A Bayesian network, and the classifier whose answer is the posterior of its first variable."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter
from itertools import islice, product
from typing import Self

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.schema import GAP, LEVELLED
from sortal.data.table import Table
from sortal.display import aligned, counted, listing, printable
from sortal.models.additive import floored_log, shown_share, softmax
from sortal.models.elimination import Eliminator
from sortal.models.forest_elimination import ForestEliminator, is_forest
from sortal.models.model import Model, Part, require, require_array

MAX_PROBABILITIES = 20_000_000
"""In all of a network's tables."""
MAX_PARENTS = 30
_MOST_ROWS_SHOWN, _MOST_STATES_SHOWN = 100, 30


@dataclass(frozen=True, eq=False)
class Network(Part, tag="belief_network"):
    """Discrete variables, each with a table of probabilities given its parents."""

    names: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    parents: tuple[tuple[int, ...], ...]
    probabilities: Floats
    """The tables in C order, one after another. A table's axes are its parents, then its states."""

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        states: Sequence[Sequence[str]],
        parents: Sequence[Sequence[int]],
        tables: Sequence[Floats],
    ) -> Self:
        flat = np.concatenate([table.ravel() for table in tables])
        return cls(tuple(names), tuple(map(tuple, states)), tuple(map(tuple, parents)), flat)

    @cached_property
    def tables(self) -> list[Floats]:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        parts = np.split(self.probabilities, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    @cached_property
    def _shapes(self) -> list[list[int]]:
        families = ((*parents, variable) for variable, parents in enumerate(self.parents))
        return [[len(self.states[member]) for member in family] for family in families]

    @property
    def n_arcs(self) -> int:
        return sum(map(len, self.parents))

    def describe(self) -> str:
        size = f"{counted(len(self.names), 'variable')} and {counted(self.n_arcs, 'arc')}"
        outline = [["Variable", "Parents"]]
        for name, parents in zip(self.names, self.parents, strict=True):
            outline.append([printable(name), printable(", ".join(self.names[p] for p in parents))])
        tables = ("\n".join(self._table_lines(variable)) for variable in range(len(self.names)))
        heading = f"A Bayesian network of {size}."
        return "\n\n".join([heading, "\n".join(aligned(outline, left=2)), *tables])

    def _table_lines(self, variable: int) -> list[str]:
        parents, states = self.parents[variable], self.states[variable]
        above = [printable(self.names[parent]) for parent in parents]
        table = self.tables[variable].reshape(-1, len(states))
        rows = [[*above, *map(printable, states[:_MOST_STATES_SHOWN])]]
        conditions = islice(product(*(self.states[p] for p in parents)), _MOST_ROWS_SHOWN)
        for condition, shares in zip(conditions, table[:, :_MOST_STATES_SHOWN], strict=False):
            rows.append([*map(printable, condition), *map(shown_share, shares)])
        lines = aligned(rows, left=len(parents))
        if len(table) > _MOST_ROWS_SHOWN or len(states) > _MOST_STATES_SHOWN:
            lines.append(f"(the start of {counted(len(table), 'row')} by {len(states):,} states)")
        given = f" | {', '.join(above)}" if above else ""
        return [f"P({printable(self.names[variable])}{given})", *(f"  {line}" for line in lines)]

    def check(self) -> None:
        count = len(self.names)
        require(0 < count == len(set(self.names)), "a network's variables are missing or repeated")
        require(
            count == len(self.states) == len(self.parents), "a network's lists differ in length"
        )
        for states, parents in zip(self.states, self.parents, strict=True):
            require(0 < len(states) == len(set(states)), "states are missing or repeated")
            known = {parent for parent in parents if 0 <= parent < count}
            require(len(known) == len(parents) <= MAX_PARENTS, "a variable has the wrong parents")
        require(not find_cycle(self.parents), "a network has a cycle")
        size = sum(math.prod(shape) for shape in self._shapes)
        require_array("probabilities", self.probabilities, np.float64, size, within=(0, 1))
        for table in self.tables:
            require(np.abs(table.sum(axis=-1) - 1).max() < 1e-6, "probabilities do not sum to 1")


def find_cycle(parents: Sequence[Sequence[int]]) -> list[int]:
    """The variables along a cycle of arcs, with the first again at the end; empty if none."""
    try:
        TopologicalSorter(dict(enumerate(parents))).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


@dataclass(frozen=True, eq=False)
class BayesNet(Model, tag="bayes_net"):
    """Variable 0 is the class, and the rest are columns. Gaps and unseen levels are summed out."""

    network: Network
    columns: tuple[int, ...]
    """The column of each variable after the class."""
    codes: tuple[tuple[int, ...], ...]
    """For each variable, the class code or level code of each state."""

    def predict_proba(self, table: Table) -> Floats:
        evidence = state_codes(table, self.columns, self.codes)
        evidence[0] = GAP
        probabilities = np.zeros((len(table), len(self.schema.classes)))
        probabilities[:, self.codes[0]] = softmax(self.joint(evidence)).T
        return probabilities

    @cached_property
    def joint(self) -> Callable[[Ints], Floats]:
        """From states as variables by rows, log P(class, row) as the class's states by rows."""
        parents, logs = self.network.parents, list(map(floored_log, self.network.tables))
        if is_forest(parents):
            return ForestEliminator(parents, logs).joint
        return partial(Eliminator(parents, logs).joint, 0)

    def describe(self, costs: Floats | None = None) -> str:
        notes = [
            "For each class, multiply the entry that the row's values pick from each table, and",
            "sum over the states of a gap. Then divide by the sum over the classes.",
        ]
        used = set(self.columns)
        if idle := [name for at, name in enumerate(self.schema.names) if at not in used]:
            notes.append(f"Left out, for having one level or interval: {listing(idle, most=10)}.")
        return "\n".join([*notes, "", self.network.describe()])

    @property
    def size(self) -> int:
        return sum(table.size - table[..., 0].size for table in self.network.tables)

    @property
    def unit(self) -> tuple[str, str]:
        return "free probability", "free probabilities"

    def check(self) -> None:
        self.network.check()
        require(
            set(self.columns) <= set(self.schema.indices(*LEVELLED)), "a variable has no column"
        )
        counts = [
            len(self.schema.classes),
            *(len(self.schema.columns[i].levels) for i in self.columns),
        ]
        matched = len(counts) == len(self.codes) == len(self.network.names)
        require(matched, "variables and columns differ in number")
        for count, codes, states in zip(counts, self.codes, self.network.states, strict=True):
            known = {code for code in codes if 0 <= code < count}
            require(len(known) == len(codes) == len(states), "states do not suit their column")


def state_codes(table: Table, columns: Sequence[int], codes: Sequence[Sequence[int]]) -> Ints:
    """The labels and some columns as variables by rows: a code's position in `codes`, or GAP."""
    found = np.empty((len(codes), len(table)), np.int32)
    for variable, seen in enumerate(codes):
        given = table.codes(columns[variable - 1]) if variable else table.labels
        # The two codes for no level are negative, and so find the two gaps at the end.
        states = np.full(max(*seen, given.max(initial=0)) + 3, GAP, np.int32)
        states[list(seen)] = np.arange(len(seen))
        found[variable] = states[given]
    return found
