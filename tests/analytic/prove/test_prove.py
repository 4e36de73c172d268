from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import Certificate, NoProof, Refuted, catalogue, prove
from chains import ChainError, Rules
from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression
from chains._numbers.convert import to_scalar

load = catalogue.load
THIRD = Fraction(1, 3)


def game(parameters, start, until, *moves, **keys):
    """A move is (to, probability) and perhaps its other keys. The parameters p and f are real."""
    kinds = {name: "real" if name in "pf" else "integer" for name in parameters.split()}
    listed = [{"to": to, "probability": chance, **(rest[0] if rest else {})} for to, chance, *rest in moves]
    return Rules(parameters=kinds, start=start, until=until, moves=listed, **keys)


def walk(parameters, start, until, up, down, **keys):
    return game(parameters, {"x": start}, until, ({"x": "x + 1"}, up), ({"x": "x - 1"}, down), **keys)


def mean(rules):
    return rules.steps().mean()


def places(question, sizes, odds=(0, THIRD, Fraction(1, 2), 1)):
    """The admitted parameters among these."""
    kinds = question.rules.parameters
    for values in product(*(odds if kind == "real" else sizes for kind in kinds.values())):
        at = dict(zip(kinds, values, strict=True))
        if value_at(question.rules._symbolic.assume, {name: to_scalar(value) for name, value in at.items()}):
            yield at


def assert_matches_solves(question, proof):
    points = list(places(question, (0, 1, 2, 3, 9)))
    assert points and proof.formula.status == "proved" and not proof.formula.exceptions
    assert [proof.formula(**at) for at in points] == [question(**at) for at in points]


def each(**ranges):
    return {"for_each": ranges}


POLYA = game(
    "n",
    {"r": 1, "b": 1},
    "r + b == n + 2",
    ({"r": "r + 1"}, "r/(r + b)", {"costs": {"red": 1}}),
    ({"b": "b + 1"}, "b/(r + b)"),
)
OTHER_HANDS = {
    "sympy's own names": mean(game("N", {"S": "N"}, "S == 0", ({"S": "S - 1"}, "S/N"), ({}, "1 - S/N"))),
    "no until": mean(game("n", {"k": 0}, None, ({"k": "k + 1"}, "(n - k)/n"), ({}, "k/n"))),
    "a range and no until": mean(game("n", {"k": "n"}, None, ({"k": "j"}, "1/(k - 1)", each(j="1 .. k - 1")))),
    "a range with cases": mean(
        game("n", {"k": 0}, "k == n", ({"k": "k + 1 if j > k else k"}, "1/n", each(j="1 .. n")))
    ),
    "counting down": mean(
        game("n f", {"v": "n"}, "v < 1", ({"v": "v - 1"}, "1 - f"), ({"v": "n"}, "f"), assume="n >= 1 and 0 <= f < 1")
    ),
    "closed odds": walk("n k p", "k", "x == 0 or x == n", "p", "1 - p", assume="0 < k < n and 0 <= p <= 1").probability(
        "x == n"
    ),
    "a product that ends": mean(
        game(
            "a b",
            {"x": "a", "y": "b"},
            "x*y == 0",
            *[({u: f"{u} + 1", v: f"{v} - 1"}, "1/2") for u, v in permutations("xy")],
        )
    ),
    "socks left": mean(
        game(
            "n",
            {"left": "2*n", "m": 0},
            "m > 0",
            ({"left": "left - 1"}, "(2*left - 2*n)/left"),
            ({"left": "left - 1", "m": 1}, "(2*n - left)/left"),
        )
    ),
    "hop by parity": mean(
        game(
            "N",
            {"z": "N"},
            "z <= 0 or z >= 2*N",
            ({"z": "(z - z % 2)/2"}, "1/2"),
            ({"z": "N + z/2"}, "1/2", {"when": "z % 2 == 0"}),
            ({"z": "N + (z + 1)/2"}, "1/2", {"when": "z % 2 == 1"}),
        )
    ),
    "faces of a die": mean(
        game("m n", {"k": 0}, "k == n", ({"k": "k + 1"}, "1/m"), ({"k": 0}, "1 - 1/m"), assume="m >= 2 and n >= 1")
    ),
    "no two heads": game(
        "n",
        {"t": 0, "h": 0},
        "t == n or h == 2",
        ({"t": "t + 1", "h": "h + 1"}, "1/2"),
        ({"t": "t + 1", "h": 0}, "1/2"),
    ).probability("h < 2"),
    "pairs": mean(
        game(
            "n", {"k": "n"}, "k == 1", ({"k": "k - 1"}, "C(k, 2)/C(n, 2)"), ({}, "1 - C(k, 2)/C(n, 2)"), assume="n > 1"
        )
    ),
    "keys": game("n", {"k": "n"}, "k == 0", ({"k": 0}, "1/k"), ({"k": "k - 1"}, "1 - 1/k")).steps().variance(),
    "an urn": POLYA.total("red").mean(),
    "an exception at the smallest size": mean(
        game("n", {"k": "n if n > 1 else 5"}, "k == 0", ({"k": "k - 1"}, 1), invariant="0 <= k <= n + 4")
    ),
    "a zigzag to the end": mean(
        game(
            "n p",
            {"here": "n"},
            "here < 0",
            ({"here": "n - here"}, "1 - p"),
            ({"here": "n - here + 1 if here > 0 else -1"}, "p"),
            assume="n >= 1 and 0 < p < 1",
        )
    ),
    "a frog": game("n", {"k": 0}, "k == n", ({"k": "j"}, "1/(n - k)", each(j="k + 1 .. n"))).steps().variance(),
    "two steps back": mean(game("n", {"x": 0}, "x == n", ({"x": "x + 1"}, "1/2"), ({"x": "max(x - 2, 0)"}, "1/2"))),
    "over at once": mean(game("n", {"k": "n"}, "k == n", ({}, 1))),
}


@pytest.mark.parametrize("name", OTHER_HANDS)
def test_rules_in_other_hands(name):
    assert_matches_solves(OTHER_HANDS[name], prove(OTHER_HANDS[name]))


@pytest.mark.parametrize(
    "question, claim",
    [
        (mean(load("coupon")), "n*sum(1/k, k, 1, n)"),
        (mean(load("coupon")), "sum(n/(n - k), k, 0, n - 1)"),
        (mean(load("heads")), "sum(2^k, k, 1, n)"),
        (
            walk(
                "n k p", "k", "x == 0 or x == n", "p", "1 - p", assume="0 < k < n and 0 < p < 1 and p != 1/2"
            ).probability("x == n"),
            "(1 - (1/p - 1)^k)/(1 - (1/p - 1)^n)",
        ),
    ],
)
def test_claims_in_other_forms(question, claim):
    proof = prove(question, claim)
    assert proof.formula.expr == parse_expression(claim, question.rules.parameters)
    assert_matches_solves(question, proof)


def test_a_sum_with_no_closed_form_is_proved_as_it_stands():
    birthdays = mean(game("n", {"k": 0, "d": 0}, "d == 1", ({"k": "k + 1"}, "1 - k/n"), ({"d": 1}, "k/n")))
    proof = prove(birthdays)
    assert_matches_solves(birthdays, proof)
    assert round(float(proof.formula(n=365)), 4) == 24.6166
    assert str(proof.formula) == "sum(n!/(n^k*(n - k)!), k, 0, n)"


def countdown(*moves, start="n", until="k == 0", **keys):
    """Each step is won with probability 1/2, so the mean is 2n; but for what the test changes."""
    return game("n", {"k": start}, until, *(moves or [({"k": "k - 1"}, "1/2"), ({}, "1/2")]), **keys)


def late(usual, later):
    return f"({later} if k > 1000 else {usual})"


DOWN, DEFINED, SIGN = {"k": "k - 1"}, "the rules are defined", "probabilities are not negative"
POLE = "(k^2 - 1500^2)/(k - 1500) - k - 1500"
ABOVE = {"when": "k > 0"}
LATE_FAULTS = {
    "other odds": (countdown((DOWN, late("1/2", "1/3")), ({}, late("1/2", "2/3"))), "the first-step equations"),
    "a longer stride": (countdown(({"k": late("k - 1", "k - 2")}, "1/2"), ({}, "1/2")), "the first-step equations"),
    "a trap": (countdown(({"k": late("k - 1", "k")}, "1/2"), ({}, "1/2")), "the game ends"),
    "a cycle": (countdown(({"k": "k + 1 if k == 1500 and n > k else k - 1"}, "1/2"), ({}, "1/2")), "the game ends"),
    "a negative probability": (countdown((DOWN, "1/2"), ({}, late("1/2", "1")), ({}, late("0", "-1/2"))), SIGN),
    "a leak": (countdown((DOWN, "1/2"), ({}, late("1/2", "1/3"))), "probabilities sum to 1"),
    "no move": (countdown((DOWN, 1, {"when": "k <= 1000"})), "probabilities sum to 1"),
    "a pole in a probability": (countdown((DOWN, f"1/2 + {POLE}"), ({}, "1/2")), DEFINED),
    "a pole in another cost": (countdown((DOWN, 1, {"costs": {"toll": "1/(k - 1500)"}})), DEFINED),
    "a pole in an opening cost": (countdown(opening_costs={"fee": "1/(n - 1500)"}), DEFINED),
    "a pole in an event": (countdown(events={"odd": "1/(n - 1500) > k"}), DEFINED),
    "a pole that a range cancels": (
        countdown((DOWN, 1, {"for_each": {"j": "1 .. 1"}, "costs": {"toll": "(j - 1)/(k - 1500)"}})),
        DEFINED,
    ),
    "half a state": (countdown(({"k": late("k - 1", "k - 1/2")}, 1)), DEFINED),
    "a bad last state": (
        countdown((DOWN, 1, ABOVE), ({}, "1/2 if n > 1000 else 1", {"when": "k == 0"}), until=None),
        "probabilities sum to 1",
    ),
    "a negative last loop": (
        countdown((DOWN, 1, ABOVE), ({}, "-1 if n > 1000 else 1", {"when": "k == 0"}), until=None),
        SIGN,
    ),
}


@pytest.mark.parametrize("name", LATE_FAULTS)
def test_a_fault_beyond_1000_is_found_and_placed(name):
    rules, step = LATE_FAULTS[name]
    with pytest.raises(NoProof, match=r"look at .*n=\d{4}") as failure:
        prove(mean(rules))
    assert failure.value.step == step
    assert failure.value.formula.status == "verified"


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules, steps",
    [(countdown(start="n + n//1500", invariant="0 <= k <= 2*n"), 3004), (countdown(until="k == 0 or n > 1000"), 0)],
)
def test_a_late_change_is_in_the_formula(rules, steps):
    formula = prove(mean(rules)).formula
    assert (formula.status, formula(n=1000), formula(n=1501)) == ("proved", 2000, steps)


@pytest.mark.slow
def test_a_late_ending_spoils_the_value_that_small_games_suggest():
    with pytest.raises(NoProof, match="k=1501") as failure:
        prove(mean(countdown(until="k == 0 or k == 1500")), certificate=Certificate(value="2*k"))
    assert failure.value.step == "the first-step equations"


@pytest.mark.parametrize(
    "question, claim",
    [
        (mean(load("coupon")), "n*H(n - 1)"),
        (mean(load("coupon")), "n*H(n) + n//1500"),
        (mean(load("coupon")), "n*H(min(n, 1200))"),
        (mean(load("coupon")), "n*H(n) + (1 if n == 777 else 0)"),
        (mean(load("heads")), "2^(n + 1) - 2 + floor(2^n/10^100)"),
        (mean(load("ruin")), "k*(n - k) + k//300"),
        (mean(load("song")), "((1 - f)^(-n) - 1)/(1 - f)"),
        (load("biased-ruin").probability("win"), "(1 - (1/p - 1)^k)/(1 - (1/p - 1)^n)"),
        (mean(LATE_FAULTS["other odds"][0]), "2*n"),
        (mean(LATE_FAULTS["a trap"][0]), "2*n"),
    ],
)
def test_a_false_claim_gets_a_true_counterexample(question, claim):
    with pytest.raises(Refuted) as failure:
        prove(question, claim)
    refuted = failure.value
    assert refuted.exact == question(**refuted.counterexample) != refuted.claimed
    if refuted.claimed is not None:
        expr = parse_expression(claim, question.rules.parameters)
        assert refuted.claimed == value_at(expr, {k: to_scalar(v) for k, v in refuted.counterexample.items()})


def test_a_counterexample_too_large_to_solve():
    with pytest.raises(Refuted) as failure:
        prove(mean(countdown()), "2*n + n//10^12")
    assert failure.value.exact == 2 * failure.value.counterexample["n"] >= 2 * 10**12


def test_a_certificate_of_ones_own():
    certificate = Certificate(value="n*H(n - k)", rank="-k", invariant="0 <= k <= n")
    proof = prove(mean(load("coupon")), certificate=certificate)
    assert (str(proof.formula), str(proof.certificate.rank)) == ("n*H(n)", "-k")
    assert prove(mean(load("coupon")), certificate=proof.certificate).formula.expr == proof.formula.expr
    assert prove(load("hop").total("matchups").mean(), certificate=Certificate(visits="3/2")).formula(N=8) == 15


@pytest.mark.parametrize(
    "parts, step",
    [
        ({"value": "n*H(n - k) + 1"}, "the first-step equations"),
        ({"value": ["n*H(n - k)", "1"]}, "the question"),
        ({"visits": "n/(n - k + 1)"}, "the balance of the flow"),
        ({"rank": "k"}, "the game ends"),
        ({"invariant": "0 <= k < n"}, "moves preserve the invariant"),
    ],
)
def test_a_wrong_certificate_is_not_mended_in_silence(parts, step):
    with pytest.raises(NoProof) as failure:
        prove(mean(load("coupon")), certificate=Certificate(**parts))
    assert failure.value.step == step


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"certificate": "n*H(n - k)"}, "Certificate"),
        ({"certificate": Certificate(value="m")}, "certificate"),
        ({"claim": "about n*ln(n)"}, "exact"),
        ({"seconds": 0}, "positive"),
    ],
)
def test_bad_arguments(keys, message):
    with pytest.raises(ChainError, match=message):
        prove(mean(load("coupon")), **keys)


@pytest.mark.parametrize(
    "question, step, message",
    [
        (mean(countdown(assume="5 < n < 3")), "the assumptions can be met", "no values"),
        (mean(game("p", {"k": 1}, "k == 0", (DOWN, "p"), ({}, "1 - p"))), SIGN, "range of p"),
        (mean(countdown(invariant="0 <= k <= 1000")), "the invariant holds at the start", "n=1001"),
    ],
)
def test_refusals_say_why(question, step, message):
    with pytest.raises(NoProof, match=message) as failure:
        prove(question)
    assert failure.value.step == step


def test_a_condition_that_becomes_impossible():
    certificate = Certificate(value=["1 if n <= 1000 else 0", "2*k if n <= 1000 else 0"])
    with pytest.raises(NoProof, match="n=1001") as failure:
        prove(mean(countdown().given("n <= 1000")), certificate=certificate)
    assert failure.value.step == "the condition is possible"


def test_a_claim_is_not_refuted_by_odds_that_are_ruled_out():
    question = mean(game("n p", {"k": "n"}, "k == 0", (DOWN, "p"), ({}, "1 - p"), assume="n >= 1 and 5*p == 1"))
    assert prove(question, "5*n").formula(n=3) == 15
    with pytest.raises(Refuted) as failure:
        prove(question, "4*n")
    assert failure.value.counterexample == {"n": 1, "p": Fraction(1, 5)}


def test_a_python_function_is_sent_to_derive():
    with pytest.raises(ChainError, match="derive"):
        prove(lambda n: n)


@settings(max_examples=8)
@given(
    weights=st.tuples(st.integers(1, 2), st.integers(0, 2)),
    setback=st.sampled_from(["k", "0", "max(k - 1, 0)", "-1"]),
    toll=st.sampled_from(["1", "k", "-2", "n - k"]),
    fee=st.sampled_from(["0", "n"]),
    ask=st.sampled_from(["mean", "given", "chance", "square"]),
)
def test_random_families_against_exact_solves(weights, setback, toll, fee, ask):
    chance = Fraction(weights[0], sum(weights))
    moves = ({"k": "k + 1"}, chance, {"costs": {"c": toll}}), ({"k": setback}, 1 - chance)
    rules = game("n", {"k": 0}, "k == n or k < 0", *moves, opening_costs={"c": fee})
    question = {
        "mean": rules.total("c").mean(),
        "given": rules.given("k == n").total("c").mean(),
        "chance": rules.probability("k == n"),
        "square": rules.total("c").moment(2),
    }[ask]
    assert_matches_solves(question, prove(question))
