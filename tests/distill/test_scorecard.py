import csv
import io
import re
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sortal
from benchmarks import reference
from sortal.cli.program import run
from sortal.data.encoding import training_table
from sortal.distill import ScorecardClassifier
from sortal.distill.scorecard.classing import Classing, Limits, weight_of_evidence
from tests.explanations.rebuilding import assert_explained

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


def applicants(n_rows=1500, seed=0, classes=("bad", "good")):
    rng = np.random.default_rng(seed)
    age, debt = rng.integers(18, 80, n_rows), rng.gamma(2, 1000, n_rows).round(2)
    home, lacks = rng.choice(["own", "rent", "other"], n_rows), rng.random(n_rows) < 0.1
    risk = abs(age - 45) / 12 + debt / 1500 + (home == "rent") + lacks + rng.logistic(size=n_rows)
    edges = np.quantile(-risk, [0.3, 0.7][: len(classes) - 1])
    X = pd.DataFrame({"age": age, "debt": np.where(lacks, np.nan, debt), "home": home})
    return X.assign(luck=rng.random(n_rows)), np.array(classes)[np.digitize(-risk, edges)]


def meets(text, row):
    """Whether a row is in a printed bin."""
    if found := re.fullmatch(r"(\w+) is missing", text):
        return pd.isna(row[found[1]])
    if found := re.fullmatch(r"(\w+) (?:= (.+)|in \{(.+)\})", text):
        return row[found[1]] in ([found[2]] if found[2] else found[3].split(", "))
    if found := re.fullmatch(r"(\w+) > (\S+)", text):
        return row[found[1]] > float(found[2])
    low, name, high = re.fullmatch(r"(?:(\S+) < )?(\w+) <= (\S+)", text).groups()
    return float(low or "-inf") < row[name] <= float(high)


def printed_scores(text, X):
    """By class, from the printed cards alone."""
    scores = {}
    for name, card in re.findall(r"the likelier (\w+)\.\n\nCode.*\n((?:.+\n)+)", text):
        start, *bins = re.findall(r"^(?:R\d+)? +(\S.*?)  +([+-]?\d+)  ", card, re.MULTILINE)
        assert start[0] == "Start"
        rows = X.to_dict("records")
        scores[name] = [int(start[1]) + sum(int(p) for t, p in bins if meets(t, r)) for r in rows]
    return pd.DataFrame(scores)


def strangers(classes=("bad", "good")):
    X, _ = applicants(300, 1, classes)
    X["age"] = X["age"].mask(X.index % 7 == 0)  # it had no gaps in training
    X.loc[::11, "home"] = "boat"
    return X


@pytest.mark.parametrize(
    "spec",
    [
        "scorecard",
        "scorecard(good=bad, monotone=True)",
        "scorecard(base_score=0, base_odds=1, pdo=1)",  # many rows score exactly even odds
        "scorecard(good=bad, base_score=0, base_odds=1, pdo=1)",
        "cost_sensitive(scorecard, costs={(bad, good): 5})",
    ],
)
def test_the_printed_points_add_up_to_the_answer(spec):
    card, X = sortal.learner(spec).fit(*applicants()), strangers()
    text = sortal.describe(card)
    ((good, scores),) = printed_scores(text, X).items()
    above, least, below = re.search(
        r"is (\w+) at a score of (\S+) or more, and else (\w+)", text
    ).groups()
    assert card.predict(X).tolist() == np.where(scores >= int(least), above, below).tolist()
    at, odds, pdo = map(
        float, re.search(r"of (\S+) the odds are (\S+) to 1.* (\d+) point", text).groups()
    )
    odds = odds * 2 ** ((scores - at) / pdo)
    shares = card.predict_proba(X)[:, card.classes_.tolist().index(good)]
    np.testing.assert_allclose(shares, odds / (1 + odds))
    if isinstance(card, ScorecardClassifier):
        assert card.points(X).tolist() == scores.tolist()


def test_with_many_classes_the_highest_printed_score_wins():
    classes = ("low", "mid", "top")
    card, X = ScorecardClassifier(pdo=2).fit(*applicants(classes=classes)), strangers(classes)
    scores = printed_scores(sortal.describe(card), X)
    assert card.predict(X).tolist() == scores.idxmax(axis=1).tolist()
    np.testing.assert_array_equal(card.points(X), scores)
    with pytest.raises(sortal.SortalError, match="only with two classes"):
        card.set_params(good="top").fit(*applicants(classes=classes))


def test_evidence_and_information_value_by_hand():
    homes = ["rent"] * 100 + ["own"] * 200 + [None] * 20
    y = ["good"] * 50 + ["bad"] * 50 + ["good"] * 180 + ["bad"] * 20 + ["good"] * 10 + ["bad"] * 10
    bins = ScorecardClassifier().fit(pd.DataFrame({"home": homes}), y).bins_
    goods, bads = np.array([50, 180, 10]) / 240, np.array([50, 20, 10]) / 80
    assert bins["bin"].tolist() == ["home = rent", "home = own", "home is missing"]
    np.testing.assert_allclose(bins["woe"], np.log(goods / bads))
    np.testing.assert_allclose(bins["iv"], (goods - bads) @ np.log(goods / bads))


def test_a_small_bin_without_bads_is_not_taken_for_a_risky_one():
    assert 0 < weight_of_evidence(np.array([2.0, 0]), np.array([950.0, 50])) < 0.5


def test_the_points_are_a_logistic_fit_of_the_evidence():
    X, y = applicants(400)
    card = ScorecardClassifier(pdo=1000, C=0.5).fit(X, y)
    bins, rows = card.bins_, X.to_dict("records")
    evidence = {
        column: [own["woe"][[meets(text, row) for text in own["bin"]]].item() for row in rows]
        for column, own in bins.groupby("column")
    }
    peer = LogisticRegression(C=0.5, tol=1e-10).fit(pd.DataFrame(evidence), y)
    slopes = bins["column"].map(dict(zip(evidence, peer.coef_[0], strict=True)))
    np.testing.assert_allclose(bins["points"], slopes * bins["woe"] * 1000 / np.log(2), atol=0.51)


@given(st.integers(0, 10_000), st.sampled_from([(0,), (1,), (-1,), (1, -1)]), st.integers(2, 4))
def test_the_bins_are_the_best_of_all(seed, directions, max_bins):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 7, 200)
    good = rng.random(200) < rng.uniform(0.2, 0.8, 7)[x]
    X = pd.DataFrame({"x": pd.Categorical.from_codes(x, list("abcdefg"), ordered=True)})
    totals = np.array([good.sum(), (~good).sum()])

    def score(codes):
        counts = np.column_stack([np.bincount(codes, side) for side in (good, ~good)])
        steps, sizes = np.diff(weight_of_evidence(counts, totals)), counts.sum(axis=1)
        if sizes.min() < 30 or not any((steps * way >= 0).all() for way in directions):
            return -np.inf
        return xlogy(counts, counts / sizes[:, None]).sum() - len(steps)

    cuts = (each for n in range(max_bins) for each in combinations(range(6), n))
    found = Classing(training_table(X, good, None), good).bins(
        0, Limits(max_bins, 0.15, directions)
    )
    assert score(found.codes) == pytest.approx(max(score(np.searchsorted(c, x)) for c in cuts))


@given(st.integers(0, 10_000), st.booleans())
def test_bins_of_numbers_keep_their_limits(seed, monotone):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=300) * 10.0 ** rng.integers(-3, 4)).round(rng.integers(0, 5))
    good = rng.random(300) < 0.5 + 0.4 * np.sin(2 * x / (x.std() or 1))
    limits = Limits(4, 0.1, (1, -1) if monotone else (0,))
    found = Classing(training_table(x[:, None], good, None), good).bins(0, limits)
    assert (sum(condition.met_by(x) for condition in found.conditions) == 1).all()
    assert len(found.conditions) <= 4
    assert np.bincount(found.codes).min() >= 30
    steps = np.diff(found.evidence)
    assert not monotone or (steps >= -1e-12).all() or (steps <= 1e-12).all()


def test_points_are_monotone_on_request():
    def ways(monotone):
        bins = ScorecardClassifier(monotone=monotone, min_iv=0).fit(*applicants()).bins_
        return {np.sign(b - a) for a, b in pairwise(bins["points"][bins["column"] == "age"])} - {0}

    assert ways(False) == ways(["debt"]) == {1, -1}
    assert ways(True) == ways(["age"]) == ways({"age": -1}) == {-1}
    assert ways({"age": 1}) == {1}
    with pytest.raises(sortal.SortalError, match="Did you mean 'age'"):
        ways(["agee"])
    with pytest.raises(sortal.SortalError, match="'home', whose values have no order"):
        ways({"home": 1})


def test_idle_columns_and_identifiers_stay_off_the_card():
    X, y = applicants()
    X = X.assign(name=[f"n{row}" for row in X.index], again=X["age"])
    card = ScorecardClassifier(max_columns=3).fit(X, y)
    assert set(card.bins_["column"]) <= {"age", "again", "debt", "home"}
    assert card.bins_["code"].nunique() == 3


def test_reason_codes_are_the_columns_furthest_below_their_best():
    card, X = ScorecardClassifier().fit(*applicants()), strangers().head(30)
    whys = assert_explained(card, X)
    for row, codes, why in zip(X.to_dict("records"), card.reason_codes(X, 2), whys, strict=True):
        lost = {
            code: own["points"].max() - own["points"][[meets(t, row) for t in own["bin"]]].sum()
            for code, own in card.bins_.groupby("code")
        }
        ranked = sorted((code for code in lost if lost[code]), key=lambda code: -lost[code])
        (step,) = why.to_dict()["steps"]
        assert codes == ranked[:2]
        assert {r["code"]: r["points_lost"] for r in step["reason_codes"]} == {
            c: lost[c] for c in ranked
        }
        assert re.findall(r"; (R\d) ", why.reason) == ranked
        assert why.reason.startswith(f"score {step['score']}")


def test_the_smallest_change_is_one_column_if_any_one_is_enough():
    X, y = applicants()
    card, X = ScorecardClassifier().fit(X, y), X.head(25)
    values = {"age": range(18, 80), "debt": range(0, 9000, 50), "home": ["own", "rent", "other"]}
    for row, why in zip(X.to_dict("records"), sortal.explain(card, X), strict=True):
        changed = pd.DataFrame([row | {name: v} for name, each in values.items() for v in each])
        assert why.flip.smallest
        assert (len(why.flip.changes) == 1) == (card.predict(changed) != why.prediction).any()


def test_predict_writes_the_score(tmp_path, capsys):
    X, y = applicants(300)
    X.to_csv(data := tmp_path / "rows.csv", index=False)
    sortal.save(card := ScorecardClassifier().fit(X, y), model := tmp_path / "card.sortal")
    assert run(["predict", str(model), str(data), "--score"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [int(row["score"]) for row in rows] == card.points(X).tolist()
    sortal.save(sortal.learner("majority").fit(X, y), model)
    assert run(["predict", str(model), str(data), "--score"]) == 1
    assert "--score needs a scorecard" in capsys.readouterr().err


def test_the_auc_on_german_credit(shared):
    (X, y), folds = reference.data("credit-g", shared), reference.folds(shared)["credit-g"]
    areas = []
    for test in (folds == fold for fold in range(10)):
        card = ScorecardClassifier().fit(X[~test], y[~test])
        areas.append(roc_auc_score(y[test] == "good", card.points(X[test])))
    assert np.mean(areas) >= 0.77
