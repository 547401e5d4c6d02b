"""Reading rows by a model's schema."""

import numpy as np
import pandas as pd
import pytest

from sortal import SortalError
from sortal.data.encoding import encode
from sortal.readers import read_rows

TRAIN = "id,size,grade,y\nr1,1.5,1,p\nr2,2.5,x,q\nr3,3.5,z,p\n"


def test_the_schema_decides_and_kept_text_is_unchanged(schema_of, write):
    schema = schema_of(TRAIN)
    rows = read_rows(write("GRADE ;id;Size\n1;007;1,50\n"), schema, keep=["id", "size"])
    assert rows.X.to_dict("list") == {"size": [1.5], "grade": ["1"]}
    assert rows.aside.iloc[0].tolist() == ["007", "1,50"]
    assert encode(schema, rows.X).values(1)[0] == 0


def test_no_row_is_dropped(schema_of, write):
    assert len(read_rows(write("size,grade\n,\n1,x\n,\n"), schema_of(TRAIN)).X) == 3
    assert len(read_rows(write("size,grade\n"), schema_of(TRAIN)).X) == 0
    rows = read_rows(write("x\n1,5\n\n2,5\n\n"), schema_of("x,y\n1,p\n"))
    np.testing.assert_array_equal(rows.X["x"], [1.5, np.nan, 2.5])
    rows = read_rows(write("city\nNew York\nLos Angeles\n"), schema_of("city,y\nOslo,p\n"))
    assert list(rows.X["city"]) == ["New York", "Los Angeles"]


@pytest.mark.parametrize("row", ["r9,4.5,x,p", "r9,4.5,x", "4.5,x"])
def test_a_file_with_no_header_matches_by_position(schema_of, write, row):
    assert read_rows(write(row), schema_of(TRAIN)).X.iloc[0].tolist() == [4.5, "x"]


def test_a_model_from_a_file_with_no_header(schema_of, write):
    schema = schema_of("ham\tsee you\nspam\twin now\n", target=1, header=False, text=2)
    for content in "hello there, you\nbye now\n", "ham\thello there, you\nham\tbye now\n":
        assert list(read_rows(write(content), schema).X["column2"]) == [
            "hello there, you",
            "bye now",
        ]
    assert list(read_rows(write("well, bye\n"), schema).X["column2"]) == ["well, bye"]
    assert list(read_rows(write("spam\tfree\n"), schema, labelled=True).y) == ["spam"]


def test_the_training_files_conventions_hold_until_contradicted(schema_of, write):
    schema = schema_of("n;day;y\n0,5;31/01/2025;p\n-9;01/02/2025;q\n", missing="-9")

    def first(content, **options):
        return read_rows(write(content), schema, **options).X.iloc[0].tolist()

    assert first("n;day\n1.234;03/04/2025\n") == [1234, pd.Timestamp("2025-04-03")]
    assert first("n,day\n1.234,03/04/2025\n1,12/31/2025\n") == [1.234, pd.Timestamp("2025-03-04")]
    assert first("n;day\n1.234;\n", decimal=".")[0] == 1.234
    assert np.isnan(first("n;day\n-9;\n")[0])


@pytest.mark.parametrize("cells", ["0.45\n", "0.45\n1.2\n"])
def test_a_change_from_percentages_to_fractions_is_noticed(schema_of, write, cells):
    rows = read_rows(write(f"rate\n{cells}"), schema_of("rate,y\n45%,p\n"))
    assert "multiply them by 100" in rows.notices[0]


def test_dates_that_may_have_the_year_first_need_a_word_which_the_model_keeps(schema_of, write):
    content = "day,y\n24-03-05,p\n24-11-17,q\n23-01-29 08:30,p\n"
    with pytest.raises(SortalError, match=r"'24-03-05' is ambiguous. Pass --date-order ymd"):
        schema_of(content)
    for order, year in ("ymd", 2024), ("dmy", 2005):
        rows = read_rows(write("day\n24-03-05\n"), schema_of(content, date_order=order))
        assert rows.X["day"][0].year == year
        assert ("year first" in " ".join(rows.notices)) == (order == "ymd")
    assert schema_of("day,y\n24-03-05,p\n25-03-05,q\n").reading  # the last part is a year


def test_the_year_first_does_not_settle_day_and_month(column):
    assert column(["99/12/31", "01/02/03"], date_order="ymd")[0].dt.year.tolist() == [1999, 2001]
    with pytest.raises(SortalError, match="ambiguous"):
        column(["03/04/2025", "04/05/2025"], date_order="ymd")


def test_labelled_rows(schema_of, write):
    path = write("size,grade,w,Y\n1,x,2,p\n2,x,3,\n3,z,4,q\n")
    rows = read_rows(path, schema_of(TRAIN), labelled=True, weight="w")
    assert (list(rows.y), list(rows.weights), list(rows.row_numbers)) == (
        ["p", "q"],
        [2, 4],
        [1, 3],
    )


def test_svmlight_rows_may_have_fewer_or_more_features(schema_of, write):
    schema = schema_of("1 1:1 3:1\n-1 2:1\n", "train.svm")
    for content in "1 2:5\n", "2:5 9:1\n":
        assert read_rows(write(content, "new.svm"), schema).X.iloc[0].tolist() == [0, 5, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sise,grade,y\n1,x,p\n", "lacks 1 column.*'size'. Did you mean 'sise'"),
        ("size,grade,y\nbig,x,p\n", "row 1 .*'size'.*'big'"),
        ("size,grade\n1,x\n", "lacks the label column 'y'"),
        ("1,2,3,4,5,6\n", "has 6 columns"),
    ],
)
def test_faults(schema_of, write, content, message):
    with pytest.raises(SortalError, match=message):
        read_rows(write(content), schema_of(TRAIN), labelled=True)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        (",2,u,a\n", [None, 2, "u"]),
        ("1,2,\n", [1, 2, None]),
        (",,u\n1,2,v\n", [None, None, "u"]),
        (",,\n1,2,v\n", [None, None, None]),
        (",1,2,u,a,,\n", [1, 2, "u"]),
    ],
)
def test_gaps_never_shift_a_file_with_no_header(schema_of, write, content, first):
    rows = read_rows(write(content), schema_of("1,2,u,a\n3,4,v,b\n5,6,u,a\n"))
    assert [None if pd.isna(value) else value for value in rows.X.iloc[0]] == first


def test_a_change_of_unit_is_noticed(schema_of, write):
    schema = schema_of("net weight,y\n5 kg,p\n")
    (told,) = read_rows(write("net weight\n11 lb\n"), schema).notices
    assert "is in 'lb', but was in 'kg'" in told
    assert not read_rows(write("net weight\n6kg\n7\n"), schema).notices


def test_a_point_that_would_have_marked_thousands_in_training_is_noticed(schema_of, write):
    schema = schema_of("a;b;y\n1.234,5;1;p\n")
    assert read_rows(write("a;b\n1.234;1\n"), schema).X["a"].tolist() == [1234]
    rows = read_rows(write("a,b\n1.234,1\n"), schema)
    assert rows.X["a"].tolist() == [1.234]
    assert "--decimal" in rows.notices[0]


@pytest.mark.parametrize(
    ("content", "day", "reason"),
    [
        ("n,day\n1,03/04/2025\n", "2025-03-04", "month first, as in training"),
        ("n;day\n1;03/04/2025\n", "2025-03-04", "month first, as in training"),
        ("n;day\n1;03.04.2025\n", "2025-04-03", "day first, as is usual with dots"),
    ],
)
def test_an_order_of_day_and_month_is_never_assumed_silently(
    schema_of, write, content, day, reason
):
    rows = read_rows(write(content), schema_of("n,day,y\n1,01/31/2025,p\n"))
    assert rows.X["day"].tolist() == [pd.Timestamp(day)]
    assert reason in rows.notices[0]
