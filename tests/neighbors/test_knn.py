import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

import sortal
from sortal.data.encoding import encode
from sortal.distances import boxes
from sortal.distances.products import Products
from sortal.neighbors import IB1Classifier, KNNClassifier
from tests.neighbors.oracle import mixed, sums_of_terms

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(1, 7), st.sampled_from([1, 2, 3.5]), st.booleans())
def test_votes_on_mixed_rows_equal_brute_force(seed, k, p, by_class):
    (X, y), (queries, _) = mixed(150, seed), mixed(40, seed + 1)
    queries = queries.dropna(how="all").replace("flat", "unseen")
    nominal = "value_difference" if by_class else "overlap"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "WIDTH", 8)
        found = KNNClassifier(n_neighbors=k, p=p, nominal=nominal).fit(X, y).predict_proba(queries)
    sums = sums_of_terms(X, y, queries, p, by_class)
    votes = (sums <= np.sort(sums)[:, [k - 1]] * (1 + 1e-9)) @ np.eye(3)[y]
    known = queries.drop(columns="shape").notna().any(axis=1).to_numpy()
    wanted = votes / votes.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(found[known], wanted[known], atol=1e-8)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_unscaled_numbers_give_what_scikit_learn_does(form, weights, metric):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 30)) * (random.random((400, 30)) < [1, 1, *[0.15] * 28])
    y, options = random.integers(0, 3, 300), {"weights": weights, "metric": metric}
    ours = KNNClassifier(n_neighbors=4, scale=False, **options).fit(form(X[:300]), y)
    theirs = KNeighborsClassifier(n_neighbors=4, **options).fit(X[:300], y)
    for queries in (X[300:], sparse.csr_array(X[300:])):
        np.testing.assert_allclose(
            ours.predict_proba(queries), theirs.predict_proba(X[300:]), atol=1e-8
        )


def test_a_search_among_many_columns_turns_to_products_and_stays_exact(monkeypatch):
    random, runs, bounds = np.random.default_rng(0), [], Products.bounds
    X, y = random.normal(size=(2100, 21)), random.integers(0, 2, 1500)
    monkeypatch.setattr(Products, "bounds", lambda *given: runs.append(1) or bounds(*given))
    ours = KNNClassifier(n_neighbors=3, weights="distance", scale=False).fit(X[:1500], y)
    theirs = KNeighborsClassifier(3, weights="distance").fit(X[:1500], y)
    np.testing.assert_allclose(ours.predict_proba(X[1500:]), theirs.predict_proba(X[1500:]))
    assert len(runs) == 3


@pytest.mark.parametrize("p", [1, 2])
def test_a_search_through_crates_equals_brute_force(p, monkeypatch):
    monkeypatch.setattr(boxes, "WIDTH", 3)
    monkeypatch.setattr(boxes, "CRATE", 4)
    (X, y), (queries, _) = mixed(200, 0), mixed(60, 1)
    queries = queries[queries.drop(columns="shape").notna().any(axis=1)]
    clf = KNNClassifier(n_neighbors=7, p=p).fit(X, y)
    sums = sums_of_terms(X, y, queries, p, False)
    votes = (sums <= np.sort(sums)[:, [6]] * (1 + 1e-9)) @ np.eye(3)[y]
    np.testing.assert_allclose(
        clf.predict_proba(queries), votes / votes.sum(axis=1, keepdims=True), atol=1e-8
    )


def test_k_is_chosen_by_the_accuracy_of_refitting_without_each_row():
    random = np.random.default_rng(3)
    X = random.random((40, 2))
    y = (X.sum(axis=1) > 1) ^ (random.random(40) < 0.2)
    clf = KNNClassifier(scale=False).fit(X, y)
    right = {}
    for k, accuracy in clf.model_.trials:
        peer = KNeighborsClassifier(k)
        hits = [
            peer.fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]]) == y[row]
            for row in range(40)
        ]
        right[k] = np.mean(hits)
        assert accuracy == pytest.approx(right[k])
    assert list(right) == [1, 3, 5, 7, 9, 11, 15, 21, 31]
    assert clf.n_neighbors_ == max(right, key=right.get) > 1


@pytest.mark.parametrize("labels", ["ab", "ba"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_tied_vote_goes_to_the_nearer_row(labels, step):
    clf = KNNClassifier(n_neighbors=2).fit([[0], [10]][::step], list(labels)[::step])
    assert clf.predict([[1], [9]]).tolist() == list(labels)


def test_large_values_do_not_cancel():
    X, y = np.zeros((40, 16)), np.arange(40) % 2
    X[:, 0] = 1.7e9 + np.arange(40)
    for clf in IB1Classifier(), KNNClassifier(n_neighbors=1, scale=False):
        assert clf.fit(X, y).score(X, y) == 1


def test_a_text_with_no_words_is_not_near_to_everything():
    X = pd.DataFrame({"note": ["late box came torn and wet", "fine call all went well", ":)"]})
    X.attrs["sortal.text"] = ["note"]
    clf = IB1Classifier().fit(X, ["bad", "good", "empty"])
    assert [clf.predict_one({"note": note}) for note in ("late", "!")] == ["bad", "empty"]


def test_a_cosine_takes_levels_as_indicators():
    X = pd.DataFrame({"a": list("xxzy"), "b": list("pqrr")})
    clf = KNNClassifier(n_neighbors=1, metric="cosine").fit(X, [0, 1, 2, 3])
    assert clf.predict_proba(pd.DataFrame({"a": ["y"], "b": ["p"]}))[0] == pytest.approx(
        [0.5, 0, 0, 0.5]
    )


def test_a_saved_model_knows_the_training_rows_of_a_neighbour(tmp_path):
    X, y = [[5], [0], [3], [9], [3], [4]], ["a", None, "b", "a", "b", "b"]
    sortal.save(IB1Classifier().fit(X, y, [1, 1, 1, 1, 1, 0]), tmp_path / "model")
    model = sortal.load(tmp_path / "model").model_
    (found,) = model.index.nearest(model.metric.points(encode(model.schema, [[0]], "")), 1)
    assert model.rows[model.row_exemplars == found.points[0]].tolist() == [2, 4]
    assert found.distances.tolist() == pytest.approx([(3 / 6) ** 2])


def test_the_model_prints_its_rows_in_the_users_terms():
    X = pd.DataFrame({"age": [31.5, None, 60], "job": ["clerk", "cook", None]})
    assert sortal.describe(IB1Classifier().fit(X, ["no", "yes", "yes"])).split("\n")[-4:] == [
        "row  class   age    job",
        "1    no     31.5  clerk",
        "2    yes       ?   cook",
        "3    yes      60      ?",
    ]
