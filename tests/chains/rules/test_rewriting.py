"""Each question is answered twice: by the chain, and by the plain rules that a proof is about."""

from fractions import Fraction

import pytest
import sympy

import chains
from chains import Chain, ChainError, Rules
from chains._base.deadline import OutOfTime, time_limit
from chains._expressions.tree import Number
from chains._numbers.convert import to_scalar
from chains._rules.named_values import Word
from tests.chains.rules.test_commuting import plainly

HALF = Fraction(1, 2)


def assert_agree(question, **at):
    assert question(**at) == plainly(question)(**at)


def ruin(**changes):
    moves = [
        {"to": {"x": "x + 1"}, "probability": "p", "costs": {"a": 2}},
        {"to": {"x": "x - 1"}, "probability": "otherwise"},
    ]
    keys = {"parameters": {"n": "integer", "p": "real"}, "assume": "n >= 3 and 0 < p < 1", "start": {"x": 3}}
    return Rules(**keys | {"until": "x == 0 or x == n", "moves": moves, "opening_costs": {"a": 1}} | changes)


def test_questions_about_a_game_with_loops():
    rules = ruin().declaring(t="integer")
    assert (2 * rules.final("x") - rules.steps())(n=4, t=1).name == "2*final x - steps"
    assert rules.highest("x").mean()(n=10, p=HALF, t=1) == Fraction(5281, 840)
    for game in (rules, rules.given("x == 0")):
        for question in (game.pmf("t"), game.cdf("2t - 1"), game.total("a").cdf("t"), game.lowest("x").variance()):
            assert_agree(question, n=5, t=5)
        assert_agree(game.total("a").pgf(), n=5, t=1, p=HALF, z=Fraction(1, 3))
    assert rules.pmf("t").subs(t="n - 2")(n=5) == rules(n=5, t=1).steps().pmf(3)
    assert ruin().pgf()(n=4, p=HALF) == ruin()(n=4, p=HALF).steps().pgf()


def test_a_round_returns_the_long_run_average_and_nothing_else():
    moves = [
        {"to": {"k": "k + 1"}, "probability": "n - k", "costs": {"ups": "k"}},
        {"to": {"k": "k - 1"}, "probability": "k"},
    ]
    urn = Rules(parameters={"n": "integer"}, start={"k": 0}, weights=True, moves=moves)
    assert urn.long_run("k == 0")(n=5) == Fraction(1, 32)
    for question in (urn.long_run("k == 0"), urn.long_run("k^2"), urn.total("ups").rate()):
        right = question(n=4)
        assert question._needs_answer and plainly(question, Number(to_scalar(right)))(n=4) == right
        assert plainly(question, Number(to_scalar(right + 1)))(n=4) != right + 1


def ball_game(**changes):
    moves = [
        {"when": "ball == A", "to": {"winner": "Team A"}, "probability": "1/2"},
        {"when": "ball == 'A'", "to": {"ball": "B"}, "probability": "otherwise"},
        {"when": "ball == B", "to": {"ball": "A"}, "probability": "s"},
        {"when": 'ball != "A"', "to": {"winner": "'Team B'"}, "probability": "(1 - s)/2"},
        {"when": "ball == B", "probability": "otherwise"},
    ]
    keys = {"parameters": {"s": "real"}, "assume": "0 < s < 1", "start": {"ball": "A", "winner": "none"}}
    return Rules(
        **keys | {"until": "winner != none", "moves": moves, "events": {"won": "winner == 'Team A'"}} | changes
    )


def test_named_values_stay_names(tmp_path):
    rules = ball_game()
    chain = rules(s=Fraction(1, 3))
    assert chain.endings() == {("A", "Team A"): Fraction(2, 3), ("B", "Team B"): Fraction(1, 3)}
    assert chain.probability(lambda state: state.ball == "B") == rules.starting_at(ball="B").probability("won")(s="1/3")
    assert "(ball=A, winner=none)" in repr(chain) and "ball == A" in repr(rules) and "(B, winner)" in repr(rules)
    assert "winner == Team B" in repr(rules.probability("winner == 'Team B'"))
    assert_agree(rules.stopped_after(3).final("ball == B").mean())
    rules.write(tmp_path / "ball.toml")
    assert chains.read(tmp_path / "ball.toml")._written == rules._written
    assert (tmp_path / "ball.toml").read_text().startswith("format = 2")


def test_named_values_may_hide_functions_and_be_copied():
    moves = [{"to": {"last": side, "before": "last"}, "probability": 1} for side in "HT"]
    flips = Rules(start={"last": "T", "before": "T"}, until="last == H and before == last", weights=True, moves=moves)
    turns = Rules(start={"turn": "e"}, moves=[{"to": {"turn": "C if turn == e else e"}, "probability": 1}])
    assert flips().steps().mean() == 6 and turns().long_run() == {"e": HALF, "C": HALF}


def test_formulas_in_the_numbers_are_shown_in_the_names():
    view, (ball, s), a, b = ball_game()._symbolic, sympy.symbols("ball s"), Word("A"), Word("B")
    assert view.worded((ball >= 0) & (ball <= 1)) == sympy.Eq(ball, a) | sympy.Eq(ball, b)
    assert view.worded(s * ball + 2) == sympy.Piecewise((2, sympy.Eq(ball, a)), (s + 2, True))


def test_only_new_features_need_the_new_format(tmp_path):
    path, plain = tmp_path / "ruin.toml", ruin(moves=[{"to": {"x": f"x + {d}"}, "probability": "1/2"} for d in (1, -1)])
    for rules, version in (
        (plain, 1),
        (plain.stopped_after("n"), 1),
        (ruin(), 2),
        (ruin(moves=[{"to": {"x": 0}, "probability": 3}], weights=True), 2),
    ):
        rules.write(path)
        assert path.read_text().startswith(f"format = {version}")
        assert chains.read(path)(n=5).steps().mean() == rules(n=5).steps().mean()


def test_a_description_goes_when_the_game_changes():
    rules = ruin(description="It starts at 3 and ends at 0.")
    assert "ends at 0" in repr(rules) and "ends at 0" in repr(rules.given("x == 0").subs(p=HALF))
    for changed in (rules.until("x <= 1"), rules.starting_at(x=2), rules.stopped_after(4)):
        assert "ends at 0" not in repr(changed)


def test_a_horizon_is_played_without_a_clock():
    coin = Rules(start={"side": "H"}, moves=[{"to": {"side": "T if side == H else H"}, "probability": 1}])
    assert isinstance(chain := coin.stopped_after(10**12 + 1)(), Chain) and chain.endings() == {"T": 1}


def test_ranges_that_yield_nothing_stop_on_time_and_at_the_limit():
    for inner in ("1 .. 10^6", "1 .. 0"):
        move = {"for_each": {"i": "1 .. 10^12", "j": inner}, "when": "i == j", "to": {"x": 1}, "probability": "10^-6"}
        rules = Rules(start={"x": 0}, until="x == 1", moves=[move])
        with pytest.raises(OutOfTime), time_limit(0):
            rules()
        with pytest.raises(ChainError, match="Narrow the ranges"), chains.limits(moves=10_000):
            rules()


@pytest.mark.parametrize(
    "change",
    [
        {"to": {"k": "k*k"}},
        {"to": {"k": "2^k"}},
        {"to": {"k": "k^30"}, "for_each": {"j": "1 .. k"}, "probability": "1/(2k)"},
        {"probability": "1/2^(30k)"},
        {"costs": {"c": "2^(30k)"}},
    ],
)
def test_numbers_that_keep_growing_are_refused(change):
    moves = [{"to": {"k": "k + 1"}, "probability": "1/2"} | change, {"to": {"k": 0}, "probability": "otherwise"}]
    with pytest.raises(ChainError, match=r"digits|limit of"):
        Rules(start={"k": 2}, until="k == 0", moves=moves)()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ruin(start={"x": "m"}), "start.x: Unknown name 'm'"),
        (lambda: ball_game(until="ball > 0"), "until: ball stands for a name"),
        (lambda: ball_game(until="ball == 1"), "named values A, B"),
        (lambda: ball_game(until="ball == none"), "named values A, B"),
        (lambda: ball_game(until="ball == 'C'"), "Unknown value 'C'"),
        (lambda: ball_game().final("ball"), "not a number"),
        (lambda: ruin(weights=True), "no fixed sum"),
        (lambda: ruin(weights="yes"), "true or false"),
        (lambda: ruin(moves=[{"probability": 2}, {"probability": "otherwise"}])(n=5), "more than 1"),
        (lambda: ruin(moves=[{"probability": "otherwise"}] * 2)(n=5), "Only one move"),
        (lambda: ruin(moves=[{"for_each": {"j": "1 .. 2"}, "probability": "otherwise"}]), "for_each"),
        (lambda: ruin().stopped_after("m"), r'declaring\(m="integer"\)'),
        (lambda: ruin().stopped_after(-1), "at least 0"),
        (lambda: ruin().stopped_after("4 - n")(n=5), "negative"),
        (lambda: ruin().pmf("x + 1"), "Unknown name 'x'"),
        (lambda: ruin().declaring(x="integer"), "already in use"),
        (lambda: ruin().final("x == j"), "Unknown name 'j'"),
        (lambda: ruin().final(abs), "not a function"),
        (lambda: ruin().steps() + ruin().steps(), "same rules"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ChainError, match=message):
        build()
