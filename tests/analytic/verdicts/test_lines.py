from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

from analytic import audit, catalogue, check, prove
from chains import ChainError

COUPON, HEADS = catalogue.load("coupon"), catalogue.load("heads").steps().mean()
SECONDS = catalogue.load("hop").total("seconds").mean()
TWELVE = COUPON(n=12).steps().mean()  # 86021/2310 = 37.2385...


def square(n):
    return n * n


def kinds(verdict):
    return [link.kind for link in verdict.links]


@pytest.mark.parametrize(
    "text",
    [
        r"$$T_3 = \frac{15}{2}.$$",
        r"\[ \boxed{7.5} \]",
        r"\boxed{E = 7.5}",
        r"\boxed{7.5\text{ throws}}",
        r"\mathbb{E}\left[X \mid Y = 1\right] = 7\tfrac12",
        r"W_\text{last} = 7.5",
        r"\langle t \rangle = 7.5",
        r"\text{mean wait} = \mathbf{7.5}~\text{turns}",
        r"\begin{equation*} \mu = 7.5 \label{eq:mean} \end{equation*}",
        "\\begin{aligned} m &= 5 + 2.5 \\\\[2pt]\n &= 7.5 \\tag{4} \\end{aligned}",
        "m = 5 + 2.5\nm = 7.5",
        r"m = 1 + \frac{13}{15} m \implies m = 7.5",
        "The mean wait is **7.5** spins.",
        "Answer: 7.5 coin flips on average",
        r"\$7.50",
        "£7.50",
        "[1] 7.5",
        "Mean number of throws for 3 sixes: 5 x 1.5 = 7.5",
        r"{\displaystyle {\bar {t}}=7.5}",
        "7,50 €",
        "750 percent",
        r"7.4\overline{9}",
        "7.4999...",
        "15 out of 2",
    ],
)
def test_one_number_however_it_is_set(text):
    assert check(text, Rational(15, 2)).kind == "exact"
    assert check(text.replace("7", "9").replace("15", "19"), Rational(15, 2)).kind == "wrong"


@pytest.mark.parametrize(
    ("text", "exact", "kind"),
    [
        ("1 in 8", Rational(1, 8), "exact"),
        ("one in eight", Rational(1, 9), "wrong"),
        ("1 in 13", Rational(77, 1000), "rounded"),
        ("1 in 2", Rational(2, 3), "wrong"),
        ("1 in 4,096", Rational(1, 4096), "exact"),
        ("7 to 1 against", Rational(1, 8), "exact"),
        ("7 to 1 on", Rational(1, 8), "wrong"),
        ("7:1", Rational(7, 8), "exact"),
        ("37.2 ± 0.1", TWELVE, "consistent"),
        (r"37.2 \pm 0.01", TWELVE, "wrong"),
        ("37.6 +/- 0.1", TWELVE, "wrong"),
        ("12.4 ± 0.2%", Rational(1, 8), "consistent"),
        ("2.5 million", 2_520_000, "rounded"),
        ("2.5 million", 2_720_000, "wrong"),
        (r"-\$0.05", Rational(-1, 19), "rounded"),
        (r"\mathbf{12.6}\%", Rational(1258, 10000), "rounded"),
        ("0.999...", 1, "exact"),
        ("0.999...", Rational(9993, 10000), "rounded"),
        ("0.999...", Rational(1001, 1000), "wrong"),
        (r"1 + 0.\dot{1}4285\dot{7}", Rational(8, 7), "exact"),
        ("A rough answer is 36", TWELVE, "approximate"),
        ("9/2 = 5", Rational(9, 2), "wrong"),
        ("9/2 ≈ 5", Rational(9, 2), "exact"),
        ("9/2...", Rational(9, 2), "exact"),
        ("4.5....", Rational(9, 2), "exact"),
        ("0.58(3)", Rational(7, 12), "exact"),
        ("0.3 recurring", Rational(1, 3), "exact"),
        (r"\frac{7}{1,250}", Rational(7, 1250), "exact"),
        ("2,400 seconds = 40 minutes", 2400, "exact"),
        ("2,400 seconds = 41 minutes", 2400, "wrong"),
        ("1 + sqrt(2) ≈ 2.414", sympy.sqrt(3 + 2 * sympy.sqrt(2)), "exact"),
        ("2^(1/3)", sympy.CRootOf(sympy.Symbol("x") ** 3 - 2, 0), "exact"),
        ("0.682", sympy.CRootOf(sympy.Symbol("x") ** 3 + sympy.Symbol("x") - 1, 0), "rounded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_amounts(text, exact, kind):
    assert check(text, exact).kind == kind


def test_a_unit_of_time_is_converted_to_that_of_the_cost():
    assert check("0.99 minutes", SECONDS, N=8).kind == "rounded"
    assert check("0.99 minutes", catalogue.load("hop")(N=8).total("seconds")).kind == "rounded"
    assert check("59.5 minutes", SECONDS, N=8).kind == "wrong"


@pytest.mark.parametrize(
    ("exact", "kind", "outcome"),
    [(41500, "exact", ": 41500 fits"), (Rational(83, 2), "exact", ": 41.5 fits"), (42, "wrong", "are for 41.5")],
)
def test_both_readings_of_a_comma_are_judged(exact, kind, outcome):
    verdict = check("41,500", exact)
    assert verdict.kind == kind and "41500 or 41.5" in verdict.notes[0] and outcome in verdict.notes[0]


@pytest.mark.parametrize(
    ("text", "links", "words"),
    [
        ("12 H_12 = 86021/2310 ≈ 37.24", ["exact", "exact", "rounded"], "Every link holds"),
        ("12 H_12 = 86021/2301 ≈ 37.38", ["exact", "wrong", "rounded"], "first wrong link is 12 H_12 = 86021/2301."),
        ("12 H_11 = 37.24", ["wrong", "wrong"], "The last side, 37.24, is right by itself"),
        ("12 H_12 ≈ 37.2 = 37.9", ["exact", "rounded", "wrong"], "first wrong link is 37.2 = 37.9."),
        ("≈ 12 ln 12 + 12γ = 36.75", ["approximate", "rounded"], "Every link holds"),
        ("≈ 12 ln 12 + 12γ = 37.24", ["approximate", "wrong"], "above the side before"),
        ("≈ 36 ≈ 34.5", ["approximate", "wrong"], "first wrong link is 36 ≈ 34.5."),
        ("12 × 3.103 = 37.24", ["approximate", "rounded"], "rounding of the decimals"),
        ("12 × 3.113 = 37.36", ["wrong", "rounded"], "already wrong"),
        ("86021/2310 (37.24)", ["exact", "rounded"], "Every link holds"),
        ("12(1 + 1/2 + ... + 1/12), roughly 37", ["exact", "rounded"], "Every link holds"),
        ("37.2 = 86021/2310", ["rounded", "exact"], "Every link holds"),
    ],
)
def test_every_link_is_judged(text, links, words):
    verdict = check(text, TWELVE)
    assert (kinds(verdict), bool(verdict), verdict.exact) == (links, "wrong" not in links, TWELVE)
    assert words in verdict.reason


@pytest.mark.slow
@given(st.lists(st.integers(0, 2), min_size=1, max_size=5), st.fractions(1, 50, max_denominator=30))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_the_first_wrong_link_is_the_first_slip(slips, value):
    values = [value + Fraction(slip == 2, 7) for slip in slips]
    sides = [rf"\frac{{{v.numerator * n}}}{{{v.denominator * n}}}" for n, v in enumerate(values, 2)]
    verdict = check("E = " + " = ".join(sides), value)
    assert [bool(link) for link in verdict.links] == [a == b for a, b in zip([value, *values], values, strict=False)]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("S(n) = n(n - 1) + n = n^2", ["verified", "verified"]),
        ("n(n - 1) + n = n^2 + 1 = (n + 1)^2 - 2n", ["verified", "wrong", "verified"]),
        ("n(n - 1) = n^2", ["wrong", "wrong"]),
        ("n^2 ≈ n(n + 1) = n^2 + n", ["verified", "approximate", "verified"]),
        ("n^2 ≈ n(n + 1) = n^2", ["verified", "approximate", "wrong"]),
        ("1 if n = 1 else n^2", ["verified"]),
    ],
)
def test_chains_of_formulas(text, links):
    assert kinds(check(text, square)) == links


def test_the_verdict_shows_the_sum_that_dots_stand_for():
    assert check("1 + 3 + ... + (2n - 1)", square).understood == "sum(2*k - 1, k, 1, n)"
    assert "sum(2*k + 1, k, 0, 5)" in repr(check("1 + 3 + ... + 11", 36))


def test_open_dots_with_no_pattern_are_not_called_wrong():
    with pytest.raises(ChainError, match="unclear"):
        check("1 + 1/3 + 1/11 + ...", 2)


def test_a_side_about_other_quantities_is_said_not_to_be_judged():
    verdict = check("E[T] = E[A] + E[B] = 3 + 4", 7)
    assert verdict.kind == "exact" and any("E[A] + E[B]" in note and "not judged" in note for note in verdict.notes)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("n^2 + O(n)", True),
        ("n^2 + O(1)", False),
        ("n^2 + 3n + O(1/n)", False),
        (r"n^2 + 3n + 1 + \mathcal{O}\left(\frac{1}{n}\right)", True),
        ("n^2 + o(n)", False),
        ("(1 + o(1)) n^2", True),
        ("n(n + O(1))", True),
        ("O(n^3)", True),
        ("Θ(n^3)", False),
        (r"\Theta(n^2)", True),
        (r"\Omega(n \ln n)", True),
    ],
)
def test_order_terms_are_judged(text, right):
    assert bool(check(text, lambda n: n * n + 3 * n + 1)) is right


def test_an_order_term_holds_for_each_remainder():
    assert check("n/2 + O(1)", lambda n: n // 2)
    assert not check("n/2 + o(1)", lambda n: n // 2)


@pytest.mark.slow
def test_the_claims_own_letters():
    with pytest.raises(ChainError, match=r'"where M = n".*letters=.*\[\[claims\]\].*--letter'):
        check("2^(M + 1) - 2", HEADS)
    assert check("2^(M + 1) - 2, where M = n", HEADS, n=5).kind == "exact"
    assert check("r^2", square, letters={"M": "n", "r": "M"}).understood == "n^2"
    assert check("(n - 1)^2", square, letters={"n": "n + 1"}).kind == "verified"
    assert check("sum(2n - 1, n, 1, M)", square, letters={"M": "n"}).kind == "verified"
    claims = [{"value": "2^(M + 1) - 2", "letters": {"M": "n"}, "at": {"n": 3}}]
    assert audit(catalogue.load("heads"), claims=claims).verdicts[0].kind == "exact"


def test_a_parameter_called_letters_is_given_another_way():
    with pytest.raises(ChainError, match=r"subs\(letters=26\)"):
        check("676", lambda letters: letters**2, letters=26)


def test_a_near_miss_is_not_shown_as_equal():
    verdict = check("1/3", Rational(1, 3) - Rational(1, 10**70))
    assert verdict.kind == "wrong" and "The exact value is ≈ 1/3 - 1.0e-70." in repr(verdict)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 quarters", "Unknown name"),
        ("3 squared steps", "Unknown name"),
        ("3 or 4 rolls", "Cannot read"),
        ("a = 3 \\\\ b = 4", "several equations"),
        ("M(M + 1) = 3", "letter of the claim's own"),
        ("3 = M", "letter of the claim's own"),
        ("3 + O(1)", "says nothing of one size"),
        ("7 to 5", "odds"),
        ("$$", "no answer"),
        (r"\boxed{3", "never closed"),
    ],
)
def test_what_is_not_understood_is_refused(text, message):
    with pytest.raises(ChainError, match=message):
        check(text, 3)


@pytest.mark.parametrize("text", ["2^(n + 1) + O(1)", "2(2^n - 1) = 2^(n + 1)", "1,500"])
def test_a_proof_takes_one_exact_formula(text):
    with pytest.raises(ChainError, match=r"exact claim|one formula|more than one way"):
        prove(HEADS, text)


@pytest.mark.parametrize(
    "text",
    [
        "1/8 or 12.5%",
        "0.125 (3 d.p.)",
        "0.125, correct to three significant figures.",
        "1/8 (exactly)",
        "1/8 = 0.125 ✓",
        "12.5% of the time",
        "It is 12.5%!",
        r"\nicefrac{1}{8}",
        "<b>1/8</b>&nbsp;",
        "*1/8*",
        '"1/8"',
        "0·125",
        "The chance of not winning is 1/8",
        r"The chance for three heads is \frac18",
    ],
)
def test_asides_leave_the_number_as_it_is(text):
    assert check(text, Rational(1, 8)).kind == "exact"
    assert check(text, Rational(1, 5)).kind == "wrong"


def test_signs_that_are_arithmetic_stay_so():
    assert check("2·3", 6).kind == check("3!", 6).kind == check("1 * 2 * 3", 6).kind == "exact"


@pytest.mark.parametrize("text", ["The mean cannot be 6", "It is not true that E = 6", "Twice the mean is 6"])
def test_a_denial_or_a_multiple_gets_no_verdict(text):
    with pytest.raises(ChainError, match="does not say what the answer is"):
        check(text, 6)


def test_a_long_opening_is_shown():
    assert '"The typical wait is"' in check("The typical wait is 6", 6).notes[0]


@pytest.mark.parametrize(
    "clause", [" for n ≥ 3", r" \quad \text{for all } n \geq 3.", ", where n > 2", " (when N > 2, N = n)"]
)
def test_a_formula_is_judged_where_it_is_claimed(clause):
    for truth in (lambda n: max(n, 3), [3, 3, *range(3, 20)]):
        assert check("n" + clause, truth).kind == "verified"
        assert check("n + 1" + clause, truth).counterexample == {"n": 3}
        assert check("n for n ≥ 2", truth).counterexample == {"n": 2}


def test_a_range_with_nothing_in_it_verifies_nothing():
    for text, truth in [("7 for n < 0", square), ("7 for n > 9", [1, 4, 9])]:
        with pytest.raises(ChainError, match="is made for n"):
            check(text, truth)


def test_a_size_outside_the_range_gets_no_verdict():
    assert check("n^2 for n > 3", square, n=4).kind == "exact"
    with pytest.raises(ChainError, match="says nothing"):
        check("5 for n > 3", square, n=1)


@pytest.mark.slow
def test_a_formula_is_proved_where_it_is_claimed():
    claim = "2^(max(n, 2) + 1) - 2 for n ≥ 2"
    assert check(claim, HEADS).prove().formula.status == "proved"
    with pytest.raises(ChainError, match="assume"):
        prove(HEADS, claim)


def test_a_sum_between_inequalities():
    assert check(r"\sum_{1 \le k \le n} (2k - 1)", square).kind == "verified"
