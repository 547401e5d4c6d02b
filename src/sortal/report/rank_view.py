"""A ranking over data sets: Demšar's critical-difference diagram, and the tables beside it."""

from typing import Any

from matplotlib.axes import Axes

from sortal.evaluation.ranking import Ranking
from sortal.report import canvas
from sortal.report.canvas import (
    BLUE,
    INK,
    LITERAL,
    MUTED,
    TYPE_SIZE,
    WIDTH,
    Chart,
    Illustration,
    svg_of,
)
from sortal.report.tables import Grid


def critical_difference(ranking: Ranking) -> Chart:
    """Each learner hangs from its mean rank, and a bar joins those that cannot be told apart."""
    means, cliques, last = ranking._means, ranking._cliques, len(ranking._names)
    n_left, first_name = (last + 1) // 2, 0.9 + 0.45 * len(cliques)
    depth = first_name + n_left

    def draw(ax: Axes) -> None:
        margin = 0.04 * (last - 1)
        for place, name in enumerate(canvas.shortened(ranking._names, 20)):
            is_left = place < n_left
            edge = 1 - margin if is_left else last + margin
            y = first_name + (place if is_left else last - 1 - place)
            ax.plot([means[place], means[place], edge], [0, y, y], color=MUTED, linewidth=0.8)
            ax.annotate(
                f"{name}  {means[place]:.2f}" if is_left else f"{means[place]:.2f}  {name}",
                (edge, y),
                (-3 if is_left else 3, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center",
                size=TYPE_SIZE,
                color=INK,
                annotation_clip=False,
                **LITERAL,
            )
        for level, clique in enumerate(cliques):
            ends = means[clique[0]] - margin / 3, means[clique[-1]] + margin / 3
            ax.plot(ends, [0.45 * (level + 1)] * 2, color=BLUE, linewidth=3)
        ax.set(xlim=(1 - margin, last + margin), ylim=(depth - 0.5, 0), yticks=[])
        ax.xaxis.set(ticks_position="top", label_position="top")
        ax.set_xticks(range(1, last + 1, 1 + last // 13))
        ax.tick_params(labelsize=TYPE_SIZE, colors=MUTED)
        label = f"mean rank (critical difference {ranking.critical_difference:.2f})"
        ax.set_xlabel(label, size=TYPE_SIZE, color=INK)
        ax.spines[["left", "right", "bottom"]].set_visible(False)

    return Chart(draw, (1.6 * WIDTH, 0.8 + 0.24 * depth))


def rank_parts(ranking: Ranking) -> dict[str, Any]:
    svg = svg_of(critical_difference(ranking), "The learners' mean ranks")
    return {
        "heading": ranking._heading(),
        "paragraphs": list(ranking._paragraphs()),
        "remarks": ranking._remarks,
        "diagram": Illustration("Mean ranks, where 1 is the best", svg, ranking._legend()),
        "ranks": Grid.of(ranking._rank_rows()),
        "scores": Grid.of(ranking._score_rows()),
    }
