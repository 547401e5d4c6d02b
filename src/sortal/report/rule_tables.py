"""Models that are made of rules, as tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sortal.arrays import Floats
from sortal.data.schema import Schema
from sortal.display import amount, exact
from sortal.models.answers import final_probabilities, rule_probabilities
from sortal.models.card import Card
from sortal.models.condition import Condition
from sortal.models.model import Model
from sortal.models.nearest_rule import NearestRule
from sortal.models.pn_rules import PNRules, ScoredClass
from sortal.models.rules import VOTINGS, RuleSet
from sortal.models.scorecard import Scorecard
from sortal.report.tables import MAX_ROWS, Answer, Bar, Cell, Grid, Premise, left_out

_MAX_CONDITIONS = 40
_MAX_SCORED_CLASSES = 20
_GAPS = "A gap meets only a condition that says so."
_LIFT = "Lift is how many times as common the class is under the rule as in all rows."


def rule_set(model: Model, rules: RuleSet) -> Iterator[Grid]:
    shown = range(min(rules.size, MAX_ROWS))
    premises = {index: _premise(rules.rules[index], rules.schema) for index in shown}
    premises[rules.size] = Premise(["no rule matches" if rules.size else "any row"])
    heads, rows = _rule_rows(model, rules, premises, rules.class_totals)
    rows[-1][0] = "else" if rules.size else ""
    if rules.voting != "first" and rules.size:
        heads.append("Adds")
        for index, row in zip(premises, rows, strict=True):
            row.append(_vote(rules, index) if index < rules.size else "")
    if rules.size:
        note = f"{left_out(rules.size, 'rule')} {_GAPS} {_LIFT}".strip()
        yield Grid(heads, rows, left=3, note=note, opening=VOTINGS[rules.voting])
    else:
        yield Grid(heads[:-1], [rows[0][:-1]], left=3)
    if others := rules.associations:
        rows = [
            [
                str(number),
                _premise(rule.premise, rules.schema),
                rule.consequent.text(rules.schema),
                amount(rule.p + rule.n),
                _share(rule.p, rule.p + rule.n),
            ]
            for number, rule in enumerate(others[:MAX_ROWS], 1)
        ]
        caption = "Rules about other columns, which decide nothing"
        yield Grid(heads[:5], rows, 3, caption, left_out(len(others), "rule"))


def nearest_rule(model: Model, rules: NearestRule) -> Iterator[Grid]:
    shown = range(min(rules.size, MAX_ROWS))
    premises = {index: _listed(list(rules.condition_texts(index))) for index in shown}
    how = "The nearest rule decides, and of equally near ones the first."
    note = f"{left_out(rules.size, 'rule')} A gap is inside every interval. {_LIFT}".strip()
    yield Grid(*_rule_rows(model, rules, premises, rules.totals), left=3, note=note, opening=how)


def card(points: Card, costs: Floats | None) -> Iterator[Grid]:
    names = points.schema.class_names

    def row(title: str, premise: Premise, label: int, gain: str, counts: Floats) -> list[Cell]:
        share = _share(counts[label], counts.sum())
        return [title, premise, Answer(names[label]), gain, amount(counts.sum()), share]

    rows = [
        row("start", Premise(["any row"]), label, exact(base), points.counts[-1])
        for label, base in enumerate(points.base[:MAX_ROWS])
    ]
    for index, rule in enumerate(points.rules[:MAX_ROWS]):
        premise, gain = _premise(rule, points.schema), f"{points.points[index]:+d}"
        rows.append(row(str(index + 1), premise, points.labels[index], gain, points.counts[index]))
    yield Grid(
        ["Rule", "If", "Class", "Points", "Rows", "In class"],
        rows,
        left=3,
        note=f"{left_out(points.size, 'rule')} {_GAPS}".strip(),
        opening=f"Every rule that matches adds its points. {points.answer_text(costs)}",
    )
    leads, odds = zip(*points.odds_table(), strict=True)
    heads = ["Lead in points", *map(str, leads)]
    law = f"The odds double with each lead of {exact(points.doubling)}."
    if len(names) == 2:
        yield Grid(heads, [["Probability", *(f"{o / (1 + o):.0%}" for o in odds)]], note=law)
    else:
        yield Grid(heads, [["Odds over the other class", *(f"{o:.3g}" for o in odds)]], note=law)


def scorecard(points: Scorecard, costs: Floats | None) -> Iterator[Grid]:
    shown = points.scored[:_MAX_SCORED_CLASSES]
    most = max(MAX_ROWS // len(shown), 50)
    for label in shown:
        name, rows = points.schema.class_names[label], list(_bins(points, label))
        heads = ["Code", "Bin", "Points", "Rows", points.others_title(label), "WoE", "IV"]
        how = "A score is the start plus the points of one bin of each column."
        notes = [left_out(len(rows), "bin", most=most)]
        if label == shown[-1]:
            notes += [
                left_out(len(points.scored), "class", "classes", len(shown)),
                "A value that is in no bin adds nothing. WoE is a bin's weight of evidence, and IV "
                "a column's information value. A row's reason codes are those of the columns where "
                "it is furthest below the best bin.",
            ]
        yield Grid(
            heads,
            rows[:most],
            left=2,
            caption=f"The higher this score, the likelier {name}",
            note=" ".join(filter(None, notes)),
            opening=f"{how} {points.answer_text(costs)}" * (label == shown[0]),
        )


def _bins(points: Scorecard, label: int) -> Iterator[list[Cell]]:
    def facts(counts: Floats) -> list[Cell]:
        return [amount(counts.sum()), _share(counts.sum() - counts[label], counts.sum())]

    yield ["start", "any row", exact(points.base[label]), *facts(points.counts[-1]), "", ""]
    for column in (each for each in points.characteristics if each.label == label):
        for at in column.bins:
            is_first = bool(at == column.bins[0])
            yield [
                column.code * is_first,
                _premise(points.rules[at], points.schema),
                f"{points.points[at]:+d}",
                *facts(points.counts[at]),
                f"{points.evidence[at]:+.3f}",
                f"{column.information_value:.3f}" * is_first,
            ]


def pn_rules(model: Model, rules: PNRules) -> Iterator[Grid]:
    shown = rules.scored[:_MAX_SCORED_CLASSES]
    for scored in shown:
        name = rules.schema.class_names[scored.label]
        yield _presence_and_absence(scored, name, rules.schema, MAX_ROWS // len(shown))
        cells = [[f"{score:.3f}" for score in row] for row in scored.scores.tolist()]
        note = "A class's probability is its share of the scores."
        if rules.rest is not None:
            shares = rules.shares([scored.scores.ravel()])
            answers = model.decide(final_probabilities(model, shares)).reshape(scored.scores.shape)
            for p, n in np.argwhere(answers == scored.label):
                cells[p][n] = f"★ {cells[p][n]}"
            note = f"The answer is {name} at a ★, and else {rules.schema.class_names[rules.rest]}."
        cells[-1][:-1] = [""] * len(scored.n_rules)
        titles = [*(f"P{index + 1}" for index in range(len(scored.p_rules))), "no P"]
        heads = ["", *(f"N{index + 1}" for index in range(len(scored.n_rules))), "no N"]
        caption = f"Score for {name}, by the first P-rule and the first N-rule that match"
        grid = Grid(heads, [[t, *row] for t, row in zip(titles, cells, strict=True)], 1, caption)
        if scored.scores.size > 10 * MAX_ROWS // len(shown):
            grid, note = replace(grid, rows=[]), "The table of scores is too large to show."
        if scored is shown[-1]:
            note += f" {left_out(len(rules.scored), 'class', 'classes', len(shown))}"
        yield replace(grid, note=note.strip())


def _presence_and_absence(scored: ScoredClass, name: str, schema: Schema, most: int) -> Grid:
    rows: list[list[Cell]] = []
    for letter, premises, counts, verdict in scored.phases(name):
        for number, (rule, (right, wrong)) in enumerate(zip(premises, counts, strict=True), 1):
            facts = amount(right + wrong), _share(right, right + wrong)
            rows.append([f"{letter}{number}", _premise(rule, schema), verdict, *facts])
    note = f"{left_out(len(rows), 'rule', most=most)} A gap meets no condition.".strip()
    return Grid(["Rule", "If", "Then", "Rows", "Right"], rows[:most], 3, f"Rules for {name}", note)


def _rule_rows(
    model: Model, rules: RuleSet | NearestRule, premises: dict[int, Premise], totals: Floats
) -> tuple[list[str], list[list[Cell]]]:
    answers = model.decide(rule_probabilities(model, rules))
    rows: list[list[Cell]] = []
    for index, premise in premises.items():
        counts, label = rules.counts[index], answers[index]
        weight, expected = counts.sum(), counts.sum() * totals[label] / totals.sum()
        lift = f"{counts[label] / expected:.2f}" if expected else ""
        answer = Answer(model.schema.class_names[label])
        facts = amount(weight), _share(counts[label], weight), lift
        rows.append([str(index + 1), premise, answer, *facts])
    return ["Rule", "If", "Then", "Rows", "Right", "Lift"], rows


def _vote(rules: RuleSet, index: int) -> str:
    names, ballot = rules.schema.class_names, rules.ballots[index]
    if rules.voting == "counts":
        counts = rules.counts[index]
        return ", ".join(f"{amount(counts[k])} to {names[k]}" for k in counts.nonzero()[0])
    # What a ballot gives to all classes alike is smoothing, and moves no decision.
    vote = ballot.max() - (np.sort(ballot)[-2] if len(ballot) > 1 else 0)
    return f"{vote:.3f} to {names[ballot.argmax()]}"


def _premise(conditions: Iterable[Condition], schema: Schema) -> Premise:
    return _listed([condition.text(schema) for condition in conditions])


def _listed(texts: list[str]) -> Premise:
    if len(texts) > _MAX_CONDITIONS:
        texts = [*texts[:_MAX_CONDITIONS], f"{len(texts) - _MAX_CONDITIONS:,} more, not shown"]
    return Premise(texts or ["any row"])


def _share(part: float, whole: float) -> Cell:
    return Bar(part / whole, f"{part / whole:.1%}") if whole else ""
