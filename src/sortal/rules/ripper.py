"""RIPPER: repeated incremental pruning to produce error reduction."""

from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.rules import Rule, RuleSet
from sortal.parameters import SEED, at_least, whole
from sortal.rules import options
from sortal.rules.building import rule_set
from sortal.rules.engine.coverage import cover, first_match_counts, members, signed_totals
from sortal.rules.engine.covering import rarest_first
from sortal.rules.engine.description_length import Coder
from sortal.rules.engine.growing import Grower, prefix_counts, pruned
from sortal.rules.engine.heuristics import beats, heuristic
from sortal.rules.engine.splitting import Splitter
from sortal.rules.working import counts_text, say_rule
from sortal.tracing import say


class RipperClassifier(Learner):
    """RIPPER, known to Weka's users as JRip: a short list of rules, even from noisy rows.

    Classes are learned from the rarest up. Each rule is grown on two thirds of the rows and pruned
    on the rest, until the rules and their mistakes take too many bits to describe. Each pass of
    optimisation then tries a replacement and a revision of every rule. A gap meets no condition.

    Parameters
    ----------
    n_optimizations : int, default=2
        The passes over each class's rules: the k of RIPPERk.
    heuristic : str, default="foil_gain"
        What chooses each condition: "foil_gain", "accuracy", "laplace", "m_estimate" (with m = 2),
        "likelihood_ratio" or "j_measure".
    n_folds : int, default=3
        One case in this many is held out for pruning.
    min_coverage : float, default=2
        The positive growing cases that each refinement must cover.
    slack : float, default=64
        Rules are added until the description is this many bits longer than the shortest so far.
    random_state : int, default=0
        Seeds the splits.

    Notes
    -----
    Cohen, "Fast Effective Rule Induction" (1995). As in JRip, FOIL's gain is smoothed, a new rule
    is pruned by (p + 1)/(p + n + 2), a class also ends at a rule that is wrong on half of its rows,
    and the code for mistakes expects false positives in the class's share. Other departures:

    - A cut is a round number between two values, not one of them. Ordinal columns are cut too.
    - A condition with too few positives is passed over; it does not end the rule.
    - The final deletions are judged by the rows that no other rule of the class covers.
    - The default is the commonest class among the rows that no rule covers.

    Examples
    --------
    >>> import sortal
    >>> from sortal.rules import RipperClassifier
    >>> X, y = sortal.read("example:iris", target="species")
    >>> RipperClassifier().fit(X, y).score(X, y) > 0.9
    True
    """

    capabilities = options.CAPABILITIES
    _allowed = {
        "n_optimizations": whole(0),
        "heuristic": options.HEURISTIC,
        "n_folds": options.FOLDS,
        "min_coverage": options.CASES,
        "slack": at_least(0),
        "random_state": SEED,
    }

    def __init__(
        self,
        *,
        n_optimizations: int = 2,
        heuristic: str = "foil_gain",
        n_folds: int = 3,
        min_coverage: float = 2,
        slack: float = 64,
        random_state: Any = 0,
    ) -> None:
        self.n_optimizations = n_optimizations
        self.heuristic = heuristic
        self.n_folds = n_folds
        self.min_coverage = min_coverage
        self.slack = slack
        self.random_state = random_state

    def _learn(self, table: Table) -> RuleSet:
        splitter = Splitter(table, self.n_folds, self.random_state)
        grower = Grower(splitter.table, heuristic(self.heuristic, least=self.min_coverage))

        def learn_class(signed: Floats, share: float) -> list[Rule]:
            rules = _ClassRules(signed, share, splitter, grower)
            rules.extend(self.slack)
            for number in range(self.n_optimizations):
                say(f"Optimisation {number + 1}")
                rules.optimise()
                rules.extend(self.slack)
                rules.shorten()
            if not self.n_optimizations:
                rules.shorten()
            return rules.rules

        return rule_set(grower.table, *rarest_first(grower.table, learn_class))


class _ClassRules:
    """The rules of one class, with the bit set of the rows that each covers."""

    def __init__(self, signed: Floats, share: float, splitter: Splitter, grower: Grower) -> None:
        self.rules: list[Rule] = []
        self._covers: list[Ints] = []
        self._signed, self._splitter, self._grower = signed, splitter, grower
        self._table, self._rows = grower.table, np.flatnonzero(signed != 0)
        self._everything = self._cover(())
        self._coder = Coder(grower.n_conditions, *signed_totals(signed, self._rows), share)

    def extend(self, slack: float) -> None:
        """Add rules for the positives that are left, until a reason to stop."""
        left, coder, schema = self._everything.copy(), self._coder, self._table.schema
        total = first_match_counts(self._covers, left, self._signed).sum(axis=0)
        for bits in self._covers:
            left &= ~bits
        rule_bits = sum(map(coder.rule_bits, self.rules))
        shortest = rule_bits + coder.mistake_bits(*total)
        while ((signed := self._weights(left)) > 0).any():
            growing, pruning = self._splitter.split(signed)
            rule = self._grower.grow(growing)
            counts = prefix_counts(rule, self._table, pruning)
            rule = pruned(rule, counts, (counts[:, 0] + 1) / (counts.sum(axis=1) + 2))
            bits = self._cover(rule)
            p, n = first_match_counts([bits], left, self._signed)[0]
            total += p, n
            rule_bits += coder.rule_bits(rule)
            length = rule_bits + coder.mistake_bits(*total)
            shortest = min(shortest, length)
            facts = f"{counts_text(p, n)}, {length:.1f} bits"
            if n >= p or length > shortest + slack:
                reason = "half or more wrong" if n >= p else f"the shortest was {shortest:.1f}"
                say_rule("stop", rule, schema, f"{facts}; {reason}")
                return
            say_rule("add", rule, schema, facts)
            self.rules.append(rule)
            self._covers.append(bits)
            left &= ~bits
        say("  stop   no positive row is left")

    def optimise(self) -> None:
        """Keep each rule, its revision or its replacement: whichever gives the fewest bits."""
        left, before = self._everything.copy(), np.zeros(2)
        last_cover = np.full(len(self._table), -1, np.int32)
        for index, bits in enumerate(self._covers):
            last_cover[members(bits, len(self._table))] = index
        for index, rule in enumerate(self.rules):
            if (self._covers[index] & left).any():
                growing, pruning = self._splitter.split(self._weights(left))
                pruning *= last_cover <= index  # later rules decide the others either way
                variants = {"original": rule}
                for name, start in (("revision", rule), ("replacement", ())):
                    say(f"  rule {index + 1}, {name}")
                    grown = self._grower.grow(growing, start)
                    counts = prefix_counts(grown, self._table, pruning)
                    variants[name] = pruned(grown, counts, counts[:, 0] - counts[:, 1])
                self._choose(index, variants, left, before)
            before += first_match_counts(self._covers[index : index + 1], left, self._signed)[0]
            left &= ~self._covers[index]

    def _choose(self, index: int, variants: dict[str, Rule], left: Ints, before: Floats) -> None:
        lengths: dict[str, float] = {}
        chosen = "original"
        for name, variant in variants.items():
            if name != "original" and variant == variants["original"]:
                continue
            bits = self._covers[index] if name == "original" else self._cover(variant)
            counts = first_match_counts([bits, *self._covers[index + 1 :]], left, self._signed)
            lengths[name] = self._length([variant, *self.rules[index + 1 :]], counts, before)
            if beats(lengths[chosen], lengths[name]):
                chosen, self.rules[index], self._covers[index] = name, variant, bits
        each = ", ".join(f"{name} {length:.1f}" for name, length in lengths.items())
        say_rule("keep", self.rules[index], self._table.schema, f"the {chosen} (bits: {each})")

    def _length(self, rules: list[Rule], counts: Floats, before: Floats) -> float:
        """The bits of some rules and of all mistakes, without later rules that no longer pay."""
        coder, (p, n) = self._coder, (before + counts.sum(axis=0)).tolist()
        rule_bits, mistake_bits = coder.rule_bits(rules[0]), coder.mistake_bits(p, n)
        for rule, (own_p, own_n) in zip(rules[1:], counts[1:].tolist(), strict=True):
            own_bits, without = coder.rule_bits(rule), coder.mistake_bits(p - own_p, n - own_n)
            if own_n >= own_p or without <= mistake_bits + own_bits:
                p, n, mistake_bits = p - own_p, n - own_n, without
            else:
                rule_bits += own_bits
        return rule_bits + mistake_bits

    def shorten(self) -> None:
        """From last to first, delete each rule that saves no bits or is wrong half of the time."""
        n_rows, coder = len(self._table), self._coder
        times = np.zeros(n_rows, np.int32)
        for bits in self._covers:
            times += members(bits, n_rows)
        p, n = signed_totals(self._signed, np.flatnonzero(times))
        for index, rule in reversed(list(enumerate(self.rules))):
            rows = np.flatnonzero(members(self._covers[index], n_rows))
            own_p, own_n = signed_totals(self._signed, rows[times[rows] == 1])
            cost = coder.rule_bits(rule) + coder.mistake_bits(p, n)
            saving = coder.mistake_bits(p - own_p, n - own_n) - cost
            if own_n >= own_p or saving <= 0:
                facts = f"{counts_text(own_p, own_n)} of its own, saves {saving:.1f} bits"
                say_rule("delete", rule, self._table.schema, facts)
                del self.rules[index], self._covers[index]
                times[rows] -= 1
                p, n = p - own_p, n - own_n

    def _cover(self, rule: Rule) -> Ints:
        return cover(rule, self._table, self._rows)

    def _weights(self, rows: Ints) -> Floats:
        return self._signed * members(rows, len(self._table))
