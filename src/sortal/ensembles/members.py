"""Making the members of an ensemble: their seeds, their costs and their threads."""

from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from sortal.base import Learner, parameter_paths
from sortal.errors import notice
from sortal.models.decision import Decision, deciding_costs
from sortal.models.model import Model
from sortal.models.vote import Vote
from sortal.parallel import checkpoint, spread_jobs
from sortal.parameters import one_of, whole
from sortal.tracing import tracing

MAX_MEMBERS = 50_000

N_MEMBERS = whole(1, MAX_MEMBERS)
VOTING = one_of("soft", "hard")
BALLOTS = {"soft": "probability", "hard": "class"}
"""scikit-learn's names for the rules of a vote."""


def seeded(learner: Learner, seed: int) -> Learner:
    """The learner with each `random_state` in it, at any depth, set from `seed`."""
    paths = parameter_paths(learner, "random_state")
    if not paths:
        return learner
    copy: Learner = clone(learner).set_params(**{path: seed + n for n, path in enumerate(paths)})
    return copy


def with_members_costs(vote: Vote) -> Model:
    """A vote that averages probabilities, answering by its members' costs if all have some."""
    found = [costs for member in vote.members if (costs := deciding_costs(member)) is not None]
    if vote.by == "class" or not found:
        return vote
    if len(found) < len(vote.members):
        notice(
            "Only some members have costs, and an average of probabilities leaves those out. "
            "Put cost_sensitive around the vote, or use voting=hard."
        )
        return vote
    # Balanced costs differ a little from sample to sample. Equal ones are kept exactly.
    return Decision(vote.schema, vote, found[0] + np.mean(found - found[0], axis=0))


def fit_members(
    fit: Callable[[int], Model], n_members: int, n_jobs: int | None
) -> tuple[Model, ...]:
    """`fit` of each position. The members' own working is left out of a trace."""

    def quietly(index: int) -> Model:
        checkpoint()
        with tracing(None):
            return fit(index)

    return tuple(spread_jobs(quietly, range(n_members), n_jobs))
