"""The smallest change to a row that gets it another answer, by best-first branch and bound.

Smallest means the fewest columns, and then the least distance, as `choices` measures it. The search
keeps boxes of rows, and predicts the nearest row of the nearest box with the whole model. If that
keeps the answer, the box is replaced by those parts of it in which the answer could differ.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sortal.arrays import Bools
from sortal.data.schema import LEVELLED, Kind
from sortal.display import counted, listing, printable
from sortal.explanations.decisions import overruler
from sortal.explanations.escapes import Guide, guide
from sortal.explanations.phrases import (
    class_names,
    indented,
)
from sortal.explanations.space import Box, Point, Space, nearest
from sortal.explanations.view import View
from sortal.models.model import Model
from sortal.models.prepared import steps_of

_PATIENCE = 300_000
"""In tests tried and boxes made: a few seconds."""
_BATCH = 64
_LAST_RESORTS = 4_000


@dataclass(frozen=True)
class Flip:
    """A change to a row that gets it another answer.

    Attributes
    ----------
    changes : dict
        The new value of each column that changes: a number, a level, an ISO date or a whole text.
    prediction
        The class that the changed row gets.
    probabilities : dict
        The changed row's probability of each class.
    smallest : bool
        Whether no smaller change exists. If False, it is the smallest that was found.
    """

    changes: dict[str, Any]
    prediction: Any
    probabilities: dict[Any, float] = field(repr=False)
    smallest: bool


def flip_of(model: Model, view: View, fixed: frozenset[int]) -> tuple[Flip | None, list[str]]:
    """The change, if the model is of a kind that has one; and lines that tell of it."""
    if (found := guide(model.core, model, view.through(steps_of(model)), fixed)) is None:
        return None, []
    space, schema = found.space, model.schema
    point, is_finished = _search(model, found)
    is_sure = is_finished and found.is_exact and space.is_whole
    keeping = f", with {listing(schema.names[at] for at in sorted(fixed))} fixed" * bool(fixed)
    if point is None:
        verdict = "gives another answer" if is_sure else "that gives another answer was found"
        return None, [f"No change of values {verdict}{keeping}."]
    probabilities = model.predict_proba(space.table([point]))
    answer = int(model.decide(probabilities)[0])
    changes = {schema.names[s.column]: _typed(space, s.column, point) for s in sorted(point)}
    classes = schema.class_values.tolist()
    flip = Flip(
        changes,
        classes[answer],
        dict(zip(classes, probabilities[0].tolist(), strict=True)),
        is_sure,
    )
    name, share = class_names(model)[answer], probabilities[0, answer]
    outcome = f"{name}, with probability {share:.4f}"
    if share < probabilities.max():
        outcome = f"{name} because of {overruler(model)}, though its probability is {share:.4f}"
    return flip, [
        f"The smallest change {'' if is_sure else 'found '}that gives another answer{keeping}:",
        *indented(_change_lines(space, point)),
        f"The answer is then {outcome}.",
    ]


def _search(model: Model, found: Guide) -> tuple[Point | None, bool]:
    """The point, and whether every nearer one was ruled out."""
    space, order = found.space, count(1)
    # A point that is known to change the answer has no box, and waits until none is nearer.
    heap: list[tuple[tuple[int, float], int, Point, Box | None]] = [((0, 0.0), 0, {}, {})]
    seen: set[frozenset[Any]] = set()
    while heap and heap[0][3] is not None and space.work < _PATIENCE:
        batch = [heapq.heappop(heap)]
        while heap and heap[0][3] is not None and len(batch) < _BATCH:
            batch.append(heapq.heappop(heap))
        changed = _changes_answer(model, space, [point for _, _, point, _ in batch])
        for (cost, turn, point, box), is_changed in zip(batch, changed, strict=True):
            assert box is not None
            if is_changed:
                heapq.heappush(heap, (cost, turn, point, None))
                break  # the rest of the batch are no nearer
            if space.work >= _PATIENCE:
                heapq.heappush(heap, (cost, turn, point, box))
                continue
            for part in found.escapes(box, point):
                space.work += 1 + len(part) // 4
                if (key := frozenset(part.items())) not in seen:
                    seen.add(key)
                    own = nearest(part)
                    heapq.heappush(heap, (space.cost(own), next(order), own, part))
    if not heap or heap[0][3] is None:
        return heap[0][2] if heap else None, True
    heap.sort()
    sample = heap[:: len(heap) // _LAST_RESORTS + 1]
    points = [point for _, _, point, _ in sorted([*sample, *(e for e in heap if e[3] is None)])]
    return _trimmed(model, space, points), False


def _changes_answer(model: Model, space: Space, points: Sequence[Point]) -> Bools:
    changed: Bools = model.decide(model.predict_proba(space.table(points))) != space.view.answer
    return changed


def _trimmed(model: Model, space: Space, points: Sequence[Point]) -> Point | None:
    """The first of some points that changes the answer, less the changes that it can do without."""
    best = None
    while points:
        some, points = points[: 4 * _BATCH], points[4 * _BATCH :]
        if (changed := _changes_answer(model, space, some)).any():
            best = some[int(changed.argmax())]
            fewer = ({s: at for s, at in best.items() if s != spared} for spared in best)
            points = sorted(fewer, key=space.cost)
    return best


def _typed(space: Space, index: int, point: Point) -> Any:
    column = space.view.source.schema.columns[index]
    if column.kind is Kind.TEXT:
        return space.text(index, point)
    value = next(
        space.chosen(subject, at) for subject, at in point.items() if subject.column == index
    )
    if column.kind in LEVELLED:
        return column.levels[int(value)]
    if column.kind is Kind.DATE:
        return column.show(value)
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _change_lines(space: Space, point: Point) -> list[str]:
    lines = []
    for subject, choice in sorted(point.items()):
        column = space.view.source.schema.columns[subject.column]
        old, new = space.chosen(subject, 0), space.chosen(subject, choice)
        if subject.word:
            word = f'"{printable(subject.word)}"'
            times = f" {counted(abs(new - old), 'time')}" * (new > 0 and (old, new) != (0, 1))
            lines.append(f"{column.title}: {'add' if new > old else 'remove'} {word}{times}")
        else:
            if math.isnan(old) or (column.levels and old < 0):
                was = "missing" if math.isnan(old) else "a new level"
            else:
                was = column.show(old)
            lines.append(f"{column.title}: from {was} to {column.show(new)}")
    return lines
