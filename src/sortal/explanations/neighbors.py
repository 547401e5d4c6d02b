"""The working of models that keep rows: which were nearest, and how they voted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sortal.arrays import Floats, Ints, offsets
from sortal.data.schema import LEVELLED, Kind
from sortal.display import aligned, counted, printable
from sortal.distances.search import Neighbours
from sortal.distances.votes import ballots, reported
from sortal.explanations.phrases import (
    MOST_LINES,
    and_more,
    class_names,
    indented,
    shares_text,
)
from sortal.explanations.stages import Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View, row_values
from sortal.models.condition import Condition
from sortal.models.exemplars import Exemplars
from sortal.models.propagated import Propagated, nearby_weights

_MOST_ROWS_NAMED = 3
_MOST_DIFFERENCES = 3
_BLANK = "no value is known, so the training rows' shares of the classes"
_VOTES = {
    "uniform": "vote",
    "distance": "vote, each by the inverse of its distance",
    "similarity": "vote, each by its cosine",
}


def _stored(model: Exemplars | Propagated) -> Exemplars:
    return model if isinstance(model, Exemplars) else model.nodes


def _nearest(
    model: Exemplars | Propagated, view: View
) -> Iterator[tuple[Ints, Neighbours, Floats]]:
    """Runs of pairs, each row's nearest first: each pair's row, and its weight in the vote."""
    stored = _stored(model)
    queries = stored.metric.points(view.table)
    asked = np.flatnonzero(~stored.metric.is_blank(queries))
    for found in model.index.nearest(queries.take(asked), stored.n_neighbors):
        found = found.take(np.lexsort((found.points, found.distances, found.queries)))
        if isinstance(model, Exemplars):
            weights = ballots(model.metric, found, model.voting)
        else:
            weights = nearby_weights(found, stored.weights, model.gamma)
        yield asked[found.run][found.queries], found, weights


def _shares(model: Exemplars | Propagated, points: Ints) -> Floats:
    """Points by classes: how each divides its vote."""
    if isinstance(model, Propagated):
        return np.asarray(model.shares[points])
    return np.asarray(model.labels[points, None] == np.arange(len(model.totals)), np.float64)


class _Numbers:
    """The training rows that each exemplar stands for, counted from 1."""

    def __init__(self, stored: Exemplars) -> None:
        self._rows = stored.rows[np.lexsort((stored.rows, stored.row_exemplars))] + 1
        self._starts = offsets(np.bincount(stored.row_exemplars, minlength=len(stored.labels)))

    def __getitem__(self, point: int) -> Ints:
        return self._rows[self._starts[point] : self._starts[point + 1]]


def _listed(numbers: list[int], total: int) -> str:
    shown = numbers[:_MOST_ROWS_NAMED]
    return ", ".join(map(str, shown)) + f" and {total - len(shown):,} more" * (total > len(shown))


@working.register(Exemplars)
@working.register(Propagated)
def _(model: Exemplars | Propagated, view: View) -> list[Stage]:
    stored, names = _stored(model), class_names(model)
    if not (runs := list(_nearest(model, view))):
        lines = ["No value is known, so the row gets the training rows' shares of the classes."]
        return [stage(model, view, "neighbors", lines, neighbors=[])]
    _, found, weights = runs[0]
    numbers, distances = _Numbers(stored), reported(stored.metric, found.distances)
    votes = _shares(model, found.points) * weights[:, None]
    facts: list[dict[str, Any]] = []
    rows = [["training row", "class", "distance", "vote", "differs most in"]]
    for at, point in enumerate(found.points.tolist()):
        own, label = numbers[point].tolist(), stored.labels[point]
        facts.append(
            {
                "rows": own,
                "class": model.schema.class_names[label],
                "distance": float(distances[at]),
                "votes": by_class(model, votes[at]),
            }
        )
        if at < MOST_LINES:
            numbers_text = f"{distances[at]:.4g}", f"{weights[at]:.4g}"
            differences = _differences(stored, view, point)
            rows.append([_listed(own, len(own)), names[label], *numbers_text, differences])
    if isinstance(model, Exemplars):
        how = _VOTES[model.voting]
    else:
        how = f"pass on their shares of the classes, each weighted by exp(-{model.gamma:.4g} d²)"
    shares = votes.sum(axis=0) / votes.sum()
    lines = [f"The nearest training rows {how}:", *indented(aligned(rows, left=5))]
    lines += and_more(len(facts))
    lines.append(f"Their shares of the vote are {shares_text(model, shares, view.answer)}.")
    if isinstance(model, Exemplars) and np.isclose(shares, shares.max(), 1e-12, 0).sum() > 1:
        lines.append("A tie goes to the class with the nearest row, and then to the larger class.")
    return [stage(model, view, "neighbors", lines, neighbors=facts)]


def _differences(stored: Exemplars, view: View, point: int) -> str:
    """An exemplar's values where it lies farthest from the row, by each column's own scale."""
    metric = stored.metric
    theirs, ours = row_values(stored.table, point), view.first_row
    with np.errstate(over="ignore", invalid="ignore"):
        apart = np.abs(theirs - ours) / metric.divisors
    nominal = stored.schema.indices(Kind.NOMINAL)
    apart[nominal] = np.sign(apart[nominal])
    apart = np.where(np.isnan(apart), metric.spans, apart)
    apart = np.where(metric.factors > 0, apart, 0) * metric.factors
    texts: list[str] = []
    for index in np.argsort(-apart, kind="stable")[: np.count_nonzero(apart)].tolist():
        text = _difference(view, index, float(theirs[index]), float(ours[index]))
        if text and text not in texts:
            texts.append(text)
        if len(texts) == _MOST_DIFFERENCES:
            break
    return ", ".join(texts)


def _difference(view: View, index: int, theirs: float, ours: float) -> str:
    trail, own = view.trail, view.table.schema.columns[index]
    subject = trail.subject(index)
    if subject.word:
        verb = "lacks" if not theirs else "has" if not ours else "has another weight of"
        return f'{verb} "{printable(subject.word)}"'
    if np.isnan(theirs):
        return f"{trail.title(subject)} is missing"
    if trail.is_quantity(index):
        return f"{trail.title(subject)} = {view.in_users_terms(index, theirs)}"
    if own.kind in LEVELLED:
        return view.text(Condition(index, levels=(int(theirs),)))
    if trail.is_mixed(index):
        return trail.title(subject)
    # A rank, or an indicator: of those, the one that is on will say which level it is.
    return view.text(Condition(index, theirs - 1e-9, theirs + 1e-9)) if theirs else ""


@reasons.register(Exemplars)
@reasons.register(Propagated)
def _(model: Exemplars | Propagated, view: View) -> Texts:
    stored, names = _stored(model), class_names(model)
    texts, numbers = np.full(len(view), _BLANK, object), _Numbers(stored)
    sizes = np.bincount(stored.row_exemplars, minlength=len(stored.labels))
    is_weighted = isinstance(model, Propagated) or model.voting != "uniform"
    for rows, found, weights in _nearest(model, view):
        own_votes = weights * _shares(model, found.points)[np.arange(len(rows)), view.answers[rows]]
        shares = np.bincount(found.queries, own_votes) / np.bincount(found.queries, weights)
        agrees = stored.labels[found.points] == view.answers[rows]
        n_all, n_agreeing = (
            np.bincount(found.queries, sizes[found.points] * counts, found.n_queries).astype(int)
            for counts in (1, agrees)
        )
        ends = offsets(np.bincount(found.queries[agrees], minlength=found.n_queries)).tolist()
        points = found.points[agrees].tolist()
        for query, row in enumerate(np.unique(rows).tolist()):
            first, n = ends[query], int(n_agreeing[query])
            own = points[first : min(ends[query + 1], first + _MOST_ROWS_NAMED)]
            named = [k for point in own for k in numbers[point][:_MOST_ROWS_NAMED].tolist()]
            name = names[view.answers[row]]
            if n == n_all[query] == 1:
                texts[row] = f"the nearest training row, {named[0]}, is {name}"
            else:
                nearest = counted(n_all[query], "nearest training row")
                texts[row] = f"{n:,} of the {nearest} {'is' if n == 1 else 'are'} {name}"
                texts[row] += f": {_listed(named, n)}" * (n > 0)
            if is_weighted:
                texts[row] += f"; {shares[query]:.0%} of the vote"
    return texts
