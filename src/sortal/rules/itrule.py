"""ITRULE: the most informative rules, by the J-measure."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import printable
from sortal.models.association import Association
from sortal.models.rules import RuleSet
from sortal.parameters import FLAG, whole
from sortal.rules import options
from sortal.rules.building import unordered_rule_set
from sortal.rules.engine.informative import Consequents, most_informative
from sortal.rules.engine.propositions import Propositions, propositions
from sortal.rules.working import say_rule
from sortal.tracing import say

MAX_ASSOCIATED = 500
"""Rules about any column are made of this many propositions, the commonest."""


class ITRuleClassifier(Learner):
    """ITRULE: the rules that carry most information about their consequent.

    A rule's J-measure is its coverage times the divergence, in bits, of its confidence from its
    consequent's share of all rows. No rows are removed, so each rule stands alone. The search is
    exact: it skips only the refinements that a bound shows cannot be among the best. A gap meets
    no condition.

    Parameters
    ----------
    max_rules : int, default=10
        How many rules to keep for each class, and how many about other columns.
    max_conditions : int, default=3
        The most conditions in a rule. Time can grow as the columns to this power.
    n_bins : int, default=5
        The most intervals into which a column of numbers, dates or ordered levels is parted.
    min_coverage : float, default=2
        The cases in which a rule must hold.
    any_consequent : bool, default=False
        Whether to also find the best rules with any other column as the consequent, among the 500
        commonest levels, intervals and words. They are printed and saved, but do not vote.
    voting : {"first", "confidence", "counts"}, default="first"
        How matching rules decide: by the most accurate one, by their summed Laplace accuracies, or
        by their summed class counts. With the last two, every rule is printed with all of its rows.

    Notes
    -----
    Smyth and Goodman, "An Information Theoretic Approach to Rule Induction from Databases" (1992).
    Departures:

    - Each class has its own list, so that a rare class has rules too. How they vote is ours.
    - A rule must make its consequent likelier, and carry more than any rule with only some of its
      conditions.
    - The paper takes levels alone. Numbers are binned by Fayyad and Irani's method or, where that
      finds no cut, in thirds. A condition can ask for a word, but not for its absence.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import ITRuleClassifier
    >>> X, y = sortal.read("example:weather", target="play")
    >>> sortal.size(ITRuleClassifier(max_rules=2, voting="confidence").fit(X, y))
    4
    """

    capabilities = options.CAPABILITIES
    _allowed = {
        "max_rules": whole(1),
        "max_conditions": whole(1),
        "n_bins": whole(2),
        "min_coverage": options.CASES,
        "any_consequent": FLAG,
        "voting": options.VOTING,
    }

    def __init__(
        self,
        *,
        max_rules: int = 10,
        max_conditions: int = 3,
        n_bins: int = 5,
        min_coverage: float = 2,
        any_consequent: bool = False,
        voting: str = "first",
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.n_bins = n_bins
        self.min_coverage = min_coverage
        self.any_consequent = any_consequent
        self.voting = voting

    def _learn(self, table: Table) -> RuleSet:
        known = propositions(table, self.n_bins, self.min_coverage)
        labels = np.arange(table.n_classes)
        holds = sparse.csr_array(
            (np.ones(len(table), bool), table.labels, np.arange(len(table) + 1)),
            shape=(len(table), table.n_classes),
        )
        classes = Consequents(holds, columns=np.full(table.n_classes, -1), lists=labels)
        limits = self.max_rules, self.max_conditions, self.min_coverage
        say("Rules for the classes")
        found = most_informative(known, classes, table.weights, *limits)
        rules = [known.rule(each.premise) for each in found]
        for rule, each in zip(rules, found, strict=True):
            name = printable(table.schema.class_names[each.consequent])
            say_rule("keep", rule, table.schema, f"{name}, J {each.bits:.4g}")
        model = unordered_rule_set(table, rules, [each.consequent for each in found], self.voting)
        if not self.any_consequent:
            return model
        return replace(model, associations=self._associations(table, known))

    def _associations(self, table: Table, known: Propositions) -> tuple[Association, ...]:
        known = known.commonest(MAX_ASSOCIATED, table.weights)
        anything = Consequents(known.holds, known.columns, lists=np.zeros_like(known.columns))
        limits = self.max_rules, self.max_conditions, self.min_coverage
        say("\nRules for other columns")
        return tuple(
            Association(known.rule(each.premise), known.conditions[each.consequent], *each.counts)
            for each in most_informative(known, anything, table.weights, *limits)
        )
