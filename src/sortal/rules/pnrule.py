"""PNrule: broad rules for a rare class, and then rules for their false alarms."""

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.condition import merged
from sortal.models.model import Model
from sortal.models.pn_rules import PNRules, ScoredClass, cells
from sortal.models.rules import Rule
from sortal.parameters import above, at_least, between
from sortal.rules import options
from sortal.rules.building import rule_set
from sortal.rules.engine.coverage import remove_covered, signed_totals, weighted_rows
from sortal.rules.engine.description_length import Coder
from sortal.rules.engine.growing import Grower, prefix_counts, pruned
from sortal.rules.engine.heuristics import beats, heuristic
from sortal.rules.working import counts_text, say_class, say_rule
from sortal.rules.z_numbers import prefix_z_numbers, z_numbers
from sortal.tracing import say

_SHARE = between(0, 1)
_SLACK = 64
"""RIPPER's: N-rules are added until the description is this many bits above the shortest."""
_LEAST_SCORED = 5
"""The cases that a pair of rules needs for a score of its own."""


class PNRuleClassifier(Learner):
    """PNrule: P-rules that find most of a rare class, and N-rules that take back their mistakes.

    P-rules seek recall, and need not be pure. N-rules are learned on all rows that any P-rule
    covers, so they see the false alarms together and not a few at a time. An N-rule is no veto:
    each pair of a P-rule and an N-rule has a score, and a row gets that of the first of each that
    it matches. A gap meets no condition.

    Parameters
    ----------
    p_recall : float, default=0.95
        P-rules are added until they cover this share of the class.
    n_recall : float, default=0.8
        The share of the covered class that N-rules must leave.
    min_support : float, default=0.05
        The share of the class that each P-rule must add.
    min_coverage : float, default=2
        The cases that each rule must get right.
    min_z : float, default=2
        How many standard deviations an N-rule must move a P-rule's precision, for the pair to
        have a score of its own.

    Notes
    -----
    Agarwal and Joshi, "PNrule: A New Framework for Learning Classifier Models in Data Mining"
    (2000); Joshi, Agarwal and Kumar, "Mining Needles in a Haystack" (2001). Only the outline above
    was checked, against their abstracts. These choices are ours:

    - Every default.
    - Conditions are chosen by FOIL's gain, and the rule is cut back to the prefix with the best
      Z-number. An N-rule takes the best of the prefixes that respect `n_recall`.
    - N-rules end by RIPPER's description length.
    - A score is Laplace's estimate of precision. A pair with under 5 cases, or a Z-number under
      `min_z`, takes the P-rule's on the rows that earlier N-rules left, going back as
      far as it takes to have 5 cases.
    - A row with no P-rule is scored in the same way, and not as 0.
    - Of two classes only the rarer has rules. Of more, each has, and the scores are scaled to 1.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import PNRuleClassifier
    >>> X, y = sortal.read("example:iris", target="species")
    >>> PNRuleClassifier().fit(X, y == "virginica").score(X, y == "virginica") > 0.9
    True
    """

    capabilities = options.CAPABILITIES
    _allowed = {
        "p_recall": above(0, 1),
        "n_recall": _SHARE,
        "min_support": _SHARE,
        "min_coverage": options.CASES,
        "min_z": at_least(0),
    }

    def __init__(
        self,
        *,
        p_recall: float = 0.95,
        n_recall: float = 0.8,
        min_support: float = 0.05,
        min_coverage: float = 2,
        min_z: float = 2,
    ) -> None:
        self.p_recall = p_recall
        self.n_recall = n_recall
        self.min_support = min_support
        self.min_coverage = min_coverage
        self.min_z = min_z

    def _learn(self, table: Table) -> Model:
        totals = table.class_weights()
        labels = [int(label) for label in np.argsort(totals, kind="stable") if totals[label]]
        if len(labels) == 1:
            return rule_set(table, (), ())
        rest = labels.pop() if len(labels) == 2 else None
        grower = Grower(table, heuristic("foil_gain"))
        return PNRules(table.schema, tuple(self._scored(label, grower) for label in labels), rest)

    def _scored(self, label: int, grower: Grower) -> ScoredClass:
        table = grower.table
        say_class(table.schema, label)
        signed = np.where(table.labels == label, table.weights, -table.weights)
        uncovered = signed.copy()
        p_rules = self._p_rules(uncovered, grower)
        n_rules = self._n_rules(uncovered - signed, grower)
        counts = np.zeros((len(p_rules) + 1, len(n_rules) + 1, 2))
        sides = (signed < 0).astype(np.intp)
        np.add.at(counts, (*cells(p_rules, n_rules, table), sides), table.weights)
        return ScoredClass(label, p_rules, n_rules, score_matrix(counts, self.min_z), counts)

    def _p_rules(self, signed: Floats, grower: Grower) -> tuple[Rule, ...]:
        """Sets to 0 the weights of the rows that the rules cover."""
        table, total, found = grower.table, signed.clip(0).sum(), 0.0
        least = max(self.min_coverage, self.min_support * total * (1 - 1e-12))
        grower.heuristic = heuristic("foil_gain", least=least)
        rules = []
        while beats(self.p_recall * total, found) and (rule := grower.grow(signed)):
            counts = prefix_counts(rule, table, signed)
            if not (rule := pruned(rule, counts, prefix_z_numbers(counts))):
                break
            found += counts[len(rule), 0]
            rules.append(merged(rule))
            facts = f"{counts_text(*counts[len(rule)])}, recall {found / total:.1%}"
            say_rule(f"P{len(rules)}", rule, table.schema, facts)
            remove_covered(signed, rule, table)
        return tuple(rules)

    def _n_rules(self, signed: Floats, grower: Grower) -> tuple[Rule, ...]:
        """Here the positives are the P-rules' false alarms."""
        table, rules, taken, rule_bits = grower.table, [], np.zeros(2), 0.0
        grower.heuristic = heuristic("foil_gain", least=self.min_coverage)
        coder = Coder(grower.n_conditions, *signed_totals(signed, weighted_rows(signed)), 0.5)
        shortest, spare = coder.mistake_bits(0, 0), (1 - self.n_recall + 1e-12) * coder.N
        while rule := grower.grow(signed):
            counts = prefix_counts(rule, table, signed)
            values = np.where(taken[1] + counts[:, 1] <= spare, prefix_z_numbers(counts), 0)
            if not (rule := pruned(rule, counts, values)):
                say("  stop   the next N-rule would cost too much recall")
                break
            taken += counts[len(rule)]
            rule_bits += coder.rule_bits(rule)
            length = rule_bits + coder.mistake_bits(*taken)
            facts = f"{counts_text(*counts[len(rule)])}, {length:.1f} bits"
            if length > (shortest := min(shortest, length)) + _SLACK:
                say_rule("stop", rule, table.schema, f"{facts}; the shortest was {shortest:.1f}")
                break
            rules.append(merged(rule))
            say_rule(f"N{len(rules)}", rule, table.schema, facts)
            remove_covered(signed, rule, table)
        return tuple(rules)


def score_matrix(counts: Floats, min_z: float) -> Floats:
    """From the p and n of each pair of a P-rule and an N-rule."""
    left = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    for index in range(1, left.shape[1]):
        few = left[:, index].sum(axis=-1) < _LEAST_SCORED
        left[few, index] = left[few, index - 1]
    own, inherited = ((each[..., 0] + 1) / (each.sum(axis=-1) + 2) for each in (counts, left))
    stands = (counts.sum(axis=-1) >= _LEAST_SCORED) & (abs(z_numbers(counts, inherited)) >= min_z)
    return np.asarray(np.where(stands, own, inherited))
