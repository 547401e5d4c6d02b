import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

from sortal import SortalError
from sortal.data.encoding import encode, training_table
from sortal.data.schema import Kind
from sortal.data.text import TEXT_COLUMNS
from sortal.prepare import layout, scaling
from sortal.prepare.binning import Bins
from sortal.prepare.clipping import Clip
from sortal.prepare.coding import OneHot, Recast
from sortal.prepare.imputing import Impute
from sortal.prepare.layout import densified
from sortal.prepare.scaling import fit_scaling
from sortal.prepare.selection import Select
from sortal.prepare.words import Words
from tests.prepare.tables import mixed

NUMERIC_STEPS = {
    "mean": Impute.fit,
    "median": lambda table: Impute.fit(table, "median"),
    "clip": lambda table: Clip.fit(table, 0.5),
    "bins": lambda table: Bins.fit(table, "frequency", 3),
    "select": lambda table: Select(table.schema, (0, 2)),
    **{method: lambda table, m=method: fit_scaling(table, m) for method in scaling.METHODS},
}
STEPS = {
    **NUMERIC_STEPS,
    "one_hot": OneHot.fit,
    "tfidf": lambda table: Words.fit(table, "tfidf"),
    "recast": lambda table: Recast.fit(table, {Kind.ORDINAL: Kind.NUMERIC}),
}


def table_of(X, weights=None):
    return training_table(X, np.zeros(np.shape(X)[0], int), weights)


def cells(table):
    return densified(table).dense.T


def texts(**columns):
    frame = pd.DataFrame(columns)
    frame.attrs[TEXT_COLUMNS] = [name for name in columns if name != "x"]
    return frame


@pytest.mark.parametrize("name", STEPS)
@given(seed=st.integers(0, 1000))
def test_a_weight_counts_cases(name, seed):
    table = training_table(*mixed(20, seed))
    weights = np.random.default_rng(seed).integers(0, 4, 20)
    weighted = STEPS[name](table.reweighted(weights).training_rows())
    repeated = STEPS[name](table.take(np.arange(20).repeat(weights)))
    weighted.check()
    np.testing.assert_allclose(
        cells(weighted.apply(table)), cells(repeated.apply(table)), atol=1e-9
    )


@pytest.mark.parametrize("name", NUMERIC_STEPS)
@pytest.mark.parametrize("trained_on", [np.array, sparse.csr_array])
def test_values_do_not_depend_on_whether_new_rows_are_sparse(name, trained_on):
    X = np.random.default_rng(0).choice([0, 0, 1, 2.5, -3, 40, np.nan], (30, 3)) + np.array(
        [0, 9, 0]
    )
    step = STEPS[name](table_of(trained_on(X)))
    found = step.apply(table_of(sparse.csr_array(X)))
    np.testing.assert_allclose(cells(found), cells(step.apply(table_of(X))))
    assert trained_on is np.array or found.n_dense == 0


@pytest.mark.parametrize("name", NUMERIC_STEPS)
@given(st.lists(st.floats(allow_infinity=False), min_size=6, max_size=6))
def test_no_step_makes_an_infinity(name, values):
    X = np.array(values)[:, None].repeat(3, axis=1)
    step = STEPS[name](table_of(X[:4]))
    step.check()
    assert not np.isinf(cells(step.apply(table_of(X)))).any()


@pytest.mark.parametrize(
    ("method", "peer"),
    [("range", MinMaxScaler()), ("zscore", StandardScaler()), ("unit_length", Normalizer())],
)
def test_scaling_equals_scikit_learns(method, peer):
    X = np.random.default_rng(0).normal([0, 1e4, 7], [1, 50, 0], (20, 3))
    found = fit_scaling(table_of(X[:15]), method).apply(table_of(X))
    np.testing.assert_allclose(cells(found), peer.fit(X[:15]).transform(X))


@pytest.mark.parametrize("method", ["range", "zscore"])
def test_scaling_keeps_adjacent_floats_apart(method):
    table = table_of(np.array([[1.0000000000000002], [1.0000000000000004]] * 20))
    assert np.ptp(cells(fit_scaling(table, method).apply(table))) >= 1


def test_clipping_is_at_tukeys_fences_unless_the_quartiles_are_equal():
    table = table_of(np.array([[1, 2, 3, 4, 5, 6, 7, 900], [0, 0, 0, 0, 0, 0, 0, 900]]).T)
    assert cells(Clip.fit(table).apply(table))[-1].tolist() == [6 + 3 * 4, 900]


def test_gaps_and_levels_outside_the_fold_are_filled_from_the_fold():
    X = pd.DataFrame({"x": [1, 2, 9, None, 50], "c": ["b", "b", "a", None, "c"]})
    table = table_of(X)
    fold = table.take(np.arange(4))
    assert cells(Impute.fit(fold).apply(table))[3:].tolist() == [[4, 1], [50, 1]]
    assert cells(Impute.fit(fold, "median").apply(table))[3, 0] == 2


def test_one_hot_has_no_column_for_a_level_outside_the_fold():
    table = table_of(pd.DataFrame({"c": ["c", "a", None, "b"], "x": [1, 2, 3, 4]}))
    coded = OneHot.fit(table.take(np.arange(3))).apply(table)
    assert coded.schema.names == ("x", "[c = a]", "[c = c]")
    assert cells(coded).tolist() == [[1, 0, 1], [2, 1, 0], [3, 0, 0], [4, 0, 0]]


def test_many_levels_are_coded_sparsely():
    table = table_of(pd.DataFrame({"id": [f"r{n}" for n in range(500)]}))
    assert OneHot.fit(table).apply(table).block.nnz == 500


@pytest.mark.parametrize(("weighting", "first"), [("counts", 2), ("presence", 1)])
def test_words_come_from_training_rows_alone(weighting, first):
    table = table_of(texts(a=["Go go on", None, "stop go"], x=[1, 2, 3], b=["go", "", "on"]))
    made = Words.fit(table.take(np.arange(2)), weighting).apply(table)
    assert [c.title for c in made.schema.columns] == ["x", 'a["go"]', 'a["on"]', 'b["go"]']
    assert cells(made).tolist() == [[1, first, 1, 1], [2, 0, 0, 0], [3, 1, 0, 0]]
    assert made.n_dense == 1


def test_tfidf_equals_scikit_learns():
    old, new = ["a b b", "b c", "b c", "d"], ["a a c zebra", "zebra", "b d"]
    words = Words.fit(table_of(texts(t=old)), "tfidf")
    wanted = TfidfVectorizer(token_pattern=r"\w+").fit(old).transform(new).toarray()
    np.testing.assert_allclose(cells(words.apply(encode(words.schema, texts(t=new)))), wanted)


def test_too_many_cells_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(layout, "MAX_DENSIFIED_CELLS", 99)
    with pytest.raises(SortalError, match="10 rows by 10 sparse columns"):
        densified(table_of(sparse.eye_array(10)))
