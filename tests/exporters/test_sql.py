"""The exported statement, run by hand on tables as users have them."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import sortal
from sortal import SortalError, SortalWarning
from sortal.exporters import lowering
from sortal.exporters.sql import dialects, writer
from tests.exporters.examples import HOSTILE, fitted, hostile, loans
from tests.exporters.targets import DIALECTS, assert_exact, database
from tests.prepare.tables import mixed

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return request.param


@pytest.fixture
def db(dialect, request):
    with database(dialect, request) as connection:
        yield connection


def answers(db, dialect, classifier, column, values):
    """The predictions for a table with one column, declared and filled by hand."""
    db.execute("DROP TABLE IF EXISTS data")
    db.execute(f"CREATE TEMPORARY TABLE data (id INTEGER, {column})")
    db.execute("INSERT INTO data VALUES " + ", ".join(f"({n}, {v})" for n, v in enumerate(values)))
    rows = db.execute(sortal.export(classifier, "sql", dialect=dialect, keep="id")).fetchall()
    return [row[1] for row in sorted(rows)]


def memoriser(values, labels):
    return fitted("hunt", pd.DataFrame({"x": values}), labels)


def test_the_weather_tree_by_hand(db, dialect):
    classifier = fitted("c45", *sortal.read("example:weather"))
    db.execute("CREATE TEMPORARY TABLE days (day TEXT, outlook TEXT, humidity TEXT, windy TEXT)")
    db.execute(
        "INSERT INTO days VALUES ('a', 'sunny', 'high', 'false'), ('b', NULL, 'high', 'true'), "
        "('c', 'foggy', 'high', 'false')"
    )
    query = sortal.export(classifier, "sql", table="days", dialect=dialect, keep=["day"])
    db.execute(f"CREATE TEMPORARY VIEW scored AS {query}")
    cursor = db.execute("SELECT * FROM scored ORDER BY day")
    assert [column[0] for column in cursor.description] == ["day", "prediction", "p_no", "p_yes"]
    # Of 14 days, 5 were sunny, 4 overcast and 5 rainy.
    assert cursor.fetchall() == [
        ("a", "no", 1, 0),
        ("b", "no", pytest.approx(10 / 14), pytest.approx(4 / 14)),
        ("c", "yes", pytest.approx(5 / 14), pytest.approx(9 / 14)),
    ]


def test_it_is_one_select_that_reads_like_the_tree(dialect):
    query = sortal.export(fitted("cart(prune=False)", *loans(60)), "sql", dialect=dialect)
    (statement,) = sqlglot.parse(query, read=dialect.removesuffix("ql"))
    assert isinstance(statement, sqlglot.exp.Select)
    assert "levels spelled" in query
    assert "COALESCE(" in query
    dated = memoriser(pd.to_datetime(["2025-01-01", "2025-01-03"]), ["old", "new"])
    line = "<= 1735776000 /* 2025-01-02 */ THEN 1  -- old (100.0%)"
    assert line in sortal.export(dated, "sql", dialect=dialect)


def test_whole_numbers_are_not_divided_as_integers(db, dialect):
    classifier = fitted("naive_bayes", pd.DataFrame({"x": [0, 2, 4, 6]}), list("aabb"))
    assert answers(db, dialect, classifier, "x INTEGER", [2, 4]) == ["a", "b"]


def test_spellings_of_a_gap_among_numbers(db, dialect):
    classifier = memoriser([0, 0, 5, 5, 5], ["low"] * 2 + ["high"] * 3)
    column, gap = ("x TEXT", "'NA'") if dialect == "sqlite" else ("x FLOAT8", "'NaN'")
    assert (
        answers(db, dialect, classifier, column, ["'0.5'", gap, "NULL"]) == ["low"] + ["high"] * 2
    )
    classifier = memoriser([0, 0, 0, 5, 5], ["low"] * 3 + ["high"] * 2)
    assert answers(db, dialect, classifier, column, ["'4.5'", gap]) == ["high", "low"]


@pytest.mark.parametrize("levels", [(True, False), ("yes", "no"), ("T", "F"), ("1", "0")])
def test_a_boolean_column_names_its_levels(db, dialect, levels):
    classifier = memoriser(pd.Categorical([*levels, None]), ["on", "off", "off"])
    assert answers(db, dialect, classifier, "x BOOLEAN", ["TRUE", "FALSE"]) == ["on", "off"]


@pytest.mark.parametrize("levels", [["1", "20", "0"], ["1", "20.00", "other"]])
@pytest.mark.parametrize("kind", ["INTEGER", "FLOAT8"])
def test_a_number_names_its_level(db, dialect, levels, kind):
    classifier = memoriser(pd.Categorical(levels), ["b", "c", "a"])
    assert answers(db, dialect, classifier, f"x {kind}", [1, 20]) == ["b", "c"]


def test_dates_to_the_microsecond_and_in_any_zone(db, dialect):
    moments = pd.to_datetime(["2025-03-01 12:00:59.999800", "2025-03-01 12:00:59.999802"])
    classifier = memoriser(moments, ["before", "after"])
    values = ["'2025-03-01 14:00:59.999800+02:00'", "'2025-03-01T12:00:59.999802Z'"]
    assert answers(db, dialect, classifier, "x TIMESTAMPTZ", values) == ["before", "after"]
    values = ["'2025-03-01'", "'2025-03-02'"]
    assert answers(db, dialect, classifier, "x DATE", values) == ["before", "after"]


def test_literals_read_back_as_the_same_float(db, dialect):
    rng = np.random.default_rng(0)
    numbers = [677.526821966, 0.710497179826934, 2.9128625976472956e-291, 5e-324, 1.7e308, -0.1]
    numbers += (rng.normal(size=300) * 10.0 ** rng.integers(-300, 300, 300)).tolist()
    numbers += [
        round(number, 1 + n % 12) for n, number in enumerate(rng.lognormal(0, 5, 600).tolist())
    ]
    spell = dialects.dialect_named(dialect)
    cases = (f"CASE WHEN 1 = 1 THEN {spell.number(n)} ELSE {spell.typed(0.0)} END" for n in numbers)
    assert list(db.execute(f"SELECT {', '.join(cases)}").fetchone()) == numbers


@pytest.mark.parametrize("spec", ["c45", "ripper", "naive_bayes", "pnrule"])
def test_hostile_names_and_values_stay_text(spec, dialect, request):
    X, y = hostile()
    assert_exact(fitted(spec, X, y), X, dialect, request)


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.sampled_from(HOSTILE))
def test_any_text_reads_back_and_cannot_steer_a_terminal(text):
    literal = dialects.dialect_named("sqlite").string(text)
    assert "\x1b" not in literal
    assert "\n" not in literal
    with closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute(f"SELECT {literal}").fetchone() == (text,)


def test_backslashes_do_not_depend_on_a_setting_of_postgresql(request):
    classifier = memoriser(["a\\", "b\\'"], ["\\", "it's"])
    with database("postgresql", request) as db:
        db.execute("SET standard_conforming_strings = off")
        values = ["$$a\\$$", "$$b\\'$$"]
        assert answers(db, "postgresql", classifier, "x TEXT", values) == ["\\", "it's"]


@pytest.mark.parametrize("name", ["order", "true", "step_1", "source", "p_a", "current_date", "1"])
def test_names_that_sql_or_the_export_has_a_use_for(name, db, dialect):
    classifier = fitted(
        "cart(prune=False, min_samples_split=2)", pd.DataFrame({name: [1, 2]}), ["a", "A"]
    )
    db.execute(f'CREATE TEMPORARY TABLE "{name}" ("{name}" INTEGER)')
    db.execute(f'INSERT INTO "{name}" VALUES (1)')
    query = sortal.export(classifier, "sql", table=name, dialect=dialect, keep=name)
    assert db.execute(query).fetchall() == [(1, "a", 0, 1)]


def test_a_table_within_a_schema():
    classifier = memoriser([1, 2], ["a", "b"])
    assert 'FROM "bank"."my loans" AS' in sortal.export(classifier, "sql", table="bank.my loans")
    assert 'FROM "bank"."a.""b" AS' in sortal.export(classifier, "sql", table='bank."a.""b"')


def test_a_kept_column_whose_name_is_taken():
    with pytest.warns(SortalWarning, match="written as 'input_prediction'"):
        query = sortal.export(memoriser([1, 2], ["a", "b"]), "sql", keep="prediction")
    assert 'AS "input_prediction"' in query


def test_sqlite_does_not_take_an_absent_column_for_a_string(request):
    with database("sqlite", request) as db, pytest.raises(sqlite3.Error, match="no such column"):
        answers(db, "sqlite", memoriser(["u", "v"], ["a", "b"]), "y TEXT", ["'u'"])


def test_a_wide_model_is_worked_out_in_batches(monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 150))).add_prefix("x")
    classifier = fitted("naive_bayes", X, np.arange(20) % 4)
    roomy = sortal.export(classifier, "sql")
    monkeypatch.setattr(dialects.SQLite, "most_columns", 500)
    query = sortal.export(classifier, "sql")
    assert query != roomy
    with closing(sqlite3.connect(":memory:")) as db:
        X.to_sql("data", db)
        db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 500)
        shares = [row[1:] for row in db.execute(query)]
    np.testing.assert_allclose(shares, classifier.predict_proba(X), atol=1e-12)


def test_limits_are_refused_with_the_reason(monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 1700))).add_prefix("x")
    wide, tree = fitted("logistic", X, [0, 1] * 3), fitted("c45", *loans())
    with pytest.raises(SortalError, match=r"too large for PostgreSQL.*columns.*limit is 1,600"):
        sortal.export(wide, "sql", dialect="postgresql")
    monkeypatch.setattr(writer, "MOST_STAGES", 4)
    with pytest.raises(SortalError, match="stages, and the limit is 4"):
        sortal.export(tree, "sql")
    monkeypatch.setattr(lowering, "MAX_SIZE", 4)
    with pytest.raises(SortalError, match="leaves, and SQL and Python are written for up to 4"):
        sortal.export(tree, "python")


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("svm", "support vectors of a 'rbf' kernel. Export to Python"),
        ("mlp(hidden_layer_sizes=(2,))", "network's layers. Export to Python"),
        ("knn", "nearest-neighbour model"),
        ("voting([c45, knn])", "nearest-neighbour model"),
        ("bayes_net", "Bayesian network"),
    ],
)
def test_kinds_that_sql_cannot_express(spec, reason):
    with pytest.raises(SortalError, match=reason):
        sortal.export(fitted(spec, *loans(40)), "sql")


def test_another_librarys_classifier_is_refused():
    classifier = sortal.ensembles.VotingClassifier([LogisticRegression()])
    with pytest.raises(SortalError, match="another library's classifier"):
        sortal.export(classifier.fit(np.eye(4), [0, 1, 0, 1]), "sql")


def test_free_text_is_refused_only_where_the_model_reads_it():
    X, y = mixed(90)
    with pytest.raises(SortalError, match=r"free text in column 'note'.*Export to Python"):
        sortal.export(fitted("naive_bayes", X, y), "sql")
    assert_exact(fitted("c45", X, X["amount"] > 10), X, "sqlite")


def test_names_that_an_engine_cannot_tell_apart(request):
    X = pd.DataFrame({"age": [1, 2, 3, 4], "Age": [4, 1, 3, 2]})
    classifier = fitted("logistic", X, list("aabb"))
    for dialect in "sqlite", "duckdb":
        with pytest.raises(SortalError, match="cannot tell the names 'age' and 'Age' apart"):
            sortal.export(classifier, "sql", dialect=dialect)
    assert_exact(classifier, X, "postgresql", request)
    with pytest.raises(SortalError, match="PostgreSQL cannot tell"):
        sortal.export(
            fitted("logistic", X.add_prefix("é" * 32), list("aabb")), "sql", dialect="postgres"
        )
    long = fitted("logistic", X.add_suffix("é" * 32), ["a" * 70, "b"] * 2)
    with pytest.warns(SortalWarning, match="short, to 63 bytes"):
        sortal.export(long, "sql", dialect="postgresql")
    assert_exact(long, X.add_suffix("é" * 32), "postgresql", request)


def test_a_character_that_sql_cannot_hold():
    with pytest.raises(SortalError, match=r"character \\x00"):
        sortal.export(memoriser(["a\0b", "c"], ["a", "b"]), "sql")


def test_one_names_its_own_level_beside_yes_and_no(db, dialect):
    classifier = memoriser(pd.Categorical(["yes", "no", "1"]), ["on", "off", "one"])
    assert answers(db, dialect, classifier, "x INTEGER", [1]) == ["one"]


def test_spaces_are_a_gap_as_they_are_to_predict(db, dialect):
    X = pd.DataFrame({"x": ["u", "u", "u", "v", None, None]})
    classifier = fitted("logistic(C=100)", X, ["a", "a", "a", "a", "gap", "gap"])
    expected = classifier.predict(pd.DataFrame({"x": ["", "  ", "new"]})).tolist()
    assert expected == ["gap", "gap", "a"]
    assert answers(db, dialect, classifier, "x TEXT", ["''", "'  '", "'new'"]) == expected
