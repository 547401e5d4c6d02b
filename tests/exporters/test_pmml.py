"""Every document is validated against the DMG's schema, and scored by JPMML-Evaluator."""

import math
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import jpmml_evaluator
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import sortal
from sortal.base import adopt, model_of
from sortal.data.encoding import training_table
from sortal.data.schema import Column, Kind, Schema
from sortal.errors import SortalError, SortalWarning
from sortal.exporters import pmml
from sortal.exporters.pmml import engine, writing
from sortal.models.card import Card
from sortal.models.condition import Condition
from sortal.models.decision import Decision, Threshold
from sortal.models.prepared import Prepared
from sortal.prepare.counting import Counts
from sortal.prepare.gap_levels import GapLevels
from tests.exporters import examples
from tests.exporters.examples import fitted, loans

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

COSTS = "costs={('bad', 'good'): 3}"
OTHERS = [
    "hunt(gaps='branch')",
    "hunt(gaps='surrogate', max_intervals=3, nominal_split='binary')",
    "cart(prune=False)",
    "c50(soft_thresholds=True)",
    "c50(trials=3)",
    "random_forest(n_estimators=3, n_combined=2)",
    "random_forest(n_estimators=4, voting='hard')",
    "voting([cart, naive_bayes], weights=[1, 3])",
    "voting([c45, naive_bayes, cart, ripper], voting='hard')",
    "clean(c45, impute='median', scale='zscore', one_hot=True)",
    "clean(logistic, scale='unit_length')",
    "discretize(ripper)",
    "calibrated(cart)",
    "calibrated(c45, method='isotonic')",
    "ecoc(c45, decoding='hamming')",
    f"cost_sensitive(ripper, {COSTS})",
    f"cost_sensitive(undersample(c45), {COSTS})",
    f"cost_sensitive(adaboost(undersample(naive_bayes), n_estimators=3), {COSTS})",
    f"bagging(cost_sensitive(c45, {COSTS}), n_estimators=4, voting='hard')",
    f"metacost(cart, {COSTS})",
    "smote(logistic, correct=True)",
    "em(n_components=2)",
    "co_training",
    "compact",
    "scorecard",
    "trepan",
]
TIE_PRONE = ["hunt", "naive_bayes", "cn2", "bagging(c45, n_estimators=3)", "one_vs_one(hunt)"]
OF_TWO_CLASSES = [
    "compact",
    "scorecard",
    "pnrule",
    "svm(kernel='linear')",
    "calibrated(logistic)",
    "elkan_noto(logistic)",
]


@pytest.fixture(scope="session")
def agrees(shared):
    """A check of a classifier on some rows, which returns the document."""
    xsd = etree.XMLSchema(etree.parse(shared / "data/formats/pmml/pmml-4-4.xsd"))

    def check(classifier, X):
        model = model_of(classifier)
        text = pmml.write(model)
        xsd.assertValid(etree.fromstring(text.encode()))
        examples.assert_agrees(classifier, X, lambda rows: pmml.score(text, model.schema, rows))
        return text

    return check


def holding(model):
    model.check()
    return adopt(sortal.learner("c45"), model)


def old_and_new_loans():
    return pd.concat([loans()[0][:40], loans(120, new=True)[0]])


def scored(classifier, **row):
    return engine.load(pmml.write(model_of(classifier))).evaluate(row)


def top_model(text):
    return ElementTree.fromstring(text)[-1]


@pytest.mark.parametrize("spec", examples.MAIN)
@pytest.mark.parametrize("name", examples.CASES)
def test_hard_cases(agrees, name, spec):
    X, y, new_rows = examples.case(name)
    classifier = fitted(spec, X, y)
    agrees(classifier, new_rows(model_of(classifier).schema))


@pytest.mark.slow
@pytest.mark.parametrize("spec", examples.MAIN)
@pytest.mark.parametrize("name", examples.PUBLIC)
def test_public_data(agrees, shared, name, spec):
    X, y = examples.public(shared, name)
    agrees(fitted(spec, X, y), X)


@pytest.mark.parametrize(
    "spec",
    [
        *examples.MAIN,
        *(pytest.param(s, marks=pytest.mark.slow) for s in examples.VARIANTS + OTHERS),
    ],
)
def test_gaps_unseen_levels_ordinals_and_dates(agrees, spec):
    agrees(fitted(spec, *loans()), old_and_new_loans())


@pytest.mark.parametrize("spec", ["naive_bayes", "logistic", "clean(c45, scale='zscore')"])
def test_the_largest_and_smallest_numbers(agrees, spec):
    X, y = loans()
    wild = X[:20].assign(age=np.resize([1.7e308, 30], 20), debt=[-1.7e308, 5e-324, -0.0, 1] * 5)
    agrees(fitted(spec, X, y), wild)


@pytest.mark.parametrize("spec", OF_TWO_CLASSES)
def test_models_of_two_classes(agrees, spec):
    X, y = loans()
    agrees(fitted(spec, X, y.where(y == "bad", "good")), old_and_new_loans())


@settings(max_examples=30)
@given(
    st.sampled_from(TIE_PRONE),
    st.integers(0, 10**6),
    st.integers(2, 3),
)
def test_small_tables_full_of_ties(agrees, spec, seed, n_classes):
    rng = np.random.default_rng(seed)
    X, new = (
        pd.DataFrame(rng.choice([*levels, None], (n_rows, 3)), columns=list("abc"))
        for levels, n_rows in (("ppqqrr", 12), ("pqrz", 50))
    )
    agrees(fitted(spec, X, np.resize(list("xyz"[:n_classes]), 12)), new)


@pytest.mark.parametrize("seed", range(6))
def test_shared_rows_are_added_in_the_order_that_breaks_ties(agrees, seed):
    """A row of gaps gets the classes' shares, which are equal but for rounding."""
    X = pd.DataFrame(np.random.default_rng(seed).integers(0, 9, (42, 2)), dtype=float)
    agrees(fitted("hunt", X, np.arange(42) % 3), X[:1] * np.nan)


def test_naive_bayes_adds_its_terms_in_the_order_that_breaks_ties(agrees):
    """Two classes mirror each other, and so tie but for rounding."""
    rng = np.random.default_rng(0)
    half = pd.DataFrame(rng.choice(list("defghi"), (30, 2)), columns=["a", "b"])
    half["x"] = rng.integers(0, 4, 30).astype(float)
    third = half.assign(a="s", b="s", x=half["x"] * 3)
    X = pd.concat([half, half.rename(columns={"a": "b", "b": "a"}), third])
    new = pd.DataFrame({"a": list("defghi") * 20, "x": 3 + np.arange(120) / 100})
    agrees(fitted("naive_bayes", X, np.repeat(list("klm"), 30)), new.assign(b=new["a"]))


@pytest.mark.parametrize(
    ("spec", "tag", "method"),
    [
        ("cart", "TreeModel", None),
        (f"cost_sensitive(calibrated(cart), {COSTS})", "TreeModel", None),
        ("clean(c45, impute='mean')", "TreeModel", None),
        ("c45", "MiningModel", "selectFirst"),
        ("ripper", "RuleSetModel", None),
        ("logistic", "RegressionModel", None),
        ("random_forest(n_estimators=2)", "MiningModel", "average"),
    ],
)
def test_native_models_are_used(spec, tag, method):
    X, y = loans()
    top = top_model(pmml.write(model_of(fitted(spec, X, y))))
    assert top.tag.endswith("}" + tag)
    assert [s.get("multipleModelMethod") for s in top.findall("{*}Segmentation")] == [
        *filter(None, [method])
    ]


def test_a_gap_is_shared_out_as_worked_by_hand():
    X = pd.DataFrame({"x": [1.0, 1, 1, 2]})
    classifier = fitted("hunt", X, pd.Series(list("aaab"), name="y"))
    assert scored(classifier, x=2.0) == {"y": "b", "prediction": "b", "p_a": 0, "p_b": 1}
    assert scored(classifier, x=None) == {"y": "a", "prediction": "a", "p_a": 0.75, "p_b": 0.25}


def test_an_unseen_level_does_not_take_the_branch_for_gaps():
    X = pd.DataFrame({"job": ["cook"] * 6 + ["clerk"] * 2 + [None] * 3})
    classifier = fitted("hunt(gaps='branch')", X, list("aaaaaabbccc"))
    answers = [scored(classifier, job=job)["prediction"] for job in (None, "", "poet", "clerk")]
    assert answers == ["c", "c", "a", "b"]


@pytest.mark.parametrize("spec", ["naive_bayes", "voting([hunt, hunt], voting='hard')", "c45"])
def test_the_target_is_the_class_that_costs_decide(spec):
    X, y = pd.DataFrame({"x": list("pppp")}), pd.Series(list("aaab"), name="y")
    model = model_of(fitted(spec, X, y))
    costly = holding(Decision(model.schema, model, np.array([[0.0, -1], [9, 0]])))
    answer = scored(costly, x="p")
    assert (answer["y"], answer["prediction"]) == ("b", "b")
    assert answer["p_a"] > answer["p_b"]


@pytest.mark.parametrize("threshold", [0, 0.1, 0.9, 2])
@pytest.mark.parametrize("spec", ["logistic", "cart"])
def test_thresholds(agrees, spec, threshold):
    model = model_of(fitted(spec, *loans()))
    agrees(holding(Threshold(model.schema, model, 1, threshold)), old_and_new_loans())


@pytest.mark.parametrize("blend", [False, True])
def test_surrogates_beside_branches_for_gaps(agrees, blend):
    tree = model_of(fitted("cart(prune=False, max_depth=4)", *loans()))
    gap_branch = np.where(tree.n_children > 0, np.arange(len(tree.counts)) % 3 - 1, -1)
    tree = replace(tree, gap_branch=gap_branch.astype(np.int32), blend=blend)
    agrees(holding(tree), old_and_new_loans())


def test_soft_thresholds_in_a_tree_that_does_not_share_gaps(agrees):
    tree = model_of(fitted("c50(soft_thresholds=True)", *loans()))
    assert (tree.soft[:, 0] < tree.soft[:, 1]).any()
    agrees(holding(replace(tree, blend=False)), old_and_new_loans())


@pytest.mark.parametrize("step", ["counts", "gap_levels"])
def test_steps_before_a_tree(agrees, step):
    table = training_table(*loans()).with_unseen_marked()
    group = Condition(0, high=35.0), Condition(1, low=1.0), Condition(2, levels=(0,), gap=True)
    step = Counts(table.schema, (group,)) if step == "counts" else GapLevels.fit(table)
    tree = sortal.learner("hunt(max_depth=3)").learn(step.apply(table))
    assert "of {" in tree.describe() or "(missing)" in tree.describe()
    agrees(holding(Prepared(table.schema, (step,), tree)), old_and_new_loans())


@pytest.mark.parametrize("spec", ["hunt", "hunt(gaps='surrogate')", "voting([hunt, majority])"])
def test_a_tree_over_a_thousand_levels_deep(agrees, spec):
    X = pd.DataFrame({"x": np.arange(1200.0)})
    classifier = fitted(spec, X, np.arange(1200) % 2)
    text = agrees(classifier, pd.DataFrame({"x": [0, 1, 600, 601, 1198, 1199, np.nan]}))
    assert max(len(line) - len(line.lstrip()) for line in text.splitlines()) < 20


def test_a_deep_tree_with_large_branches_on_both_sides(agrees):
    X = pd.DataFrame({"x": np.tile(np.arange(150.0), 2), "side": np.repeat(["l", "r"], 150)})
    y = np.arange(300) % 2 + 2 * (X["side"] == "r")
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    agrees(fitted("hunt(gaps='surrogate')", X, y), gappy)


@pytest.mark.parametrize("spec", ["c45", "logistic"])
@pytest.mark.parametrize("start", ["1901-05-06", "2077-12-31 23:59:59.99998"])
def test_dates_keep_their_microseconds(agrees, spec, start):
    X = pd.DataFrame({"at": pd.Timestamp(start) + pd.to_timedelta(np.arange(40), "us")})
    classifier = fitted(spec, X, np.arange(40) > 22)
    assert classifier.predict(X[::39]).tolist() == [0, 1]
    agrees(classifier, X)


def test_a_date_is_read_in_any_iso_form_or_refused():
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=20)})
    classifier = fitted("logistic", X, np.arange(20) > 9)
    forms = "2024-01-09", "2024-01-09 00:00", "2024-01-09T00:00:00", "2024-01-09T00:00:00.0Z"
    for form in forms:
        assert scored(classifier, at=form)["p_True"] == pytest.approx(
            classifier.predict_proba(X[8:9])[0, 1]
        )
    for form in "2024-01-09T05:00+02:00", "09/01/2024":
        with pytest.raises(jpmml_evaluator.JavaError):
            scored(classifier, at=form)


CARD = Card(
    Schema((Column("age"), Column("job", Kind.NOMINAL, ("clerk", "cook"))), ("bad", "good"), "y"),
    (
        (Condition(0, high=25.0),),
        (Condition(0, low=25.0),),
        (Condition(1, levels=(1,), gap=True), Condition(0, high=60.0)),
    ),
    labels=np.array([1, 1, 0]),
    points=np.array([1, 7, 4]),
    base=np.array([3.0, 0.0]),
    doubling=2.0,
    counts=np.ones((4, 2)),
)
CARD_ROWS = pd.MultiIndex.from_product(
    [[20, 25, 40, 70, None], ["clerk", "cook", "poet", None]], names=["age", "job"]
).to_frame(index=False)


def test_a_card_of_two_classes_is_a_scorecard_with_reasons(agrees):
    assert "<Scorecard" in agrees(holding(CARD), CARD_ROWS)
    answer = scored(holding(CARD), age=20.0, job="cook")
    assert answer["points_good"] == 1 - 4
    assert (answer["reason_1"], answer["reason_2"]) == ("age", "rule 3")
    assert answer["p_good"] == pytest.approx(1 / (1 + 2 ** ((3 + 4 - 1) / 2)))
    best = scored(holding(CARD), age=40.0, job="clerk")
    assert (best["points_good"], best["reason_1"]) == (7, None)
    tied = scored(holding(CARD), age=40.0, job="cook")
    assert (tied["prediction"], tied["p_bad"]) == ("bad", 0.5)


def test_other_cards(agrees):
    overlapping = (Condition(0, high=50.0),), *CARD.rules[1:]
    agrees(holding(replace(CARD, rules=overlapping)), CARD_ROWS)
    costly = holding(Decision(CARD.schema, CARD, np.array([[0.0, 4], [1, 0]])))
    agrees(costly, CARD_ROWS)
    assert scored(costly, age=20.0, job="clerk")["reason_1"] == "age"
    schema = replace(CARD.schema, classes=("bad", "fair", "good"))
    changes = {"base": np.array([3.0, 0, 7]), "counts": np.ones((4, 3))}
    agrees(holding(replace(CARD, schema=schema, **changes)), CARD_ROWS)


@pytest.mark.parametrize("spec", [*examples.MAIN, "cn2"])
def test_hostile_text_stays_text(agrees, spec):
    def allowed(value):
        return value.replace("\x1b", " \r\t\x9b\u202e") + " " if isinstance(value, str) else value

    X, y = examples.hostile()
    X = X.map(allowed).rename(columns=allowed)
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    text = agrees(fitted(spec, X, y.map(allowed)), gappy)
    assert all(line.isprintable() for line in text.replace("\t", "").split("\n"))


@pytest.mark.parametrize(
    ("column", "level", "label", "named"),
    [
        ("a\x1bb", "p", "k", r"name of column 'a\\x1bb' holds the character U\+001B"),
        ("", "p", "k", "Column 1 has no name"),
        ("a", "p\x00", "k", r"level 'p\\x00' of column 'a' holds the character U\+0000"),
        ("a", "p", "k\uffff", r"class 'k\uffff' holds the character U\+FFFF"),
    ],
)
def test_text_that_xml_cannot_hold_is_refused_by_name(column, level, label, named):
    X, y = pd.DataFrame({column: [level, "q"] * 4}), pd.Series([label, "m"] * 4)
    with pytest.raises(SortalError, match=named):
        pmml.write(model_of(fitted("c45", X, y)))


@pytest.mark.parametrize("spec", ["ripper", "naive_bayes", "c45"])
def test_columns_named_like_outputs_keep_their_names(agrees, spec):
    X, y = loans()
    X.columns = ["prediction", "p_bad", "rule", "y", "baseline", "errors"]
    agrees(fitted(spec, X, y), X[:30])


def test_only_the_columns_in_use_are_asked_for(agrees):
    notes = [f"word {index} of a long note" for index in range(20)]
    X = pd.DataFrame({"x": np.arange(20.0), "note": notes, "\x1b": 0.0})
    text = agrees(fitted("cart", X, X["x"].rename("y") > 9), X)
    fields = ElementTree.fromstring(text).findall(".//{*}DataField")
    assert [field.get("name") for field in fields] == ["x", "y"]
    with pytest.raises(SortalError, match="free text in column 'note'"):
        pmml.write(model_of(fitted("naive_bayes", X[["x", "note"]], X["x"] > 9)))


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("knn", "nearest-neighbour model"),
        ("voting([c45, bayes_net])", "Bayesian network"),
        ("svm(kernel='linear')", "unless it is linear and has two classes"),
        ("clean(c45, scale='unit_length')", "to the last digit"),
    ],
)
def test_what_cannot_be_exact_is_refused(spec, reason):
    with pytest.raises(SortalError, match=reason):
        pmml.write(model_of(fitted(spec, *loans(60))))


def test_a_model_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(writing, "MAX_NUMBERS", 100)
    with pytest.raises(SortalError, match="the limit for PMML is 100"):
        pmml.write(model_of(fitted("random_forest(n_estimators=3)", *loans())))


def test_a_row_that_the_engine_fails_on_gets_no_answer():
    model = model_of(fitted("logistic", pd.DataFrame({"x": [1.0, 2]}), ["a", "b"]))
    with pytest.warns(SortalWarning, match="failed on 1 row, first with .*tall"):
        answers = pmml.score(pmml.write(model), model.schema, {"x": [2.0, "tall"]})
    assert list(answers.classes) == ["b", None]
    assert math.isnan(answers.probabilities[1, 0])


@pytest.mark.slow
def test_ctrl_c_still_reaches_python_once_java_has_started():
    script = (
        "import signal, sys, time; from sortal.exporters.pmml.engine import load\n"
        "signal.signal(signal.SIGINT, lambda *_: sys.exit(7))\n"
        "load(sys.stdin.read()); signal.raise_signal(signal.SIGINT); time.sleep(60)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pmml.write(CARD), text=True)
    assert done.returncode == 7


def test_verifying_without_the_engine_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "jpmml_evaluator", None)
    with pytest.raises(SortalError, match="pip install jpmml-evaluator"):
        pmml.score("", CARD.schema, {})
