"""Why a row got its answer, from each kind of model's own arithmetic."""

# Each of these registers its kinds of model with `stages`.
from sortal.explanations import (  # noqa: F401
    additive,
    bayes_nets,
    cards,
    ensembles,
    machines,
    neighbors,
    opaque,
    rules,
    trees,
    wrappers,
)
from sortal.explanations.explanation import explain

__all__ = ["explain"]
