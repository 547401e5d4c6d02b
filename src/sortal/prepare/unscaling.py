"""From weights on a design matrix to terms in the user's own units and levels."""

from typing import NamedTuple

import numpy as np

from sortal.arrays import Bools, Floats
from sortal.data.schema import GAP, LEVELLED, Kind
from sortal.models.linear import Linear
from sortal.models.linear_terms import DAY, LevelWeights, LinearTerm, NumberWeights
from sortal.prepare.design import Design


class Unscaled(NamedTuple):
    intercept: Floats
    """The scores of the baseline row: every number at its mean, every level the commonest."""
    terms: tuple[LinearTerm, ...]
    influences: Floats
    """For each source column, how far it moves the scores of the training rows."""


def unscaled(design: Design, weights: Floats, intercept: Floats) -> Unscaled:
    """The same scores from the source's columns. `weights` is outputs by the design's columns."""
    schema, origins = design.source.schema, design.origins
    by_column, intercept = weights.T, intercept.copy()
    used = np.asarray(by_column.any(axis=1))
    terms: list[LinearTerm] = []
    if len(numbers := np.flatnonzero(used & ~schema.levelled[origins])):
        columns = origins[numbers].astype(np.int64)
        is_word, is_date = (
            np.isin(columns, schema.indices(kind) if kind in schema.kinds else [])
            for kind in (Kind.WORD, Kind.DATE)
        )
        spreads = np.sqrt(design.variances[numbers]) * design.divisors[columns]
        units = _units(np.where(is_word, 0, spreads), is_date)
        intercept += np.where(is_word, 0, design.means[numbers]) @ by_column[numbers]
        per_unit = by_column[numbers] * (units / design.divisors[columns])[:, None]
        centres = np.where(is_word, 0, design.usual[columns])
        terms.append(NumberWeights(columns, centres, units, per_unit))
    for index in schema.indices(*LEVELLED):
        if not used[made := np.flatnonzero(origins == index)].any():
            continue
        if schema.columns[index].kind is Kind.ORDINAL:
            levels = np.flatnonzero(design.source.level_weights(index).any(axis=1))
            effects = np.outer((levels - design.usual[index]), by_column[made])
            effects /= design.divisors[index]
            intercept += design.means[made] @ by_column[made]
        else:
            levels = design.levels[made]
            reference = by_column[made[levels == design.usual[index]]].sum(axis=0)
            levels[levels == len(schema.columns[index].levels)] = GAP
            effects = by_column[made] - reference
            intercept += reference
        terms.append(LevelWeights(index, levels.astype(np.int64), effects))
    moves = np.sqrt(design.variances * (weights**2).sum(axis=0))
    influences = np.bincount(origins, moves, len(schema.columns)).astype(np.float64)
    return Unscaled(intercept, tuple(terms), influences)


def by_class(design: Design, weights: Floats, intercept: Floats) -> Unscaled:
    """`unscaled`, with an output for every class in the schema. One without weight cannot win.

    One output for two classes is the second one's score, against zero for the first.
    """
    n_classes, scored = design.source.n_classes, design.classes[-len(weights) :]
    all_weights, all_intercepts = np.zeros((n_classes, design.width)), np.full(n_classes, -np.inf)
    all_intercepts[design.classes] = 0
    all_weights[scored], all_intercepts[scored] = weights, intercept
    return unscaled(design, all_weights, all_intercepts)


def linear_model(
    design: Design, weights: Floats, intercept: Floats, method: str, n_iter: int, slope: float = 1
) -> Linear:
    """The model whose probabilities are the softmax of `slope` times the scores."""
    found = by_class(design, weights * slope, intercept * slope)
    return Linear(
        design.source.schema, **found._asdict(), method=method, slope=float(slope), n_iter=n_iter
    )


def _units(spreads: Floats, is_date: Bools) -> Floats:
    """The round steps for which weights are given: 1 or a day, unless far from the spread."""
    bases = np.where(is_date & (spreads >= DAY), DAY, 1.0)
    ratios = np.where(spreads > 0, np.maximum(spreads, 1e-300) / bases, 1)
    powers = np.where((ratios >= 0.1) & (ratios < 100), 0, np.floor(np.log10(ratios)))
    # Python's powers of ten are the nearest floats, which NumPy's need not be.
    return np.asarray(bases * [10.0**power for power in powers.tolist()])
