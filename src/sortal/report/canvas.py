"""Figures that pyplot never hears of, their look, and users' text kept as text in them."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib import font_manager, rc_context, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, PercentFormatter

from sortal.display import printable
from sortal.metrics.metric import Metric

INK, MUTED, FAINT, RULE, WASH = "#1c2430", "#586273", "#aab2be", "#e3e7ec", "#eef2f6"
BLUE, ORANGE, GREEN, PURPLE = "#0065a3", "#d55e00", "#009e73", "#b5589a"
WIDTH, HEIGHT = 4.4, 3.7
"""In inches: narrow enough that a phone shows the type at its true size."""
TYPE_SIZE = 9

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
TILTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}

# Okabe and Ito's hues, but each series can also be told by its dashes and its marker alone.
SERIES: list[dict[str, Any]] = [
    {"color": BLUE, "linestyle": "-", "marker": "o", "linewidth": 2.2, "zorder": 6},
    {"color": ORANGE, "linestyle": (0, (4, 1.6)), "marker": "s", "linewidth": 1.5, "zorder": 5},
    {"color": GREEN, "linestyle": (0, (1, 1.2)), "marker": "^", "linewidth": 1.7, "zorder": 4},
    {"color": PURPLE, "linestyle": (0, (6, 1.5, 1, 1.5)), "marker": "D", "linewidth": 1.3},
]


class Chart(NamedTuple):
    draw: Callable[[Axes], None]
    size: tuple[float, float] = (WIDTH, HEIGHT)


class Illustration(NamedTuple):
    """A chart as a page shows it."""

    title: str
    svg: Markup
    caption: str


class NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been set up."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png", dpi=130)
        return stream.getvalue()


@contextmanager
def glyphs_unchecked() -> Iterator[None]:
    """For text that is only measured here: a browser or `supply_glyphs` finds its fonts."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def figure_of(chart: Chart) -> Figure:
    figure = NotebookFigure(chart.size, layout="constrained")
    chart.draw(figure.add_subplot())
    return figure


def svg_of(chart: Chart, description: str) -> Markup:
    """An element for a page: the same whatever the user's settings, with its text as text."""
    settings: Any = {
        k: v for k, v in rcParamsDefault.items() if k not in ("backend", "interactive")
    }
    settings |= {"svg.fonttype": "none", "svg.hashsalt": description}
    with rc_context(settings), glyphs_unchecked():
        unsaid = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure_of(chart).savefig(stream := io.StringIO(), format="svg", metadata=unsaid)
    box, body = re.split(r'<svg [^>]*viewBox="([^"]*)"[^>]*>', stream.getvalue(), maxsplit=1)[1:]
    # Every figure numbers its groups alike, and a style sheet inside one would reach the page.
    body = re.sub(r'(?<=<g) id="[^"]*"|<style[^>]*>[^<]*</style>', "", body)
    body = re.sub(r'(<text [^>]*?)font-family: [^;"]*;? ?', r"\1", body)  # the page's is used
    opening = Markup('<svg viewBox="{}" role="img" aria-label="{}">')
    return opening.format(box, printable(description)) + Markup(re.sub(r">\s*\n\s*<", "><", body))


def dress(ax: Axes, x: str, y: str, grid: str = "both") -> None:
    """Name the axes, and keep the frame quiet."""
    ax.set_xlabel(x, fontsize=TYPE_SIZE, color=INK, **LITERAL)
    ax.set_ylabel(y, fontsize=TYPE_SIZE, color=INK, **LITERAL)
    ax.tick_params(which="both", labelsize=TYPE_SIZE, labelcolor=MUTED, length=0, pad=5)
    ax.grid(axis=grid, color=RULE, linewidth=0.7)  # type: ignore[arg-type]
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)


def in_shares(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1))


def in_scores(axis: Axis, metric: Metric) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if metric.show(0).endswith("%"):
        axis.set_major_formatter(FuncFormatter(lambda score, _: f"{100 * score:z.6g}%"))
    else:
        axis.set_major_formatter(FuncFormatter(lambda score, _: f"{score:z,.6g}"))


def score_title(metric: Metric) -> str:
    """For an axis. It says which way is better only where that is down."""
    return shortened([metric.title], 34)[0] + " (lower is better)" * metric.is_loss


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Above the plot, where it hides nothing."""
    handles, labels = zip(*entries, strict=True)
    box = ax.legend(
        handles,
        ["."] * len(labels),  # a label that starts with an underscore would be dropped
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3 if max(map(len, labels)) < 12 else 2,
        fontsize=TYPE_SIZE - 0.5,
        labelcolor=INK,
        frameon=False,
        borderaxespad=0.3,
        borderpad=0,
        columnspacing=1.2,
        handlelength=2.2,
        handletextpad=0.5,
        labelspacing=0.3,
    )
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, **LITERAL)


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Printable, without their middles if they are long, and numbered if that makes two alike."""
    short = []
    for name in map(printable, names):
        room = most if name.isascii() else most * 2 // 3  # other scripts are often twice as wide
        head = room * 3 // 5
        short.append(name if len(name) <= room else f"{name[:head]}…{name[head - room + 1 :]}")
    uses = Counter(short)
    return [f"{name} ({n})" if uses[name] > 1 else name for n, name in enumerate(short, 1)]


def supply_glyphs(ax: Axes) -> None:
    """Give each text fonts that have its characters. One that no font has is written as \\u732b."""

    def spelled(text: Text) -> str:
        own, families = font_manager.findfont(text.get_fontproperties()), text.get_fontfamily()
        letters = []
        for letter in text.get_text():
            if not letter.isascii() and not _has(own, letter):
                if (family := _family_with(letter)) is None:
                    letter = ascii(letter)[1:-1]
                elif family not in families:
                    text.set_fontfamily(families := [*families, family])
            letters.append(letter)
        return "".join(letters)

    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_locator(), FixedLocator):
            axis.set_ticklabels([spelled(label) for label in axis.get_ticklabels()])
    for text in ax.findobj(Text):
        text.set_text(spelled(text))


def _has(font: str, letter: str) -> bool:
    return font_manager.get_font(font).get_char_index(ord(letter)) != 0


@cache
def _family_with(letter: str) -> str | None:
    plain = (f for f in font_manager.fontManager.ttflist if f.style == "normal" and f.weight == 400)
    fonts = sorted((f.name, f.fname) for f in plain if "last" not in f.name.lower())
    return next((name for name, path in fonts if _has(path, letter)), None)
