import shutil
from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given

from chains import Chain
from chains._display.typesetting import Typesetter
from chains._documents.blocks import Equation, TextTable
from chains._documents.document import Document
from chains._documents.output import compile_pdf
from chains._documents.plain import line_text
from tests.chains.reference import coupon, games, oddly_named, patterns, total_of, tries, walk

p = sympy.Symbol("p")


def printed(page, corner):
    """A matrix as it is printed, by the names of its rows and columns."""
    tables = [b for b in page.blocks if isinstance(b, TextTable) and line_text(b.header[0]) == corner]
    return {
        (line_text(row[0]), line_text(name)): line_text(cell)
        for table in tables
        for row in table.rows
        for name, cell in zip(table.header[1:], row[1:], strict=True)
    }


def value(side, unknowns):
    """A printed sum of numbers and multiples of unknowns."""
    terms = (term.split(" * ") for term in side.split(" + "))
    return sum(sympy.prod(Fraction(unknowns.get(part, part).strip("()")) for part in term) for term in terms)


@given(games(kinds=["rising", "falling"]))
def test_the_printed_working_is_true(game):
    inner = [state for state in game.transient if state in game.reachable]
    assume(inner)
    for name in (None, "a"):
        page = total_of(game.chain(), name).solution()
        for corner, matrix in (("Q", game.matrix(lambda _: 1)), ("N", game.fundamental)):
            entry = {(i, j): matrix[game.transient.index(i), game.transient.index(j)] for i in inner for j in inner}
            assert printed(page, corner) == {(str(i), str(j)): str(x) for (i, j), x in entry.items()}
        steps = [*printed(page, "Q").items(), *printed(page, "R").items()]
        assert all(sum(Fraction(x) for (i, _), x in steps if i == str(state)) == 1 for state in inner)
        unknowns = {f"{column[0]}[{i}]": x for (i, column), x in printed(page, "i").items()}
        _, *equations = (block.text.rstrip(".") for block in page.blocks if isinstance(block, Equation))
        assert len(equations) == len(inner) + 1
        for equation in equations:
            left, right, *_ = equation.split(" ≈ ")[0].split(" = ")
            assert value(left, unknowns) == value(right, unknowns)
        if game.runaway(name):
            assert page.text().endswith("oo.")
        else:
            assert Fraction(right) == game.moment(name, 1)


def test_a_symbolic_inverse_is_set_over_one_denominator():
    page = walk(3, 1, p).steps().solution()
    assert "d = p^2 - p + 1." in page.text() and "0 < p < 1" in page.text()
    assert printed(page, "dN") == {("1", "1"): "1", ("1", "2"): "p", ("2", "1"): "1 - p", ("2", "2"): "1"}


def test_the_users_symbols_are_not_reused():
    assert "E = g + QE" in tries(0.5, sympy.Symbol("c")).total("a").solution().text()


def test_a_large_chain_is_lumped_or_abridged():
    lumped, abridged = (chain.steps().solution().text() for chain in (patterns(6), coupon(5000)))
    assert "64 states" in lumped and "416/5 = 83.2" in lumped and "abridged" not in lumped
    assert "abridged" in abridged and "≈ 45472.54426" in abridged and len(abridged) < 4000


def test_a_game_that_is_over_at_once():
    assert walk(3, 0).steps().solution().text().endswith("nothing to solve. The mean number of steps is 0.")


@pytest.mark.parametrize(
    ("number", "text"),
    [("2/3", "0.66666666..."), ("-1000/7", "-142.85714..."), ("1e-9", "1.0000000...e-9"), ("1e12", "1.0000000...e12")],
)
def test_long_entries_show_their_true_first_digits(number, text):
    assert Typesetter(set()).value(sympy.Rational(Fraction(number) + Fraction(1, 7**90))).text == text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_kind_of_page_compiles_within_its_margins():
    rows = [[1 + (i + 2) ** j % 1009 for j in range(25)] for i in range(10)] + [[0] * 25] * 15
    names = [f"{'long_' * 15}{i}" for i in range(25)]
    dense = Chain.from_matrix(rows, start=dict.fromkeys(names[:14], 1), states=names, weights=True)
    totals = [oddly_named().total("$c_1$"), oddly_named().steps(), coupon(12_000).total("coins"), dense.steps()]
    totals += [walk(9, 4, p).given(9).steps(), walk(45, 20, p).steps(), walk(3, 0).steps()]
    pages = [total.solution() for total in totals]
    _, log = compile_pdf(Document([block for page in pages for block in page.blocks], pages[0].title).latex())
    assert "Overfull" not in log and all(page.title.startswith("Worked solution") for page in pages)
