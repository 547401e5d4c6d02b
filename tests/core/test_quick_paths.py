"""The quick ways to predict give what the general ones do."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sortal
from sortal.data.encoding import encode
from sortal.data.row import encode_row
from sortal.data.schema import UNSEEN, Column, Kind, Schema
from sortal.data.table import Table
from sortal.models.condition import Condition
from sortal.models.matching import premises_of, summed
from sortal.models.tree import leaf_shares

LEVELS = ("1", "True", "a", "A", "gone")
ANYTHING = [
    *(None, math.nan, np.float32("nan"), pd.NA, pd.NaT, "", " ", math.inf, 10**400, Decimal(2)),
    *(1, 1.0, -0.0, 2**53 + 1, np.float32(0.1), np.int64(1), True, "1", "1.0", "a", "A", " a"),
    *("gone", "new", "2024-02-29", dt.date(1969, 7, 20), dt.datetime(2024, 2, 29, 1, 2, 3, 456)),
    *(pd.Timestamp("1960-01-01 00:00:00.000001999"), pd.Timestamp("2024-01-01", tz="Asia/Tokyo")),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", sorted(set(Kind) - {Kind.WORD}))
def test_one_row_is_encoded_as_many_are(kind):
    levelled = kind in (Kind.NOMINAL, Kind.ORDINAL)
    schema = Schema((Column("x", kind, LEVELS, (4,)) if levelled else Column("x", kind),))
    quick = [(value, encode_row(schema, [value])) for value in ANYTHING]
    quick = [(value, table) for value, table in quick if table is not None]
    assert len(quick) >= 5 or kind is Kind.TEXT
    for value, table in quick:
        slow = encode(schema, np.fromiter([value], dtype=object)[None])
        assert np.array_equal(table.dense, slow.dense, equal_nan=True), value


BOUND = st.none() | st.integers(-1, 5).map(float)
CONDITION = st.builds(Condition, st.sampled_from([0, 2]), BOUND, BOUND, gap=st.booleans()) | (
    st.builds(
        Condition,
        st.just(1),
        levels=st.sets(st.integers(0, 4)).map(sorted).map(tuple),
        gap=st.booleans(),
    )
)


@given(
    st.lists(st.lists(CONDITION, max_size=5), max_size=6),
    st.sampled_from([0, 1, 7, 65, 513, 1100]),
    st.booleans(),
)
def test_compiled_rules_match_the_rows_that_their_conditions_hold_for(rules, n_rows, first):
    random = np.random.default_rng(n_rows)
    values = random.choice([np.nan, UNSEEN, 0, 1, 2, 3, 4], (3, n_rows))
    schema = Schema((Column("x"), Column("c", Kind.NOMINAL, LEVELS), Column("s")))
    table = Table.of(schema, values[:2], sparse.csr_array(values[2:].T))
    ballots = random.random((len(rules) + 1, 3))
    expected, is_matched = np.zeros((n_rows, 3)), np.zeros(n_rows, bool)
    for rule, ballot in zip(rules, ballots, strict=False):
        holds = np.all([np.ones(n_rows, bool), *(c.holds(table) for c in rule)], axis=0)
        expected[holds & ~(first & is_matched)] += ballot
        is_matched |= holds
    expected[~is_matched] = ballots[-1]
    found = summed(premises_of(rules), ballots, table, first=first, scaled=False)
    assert np.array_equal(found, expected)


def test_a_long_array_is_answered_in_pieces_as_it_is_whole():
    X = np.random.default_rng(0).normal(size=(70_000, 2))
    clf = sortal.learner("c45").fit(X[:300], X[:300].sum(axis=1) > 0)
    assert np.array_equal(clf.predict_proba(X), clf.predict_proba(pd.DataFrame(X)))
    assert np.array_equal(clf.predict(X), clf.predict(pd.DataFrame(X)))
    X[69_999, 1] = np.inf
    with pytest.raises(sortal.SortalError, match="Row 70000 of column 'x1'"):
        clf.predict(X)


def test_one_row_must_have_names():
    clf = sortal.learner("majority").fit([[1], [2]], ["a", "b"])
    with pytest.raises(sortal.SortalError, match="dict of values by column name"):
        clf.predict_one([1])


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@pytest.mark.parametrize("spec", ["id3", "cart(prune=False)"])
@pytest.mark.parametrize("n_levels", [2, 5, 63, 64, 90])
def test_the_quick_descent_by_levels_ends_where_the_walk_does(spec, n_levels):
    random = np.random.default_rng(n_levels)
    X = pd.DataFrame(random.integers(0, [n_levels, 4, 2], (3000, 3))).astype(str)
    y = (X[0].astype(int) + X[1].astype(int)) % 2
    tree = sortal.learner(spec).fit(X[:700], y[:700]).model_.core
    table = encode(tree.schema, X.mask(random.random(X.shape) < 0.1).replace("3", "new"))
    rows = np.arange(len(table))
    batches = leaf_shares(tree.nodes, tree.tests, table.cells, tree.blend, rows)
    shares = sparse.vstack([matrix for _, matrix in batches])
    np.testing.assert_allclose(tree.predict_proba(table), shares @ tree.probabilities)
