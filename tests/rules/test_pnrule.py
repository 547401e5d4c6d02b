"""PNrule's two phases and its score matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal.base import adopt, model_of
from sortal.evaluation.costs import with_costs
from sortal.models.model import InvalidModelError
from sortal.rules import PNRuleClassifier
from sortal.rules.pnrule import score_matrix
from sortal.rules.z_numbers import z_numbers


def attacks():
    """Two ports are attacked, and on both, traffic from inside is harmless."""
    kinds = [(port, side, 10) for port in ("ftp", "ssh") for side in "abcd"]
    kinds += [("ftp", "in", 6), ("ssh", "in", 6), *(("web", side, 100) for side in "abcd")]
    rows = [(port, side) for port, side, n_rows in kinds for _ in range(n_rows)]
    X = pd.DataFrame(rows, columns=["port", "side"])
    return X, np.where((X["port"] != "web") & (X["side"] != "in"), "attack", "normal")


def noisy(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 3)).round(2)
    y = (X[:, 0] > 0.7) & (X[:, 1] < 0.6) ^ (rng.random(n_rows) < 0.1)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


def test_the_z_number_by_hand():
    # 100 rows at 50%, where 10% were expected: 10 * 0.4 / 0.3.
    assert z_numbers(np.array([50.0, 50]), 0.1) == pytest.approx(40 / 3)


def test_the_score_matrix_by_hand():
    counts = np.array([[[1.0, 19], [0, 3], [57, 0]], [[5, 4], [0, 0], [5, 4]]])
    # The second N-rule has too few rows of P1, and the first does not move P2's precision.
    expected = [[2 / 22, 58 / 62, 58 / 59], [11 / 20, 6 / 11, 6 / 11]]
    np.testing.assert_allclose(score_matrix(counts, min_z=2), expected)


def test_a_p_rule_that_n_rules_emptied_is_not_scored_as_a_coin_toss():
    np.testing.assert_allclose(score_matrix(np.array([[[2.0, 36], [0, 0]]]), 2), [[3 / 40] * 2])


def test_one_n_rule_takes_the_false_alarms_of_several_p_rules():
    X, y = attacks()
    classifier = PNRuleClassifier().fit(X, y)
    model = model_of(classifier)
    (scored,) = model.scored
    texts = [[c.text(model.schema) for c in rule] for rule in scored.p_rules + scored.n_rules]
    assert sortal.size(classifier) == len(texts)
    assert classifier.predict_one({"port": "ftp", "side": "a"}) == "attack"
    assert classifier.score(X, y) == 1
    assert texts == [["port = ftp"], ["port = ssh"], ["side = in"]]


@given(st.integers(0, 999), st.floats(0.3, 1), st.floats(0, 1), st.floats(0, 0.3))
def test_rules_keep_to_their_limits(seed, p_recall, n_recall, min_support):
    X, y = noisy(seed)
    learner = PNRuleClassifier(p_recall=p_recall, n_recall=n_recall, min_support=min_support)
    (scored,) = model_of(learner.fit(X, y)).scored
    found = scored.counts[:-1, :, 0].sum(axis=1)
    assert (found >= max(2, min_support * y.sum() - 1e-9)).all()
    assert found[:-1].sum() < p_recall * y.sum()
    assert scored.counts[:-1, -1, 0].sum() >= n_recall * found.sum() - 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_a_row_gets_the_score_of_its_first_rules(seed):
    classifier = PNRuleClassifier().fit(*noisy(seed))
    (scored,) = model_of(classifier).scored
    X, _ = noisy(seed + 9)

    def first(rules, row):
        met = (all(c.met_by(row[[c.column]])[0] for c in rule) for rule in rules)
        return [*met, True].index(True)

    for row, probability in zip(X, classifier.predict_proba(X)[:, 1], strict=True):
        p = first(scored.p_rules, row)
        n = first(scored.n_rules, row) if p < len(scored.p_rules) else -1
        assert probability == pytest.approx(scored.scores[p, n])


def test_stars_mark_the_pairs_that_answer_the_rare_class():
    classifier = PNRuleClassifier().fit(*noisy(0))
    model = model_of(classifier)
    scores = np.append(model.scored[0].scores[:-1], model.scored[0].scores[-1, -1])
    for cost in (1, 20):
        text = sortal.describe(adopt(classifier, with_costs(model, {(True, False): cost})))
        assert text.count("*") - 1 == (scores > 1 / (1 + cost)).sum()


def test_each_of_several_classes_has_rules():
    X, y = sortal.read("example:iris", target="species")
    classifier = PNRuleClassifier().fit(X, y)
    assert sortal.describe(classifier).count("Rules for ") == 3
    assert classifier.score(X, y) > 0.95
    assert "petal" in X.columns[classifier.feature_importances_.argmax()]


def test_a_damaged_model_is_refused():
    model = model_of(PNRuleClassifier().fit(*attacks()))
    (scored,) = model.scored
    damages = [{"label": 2}, {"p_rules": ()}, {"scores": scored.scores * 0}]
    broken = [replace(model, scored=(replace(scored, **damage),)) for damage in damages]
    for each in (*broken, replace(model, rest=scored.label), replace(model, scored=())):
        with pytest.raises(InvalidModelError):
            each.check()
