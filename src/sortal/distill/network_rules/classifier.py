"""The `network_rules` learner."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils import check_random_state

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.display import printable
from sortal.distill.imitation import SHARED_PARAMETERS, Imitator
from sortal.distill.network_rules.rule_list import Answers, Candidate
from sortal.distill.network_rules.subsets import bounds, trace_back
from sortal.distill.network_rules.units import Network, read_network
from sortal.distill.states import Grid, Masks, masks_key
from sortal.models.model import Model, led_by
from sortal.models.rules import RuleSet, class_counts, reaching
from sortal.neural import MLPClassifier
from sortal.parallel import checkpoint
from sortal.parameters import between, whole
from sortal.tracing import tracer

_RANGES = 12
_WORST_CASE = 1e6
"""So many standard deviations that free inputs count as their very worst."""


class NetworkRulesClassifier(Imitator):
    """If-then rules that are read from the weights of a trained network, layer by layer.

    A search starts at the output, and finds a few hidden units whose activity makes one class win.
    It then finds conditions on the layer before that push those units' sums past their thresholds,
    and so on back to the columns. A gap is a state like any other, and a condition says whether it
    meets it. A text is which of the 1,000 commonest words it has, for the network too.

    Parameters
    ----------
    estimator : mlp or MLPClassifier, optional
        The network: by default `mlp(hidden_layer_sizes=10, activation=tanh)`. One that is fitted
        already is read as it is.
    certainty : float, default=0.9
        How likely a unit must be to fire, whatever the inputs that a rule does not name. With 1 it
        must fire at their very worst, which makes for long rules.
    max_searches : int, default=300
        The bound on the search: how many times it is run from the output to the columns.
    max_conditions : int, default=6
        The most conditions in a rule.
    max_rules : int, default=30
        The most rules to keep.
    validation_fraction : float, default=0.2
        A trial run holds out this share of the rows, from the network too, to measure fidelity.
        The rules that are kept come from all rows. With 0 there is no trial.
    random_state : int, default=0
        Seeds the order of the searches, the holdout and the default network.

    Attributes
    ----------
    fidelity_ : float
        The share of the trial's held-out rows on which rules and network agreed; NaN with no trial.

    Notes
    -----
    The subset method of Saito and Nakano (1988) and of Fu's KT (1991), in which a unit's rule is a
    minimal set of inputs whose weights exceed its threshold. Departures:

    - A hidden unit has up to 8 states, not 2, and a number about 12 ranges. So any activation and
      any column will do.
    - Subsets are not listed, since they grow exponentially. Each search follows the states of one
      training row, and rows that no rule yet covers come first.
    - Inputs that a rule does not name count by `certainty`, as if independent and normal in sum.
      If the rule then has exceptions, the search is run again with them at their worst.
    - Conditions and rules that add no fidelity on the training rows are then dropped.
    - A rule's probabilities are the mean of the network's. Its counts are of the true classes.

    Examples
    --------
    >>> import itertools
    >>> import sortal
    >>> X = list(itertools.product("ny", repeat=5))
    >>> y = [row.count("y") >= 3 for row in X]
    >>> rules = sortal.learner("network_rules").fit(X, y)
    >>> sortal.size(rules), rules.score(X, y), rules.fidelity(X)
    (10, 1.0, 1.0)
    """

    _allowed = SHARED_PARAMETERS | {
        "certainty": between(0.5, 1),
        "max_searches": whole(1),
        "max_conditions": whole(1),
        "max_rules": whole(0),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        certainty: float = 0.9,
        max_searches: int = 300,
        max_conditions: int = 6,
        max_rules: int = 30,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.certainty = certainty
        self.max_searches = max_searches
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def _default_source(self) -> Learner:
        return MLPClassifier(
            hidden_layer_sizes=10, activation="tanh", random_state=self.random_state
        )

    def _extract(self, source: Model, table: Table) -> Model:
        probabilities = source.predict_proba(table)
        labelled = table.relabelled(source.decide(probabilities))
        answers = Answers(labelled, grid := Grid(labelled, _RANGES))
        chains: dict[int, list[Masks]] = {}
        candidates: list[Candidate] = []
        if np.count_nonzero(answers.totals) > 1:
            network = read_network(source, table, grid, answers.codes)
            for candidate, chain in self._candidates(network, answers):
                candidates.append(candidate)
                chains[id(candidate)] = chain
        chosen, default = answers.best_list(candidates, self.max_rules)
        if write := tracer():
            for number, rule in enumerate(chosen, 1):
                name = printable(table.schema.class_names[rule.label])
                write(f"Rule {number}, of {len(candidates):,} candidates. The answer is {name}")
                for line in _chain_lines(network, chains[id(rule)], rule, grid, table):
                    write(f"  {line}")
        return _rule_set(table, probabilities, grid, chosen, default)

    def _candidates(
        self, network: Network, answers: Answers
    ) -> Iterator[tuple[Candidate, list[Masks]]]:
        labels, seen = answers.labels, set()
        n_covering, z = np.zeros(len(labels)), min(float(ndtri(self.certainty)), _WORST_CASE)
        rows = _starting_rows(labels, n_covering, check_random_state(self.random_state))
        n_left = self.max_searches
        for row in rows:
            for deviations in dict.fromkeys([z, _WORST_CASE]):
                if (n_left := n_left - 1) < 0:
                    return
                checkpoint()
                label, is_exact = int(labels[row]), False
                chain = trace_back(network, row, label, deviations, self.max_conditions)
                for is_strict in (True, False) if chain[-1] else ():
                    rule = answers.simplified(label, chain[-1], is_strict)
                    is_exact |= bool((labels[rule.covered] == label).all())
                    if (key := (label, is_strict, masks_key(rule.masks))) not in seen:
                        seen.add(key)
                        n_covering += rule.covered & (labels == label)
                        yield rule, chain
                if is_exact:
                    break


def _starting_rows(labels: Ints, n_covering: Floats, rng: np.random.RandomState) -> Iterator[int]:
    """Each answer in turn, and within it the row that fewest rules cover by then."""
    waiting = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    while waiting:
        rows = waiting.pop(0)
        yield (row := int(rows[n_covering[rows].argmin()]))
        waiting += [rows[rows != row]] * (len(rows) > 1)


def _rule_set(
    table: Table, probabilities: Floats, grid: Grid, chosen: list[Candidate], default: int
) -> RuleSet:
    rules = tuple(grid.conditions(rule.masks) for rule in chosen)
    reached = list(reaching(rules, table, first=True))
    labels: Ints = np.array([*(rule.label for rule in chosen), default])
    votes = np.array([table.weights[rows] @ probabilities[rows] for rows in reached])
    votes[-1, default] += not votes[-1].any()
    counts = np.array([class_counts(table, rows) for rows in reached])
    return RuleSet(table.schema, rules, counts, "first", led_by(votes, labels))


def _chain_lines(
    network: Network, chain: list[Masks], rule: Candidate, grid: Grid, table: Table
) -> Iterator[str]:
    for depth, masks in zip(range(len(chain) - 1, 0, -1), chain, strict=False):
        sums = [
            f"h{depth}.{unit + 1} {'>' if sign > 0 else '<'} {cut:.3g}"
            for unit, sign, cut in bounds(network.layers[depth], masks)
        ]
        yield f"if these units have the sums {' and '.join(sums)}, which they do"
    found, kept = (
        " and ".join(condition.text(table.schema) for condition in grid.conditions(masks))
        for masks in (chain[-1], rule.masks)
    )
    yield f"if {found}."
    if kept != found:
        yield f"The training rows need only {kept}."
