"""What the preparing learners share."""

from abc import abstractmethod

from sortal.base import Learner
from sortal.data.table import Table
from sortal.models.model import Model
from sortal.prepare.chain import Chain
from sortal.wrapping import MetaLearner


class Preparer(MetaLearner):
    """Changes the training table, and hands it to an inner learner that supplies the rest."""

    @abstractmethod
    def _prepare(self, chain: Chain, inner: Learner) -> None:
        """Add steps to `chain`, or leave out some of its training rows."""

    def _core_learner(self) -> Learner:
        return self._inner()._core_learner()

    def _learn(self, table: Table) -> Model:
        inner, chain = self._inner(), Chain(table)
        self._prepare(chain, inner)
        return chain.around(inner.learn(chain.table))
