"""Support vector machines: one for each pair of classes, over one set of support vectors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import LEVELLED, Kind
from sortal.data.table import Table
from sortal.models.kernel_machine_text import machine_text
from sortal.models.kernels import Gram, Kernel, Points
from sortal.models.linear_terms import LinearTerm, require_linear
from sortal.models.model import Model, Part, require, require_array, require_range
from sortal.models.pairwise import coupled, led_by_votes
from sortal.models.prepared import Step, coded_alike, through
from sortal.parallel import checkpoint

_BLOCK_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class SupportVectors(Part, tag="support_vectors"):
    """Training rows as the user gave them, class by class."""

    dense: Floats
    """Columns by vectors. Any further columns are in the next three, as sparse rows."""
    indptr: Ints
    indices: Ints
    data: Floats
    counts: Ints
    """How many there are of each of the machine's classes."""
    coefficients: Floats
    """Other classes by vectors: the multiplier against each, negative in a pair's first class."""

    def __len__(self) -> int:
        return int(self.dense.shape[1])


@dataclass(frozen=True, eq=False)
class Plane(Part, tag="plane"):
    """What the support vectors of a linear kernel add up to. Each output is a pair."""

    intercept: Floats
    terms: tuple[LinearTerm, ...]
    influences: Floats
    lengths: Floats
    """Of each pair's weights on the scaled columns. The margin is 2 over this."""


@dataclass(frozen=True, eq=False)
class KernelMachine(Model, tag="kernel_machine"):
    """Each pair's score is its bias plus a weighted sum of kernels. Above 0 is for its second."""

    classes: Ints
    """The codes of the classes that had weight. Pairs run (0, 1), (0, 2), ..., (1, 2), ...."""
    steps: tuple[Step, ...]
    """From a row or a support vector to the numbers that the kernel takes."""
    kernel: Kernel
    vectors: SupportVectors
    biases: Floats
    slopes: Floats
    shifts: Floats
    """A pair's log odds are slope * score + shift."""
    by_votes: bool
    """Whether the class that wins most pairs must be the likeliest."""
    objectives: Floats
    """Each pair's dual objective, as the value that was maximised."""
    n_iter: Ints
    plane: Plane | None = None

    @cached_property
    def vector_table(self) -> Table:
        vectors, block = self.vectors, None
        if n_sparse := len(self.schema.columns) - len(vectors.dense):
            cells = vectors.data, vectors.indices, vectors.indptr
            block = sparse.csr_array(cells, (len(vectors), n_sparse), copy=True)
        return Table.of(self.schema, vectors.dense, block)

    @cached_property
    def points(self) -> Points:
        """The support vectors as the kernel takes them."""
        table = through(self.steps, self.vector_table)
        return Points.of(table, table.n_dense)

    @cached_property
    def _gram(self) -> Gram:
        return Gram(self.kernel, self.points)

    def scores(self, table: Table) -> Floats:
        """Rows by pairs."""
        if self.plane is not None:
            scores = np.repeat(self.plane.intercept[:, None], len(table), axis=1)
            for term in self.plane.terms:
                term.add_to(scores, table)
            return scores.T
        points = Points.of(through(self.steps, table), self.points.dense.shape[1])
        n_classes, ends = len(self.classes), np.cumsum(self.vectors.counts)
        sums = np.empty((len(table), n_classes, n_classes - 1))
        step = max(_BLOCK_CELLS // max(len(self.vectors), 1), 32)
        for rows in (slice(first, first + step) for first in range(0, len(table), step)):
            checkpoint()
            kernels = self._gram.rows(points.take(rows))
            for code, own in enumerate(map(slice, ends - self.vectors.counts, ends)):
                sums[rows, code] = kernels[:, own] @ self.vectors.coefficients[:, own].T
        first, second = np.triu_indices(n_classes, 1)
        return np.asarray(sums[:, first, second - 1] + sums[:, second, first] + self.biases)

    def predict_proba(self, table: Table) -> Floats:
        probabilities = np.zeros((len(table), len(self.schema.classes)))
        if len(self.classes) == 1:
            probabilities[:, self.classes] = 1
            return probabilities
        step = 2**22 // len(self.classes) ** 2 + 1
        for first in range(0, len(table), step):
            rows = np.arange(first, min(first + step, len(table)))
            scores = self.scores(table.take(rows) if len(table) > step else table)
            second_wins = expit(scores * self.slopes + self.shifts)
            shares = coupled(second_wins, len(self.classes))
            if self.by_votes:
                shares = led_by_votes(shares, second_wins)
            probabilities[rows[:, None], self.classes] = shares
        return probabilities

    @property
    def margins(self) -> Floats:
        assert self.plane is not None
        with np.errstate(divide="ignore"):
            return 2 / self.plane.lengths

    def describe(self, costs: Floats | None = None) -> str:
        return machine_text(self)

    @property
    def size(self) -> int:
        return len(self.vectors)

    @property
    def unit(self) -> tuple[str, str]:
        return "support vector", "support vectors"

    def importances(self) -> Floats | None:
        return None if self.plane is None else self.plane.influences

    def check(self) -> None:
        require_array(
            "classes", self.classes, np.int64, None, within=(0, len(self.schema.classes) - 1)
        )
        require(len(self.classes) and (np.diff(self.classes) > 0).all(), "classes are out of order")
        n_pairs = len(self.classes) * (len(self.classes) - 1) // 2
        for name in "biases", "slopes", "shifts", "objectives":
            require_array(name, getattr(self, name), np.float64, n_pairs, within=(-1e150, 1e150))
        require_array("n_iter", self.n_iter, np.int64, n_pairs)
        self.kernel.check()
        require((self.kernel.name == "linear") == (self.plane is not None), "a plane is misplaced")
        require(Kind.TEXT not in self.schema.kinds, "a kernel cannot take text")
        output = self.schema
        for step in self.steps:
            require(coded_alike(output, step.schema), "a step does not suit the columns before it")
            step.check()
            output = step.output
        require(not output.kinds & LEVELLED, "a kernel cannot take levels")
        self._check_vectors()
        if (plane := self.plane) is not None:
            for name in "intercept", "lengths":
                require_array(
                    name, getattr(plane, name), np.float64, n_pairs, within=(-1e100, 1e100)
                )
            require_linear(plane.terms, plane.influences, self.schema)
            for term in plane.terms:
                term.check(replace(self.schema, classes=tuple(range(n_pairs))))

    def _check_vectors(self) -> None:
        vectors, columns = self.vectors, self.schema.columns
        require_array("dense", vectors.dense, np.float64, None, None)
        n_vectors, n_sparse = len(vectors), len(columns) - len(vectors.dense)
        all_held = n_sparse >= 0 and not self.schema.levelled[len(vectors.dense) :].any()
        require(all_held, "support vectors do not suit their columns")
        for values, column in zip(vectors.dense, columns, strict=False):
            bounds = (0, len(column.levels) - 1) if column.kind in LEVELLED else (-LARGEST, LARGEST)
            require_range("a support vector", values[~np.isnan(values)], *bounds)
        require_array("data", vectors.data, np.float64, None)
        require(not np.isinf(vectors.data).any(), "a support vector is infinite")
        require_array(
            "indices", vectors.indices, np.int32, len(vectors.data), within=(0, n_sparse - 1)
        )
        require_array("indptr", vectors.indptr, np.int64, n_vectors + 1 if n_sparse else 0)
        if n_sparse:
            require_range("indptr", vectors.indptr, 0, len(vectors.data))
            ends = vectors.indptr[0] == 0 and vectors.indptr[-1] == len(vectors.data)
            require(ends and (np.diff(vectors.indptr) >= 0).all(), "indptr is out of order")
        require_array("counts", vectors.counts, np.int64, len(self.classes), within=(0, n_vectors))
        require(vectors.counts.sum() == n_vectors, "support vectors are miscounted")
        shape = len(self.classes) - 1, n_vectors
        require_array(
            "coefficients", vectors.coefficients, np.float64, *shape, within=(-1e100, 1e100)
        )
