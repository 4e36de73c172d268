import re
import shutil
from base64 import b64decode
from functools import cache
from xml.etree import ElementTree

import pytest
import sympy

from analytic import catalogue, prove
from analytic._proof_text.long_formulas import WIDEST
from analytic._proof_text.notation import Notation
from analytic._proof_text.unevaluated import over_range, plus, times
from chains import ChainError, Rules
from chains._documents.blocks import Picture
from chains._documents.formulas import formula_latex
from chains._documents.output import compile_pdf
from chains._documents.width import set_width
from chains._expressions.parser import parse_expression

n = sympy.Symbol("n")


def sized(start, until, *moves):
    return Rules(parameters={"n": "integer"}, assume="n >= 1", start=start, until=until, moves=list(moves))


def move(to, probability, **more):
    return {"to": to, "probability": probability, **more}


QUESTIONS = {
    "coupons": catalogue.load("coupon").steps().variance(),
    "records": sized(
        {"k": 0}, "k == n", move({"k": "k + 1"}, "1/(k + 1)", costs={"records": 1}), move({"k": "k + 1"}, "k/(k + 1)")
    )
    .total("records")
    .mean(),
    "fees": sized({"k": "n"}, "k == 0", move({"k": "k - 1"}, "1/3"), move({}, "2/3", costs={"fees": "k"}))
    .total("fees")
    .mean(),
    "buffer": sized(
        {"k": 0},
        None,
        move({"k": "k + 1"}, "1/3", when="k < n"),
        move({"k": "k - 1"}, "2/3", when="k > 0"),
        move({}, "2/3", when="k == 0"),
        move({}, "1/3", when="k == n"),
    ).long_run("k == n"),
    "empty boxes": sized(
        {"t": 0, "e": 5}, "t == n", move({"t": "t + 1", "e": "e - 1"}, "e/5"), move({"t": "t + 1"}, "1 - e/5")
    )
    .final("e")
    .mean(),
    "wall": sized(
        {"x": 0},
        "x == n",
        move({"x": 1}, 1, when="x == 0"),
        move({"x": "x + 1"}, "1/2", when="x > 0"),
        move({"x": "x - 1"}, "1/2", when="x > 0"),
    )
    .steps()
    .mean(),
    "sudden death": sized(
        {"k": 0, "done": 0}, "done == 1", move({"done": 1}, "1/(n - k)"), move({"k": "k + 1"}, "1 - 1/(n - k)")
    )
    .steps()
    .mean(),
}


@cache
def proof_of(name):
    return prove(QUESTIONS[name])


@cache
def document(name):
    return proof_of(name)._document()


def page(name):
    return " ".join(document(name).text().split())


@pytest.mark.parametrize(
    "name, phrases",
    [
        ("coupons", ["independent geometric waits", "standard deviation is about 422", "Euler's constant"]),
        ("records", ["The expected number of records", "a sum of indicators", "linearity of expectation"]),
        ("fees", ["k falls from n to 0", "by Wald's identity the stage adds 2*k"]),
        ("buffer", ["stationary law", "detailed balance", "w(k) = (1/2)^k", "The state is k"]),
        ("empty boxes", ["m(t + 1) = 4/5 * m(t)"]),
        ("wall", ["birth-and-death", "d(x) = 2*x + 1"]),
        ("sudden death", ["The state is k", "end 1/(n - k)", "T is uniform on the numbers from 1 to n"]),
    ],
)
def test_a_page_names_its_idea_and_proves_nothing_else(name, phrases):
    assert [phrase for phrase in phrases if phrase not in page(name)] == []
    assert page(name).index("Theorem.") < page(name).index("Idea.") < page(name).index("Proof")
    assert not re.search("matrix|excess|moved|done", page(name))


@pytest.mark.thorough
def test_the_highest_of_some_draws_and_a_return_have_their_own_arguments():
    draws = Rules(
        parameters={"n": "integer"},
        assume="n >= 2",
        start={"t": 0, "top": 1},
        until="t == 3",
        moves=[move({"t": "t + 1", "top": "max(top, j)"}, "1/n", for_each={"j": "1 .. n"})],
    )
    assert "P(M <= 2) - P(M <= 1)" in repr(prove(draws.final("top").pmf(2)))
    steps = move({"k": "k + 1", "left": 1}, "1 - k/n"), move({"k": "k - 1", "left": 1}, "k/n")
    assert "Kac's lemma" in repr(prove(sized({"k": 0, "left": 0}, "k == 0 and left == 1", *steps).steps()))


def test_waits_are_not_called_geometric_if_the_chance_depends_on_the_past():
    rules = sized(
        {"k": 0, "wet": 0},
        "k == n",
        move({"k": "k + 1"}, "1/2", when="wet == 0"),
        move({"wet": 1}, "1/2", when="wet == 0"),
        move({"k": "k + 1", "wet": 0}, 1, when="wet == 1"),
    )
    text = repr(prove(rules.steps().mean()))
    assert "3*n/2" in text and "geometric" not in text


def test_a_picture_has_the_chances_of_the_game_and_is_drawn_in_markdown():
    (row,), (walled,) = ([b for b in document(name).blocks if isinstance(b, Picture)] for name in ("coupons", "buffer"))
    assert {(a, b, label.text) for a, b, label in row.arrows if label} == {(3, 3, "k/n"), (3, 4, "(n - k)/n")}
    assert {(b - a, label.text) for a, b, label in walled.arrows if label} == {(1, "1/3"), (-1, "2/3")}
    assert {a for a, b, _ in walled.arrows if a == b} == {0, 6} and not walled.ends and walled.start == 0
    image = ElementTree.fromstring(b64decode(re.search(r"base64,([^)]*)\)", document("coupons").markdown())[1]))
    assert "(n−k)/n" in image.itertext()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("name, most", [("coupons", 1), ("records", 1)])
def test_a_short_argument_is_short_and_nothing_is_shrunk(name, most):
    log = compile_pdf(document(name).latex().replace(r"\resizebox", r"\typeout{Shrunk}\resizebox"))[1]
    assert int(re.search(r"\((\d+) pages?", log)[1]) <= most and not re.search("Shrunk|Overfull", log)


def notation():
    return Notation([proof_of("coupons")._derivation], QUESTIONS["coupons"])


def test_a_letter_joins_its_own_power():
    assert formula_latex(1 / (n * n ** sympy.Symbol("s"))) == r"\frac{1}{n^{s + 1}}"


def test_a_false_equation_is_not_printed():
    page, (j, k), h = notation(), sympy.symbols("j k"), sympy.Function("h")
    page.define(h(k), sympy.harmonic(k))
    page.display(sympy.Abs(n), n)
    page.display(over_range(h(j), j, sympy.S.One, k), plus([times(k + 1, h(k)), -k]))
    for sides in [(h(n + 1), h(n) + 1 / n), (over_range(h(j), j, sympy.S.One, k), times(k, h(k)))]:
        with pytest.raises(ChainError, match="its page cannot be written"):
            page.display(*sides)


def test_the_named_parts_of_a_long_formula_fit_and_make_it_up():
    formula = sum((j + 11) * n**j for j in range(14)) / (n * sum((j + 23) * n**j for j in range(13)))
    shown = notation().display(formula)
    assert all(set_width(line) <= WIDEST + 12 for line in shown.latex.split(r"\\"))
    whole, parts = shown.text[:-1].split(", where ")
    values = dict(part.split(" = ") for part in parts.split(", "))
    text = re.sub("[A-Z]", lambda name: f"({values[name[0]]})", whole)
    assert sympy.cancel(parse_expression(text, ["n"]) - formula) == 0


def test_a_description_keeps_its_paragraphs_and_its_program():
    words = "Half of n is ⌊n/2⌋, a whole number:\n\n    if n:\n        x = '$%'\n\nThat is all."
    page = Rules(description=words, parameters={"n": "integer"}, start={"k": "n"}, moves=[move({}, 1)])._document()
    assert r"of $n$ is $\lfloor n/2\rfloor$, a whole" in page.latex() and r"\$\%" in page.latex()
    assert "\n\n    if n:\n        x = '$%'\n\nThat is all." in page.markdown()
