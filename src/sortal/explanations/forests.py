"""What each column adds to a vote of trees, by following each row down each tree.

A node's value is the mean ballot of the training rows that reached it. Each step down a tree
changes that value, and the change is credited to the column that was tested (Saabas, 2014). So the
roots' values and the credits add up to the vote itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal.arrays import Floats, Ints
from sortal.explanations.phrases import (
    class_names,
)
from sortal.explanations.pulls import Subjects, strongest
from sortal.explanations.stages import Contributions
from sortal.explanations.trail import REST, Trail
from sortal.explanations.trees import leaves_reached
from sortal.explanations.view import Texts, View
from sortal.models import tree_shape
from sortal.models.answers import final_probabilities
from sortal.models.prepared import Step, steps_of
from sortal.models.tree import Tree
from sortal.models.vote import Vote, ballots


class _Member(NamedTuple):
    tree: Tree
    steps: list[Step]
    parents: Ints
    values: Floats
    """Nodes by classes, times the member's weight."""
    credited: Ints
    """Nodes by terms: the subjects of the test that leads to each."""


def is_forest(vote: Vote) -> bool:
    return all(isinstance(member.core, Tree) for member in vote.members)


def _members(vote: Vote, trail: Trail, subjects: Subjects) -> Iterator[_Member]:
    for member, weight in zip(vote.members, vote.member_weights, strict=True):
        tree, steps, own = member.core, steps_of(member), trail
        assert isinstance(tree, Tree)
        for step in steps:
            own = own.then(step)
        values = final_probabilities(member, tree.probabilities)
        if vote.by == "class":
            values = 1.0 * (member.decide(values)[:, None] == np.arange(values.shape[1]))
        elif vote.by == "confidence":
            values = ballots(values)
        parents, columns = tree_shape.parents(tree), tree.column[:, None]
        if tree.terms is not None:
            columns = np.where(tree.terms < 0, columns, tree.terms)
        credited = np.zeros((len(parents), columns.shape[1]), np.intp)
        credited[1:] = subjects.numbers(own, columns)[tree.nodes.first_test[parents[1:]]]
        yield _Member(tree, steps, parents, _averaged(tree, parents, weight * values), credited)


def _averaged(tree: Tree, parents: Ints, values: Floats) -> Floats:
    """The leaves' values, and at each other node their mean, one depth at a time."""
    weights, first_child = tree.counts.sum(axis=1), tree.nodes.first_child
    starts = [0, 1]
    while starts[-1] < len(parents):
        starts.append(int(first_child[starts[-1]]))
    for start, end in zip(starts[-2:0:-1], starts[:1:-1], strict=True):
        splits, at = np.unique(parents[start:end], return_index=True)
        sums = np.add.reduceat(weights[start:end, None] * values[start:end], at)
        values[splits] = sums / np.maximum(weights[splits, None], 1e-300)
    return values


def _credits(members: list[_Member], view: View, n_subjects: int) -> Floats:
    """Rows by subjects: what each adds to the ballots for the row's answer."""
    credits = np.zeros(len(view) * n_subjects)
    for tree, steps, parents, values, credited in members:
        rows, nodes, shares = leaves_reached(tree, view.through(steps).table)
        changes = (values - values[parents]).ravel() / credited.shape[1]
        starts, answers = rows * n_subjects, view.answers[rows]
        while len(below := np.flatnonzero(nodes)):
            if 2 * len(below) < len(nodes):  # a row that has reached the root adds nothing
                starts, answers, nodes, shares = (
                    a[below] for a in (starts, answers, nodes, shares)
                )
            amounts = shares * changes.take(nodes * values.shape[1] + answers)
            for term in credited.T:
                np.add.at(credits, starts + term.take(nodes), amounts)
            nodes = parents.take(nodes)
    return credits.reshape(len(view), n_subjects)


def forest_contributions(vote: Vote, view: View, sums: Floats) -> Contributions:
    """For one row, whose members' ballots add up to `sums`."""
    subjects = Subjects()
    members = list(_members(vote, view.trail, subjects))
    credits = _credits(members, view, max(len(subjects.met), 1))[0] / sums.sum()
    pairs = [*zip(subjects.met, credits, strict=False)]
    # The baseline is what is left, since a tree that shares a row out casts one ballot for it all.
    pairs.append((REST, sums[view.answer] / sums.sum() - credits.sum()))
    return Contributions.of(f"the share of the vote for {class_names(vote)[view.answer]}", 0, pairs)


def forest_reasons(vote: Vote, view: View) -> Texts:
    subjects = Subjects()
    members = list(_members(vote, view.trail, subjects))
    n_subjects = max(len(subjects.met), 1)
    return np.concatenate(
        [
            strongest(batch, subjects.met, sparse.csr_array(_credits(members, batch, n_subjects)))
            for batch in view.batches(n_subjects)
        ]
    )
