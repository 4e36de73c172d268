"""The same numbers give the same chain, whatever holds them."""

import datetime
import io
import json
from fractions import Fraction

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chains
from chains import Chain, ChainError

P = [[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0, 0, 1]]
MEAN = Fraction(70, 9)
WEATHER = ["sun", "cloud", "rain"]


def moves_of(chain):
    return {state: {target: chance for target, chance, _ in chain.moves(state)} for state in chain.states}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


@st.composite
def matrices(draw):
    size = draw(st.integers(2, 4))
    counts = st.lists(st.integers(0, 3) | st.integers(0, 400), min_size=size, max_size=size).filter(any)
    names = draw(st.sampled_from([["sun", "café", "light rain", "a"], [0, 1, 2, 3], [1, 2, 3, 4], [30, -1, 7, 0]]))
    rows = [[Fraction(count, sum(row)) for count in row] for row in (draw(counts) for _ in range(size))]
    return names[:size], rows, draw(st.permutations(names[:size]))


@pytest.mark.slow
@settings(max_examples=30, deadline=None)
@given(matrices())
def test_every_route_gives_the_same_chain(tmp_path_factory, matrix):
    names, rows, shuffled = matrix
    meant = {a: {b: p for b, p in zip(names, row, strict=True) if p} for a, row in zip(names, rows, strict=True)}
    floats, folder, start = np.array(rows, float), tmp_path_factory.mktemp("routes"), names[0]
    frame = pd.DataFrame(floats, index=names, columns=names)[shuffled]
    edges = [(a, b, float(p)) for a in names for b, p in meant[a].items()]
    listed = pd.DataFrame(edges, columns=["source", "target", "prob"])
    graph = nx.DiGraph([(a, b, {"prob": p}) for a, b, p in edges])
    for name, digits in [("pandas", None), ("r", "%.15g"), ("numpy", "%.18e")]:
        frame.to_csv(folder / f"{name}.csv", float_format=digits)
    frame.to_csv(folder / "european.tsv", sep="\t", decimal=",")
    frame.to_excel(folder / "matrix.xlsx")
    listed.to_csv(folder / "moves.csv.gz")
    (folder / "graph.json").write_text(json.dumps(nx.node_link_data(graph, edges="edges")))
    nx.write_graphml(graph, folder / "graph.graphml")
    nx.write_gexf(graph, folder / "graph.gexf")
    nx.write_gml(graph, folder / "graph.gml")
    found = {path.name: chains.read(path, start=start) for path in folder.iterdir()} | {
        "array": Chain.from_matrix(floats, start=start, states=names),
        "frame": Chain.from_matrix(frame, start=start),
        "frame of moves": Chain.from_matrix(listed, start=start),
        "read by pandas": Chain.from_matrix(pd.read_csv(folder / "r.csv", index_col=0), start=start),
        "read with no index": Chain.from_matrix(pd.read_csv(folder / "r.csv"), start=start),
        "graph": Chain.from_networkx(graph, start),
    }
    for route, chain in found.items():
        assert (moves_of(chain), dict(chain.start)) == (meant, {start: 1}), route


def test_long_decimals_that_are_no_floats_keep_their_digits(load):
    assert load("0.9999999999999999,1e-16\n0,1\n").steps().mean() == 10**16
    assert load("0.99999999999999999999,1e-20\n0,1\n", weights=True).steps().mean() == 10**20


def test_a_label_wins_over_a_position():
    frame = pd.DataFrame(P, index=[1, 2, 3], columns=[1, 2, 3])
    assert Chain.from_matrix(frame, start=1).steps().mean() == MEAN
    assert Chain.from_matrix(pd.DataFrame(P, columns=[1, 2, 3]), start=1).steps().mean() == MEAN
    with pytest.raises(ChainError, match=r"labelled '1', or the row at that position"):
        Chain.from_matrix(frame.rename(index=str, columns=str), start=1)


def test_a_chain_started_by_position_is_asked_by_position_or_by_label():
    chain = Chain.from_matrix(pd.DataFrame(P, index=WEATHER, columns=WEATHER), start=0)
    assert (chain.steps().means()[0], chain.endings()) == (MEAN, {2: 1})
    assert chain.probability(lambda state: state == 2) == chain.probability("rain") == 1


def test_states_rename_a_frame_unless_they_may_reorder_it():
    frame = pd.DataFrame(P, index=WEATHER, columns=WEATHER)
    assert Chain.from_matrix(frame, start="x", states="xyz").steps().mean() == MEAN
    with pytest.raises(ChainError, match=r"rename the rows .* or reorder them"):
        Chain.from_matrix(frame, start="sun", states=sorted(WEATHER))


@pytest.mark.parametrize(
    "options", [{"normalize": "index"}, {"normalize": "index", "margins": True}, {"margins": True}]
)
def test_a_crosstab_is_matched_by_label(load, options):
    before = pd.Series(["door", "door", "jam", "jam", "tea", "tea", "tea"], name="before")
    after = pd.Series(["jam", "tea", "tea", "till", "jam", "till", "till"], name="after")
    table, weights = pd.crosstab(before, after, **options), "normalize" not in options
    for chain in (
        Chain.from_matrix(table, start="door", weights=weights),
        Chain.from_matrix(table, start="door", states=["door", "jam", "tea"], weights=weights),
        load(table.to_csv(), weights=weights),
    ):
        assert chain.steps().mean() == 1 + (Fraction(9, 5) + Fraction(8, 5)) / 2
        assert (chain.states, chain._model.naming.assumed_endings) == (("door", "jam", "tea", "till"), ("till",))


def test_a_pivot_has_missing_values_for_zeros():
    moves = pd.DataFrame([("a", "a", 0.5), ("a", "b", 0.5), ("b", "c", 1)], columns=["i", "j", "p"])
    assert Chain.from_matrix(moves.pivot(index="i", columns="j", values="p"), start="a").steps().mean() == 3


def test_what_r_writes(load):
    chain = load('"","V1","V2","V3"\n"1",0.7,0.2,0.1\n"2",0.3,0.5,0.2\n"3",0,0,1\n')
    assert (chain.states, chain.steps().mean()) == ((1, 2, 3), MEAN)


def test_each_of_two_readings_can_be_had_as_advised(load, refusal):
    text = ",1,2\n0,0.5,0.5\n1,0.25,0.75\n"
    assert "the same states in the same order, or the game may end in 2" in refusal(text)
    assert load("from" + text).steps().mean() == Fraction(5, 3)
    assert load(text.replace(",1,2", ",0,1")).absorbing == ()
    text = ",win,lose\nbet,0.5,0.5\nfold,0,1\n"
    assert "add a row of zeros" in refusal(text)
    assert load(text + "win,0,0\nlose,0,0\n").steps().mean() == 1


def test_an_unknown_heading_is_told_what_to_be(load, refusal):
    text = "source_node,target_node,volume\n1,1,90\n1,2,10\n2,3,5\n"
    assert 'columns={"probability": "volume"} (--columns probability=volume), with weights=True' in refusal(text)
    assert load(text, columns={"probability": "volume"}, weights=True).steps().mean() == 11
    assert load(text, columns={"probability": None}).total("volume").mean() == 105


def test_what_was_assumed_is_recorded(load):
    text = "from,to,p\nout,out,1\nin,oot,1\n"
    naming = load(text)._model.naming
    assert (naming.assumed_start, naming.assumed_endings) == (True, ("oot",))
    assert not load(text, start="in")._model.naming.assumed_start


def test_a_graph_names_its_probabilities_as_a_file_does():
    def coin(name):
        return nx.DiGraph([("a", "a", {name: 0.9, "color": "red"}), ("a", "b", {name: 0.1})])

    assert Chain.from_networkx(coin("prob"), "a").steps().mean() == 10
    with pytest.raises(ChainError, match="odds could hold it"):
        Chain.from_networkx(coin("odds"), "a")


@pytest.mark.parametrize("start", [(1, 2, 2), ((1, 2), frozenset({3}))])
def test_our_json_comes_back_through_networkx(tmp_path, start):
    chain = Chain.explore(start, lambda state: [(state, 0.75), ((0, 0), 0.25, {"fee": 2})], until=(0, 0))
    chain.write(tmp_path / "game.json")
    again = Chain.from_networkx(nx.node_link_graph(json.loads((tmp_path / "game.json").read_text()), edges="edges"))
    assert (moves_of(again), again.start, again.total("fee").mean()) == (moves_of(chain), chain.start, 2)


def test_graph_files(load, refusal):
    graphml = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="n" for="node" attr.name="name" attr.type="string"/>
      <key id="w" for="edge" attr.name="weight" attr.type="double"><default>0.333</default></key>
      <graph edgedefault="directed">
        <node id="n0"><data key="n">in</data></node><node id="n1"><data key="n">out</data></node>
        <edge source="n0" target="n0"><data key="w">0.666</data></edge><edge source="n0" target="n1"/>
      </graph></graphml>"""
    chain = load(graphml, ".graphml", repair=True)
    assert (chain.states, chain.steps().mean()) == (("in", "out"), 3)
    assert load('*Vertices 2\n1 "a"\n2 "b"\n*Arcs\n1 1 0.75\n1 2 0.25\n', ".net").steps().mean() == 4
    assert "this is not GraphML" in refusal(graphml[:-5], ".graphml")


def test_workbooks(load, refusal):
    titled = [["Weather"], [], *([None, *row] for row in P)]
    assert load(workbook(notes=[["Made up"]], chain=titled), ".xlsx").steps().mean() == MEAN
    two = workbook(a=P, b=[["=2/3", "1/3"], [0, 1]])
    assert "the sheets a, b each hold a table" in refusal(two, ".xlsx")
    assert load(two, ".xlsx", sheet="b").steps().mean() == 3
    assert "Unknown sheet 'c'" in refusal(two, ".xlsx", sheet="c")
    assert "cell B1: the formula '=1-A1'" in refusal(workbook(a=[[0.5, "=1-A1"], [0, 1]]), ".xlsx")
    assert "is a date" in refusal(workbook(a=[[0, 1], [datetime.date(2020, 1, 2), 0.5]]), ".xlsx")
    assert "not an .xlsx workbook" in refusal("0,1\n0,1\n", ".xlsx")


def test_a_frame_that_lacks_a_row_does_not_lose_a_column():
    with pytest.raises(ChainError, match="must be square"):
        Chain.from_matrix(pd.DataFrame([[3, 1, 1], [1, 1, 1]], columns=WEATHER), start=0, weights=True)


def test_a_stopped_chain_is_read_back(tmp_path):
    stopped = Chain.from_matrix(P, start=0).stopped_after(2)
    stopped.write(tmp_path / "game.json")
    assert moves_of(chains.read(tmp_path / "game.json")) == moves_of(stopped)


@pytest.mark.parametrize(("rows", "weights"), [([[9, 0], [1, 1]], True), ([[0.5, 0.5], [0.5, 0.5]], False)])
def test_axes_named_to_and_from_are_not_read_the_other_way(tmp_path, rows, weights):
    frame = pd.DataFrame(rows, index=pd.Index(["a", "b"], name="next"), columns=pd.Index(["a", "b"], name="current"))
    frame.to_csv(tmp_path / "t.csv", index_label="To \\ From")
    with pytest.raises(ChainError, match="Transpose"):
        Chain.from_matrix(frame, start="a", weights=weights)
    with pytest.raises(ChainError, match="Transpose"):
        chains.read(tmp_path / "t.csv", weights=weights)
    assert moves_of(Chain.from_matrix(frame.T, start="a", weights=weights))["a"]["b"] == Fraction(
        1, 10 if weights else 2
    )


@pytest.mark.parametrize(
    "text",
    [
        "| | a | b | c |\n|---|---|---|---|\n| a | .7 | .2 | .1 |\n| b | .3 | .5 | .2 |\n| c | 0 | 0 | 1 |\n",
        "Weather\n\n|to/from|a|b|c|\r\n|:--|--:|:--:|--|\r\n|a|.7|.2|.1|\r\n|b|.3|.5|.2|\r\n|c| | |1|",
        "a | b | c\n--- | --- | ---\n.7 | .2 | .1\n.3 | .5 | .2\n0 | 0 | 1\n",
        "| from | to | p |\n| --- | --- | --- |\n|a|a|.7|\n|a|b|.2|\n|a|c|.1|\n|b|a|.3|\n|b|b|.5|\n|b|c|.2|\n",
    ],
)
def test_a_markdown_table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    chain = chains.read(tmp_path / "t.csv")
    assert (chain.states, chain.steps().mean()) == (("a", "b", "c"), MEAN)
