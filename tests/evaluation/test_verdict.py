import numpy as np
import pytest

from sortal.evaluation.defaults import Size, default_learners
from sortal.evaluation.verdict import Candidate, Verdict
from sortal.metrics.metric import Metric
from sortal.metrics.uncertainty import Estimate

ACCURACY = Metric("accuracy", float)
WOBBLE = np.array([0.04, -0.04] * 5)  # a standard error of .04 / 3


def candidate(name, score, size, *, readable=True, wobble=WOBBLE):
    folds = score + wobble
    estimate = Estimate(score, (folds.sum() - folds) / 9)
    return Candidate(name, estimate, estimate, readable, size, ("leaf", "leaves"))


def verdict(*candidates, baseline=0.5, metric=ACCURACY):
    return Verdict.of(metric, [candidate("majority", baseline, 0, wobble=0 * WOBBLE), *candidates])


def test_the_smaller_of_two_close_models_is_recommended():
    found = verdict(candidate("big", 0.9, 50), candidate("small", 0.89, 5, wobble=-WOBBLE))
    assert (found.best.name, found.recommended.name) == ("big", "small")
    assert "within one standard error of the best (big, 90.0%)" in found.paragraphs()[0]
    assert "optimistic" in found.paragraphs()[1]
    assert found.beats_baseline


def test_readable_comes_before_small_and_unknown_size_last():
    found = verdict(
        candidate("unknown", 0.9, -1, readable=False),
        candidate("opaque", 0.9, 2, readable=False),
        candidate("tree", 0.89, 80, wobble=-WOBBLE),
    )
    assert (found.best.name, found.recommended.name) == ("opaque", "tree")


def test_a_tie_beyond_one_standard_error_is_not_recommended():
    found = verdict(candidate("big", 0.9, 50), candidate("small", 0.88, 5, wobble=-WOBBLE))
    assert found.is_tied(found.ranked[1])
    assert found.recommended.name == "big"


def test_a_sure_loser_within_one_standard_error_is_not_recommended():
    found = verdict(candidate("big", 0.9, 50), candidate("small", 0.89, 5))
    assert found.recommended.name == "big"


def test_more_rivals_make_each_harder_to_tell_from_the_best():
    best = candidate("best", 0.9, 5)
    rivals = [candidate(f"r{n}", 0.83, 5, wobble=-WOBBLE) for n in range(3)]
    alone = verdict(best, rivals[0]).p_values["r0"]
    assert alone < 0.05 < verdict(best, *rivals).p_values["r0"] == pytest.approx(3 * alone)


def test_a_loss_ranks_from_the_lowest():
    found = verdict(candidate("a", 0.3, 5), candidate("b", 0.1, 9), metric=Metric("cost", float))
    assert [c.name for c in found.ranked] == ["b", "a", "majority"]


def test_it_warns_when_nothing_beats_the_baseline():
    found = verdict(candidate("tree", 0.905, 9), baseline=0.9)
    assert (found.best.name, found.recommended.name) == ("tree", "majority")
    assert "no learner clearly beats the baseline" in found.paragraphs()[-1]
    assert "roc_auc" in found.paragraphs()[-1]


def test_a_lead_that_is_not_yet_sure_is_not_blamed_on_the_columns():
    found = verdict(candidate("tree", 0.528, 9))
    assert not found.beats_baseline
    assert "tree is ahead" in found.paragraphs()[-1]


def test_the_verdict_says_what_the_best_readable_model_gives_up():
    forest, card = candidate("forest", 0.9, 100, readable=False), candidate("card", 0.875, 7)
    found = verdict(forest, candidate("tree", 0.8, 3), card)
    assert found.paragraphs()[-1] == (
        "The best readable model, card (7 leaves), gives up 2.5 points in accuracy to forest."
    )
    close = verdict(forest, candidate("card", 0.88, 7, wobble=-WOBBLE))
    assert close.paragraphs()[-1].endswith("2 points in accuracy to forest, which may be chance.")
    assert "gives up nothing" in verdict(forest, candidate("card", 0.95, 7)).paragraphs()[-1]
    costs = verdict(forest, candidate("card", 1.0, 7), baseline=2, metric=Metric("cost", float))
    assert costs.paragraphs()[-1].endswith("gives up 0.100 in cost per row to forest.")


def test_nothing_is_given_up_without_both_kinds_of_model():
    opaque = verdict(candidate("forest", 0.9, 100, readable=False))
    assert opaque.best_readable is None
    for found in opaque, verdict(candidate("tree", 0.9, 5)):
        assert "gives up" not in " ".join(found.paragraphs())


def test_compact_is_a_default_unless_the_classes_are_too_many():
    assert "compact" in default_learners(Size(1_000, 20_000, 26), 11)
    with pytest.warns(UserWarning, match="Left out 'compact',"):
        default_learners(Size(1_000, 5_000, 501), 2)


def test_boosting_is_a_default_unless_a_column_has_thousands_of_levels():
    assert "c50(trials=10)" in default_learners(Size(2_000, 10_000, 2, 500), 11)
    with pytest.warns(UserWarning, match=r"Left out 'c50\(trials=10\)'"):
        default_learners(Size(6_000, 30_000, 2, 3_000), 11)


def test_the_default_list_shrinks_with_the_tables_size():
    assert {"cart", "ripper", "svm"} <= set(default_learners(Size(1_000, 20_000), 11))
    with pytest.warns(UserWarning, match="Left out 'svm',"):
        assert {"cart", "random_forest"} <= set(default_learners(Size(50_000, 700_000), 11))
    with pytest.warns(UserWarning, match=r"Left out 'c50\(trials=10\)', 'cart'"):
        assert "c45" in default_learners(Size(500_000, 5_000_000), 11)
    with pytest.warns(UserWarning, match="Left out"):
        assert "cart" in default_learners(Size(500_000, 5_000_000), 2)
    with pytest.warns(UserWarning, match="Left out"):
        assert default_learners(Size(10**9, 10**11), 11) == ["naive_bayes"]


@pytest.mark.parametrize("baseline", [0.5, 0.7])
def test_a_wide_lead_on_too_few_splits_asks_for_more_splits(baseline):
    def three_folds(name, folds):
        estimate = Estimate(folds.mean(), (folds.sum() - folds) / 2)
        return Candidate(name, estimate, estimate, True, 5, ("leaf", "leaves"))

    folds = np.array([0.7, 0.8, 0.9])
    rivals = [three_folds(f"tree {n}", folds - n * 0.01 - [0.001, 0, 0]) for n in range(9)]
    found = Verdict.of(ACCURACY, [three_folds("majority", np.full(3, baseline)), *rivals])
    found.p_values["majority"] = 0.3
    assert "Use more folds" in found.paragraphs()[-1]
