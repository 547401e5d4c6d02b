"""A call of `compare`, kept as text, so that a report can say how to repeat it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.catalog import spec_of
from sortal.evaluation.trials import as_list

_UNSTATED = ("X", "y", "n_jobs", "progress", "checkpoint")


def call_text(arguments: Mapping[str, Any], seed: int) -> str:
    """Python source. A table, an array or a splitter stands under the name of its argument."""
    lines = ["X, y"]
    for name, value in {**arguments, "random_state": seed}.items():
        if (
            name not in _UNSTATED
            and value is not None
            and (value is not False or name == "positive")
        ):
            text = _learners(value) if name == "learners" else _literal(value)
            lines.append(f"{name}={text or name}")
    return "sortal.compare(\n" + "".join(f"    {line},\n" for line in lines) + ")"


def _learners(given: Any) -> str:
    def one(learner: Any) -> str:
        if isinstance(learner, str):
            return repr(learner)
        is_ours = type(learner).__module__.startswith("sortal.")
        return repr(spec_of(learner)) if is_ours else spec_of(learner)

    if isinstance(given, Mapping):
        return f"{{{', '.join(f'{str(name)!r}: {one(v)}' for name, v in given.items())}}}"
    return f"[{', '.join(map(one, as_list(given)))}]"


def _literal(value: Any) -> str | None:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_literal(k)}: {_literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, tuple) and all(parts := [_literal(part) for part in value]):
        return f"({', '.join(map(str, parts))})"
    value = value.item() if isinstance(value, np.generic) else value
    return repr(value) if isinstance(value, str | int | float) else None
