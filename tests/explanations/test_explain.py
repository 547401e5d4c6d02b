"""`sortal.explain` as it is called, and the short reasons of many rows."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

import sortal
from sortal.data.encoding import encode
from sortal.explanations import view
from sortal.explanations.reasons import short_reasons
from tests.test_common import mixed_rows

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

KINDS = [
    "c45",
    "cart",
    "c50_rules",
    "pnrule",
    "rise",
    "naive_bayes",
    "logistic",
    "bayes_net",
    "knn",
    "label_propagation",
    "svm",
    "random_forest(n_estimators=5)",
    "ecoc",
]


@pytest.fixture(scope="module")
def loans():
    X, y = sortal.read("example:loans")
    return sortal.learner("c45").fit(X, y), X


def reasons_of(classifier, X):
    return short_reasons(classifier.model_, encode(classifier.model_.schema, X))


def test_a_row_may_be_a_frame_a_series_a_dict_or_an_array(loans):
    classifier, X = loans
    row = X.iloc[[7]]
    forms = (
        row,
        X.iloc[7],
        X.iloc[7].to_dict(),
        pl.from_pandas(row),
        row.to_numpy(),
        row.to_numpy()[0],
    )
    assert len({str(sortal.explain(classifier, form)) for form in forms}) == 1


def test_several_rows_are_a_list_that_prints(loans):
    classifier, X = loans
    found = sortal.explain(classifier, X[:3])
    assert [why.row for why in found] == [1, 2, 3]
    assert str(found).count("The path through the tree") == 3
    assert f"Row 2. {found[1]}" in str(found)
    assert pickle.loads(pickle.dumps(found[1])) == found[1]
    assert sortal.explain(classifier, X[:0]) == []


def test_the_keys_that_are_promised(loans):
    classifier, X = loans
    record = sortal.explain(classifier, X.iloc[7]).to_dict()
    assert " ".join(record) == "row prediction probabilities reason steps contributions flip"
    assert " ".join(record["flip"]) == "changes prediction probabilities smallest"


def test_bad_input_is_named(loans):
    classifier, X = loans
    with pytest.raises(sortal.SortalError, match=r"no column 'incom' to keep fixed.*'income'"):
        sortal.explain(classifier, X[:1], fixed=["age", "incom"])
    with pytest.raises(sortal.SortalError, match="lack 1 column"):
        sortal.explain(classifier, X[:1].drop(columns="age"))
    with pytest.raises(sortal.SortalError, match="not a DecisionTreeClassifier"):
        sortal.explain(DecisionTreeClassifier(), X[:1])
    with pytest.raises(NotFittedError):
        sortal.explain(sortal.learner("c45"), X[:1])


def test_columns_without_names_are_fixed_by_position():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    classifier = sortal.learner("hunt").fit(X, X.all(axis=1))
    changes = [sortal.explain(classifier, X[3], fixed=at).flip.changes for at in (0, "x1")]
    assert changes == [{"x1": 0}, {"x0": 0}]


@pytest.mark.parametrize("spec", KINDS)
def test_a_reason_does_not_depend_on_the_other_rows(spec, monkeypatch):
    classifier, (X, _) = sortal.learner(spec).fit(*mixed_rows()), mixed_rows(30, seed=1)
    whole = reasons_of(classifier, X)
    assert whole[:4] == [reasons_of(classifier, X.iloc[[at]])[0] for at in range(4)]
    monkeypatch.setattr(view, "_CELLS_A_BATCH", 150)
    assert reasons_of(classifier, X[::-1]) == whole[::-1]


@pytest.mark.parametrize("spec", ["c45", "cart", "hunt", "ripper", "c50_rules", "cn2"])
def test_what_a_reason_states_is_true_of_its_row(spec):
    X, y = sortal.read("example:loans")
    X = X[["age", "income", "amount", "late_payments"]][:500]
    checked = 0
    reasons = reasons_of(sortal.learner(spec).fit(X, y[:500]), X)
    for reason, row in zip(reasons, X.to_dict("records"), strict=True):
        stated = re.sub(r"^(mainly |rule \d+: )|;.*|no rule matches.*", "", reason)
        for condition in filter(None, stated.split(" and ")):
            if "is missing" in condition:
                assert np.isnan(row[condition.split()[0]])
            else:
                assert eval(condition, {}, row), (reason, row)
                checked += 1
    assert checked > 100


def test_a_long_reason_keeps_the_word_that_is_there():
    words = [f"w{n}" for n in range(30)]
    texts = [f"{word} is in this text" for word in words for _ in range(3)]
    X = pd.DataFrame({"text": texts + ["is in this text"] * 200})
    X.attrs["sortal.text"] = ["text"]
    classifier = sortal.learner("hunt").fit(X, np.arange(len(X)) < 90)
    for word, reason in zip(words, reasons_of(classifier, X[:90:3]), strict=True):
        assert f'text has "{word}"' in reason
        assert reason.count('"') <= 20


@pytest.mark.parametrize("spec", [*KINDS, 'clean(c45, impute="mean", one_hot=True)', "mlp"])
def test_users_text_stays_text(spec):
    name, level = 'a"\x1b[2J\n</script>', "x\x07\r\u202e{0}%s\\"
    X = pd.DataFrame({name: [level, "y\x1b]0;", None] * 20, "n\x9b": [1.0, 2.0, 2.0] * 20})
    y = pd.Series(["p\x1b[31m", "q\x08\n", "q\x08\n"] * 20, name="t\x1b")
    found = sortal.explain(sortal.learner(spec).fit(X, y), X[:3], fixed=["n\x9b"])
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", str(found))
    for why in found:
        assert why.reason.isprintable()
        assert why.contributions.keys() <= {*X.columns}
        assert why.flip is None or why.flip.changes.keys() == {name}


def test_a_row_of_unnamed_columns_in_every_form():
    X = np.random.default_rng(0).normal(size=(80, 3))
    frame, y = pd.DataFrame(X), X[:, 0] + X[:, 1] > 0
    classifier = sortal.learner("c45").fit(frame, y)
    for at, row in frame.head(8).iterrows():
        forms = X[at], X[at].tolist(), tuple(X[at]), row, row.to_dict(), frame.iloc[[at]]
        assert len({str(sortal.explain(classifier, form)) for form in forms}) == 1
        why = sortal.explain(classifier, row)
        assert classifier.predict_one(row.to_dict()) == why.prediction
        assert classifier.predict_one(row.to_dict() | why.flip.changes) != why.prediction
    forms = "x0", 0, np.int64(0), [0], np.array([0])
    assert len({str(sortal.explain(classifier, X[0], fixed=form)) for form in forms}) == 1
    assert "fixed" not in str(sortal.explain(classifier, X[0], fixed=None))


def test_classes_that_are_numbers_do_not_run_into_their_probabilities():
    X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6]})
    why = sortal.explain(sortal.learner("c45").fit(X, [0, 0, 0, 1, 1, 1]), X[:1])
    assert "leaf of 3 rows: 1.0000 for 0, 0.0000 for 1" in str(why)


@pytest.mark.parametrize("spec", ["cart", "c50_rules"])
def test_a_reason_does_not_list_a_long_set_of_levels(spec):
    X = pd.DataFrame({"zip": [f"z{n % 40}" for n in range(800)]})
    classifier = sortal.learner(spec).fit(X, np.where(np.arange(800) % 40 < 25, "near", "far"))
    reasons = reasons_of(classifier, pd.DataFrame({"zip": ["z3", "z30", None]}))
    assert reasons[0].endswith("zip = z3 (one of 25 levels)")
    assert reasons[1].endswith("zip = z30 (one of 15 levels)")
    assert len(reasons[2]) < 60


def test_a_change_that_only_costs_make_says_so():
    X, y = pd.DataFrame({"x": [0] * 20 + [1] * 20}), ["a"] * 34 + ["b"] * 6
    classifier = sortal.learner("cost_sensitive(hunt, costs={('b', 'a'): 5})").fit(X, y)
    ending = "b because of costs, though its probability is 0.3000."
    assert str(sortal.explain(classifier, X[:1])).endswith(ending)


def test_a_linear_model_says_what_it_takes_a_gap_for():
    X = pd.DataFrame({"x": [1.0, 2, 3, 4, None]})
    known, gap = sortal.explain(sortal.learner("logistic").fit(X[:4], [0, 0, 1, 1]), X[3:])
    assert str(known).endswith("commonest levels.")
    assert str(gap).count("is taken as the baseline's value") == 1
