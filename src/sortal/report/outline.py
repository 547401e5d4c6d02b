"""As much of a tree as can be looked at, in reading order. The largest branches are kept."""

import heapq
from dataclasses import dataclass

import numpy as np

from sortal.arrays import Ints, offsets
from sortal.display import counted, printable
from sortal.models.answers import final_probabilities
from sortal.models.model import Model
from sortal.models.tree import Tree
from sortal.models.tree_text import NEVER_SEEN, Branch, Branches, support_text

_MAX_BRANCHES = 30
"""Of one node."""


@dataclass(frozen=True)
class Line:
    depth: int
    text: str
    """The condition that leads here."""
    counts: list[float]
    """The training weight of each class."""
    answer: int | None = None
    """At a leaf, the class that the whole model answers, after costs and calibration."""
    remark: str = ""
    """What stands in place of an answer or of branches."""
    opened: int | None = None
    """If its branches follow: how many lines there were when, by their weight, their turn came."""

    @property
    def support(self) -> str:
        return support_text(np.array(self.counts), self.answer)

    def conclusion(self, model: Model) -> str:
        names = model.schema.class_names
        return self.remark if self.answer is None else printable(names[self.answer])


def outline(model: Model, max_lines: int, max_depth: int) -> list[Line]:
    """Of a model whose core is a tree. The first line is the root."""
    tree = model.core
    assert isinstance(tree, Tree)
    every, below = Branches(tree), _LeafCounter(tree)
    weights = every.weights
    shown: dict[int, tuple[int, list[Branch], list[int]]] = {}
    n_lines, queue = 1, [(0.0, 0, 0)] if tree.n_children[0] else []
    while queue and n_lines < max_lines:
        _, node, depth = heapq.heappop(queue)
        branches = every.of(node)
        largest = heapq.nlargest(_MAX_BRANCHES, branches, key=lambda b: weights[b.child])
        kept = {branch.child for branch in largest}
        left_out = [branch.child for branch in branches if branch.child not in kept]
        shown[node] = n_lines, [branch for branch in branches if branch.child in kept], left_out
        n_lines += len(kept) + bool(left_out)
        for child in kept:
            if tree.n_children[child] and depth + 1 < max_depth:
                heapq.heappush(queue, (-weights[child], child, depth + 1))

    nodes = [0, *(branch.child for _, branches, _ in shown.values() for branch in branches)]
    decided = model.decide(final_probabilities(model, tree.probabilities[nodes]))
    answers = dict(zip(nodes, decided.tolist(), strict=True))
    lines: list[Line] = []
    waiting: list[tuple[Branch, int] | Line] = [(Branch(0, "all rows", False), 0)]
    while waiting:
        if isinstance(item := waiting.pop(), Line):
            lines.append(item)
            continue
        (node, text, is_dead), depth = item
        counts = tree.counts[node].tolist()
        if node in shown:
            turn, branches, left_out = shown[node]
            lines.append(Line(depth, text, counts, opened=turn))
            if left_out:
                title = counted(len(left_out), "smaller branch", "smaller branches")
                rest = tree.counts[left_out].sum(axis=0).tolist()
                waiting.append(Line(depth + 1, title, rest, remark=below.remark(left_out)))
            waiting += [(branch, depth + 1) for branch in reversed(branches)]
        elif tree.n_children[node]:
            lines.append(Line(depth, text, counts, remark=below.remark([node])))
        elif is_dead:
            lines.append(Line(depth, text, counts, remark=NEVER_SEEN))
        else:
            lines.append(Line(depth, text, counts, answers[node]))
    return lines


class _LeafCounter:
    """In breadth-first order, a node's descendants at each depth lie side by side."""

    def __init__(self, tree: Tree) -> None:
        self._first_child: Ints = offsets(tree.n_children) + 1
        self._leaves_before: Ints = np.r_[0, np.cumsum(tree.n_children == 0)]

    def remark(self, nodes: list[int]) -> str:
        total = 0
        for start in nodes:
            end = start + 1
            while start < end:
                total += int(self._leaves_before[end] - self._leaves_before[start])
                start, end = int(self._first_child[start]), int(self._first_child[end])
        return f"{counted(total, 'leaf', 'leaves')} not drawn"
