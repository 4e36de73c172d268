import math
import re
import shutil
from fractions import Fraction
from xml.etree import ElementTree

import pygraphviz
import pytest
import sympy
from hypothesis import given

from chains import Chain, ChainError
from chains._display.pictures.scene import STATE_SIZE, lay_out
from chains._documents.names import state_name
from chains._documents.output import compile_pdf
from tests.chains.reference import ODD_NAMES, coupon, games, oddly_named, patterns, tries, walk

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def arrows(diagram):
    """The probability on each arrow, read back from the DOT source."""
    graph = pygraphviz.AGraph(string=diagram.dot())
    names = {node: node.attr["label"].split("\\n")[0] for node in graph}
    return {
        (names[edge[0]], names[edge[1]]): sum(
            Fraction(line.split()[0]) for line in (edge.attr["label"] or "1").split("\\n")
        )
        for edge in graph.edges()
        if edge.attr["style"] != "dashed"
    }


@given(games())
def test_the_arrows_are_the_moves(game):
    expected = {("start", str(state)): share for state, share in game.start.items()}
    for state in game.moves:
        for to, p, _ in game.played(state):
            expected[str(state), str(to)] = expected.get((str(state), str(to)), 0) + p
    diagram = game.chain().diagram()
    assert arrows(diagram) == expected and not diagram.notes
    trapped = set().union(*game.closed) - game.ends
    assert diagram.dot().count("(trap)") == len(trapped)
    assert diagram.dot().count("peripheries=2") == len(game.ends)


def test_labels_are_exact_and_carry_costs():
    assert {"1 - p (a: -1/2)", "p (a: 3)"} <= set(texts(tries(sympy.Symbol("p"), -0.5, 3).diagram().svg()))


def test_a_long_label_is_marked_as_rounded():
    diagram = tries(Fraction(1, 3) + Fraction(1, 7**9000)).diagram()
    assert "≈ 0.333333" in texts(diagram.svg()) and "rounded" in diagram.notes[0]


def test_odd_names_stay_text():
    diagram = oddly_named().diagram()
    assert {state_name(name) for name in ODD_NAMES[:-1]} <= set(texts(diagram.svg()))
    assert "\\input" not in diagram.tikz() and "\x1b" not in repr(diagram)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("build", [oddly_named, lambda: walk(50, 25, sympy.Symbol("p_win") ** 2 / 3)])
def test_the_tikz_compiles_to_one_page(build):
    _, log = compile_pdf(build().diagram().tikz(standalone=True))
    assert "(1 page" in log and "Overfull" not in log


def test_a_large_chain_is_lumped_and_says_so():
    shown = texts(patterns(6).diagram().svg())
    assert "Lumped: 64 states merge into 7." in shown and "and 19 alike" in shown


@pytest.mark.parametrize("most", [1, 2, 5, 30])
def test_an_abridged_chain_still_accounts_for_every_move(most):
    diagram = walk(500, 250, Fraction(1, 3)).diagram(most)
    shown = int(re.fullmatch(r"Abridged: (\d+) of 501 states are shown.", diagram.notes[0])[1])
    assert shown <= most and f"{501 - shown} more states" in diagram.dot()
    found = arrows(diagram)
    assert all(sum(p for (i, _), p in found.items() if i == source) == 1 for source, _ in found)


def test_states_out_of_reach_go_first():
    assert coupon(50).starting_at(45).diagram().notes == ("Left out: 45 states that the start cannot reach.",)


def test_a_dense_chain_is_abridged():
    rows = [[1 + (i * j) % 23 for j in range(25)] for i in range(25)]
    diagram = Chain.from_matrix(rows, start=0, weights=True).diagram()
    assert "Abridged" in diagram.notes[0] and len(arrows(diagram)) < 60


def test_every_format_is_written_with_no_other_program(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    beginnings = {"svg": b"<svg", "dot": b"digraph", "tex": b"\\document", "png": b"\x89PNG", "pdf": b"%PDF"}
    for suffix, beginning in beginnings.items():
        oddly_named().diagram().write(path := tmp_path / f"chain.{suffix}")
        assert path.read_bytes().startswith(beginning)
    assert len(list(tmp_path.iterdir())) == 5 and "Fontconfig" not in capfd.readouterr().err


def test_refusals(tmp_path):
    with pytest.raises(ChainError, match=r"\.svg"):
        coupon(2).diagram().write(tmp_path / "chain.gif")
    for most in (0, 10**6, "30"):
        with pytest.raises(ChainError, match="max_states"):
            coupon(2).diagram(most)


def test_an_untrusted_notebook_gets_a_png_as_large_as_the_svg():
    diagram = patterns(3).diagram()
    png, svg = diagram._repr_png_(), ElementTree.fromstring(diagram._repr_svg_())
    assert png.startswith(b"\x89PNG")
    assert abs(int.from_bytes(png[16:20]) - int(svg.get("width").removesuffix("pt")) * 96 / 72) < 3


def test_a_crowded_diagram_displays_without_a_png():
    assert coupon(100).diagram(max_states=200)._repr_png_() is None


def test_a_cube_is_drawn_in_layers_and_each_arrow_runs_from_its_source_to_its_target():
    sketch = patterns(3).diagram()._sketch
    scene = lay_out(sketch)
    centres = [text.centre for text in scene.texts if text.size == STATE_SIZE]
    assert min(len({round(centre[axis]) for centre in centres}) for axis in (0, 1)) == 5  # the start, then 1, 3, 3, 1

    def nearest(point):
        return min(range(len(centres)), key=lambda number: math.dist(point, centres[number]))

    drawn = [(nearest(curve.points[0]), nearest(curve.head[0])) for curve in scene.curves]
    assert sorted(drawn) == sorted((arrow.source, arrow.target) for arrow in sketch.arrows)
