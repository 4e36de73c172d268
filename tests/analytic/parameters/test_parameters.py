import itertools
import math
import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, oo, sqrt

from analytic import catalogue, derive, first, maximum, minimum, solve_for
from chains import Chain, ChainError, Rules

p, q, n = sympy.symbols("p q n")
HALF = Rational(1, 2)

FLIPS = Rules(
    parameters={"n": "integer", "p": "real"},
    start={"flips": 0, "heads": 0},
    until="flips == n",
    moves=[
        {"to": {"flips": "flips + 1", "heads": "heads + 1"}, "probability": "p"},
        {"to": {"flips": "flips + 1"}, "probability": "1 - p"},
    ],
)
TWO_HEADS = FLIPS.probability("heads == 2")


def basketball(s):
    moves = {
        "toss": [("A", HALF), ("B", HALF)],
        "A": [("A scores", HALF), ("B", HALF)],
        "B": [("A", s), ("B scores", (1 - s) / 2), ("B", (1 - s) / 2)],
    }
    return Chain.explore("toss", lambda state: moves.get(state, [])).probability("A scores")


def test_every_kind_of_quantity():
    assert solve_for(basketball, "s", equals=0.5) == solve_for(basketball(p), p, HALF) == [Rational(1, 3)]
    for quantity in (TWO_HEADS, derive(TWO_HEADS), lambda n, p: TWO_HEADS(n, p), lambda n: TWO_HEADS(n)):
        best = maximum(quantity, "p", n=3)
        assert (best.at, best.value) == ({"p": Rational(2, 3)}, Rational(4, 9))


@pytest.mark.parametrize(
    ("quantity", "equals", "where", "roots"),
    [
        (p + p**2, 1, None, ["(-1 + sqrt(5))/2"]),
        (p * (1 - p), "1/4", None, ["1/2"]),
        (p * (1 - p), 0, None, ["0", "1"]),
        (p * (1 - p), 0, "0 < p <= 1", ["1"]),
        (p * (1 - p), 1, None, []),
        (p**2, 4, "p > -10", ["-2", "2"]),
        (1 - (1 - p) ** 3, HALF, None, ["1 - 2**(2/3)/2"]),
        (p**2, sqrt(2) / 2, None, ["2**(3/4)/2"]),
        (sqrt(1 - p), p, "p > -5", ["(-1 + sqrt(5))/2"]),
        (abs(2 * p - 1), "1/3", None, ["1/3", "2/3"]),
        (p**5 + p, 1, None, ["CRootOf(x**3 + x**2 - 1, 0)"]),
        (sympy.Piecewise((1, p <= HALF), ((1 - p) / p, True)), HALF, None, ["2/3"]),
    ],
)
def test_roots(quantity, equals, where, roots):
    assert [str(root) for root in solve_for(quantity, "p", equals, where=where)] == roots


@settings(max_examples=20)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=6).filter(lambda c: c[0]))
def test_against_sympy_and_a_grid(coefficients):
    polynomial = sympy.Poly(coefficients, p)
    expected = sorted({float(root) for root in polynomial.real_roots() if -2 <= root <= 2})
    roots = solve_for(polynomial.as_expr(), "p", 0, where="-2 <= p <= 2")
    assert list(map(float, roots)) == pytest.approx(expected)
    quantity = polynomial.as_expr() / (1 + p**2)
    best, values = maximum(quantity, "p"), list(map(sympy.lambdify(p, quantity), (i / 2000 for i in range(2001))))
    assert float(best.value) == pytest.approx(max(values), abs=1e-4)
    assert float(quantity.subs(p, float(best.at["p"]))) == pytest.approx(float(best.value))


def test_ends_ties_and_poles():
    assert [float(tie) for tie in maximum(p * (1 - p) * (1 - 2 * p) ** 2, "p").ties] == pytest.approx(
        [0.1464466, 0.8535534]
    )
    assert minimum(p * (1 - p), "p").ties == (0, 1)
    for quantity, where, value, place in [(p, "0 < p < 1", 1, 1), (1 / p, None, oo, 0), (p / (1 + p), "p > 0", 1, oo)]:
        best = maximum(quantity, "p", where=where)
        assert (best.value, best.at["p"], best.attained) == (value, place, False)
        assert "no maximum" in repr(best)
    assert minimum(1 / (1 - 2 * p**2), "p").value == -oo
    assert "same for every p from 0 to 1/2" in repr(maximum(sympy.Min(1, (1 - p) / p), "p", where="0 < p < 1"))
    assert maximum(sqrt(p * (1 - p)), "p").value == HALF


def test_only_real_games_count():
    moves = [{"to": {"k": 1}, "probability": "2p"}, {"probability": "1 - 2p"}]
    wait = Rules(parameters={"p": "real"}, start={"k": 0}, until="k == 1", moves=moves)
    assert minimum(wait.steps(), "p").at == {"p": HALF}
    assert solve_for(wait.steps(), "p", equals="2/3") == []
    assert (maximum(wait.steps(), "p").value, maximum(wait.steps(), "p").attained) == (oo, True)
    assert solve_for(wait.probability("k == 1"), "p", equals=0) == [0]


def stake(fee):
    rolls = [(face, Rational(1, 4), {"net": face - fee}) for face in (1, 2, 3, 4)]
    return Chain.explore(0, lambda _: rolls, until=lambda face: face > 0).total("net").mean()


def waiting(chance):
    return Chain.explore(0, lambda _: [(1, chance), (0, 1 - chance)], until=1).steps().mean()


def test_a_real_parameter_takes_every_value_that_makes_a_game():
    move = {"to": {"k": "k + 1"}, "probability": 1, "costs": {"net": "5/2 - fee"}}
    net = Rules(parameters={"n": "integer", "fee": "real"}, start={"k": 0}, until="k == n", moves=[move]).total("net")
    for quantity in (net.mean(), derive(net.mean()), lambda n, fee: n * stake(fee)):
        assert solve_for(quantity, "fee", equals=0, n=3) == [Rational(5, 2)]
    assert solve_for(stake, "fee", equals=0, where="0 <= fee <= 10") == [Rational(5, 2)]
    assert minimum(net.moment(2), "fee", n=2).at == {"fee": Rational(5, 2)}
    assert derive(net.mean()).limit().subs("fee", 3) == -oo
    assert minimum(lambda p: waiting(3 * p), "p").at == {"p": Rational(1, 3)}
    assert solve_for(lambda p: waiting(p * p), "p", equals=4) == [HALF]
    assert solve_for(lambda bias: waiting(HALF + bias), "bias", equals=4) == [Rational(-1, 4)]
    assert solve_for(3 * p**2 * (1 - p), "p", equals=HALF) == []


@pytest.mark.parametrize("where", [range(0, 10**9, 10**8), "0 <= k < 10^9 and k % 10^8 == 0", "k == 1 or k == 3*10^8"])
def test_a_search_crosses_wide_gaps(where):
    assert minimum(lambda k: abs(k - 31 * 10**7), "k", where=where).at == {"k": 3 * 10**8}
    assert first(lambda k: k, at_least=25 * 10**7, where=where) == 3 * 10**8


def test_a_search_in_a_far_or_negative_range():
    assert maximum(lambda k: k, "k", where=lambda k: k in (5, 30_000)).value == 30_000
    assert derive(lambda n: 3 * n, where="n >= 10^7").first(at_least=10**8) == 33_333_334
    assert derive(lambda n: Fraction(2) ** n, where="n >= -900").first(at_least=Fraction(1, 2**50)) == -50
    assert first(lambda n: n + 10**9 * (n == 654_321), at_least=10**7) == 654_321


def test_whole_numbers():
    assert maximum(TWO_HEADS, "n", p="1/4", where="n <= 12").ties == (7, 8)
    assert maximum(derive(TWO_HEADS), "n", p="1/4", where="n <= 500").ties == (7, 8)
    assert minimum(lambda k, n: (k - n // 3) ** 2, "k", n=20, where="1 <= k <= n").at == {"k": 6}
    assert solve_for(lambda k: math.comb(10, k), "k", 120, where=range(11)) == [3, 7]
    assert maximum(lambda x: x * (3 - x), "x", where="0 <= x <= 3", integer=False).value == Rational(9, 4)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: maximum(p * q, "p"), "p and q"),
        (lambda: maximum(p * q, ["p", "q"]), "p and q"),
        (lambda: maximum(TWO_HEADS, "p"), "n="),
        (lambda: maximum(TWO_HEADS, "n", p=0.5), "Bound it"),
        (lambda: solve_for(stake(p), "p", equals=0), "5/2 is one"),
        (lambda: maximum(p * (10 - p), "p"), "outside 0 to 1"),
        (lambda: maximum(lambda n: waiting(1 / sympy.S(n)), "n"), "Bound it"),
        (lambda: solve_for(lambda x: x * x, "x", equals=2, where="0 <= x <= 5"), "integer=False"),
        (lambda: maximum(p, "r"), "Unknown parameter"),
        (lambda: maximum(sympy.exp(p) - 2 * p, "p"), "radicals"),
        (lambda: maximum(lambda k: len(range(k)), "k"), "whole number"),
        (lambda: maximum(lambda r: 5 if r == HALF else r, "r"), "unlike"),
        (lambda: solve_for(p, "p", equals=p), "every p"),
        (lambda: first(TWO_HEADS, n=3, at_least=0.1), "solve_for"),
        (lambda: first(lambda n: n, at_least=50, where="n <= 20"), "anywhere"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()


def test_first_in_order():
    shared = first(lambda n: 1 - Fraction(math.perm(365, n), 365**n), at_least=0.5)
    assert (shared, shared.assumes, repr(shared), pickle.loads(pickle.dumps(shared))) == (23, "", "23", 23)
    assert first(catalogue.load("coupon").steps(), at_least=30) == 11
    assert first(1 - Rational(35, 36) ** n, at_least=HALF) == 25
    assert first(lambda n: n * n % 97, at_least=96) == next(k for k in itertools.count(1) if k * k % 97 == 96)


def test_first_says_what_it_assumes():
    found = first(lambda n: math.isqrt(n), at_least=10**6, seconds=600)
    assert found == 10**12
    assert "does not fall" in repr(found)
    swinging = first(lambda n: (-1) ** n * n, at_most=-(10**9), seconds=600)
    assert swinging == 10**9 + 1
    assert "verified but not proved" in swinging.assumes


def test_a_guessed_range_hides_no_answer():
    w, p = sympy.symbols("w p")
    with pytest.raises(ChainError, match="though 3 is one"):
        solve_for(w / (w + 3), "w", equals="1/2")
    with pytest.raises(ChainError, match="outside 0 to 1, at 10"):
        minimum(1 / w + w / 100, "w")
    assert solve_for(w / (w + 3), "w", equals="1/2", where="w > 0") == [3]
    assert solve_for(p / (p + 3), "p", equals="1/2") == []
    limit = derive([(1 - w**n) / (1 - w) for n in range(1, 15)]).limit()
    assert (limit.subs(w, sympy.S.Half), limit.subs(w, 2)) == (2, sympy.oo)
