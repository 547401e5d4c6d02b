"""Naive Bayes and linear models: an intercept, and terms that each add to every score."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from sortal.arrays import LARGEST, Floats, Ints
from sortal.data.schema import GAP
from sortal.exporters.expressions import (
    TRUE,
    ZERO,
    Call,
    Constant,
    Data,
    Expr,
    Item,
    Key,
    case,
    function,
    is_gap,
    times,
)
from sortal.exporters.lowering.kinds import addends, probabilities
from sortal.exporters.lowering.rows import Row
from sortal.exporters.lowering.shares import bounded, reach, softmax
from sortal.exporters.program import Program, name_of
from sortal.exporters.python import runtime
from sortal.models.additive import FARTHEST, Additive, Term, floored_log
from sortal.models.kernel_density import KernelDensity
from sortal.models.likelihoods import (
    LevelLikelihoods,
    NormalDensities,
    WordLikelihoods,
    WordPresences,
)
from sortal.models.linear_terms import LevelWeights, NumberWeights

_Rows = Iterator[list[Expr]]
_NEGLIGIBLE = -60.0
"""The logarithm of a kernel's height beside the nearest one's."""


@probabilities.of(Additive)
def _additive(model: Additive, program: Program, row: Row) -> list[Expr]:
    names, is_out = model.schema.class_names, np.isneginf(model.intercept)
    sums = scores(np.where(is_out, 0, model.intercept), model.terms, names, program, row)
    pairs = zip(is_out, sums, strict=True)
    return softmax(program, names, [Constant(-math.inf) if out else own for out, own in pairs])


def scores(
    intercept: Floats, terms: Iterable[Term], names: Sequence[object], program: Program, row: Row
) -> list[Expr]:
    rows = chain.from_iterable(addends(term, program, row) for term in terms)
    return program.sums("score", names, chain([_constants(intercept)], rows))


def _constants(numbers: Floats) -> list[Expr]:
    return list(map(Constant, numbers.tolist()))


@addends.of(LevelLikelihoods)
def _level_likelihoods(term: LevelLikelihoods, program: Program, row: Row) -> _Rows:
    yield _by_level(row, term.column, term.levels, floored_log(term.likelihoods))


@addends.of(LevelWeights)
def _level_weights(term: LevelWeights, program: Program, row: Row) -> _Rows:
    yield _by_level(row, term.column, term.levels, term.weights)


def _by_level(row: Row, column: int, codes: Ints, weights: Floats) -> list[Expr]:
    tables = [dict(zip(codes.tolist(), each, strict=True)) for each in weights.T.tolist()]
    return [row.levels(column).lookup(table, table.get(GAP, 0.0)) for table in tables]


@addends.of(NumberWeights)
def _number_weights(term: NumberWeights, program: Program, row: Row) -> _Rows:
    values = [row.number(column) for column in term.columns.tolist()]
    is_word = np.array([isinstance(value, Item) for value in values])
    for at in np.flatnonzero(~is_word).tolist():
        steps = bounded(values[at], term.centres[at], term.units[at], FARTHEST)
        steps = case([(is_gap(values[at]), 0.0)], steps)
        steps = program.define(f"steps_{name_of(values[at])}", steps)
        yield [times(weight, steps) for weight in term.weights[at]]
    if is_word.any():
        per_unit = term.weights[is_word] / term.units[is_word, None]
        yield _constants(-term.centres[is_word] @ per_unit)
        yield from _by_word(program, row, term.columns[is_word], per_unit)


@addends.of(WordLikelihoods)
def _word_likelihoods(term: WordLikelihoods, program: Program, row: Row) -> _Rows:
    yield from _by_word(program, row, term.columns, floored_log(term.likelihoods))


@addends.of(WordPresences)
def _word_presences(term: WordPresences, program: Program, row: Row) -> _Rows:
    having, lacking = floored_log(term.likelihoods), floored_log(1 - term.likelihoods)
    yield _constants(lacking.sum(axis=0))
    yield from _by_word(program, row, term.columns, having - lacking, once=True)


def _by_word(
    program: Program, row: Row, columns: Ints, weights: Floats, *, once: bool = False
) -> _Rows:
    """Each word's weights, times its value or else once, by a loop over the words of a text."""
    tables: dict[Expr, dict[Key, list[float]]] = defaultdict(dict)
    for column, own in zip(columns.tolist(), weights.tolist(), strict=True):
        if isinstance(value := row.number(column), Item):
            tables[value.whole][value.key] = own
        else:
            yield [
                times(weight, case([(value > 0.0, 1.0)], 0.0) if once else value) for weight in own
            ]
    for words, table in tables.items():
        arguments = words, Data("word_scores", table), Constant(weights.shape[1]), Constant(once)
        sums = program.define(f"sums_{name_of(words)}", Call(runtime.word_sums, arguments, ""))
        yield [Item(sums, output) for output in range(weights.shape[1])]


@addends.of(NormalDensities)
def _normal_densities(term: NormalDensities, program: Program, row: Row) -> _Rows:
    shifts = np.log(term.deviations).tolist()
    for at, column in enumerate(term.columns.tolist()):
        value, logs = row.number(column), []
        for mean, deviation, shift in zip(
            term.means[at].tolist(), term.deviations[at].tolist(), shifts[at], strict=True
        ):
            low, high = reach(mean, deviation, FARTHEST)
            near = (value >= low if low > -LARGEST else TRUE) & (value <= high)
            log = -0.5 * function("square", (value - mean) / deviation) - shift
            farthest = -0.5 * FARTHEST * FARTHEST - shift
            logs.append(case([(near, log), (is_gap(value), 0.0)], farthest))
        yield _relative(program, f"density_{name_of(value)}", logs)


def _relative(program: Program, name: str, logs: list[Expr]) -> list[Expr]:
    """Less their largest, or one wild value would drown the other columns."""
    logs = program.each(name, range(1, len(logs) + 1), logs)
    most = program.define(f"top_{name}", function("greatest", *logs))
    return [log - most for log in logs]


@addends.of(KernelDensity)
def _kernel_density(term: KernelDensity, program: Program, row: Row) -> _Rows:
    value, logs = row.number(term.column), []
    known, name = ~is_gap(value), name_of(value)
    for (start, end), width in zip(pairwise(term.starts), term.bandwidths.tolist(), strict=True):
        centres, shares = term.centres[start:end].tolist(), term.shares[start:end].tolist()
        with program.only_if(known):
            log = _log_mixture(program, name, value, centres, shares, width)
        logs.append(case([(known, log)], ZERO))
    yield _relative(program, f"density_{name}", logs)


def _log_mixture(
    program: Program,
    name: str,
    value: Expr,
    centres: list[float],
    shares: list[float],
    width: float,
) -> Expr:
    def log_height(distance: Expr) -> Expr:
        return -0.5 * function("square", distance / width)

    # Beyond this reach every kernel is equally far.
    low, high = reach(0, width, FARTHEST)
    inside = program.define(
        f"near_{name}", function("least", function("greatest", value, low), high)
    )
    distances = [function("abs", inside - centre) for centre in centres]
    nearest = program.define(f"nearest_{name}", log_height(function("least", *distances)))
    heights = (function("greatest", log_height(each) - nearest, _NEGLIGIBLE) for each in distances)
    terms = (share * function("exp", height) for share, height in zip(shares, heights, strict=True))
    return nearest + function("ln", program.total(f"kernels_{name}", terms)) - math.log(width)
