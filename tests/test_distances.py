import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sortal.data.encoding import training_table
from sortal.distances import Metric, boxes, neighbour_votes, row_groups, search
from sortal.distances.products import Products
from sortal.distances.wide import WideBoxes, is_wide


def votes_by_brute_force(numbers, levels, y, k):
    spans = np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0)
    squares = np.nan_to_num(((numbers[:, None] - numbers) / spans) ** 2, nan=1).sum(axis=2)
    squares += (levels[:, None] != levels).sum(axis=2)
    # Copies of a row are the same point, gaps and all.
    rows = np.nan_to_num(np.column_stack([numbers, levels, y]), nan=-99)
    squares[(rows[:, None] == rows).all(axis=2)] = 0
    np.fill_diagonal(squares, np.inf)
    near = squares <= np.sort(squares, axis=1)[:, [k - 1]] + 1e-12
    return near @ np.eye(y.max() + 1)[y]


@given(seed=st.integers(0, 1000), k=st.integers(1, 6), as_sparse=st.booleans())
def test_votes_equal_brute_force_on_repeated_rows(seed, k, as_sparse):
    random, n = np.random.default_rng(seed), 120
    numbers = random.integers(-4, 9, (n, 3)) * (random.random((n, 3)) < [1, 0.6, 0.15]) * 1.0
    numbers[random.random(n) < 0.1, 1] = np.nan
    levels = random.integers(0, 4, (n, 0 if as_sparse else 2))
    y, w = random.integers(0, 3, n), random.integers(1, 3, n)
    frame = pd.concat([pd.DataFrame(numbers), pd.DataFrame(levels).astype("category")], axis=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "WIDTH", 6)
        patch.setattr(boxes, "CRATE", 3)
        patch.setattr(search, "_QUERIES_A_CALL", 50)
        table = training_table(sparse.csr_array(numbers) if as_sparse else frame, y, w)
        found = neighbour_votes(table, k)
    wanted = votes_by_brute_force(numbers.repeat(w, 0), levels.repeat(w, 0), y.repeat(w), k)
    np.testing.assert_equal(found.repeat(w, 0), wanted)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("origin", "step"), [(1.7e9, 1), (0, 1e-300), (-1.6e308, 4e306)])
def test_no_distance_cancels_or_overflows(form, origin, step):
    X = np.zeros((40, 16))
    X[:, 0] = origin + step * np.arange(40)
    votes = neighbour_votes(training_table(form(X), np.arange(40) % 2), 1)
    assert votes[1:-1].tolist() == [[2, 0], [0, 2]] * 19


@pytest.mark.parametrize("weight", [1e25, 0.1])
def test_vast_and_fractional_weights_are_counted_without_drift(weight):
    random = np.random.default_rng(0)
    weights = weight * random.integers(1, 2 if weight < 1 else 99, 300)
    votes = neighbour_votes(training_table(random.random((300, 2)), [0] * 300, weights), 3)
    assert votes[:, 0] == pytest.approx(3 if weight < 1 else weights)


def test_with_too_few_rows_all_the_others_vote():
    votes = neighbour_votes(training_table([[7], [7], [7]], [0, 0, 1]), 10)
    assert votes.tolist() == [[1, 1], [1, 1], [2, 0]]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_equal_rows_share_a_group(form):
    X = form(np.array([[1, np.nan], [0, 2], [1, np.nan], [-0.0, 2], [2, 0]]))
    table = training_table(X, [0, 0, 0, 1, 1])
    assert row_groups(table).tolist() == [0, 1, 0, 1, 2]
    assert row_groups(table, by_label=True).tolist() == [0, 1, 0, 2, 3]


def bounds_and_least_distances(X, queries):
    table, asked = (training_table(rows, [0] * len(rows)) for rows in (X, queries))
    metric = Metric.fit(table, scale=False)
    boxed, points = boxes.Boxes(metric, metric.points(table)), metric.points(asked)
    firsts = np.arange(0, len(X), boxed.width)
    return Products(boxed).bounds(points), np.minimum.reduceat(boxed.distances(points), firsts, 1)


@given(
    seed=st.integers(0, 1000),
    n_columns=st.integers(1, 40),
    origin=st.sampled_from([0, 1e9]),
    spread=st.sampled_from([1e-120, 1e-3, 1, 1e140]),
    far=st.sampled_from([1, 1e6]),
)
def test_a_bound_from_products_is_never_too_high(seed, n_columns, origin, spread, far):
    random = np.random.default_rng(seed)
    X = random.normal(size=(340, n_columns)) * np.where(random.random((340, 1)) < 0.005, far, 1)
    X = origin * spread + spread * X
    X[-1, 0], X[-2], X[-3] = np.nan, X[0], -1e300
    bounds, least = bounds_and_least_distances(X[:300], X[300:])
    assert (bounds <= least).all()


def test_a_bound_from_products_is_tight_in_spite_of_an_outlier():
    X = np.random.default_rng(0).normal(size=(340, 15))
    X[0] = 1e12
    bounds, least = bounds_and_least_distances(X[:300], X[300:])
    assert bounds == pytest.approx(least, rel=0.01)


@given(
    seed=st.integers(0, 1000),
    origin=st.sampled_from([0, 1e9]),
    far=st.sampled_from([1, 1e6, 1e200]),
)
def test_distances_by_one_product_lose_no_digits(seed, origin, far):
    random = np.random.default_rng(seed)
    X = origin + random.normal(size=(160, 100)) * np.where(random.random((160, 1)) < 0.01, far, 1)
    X[-1, 0], X[-2], X[-3] = np.nan, X[0], X[70] + 1e-6
    table, asked = (training_table(rows, [0] * len(rows)) for rows in (X[:150], X[150:]))
    metric = Metric.fit(table, scale=False)
    points, queries = metric.points(table), metric.points(asked)
    assert is_wide(metric, points)
    found, wanted = (kind(metric, points).distances(queries) for kind in (WideBoxes, boxes.Boxes))
    np.testing.assert_allclose(found, wanted, rtol=1e-11)


def test_votes_among_many_columns_equal_brute_force():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (90, 120)).astype(float).repeat(2, 0), random.integers(0, 3, 180)
    wanted = votes_by_brute_force(X, np.empty((180, 0)), y, 4)
    np.testing.assert_equal(neighbour_votes(training_table(X, y), 4), wanted)


@pytest.mark.parametrize("n_distinct", [1, 3, 10_000])
def test_boxes_of_one_column_do_not_overlap(n_distinct):
    X = np.random.default_rng(0).integers(0, n_distinct + 1, (1000, 1)) * 1.0
    X[::9] = np.nan
    table = training_table(X, [0] * 1000)
    order = boxes.near_order(Metric.fit(table).points(table))
    assert sorted(order) == list(range(1000))
    runs = np.split(X[order, 0], range(boxes.WIDTH, 1000, boxes.WIDTH))
    np.testing.assert_equal(np.concatenate([np.sort(run) for run in runs]), np.sort(X[:, 0]))
