"""Every function that takes a quantity takes every kind of it, with every form of `where`."""

import random
import subprocess
import sys
from fractions import Fraction
from itertools import cycle

import pytest
import sympy

from analytic import NoProof, check, derive, first, maximum, minimum, prove, solve_for
from chains import Chain, ChainError, Game, Rules, Unbounded, exactly

HALF, N, P = Fraction(1, 2), sympy.Symbol("n"), sympy.Symbol("p")
RULES = Rules(
    parameters={"n": "integer"},
    start={"k": 0},
    until="k == n",
    moves=[{"to": {"k": "k + 1"}, "probability": "1/2"}, {"probability": "1/2"}],
)
"""Flip until there are n heads. That takes 2n flips on average, with variance 2n, in every form below."""


def chain(n, chance=HALF):
    return Chain.explore(0, lambda k: [(k + 1, chance), (k, 1 - chance)], until=n)


def flips(n):
    heads = count = 0
    while heads < n:
        count += 1
        if random.random() < 0.5:
            heads += 1
    return count


def strategy(n):
    def coins(k):
        return {chance: [(k + 1, chance), (k, 1 - chance)] for chance in (HALF, Fraction(1, 3))} if k < n else {}

    return Game.explore(0, coins).minimum()


OF_A_SIZE = {
    "question": lambda: RULES.steps().mean(),
    "total of rules": lambda: RULES.steps(),
    "rules": lambda: RULES,
    "function to a number": lambda: lambda n: chain(n).steps().mean(),
    "function to a total": lambda: lambda n: chain(n).steps(),
    "function to a chain": lambda: lambda n: chain(n),
    "function to a simulation": lambda: lambda n: exactly(flips, n),
    "function to a strategy": lambda: strategy,
    "function to rules": lambda: lambda n: RULES.subs(n=n),
    "function to a question": lambda: lambda n: RULES.subs(n=n).steps().mean(),
    "formula": lambda: derive(lambda n: 2 * n),
    "list": lambda: [2 * n for n in range(1, 21)],
    "dict": lambda: {n: 2 * n for n in range(1, 21)},
}
PROVABLE = list(OF_A_SIZE)[:7]
OF_ONE_GAME = {
    "chain": lambda: chain(3),
    "total": lambda: chain(3).steps(),
    "simulation": lambda: exactly(flips, 3),
    "rules": lambda: RULES.subs(n=3),
    "strategy": lambda: strategy(3),
}
SMALL = ["1 <= n <= 12", range(1, 13), lambda n: 1 <= n <= 12]


@pytest.mark.parametrize(("kind", "where"), [*zip(OF_A_SIZE, cycle(SMALL[:2])), ("question", SMALL[2])])
def test_a_quantity_of_a_size(kind, where):
    quantity = OF_A_SIZE[kind]()
    assert derive(quantity, where=where).expr == 2 * N
    assert check("2n", quantity, where=where).kind == "verified"
    assert (check("6", quantity, n=3).kind, check("7", quantity, n=3).kind) == ("exact", "wrong")
    assert solve_for(quantity, "n", equals=8, where=where) == [4]
    assert (minimum(quantity, "n", where=where).value, maximum(quantity, "n", where=where).value) == (2, 24)
    assert first(quantity, at_least=7, where=where) == 4
    if kind in PROVABLE:
        assert prove(quantity, where=where).formula.expr == 2 * N
    else:
        with pytest.raises(ChainError, match="proof"):
            prove(quantity, where=where)


@pytest.mark.parametrize("kind", OF_ONE_GAME)
def test_a_quantity_of_one_game(kind):
    quantity = OF_ONE_GAME[kind]()
    assert (derive(quantity).expr, check("6", quantity).kind, check("7", quantity).kind) == (6, "exact", "wrong")
    if kind != "rules":
        assert solve_for(RULES, "n", equals=quantity, where=SMALL[0]) == [3]
    if kind == "strategy":
        with pytest.raises(NoProof, match=r"strategy\.chain"):
            prove(quantity)
    else:
        assert prove(quantity).formula.expr == 6


@pytest.mark.parametrize("where", ["n >= 3", range(3, 15), lambda n: n >= 3])
@pytest.mark.parametrize("kind", ["question", "formula"])
def test_a_claim_is_judged_only_in_its_range(kind, where):
    quantity, claim = OF_A_SIZE[kind](), "max(2*n, 6)"
    assert check(claim, quantity, where=where).kind == "verified"
    formula = derive(quantity, where=where) if kind == "formula" else prove(quantity, claim, where=where).formula
    with pytest.raises(ChainError, match="outside"):
        formula(2)


def test_a_chain_with_a_symbol_keeps_its_range():
    game = chain(3, P)
    formula = derive(game, where="p > 1/4")
    assert (formula.expr, formula(p=HALF), solve_for(game, "p", equals=6)) == (3 / P, 6, [HALF])
    for outside in (Fraction(1, 5), 2):
        with pytest.raises(ChainError, match="outside"):
            formula(p=outside)
    with pytest.raises(ChainError, match="leaves out every value"):
        derive(game, where="p > 2")
    with pytest.raises(ChainError, match="as text"):
        derive(game, where=lambda p: p > 0.3)
    with pytest.raises(ChainError, match=r"chain\.subs"):
        check("6", game, p=HALF)


def test_a_function_that_gives_a_total_has_a_variance_for_a_simulation():
    for quantity in (chain, lambda n: RULES.subs(n=n)):
        assert [check(claim, quantity, n=3, trials=600).kind for claim in ("6.1", "7.1")] == ["consistent", "wrong"]


def test_a_function_may_give_an_unbounded_game():
    def drift(n):
        return Unbounded(n, lambda k: [(k - 1, Fraction(3, 4)), (k + 1, Fraction(1, 4))], until=0)

    assert (check("2n", drift).kind, check("6", drift, n=3).kind) == ("verified", "exact")
    assert first(drift, at_least=1) == 1


def test_a_moment_of_a_simulation_is_proved():
    assert prove(lambda n: exactly(flips, n).moment(2)).formula.expr.expand() == 2 * N + 4 * N**2
    assert prove(lambda: exactly(flips, 3).moment(2)).formula.expr == 6 + 36


def test_the_catalogue_comes_with_the_package():
    subprocess.run([sys.executable, "-c", "import analytic; analytic.catalogue.load"], check=True)
