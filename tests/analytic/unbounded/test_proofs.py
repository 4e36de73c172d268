import re

import pytest

from analytic import NoProof, Refuted, catalogue, prove
from analytic._checker.check import parameter_facts
from analytic._checker.facts import Facts
from analytic._checker.steps import Unchecked
from analytic._checker.unbounded import (
    RIGHT_SOLUTION,
    Drift,
    ParameterCase,
    UnboundedCertificate,
    _Growth,
    check_case,
    check_unbounded,
)
from analytic._proof_search.arguments import Arguments
from analytic._prove.statement import problem_of
from chains import Rules
from chains._expressions.parser import condition_tree, number_tree


def walk(up="2/3", start="n", until="k == 0", cost="1"):
    moves = [
        {"to": {"k": "k + 1"}, "probability": up, "costs": {"cost": cost}},
        {"to": {"k": "k - 1"}, "probability": f"1 - ({up})"},
    ]
    return Rules(parameters={"n": "integer"}, start={"k": start}, until=until, moves=moves)


def ruin(up="2/3"):
    return walk(up).probability("k == 0")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (ruin(), "2^(-n)"),
        (ruin("1/2").subs(n=3), "1"),
        (walk(start=0, until="k == n").steps().variance(), "24*n"),
        (walk().subs(n=2).given("k == 0").steps().mean(), "6"),
        (catalogue.load("cliff").subs(n=1).probability("falls"), "(1 if p <= 1/2 else (1 - p)/p)"),
    ],
)
def test_proved(question, expected):
    proof = prove(question)
    assert (str(proof.formula), proof.formula.status) == (expected, "proved")
    assert re.search("remainder tends to 0|barrier recede|law is geometric", proof.markdown())


@pytest.mark.slow
def test_never_proved():
    with pytest.raises(Refuted):
        prove(ruin().subs(n=1), "1")
    for up in ("2/3 if k < 3000 else 1/3", "2/3 if k != 3000 else 3/4"):
        with pytest.raises(NoProof):
            prove(ruin(up).subs(n=1), "1/2")
    for question in (walk("1/2").subs(n=1).steps().mean(), catalogue.load("amoeba").probability("extinct")):
        with pytest.raises(NoProof, match="unbounded"):
            prove(question)


def failed_step(question, fate, values, formula, level="k", margin="1/3", reach="1", condition="n >= 1"):
    """The step at which the checker rejects these ideas, or None. The identities get all the help there is."""
    problem, arguments = problem_of(question), Arguments()
    level, margin, reach, formula, *values = (
        number_tree(t, ["n", "k"]) for t in (level, margin, reach, formula, *values)
    )
    conditions = (condition_tree(text, ["n", "k"]) for text in (condition, "k >= 0"))
    case = ParameterCase(*conditions, Drift(fate, level, margin, reach), tuple(values))
    try:
        check_case(problem, case, parameter_facts(problem, arguments), formula)
        check_unbounded(problem, UnboundedCertificate((case,), arguments.found), formula)
    except Unchecked as failure:
        return failure.step
    return None


DRIFTS, EQUATIONS = "the level drifts", "the first-step equations"
SINKING = walk("1/3").steps().mean()


def moving(*moves, until="k == 0"):
    listed = [{"to": {"k": to}, "probability": chance, **dict(rest)} for to, chance, *rest in moves]
    return Rules(parameters={"n": "integer"}, start={"k": "n"}, until=until, moves=listed)


STUCK = moving(("k - 1", "1", ("when", "k < 50")), ("k", "1", ("when", "k >= 50")))
LEAKING = moving(("k - 1", "1/2"))
JUMPING = moving(("j", "1/k", ("for_each", {"j": "0 .. k - 1"})))
ENDLESS = moving(("k - 1", "1", ("when", "k > 0")), until=None)
FAIR_STAKES = moving(("k + 1", "1/3", ("costs", {"cost": "2*9^k"})), ("k - 1", "2/3", ("costs", {"cost": "-9^k"})))


@pytest.mark.parametrize(
    ("question", "fate", "value", "ideas", "step"),
    [
        (ruin(), "escapes", "(1/2)^k", {}, None),
        (SINKING, "returns", "3k", {}, None),
        (ruin("1/2"), "ends", "1", {}, None),
        # Each of these solves the first-step equations, but is not the answer.
        (ruin(), "escapes", "1", {}, RIGHT_SOLUTION),
        (ruin(), "escapes", "(1 + (1/2)^k)/2", {}, RIGHT_SOLUTION),
        (ruin(), "escapes", "1^k", {}, RIGHT_SOLUTION),
        (ruin(), "escapes", "(1/2)^(0k)", {}, RIGHT_SOLUTION),
        (ruin(), "escapes", "(1/2)^k 2^k", {}, RIGHT_SOLUTION),
        (ruin(), "escapes", "1", {"reach": "k + 1"}, DRIFTS),
        (ruin(), "escapes", "1", {"level": "0", "margin": "0"}, DRIFTS),
        (ruin(), "returns", "1", {}, DRIFTS),
        (ruin(), "returns", "1", {"level": "-k"}, DRIFTS),
        (ruin(), "ends", "1", {}, DRIFTS),
        (ruin(), "ends", "1", {"level": "(1/2)^k"}, DRIFTS),
        (ruin(), "other", "1", {}, DRIFTS),
        (ruin("1/3"), "escapes", "2^k", {}, DRIFTS),
        (ruin("1/3"), "returns", "2^k", {}, RIGHT_SOLUTION),
        (ruin("1/3"), "returns", "(1/2)^(-k)", {}, RIGHT_SOLUTION),
        (ruin("1/2"), "ends", "1 + k", {}, RIGHT_SOLUTION),
        (ruin("1/2"), "returns", "1 + k", {"margin": "0"}, DRIFTS),
        (SINKING, "returns", "3k + 2^k - 1", {}, RIGHT_SOLUTION),
        (walk("1/2").steps().mean(), "ends", "-k^2", {}, RIGHT_SOLUTION),
        (walk().steps().mean(), "escapes", "-3k", {}, RIGHT_SOLUTION),
        (walk("1/3", cost="3 * 3^k").total("cost").mean(), "returns", "9(1 - 3^k)/2", {}, RIGHT_SOLUTION),
        (ruin("2/3 if k < 3000 else 1/3"), "escapes", "(1/2)^k", {}, DRIFTS),
        (ruin("2/3 if k != 3000 else 3/4"), "escapes", "(1/2)^k", {}, EQUATIONS),
        (ruin(), "escapes", "(1/2)^k", {"condition": "n < 50"}, "the cases cover the range"),
        (ruin(), "escapes", "(1/2)^k", {"condition": "(n - 9)/(n - 9) == 1"}, "the cases cover the range"),
        (ruin(), "escapes", "(1/2)^k", {"level": "k*(k - 9)/(k - 9)"}, DRIFTS),
        (ruin(), "escapes", "(1/2)^k", {"margin": "(n - 9)/(3*n - 27)"}, DRIFTS),
        (ruin(), "escapes", "(1/2)^k", {"level": "2*k"}, DRIFTS),
        (ruin(), "escapes", "(1/2)^k", {"level": "k/2", "margin": "1/6", "reach": "1/2"}, DRIFTS),
        (ruin("1/2"), "ends", "1", {"margin": "2/3"}, DRIFTS),
        (STUCK.probability("k == 0"), "ends", "1", {}, DRIFTS),
        (LEAKING.probability("k == 0"), "ends", "0", {}, "probabilities sum to 1"),
        (JUMPING.probability("k == 0"), "ends", "1", {}, "the question"),
        (ENDLESS.probability("k == 0"), "ends", "1", {}, "the question"),
        (SINKING.rules.steps().variance(), "returns", "3k", {}, "the question"),
        (walk("1/2", cost="0").total("cost").mean(), "ends", "0", {}, RIGHT_SOLUTION),
        (walk(cost="0").total("cost").mean(), "escapes", "0", {}, RIGHT_SOLUTION),
        (FAIR_STAKES.total("cost").mean(), "returns", "0", {}, RIGHT_SOLUTION),
    ],
)
def test_certificates(question, fate, value, ideas, step):
    assert failed_step(question, fate, [value], value.replace("k", "n"), **ideas) == step


def test_a_condition_must_be_possible():
    assert failed_step(walk().given("k == 0").steps().mean(), "escapes", ["(1/2)^k", "3k (1/2)^k"], "3n") is None
    assert failed_step(walk().given("k == 5").steps().mean(), "escapes", ["0", "0"], "0") == "the condition is possible"


POLYNOMIAL = ["k^3/n", "floor(k/2)*(-1)^k", "2^k % n", "k if k > 9 else n^n"]
FALLING = ["k^2*(-1/2)^k/n", "(1/2)^k - (1/3)^k", "k if k <= 1 else 0"]
NOT_POLYNOMIAL = ["1/(1/2)^k", "k % (-2^k)", "((1/2)^k)^(-1)", "2^k/n", "(2^k)^2", "(-2)^k", "(1/(k + 1))^k"]
NOT_POLYNOMIAL += ["2^k if k > 9 else 0", "0 if k < 9 else 2^k"]
NOT_FALLING = ["(1/2)^k/(1/3)^k", "(k/(k + 1))^k", "(-1)^k", "(-2)^k", "k*n", "1 if k > 9 else 0", "0 if k < 9 else 1"]


@pytest.mark.parametrize(
    ("rule", "accepted", "refused"),
    [("require_polynomial", POLYNOMIAL + FALLING, NOT_POLYNOMIAL), ("require_falling", FALLING, NOT_FALLING)],
)
def test_growth_is_read_from_the_form(rule, accepted, refused):
    facts = Facts(frozenset("nk"), frozenset()).also(condition_tree("n >= 1 and k >= 0"))
    require = getattr(_Growth(frozenset("k"), Drift("escapes", *map(number_tree, ("k", "1/3", "1")))), rule)
    for text in accepted:
        require(facts, number_tree(text))
    for text in refused:
        with pytest.raises(Unchecked):
            require(facts, number_tree(text))
