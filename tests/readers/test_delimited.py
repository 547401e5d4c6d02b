import csv
import gzip
import io
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal import SortalError, SortalWarning, read_dataset
from sortal import read as read_xy

HEADER = "age,income,city,status\n"
ROWS = (
    "41,1200.5,Oslo,good\n35,980.25,Rome,bad\n52,3100,Oslo,good\n29,,Rome,bad\n60,75.5,Oslo,bad\n"
)
CLEAN = HEADER + ROWS
RESPELLINGS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "byte-order mark": "\ufeff" + CLEAN,
    "sep line": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "titles": "Loans, by city\n\nExported today\n" + CLEAN,
    "padded titles": "Loans,,,\nAuthor,Finance,,\n,,,\n" + CLEAN,
    "comments": "# from the ledger\n" + CLEAN.replace("52,", "# checked\n52,"),
    "empty rows": CLEAN.replace("52,", "\n,,,\n   \n52,") + ",,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after each row": HEADER + ROWS.replace("\n", ",\n"),
    "separator after the header": HEADER.replace("\n", ",\n") + ROWS,
    "padding": CLEAN.replace(",", " ,  "),
    "padded quotes": CLEAN.replace("Oslo", '  "Oslo" '),
    "units": HEADER + "years,EUR,,\n" + ROWS,
    "totals": CLEAN + "Total,5356.25,,\n",
    "joined files": CLEAN.replace("52,", HEADER + "52,"),
    "NumPy's header": "# " + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("target", [None, " STATUS"])
@pytest.mark.parametrize("way", RESPELLINGS)
def test_a_respelled_file_gives_the_clean_table(read, way, target):
    dataset = read(RESPELLINGS[way], target=target)
    expected = {
        "age": [41, 35, 52, 29, 60],
        "income": [1200.5, 980.25, 3100, None, 75.5],
        "city": pd.Categorical(["Oslo", "Rome", "Oslo", "Rome", "Oslo"]),
    }
    pd.testing.assert_frame_equal(dataset.X, pd.DataFrame(expected))
    assert (dataset.y.name, list(dataset.y)) == ("status", ["good", "bad", "good", "bad", "bad"])


def test_a_file_with_no_header_keeps_its_first_row(read):
    dataset = read(ROWS)
    assert list(dataset.X["column1"]) == [41, 35, 52, 29, 60]
    assert "--header" in dataset.notices[0]
    assert len(read("7,,,\n" + ROWS, unlabelled=True).X) == 6
    assert len(read("y,n,p\nn,n,q\ny,y,p\nn,y,q\ny,n,q\n").X) == 5


def test_header_options_settle_doubt(read):
    assert len(read("red,yes\nblue,no\ngreen,maybe\n", header=False).X) == 3
    assert list(read("5,3\n1,0\n2,1\n", header=True).X) == ["5"]


def test_numbers_can_be_column_names(read):
    assert list(read("0,1,2\n5.1,3.5,a\n4.9,3,b\n4.7,3.2,a\n").X) == ["0", "1"]
    assert list(read("2019,2020,class\n" + "5,3,a\n4,8,b\n" * 3).X) == ["2019", "2020"]


def test_repeated_and_empty_names_are_made_distinct(read):
    assert list(read("a,a,,a_2,y\n1,2,3,4,p\n5,6,7,8,q\n").X) == ["a", "a_3", "column3", "a_2"]


def test_r_leaves_out_the_name_of_its_row_names(read):
    dataset = read('"x" "y"\n"1" 5.5 "a"\n"2" 6.5 "b"\n"3" 7.5 "a"\n')
    assert (list(dataset.X["x"]), list(dataset.aside)) == ([5.5, 6.5, 7.5], ["column1"])


def test_quotes_in_tab_separated_text_may_be_ordinary(read):
    dataset = read('ham\t"Hi\nspam\tWin now\nham\tbye"\nspam\t"A" prize\n', target=1, header=False)
    assert list(dataset.X["column2"]) == ['"Hi', "Win now", 'bye"', '"A" prize']
    assert list(read('x\ty\n"a\nb"\tp\nc\tq\n').X["x"]) == ["a\nb", "c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,2,3,4,5\n", "line 7: the row has 5 cells"),
        (CLEAN + "1,2\n", "line 7: the row has 2 cells"),
        ("a,b,y\n1,5,2,5,p\n2,5,3,5,q\n4,5,1,5,p\n", "line 2: the row has 5 cells"),
        ("a,y\n1,5,p\n2,5,q\n4,5,p\n", "line 2: the row has 3 cells"),
        (CLEAN.replace("bad", '"bad', 1), "line 3: a quote opens"),
        (CLEAN.replace("Oslo", "Tromsø").encode("cp1252"), "line 2.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        ("", "is empty"),
        (HEADER, "no rows"),
        ("y\na\nb\n", "no column to learn from"),
        ("<!DOCTYPE html>\n<html>", "web page"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(SortalError, match=f"table.csv.*{message}"):
        read(content)


def test_an_encoding_can_be_named(read):
    content = CLEAN.replace("Oslo", "Tromsø")
    for encoding in "cp1252", "utf-16":
        assert read(content.encode(encoding), encoding=encoding).X["city"][0] == "Tromsø"
    with pytest.raises(SortalError, match="not a text encoding"):
        read(content, encoding="zip")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    with pytest.warns(SortalWarning, match="last column, 'status'"):
        X, _ = read_xy("-")
    assert X.shape == (5, 3)


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(SortalError, match=r"no file .*absent\.csv"):
        read_dataset(tmp_path / "absent.csv")
    with pytest.raises(SortalError, match="Cannot read"):
        read_dataset(tmp_path)


@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.text(alphabet="ab ,;\t\n\"'é|#", max_size=8).map(lambda text: f"<{text}>"),
        ),
        min_size=1,
        max_size=12,
    ),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, ending, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerows([("x", "note", "y"), *((x, note, "p") for x, note in rows)])
    X = read_dataset(path, text="note").X
    assert list(zip(X["x"], X["note"], strict=True)) == rows


def test_a_sentence_above_sentences_is_data_even_with_a_rare_label(read):
    rows = [f"{'ab'[i % 2]}\tthis is what the customer number {i} had to say\n" for i in range(20)]
    assert len(read("rare" + "".join(rows), target=1).X) == 20


@pytest.mark.parametrize("rows", ["1,a\n2,b\n", "u,a\nv,b\n"])
def test_notes_as_wide_as_the_table_end_at_an_empty_row(read, rows):
    dataset = read("Source,Lab\nDate,2024-01-05\n\nx,y\n" + rows * 4)
    assert (list(dataset.X), len(dataset.X)) == (["x"], 8)


def test_rows_may_spell_the_header_when_names_are_levels(read):
    assert len(read("a,y\n" + "a,y\nb,n\n" * 4, header=True).X) == 8


COUNTED = "n,branch,bad\n" + "".join(f"{n},{'NSE'[n % 3]},{n % 2}\n" for n in range(20))


@pytest.mark.parametrize(
    "foot",
    [
        "Total,,10\n,,\n",
        "Total,,10\n,,\nSource: the bank,,\n",
        "Total 2025:,-,10\n",
        ",Total,10\n",
        "Total,,10\nAverage,,0.5\n",
    ],
)
def test_totals_under_labels_that_are_numbers_are_no_class(read, foot):
    dataset = read(COUNTED + foot, target="bad")
    pd.testing.assert_frame_equal(dataset.X, read(COUNTED).X)
    assert dataset.y.tolist() == [0, 1] * 10
    assert "row 21, which holds totals" in dataset.notices[0]


@pytest.mark.parametrize("last", [",average,1\n", ",Total Recall,1\n", ",Total,1\n,Total,0\n"])
def test_a_level_is_not_taken_for_the_heading_of_totals(read, last):
    assert len(read(COUNTED + last).y) == 20 + last.count("\n")


@pytest.mark.parametrize("foot", [",,10\n", ",Gesamt,10\n", ",first,4\n,second,6\n"])
def test_a_label_that_is_the_sum_of_the_others_is_noticed(read, foot):
    (told,) = read(COUNTED + foot, target="bad").notices
    assert "(row 21)" in told
    assert "row of totals" in told
    assert not read(COUNTED + ",,7\n", target="bad").notices
