import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import sortal
from sortal.data.encoding import training_table
from sortal.distances import Metric
from sortal.prepare.design import Design

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


def words(seed=0, n_columns=300):
    return sparse.random_array((120, n_columns), density=0.04, rng=seed).toarray()


def divisors(X, weights=None):
    """Those of a distance, which a design matrix must share."""
    table = training_table(X, np.arange(X.shape[0]) % 2, weights)
    found, used = Metric.fit(table).divisors, Metric.fit(table).factors > 0
    np.testing.assert_array_equal(Design(table, scale=True).divisors[used], found[used])
    return found[used]


def own_ranges(X):
    return X.max(axis=0)[X.any(axis=0)]


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([1e-200, 1, 1e200]))
def test_alike_columns_share_their_median_range_however_they_are_held(seed, unit):
    X = words(seed) * unit
    X[0.2 * unit > X] = 0
    ranges = np.sort(own_ranges(X))
    for form in np.array, sparse.csr_array, pd.DataFrame:
        assert set(divisors(form(X))) == {ranges[(len(ranges) - 1) // 2]}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_unlike_columns_beside_words_keep_their_ranges(form):
    X = np.column_stack([np.arange(120), np.linspace(1, 3, 120), words()])
    X[5, 2] = np.nan
    found = Metric.fit(training_table(form(X), [0] * 120)).divisors
    assert found[:2].tolist() == [119, 2]
    assert found[2] == np.median(found)


@pytest.mark.parametrize(
    "X",
    [
        words() * np.logspace(-2, 2, 300),
        words(n_columns=60),
        np.ceil(words() * ([9] * 20 + [1] * 280)),
    ],
    ids=["unlike units", "few columns", "counts beside indicators"],
)
def test_other_sparse_tables_are_scaled_column_by_column(X):
    np.testing.assert_array_equal(divisors(sparse.csr_array(X)), own_ranges(X))


def test_full_columns_are_scaled_one_by_one():
    X = np.random.default_rng(0).random((50, 300))
    assert (Metric.fit(training_table(X, [0] * 50)).divisors == np.ptp(X, axis=0)).all()


@pytest.mark.parametrize("weight", [2, 100])
def test_a_weight_counts_as_repeated_rows_in_the_choice(weight):
    X, weights = words(), np.array([weight] + [1] * 119)
    X[0] = 0.5
    tables = (
        training_table(X, [0] * 120, weights),
        training_table(X.repeat(weights, 0), [0] * weights.sum()),
    )
    weighted, repeated = (Metric.fit(table).divisors for table in tables)
    np.testing.assert_array_equal(weighted, repeated)
    assert (len(set(weighted)) == 1) == (weight == 2)


def test_a_gap_differs_by_its_own_column_s_range():
    X = words()
    metric = Metric.fit(training_table(X, [0] * 120))
    np.testing.assert_allclose((metric.spans * metric.divisors)[X.any(axis=0)], own_ranges(X))


@pytest.mark.parametrize("vectoriser", [TfidfVectorizer, CountVectorizer])
@pytest.mark.parametrize(
    ("spec", "peer"),
    [
        ("knn(n_neighbors=5)", KNeighborsClassifier()),
        ("ib1", KNeighborsClassifier(1)),
        ("svm(probability=False)", SVC()),
    ],
)
def test_news_is_classified_as_well_as_by_a_peer_that_does_not_scale(
    shared, vectoriser, spec, peer
):
    path = shared / "data/text/r8-train.tsv.gz"
    news = pd.read_csv(path, sep="\t", header=None, quoting=3).sample(1000, random_state=0)
    X, y = vectoriser(min_df=2).fit_transform(news[1]), news[0].to_numpy()
    ours, theirs = (
        clf.fit(X[:600], y[:600]).score(X[600:], y[600:]) for clf in (sortal.learner(spec), peer)
    )
    assert ours > theirs - 0.02
