"""The search, the fit and the rounding of `compact`, each against brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax

from sortal.data.encoding import training_table
from sortal.distill.compact.fitting import RIDGE, Fit, Rule
from sortal.distill.compact.grid import Grid, passes
from sortal.distill.compact.grid import Test as MaskTest
from sortal.distill.compact.search import Search
from sortal.distill.compact.teacher import Teacher
from sortal.distill.compact.thresholds import round_threshold
from sortal.ensembles import RandomForestClassifier


def small_table(seed, n_rows=80):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "whole": rng.integers(0, 6, n_rows),
            "gappy": np.where(rng.random(n_rows) < 0.2, np.nan, rng.integers(0, 5, n_rows)),
            "level": pd.Series(rng.choice(list("pqrs"), n_rows)).mask(rng.random(n_rows) < 0.1),
            "rank": pd.Categorical.from_codes(
                rng.integers(0, 4, n_rows), list("SMLX"), ordered=True
            ),
        }
    )
    return training_table(X, rng.integers(0, 2, n_rows), None), rng


def cuts(grid, column):
    """Every test on an ordered column, with its price."""
    first, gap = grid.starts[column], int(np.diff(grid.starts)[column]) - 2
    every = 2**gap - 1
    for mask in every, 1 << gap:
        yield MaskTest(column, mask, grid.prices[first + gap])
    for place, above, gaps in product(range(gap - 1), (0, every), (0, 1)):
        price = grid.prices[first + place] + gaps * grid.gap_price
        yield MaskTest(column, (2 ** (place + 1) - 1) ^ above | gaps << gap, price)


@given(st.integers(0, 999), st.sampled_from([1, -1]))
def test_no_single_change_betters_a_revised_rule(seed, sign):
    table, rng = small_table(seed)
    grid, slopes, curvatures = Grid(table), 3 * rng.normal(size=80), rng.random(80)
    search = Search(grid, grid.bins(table.dense), 3, RIDGE)
    cells = np.arange(80, dtype=np.uint32)
    search.aim(cells, np.zeros(80), curvatures, np.ones(80), slopes, base_moves=False)

    def gain(tests):
        rows = passes(tests, search.bins)
        slope = max(sign * slopes[rows].sum(), 0)
        return slope**2 / (curvatures[rows].sum() + RIDGE) / 2 - sum(test.price for test in tests)

    found = search.climb((search.openings(1)[0][1],), sign, revising=True)
    tests = found.tests
    rests = [tests[:i] + tests[i + 1 :] for i in range(len(tests))] + [tests] * (len(tests) < 3)
    rivals = [
        (*rest, test) for rest in rests for column in (0, 1, 3) for test in cuts(grid, column)
    ]
    assert max(map(gain, rivals + [rest for rest in rests if rest])) <= gain(tests) + 1e-3
    assert (found.cover == passes(tests, search.bins)).all()
    weight = slopes[found.cover].sum() / (curvatures[found.cover].sum() + RIDGE)
    assert found.weight == pytest.approx(weight, abs=1e-4)


@given(st.integers(0, 999))
def test_a_test_and_its_condition_take_the_same_rows(seed):
    table, rng = small_table(seed, n_rows=25)
    grid = Grid(table)
    n_bins = int(np.diff(grid.starts)[2]) - 1
    levels = MaskTest(2, int(rng.integers(1, 2**n_bins)), 0)
    for test in levels, *cuts(grid, 0), *cuts(grid, 1), *cuts(grid, 3):
        assert (grid.condition(test).holds(table) == passes((test,), grid.bins(table.dense))).all()


def test_the_best_set_of_levels_is_found():
    X = pd.DataFrame({"level": list("pqrst") * 20})
    table = training_table(X, np.arange(100) % 2, None)
    grid, slopes = Grid(table), np.tile([2.0, -1, 0.1, 1.8, -3], 20)
    search, ones = Search(grid, grid.bins(table.dense), 1, RIDGE), np.ones(100)
    search.aim(np.zeros(100, np.uint32), np.zeros(1), np.ones(1), ones, slopes, base_moves=False)
    best = {sign: grid.condition(test).levels for sign, test in search.openings(2)}
    assert best == {1: (0, 3), -1: (4,)}


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_fit_is_the_least_penalised_log_loss(n_classes):
    rng = np.random.default_rng(n_classes)
    targets = np.ascontiguousarray(3 * rng.dirichlet(np.ones(n_classes) / 3, 300).T)
    rules = [Rule(int(rng.integers(n_classes)), (), rng.random(300) < 0.4) for _ in range(5)]
    rules.append(Rule(1, (), targets[1] + 3 * rng.normal(size=300) > 2))

    def least(rules):
        def loss(weights):
            scores = np.repeat(weights[:n_classes, None], 300, axis=1)
            for rule, weight in zip(rules, weights[n_classes:], strict=True):
                scores[rule.label] += weight * rule.cover
            penalty = RIDGE / 2 * (weights[n_classes:] ** 2).sum()
            return penalty - (targets * log_softmax(scores, axis=0)).sum()

        return minimize(loss, np.zeros(n_classes + len(rules))).fun

    fit = Fit(targets)
    for rule in rules:
        foreseen, weights = fit.trial(rule)
        fit = fit.changed(len(fit.rules), rule, weights, refit=True)
    assert fit.objective == pytest.approx(least(rules), abs=0.03)
    gain = least(rules[:-1]) - least(rules)
    assert gain > 3
    assert (foreseen, fit.worths()[-1]) == pytest.approx((gain, gain), rel=0.1)
    shorter = fit.changed(2, None, np.delete(fit.weights, n_classes + 2), refit=True)
    assert shorter.objective == pytest.approx(least(rules[:2] + rules[3:]), abs=0.03)


@given(st.integers(0, 999))
def test_rows_share_a_cell_just_when_they_match_the_same_rules(seed):
    rng = np.random.default_rng(seed)
    fit = Fit(rng.random((3, 60)))
    for _ in range(15):
        n_rules, rule = (
            len(fit.rules),
            Rule(int(rng.integers(3)), (), rng.random(60) < rng.random()),
        )
        index = int(rng.integers(n_rules + 1)) if rng.random() < 0.6 else n_rules
        rule = None if index < n_rules and rng.random() < 0.5 else rule
        weights = rng.normal(size=3 + n_rules + (index == n_rules) - (rule is None))
        fit = fit.changed(index, rule, weights, refit=False)
        matches = [bytes(each.cover[row].item() for each in fit.rules) for row in range(60)]
        assert fit.cells.tolist() == pd.factorize(np.array(matches, object))[0].tolist()
        scores = np.repeat(weights[:3, None], 60, axis=1)
        for each, weight in zip(fit.rules, weights[3:], strict=True):
            scores[each.label] += weight * each.cover
        assert np.allclose(np.log(fit.probabilities[:, fit.cells]), log_softmax(scores, axis=0))


def test_equal_points_count_as_the_first_class_whatever_a_point_is_worth():
    fit = Fit(np.array([[3.0], [1.0]]))
    for index in range(2):
        fit = fit.changed(index, Rule(1, (), np.ones(1, bool)), np.zeros(3 + index), refit=False)
    for unit in np.linspace(0.1, 2, 40):
        # A quarter are wrong, and even odds have a Brier score of a half.
        assert fit.at(unit * np.array([0, 5, -2, -3])).risk() == pytest.approx(0.375)


def test_a_linear_model_teaches_only_where_it_keeps_up_with_the_forest():
    X = np.random.default_rng(0).normal(size=(200, 2))
    for y, is_linear in (X[:, 0] > X[:, 1], True), (X[:, 0] * X[:, 1] > 0, False):
        table = training_table(X, y, None)
        votes = RandomForestClassifier(30).learn(table).predict_proba(table) ** 2
        taught = Teacher(30, 0, seed=0).probabilities(table, table)
        assert np.allclose(taught, votes / votes.sum(axis=1, keepdims=True)) != is_linear


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [
        ([0, 0], [1, 1], 0),
        ([23, 24, 25], [26, 27], 25),
        ([3871.2, 3990.4], [4012.9, 4100], 4000),
        ([1.7, 1.8, 1.9], [3.0, 3.3], 2.5),
        ([-0.31, -0.302], [-0.297, -0.29], -0.3),
        ([1.0000000000000002], [1.0000000000000004], 1.0000000000000002),
        ([-1.7e308], [1.7e308], 0),
    ],
)
def test_the_roundest_threshold_is_taken(below, above, expected):
    losses = np.repeat([-5.0, 5.0], [len(below), len(above)])
    assert round_threshold(np.array(below + above, float), losses, 0.3) == expected


def test_a_digit_must_pay_for_itself():
    values = np.arange(100.0)
    assert round_threshold(values, np.where(values <= 48, -0.1, 0.1), 0.3) == 50
    assert round_threshold(values, np.where(values <= 48, -1.0, 1.0), 0.3) == 48


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=6, unique=True),
    st.booleans(),
)
def test_a_threshold_parts_any_numbers_that_it_should(numbers, is_date):
    values = np.sort(numbers)
    losses = np.where(np.arange(len(values)) < len(values) // 2, -99.0, 99.0)
    assert ((values <= round_threshold(values, losses, 0.3, is_date=is_date)) == (losses < 0)).all()
