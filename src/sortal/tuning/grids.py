"""Finding a parameter inside nested learners, and the values of it that are worth trying."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone

from sortal.base import Learner
from sortal.display import listing, quoted
from sortal.errors import SortalError, suggestion
from sortal.parameters import Allowed

_LADDER = (1, 2, 3, 5, 10, 20, 50, 100)
_FACTORS = (0.01, 0.1, 0.3, 1, 3, 10, 100)

# In the order in which `tuned` prefers them, each from the simplest model to the most complex.
_USUAL: dict[str, tuple[Any, ...]] = {
    "confidence": (0.01, 0.05, 0.1, 0.25, 0.5),
    "min_samples_leaf": (50, 20, 10, 5, 2, 1),
    "alpha": (10.0, 3.0, 1.0, 0.3, 0.1, 0.01),
    "C": (0.01, 0.1, 1.0, 10.0, 100.0),
    "n_neighbors": (25, 15, 9, 5, 3, 1),
    "max_depth": (1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
    "max_leaf_nodes": (2, 4, 8, 16, 32, 64, 128, 256),
}


def parameter_path(learner: Any, name: str) -> str:
    """scikit-learn's path to the outermost parameter that is called `name`, or ends with it.

    Steps are joined by two underscores or by a dot, as in ``estimator.confidence``.
    """
    paths, wanted = list(map(str, learner.get_params())), name.replace(".", "__")
    found = [path for path in paths if f"__{path}".endswith(f"__{wanted}")]
    if not found:
        names = dict.fromkeys(path.split("__")[-1] for path in paths)
        hint = suggestion(name, names) if names else "It takes none."
        if getattr(learner, "estimator", "") is None:
            hint += " To reach its inner learner's, name that learner."
        raise SortalError(f"The learner has no parameter {quoted(name)}. {hint}")
    depth = min(path.count("__") for path in found)
    if len(outermost := [path for path in found if path.count("__") == depth]) > 1:
        raise SortalError(f"{quoted(name)} could be {listing(outermost, last='or')}. Say which.")
    return outermost[0]


def varied(learner: Learner, values: Mapping[str, Any]) -> Learner:
    """A copy with these values at these paths. A value that is not allowed is refused now."""
    copy: Learner = clone(learner).set_params(**clone(dict(values), safe=False))
    for path, value in values.items():
        if allowed := _allowed(copy, path):
            allowed.require(path.split("__")[-1], value)
    return copy


def usual_values(learner: Any, path: str) -> list[Any]:
    """A range of values that the parameter allows; empty if none can be guessed."""
    name, current = path.split("__")[-1], learner.get_params()[path]
    allowed = _allowed(learner, path)
    values: Iterable[Any]
    if name in _USUAL:
        values = _USUAL[name]
    elif isinstance(current, bool):
        values = (False, True)
    elif allowed is not None and (choices := re.findall(r"'(\w+)'", allowed.wording)):
        values = [c for c in (None, False, *choices) if allowed.accepts(c)]
    elif isinstance(current, Real) and not isinstance(current, Integral):
        scale = float(current) or 0.001
        values = sorted({float(current), *(float(f"{scale * f:.3g}") for f in _FACTORS)})
    else:
        values = _LADDER if isinstance(current, Integral) or allowed is not None else ()
    return [value for value in values if allowed is None or allowed.accepts(value)]


def _allowed(learner: Any, path: str) -> Allowed | None:
    route, _, name = path.rpartition("__")
    owner = learner.get_params()[route] if route else learner
    return owner._allowed.get(name) if isinstance(owner, Learner) else None


def default_grid(learner: Any) -> dict[str, list[Any]]:
    """The learner's main control of complexity, with its usual values."""
    names = {path.split("__")[-1] for path in learner.get_params()}
    for name in _USUAL:
        if name in names and (values := usual_values(learner, parameter_path(learner, name))):
            return {name: values}
    raise SortalError(
        "param_grid is needed, since the inner learner has no parameter with usual values. "
        "List some, as in tuned(c45, confidence=[0.1, 0.25])."
    )


def listed(grid: Mapping[str, Any]) -> dict[str, list[Any]]:
    """A grid with each lone value as a list of one."""
    lists = {}
    for name, values in grid.items():
        if isinstance(values, np.ndarray):
            values = values.tolist()
        lists[str(name)] = list(values) if isinstance(values, list | tuple | range) else [values]
        if not lists[str(name)]:
            raise SortalError(f"There are no values of {quoted(name)} to try. List at least one.")
    return lists
