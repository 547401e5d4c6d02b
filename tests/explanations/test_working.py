"""Each kind's working, against cases worked by hand and against peers."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sortal
from sortal.base import adopt
from sortal.ensembles import BaggingClassifier, VotingClassifier
from sortal.explanations.attributions import shapley
from sortal.models.decision import Decision, Threshold
from tests.explanations.rebuilding import assert_explained
from tests.test_common import CASES, mixed_rows, read_case

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

SUNNY = {"outlook": "sunny", "temperature": "cool", "humidity": "high", "windy": "true"}


def fitted(spec, example):
    return sortal.learner(spec).fit(*sortal.read(f"example:{example}"))


def step(why, kind):
    (found,) = [each for each in why.to_dict()["steps"] if each["kind"] == kind]
    return found


def test_a_path_through_quinlans_tree():
    why = sortal.explain(fitted("id3", "weather"), SUNNY)
    assert str(why) == (
        "play = no (probabilities: no 1.0000, yes 0.0000)\n\n"
        "The path through the tree:\n"
        "  outlook = sunny\n"
        "  humidity = high\n"
        "  leaf of 3 rows: no 1.0000, yes 0.0000\n\n"
        "The smallest change that gives another answer:\n"
        "  outlook: from sunny to overcast\n"
        "The answer is then yes, with probability 1.0000."
    )
    assert (why.reason, why.contributions) == ("outlook = sunny and humidity = high", {})


def test_a_gap_goes_down_every_branch():
    why = sortal.explain(fitted("c45", "weather"), SUNNY | {"outlook": None})
    nodes = step(why, "tree")["nodes"]
    forks = {n["condition"]: (n["share"], n["by"]) for n in nodes if n["depth"] == 1}
    assert forks == {
        f"outlook = {level}": (pytest.approx(n_rows / 14), "shared")
        for level, n_rows in (("sunny", 5), ("overcast", 4), ("rainy", 5))
    }
    assert "28.6% of the row: outlook = overcast" in str(why)
    assert "outlook is missing (taken as outlook = " in why.reason


def test_a_surrogate_is_named():
    x = np.arange(60.0)
    X = pd.DataFrame({"x": x, "twin": np.where(x == 5, 990, x * 10)})
    why = sortal.explain(sortal.learner("cart").fit(X, x >= 30), {"twin": 400})
    assert "x > 29.5  (x is missing, so the row follows a surrogate: twin > 295" in str(why)
    assert why.reason == "x is missing (taken as x > 29.5)"
    assert "takes the largest branch" in str(
        sortal.explain(sortal.learner("cart").fit(X, x >= 20), {})
    )


def test_naive_bayes_as_the_textbook_works_it():
    why = sortal.explain(fitted("naive_bayes(alpha=0)", "weather"), SUNNY)
    factors = {t["term"]: math.exp(t["scores"]["yes"]) for t in step(why, "naive_bayes")["terms"]}
    assert list(factors.values()) == pytest.approx([9 / 14, 2 / 9, 3 / 9, 3 / 9, 3 / 9])
    assert list(factors) == ["prior", *(f"{name} = {level}" for name, level in SUNNY.items())]
    assert ["product", "0.0206", "0.00529"] in [line.split() for line in str(why).splitlines()]
    assert why.contributions["outlook"] == pytest.approx(math.log((3 / 5) / (2 / 9)))
    assert why.reason == "mainly outlook = sunny, humidity = high, windy = true"


def test_a_factor_of_zero_makes_a_product_of_zero():
    why = sortal.explain(fitted("naive_bayes(alpha=0)", "weather"), SUNNY | {"outlook": "overcast"})
    assert ["product", "0", "0.0106"] in [line.split() for line in str(why).splitlines()]


@pytest.mark.parametrize("spec", ["naive_bayes", 'clean(naive_bayes, scale="zscore")'])
def test_a_density_is_per_unit_of_the_users(spec):
    x = np.random.default_rng(0).normal(500, 40, 400)
    classifier = sortal.learner(spec).fit(pd.DataFrame({"x": x}), np.arange(400) % 2)
    _, term = step(sortal.explain(classifier, {"x": 520}), "naive_bayes")["terms"]
    expected = stats.norm.logpdf(520, x[::2].mean(), x[::2].std())
    assert (term["term"], term["scores"]["0"]) == ("x = 520", pytest.approx(expected, abs=0.01))


def test_a_linear_term_is_what_its_column_alone_moves():
    X, y = sortal.read("example:loans")
    classifier, row = sortal.learner("logistic").fit(X, y), X.iloc[[7]]
    why = sortal.explain(classifier, row)
    for name in "amount", "income", "late_payments":
        both = np.log(
            classifier.predict_proba(pd.concat([row, row.assign(**{name: X[name].mean()})]))
        )
        lead = both[:, 0] - both[:, 1]
        assert (why.prediction, why.contributions[name]) == (
            "bad",
            pytest.approx(lead[0] - lead[1]),
        )
    assert not why.approximate


def test_neighbours_have_their_row_numbers_and_distances():
    X = pd.DataFrame({"x": [0, 3, 3, 9, 1], "z": [0, 4, 4, 9, 0]})
    classifier = sortal.learner("knn(n_neighbors=4, scale=False)").fit(X, list("abbba"))
    why = sortal.explain(classifier, {"x": 0, "z": 0})
    found = [(n["rows"], n["class"], n["distance"]) for n in step(why, "neighbors")["neighbors"]]
    assert found == [([1], "a", 0), ([5], "a", 1), ([2, 3], "b", 5)]
    assert why.reason == "2 of the 4 nearest training rows are a: 1, 5"
    assert "z = 4, x = 3" in str(why)
    assert "A tie goes to the class with the nearest row" in str(why)


@pytest.mark.parametrize(
    "arcs",
    [
        [("class", "a"), ("class", "b"), ("a", "b"), ("b", "c")],
        [("c", "a"), ("a", "class"), ("b", "class"), ("class", "d"), ("c", "d")],
    ],
)
def test_a_networks_factors_with_every_pattern_of_gaps(arcs):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    X = pd.DataFrame({name: (y + rng.integers(0, 3, 300)).astype(str) for name in "abcd"})
    classifier = sortal.learner("bayes_net").set_params(structure=arcs).fit(X, y)
    patterns = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(bool)
    for why, gaps in zip(
        assert_explained(classifier, X[:16].mask(patterns)), patterns, strict=True
    ):
        assert why.contributions.keys().isdisjoint(X.columns[gaps])


def test_a_forest_credits_each_test_with_the_change_that_it_makes():
    X = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1], [0, 0], [0, 1]] * 5, columns=["a", "b"])
    forest = VotingClassifier([sortal.learner("hunt")] * 2).fit(X, X["a"] & X["b"])
    why = sortal.explain(forest, {"a": 1, "b": 1})
    assert why.to_dict()["contributions"]["baseline"] == pytest.approx(1 / 6)
    assert why.contributions == pytest.approx({"b": 1 / 2, "a": 1 / 3})
    assert (why.approximate, why.reason) == (False, "2 of 2 members; mainly b = 1, a = 1")


@pytest.mark.parametrize("spec", ["random_forest(n_estimators=5)", "adaboost(n_estimators=5)"])
def test_a_forests_baseline_is_the_same_for_every_row(spec):
    X, y = sortal.read("example:wine")
    found = sortal.explain(sortal.learner(spec).fit(X, y), X[:4])
    assert np.ptp([why.to_dict()["contributions"]["baseline"] for why in found]) < 1e-12


def test_shapley_values_against_every_order():
    table = np.random.default_rng(0).random(32)

    def worth(coalitions):
        return table[coalitions @ (1 << np.arange(5))]

    expected = np.zeros(5)
    for order in permutations(range(5)):
        expected[list(order)] += np.diff(table[np.cumsum([0, *(1 << np.array(order))])]) / 120
    np.testing.assert_allclose(shapley(worth, 5), expected)


@pytest.mark.parametrize("n_players", [0, 1, 30, 1500])
def test_sampled_shapley_values_add_up_and_are_exact_for_pairs(n_players):
    rng = np.random.default_rng(0)
    own, shared = rng.normal(size=(2, n_players))
    found = shapley(lambda c: c @ own + (c @ shared) ** 2, n_players)
    assert found.sum() == pytest.approx(own.sum() + shared.sum() ** 2)
    if n_players < 1000:
        np.testing.assert_allclose(found, own + shared * shared.sum())


@pytest.mark.parametrize("spec", ["svm", "mlp"])
def test_attributions_find_the_column_that_matters_and_start_from_the_means(spec):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(50, 9, 300), "signal": rng.normal(7, 2, 300)})
    X["colour"] = rng.choice(["red", "red", "tan", None], 300)
    classifier = sortal.learner(spec).fit(X, X["signal"] > 8)
    why = sortal.explain(classifier, {"noise": 60, "signal": 11, "colour": "tan"})
    usual = X[:1].assign(noise=X["noise"].mean(), signal=X["signal"].mean(), colour="red")
    baseline = classifier.predict_proba(usual)[0, 1]
    assert why.to_dict()["contributions"]["baseline"] == pytest.approx(baseline)
    assert why.contributions["signal"] > 0.6 > 0.2 > abs(why.contributions.get("noise", 0))
    assert why.approximate
    assert "Approximate" in str(why)
    assert why.reason.startswith("approximately: signal = 11")


def test_of_many_classes_the_likeliest_are_printed_and_all_are_kept():
    X, y = sortal.read("example:digits")
    why = sortal.explain(sortal.learner("hunt").fit(X, y), X.iloc[[3]])
    assert str(why).startswith("digit = 3 (probabilities: 1.0000 for 3, 0.0000 for 9 more)")
    assert len(why.probabilities) == 10


def test_costs_are_worked_out():
    X, y = np.zeros((10, 1)), ["bad"] * 3 + ["good"] * 7
    classifier = sortal.learner('cost_sensitive(hunt, costs={("bad", "good"): 5})').fit(X, y)
    why = sortal.explain(classifier, X[0])
    assert step(why, "costs")["expected_costs"] == pytest.approx({"bad": 0.7, "good": 1.5})
    assert "5 * 0.3000 (bad)" in str(why)
    assert why.reason.endswith("; by costs, though good is likelier")


@pytest.mark.parametrize("has_costs", [False, True])
def test_a_threshold_decides_even_inside_costs(has_costs):
    X, y = np.zeros((10, 1)), ["bad"] * 3 + ["good"] * 7
    classifier = sortal.learner("hunt").fit(X, y)
    model = Threshold(classifier.model_.schema, classifier.model_, 0, 0.25)
    adopt(classifier, Decision(model.schema, model, 1 - np.eye(2)) if has_costs else model)
    (why,) = assert_explained(classifier, X[:1])
    assert "The probability of bad, 0.3000, reaches its threshold of 0.25." in str(why)
    assert why.reason.endswith("; by the threshold, though good is likelier")


def test_conditions_are_in_the_users_units_behind_any_preparation():
    X, y = sortal.read("example:loans")
    X = X.dropna()
    plain, prepared = (
        sortal.learner(spec).fit(X, y[X.index])
        for spec in (
            "hunt(max_depth=3, nominal_split='binary')",
            "clean(hunt(max_depth=3, nominal_split='binary'), scale='zscore', clip_outliers=False)",
        )
    )
    for one, other in zip(*(sortal.explain(c, X[:30]) for c in (plain, prepared)), strict=True):
        assert one.reason == other.reason
    binned = sortal.explain(sortal.learner("discretize(oner)").fit(X, y[X.index]), X.iloc[0])
    assert "late_payments <= 1.5" in binned.reason
    coded = sortal.learner("clean(cart, one_hot=True, impute='mean')").fit(
        X[["housing"]], X["housing"] == "own"
    )
    assert sortal.explain(coded, {"housing": "own"}).reason == "housing = own"
    assert "housing is missing, and is taken as " in str(sortal.explain(coded, {}))


VARIANTS = [
    "c50(soft_thresholds=True)",
    "c50(trials=3)",
    'hunt(gaps="branch", max_intervals=3)',
    "cn2(ordered=False)",
    'naive_bayes(numeric="kernel", text="bernoulli")',
    'bayes_net(structure="hill_climbing", augment=False)',
    'knn(n_neighbors=5, weights="distance")',
    'svm(kernel="linear")',
    "em(n_components=2)",
    "random_forest(n_estimators=3, n_combined=2)",
    'clean(random_forest(n_estimators=3, n_combined=2), scale="range")',
    "bagging(smote(naive_bayes), n_estimators=3)",
    "adaboost(undersample(c45), n_estimators=3)",
    'cost_sensitive(oversample(logistic), costs={("low", "top"): 9})',
    'oversample(cost_sensitive(logistic, costs={("low", "top"): 99}), correct=True)',
    "select(calibrated(ripper))",
    'clean(rise, scale="zscore", impute="mean", one_hot=True)',
    'clean(knn(n_neighbors=3), scale="unit_length", words="tfidf", one_hot=True)',
    'clean(logistic, scale="range", one_hot=True)',
    'clean(c45, words="tfidf", scale="range", impute="median", one_hot=True)',
    "discretize(naive_bayes)",
    "discretize(one_vs_one(mlp))",
]


@pytest.mark.parametrize("spec", VARIANTS)
def test_variants_add_up(spec):
    classifier, (X, _) = sortal.learner(spec).fit(*mixed_rows()), mixed_rows(40, seed=2)
    X.loc[0, "colour"], X.loc[1, ["amount", "colour", "size", "day", "note"]] = "teal", None
    for why in assert_explained(classifier, X.head(5)):
        assert "scaled " not in why.reason or "unit_length" in spec


KINDS = ["c45", "ripper", "naive_bayes", "logistic", "knn", "svm", "bayes_net"]


@pytest.mark.parametrize("case", CASES)
def test_hard_cases(case, cases):
    for name in KINDS:
        classifier = sortal.learner(name).fit(*read_case(cases / f"{case}.train.csv"))
        assert_explained(classifier, read_case(cases / f"{case}.test.csv")[0].head(3))


@pytest.mark.parametrize("name", [*KINDS, "mlp", "random_forest(n_estimators=3)"])
def test_sparse_rows(name):
    X = sparse.random_array((120, 40), density=0.1, random_state=0, format="csr")
    y = X[:, [0, 1, 2]].sum(axis=1) > 0
    assert_explained(sortal.learner(name).fit(X, y), X[:3])


def test_a_tree_thousands_of_levels_deep():
    X = pd.DataFrame({"x": np.arange(1200)})
    classifier = sortal.learner("hunt").fit(X, X["x"] % 2)
    deep, gap = assert_explained(classifier, pd.DataFrame({"x": [1198, None]}))
    assert deep.reason == "1197.5 < x <= 1198.5"
    assert max(str(why).count("\n") for why in (deep, gap)) < 320


def test_another_librarys_members():
    X, y = mixed_rows()
    classifier = BaggingClassifier(RandomForestClassifier(3), n_estimators=2).fit(X, y)
    assert all(why.approximate for why in assert_explained(classifier, X.head(2)))


def test_a_member_that_refuses_gaps_has_no_attributions():
    X, y = sortal.read("example:iris")
    scaler = make_column_transformer((StandardScaler(), list(X.columns[:2])))
    classifier = VotingClassifier([make_pipeline(scaler, LogisticRegression())]).fit(X, y)
    (why,) = assert_explained(classifier, X.head(1))
    assert why.contributions == {}
    assert "takes no gaps" in str(why)


def test_a_cards_conditions_have_a_line_each_and_its_reason_names_the_class():
    X, _ = sortal.read("example:loans")
    classifier = fitted("compact", "loans")
    why = next(each for each in sortal.explain(classifier, X.head(40)) if " and " in each.reason)
    rules, lines = step(why, "card")["rules"], str(why).splitlines()
    tests = [line for line in lines if "  if  " in line or "  and " in line]
    assert len(tests) == sum(len(rule["conditions"]) for rule in rules) > len(rules)
    assert f" for {why.prediction}): " in why.reason
