"""Rosenblatt's perceptron."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints, ranges
from sortal.base import Capabilities
from sortal.calibration import softmax_slope
from sortal.data.table import Cells, Table
from sortal.display import amount, counted
from sortal.errors import notice
from sortal.jit import vector_kernel
from sortal.linear.base import LinearLearner
from sortal.models.linear import Linear
from sortal.parallel import checkpoint
from sortal.parameters import FLAG, NONE, SEED, whole
from sortal.prepare.cases import CLASS_WEIGHT, ClassWeight, merged
from sortal.prepare.design import Design
from sortal.prepare.unscaling import linear_model
from sortal.tracing import tracer

_MOST_RUNS = 2000
_LEAST_PATIENCE = 50_000
"""In rows visited. A small table can take many passes to separate, and they cost little."""


class PerceptronClassifier(LinearLearner):
    """The perceptron: each mistake moves the weights towards the row, until none is left.

    If no pass over the rows is free of mistakes, it says so, and answers with the average of all
    the weights that it held. Columns and gaps are treated as in `LogisticClassifier`.

    Parameters
    ----------
    max_iter : int, default=1000
        The most passes over the rows.
    n_iter_no_change : int or None, default=5
        Give up after this many passes, and at least 50,000 rows, in which the mistakes did not
        fall by a hundredth. With None, only `max_iter` ends the search.
    average : bool, default=True
        If False, a perceptron that fails to separate the classes keeps its last weights.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows.
    scale : bool, default=True
        Whether numbers are scaled first. The model is printed in their own units either way.
    random_state : int, default=0
        Seeds the order of the rows in each pass.

    Attributes
    ----------
    coef_, coef_names_, intercept_
        The weights in the columns' own units, what each one multiplies, and the constant.
    n_iter_ : int
        The passes made.

    Notes
    -----
    Rosenblatt (1958), with Kesler's construction for many classes: a mistake adds the row to its
    own class's weights and takes it from its strongest rival's. The averaging is Freund and
    Schapire's (1999). Weights start at zero, so a learning rate would change nothing. Departures:

    - Equal rows are visited as one, and a step is in proportion to the row's weight.
    - The probabilities are the softmax of a multiple of the scores, fitted on the training rows.

    Examples
    --------
    >>> from sortal.linear import PerceptronClassifier
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> PerceptronClassifier().fit(X, [0, 0, 0, 1]).predict(X).tolist()
    [0, 0, 0, 1]
    """

    capabilities = Capabilities(
        words="tfidf", misses_cases="it stops at any plane that separates, however near one class"
    )
    _allowed = {
        "max_iter": whole(1),
        "n_iter_no_change": whole(1) | NONE,
        "average": FLAG,
        "class_weight": CLASS_WEIGHT,
        "scale": FLAG,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        max_iter: int = 1000,
        n_iter_no_change: int | None = 5,
        average: bool = True,
        class_weight: ClassWeight = None,
        scale: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.max_iter = max_iter
        self.n_iter_no_change = n_iter_no_change
        self.average = average
        self.class_weight = class_weight
        self.scale = scale
        self.random_state = random_state

    @property
    def n_iter_(self) -> int:
        return self._linear().n_iter

    def _learn(self, table: Table) -> Linear:
        table = merged(table)
        return super()._learn(table.take(self._generator().permutation(len(table))))

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _fit_weights(self, design: Design, cases: Floats) -> Linear:
        found, n_iter = self._train(design, cases)
        weights, intercept = found[:, :-1], found[:, -1]
        slope = softmax_slope(design.scores(weights) + intercept[:, None], design.labels, cases)
        return linear_model(design, weights, intercept, "perceptron", n_iter, slope)

    def _train(self, design: Design, cases: Floats) -> tuple[Floats, int]:
        """Classes by columns, with the intercepts last; and the number of passes."""
        weights, timed = np.zeros((2, len(design.classes), design.width + 1))
        steps, n_rows, write = cases / cases.mean(), len(cases), tracer()
        patience = max(self.n_iter_no_change or self.max_iter, _LEAST_PATIENCE // n_rows)
        fewest, best_pass, rng = np.inf, 0, self._generator()
        # A pass shuffles runs of the shuffled rows, since memory is slow to read at random.
        run = n_rows // _MOST_RUNS + 1
        n_runs = n_rows // run + 1
        for n_iter in range(1, self.max_iter + 1):
            checkpoint()
            order = ranges(run * rng.permutation(n_runs), np.full(n_runs, run))
            order, clock = order[order < n_rows], (n_iter - 1) * n_rows
            mistakes = _one_pass(design.by_row, design.labels, steps, order, clock, weights, timed)
            if write:
                write(f"Pass {n_iter}: mistakes on {amount(mistakes * cases.mean())} cases")
            if not mistakes:
                return weights, n_iter
            if mistakes < 0.99 * fewest:
                fewest, best_pass = mistakes, n_iter
            if n_iter - best_pass >= patience:
                break
        notice(
            f"perceptron did not converge: it cannot separate the classes in "
            f"{counted(n_iter, 'pass', 'passes')}, and they may not be linearly separable. "
            "logistic does not need them to be, and svm or mlp can draw a curved boundary."
        )
        return weights - timed / (n_iter * n_rows) if self.average else weights, n_iter


@vector_kernel
def _one_pass(
    rows: Cells,
    labels: Ints,
    steps: Floats,
    order: Ints,
    clock: int,
    weights: Floats,
    timed: Floats,
) -> float:
    """Visit each row, and return the summed steps of the mistakes. A tie is a mistake.

    `timed` sums each change times the moment when it was made, from which the average follows.
    """
    dense, indptr, indices, data = rows
    n_classes, n_dense, bias = len(weights), dense.shape[1], weights.shape[1] - 1
    mistakes = 0.0
    for visit in range(len(order)):
        row = order[visit]
        first, end = (indptr[row], indptr[row + 1]) if len(indptr) else (0, 0)
        label, own, rival, strongest = labels[row], 0.0, 0, -np.inf
        for code in range(n_classes):
            score = weights[code, bias]
            for column in range(n_dense):
                score += weights[code, column] * dense[row, column]
            for at in range(first, end):
                score += weights[code, n_dense + indices[at]] * data[at]
            if code == label:
                own = score
            elif score > strongest:
                rival, strongest = code, score
        if own > strongest:
            continue
        mistakes += steps[row]
        for code, step in (label, steps[row]), (rival, -steps[row]):
            late = step * (clock + visit)
            weights[code, bias] += step
            timed[code, bias] += late
            for column in range(n_dense):
                weights[code, column] += step * dense[row, column]
                timed[code, column] += late * dense[row, column]
            for at in range(first, end):
                weights[code, n_dense + indices[at]] += step * data[at]
                timed[code, n_dense + indices[at]] += late * data[at]
    return mistakes
