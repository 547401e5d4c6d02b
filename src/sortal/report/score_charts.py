"""Scores with their intervals, against model size, and along a curve."""

import math
from numbers import Real

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Bbox

from sortal.evaluation.comparison import Comparison
from sortal.evaluation.curves import ROWS, Curve
from sortal.report import canvas
from sortal.report.canvas import BLUE, INK, LITERAL, MUTED, SERIES, TILTED, TYPE_SIZE, WIDTH, Chart
from sortal.report.standings import Standing, standings

# Where a point's name may go, in order of preference: the offset in points, and the alignment.
_PLACES = [
    ((8, 0), "left", "center"),
    ((-8, 0), "right", "center"),
    ((0, 7), "center", "bottom"),
    ((0, -8), "center", "top"),
    ((5, 5), "left", "bottom"),
    ((5, -6), "left", "top"),
    ((-5, 5), "right", "bottom"),
    ((-5, -6), "right", "top"),
    ((0, 19), "center", "bottom"),
    ((0, -20), "center", "top"),
    ((14, -18), "left", "top"),
    ((-14, -18), "right", "top"),
]
_BAND = "#cfe3f1"
_LEAD = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 4}


def scores(comparison: Comparison) -> Chart:
    """A dot and a 95% interval for each learner, over the band that a recommendation must reach."""
    rows, metric = standings(comparison), comparison._study.metric

    def draw(ax: Axes) -> None:
        entries: list[tuple[Artist, str]] = []
        for place, row in enumerate(rows):
            colour = BLUE if row.is_recommended else MUTED
            if row.is_baseline and _is_far(row, rows):
                _off_chart(ax, place, metric.show(row.score), is_right=metric.is_loss)
                continue
            if row.interval:
                ax.plot(row.interval, [place] * 2, color=colour, linewidth=1.5)
            dot = _dot(ax, row.score, place, row, is_filled=row.outcome != "worse")
            entries += [(dot, "recommended")] * row.is_recommended
        entries.append((_key("o", is_filled=True), "best, or tied"))
        if any(row.outcome == "worse" for row in rows):
            entries.append((_key("o", is_filled=False), "clearly worse"))
        if (error := rows[0].candidate.estimate.standard_error) > 1e-12:
            reach = rows[0].score + (error if metric.is_loss else -error)
            band = ax.axvspan(rows[0].score, reach, color=_BAND, linewidth=0, zorder=0.6)
            entries.append((band, "within 1 s.e."))
        canvas.dress(ax, canvas.score_title(metric), "", grid="x")
        canvas.in_scores(ax.xaxis, metric)
        ax.use_sticky_edges = False
        ax.set_yticks(range(len(rows)), canvas.shortened([r.name for r in rows], 22), **LITERAL)
        for label, row in zip(ax.get_yticklabels(), rows, strict=True):
            label.set(color=INK, fontweight="bold" if row.is_recommended else "normal")
        ax.set_ylim(len(rows) - 0.4, -0.6)
        ax.spines["left"].set_visible(False)
        canvas.legend(ax, entries)

    return Chart(draw, (WIDTH, max(canvas.HEIGHT, 1.0 + 0.22 * len(rows))))


def size(comparison: Comparison) -> Chart:
    """What each step up in size buys. The baseline is a level line."""
    rows, metric = standings(comparison), comparison._study.metric
    sized = [row for row in rows if row.candidate.size >= 0 and not row.is_baseline]
    sized.sort(key=lambda row: not row.is_recommended)
    baseline = next(row for row in rows if row.is_baseline)

    def draw(ax: Axes) -> None:
        points = [(max(row.candidate.size, 1), row.score) for row in sized]
        for row, point in zip(sized, points, strict=True):
            _dot(ax, *point, row, is_filled=row.candidate.readable, marker="s")
        level = Line2D([], [], linestyle="")
        if not (is_far := _is_far(baseline, rows)):
            level = ax.axhline(baseline.score, color=MUTED, linewidth=1, linestyle=(0, (4, 3)))
        remark = f"baseline: {metric.show(baseline.score)}" + ", off the chart" * is_far
        entries = [(_key("s", is_filled=True), "readable"), (_key("s", False), "not readable")]
        canvas.legend(ax, [*entries, (level, remark)])
        sizes = [x for x, _ in points] or [1]
        ax.set_xscale("log")
        ax.set_xlim(min(sizes) / 2, max(sizes) * 3)
        _in_powers(ax, max(sizes) / min(sizes))
        ax.margins(y=0.15)
        units = dict.fromkeys(row.candidate.unit[1] for row in sized)
        unit = next(iter(units)) if len(units) == 1 else "leaves, rules or other terms"
        canvas.dress(ax, f"size, in {unit}", canvas.score_title(metric))
        canvas.in_scores(ax.yaxis, metric)
        _name_points(ax, points, sized, None if is_far else level)

    return Chart(draw)


def curve(result: Curve) -> Chart:
    """A learning curve or a validation curve, with a standard error about the held-out score."""
    points, metric = result._points, result._study.metric
    is_numeric = all(
        isinstance(p.value, Real) and not isinstance(p.value, bool) and math.isfinite(p.value)
        for p in points
    )
    points = sorted(points, key=lambda p: p.value) if is_numeric else points

    def draw(ax: Axes) -> None:
        x = np.array([p.value for p in points] if is_numeric else range(len(points)), float)
        held_out, error = np.array([(p.held_out, p.standard_error) for p in points]).T
        band = ax.fill_between(x, held_out - error, held_out + error, color=_BAND, linewidth=0)
        (held,) = ax.plot(x, held_out, markersize=5, **SERIES[0])
        (trained,) = ax.plot(x, [p.train for p in points], markersize=4, **SERIES[1])
        if not is_numeric:
            labels = canvas.shortened([result._label(p) for p in points], 16)
            ax.set_xticks(x, labels, **LITERAL, **(TILTED if len("".join(labels)) > 36 else {}))
        elif result.vary != ROWS and x[0] > 0 and x[-1] > 40 * x[0]:
            ax.set_xscale("log")
            _in_powers(ax, x[-1] / x[0])
        elif (x == x.round()).all():
            ax.locator_params("x", integer=True)
        name, vary = canvas.shortened([result.learner, result.vary], 24)
        across = "training rows" if result.vary == ROWS else vary
        canvas.dress(ax, f"{across} of {name}", canvas.score_title(metric))
        canvas.in_scores(ax.yaxis, metric)
        canvas.legend(ax, [(held, "held out"), (trained, "training"), (band, "± 1 s.e.")])

    return Chart(draw)


def _is_far(baseline: Standing, rows: list[Standing]) -> bool:
    """Whether it is so far behind that showing it would squeeze the others together."""
    ends = [end for row in rows if row is not baseline for end in row.interval or [row.score]]
    if not ends or baseline is not rows[-1] or baseline.outcome != "worse":
        return False
    return bool(1e-9 < np.ptp(ends) < min(abs(baseline.score - end) for end in ends))


def _off_chart(ax: Axes, y: int, score: str, *, is_right: bool) -> None:
    x, text, side = (1, f"{score} →", "right") if is_right else (0, f"← {score}", "left")
    edge = ax.get_yaxis_transform()
    ax.text(x, y, text, transform=edge, ha=side, va="center", size=TYPE_SIZE, color=MUTED)


def _in_powers(ax: Axes, span: float) -> None:
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if span < 50 else (1,), numticks=7))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))
    ax.xaxis.set_minor_locator(NullLocator())


def _dot(ax: Axes, x: float, y: float, row: Standing, is_filled: bool, marker: str = "o") -> Line2D:
    colour = BLUE if row.is_recommended else MUTED
    style = {"marker": "*", "markersize": 13} if row.is_recommended else {"marker": marker}
    face = colour if is_filled else "white"
    return ax.plot(x, y, linestyle="", color=colour, markerfacecolor=face, zorder=3, **style)[0]


def _key(marker: str, is_filled: bool) -> Line2D:
    face = MUTED if is_filled else "white"
    return Line2D([], [], linestyle="", marker=marker, color=MUTED, markerfacecolor=face)


def _name_points(
    ax: Axes, points: list[tuple[int, float]], rows: list[Standing], level: Line2D | None
) -> None:
    """Each name goes to the first place that is free. A name with none is left out."""
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]
    reach, frame = 4 * ax.figure.dpi / 72, ax.get_window_extent().padded(4)
    taken = [Bbox([p - reach, p + reach]) for p in map(ax.transData.transform, points)]
    taken += [level.get_window_extent().padded(1)] if level else []
    names = canvas.shortened([row.name for row in rows], 20)
    for point, name, row in zip(points, names, rows, strict=True):
        label = ax.annotate(
            name,
            point,
            (0, 0),
            textcoords="offset points",
            fontsize=TYPE_SIZE - 0.5,
            fontweight="bold" if row.is_recommended else "normal",
            color=INK,
            in_layout=False,
            **LITERAL,
        )
        for offset, across, up in _PLACES:
            label.set(position=offset, horizontalalignment=across, verticalalignment=up)
            box = label.get_window_extent()
            is_inside = frame.contains(*box.min) and frame.contains(*box.max)
            if is_inside and not box.count_overlaps(taken):
                taken.append(box)
                if abs(offset[1]) > 10:  # so far off that it needs a line
                    ax.annotate("", point, offset, textcoords="offset points", arrowprops=_LEAD)
                break
        else:
            label.remove()
