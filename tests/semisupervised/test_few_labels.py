import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import norm

import sortal
from tests.semisupervised.partly import blobs, first_of_each, pages
from tests.test_common import assert_valid, mixed_rows

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

SPECS = [
    "self_training",
    "self_training(c45, k_best=5)",
    "em",
    "em(n_components=2, unlabelled_weight=0.3)",
    "label_propagation",
    "label_propagation(spreading=True, class_mass=True)",
    "co_training",
    "co_training(logistic, threshold=0.8, max_iter=3)",
]


@pytest.mark.parametrize("spec", SPECS)
def test_a_partly_labelled_mixed_table_gives_a_model_that_saves(spec, tmp_path):
    X, y = mixed_rows()
    clf = sortal.learner(spec).fit(X, first_of_each(y, 6))
    assert_valid(clf, X)
    assert "18 labelled rows and 132 unlabelled rows" in sortal.describe(clf)
    sortal.save(clf, tmp_path / "model.sortal")
    loaded = sortal.load(tmp_path / "model.sortal")
    np.testing.assert_array_equal(loaded.predict_proba(X), clf.predict_proba(X))


@pytest.mark.parametrize("name", ["self_training", "em", "label_propagation", "co_training"])
def test_unlabelled_texts_teach_the_words_that_no_labelled_one_has(name):
    (X, y), test = pages(400), pages(seed=1)
    few = first_of_each(y, 1)
    alone = sortal.learner("naive_bayes").fit(X, few).score(*test)
    assert sortal.learner(name).fit(X, few).score(*test) > max(0.93, alone + 0.05)


@pytest.mark.parametrize("spec", SPECS)
def test_minus_one_is_a_class_and_one_class_alone_is_the_answer(spec):
    X = [[0], [1], [2], [10], [11], [12]]
    clf = sortal.learner(spec).fit(X, [-1, -1, np.nan, 1, 1, np.nan])
    assert clf.classes_.tolist() == [-1, 1]
    assert sortal.learner(spec).fit(X, ["a", ""] * 3).predict([[5]]).tolist() == ["a"]


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0.05, 0.5, 1]), st.integers(1, 3), st.integers(1, 5))
def test_the_objective_of_em_never_falls(seed, weight, n_components, n_labels):
    X, y = mixed_rows(80, seed)
    em = sortal.learner(f"em(unlabelled_weight={weight}, n_components={n_components}, tol=0)")
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y))
    objectives = em.fit(X, first_of_each(y, n_labels), weights).objectives_
    assert len(objectives) > 2
    assert (np.diff(objectives) >= -1e-9 * np.abs(objectives[1:])).all()


def test_one_iteration_of_em_by_hand():
    X = pd.DataFrame({"text": ["x x", "y", "x"]})
    X.attrs["sortal.text"] = ["text"]
    em = sortal.learner("em(max_iter=1, unlabelled_weight=0.5)").fit(X, ["a", "b", None])
    # P(x | a) = 3/4 and P(x | b) = 1/3, so the third text is 9/13 in a, and counts half.
    a, b = 9 / 26, 4 / 26
    joint = np.array([(2 + a) * (3 + a) / (4 + a), (2 + b) * (1 + b) / (3 + b)])
    np.testing.assert_allclose(em.predict_proba(X[2:])[0], joint / joint.sum())


def test_normal_densities_by_hand():
    em = sortal.learner("em").fit([[0], [2], [4], [10]], list("aabb"))
    deviations = np.sqrt((np.array([2, 18]) + 14 / 2) / 3)  # the column's variance is 14
    joint = norm.pdf(3, [1, 7], deviations)
    np.testing.assert_allclose(em.predict_proba([[3]])[0], joint / joint.sum())


def test_em_answers_alike_for_sparse_and_dense_numbers_with_gaps():
    X, y = blobs(60, gap=2)
    values = X.mask(X < 0, 0).mask(X > 3.5).to_numpy()
    dense, packed = (
        sortal.learner("em").fit(form, first_of_each(y, 4)).predict_proba(values)
        for form in (values, sparse.csr_array(values))
    )
    np.testing.assert_allclose(dense, packed, atol=1e-9)


@pytest.mark.parametrize("name", ["em", "label_propagation"])
def test_the_weight_of_an_unlabelled_row_counts_cases(name):
    X, y = mixed_rows()
    y, weights = first_of_each(y, 8), np.random.default_rng(0).integers(1, 4, len(y))
    X.attrs["sortal.text"] = ["note"]
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = sortal.learner(name).fit(X, y, weights).predict_proba(X)
    repeated = sortal.learner(name).fit(X.iloc[rows], y.iloc[rows]).predict_proba(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-6)


def test_components_fit_a_class_in_several_places():
    rng = np.random.default_rng(0)
    corners = rng.integers(0, 2, (300, 2))
    X, y = 8 * corners + rng.normal(size=(300, 2)), pd.Series(corners.sum(axis=1) % 2)
    few = first_of_each(y, 8)
    assert sortal.learner("em").fit(X, few).score(X, y) < 0.8
    assert sortal.learner("em(n_components={0: 2, 1: 2})").fit(X, few).score(X, y) > 0.99


def test_stop_words_and_rare_words_are_dropped():
    X, y = pages()
    X.loc[0, "page"] += " zebra"

    def words(spec):
        model = sortal.learner(spec).fit(X, first_of_each(y, 3)).model_.core
        return {column.word for column in model.schema.columns}

    assert words("em(min_df=1, stop_words=None)") >= {"the", "zebra"}
    assert not words("em") & {"the", "zebra"}
    assert "p1" in words("em") - words("em(stop_words=['P1'])")


def test_co_training_labels_p_and_n_rows_a_view_in_each_round():
    X, y = pages()
    spec = "co_training(views=[['page'], [1]], p=2, n=3, max_iter=4)"
    clf = sortal.learner(spec).fit(X, first_of_each(y, 5))
    assert "labelled 40 of them in 4 rounds" in sortal.describe(clf)
    assert "View 1 reads 'page', and view 2 reads 'link'" in sortal.describe(clf)


def test_co_training_multiplies_the_views():
    X, y = blobs(gap=1)
    first, second = (sortal.learner("naive_bayes").fit(X[[c]], y).predict_proba(X[[c]]) for c in X)
    both = sortal.learner("co_training(views=[u, v])").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(both, first * second / (first * second).sum(axis=1, keepdims=True))


def test_co_training_splits_the_words_of_a_lone_text_and_can_take_turns():
    X, y = pages(400)
    X = pd.DataFrame({"all": X["page"] + " " + X["link"]})
    for spec in "co_training", "co_training(threshold=0.7)":
        assert sortal.learner(spec).fit(X, first_of_each(y, 5)).score(X, y) > 0.95


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ("[[pag], [link]]", "Did you mean 'page'"),
        ("[[page], [page, link]]", "Both views have 'page'"),
        ("[[0], [2]]", "the last is 1"),
        ("[[page], []]", "two lists of columns"),
    ],
)
def test_bad_views_are_named(views, message):
    with pytest.raises(sortal.SortalError, match=message):
        sortal.learner(f"co_training(views={views})").fit(*pages(30))


def test_self_training_labels_nothing_that_it_is_unsure_of():
    X, y = blobs(gap=0.5)
    few = first_of_each(y, 30)
    timid = sortal.learner("self_training(logistic, threshold=1)").fit(X, few)
    alone = sortal.learner("logistic").fit(X, few)
    np.testing.assert_allclose(timid.predict_proba(X), alone.predict_proba(X))


@pytest.mark.parametrize(
    "spec",
    [
        "tuned(em, unlabelled_weight=[0.1, 1], n_folds=3)",
        "clean(em, edit_labels=True, drop_duplicates=True, impute=mean)",
        "select(self_training)",
        "discretize(clean(label_propagation))",
        "voting([naive_bayes, em])",
        "calibrated(em)",
        "cost_sensitive(em, costs=balanced)",
    ],
)
@pytest.mark.filterwarnings("error::sortal.errors.SortalWarning")
def test_wrappers_pass_unlabelled_rows_on(spec):
    X, y = blobs()
    clf = sortal.learner(spec).fit(X, first_of_each(y, 10))
    assert "20 labelled rows and 280 unlabelled rows" in sortal.describe(clf)
    assert clf.score(X, y) > 0.95


def test_each_bag_has_a_sample_of_the_labels_and_all_unlabelled_rows():
    X, y = blobs()
    clf = sortal.learner("bagging(em, n_estimators=8)")
    assert "member" in sortal.trace(clf, X, first_of_each(y, 1))
    for member in clf.estimators_:
        assert "2 labelled rows and 298 unlabelled rows" in sortal.describe(member)


@pytest.mark.parametrize(
    "spec",
    ["bagging({}, n_estimators=3)", "voting([em, {}])", "cost_sensitive({}, costs=balanced)"],
)
@pytest.mark.parametrize("inner", ["pu", "pu(positive=top)"])
def test_wrappers_learn_from_positives_alone(spec, inner):
    X, y = mixed_rows()
    clf = sortal.learner(spec.format(inner))
    clf.fit(X, y.where(y == "top") if inner == "pu" else y)
    assert clf.classes_.tolist() == ["not top", "top"]
    assert_valid(clf, X)


def test_positives_alone_cannot_be_calibrated():
    X, y = mixed_rows()
    with pytest.warns(sortal.SortalWarning, match="needs labels of two classes"):
        sortal.learner("calibrated(pu)").fit(X, y.where(y == "top"))


@pytest.mark.parametrize("spec", ["adaboost(em)", "cost_sensitive(em, method=reweight)"])
def test_wrappers_that_weight_rows_by_their_labels_set_the_others_aside(spec):
    X, y = blobs()
    with pytest.warns(sortal.SortalWarning, match="Set aside 280 rows"):
        sortal.learner(spec).fit(X, first_of_each(y, 10))
