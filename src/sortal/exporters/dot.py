"""Trees and Bayesian networks as Graphviz DOT."""

import colorsys
import html
import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from sortal.display import counted, printable
from sortal.errors import SortalError
from sortal.models.answers import final_probabilities
from sortal.models.bayes_net import BayesNet, Network
from sortal.models.model import Model
from sortal.models.prepared import steps_of
from sortal.models.tree import Tree
from sortal.models.tree_shape import summed
from sortal.models.tree_text import Branches, support_text, tree_summary

_FONT = 'fontname="Helvetica"'
_STYLE = (
    f'graph [{_FONT}, fontsize=11, fontcolor="#444444", labeljust=l, pad=0.2, nodesep=0.25]',
    f'node [{_FONT}, fontsize=12, shape=box, style="rounded,filled", color="#777777", '
    'fillcolor="#ffffff", margin="0.1,0.04"]',
    f'edge [{_FONT}, fontsize=11, color="#777777", arrowsize=0.7]',
)
# Tints of Okabe and Ito's colours. Every leaf names its class too.
_TINTS = "#b3dcf5", "#f9d999", "#a6ddce", "#ebc9dc", "#f9f4b4", "#f0bf9f", "#c9c9ee", "#dddddd"
_MOST_SIDE_BY_SIDE = 10
"""With more leaves than this, a tree grows to the right, and its leaves go down the page."""
_WIDTH, _CAPTION_WIDTH, _MOST_LINES, _MOST_STATES = 34, 90, 12, 6


def write(model: Model) -> str:
    """A drawing of the tree or network inside a model."""
    core = model.core
    if isinstance(core, Tree):
        statements = _tree(model, core)
    elif isinstance(core, BayesNet):
        statements = _network(model, core.network)
    else:
        raise SortalError(
            "DOT draws a single tree or a Bayesian network, and this model is neither. "
            "Read it with 'sortal show', or train one with c45, cart or bayes_net."
        )
    return "\n".join(["digraph model {", *(f"  {s};" for s in (*_STYLE, *statements)), "}\n"])


def _tree(model: Model, tree: Tree) -> Iterator[str]:
    probabilities = final_probabilities(model, tree.probabilities)
    classes, every = model.decide(probabilities), Branches(tree)
    notes = [tree_summary(tree)]
    if (classes != probabilities.argmax(axis=1))[tree.n_children == 0].any():
        notes.append("Costs or a threshold decide, so a leaf's class need not be its likeliest.")
    yield _caption([*notes, *_preparation(model)])
    yield "ordering=out"
    if tree.size > _MOST_SIDE_BY_SIDE:
        yield "rankdir=LR; splines=polyline; nodesep=0.12; ranksep=0.4"
    waiting = [0]
    while waiting:
        node = waiting.pop()
        if not tree.n_children[node]:
            code = int(classes[node])
            facts = f"p = {probabilities[node, code]:.3g}", support_text(tree.counts[node], code)
            label = _label(tree.schema.class_names[code], *facts)
            yield f'n{node} [label={label}, style=filled, fillcolor="{_colour(code)}"]'
            continue
        # A branch for levels that training never saw is not taken: they are treated as gaps.
        branches = [b for b in every.of(node) if every.weights[b.child] or not b.is_dead]
        subject, outcomes = _question(tree, node, [branch.text for branch in branches])
        yield f"n{node} [label={_label(*subject, support_text(tree.counts[node]))}]"
        for branch, outcome in zip(branches, outcomes, strict=True):
            yield f"n{node} -> n{branch.child} [label=< {_lines(outcome)} >]"
        waiting += [branch.child for branch in reversed(branches)]


def _question(tree: Tree, node: int, conditions: list[str]) -> tuple[list[str], list[str]]:
    """Lines that say what a node tests, and its branches' conditions without that subject."""
    test = tree.nodes.first_test[node]
    column = tree.schema.columns[tree.column[test]]
    if column.counts:
        counted_conditions = column.name[1:-1].split("; ")
        return ["how many of", *counted_conditions], [c.partition(" of {")[0] for c in conditions]
    subject = conditions[0].rpartition(" <= ")[0] if summed(tree, test) else column.title
    return [subject], [condition.removeprefix(f"{subject} ") for condition in conditions]


def _network(model: Model, network: Network) -> Iterator[str]:
    size = f"{counted(len(network.names), 'variable')} and {counted(network.n_arcs, 'arc')}"
    yield _caption([f"A Bayesian network of {size}. The class is shaded.", *_preparation(model)])
    yield "rankdir=LR; nodesep=0.15; ranksep=0.5"
    for variable, (name, states) in enumerate(zip(network.names, network.states, strict=True)):
        shown = states if len(states) <= _MOST_STATES else [counted(len(states), "state")]
        shade = f', fillcolor="{_colour(0)}"' * (variable == 0)
        yield f"n{variable} [label={_label(name, *shown)}{shade}]"
    # Where the class is a parent of every column, its arcs say least and would hide the rest.
    is_augmented = all(0 in parents for parents in network.parents[1:])
    fades = is_augmented and network.n_arcs >= len(network.names)
    for variable, parents in enumerate(network.parents):
        for parent in parents:
            colour = "#b9d3e4" if fades and parent == 0 else "#444444"
            yield f'n{parent} -> n{variable} [color="{colour}"]'


def _preparation(model: Model) -> list[str]:
    return [line for step in steps_of(model) for line in step.describe()]


def _caption(notes: Iterable[str]) -> str:
    end = '<br align="left"/>'
    lines = "".join(_lines(note, _CAPTION_WIDTH, end) + end for note in notes)
    return f"label=< {end}{lines}>"


def _label(title: str, *details: str) -> str:
    cells = [f"<b>{_lines(title)}</b>"]
    cells += [f'<font point-size="10">{_lines(detail)}</font>' for detail in details]
    rows = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _lines(text: str, width: int = _WIDTH, between: str = "<br/>") -> str:
    """Wrapped text for an HTML-like label, in which Graphviz still expands escapes like \\N."""
    # U+FFFE and U+FFFF are printable, but not in XML.
    safe = printable(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
    lines = textwrap.wrap(safe, width, break_on_hyphens=False) or [" "]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"... and {len(lines) - _MOST_LINES + 1:,} more lines"]
    return between.join(html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)


def _colour(code: int) -> str:
    if code < len(_TINTS):
        return _TINTS[code]
    # Steps of the golden angle keep neighbouring classes apart.
    channels = np.array(colorsys.hls_to_rgb(code * 0.381966 % 1, 0.8, 0.55)) * 255
    return "#" + bytes(channels.round().astype(np.uint8)).hex()
