"""The working of models that combine others: each member's say, and what each column adds."""

from dataclasses import replace
from typing import Any

import numpy as np

from sortal.arrays import Floats
from sortal.display import aligned, amount, counted
from sortal.explanations.attributions import approximate_reasons, attributed
from sortal.explanations.forests import forest_contributions, forest_reasons, is_forest
from sortal.explanations.phrases import (
    MOST_LINES,
    class_names,
    indented,
    own_shares_text,
    shown_classes,
)
from sortal.explanations.stages import Contributions, Stage, by_class, reasons, stage, working
from sortal.explanations.view import Texts, View
from sortal.models.code import CODE, Code
from sortal.models.few_labels import Mixture, Product
from sortal.models.model import Model
from sortal.models.vote import Vote, ballots_of

_FEW_MEMBERS = 10
_BALLOTS = {
    "class": "Each member votes for the class that it answers",
    "probability": "The members' probabilities are added",
    "confidence": "Each member adds its confidence to the class that it answers",
}


def _own_view(member: Model, view: View) -> View:
    """The same rows, with the answers that one member gives them."""
    own = View.of(member, view.table, member.predict_proba(view.table))
    return replace(view, answers=own.answers, rivals=own.rivals)


def _member_lines(members: tuple[Model, ...], view: View, title: str) -> list[str]:
    """Each of a few members' own answer and reason."""
    if len(members) > _FEW_MEMBERS:
        return []
    rows = []
    for number, member in enumerate(members, 1):
        own = _own_view(member, view)
        answer = class_names(member)[own.answer]
        rows.append([f"{title} {number}", f"{answer}:", reasons(member, own)[0]])
    return ["", f"The {title}s' own answers:", *indented(aligned(rows, left=3))]


def _class_table(model: Model, view: View, rows: list[tuple[str, list[str]]]) -> list[str]:
    """Rows that have a cell for each class, and then the probabilities."""
    probabilities = model.predict_proba(view.table)[0]
    shown = shown_classes(probabilities, view.answer)
    rows = [("", class_names(model)), *rows, ("probability", _figures(probabilities))]
    return indented(aligned([[title, *(cells[k] for k in shown)] for title, cells in rows]))


def _figures(values: Floats) -> list[str]:
    return [f"{value:,.4f}" for value in values]


@working.register
def _(vote: Vote, view: View) -> list[Stage]:
    cast = np.array([ballots_of(member, view.table, vote.by)[0] for member in vote.members])
    answers = [_own_view(member, view).answer for member in vote.members]
    votes = cast * vote.member_weights[:, None]
    members = [
        {"class": vote.schema.class_names[answer], "votes": by_class(vote, own)}
        for answer, own in zip(answers, votes, strict=True)
    ]
    counts = np.bincount(answers, minlength=votes.shape[1])
    rows = [(f"member {at}", _figures(own)) for at, own in enumerate(votes, 1)]
    rows = rows if len(rows) <= _FEW_MEMBERS else [("members in favour", list(map(amount, counts)))]
    rows.append(("votes", _figures(votes.sum(axis=0))))
    lines = [f"{_BALLOTS[vote.by]}{', by its weight' * (vote.weights is not None)}:"]
    lines += _class_table(vote, view, rows)
    lines += _member_lines(vote.members, view, "member")
    found: Contributions | None
    if is_forest(vote):
        found = forest_contributions(vote, view, votes.sum(axis=0))
        more = [f"On the row's paths through the trees, each value adds to {found.measure}:"]
        more += found.lines(view, "before any test")
    else:
        more, found = attributed(vote, view)
    return [stage(vote, view, "vote", [*lines, "", *more], found, members=members)]


@reasons.register
def _(vote: Vote, view: View) -> Texts:
    n_for = np.zeros(len(view), np.intp)
    for member in vote.members:
        n_for += member.decide(member.predict_proba(view.table)) == view.answers
    of_all = counted(len(vote.members), "member")
    counts = np.array([f"{n:,} of {of_all}" for n in range(len(vote.members) + 1)], object)[n_for]
    if not is_forest(vote):
        return np.asarray(counts + "; " + approximate_reasons(vote, view))
    main = forest_reasons(vote, view)
    return np.where(main == "", counts, counts + "; mainly " + main)


@working.register
def _(model: Product, view: View) -> list[Stage]:
    shares = [member.predict_proba(view.table)[0] for member in model.members]
    members = [
        {"class": model.schema.class_names[own.argmax()], "votes": by_class(model, own)}
        for own in shares
    ]
    rows = [(f"view {at}", _figures(own)) for at, own in enumerate(shares, 1)]
    more, found = attributed(model, view)
    lines = [
        "The views' probabilities are multiplied, and the products are scaled to sum to 1:",
        *_class_table(model, view, rows),
        *_member_lines(model.members, view, "view"),
        "",
        *more,
    ]
    return [stage(model, view, "product", lines, found, members=members)]


@working.register
def _(model: Code, view: View) -> list[Stage]:
    members: list[dict[str, Any]] = []
    for index, member in enumerate(model.members):
        sides = [np.flatnonzero(model.code[:, index] == side) for side in (1, -1)]
        own, other = ([model.schema.class_names[k] for k in side] for side in sides)
        chance = float(member.predict_proba(view.table)[0, 0])
        members.append({"classes": own, "against": other, "probability": chance})
    heading, *lines = model.working(view.table)[:-2]  # less its answer, which costs may overrule
    if (hidden := len(members) - MOST_LINES) > 0:
        lines[MOST_LINES : len(members)] = [f"and {counted(hidden, 'more member')}"]
    more, found = attributed(model, view)
    first = "" if model.scheme == CODE else " (+ for the first that it names)"
    opening = f"Each member takes a side{first}, and the sides are counted:"
    lines = [opening, *indented([heading, *lines])]
    return [stage(model, view, "code", [*lines, "", *more], found, members=members)]


def _components_view(model: Mixture, view: View) -> View:
    """The answer's likeliest component stands for it, against the rival's."""
    shares = model.components.predict_proba(view.table)
    answers, rivals = (
        np.where(model.owners == classes[:, None], shares, -1).argmax(axis=1)
        for classes in (view.answers, view.rivals)
    )
    return replace(view, answers=answers, rivals=rivals)


@working.register
def _(model: Mixture, view: View) -> list[Stage]:
    shares = own_shares_text(model, view)
    lines = [f"A class's probability is the sum of its components': {shares}."]
    owners = [model.schema.class_names[owner] for owner in model.owners]
    components = dict(zip(model.components.schema.class_names, owners, strict=True))
    inner = working(model.components, _components_view(model, view))
    return [*inner, stage(model, view, "mixture", lines, components=components)]


@reasons.register
def _(model: Mixture, view: View) -> Texts:
    return reasons(model.components, _components_view(model, view))
