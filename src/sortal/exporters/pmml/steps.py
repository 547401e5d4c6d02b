"""Preparation as derived fields."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from sortal.arrays import LARGEST
from sortal.data.schema import LEVELLED, Kind
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.exporters.pmml.conditions import indicator
from sortal.exporters.pmml.fields import Document, Feature, Features, among, seen_levels
from sortal.exporters.pmml.markup import (
    CANNOT,
    binned,
    call,
    element,
    if_known,
    lookup,
    over,
    text,
    when,
)
from sortal.exporters.refusals import refusal
from sortal.models.model import Model
from sortal.models.prepared import Prepared, Step
from sortal.prepare.binning import Bins
from sortal.prepare.clipping import Clip
from sortal.prepare.coding import OneHot, Recast
from sortal.prepare.counting import Counts
from sortal.prepare.gap_levels import GapLevels
from sortal.prepare.imputing import Impute
from sortal.prepare.scaling import Scale, UnitLength
from sortal.prepare.selection import Select
from sortal.prepare.words import Words


def inner_features(model: Model, features: Features, document: Document) -> Features:
    """The columns of a wrapper's inner model."""
    for step in model.steps if isinstance(model, Prepared) else ():
        features = cache(partial(_output, step, features, document))
    return features


def core_features(model: Model, features: Features, document: Document) -> Features:
    for each in model.nesting():
        features = inner_features(each, features, document)
    return features


def _output(step: Step, features: Features, document: Document, index: int) -> Feature:
    match step:
        case Select():
            return features(step.columns[index])
        case Counts():
            return _counted(step, features, document, index)
        case Words():
            if (column := step.output.columns[index]).kind is Kind.WORD:
                raise SortalError(
                    f"The model reads the free text in column {quoted(column.name)}, which PMML "
                    "engines do not cut into the same words. Export to Python, or train with "
                    "that column ignored."
                )
            return features(int(step.origins[index]))
        case OneHot():
            return _one_hot(step, features, document, index)
        case UnitLength():
            return _unit_length(step, features, document, index)
        case Impute():
            return _imputed(step, features(index), document, index)
        case Bins():
            return _binned(step, features(index), document, index)
        case Recast():
            return _recast(step, features(index), document, index)
        case GapLevels():
            return _with_gap_level(step, features(index), document, index)
        case Scale():
            return _scaled(step, features(index), document, index)
        case Clip():
            return _clipped(step, features(index), document, index)
    raise refusal(CANNOT, step)


def _seen(step: Step, feature: Feature, index: int) -> list[int]:
    """A member of a vote has seen fewer levels than the whole."""
    return sorted(feature.seen & seen_levels(step.schema.columns[index]))


def _imputed(step: Impute, feature: Feature, document: Document, index: int) -> Feature:
    field, fill = feature.field, float(step.fills[index])
    if step.schema.columns[index].kind not in LEVELLED:
        filled = element("FieldRef", field=field, mapMissingTo=fill)
        return replace(feature, field=document.define(f"filled({field})", filled), is_complete=True)
    seen, usual = _seen(step, feature, index), [] if np.isnan(fill) else [int(fill)]
    otherwise = (text(feature.levels[code]) for code in usual)
    value = when(among(field, feature.spell(seen)), field, *otherwise)
    field = document.define(f"filled({field})", value, "string")
    return Feature(field, feature.levels, frozenset(seen + usual), is_complete=bool(usual))


def _binned(step: Bins, feature: Feature, document: Document, index: int) -> Feature:
    if index not in step.columns:
        return feature
    feature.require_exact()
    levels = step.output.columns[index].levels
    if len(set(levels)) < len(levels):  # dates are shown only to the microsecond
        levels = tuple(map(str, range(len(levels))))
    value = binned(feature.field, step.cuts[step.columns.index(index)], levels)
    field = document.define(f"bin({feature.field})", value, "string")
    return Feature(field, levels, frozenset(range(len(levels))), feature.is_complete)


def _recast(step: Recast, feature: Feature, document: Document, index: int) -> Feature:
    if (step.schema.columns[index].kind, step.kinds[index]) != (Kind.ORDINAL, Kind.NUMERIC):
        return feature
    ranks = {feature.levels[code]: code for code in _seen(step, feature, index)}
    return Feature(document.define(f"rank({feature.field})", lookup(feature.field, ranks)))


def _with_gap_level(step: GapLevels, feature: Feature, document: Document, index: int) -> Feature:
    if index not in step.columns:
        return feature
    # Spellings that no level has. An unseen one must not pass for the gap's.
    field, stem = feature.field, "(" * max(map(len, feature.levels), default=0)
    gap, unseen = f"{stem}(missing)", f"{stem}(unseen)"
    known = when(among(field, feature.spell(sorted(feature.seen))), field, text(unseen))
    field = document.define(f"level({field})", if_known(field, known, text(gap)), "string")
    return Feature(field, (*feature.levels, gap), feature.seen | {len(feature.levels)})


def _one_hot(step: OneHot, features: Features, document: Document, index: int) -> Feature:
    origins = step.origins
    source = int(origins[index])
    feature = features(source)
    if source not in step.columns:
        return feature
    code = sorted(seen_levels(step.schema.columns[source]))[int((origins[:index] == source).sum())]
    value = when(among(feature.field, feature.spell([code])), 1, 0)
    return Feature(document.define(step.output.names[index], value), is_complete=True)


def _scaled(step: Scale, feature: Feature, document: Document, index: int) -> Feature:
    offset, divisor = float(step.offsets[index]), float(step.divisors[index])
    if (offset, divisor) == (0, 1):
        return feature
    shifted = document.clipped(call("-", feature.field, offset), -LARGEST, LARGEST)
    value = document.clipped(call("/", shifted, divisor), -LARGEST, LARGEST)
    return replace(feature, field=document.define(f"scaled({feature.field})", value))


def _clipped(step: Clip, feature: Feature, document: Document, index: int) -> Feature:
    bounds = step.lows[index], step.highs[index]
    if np.isinf(bounds).all():
        return feature
    value = document.clipped(feature.field, *np.clip(bounds, -LARGEST, LARGEST).tolist())
    return replace(feature, field=document.define(f"clipped({feature.field})", value))


def _unit_length(step: UnitLength, features: Features, document: Document, index: int) -> Feature:
    feature = features(index)
    if step.schema.columns[index].kind is not Kind.NUMERIC:
        return feature
    if step not in document.row_lengths:
        fields = [features(at).field for at in step.schema.indices(Kind.NUMERIC)]
        document.row_lengths[step] = _length(fields, document)
    value = call("/", feature.field, document.row_lengths[step])
    field = document.define(f"scaled({feature.field})", value)
    return replace(feature, field=field, is_rounded=True)


def _length(fields: list[str], document: Document) -> str:
    """Measured against the largest number, so that no square overflows or vanishes."""
    numbers = [if_known(field, field, 0) for field in fields]
    largest = document.define("largest number", over("max", (call("abs", x) for x in numbers)))
    squares = over("sum", (call("pow", call("/", x, largest), 2) for x in numbers))
    root = call("*", largest, call("sqrt", squares))
    return document.define("row length", when(call("greaterThan", largest, 0), root, 1))


def _counted(step: Counts, features: Features, document: Document, index: int) -> Feature:
    if index >= len(step.groups):
        return features(index - len(step.groups))
    group, column = step.groups[index], step.output.columns[index]
    total = over("sum", (indicator(each, step.schema, features, document) for each in group))
    count = document.define(f"sum of {column.name}", total)
    field = document.define(column.name, binned(count, range(len(group)), column.levels), "string")
    return Feature(field, column.levels, frozenset(range(len(group) + 1)), is_complete=True)
