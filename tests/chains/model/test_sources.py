from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import sympy
from hypothesis import given

from chains import Chain, ChainError
from tests.chains.reference import assert_agree, games

ROWS = [[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0, 0, 1]]


def cells(kind):
    return lambda rows: [[kind(str(cell)) for cell in row] for row in rows]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "form",
    [list, np.array, np.matrix, np.float32, sympy.Matrix, scipy.sparse.csr_array]
    + [cells(kind) for kind in (str, Decimal, Fraction, sympy.Rational)],
)
def test_a_matrix_in_any_form(form):
    assert Chain.from_matrix(form(ROWS), start=0).steps().mean() == Fraction(70, 9)


def test_a_data_frame_is_read_by_its_labels():
    pandas = pytest.importorskip("pandas", reason="pandas is not a dependency")
    frame = pandas.DataFrame(ROWS, index=list("abc"), columns=list("abc"))[list("bac")]
    assert Chain.from_matrix(frame, start=0).steps().mean() == Fraction(70, 9)


@given(games())
def test_a_graph_makes_the_round_trip(game):
    chain = game.chain()
    copy = Chain.from_networkx(chain.to_networkx())
    assert (copy.states, copy.start, copy.absorbing) == (chain.states, chain.start, chain.absorbing)
    assert all(copy.moves(s) == chain.moves(s) for s in chain.states)
    assert_agree(copy, game)


def test_labels_make_the_round_trip():
    graph = nx.DiGraph([(0, 1), (0, 2), (0, 3)])
    nx.set_node_attributes(graph, {1: "win", 2: ["win", "rare"]}, "labels")
    chain = Chain.from_networkx(Chain.from_networkx(graph, 0).to_networkx())
    assert chain.labels == {"win": {1, 2}, "rare": {2}}
    assert chain.probability("win") == Fraction(2, 3) and chain.given("win").probability("rare") == Fraction(1, 2)
    assert chain.lump(events="win").labels == {"win": {1}}


@pytest.mark.parametrize("until", [{0, 3}, [0, 3], range(0, 4, 3), np.array([0, 3]), {0: 1, 3: 1}.keys()])
def test_until_takes_any_collection(until):
    assert Chain.explore(1, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], until=until).steps().mean() == 2


def ring(k):
    return [((k + 1) % 4, 1)]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Chain.from_matrix([{0: 0.5, 1: 0.5}, {0: 0, 1: 1}], start=0), "not a list"),
        (lambda: Chain.from_matrix(["01", "01"], start=0), "not a list"),
        (lambda: Chain.from_matrix([0.5, 0.5], start=0), "not a list"),
        (lambda: Chain.from_matrix([], start=0), "no rows"),
        (lambda: Chain.from_matrix(ROWS[:2], start=0), "square"),
        (lambda: Chain.from_matrix(ROWS, start=([],)), "not a state"),
        (lambda: Chain.from_matrix(ROWS, start="a", states="aab"), "twice"),
        (lambda: Chain.from_matrix(ROWS, start="a", states=set("abc")), "order of the rows"),
        (lambda: Chain.from_networkx({0: 1}, 0), "networkx graph"),
        (lambda: Chain.from_networkx(nx.path_graph(2)), "starts"),
        (lambda: Chain.explore(1, ring, until=(0, 3)), "write a set"),
        (lambda: Chain.explore(1, ring, opening_costs={"a": None}), "opening cost 'a'"),
        (lambda: Chain.explore(1, ring, opening_costs=5), "Opening costs"),
        (lambda: Chain.explore(None, lambda _: []).to_networkx(), "None"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ChainError, match=message):
        build()
