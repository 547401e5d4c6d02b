"""The soft-margin support vector machine."""

import math
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints
from sortal.base import Capabilities, Learner, core_of
from sortal.calibration import Sigmoid, platt, softmax_slope
from sortal.data.table import Table
from sortal.display import counted, quoted
from sortal.errors import SortalError, notice
from sortal.folds.inner import held_out_weights
from sortal.models.kernel_machine import KernelMachine
from sortal.models.kernels import KERNELS, MAX_DEGREE, Kernel, Points
from sortal.models.linear_terms import Coefficients, coefficients
from sortal.parallel import map_jobs
from sortal.parameters import FLAG, JOBS, NONE, SEED, above, one_of, whole
from sortal.prepare.cases import CLASS_WEIGHT, ClassWeight, class_factors, merged
from sortal.prepare.design import Design
from sortal.svm.assembly import Pair, plane, support_vectors, within_reach
from sortal.svm.coordinate_descent import CoordinateDescent
from sortal.svm.dual import Solution, Solver
from sortal.svm.smo import SMO
from sortal.tracing import tracer, tracing

MAX_CLASSES = 1000
MAX_LINEAR_WEIGHTS = 250_000_000


class SVMClassifier(Learner):
    """A support vector machine: the widest soft margin between each pair of classes.

    Numbers are scaled and levels become indicators. A gap in a number counts as the column's mean.
    A gap in a nominal column is a level of its own if the training rows had any; otherwise it
    counts, as an unseen level does, as the commonest level, or as none if no level has over a tenth
    of the rows. A text is the tf-idf of its words.

    Parameters
    ----------
    C : float, default=1.0
        The price of each unit by which a row falls short of its margin. Lower is smoother.
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
        exp(-gamma |u - v|^2), u.v, (gamma u.v + coef0)^degree, or tanh(gamma u.v + coef0).
    gamma : float, "scale" or "auto", default="scale"
        "auto" is 1 over the number of columns after coding, and "scale" is that over the variance
        of all their values.
    degree : int, default=3
        Of the polynomial kernel.
    coef0 : float, default=0.0
        The constant in the polynomial and sigmoid kernels.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows, and so on their C.
    probability : bool, default=True
        Fit Platt's sigmoids to held-out scores, and answer the likeliest class. If False, the class
        that wins most pairs is the answer, and the probabilities are fitted to the training rows'
        own scores, which is quicker but too sure.
    n_folds : int, default=5
        The folds that give the held-out scores.
    scale : bool, default=True
        Whether numbers are scaled, so that their units do not matter.
    tol : float, default=1e-3
        The search ends when no two rows break the conditions of the optimum by more than this.
    max_iter : int, optional
        The most steps for a pair. By default it grows with the rows. Reaching it gives a notice.
    shrinking : bool, default=True
        Whether rows that seem settled are left out until the rest are solved.
    cache_size : float, default=200
        The megabytes for rows of the kernel matrix, in each job.
    random_state : int, default=0
        Seeds the folds, and the order of the rows for the linear kernel.
    n_jobs : int, optional
        How many pairs of classes are fitted at once.

    Attributes
    ----------
    support_vectors_, n_support_
        The support vectors class by class, unscaled and with levels as codes; and their counts.
    dual_coef_
        Other classes by support vectors: the multipliers, negative in a pair's first class.
    intercept_, dual_objective_, n_iter_
        For each pair (0, 1), (0, 2), ..., (1, 2), .... A score above 0 is for its second class.
    coef_, coef_names_, margin_
        With the linear kernel: each pair's weights in the columns' own units, what each weight
        multiplies, and 2 / |w| on the scaled columns.

    Notes
    -----
    Cortes and Vapnik (1995), in the form that LIBSVM solves (Chang and Lin, 2011). The linear
    kernel uses dual coordinate descent, and the others SMO. Probabilities follow Platt (1999), and
    for many classes Wu, Lin and Weng (2004). Departures:

    - Equal rows are one support vector, with their limits added.
    - With the RBF kernel, a number more than 1 / sqrt(gamma) outside its column's training range is
      moved in to that distance. Otherwise all such rows would get one answer, the bias's.
    - A pair with a class too small to hold out is fitted as with `probability=False`.

    Examples
    --------
    >>> from sortal.svm import SVMClassifier
    >>> svm = SVMClassifier(kernel="linear", C=1000, scale=False).fit([[0, 0], [2, 0]], ["a", "b"])
    >>> svm.margin_.round(2).tolist(), svm.predict([[1.5, 7]]).tolist()
    ([2.0], ['b'])
    """

    capabilities = Capabilities(words="tfidf")
    _allowed = {
        "C": above(1e-30, 1e30),
        "kernel": one_of(*KERNELS),
        "gamma": one_of("scale", "auto") | above(0, 1e30),
        "degree": whole(1, MAX_DEGREE),
        "coef0": above(-1e30, 1e30),
        "class_weight": CLASS_WEIGHT,
        "probability": FLAG,
        "n_folds": whole(2),
        "scale": FLAG,
        "tol": above(1e-13, 1),
        "max_iter": whole(1) | NONE,
        "shrinking": FLAG,
        "cache_size": above(0),
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: ClassWeight = None,
        probability: bool = True,
        n_folds: int = 5,
        scale: bool = True,
        tol: float = 1e-3,
        max_iter: int | None = None,
        shrinking: bool = True,
        cache_size: float = 200,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.probability = probability
        self.n_folds = n_folds
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, table: Table) -> KernelMachine:
        table = merged(table)
        factors, design = class_factors(table, self.class_weight), Design(table, self.scale)
        self._require_few_pairs(design)
        kernel, points = self._kernel(design), Points.of(design.table, design.table.n_dense)
        seed = check_random_state(self.random_state).randint(2**31)
        cases = table.weights * factors
        folds = held_out_weights(table, self.n_folds, seed) if self.probability else ()
        held_out = np.array([weights * factors for weights in folds]).reshape(-1, len(table))
        members = np.split(np.arange(len(table)), np.cumsum(np.bincount(design.labels))[:-1])
        names = [quoted(table.schema.class_names[code]) for code in design.classes]

        def fit_pair(pair: tuple[int, int]) -> Pair:
            if write := tracer():
                write(f"{names[pair[1]]} against {names[pair[0]]}")
            rows = np.concatenate([members[code] for code in pair])
            signs = np.where(design.labels[rows] == pair[1], 1.0, -1.0)
            own = points if len(members) == 2 else points.take(rows)
            solver = self._solver(kernel, own, signs, seed)
            found = solver.solve(self.C * cases[rows])
            sigmoid = self._sigmoid(solver, found, signs, cases[rows], held_out[:, rows])
            used = np.flatnonzero(found.coefficients)
            figures = found.objective(signs), found.n_iter, found.converged
            if write:
                write(
                    f"{counted(len(used), 'support vector')}, after "
                    f"{counted(found.n_iter, 'step')}: dual objective {figures[0]:.6g}, "
                    f"bias {found.bias:.4g}"
                )
            return Pair(rows[used], found.coefficients[used], found.bias, sigmoid, *figures)

        pairs = map_jobs(fit_pair, combinations(range(len(members)), 2), self.n_jobs)
        if not all(pair.converged for pair in pairs):
            remedy = "Lower C" if self.scale else "Leave scale on, lower C"
            notice(f"svm did not converge. {remedy}, or raise tol or max_iter.")
        steps = design.steps + [within_reach(design, kernel.gamma)] * (kernel.name == "rbf")
        return KernelMachine(
            table.schema,
            design.classes.astype(np.int64),
            tuple(steps),
            kernel,
            support_vectors(design, pairs),
            biases=np.array([pair.bias for pair in pairs]),
            slopes=np.array([pair.sigmoid.slope for pair in pairs]),
            shifts=np.array([pair.sigmoid.shift for pair in pairs]),
            by_votes=not self.probability,
            objectives=np.array([pair.objective for pair in pairs]),
            n_iter=np.array([pair.n_iter for pair in pairs], np.int64),
            plane=plane(design, points, pairs) if kernel.name == "linear" else None,
        )

    def _require_few_pairs(self, design: Design) -> None:
        n_classes = len(design.classes)
        n_weights = math.comb(n_classes, 2) * design.width * (self.kernel == "linear")
        if n_classes > MAX_CLASSES or n_weights > MAX_LINEAR_WEIGHTS:
            raise SortalError(
                f"svm fits each pair of classes, and {n_classes:,} classes are too many: the "
                f"limits are {MAX_CLASSES:,} classes and {MAX_LINEAR_WEIGHTS:,} linear weights. "
                "Check the target column, or use one_vs_rest(svm) or logistic."
            )

    def _kernel(self, design: Design) -> Kernel:
        if self.kernel == "linear":
            return Kernel("linear")
        if isinstance(self.gamma, Real):
            gamma = float(self.gamma)
        elif self.gamma == "auto" or not design.variances.any():
            gamma = 1 / max(design.width, 1)
        else:
            gamma = min(1 / (design.variances.sum() + design.width * design.means.var()), 1e100)
        return Kernel(self.kernel, float(gamma), int(self.degree), float(self.coef0))

    def _solver(self, kernel: Kernel, points: Points, signs: Floats, seed: int) -> Solver:
        tol, shrinking = self.tol, bool(self.shrinking)
        if kernel.name == "linear":
            most = self.max_iter or 20_000_000 + 2000 * len(signs)
            return CoordinateDescent(
                points, signs, tol=tol, max_iter=most, shrinking=shrinking, seed=seed
            )
        most, room = self.max_iter or 2_000_000 + 200 * len(signs), self.cache_size * 2**20
        return SMO(
            kernel,
            points,
            signs,
            tol=tol,
            max_iter=most,
            shrinking=shrinking,
            cache_bytes=room,
            n_solves=1 + self.n_folds * self.probability,
        )

    def _sigmoid(
        self, solver: Solver, found: Solution, signs: Floats, cases: Floats, held_out: Floats
    ) -> Sigmoid:
        """`held_out` is folds by rows: how much of each row's weight the fold holds out."""
        is_second = signs > 0
        in_folds = [(held_out[:, side] > 0).any(axis=1).sum() for side in (is_second, ~is_second)]
        if min(in_folds) < 2:
            scores = np.stack([np.zeros(len(signs)), found.sums + found.bias])
            return Sigmoid(softmax_slope(scores, is_second.astype(np.intp), cases), 0.0)
        folds = np.empty(held_out.shape)
        with tracing(None):
            for fold, weights in enumerate(held_out):
                inner = solver.solve(self.C * (cases - weights), found)
                folds[fold] = inner.sums + inner.bias
        fold_of, rows = np.nonzero(held_out)
        weights = held_out[fold_of, rows]
        return platt(folds[fold_of, rows], weights * is_second[rows], weights * ~is_second[rows])

    def _machine(self) -> KernelMachine:
        return core_of(self, KernelMachine)

    def _coefficients(self) -> Coefficients:
        machine = self._machine()
        if machine.plane is None:
            raise AttributeError("Only the linear kernel has weights and a margin.")
        return coefficients(machine.schema, machine.plane.intercept, machine.plane.terms)

    @property
    def support_vectors_(self) -> Any:
        table = self._machine().vector_table
        if table.block is None:
            return table.dense.T
        return sparse.hstack([sparse.csr_array(table.dense.T), table.block], format="csr")

    @property
    def n_support_(self) -> Ints:
        machine = self._machine()
        counts = np.zeros(len(machine.schema.classes), np.int64)
        counts[machine.classes] = machine.vectors.counts
        return counts

    @property
    def dual_coef_(self) -> Floats:
        return self._machine().vectors.coefficients

    @property
    def dual_objective_(self) -> Floats:
        return self._machine().objectives

    @property
    def n_iter_(self) -> Ints:
        return self._machine().n_iter

    @property
    def intercept_(self) -> Floats:
        machine = self._machine()
        return machine.biases if machine.plane is None else self._coefficients().intercept

    @property
    def coef_(self) -> Floats:
        return self._coefficients().weights

    @property
    def coef_names_(self) -> list[str]:
        return self._coefficients().names

    @property
    def margin_(self) -> Floats:
        self._coefficients()
        return self._machine().margins
