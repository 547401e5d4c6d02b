"""What every learner in the catalogue owes, found without a list kept by hand."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

import sortal
from sortal.base import model_of
from sortal.catalog import spec_of
from tests.explanations.rebuilding import assert_explained

CASES = sorted(p.name.split(".")[0] for p in Path(__file__).parent.glob("cases/*.train.csv"))

# The checks fit to random labels, on which a full tree asks its source about 100,000 rows.
SMALLER = {"trepan": "trepan(n_queries=200, max_splits=4)"}

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


@pytest.fixture(params=sortal.learners())
def name(request):
    return request.param


def mixed_rows(n_rows=150, seed=0):
    """Every kind of column, with gaps, and three classes that follow a noisy rule."""
    rng = np.random.default_rng(seed)
    amount, colour = rng.normal(size=n_rows).round(2), rng.choice(["red", "tan", "blue"], n_rows)
    size = rng.integers(0, 3, n_rows)
    score = amount + (colour == "red") + size / 2 + rng.normal(size=n_rows) / 3
    y = pd.Series(np.array(["low", "mid", "top"])[np.digitize(score, [0.3, 1.3])], name="grade")
    words = np.array(["fine", "poor", "late", "early", "again", "never", "order", "box", "call"])
    X = pd.DataFrame(
        {
            "amount": np.where(rng.random(n_rows) < 0.1, np.nan, amount),
            "colour": pd.Series(colour).mask(rng.random(n_rows) < 0.1),
            "size": pd.Categorical.from_codes(size, ["S", "M", "L"], ordered=True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, n_rows), "D"),
            "paid": rng.random(n_rows) < 0.5,
            "note": [" ".join(rng.choice(words, 6)) for _ in range(n_rows)],
        }
    )
    return X, y


def read_case(path):
    frame = pl.read_csv(path, infer_schema_length=None).to_pandas()  # which rounds numbers exactly
    return frame.drop(columns="y"), frame["y"]


def assert_valid(classifier, X):
    probabilities = classifier.predict_proba(X)
    assert probabilities.shape == (len(X), len(classifier.classes_))
    assert ((probabilities >= 0) & (probabilities <= 1 + 1e-12)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (classifier.predict(X) == classifier.classes_[probabilities.argmax(axis=1)]).all()


@pytest.mark.slow
def test_scikit_learn_checks(name):
    learner, ran = sortal.learner(SMALLER.get(name, name)), 0
    for estimator, check in estimator_checks_generator(learner):
        title = getattr(check, "func", check).__name__
        excused = learner.capabilities.breaks_weight_rule and "weight_equivalence" in title
        if not excused and title != "check_array_api_input":
            check(estimator)
            ran += 1
    assert ran > 40


@pytest.mark.parametrize("case", CASES)
def test_hard_cases(name, case, cases):
    classifier = sortal.learner(name).fit(*read_case(cases / f"{case}.train.csv"))
    X, y = read_case(cases / f"{case}.test.csv")
    assert_valid(classifier, X)
    assert sortal.describe(classifier)
    if not classifier.capabilities.misses_cases:
        assert classifier.predict(X).tolist() == y.tolist()


def test_a_saved_model_is_the_same_model(name, tmp_path):
    classifier, (X, _) = sortal.learner(name).fit(*mixed_rows()), mixed_rows(seed=1)
    sortal.save(classifier, tmp_path / "model.sortal")
    for copy in (sortal.load(tmp_path / "model.sortal"), pickle.loads(pickle.dumps(classifier))):
        assert spec_of(copy) == spec_of(classifier)
        assert sortal.describe(copy) == sortal.describe(classifier)
        np.testing.assert_array_equal(copy.predict_proba(X), classifier.predict_proba(X))
        np.testing.assert_array_equal(copy.predict(X), classifier.predict(X))


def test_fitting_is_repeatable_and_tracing_changes_nothing(name):
    X, y = mixed_rows()
    first, again, traced = (sortal.learner(name) for _ in range(3))
    first.fit(X, y), again.fit(X.iloc[:60], y.iloc[:60]).fit(X, y), sortal.trace(traced, X, y)
    assert sortal.describe(first) == sortal.describe(again)
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    np.testing.assert_allclose(first.predict_proba(X), traced.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_is_a_count_of_cases(name, seed):
    if sortal.learner(name).capabilities.breaks_weight_rule:
        pytest.skip(sortal.learner(name).capabilities.breaks_weight_rule)
    X, y = mixed_rows(seed=seed)
    X.attrs["sortal.text"] = ["note"]
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    X.loc[np.flatnonzero(weights == 0)[:3], "colour"] = "aqua"  # a level that only weight 0 has
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = sortal.learner(name).fit(X, y, sample_weight=weights)
    repeated = sortal.learner(name).fit(X.iloc[rows], y.iloc[rows])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-7)


def test_classes_without_weight_are_never_needed(name):
    X, y = np.repeat([0, 1, 5, 6, 10, 11], 10)[:, None], np.repeat(list("aabbcc"), 10)
    classifier = sortal.learner(name).fit(X, y, sample_weight=y != "a")
    assert_valid(classifier, X)
    if not classifier.capabilities.misses_cases:
        assert classifier.predict(X[20:]).tolist() == y[20:].tolist()


def test_frames_arrays_and_single_rows_agree(name):
    X, y = mixed_rows()
    X = X.drop(columns="size")  # an array cannot say that levels are ordered
    classifier = sortal.learner(name).fit(X, y)
    expected = classifier.predict_proba(X)
    for other in (pl.from_pandas(X), X.to_numpy()):
        refitted = sortal.learner(name).fit(other, y.to_numpy())
        np.testing.assert_allclose(refitted.predict_proba(other), expected, atol=1e-9)
    np.testing.assert_array_equal(classifier.predict_proba(X[X.columns[::-1]]), expected)
    singles = [classifier.predict_one(row) for row in X.head(5).to_dict("records")]
    assert singles == classifier.predict(X.head(5)).tolist()


def test_rows_of_gaps_and_unseen_levels_get_an_answer(name):
    X, y = mixed_rows()
    classifier = sortal.learner(name).fit(X, y)
    assert classifier.predict_one({}) in classifier.classes_
    with pytest.warns(sortal.SortalWarning, match="'teal' in column 'colour' \\(150 rows\\)"):
        assert_valid(classifier, X.assign(colour="teal"))


def test_explanations_add_up_to_the_predictions(name):
    classifier, (X, _) = sortal.learner(name).fit(*mixed_rows()), mixed_rows(40, seed=1)
    X.loc[0, "colour"], X.loc[1, ["amount", "colour", "day", "note"]] = "teal", None
    assert_explained(classifier, X.head(4))


def test_unlabelled_rows_are_set_aside(name):
    if sortal.learner(name).capabilities.unlabelled:
        pytest.skip("it learns from them")
    X, y = mixed_rows()
    with pytest.warns(sortal.SortalWarning, match="30 rows with no label"):
        partly = sortal.learner(name).fit(X, y.mask(y.index >= 120))
    wholly = sortal.learner(name).fit(X.iloc[:120], y.iloc[:120])
    np.testing.assert_allclose(partly.predict_proba(X), wholly.predict_proba(X), atol=1e-9)


def test_names_and_values_cannot_steer_a_terminal(name):
    X = pd.DataFrame({"a\x1b[2J": ["x\x07\r", "y\x1b]0;"] * 20, "n\x9b": [1.0, 2.0] * 20})
    classifier = sortal.learner(name)
    working = sortal.trace(classifier, X, ["p\x1b[31m", "q\x08"] * 20)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", working + sortal.describe(classifier))
    model_of(classifier).check()


def test_every_parameter_is_documented_checked_and_writable(name):
    learner = sortal.learner(name)
    parameters = inspect.signature(type(learner)).parameters
    assert set(learner._allowed) == set(parameters)
    for parameter in parameters:
        assert re.search(rf"^ *(\w+, )*{parameter}(, \w+)* : ", learner.__doc__, re.MULTILINE)
        with pytest.raises(sortal.SortalError, match=parameter):
            sortal.learner(name).set_params(**{parameter: object()}).fit([[0], [1]], [0, 1])
    assert spec_of(sortal.learner(spec_of(learner, defaults=True))) == name
