"""The multilayer perceptron."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.utils import check_random_state

from sortal.arrays import Floats, frozen
from sortal.base import Capabilities, Learner, core_of
from sortal.data.table import Table
from sortal.display import counted
from sortal.errors import SortalError, notice
from sortal.folds.inner import held_out_share
from sortal.models.layers import ACTIVATIONS, Layers, n_outputs
from sortal.models.model import Model
from sortal.neural.network import Batch, Network
from sortal.neural.solvers import Adam, Momentum
from sortal.parallel import checkpoint
from sortal.parameters import FLAG, NONE, SEED, Allowed, above, at_least, one_of, whole
from sortal.prepare.cases import CLASS_WEIGHT, ClassWeight, class_factors, merged
from sortal.prepare.design import Design
from sortal.tracing import tracer

MAX_WEIGHTS = 200_000_000

_PRIOR_PRECISIONS = {"relu": 3.0, "tanh": 1.0, "sigmoid": 0.05}
"""The default decay on the loss of all rows. Flatter units need larger weights to bend as much."""
_LEAST_CASES = 200
"""A smaller table is decayed as if it had this many, or the prior would flatten its network."""
_LEAST_IDLE_STEPS = 100
_WIDTH = whole(1)
_LAYERS = Allowed(
    "a number of units, or a list of them such as [20, 10]",
    lambda v: _WIDTH.accepts(v) or (isinstance(v, list | tuple) and all(map(_WIDTH.accepts, v))),
)
_SHARE = Allowed("a number from 0 to below 1", lambda v: at_least(0).accepts(v) and v < 1)


class MLPClassifier(Learner):
    """A neural network with any hidden layers, trained by back-propagation on the log loss.

    Numbers are scaled and levels become indicators. A gap in a number counts as the column's mean.
    A gap in a nominal column is a level of its own if the training rows had any; otherwise it
    counts, as an unseen level does, as the commonest level, or as none if no level has over a tenth
    of the rows. A text is the tf-idf of its words.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(100,)
        The units in each hidden layer.
    activation : {"relu", "tanh", "sigmoid"}, default="relu"
        Of the hidden units. "logistic" is another name for "sigmoid".
    solver : {"adam", "sgd"}, default="adam"
        Adam, or gradient descent with momentum.
    alpha : float, optional
        Weight decay: alpha / 2 times the squared weights is added to each batch's summed loss. By
        default it is the batch's share of the rows (counted as at least 200), times 3 for "relu",
        1 for "tanh" or 0.05 for "sigmoid". A large table is thus held back less.
    learning_rate_init : float, optional
        The first size of a step: by default 0.01 for Adam and 0.1 for "sgd".
    momentum : float, default=0.9
        For "sgd", the share of each step that is added to the next.
    batch_size : int, default=200
        The most rows in a step.
    max_iter : int, default=2000
        The most passes over the rows. Reaching it gives a notice.
    tol : float, default=1e-3
        A pass makes progress if the mean loss is this much lower than at the last progress.
    n_iter_no_change : int, optional
        Training ends after this many passes without progress: by default 10, or on a small table
        as many as make 100 steps.
    early_stopping : bool, default=False
        Judge progress on held-out rows, and keep the weights that did best on them.
    validation_fraction : float, default=0.1
        The share of each class that early stopping holds out.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows.
    scale : bool, default=True
        Whether numbers are scaled, so that their units do not matter.
    random_state : int, default=0
        Seeds the first weights, the order of the rows and the holdout.

    Attributes
    ----------
    coefs_, intercepts_ : list of arrays
        Each layer's weights, as inputs by units, and its biases. The inputs are the coded columns.
    loss_curve_ : list of float
        The mean penalised loss in each pass.
    n_iter_ : int
        The passes made.

    Notes
    -----
    Rumelhart, Hinton and Williams (1986). Departures:

    - The outputs are a softmax under the log loss, where the paper has sigmoids and squared error.
    - Equal rows are visited as one, with their weights added.
    - Whenever half of `n_iter_no_change` passes make no progress, the steps are made smaller.

    Examples
    --------
    >>> from sortal.neural import MLPClassifier
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> MLPClassifier().fit(X, [0, 1, 1, 0]).predict(X).tolist()
    [0, 1, 1, 0]
    """

    capabilities = Capabilities(words="tfidf")
    _allowed = {
        "hidden_layer_sizes": _LAYERS,
        "activation": one_of(*ACTIVATIONS, "logistic"),
        "solver": one_of("adam", "sgd"),
        "alpha": at_least(0) | NONE,
        "learning_rate_init": above(0, 1e6) | NONE,
        "momentum": _SHARE,
        "batch_size": whole(1),
        "max_iter": whole(1),
        "tol": at_least(0),
        "n_iter_no_change": whole(1) | NONE,
        "early_stopping": FLAG,
        "validation_fraction": above(0, 0.5),
        "class_weight": CLASS_WEIGHT,
        "scale": FLAG,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: str = "relu",
        solver: str = "adam",
        alpha: float | None = None,
        learning_rate_init: float | None = None,
        momentum: float = 0.9,
        batch_size: int = 200,
        max_iter: int = 2000,
        tol: float = 1e-3,
        n_iter_no_change: int | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        class_weight: ClassWeight = None,
        scale: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.class_weight = class_weight
        self.scale = scale
        self.random_state = random_state

    def _learn(self, table: Table) -> Model:
        table = merged(table)
        factors, design = class_factors(table, self.class_weight), Design(table, self.scale)
        seed = check_random_state(self.random_state).randint(2**31)
        rng, losses = np.random.default_rng(seed), []
        network = self._network(design, rng)
        if len(design.classes) > 1:
            held_out = self._held_out(table, seed)
            cases = (table.weights - held_out) * factors
            validation = _batch(design, held_out * factors) if held_out.any() else None
            decay = _PRIOR_PRECISIONS[network.activation] / max(cases.sum(), _LEAST_CASES)
            if self.alpha is not None:
                decay = self.alpha / min(self.batch_size, cases.sum())
            with np.errstate(over="ignore", invalid="ignore"):
                losses = self._train(network, _batch(design, cases), validation, decay, rng)
        weights = tuple(layer.astype(np.float64) for layer in network.weights)
        model = Layers(
            design.table.schema,
            design.classes.astype(np.int64),
            weights,
            tuple(layer.astype(np.float64) for layer in network.biases),
            network.activation,
            np.sqrt(design.variances) * _path_sizes(weights),
            np.array(losses),
        )
        return design.around(model)

    def _network(self, design: Design, rng: np.random.Generator) -> Network:
        hidden = np.atleast_1d(self.hidden_layer_sizes).tolist()
        widths = [design.width, *hidden, n_outputs(len(design.classes))]
        if (size := sum(map(math.prod, pairwise(widths)))) > MAX_WEIGHTS:
            raise SortalError(
                f"This network would have {size:,} weights, and the limit is {MAX_WEIGHTS:,}. "
                "Lower hidden_layer_sizes, or put it inside select(...)."
            )
        activation = "sigmoid" if self.activation == "logistic" else self.activation
        return Network(widths, activation, rng, np.float32)

    def _held_out(self, table: Table, seed: int) -> Floats:
        if not self.early_stopping:
            return np.zeros(len(table))
        held_out = held_out_share(table, self.validation_fraction, seed)
        left = table.reweighted(table.weights - held_out).class_weights()
        held_out[left[table.labels] == 0] = 0  # a class's only row is needed for training
        if not held_out.any():
            notice("mlp has too few rows to hold any out, so it does not stop early.")
        return held_out

    def _train(
        self,
        network: Network,
        rows: Batch,
        validation: Batch | None,
        decay: float,
        rng: np.random.Generator,
    ) -> list[float]:
        """Return the loss in each pass."""
        is_adam = self.solver == "adam"
        solver = Adam(network, decay) if is_adam else Momentum(network, decay, self.momentum)
        rate = self.learning_rate_init or (0.01 if is_adam else 0.1)
        n_batches = math.ceil(len(rows.labels) / self.batch_size)
        size = math.ceil(len(rows.labels) / n_batches)
        rows = rows._replace(shares=rows.shares * n_batches)
        losses: list[float] = []
        patience = self.n_iter_no_change or max(10, _LEAST_IDLE_STEPS // n_batches)
        least, mark, idle, write = math.inf, math.inf, 0, tracer()
        best = network.parameters if validation is None else network.parameters.copy()
        while idle < patience and len(losses) < self.max_iter:
            loss = 0.0
            for batch in rows.take(rng.permutation(len(rows.labels))).split(size):
                checkpoint()
                loss += network.backpropagate(batch)
                solver.step(rate)
            weights = network.parameters[: network.n_weights]
            losses.append(loss := loss / n_batches + decay / 2 * float(weights @ weights))
            if not math.isfinite(loss):
                remedy = "Lower" if self.scale else "Leave scale on, or lower"
                raise SortalError(f"mlp diverged. {remedy} learning_rate_init.")
            if validation is not None:
                loss = sum(map(network.loss, validation.split(4096)))
                if loss < least:
                    least, best[:] = loss, network.parameters
            if write:
                held = "" if validation is None else f", held-out loss {loss:.6g}"
                write(f"Pass {len(losses)}: step {rate:.3g}, penalised loss {losses[-1]:.6g}{held}")
            idle, mark = (0, loss) if loss < mark - self.tol else (idle + 1, mark)
            if idle == patience // 2 > 0:
                rate /= 4
        network.parameters[:] = best
        if idle < patience:
            passes = counted(self.max_iter, "pass", "passes")
            notice(f"mlp did not converge in {passes}. Raise max_iter or learning_rate_init.")
        elif losses[-1] > 0.99 * entr(np.bincount(rows.labels, rows.shares) / n_batches).sum():
            notice(
                "mlp stalled where it does no better than the classes' shares. The columns may "
                "tell nothing; if they do, lower alpha and tol, or change activation."
            )
        return losses

    @property
    def coefs_(self) -> list[Floats]:
        return list(core_of(self, Layers).weights)

    @property
    def intercepts_(self) -> list[Floats]:
        return list(core_of(self, Layers).biases)

    @property
    def loss_curve_(self) -> list[float]:
        return list(map(float, core_of(self, Layers).losses))

    @property
    def n_iter_(self) -> int:
        return len(core_of(self, Layers).losses)


def _batch(design: Design, cases: Floats) -> Batch:
    """The rows that have weight, with shares that sum to 1."""
    table = design.table
    block = None if table.block is None else table.block.astype(np.float32)
    dense = frozen(table.dense.T, np.float32)
    return Batch(dense, block, design.labels, cases / cases.sum()).take(np.flatnonzero(cases))


def _path_sizes(weights: Sequence[Floats]) -> Floats:
    """For each input, on any scale: the product of the weights' sizes, summed over its paths."""
    sizes = np.ones(weights[-1].shape[1])
    for layer in reversed(weights):
        sizes = np.abs(layer) @ sizes
        sizes /= sizes.max(initial=0) or 1.0
    return sizes
