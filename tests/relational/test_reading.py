import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.errors import SortalError, SortalWarning
from sortal.relational import Facts, Foil, read_facts, read_problem, read_program

pytestmark = pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")

FACTS = "parent(ann, 'Bob Lee').\nage(ann, 61.5)."


@pytest.mark.parametrize(
    "text",
    [
        FACTS,
        "\ufeff" + FACTS.replace("\n", "\r\n"),
        gzip.compress(FACTS.encode()),
        "% a. b(\n/* parent(x, y).\n */ 'parent'( 'ann' ,\n'Bob\\x20\\Lee' ) . age(ann,6.15e1).%",
        ":- dynamic age/2.\n:- modeb(*, parent(+a, -b)).\n" + FACTS,
    ],
)
def test_spellings_of_the_same_facts(folder, text):
    assert read_facts(folder(bk_pl=text)).to_prolog() == FACTS


def test_prolog_reads_each_term_as_we_do(folder, swipl):
    terms = ["007", "-0", "0x1F", "0'a", "1.0e10", "1e22", "-2.50", "'it''s'", "'12'", '"s"', "[]"]
    terms += ["f(a, [1, 'B'])", "josé", "+", "'\\n\\\\'", "123456789012345678901234567890", "'[]'"]
    goals = [f"p({at}, {term})" for at, term in enumerate(terms)]
    facts = read_facts(folder(bk_pl="".join(f"{goal}.\n" for goal in goals)))
    assert swipl(facts.to_prolog(), goals) == [True] * len(terms)


VALUES = st.text() | st.integers() | st.floats(allow_infinity=False) | st.none()


@given(rows=st.lists(st.tuples(VALUES, VALUES), min_size=1), name=st.text(min_size=1))
def test_written_facts_read_back(tmp_path_factory, rows, name):
    path, text = tmp_path_factory.getbasetemp() / "facts.pl", Facts({name: rows}).to_prolog()
    path.write_text(text, encoding="utf-8")
    assert read_facts(path).to_prolog() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(a).\np(b)\np(c).", "line 3: .* full stop of the fact or rule on line 2"),
        ("p(a).\np(Bob).", "line 2: 'Bob' is a variable"),
        ("p(a).\nq(X) :- p(X).", "line 2: this is a rule"),
        ("p('a).\np(b).", "line 1: ' opens here"),
        ("p(a). /* p(b).", r"/\* opens here"),
        ("p(mary-ann).", "quote any name"),
        ("p(\u2018ann\u2019).", "quote any name"),
        ("p('C:\\qq').", "not one of Prolog's escapes"),
        ("p(1e999).", "too large"),
        ("12.", "not a fact"),
        ("p(" + "f(" * 5000, "nest more than 100"),
        (b"p('Zo\xeb').", "--encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_prolog_is_refused_with_its_line(folder, text, message):
    with pytest.raises(SortalError, match=f"bk.pl.*{message}"):
        read_facts(folder(bk_pl=text))


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"exs_pl": "pos(t(a)). neg(t(b))."}, {}),
        ({"positive_pl": "t(a).", "negative_pl": "t(b)."}, {}),
        ({"t_f": "t(a).", "t_n": "t(b)."}, {}),
        ({"exs_pl": "pos(t(a)). neg(t(b)). pos(u(b))."}, {"target": "t"}),
        ({"positive_csv": "id\na\n", "negative_csv": "id\nb\n"}, {"target": "t"}),
        ({"t_csv": "id,class\na,Yes\nb,no\nc,\n"}, {"label": "class"}),
        ({"t_csv": "class,id\nbad,a\ngood,b\n"}, {"label": "class", "positive": "bad"}),
    ],
)
def test_layouts_of_examples(folder, files, arguments):
    problem = read_problem(folder(bk_pl="p(a).", **files), **arguments)
    assert (problem.target, problem.positives, problem.negatives) == ("t", [("a",)], [("b",)])
    assert problem.facts.to_prolog() == "p(a)."


@pytest.mark.parametrize(
    "text",
    [
        "id,name,height,born\n1,Ann Lee,1.5,2001-02-23\n2,bob,2.0,1999-12-31\n",
        "id;name;height;born\r\n1;Ann Lee;1,5;23.02.2001\r\n2;bob;2,0;31.12.1999\r\n;;;\r\n",
        "\ufeffid\tname\theight\tborn\n1\t Ann Lee \t1.50\t2/23/2001\n\n2\tbob\t2\t12/31/1999",
        "id,name,height,born\n,,-,\n1,Ann Lee,1.5,2001-02-23\n2,bob,2,1999-12-31\nTotal,,3.5,\n",
    ],
)
def test_spellings_of_the_same_table(folder, text):
    assert read_facts(folder(people_csv=text)).to_prolog().splitlines() == [
        "people(1, 'Ann Lee', 1.5, 20010223).",
        "people(2, bob, 2, 19991231).",
    ]


@pytest.mark.parametrize("last", ["Cy Young", '"Young, Cy"'])
def test_a_single_column_is_not_cut_at_spaces(folder, last):
    facts = read_facts(folder(man_csv=f"full name\nAl Ray\nBob Lee\nDan Poe\n{last}\n"))
    assert facts.to_prolog().splitlines()[:2] == ["man('Al Ray').", "man('Bob Lee')."]


def test_keys_agree_between_tables(folder):
    data = folder(a_csv="id,who\n17,Ann\n17B,Ann\n", b_csv="id,who\n17,ANN\n9007199254740993,ANN\n")
    lines = read_facts(data).to_prolog().replace("ANN", "Ann").splitlines()
    assert lines == [
        "a(17, 'Ann').",
        "a('17B', 'Ann').",
        "b(17, 'Ann').",
        "b(9007199254740993, 'Ann').",
    ]
    assert len(read_facts(data)._constants()) == 4


def test_gaps_do_not_join(folder):
    facts = read_facts(folder(a_csv="id,k\n1,\n2,x\n", b_csv="k,n\n,1\nx,2\n"))
    program = read_program(folder("rules", t_pl="t(A) :- a(A, K), b(K, _).") / "t.pl")
    assert program.predict(facts, [1, 2]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"notes_txt": ""}, {}, "holds no Prolog file"),
        ({"bk_pl": "p(a)."}, {}, "no examples in"),
        ({"bk_pl": "parent(a)."}, {"target": "parnet"}, "Did you mean 'parent'"),
        ({"exs_pl": "pos(t(a)). pos(u(a))."}, {}, "--target: 't' or 'u'"),
        ({"t_csv": "id,class\n1,red\n2,blue\n"}, {"label": "class"}, "--positive"),
        ({"t_csv": "id,class\n1,yes\n2,no\n"}, {"label": "klass"}, "no column 'klass'"),
        ({"t_csv": "a,b\n1,2\n", "t_tsv": "a\tb\n1\t2\n"}, {}, "name one relation"),
        ({"bk_pl": "p(a)."}, {"encodng": "x"}, "Did you mean 'encoding'"),
    ],
)
def test_bad_folders(folder, files, arguments, message):
    with pytest.raises(SortalError, match=message):
        read_problem(folder(**files), **arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(a, 1.5). p(b, 2.5). p(c, 1,5).", r"number of arguments.* p\(c, 1, 5\)"),
        ("length(a, 1). length(b, 2).", "called length_"),
        ("p(a). p('B').", r"No fact mentions 1 case, such as t\(b\)"),
        ("p(a). q(b). neg(t(a)).", "both positive and negative"),
    ],
)
def test_likely_slips_get_a_notice(folder, text, message):
    with pytest.warns(SortalWarning, match=message):
        Foil().learn(read_problem(folder(bk_pl=f"{text} pos(t(a)). neg(t(b)).")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no clause"),
        ("t(A) :- p(A).\nu(A) :- p(A).", "line 2: .* defines u/1"),
        ("t(A) :- B > 1, p(A, B).", "no value yet"),
        ("t(A) :- p(A, B), \\+ t(B).", "negates t/1"),
        ("t(A) :- p(A) ; q(A).", "line 1"),
        ("t(A) :- p(A, B), B is 1.", "line 1"),
        ("t(A) :- p(A, B), integer(B).", "integer/1 is built into Prolog"),
    ],
)
def test_programs_beyond_the_learned_form_are_refused(folder, text, message):
    with pytest.raises(SortalError, match=message):
        read_program(folder(t_pl=text) / "t.pl")


def test_an_edited_program_may_have_constants_and_repeats_in_its_head(folder):
    program = read_program(folder(t_pl="t(ann, _).\nt(X, X) :- p(X).") / "t.pl")
    cases = [("ann", "x"), ("bob", "bob"), ("bob", "x"), ("x", "x")]
    assert program.explain({"p": ["bob"]}, cases).tolist() == [1, 2, 0, 0]


@pytest.mark.parametrize("name", ["loans.xls", "loans.ods"])
def test_any_workbook_is_a_table(name):
    path = Path(__file__).parents[1] / "readers" / "samples" / name
    assert read_facts(path).to_prolog().startswith("loans(1.234, 3, red, 20250403, p).")
