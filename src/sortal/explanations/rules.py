"""The working of rules: which of them fired, and what each added."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.data.schema import Kind
from sortal.display import aligned, amount, counted
from sortal.explanations.phrases import (
    MOST_LINES,
    and_more,
    class_names,
    indented,
    shares_text,
    shown_classes,
)
from sortal.explanations.stages import Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View, joined
from sortal.models.condition import Condition
from sortal.models.nearest_rule import NearestRule
from sortal.models.pn_rules import PNRules, ScoredClass
from sortal.models.rules import Rule, RuleSet


def _rule_lines(view: View, title: str, rule: Rule, conclusion: str) -> list[str]:
    """A rule as `show` prints it, with the row's value beside each condition."""
    tests = list(map(view.beside_value, rule)) or ["any row"]
    openings = ["if  ", *["and "] * (len(tests) - 1), "then"]
    return [title, *indented(list(map(" ".join, zip(openings, [*tests, conclusion], strict=True))))]


def rule_reasons(view: View, title: str, rule: Rule, rows: Ints) -> Texts:
    return np.asarray(f"{title}: " + view.premises(rule, rows) + "any row" * (not rule))


@working.register
def _(rules: RuleSet, view: View) -> list[Stage]:
    fired = [index for index, rows in enumerate(rules.reached(view.table)) if len(rows)]
    names, facts, lines = class_names(rules), [], []
    if fired == [rules.size]:
        lines = ["No rule matches, so the default decides:" if rules.rules else "There is no rule:"]
    elif rules.voting == "first":
        lines = ["The first rule that matches decides:"]
    else:
        lines = [f"{counted(len(fired), 'rule matches', 'rules match')}, of {rules.size:,}:"]
    for index in fired:
        rule, ballot = (*rules.rules, ())[index], rules.ballots[index]
        number, weight = index + 1 if index < rules.size else None, float(rules.counts[index].sum())
        facts.append(
            {
                "rule": number,
                "conditions": list(map(view.text, rule)),
                "rows": weight,
                "votes": by_class(rules, ballot),
            }
        )
        support = f"({counted(weight, 'row')})"
        conclusion = f"{shares_text(rules, ballot / ballot.sum(), view.answer)} {support}"
        if number is None:
            lines.append(f"  {conclusion}")
        elif len(facts) <= MOST_LINES:
            conclusion = f"{names[ballot.argmax()]} {support}" if len(fired) > 1 else conclusion
            lines += indented(_rule_lines(view, f"Rule {number}", rule, conclusion))
    if len(fired) > 1:
        lines += ["Their votes are added:", *indented(_vote_lines(rules, view, fired))]
    return [stage(rules, view, "rules", lines, rules=facts)]


def _vote_lines(rules: RuleSet, view: View, fired: Sequence[int]) -> list[str]:
    sums = rules.ballots[fired].sum(axis=0)
    shown, names = shown_classes(sums, view.answer), class_names(rules)
    votes = [(f"Rule {index + 1}", rules.ballots[index]) for index in fired[:MOST_LINES]]
    if rest := list(fired[MOST_LINES:]):
        votes.append((counted(len(rest), "more rule"), rules.ballots[rest].sum(axis=0)))
    votes += [("sum", sums), ("probability", sums / sums.sum())]
    rows = [[title, *(f"{vote:,.4f}" for vote in each[shown])] for title, each in votes]
    return aligned([["", *(names[k] for k in shown)], *rows])


@reasons.register
def _(rules: RuleSet, view: View) -> Texts:
    default = "no rule matches, so the default" if rules.rules else "the default"
    texts = np.full(len(view), default, object)
    reached = list(rules.reached(view.table))[:-1]
    leaders, leads = np.full(len(view), -1), np.full(len(view), -np.inf)
    n_fired = np.zeros(len(view), np.intp)
    for index, (rows, ballot) in enumerate(zip(reached, rules.ballots, strict=False)):
        lead = ballot[view.answers[rows]] - ballot[view.rivals[rows]]
        ahead = lead > leads[rows]
        leaders[rows[ahead]], leads[rows[ahead]] = index, lead[ahead]
        n_fired[rows] += 1
    for index, rows in enumerate(reached):
        if len(rows := rows[leaders[rows] == index]):
            texts[rows] = rule_reasons(view, f"rule {index + 1}", rules.rules[index], rows)
    several = np.flatnonzero(n_fired > 1)
    endings = [f"; the strongest of {n:,} that match" for n in range(n_fired.max(initial=0) + 1)]
    texts[several] += np.array(endings, object)[n_fired[several]]
    return texts


@working.register
def _(model: PNRules, view: View) -> list[Stage]:
    names, lines, facts = class_names(model), [], []
    shown = shown_classes(model.predict_proba(view.table)[0], view.answer)
    for each in model.scored:
        p, n = (int(firsts[0]) for firsts in each.firsts(view.table))
        record: dict[str, Any] = {"class": model.schema.class_names[each.label]}
        name, own = names[each.label], []
        for (letter, rules, _, verdict), index in zip(each.phases(name), (p, n), strict=True):
            record[f"{letter.lower()}_rule"] = index + 1 if index < len(rules) else None
            if index < len(rules):
                own += _rule_lines(view, f"{letter}{index + 1}", rules[index], verdict)
            elif letter == "P" or p < len(each.p_rules):
                own.append(f"No {letter}-rule matches.")
        facts.append(record | {"score": float(each.scores[p, n])})
        if each.label in shown or model.rest is not None:
            lines += [f"The score for {name} is {each.scores[p, n]:.4f}:", *indented(own)]
    if model.rest is None:
        lines.append("A class's probability is its share of the scores.")
    return [stage(model, view, "pn_rules", lines, scores=facts)]


@reasons.register
def _(model: PNRules, view: View) -> Texts:
    texts = np.full(len(view), "no rule matches", object)
    for each in model.scored:
        own = np.flatnonzero((view.answers == each.label) | (model.rest is not None))
        if len(own):
            texts[own] = _scored_reasons(each, view.take(own), class_names(model)[each.label])
    return texts


def _scored_reasons(scored: ScoredClass, view: View, name: str) -> Texts:
    texts = np.full(len(view), f"no rule for {name} matches", object)
    p, n = scored.firsts(view.table)
    for index, rule in enumerate(scored.p_rules):
        rows = np.flatnonzero(p == index)
        texts[rows] = rule_reasons(view, f"P{index + 1} for {name}", rule, rows)
    for index, rule in enumerate(scored.n_rules):
        rows = np.flatnonzero(n == index)
        texts[rows] += rule_reasons(view, f"; N{index + 1} against it", rule, rows)
    return texts


def _bounds_text(model: NearestRule, view: View, rule: int, condition: Condition) -> str:
    index, trail = condition.column, view.trail
    ends = float(model.lows[index, rule]), float(model.highs[index, rule])
    subject = trail.subject(index)
    column, title = trail.source.columns[subject.column], trail.title(subject)
    if condition.levels is not None or not (subject.word or trail.is_quantity(index)):
        return view.text(condition)
    if subject.word:
        low, high = (f"{end:.3g}" for end in ends)
    else:
        low, high = map(column.show, trail.cuts(index, ends))
    return f"{title} = {low}" if low == high else f"{low} <= {title} <= {high}"


def _misses(model: NearestRule, view: View, condition: Condition, rows: Ints) -> Ints:
    """Which of some rows lie outside a condition. A gap is inside every interval."""
    values = view.values(condition.column)[rows]
    is_interval = model.schema.columns[condition.column].kind is not Kind.NOMINAL
    return np.asarray(~(condition.met_by(values) | (is_interval & np.isnan(values))))


@working.register
def _(model: NearestRule, view: View) -> list[Stage]:
    rule, first = int(model.nearest(view.table)[0]), np.zeros(1, np.intp)
    conditions = [
        (bool(_misses(model, view, each, first)[0]), _bounds_text(model, view, rule, each), each)
        for each in model.region(rule)
    ]
    outside = [text for misses, text, _ in conditions if misses]
    rows = [
        [text, view.value_text(each.column), "outside" * misses]
        for misses, text, each in sorted(conditions, key=lambda each: not each[0])[:MOST_LINES]
    ]
    place = f"outside {len(outside):,} of" if outside else "inside"
    weight = float(model.counts[rule].sum())
    lines = [
        f"The nearest rule decides. That is rule {rule + 1:,}, and the row is {place} its "
        f"{counted(len(conditions), 'condition')}:",
        *indented(aligned(rows, left=3)),
        *and_more(len(conditions)),
        f"It covers {amount(weight)} of the training rows, and gives "
        f"{shares_text(model, model.ballots[rule], view.answer)}.",
    ]
    record = {
        "rule": rule + 1,
        "conditions": [text for _, text, _ in conditions],
        "rows": weight,
        "votes": by_class(model, model.ballots[rule]),
    }
    return [stage(model, view, "nearest_rule", lines, rules=[record], outside=outside)]


@reasons.register
def _(model: NearestRule, view: View) -> Texts:
    texts = np.empty(len(view), object)
    for rule, rows in enumerate(model.reached(view.table)):
        if len(rows):
            conditions = model.region(rule)
            n_missed = np.zeros(len(rows), np.intp)
            for condition in conditions:
                n_missed += _misses(model, view, condition, rows)
            shown = [_bounds_text(model, view, rule, each) for each in view.telling(conditions)]
            premise = joined(shown, len(conditions))
            misses = ["", *(f"; outside {n:,} of these" for n in range(1, n_missed.max() + 1))]
            opening = f"nearest to rule {rule + 1}: {premise or 'any row'}"
            texts[rows] = opening + np.array(misses, object)[n_missed]
    return texts
