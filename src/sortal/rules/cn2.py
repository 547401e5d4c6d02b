"""CN2, ordered and unordered."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from sortal.arrays import Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import amount, printable
from sortal.errors import SortalError
from sortal.models.rules import Rule, RuleSet, class_counts, matching
from sortal.parameters import FLAG, above, one_of
from sortal.rules import options
from sortal.rules.building import rule_set, unordered_rule_set
from sortal.rules.engine.beam import ANY_CLASS, BeamSearch, Goal
from sortal.rules.engine.heuristics import NAMES, heuristic
from sortal.rules.working import say_class, say_rule
from sortal.tracing import say


class CN2Classifier(Learner):
    """CN2: rules found one at a time by a beam search, for as long as they are significant.

    Ordered, each rule is the best for any class, all rows that it covers are removed, and the
    first match decides. Unordered, each class starts from all rows, only the covered rows of that
    class are removed, and all matching rules vote. A gap is filled with its column's mean or
    commonest level. On noisy data the rules grow in number with the rows, so time is quadratic.

    Parameters
    ----------
    ordered : bool, default=True
        Whether to learn a decision list, or else rules that each stand alone.
    heuristic : str, default="laplace"
        What ranks rules: "laplace", "entropy" (for ordered rules only), "m_estimate", "accuracy",
        "foil_gain", "likelihood_ratio" or "j_measure".
    m : float, default=2
        The cases, in the classes' shares, that the m-estimate adds to a rule.
    beam_width : int, default=5
        How many rules of each length are refined further.
    significance : float, default=0.05
        The level of the likelihood-ratio test that a rule must pass. With 1, every rule passes.
    max_conditions : int, optional
        The most conditions in a rule, before those on one column are merged.
    min_coverage : float, default=2
        The cases of its class that a rule must cover.
    voting : {"counts", "confidence", "first"}, default="counts"
        How unordered rules decide: by their summed class counts, by their summed Laplace
        accuracies, or by the most accurate one that matches.

    Notes
    -----
    Clark and Niblett, "The CN2 Induction Algorithm" (1989), which used entropy, and Clark and
    Boswell, "Rule Induction with CN2: Some Recent Improvements" (1991). Departures:

    - Every cut is tried, but only the best on each side of a column enters the beam.
    - A rule enters the beam only if some refinement of it could be significant and the best.
    - A gap in a number gets the mean, not the middle of the commonest interval.
    - The test compares a rule with the rows that are left, and counts only their classes.
    - The default is the commonest class among the rows that no rule covers.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import CN2Classifier
    >>> X, y = sortal.read("example:iris", target="species")
    >>> CN2Classifier(ordered=False).fit(X, y).score(X, y) > 0.9
    True
    """

    capabilities = replace(options.CAPABILITIES, gaps=False)
    _allowed = {
        "ordered": FLAG,
        "heuristic": one_of(*NAMES, "entropy"),
        "m": options.CASES,
        "beam_width": options.WIDTH,
        "significance": above(0, 1),
        "max_conditions": options.CONDITIONS,
        "min_coverage": options.CASES,
        "voting": options.VOTING,
    }

    def __init__(
        self,
        *,
        ordered: bool = True,
        heuristic: str = "laplace",
        m: float = 2,
        beam_width: int = 5,
        significance: float = 0.05,
        max_conditions: int | None = None,
        min_coverage: float = 2,
        voting: str = "counts",
    ) -> None:
        self.ordered = ordered
        self.heuristic = heuristic
        self.m = m
        self.beam_width = beam_width
        self.significance = significance
        self.max_conditions = max_conditions
        self.min_coverage = min_coverage
        self.voting = voting

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not self.ordered and self.heuristic == "entropy":
            raise SortalError(
                "heuristic 'entropy' does not favour any one class, so it needs ordered=True."
            )

    def _learn(self, table: Table) -> RuleSet:
        search = BeamSearch(table, self.beam_width, self.max_conditions)
        if self.ordered:
            return rule_set(table, *self._cover(table, search, ANY_CLASS))
        rules: list[Rule] = []
        classes: list[int] = []
        for label in np.flatnonzero(table.class_weights()).tolist():
            say_class(table.schema, label)
            found, labels = self._cover(table, search, label)
            rules, classes = rules + found, classes + labels
        return unordered_rule_set(table, rules, classes, self.voting)

    def _cover(self, table: Table, search: BeamSearch, label: int) -> tuple[list[Rule], list[int]]:
        n_classes = int(np.count_nonzero(table.class_weights()))
        rating = heuristic(self.heuristic, n_classes, self.m, self.min_coverage)
        rules: list[Rule] = []
        classes: list[int] = []
        rows: Ints = np.arange(len(table))
        while True:
            totals = class_counts(table, rows)
            critical = float(chdtri(max(np.count_nonzero(totals) - 1, 1), self.significance))
            goal = Goal(rating, label, totals, critical if self.significance < 1 else -np.inf)
            rule, score = search.best_rule(rows, goal)
            if not rule:
                say(f"  stop   no significant rule improves on the {amount(totals.sum())} left")
                return rules, classes
            covered = matching(rule, table, rows)
            counts = class_counts(table, covered)
            rules.append(rule)
            classes.append(int(counts.argmax()) if label == ANY_CLASS else label)
            facts = (
                f"{printable(table.schema.class_names[classes[-1]])}, {amount(counts[classes[-1]])}"
                f" of {amount(counts.sum())}, {self.heuristic} {score:.4g}"
            )
            say_rule("add", rule, table.schema, facts)
            if label != ANY_CLASS:
                covered = covered[table.labels[covered] == label]
            rows = np.delete(rows, np.searchsorted(rows, covered))
