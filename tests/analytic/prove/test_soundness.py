"""Inputs that a checker built on a self-simplifying library gets wrong, and what may go wrong around z3."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from analytic import Certificate, NoProof, Refuted, catalogue, check, prove
from analytic._checker import facts
from chains import Rules

pytestmark = pytest.mark.slow
SIZE = {"parameters": {"n": "integer"}}
WALK = Rules(**SIZE, start={"k": 0}, until="k == n", moves=[{"to": {"k": "k + 1"}, "probability": 1}]).steps().mean()


def page(proof):
    return " ".join(repr(proof).split())


def test_nested_extremes():
    cost = "max(face, min(1000, n - 500, max(n, 2000)))"
    roll = {"for_each": {"face": "1 .. 6"}, "to": {"k": 1}, "probability": "1/6", "costs": {"pay": cost}}
    pay = Rules(**SIZE, start={"k": 0}, until="k == 1", moves=[roll]).total("pay").mean()
    with pytest.raises(Refuted) as failure:
        prove(pay, "7/2")
    assert failure.value.exact == pay(**failure.value.counterexample) > 3.5
    with pytest.raises(NoProof, match=r"look at .*n=\d{3}"):
        prove(pay, certificate=Certificate(value="7/2"))
    value = f"sum({cost}, face, 1, 6)/6"
    assert prove(pay, value, certificate=Certificate(value=value)).formula(n=900) == 400


def test_a_conditional_inside_a_condition():
    move = {"to": {"k": "0 if 0^((k - 1000)^2) == 0 else -1"}, "probability": 1}
    chance = Rules(**SIZE, start={"k": "n"}, until="k <= 0", moves=[move]).probability("k == 0")
    with pytest.raises(Refuted) as failure:
        prove(chance, "1")
    assert (failure.value.counterexample, failure.value.exact) == ({"n": 1000}, 0)
    with pytest.raises(NoProof, match="k=1000") as stuck:
        prove(chance, certificate=Certificate(value="1"))
    assert stuck.value.step == "the first-step equations"


def test_a_term_whose_pole_cancels():
    t = "(j - n)/(2*j - n - 1000)"
    sums = f"sum({t}, j, 999, n - 1) + sum({t}, j, n + 1, 1001) - sum({t}, j, 999, 999) - sum({t}, j, 1001, 1001)"
    with pytest.raises(Refuted) as failure:
        prove(WALK, f"n + ({sums} - 1 if n == 1000 else 0)")
    assert (failure.value.claimed, failure.value.exact) == (999, 1000)


def test_the_range_is_the_users():
    step = {"to": {"k": "k - 1 if k > 0 else k + 1"}, "probability": 1}
    rules = Rules(
        parameters={"a": "integer"}, assume="-100 <= a <= 100", start={"k": "a"}, until="k == 0", moves=[step]
    )
    with pytest.raises(Refuted) as failure:
        prove(rules.steps().mean(), "a")
    assert failure.value.counterexample["a"] < 0
    certificate = Certificate(value="abs(k)", rank="abs(k)", invariant="-100 <= k <= 100")
    proof = prove(rules.steps().mean(), "abs(a)", certificate=certificate)
    assert proof.formula(a=-100) == 100 and "-100 <= a <= 100" in page(proof)


def test_a_range_with_no_lower_bound_is_not_narrowed_in_silence():
    rules = Rules(
        **SIZE, assume="n <= 50", start={"k": 0}, until="k >= n", moves=[{"to": {"k": "k + 1"}, "probability": 1}]
    )
    assert "Nothing bounds n from below" in page(prove(rules.steps().mean()))


def test_a_special_value_of_a_real_parameter():
    moves = [
        {"to": {"k": "k + 1"}, "probability": "p", "costs": {"c": "2 if p == 1/2 else 1"}},
        {"probability": "1 - p"},
    ]
    kinds = {"n": "integer", "p": "real"}
    cost = Rules(parameters=kinds, assume="n >= 1 and 0 < p < 1", start={"k": 0}, until="k == n", moves=moves).total(
        "c"
    )
    with pytest.raises(Refuted):
        prove(cost, "n")
    assert prove(cost).formula(n=5, p="1/2") == 10


def test_a_condition_inside_nested_sums():
    claim = "sum(k*sum(1 if j < k else 0, j, 1, n), k, 1, n)"
    with pytest.raises(Refuted):
        prove(WALK, claim)
    assert not check(claim, WALK)


def test_visits_where_the_game_may_start_ended():
    moves = [{"to": {"k": "k - 1"}, "probability": "1/2"}, {"probability": "1/2"}]
    rules = Rules(**SIZE, assume="n >= 0", start={"k": "n"}, until="k == 0", moves=moves)
    formula = prove(rules.steps().mean(), certificate=Certificate(visits="2")).formula
    assert [formula(n=size) for size in (0, 1, 9)] == [0, 2, 18]


def test_an_invariant_with_a_power():
    moves = [{"to": {"i": "i + 1", "h": "2*h"}, "probability": "1/2"}, {"to": {"i": "i + 1"}, "probability": "1/2"}]
    rules = Rules(**SIZE, start={"i": 0, "h": 1}, until="i == n", moves=moves)
    certificate = Certificate(value="n - i", invariant="0 <= i <= n and 1 <= h <= 2^i")
    assert str(prove(rules.steps().mean(), certificate=certificate).formula) == "n"


def test_a_proofs_certificate_can_be_passed_back():
    question = catalogue.load("hop").total("matchups").mean()
    proof = prove(question)
    assert prove(question, certificate=proof.certificate).formula.expr == proof.formula.expr


def test_the_last_cross_check_would_expose_a_faulty_checker(monkeypatch):
    moves = [{"to": {"k": "k - 1"}, "probability": 1, "costs": {"c": "1 if k < 700 else 2"}}]
    cost = Rules(**SIZE, start={"k": "n"}, until="k == 0", moves=moves).total("c")
    monkeypatch.setattr("analytic._checker.identities._follow", lambda facts, goal, _: facts.step("cancel", goal, []))
    monkeypatch.setattr("analytic._prove.prove.find_formula", lambda family: None)
    with pytest.raises(NoProof, match="n=70") as failure:
        prove(cost, certificate=Certificate(value="k"))
    assert failure.value.step == "the table"


def test_proofs_in_several_threads():
    questions = [catalogue.load(name).steps().mean() for name in ("coupon", "heads")]
    facts._is_impossible.cache_clear()
    with ThreadPoolExecutor(2) as pool:
        found = [str(proof.formula) for proof in pool.map(prove, questions)]
    assert found == ["n*H(n)", "2^(n + 1) - 2"]


def test_a_page_has_no_false_line():
    moves = [
        {"for_each": {"j": "1 .. k - 1"}, "to": {"k": "j"}, "probability": "1/k"},
        {"to": {"k": 0}, "probability": "1/k"},
    ]
    rules = Rules(**SIZE, start={"k": "n"}, until="k == 0", moves=moves)
    text = page(prove(rules.steps().mean()))
    assert "T(k - 1)" in text and "if k >= 2, and otherwise 0" in text
    assert "While the game is in play, 0 < k <= n" in text


def test_a_remainder_as_a_factor_has_brackets():
    moves = [{"to": {"k": "k - 1"}, "probability": "k % 2"}, {"to": {"k": "k - 1"}, "probability": "1 - k % 2"}]
    proof = prove(Rules(**SIZE, start={"k": "n"}, until="k == 0", moves=moves).steps().moment(2))
    assert r"\left(k \bmod 2\right)\," in proof.latex()
