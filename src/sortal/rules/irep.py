"""IREP: incremental reduced-error pruning."""

from typing import Any

from sortal.arrays import Floats
from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.rules import Rule, RuleSet
from sortal.parameters import SEED
from sortal.rules import options
from sortal.rules.building import rule_set
from sortal.rules.engine.coverage import remove_covered
from sortal.rules.engine.covering import rarest_first
from sortal.rules.engine.growing import Grower, prefix_counts, pruned
from sortal.rules.engine.heuristics import heuristic
from sortal.rules.engine.splitting import Splitter
from sortal.rules.working import counts_text, say_rule
from sortal.tracing import say


class IREPClassifier(Learner):
    """IREP: a list of rules, each grown on two thirds of the rows and at once pruned on the rest.

    A rule is cut back to the longest prefix with the best (p + N - n)/(P + N) on the pruning rows,
    and all rows that it covers are removed. A class ends at the first rule that is wrong on most of
    the pruning rows that it covers. A gap meets no condition.

    Parameters
    ----------
    heuristic : str, default="foil_gain"
        What chooses each condition: "foil_gain", "accuracy", "laplace", "m_estimate" (with m = 2),
        "likelihood_ratio" or "j_measure".
    n_folds : int, default=3
        One case in this many is held out for pruning.
    min_coverage : float, default=2
        The positive growing cases that each refinement must cover.
    random_state : int, default=0
        Seeds the splits.

    Notes
    -----
    Fürnkranz and Widmer, "Incremental Reduced Error Pruning" (1994), in the form that Cohen (1995)
    gave it: any final sequence of conditions may go, and classes are learned from the rarest up,
    with no rules for the commonest. Departures:

    - FOIL's gain is smoothed, and cuts are round numbers between values, as in `ripper`.
    - A rule keeps its first condition, and one that covers no pruning row is kept.
    - The default is the commonest class among the rows that no rule covers.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import IREPClassifier
    >>> X, y = sortal.read("example:iris", target="species")
    >>> IREPClassifier().fit(X, y).score(X, y) > 0.9
    True
    """

    capabilities = options.CAPABILITIES
    _allowed = {
        "heuristic": options.HEURISTIC,
        "n_folds": options.FOLDS,
        "min_coverage": options.CASES,
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        heuristic: str = "foil_gain",
        n_folds: int = 3,
        min_coverage: float = 2,
        random_state: Any = 0,
    ) -> None:
        self.heuristic = heuristic
        self.n_folds = n_folds
        self.min_coverage = min_coverage
        self.random_state = random_state

    def _learn(self, table: Table) -> RuleSet:
        splitter = Splitter(table, self.n_folds, self.random_state)
        grower = Grower(splitter.table, heuristic(self.heuristic, least=self.min_coverage))
        found = rarest_first(grower.table, lambda signed, _: _cover(signed, splitter, grower))
        return rule_set(grower.table, *found)


def _cover(signed: Floats, splitter: Splitter, grower: Grower) -> list[Rule]:
    table = grower.table
    rules: list[Rule] = []
    while (signed > 0).any():
        growing, pruning = splitter.split(signed)
        if not (rule := grower.grow(growing)):
            say("  stop   no rule could be grown")
            return rules if (signed < 0).any() else [*rules, ()]
        counts = prefix_counts(rule, table, pruning)
        (p, n), (P, N) = counts.T, counts[0]
        rule = pruned(rule, counts, (p + N - n) / (P + N or 1), range(len(rule), 0, -1))
        if n[len(rule)] > p[len(rule)]:
            say_rule("stop", rule, table.schema, "wrong on most of its pruning rows")
            return rules
        say_rule("add", rule, table.schema, f"{counts_text(*counts[len(rule)])} in pruning")
        rules.append(rule)
        remove_covered(signed, rule, table)
    say("  stop   no positive row is left")
    return rules
