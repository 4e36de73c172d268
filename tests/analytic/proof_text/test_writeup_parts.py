"""What a page works out for itself, against brute force, and what a referee asks of a page."""

import re
from functools import cache
from itertools import product
from unittest import mock

import pytest
import sympy

from analytic import Certificate, catalogue, prove
from analytic._certificates.views import SympyFacts
from analytic._checker.facts import Facts
from analytic._proof_text.cases import claimed
from analytic._proof_text.conditions import plainly
from analytic._proof_text.notation import Notation
from analytic._proof_text.reasons import Reasons
from analytic._proof_text.reduction import reduction
from analytic._proof_text.residues import classes_for
from analytic._proof_text.series import UnevaluatedSum, summed
from chains import Chain, Document, Rules
from chains._expressions.evaluate import value_at
from chains._numbers.sympy_functions import Remainder

n, k, j, m = sympy.symbols("n k j m")
SIZES = SympyFacts(Facts(frozenset("n"), frozenset())).also(n >= 2)


@pytest.mark.parametrize(
    "term",
    [
        n,
        3 * j**2 - n * j + 1,
        n / (n + 1 - j),
        1 / (j - n - 1) ** 3,
        1 / ((j + 1) * (j + 2)) + j,
        3 * 2 ** (n - 2 * j),
        sympy.binomial(n, j) * 3**j,
        j + sympy.Piecewise((j, sympy.Eq(j, n - 1)), (0, True)),
    ],
    ids=str,
)
@pytest.mark.parametrize("low, high", [(0, n), (1, n - 1)])
def test_standard_sums_are_right(term, low, high):
    series = UnevaluatedSum(term, j, sympy.S(low), high)
    value = sympy.Add(*(part.value for part in summed(SIZES, series, m)))
    for size in range(2, 9):
        terms = (value_at(term, {"n": size, "j": i}) for i in range(low, high.subs(n, size) + 1))
        assert value_at(value, {"n": size}) == sum(terms)


@pytest.mark.parametrize(
    "term", [2**j / (j + 1), (n - 1) ** j, sympy.binomial(2 * n, j), sympy.floor(2 * j / 3)], ids=str
)
def test_no_identity_is_cited_where_it_may_fail(term):
    assert summed(SIZES, UnevaluatedSum(term, j, sympy.S.Zero, n), m) is None


def test_roundings_are_polynomials_on_each_residue_class():
    expr = sympy.floor(n / 2) * sympy.ceiling((n + 1) / 3) + Remainder(2 * n + 1, 4)
    classes = classes_for([expr], frozenset([n]))
    assert len(classes) == 6
    assert all(classes[size % 6].value(expr).subs(n, size) == expr.subs(n, size) for size in range(20))


@pytest.mark.parametrize(
    "condition, plain",
    [
        (k / n > 0, k > 0),
        (k > n - 2, sympy.Eq(k, n - 1)),
        (~((k <= 0) & (k <= n + 1)), k > 0),
        ((2 * k + 1 <= 2 * n - 4) & (k >= 0), 2 * k + 1 <= 2 * n - 4),
        (sympy.Max(k, 2) < n, n > 2),
        (sympy.Ne(sympy.Max(0, n - 3) + 1, n - 1), n > 2),
    ],
    ids=str,
)
def test_conditions_are_simplified_and_mean_the_same(condition, plain):
    game = catalogue.load("coupon")._symbolic
    found = plainly(SIZES.between(k, sympy.S.Zero, n - 1), condition, game)
    assert sympy.count_ops(found) <= sympy.count_ops(plain)
    places = [{n: size, k: place} for size, place in product(range(2, 8), range(7)) if place < size]
    assert all(found.subs(at) == condition.subs(at) == plain.subs(at) for at in places)


C, H, F = sympy.binomial, sympy.harmonic, sympy.factorial
INSIDE = SIZES.between(k, sympy.S.One, n - 1)


@pytest.mark.parametrize(
    "sides",
    [
        [C(n, k), C(n - 1, k), C(n - 1, k - 1)],
        [F(n), k * C(n, k) * F(k - 1) * F(n - k)],
        [k * H(k), k * H(k - 1), sympy.S.One],
        [H(k - 1, 2), H(k + 1, 2), -1 / k**2, -1 / (k + 1) ** 2],
        [C(n + 1, 2), C(n, 2), n],
        [4**k, 2 ** (2 * k - 1), 2 ** (2 * k - 1)],
        [(n / (n - 1)) ** k, (1 - 1 / n) ** (1 - k) * n / (n - 1)],
        [sympy.Sum(2**j / j, (j, 1, k + 1)), sympy.Sum(2**j / j, (j, 1, k)), 2 ** (k + 1) / (k + 1)],
    ],
    ids=lambda sides: str(sides[0]),
)
def test_each_line_of_a_reduction_is_true_and_a_false_equation_has_none(sides):
    found = reduction(INSIDE, sides)
    for at in ({"n": size, "k": place} for size in range(2, 7) for place in range(1, size)):
        assert all(value_at(old, at) == value_at(new, at) for old, new in found.values.items())
        for number, side in enumerate(sides):
            assert value_at(side, at) == sum(value_at(atom * row[number], at) for atom, row in found.rows.items())
        assert all(value_at(left - sum(terms), at) == 0 for left, *terms in found.rows.values())
    assert reduction(INSIDE, [2 * sides[0], *sides[1:]]) is None


@pytest.mark.parametrize(
    "sides",
    [
        [C(k - 2, 2), (k - 2) * (k - 3) / 2],
        [C(k - 2, k - 2), C(k - 1, k - 1)],
    ],
    ids=lambda sides: str(sides[0]),
)
def test_no_recurrence_is_used_where_it_may_fail(sides):
    assert reduction(INSIDE, sides) is None


def move(to, probability, **keys):
    return {"to": to, "probability": probability, **keys}


def sized(start, until, *moves):
    return Rules(parameters={"n": "integer"}, assume="n >= 2", start=start, until=until, moves=list(moves))


QUESTIONS = {
    "coupon": catalogue.load("coupon").steps().mean(),
    "ballot": Rules(
        parameters={"a": "integer", "b": "integer"},
        assume="a > b >= 1",
        start={"x": 0, "y": 0},
        until="x + y == a + b or (y > 0 and y >= x)",
        moves=[move({"x": "x + 1"}, "(a - x)/(a + b - x - y)"), move({"y": "y + 1"}, "(b - y)/(a + b - x - y)")],
    ).probability("x > y"),
    "boarding": sized(
        {"k": 1},
        "k == 0 or k == n",
        move({"k": 0}, "1/(n - k + 1)"),
        move({"k": "j"}, "1/(n - k + 1)", for_each={"j": "k + 1 .. n"}),
    ).probability("k == 0"),
    "weather": sized(
        {"k": 0, "sky": "sun"},
        "k == n",
        move({"sky": "rain"}, "1/2", when="sky == sun"),
        move({"k": "k + 1"}, "1/2", when="sky == sun"),
        move({"sky": "sun"}, 1, when="sky == rain"),
    ).steps(),
    "star": sized(
        {"seen": 0, "leaf": 0},
        "seen == n",
        move({"leaf": 0}, 1, when="leaf == 1"),
        move({"seen": "seen + 1", "leaf": 1}, "(n - seen)/n", when="leaf == 0"),
        move({"leaf": 1}, "seen/n", when="leaf == 0"),
    ).steps(),
    "run": sized(
        {"last": 1}, "last == 0", move({"last": "j if j >= last else 0"}, "1/n", for_each={"j": "1 .. n"})
    ).steps(),
}


@cache
def proof_of(name):
    return prove(QUESTIONS[name])


@cache
def document(name, short=False):
    """Return the page by the general argument, which must serve where no short cut does."""
    with mock.patch("analytic._proof_text.page.SHORT_CUTS", ()):
        return proof_of(name)._page(short)


def page(name):
    return " ".join(document(name).text().split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, phrases",
    [
        ("coupon", ["Recall that H(m) - H(m - 1) = 1/m", "changes h(k) by -1 on average"]),
        ("boarding", ["At j == n the term is 0", "Multiplied by 2*(n - k + 1), both sides are n - k + 1"]),
        ("run", ["For j from 1 to L - 1 the term is 1/n", "geometric series of n - L + 1 terms"]),
        (
            "star",
            ["Rank the states by (n - s, L), as in a dictionary", "If L == 1, it is"],
        ),
    ],
)
def test_a_page_gives_its_reasons(name, phrases):
    assert [phrase for phrase in phrases if phrase not in page(name)] == []


@pytest.mark.slow
def test_named_values_stay_names():
    assert "If sky == rain, it is" in page("weather") and not re.search(r"sky [<>=!]=? \d|\d <= sky", page("weather"))


@pytest.mark.slow
def test_every_case_is_in_the_appendix_and_the_short_form_has_none():
    count = int(re.search(r"in each of (\d+) cases: see Appendix 1", page("ballot"))[1])
    assert re.findall(r"Case (\d+):", page("ballot").split("Appendix 1:")[1]) == [
        str(number + 1) for number in range(count)
    ]
    short = document("ballot", short=True).markdown()
    assert "Theorem" in short and "Appendix" not in short and "Check." not in short


@pytest.mark.slow
@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("name", QUESTIONS)
def test_equations_are_numbered_in_order_and_each_reference_has_one(name, short):
    latex = document(name, short).latex()
    tags = re.findall(r"\\tag\{(\d+)\}", latex)
    assert tags == [str(number + 1) for number in range(len(tags))]
    assert set(re.findall(r" \((\d+)\)", latex)) <= set(tags)
    assert r"\begin{theorem}" in latex and r"\begin{proof}" in latex


def test_the_short_form_of_a_solved_game_names_its_states():
    chain = Chain.from_matrix([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], states=["door", "jam", "till"], start="door")
    short = prove(chain.steps())._page(short=True).text()
    odd = Chain.from_matrix([[0.5, 0.5], [0, 1]], states=["x = $1_", "out"], start="x = $1_")
    assert "We write s1 for “x = $1_”" in repr(prove(odd.steps()))
    assert "h(jam)" in short and "Theorem" in short and "Check." not in short


@pytest.mark.slow
def test_what_a_boundary_contributes_is_worked_out():
    proof, text = proof_of("ballot"), page("ballot")
    assert "u(0, 0) = a*(a - b - 1)/((a + b)*(a + b - 1)) + b*(a - b + 1)/((a + b)*(a + b - 1)). (2)" in text
    assert "not (" not in text and "each term is a multiple of the left side" in text
    assert len({b for _, b in proof._table}) > 1 < len({a - b for a, b in proof._table})


@pytest.mark.slow
def test_inclusion_and_exclusion_is_checked_term_by_term():
    value = "sum((-1)^(j + 1)*C(n - k, j)*n/j, j, 1, n)"
    proof = prove(QUESTIONS["coupon"], value.replace("n - k", "n"), certificate=Certificate(value=value))
    text = " ".join(repr(proof).split())
    assert "the factors add up to c(j) = (n - j)/n" in text and "Appendix" not in text


@pytest.mark.parametrize("term, is_pascal", [(C(n - 1, k - 1), True), (C(n, k) * k / n, False)], ids=str)
def test_pascals_rule_is_named_only_where_it_is_used(term, is_pascal):
    notation = Notation([proof_of("coupon")._derivation], QUESTIONS["coupon"])
    case = claimed(INSIDE, C(n, k), C(n - 1, k), term)
    assert ("Pascal's rule" in Document([*Reasons(case, notation).blocks()]).text()) == is_pascal
