"""A tree as a TreeModel, with a second model for the rows that it shares out among branches.

PMML's own way to share a row out, `weightedConfidence`, yields confidences and not probabilities,
and JPMML-Evaluator does not have it.
"""

from xml.etree.ElementTree import Element

import numpy as np

from sortal.arrays import Ints
from sortal.exporters.pmml.fields import Document, Scope
from sortal.exporters.pmml.frames import (
    add_output,
    model_element,
    probability_fields,
    regression,
    segmented,
    times,
)
from sortal.exporters.pmml.leaves import Leaves
from sortal.exporters.pmml.markup import Expression, call, element, if_known, over, text, when
from sortal.exporters.pmml.splits import Split
from sortal.models import tree_shape
from sortal.models.model import Model
from sortal.models.routing import UNKNOWN
from sortal.models.tree import Tree

_MOST_NESTED = 48
"""Some XML parsers stop at 100 levels, and engines recurse."""


def whole_rows(
    model: Model, tree: Tree, splits: dict[int, Split], document: Document, *, stops: bool = False
) -> Element:
    """The model's answer for a row that takes one path through its tree.

    Another row gets no answer or, if it `stops`, that of the split that would share it out.

    In a deep tree, each node's largest branch comes last and gives way to its own branches, like
    "else if". What is left is as deep as the logarithm of its size. A row that no branch takes
    would fall through, so such a tree is of no use where rows are shared out.
    """
    leaves = Leaves.of(model, tree.counts, tree.probabilities)
    weights, first_child = tree.counts.sum(axis=1), tree.nodes.first_child.tolist()
    sizes = _sizes(tree) if _is_deep(tree) else None

    def made(node: int, predicate: Element) -> Element:
        name = f"{'split' if node in splits else 'leaf'} {node + 1}"
        if stops or node not in splits:
            return leaves.answering("Node", node, predicate, id=name)
        return element("Node", predicate, id=name, recordCount=weights[node])

    root = made(0, element("True"))
    waiting = [(0, root)] if splits else []
    while waiting:
        node, parent = waiting.pop()
        split, first = splits[node], first_child[node]
        lifted = None if sizes is None else int(sizes[first : first + split.n_branches].argmax())
        for branch, child in enumerate(range(first, first + split.n_branches)):
            if branch == lifted and child in splits:
                waiting.append((child, parent))
            elif (predicate := split.leads(branch, document)).tag != "False":
                parent.append(own := made(child, predicate))
                waiting += [(child, own)] * (child in splits)
        if len(parent) == 1:  # no level is left to test, but an engine would take it for a leaf
            parent.append(leaves.answering("Node", node, element("False"), id=f"empty {node + 1}"))
    strategy = "returnLastPrediction" if stops else "returnNullPrediction"
    return model_element("TreeModel", root, noTrueChildStrategy=strategy)


def sharing_rows(tree: Tree, splits: dict[int, Split], document: Document) -> Element:
    """The tree's answer for any row."""
    scope = Scope(document)
    predictors = ([times(*term) for term in terms] for terms in _terms(tree, splits, scope))
    shared = regression(tree.schema, "simplemax", predictors, scope)
    if _is_deep(tree):
        return shared
    models = whole_rows(tree, tree, splits, document), shared
    return segmented("selectFirst", models, missingPredictionTreatment="skipSegment")


def sharing_member(
    tree: Tree, splits: dict[int, Split], scope: Scope, of: str
) -> tuple[list[Element], list[str]]:
    """Models for a chain, and fields of the last one's scope that have the tree's probabilities.

    Scaling these to 1, as `sharing_rows` must, would move the last digits that break a vote's ties.
    """
    sums = [
        over("sum", (call("*", *term) for term in terms)) for terms in _terms(tree, splits, scope)
    ]
    models, document = [], scope.document
    if not _is_deep(tree):
        models.append(model := whole_rows(tree, tree, splits, document, stops=True))
        whole = probability_fields(model, tree.schema, scope, f"{of}, at its node")
        node = document.new_name(f"node{of}")
        add_output(model, node, "entityId", "string", isFinalResult="false")
        at_leaf = scope.define(f"at a leaf{of}", call("matches", node, text("^leaf")), "boolean")
        sums = [call("if", at_leaf, p, shared) for p, shared in zip(whole, sums, strict=True)]
    pairs = zip(tree.schema.class_names, sums, strict=True)
    return models, [scope.define(f"P({name}){of}", value) for name, value in pairs]


def _terms(tree: Tree, splits: dict[int, Split], scope: Scope) -> list[list[tuple[float, str]]]:
    """By class: each leaf's probability, and a field for how much of the row reaches that leaf."""
    weights, first_child = [sum(row) for row in tree.counts.tolist()], tree.nodes.first_child
    passed_on = scope.document.function(
        "share", ("whole", "taken", "branch", "weight", "total"), _passed_on
    )
    shares = {0: scope.define("share of node 1", 1)}
    for node, split in splits.items():
        taken, whole = _branch_taken(node, split, scope), shares[node]
        left = split.soft and scope.define(f"left share at node {node + 1}", split.left_share())
        for branch in range(split.n_branches):
            child = int(first_child[node]) + branch
            value = call(passed_on, whole, taken, branch, weights[child], weights[node])
            if left:
                part: Expression = call("-", 1, left) if branch else left
                value = if_known(left, call("*", whole, part), value)
            shares[child] = scope.define(f"share of node {child + 1}", value)
    # Classes often tie but for the rounding of this sum, so it is in the order of `predict`'s.
    leaves = [node for node in tree_shape.depth_first(tree, last_first=True) if node not in splits]
    terms = [
        [(p[leaf], shares[leaf]) for leaf in leaves if p[leaf]]
        for p in tree.probabilities.T.tolist()
    ]
    # An engine works a field out when it is first read, so reading these first keeps it shallow.
    depths = enumerate(tree_shape.depths(tree))
    landings = [node for node, depth in depths if (depth + 1) % _MOST_NESTED == 0]
    return [[(0.0, shares[node]) for node in landings] + own for own in terms]


def _passed_on() -> Element:
    by_test = when(call("equal", "taken", "branch"), "whole", 0)
    return if_known("taken", by_test, call("*", call("/", "whole", "total"), "weight"))


def _branch_taken(node: int, split: Split, scope: Scope) -> Expression:
    name = f"branch at node {node + 1}"
    *earlier, taken = [scope.define(name, number) for number in split.branch_numbers()]
    for field in reversed(earlier):
        taken = scope.define(name, if_known(field, field, taken))
    return taken if split.default == UNKNOWN else if_known(taken, taken, split.default)


def _is_deep(tree: Tree) -> bool:
    return max(tree_shape.depths(tree)) > _MOST_NESTED


def _sizes(tree: Tree) -> Ints:
    parents = tree_shape.parents(tree).tolist()
    sizes = [1] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    return np.array(sizes)
