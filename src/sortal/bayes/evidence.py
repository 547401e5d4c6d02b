"""From names and values, as a user gives them, to a network's variables and states."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sortal.data.encoding import encode
from sortal.data.schema import LEVELLED, Kind
from sortal.data.spelling import Matcher, spelled
from sortal.display import listing, quoted
from sortal.errors import SortalError, notice, suggestion
from sortal.models.bayes_net import BayesNet, Network, state_codes
from sortal.models.model import Model
from sortal.models.prepared import steps_of


class Interpreter:
    """Knows a network's variables and, for a learned one, the columns that they were made from."""

    def __init__(self, network: Network, model: Model | None = None) -> None:
        self._network, self._model = network, model
        self._columns = model.schema.columns if model else ()
        self._find_variable = Matcher(network.names).find
        self._find_column = Matcher([column.name for column in self._columns]).find

    def variable(self, name: str) -> int:
        if (variable := self._find_variable(name)) is not None:
            return variable
        problem = f"There is no variable {quoted(name)}"
        if self._find_column(name) is not None:
            problem = f"Column {quoted(name)} is not itself a variable of the network"
        raise SortalError(f"{problem}. {suggestion(name, self._network.names)}")

    def states(self, given: Mapping[str, object]) -> dict[int, int]:
        """The state of each variable that these values settle. A gap settles nothing."""
        found: dict[int, int] = {}
        idle = []
        for name, value in given.items():
            is_gap = pd.isna(np.array([value], dtype=object)).all() or not spelled(value).strip()
            if (settled := {} if is_gap else self._settled(name, value)).keys() & found.keys():
                raise SortalError(f"{quoted(name)} is given twice. Give it once.")
            if is_gap and self._find_column(name) is None:
                self.variable(name)
            if not (settled or is_gap):
                idle.append(name)
            found |= settled
        if idle:
            notice(f"The network takes nothing from {listing(idle)}.")
        return found

    def _settled(self, name: str, value: object) -> dict[int, int]:
        variable, index = self._find_variable(name), self._find_column(name)
        if variable is not None and self._network.names[variable] == name:
            index = index if index is not None and self._columns[index].name == name else None
        if variable is not None or index is None:
            variable = self.variable(name)
            states = self._network.states[variable]
            if (state := Matcher(states).find(spelled(value))) is not None:
                return {variable: state}
            if index is None or self._columns[index].kind in LEVELLED:
                raise _no_state(name, value, states)
        return self._prepared(index, value)

    def _prepared(self, index: int, value: object) -> dict[int, int]:
        """What the model's own preparation makes of one column's value."""
        assert self._model is not None
        schema, core, column = self._model.schema, self._model.core, self._columns[index]
        assert isinstance(core, BayesNet)
        if column.kind in LEVELLED and schema.level_codes(index, [spelled(value)])[0] < 0:
            seen = [level for at, level in enumerate(column.levels) if at not in column.unseen]
            raise _no_state(column.name, value, seen)
        row = np.full((1, len(schema.columns)), None)
        row[0, index] = value
        try:
            table = encode(schema, row)
        except SortalError:
            wanted = "a date such as 2025-12-31" if column.kind is Kind.DATE else "a number"
            raise SortalError(
                f"Give {quoted(column.name)} {wanted}, not {quoted(value)}."
            ) from None
        origins = np.arange(len(schema.columns))
        for step in steps_of(self._model):
            table, origins = step.apply(table), origins[step.origins]
        states = state_codes(table, core.columns, core.codes)[:, 0].tolist()
        made = (v for v, at in enumerate(core.columns, start=1) if origins[at] == index)
        return {variable: states[variable] for variable in made if states[variable] >= 0}


def _no_state(name: str, value: object, states: Sequence[str]) -> SortalError:
    hint = suggestion(spelled(value), states)
    return SortalError(f"{quoted(name)} has no state {quoted(value)}. {hint}")
