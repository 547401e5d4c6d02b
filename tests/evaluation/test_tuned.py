from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import sortal
from sortal import SortalError
from sortal.data.encoding import training_table
from sortal.folds.inner import held_out_weights
from sortal.models.model import InvalidModelError
from sortal.tuning import TunedClassifier

DEPTHS = "tuned(cart(prune=False), max_depth=[1, 2, None])"


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    return X, ((X[:, 0] > 0.3) & (X[:, 1] > 0.3)) ^ (rng.random(400) < 0.15)


def test_it_finds_the_true_depth_and_refits_on_all_rows(noisy):
    clf = sortal.learner(DEPTHS).fit(*noisy)
    plain = sortal.learner("cart(prune=False, max_depth=2)").fit(*noisy)
    assert clf.best_params_ == {"max_depth": 2}
    assert sortal.describe(clf).startswith("Chose max_depth=2 by 5-fold cross-validation")
    assert sortal.describe(clf).endswith(sortal.describe(plain))
    assert sortal.size(clf) == 4


def test_its_score_equals_a_plain_loop_over_the_folds(noisy):
    X, y = noisy
    clf = TunedClassifier(KNeighborsClassifier(), param_grid={"n_neighbors": [1, 15]}).fit(X, y)
    folds = [held > 0 for held in held_out_weights(training_table(X, y), 5, 0)]
    right = [KNeighborsClassifier(15).fit(X[~f], y[~f]).predict(X[f]) == y[f] for f in folds]
    assert clf.best_params_ == {"n_neighbors": 15}
    assert clf.best_score_ == pytest.approx(np.concatenate(right).mean())


def test_it_works_alone_and_with_any_usual_learner(noisy):
    assert list(sortal.learner("tuned").fit(*noisy).best_params_) == ["confidence"]
    assert list(sortal.learner("tuned(naive_bayes)").fit(*noisy).best_params_) == ["alpha"]


def test_a_tie_goes_to_the_first_listed(noisy):
    assert sortal.learner("tuned(naive_bayes, alpha=[3, 1])").fit(*noisy).best_params_["alpha"] == 3


def test_a_loss_is_minimised(noisy):
    spec = "tuned(cart(prune=False), max_depth=[None, 2], scoring=log_loss)"
    assert sortal.learner(spec).fit(*noisy).best_params_ == {"max_depth": 2}


def test_weights_equal_repeats_and_threads_change_nothing(noisy):
    X, y = noisy
    weights = np.arange(400) % 3
    weighted = sortal.learner(DEPTHS).set_params(n_jobs=2).fit(X, y, weights)
    repeated = sortal.learner(DEPTHS).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert sortal.describe(weighted) == sortal.describe(repeated)


def test_the_choice_is_saved_even_among_learners(noisy, tmp_path):
    spec = "tuned(select(majority), param_grid={'estimator': [majority, cart]}, k=[2])"
    clf = sortal.learner(spec).fit(*noisy)
    sortal.save(clf, tmp_path / "m")
    loaded = sortal.load(tmp_path / "m")
    assert type(loaded.best_params_["estimator"]) is type(sortal.learner("cart"))
    assert loaded.best_params_["k"] == 2
    assert sortal.describe(loaded) == sortal.describe(clf)


def test_the_choice_shows_through_costs(noisy):
    found = sortal.compare(*noisy, [DEPTHS], costs={(True, False): 2}, folds=2)
    assert found.fitted(DEPTHS).best_params_ == {"max_depth": 2}


def test_the_trace_has_one_fit_and_the_choice(noisy):
    plain = sortal.trace(sortal.learner("cart(prune=False, max_depth=2)"), *noisy)
    tuned = sortal.trace(sortal.learner(DEPTHS), *noisy)
    assert tuned.startswith(plain + "\nChose max_depth=2")


def test_one_row_takes_the_first_candidate():
    clf = sortal.learner(DEPTHS).fit([[1]], ["a"])
    assert "too few" in sortal.describe(clf)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tuned(c45, confidense=[0.1])", "Did you mean 'confidence'"),
        ("tuned(c45, confidence=[0.1, 7])", "confidence must be"),
        ("tuned(c45, confidence=[])", "no values"),
        ("tuned(majority)", "no parameter with usual values"),
        (f"tuned(c45, confidence={[0.1] * 101}, min_samples_leaf={[1] * 100})", "limit is 10,000"),
    ],
    ids=range(5),
)
def test_a_bad_grid_is_refused_before_any_fit(spec, message):
    with pytest.raises(SortalError, match=message):
        sortal.learner(spec)


def test_a_file_that_chooses_no_candidate_is_invalid(noisy):
    model = sortal.learner(DEPTHS).fit(*noisy).model_
    with pytest.raises(InvalidModelError, match="chosen candidate"):
        replace(model, chosen=3).check()


def _rare_pocket():
    """Only a second split finds the pocket, and it is too impure to change the likeliest class."""
    X = np.repeat([[0, 0], [0, 1], [1, 0]], 100, axis=0)
    return X, ["good"] * 170 + ["bad"] * 130


POCKET = "cart(prune=False), max_depth=[1, 2]"


@pytest.mark.parametrize(
    "spec",
    [
        f"tuned({POCKET}, costs={{(bad, good): 10}})",
        "tuned(cost_sensitive(cart(prune=False), costs={(bad, good): 10}), max_depth=[1, 2])",
    ],
)
def test_with_costs_it_chooses_the_cheapest(spec, tmp_path):
    X, y = _rare_pocket()
    assert sortal.learner(f"tuned({POCKET})").fit(X, y).best_params_ == {"max_depth": 1}
    sortal.save(sortal.learner(spec).fit(X, y), tmp_path / "model.sortal")
    clf = sortal.load(tmp_path / "model.sortal")
    assert clf.best_params_ == {"max_depth": 2}
    assert clf.best_score_ == pytest.approx(70 / 300)  # the pocket's good rows are turned away
    assert clf.predict([[0, 0], [0, 1]]).tolist() == ["good", "bad"]


def test_a_list_of_costs_is_tried_in_the_inner_learner():
    costs = "[None, {(bad, good): 10}]"
    spec = f"tuned(cost_sensitive(cart(prune=False)), costs={costs}, scoring=recall)"
    assert sortal.learner(spec).fit(*_rare_pocket()).best_params_ == {
        "costs": {("bad", "good"): 10}
    }


def test_it_is_told_the_costs_of_a_comparison():
    costs, spec = {("bad", "good"): 10}, f"tuned({POCKET})"
    found = sortal.compare(*_rare_pocket(), [spec, "cart(prune=False)"], costs=costs, folds=3)
    scores = found.results.set_index("learner")["score"]
    assert scores[spec] == pytest.approx(scores["cart(prune=False)"]) == pytest.approx(70 / 300)
