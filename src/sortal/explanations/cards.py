"""The working of a points card: the lines that a row matches, added up."""

from collections.abc import Iterator

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.display import aligned, counted, exact
from sortal.explanations.escapes import Guide, guide, rule_escapes, rule_space
from sortal.explanations.phrases import (
    class_names,
    contest_text,
    indented,
    shares_text,
    shown_classes,
)
from sortal.explanations.rules import rule_reasons
from sortal.explanations.space import Box, Point, inside
from sortal.explanations.stages import Contributions, Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View
from sortal.models.card import Card
from sortal.models.model import Model
from sortal.models.scorecard import Scorecard

_N_RULES_NAMED = 3
_N_REASON_CODES = 4


@working.register
def _(card: Card, view: View) -> list[Stage]:
    fired = [index for index, rows in enumerate(card.matched(view.table)) if len(rows)]
    totals, names = card.totals(view.table)[0], class_names(card)
    lines = [f"{counted(len(fired), 'rule matches', 'rules match')}, of {card.size:,}:"]
    for label in shown_classes(totals, view.answer):
        rows = [["start", exact(card.base[label]), ""]]
        for index in (index for index in fired if card.labels[index] == label):
            first, *others = [view.beside_value(c) for c in card.rules[index]] or ["any row"]
            rows.append([f"rule {index + 1}", f"{card.points[index]:+d}", f"if  {first}"])
            rows += [["", "", f"and {test}"] for test in others]
        sums = aligned([row[:2] for row in [*rows, ["total", exact(totals[label])]]])
        tests = [*(row[2] for row in rows), ""]
        width = len(sums[-1])
        own = [f"{line:{width}}  {test}".rstrip() for line, test in zip(sums, tests, strict=True)]
        lines += indented([f"Points for {names[label]}", *indented(own)])
    shares = shares_text(card, card.probabilities(totals), view.answer)
    lines.append(f"The odds double with each lead of {exact(card.doubling)}, which gives {shares}.")
    return [_stage(card, view, fired, totals, lines)]


@working.register
def _(card: Scorecard, view: View) -> list[Stage]:
    bins, totals = card.bins_of(view.table), card.totals(view.table)[0]
    label = card.scored[0] if len(card.scored) == 1 else view.answer
    lost, name = card.points_lost(bins)[0], class_names(card)[label]
    rows = [["", "", "Bin", "Points", "Below best"], ["", "start", "", exact(card.base[label]), ""]]
    for place, (each, index) in enumerate(zip(card.characteristics, bins[0], strict=True)):
        if each.label == label:
            text = view.text(card.rules[index][0]) if index >= 0 else "none"
            points = f"{card.points[index] if index >= 0 else 0:+d}"
            rows.append([each.code, view.value_text(each.column), text, points, str(lost[place])])
    rows.append(["", "score", "", exact(totals[label]), ""])
    lines = [f"The score for {name} is {exact(totals[label])}:", *indented(aligned(rows, left=3))]
    if len(card.scored) > 1:
        others = (k for k in shown_classes(totals, label) if k != label and k in card.scored)
        scores = ", ".join(f"{class_names(card)[k]} {exact(totals[k])}" for k in others)
        lines.append(f"The next cards give {scores}.")
    lines.append(
        f"The odds are {exact(card.base_odds)} to 1 at {exact(card.base_score)}, and double with "
        f"each {counted(card.doubling, 'point')}, which gives "
        f"{shares_text(card, card.probabilities(totals), view.answer)}."
    )
    places, worst = card.worst(bins, view.answers, _N_REASON_CODES)
    codes = [
        {
            "code": card.characteristics[place].code,
            "value": view.value_text(card.characteristics[place].column),
            "points_lost": int(lost[place]),
        }
        for place in places[0, worst[0] > 0]
    ]
    if codes:
        lines.append("Reason codes, by the points lost against the column's best bin:")
        lines += indented(aligned([list(map(str, code.values())) for code in codes], left=2))
    fired = bins[0, bins[0] >= 0].tolist()
    return [_stage(card, view, fired, totals, lines, score=int(totals[label]), reason_codes=codes)]


def _stage(
    card: Card, view: View, fired: list[int], totals: Floats, lines: list[str], **facts: object
) -> Stage:
    leads = _leads(card, view.answers[:1], view.rivals[:1])[:, 0]
    unit = np.log(2) / card.doubling
    contributions = Contributions.of(
        f"the log odds of {contest_text(card, view)}",
        (card.base[view.answer] - card.base[view.rival]) * unit,
        (
            (view.trail.subject(condition.column), leads[index] * unit / len(card.rules[index]))
            for index in fired
            for condition in card.rules[index]
        ),
    )
    rules = [
        {
            "rule": index + 1,
            "conditions": list(map(view.text, card.rules[index])),
            "class": card.schema.class_names[card.labels[index]],
            "points": int(card.points[index]),
        }
        for index in fired
    ]
    start, sums = by_class(card, card.base), by_class(card, totals)
    facts = {"rules": rules, "start": start, "totals": sums, "doubling": card.doubling} | facts
    return stage(card, view, "card", lines, contributions, **facts)


def _leads(card: Card, answers: Ints, rivals: Ints) -> Ints:
    """Rules by rows: what each rule would add to the lead of the answer over its rival."""
    labels = card.labels[:, None]
    return np.asarray(card.points[:, None] * ((labels == answers) * 1 - (labels == rivals)))


@reasons.register
def _(card: Card, view: View) -> Texts:
    """The rules that do most for the answer."""
    texts = np.full(len(view), "", object)
    leaders = np.full((_N_RULES_NAMED, len(view)), -1)
    most = np.zeros(leaders.shape, np.int64)
    for index, rows in enumerate(card.matched(view.table)):
        label, held = card.labels[index], np.full(len(rows), index)
        leads = card.points[index] * (
            (view.answers[rows] == label) * 1 - (view.rivals[rows] == label)
        )
        for rank in range(_N_RULES_NAMED):  # an insertion sort, of all rows at once
            ahead = np.flatnonzero(leads > most[rank, rows])
            cells = rank, rows[ahead]
            leaders[cells], held[ahead] = held[ahead], leaders[cells]
            most[cells], leads[ahead] = leads[ahead], most[cells]
    for rank, named in enumerate(leaders):
        for index in np.unique(named[named >= 0]).tolist():
            rows, name = np.flatnonzero(named == index), class_names(card)[card.labels[index]]
            title = f"{'; ' * (rank > 0)}rule {index + 1} ({card.points[index]:+d} for {name})"
            texts[rows] += rule_reasons(view, title, card.rules[index], rows)
    return np.where(texts == "", "the starting points, since no rule adds to the lead", texts)


@reasons.register
def _(card: Scorecard, view: View) -> Texts:
    """The score, and the reason codes with the points that each lost."""
    labels = view.answers if len(card.scored) > 1 else np.full(len(view), card.scored[0])
    scores = card.totals(view.table)[np.arange(len(view)), labels].astype(np.int64)
    texts = "score " + scores.astype(str).astype(object)
    places, lost = card.worst(card.bins_of(view.table), view.answers, _N_REASON_CODES)
    for rank in range(places.shape[1]):
        for place, each in enumerate(card.characteristics):
            if len(rows := np.flatnonzero((places[:, rank] == place) & (lost[:, rank] > 0))):
                said = view.said(view.trail.subject(each.column), rows)
                points = (-lost[rows, rank]).astype(str).astype(object)
                texts[rows] += f"; {each.code} " + said + " (" + points + ")"
    return np.asarray(texts)


@guide.register
def _(card: Card, model: Model, view: View, fixed: frozenset[int]) -> Guide | None:
    if (space := rule_space(card.rules, view, fixed)) is None:
        return None
    boxes = [space.box(rule) for rule in card.rules]
    # With two classes, only a rule that moves the lead the right way can change the answer.
    leads = _leads(card, view.answers[:1], view.rivals[:1])[:, 0]
    is_simple = len(card.base) == 2 and model.decide(np.eye(2)).tolist() == [0, 1]

    def escapes(box: Box, point: Point) -> Iterator[Box]:
        fired, rivals = [], []
        space.work += len(boxes)
        for rule, lead in zip(boxes, leads.tolist(), strict=True):
            if inside(point, rule):
                fired += [rule] * (lead > 0 or not is_simple)
            elif lead < 0 or not is_simple:
                rivals.append(rule)
        return rule_escapes(space, box, fired, rivals)

    return Guide(space, escapes, True)
