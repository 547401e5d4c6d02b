import numpy as np
import pytest

import sortal
from sortal.semisupervised import EMClassifier
from tests.cli.conftest import sortal as command  # noqa: F401
from tests.semisupervised.partly import blobs, first_of_each, pages, some_positives


@pytest.fixture
def taught(monkeypatch):
    """The table of each of em's fits."""
    tables, learn = [], EMClassifier._learn
    monkeypatch.setattr(EMClassifier, "_learn", lambda em, t: tables.append(t) or learn(em, t))
    return tables


def test_unlabelled_rows_are_trained_on_and_never_tested(taught):
    X, y = blobs()
    few = first_of_each(y, 10)
    found = sortal.compare(X, few, ["em"], folds=2)
    assert sorted(map(len, taught)) == [10, 10, 20, 290, 290, 300]
    assert set(found.results["learner"]) == {"majority", "em", "em (labels only)"}
    assert set(found.predictions["row"]) == set(np.flatnonzero(few.notna()))


@pytest.mark.parametrize("key", ["groups", "time"])
def test_unlabelled_rows_of_a_tested_group_or_time_are_withheld(key, taught):
    X, y = blobs()
    values = np.arange(300) // 30
    found = sortal.compare(X, y.where(y.index % 3 == 0), ["em"], folds=3, **{key: values})
    tested = found.predictions.query("learner == 'em'").groupby("fold")["row"]
    with_blanks = [table for table in taught if (table.labels < 0).any()]
    for _, rows in tested:
        # Fits come in any order, so a fold's are known by their labelled rows.
        own = [t for t in with_blanks if not set(t.positions[t.labels >= 0]) & set(rows)]
        assert own
        for table in own:
            assert not set(values[table.positions]) & set(values[rows])
            assert key == "groups" or table.positions.max() < rows.min()


def test_hidden_labels_are_hidden_from_every_learner(taught):
    X, y = pages(400)
    found = sortal.compare(X, y, ["em", "knn(n_neighbors=1)"], hide_labels=0.995)
    assert max((table.labels >= 0).sum() for table in taught) == 2
    assert sortal.size(found.fitted("knn(n_neighbors=1)")) == 2
    assert len(found.predictions.query("learner == 'em'")) == 400
    assert found.unlabelled_effects == {"em": "helped"}
    assert "The unlabelled rows helped em." in found.verdict


def test_it_says_when_unlabelled_rows_hurt():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 1500)
    clusters = rng.integers(0, 2, (1500, 1)) * 3 + rng.normal(size=(1500, 6))
    X = np.column_stack([3 * y + rng.normal(size=1500), clusters])
    found = sortal.compare(X, y, ["em"], hide_labels=0.97)
    assert found.unlabelled_effects == {"em": "hurt"}


@pytest.mark.parametrize("share", [0, 1, 90, "0.5"])
def test_a_bad_share_is_refused(share):
    with pytest.raises(sortal.SortalError, match="hide_labels must be a share"):
        sortal.compare(*blobs(), ["em"], hide_labels=share)


@pytest.mark.slow
def test_the_default_list_grows_for_unlabelled_rows_but_not_for_strays():
    X, y = blobs(60)
    added = {"self_training", "em", "label_propagation", "co_training"}
    assert set(sortal.compare(X, first_of_each(y, 10), folds=2).unlabelled_effects) == added
    found = sortal.compare(X, some_positives(y, 12), folds=2)
    assert set(found.unlabelled_effects) == {"pu", "elkan_noto"}
    with pytest.warns(sortal.SortalWarning, match="1 row with no label"):
        assert not sortal.compare(X, y.mask(y.index == 0), folds=2).unlabelled_effects


def test_without_negatives_it_ranks_by_recall_squared_over_share():
    X, y = blobs()
    few = some_positives(y, 40)
    found = sortal.compare(X, few, ["pu", "c45"], folds=3)
    rows = found.predictions.query("learner == 'pu'")
    accepted = rows["prediction"] == "ill"
    expected = accepted[rows["truth"] == "ill"].mean() ** 2 / accepted.mean()
    assert found.results.set_index("learner")["score"]["pu"] == pytest.approx(expected)
    assert found.metric == "pu_score"
    assert "recall² / share predicted positive" in found.verdict
    marked = sortal.compare(X, few.fillna("unknown"), ["pu", "c45"], folds=3, positive="ill")
    assert marked.results["score"].tolist() == found.results["score"].tolist()


def test_true_negatives_to_test_on_allow_f1():
    X, y = blobs()
    for found in (
        sortal.compare(X, some_positives(y, 40), ["pu"], test=blobs(seed=1)),
        sortal.compare(X, y, ["pu"], positive="ill", hide_labels=0.5, folds=3),
    ):
        assert found.metric == "f1"
        assert found.results.set_index("learner")["score"]["pu"] > 0.95


def test_a_curve_keeps_the_unlabelled_rows(taught):
    X, y = blobs()
    sortal.curve(X, first_of_each(y, 10), "em", "unlabelled_weight", [0.1, 1], folds=2)
    assert list(map(len, taught)) == [290] * 4


def test_from_the_command_line(command):  # noqa: F811
    X, y = blobs(gap=2)
    few = first_of_each(y, 10)
    X.assign(state=few).to_csv("few.csv", index=False)
    trained = command("train", "few.csv", "--learner", "em", "-o", "em.sortal")
    assert "280 unlabelled rows" in trained.out
    assert "Set aside" not in trained.err
    assert "Set aside 280 rows" in command("train", "few.csv").err
    record = command("compare", "few.csv", "--learner", "em", "--folds", "2", "--json").json
    assert record["unlabelled"][0]["labels_only"] == "em (labels only)"

    shares = sortal.load("em.sortal").predict_proba(X)[:, 0]
    doubt = np.argsort(np.abs(shares - 0.5))
    listed = command("predict", "em.sortal", "few.csv", "--uncertain", "40").rows
    first = int(listed[0]["row"]) - doubt[few.isna()[doubt]][0]
    assert first == 1
    assert [int(row["row"]) - 1 for row in listed] == doubt[few.isna()[doubt]][:40].tolist()
    for frame in X.iloc[[5, 5, 6]], X.iloc[[5, 5, 6]].assign(state=None):
        frame.to_csv("new.csv", index=False)
        listed = command("predict", "em.sortal", "new.csv", "--uncertain", "9").rows
        assert sorted(row["row"] for row in listed) == ["1", "3"]


def test_positive_on_the_command_line(command):  # noqa: F811
    X, y = blobs()
    X.assign(state=some_positives(y, 40).fillna("unknown")).to_csv("marked.csv", index=False)
    trained = command("train", "marked.csv", "--learner", "clean(pu)", "--positive", "ill")
    assert "40 labelled rows and 260 unlabelled rows" in trained.out
    X.assign(state=some_positives(y, 40)).to_csv("blank.csv", index=False)
    assert "use --learner pu" in command("train", "blank.csv").err


@pytest.mark.parametrize("study", [sortal.roc, sortal.bias_variance])
def test_other_studies_pass_unlabelled_rows_on(study, taught):
    X, y = blobs()
    study(X, first_of_each(y, 10), ["em"], folds=2, repeats=2)
    assert taught
    assert all((table.labels < 0).sum() == 280 for table in taught)
