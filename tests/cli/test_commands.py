import gzip
from pathlib import Path

import pandas as pd
import pytest

import sortal as library
from sortal.cli.program import program
from sortal.metrics.metric import METRICS


def test_the_main_job_on_a_real_file(sortal, shared):
    data = shared / "data/csv/telco-customer-churn.csv.gz"
    learners = "--learner c45 --learner c50 --learner naive_bayes --folds 5"
    compared = sortal(f"compare --target Churn --save churn.sortal {learners} --json", data)
    assert compared.json["rows"] == 7043
    assert compared.json["beats_baseline"]
    assert "customerID" in compared.err
    assert "Contract" in sortal("show churn.sortal").out
    rows = sortal("predict churn.sortal --keep customerID", data).rows
    truth = pd.read_csv(data)
    assert [row["customerID"] for row in rows] == truth.customerID.tolist()
    right = (truth.Churn == [row["prediction"] for row in rows]).mean()
    assert sortal("evaluate churn.sortal --json", data).json["accuracy"] == pytest.approx(right)


def test_compare_prints_one_object_with_the_promised_keys(sortal, shop):
    found = sortal("compare shop.csv --learner c45 --json")
    assert found.json.keys() >= {"rows", "metric", "best", "recommended", "results"}
    assert found.json["results"][0].keys() >= {
        "learner",
        "score",
        "accuracy",
        "size",
        "fit_seconds",
        "predict_seconds",
    }
    assert [(r["learner"], r["score"]) for r in found.json["results"]] == [
        ("c45", 1),
        ("majority", pytest.approx(2 / 3)),
    ]
    assert "'bought'" in found.err


@pytest.mark.parametrize(
    ("flags", "protocol", "tested"),
    [
        ("--folds 3 --repeats 2", "3-fold cross-validation repeated 2 times", 120),
        ("--holdout 0.25", "holdout of 25%", 15),
        ("--leave-one-out", "leave-one-out", 60),
        ("--group Customer", "each of 20 groups kept whole", 60),
        ("--group 2", "each of 20 groups kept whole", 60),
        ("--time day", "each of 5 later periods", 50),
        ("--test shop.csv", "separate test set", 60),
        ("--bootstrap", "50 samples", None),
        ("--bootstrap 5", "5 samples", None),
    ],
)
def test_each_way_of_testing(sortal, shop, flags, protocol, tested):
    found = sortal(f"compare shop.csv --learner c45 --predictions p.csv --json {flags}")
    assert protocol in found.json["protocol"]
    rows = pd.read_csv("p.csv").query("learner == 'c45'")
    assert len(rows) == (tested or len(rows))
    assert rows.truth.tolist() == pd.read_csv(shop).bought[rows.row - 1].tolist()


def test_the_seed_matters_and_the_threads_do_not(sortal):
    for name, flags in {"a": "--jobs 1", "b": "--jobs 2", "c": "--seed 1"}.items():
        sortal(f"compare example:wine --learner cart --folds 3 --predictions {name} {flags}")
        sortal(f"train example:wine --learner tuned -o {name}.sortal {flags}")
    for end in ("", ".sortal"):
        a, b, c = (Path(name + end).read_bytes() for name in "abc")
        assert a == b != c


def test_costs_travel_with_the_model_and_can_be_replaced(sortal, shop):
    sortal("train shop.csv --learner majority --cost yes no 5 -o m")
    assert sortal("show m --json").json["costs"] == [[0, 1], [5, 0]]
    assert sortal("predict m shop.csv").rows[0]["prediction"] == "yes"
    assert sortal("evaluate m shop.csv --json").json["cost"] == pytest.approx(2 / 3)
    assert sortal("predict m shop.csv --cost yes no 1").rows[0]["prediction"] == "no"
    assert sortal("compare shop.csv --learner c45 --cost yes no 5 --json").json["metric"] == "cost"


def test_train_uses_the_costs_and_test_rows_beside_a_names_file(sortal, shared):
    found = sortal("train --json", shared / "data/c45/c50-basic.names").json
    assert found["costs"] is not None
    assert found["test"]["rows"] > 0


def test_train_prints_what_show_prints_and_can_trace(sortal):
    trained = sortal("train example:weather -o m").out
    shown = sortal("show m").out
    assert trained.startswith(shown)
    assert library.describe(library.load("m")) in shown
    working = library.trace(library.learner("c45"), *library.read("example:weather"))
    assert sortal("train example:weather --trace").out == f"{working}\n\n{trained}"
    assert "\n".join(sortal("train example:weather --trace --json").json["trace"]) == working


def test_predict_matches_by_name_and_goes_on_past_an_unseen_level(sortal, model, write):
    write(
        "new.csv", [["price", "ref", "colour"], [1, "007", "pink"], [2, "", "RED"], ["", "x", ""]]
    )
    found = sortal("predict shop.sortal new.csv --keep ref")
    assert list(found.rows[0]) == ["ref", "prediction", "p_no", "p_yes"]
    assert [(r["ref"], r["prediction"]) for r in found.rows] == [
        ("007", "no"),
        ("", "yes"),
        ("x", "no"),
    ]
    assert found.err.count("'pink'") == 1
    records = sortal("predict shop.sortal new.csv --json").json["predictions"]
    assert [r["p_yes"] for r in records] == [float(r["p_yes"]) for r in found.rows]


def test_predict_writes_files_plain_or_gzipped(sortal, model):
    printed = sortal("predict shop.sortal shop.csv").out
    assert sortal("predict shop.sortal shop.csv -o p.csv").out == ""
    sortal("predict shop.sortal shop.csv -o p.csv.gz")
    assert Path("p.csv").read_text() == printed
    assert gzip.decompress(Path("p.csv.gz").read_bytes()).decode() == printed


def test_a_kept_column_never_replaces_an_answer(sortal, model, write):
    write("new.csv", [["price", "colour", "prediction"], [1, "red", "old"]])
    (row,) = sortal("predict shop.sortal new.csv --keep prediction").rows
    assert (row["input_prediction"], row["prediction"]) == ("old", "yes")


def test_formulas_are_guarded_unless_raw(sortal, write):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=a,\n"b"']
    plain = ["-", "+", "-5", "+1.5e3", "a=b", "x;=1"]
    cells = risky + plain
    write("t.csv", [["=note", "x", "y"], *([c, n % 2, f"=c{n % 2}"] for n, c in enumerate(cells))])
    sortal("train t.csv --ignore =note -o m")
    guarded = sortal("predict m t.csv --keep =note")
    assert [row["'=note"] for row in guarded.rows] == [f"'{cell}" for cell in risky] + plain
    assert guarded.rows[0]["prediction"] == "'=c0"
    assert '"x;=1"' in guarded.out
    raw = sortal("predict m t.csv --keep =note --raw").rows
    assert ([row["=note"] for row in raw], raw[0]["prediction"]) == (cells, "=c0")


def test_users_text_cannot_steer_the_terminal(sortal, write):
    odd = "\x1b[2J[bold]"
    write(
        "t.csv", [[f"x{odd}", f"y{odd}"], *([f"{n % 2}{odd}", f"c{n % 2}{odd}"] for n in range(20))]
    )
    lines = ["compare t.csv --metric f1", "train t.csv -o m --trace", "show m", "evaluate m t.csv"]
    for line in [*lines, "inspect t.csv", "curve t.csv"]:
        found = sortal(line)
        assert "\x1b" not in found.out + found.err
        assert "\\x1b[2J[bold]" in found.out


def test_a_notice_is_printed_once(sortal, cases):
    notices = sortal("compare", cases / "onerowclass.train.csv").err.splitlines()
    assert len(notices) == len(set(notices))
    assert any("cannot be spread" in line for line in notices)


def test_inspect_takes_the_flags_of_the_other_commands(sortal, shop):
    assert "colour" in sortal("inspect shop.csv --ordinal colour=red,green,blue --seed 1").out
    assert sortal("inspect shop.csv --json").json["rows"] == 60


@pytest.mark.parametrize("vary", ["max_depth --values 1,None", "max_depth=1,None"])
def test_curve_reads_values_as_a_spec_does(sortal, vary):
    found = sortal(f"curve example:iris --learner cart --folds 3 --json --vary {vary}").json
    assert [point["value"] for point in found["results"]] == [1, None]
    assert found["results"][0]["train"] == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("name", library.learners())
def test_every_learner_is_listed_with_each_parameter_explained(sortal, name):
    assert f"\n{name} " in "\n" + sortal("learners").out
    parameters = sortal(f"learners {name} --json").json["parameters"]
    assert {p["name"] for p in parameters} == set(library.learner(name).get_params(deep=False))
    assert [p["name"] for p in parameters if not p["description"]] == []
    assert sortal(f"learners {name}").out.startswith(f"{name}: ")


@pytest.mark.parametrize("name", program.commands)
def test_every_command_has_help_and_json(sortal, name):
    assert "--json" in sortal(f"{name} --help").out


def test_help_names_the_metrics(sortal):
    text = sortal("compare --help").out
    assert [name for name in METRICS if name not in text] == ["neg_log_loss", "neg_brier_score"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("compare absent.csv", 1, "absent.csv"),
        ("compare shop.csv --target buoght", 1, "'bought'"),
        ("compare absent.csv --learner c46", 1, "Did you mean"),
        ("compare shop.csv --metric rocauc", 1, "roc_auc"),
        ("compare shop.csv --folds 5 --holdout 0.2", 1, "Choose one"),
        ("compare shop.csv --folds many", 2, "sortal compare --help"),
        ("compare shop.csv --ordinal colour", 2, "size=S,M,L"),
        ("compare shop.csv --jobs 0", 2, "all cores"),
        ("train shop.csv --cost yes maybe 2", 1, "no class 'maybe'"),
        ("train shop.csv --positive maybe", 1, "no class 'maybe'"),
        ("curve shop.csv --values 1,,2", 2, "1,2,4"),
        ("show shop.csv", 1, "not a Sortal model"),
        ("predict shop.sortal example:iris", 1, "'colour'"),
        ("compare absent.csv --save absent/m", 1, "folder does not exist"),
        ("compare shop.csv --save .", 1, "it is a folder"),
        ("compare shop.csv --save m --predictions ./m", 1, "two outputs"),
        ("train shop.csv -o ./shop.csv", 1, "this command reads it"),
        ("predict shop.sortal shop.csv -o shop.sortal", 1, "this command reads it"),
        ("comapre shop.csv", 2, "comapre"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(sortal, model, line, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    found = sortal(line, status=status)
    assert found.out == ""
    assert found.err.splitlines()[-1].startswith("Error: ")
    assert message in found.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_link_or_a_companion_of_an_input_is_not_overwritten(sortal, shop):
    Path("link.csv").symlink_to(shop)
    Path("set.data").write_text("1,a\n")
    assert "reads it" in sortal("train shop.csv -o link.csv", status=1).err
    assert "reads it" in sortal("train set.names -o set.data", status=1).err


def test_an_input_under_a_pattern_from_home_is_not_overwritten(sortal, model, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(model.parent))
    assert "reads it" in sortal("predict shop.sortal ~/*.csv -o shop.csv", status=1).err


def test_the_baseline_is_not_saved_in_place_of_learners_that_failed(sortal, shop, monkeypatch):
    monkeypatch.setattr(type(library.learner("c45")), "_learn", lambda *_: 1 / 0)
    assert "c45 failed" in sortal("compare shop.csv --learner c45 --save m", status=1).out
    assert not Path("m").exists()


@pytest.mark.parametrize("command", ["train", "compare", "inspect"])
@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        ("@attribute x real\n@attribute y {a,b}\n@data\n", "It has a header but no rows"),
        ("@attribute y {a,b}\n@data\na\nb\n", "It has no column to learn from"),
    ],
)
def test_a_declared_table_with_nothing_in_it_is_named(sortal, tmp_path, command, rest, fault):
    (tmp_path / "thin.arff").write_text(f"@relation thin\n{rest}")
    assert f"thin.arff: {fault}" in sortal(f"{command} thin.arff", status=1).err


def test_a_model_numbers_rows_as_the_file_does(sortal, write):
    write("few.csv", [["x", "y"], [1, ""], [2, "a"], [8, "b"]])
    assert "\n2    a      2\n3    b      8\n" in sortal("train few.csv --learner ib1").out
