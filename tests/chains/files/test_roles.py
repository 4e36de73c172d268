"""Every column, row and attribute has one role, or the file is refused with advice that works."""

import ast
import io
import json
import re
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import openpyxl
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import chains
from chains import Chain, ChainError, Game
from chains._files import sheet

HEADINGS = ["source", "start", "end", "target", "p", "share", "weight", "count", "label", "type", "action", "Jahr", "n"]
CELLS = [["Lancet", "BMJ"], ["0.5", "0.25", "1"], ["1", "2", "3"], ["a", "b", "z"], ["see p. 4!", ""], ["7"]]


def mean_or_refusal(path, text, **options):
    path.write_text(text)
    try:
        return chains.read(path, **options).steps().mean()
    except ChainError:
        return None


@st.composite
def counts(draw):
    """Counts of the moves from a and b to a, b and the ending z, and the mean steps by sympy's own inverse."""
    rows = [[draw(st.integers(1, 9)) for _ in "abz"] for _ in "ab"]
    block = sympy.Matrix([[sympy.Rational(count, sum(row)) for count in row[:2]] for row in rows])
    return rows, sum((sympy.eye(2) - block).inv().row(0))


@settings(max_examples=120, derandomize=True)
@given(counts(), st.booleans(), st.data())
def test_an_unrelated_column_or_attribute_never_changes_the_answer(tmp_path_factory, game, weights, data):
    (rows, mean), folder = game, tmp_path_factory.mktemp("extra")
    names = data.draw(st.sampled_from([("from", "to", "probability"), ("state", "next", "prob")]))
    extra, cells = data.draw(st.sampled_from(HEADINGS)), st.sampled_from(data.draw(st.sampled_from(CELLS)))
    moves = [
        [a, b, str(count if weights else Fraction(count, sum(row))), data.draw(cells)]
        for a, row in zip("ab", rows, strict=True)
        for b, count in zip("abz", row, strict=True)
    ]
    order = data.draw(st.permutations(range(4)))
    text = "".join(",".join(line[j] for j in order) + "\n" for line in [[*names, extra], *moves])
    assert mean_or_refusal(folder / "t.csv", text, weights=weights) in (mean, None)
    edges = [{"source": a, "target": b, "data": {names[2]: p}, "about": {extra: x}} for a, b, p, x in moves]
    graph = {"directed": True, "nodes": [{"id": name} for name in "abz"], "edges": edges}
    assert mean_or_refusal(folder / "t.json", json.dumps(graph), weights=weights) in (mean, None)


@settings(max_examples=100, derandomize=True)
@given(counts(), st.booleans(), st.sampled_from(["Row Total", "Summe", "合計", "n"]), st.data())
def test_totals_and_notes_never_change_the_answer(tmp_path_factory, game, weights, word, data):
    rows, mean = game
    rows = rows if weights else [[Fraction(count, sum(row)) for count in row] for row in rows]
    grid = [["state", *"abz"], *([name, *row] for name, row in zip("ab", rows, strict=True))]
    if place := data.draw(st.sampled_from([0, 1, 4])):
        for line in grid:
            line.insert(place, word if line is grid[0] else sum(line[1:]))
    if place := data.draw(st.sampled_from([0, 1, 3])):
        grid.insert(place, [word, *map(sum, list(zip(*grid[1:], strict=True))[1:])])
    if note := data.draw(st.sampled_from(["", "checked", "see p. 4!"])):
        grid = [[*line, "Quelle" if line is grid[0] else note] for line in grid]
    text = "".join(",".join(map(str, line)) + "\n" for line in grid)
    assert mean_or_refusal(tmp_path_factory.mktemp("totals") / "t.csv", text, weights=weights) in (mean, None)


@pytest.mark.parametrize(
    ("text", "weights", "mean"),
    [
        ("state,next,p,source\nill,ill,0.8,BMJ\nill,well,0.2,BMJ\n", False, 5),
        ("start,end,from,to,p\n2001,2002,a,a,0.8\n2001,2002,a,b,0.2\n", False, 5),
        ("page_from,page_to,count,p\na,a,40,0.8\na,b,10,0.2\n", False, 5),
        ("from,to,count,p\na,a,40,0.8\na,b,10,0.2\n", True, 5),
        ("state,like,share,end\nlike,4,4,2\nshare,1,7,2\n", True, 5),
        (",Summe,a,b,z\nSumme,65,21,31,13\na,25,12,8,5\nb,40,9,23,8\n", True, 5),
        (",a,z,Gesamt\na,0.8,0.2,1\n", False, 5),
        (",a,z,Quelle\na,0.8,0.2,Destatis\n", False, 5),
        (",a,z\na,3,3\n", True, 2),
        (",Y,N\nY,4,1\n", True, 5),
        ("state,n_0,n_1,n_2\nn_0,5,3,2\nn_1,1,7,2\n", True, 5),
        (",a,z\nall,1,0\na,0.75,0.25\n", False, 5),
        ("state,a,z\n,-,-\na,4,1\n", True, 5),
        ("state,10,20,5\n10,4,0,1\n20,1,2,1\n", True, 5),
        ("from,to,count\nSumme,,50\na,a,40\na,b,10\n", True, 5),
        ("from,to,count\nAlle,Alle,50\na,a,40\na,b,10\n", True, 5),
        ("from,to,count\na,a,40\na,b,10\na Ergebnis,,50\nb,c,2\nb,d,1\nb Ergebnis,,3\n", True, 6),
        ("Source,Target,Type,Id\na,b,Undirected,0\nb,c,Directed,1\n", False, 4),
        ("from,to,label\na,a,heads\na,b,T\n", False, 2),
        ("from,to,p,action\na,a,0.8,stay\na,b,0.2,leave\n", False, 5),
        ("from,to,p\na,a,1-0.2\na,b,1 - 80%\n", False, 5),
    ],
)
def test_the_numbers_decide(load, text, weights, mean):
    assert load(text, weights=weights).steps().mean() == mean


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("von,nach,Anteil\na,a,0.8\na,b,0.2\n", False),
        ("from,to,label\na,a,4/5\na,b,1/5\n", False),
        ("from,to,weight,how likely\na,a,3,0.8\na,b,7,0.2\n", False),
        ("from,to,weight,how likely\na,a,3,0.8\na,b,7,0.2\n", True),
        ("from,to,p,share\na,a,0.8,0.5\na,b,0.2,0.5\n", False),
        ("state,origin,next,p\na,b,a,0.8\na,b,b,0.2\n", False),
    ],
)
def test_the_advised_columns_give_the_answer(load, refusal, text, weights):
    columns = ast.literal_eval(re.search(r"columns=(\{.*?\})", refusal(text, weights=weights))[1])
    assert load(text, weights=weights, columns=columns).steps().mean() == 5
    frame = pd.read_csv(io.StringIO(text))
    assert Chain.from_matrix(frame, start="a", columns=columns).steps().mean() == 5


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("from,to,notes\na,a,stays (90%)\na,b,leaves (10%)\n", {}, "notes could hold it"),
        ("from,to,label\na,a,q\na,b,p\n", {}, "label could hold it"),
        ("from,to,p,year\na,a,.5,1\na,b,.5,1\na,a,.1,2\na,b,.9,2\n", {"weights": True}, "groups by 'year'"),
        ("state,action,next\na,left,b\na,right,c\n", {}, "this is a Game"),
        (",a,b,z\na,1,1,2\nb,1,1,2\n", {"weights": True}, "a total or a state"),
        (",a,b,z,n\na,52,17,6,31\nb,21,38,14,12\n", {"weights": True}, "the column 'n' has no row"),
        (",a,b,z,Anzahl\na,52,17,6,78\nb,21,38,14,74\n", {"weights": True}, "nearly the sum"),
        (",a,b,z,Total (n)\na,52,17,6,78\nb,21,38,14,74\n", {"weights": True}, "a wrong total"),
        (",a,b,z,N\na,52,17,6,78\nb,21,38,14,74\nN,73,55,20,152\n", {"weights": True}, "its column does not"),
        ("state,,1,2,3\n1,75,52,17,6\n2,73,21,38,14\n3,20,0,0,20\n", {"weights": True}, "looks like a header"),
        (",a,b,z,Total\na,n/a,17,6,75\nb,21,38,14,73\n", {"weights": True}, "line 2, column 2: 'n/a' marks"),
        (",a,z,n\na,0.8,0.2,120\n", {"weights": True}, "the column 'n' has no row"),
        ("x,wet 2,dry 2,ice 2\nwet 1,.5,.3,.2\ndry 1,.5,.3,.2\n", {}, "label them alike"),
        ("x,wet 2,ice 2\nwet 1,.5,.5\n", {}, "label them alike"),
        ("start,share,end\n6,3,1\n2,5,3\n0,0,1\n", {"weights": True}, "a matrix, or the headings"),
        (",a,b,z,N,rank\na,12,8,5,25,2\nb,9,23,8,40,1\n", {"weights": True}, "adds up those before it"),
        ("from,to,count\na,a,4\na,b,1\na,Total,5\n", {"weights": True}, "the sums of the others"),
        ("from,to,count\nSun,sun,4\nsun,rain,1\n", {"weights": True}, "line 2: no move leads to 'Sun'"),
        ("from,to,count\nsun,sun,4\nsun.,rain,1\n", {"weights": True}, "line 3: no move leads to 'sun.'"),
        ("from,to,rate\na,a,birth\na,b,death\n", {}, "rate could hold it"),
        (",from,to\n0.9,a,a\n0.1,a,b\n", {}, "under no heading"),
        ("state,Zug,next,p\na,x,b,1\na,y,c,1\n", {}, "this is a Game"),
        ("from,to,p,time\na,b,1,2h-3h\n", {}, "a range"),
        ("0,0.5\n0.5,0\n", {}, "transient block"),
        ("from,to,p,days\na,b,1,10–14 days\n", {}, "a range"),
        ("from,to,p,fee\na,b,1,$5-$8\n", {}, "a range"),
        ("from,to,p\na,b,1\n", {"columns": {"probability": "q"}}, "Line 1 has from, to, p"),
    ],
)
def test_what_could_mean_two_things_is_refused(refusal, text, options, words):
    assert words in refusal(text, **options)


def test_a_table_with_actions_is_a_game(load):
    text = "state,action,next,p,prize\ns,keep,end,1,3\ns,roll,s,1/2,1\ns,roll,end,1/2,4\n"
    game = load(text)
    assert isinstance(game, Game) and game.actions("s") == ("keep", "roll")
    assert (game.maximum("prize").value, game.minimum("prize").value) == (5, 3)
    assert load(text.replace("action", "Zug"), columns={"action": "Zug"}).maximum().value == 2
    with pytest.raises(ChainError, match="this is a Game"):
        Chain.from_matrix(pd.read_csv(io.StringIO(text)), start="s")


def test_the_display_says_how_it_was_read(load):
    shown = " ".join(repr(load("state,next,p,source\na,b,1,BMJ\nb,c,1,BMJ\n")).split())
    assert "from = 'state', to = 'next', probability = 'p'. Skipped: source." in shown
    assert "Skipped: the column 'Sum'" in " ".join(repr(load(",a,z,Sum\na,.5,.5,1\n")).split())


@pytest.mark.parametrize(
    "text",
    [
        r"$$P = \begin{pmatrix} \frac{3}{4} & \tfrac14 \\[2pt] 0 & 1 \\ \end{pmatrix}.$$",
        "\\left[\\begin{array}{c|c}\n .75 & 1/4 \\\\ \\hline\n 0 & 1\n\\end{array}\\right]",
        "array([[0.75, 0.25],\n       [0.  , 1.  ]])",
        "[[0.75 0.25]\n [0.   1.  ]]",
        "     [,1] [,2]\n[1,] 0.75 0.25\n[2,] 0.00 1.00",
        "P <- matrix(c(0.75, 0, 0.25, 1), nrow = 2)",
        "matrix(c(3/4, 1/4,\n 0, 1), 2, 2, byrow=TRUE)",
        "[0.75 0.25; 0 1]",
    ],
)
def test_a_pasted_matrix(text):
    assert Chain.from_matrix(text, start=0).steps().mean() == 4
    assert Chain.from_matrix(text, start="x", states="xy").endings() == {"y": 1}


@pytest.mark.parametrize("text", [r"\begin{pmatrix}0&1\\0&1\end{pmatrix}^T", "t(matrix(c(0, 0, 1, 1), 2))"])
def test_nothing_beside_a_pasted_matrix_is_dropped(text):
    with pytest.raises(ChainError, match="beside the matrix"):
        Chain.from_matrix(text, start=0)


@pytest.mark.parametrize(
    ("body", "mean"),
    [
        ("*Edges\n1 2\n% one way\n*Arcs\n2 3\n", 4),
        ("*Edgeslist\n1 2\n*Arcslist\n2 3\n", 4),
        ("*Arcs\n1 1 2/3 c Blue\n1 2 1/3\n2 3\n", 4),
        ("*Matrix\n0.5 0.5 0\n0 0 1\n0 0 0\n", 3),
    ],
)
def test_pajek(load, body, mean):
    chain = load('*Vertices 3\n1 "the start" 0.1 0.2\n' + body, ".net")
    assert (chain.states, chain.steps().mean()) == (("the start", 2, 3), mean)


def test_gexf_leaves_out_a_weight_of_one(load):
    text = """<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph defaultedgetype="directed">
        <nodes><node id="0" label="a"/><node id="1" label="b"/></nodes>
        <edges><edge source="0" target="0" weight="3"/><edge source="0" target="1"/></edges></graph></gexf>"""
    assert load(text, ".gexf", weights=True).steps().mean() == 4


def workbook(rows, *merges):
    """Each formula has the saved result 0, as a program that cannot work it out leaves it."""
    book, saved, patched = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(patched, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(name)))
    return patched.getvalue()


def test_unsaved_results_and_merged_cells(load, refusal):
    assert load(workbook([["=2/3", "=1/3"], [0, 1]]), ".xlsx").steps().mean() == 3
    assert load(workbook([["=5-2", 1], [0, "=1-1"]]), ".xlsx", weights=True).steps().mean() == 4
    assert "not been worked out" in refusal(workbook([["=1-B1", "=1/3"], [0, 1]]), ".xlsx")
    rows = [["from", "to", "p", "fee"], ["a", "a", 0.75, 2], [None, "b", 0.25]]
    assert load(workbook(rows, "A2:A3", "D2:D3"), ".xlsx").total("fee").mean() == 8
    assert "merged across" in refusal(workbook(rows, "C2:D2"), ".xlsx")


def test_threads_leave_the_warning_filters_alone(tmp_path):
    (path := tmp_path / "t.xlsx").write_bytes(workbook([[0.5, 0.5], [0, 1]]))
    chains.read(path)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(chains.read, [path] * 12))
    assert warnings.filters == before


def test_too_many_cells_are_refused_before_they_are_read(load, refusal, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_CELLS", 5)
    assert "limit of 5 cells" in refusal("0,1\n0,1\n")
    with chains.limits(bytes=5e9):
        assert load("0,1\n0,1\n").steps().mean() == 1


@pytest.mark.parametrize("name", ["loop.csv", "loop.csv/inner.csv", "gone/game.csv", "x" * 300 + ".csv"])
def test_a_failed_write_is_a_refusal(tmp_path, name):
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    with pytest.raises(ChainError, match="Cannot write"):
        Chain.from_matrix([[1]], start=0).write(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["loop.csv"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Kosten", [50, 32, 0]),
        ("Alter", [54, 67, 71]),
        ("Cost", [50, 32]),
        ("Anteil", ["58%", "42%"]),
        ("Einwohner", [1200, 830]),
    ],
)
def test_a_stray_column_of_numbers_among_counts_is_no_ending(load, refusal, heading, cells):
    rows = ["Well,60,30,10", "Sick,14,28,28", "Dead,0,0,0"][: len(cells)]
    assert load("\n".join(["state,Well,Sick,Dead", *rows]), weights=True).steps().mean() == 5
    text = "\n".join([f"state,Well,Sick,Dead,{heading}", *map("{},{}".format, rows, cells)])
    assert f"the column '{heading}' has no row" in refusal(text, weights=True)
    assert heading in load(f"{text}\n{heading},0,0,0,0" + "\nDead,0,0,0,0" * (len(cells) < 3), weights=True).states


@pytest.mark.parametrize("last", ["0,0,0,7", "0,0,25,7", "0,0,1,7"])
def test_a_matrix_that_is_whole_without_a_column_does_not_take_it_as_an_ending(refusal, last):
    text = f"state,a,b,z,Kosten\na,60,30,10,0\nb,14,28,28,9\nz,{last}\n"
    assert "the column 'Kosten' has no row" in refusal(text, weights=True)


def test_a_state_that_only_stays_or_dies_is_no_ending(load):
    assert load("state,a,b,Dead\na,60,30,10\nb,0,21,7\n", weights=True).steps().mean() == Fraction(11, 2)
    table = pd.crosstab(pd.Series(list("abb")), pd.Series(list("bbz")))
    assert Chain.from_matrix(table, start="a", weights=True).steps().mean() == 3


@pytest.mark.parametrize(("name", "ending"), [("Initial", ""), ("Initial", "z,0,1\n"), ("Anfang", "z,0,1\n")])
@pytest.mark.parametrize("weights", [False, True])
def test_a_top_row_with_no_column_starts_only_if_it_is_chosen(load, refusal, name, ending, weights):
    text = f"state,a,z\n{name},1,0\na,0.8,0.2\n{ending}"
    assert f"the top row '{name}' has no column" in refusal(text, weights=weights)
    assert [load(text, weights=weights, start=start).steps().mean() for start in (name, "a")] == [6, 5]


@pytest.mark.parametrize("header", ["n,count", "value,p", "patients,prob", "No. of trips,weight"])
def test_two_columns_that_could_be_the_weights(load, refusal, header):
    text, first = f"from,to,{header}\na,a,40,3\na,b,10,2\n", header.split(",")[0]
    assert f'columns={{"probability": "{first}"}}' in refusal(text, weights=True)
    assert load(text, weights=True, columns={"probability": first}).steps().mean() == 5
    assert load(text.replace(header, "count,drinks"), weights=True).total("drinks").mean() == 14


@pytest.mark.parametrize("cell", ["60a", "60(a)", "C", "x"])
@pytest.mark.parametrize("text", ["state,a,b\na,{},40\nb,0,1\n", "from,to,count\na,a,{}\na,b,40\n"])
def test_a_letter_among_counts_is_a_symbol_only_in_a_formula(load, refusal, text, cell):
    assert "line 2: among counts" in refusal(text.format(cell), weights=True)
    assert load(text.format(f"1*{cell}"), weights=True).steps().mean().free_symbols
    assert load(text.format("w").replace("40", "2"), weights=True).steps().mean().free_symbols


@pytest.mark.parametrize("cell", ["60 (60)", "60(58%)", "60¹", "0.6 (0.5-0.7)"])
def test_a_number_with_its_share_or_footnote_is_no_product(refusal, cell):
    assert "Write the number alone" in refusal(f"state,a,b\na,{cell},40\nb,0,1\n", weights=True)


@pytest.mark.parametrize(
    ("header", "filler"),
    [("von,nach,Anzahl", ""), ("Source,Target,Weight,Trips", "1.0,"), ("from,to,weight (kg),n", "")],
)
def test_counts_under_an_unknown_heading_are_refused_with_columns_that_work(load, refusal, header, filler):
    moves = [("Well", "Well", 60), ("Well", "Sick", 40), ("Sick", "Sick", 30), ("Sick", "Dead", 10)]
    text = "\n".join([header, *(f"{a},{b},{filler}{f'{n},' * ('kg' in header)}{n}" for a, b, n in moves)])
    columns = ast.literal_eval(re.search(r"columns=({.*?})", refusal(text, weights=True))[1])
    assert load(text, weights=True, columns=columns).steps().mean() == sympy.Rational(13, 2)


def test_an_empty_row_below_the_only_row_of_counts_is_not_dropped(load, refusal):
    assert load("Counts\n\n1,2\n0,0\n", weights=True).steps().mean() == sympy.Rational(3, 2)
    for text in ("Counts\n\n1,2\n,\n", "Counts,\n,\n,1\n,\n", "Counts,,\n,,\n1,1,1\n2,3,3\n,,\n"):
        assert "this empty row" in refusal(text, weights=True)


def test_a_column_that_holds_a_count_is_no_margin(tmp_path):
    assert mean_or_refusal(tmp_path / "a.csv", "Counts,,\n,,\n,3,2\n1,,2\n,,\n", weights=True) in (None, 2)
