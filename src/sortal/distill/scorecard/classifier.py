"""The `scorecard` learner."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sortal.arrays import Ints
from sortal.base import Capabilities, Learner, core_of, model_of
from sortal.data.encoding import encode
from sortal.data.schema import Kind, Schema
from sortal.data.table import Table
from sortal.display import counted, printable, quoted
from sortal.distill.common_words import with_common_words
from sortal.distill.scorecard.classing import Bins, Classing, Limits
from sortal.distill.scorecard.stepwise import fit_stepwise
from sortal.errors import SortalError, suggestion
from sortal.models.card import MAX_POINTS
from sortal.models.model import Model
from sortal.models.prepared import core_table
from sortal.models.rules import class_counts
from sortal.models.scorecard import Scorecard, even_score
from sortal.parallel import checkpoint
from sortal.parameters import FLAG, NONE, Allowed, above, at_least, between, instance, whole
from sortal.prepare.cases import merged
from sortal.prepare.layout import densified
from sortal.tracing import say

Monotone: TypeAlias = bool | Sequence[str] | Mapping[str, int]

_MOST_CANDIDATES = 100
"""The fit starts from this many columns of highest information value, or `max_columns`."""
_MONOTONE = (
    FLAG
    | Allowed(
        "a list of columns",
        lambda v: isinstance(v, list | tuple) and all(isinstance(name, str) for name in v),
    )
    | Allowed(
        "a dict of 1 or -1 by column",
        lambda v: isinstance(v, Mapping) and all(way in (1, -1) for way in v.values()),
    )
)


class ScorecardClassifier(Learner):
    """A credit scorecard: whole points for a few bins of each column, with reason codes.

    Each column is cut into bins, and its gaps get a bin of their own. Logistic regression is fitted
    to the bins' weights of evidence, and scaled to points. An unseen level, or a gap in a column
    that had none, adds no points, as for a bin of average risk. A text is which of the 1,000
    commonest words it has.

    With more than two classes each gets a card against the rest, and the highest score wins.

    Parameters
    ----------
    good : class, optional
        Of two classes, the one that a high score stands for: by default the commoner.
    base_score : float, default=600
        The score at which the odds of the good class are `base_odds`.
    base_odds : float, default=50
        The odds of the good class at `base_score`.
    pdo : float, default=20
        The points that double the odds.
    max_bins : int, default=5
        For each column, apart from the bin for gaps.
    min_bin_share : float, default=0.05
        The least share of the rows in a bin, apart from that for gaps.
    monotone : bool, list of columns or dict, default=False
        Whether points may only rise or only fall along a number, date or ordinal column: for all
        of them, or for those listed. A dict gives the direction too, as in {"age": 1, "debt": -1}.
    min_iv : float, default=0.02
        A column of lower information value is left off the card.
    max_columns : int, default=20
        The most columns on a card.
    C : float, default=0.1
        The weight of the log loss against half the sum of the squared coefficients.

    Attributes
    ----------
    bins_ : DataFrame
        A row for each bin: its card's `class`, reason `code`, `column`, `bin`, `points`, `rows`,
        `woe`, and its column's `iv`.

    Notes
    -----
    The practice that Siddiqi describes in "Credit Risk Scorecards" (2006), with no step by hand:

    - Fine bins are joined in the way that has most likelihood, less a cost for each cut. Each cut
      then moves to the roundest number that does about as well. Rare levels stay together.
    - Columns are dropped one at a time, weakest first, until every coefficient is at least its
      standard error. So no column's points run against its evidence.
    - The intercept is one line of the card, and is not spread over the columns.

    Examples
    --------
    >>> from sortal.distill import ScorecardClassifier
    >>> X = [["rent"]] * 100 + [["own"]] * 100
    >>> y = ["good"] * 50 + ["bad"] * 50 + ["good"] * 80 + ["bad"] * 20
    >>> card = ScorecardClassifier(base_score=500, base_odds=1, C=1e6).fit(X, y)
    >>> card.points([["rent"], ["own"]]).tolist()
    [500, 540]
    """

    capabilities = Capabilities(words="presence")
    _allowed = {
        "good": instance((str, int, float, np.generic), "a class") | NONE,
        "base_score": between(-1e6, 1e6),
        "base_odds": between(1e-6, 1e6),
        "pdo": between(1, 1e4),
        "max_bins": whole(2),
        "min_bin_share": between(0, 0.5),
        "monotone": _MONOTONE,
        "min_iv": at_least(0),
        "max_columns": whole(1),
        "C": above(1e-30, 1e9),
    }

    def __init__(
        self,
        *,
        good: object = None,
        base_score: float = 600,
        base_odds: float = 50,
        pdo: float = 20,
        max_bins: int = 5,
        min_bin_share: float = 0.05,
        monotone: Monotone = False,
        min_iv: float = 0.02,
        max_columns: int = 20,
        C: float = 0.1,
    ) -> None:
        self.good = good
        self.base_score = base_score
        self.base_odds = base_odds
        self.pdo = pdo
        self.max_bins = max_bins
        self.min_bin_share = min_bin_share
        self.monotone = monotone
        self.min_iv = min_iv
        self.max_columns = max_columns
        self.C = C

    def _learn(self, table: Table) -> Model:
        chain = with_common_words(table)
        return chain.around(self._cards(densified(merged(chain.table))))

    def _cards(self, table: Table) -> Scorecard:
        totals, directions = table.class_weights(), self._directions(table.schema)
        scored = self._scored(table)
        even, factor = even_score(self.base_score, self.base_odds, self.pdo), self.pdo / math.log(2)
        base = np.where(totals > 0, even, -MAX_POINTS)
        rules, labels, points, evidence, counts = [], [], [], [], []
        for label in scored:
            if np.count_nonzero(totals) == 1:
                base[label] = round(even) if totals[label] else base[label]
                continue
            intercept, columns = self._card(table, label, directions)
            base[label] = round(even + factor * intercept)
            for bins, coefficient in columns:
                if len(set(own := np.rint(factor * coefficient * bins.evidence))) == 1:
                    continue
                rules += [(condition,) for condition in bins.conditions]
                labels += [label] * len(own)
                points += own.tolist()
                evidence += bins.evidence.tolist()
                counts += [
                    class_counts(table, (bins.codes == b).nonzero()[0]) for b in range(len(own))
                ]
        return Scorecard(
            table.schema,
            tuple(rules),
            np.array(labels, np.int64),
            np.array(points, np.int64),
            base,
            float(self.pdo),
            np.array([*counts, totals]),
            scored,
            np.array(evidence),
            float(self.base_score),
            float(self.base_odds),
        )

    def _scored(self, table: Table) -> tuple[int, ...]:
        totals = table.class_weights()
        if self.good is None and table.n_classes == 2:
            return (1 - int(totals[::-1].argmax()),)
        if self.good is None:
            return tuple(np.flatnonzero(totals).tolist())
        if table.n_classes > 2:
            raise SortalError(
                f"scorecard takes good only with two classes, and there are {table.n_classes:,}. "
                "Leave it out, and each class gets a card of its own."
            )
        return (table.schema.class_code(self.good),)

    def _directions(self, schema: Schema) -> list[tuple[int, ...]]:
        """For each column, the ways in which its evidence may run."""
        if not isinstance(self.monotone, Mapping | Sequence):
            return [(1, -1) if self.monotone else (0,)] * len(schema.columns)
        directions: list[tuple[int, ...]] = [(0,)] * len(schema.columns)
        for name in self.monotone:
            if name not in schema.names:
                hint = suggestion(str(name), schema.names)
                raise SortalError(f"monotone names {quoted(name)}, which is no column. {hint}")
            if schema.columns[index := schema.names.index(name)].kind in (Kind.NOMINAL, Kind.WORD):
                raise SortalError(
                    f"monotone names {quoted(name)}, whose values have no order. "
                    "Make it an ordinal column, or leave it out."
                )
            directions[index] = (
                (self.monotone[name],) if isinstance(self.monotone, Mapping) else (1, -1)
            )
        return directions

    def _card(
        self, table: Table, label: int, directions: list[tuple[int, ...]]
    ) -> tuple[float, list[tuple[Bins, float]]]:
        """The intercept, and the columns with their coefficients, by falling information value."""
        is_good = table.labels == label
        classing, found = Classing(table, is_good), list[Bins]()
        say(f"The card for {printable(table.schema.class_names[label])}:")
        for index, column in enumerate(table.schema.columns):
            checkpoint()
            limits = Limits(self.max_bins, self.min_bin_share, directions[index])
            bins = classing.bins(index, limits)
            is_kept = len(bins.conditions) > 1 and bins.information_value >= self.min_iv
            if is_kept:
                found.append(bins)
            say(
                f"  {column.title}: {counted(len(bins.conditions), 'bin')}, information value "
                f"{bins.information_value:.3f}{'' if is_kept else ', so it is left out'}"
            )
        found.sort(key=lambda bins: -round(bins.information_value, 9))
        del found[max(_MOST_CANDIDATES, self.max_columns) :]
        return fit_stepwise(table, is_good, found, self.C, self.max_columns)

    def _on_card(self, X: Any) -> tuple[Scorecard, Table]:
        model = model_of(self)
        return core_of(self, Scorecard), core_table(
            model, encode(model.schema, X, type(self).__name__)
        )

    def points(self, X: Any) -> Ints:
        """Each row's score. With more than two classes, a column for each in `classes_`."""
        card, table = self._on_card(X)
        totals = card.totals(table)
        return (totals[:, card.scored[0]] if len(card.base) <= 2 else totals).astype(np.int64)

    def reason_codes(self, X: Any, n_reasons: int = 4) -> list[list[str]]:
        """For each row, the codes of the columns where it lost most points, the worst first."""
        whole(1).require("n_reasons", n_reasons)
        card, table = self._on_card(X)
        answers = model_of(self).decide(card.predict_proba(table))
        places, lost = card.worst(card.bins_of(table), answers, n_reasons)
        codes = np.array([each.code for each in card.characteristics], object)[places]
        return [row[points > 0].tolist() for row, points in zip(codes, lost, strict=True)]

    @property
    def bins_(self) -> pd.DataFrame:
        card = core_of(self, Scorecard)
        schema = card.schema
        records = [
            (
                *(schema.classes[label], code, schema.columns[column].title),
                *(card.rules[at][0].text(schema), card.points[at], card.counts[at].sum()),
                *(card.evidence[at], value),
            )
            for code, label, column, bins, value in card.characteristics
            for at in bins
        ]
        names = ["class", "code", "column", "bin", "points", "rows", "woe", "iv"]
        return pd.DataFrame(records, columns=names)
