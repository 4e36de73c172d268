from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

import chains
from chains._expressions.parser import read_scalar
from chains._files.cells import CellReader

PLAIN = "0.7,0.2,0.1\n0.3,0.5,0.2\n0,0,1\n"
NAMED = ",sun,café,rain\nsun,0.7,0.2,0.1\ncafé,0.3,0.5,0.2\nrain,0,0,1\n"
TOP = "sun,café,rain\n" + PLAIN
SIDE = NAMED.split("\n", 1)[1]
EDGES = "from,to,probability\nsun,sun,0.7\nsun,café,0.2\nsun,rain,0.1\ncafé,sun,0.3\ncafé,café,0.5\ncafé,rain,0.2\n"
MEAN = (sympy.eye(2) - sympy.Matrix([[7, 2], [3, 5]]) / 10).inv().row(0).dot([1, 1])


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def blank(text):
    return "," * text.split("\n")[0].count(",") + "\n"


SAVED = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": each_line(lambda line: ",".join(f'"{c.replace(".", ",")}"' for c in line.split(","))),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "empty rows": lambda text: text.replace("\n", "\n" + blank(text)),
    "title": lambda text: "Weather\n\n" + text,
    "padded title": lambda text: "The weather; by day" + blank(text) * 2 + text,
    "title with a comma": lambda text: "Our weather, by day\n" + text,
    "footer": lambda text: text + "\nSource: a notebook" + blank(text),
    "comments": lambda text: "# made up, for a test\n" + text + "# the end\n",
    "hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "trailing delimiters": each_line(lambda line: line + ",,"),
    "margin": each_line(lambda line: "," + line),
    "padding": lambda text: text.replace(",", " , "),
    "percent": lambda text: text.replace("0.7", "70%").replace("0.2", "20 %"),
    "fractions": lambda text: text.replace("0.5", "1/2").replace("0.1", "'1/10").replace("0.3", "=3/10"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("text", [PLAIN, NAMED, TOP, SIDE, EDGES], ids=["plain", "named", "top", "side", "edges"])
def test_however_it_was_saved(load, text, form):
    chain = load(SAVED[form](text))
    assert chain.steps().mean() == MEAN == Rational(70, 9)
    assert chain.states == ((0, 1, 2) if text is PLAIN else ("sun", "café", "rain"))


@pytest.mark.parametrize(
    ("text", "states", "mean"),
    [
        (",0,1\n0,0.5,0.5\n1,0,1\n", (0, 1), 2),
        ("state,0,1\n0,0.5,0.5\n1,0,1\n", (0, 1), 2),
        ("From \\ To,5,-1\n5,0.5,0.5\n-1,,\n", (5, -1), 2),
        ("0,1\n0.5,0.5\n0,1\n", (0, 1), 2),
        ('"a","b"\n"a",0.5,0.5\n"b",0,1\n', ("a", "b"), 2),
        (",b,a\na,0.25,0.75\nb,1,0\n", ("a", "b"), 4),
        ("STATE,UP,DOWN\nup,0.5,0.5\ndown,-,1\n", ("up", "down"), 2),
        (",AA,Aa\nAA,0.5,0.5\nAa,0,1\n", ("AA", "Aa"), 2),
        (",00,01\n00,0.5,0.5\n01,0,1\n", ("00", "01"), 2),
        (",a,b,Total\na,0.5,0.5,1\nb,0,1,1\nTotal,0.5,1.5,2\n", ("a", "b"), 2),
        (",a,total\na,0.25,0.75\ntotal,0,1\n", ("a", "total"), Rational(4, 3)),
        (",1,\n,,1\n,,\n", (0, 1, 2), 2),
        (",0.5,0.5\n,,\n1,,\n", (0, 1, 2), 3),
        (",0.5,0.5\n0.5,,0.5\n,,1\n", (0, 1, 2), 2),
        ("a,,1,\nb,,,1\nc,,,\n", ("a", "b", "c"), 2),
        ("5e-01 5e-01\n0 1\n", (0, 1), 2),
        ("1\n", (0,), 0),
        (",a,b\na,0.5,0.5\n", ("a", "b"), 2),
        ("before,a,end\na,0.5,0.5\nstart,1,0\n", ("a", "start", "end"), 2),
        ("before,1,2\n0.0,1,0\n1.0,0.5,0.5\n", (0, 1, 2), 3),
        ("from,to,p,why\na,a,0.5,rolls a 6\na,b,0.5,2 heads\n", ("a", "b"), 2),
        (",some,all\nsome,0.5,0.5\n", ("some", "all"), 2),
        ("from,win,lose\nbet,0.5,0.5\n", ("bet", "win", "lose"), 1),
        ("from,start,end\nstart,0.5,0.5\n", ("start", "end"), 2),
        ("start,end\n0.5,0.5\n0,1\n", ("start", "end"), 2),
        ("k,0,1,2,3\n1,0.5,0,0.5,0\n2,0,0.5,0,0.5\n", (1, 2, 0, 3), 2),
        (",to b,to a\nfrom a,0.25,0.75\nfrom b,1,0\n", ("from a", "from b"), 4),
        ('"","X20","X10"\n"10",0.25,0.75\n"20",1,0\n', (10, 20), 4),
        ('"V1" "V2"\n"1" 0.5 0.5\n"2" 0 1\n', (1, 2), 2),
        ('"","in","out"\n"1",0.5,0.5\n"2",0,1\n', ("in", "out"), 2),
        ("from,to,proportion,event\na,a,0.5,rolls again\na,b,0.5,wins the game!\n", ("a", "b"), 2),
        ("source_node,target_node\na,a\na,b\n", ("a", "b"), 2),
        (",start,p,end\nstart,0,1,0\np,0,0,1\nend,0,0,1\n", ("start", "p", "end"), 2),
        ("from,to,probability\na,b,1\ntotal,,0\n", ("a", "total", "b"), 1),
        (",1\n,1\n", (0, 1), 1),
        ("0,1,\n1,,\n", (0, 1), 0),
        ("a,,,\nb,1/2,1/2,\nc,1,,\n", ("a", "b", "c"), 0),
        (",a,b,Notes\na,０．５,0.5,at home\nb,0,1\n", ("a", "b"), 2),
        ("from,to,p\nx,café\u00a0noir,1\ncafe\u0301 noir,y,1\n", ("x", "café noir", "y"), 2),
        ("1-p,p\n0,1\n", (0, 1), 1 / sympy.Symbol("p")),
        (",p,q\np,1-p,p\nq,0,1\n", ("p", "q"), 1 / sympy.Symbol("p")),
        ("1-0,5p;0,5p\n0;1\n", (0, 1), 2 / sympy.Symbol("p")),
        ("Target,SOURCE,Prob (%)\n1,0,25\n0,0,75\n", (0, 1), 4),
        (",from,to,p,notes\n0,a,b,1,so it ends!\n", ("a", "b"), 1),
        ("from,to,probability\na,b,1\nb,,\nTotal,,1\n", ("a", "b"), 1),
        ('from,to,probability\n"(0, 1)","(2,)",1\n', ((0, 1), (2,)), 1),
    ],
)
def test_layouts(load, text, states, mean):
    chain = load(text)
    assert (chain.states, chain.steps().mean()) == (states, mean)


@given(st.data())
def test_any_matrix_agrees_with_from_matrix_or_is_refused(tmp_path_factory, data):
    size = data.draw(st.integers(2, 4))
    rows = data.draw(st.lists(st.lists(st.integers(0, 2), min_size=size, max_size=size), min_size=size, max_size=size))
    rows = [[Fraction(weight, sum(row) or 1) for weight in row] for row in rows]
    names = data.draw(st.sampled_from([list("abcd"), [0, 1, 2, 3], [1, 2, 3, 4]]))[:size]
    top, side, zero = data.draw(st.tuples(st.booleans(), st.booleans(), st.sampled_from(["0", ""])))
    grid = [[name] * side + [cell or zero for cell in row] for name, row in zip(names, rows, strict=True)]
    path = tmp_path_factory.mktemp("matrix") / "m.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [[""] * side + names] * top + grid))
    expected = chains.Chain.from_matrix(rows, start=0).steps().mean()
    try:
        assert chains.read(path).steps().mean() == expected
    except chains.ChainError:
        assert not zero or (side and not top)


def test_costs_and_parallel_moves(load):
    chain = load("from,to,probability,Beer,'p\n0,1,1/2,2,\n0,1,1/2,-4,1\n")
    assert chain.costs == ("Beer", "p")
    assert (chain.total("Beer").mean(), chain.total("Beer").variance()) == (-1, 9)


def test_start(load, refusal):
    assert load(PLAIN, start="1").steps().mean() == load(PLAIN, start=1).steps().mean() == Rational(20, 3)
    assert load(NAMED, start={"café": "1/2", "rain": 0.5}).steps().mean() == Rational(10, 3)
    assert load('from,to,p\nx,"(0, 1)",1\n', start="(0,1)").steps().mean() == 0
    assert "start=... (--start) with one of sun, café, rain" in refusal(NAMED, start="snow")
    assert "is not a state" in refusal(NAMED, start=[1])


def test_weights(load, refusal):
    assert load("7,2,1\n3,5,2\n0,0,0\n", weights=True).steps().mean() == MEAN
    assert load(",a,b,sum\na,3,1,4\nb,0,0,0\nsum,3,1,4\n", weights=True).steps().mean() == 4
    assert "weights=True (--weights)" in refusal("7,2,1\n3,5,2\n0,0,0\n")
    assert load("a,b\n3,1\n,\n", weights=True).steps().mean() == 4
    assert "this empty row" in refusal("10,20\n3,1\n,\n", weights=True)
    assert "with the states 1, 2 or without names" in refusal(",1,2\n1,,3\n2,3,\n", weights=True)
    assert "the row 'c' and the column 'b'" in refusal(",a,b\na,1,1\nc,0,1\n", weights=True)


def test_the_decimal_mark_is_never_guessed(load, refusal):
    text = "from;to;probability;cost\na;b;1;1.250\n"
    assert "line 2, column 4 ('cost'): '1.250' is ambiguous" in refusal(text)
    assert "(--decimal-mark)" in refusal(text.replace(".", ","))
    assert load(text, decimal_mark=",").total("cost").mean() == 1250
    assert load(text, decimal_mark=".").total("cost").mean() == Rational(5, 4)
    assert load(text.replace(";", ",")).total("cost").mean() == Rational(5, 4)
    assert load(text.replace(";1;", ";1,0;")).total("cost").mean() == 1250
    assert "has a point" in refusal(PLAIN, decimal_mark=",")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.5,0.4\n0,1\n", "line 1: the probabilities from state 0 sum to 9/10, not 1: 1/10 is missing"),
        ("0.5,0\n0.5,1\n", "the columns sum to 1"),
        ("1.5,-0.5\n0,1\n", "line 1, column 2: a probability cannot be negative"),
        ("0.5,0.5\n0,1?\n", "line 2, column 2: Cannot read"),
        ("0.5,0.5\n0,nan\n", "not a finite number"),
        ("0.5,0.5\n0,1/0\n", "divides by zero"),
        ("0.5,0.5\n0,9^9^9^9\n", "limit of magnitude"),
        ("0,1\n3-Jan,3-Feb\n", "is a date"),
        ("0.5,0.5\nN/A,1\n", "missing value"),
        ("0.5,0.5,0\n0,0.5,0.5\n", "must be square"),
        ("0,1,0\n1,0,0\n", "must be square"),
        ("0.5,0.5,\n,,\n0.5,0.5,\n", "line 2: this empty row may be spacing"),
        (",sun,rain\nsun,0.5,0.5\nrian,0.5,0.5\n", "line 3: the row 'rian' and the column 'rain' may be one"),
        ("s,sun,rain\nSonne,0.5,0.5\nrain,0,1\n", "the row 'Sonne' and the column 'sun' may be one"),
        ("from,to,p\nSUN,rain,0.25\nsun,snow,0.75\n", "The rest is under 'sun'"),
        ("0.5,0.4\n0.5,0.5\n", "1/10 is missing. Correct them."),
        ("from,to,p,why\na,a,0.5,rolls a 6\na,b,0.5,2\n", "head it notes"),
        (",a,b,Total\na,3,1,7\nb,0,0,0\n", "a wrong total or a state"),
        ("before,0,1\n0,0.5,0.5\n", "with the states 0 or with the states before, 0"),
        (",a,a\na,0.5,0.5\na,0,1\n", "two columns are named 'a'"),
        (",a,b\na,0.5,0.5,1\nb,0,1\n", "line 2: the header names 2 states"),
        ("a,b,0.5\na,c,0.5\nb,c,1\nc,c,1\n", "from,to,probability"),
        ("0,1\n1/2,1/2\n,\n", "line 3: this empty row"),
        ("sun,state,rain\n0.5,sun,0.5\n0,rain,1\n", "line 1: this looks like a header"),
        ("from,to,probability\n0.00E+00,1,1\n1,0,1\n", "spelt almost like"),
        ("from;to;probability;cost\na;b;1;1.000/3\n", "'1.000' is ambiguous"),
        ("just words\n", "no table"),
        ("from,to,probability\n", "no states"),
        ("from,to,probability\na,b,0,5\n", "line 2, column 4: '5' is under no heading"),
        ("from,to,probability\na,b,\n", "probability 0"),
        ("from,to,probability\na,b,1/2\n,c,1/2\n", "line 3, column 1"),
        ("from,to,probability\na,,1\n", "line 2, column 2"),
        ("from,to,probability\na,b,1\nb;c;1\n", "line 3"),
        ("from,to,probability\nsubtitle\na,b,1\n", "line 2"),
        ("from,to,probability\na,B,1\nb,c,1\n", "spelt almost like 'b'"),
        ("from,to,probability\n0,1.0,1\n1,2,1\n", "spelt almost like 1"),
        ('from,to,probability\na,b,1\n"b,c,1\n', "line 3: the quotes"),
        ("a,b,1\nfrom,to,probability\nb,c,1\n", "above the header"),
        ("from,to,probability,x,x\na,b,1,1,2\n", "a second column"),
        ("from,to,probability,cost\na,b,1,(5)\n", "accountant"),
        ("from,to,probability\n" + "a,a,0\n" * 30 + "a,b,\x1b[31m\n", "\\x1b"),
    ],
)
def test_refusals_name_the_place(refusal, text, words):
    assert words in refusal(text)


@given(st.from_regex(r"-?[0-9]{1,30}(/0?[1-9][0-9]{0,30})?", fullmatch=True))
def test_the_shortcut_for_fractions_agrees_with_the_grammar(text):
    assert CellReader().amount(text) == read_scalar(text)
