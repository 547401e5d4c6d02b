"""For each kind of tree and rule set: where else to look, when a point keeps the old answer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import singledispatch
from typing import NamedTuple, TypeAlias

import numpy as np

from sortal.explanations import paths
from sortal.explanations.space import Box, Point, Space, bits, bounds, inside
from sortal.explanations.trail import Subject
from sortal.explanations.view import View
from sortal.models.answers import rule_probabilities
from sortal.models.calibrated import Calibrated
from sortal.models.model import Model
from sortal.models.nearest_rule import NearestRule
from sortal.models.pn_rules import PNRules
from sortal.models.rules import Rule, RuleSet
from sortal.models.tree import Tree
from sortal.models.tree_shape import soft_zone

Escapes: TypeAlias = Callable[[Box, Point], Iterable[Box]]
"""From a box and its nearest point, which keeps the answer: parts of the box that leave that
point out, and have between them every point that changes the answer."""

_SOFT_STEPS = 20
_MOST_ENDS = 30


class Guide(NamedTuple):
    space: Space
    escapes: Escapes
    is_exact: bool
    """Whether the model gives one answer throughout each stretch between its cuts."""


@singledispatch
def guide(core: Model, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    """`view` is of the core of `model`. None for a kind in which no change is sought."""
    return None


@guide.register
def _(tree: Tree, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    if tree.terms is not None:
        return None
    cuts: dict[int, list[float]] = defaultdict(list)
    owners = np.repeat(tree.column, tree.n_keys).tolist()
    for column, key in zip(owners, tree.keys.tolist(), strict=True):
        cuts[column].append(key)
    soft = np.flatnonzero(tree.soft[:, 0] < tree.soft[:, 1])
    for test in soft.tolist():
        cuts[int(tree.column[test])] += _steps(*tree.soft[test].tolist())
    space, outcomes = Space(view, cuts, fixed), dict[tuple[int, int], int]()

    def same_way(node: int, test: int, point: Point) -> Box:
        column = int(tree.column[test])
        if view.trail.counted(column):
            return space.same_count(column, point)
        subject, values = space.values(view.trail, column)
        if (test, choice := point.get(subject, 0)) not in outcomes:
            ways = paths.branches_of(tree, node, test, values)
            if zone := soft_zone(tree, test):  # in which each value is shared out in its own way
                is_near = (zone[0] < values) & (values < zone[2])
                ways = np.where(is_near, -2 - np.arange(len(values)), ways)
            outcomes[test, choice] = bits(ways == ways[choice])
        return {subject: outcomes[test, choice]}

    def escapes(box: Box, point: Point) -> Iterator[Box]:
        visits = paths.visits(tree, lambda column: space.value(column, point))
        asked = {visit.parent: visit.fork.tests for visit in visits if visit.fork}
        ways = (same_way(node, test, point) for node, tests in asked.items() for test in tests)
        return space.outside(box, _all_of(ways))

    return Guide(space, escapes, not len(soft))


def _steps(low: float, high: float) -> list[float]:
    """Cuts across a soft threshold, as round as its ends."""
    places = max(len(f"{end:.12g}".partition(".")[2]) for end in (low, high))
    steps = np.linspace(low / 2, high / 2, _SOFT_STEPS + 1)[1:-1] * 2
    return [low, *(round(step, places) for step in steps.tolist()), high]


def _all_of(boxes: Iterable[Box]) -> Box:
    found: dict[Subject, int] = {}
    for box in boxes:
        for subject, allowed in box.items():
            found[subject] = found.get(subject, -1) & allowed
    return found


def rule_space(rules: Iterable[Rule], view: View, fixed: frozenset[int]) -> Space | None:
    """None if a rule tests a count, which no box can stand for."""
    cuts: dict[int, list[float]] = defaultdict(list)
    for rule in rules:
        for condition in rule:
            cuts[condition.column] += bounds(condition)
    return None if any(map(view.trail.counted, cuts)) else Space(view, cuts, fixed)


def rule_escapes(
    space: Space, box: Box, fired: Iterable[Box], rivals: Sequence[Box]
) -> Iterator[Box]:
    """The answer changes only if a rule that fired stops, or one of some rivals starts."""
    held = _all_of(fired)
    yield from space.outside(box, held)
    kept = space.within(box, held)
    assert kept is not None
    space.work += len(rivals)
    yield from (both for rival in rivals if (both := space.within(kept, rival)) is not None)


@guide.register
def _(rules: RuleSet, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    if (space := rule_space(rules.rules, view, fixed)) is None:
        return None
    boxes = [space.box(rule) for rule in rules.rules]
    opposes = model.decide(rule_probabilities(model, rules)) != view.answer
    if rules.voting != "first" and _bends(model):
        opposes[:] = True

    def escapes(box: Box, point: Point) -> Iterator[Box]:
        fired, rivals = [], []
        for rule, is_rival in zip(boxes, opposes.tolist(), strict=False):
            space.work += 1
            if inside(point, rule):
                fired.append(rule)
                if rules.voting == "first":
                    break
            elif is_rival:
                rivals.append(rule)
        return rule_escapes(space, box, fired, rivals)

    return Guide(space, escapes, True)


def _bends(model: Model) -> bool:
    """Whether two votes that each give one answer might give another together."""
    is_calibrated = any(isinstance(each, Calibrated) for each in model.nesting())
    return is_calibrated and len(model.schema.classes) > 2


@guide.register
def _(rules: PNRules, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    lists = [own for each in rules.scored for own in (each.p_rules, each.n_rules)]
    if (space := rule_space((rule for own in lists for rule in own), view, fixed)) is None:
        return None
    boxes = [[space.box(rule) for rule in own] for own in lists]

    def escapes(box: Box, point: Point) -> Iterator[Box]:
        fired, rivals = [], []
        for p_rules, n_rules in zip(boxes[::2], boxes[1::2], strict=True):
            for own in p_rules, n_rules:
                first = next((at for at, rule in enumerate(own) if inside(point, rule)), len(own))
                fired += own[first : first + 1]
                rivals += own[:first]
                if first == len(own):
                    break
        return rule_escapes(space, box, fired, rivals)

    return Guide(space, escapes, True)


@guide.register
def _(rules: NearestRule, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    """Any value may change which rule is nearest, so some of the rules' ends are tried in turn."""
    cuts = {}
    for column in np.flatnonzero(rules.tested.any(axis=1) & (rules.metric.factors > 0)).tolist():
        ends = np.unique([rules.lows[column], rules.highs[column]])
        cuts[column] = ends[~np.isnan(ends)][:: len(ends) // _MOST_ENDS + 1].tolist()
    space = Space(view, cuts, fixed)
    opposing = np.flatnonzero(model.decide(rule_probabilities(model, rules)) != view.answer)

    def escapes(box: Box, point: Point) -> Iterator[Box]:
        space.work += len(space.subjects)
        yield from space.outside(box, {s: 1 << point.get(s, 0) for s in space.subjects})
        for rule in opposing.tolist() if not box else ():
            own = {s: allowed for s, allowed in space.box(rules.region(rule)).items() if allowed}
            if (both := space.within(box, own)) and not inside(point, both):
                yield both

    return Guide(space, escapes, False)
