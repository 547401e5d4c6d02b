import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

import sortal
from sortal.data.encoding import encode
from sortal.models.kernels import Gram, Kernel, Points
from sortal.models.model import InvalidModelError
from sortal.models.pairwise import coupled, led_by_votes
from sortal.svm import SVMClassifier
from sortal.svm.cache import KernelCache
from sortal.svm.coordinate_descent import CoordinateDescent
from sortal.svm.smo import SMO

KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "rbf", "gamma": "auto", "C": 30},
    {"kernel": "linear", "C": 0.5},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
]


def rows(n_rows, n_classes=2):
    return make_classification(
        n_rows, 6, n_informative=4, n_classes=n_classes, flip_y=0.05, random_state=0
    )


def plain(**options):
    return SVMClassifier(scale=False, probability=False, **options)


def objective(libsvm, vectors, coefficients):
    """The dual objective, from scratch."""
    options = {"gamma": libsvm._gamma, "degree": libsvm.degree, "coef0": libsvm.coef0}
    matrix = pairwise_kernels(vectors, metric=libsvm.kernel, filter_params=True, **options)
    return np.abs(coefficients).sum() - coefficients @ matrix @ coefficients / 2


def assert_same_optimum(ours, theirs):
    expected = objective(theirs, theirs.support_vectors_, theirs.dual_coef_[0])
    found = objective(theirs, ours.support_vectors_, ours.dual_coef_[0])
    assert found == pytest.approx(expected, rel=1e-5)
    assert ours.dual_objective_[0] == pytest.approx(found, rel=1e-6)
    assert ours.dual_coef_.sum() == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-2)


@pytest.mark.parametrize("options", KERNELS, ids=str)
@pytest.mark.parametrize("n_rows", [150, 900])
def test_the_dual_objective_is_libsvms(options, n_rows):
    X, y = rows(n_rows)
    weights, options = 0.5 + np.arange(n_rows) % 3, options | {"class_weight": {0: 2}}
    theirs = SVC(**options).fit(X, y, weights)
    gamma = {"gamma": theirs._gamma} if "gamma" not in options else {}  # its own ignores weights
    assert_same_optimum(plain(**options, **gamma).fit(X, y, weights), theirs)


@pytest.mark.parametrize("options", [{}, {"shrinking": False}, {"cache_size": 0.001}], ids=str)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_shrinking_and_the_cache_leave_the_optimum_alone(kernel, options):
    X, y = rows(1200)
    assert_same_optimum(plain(kernel=kernel, **options).fit(X, y), SVC(kernel=kernel).fit(X, y))


@given(
    st.integers(0, 10_000),
    st.sampled_from([2, 3, 5, 40]),
    st.sampled_from([1e-6, 1e-3, 1, 30]),
    st.sampled_from(["linear", "rbf"]),
)
def test_tiny_tables_and_prices_reach_the_optimum(seed, n_rows, C, kernel):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(5, 9, (n_rows, 2)) * 1.0, np.append([0, 1], rng.random(n_rows - 2) < 0.2)
    options = {"kernel": kernel, "C": C, "gamma": 0.2, "tol": 1e-6}
    with warnings.catch_warnings(action="error"):
        ours, theirs = plain(**options).fit(X, y), SVC(**options).fit(X, y)
    expected = objective(theirs, theirs.support_vectors_, theirs.dual_coef_[0])
    assert ours.dual_objective_[0] == pytest.approx(expected, rel=1e-4)


def test_rows_are_shrunk_and_all_are_checked_at_the_end():
    *working, _ = sortal.trace(plain(), *rows(1200)).splitlines()
    assert not all(line.endswith("1,200 rows") for line in working[1:])
    assert working[-1].endswith("1,200 rows")


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_sparse_rows_reach_the_same_optimum(kernel):
    X = sparse.random_array((800, 60), density=0.08, rng=0, format="csr")
    y = X @ np.arange(-30, 30) > 0
    ours = plain(kernel=kernel).fit(X, y)
    assert sparse.issparse(ours.support_vectors_)
    assert_same_optimum(ours, SVC(kernel=kernel).fit(X.toarray(), y))


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
def test_wide_rows_reach_the_same_optimum(kernel):
    X = np.random.default_rng(0).normal(0.1, size=(80, 250))
    y, options = X[:, :20].sum(axis=1) > 2, {"kernel": kernel, "coef0": 0.5}
    assert_same_optimum(plain(**options).fit(X, y), SVC(**options).fit(X, y))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_many_classes_vote_as_in_libsvm(kernel):
    X, y = rows(400, n_classes=4)
    ours = plain(kernel=kernel, tol=1e-6, n_jobs=2).fit(X, y)
    theirs = SVC(kernel=kernel, tol=1e-6, decision_function_shape="ovo").fit(X, y)
    scores = theirs.decision_function(X)
    np.testing.assert_allclose(
        ours.model_.scores(encode(ours.model_.schema, X)), -scores, atol=2e-3
    )
    first, second = np.triu_indices(4, 1)
    votes = np.eye(4)[np.where(scores > 0, first, second)].sum(axis=1)
    assert (votes[np.arange(400), ours.predict(X)] == votes.max(axis=1)).all()


@pytest.mark.parametrize("n_rows", [100, 900])
@pytest.mark.parametrize("name", ["rbf", "linear"])
def test_a_warm_start_forgets_the_held_out_rows(name, n_rows):
    X, y = rows(n_rows)
    common = {"tol": 1e-6, "max_iter": 10**8, "shrinking": True}
    if name == "rbf":
        solver = SMO(Kernel(name, 0.1), Points(X, None), 2.0 * y - 1, cache_bytes=1e7, **common)
    else:
        solver = CoordinateDescent(Points(X, None), 2.0 * y - 1, seed=0, **common)
    kept = np.arange(n_rows) % 4 > 0
    found = solver.solve(kept * 1.0, solver.solve(np.ones(n_rows)))
    theirs = SVC(kernel=name, gamma=0.1, tol=1e-6).fit(X[kept], y[kept])
    np.testing.assert_allclose(found.sums + found.bias, theirs.decision_function(X), atol=2e-3)


@pytest.mark.parametrize("scale", [False, True])
def test_the_worked_margin(scale):
    clf = SVMClassifier(kernel="linear", C=1e6, scale=scale, tol=1e-9).fit([[0, 0], [2, 0]], [0, 1])
    np.testing.assert_allclose(clf.coef_, [[1, 0]], atol=1e-6)
    np.testing.assert_allclose([*clf.intercept_, *clf.margin_], [-1, 2], atol=1e-6)
    np.testing.assert_allclose(clf.dual_coef_, [[-0.5, 0.5]], atol=1e-6)
    text = sortal.describe(clf)
    assert "1 over 0       2" in text
    assert "0.5  x0 = 2, x1 = 0" in text


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_far_unscaled_rows_get_the_same_boundary(kernel):
    X, y = rows(200)
    near, far = (plain(kernel=kernel, gamma=0.1).fit(Z, y).predict_proba(Z) for Z in (X, X + 1e5))
    np.testing.assert_allclose(near, far, atol=5e-3)


def test_noise_on_a_large_scale_does_not_stall_the_linear_kernel():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = np.column_stack([y + rng.normal(0, 0.1, 200), rng.normal(50_000, 20_000, 200)])
    with warnings.catch_warnings(action="error"):
        assert SVMClassifier(kernel="linear").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_it_says_when_it_has_not_converged(kernel):
    with pytest.warns(sortal.SortalWarning, match="svm did not converge"):
        SVMClassifier(kernel=kernel, max_iter=5).fit(*rows(900))


def test_held_out_probabilities_are_less_sure_and_better():
    X, y = rows(1300, n_classes=3)
    fitted = (SVMClassifier(C=100, probability=p).fit(X[:300], y[:300]) for p in (True, False))
    crossed, direct = (log_loss(y[300:], clf.predict_proba(X[300:])) for clf in fitted)
    assert crossed < 0.8 * direct


def test_a_class_weight_survives_calibration():
    X, y = rows(300)
    shares = [SVMClassifier(class_weight={1: w}).fit(X, y).predict(X).mean() for w in (0.1, 10)]
    assert shares[0] + 0.2 < shares[1]


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=6))
def test_coupling_recovers_consistent_odds(sizes):
    shares = np.array(sizes) / sum(sizes)
    first, second = np.triu_indices(len(shares), 1)
    second_wins = shares[second] / (shares[first] + shares[second])
    np.testing.assert_allclose(coupled(second_wins[None], len(shares))[0], shares, atol=1e-9)


def test_narrow_wins_still_win_the_vote():
    second_wins = np.array([[0.49, 0.49, 0.001]])
    shares = coupled(second_wins, 3)
    assert (shares.argmax(), led_by_votes(shares, second_wins).argmax()) == (1, 0)


def test_a_small_cache_gives_the_same_products():
    X, rng = rows(50)[0], np.random.default_rng(0)
    cache = KernelCache(Gram(Kernel("rbf", 0.2), Points(X, None)), n_bytes=7 * 50 * 8)
    matrix = pairwise_kernels(X, metric="rbf", gamma=0.2)
    for _ in range(40):
        vector = rng.normal(size=50) * (rng.random(50) < rng.random() / 3)
        np.testing.assert_allclose(cache.times(vector), matrix @ vector, atol=1e-12)


def test_near_rows_far_from_the_rest_keep_their_distance():
    points = Points(np.array([[0.0], [1.7e9], [1.7e9 + 1]]), None)
    assert Gram(Kernel("rbf", 1.0), points).rows(points)[1, 2] == pytest.approx(np.exp(-1))


def test_support_vectors_are_shown_in_the_users_terms():
    X = pd.DataFrame({"job": ["clerk", None], "pay": [31_000, 52_000]})
    clf = SVMClassifier().fit(X, ["no", "yes"])
    assert "job = clerk, pay = 31000" in sortal.describe(clf)
    assert "job = ?, pay = 52000" in sortal.describe(clf)
    assert not hasattr(clf, "coef_")


def test_limits_are_refused_with_a_remedy():
    with warnings.catch_warnings(action="ignore"), pytest.raises(sortal.SortalError, match="1,001"):
        SVMClassifier().fit(np.arange(2002)[:, None], np.arange(2002) // 2)
    with pytest.raises(sortal.SortalError, match="Lower degree"):
        SVMClassifier(kernel="poly", degree=100, gamma=100).fit(*rows(20))


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("indices", lambda a: a + 60),
        ("indptr", lambda a: a[::-1]),
        ("counts", lambda a: a + 1),
        ("coefficients", lambda a: a[:, 1:]),
        ("dense", lambda a: np.zeros((70, a.shape[1]))),
    ],
)
def test_damaged_support_vectors_are_refused(field, change):
    X = sparse.random_array((30, 60), density=0.05, rng=0, format="csr")
    model = SVMClassifier().fit(X, np.arange(30) % 2).model_
    model.check()
    vectors = replace(model.vectors, **{field: change(getattr(model.vectors, field))})
    with pytest.raises(InvalidModelError):
        replace(model, vectors=vectors).check()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")
def test_the_linear_kernel_on_r8(shared):
    train, test = (
        sortal.read(shared / f"data/text/r8-{part}.tsv.gz", target=1) for part in ("train", "test")
    )
    assert SVMClassifier(kernel="linear").fit(*train).score(*test) >= 0.96
