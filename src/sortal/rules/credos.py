"""Ripple-down rules, grown too far and pruned by description length, after CREDOS."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import printable
from sortal.models.rules import Rule, RuleSet, class_counts
from sortal.parameters import at_least, whole
from sortal.rules import options
from sortal.rules.building import rule_set
from sortal.rules.engine.coverage import narrowed
from sortal.rules.engine.description_length import Coder
from sortal.rules.engine.growing import Grower, prefix_counts, pruned
from sortal.rules.engine.heuristics import heuristic
from sortal.rules.working import counts_text, say_rule
from sortal.rules.z_numbers import prefix_z_numbers

MAX_DEPTH = 30
_PATIENCE = 3
"""A class's rules end after this many in a row that save no bits."""


class CREDOSClassifier(Learner):
    """CREDOS-style ripple-down rules: broad rules, their exceptions, and the exceptions to those.

    The tree of rules is grown until it overfits, with each level against the class of the level
    above. From the bottom up, a rule and its exceptions are then deleted unless they shorten the
    description of the rules and the labels together. A gap meets no condition.

    The model is the same tree as a list, in which the first match decides: an exception stands
    before its rule, and repeats that rule's conditions.

    Parameters
    ----------
    rule_cost : float, default=0.5
        What a rule's bits count for, where 1 is as in `ripper`. More gives fewer rules.
    max_depth : int, default=6
        The most levels. With 1, rules have no exceptions.
    min_coverage : float, default=3
        The cases of its class that each rule must cover.

    Notes
    -----
    Joshi and Kumar, "CREDOS: Classification Using Ripple Down Structure (A Case for Rare Classes)"
    (2004). Only the growing of a ripple-down tree and its pruning by description length were
    checked, against the abstract. All else is ours, so results will differ from the paper's:

    - Conditions are chosen by FOIL's gain, and the rule is cut back to the prefix with the best
      Z-number, as in `pnrule`. Classes are taken from the rarest up.
    - A rule is coded as in RIPPER, with a bit to end its exceptions. The labels of the rows that
      it decides are coded adaptively, by Krichevsky and Trofimov's estimate if there are two.
    - A class's rules at one place in the tree end after three in a row that save no bits.
    - A rule answers the commonest class of the rows that it decides. So it may agree with the rule
      after it, and be there for its different probabilities.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import CREDOSClassifier
    >>> X, y = sortal.read("example:iris", target="species")
    >>> CREDOSClassifier().fit(X, y).score(X, y) > 0.9
    True
    """

    capabilities = options.CAPABILITIES
    _allowed = {
        "rule_cost": at_least(0),
        "max_depth": whole(1, MAX_DEPTH),
        "min_coverage": options.CASES,
    }

    def __init__(
        self, *, rule_cost: float = 0.5, max_depth: int = 6, min_coverage: float = 3
    ) -> None:
        self.rule_cost = rule_cost
        self.max_depth = max_depth
        self.min_coverage = min_coverage

    def _learn(self, table: Table) -> RuleSet:
        grower = Grower(table, heuristic("foil_gain", least=self.min_coverage))
        default = int(table.class_weights().argmax())
        found = _Rippler(grower, self.rule_cost).listed(
            np.arange(len(table)), default, self.max_depth
        )
        return rule_set(table, found.rules[:-1], found.labels[:-1])


class _List(NamedTuple):
    """A tree of rules, each after its exceptions. The last takes all rows that are left."""

    rules: list[Rule]
    labels: list[int]
    counts: Floats
    """Rules by classes: the weight that each decides."""
    rule_bits: float

    def under(self, rule: Rule, bits: float) -> "_List":
        """The same as exceptions to a rule, which takes the last one's place."""
        return self._replace(
            rules=[rule + own for own in self.rules], rule_bits=self.rule_bits + bits
        )

    def before(self, other: "_List") -> "_List":
        counts, bits = np.vstack([self.counts, other.counts]), self.rule_bits + other.rule_bits
        return _List(self.rules + other.rules, self.labels + other.labels, counts, bits)


class _Rippler:
    def __init__(self, grower: Grower, rule_cost: float) -> None:
        self._grower, self._table, self._rule_cost = grower, grower.table, rule_cost
        self._coder = Coder(grower.n_conditions, 0, 0, 0)
        self._n_classes = int(np.count_nonzero(grower.table.class_weights()))

    def listed(self, rows: Ints, default: int, depth: int) -> _List:
        """The pruned rules for some rows, down to this many levels."""
        table, counts = self._table, class_counts(self._table, rows)
        branches: list[tuple[_List, Ints]] = []
        for label in np.argsort(counts, kind="stable").tolist() if depth else ():
            n_failures = 0 if label != default and counts[label] else _PATIENCE
            while n_failures < _PATIENCE and (rule := self._grown(rows, label)):
                covered = narrowed(rows, rule, table)
                bits = self._rule_cost * self._coder.rule_bits(rule) + 1
                branch = self.listed(covered, label, depth - 1).under(rule, bits)
                branches.append((branch, covered))
                rows = _without(rows, covered)
                rest = self._alone(rows, default)
                pays = self._saving(branch, rest, self._joined(covered, rest)) > 0
                n_failures = 0 if pays else n_failures + 1
        kept = self._alone(rows, default)
        for branch, covered in reversed(branches):
            saving = self._saving(branch, kept, joined := self._joined(covered, kept))
            verb = "keep" if saving > 0 else "delete"
            say_rule(verb, branch.rules[-1], table.schema, f"saves {saving:.1f} bits")
            kept = branch.before(kept) if saving > 0 else joined
        return kept

    def _grown(self, rows: Ints, label: int) -> Rule:
        table, signed = self._table, np.zeros(len(self._table))
        signed[rows] = np.where(table.labels[rows] == label, 1, -1) * table.weights[rows]
        if not (rule := self._grower.grow(signed)):
            return ()
        counts = prefix_counts(rule, table, signed)
        rule = pruned(rule, counts, prefix_z_numbers(counts))
        name = printable(table.schema.class_names[label])
        say_rule("add", rule, table.schema, f"{name}, {counts_text(*counts[len(rule)])}")
        return rule

    def _alone(self, rows: Ints, label: int) -> _List:
        return _List([()], [label], class_counts(self._table, rows)[None], 0.0)

    def _joined(self, rows: Ints, rules: _List) -> _List:
        """The same rules, with more rows to decide."""
        counts = rules.counts.copy()
        for index, rule in enumerate(rules.rules):
            covered = narrowed(rows, rule, self._table)
            counts[index] += class_counts(self._table, covered)
            if not len(rows := _without(rows, covered)):
                break
        return rules._replace(counts=counts)

    def _saving(self, branch: _List, later: _List, joined: _List) -> float:
        """The bits that a branch saves over leaving its rows to the later rules."""
        with_it = branch.rule_bits + label_bits(branch.before(later).counts, self._n_classes)
        return label_bits(joined.counts, self._n_classes) - with_it


def label_bits(counts: Floats, n_classes: int) -> float:
    """To send the labels of each rule's rows in turn, each by the shares of those before it.

    One imagined case is spread over the classes.
    """
    nats = gammaln(counts.sum(axis=1) + 1).sum()
    nats -= (gammaln(counts + 1 / n_classes) - gammaln(1 / n_classes)).sum()
    return float(nats / math.log(2))


def _without(rows: Ints, some: Ints) -> Ints:
    """Both are in rising order."""
    return np.delete(rows, rows.searchsorted(some))
