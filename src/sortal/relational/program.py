"""A learned definition: printing it as Prolog, and predicting with it."""

import os
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from sortal.arrays import Bools, Ints
from sortal.display import counted, quoted
from sortal.errors import SortalError, notice
from sortal.files import replacing
from sortal.relational.clauses import Body, clause_text
from sortal.relational.constants import Constant, Predicate, Row, atom
from sortal.relational.database import Database
from sortal.relational.examples import Examples
from sortal.relational.facts import (
    Facts,
    Problem,
    as_facts,
    as_rows,
    check_arity,
    check_mentioned,
    in_order,
    positions,
)
from sortal.relational.proving import proved
from sortal.relational.scores import Scores, scores
from sortal.relational.settings import Settings

SAVED_COMMENT = "% Learned by Sortal."
COLUMNS_COMMENT = "% Columns: "


class Program:
    """Clauses that define one relation. `str` gives them as Prolog.

    `Foil.learn` and `read_program` make one.

    Attributes
    ----------
    target : str
        The name of the relation.
    clauses : tuple of str
        Each clause as Prolog.
    training : Scores or None
        How it does on the examples from which it was learned. None if it was read from a file.
    bounds_hit : tuple of str
        The parameters of `Foil` that cut the search short.
    """

    def __init__(
        self,
        target: Predicate,
        bodies: Sequence[Body],
        headers: Mapping[Predicate, tuple[str, ...]],
        *,
        coverage: Sequence[tuple[int, int]] = (),
        training: Scores | None = None,
        bounds_hit: Sequence[str] = (),
    ) -> None:
        self._predicate, self._bodies, self._coverage = target, tuple(bodies), tuple(coverage)
        used = {literal.predicate for body in bodies for literal in body if not literal.is_test}
        self._used = sorted(used - {target})
        self._headers = {p: headers[p] for p in (target, *self._used) if p in headers}
        self.target, self.training, self.bounds_hit = target.name, training, tuple(bounds_hit)
        self.clauses = tuple(clause_text(target, body) for body in bodies)

    def __repr__(self) -> str:
        return f"Program({self._predicate}, {counted(len(self.clauses), 'clause')})"

    def __str__(self) -> str:
        headers = [
            f"{COLUMNS_COMMENT}{predicate.applied(map(atom, names))}."
            for predicate, names in self._headers.items()
        ]
        notes = [
            f"% Proves {p:,} positive and {n:,} negative examples.\n" for p, n in self._coverage
        ]
        clauses = [note + text for note, text in zip_longest(notes, self.clauses, fillvalue="")]
        nothing = f"{self._predicate.applied('_' * self._predicate.arity)} :-\n    fail."
        return "\n\n".join(filter(None, ["\n".join(headers), *(clauses or [nothing])]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the Prolog text, which `read_program` reads back."""
        text = f"{SAVED_COMMENT}\n\n{self}\n"
        with replacing(path) as stream:
            stream.write(text.encode())

    def to_dict(self) -> dict[str, Any]:
        """The keys that `sortal foil --json` prints for a program."""
        coverage = self._coverage or [(None, None)] * len(self.clauses)
        return {
            "target": self.target,
            "arity": self._predicate.arity,
            "program": str(self),
            "clauses": [
                {"text": text, "positives": p, "negatives": n}
                for text, (p, n) in zip(self.clauses, coverage, strict=True)
            ],
            "training": self.training and self.training.to_dict(),
            "bounds_hit": list(self.bounds_hit),
        }

    def predict(self, facts: Facts | Mapping[str, Any], cases: Any) -> Bools:
        """Whether the program proves each case from these facts.

        Parameters
        ----------
        facts : Facts or dict
            The background of the cases. Facts of the target itself are not used.
        cases : rows
            Tuples, single values, or a pandas frame.
        """
        return self.explain(facts, cases) > 0

    def explain(self, facts: Facts | Mapping[str, Any], cases: Any) -> Ints:
        """The number, from 1, of the first clause that proves each case; 0 if none does."""
        target, facts = self._predicate, as_facts(facts)
        rows = as_rows(
            target.name, in_order(cases, self._headers.get(target), "The table of cases")
        )
        check_arity(target, rows)
        self._check_spelling(facts, rows)
        database = Database((p, self._rows(p, facts)) for p in self._used)
        first = proved(target, self._bodies, database.encode(rows, target.arity), database)
        return np.asarray(first + 1)

    def score(self, problem: Problem) -> Scores:
        """How it does on a problem's examples. If none is negative, the world is closed."""
        if not isinstance(problem, Problem):
            raise SortalError("A program is scored on a Problem. Make one, or call read_problem.")
        if problem.target != self.target:
            raise SortalError(
                f"The program defines {quoted(self.target)}, but the examples are of "
                f"{quoted(problem.target)}. Use examples of the same relation."
            )
        self._require_no_label(problem)
        examples = Examples.of(problem, Settings())
        rows = [map(examples.database.text, case) for case in examples.cases.T.tolist()]
        cases = [tuple(map(Constant, row)) for row in rows]
        frame = pd.DataFrame(cases, columns=problem._header, dtype=object)
        return scores(examples.is_positive, self.predict(problem.facts, frame))

    def _require_no_label(self, problem: Problem) -> None:
        """A closed world would take a label for an argument, and every labelled row as true."""
        if not problem.negatives and problem._predicate.arity > self._predicate.arity:
            raise SortalError(
                f"The program defines {self._predicate}, but the examples are of "
                f"{problem._predicate}. If a column holds the class, name it with --label."
            )

    def _rows(self, predicate: Predicate, facts: Facts) -> list[Row]:
        """A relation's facts, with named columns in the order that the clauses expect."""
        wanted = self._headers.get(predicate)
        for other, given in facts._headers.items():
            if wanted is not None and other.name == predicate.name:
                order = positions(wanted, given, f"Table {atom(other.name)}")
                return [tuple(row[at] for at in order) for row in facts._rows[other]]
        if predicate not in facts._rows:
            notice(f"The program uses {predicate}, of which there is no fact. It is never true.")
        return facts._rows.get(predicate, [])

    def _check_spelling(self, facts: Facts, cases: list[Row]) -> None:
        known = facts._constants()
        named = {
            a for body in self._bodies for x in body for a in x.arguments if isinstance(a, str)
        }
        asked = {value for case in cases for value in case}
        groups: dict[str, set[str]] = {}
        for value in known | asked | named:
            groups.setdefault(value.strip("' ").casefold(), set()).add(value)
        alike = (group for group in groups.values() if len(group) > 1 and not group <= known)
        if clash := min(map(sorted, alike), default=None):
            notice(
                f"{' and '.join(clash)} count as different names. If they are one, spell it alike "
                "in the program, the facts and the cases."
            )
        if self._used:
            check_mentioned(self._predicate, cases, known)
