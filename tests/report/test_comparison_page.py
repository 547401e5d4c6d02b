"""A comparison's page says what the comparison found, whatever the way of testing."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from sklearn.dummy import DummyClassifier
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

import sortal
from sortal.report.comparison_view import model_parts
from tests.report.reading import by_class, matrix, rows, section, text

pytestmark = pytest.mark.filterwarnings("error", "ignore::sortal.errors.SortalWarning")


def held_out(comparison):
    frame = comparison.predictions
    return frame[frame["learner"] == comparison.recommended]


def counted_by_sklearn(comparison):
    own = held_out(comparison)
    return confusion_matrix(own["truth"], own["prediction"], sample_weight=own["weight"])


def test_the_verdict_is_first_and_the_figures_are_the_comparison_s(costed, page_of):
    page = page_of(costed)
    ids = [part.get("id") for part in page.xpath("//main/*")]
    assert ids == ["verdict", "data", "scores", "thresholds", "mistakes", "model", "repeat"]
    assert text(page.find(".//h1")) == f"Recommended: {costed.recommended}"
    shown = [(row[0].strip(" ★"), row[1], row[3]) for row in rows(by_class(page, "scores")[0])]
    results = costed.results.itertuples()
    assert shown == [(r.learner, f"{r.score:.3f}", f"{r.accuracy:.1%}") for r in results]
    assert len(page.xpath("//svg[@role='img'][@aria-label]")) == 5
    assert ["bad", "good", "5"] in rows(section(page, "scores"))

    counts, own = matrix(page), held_out(costed)
    assert counts == counted_by_sklearn(costed).tolist()
    paid = (5 * counts[0][1] + counts[1][0]) / 500
    assert text(by_class(page, "facts")[0].find(".//b")) == f"{paid:.3f}"
    ranking = {row[0]: row[1:3] for row in rows(by_class(page, "ranking")[0])}
    peers = (
        f(own["truth"] == "bad", own["p_bad"]) for f in (roc_auc_score, average_precision_score)
    )
    assert ranking[costed.recommended] == [f"{value:.3f}" for value in peers]


def test_the_bytes_follow_from_the_seed_alone(loans, costed, tmp_path):
    again = sortal.compare(*loans, ["c45", "oner"], costs={("bad", "good"): 5}, folds=5, n_jobs=2)
    sortal.save_report(costed, tmp_path / "one.html")
    with rc_context({"text.usetex": True, "axes.facecolor": "black", "svg.fonttype": "path"}):
        sortal.save_report(again, tmp_path / "two.html")
    page = (tmp_path / "one.html").read_text("utf-8")
    assert page == (tmp_path / "two.html").read_text("utf-8")
    assert not re.search(r"https?:|\ssrc=|@import|url\((?!#)", page)
    ids = re.findall(r'\sid="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]*)', page)) <= set(ids)


def test_the_call_that_is_shown_repeats_the_run(loans, page_of):
    (X, y), weights = loans, np.arange(500) % 3 + 0.5
    learners = {"it's": sortal.learner("c45(confidence=0.1)"), "guess": DummyClassifier()}
    options = {"sample_weight": weights, "groups": "job", "positive": "good", "metric": "f1"}
    X = X.assign(job=np.arange(500) // 9)
    comparison = sortal.compare(X, y, learners, folds=3, random_state=None, **options)
    page = page_of(comparison)
    names = {"sortal": sortal, "X": X, "y": y, "DummyClassifier": DummyClassifier}
    again = eval(by_class(page, "command")[0].text, names | {"sample_weight": weights})
    pd.testing.assert_frame_equal(again.predictions, comparison.predictions)
    assert "each of 56 groups kept whole" in text(section(page, "scores"))
    assert "counts as its weight" in text(section(page, "mistakes"))
    assert matrix(page) == counted_by_sklearn(comparison).tolist()
    assert "recall of 'good'" in text(section(page, "thresholds"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"folds": 2, "repeats": 3}, "all 1,500 tests are counted"),
        ({"bootstrap": 4}, "out-of-bag answers alone"),
        ({"time": np.arange(500), "folds": 4}, "The answers for 400 held-out rows"),
        ({"folds": 2, "cost_column": "amount"}, "multiplied by the row's 'amount'"),
    ],
    ids=["repeats", "bootstrap", "time", "amounts"],
)
def test_ways_of_testing(loans, page_of, options, said):
    comparison = sortal.compare(*loans, ["c45"], **options)
    page = page_of(comparison)
    assert said in text(page)
    assert comparison.to_dict()["protocol"] in text(page)
    assert matrix(page) == counted_by_sklearn(comparison).tolist()


def test_a_test_set_with_a_class_of_its_own_and_without_one_of_training(loans, page_of):
    X, y = loans
    labels = y[400:].astype(str).replace("bad", "unheard of")
    comparison = sortal.compare(X[:400], y[:400], ["c45"], test=(X[400:], labels))
    page = page_of(comparison)
    own, order = held_out(comparison), ["bad", "good", "unheard of"]
    assert matrix(page) == confusion_matrix(own["truth"], own["prediction"], labels=order).tolist()
    assert "100 test rows" in text(section(page, "mistakes"))
    assert "recall of 'good'" in text(section(page, "thresholds"))


def test_test_rows_of_one_class_have_no_curves(loans, page_of):
    X, y = loans
    page = page_of(sortal.compare(X, y, ["c45"], test=(X[y == "good"], y[y == "good"])))
    assert "There are no curves" in text(section(page, "thresholds"))
    assert not section(page, "thresholds").xpath(".//svg")


def test_few_labels(loans, page_of):
    comparison = sortal.compare(*loans, ["em"], hide_labels=0.8, folds=2)
    page = page_of(comparison)
    (effect,) = comparison.to_dict()["unlabelled"]
    scores = [f"{effect[key]:.1%}" for key in ("score", "labels_only_score")]
    assert rows(section(page, "scores"))[-1][:3] == ["em", *scores]
    assert "labels hidden" in text(section(page, "model"))


def test_positives_alone_claim_no_precision_or_accuracy(loans, page_of):
    X, y = loans
    page = page_of(sortal.compare(X, y.where(y == "bad"), ["elkan_noto(naive_bayes)"], folds=2))
    assert "cannot be measured" in text(section(page, "verdict"))
    assert [text(title) for title in section(page, "thresholds").xpath(".//figure/h3")] == ["ROC"]
    heads = {text(head) for head in page.xpath("//th | //dt")}
    assert not heads & {"accuracy", "Precision", "Average precision"}
    assert "shown as 'not bad' are unlabelled" in text(section(page, "data"))


class Broken(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        raise RuntimeError("<b>no</b>")


def test_a_failure_and_a_lone_baseline(loans, page_of):
    page = page_of(sortal.compare(*loans, {"broken": Broken()}, folds=2))
    verdict = text(section(page, "verdict"))
    assert verdict.count("No learner clearly beats the baseline") == 1
    assert "broken failed, and is left out: RuntimeError: <b>no</b>" in verdict


def test_a_leak_is_told_beside_the_verdict(loans, page_of):
    X, y = loans
    page = page_of(sortal.compare(X.assign(outcome=y.astype(str) + "!"), y, ["oner"], folds=2))
    assert "Column 'outcome'" in text(section(page, "verdict"))
    assert "Column 'outcome'" in text(section(page, "data"))


def test_very_many_classes_list_their_commonest_mistakes(page_of):
    codes = np.arange(400) % 40
    X = pd.DataFrame({"x": [f"v{code}" for code in np.where(codes == 7, 3, codes)]})
    page = page_of(sortal.compare(X, [f"c{code:02}" for code in codes], ["id3"], folds=2))
    assert rows(section(page, "mistakes")) == [["c07", "c03", "10", "100%"]]
    assert "'c03', which is in the most" in text(section(page, "thresholds"))


def test_bad_arguments_leave_an_old_file_as_it_was(costed, tmp_path):
    (path := tmp_path / "page.html").write_text("old")
    with pytest.raises(sortal.SortalError, match="not of a str"):
        sortal.save_report("c45", path)
    with pytest.raises(sortal.SortalError, match="rows that were compared"):
        sortal.save_report(costed, path, data=sortal.read_dataset("example:iris"))
    with pytest.raises(sortal.SortalError, match="Cannot write"):
        sortal.save_report(costed.model, tmp_path / "nowhere" / "page.html")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page.html", "old")]


@pytest.mark.parametrize(("readable", "is_offered"), [("c45", True), ("hunt(max_depth=1)", False)])
def test_a_readable_model_is_offered_only_if_it_beats_the_baseline(readable, is_offered):
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = np.linalg.norm(X, axis=1) > np.quantile(np.linalg.norm(X, axis=1), 0.8)
    found = sortal.compare(X, y, [readable, "svm"], folds=3, metric="f1" if is_offered else None)
    order = found.results["learner"].tolist()
    assert found.recommended == "svm"
    assert (order.index(readable) < order.index("majority")) == is_offered
    assert (model_parts(found)["other"] is not None) == is_offered
