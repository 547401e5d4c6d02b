"""Growing one clause: FOIL's choice among literals, its stop, and its backing up."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from sortal.arrays import Bools
from sortal.display import counted
from sortal.relational.candidates import Candidate, candidates
from sortal.relational.clauses import Body, is_recursive
from sortal.relational.draft import Draft
from sortal.relational.proving import covered, proved
from sortal.relational.pruning import cut_back, pruned
from sortal.relational.search import Search
from sortal.tracing import tracer

NEARLY_BEST = 0.8
"""A literal with this share of the greatest possible gain is preferred to determinate ones."""
MAX_WEAK = 2
"""How many literals in a row may rule out nothing."""
MAX_COPIES = 3
"""Each further `has_car(A, _)` multiplies the bindings, which alone passes for a gain."""
MAX_VARIABLES = 50
"""No determinate literal is added to a clause that has this many."""
_NO_GAIN = 1e-9


def best_clause(search: Search, open_cases: Bools) -> Body | None:
    """A pruned clause that is accurate enough on the open cases, if one is found."""
    return _Growth(search, open_cases).run()


def newly_covered(search: Search, body: Body, open_cases: Bools) -> Bools:
    """The open cases that one more clause covers, or that recursion then proves."""
    target, bodies, cases = search.target, [*search.bodies, body], search.cases[:, open_cases]
    hits = covered(body, cases, search.database)
    if any(is_recursive(target, each) for each in bodies):
        before = proved(target, search.bodies, cases, search.database) >= 0
        hits |= (proved(target, bodies, cases, search.database) >= 0) & ~before
    result = open_cases.copy()
    result[open_cases] = hits
    return result


class _Growth:
    def __init__(self, search: Search, open_cases: Bools) -> None:
        self.search, self.settings, self.open_cases = search, search.settings, open_cases
        self.write = tracer() or (lambda _: None)
        self.budget = self.settings.max_candidates
        self.checkpoints: list[tuple[float, Draft, Candidate]] = []
        """Literals that came second or third, each with its gain as a share of the winner's."""
        self.finished: list[Draft] = []
        """Clauses that were passed on the way and cover no negative example."""

    def run(self) -> Body | None:
        draft: Draft | None = Draft.empty(self.search, self.open_cases)
        for _ in range(self.settings.max_backtracks + 1):
            if draft is None:
                break
            if (body := self.accepted(self.grown(draft))) is not None:
                return body
            draft = self.backed_up()
        return None

    def grown(self, draft: Draft) -> Draft:
        while draft.n_bindings[1]:
            (p, n), (p_cases, n_cases) = draft.n_bindings, draft.n_cases
            self.write(f"  Bindings {p:,}+ {n:,}-, of examples {p_cases:,}+ {n_cases:,}-")
            if (longer := self.step(draft)) is None:
                break
            draft = longer
        return draft

    def step(self, draft: Draft) -> Draft | None:
        """The clause with its next literal or literals; None if it is to stop."""
        ranked = self.ranked(draft)
        gainful = [c for c in ranked if c.gain > _NO_GAIN]
        if finished := next(self.tried(draft, [c for c in gainful if not c.n]), None):
            self.finished.append(finished[1])
        best = next(self.tried(draft, gainful), None)
        p, n = draft.n_bindings
        is_good = best is not None and best[0].gain >= NEARLY_BEST * p * math.log2((p + n) / p)
        if not is_good and (longer := self.with_determinate(draft, ranked)) is not draft:
            return longer
        if best is not None:
            return self.chosen(draft, *best, gainful)
        openers = [c for c in ranked if c.opens and not c.is_determinate and c.gain <= _NO_GAIN]
        if (best := next(self.tried(draft, openers), None)) is not None:
            return self.chosen(draft, *best, openers)
        if ranked:
            self.write(f"  Stop: no literal {'is worth its bits' if gainful else 'gains'}.")
        return None

    def ranked(self, draft: Draft) -> list[Candidate]:
        """The literals that the bounds allow, best first."""
        if len(draft.paid) >= self.settings.max_literals:
            self.hit("max_literals")
            return []
        found = list(islice(candidates(draft), self.budget + 1))
        if len(found) > self.budget:
            self.hit("max_candidates")
            self.checkpoints.clear()
            return []
        self.budget -= len(found)
        # Ties go to a literal that is not negated, then to the shorter, then to the first by name.
        ranked = sorted(
            (c for c in found if c.p and self.is_allowed(draft, c)),
            key=lambda c: (-round(c.gain, 9), c.literal.negated, c.bits),
        )
        for each in ranked[:5]:
            self.write(f"    {each.literal}: {each.p:,}+ {each.n:,}-, gain {each.gain:.2f}")
        return ranked

    def hit(self, bound: str) -> None:
        self.search.bounds_hit.add(bound)
        self.write(f"  Stop: {bound} is reached.")

    def is_allowed(self, draft: Draft, candidate: Candidate) -> bool:
        if candidate.is_weak and not candidate.is_determinate and draft.n_weak >= MAX_WEAK:
            return False
        if not candidate.opens:
            return True
        old = (v for v in candidate.literal.variables if v < len(draft.origins))
        depth = max(draft.origins[variable].depth for variable in old)
        return depth < self.settings.max_depth and draft.n_copies(candidate.literal) < MAX_COPIES

    def chosen(
        self, draft: Draft, winner: Candidate, longer: Draft, rivals: list[Candidate]
    ) -> Draft:
        gains = winner.gain > _NO_GAIN
        for rival in rivals[rivals.index(winner) + 1 :][:2]:
            self.checkpoints.append((rival.gain / winner.gain if gains else 1, draft, rival))
        self.write(f"  Add {winner.literal}" + " for its new variables" * (not gains))
        return longer

    def tried(self, draft: Draft, ranked: list[Candidate]) -> Iterator[tuple[Candidate, Draft]]:
        """Each of the literals that the clause can afford, with the longer clause."""
        for candidate in ranked:
            length = draft.length_with(candidate.literal, candidate.bits)
            if candidate.is_weak:  # it is of no use unless another literal can follow
                length += max(0, draft.search.literal_bits - math.log2(len(draft.paid) + 2))
            if length > draft.allowance(min(candidate.p, draft.n_cases[0]), or_fewer=True):
                continue
            if candidate.opens and candidate.p + candidate.n > self.settings.max_bindings:
                self.search.bounds_hit.add("max_bindings")
                continue
            longer = draft.extended(candidate.literal, candidate.bits)
            if length <= draft.allowance(longer.n_cases[0]):
                n_weak = draft.n_weak + 1 if candidate.is_weak else 0
                yield candidate, replace(longer, n_weak=n_weak)

    def with_determinate(self, draft: Draft, ranked: list[Candidate]) -> Draft:
        """With every determinate literal that brings a value that no variable has yet."""
        n_old = len(draft.origins)
        determinate = [candidate for candidate in ranked if candidate.is_determinate]
        # Those with fewer new variables first, so that none merely repeats an old one.
        for candidate in sorted(determinate, key=lambda c: max(c.literal.variables)):
            if len(draft.origins) >= MAX_VARIABLES:
                break
            new = [v for v in candidate.literal.variables if v >= n_old]
            literal = candidate.literal.substituted(
                {v: v - n_old + len(draft.origins) for v in new}
            )
            longer = draft.extended(literal, candidate.bits, is_determinate=True)
            values = [column[longer.is_positive] for column in longer.bindings.values.values()]
            known = values[: len(draft.origins)]
            if not all(any(np.array_equal(v, k) for k in known) for v in values[len(known) :]):
                self.write(f"  Add {literal}, which is determinate")
                draft = longer
        return draft

    def accepted(self, draft: Draft) -> Body | None:
        """The better of the grown clause and the best finished one, once both are pruned."""
        options = []
        others = sorted(self.finished, key=lambda other: -other.n_cases[0])[:1]
        for each in [draft, *(other for other in others if other.body != draft.body)]:
            body = cut_back(each.stages) if self.settings.noisy else each.body
            if cut := each.body[len(body) :]:
                self.write(f"  Cut {', '.join(map(str, cut))} as noise")
            body = pruned(self.search, body)
            hits = newly_covered(self.search, body, self.open_cases)
            p = int(self.search.is_positive[hits].sum())
            n = int(hits.sum()) - p
            if p >= self.settings.min_accuracy * (p + n):
                options.append((p - n, -len(body), body))
            else:
                self.write(
                    f"  Reject the clause: it is right on {p:,} of {counted(p + n, 'case')}."
                )
        return max(options, key=lambda option: option[:2])[2] if options else None

    def backed_up(self) -> Draft | None:
        self.checkpoints.sort(key=lambda checkpoint: -checkpoint[0])
        while self.checkpoints:
            _, draft, candidate = self.checkpoints.pop(0)
            for _, longer in self.tried(draft, [candidate]):
                self.write(f"  Back up to {', '.join(map(str, longer.body))}")
                return longer
        return None
