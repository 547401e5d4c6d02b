"""What another library's estimator takes and gives, as far as can be told from outside."""

from typing import Any

import numpy as np
from sklearn.utils import InputTags, get_tags
from sklearn.utils.validation import has_fit_parameter

from sortal.base import Learner
from sortal.data.schema import Schema
from sortal.display import printable


def written(classifier: object) -> str:
    return printable(" ".join(repr(classifier).split()))


def _home(estimator: object) -> str:
    return type(estimator).__module__


def input_tags(estimator: Any) -> Any:
    return get_tags(estimator).input_tags if hasattr(estimator, "__sklearn_tags__") else InputTags()


def _parts(estimator: Any) -> list[Any]:
    """An estimator and all those inside it."""
    inside = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [estimator, *(part for part in inside if hasattr(part, "fit"))]


def imputes(estimator: Any) -> bool:
    return any(_home(part).startswith("sklearn.impute") for part in _parts(estimator))


def scores_classes(estimator: Any) -> bool:
    """Whether it has a score for each class, and not for each pair of them."""
    by_pairs = any(getattr(p, "decision_function_shape", "") == "ovo" for p in _parts(estimator))
    return (
        hasattr(estimator, "decision_function") and hasattr(estimator, "classes_") and not by_pairs
    )


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def prepares_for_itself(estimator: Any) -> bool:
    """Whether some part picks columns, codes levels or text, or is the user's own transformer."""
    from sklearn.compose import ColumnTransformer  # slow to import
    from sklearn.preprocessing import FunctionTransformer

    if _is_search(estimator) and isinstance(estimator.estimator, Learner):
        return True
    return any(
        isinstance(part, ColumnTransformer | FunctionTransformer)
        or not _home(part).startswith("sklearn.")
        or input_tags(part).categorical
        or not input_tags(part).two_d_array
        for part in _parts(estimator)
        if hasattr(part, "transform") and not hasattr(part, "predict")
    )


def frame_form(estimator: Any, schema: Schema) -> str:
    from sklearn.compose import ColumnTransformer  # slow to import

    parts = _parts(estimator)
    pickers = [part for part in parts if isinstance(part, ColumnTransformer)]
    vectorizes = any(not input_tags(part).two_d_array for part in parts)
    if vectorizes and not pickers and len(schema.columns) == 1:
        return "texts"
    # A table does not keep pandas' types, so levels get the one by which they are to be picked.
    wanted = [getattr(by, "dtype_include", "") for p in pickers for _, _, by in p.transformers]
    return "categorical frame" if "categor" in str(wanted).lower() else "frame"


def weight_keyword(estimator: Any) -> str | None:
    from sklearn.pipeline import Pipeline  # slow to import

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (keyword := weight_keyword(last)) and f"{name}__{keyword}"
    if _is_search(estimator):
        return weight_keyword(estimator.estimator)
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def count_leaves(estimator: Any) -> int:
    """Of a tree or an ensemble of trees; otherwise -1."""
    from sklearn.pipeline import Pipeline  # slow to import

    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(estimator, Pipeline):
        return count_leaves(estimator[-1])
    if hasattr(estimator, "get_n_leaves"):
        return int(estimator.get_n_leaves())
    members = getattr(estimator, "estimators_", [])
    counts = [
        count_leaves(m) for m in (members.ravel() if isinstance(members, np.ndarray) else members)
    ]
    return sum(counts) if counts and min(counts) >= 0 else -1
