"""Exported SQL and Python answer as `predict` does, for every kind of model."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sortal
from sortal.base import adopt
from sortal.evaluation.costs import with_costs
from sortal.exporters import refusals
from sortal.models.decision import Threshold
from tests.exporters import examples
from tests.exporters.examples import CASES, MAIN, PUBLIC, VARIANTS, fitted, loans
from tests.exporters.targets import DIALECTS, assert_exact
from tests.prepare.tables import mixed
from tests.storage.make_samples import FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

TARGETS = [*DIALECTS, "python"]
MORE = [
    "c50(soft_thresholds=True)",
    "cart(prune=False)",
    "random_forest(n_estimators=2, n_combined=2)",
    "random_forest(n_estimators=4, voting='hard')",
    "naive_bayes(alpha=0)",
    "clean(cart, impute='median', scale='range', one_hot=True)",
    "clean(naive_bayes, scale='unit_length')",
    "calibrated(naive_bayes, method='isotonic')",
    "ecoc(cart, decoding='hamming')",
    "cost_sensitive(undersample(naive_bayes), costs={('bad', 'good'): 5})",
    "elkan_noto(logistic)",
    "co_training",
    "compact",
    "scorecard",
    "trepan",
    "svm(kernel='linear')",
    "svm(kernel='linear', probability=False)",
]
PYTHON_ALONE = [
    "svm",
    "svm(kernel='poly', degree=4)",
    "svm(kernel='sigmoid', probability=False)",
    "mlp(hidden_layer_sizes=(5, 4))",
    "mlp(hidden_layer_sizes=(5,), activation='tanh')",
    "mlp(hidden_layer_sizes=(5,), activation='sigmoid')",
]


@cache
def lender(spec):
    return fitted(spec, *loans(120))


def applicants():
    return pd.concat([loans(40)[0], loans(80, new=True)[0]])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("spec", MAIN + VARIANTS + MORE)
def test_every_kind_with_gaps_and_unseen_levels(spec, target, request):
    assert_exact(lender(spec), applicants(), target, request)


@pytest.mark.parametrize("spec", PYTHON_ALONE)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_kernels_and_networks_in_python(spec, n_classes):
    X, y = loans(80)
    assert_exact(fitted(spec, X, y if n_classes == 3 else y == "good"), applicants(), "python")


@pytest.mark.parametrize(
    "spec",
    [
        "c45",
        "ripper",
        "naive_bayes",
        "naive_bayes(text='bernoulli')",
        "select(naive_bayes)",
        "logistic",
        "svm",
        "mlp(hidden_layer_sizes=(4,))",
        "em",
    ],
)
def test_free_text_in_python(spec):
    rows = mixed(40, seed=1)[0]
    rows.loc[:3, "note"] = ["LATE, late; Paid!", "", "never seen", "hold_ İn fullé full"]
    assert_exact(fitted(spec, *mixed(90)), rows, "python")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.sortal")), ids=lambda path: path.stem)
def test_every_saved_sample_is_exact_or_refused(path):
    classifier = sortal.load(path)
    rows = mixed(30, seed=1)[0]
    if path.stem == "as_numbers":
        # Beside a date, a row of unit length differs from others only in its last digit.
        rows["day"] = pd.Timestamp("1970-01-01 00:00:09")
    try:
        sortal.export(classifier, "python")
    except sortal.SortalError as error:
        reason = str(error)
        assert any(known in reason for known in refusals._KINDS.values())
    else:
        assert_exact(classifier, rows, "python")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("spec", ["c45", "naive_bayes", "undersample(c45)"])
def test_costs_and_thresholds(spec, target, request):
    model, X = lender(spec).model_, applicants()
    reached = np.sort(lender(spec).predict_proba(X)[:, 1])[40]
    threshold = reached if spec != "naive_bayes" else 0.3  # a leaf's own share must be flagged
    for other in (
        with_costs(model, {("bad", "good"): 7, ("bad", "fair"): 3, ("good", "good"): -1}),
        Threshold(model.schema, model, 1, threshold),
    ):
        classifier = adopt(sortal.learner(spec), other)
        assert (classifier.predict(X) != lender(spec).predict(X)).any()
        assert_exact(classifier, X, target, request)


@cache
def on_case(name, spec):
    X, y, rows = examples.case(name)
    classifier = fitted(spec, X, y)
    return classifier, rows(classifier.model_.schema)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", CASES)
def test_hard_cases(name, target, request):
    for spec in MAIN:
        assert_exact(*on_case(name, spec), target, request)


@cache
def on_public(shared, name, spec):
    X, y = examples.public(shared, name)
    return fitted(spec, X, y), X


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", PUBLIC)
def test_public_data(shared, name, target, request):
    for spec in MAIN:
        assert_exact(*on_public(shared, name, spec), target, request)


@pytest.mark.parametrize("spec", ["hunt", "bagging(c45, n_estimators=3)", "cn2", "c50_rules"])
def test_trees_and_rules_agree_to_the_last_digit(spec):
    """If `predict` adds in another order, so must the exports, or tied rows will differ."""
    assert assert_exact(lender(spec), applicants(), "sqlite").errors.max() == 0


@settings(max_examples=40)
@given(
    st.sampled_from(["hunt", "cn2", "naive_bayes", "bagging(hunt, n_estimators=4)", "ecoc(hunt)"]),
    st.integers(2, 4),
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from([0.0, 1.0, 2.0, np.nan])),
        min_size=4,
        max_size=12,
    ),
)
def test_ties_fall_as_in_predict(spec, n_classes, rows):
    """In a tiny table with even classes, most rows with a gap are ties."""
    classifier = fitted(
        spec, pd.DataFrame(rows, columns=["a", "x"]), np.arange(len(rows)) % n_classes
    )
    everything = itertools.product(["a", "b", "c", "new", None], [0, 1, 1.5, 2, np.nan])
    assert_exact(classifier, pd.DataFrame(everything, columns=["a", "x"]), "sqlite")


@pytest.mark.parametrize("target", TARGETS)
def test_a_class_and_a_level_with_no_weight(target, request):
    X, y = loans(120)
    weights = ((y != "fair") & (X["job"] != "nurse")).astype(float)
    for spec in "c45", "naive_bayes", "logistic", "one_vs_one(cart)", "svm(kernel='linear')":
        assert_exact(sortal.learner(spec).fit(X, y, weights), applicants(), target, request)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_numbers_near_the_limits_of_a_float(scale, target, request):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=40) * scale})
    rows = pd.concat([X, pd.DataFrame({"x": [0, 1, -1.7e308, 1.7e308]})])
    for spec in "c45", "naive_bayes", "logistic":
        assert_exact(fitted(spec, X, X["x"] > 0), rows, target, request)


@cache
def staircase(spec, n_rows):
    return fitted(spec, pd.DataFrame({"x": np.arange(n_rows)}), np.arange(n_rows) % 2)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("spec", "n_rows"),
    [("cart(prune=False, min_samples_split=2, min_samples_leaf=1)", 1200), ("hunt", 320)],
)
def test_a_very_deep_tree(spec, n_rows, target, request):
    assert sortal.size(staircase(spec, n_rows)) == n_rows
    rows = pd.DataFrame({"x": [0, 1, 77.5, n_rows - 2, n_rows, np.nan]})
    assert_exact(staircase(spec, n_rows), rows, target, request)


@pytest.mark.slow
def test_a_tree_too_bushy_for_sqlite_to_nest():
    X = pd.DataFrame(itertools.product([0, 1], repeat=13)).add_prefix("bit")
    classifier = fitted("random_forest(n_estimators=1, max_features=None)", X, X.sum(axis=1) % 2)
    assert "leaf_below" in sortal.export(classifier, "sql")
    assert_exact(classifier, X[::7], "sqlite")


def test_a_kind_with_its_own_arithmetic_is_not_exported_as_its_parent():
    tree = lender("cart").model_

    class Flipped(type(tree)):
        def predict_proba(self, table):
            return super().predict_proba(table)[:, ::-1]

    other = replace(tree)
    object.__setattr__(other, "__class__", Flipped)
    with pytest.raises(sortal.SortalError, match="Neither SQL nor Python"):
        sortal.export(adopt(sortal.learner("cart"), other), "sql")
