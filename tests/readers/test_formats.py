import datetime as dt
import gzip
import json
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils import get_column_letter
from python_calamine import CellError, CellErrorType
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from sortal import SortalError, read_dataset
from sortal.data.encoding import training_table
from sortal.data.frames import Frame
from sortal.readers import example_names, limits
from sortal.readers.lost_cells import error_cells

FRAME = pd.DataFrame(
    {
        "size": [1.234, None, 2.5],
        "count": [3, 1, 2],
        "colour": ["red", "blue", None],
        "day": pd.to_datetime(["2025-04-03", "2025-01-02", None]),
        "y": ["p", "q", "p"],
    }
)
WRITERS = {
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "t[1].parquet": FRAME.to_parquet,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda path: FRAME.to_json(path, orient="records", indent=2, date_format="iso"),
}
ARFF = "@relation r\n@attribute a numeric\n@attribute b {u,v}\n@attribute y {p,q}\n@data\n"
NAMES = "yes, no. | classes\nsize: continuous.\ncolour: red,\n  dark\\, blue.\n"


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_typed_formats_give_the_table_of_a_csv_file(tmp_path, read, name, packed):
    WRITERS[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    dataset = read(gzip.compress(content), "no-suffix") if packed else read_dataset(tmp_path / name)
    pd.testing.assert_frame_equal(dataset.X, read(FRAME.to_csv(index=False)).X)
    assert list(dataset.y) == ["p", "q", "p"]


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_is_refused(tmp_path, read, name):
    WRITERS[name](tmp_path / name)
    with pytest.raises(SortalError):
        read((tmp_path / name).read_bytes()[:-40], name)


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Loans"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="2024", index=False)
        FRAME[:2].to_excel(book, sheet_name="Later", index=False)
    assert [len(read_dataset(path, sheet=sheet).X) for sheet in (None, "2024", "later", 3)] == [
        3,
        3,
        2,
        2,
    ]
    with pytest.raises(SortalError, match="Did you mean 'Later'"):
        read_dataset(path, sheet="Latr")


def test_a_stored_number_is_not_swayed_by_a_text_column(read):
    assert read('{"a": 1.234, "b": "0,5", "y": "p"}\n', "t.jsonl").X.iloc[0].tolist() == [
        1.234,
        0.5,
    ]


def test_parquet_types(tmp_path):
    columns = {
        "small": np.float32([0.1, 0.2]),
        "when": pd.to_datetime(["2025-01-01 02:00+02:00"] * 2),
        "grade": pd.Categorical(["1", "2"]),
        "list": [[1], [2]],
        'odd "name"': [True, False],
        "y": [0, 1],
    }
    pd.DataFrame(columns, index=["r", "s"]).to_parquet(tmp_path / "t.parquet")
    dataset = read_dataset(tmp_path / "t.parquet")
    assert dataset.X.iloc[0].tolist() == [0.1, dt.datetime(2025, 1, 1), "1", "true"]
    assert (list(dataset.y), dataset.aside.shape[1]) == ([0, 1], 1)
    assert "'list'" in dataset.notices[0]


def test_json_objects_are_flattened_and_faults_have_lines(read):
    rows = [{"at": {"city": "Oslo"}, "tags": [1], "y": True}, {"n": 2, "y": False}]
    dataset = read("\n".join(map(json.dumps, rows)), "t.jsonl", target="y")
    assert (list(dataset.X), list(dataset.y)) == (["at.city", "n"], ["true", "false"])
    for line in "{bad}", "[1]", '{"a":' * 100_000:
        with pytest.raises(SortalError, match="line 2"):
            read('{"a": 1}\n' + line, "t.jsonl")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("comma", "u,v"),
        ("date", dt.datetime(2024, 2, 29)),
        ("integer", 2.7),
        ("qmark", "?"),
        ("sparse", 2),
        ("string", "hi"),
        ("utf8", "é"),
    ],
)
def test_arff_cases(cases, name, value):
    assert list(read_dataset(cases / f"{name}.arff").X["a"]) == [value]


def test_arff_weights_and_sparse_rows(read):
    dataset = read(ARFF + "1 v q {3} % note\n{0 ?, 2 q}, {0.5}\n{}\n", "t.arff")
    np.testing.assert_array_equal(dataset.X["a"], [1, np.nan, 0])
    assert (list(dataset.X["b"]), list(dataset.y)) == (["v", "u", "u"], ["q", "q", "p"])
    assert list(dataset.weights) == [3, 0.5, 1]


def test_wholly_sparse_arff_stays_sparse(read):
    X = read(ARFF.replace("{u,v}", "real") + "{1 4, 2 q}\n{0 2}\n", "t.arff").X
    assert Frame(X).block.toarray().tolist() == [[0, 4], [2, 0]]


def test_keel_names_its_inputs_and_output(read):
    header = ARFF.replace("numeric", "integer[1, 9]").replace(
        "@data", "@inputs a\n@outputs b\n@data"
    )
    dataset = read(header + "1, v, p\n<null>, u, q\n", "t.dat")
    assert (list(dataset.X), list(dataset.y)) == (["a"], ["v", "u"])


@pytest.mark.parametrize(
    "row",
    ["1,u", "1,u,p,q", "x,u,p", "1,w,p", "1,'u,p", "{3 1}", "{0 1, 0 2}", "1,u,p,{-1}", "inf,u,p"],
)
def test_a_faulty_arff_row_has_its_line(read, row):
    with pytest.raises(SortalError, match="line 7"):
        read(f"{ARFF}1,u,p\n{row}\n", "t.arff")


@given(
    st.lists(st.text("ab ,'\"\\%{}?\n\té", min_size=1).filter(str.strip), min_size=1, unique=True)
)
def test_any_arff_levels_come_back(tmp_path_factory, levels):
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n"})
    written = [f"'{level.translate(escapes)}'" for level in levels]
    path = tmp_path_factory.getbasetemp() / "levels.arff"
    text = ARFF.replace("u,v", ",".join(written)) + "".join(f"1,{w},p\n" for w in written)
    path.write_text(text, encoding="utf-8")
    column = read_dataset(path, keep="b").X["b"]
    assert list(column) == list(column.cat.categories) == levels


def test_c45_files(write):
    write("1.5, red, yes.\n?, dark\\, blue, no | a comment\n", "t.data")
    write("N/A,red,no\n", "t.test")
    write("yes, no: 5\n", "t.costs")
    dataset = read_dataset(write(NAMES, "t.names"))
    assert (list(dataset.X["colour"]), list(dataset.y)) == (["red", "dark, blue"], ["yes", "no"])
    assert dataset.costs == {("no", "yes"): 5}
    assert (dataset.test.X["size"].isna().all(), list(dataset.test.y)) == (True, ["no"])


def test_c50_declarations(write):
    write("r1,yes,2025/04/03,M,x,2,01:00:30\n", "t.data")
    names = (
        "risk.\nref: label.\nrisk: yes, no.\nday: date.\nsize: [ordered] S, M.\nnote: ignore.\n"
        "case weight: continuous.\nat: time.\n"
    )
    dataset = read_dataset(write(names, "t.names"))
    assert dataset.X.iloc[0].tolist() == [dt.datetime(2025, 4, 3), "M", 3630]
    assert dataset.X["size"].cat.ordered
    assert (list(dataset.aside), list(dataset.weights), dataset.y.name) == (["ref"], [2], "risk")
    with pytest.raises(SortalError, match=r"line 9.*formulas are not supported"):
        read_dataset(write(names + "twice := at * 2.\n", "t.names"))


def test_a_names_file_of_prose_is_passed_over(write):
    write("1. Title: Plants\n\nThis is a well known table.\n", "t.names")
    dataset = read_dataset(write("5.1,3.5,a\n4.9,3.0,b\n", "t.data"))
    assert dataset.X.shape == (2, 2)
    assert any("not used" in notice for notice in dataset.notices)


@given(st.integers(0, 1000), st.booleans())
def test_what_scikit_learn_writes_as_svmlight_comes_back(tmp_path_factory, seed, zero_based):
    random = np.random.default_rng(seed)
    dense = random.normal(size=(6, 5)).round(3) * (random.random((6, 5)) < 0.4)
    dense[-1, [0, -1]] = 1
    labels, path = random.choice([-1, 1], 6), tmp_path_factory.getbasetemp() / "dumped"
    dump_svmlight_file(sparse.csr_matrix(dense), labels, str(path), zero_based=zero_based)
    dataset = read_dataset(path)
    np.testing.assert_array_equal(Frame(dataset.X).block.toarray(), dense)
    assert list(dataset.y) == list(labels)


@pytest.mark.parametrize(
    "row", ["1 2:x", "1 2", "1,2 1:1", "1 1:1 1:2", "1 99999999999:1", "1 1:inf"]
)
def test_a_faulty_svmlight_row_has_its_line(read, row):
    with pytest.raises(SortalError, match="line 2"):
        read(f"1 1:1\n{row}\n", "t.txt")


@pytest.mark.parametrize("name", example_names())
def test_examples(name):
    dataset = read_dataset(f"example:{name}")
    assert len(training_table(dataset.X, dataset.y).schema.classes) > 1


def test_loans_never_change():
    assert read_dataset("example:loans").y.value_counts().to_dict() == {"good": 1596, "bad": 404}


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_BYTES", "x,y\n" + "1,a\n" * 50),
        ("MAX_LINE_BYTES", "x,y\n" + "1" * 50 + ",a\n"),
        ("MAX_COLUMNS", "a," * 50 + "y\n"),
        ("MAX_LEVELS", "x,y\n" + "".join(f"v{i},a\n" for i in range(50))),
        ("FREELY_UNPACKED_BYTES", gzip.compress(b"1,a\n" * 500_000)),
    ],
    ids=lambda value: value[:3],
)
def test_limits(monkeypatch, read, limit, content):
    monkeypatch.setattr(limits, limit, 40)
    with pytest.raises(SortalError, match=r"table\.csv.*limit"):
        read(content)


SAMPLES = {
    "t.csv": 'id,x,day,y\n1,"1,5",3/14/2025,p\n2,$3,4/1/2025,q\n3,,,p\n',
    "t.arff": ARFF.replace("numeric", "date yyyy") + "2001,'u',p,{2}\n{1 v}\n",
    "t.jsonl": '{"a": 1.5, "b": {"c": "u"}, "y": 1}\n{"a": null, "y": 0}\n',
    "t.svm": "1 qid:1 1:0.5 3:2 # note\n-1 2:1\n",
    "t.names": NAMES,
}


@pytest.mark.parametrize("name", SAMPLES)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 130), st.integers(0, 9), st.text(",;:\n\t\"'{}\\.%?-0e ", max_size=3)
        )
    )
)
def test_a_mistyped_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, edits):
    folder, text = tmp_path_factory.getbasetemp(), SAMPLES[name]
    for start, length, typed in edits:
        text = text[:start] + typed + text[start + length :]
    (folder / "t.data").write_text("1.5,red,yes\n")
    (folder / name).write_text(text)
    try:
        dataset = read_dataset(folder / name)
    except SortalError as error:
        message = str(error)
    else:
        message = name
        assert len(dataset.X) == len(dataset.y) == len(dataset.row_numbers)
    assert "t." in message


def test_half_an_emoji_in_json(read):
    assert read('{"x": "a\\ud83d", "y": "p"}', "t.jsonl").X["x"][0] == "a\ufffd"


def test_a_cell_far_from_the_table_is_refused_before_memory_is_spent(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "x", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(SortalError, match=r"16,384,000,000 cells.*limit"):
        read_dataset(tmp_path / "t.xlsx")


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    book.active.append(["#REF!"])
    sheet = book.create_sheet("Rows & more")
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return read_dataset(path, "y", sheet=2)


def test_error_cells_and_formulas_with_no_result_are_noticed(tmp_path):
    rows = [["x", "y"], [1.5, "a"], ["#DIV/0!", "b"], ["#N/A", "a"], ["=A2*2", "b"], [2, "a"]]
    dataset = workbook(tmp_path / "t.xlsx", rows)
    assert dataset.X["x"].isna().sum() == 3
    errors, formulas = dataset.notices
    assert "2 cells with the error '#DIV/0!' or '#N/A', starting at A3" in errors
    assert "1 formula with no stored result, starting at A5" in formulas


@pytest.mark.parametrize(
    ("cell", "noticed"),
    [
        ('<c r="A3"><f>A2*2</f><v>3</v></c>', ""),
        ('<c r="A3"><f t="shared" si="0"/><v>3</v></c>', ""),
        ('<c r="A3" t="str"><f>""</f><v></v></c>', ""),
        ('<c r="A3" s="0" t="e"><f>A2/0</f><v>#DIV/0!</v></c>', "'#DIV/0!', starting at A3"),
        ('<c t="e" r="A3"><f t="shared" si="0"/><v>#N/A</v></c>', "'#N/A', starting at A3"),
    ],
)
def test_formulas_as_excel_saves_them(tmp_path, cell, noticed):
    workbook(tmp_path / "a.xlsx", [["x", "y"], [1.5, "a"], [777, "b"], [2, "a"]])
    with ZipFile(tmp_path / "a.xlsx") as old, ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub('<c r="A3".*?</c>', cell, old.read(name).decode()))
    notices = " ".join(read_dataset(tmp_path / "b.xlsx", "y", sheet=2).notices)
    assert noticed in notices
    assert bool(noticed) == bool(notices)


def test_a_cell_merged_down_a_column_counts_in_each_row(tmp_path):
    rows = [["region", "x", "y"], ["N", 1, "a"], [None, 2, None], ["S", 3, "b"], [None, 4, "a"]]
    dataset = workbook(tmp_path / "t.xlsx", rows, merged=["A2:A3", "A4:A5", "C2:C3"])
    assert dataset.X["region"].tolist() == ["N", "N", "S", "S"]
    assert dataset.y.tolist() == ["a", "a", "b", "a"]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_table_inside_one_json_object_is_not_one_row(read, orient):
    with pytest.raises(SortalError, match=r"t\.json is a single JSON object"):
        read(FRAME.to_json(orient=orient, date_format="iso"), "t.json")


def test_a_null_in_place_of_an_inner_object_is_no_column(read):
    dataset = read('{"a": {"b": 1}, "y": "p"}\n{"a": null, "y": "q"}\n', "t.jsonl")
    assert (list(dataset.X), dataset.y.name) == (["a.b"], "y")


def test_parquet_with_a_named_index_and_ordered_levels(tmp_path):
    size = pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)
    FRAME.assign(size=size).set_index("day").to_parquet(path := tmp_path / "t.parquet")
    dataset = read_dataset(path)
    assert (dataset.X.columns[0], dataset.y.name) == ("day", "y")
    assert "levels in 'size' is not read" in dataset.notices[0]
    assert not read_dataset(path, "y", ordinal={"size": "S,M,L"}).notices


@pytest.mark.parametrize("odd", ['{"y": "p"}', '{"a": 0, "y": "p", "remark": "late"}'])
def test_one_odd_object_does_not_change_the_target(read, odd):
    dataset = read(odd + '\n{"a": 1, "y": "q"}\n{"a": 2, "y": "p"}\n', "t.jsonl")
    assert dataset.y.tolist() == ["p", "q", "p"]


@pytest.mark.parametrize("name", ["loans.xls", "loans.ods"])
def test_other_workbooks_give_the_table_of_a_csv_file(read, name):
    """Each has a sheet of notes, and then FRAME between a title and totals."""
    path = Path(__file__).with_name("samples") / name
    dataset = read_dataset(path)
    pd.testing.assert_frame_equal(dataset.X, read(FRAME.to_csv(index=False)).X)
    assert list(dataset.y) == ["p", "q", "p"]
    for length in range(700, path.stat().st_size - 100, 279):
        with pytest.raises(SortalError, match="cannot be read as a workbook"):
            read(path.read_bytes()[:length], name)


@pytest.mark.parametrize("name", ["regions.xlsm", "regions.xls", "regions.ods"])
def test_every_workbook_fills_merged_cells_and_notices_errors(name):
    """Saved by LibreOffice. The table starts at B4, and D5:D6, D7:D9 and E5:E6 are merged."""
    dataset = read_dataset(Path(__file__).with_name("samples") / name, "y")
    assert dataset.X["region"].tolist() == list("NNSSSW")
    assert dataset.y.tolist() == list("aababa")
    assert dataset.X["x"].fillna(-1).tolist() == [1, -1, 3, -1, 6, -1]
    assert "2 cells with the error '#DIV/0!' or '#N/A', starting at B6" in " ".join(dataset.notices)


@pytest.mark.parametrize("column", [0, 25, 26, 51, 52, 701, 702])
def test_an_error_cell_is_named_as_a_spreadsheet_names_it(column):
    (notice,) = error_cells([[], [""] * column + [CellError(CellErrorType.NA, "#N/A")]])
    assert f"starting at {get_column_letter(column + 1)}2." in notice
