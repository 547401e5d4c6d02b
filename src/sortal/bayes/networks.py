"""Bayesian networks as users hold them: read or learned, asked and written."""

import codecs
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.base import Learner, model_of
from sortal.bayes.bif import bif_lines, read_bif
from sortal.bayes.evidence import Interpreter
from sortal.bayes.xmlbif import read_xmlbif
from sortal.data.schema import GAP
from sortal.display import aligned, printable
from sortal.errors import SortalError, notice
from sortal.files import replacing
from sortal.models.additive import shown_share, softmax
from sortal.models.bayes_net import BayesNet, Network
from sortal.models.calibrated import Calibrated
from sortal.models.elimination import Eliminator, log_sum
from sortal.models.model import Model
from sortal.models.resampled import Resampled
from sortal.readers import limits, source

MAX_FILE_BYTES = 256 * 2**20
_MOST_GIVEN_SHOWN = 20


@dataclass(frozen=True)
class Posterior:
    """The answer to a query. It prints as a table."""

    variable: str
    given: dict[str, str]
    """The state that each given value was taken as."""
    probabilities: dict[str, float]
    """Of each of the variable's states."""
    log_evidence: float
    """The natural logarithm of the probability of what was given."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        facts = [f"{name} = {state}" for name, state in self.given.items()]
        if len(facts) > _MOST_GIVEN_SHOWN:
            facts[_MOST_GIVEN_SHOWN:] = [f"and {len(facts) - _MOST_GIVEN_SHOWN:,} more"]
        heading = f"P({self.variable} | {', '.join(facts)})" if facts else f"P({self.variable})"
        rows = [[printable(state), shown_share(p)] for state, p in self.probabilities.items()]
        return "\n".join([printable(heading), *(f"  {line}" for line in aligned(rows))])


class BayesianNetwork:
    """Discrete variables, arcs and tables. `read_network` and `network_of` make one."""

    def __init__(self, network: Network, model: Model | None = None, /) -> None:
        self._network = network
        self._interpreter = Interpreter(network, model)

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """Each variable's states, by its name."""
        return dict(zip(self._network.names, self._network.states, strict=True))

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Each (parent, child), as `bayes_net` takes them for its structure."""
        names = self._network.names
        families = zip(names, self._network.parents, strict=True)
        return [(names[parent], child) for child, parents in families for parent in parents]

    def table(self, variable: str) -> Floats:
        """P(variable | parents). The axes are its parents in the order of `arcs`, then itself."""
        return self._network.tables[self._interpreter.variable(variable)]

    def query(self, variable: str, given: Mapping[str, object] | None = None) -> Posterior:
        """The exact probability of each state of a variable, given the values of others.

        A value is a state or, in a learned network, what the column held: a number, date or text.
        """
        network, target = self._network, self._interpreter.variable(variable)
        known = self._interpreter.states(given or {})
        evidence = np.array([[GAP if len(states) > 1 else 0] for states in network.states])
        evidence[list(known), 0] = list(known.values())
        logs = self._eliminator.joint(target, evidence)
        facts = {network.names[v]: network.states[v][state] for v, state in known.items()}
        if not np.isfinite(logs).any():
            raise SortalError(
                "The network gives these values probability 0, so nothing follows from them. "
                "Leave one of them out."
            )
        shares = dict(zip(network.states[target], softmax(logs)[:, 0].tolist(), strict=True))
        log_evidence = min(float(log_sum(logs)[0]), 0.0) if known else 0.0
        return Posterior(network.names[target], facts, shares, log_evidence)

    @cached_property
    def _eliminator(self) -> Eliminator:
        with np.errstate(divide="ignore"):
            return Eliminator(self._network.parents, list(map(np.log, self._network.tables)))

    def write_bif(self, path: str | os.PathLike[str]) -> None:
        """Write a BIF file, whole or not at all."""
        with replacing(path) as stream:
            stream.writelines(line.encode() for line in bif_lines(self._network))

    def to_dict(self) -> dict[str, Any]:
        network = self._network
        return {
            "variables": [
                {
                    "name": name,
                    "states": list(network.states[at]),
                    "parents": [network.names[parent] for parent in network.parents[at]],
                    "table": network.tables[at].tolist(),
                }
                for at, name in enumerate(network.names)
            ]
        }

    def __str__(self) -> str:
        return self._network.describe()

    def __repr__(self) -> str:
        return f"<BayesianNetwork: {len(self._network.names)} variables, {len(self.arcs)} arcs>"


def network_of(classifier: Learner) -> BayesianNetwork:
    """The network that a fitted `bayes_net` has learned, even inside a wrapper or with costs.

    Examples
    --------
    >>> import sortal
    >>> from sortal.bayes import network_of
    >>> clf = sortal.learner("bayes_net").fit(*sortal.read("example:weather"))
    >>> print(network_of(clf).query("outlook", {"play": "no"}))
    P(outlook | play = no)
      sunny     0.5385
      overcast  0.0769
      rainy     0.3846
    """
    model = model_of(classifier)
    if not isinstance(model.core, BayesNet):
        raise SortalError("This model is not a Bayesian network. Train one with bayes_net.")
    if any(map(_changes_probabilities, model.nesting())):
        notice(
            "This is the network as it was learned. The model then calibrates or corrects the "
            "class probabilities, so those that it predicts differ."
        )
    return BayesianNetwork(model.core.network, model)


def _changes_probabilities(model: Model) -> bool:
    return isinstance(model, Calibrated) or (isinstance(model, Resampled) and model.is_corrected)


def read_network(path: str | os.PathLike[str], *, encoding: str | None = None) -> BayesianNetwork:
    """The network in a BIF or XMLBIF file, plain or gzipped.

    `encoding` is needed only if the file is not UTF-8, and is not XML that declares its own.
    """
    return parse_network(source.load(path), encoding)


def parse_network(file: source.Content, encoding: str | None) -> BayesianNetwork:
    limits.refuse_over(MAX_FILE_BYTES, len(file.data), file.name, "bytes", "Give a network file.")
    if encoding is None and _is_xml(file.data):
        return BayesianNetwork(read_xmlbif(file))
    text = file.as_text(encoding)
    return BayesianNetwork(read_xmlbif(text, "utf-8") if _is_xml(text.data) else read_bif(text))


def _is_xml(data: bytes) -> bool:
    marks = codecs.BOM_UTF8 + codecs.BOM_UTF16
    return data[:1000].lstrip(marks + b"\0 \t\r\n").startswith(b"<")
