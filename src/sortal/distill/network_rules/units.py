"""A network as layers of variables with a few states, and what each state adds to each unit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from sortal.arrays import Bools, Floats, Ints, offsets
from sortal.base import Learner, model_of
from sortal.data.table import Table
from sortal.distill.pretrained import Pretrained
from sortal.distill.states import Grid
from sortal.errors import SortalError
from sortal.foreign import ForeignModel
from sortal.models.layers import ACTIVATIONS, Layers, activate
from sortal.models.model import Model
from sortal.models.prepared import steps_of

_UNIT_STATES = 8


@dataclass(frozen=True)
class Layer:
    """The inputs of one layer of units. A variable's states are numbered from its start."""

    starts: Ints
    ordered: Bools
    """Whether a variable's states rise, but for the last, which is for gaps."""
    codes: Ints
    """Variables by rows: the state that each training row has."""
    shares: Floats
    """Of each state in its variable's training rows."""
    adds: Floats
    """States by units: the weights times the state's mean input."""
    biases: Floats
    barred: list[int]
    """The variables that no condition may test."""
    cuts: Floats | None = None
    """For hidden variables, units by states: the sum at which each state begins."""

    @cached_property
    def variables(self) -> Ints:
        """The variable of each state."""
        return np.repeat(np.arange(len(self.ordered)), np.diff(self.starts))


@dataclass(frozen=True)
class Network:
    layers: list[Layer]
    outputs: Floats
    """Output units by classes: a class's score, up to a constant. NaN if it is never answered."""


def read_network(source: Model, table: Table, grid: Grid, codes: Ints) -> Network:
    """The source's weights, over the states of the table's columns."""
    core, inputs, origins = _inputs(source, table)
    weights, biases, activation, classes = _weights(core)
    shares = table.weights / table.weights.sum()
    state_shares, adds = [], []
    for states, row in zip(grid.columns, codes, strict=True):
        own = np.flatnonzero(origins == states.column)
        members = sparse.csr_array((shares, (row, np.arange(len(row)))), (len(states), len(row)))
        state_shares.append(members.sum(axis=1))
        adds.append((members @ inputs[:, own]) @ weights[0][own])
    ordered, by_state = np.array([s.ordered for s in grid.columns]), np.concatenate(state_shares)
    means = _means(np.vstack(adds), by_state)
    barred = [states.column for states in grid.columns if states.is_identifier]
    layers = [Layer(grid.starts, ordered, codes, by_state, means, biases[0], barred)]
    sums = inputs @ weights[0] + biases[0]
    for onward, bias in zip(weights[1:], biases[1:], strict=True):
        outputs = sums.copy()
        activate(activation, outputs)
        layers.append(_hidden(sums.T, outputs.T, shares, onward, bias))
        sums = outputs @ onward + bias
    scores = np.full((len(biases[-1]), table.n_classes), np.nan)
    scores[:, classes] = [[0, 1]] if len(classes) == 2 else np.eye(len(classes))
    return Network(layers, scores)


def _hidden(sums: Floats, outputs: Floats, shares: Floats, onward: Floats, bias: Floats) -> Layer:
    """A unit's states are equal parts of the range of its output. None has gaps."""
    n_units, n_states = len(sums), _UNIT_STATES + 1
    low, span = outputs.min(axis=1, keepdims=True), np.ptp(outputs, axis=1, keepdims=True)
    codes = ((outputs - low) / np.where(span > 0, span, 1) * _UNIT_STATES).astype(np.int32)
    codes = codes.clip(0, _UNIT_STATES - 1)
    states = (codes + n_states * np.arange(n_units)[:, None]).ravel()
    by_state, totals = (
        np.bincount(states, amounts.ravel(), n_units * n_states).astype(np.float64)
        for amounts in (np.tile(shares, n_units), outputs * shares)
    )
    levels = _means(totals[:, None], by_state)
    # A state begins midway between the highest sum below it and the lowest in it or above.
    least, most = np.full(len(by_state), np.inf), np.full(len(by_state), -np.inf)
    np.minimum.at(least, states, sums.ravel())
    np.maximum.at(most, states, sums.ravel())
    above = np.minimum.accumulate(least.reshape(n_units, -1)[:, ::-1], axis=1)[:, ::-1]
    below = np.maximum.accumulate(most.reshape(n_units, -1), axis=1)
    cuts = np.hstack([np.full((n_units, 1), -np.inf), below[:, :-1] / 2 + above[:, 1:] / 2])
    adds = levels * np.repeat(onward, n_states, axis=0)
    starts = offsets(np.full(n_units, n_states))
    return Layer(starts, np.ones(n_units, dtype=bool), codes, by_state, adds, bias, [], cuts)


def _means(totals: Floats, shares: Floats) -> Floats:
    return np.asarray(totals / np.where(shares > 0, shares, 1)[:, None])


def _inputs(source: Model, table: Table) -> tuple[Model, sparse.csc_array, Ints]:
    """The network inside the source, its inputs by row, and the column that each is made from."""
    origins, model = np.arange(table.n_dense), source
    if isinstance(model, Pretrained):
        place = {name: index for index, name in enumerate(table.schema.names)}
        names = getattr(model.estimator, "feature_names_in_", None)
        if names is not None and table.schema.named:
            origins = np.array([place[name] for name in names])
        if not isinstance(model.estimator, Learner):
            return model, sparse.csc_array(table.dense[origins].T), origins
        table, model = model.encoded(table), model_of(model.estimator)
    for step in steps_of(model):
        table, origins = step.apply(table), origins[step.origins]
    model = model.core
    blocks = [sparse.csc_array(table.dense.T), *[table.block] * (table.block is not None)]
    if isinstance(model, Layers):
        classes = [source.schema.class_code(model.schema.classes[c]) for c in model.classes]
        model = replace(model, classes=np.array(classes))
    return model, sparse.hstack(blocks, format="csc"), origins


def _weights(core: Model) -> tuple[list[Floats], list[Floats], str, Ints]:
    if isinstance(core, Layers):
        return list(core.weights), list(core.biases), core.activation, core.classes
    network = core.estimator if isinstance(core, ForeignModel) else None
    activation = str(getattr(network, "activation", "")).replace("logistic", "sigmoid")
    if network is None or not hasattr(network, "coefs_") or activation not in ACTIVATIONS:
        raise SortalError(
            "network_rules reads the weights of an mlp, or of a bare scikit-learn MLPClassifier. "
            "For any other model, use trepan."
        )
    classes = np.array([core.schema.class_code(label) for label in network.classes_.tolist()])
    return network.coefs_, network.intercepts_, activation, classes
