"""Rule sets."""

import math
from collections.abc import Sequence

import numpy as np

from sortal.exporters.expressions import ZERO, Constant, Expr, case, function, lookup, times
from sortal.exporters.lowering.kinds import probabilities
from sortal.exporters.lowering.rows import Row
from sortal.exporters.lowering.shares import decayed, leaning, normalised
from sortal.exporters.program import Program
from sortal.models.card import Card
from sortal.models.pn_rules import PNRules
from sortal.models.rules import Rule, RuleSet


@probabilities.of(RuleSet)
def _rule_set(model: RuleSet, program: Program, row: Row) -> list[Expr]:
    names, ballots = model.schema.class_names, model.ballots
    shares = ballots / ballots.sum(axis=1, keepdims=True)
    if model.voting == "first" or not model.rules:
        notes = [leaning(names, each) for each in shares]
        rule = program.define("rule", _first_match(model.rules, row, notes))
        return [lookup(rule, dict(enumerate(each[:-1], 1)), each[-1]) for each in shares.T.tolist()]

    def votes(index: int) -> list[Expr]:
        fires = Constant(1.0, leaning(names, shares[index]))
        fired = case([(row.meets_all(model.rules[index]), fires)], 0.0)
        fired = program.define(f"rule_{index + 1}", fired)
        return [times(vote, fired) for vote in ballots[index]]

    sums = program.sums("votes", names, map(votes, range(len(model.rules))))
    total = program.total("total_votes", sums)
    pairs = zip(sums, shares[-1].tolist(), strict=True)
    return [case([(total > 0.0, own / total)], default) for own, default in pairs]


def _first_match(rules: Sequence[Rule], row: Row, notes: Sequence[str]) -> Expr:
    """The number of the first rule that a row meets, from 1; 0 if it meets none."""
    arms = [(row.meets_all(rule), Constant(at + 1, notes[at])) for at, rule in enumerate(rules)]
    return case(arms, Constant(0, notes[-1]))


@probabilities.of(Card)
def _card(card: Card, program: Program, row: Row) -> list[Expr]:
    names, totals = card.schema.class_names, []
    for code, (name, base) in enumerate(zip(names, card.base.tolist(), strict=True)):
        own = np.flatnonzero(card.labels == code).tolist()
        points = (
            case([(row.meets_all(card.rules[at]), float(card.points[at]))], 0.0) for at in own
        )
        totals.append(
            program.define(f"total_{name}", program.total(f"points_{name}", points) + base)
        )
    most = program.define("top_total", function("greatest", *totals))
    odds = [decayed((total - most) * (math.log(2) / card.doubling)) for total in totals]
    return normalised(program, names, odds)


@probabilities.of(PNRules)
def _pn_rules(model: PNRules, program: Program, row: Row) -> list[Expr]:
    names = model.schema.class_names
    scores: list[Expr] = [ZERO] * len(names)
    for each in model.scored:
        name, n_columns = names[each.label], len(each.n_rules) + 1
        firsts = []
        for letter, rules, _, verdict in each.phases(name):
            first = _first_match(rules, row, [*[verdict] * len(rules), "none"])
            firsts.append(program.define(f"{letter}_rule_{name}", first))
        table = {
            p * n_columns + n: each.scores[p - 1, n - 1]  # rule 0 finds the last row or column
            for p in range(1, len(each.p_rules) + 1)
            for n in range(n_columns)
        }
        pair = program.define(f"pair_{name}", firsts[0] * n_columns + firsts[1])
        score = lookup(pair, table, each.scores[-1, -1])
        scores[each.label] = program.define(f"score_{name}", score)
    if model.rest is not None:
        scores[model.rest] = 1.0 - scores[model.scored[0].label]
    return normalised(program, names, scores)
