"""`sortal explain`, and `sortal predict --reason`."""

import pytest

import sortal as library


def test_a_row_is_counted_from_1(sortal, model):
    first, second = (sortal(f"explain shop.sortal shop.csv --row {n}").out for n in (1, 2))
    assert first.startswith("Row 1. bought = yes")
    assert "colour: from red to" in first
    assert second.startswith("Row 2. bought = no")


def test_json_is_pythons_dict_and_agrees_with_predict(sortal, model):
    record = sortal("explain shop.sortal shop.csv --row 60 --json").json
    row = sortal("predict shop.sortal shop.csv --reason").rows[59]
    assert (record["prediction"], record["reason"]) == (row["prediction"], row["reason"])
    assert record["probabilities"] == {name: float(row[f"p_{name}"]) for name in ("no", "yes")}
    why = library.explain(library.load(model), {"colour": "blue", "price": 3})
    assert record == why.to_dict() | {"row": 60}


def test_fixed_columns_and_costs(sortal, model):
    fixed = sortal("explain shop.sortal shop.csv --row 1 --fixed Colour").out
    assert "No change of values gives another answer, with 'colour' fixed." in fixed
    sortal("train shop.csv --ignore customer --learner naive_bayes -o bayes.sortal")
    costly = sortal("explain bayes.sortal shop.csv --row 2 --cost yes no 1e6").out
    assert costly.startswith("Row 2. bought = yes")
    assert "least expected cost" in costly
    priced = sortal("explain bayes.sortal shop.csv --row 2 --cost yes no 9 --cost-column price").out
    assert "The row's 'price' multiplies" in priced


def test_a_single_row_needs_no_number(sortal, model, write):
    write("one.csv", [["price", "colour"], [2, "teal"]])
    outcome = sortal("explain shop.sortal one.csv")
    assert "colour is a new level" in outcome.out
    assert "'teal'" in outcome.err


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 1, "shop.csv: It has 60 rows. Give a --row from 1 to 60."),
        ("--row 61", 1, "from 1 to 60"),
        ("--row 0", 2, "--row"),
        ("--row 1 --fixed color", 1, "Did you mean 'colour'?"),
        ("--row 1 --cost maybe no 2", 1, "no class 'maybe'"),
    ],
)
def test_bad_flags(sortal, model, flags, status, message):
    assert message in sortal(f"explain shop.sortal shop.csv {flags}", status=status).err


def test_a_reason_cannot_be_a_formula_or_break_its_line(sortal, write):
    levels = ['a,"b"\nc', "\x1b[2J"]
    write("odd.csv", [["=SUM(A1)", "y"], *([levels[n % 2], n % 2] for n in range(20))])
    sortal("train odd.csv -o odd.sortal")
    reasons = [row["reason"] for row in sortal("predict odd.sortal odd.csv --reason").rows]
    assert reasons[:2] == ['\'=SUM(A1) = a,"b"\\nc', "'=SUM(A1) = \\x1b[2J"]
    record = sortal("predict odd.sortal odd.csv --reason --json").json
    assert record["predictions"][0]["reason"] == reasons[0][1:]
