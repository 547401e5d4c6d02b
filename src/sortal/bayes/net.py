"""A classifier that is a Bayesian network over the class and the columns."""

import math
from collections.abc import Sequence

import numpy as np

from sortal.base import Capabilities, Learner
from sortal.bayes import structure as searches
from sortal.bayes.estimation import fitted_tables
from sortal.bayes.naive import ADDED_CASES
from sortal.bayes.names import distinct_names
from sortal.bayes.scores import Cases, Scorer
from sortal.data.schema import LEVELLED
from sortal.data.spelling import Matcher
from sortal.data.table import Table
from sortal.display import listing, printable, quoted
from sortal.errors import SortalError, notice, suggestion
from sortal.models.bayes_net import (
    MAX_PARENTS,
    MAX_PROBABILITIES,
    BayesNet,
    Network,
    find_cycle,
    state_codes,
)
from sortal.models.model import Model
from sortal.parameters import FLAG, NONE, Allowed, above, one_of, whole
from sortal.prepare.chain import Chain

MAX_SEARCHED = 5_000
"""Variables among which arcs are looked for."""

_ARCS = Allowed(
    "a list of (parent, child) names",
    lambda arcs: (
        isinstance(arcs, list | tuple)
        and all(isinstance(arc, list | tuple) and len(arc) == 2 for arc in arcs)
        and all(isinstance(name, str) for arc in arcs for name in arc)
    ),
)


class BayesNetClassifier(Learner):
    """A Bayesian network: each column depends on a few others, as you say or as the rows show.

    Numbers and dates are cut into intervals by Fayyad and Irani's MDL rule, and a text becomes the
    presence of its words. A column with one level or interval is left out.

    In prediction, a gap or an unseen level is summed out by variable elimination. In training, a
    table is counted from the rows that have its variable and parents, and EM (Lauritzen, 1995) can
    then use the other rows too.

    Parameters
    ----------
    structure : {"tan", "k2", "hill_climbing", "naive"} or list of (parent, child), default="tan"
        "tan" is tree-augmented naive Bayes: the class is a parent of every column, and the columns
        form the tree of greatest mutual information given the class. "k2" lets each column take
        parents from the class and the columns before it. "hill_climbing" adds, removes or reverses
        the best arc until none raises the score. In a list of arcs, the class goes by the target's
        name or by "class".
    scoring : {"bic", "bdeu", "k2"}, optional
        What "k2" and "hill_climbing" raise. By default "k2" and "bic", in that order.
    equivalent_sample_size : float, default=1.0
        The weight of the prior in "bdeu".
    max_parents : int, default=2
        The most parents that "k2" and "hill_climbing" choose for a variable.
    augment : bool, default=True
        Whether "k2" and "hill_climbing" add to naive Bayes, whose arcs stay and do not count
        towards `max_parents`. If not, they start with no arcs.
    alpha : float, optional
        Cases added to each cell of a table. 0 gives plain frequencies.
    m : float, optional
        A table with a column among its parents instead gets m cases in each row, shared as they are
        given the class alone. `alpha` is 0.5 unless given, and m is 5 if neither is.
    em_rounds : int, default=0
        The most rounds of EM. It suits gaps whose cause lies in other columns.
    max_words : int, default=200
        The most words and sparse columns to keep, by information gain. Other columns all stay.

    Notes
    -----
    The searches are those of Friedman, Geiger and Goldszmidt (1997), Cooper and Herskovits (1992),
    and Heckerman, Geiger and Chickering (1995). Departures:

    - An arc's gain is measured on the rows that have the whole family.
    - No search makes a table of more than 262,144 cells.
    - The tree leaves out an arc that carries no information.
    - The m-estimate leans on P(state | class), where Friedman's leans on P(state).

    Examples
    --------
    >>> from sortal.bayes import BayesNetClassifier
    >>> X = [["on", "on"], ["on", "off"], ["off", "on"], ["off", "off"]] * 10
    >>> clf = BayesNetClassifier().fit(X, ["same", "differ", "differ", "same"] * 10)
    >>> clf.predict([["on", "on"], ["off", "on"]]).tolist()
    ['same', 'differ']
    """

    capabilities = Capabilities(words="presence")
    _allowed = {
        "structure": one_of("tan", "k2", "hill_climbing", "naive") | _ARCS,
        "scoring": one_of("bic", "bdeu", "k2") | NONE,
        "equivalent_sample_size": above(0, 1e30),
        "max_parents": whole(0),
        "augment": FLAG,
        "alpha": ADDED_CASES | NONE,
        "m": ADDED_CASES | NONE,
        "em_rounds": whole(0),
        "max_words": whole(1),
    }

    def __init__(
        self,
        *,
        structure: str | Sequence[tuple[str, str]] = "tan",
        scoring: str | None = None,
        equivalent_sample_size: float = 1.0,
        max_parents: int = 2,
        augment: bool = True,
        alpha: float | None = None,
        m: float | None = None,
        em_rounds: int = 0,
        max_words: int = 200,
    ) -> None:
        self.structure = structure
        self.scoring = scoring
        self.equivalent_sample_size = equivalent_sample_size
        self.max_parents = max_parents
        self.augment = augment
        self.alpha = alpha
        self.m = m
        self.em_rounds = em_rounds
        self.max_words = max_words

    def _learn(self, table: Table) -> Model:
        chain = Chain(table)
        chain.keep_telling_words(self.max_words)
        chain.supply(LEVELLED)
        return chain.around(self._network(chain.table))

    def _network(self, table: Table) -> BayesNet:
        schema = table.schema
        columns, codes = [], [tuple(np.flatnonzero(table.class_weights()).tolist())]
        for index in range(len(schema.columns)):
            if len(seen := np.flatnonzero(table.level_weights(index).any(axis=1))) > 1:
                columns.append(index)
                codes.append(tuple(seen.tolist()))
        *all_names, target = distinct_names([*schema.names, schema.target or "class"])
        names = [target, *(all_names[index] for index in columns)]
        levels = [schema.class_names, *(schema.columns[index].levels for index in columns)]
        states = [[texts[code] for code in seen] for texts, seen in zip(levels, codes, strict=True)]
        sizes = np.array(list(map(len, codes)), np.int64)
        cases = Cases(names, sizes, state_codes(table, columns, codes), table.weights)
        if isinstance(self.structure, str):
            parents = self._searched(cases)
        else:
            parents = _given_parents(self.structure, names, [target, *all_names])
        _refuse_large(cases, parents)
        alpha, m = self.alpha, self.m
        if alpha is None:
            alpha, m = 0.5, 5.0 if m is None else m
        tables = fitted_tables(cases, parents, alpha, m, self.em_rounds)
        network = Network.of(names, states, parents, tables)
        return BayesNet(schema, network, tuple(columns), tuple(codes))

    def _searched(self, cases: Cases) -> searches.Parents:
        if self.structure == "naive":
            return searches.naive(cases)
        if len(cases.names) > MAX_SEARCHED:
            raise SortalError(
                f"bayes_net would search for arcs among {len(cases.names):,} variables, and the "
                f"limit is {MAX_SEARCHED:,}. Put it inside select(...)."
            )
        if self.structure == "tan":
            return searches.tree_augmented(cases)
        is_k2 = self.structure == "k2"
        search, usual = (searches.k2, "k2") if is_k2 else (searches.hill_climbing, "bic")
        scorer = Scorer(cases, self.scoring or usual, self.equivalent_sample_size)
        fixed = searches.naive(cases) if self.augment else [[] for _ in cases.names]
        return search(scorer, fixed, self.max_parents)


def _given_parents(
    arcs: Sequence[tuple[str, str]], variables: list[str], known: list[str]
) -> searches.Parents:
    """`known` has the class and then every column, and `variables` those that vary."""
    find, numbers = Matcher(known).find, {name: at for at, name in enumerate(variables)}

    def meant(name: str) -> str:
        if (position := find(name)) is None and name != "class":
            hint = suggestion(name, known)
            raise SortalError(f"The structure names {quoted(name)}, which is no column. {hint}")
        return known[position or 0]

    pairs = dict.fromkeys((meant(parent), meant(child)) for parent, child in arcs)
    parents: searches.Parents = [[] for _ in variables]
    for parent, child in pairs:
        if parent in numbers and child in numbers:
            parents[numbers[child]].append(numbers[parent])
    if cycle := find_cycle(parents):
        path = printable(" -> ".join(variables[variable] for variable in cycle))
        raise SortalError(f"The structure has a cycle: {path}. Remove one of these arcs.")
    named = {name for pair in pairs for name in pair}
    if idle := sorted(named - set(variables)):
        notice(
            f"The arcs of {listing(idle)} are left out, for having one level or interval. To cut "
            "numbers without regard to the class, use discretize(..., method='frequency')."
        )
    if loose := [name for name in variables if name not in named]:
        notice(f"The structure has no arc for {listing(loose)}.")
    return parents


def _refuse_large(cases: Cases, parents: searches.Parents) -> None:
    cells = [math.prod(cases.sizes[[*above, v]].tolist()) for v, above in enumerate(parents)]
    if sum(cells) > MAX_PROBABILITIES or max(map(len, parents)) > MAX_PARENTS:
        raise SortalError(
            f"The network's tables would hold more than {MAX_PROBABILITIES:,} probabilities. "
            f"Give {quoted(cases.names[cells.index(max(cells))])} fewer parents or levels."
        )
