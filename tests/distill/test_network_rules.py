from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neural_network import MLPClassifier

import sortal
from sortal.base import adopt
from sortal.data.encoding import training_table
from sortal.distill import NetworkRulesClassifier
from sortal.distill.network_rules.subsets import bounds, trace_back
from sortal.distill.network_rules.units import read_network
from sortal.distill.states import Grid, n_met
from sortal.models.layers import Layers
from tests.distill.concepts import learned, monk1, three_of_five

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

BITS = pd.DataFrame(product([0.0, 1.0], repeat=5), columns=list("abcde"))


def rules_of(*network, **parameters):
    return NetworkRulesClassifier(*network, validation_fraction=0, **parameters)


def premises(rules):
    core = rules.model_.core
    return {frozenset(condition.text(core.schema) for condition in rule) for rule in core.rules}


def by_hand(weights, biases, activation="sigmoid"):
    """A network of BITS, and its answers."""
    table = training_table(BITS, np.arange(32) % 2, None)
    weights, biases = (tuple(np.array(part, float) for part in each) for each in (weights, biases))
    model = Layers(table.schema, np.arange(2), weights, biases, activation, np.ones(5), np.ones(1))
    return model, table.relabelled(model.decide(model.predict_proba(table)))


def test_a_network_worked_by_hand():
    # The first unit is a and b, the second is c and not d, and the output is either.
    first = [[20, 0], [20, 0], [0, 20], [0, -20], [0, 0]]
    model, table = by_hand([first, [[20], [20]]], [[-30, -10], [-10]])
    rules = rules_of(adopt(sortal.learner("mlp"), model), certainty=1)
    working = sortal.trace(rules, BITS, table.labels)
    assert premises(rules) == {frozenset({"a > 0", "b > 0"}), frozenset({"c > 0", "d <= 0"})}
    assert "h1.1 > 0, which they do\n  if a > 0 and b > 0." in working
    assert "The training rows need only" not in working


@given(st.integers(0, 10_000), st.sampled_from(["sigmoid", "tanh", "relu"]))
def test_with_certainty_the_conditions_force_the_hidden_units(seed, activation):
    rng = np.random.default_rng(seed)
    first, bias = rng.normal(size=(5, 3)) * 3, rng.normal(size=3)
    model, table = by_hand([first, rng.normal(size=(3, 1))], [bias, [0]], activation)
    grid = Grid(table, 4)
    codes, row = grid.codes(table.dense), seed % 32
    network = read_network(model, table, grid, codes)
    hidden, masks = trace_back(network, row, table.labels[row], 1e6, 5)
    met, sums = n_met(masks, codes) == len(masks), BITS.to_numpy() @ first + bias

    def forces(rows):
        goals = bounds(network.layers[1], hidden)
        return all((sign * sums[rows, unit] >= sign * cut).all() for unit, sign, cut in goals)

    assert met[row]
    assert forces(met)
    for spared in masks:  # and none is to spare
        rest = {column: mask for column, mask in masks.items() if column != spared}
        assert not forces(n_met(rest, codes) == len(rest))


def test_it_reads_the_weights_and_not_the_answers():
    model, table = by_hand([[[20], [20], [0], [0], [0]]], [[-30]])
    other = replace(model, weights=(np.array([[0.0], [0], [0], [20], [20]]),))
    grid = Grid(table, 4)
    for source, columns in (model, {0, 1}), (other, {3, 4}):
        network = read_network(source, table, grid, grid.codes(table.dense))
        assert set(trace_back(network, 31, 1, 1e6, 5)[-1]) == columns


@pytest.mark.parametrize(
    "network",
    [
        "mlp",
        "mlp(hidden_layer_sizes=10, activation=tanh)",
        "mlp(hidden_layer_sizes=[12, 6], activation=tanh)",
    ],
)
def test_the_concepts_are_recovered(network):
    X, y = monk1()
    rules = rules_of(learned(sortal.learner(network), X, y)).fit(X, y)
    alike = ({f"head = {shape}", f"body = {shape}"} for shape in "abc")
    assert premises(rules) == {frozenset({"jacket = a"}), *map(frozenset, alike)}
    X, y = three_of_five()
    rules = rules_of(learned(sortal.learner(network), X, y)).fit(X, y)
    assert premises(rules) in [
        {frozenset(f"{name} = {level}" for name in three) for three in combinations("abcde", 3)}
        for level in "ny"
    ]


def test_the_published_monk1_rows_are_enough(shared):
    dataset = sortal.read_dataset(shared / "data/c45/monk1.names")
    for name in "network_rules", "trepan":
        fitted = sortal.learner(name).fit(dataset.X, dataset.y)
        assert fitted.score(dataset.test.X, dataset.test.y) == 1


def test_an_exact_concept_is_not_traded_for_a_shorter_list():
    X, y = three_of_five(3)
    few = np.random.default_rng(0).permutation(len(y))[:150]
    assert rules_of().fit(X.iloc[few], y[few]).score(X, y) == 1


def test_the_search_is_bounded():
    X, y = three_of_five()
    network = sortal.learner("mlp").fit(X, y)
    assert sortal.size(rules_of(network, max_searches=4).fit(X, y)) <= 2
    assert sortal.size(rules_of(network, max_rules=3).fit(X, y)) == 3
    assert max(map(len, premises(rules_of(network, max_conditions=2).fit(X, y)))) == 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_network_of_scikit_learn(is_fitted):
    y = np.where(BITS["a"] > 0, "first", np.where(BITS["d"] > 0, "second", "third"))
    network = MLPClassifier(6, "logistic", solver="lbfgs", random_state=0)
    if is_fitted:
        network.fit(BITS[list("edcba")], y)
    rules = rules_of(network).fit(BITS, y)
    assert (sortal.size(rules), rules.score(BITS, y)) == (2, 1)


def test_a_fitted_network_may_have_other_columns_and_fewer_classes():
    y = np.where(BITS["b"] > BITS["e"], "yes", "no")
    network = learned(sortal.learner("mlp"), BITS[list("ecb")], y)
    rules = rules_of(network).fit(BITS, np.where(BITS.index == 0, "maybe", y))
    assert rules.score(BITS, y) == 1


def test_a_model_without_weights_is_refused():
    with pytest.raises(sortal.SortalError, match="For any other model, use trepan"):
        rules_of(sortal.learner("c45")).fit(*three_of_five())
