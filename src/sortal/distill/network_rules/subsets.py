"""Subset search: a few conditions on a layer's inputs that put its units' sums past thresholds."""

from collections.abc import Iterator

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.distill.network_rules.units import Layer, Network
from sortal.distill.states import Masks

_KNOWN = np.array([[1.0], [1.0], [0.0]])


def trace_back(
    network: Network, row: int, label: int, z: float, max_conditions: int
) -> list[Masks]:
    """Why the network answers `label` for a row: conditions on each layer, from the last back.

    Each set of conditions makes the one before it hold, and the last is on the table's columns.
    """
    rivals = ~np.isnan(network.outputs[0]) & (np.arange(network.outputs.shape[1]) != label)
    leads = network.outputs[:, [label]] - network.outputs[:, rivals]
    layer = network.layers[-1]
    adds, needs = layer.adds @ leads, -layer.biases @ leads
    chain = []
    for below in reversed(network.layers[:-1]):
        chain.append(Goals(layer, adds, needs, z).subset(row, len(layer.ordered)))
        units, signs, cuts = np.array(list(bounds(layer, chain[-1]))).reshape(-1, 3).T
        units = units.astype(np.intp)
        layer = below
        adds, needs = layer.adds[:, units] * signs, (cuts - layer.biases[units]) * signs
    return [*chain, Goals(layer, adds, needs, z).subset(row, max_conditions)]


def bounds(layer: Layer, masks: Masks) -> Iterator[tuple[int, float, float]]:
    """Conditions on hidden units, as a unit, 1 or -1, and a sum to be above or below."""
    assert layer.cuts is not None
    for unit, mask in masks.items():
        first, last = np.flatnonzero(mask[:-1])[[0, -1]]
        for sign, cut in (1.0, layer.cuts[unit, first]), (-1.0, layer.cuts[unit, last + 1]):
            if np.isfinite(cut):
                yield unit, sign, cut


class Goals:
    """Sums over a layer's variables, each of which must exceed what it needs.

    A variable with a condition counts as the worst state that meets it. The others count as their
    worst too, or together as `z` standard deviations below their mean if that is more.
    """

    def __init__(self, layer: Layer, adds: Floats, needs: Floats, z: float) -> None:
        self.layer, self.adds, self.needs, self.z = layer, adds, needs, z
        starts, shares = layer.starts[:-1], layer.shares[:, None]
        means = np.add.reduceat(shares * adds, starts)
        variances = np.add.reduceat(shares * (adds - means[layer.variables]) ** 2, starts)
        worst = np.minimum.reduceat(np.where(shares > 0, adds, np.inf), starts)
        self.free = np.stack([worst, means, variances], axis=1)
        """Variables by 3 by goals, like all that is summed here."""
        self.scales = 1 / np.sqrt(variances.sum(axis=0).clip(1e-200))

    def subset(self, row: int, max_conditions: int) -> Masks:
        """Conditions that a row meets, which reach the goals or come as near as they can."""
        own = self.layer.codes[:, row]
        changes = _fixed(self.adds[self.layer.starts[:-1] + own]) - self.free
        sums, chosen = self.free.sum(axis=0), list[int]()
        while (shortfall := self._shortfall(sums)) > 0 and len(chosen) < max_conditions:
            shortfalls = self._shortfall(sums + changes)
            shortfalls[chosen + self.layer.barred] = np.inf
            if shortfalls[best := int(shortfalls.argmin())] >= shortfall:
                break
            sums = sums + changes[best]
            chosen.append(best)
        allowed, masks = float(self._shortfall(sums)) + 1e-9, {}
        for variable in reversed(chosen):
            sums = sums - changes[variable]
            if self._shortfall(sums) > allowed:
                others = sums - self.free[variable]
                masks[variable], worst = self._widened(variable, own[variable], others, allowed)
                sums = others + _fixed(worst)
        return dict(reversed(masks.items()))

    def _widened(
        self, variable: int, own: int, others: Floats, allowed: float
    ) -> tuple[Bools, Floats]:
        """As many states around the row's own as the goals allow, and the least that they add."""
        span = slice(*self.layer.starts[variable : variable + 2])
        occurs = self.layer.shares[span] > 0
        adds = np.where(occurs[:, None], self.adds[span], self.adds[span][own])
        gaps = len(adds) - 1
        if not self.layer.ordered[variable]:
            harm = self._shortfall(others + _fixed(np.minimum(adds, adds[own])))
            runs = [np.lexsort((-adds @ self.scales, harm))]
        else:
            upward, downward = np.arange(own + 1, gaps), np.arange(own - 1, -1, -1)
            runs = [] if own == gaps else [upward, downward, np.array([gaps])]
        mask, worst = np.arange(len(adds)) == own, adds[own]
        for run in runs:
            lows = np.minimum(np.minimum.accumulate(adds[run]), worst)
            if n_taken := int((self._shortfall(others + _fixed(lows)) <= allowed).sum()):
                mask[run[:n_taken]], worst = True, lows[n_taken - 1]
        mask[gaps] &= occurs[gaps]
        return mask, worst

    def _shortfall(self, sums: Floats) -> Floats:
        worst, mean, variance = sums[..., 0, :], sums[..., 1, :], sums[..., 2, :]
        sure = np.maximum(worst, mean - self.z * np.sqrt(np.maximum(variance, 0)))
        return np.asarray(np.maximum(self.needs - sure, 0) @ self.scales)


def _fixed(adds: Floats) -> Floats:
    """Known amounts, as their worst, their mean and their variance."""
    return np.asarray(adds[..., None, :] * _KNOWN)
