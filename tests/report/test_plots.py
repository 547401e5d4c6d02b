"""Figures hold the right numbers, and leave Matplotlib's global state alone."""

import io
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats
from scipy.spatial import ConvexHull
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_auc_score

import sortal
from sortal.metrics.curves import Sweep
from sortal.metrics.predictions import Predictions
from sortal.report import answer_charts
from sortal.report.canvas import figure_of, shortened
from sortal.report.evidence import Evidence
from sortal.report.standings import standings

pytestmark = pytest.mark.filterwarnings("error")


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def answers(scores, truth, rows=None):
    n = len(scores)
    rows, both = np.arange(n) if rows is None else rows, np.column_stack([1 - scores, scores])
    p = Predictions(rows, np.zeros(n, int), truth, both, both.argmax(axis=1), np.ones(n))
    return Evidence({"one": p}, ["no", "yes"], 1)


def test_an_interval_is_nadeau_and_bengio_s(loans):
    comparison = sortal.compare(*loans, ["c45"], folds=5)
    own = comparison.predictions.query("learner == 'c45'")
    by_fold = (own["truth"] == own["prediction"]).groupby(own["fold"]).mean()
    error = np.sqrt(by_fold.var() * (1 / 5 + 1 / 4))
    expected = stats.t.interval(0.95, 4, by_fold.mean(), error)
    place, row = next(pair for pair in enumerate(standings(comparison)) if pair[1].name == "c45")
    assert row.interval == pytest.approx(expected)
    drawn = [line.get_xydata().tolist() for line in sortal.plot(comparison).axes[0].lines]
    assert [[row.interval[0], place], [row.interval[1], place]] in drawn


def test_the_roc_its_hull_and_the_point_of_the_actual_answers(costed):
    ax = sortal.plot(costed, "roc").axes[0]
    own = costed.predictions.query("learner == @costed.recommended")
    is_bad, is_flagged = own["truth"] == "bad", own["prediction"] == "bad"
    area = roc_auc_score(is_bad, own["p_bad"])
    assert auc(*ax.lines[0].get_xydata().T) == pytest.approx(area, abs=0.003)
    point = [is_flagged[~is_bad].mean(), is_flagged[is_bad].mean()]
    assert ax.lines[-1].get_xydata()[0] == pytest.approx(point)
    everything = np.vstack([[[1, 0]], *(line.get_xydata() for line in ax.lines[:2])])
    assert auc(*ax.patches[0].get_xy().T) == pytest.approx(ConvexHull(everything).volume, abs=0.003)


def test_precision_bends_between_thresholds():
    # Davis and Goadrich's example: from 5 hits and 5 alarms to 10 and 30, of 20 positives.
    steps = Sweep(np.array([np.inf, 0.9, 0.5, 0.1]), *np.array([[0, 5, 10, 20], [0, 5, 30, 2000]]))
    found = np.interp([0, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5], *answer_charts.precision_path(steps))
    assert found == pytest.approx([0.5, 0.5, 0.375, 0.318, 0.286, 0.265, 0.25], abs=0.001)


def test_calibration_agrees_with_scikit_learn_and_repeats_add_no_evidence():
    rng = np.random.default_rng(0)
    truth = ((scores := rng.random(2000)) > rng.random(2000) ** 2).astype(int)
    once = answers(scores, truth).reliability("one")
    assert pytest.approx(np.array(calibration_curve(truth, scores, n_bins=10))) == once[:, [1, 0]].T
    thrice = answers(np.tile(scores, 3), np.tile(truth, 3), np.tile(np.arange(2000), 3))
    assert thrice.reliability("one") == pytest.approx(once)


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 1)), min_size=1, max_size=80))
def test_calibration_bins_rise_and_lie_in_their_intervals(pairs):
    scores, truth = map(np.array, zip(*pairs, strict=True))
    claimed, share, low, high = answers(scores, truth).reliability("one").T
    assert (np.diff(claimed) > 0).all()
    assert ((low - 1e-9 <= share) & (share <= high + 1e-9)).all()


def test_curves_of_many_rows_are_thinned_but_keep_their_area():
    rng = np.random.default_rng(0)
    truth = ((scores := rng.random(200_000)) > rng.random(200_000)).astype(int)
    evidence = answers(scores, truth)
    line = figure_of(answer_charts.roc(evidence)).axes[0].lines[0].get_xydata()
    assert len(line) < 1100
    assert auc(*line.T) == pytest.approx(roc_auc_score(truth, scores), abs=0.002)
    assert (
        len(figure_of(answer_charts.precision_recall(evidence)).axes[0].lines[0].get_xydata())
        < 3000
    )


def test_learning_and_validation_curves(loans):
    for vary, values in ("rows", [50, 200]), ("max_depth", [3, 1, None]):
        curve = sortal.curve(*loans, "c45", vary, values, folds=2)
        held_out, trained = sortal.plot(curve).axes[0].lines
        assert held_out.get_ydata().tolist() == curve.results["held_out"].tolist()
        assert list(trained.get_ydata()) == curve.results["train"].tolist()
    assert {"3", "1", "None"} <= set(texts(sortal.plot(curve)))


def test_an_evaluation_s_matrix_a_tree_and_the_user_s_axes(loans, costed):
    tree = costed.fitted("c45")
    evaluation = sortal.evaluate(tree, *loans)
    ax = Figure().subplots(1, 2)[1]
    assert sortal.plot(evaluation, ax=ax) is ax.figure
    assert [float(text.get_text()) for text in ax.texts] == [*evaluation.confusion.values.ravel()]
    said = texts(sortal.plot(costed, "tree", learner="c45"))
    assert said.count("good") + said.count("bad") == sortal.size(tree)
    assert sortal.describe(tree).split("\n")[0].split(":")[0] in said


def test_a_roc_analysis_is_drawn_at_its_chosen_point(loans):
    found = sortal.roc(*loans, ["oner", "naive_bayes"], min_recall=0.9, folds=3)
    star = sortal.plot(found).axes[0].lines[-1].get_xydata()[0]
    assert star == pytest.approx([found.apparent.false_alarm_rate, found.apparent.recall])


@pytest.mark.parametrize(
    "kind", ["scores", "size", "roc", "precision_recall", "calibration", "confusion", "tree"]
)
def test_hostile_names_are_drawn_as_text(hostile, kind):
    """Bad mathtext would raise, and a glyph that no font has would warn."""
    name = "_$\\x{$ 犬\x1b\U00013000"
    comparison = sortal.compare(*hostile, {name: "c45"}, folds=2, positive=hostile[1][1])
    settings = mpl.rcParams.copy()
    figure = sortal.plot(comparison, kind)
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    assert any("$\\" in text for text in texts(figure))
    assert not any("\x1b" in text or "\u202e" in text for text in texts(figure))
    assert dict.items(mpl.rcParams) == dict.items(settings)


@given(st.lists(st.text("ab猫\n", max_size=40), max_size=6, unique=True))
def test_shortened_names_stay_apart(names):
    short = shortened(names, 12)
    assert len(set(short)) == len(names)
    assert all(len(name) <= 16 and "\n" not in name for name in short)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"kind": "rock"}, "Did you mean 'roc'"),
        ({"kind": "roc", "learner": "c46"}, "Did you mean 'c45'"),
        ({"kind": "roc", "positive": "awful"}, "no class 'awful'"),
        ({"kind": "scores", "learner": "c45"}, "no use for 'learner'"),
        ({"kind": "tree", "learner": "oner"}, "not a single tree"),
    ],
)
def test_bad_arguments(costed, arguments, said):
    with pytest.raises(sortal.SortalError, match=said):
        sortal.plot(costed, **arguments)


@pytest.mark.slow
def test_libraries_load_only_when_asked_for_and_pyplot_never(tmp_path):
    code = """
import sys, sortal, sortal.cli.program
loaded = lambda: print(*sorted({"jinja2", "matplotlib", "matplotlib.pyplot"} & set(sys.modules)))
X, y = sortal.read("example:iris")
comparison = sortal.compare(X, y, ["oner"], folds=2)
repr(comparison), hasattr(comparison.model, "_repr_html_"), loaded()
comparison.model._repr_html_(), loaded()
sortal.plot(comparison)._repr_png_(), sortal.save_report(comparison, "page.html"), loaded()
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split("\n") == ["", "jinja2", "jinja2 matplotlib", ""], run.stderr
