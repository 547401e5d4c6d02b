from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

import sortal
from benchmarks import reference
from sortal.data.encoding import training_table
from sortal.distill import TrepanClassifier
from sortal.distill.states import Grid
from sortal.distill.trepan.m_of_n import Literals, MofN, Search
from sortal.distill.trepan.marginals import Constraint, Marginals
from sortal.models.condition import Condition
from sortal.prepare.counting import Counts
from sortal.rules import tree_rules
from tests.distill.concepts import learned, monk1, three_of_five
from tests.prepare.tables import mixed

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


def trepan(*source, **parameters):
    return TrepanClassifier(*source, validation_fraction=0, **parameters)


def random_table(seed, n_rows=60):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "number": np.where(rng.random(n_rows) < 0.2, np.nan, rng.integers(0, 5, n_rows)),
            "colour": pd.Series(rng.choice(list("rgb"), n_rows)).mask(rng.random(n_rows) < 0.1),
            "size": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), list("SML"), True),
            "flag": rng.choice(list("ny"), n_rows),
        }
    )
    return training_table(X, rng.integers(0, 3, n_rows), rng.integers(1, 4, n_rows))


def gain(table, passed):
    def information(rows):
        counts = np.bincount(table.labels[rows], table.weights[rows])
        return counts.sum() * entropy(counts) if rows.any() else 0

    return information(passed | True) - information(passed) - information(~passed)


def test_three_of_five_is_one_test():
    X, y = three_of_five()
    tree = trepan(learned(sortal.learner("mlp"), X, y)).fit(X, y)
    assert sortal.size(tree) == 2
    assert tree.score(X, y) == 1
    as_yes = "at least 3 of {a = y; b = y; c = y; d = y; e = y}: yes (64 rows)"
    as_no = "at least 3 of {a = n; b = n; c = n; d = n; e = n}: no (64 rows)"
    assert {as_yes, as_no} & set(sortal.describe(tree).splitlines())
    np.testing.assert_allclose(tree.feature_importances_, [0.2] * 5 + [0] * 2)


@pytest.mark.parametrize("seed", range(2))
def test_monk1_is_recovered_from_a_third_of_its_rows(seed):
    X, y = monk1()
    few = np.random.default_rng(seed).permutation(len(y))[:124]
    network = learned(sortal.learner("mlp"), X, y)
    tree = trepan(network, random_state=seed).fit(X.iloc[few], y[few])
    assert tree.score(X, y) == 1
    assert sortal.size(tree) <= 8


def test_made_up_rows_reach_what_the_training_rows_do_not():
    X, y = three_of_five(0)
    source, far = learned(sortal.learner("c45(min_samples_leaf=1, prune=False)"), X, y), y == "no"
    far &= (X == "y").sum(axis=1) <= 1
    far |= (X == "y").sum(axis=1) >= 4
    assert trepan(source).fit(X[far], y[far]).score(X, y) == 1
    assert trepan(source, n_queries=0).fit(X[far], y[far]).score(X, y) < 1


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_a_single_condition_is_the_best_of_all(seed):
    table = random_table(seed)
    grid = Grid(table, 10)
    codes, best = grid.codes(table.dense), 0
    for states, column in zip(grid.columns, codes, strict=True):
        known = np.arange(len(states.keys))
        for key, gap in product(range(-1, len(known)), [False, True]):
            mask = np.append(known <= key if states.ordered else known == key, gap)
            best = max(best, gain(table, mask[column]))
    found = Search(Literals(grid), codes, table.labels, table.weights).best(1, 1e-300)
    assert found.gain == pytest.approx(best, abs=1e-6)


@given(st.integers(0, 10_000))
def test_the_gain_of_a_test_is_that_of_its_printed_conditions(seed):
    table = random_table(seed)
    grid = Grid(table, 10)
    search = Search(Literals(grid), grid.codes(table.dense), table.labels, table.weights)
    found, (m, masks) = search.best(3, 1.0)
    passed = sum(condition.holds(table) for condition in grid.conditions(masks)) >= m
    assert len(masks) <= 3
    assert found == pytest.approx(gain(table, passed), abs=1e-6)


def test_made_up_rows_have_the_marginals_given_the_path():
    X = pd.DataFrame({name: list("nnny") for name in "abcd"})
    table = training_table(X, [0, 0, 0, 1], None)
    grid, yes = Grid(table, 10), np.array([False, True, False])
    path = [Constraint(MofN(2, dict.fromkeys(range(3), yes)), True)]
    marginals = Marginals(table, grid, grid.codes(table.dense))
    a, b, c, d = marginals.draw(20_000, path, np.random.default_rng(0))
    # Each is y a quarter of the time, so two y's have 9 chances in 64, and three have 1.
    assert np.bincount((a + b + c).astype(int)) / len(a) == pytest.approx(
        [0, 0, 0.9, 0.1], abs=0.01
    )
    assert (a.mean(), d.mean()) == pytest.approx((0.7, 0.25), abs=0.01)


def test_made_up_numbers_are_new_but_in_range_and_codes_stay_codes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=40), "code": rng.choice([0, 500, 1000], 40)})
    table = training_table(X, X["size"] > 0, None)
    grid = Grid(table, 48)
    size, code = Marginals(table, grid, grid.codes(table.dense)).draw(500, [], rng)
    assert len(set(size)) > 400
    assert X["size"].min() <= size.min() < size.max() <= X["size"].max()
    assert set(code) == {0, 500, 1000}


def test_the_leaf_with_most_to_gain_is_split_first():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 10, (3000, 3)), columns=["side", "left", "right"])
    y = np.where(X["side"] < 5, X["left"] < 1, X["right"] >= 3)
    tree = trepan(sortal.learner("c45"), max_splits=2, max_conditions=1).fit(X, y)
    assert "right <= 2: False" in sortal.describe(tree)
    assert "left" not in sortal.describe(tree)


def test_a_rare_class_is_not_taken_for_noise():
    x = np.arange(2000)[:, None]
    y = x[:, 0] >= 1980
    assert trepan(sortal.learner("c45")).fit(x, y).score(x, y) == 1


def test_counts_print_in_words_and_never_have_gaps():
    table = training_table(
        pd.DataFrame({"a": [1, np.nan, 3], "b": ["x", "y", None]}), [0, 1, 1], None
    )
    group = Condition(0, low=0), Condition(1, levels=(1,), gap=True), Condition(0, high=2)
    step = Counts(table.schema, (group,))
    assert step.apply(table).values(0).tolist() == [2, 1, 2]
    texts = {
        (0,): "none",
        (0, 1): "fewer than 2",
        (0, 1, 2): "not all",
        (2, 3): "at least 2",
        (3,): "all",
        (1,): "exactly 1",
        (1, 2): "1 to 2",
    }
    for levels, words in texts.items():
        text = Condition(0, levels=levels).text(step.output)
        assert text == f"{words} of {{a > 0; b = y or missing; a <= 2}}"


def test_its_rules_answer_as_the_tree_does():
    X, y = mixed(150)
    tree = trepan(sortal.learner("naive_bayes"), n_queries=500).fit(X, y)
    assert " of {" in sortal.describe(tree)
    np.testing.assert_allclose(tree_rules(tree).predict_proba(X), tree.predict_proba(X))


@pytest.mark.slow
def test_it_is_more_faithful_than_c45_on_the_labels_of_the_network(shared):
    ours, theirs = [], []
    for name in "vote", "heart-c", "promoters":
        X, y = reference.data(name, shared)
        test = np.arange(len(y)) % 3 == 0
        network = sortal.learner("mlp").fit(X[~test], y[~test])
        ours.append(trepan(network).fit(X[~test], y[~test]).fidelity(X[test]))
        plain = sortal.learner("c45").fit(X[~test], network.predict(X[~test]))
        theirs.append(plain.score(X[test], network.predict(X[test])))
    assert np.mean(ours) > np.mean(theirs)
