import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sortal
from sortal.data.encoding import training_table
from sortal.ensembles import RandomForestClassifier
from sortal.ensembles.bags import Urn, member_seeds
from sortal.trees.binned.bins import binned
from sortal.trees.binned.growth import grow_random
from sortal.trees.binned.state import Limits

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


def tree_of(table, max_depth=99, n_terms=1, min_leaf=0.0):
    """One tree on all rows and columns, which leaves nothing to chance."""
    limits = Limits(len(table.schema.columns), n_terms, max_depth, min_leaf, 0.0)
    bins = binned(table, 511, for_sums=n_terms > 1)
    (tree,) = grow_random(table, bins, limits, [table.weights], [0])
    tree.check()
    return tree


def gini_fall(y, weights, left):
    def impurity(rows):
        counts = np.bincount(y[rows], weights[rows])
        return counts.sum() - (counts**2).sum() / counts.sum()

    return impurity(left | ~left) - impurity(left) - impurity(~left)


def every_split(column):
    gaps, known = column.isna().to_numpy(), sorted(column.dropna().unique())
    if column.dtype.kind == "f":
        sides = [known[:n] for n in range(len(known) + 1)]
    else:
        sides = [s for n in range(len(known) + 1) for s in itertools.combinations(known, n)]
    for side in sides:
        yield column.isin(side).to_numpy()
        yield column.isin(side).to_numpy() | gaps


@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([0.0, 5.0]))
def test_the_root_split_is_that_of_brute_force(seed, n_classes, min_leaf):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(-3, 4, (40, 2)) / 2, columns=["a", "b"])
    if n_classes == 2 and not min_leaf:  # only then is the search among subsets exact
        X["c"] = rng.choice(list("pqrst"), 40)
    X = X.mask(rng.random(X.shape) < 0.2)
    y, weights = rng.permutation(np.arange(40) % n_classes), rng.uniform(0.1, 2, 40)
    splits = [left for name in X for left in every_split(X[name])]
    allowed = [s for s in splits if min(weights[s].sum(), weights[~s].sum()) > min_leaf]
    table = training_table(X, y, weights)
    tree = tree_of(table, max_depth=1, min_leaf=min_leaf)
    best = max(gini_fall(y, weights, left) for left in allowed)
    assert tree.scores[0, 0] == pytest.approx(best)
    left = (tree.predict_proba(table) == tree.probabilities[1]).all(axis=1)
    assert gini_fall(y, weights, left) == pytest.approx(best)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_training_rows_reach_the_leaves_that_counted_them(seed, n_terms):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(700, 3)) * [1, 1e6, 1e-6], columns=["a", "b", "c"])
    X["level"] = rng.choice([f"v{n}" for n in range(70)], 700)
    X["size"] = pd.Categorical.from_codes(rng.integers(0, 3, 700), list("SML"), ordered=True)
    table = training_table(X.mask(rng.random(X.shape) < 0.1), rng.integers(0, 3, 700))
    tree = tree_of(table, max_depth=6, n_terms=n_terms)
    leaves = tree.n_children == 0
    expected = (tree.counts * tree.probabilities)[leaves].sum()
    assert tree.predict_proba(table)[np.arange(700), table.labels].sum() == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_sparse_columns_give_the_tree_of_dense_ones(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 3, (120, 6)) * (rng.random((120, 6)) < [0.02, 0.1, 0.3, 0.5, 0.9, 0])
    X = np.where(rng.random(X.shape) < 0.03, np.nan, X)
    y, weights = rng.integers(0, 3, 120), rng.integers(1, 4, 120)
    dense, stored = (training_table(Z, y, weights) for Z in (X, sparse.csr_array(X)))
    assert tree_of(stored).describe() == tree_of(dense).describe()
    np.testing.assert_array_equal(*(tree_of(dense).predict_proba(t) for t in (dense, stored)))


@given(st.integers(0, 10**6))
def test_a_tree_does_not_depend_on_those_grown_before_it(seed):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((300, 200), density=0.03, rng=rng).ceil() * rng.integers(1, 4, 200)
    y, bags = rng.integers(0, 4, 300), rng.integers(0, 3, (3, 300)).astype(float)
    stored, dense = (training_table(Z, y) for Z in (X.tocsr(), X.toarray()))
    limits = Limits(5, 1, 99, 0.0, 0.0)
    last = grow_random(stored, binned(stored, 511), limits, bags, [1, 2, 3])[-1]
    (alone,) = grow_random(dense, binned(dense, 511), limits, bags[-1:], [3])
    assert last.describe() == alone.describe()
    np.testing.assert_array_equal(last.counts, alone.counts)


@given(st.integers(0, 10**6), st.sampled_from([1, 50, 2100]), st.sampled_from([3, 511]))
def test_each_value_lies_in_its_bin(seed, n_rows, max_bins):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n_rows, 20)) * rng.integers(0, 30, 20)).round()
    X[rng.random(X.shape) < rng.choice([0, 0.3, 1], 20)] = np.nan
    bins = binned(training_table(X, np.arange(n_rows) % 2), max_bins)
    for values, codes, first, end in zip(X.T, bins.codes, bins.first, bins.first[1:], strict=False):
        np.testing.assert_array_equal(codes == 0, np.isnan(values))
        parts = [values[codes == code] for code in range(1, end - first)]
        assert [part.min() for part in parts] == bins.lows[first + 1 : end].tolist()
        assert [part.max() for part in parts] == bins.highs[first + 1 : end].tolist()
        assert (bins.highs[first + 1 : end - 1] < bins.lows[first + 2 : end]).all()
        n_distinct = len(np.unique(values[codes > 0]))
        assert len(parts) == n_distinct if n_distinct <= max_bins else len(parts) <= max_bins


@given(
    st.integers(0, 10**6),
    st.sampled_from(["soft", "hard"]),
    st.sampled_from(
        ["random_forest({})", "bagging(cart(max_surrogates=0), {})", "bagging(id3, {})"]
    ),
)
def test_rows_that_go_down_together_get_each_trees_own_answers(seed, voting, spec):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=200), "flag": rng.choice([1.0, np.nan], 200)})
    X["level"] = rng.choice([f"v{n}" for n in range(70)], 200)
    X["size"] = pd.Categorical.from_codes(rng.integers(0, 3, 200), list("SMLX"), ordered=True)
    X.loc[150::3, "size"] = "X"
    X, y = X.mask(rng.random(X.shape) < 0.1), (X.x > 0) + rng.integers(0, 2, 200)
    whole = sortal.learner(spec.format(f"n_estimators=4, voting={voting}")).fit(X[:150], y[:150])
    each = np.array([tree.predict_proba(X) for tree in whole.estimators_])
    ballots = each if voting == "soft" else np.eye(3)[each.argmax(axis=2)]
    np.testing.assert_allclose(whole.predict_proba(X), ballots.mean(axis=0))


def test_bins_keep_a_rare_tail_apart():
    x = np.arange(100_000.0)[:, None]
    tree = tree_of(training_table(x, x[:, 0] >= 99_950), max_depth=1)
    assert abs(tree.keys[0] - 99_950) < 10


def test_a_gap_goes_where_it_was_learned_and_an_unseen_level_does_not():
    X = pd.DataFrame({"c": ["a"] * 30 + ["b"] * 10 + [None] * 5})
    forest = RandomForestClassifier(20).fit(X, ["no"] * 30 + ["yes"] * 15)
    assert forest.predict(pd.DataFrame({"c": [None, "z"]})).tolist() == ["yes", "no"]
    assert "c = b or missing: yes" in sortal.describe(forest.estimators_[0])


def test_out_of_bag_error_is_that_of_the_trees_that_missed_each_row():
    X, y = sortal.read("example:loans")
    forest, table = RandomForestClassifier(7).fit(X, y), training_table(X, y)
    votes = np.zeros((len(y), 2))
    for seed, tree in zip(member_seeds(0, 7), forest.estimators_, strict=True):
        votes += tree.predict_proba(X) * (Urn(table).bootstrap(seed) == 0)[:, None]
    voted = votes.any(axis=1)
    assert forest.oob_score_ == pytest.approx(np.mean((votes.argmax(1) == table.labels)[voted]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_permutation_importance_ignores_noise_that_impurity_credits(form):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 2, 600), rng.normal(size=(600, 2))])
    y = (X[:, 0] > 0) ^ (rng.random(600) < 0.2)
    by_impurity, by_shuffling = (
        RandomForestClassifier(30, importance=kind).fit(form(X), y).feature_importances_
        for kind in ("impurity", "permutation")
    )
    assert by_impurity[0] < 0.5
    assert by_shuffling[0] > 0.9


def test_sums_follow_an_oblique_border_and_survive_saving(tmp_path):
    X = np.random.default_rng(0).normal(size=(3000, 4)) * [1, 1000, 1, 0.001]
    y = X @ [1, 0.001, -1, 1000] > 0
    plain, summed = (RandomForestClassifier(n_combined=n).fit(X[:300], y[:300]) for n in (1, 3))
    assert summed.score(X, y) > plain.score(X, y) + 0.02
    sortal.save(summed, tmp_path / "m")
    np.testing.assert_array_equal(sortal.load(tmp_path / "m").predict(X), summed.predict(X))
    assert " * x" in sortal.describe(summed.estimators_[0])


def test_identifiers_do_not_swamp_the_signal():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 4))).add_prefix("x")
    y = X.x0 + X.x1 * X.x2 + rng.normal(size=3000) / 2 > 0
    noisy = X.assign(id=[f"r{n}" for n in range(3000)], zip=[f"z{n % 300}" for n in range(3000)])
    clean, swamped = (
        RandomForestClassifier(50).fit(Z[:1500], y[:1500]).score(Z[1500:], y[1500:])
        for Z in (X, noisy)
    )
    assert swamped > clean - 0.025


@pytest.mark.parametrize("name", ["random_forest", "compact"])
def test_texts_without_words_get_the_commonest_class(name):
    X = pd.DataFrame({"t": ["!" * n + " ? , . ;" * 8 for n in range(60)]})
    assert set(sortal.learner(name).fit(X, [0, 1, 1] * 20).predict(X)) == {1}


def test_threads_change_nothing():
    X, y = sortal.read("example:loans")
    one, two = (RandomForestClassifier(12, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.oob_score_ == two.oob_score_
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))
