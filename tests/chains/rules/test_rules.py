import pickle
from fractions import Fraction

import pytest
import sympy

from chains import Chain, ChainError, Rules

RUIN = {
    "parameters": {"n": "integer", "k": "integer", "p": "real"},
    "assume": "0 < k < n and 0 <= p <= 1",
    "start": {"x": "k"},
    "until": "x == 0 or x == n",
    "moves": [
        {"to": {"x": "x + 1"}, "probability": "p", "costs": {"wins": 1}},
        {"to": {"x": "x - 1"}, "probability": "1 - p"},
    ],
    "opening_costs": {"wins": "k"},
    "events": {"win": "x == n"},
}
AT = {"n": 10, "k": 3, "p": Fraction(2, 5)}


def ruin(**changes):
    return Rules(**RUIN | changes)


def first_move(**changes):
    return ruin(moves=[RUIN["moves"][0] | changes, RUIN["moves"][1]])


def test_questions_are_answered_as_the_chain_would():
    rules = ruin()
    assert rules.steps().mean()(**AT) == sympy.Rational(29951, 2321)
    assert rules.given("win").steps().mean()(**AT) == sympy.Rational(1064249, 44099)
    assert rules.total("wins").mean()(**AT) == 3 + sympy.Rational(2, 5) * sympy.Rational(29951, 2321)
    assert rules.probability("x > 0")(**AT) == rules(**AT).probability("win") == sympy.Rational(2432, 58025)
    assert rules.steps().quantile(0.9)(**AT) == rules.steps()(**AT).quantile(0.9)


def test_a_real_parameter_left_out_stays_symbolic():
    mean = ruin().steps().mean()(n=6, k=2)
    assert mean.subs("p", sympy.S.Half) == 8
    assert ruin().steps().mean()(n=6, k=2, p=1) == 4


def test_new_rules_from_old():
    fair = ruin().subs(p="1/2", n="2*k")
    assert dict(fair.parameters) == {"k": "integer"}
    assert fair.steps().mean()(k=4) == 16
    assert fair.starting_at(x=1).total("wins").mean()(k=4) == sympy.Rational(7, 2)
    assert fair.until("x == k - 1 or x == k + 2").steps().mean()(k=4) == 2
    assert ruin().probability("x == n").subs(n=4, p=0.5)(k=1) == sympy.Rational(1, 4)


def test_sympy_expressions_are_matched_by_name():
    n, k = sympy.symbols("n k", integer=True, positive=True)
    moves = [{"to": {"k": k + 1}, "probability": (n - k) / n}, {"probability": k / n}]
    rules = Rules(parameters={"n": "integer"}, start={"k": 0}, until=sympy.Eq(k, n), moves=moves)
    assert rules(n=4).steps().mean() == sympy.Rational(25, 3)
    with pytest.raises(ChainError, match=r"until.*sympy\.Eq"):
        Rules(parameters={"n": "integer"}, start={"k": 0}, until=k == n, moves=moves)


def test_ranges_and_several_variables():
    moves = [{"for_each": {"i": "1 .. 2", "j": "1 .. i"}, "to": {"a": "a + i", "b": "j"}, "probability": "1/3"}]
    chain = Rules(start={"a": 0, "b": 0}, until="a >= 3", moves=moves)()
    twin = Chain.explore(
        (0, 0),
        lambda s: [((s[0] + i, j), 1) for i, j in [(1, 1), (2, 1), (2, 2)]],
        until=lambda s: s[0] >= 3,
        weights=True,
    )
    assert dict(chain.endings()) == dict(twin.endings())
    assert pickle.loads(pickle.dumps(chain)).probability(lambda state: state.b == 2) == sympy.Rational(10, 27)


def test_rules_and_questions_pickle():
    question = pickle.loads(pickle.dumps(ruin().given("win").steps().mean()))
    assert question(**AT) == sympy.Rational(1064249, 44099)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ruin(untill="x == 0"), "Unknown key 'untill'. Did you mean 'until'"),
        (lambda: first_move(probabilty="p"), "move 1: Unknown key 'probabilty'"),
        (lambda: first_move(to={"y": 1}), "move 1: to: Unknown state variable 'y'"),
        (lambda: first_move(probability="q"), "move 1: probability: .*Unknown name 'q'"),
        (lambda: first_move(when="x + 1"), "move 1: when: .*condition is expected"),
        (lambda: first_move(probability="p/2")(**AT), r"state x=3 \(with n=10.*sum to 4/5, not 1 \(move 1 has 1/5"),
        (lambda: first_move(probability="-p")(**AT), "move 1, in the state x=3.*negative"),
        (lambda: first_move(to={"x": "x/2"})(**AT), "move 1, in the state x=3.*whole number"),
        (lambda: first_move(probability="p*(x - 4)/(2*x - 8)*2 + 1/(x - 3)")(**AT), "x=3.*divides by zero"),
        (lambda: ruin(moves=[{"when": "x < 5", "to": {"x": "x + 1"}, "probability": 1}])(**AT), "none applies.*x=5"),
        (lambda: ruin(moves=[]), "at least one move"),
        (lambda: ruin(start={}), "at least one state variable"),
        (lambda: ruin(start={"n": 0}), "already in use"),
        (lambda: ruin(parameters={"n": "whole"}), "parameters.n: Unknown kind"),
        (lambda: ruin(format=3), "format 1"),
        (lambda: ruin()(n=3), "k needs a value"),
        (lambda: ruin()(n=3, k=5), "assume"),
        (lambda: ruin()(n=3.5, k=1), "whole number"),
        (lambda: ruin()(m=3), "Unknown parameter 'm'"),
        (lambda: ruin()(3, n=3), "one value for each parameter: n, k"),
        (lambda: ruin().total("win"), "Did you mean 'wins'"),
        (lambda: ruin().probability("won"), "Did you mean 'win'"),
        (lambda: ruin().subs(n="k/2"), "whole number"),
    ],
)
def test_mistakes_are_reported_with_their_place(build, message):
    with pytest.raises(ChainError, match=message):
        build()


def test_rules_display_their_moves():
    assert "x + 1   p" in repr(ruin())
    assert "$1 - p$" in ruin()._repr_markdown_()
    assert "given that the game ends with x == n (“win”)" in repr(ruin().given("win").steps().mean())


def test_parameters_may_go_by_position():
    assert ruin().steps().mean()(10, 3, "1/2") == ruin()(10, k=3, p="1/2").steps().mean() == 21


def test_the_sign_of_a_symbol_is_part_of_the_assumption():
    m, p = sympy.Symbol("m", integer=True, nonnegative=True), sympy.Symbol("p", positive=True)
    moves = [{"to": {"x": "x - 1"}, "probability": p}, {"probability": 1 - p}]
    keys = {"parameters": {"m": "integer", "p": "real"}, "until": "x <= 0", "moves": moves}
    rules = Rules(**keys, start={"x": m}, assume=(m >= 0) & (p > 0) & (p < 1))
    assert rules(m=0).steps().mean() == 0
    for at in ({"m": -1}, {"m": 1, "p": 0}):
        with pytest.raises(ChainError, match="assume"):
            rules(**at)
    with pytest.raises(ChainError, match="already made this True"):
        Rules(parameters={"m": "integer"}, assume=m >= 0, start={"x": "m"}, moves=[{"probability": 1}])
