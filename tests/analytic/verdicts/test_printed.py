"""Answers as blogs, forums, papers and textbooks print them. The lines and their verdicts are model-labelled."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

from analytic import catalogue, check, prove
from chains import ChainError

DIE, CRAPS, EDGE = Rational(147, 10), Rational(244, 495), Rational(-1, 19)
BIRTHDAY = 1 - sympy.ff(365, 23) / 365**23


def heads(n):
    return 2 ** (n + 1) - 2


def square(n):
    return n * n


def half(n):
    return (n + 1) // 2


# Each line is + if it is right, - if it is wrong, and ? if it must get no verdict.
LINES = {
    DIE: r"""
        + On average you need 14.7 rolls to see all six faces.
        - On average you need 16.7 rolls to see all six faces.
        + So it takes about 15 throws, on average, to get every number.
        + You'd expect roughly 14.7 rolls before you have them all!
        + The answer turns out to be 14.7.
        + Hence the expected number of rolls is $6H_6 = 14.7$.
        + I get 14.7 rolls
        + It works out to 147/10, or 14.7 rolls.
        + 14-15 rolls
        + 14–15
        - 15-16 rolls
        + 14 to 15 throws on average
        - 12 to 14 throws
        + somewhere between 14 and 15 rolls
        + The mean lies between 14.5 and 15.
        - The mean lies between 15 and 16.
        + E[T] \in [14, 15]
        - [13, 14]
        + 14.70 (0.06)
        + 14.78 (0.06)
        - 15.70 (0.06)
        + 14.72(6)
        - 14.32(6)
        + Mean: 14.68 (SE 0.02)
        - 14.2 (s.e. = 0.02)
        + 14.7 (SD 6.2)
        - 17.7 (SD 6.2)
        + 14.69 (95% CI: 14.57–14.81)
        - 14.49 (95% CI 14.37, 14.61)
        + 14.8 ± 0.06 rolls
        + E[T] = 14.7    (2.3)
        - E[T] = 15.7    (3)
        + $$E = 6\sum_{k=1}^6 \frac1k = 14.7 \qquad (12)$$
        + (4) E = 14.7
        + 14.7*
        + 14.7 rolls†
        + The expected number is 14.7.[3]
        + It takes 14.7 rolls² on average
        - It takes 13.7 rolls[1][2].
        + at most 20
        - at most 14
        + no more than 15 rolls
        + fewer than 15 throws on average
        - The mean is more than 15.
        + It takes at least 6 rolls.
        + E[T] \leq 6(1 + \ln 6) \approx 16.75
        - E[T] \leq 6(1 + \ln 6) \approx 18.75
        + 14 < E < 15
        - 15 < E < 16
        - 13 \le E[T] \le 14
        + 20 ≥ E
        + E = 6H_6 < 15
        + 14 < 6 H_6
        + An upper bound is 20.
        - A lower bound is 20.
        + 10 or more rolls
        + The mean does not exceed 15.
        + just under 15 rolls
        - just over 15 rolls
        + 14,7 throws
        + 6 \times 2.45 = 14.7 \text{ rolls}
        + E = 6 (49/20)
        + Expected rolls: 14.70
        ? half of 14.7
        ? Half the expected time is 14.7
        ? The mean less one is 14.7
        ? It doesn't take 14.7 rolls.
        ? not 14.7
        ? 14.7 dozen
        ? 14.7 squared
        ? 14.7 rolls less one
        ? 14.7 rolls more than before
        ? 14.7 with 3 more for luck
        ? 14.7 pairs
        - 14.7 million rolls
        - 14.7 per cent
        - 14.7 per thousand
        - The mean in thousands is 14.7
        + If you have 6 faces, the mean is 14.7
        + The time it takes 1 player is 14.7
        + The expected time to get 6 different faces is 14.7
        + It takes 14.7 rolls to get 6 faces
        - The mean is 6 H_5, which is 14.7
        - The odds are 1 to 20
        ? I don't think the mean is 14.7
        ? 14.7 mln rolls
        + Therefore, the expected number of rolls needed to see all 6 faces is 14.7.
        + The expected number of rolls of a six-sided die is thus 14.7
        + So the answer is $\boxed{14.7}$.
        + Thus E(X) = 14.7 rolls.
        + Thus, E(X) = 14.7
        + On average, 14.7 rolls.
        + On average, 14.7 rolls are needed.
        + 14.7 rolls are required on average.
        + One needs on average 14.7 throws.
        + You should expect to roll the die 14.7 times.
        + We expect to wait 14.7 rolls.
        + I ran 10,000 simulations and got 14.7
        + Average over 100000 trials: 14.7
        + mean=14.7
        + Average number of rolls = 14.7
        + Number of rolls on average: 14.7
        + The average is about 14.7 (see [3]).
        + 14.7 (Feller, 1968)
        + 14.7 (approx.)
        + 14.7 (rounded)
        + ≈14.7 rolls, give or take
        + 14.7?
        + A: 14.7
        + (b) 14.7
        + E[X] = 14.7 [Ross, p. 62]
        + 14.7¹
        + 14.7 rolls.³
        + 14.7\footnote{By simulation.}
        + 14.7$^\dagger$
        + 14.7**
        ? The answer is 14.7. Just kidding, it is double that.
        + 14 — 15 rolls
        + 14 - 15 rolls
        + 14 - 15
        ? 6 - 20
        + 6 - 20 rolls
        - [10, 14.7)
        + (10, 14.7]
        - exactly 15
        - The mean is 15 rolls exactly.
        + exactly 147/10 ≈ 15
        + The time to get exactly 15 heads is 15
        ? 14.6 ± 0.04
        ? The mean minus the median is 14.7
        ? The sum of the mean and the median is 14.7
        ? E - 1 is 14.7
        ? Mean (x1000): 14.7
        + The expected value of heads minus tails is 14.7
        + The mean over all games is 14.7
        ? 14.7 rolls to see every face and 2 more to stop
        ? $14.70 loss
        + Thus 14.7
        + It's 14.7
        + 14.7 is the answer
        + $14$--$15$ rolls
        + from 14 to 15
        + in the range 14-15
        + 14 or so
        + about 14-15 rolls
        + The mean is in the interval (14, 15).
        + Between 14 and 15.
        + At most 15.
        + Less than 15!
        + E[X] is at most 15
        + E[X] <= 15
        + E[X] &< 15
        + \mathbb{E}[T] \geqslant 6
        + 15 rolls at most
        + 15 or fewer
        + not less than 6 and not more than 20
        + more than 14 but less than 15
        - more than 14 but less than 14.5
        + at least 14 and at most 15
        + >14
        + <15
        - >15
        + under 15 rolls
        - E \ge 14.71
        - E < 14.7
        + E ≤ 14.7
        ? E ≠ 14.7
        ? E \not< 14
        ? E is not less than or equal to 15
        ? The mean is not between 14 and 15
        ? The mean is never 14.7
        ? The mean is far from 14.7
        ? The mean is 3 more than 14.7
        ? The mean is 14.7 more than the median
        ? The mean is 14.7 times the number of dice
        ? The mean is 14.7 times larger
        ? It is 14.7 rolls too many
        ? The mean differs by 14.7
        ? Two thirds of the mean is 14.7
        ? 10% of the mean is 14.7
        ? The square of the mean is 14.7
        ? The square root of the mean is 14.7
        ? Ten times the mean is 14.7
        ? One more than the mean is 14.7
        ? The mean divided by 6 is 14.7
        ? No one needs 14.7 rolls
        ? It is unlikely to be 14.7
        ? 14.7 to the power two
        ? 14.7 hundreds
        ? 14.7 k rolls
        ? 14.7 rolls for each face
        ? 14.7 rolls to finish plus one
        ? 2E = 14.7
        ? E/2 = 14.7
        ? E + 1 = 14.7
        ? E^2 = 14.7
        ? log E = 14.7
        ? 14.7 (times two)
        ? 14.7 (thousands)
        + 6 (2.45)
        + 14.7 +- 0.1
        + 14.75 (± 0.1)
        + 14.68 (0.02) rolls
        - 14.1 (0.02) rolls
        + 14.701(19)
        - 13.9 (1)
        - E = 13.9 (1)
        - 13.9 [1]
        + The expected value is equal to 14.7
        + which is approximately 15
        + i.e. 14.7
        + = 14.7
        + The mean is: 14.7
        + Expected number of rolls (n = 6): 14.7
        + For n = 6, E = 14.7
        + When n = 6 the mean is 14.7
        + E = 14.7 for n = 6
        + The expected time for 6 coupons is 14.7 draws
    """,
    42: r"""
        + The average number of throws is 42!
        - The average number of throws is 36!
        + 42!!!
        + E = 42  (3)
        + E = 42 (3)
        - E = 43  (3)
        ? E = 14 (3)
        + 6 + 36 = 42 \tag{1}
        + 6(7)
        + **42** rolls!
        + 36 + 6 = 42. (Eq. 4)
        + 42 flips (on average)
        - 6²
        + 7!/5!
    """,
    CRAPS: r"""
        + 49.3 per cent of the time
        - 47.3 per cent of the time
        + The shooter wins 49.29 percent of the time.
        + 493 per mille
        + 493‰
        + Win probability (%): 49.29
        + P(win) = 244/495 ≈ 0.4929 (49.29%)
        - P(win) = 244/495 (48.29%)
        + 49-50%
        - 50 to 51 percent
        + 251 to 244 against
        + slightly less than 50%
        + p < 1/2
        - P(\text{win}) > 1/2
        + 49.4% (0.2%)
        + 0.4929 (244/495)
    """,
    BIRTHDAY: r"""
        + There is a 50.7% chance that at least two people share a birthday.
        - There is a 57.0% chance that at least two people share a birthday.
        + With 23 people, the probability is just over 50%!
        + The chance that more than one person has the same birthday is 0.507.
        + better than 1 in 2
        + The chance that 50 percent of the coins show heads is 0.507
        + The probability exceeds 1/2.
        + 1 - \frac{365!}{342! \cdot 365^{23}} \approx 0.5073
    """,
    EDGE: r"""
        + -5.26 cents
        + E = −1/19 ≈ −$0.053
        - 1/19
        + between -0.06 and -0.05
    """,
    2112: r"""
        + about 2,000 packs
        + 2.112 stickers
        + 2,100–2,200 stickers
        + over 2 thousand
        - 2-3 million
    """,
    10: r"""
        + log(1024)
        + \log_2 1024
        - ln(1024)
        + \Gamma(6)/12
    """,
    6: r"""
        + It takes six rolls on average.
        + The answer is six.
        + 3!
        - 4!
        + 7-1
        + 5-7
        - 1-5
        ? 6²
        - 2²
        + E = 1 + (5/6) E, so E = 6
    """,
    Rational(1, 6): r"""
        + a one-in-six chance
        + 1 in 6
        + The odds are 5 to 1 against
        + The odds against are 5:1
        - The odds in favour are 5:1
        + 1 to 5
        + 16.7 per cent
        + 16⅔%
        + 16 2/3 percent
        + 16.7 %
        + 17 per 100
        + less than 1 in 5
        + 1/3!
        + The probability of rolling at least one 6 is 1/6
        + The probability of a double is 1/6
        + The probability that the total is 7 is 1/6
        + P(total is 7) = 1/6
        + P(X < 2) = 1/6
        + Pr[X ≥ 6] = 1/6
        + The probability that X > 5 is 1/6
        + The chance of more than 5 is 1/6
        + The chance of getting 7 is about 17%
        + The chance that it takes 1 roll is 1/6
        + The probability that it does not take 2 rolls is 1/6
        + The third player wins with probability 1/6
        + The percentage is 16.7
        + 1/6 of the time
        + 16.7% chance of winning
        ? 16.7% of 30
        + 1/6 ≈ 16.7% (1 in 6)
        + 15%–20%
        + one sixth
        - five-sixths
        + 5/1 against
        + 100/6%
        + 1/6 × 100 = 16.7%
        - 1/5 × 100 = 20%
        - exactly 17%
        + exactly 0.166...
    """,
    Rational(1, 2): """
        + 50-50
        + The chance is 50/50
        + half of the time
        - The chance is a third
        ? half of 3
    """,
    1 / sympy.Symbol("p"): r"""
        + E = 1/p (2)
        + The mean is 1/p!
        + 1/p, where p is the chance of heads
        + 1/p for 0 < p < 1
        + 1/p rolls on average
        - 1/p^2
        - p
    """,
    square: r"""
        + n^2 steps on average
        + It takes n² steps.
        + The mean is n²[4].
        - n³
        + a(n) = n^2
        ? T(n + 1) = n^2
        ? E_{n-1} = (n - 1)^2
        + T(n) = n^2, n ≥ 1
        + n^2 for all n
        + T(n) ≤ n^2 + n for all n ≥ 1
        + n ≤ T(n) ≤ n^3
        + T(n) > n for n > 1
        - T(n) > n
        + at most n^2 steps
        + n^2 - n to n^2 + n
        - n to n^2 - 1
        + n^2, if n > 0
        + n^2 when n is at least 2
        + n^2 (n ≥ 1)
        + n^2 \quad (n \geq 1)
        + \left\{\begin{array}{ll} 1 & n = 1 \\ n^2 & n > 1 \end{array}\right.
        + \Gamma(n+1)^2/\Gamma(n)^2
        - n^2 (n + 1)
        - n (2)
        + T ≲ 2n^2
        + E(n) = n^2 > n - 1
    """,
    heads: r"""
        + \begin{cases} 2 & \text{if } n = 1 \\ 2^{n+1}-2 & \text{otherwise} \end{cases}
        - E_n = \begin{cases} 2, & n = 1, \\ 2^{n+1}-1, & n \ge 2. \end{cases}
        + E_n = 2^{n+1} - 2 \quad (7)
        + E_n = 2(2^n - 1) (7)
        + E < 2^{n+1}
        + 2^n \le E_n < 2^{n+1}
        - E ≤ 2^n + 100
        + at least n^2 flips
        + between 2^n and 2^(n+1)
        - E < 1000 n^9
    """,
    half: r"""
        + \begin{cases} n/2 & n \text{ even} \\ (n+1)/2 & n \text{ odd} \end{cases}
        - \begin{cases} n/2 & \text{if $n$ is odd} \\ (n+1)/2 & \text{if $n$ is even} \end{cases}
        + n/2 for even n
        + For even n the mean is n/2.
        ? For even values of n the mean is n/2.
        ? n/2 steps for even values of n
        + n/2 if n is even
        - n/2, where n is odd
        + n/2 as n → ∞
        - E < n
        + E < n for large n
    """,
}
CASES = [(line.strip(), truth) for truth, lines in LINES.items() for line in lines.strip().splitlines()]


def outcome(text, truth, **at):
    try:
        return "+" if check(text, truth, **at) else "-"
    except ChainError:
        return "?"


@pytest.mark.parametrize(("line", "truth"), CASES, ids=[line for line, _ in CASES])
def test_printed_lines(line, truth):
    assert outcome(line[2:], truth) == line[0]


@pytest.mark.parametrize(
    ("texts", "outcomes"),
    [
        (
            ["($3)", "The mean gain is ($3.00).", r"E = (\$3)", "$(3)", "(3 €)", "(£3) per game"],
            {-3: "+", 3: "?", 5: "-"},
        ),
        (["$(3)$", "6/2 ($3)"], {-3: "-?"}),
        (["6 H_6 (13.7)", "The mean is 6 H_6 (15.2).", "It is 147/10 (13.7)", "$6H_6$ (13.7)"], {DIE: "?"}),
        (["$6H_6$ (14.7)", "$E = 6H_6$ (2.3)"], {DIE: "+"}),
        (["6 H_6 (14.7)", "E = 6 H_6 (2.3)", "E = 6 H_6   (13.7)", "almost 15", "nearly 14.7 rolls"], {DIE: "+"}),
        (["almost 0", "≈ 0", "just over 0"], {Rational(1, 1000): "+", Rational(3, 10): "-"}),
        (["almost 14", "It takes nearly 14 rolls."], {DIE: "?", Rational(139, 10): "+", 20: "-"}),
        (["T(2n) = n^2", "E_{2n} = n^2", "E[T(n/2)] = n^2", "T(2n) <= n^2"], {square: "?"}),
        (["T(n) = n^2", "E[T_{n}] = n^2"], {square: "+"}),
    ],
)
def test_marks_and_words_that_change_the_value(texts, outcomes):
    for text in texts:
        assert all(outcome(text, truth) in marks for truth, marks in outcomes.items()), text


FRAMES = ["{}", "E = {}", "The mean is {}", "On average you need {}", "Answer: {}", "So E[T] = {}", "It comes to {}"]
UNITS = ["", " rolls", " coin flips", " throws on average", " steps in total", " rolls to see every face"]
ENDINGS = ["", ".", "!", "*", "†", "[2]", ".[12]", "   (3)", r" \quad (2.4)", r" \tag{5}", " (Eq. 7)", " (2 d.p.)"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(*map(st.sampled_from, (FRAMES, ["{}", "{}.25", "{}/7", "about {}"], UNITS, ENDINGS)), st.integers(8, 400))
def test_what_surrounds_a_value_leaves_its_verdict(frame, form, unit, ending, number):
    value = form.format(number)
    text, truth = frame.format(value + unit) + ending, Rational(value.removeprefix("about "))
    assert (outcome(text, truth), outcome(text, truth * Rational(13, 10) + 2)) == ("+", "-")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 4), st.sampled_from(["<", "<=", ">", ">="]), st.sampled_from(["<", "<=", ">", ">="]), st.data())
def test_a_chain_of_inequalities_is_pythons(value, first, second, data):
    text = f"{data.draw(st.integers(0, 4))} {first} E {second} {data.draw(st.integers(0, 4))}"
    assert bool(check(text, value)) == eval(text, {"E": value})


@pytest.mark.parametrize(
    ("text", "truth", "words"),
    [
        ("42!", 42, "42 fits"),
        ("14-15", 20, "none fits, and the figures here are for ≥ 14 and ≤ 15"),
        ("log(1024)", 10, "less usual reading"),
        ("log(1024)", 10, "base 2"),
        ("E = 42  (3)", 42, '"(3)" is taken as an equation number'),
    ],
)
def test_the_verdict_says_which_reading_it_judged(text, truth, words):
    assert words in " ".join(check(text, truth).notes)


@pytest.mark.parametrize("text", ["sum(ln(k), k, 1, 999)", "ln(10^99999 + 7)"])
def test_a_short_claim_that_is_costly_comes_to_an_end(text):
    assert outcome(text, 3) != "+"


def test_fifty_fifty_as_arithmetic_gets_no_verdict():
    assert outcome("50 - 50", 0) == outcome("50/50", 1) == "?"


def test_a_float_has_one_reading():
    assert check("2.112", 2112) and not check(2.112, 2112)


def test_a_bound_on_a_family_is_tried_beyond_the_solves_and_never_proved():
    coupons = catalogue.load("coupon").steps().mean()
    strict, loose, far = (check(text, coupons) for text in ("E < n^2", "E <= n^2", "E <= 100n"))
    assert strict.counterexample == {"n": 1} and '"for n > 1"' in strict.hints[0]
    assert loose.kind == "consistent" and "no proof" in loose.notes[-1]
    assert not far and "large n" in far.reason
    for attempt in (loose.prove, lambda: prove(coupons, "E <= n^2")):
        with pytest.raises(ChainError, match="Only an exact"):
            attempt()


PIECES = r"0 1 2 14.7 1,500 0.06 ( ) [ ] , - < ≥ = ≈ ! * % ² ± E n is to in The and between over rolls odds for log ∞"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), *" " * 12]), max_size=9).map("".join))
def test_any_line_is_judged_or_refused(text):
    assert outcome(text, square, n=3) in "+-?"
