"""A streamed file is understood as `read_dataset` understands it, or is refused."""

import csv
import datetime as dt
import gzip
import io
import pickle
import random
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sortal
from sortal import SortalError
from sortal.data.encoding import encode, training_table
from sortal.readers import limits, read_rows, room
from sortal.readers.dialect import Dialect
from sortal.readers.source import Content
from sortal.readers.streaming import distinct
from sortal.readers.streaming.cutting import cut
from sortal.readers.streaming.files import Paths
from sortal.readers.streaming.rows import stream_rows
from tests.pieces import shrink

pytestmark = pytest.mark.filterwarnings("ignore::sortal.SortalWarning")


def flat(schema, tables):
    """Texts are compared as texts, since each table numbers its own."""
    tables = list(tables)
    columns = [np.concatenate([t.dense[at] for t in tables]) for at in range(len(schema.columns))]
    for at in tables[0].corpora:
        columns[at] = [[*t.corpora[at].texts, None][c] for t in tables for c in t.codes(at)]
    by_row = {n: np.concatenate([getattr(t, n) for t in tables]) for n in ("labels", "weights")}
    return pd.DataFrame(dict(enumerate(columns)) | by_row)


def loaded(path, **options):
    dataset = sortal.read_dataset(path, **options)
    table = training_table(dataset.X, dataset.y, dataset.weights).training_rows()
    schema = table.with_unseen_marked().schema
    positions = (dataset.row_numbers - 1)[table.positions].tolist()
    return schema, dataset.notices, positions, table.class_weights(), flat(schema, [table])


def streamed(path, **options):
    source = sortal.stream(path, **options)
    tables = list(source.tables())
    positions = [position for table in tables for position in table.positions.tolist()]
    assert source.n_rows == len(positions)
    rows = flat(source.schema, tables)
    return source.schema, source.surveyed.notices, positions, source.class_weights(), rows


def outcome(read, path, options):
    try:
        return read(path, **options)
    except SortalError as error:
        # A census knows rows and not lines, and lists only some of a great many texts.
        return re.sub(r" \(line \d+\)| and [\d,]+ more", "", str(error))


def assert_same(path, pattern=None, **options):
    """The schema, or else the error."""
    whole, pieces = outcome(loaded, path, options), outcome(streamed, pattern or path, options)
    if isinstance(whole, str) or isinstance(pieces, str):
        assert pieces == whole
        return whole
    assert pieces[:3] == whole[:3]
    np.testing.assert_allclose(pieces[3], whole[3])
    pd.testing.assert_frame_equal(pieces[4], whole[4], check_exact=True)
    return whole[0]


def as_csv(columns, n_rows=300, separator=",", **late):
    """Each column is a function of the row. `late` puts cells in the last rows but one."""
    columns = {"size": lambda n: n % 13} | columns
    columns.setdefault("label", lambda n: "ab"[n % 3 == 0])
    rows = [[cell(n) for cell in columns.values()] for n in range(n_rows)]
    for name, cells in late.items():
        for row, cell in zip(rows[-1 - len(cells) :], cells, strict=False):
            row[list(columns).index(name)] = cell
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue()


def day(n):
    return dt.date(2020, 1, 1) + dt.timedelta(n)


WORDS = ["the", "loan", "was", "late", "paid", "never", "early", "bank", "call", "back"]

COLUMNS = {
    "fractions": lambda n: f"{n * 1.37:.2f}",
    "commas": lambda n: f"{n * 1.37:.2f}".replace(".", ","),
    "ambiguous": lambda n: f"{n + 1}.{n * 7 % 1000:03}",
    "thousands": lambda n: f"{n + 1},{n * 7 % 1000:03}",
    "whole": lambda n: n * 7 % 211,
    "binary": lambda n: n % 2,
    "money": lambda n: f"${n * 17.5:,.2f}",
    "percent": lambda n: f"{n / 4}%",
    "levels": lambda n: ["red", "green", "blue"][n % 3],
    "sorted levels": lambda n: f"town {9 - n // 40}",
    "codes": lambda n: f"{n % 120:04}",
    "empty": lambda n: "",
    "gaps": lambda n: "NA",
    "iso": day,
    "doubtful dates": lambda n: f"{n % 12 + 1}/{n // 12 % 12 + 1}/{2000 + n // 144}",
    "year first": lambda n: f"{20 + n // 100}-{n % 12 + 1:02}-{n % 28 + 1:02}",
    "unique": lambda n: f"K{n}x",
    "sentences": lambda n: " ".join(random.Random(n).choices(WORDS, k=7)),
    "lines": lambda n: ['say "no"', "one,\ntwo", 'a 5" nail\n\n'][n % 3],
}
LATE = [
    [],
    ["oops"],
    ["007"],
    ["0,5"],
    ["0.5"],
    ["1,234"],
    ["NA", "?", ""],
    ["RED", "Red"],
    ["€3"],
    ["inf"],
    ["31/01/2001"],
    ["01/31/2001"],
    [f"word{n % 30}" for n in range(120)],
]


@pytest.mark.parametrize("name", COLUMNS)
def test_a_late_cell_counts_as_it_does_in_a_loaded_file(write, monkeypatch, name):
    shrink(monkeypatch, 1500)
    for late in LATE:
        assert_same(write(as_csv({"x": COLUMNS[name]}, x=late)))


@pytest.mark.parametrize("first_year", [20, 95])
def test_two_digit_years_that_come_first(write, monkeypatch, first_year):
    shrink(monkeypatch, 1500)
    column = {"x": lambda n: f"{first_year + n // 100}-{n % 12 + 1:02}-{n % 28 + 1:02}"}
    assert_same(write(as_csv(column)), date_order="ymd")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["fractions", "commas", "ambiguous", "whole", "binary", "levels", "empty", "lines"]
)
def test_pieces_that_duckdb_reads(write, monkeypatch, name):
    for late in [], ["007"], ["0,5"], ["1,234"], LATE[-1]:
        path = write(as_csv({"x": COLUMNS[name]}, separator=";", x=late))
        by_line = outcome(loaded, path, {})
        with monkeypatch.context() as patch:
            shrink(patch, path.stat().st_size * 2 // 3, bulk=True)
            patch.setitem(globals(), "loaded", lambda *_, found=by_line, **__: found)
            assert_same(path)


def test_those_cases_cover_kinds_and_errors(write, monkeypatch):
    shrink(monkeypatch)

    def kind(name, late):
        found = assert_same(write(as_csv({"x": COLUMNS[name]}, x=late)))
        return found if isinstance(found, str) else {c.name: c.kind for c in found.columns}.get("x")

    assert (kind("whole", []), kind("whole", ["007"])) == ("numeric", "nominal")
    assert (kind("empty", []), kind("empty", ["oops"])) == ("numeric", "nominal")
    assert (kind("unique", []), kind("sentences", [])) == (None, "text")
    assert "is ambiguous" in kind("doubtful dates", [])
    assert kind("doubtful dates", ["31/01/2001"]) == "date"
    assert "row 299, column 'x': 'oops' stands where a number" in kind("fractions", ["oops"])


def test_the_commoner_decimal_mark_wins_however_varied_the_other_is(write, monkeypatch):
    shrink(monkeypatch, 3000)
    strays = [f"{sign}{7**power + n}.5" for sign in "+-" for power in (1, 3, 5) for n in range(20)]
    path = write(as_csv({"x": lambda n: f"{n + 1000},5"}, 900, x=strays))
    assert "row 780" in assert_same(path)
    assert streamed(path, numeric="x")[4].equals(loaded(path, numeric="x")[4])


def test_a_late_cell_settles_the_decimal_mark_of_earlier_pieces(write, monkeypatch):
    shrink(monkeypatch)
    path = write(as_csv({"x": COLUMNS["ambiguous"], "other": lambda n: n % 5}, other=["0,5"]))
    assert_same(path)
    assert next(sortal.stream(path).tables()).dense[1, :2].tolist() == [1000, 2007]


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": "x"},
        {"nominal": "whole"},
        {"numeric": "x"},
        {"text": "colour"},
        {"keep": "id"},
        {"missing": ["oops", "7", "red"]},
        {"ordinal": {"colour": ["red", "violet", "green", "blue"]}, "ignore": 3},
        {"weight": "w", "missing": "oops"},
        {"weight": "x", "missing": "oops"},
        {"target": "colour", "aside": "whole", "missing": "oops"},
        {"target": "whole", "ignore": "x"},
        {"target": "id", "ignore": "x"},
        {"target": "size", "cost_column": "w", "ignore": "x"},
        {"date": "year", "ignore": "x"},
    ],
    ids=str,
)
def test_options(write, monkeypatch, options):
    shrink(monkeypatch, 2000)
    columns = {"id": str, "x": COLUMNS["fractions"], "whole": COLUMNS["whole"]}
    columns |= {"colour": COLUMNS["levels"], "w": lambda n: n % 3 / 2, "year": lambda n: 1800 + n}
    assert_same(write(as_csv(columns, x=["oops"])), **options)


@pytest.mark.parametrize(
    ("cell", "late"),
    [
        (lambda n: n % 2, ["NA", "", "1.0"]),
        (lambda n: ["0", "1", "NA"][n % 3], ["other"]),
        (lambda n: "NA" if n < 150 else n % 2, []),
        (lambda n: "" if n < 150 else "yn"[n % 2], ["Y", "late"]),
        (lambda n: "", []),
        (lambda n: n / 7, []),
    ],
)
def test_labels(write, monkeypatch, cell, late):
    shrink(monkeypatch)
    colour = {"colour": lambda n: f"c{n // 100}"}  # some levels are in unlabelled rows alone
    assert_same(write(as_csv(colour | {"label": cell}, label=late)))


TABLE = as_csv({"x": COLUMNS["commas"], "note": COLUMNS["lines"], "when": day}, 120, ";")
PLAIN = as_csv({"town": COLUMNS["sorted levels"], "label": lambda n: n % 2}, 200)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TABLE.replace("\n", "\r\n"), {}),
        (TABLE.replace("\n", "\r"), {}),
        ("\ufeff" + TABLE.rstrip(), {}),
        ("\ufeffsep=;\n" + TABLE, {}),
        ("Loans\nMarch\n\n" + TABLE + "\n" * 900, {}),
        (gzip.compress(TABLE.encode()), {}),
        (gzip.compress(TABLE.encode())[:-20], {}),
        (TABLE.replace("nail", "é").encode("utf-16"), {"encoding": "utf-16"}),
        ((PLAIN + "1,é,0\n").encode("cp1252"), {"encoding": "cp1252"}),
        ((PLAIN + "1,é,0\n").encode("cp1252"), {}),
        (PLAIN, {"encoding": "rot13"}),
        (PLAIN + PLAIN, {}),
        (PLAIN + "Total,,100\n" + "\n" * 900, {}),
        (PLAIN.replace("\n0,", "\nTotal,", 1) + "Total,,1\n", {"nominal": "size"}),
        (PLAIN + ",Total,100\n,Mean,0.5\n,,\n", {}),
        (PLAIN.replace("town 1,", "Total,", 1) + ",Total,1\n", {}),
        (PLAIN + "# one\n,,\n\n1,town 1,1\n# two\n", {}),
        (PLAIN + "1,2\n" + PLAIN, {}),
        (PLAIN + '1,"open,0\n' + PLAIN, {}),
        (PLAIN.replace("\n", ",,\n"), {}),
        (PLAIN.partition("\n")[2], {}),
        (PLAIN.replace("town ", "t").replace(",", "  "), {}),
        (PLAIN.replace(",", "\t") + '1\t"open\t0\n2\t"shut"\t1\n', {}),
        (PLAIN.replace("town 5", ' "town,\n5"'), {}),
        (PLAIN.replace("town 7", '7" nail').replace("town 6", '"six\n"'), {}),
        (PLAIN.partition("\n")[0], {}),
        ("", {}),
    ],
    ids=lambda value: "" if isinstance(value, str | bytes) else str(value),
)
def test_layouts(write, monkeypatch, content, options):
    shrink(monkeypatch, 257)
    assert_same(write(content), **options)


@settings(max_examples=300)
@given(st.text('a, "\n\r\t', max_size=40), st.sampled_from(",\t "), st.integers(1, 12))
def test_a_cut_never_changes_a_record(text, separator, size):
    def records(pieces):
        try:
            found = [r for piece in pieces for r in dialect.records(piece.as_text(None))]
        except SortalError:
            return None
        return [record for record in found if record.cells]

    dialect, whole = Dialect(separator), Content("t", text.encode())
    pieces = [piece for piece, _ in cut(whole, iter([whole.data]), dialect, size)]
    assert b"".join(piece.data for piece in pieces).strip() == whole.data.strip()
    if (expected := records([whole])) is not None:
        assert [r for r in records(pieces) if any(map(str.strip, r.cells))] == [
            r for r in expected if any(map(str.strip, r.cells))
        ]


@pytest.fixture
def frame():
    n = np.arange(240)
    return pd.DataFrame(
        {
            "row_id": n,
            "single": (n / 10).astype("float32"),
            "count": pd.array(np.where(n % 9, n % 5, None), "Int64"),
            "huge": np.where(n > 200, 2**60 + n % 3, n % 4),
            "when": pd.Timestamp("2024-01-01", tz="CET") + pd.to_timedelta(n * 1234.5, "s"),
            "never": pd.array([None] * 240, "datetime64[us]"),
            "colour": pd.Categorical(np.array(["red", "blue", None])[n % 3]),
            "flag": n % 2 == 0,
            "file_row_number": n % 7 / 3,
            "list": [[1]] * 240,
            "label": np.where(n % 50, n % 3, np.nan),
        }
    )


@pytest.mark.parametrize(
    ("options", "group"),
    [({}, 240), ({"nominal": ["count", "single"], "missing": 1 / 3}, 25), ({"target": "flag"}, 70)],
)
def test_parquet(frame, tmp_path, monkeypatch, options, group):
    shrink(monkeypatch, 2500)
    path = tmp_path / "a [1]'s=table.parquet"
    (frame.drop(columns="file_row_number") if group == 70 else frame).to_parquet(
        path, row_group_size=group
    )
    assert len(assert_same(path, **options).columns) >= 7
    assert len(list(sortal.stream(path, **options).tables())) > 2


def test_a_pattern_is_its_files_end_to_end(write, frame, tmp_path, monkeypatch):
    shrink(monkeypatch)
    header, *rows = as_csv({"x": COLUMNS["ambiguous"], "id": str}, x=["0,5"]).splitlines(True)
    whole = write(header + "".join(rows))
    for name, part in ("a", []), ("b", rows[:100]), ("c", rows[100:]):
        write(gzip.compress("".join([header, *part]).encode()), f"part-{name}.csv.gz")
    write("", "part-_SUCCESS")
    assert assert_same(whole, tmp_path / "part-*").names == ("size", "x")
    frame.to_parquet(tmp_path / "whole.parquet", index=False)
    (tmp_path / "deep").mkdir()
    frame[:100].to_parquet(tmp_path / "deep" / "1.pq", index=False)
    frame[100:][frame.columns[::-1]].to_parquet(tmp_path / "deep" / "2.pq", index=False)
    shrink(monkeypatch, 10**5)
    assert len(assert_same(tmp_path / "whole.parquet", tmp_path / "**" / "*.pq").columns) == 8


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        (PLAIN.replace("town,", "city,", 1), "only one of them has 'town' and 'city'"),
        (PLAIN.replace(",", ";"), "the first is separated by commas, and the second by semicolons"),
        (PLAIN.partition("\n")[2], "only one of them seems to have a header"),
        (PLAIN + "x,town 1,1\n", "2.csv, row 201, column 'size': 'x' stands where"),
        (PLAIN + "1,2\n", "2.csv, line 202: the row has 2 cells"),
        ("@relation r\n@attribute a real\n@data\n1\n", "2.csv is in the arff format"),
    ],
    ids=range(6),
)
def test_files_that_disagree(write, tmp_path, second, problem):
    write(PLAIN, "1.csv"), write(second, "2.csv")
    with pytest.raises(SortalError, match=problem):
        streamed(tmp_path / "*.csv")


def test_parquet_files_that_disagree(tmp_path, write):
    pd.DataFrame({"a": [None, None], "y": ["p", "q"]}).to_parquet(tmp_path / "0")
    pd.DataFrame({"a": [1, 2], "y": ["p", "q"]}).to_parquet(tmp_path / "1")
    pd.DataFrame({"a": [1.5, 2], "y": ["p", "q"]}).to_parquet(tmp_path / "2")
    assert sortal.stream(tmp_path / "?").n_rows == 6
    pd.DataFrame({"a": ["x", "2"], "y": ["p", "q"]}).to_parquet(tmp_path / "3")
    with pytest.raises(SortalError, match="'a' holds numbers in the first, and text in the second"):
        streamed(tmp_path / "?")
    write("a,y\n1,p\n", "3")
    with pytest.raises(SortalError, match="only one of them is Parquet"):
        streamed(tmp_path / "?")


def test_what_cannot_be_streamed(write, tmp_path):
    for location, problem in [
        (tmp_path / "*.none", "No file matches"),
        (tmp_path / "none.csv", "There is no file"),
        (tmp_path, r"pattern in quotes, such as .*\*\.parquet"),
        ("example:iris", "cannot be streamed"),
        (pd.DataFrame(), "Expected a path or a pattern"),
    ]:
        with pytest.raises(SortalError, match=problem):
            sortal.stream(location)
    source = sortal.stream(write(as_csv({"x": COLUMNS["sentences"]})))
    with pytest.raises(SortalError, match="choose sliq, sprint or naive_bayes"):
        sortal.learner("c45").fit(source)
    with pytest.raises(SortalError, match="'x' is free text"):
        sortal.learner("sprint").fit(source)
    with pytest.raises(SortalError, match="needs a table in memory"):
        sortal.compare(source, None)
    with pytest.raises(SortalError, match="its own labels"):
        sortal.learner("naive_bayes").fit(source, ["a"])


def test_a_late_value_in_a_column_with_no_name(write, monkeypatch):
    shrink(monkeypatch)
    monkeypatch.setattr("sortal.readers.streaming.text_file.HEAD_BYTES", 1000)
    with pytest.raises(SortalError, match="has 'x' in its column 4, which has no name"):
        streamed(write(PLAIN.replace("\n", ",\n") + "1,town 1,0,x\n"))


@pytest.mark.parametrize("change", [PLAIN + "1,town 5,0\n", PLAIN.replace("town 5", "town 0")])
def test_a_file_that_changes_between_passes(write, change):
    source = sortal.stream(write(PLAIN))
    assert source.n_rows == 200
    write(change)
    with pytest.raises(SortalError, match="has changed since it was first read"):
        list(source.tables())


SHUFFLED = np.random.default_rng(0).permutation(6000).tolist()


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("id", lambda n: SHUFFLED[n], None),
        ("id", lambda n: n % 2000, "numeric"),  # distinct in the first piece alone
        ("number", lambda n: n, None),
        ("number", lambda n: SHUFFLED[n] // 2, "numeric"),
        ("number", lambda n: SHUFFLED[n], "may be a row identifier"),
        ("name", lambda n: f"N{n}", None),
        ("name", lambda n: f"N{n % 1400}", "nominal"),
        ("name", lambda n: f"N{n % 2600}", r"has 2,\d+ levels, and the limit"),
        ("note", COLUMNS["sentences"], "text"),
        ("stamp", lambda n: 10**17 + n * 999, "too many different values"),
    ],
)
def test_columns_with_more_values_than_are_kept(write, monkeypatch, name, cell, expected):
    shrink(monkeypatch, 15_000)
    monkeypatch.setattr(distinct, "EXACT_UP_TO", 2000)
    monkeypatch.setattr(distinct, "_DEVIATIONS", 3)
    monkeypatch.setattr(limits, "MAX_LEVELS", 1500)
    path = write(as_csv({name: cell}, 6000))
    if expected in (None, "numeric", "nominal", "text"):
        assert {c.name: c.kind for c in assert_same(path).columns}.get(name) == expected
    else:
        with pytest.raises(SortalError, match=expected):
            streamed(path)


def test_a_census_stays_small(write, monkeypatch):
    shrink(monkeypatch, 30_000)
    names = "money", "iso", "unique", "sentences"
    path = write(as_csv({name: COLUMNS[name] for name in names}, 5000))
    source = sortal.stream(path)
    rows = stream_rows(source.paths, source.schema)
    assert max(len(census.texts) for census in rows._survey.censuses.values()) <= 510


def test_the_bounds_of_a_count_of_distinct_values(monkeypatch):
    monkeypatch.setattr(distinct, "EXACT_UP_TO", 4096)
    values = np.random.default_rng(0).integers(60_000, size=(10, 10_000)).astype(float)
    counter = distinct.Distinct()
    for batch in values:
        counter.add(distinct.hashes_of_numbers(batch), (batch.min(), batch.max()))
    least, most = counter.bounds()
    assert least < len(np.unique(values)) < most < 1.2 * least


@pytest.mark.parametrize("packed", [False, True])
def test_shares_are_equal_runs_that_carry_no_rows(write, monkeypatch, packed):
    shrink(monkeypatch, 5000)
    text = as_csv({"x": COLUMNS["fractions"], "w": lambda n: n % 4}, 3000).encode()
    source = sortal.stream(write(gzip.compress(text) if packed else text), weight="w")
    shares = [pickle.dumps(share) for share in source.shares(4)]
    assert max(map(len, shares)) < 4000
    shares = list(map(pickle.loads, shares))
    assert [share.n_rows for share in shares] == [562, 563, 562, 563]
    parts = [part for share in shares for part in share.shares(2)]
    together = flat(source.schema, (table for part in parts for table in part.tables()))
    pd.testing.assert_frame_equal(together, flat(source.schema, source.tables()))
    assert (
        sum(share.class_weights() for share in shares).tolist() == source.class_weights().tolist()
    )


@pytest.mark.parametrize("late", LATE[:10], ids=range(10))
def test_rows_for_a_model(write, monkeypatch, late):
    shrink(monkeypatch, 2500)
    columns = {name: COLUMNS[name] for name in ("levels", "iso")} | {"x": COLUMNS["ambiguous"]}
    schema = loaded(write(as_csv(columns, 50)), numeric="size")[0]
    path = write(as_csv(columns, size=["many", "more"], x=late, levels=late, label=late))

    def read(how, **options):
        datasets = how(schema, keep="x", **options)
        frames = [
            flat(schema, [encode(schema, d.X)]).assign(row=d.row_numbers, x=d.aside["x"], y=d.y)
            for d in ([datasets] if isinstance(datasets, sortal.readers.Dataset) else datasets)
        ]
        return datasets.notices, pd.concat(frames).to_csv(index=False)

    for options in {}, {"labelled": True}, {"unlabelled": True}:
        whole = outcome(read, lambda *a, **k: read_rows(path, *a, **k), options)
        assert outcome(read, lambda *a, **k: stream_rows(Paths.of(path), *a, **k), options) == whole


def test_blank_lines_in_one_column_are_rows_at_a_cut_too(write, monkeypatch):
    shrink(monkeypatch, 7)
    classifier = sortal.learner("naive_bayes").fit(pd.DataFrame({"x": [1, 2, 8, 9]}), list("aabb"))
    path = write("x\n" + "1\n\n\n9\n\n8\n" * 20 + "\n\n")
    expected = classifier.predict_proba(read_rows(path, classifier.model_.schema).X)
    assert len(expected) == 120
    assert classifier.predict_proba(sortal.stream(path)).tolist() == expected.tolist()


@pytest.mark.parametrize("numeric", ["normal", "kernel", "mdl"])
def test_naive_bayes_learns_the_same_from_a_stream(write, monkeypatch, numeric):
    shrink(monkeypatch, 20_000)
    columns = {name: COLUMNS[name] for name in ("sorted levels", "iso")}
    columns |= {"note": lambda n: f"{COLUMNS['sentences'](n)} w{n // 100}", "w": lambda n: n % 4}
    columns["bonus"] = lambda n: n * 31 % 700 if n % 3 else 0  # one class needs the floor
    path = write(as_csv(columns, 2000))
    dataset, spec = sortal.read_dataset(path, weight="w"), f"naive_bayes(numeric={numeric})"
    whole = sortal.learner(spec).fit(dataset.X, dataset.y, dataset.weights)
    pieces = sortal.learner(spec).fit(sortal.stream(path, weight="w"))
    assert sortal.describe(pieces) == sortal.describe(whole)
    np.testing.assert_allclose(pieces.predict_proba(dataset.X), whole.predict_proba(dataset.X))


def test_notices_come_once(write, monkeypatch):
    shrink(monkeypatch)
    source = sortal.stream(write(PLAIN + "1,town 1,\n"))
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        sortal.learner("naive_bayes").fit(source).fit(source)
    assert [str(warning.message)[:15] for warning in told] == ["The target is t", "Set aside 1 row"]


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
def test_a_table_that_cannot_fit_is_refused_before_it_is_loaded(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(room, "_ALWAYS_FITS", 0)
    table, path = pd.DataFrame({"x": np.arange(5000) % 7, "y": 1}), tmp_path / f"t.{suffix}"
    (table.to_parquet if suffix == "parquet" else table.to_csv)(path, index=False)
    with room.granting(200_000):
        assert len(sortal.read(path)[0]) == 5000
    problem = "takes at least 160kB, and there is 100kB. Train sliq, sprint or naive_bayes"
    with room.granting(100_000), pytest.raises(SortalError, match=problem):
        sortal.read(path)
