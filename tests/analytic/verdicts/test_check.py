from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
from sympy import Rational

from analytic import NoClosedForm, audit, catalogue, check, derive
from chains import ChainError, Rules

COUPON, GLASSES, RUIN = map(catalogue.load, ("coupon", "glasses", "ruin"))
PURCHASES = COUPON(n=331).steps()


@pytest.mark.parametrize(
    ("claim", "exact", "kind"),
    [
        *((text, Rational(119, 2), "exact") for text in ("59.5", "119/2", "59 1/2", "59,5", "59½", r"$\frac{119}{2}$")),
        *((value, Fraction(119, 2), "exact") for value in (59.5, Decimal("59.50"), Fraction(119, 2), "E = 59.5")),
        ("1,764.5", Rational(3527, 2), "wrong"),
        ("62.5%", Rational(5, 8), "exact"),
        ("49.3%", Rational(244, 495), "rounded"),
        ("83.2...", Rational(416, 5), "exact"),
        ("0.666…", Rational(2, 3), "truncated"),
        ("-0.666", Rational(-2, 3), "truncated"),
        ("-0.667", Rational(-2, 3), "rounded"),
        ("0.665", Rational(2, 3), "wrong"),
        ("0.6670", Rational(2, 3), "wrong"),
        ("2.1e3", PURCHASES, "rounded"),
        ("about 2112", PURCHASES, "rounded"),
        ("2100", PURCHASES, "wrong"),
        ("~2100", PURCHASES, "approximate"),
        (r"\approx 2200", PURCHASES, "approximate"),
        ("≈ 2300", PURCHASES, "wrong"),
        (2112.059315570107, PURCHASES, "approximate"),
        ("2112.059315670107", PURCHASES, "wrong"),
        ("2112.0593155701086399999999", PURCHASES, "wrong"),
        ("0", Rational(9, 10), "wrong"),
        ("0.00", Rational(1, 1000), "rounded"),
        (r"0.1\overline{6}", Rational(1, 6), "exact"),
        ("P(X = 3) = 0.17.", Rational(1, 6), "rounded"),
        (r"$\sum_{k=1}^{3} \frac{1}{k} \approx 1.83$", Rational(11, 6), "exact"),
        ("E = 11/6 = 1.8333...", Rational(11, 6), "exact"),
        ("11/6 = 1.93", Rational(11, 6), "wrong"),
        ("13/7 ≈ 1.83", Rational(11, 6), "wrong"),
        ("8796093022208", 2**43 - 2, "wrong"),
        *((text, Rational(416, 5), "exact") for text in (r"83\frac15", r"83\frac1{5}", r"83 \tfrac 1 5")),
        (r"2\frac32", 3, "exact"),
        ("exp(pi*sqrt(163))", 262537412640768744, "wrong"),
        ("10^150", sympy.sqrt(10**300 - 10**150), "wrong"),
        ("5", sympy.sqrt(10**300 - 10**150), "wrong"),
        ("sqrt(1 - p)/p", sympy.sqrt((1 - sympy.Symbol("p")) / sympy.Symbol("p") ** 2), "exact"),
        ("sqrt(1 - p)/(-p)", sympy.sqrt((1 - sympy.Symbol("p")) / sympy.Symbol("p") ** 2), "wrong"),
        ("½^19999", 7, "wrong"),
        ("22/7", sympy.pi, "wrong"),
        ("≈ π", Rational(22, 7), "approximate"),
        ("76.95", GLASSES(n=6).steps().std(), "rounded"),
        ("∞", sympy.oo, "exact"),
        ("5", sympy.oo, "wrong"),
        ("1/p", 1 / sympy.Symbol("p", positive=True), "exact"),
        ("1/(1 - p)", 1 / sympy.Symbol("p"), "wrong"),
        ("always even", GLASSES(n=6).steps(), "exact"),
        ("always even", GLASSES(n=5).steps(), "wrong"),
        ("always odd", COUPON(n=3).steps(), "wrong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_numbers(claim, exact, kind):
    verdict = check(claim, exact)
    assert (verdict.kind, bool(verdict)) == (kind, kind != "wrong")
    assert kind.title() in repr(verdict)


@pytest.mark.parametrize(
    ("claim", "trials", "kind", "z"),
    [("85", 1000, "consistent", 0.74), ("73", 106, "consistent", -1.36), ("91", 1000, "wrong", 3.21)],
)
def test_simulations(claim, trials, kind, z):
    for verdict in (
        check(claim, GLASSES(n=6).steps(), trials=trials),
        check(claim, GLASSES.steps().mean(), trials=trials, n=6),
    ):
        assert (verdict.kind, round(verdict.z, 2)) == (kind, z)


def test_a_simulated_probability_uses_the_variance_of_one_trial():
    assert round(check("0.32", RUIN.probability("win"), n=10, k=3, trials=2100).z, 6) == 2


def test_a_wrong_number_is_explained():
    verdict = check("1764.5", catalogue.load("hop").total("seconds").mean(), N=56)
    assert (verdict.exact, verdict.error, verdict.digits) == (Rational(3527, 2), 1, 3)


@pytest.mark.parametrize(
    ("claim", "question", "at", "hint"),
    [
        ("(n + 1)H(n + 1)", COUPON.steps().mean(), {}, "answer for n + 1"),
        ("nH_n + 1", COUPON.steps().mean(), {}, "constant: 1 too high"),
        ("nH_n/2", COUPON.steps().mean(), {}, "2 times too small"),
        ("100(n^2 H(n, 2) - nH_n)", COUPON.total("coins").variance(), {}, "scales by 100², not by 100"),
        ("18022062", COUPON.total("coins").variance(), {"n": 331}, "scales by 100², not by 100"),
        ("76.9", GLASSES.steps().variance(), {"n": 6}, "standard deviation"),
        ("k(n - k - 1)", RUIN.steps().mean(), {}, "answer for n - 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_usual_slips(claim, question, at, hint):
    verdict = check(claim, question, **at)
    assert verdict.kind == "wrong"
    assert any(hint in line for line in verdict.hints)


def test_a_wrong_formula_gets_the_smallest_counterexample_and_the_right_one():
    verdict = check("n(n + 1)/2", COUPON.steps().mean())
    assert (verdict.counterexample, verdict.claimed, verdict.exact) == ({"n": 3}, 6, Rational(11, 2))
    assert str(verdict.formula) == "n*H(n)"
    assert check("min(n, 29)", lambda n: n).counterexample == {"n": 30}
    assert check("(n^2 - 1)/(n - 1)", lambda n: n + 1).counterexample == {"n": 1}


@pytest.mark.parametrize(
    ("claim", "truth", "kind"),
    [
        (r"2^{n-1}\sum_{k=0}^{n-1} 1/\binom{n-1}{k}", GLASSES.steps().mean(), "verified"),
        ("((1 + √5)^n - (1 - √5)^n)/(2^n √5)", lambda n: sympy.fibonacci(n), "verified"),
        (sympy.Symbol("n", integer=True) ** 2, [1, 4, 9, 16], "verified"),
        ("((1 - f)^(-n) - 1)/f", catalogue.load("song").steps().mean(), "verified"),
        ("(1 - f)^(-n)", catalogue.load("song").steps().mean(), "wrong"),
        ("≈ n ln n", COUPON.steps().mean(), "approximate"),
        ("n ln n + γn + ...", COUPON.steps().mean(), "approximate"),
        ("n ln n", COUPON.steps().mean(), "wrong"),
        ("≈ 1.001 n ln n", COUPON.steps().mean(), "wrong"),
        ("≈ n²π²/6", COUPON.steps().variance(), "approximate"),
        ("≈ n²", COUPON.steps().variance(), "wrong"),
        ("~ 2^n", GLASSES.steps().mean(), "approximate"),
        (r"\approx \sqrt{\pi n}", catalogue.load("socks").steps().mean(), "approximate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formulas(claim, truth, kind):
    assert check(claim, truth).kind == kind


def test_some_parameters_fixed():
    assert check("n - 1", RUIN.steps().mean(), k=1).kind == "verified"
    assert check("k(n - k)", RUIN.steps().mean(), n=10, k=3).kind == "exact"
    assert check("nH_n", derive(COUPON.steps().mean())).kind == "verified"


def test_what_cannot_be_judged_is_not_called_wrong():
    with pytest.raises(NoClosedForm, match="cannot be decided"):
        check("≈ n ln n", [sympy.prime(n) for n in range(1, 15)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check("about sixty", 6), "position 7"),
        (lambda: check("9^9^9^9", 6), "magnitude"),
        (lambda: check("m^2", lambda n: n), "Unknown name 'm'"),
        (lambda: check("85", Rational(416, 5), trials=10), "Total"),
        (lambda: check("85", PURCHASES, trials=0), "trials"),
        (lambda: check("85", GLASSES.steps().mean(), trials=10), "one size"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ChainError, match=message):
        call()


def coin(*claims):
    moves = [{"to": {"heads": 1}, "probability": "1/n"}, {"probability": "1 - 1/n"}]
    return Rules(parameters={"n": "integer"}, start={"heads": 0}, until="heads == 1", moves=moves, claims=claims)


def test_a_users_own_claims_are_audited():
    result = audit(
        coin({"value": "n"}, {"ask": "median", "at": {"n": 6}, "value": 6}, {"ask": "cdf", "of": 1, "value": "1/n"})
    )
    assert [verdict.kind for verdict in result.verdicts] == ["verified", "wrong", "verified"]
    assert not audit(coin({"value": "1"}), claims=[{"value": "n"}]).wrong
    assert "3 claims checked, 1 wrong" in repr(result)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"valu": "1"}, "claim 2: Unknown key 'valu'"),
        ({"cost": "coins", "value": "1"}, "claim 2: Unknown cost"),
        ({"at": {"m": 1}, "value": "1"}, "claim 2: Unknown parameter"),
        ({"ask": "mode", "value": "1"}, "claim 2: Unknown question"),
        ({"at": {"n": 2}}, "claim 2: `value` is missing"),
    ],
)
def test_a_faulty_claim_is_reported_by_number(claim, message):
    with pytest.raises(ChainError, match=message):
        audit(coin({"value": "n"}, claim))


@pytest.mark.parametrize(
    ("claim", "kind"), [("≈ 1.645 n^2", "approximate"), ("≈ 1.7 n^2", "wrong"), ("≈ 1.60 n^2 + 0.5", "wrong")]
)
def test_a_leading_constant_may_be_rounded(claim, kind):
    assert check(claim, COUPON.steps().variance()).kind == kind


def test_roots_that_die_away_do_not_stop_an_expansion():
    roll = {"for_each": {"face": "1 .. 6"}, "to": {"total": "total + face"}, "probability": "1/6"}
    dice = Rules(parameters={"n": "integer"}, start={"total": 0}, until="total > n", moves=[roll])
    assert str(check("≈ 2n/7", dice.steps()).formula.asymptotic()) == "2*n/7 + 16/21"


def test_latex_arguments_without_braces():
    assert check(r"\frac n2 + \binom n2", lambda n: Fraction(n * n, 2)).kind == "verified"


def test_a_right_formula_with_a_gap_says_so():
    verdict = check("(1 - (1/p - 1)^k)/(1 - (1/p - 1)^n)", catalogue.load("biased-ruin").probability("win"))
    assert verdict.kind == "verified" and "no value at p = 1/2" in verdict.hints[0]


@pytest.mark.parametrize(
    ("claim", "truth", "message"),
    [
        ("6²", 6, "seldom meant"),
        ("n^2 = 4", COUPON.steps(), "one size"),
        (COUPON.steps(), "n", "comes first"),
    ],
)
def test_claims_that_could_be_misread_are_refused(claim, truth, message):
    with pytest.raises(ChainError, match=message):
        check(claim, truth)


def test_a_claim_that_fails_only_far_out_gets_no_slip_and_the_whole_formula():
    verdict = check("1", lambda n: 2 if n == 1000 else 1)
    assert verdict.counterexample == {"n": 1000}
    assert not any("off by" in hint for hint in verdict.hints)
    assert "1000" in str(verdict).partition("The verified formula is")[2].splitlines()[0]
