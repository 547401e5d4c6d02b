"""Fitting one step after another, and choosing the steps that a learner needs."""

from collections.abc import Set

from sortal.arrays import largest
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.model import Model
from sortal.models.prepared import Step, prepared
from sortal.prepare.binning import Bins
from sortal.prepare.coding import OneHot, Recast
from sortal.prepare.imputing import Impute
from sortal.prepare.layout import densified
from sortal.prepare.relevance import Relevance
from sortal.prepare.selection import Select
from sortal.prepare.words import Words

_QUANTITIES = frozenset({Kind.NUMERIC, Kind.DATE, Kind.WORD})


class Chain:
    """Training rows as they pass through steps, and the steps so far."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._schema = table.schema
        self._steps: list[Step] = []

    def add(self, step: Step) -> None:
        self._steps.append(step)
        self.table = step.apply(self.table)

    def around(self, inner: Model) -> Model:
        """A model of the first table's columns, from a model of the last one's."""
        return prepared(self._schema, self._steps, inner)

    def has(self, *kinds: Kind) -> bool:
        return not self.table.schema.kinds.isdisjoint(kinds)

    def keep_telling_words(self, most: int) -> None:
        """Of the words and other sparse columns, keep so many, by information gain."""
        table, n_dense = self.table, self.table.n_dense
        if len(table.schema.columns) - n_dense > most:
            best = largest(Relevance(table).gains()[n_dense:].round(12), most) + n_dense
            self.add(Select(table.schema, (*range(n_dense), *best.tolist())))

    def supply(
        self, kinds: Set[Kind], *, gaps: bool = True, sparse: bool = True, words: str = "counts"
    ) -> None:
        """Add the steps after which the table has only what `Capabilities` allows."""
        if self.has(Kind.TEXT) and Kind.TEXT not in kinds:
            self.add(Words.fit(self.table, words))
        if not gaps:
            self.add(Impute.fit(self.table))
        if Kind.NUMERIC not in kinds and self.has(*_QUANTITIES - kinds):
            columns = self.table.schema.indices(*_QUANTITIES - kinds)
            self.table = densified(self.table, columns[-1] + 1)
            self.add(Bins.fit(self.table, "mdl", columns=columns))
        plainer = Kind.NOMINAL if Kind.NOMINAL in kinds else Kind.NUMERIC
        self._recast({Kind.ORDINAL: plainer, Kind.DATE: Kind.NUMERIC}, kinds)
        self._recast({Kind.WORD: Kind.NUMERIC}, kinds)
        if self.has(Kind.NOMINAL) and Kind.NOMINAL not in kinds:
            self.add(OneHot.fit(self.table))
        if not sparse:
            self.table = densified(self.table)

    def _recast(self, changes: dict[Kind, Kind], taken: Set[Kind]) -> None:
        if needed := {
            old: new for old, new in changes.items() if old not in taken and self.has(old)
        }:
            self.add(Recast.fit(self.table, needed))
