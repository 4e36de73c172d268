import contextlib

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, Sum, binomial, harmonic, log

from chains import ChainError
from chains._base.errors import Undefined
from chains._documents.formulas import formula_latex, formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.numerals import read_numeral
from chains._expressions.parser import condition_tree, parse_expression
from chains._expressions.to_sympy import as_sympy

n, k, N, p = sympy.symbols("n k N p")
NAMES = ["n", "N", "p"]
GLASSES = n / 2 * Sum(2**k / k, (k, 1, n))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("119/2", Rational(119, 2)),
        ("59 1/2", Rational(119, 2)),
        ("-59½", Rational(-119, 2)),
        (r"59\frac{1}{2}", Rational(119, 2)),
        (r"2\frac{3}{2}", 3),
        ("2.1e3", 2100),
        ("62.5%", Rational(5, 8)),
        *((text, Rational(3, 5)) for text in ("50% + 10%", "50%+10%", "70%-10%", "70 % - 10 %", "30% * 2", "1 - 40%")),
        ("5% if n > 1 else 5% + p", sympy.Piecewise((Rational(1, 20), n > 1), (p + Rational(1, 20), True))),
        ("log2(n) + log10(n)", log(n) / log(2) + log(n) / log(10)),
        ("(N²+7N−1)/2", (N**2 + 7 * N - 1) / 2),
        ("n(n+1)/2", n * (n + 1) / 2),
        ("1/2 n(n+1)", n * (n + 1) / 2),
        ("nH_n", n * harmonic(n)),
        ("n×Hₙ₋₁", n * harmonic(n - 1)),
        ("H_2n", harmonic(2 * n)),
        ("H_n^2", harmonic(n) ** 2),
        (r"$n^2H_n^{(2)} - nH_{n}$", n**2 * harmonic(n, 2) - n * harmonic(n)),
        ("n²Hₙ⁽²⁾", n**2 * harmonic(n, 2)),
        ("n²π²/6", n**2 * sympy.pi**2 / 6),
        (r"n\left(\ln n+\gamma\right)+\tfrac12", n * (log(n) + sympy.EulerGamma) + Rational(1, 2)),
        (r"\dfrac{4^n}{\binom{2n}{n}}", 4**n / binomial(2 * n, n)),
        (r"{2n \choose n}", binomial(2 * n, n)),
        (r"\frac{n}{2}\sum_{k=1}^{n}\frac{2^k}{k}", GLASSES),
        (r"\frac{n}2 \sum\limits_{k=1}^n 2^k/k", GLASSES),
        ("(n/2) Σ_{k=1..n} 2^k/k", GLASSES),
        ("n*Sum(2**k/k, (k, 1, n))/2", GLASSES),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-n", 2**-n),
        ("n^2 2^n", n**2 * 2**n),
        ("2^n(1 + 1/n)", 2**n * (1 + 1 / n)),
        ("np", n * p),
        ("min(7 mod pi, 1)", sympy.Min(7 - 2 * sympy.pi, 1, evaluate=False)),
        ("7 // 2 + -7 % 3 + (n + 1)!", 5 + sympy.factorial(n + 1)),
        (r"\lfloor n/2 \rfloor + ⌈n/3⌉ + |p|", sympy.floor(n / 2) + sympy.ceiling(n / 3) + abs(p)),
        (r"\sqrt[3]{8} + √4", 4),
    ],
)
def test_reads(text, expected):
    assert parse_expression(text, NAMES) == expected


def test_names_that_sympy_would_take_for_its_own():
    names = ["S", "Q", "E", "I", "gamma", "e", "H", "lambda"]
    assert parse_expression(" + ".join(names), names) == sum(map(sympy.Symbol, names))


@pytest.mark.parametrize(
    "text", ["n % 2", "n%3", "(n + 1) % N", "17 % n", "17%n", "10 % 3", "n % -2", "n%-4%3", "17%(n+1)"]
)
def test_a_remainder_is_pythons(text):
    assert value_at(parse_expression(text, NAMES), {"n": 7, "N": 5}) == eval(text, {"n": 7, "N": 5})


@pytest.mark.parametrize("text", ["4", "1/2", "n + 1", "n - 1/2", "n/2"])
def test_the_gamma_function_is_sympys(text):
    for size in range(1, 6):
        expected = sympy.gamma(sympy.S(text).subs(n, size))
        assert value_at(parse_expression(rf"\Gamma({text})", NAMES), {"n": size}) == expected


def test_conditions():
    condition = as_sympy(condition_tree("0 < n <= N and not n == 2 or N = 1", NAMES))
    truths = [value_at(condition, {"n": a, "N": b}) for a, b in [(1, 3), (2, 3), (4, 3), (9, 1)]]
    assert truths == [True, False, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2n", r"position 4.*\(a/b\)\*c or a/\(b\*c\)"),
        ("2^2n", "ambiguous"),
        *((text, "ambiguous") for text in ("10% n", "100%-p", "2.5%p", "n % - 2", "1/2%", "100 + 10%", "log2 n")),
        *((text, "thousands") for text in ("min(n, 1,000)", "1 000/3")),
        ("Gamma(n + 1/3)", "whole and half"),
        ("9^9^9^9", "position 4.*magnitude"),
        ("1e999999999", "magnitude"),
        ("99999999!", "magnitude"),
        ("pi^pi^pi^pi^pi", "magnitude"),
        ("((n+1)^99+1)^99", "degree"),
        ("9^99999*" * 20 + "1", "magnitude"),
        ("(" * 500 + "1" + ")" * 500, "nesting"),
        ("n" + "//2" * 500, "nesting"),
        ("1+" * 5000 + "1", "limit"),
        ("1" * 200_000, "limit"),
        ("__import__('os').system('true')", "position"),
        ("the answer is six", "Unknown name 'the'"),
        ("n +", "position 4.*ends too soon"),
        ("2 3", "operator is missing"),
        ("1/0", "divides by zero"),
        ("n < 3", "not a condition"),
        ("sqrt(-1)", "no real value"),
        ("(-1)^(1/e)", "no real value"),
        ("sum(pi, k, 1, 10^5)//pi", "magnitude"),
        ("H(-3)", "from 0 up"),
        ("\x1b[31m", r"\\x1b"),
        ("", "ends too soon"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses(text, message):
    with pytest.raises(ChainError, match=message):
        parse_expression(text, NAMES)


@pytest.mark.parametrize("text", ["n^n^n^n", "sum(sum(1, j, 1, n^4), k, 1, n^4)", "(n^9)!", "H(n^9)"])
def test_evaluation_has_limits_too(text):
    with pytest.raises(ChainError, match="magnitude"):
        value_at(parse_expression(text, NAMES), {"n": 9})


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("1,764.5", "3529/2", "1/10"),
        ("1.764,5", "3529/2", "1/10"),
        ("1 764,50", "3529/2", "1/100"),
        (r"1{,}764.5", "3529/2", "1/10"),
        ("1,234,567", "1234567", "1"),
        ("0,764", "191/250", "1/1000"),
        ("−1.17 × 10^18", "-1170000000000000000", "10000000000000000"),
        ("1.5·10⁻³", "3/2000", "1/10000"),
    ],
)
def test_numerals(text, value, unit):
    numeral = read_numeral(text)
    assert (str(numeral.value), str(numeral.unit)) == (value, unit)


def test_an_ambiguous_numeral_names_both_readings():
    with pytest.raises(ChainError, match=r"1764 .* or 1\.764 "):
        read_numeral("1,764")


def _combined(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda ab: ab[0] + ab[1]),
        pairs.map(lambda ab: ab[0] - ab[1]),
        pairs.map(lambda ab: ab[0] * ab[1]),
        pairs.map(lambda ab: ab[0] / ab[1]),
        st.tuples(parts, st.sampled_from([2, 3, -1, -2, n, -n, n + 1])).map(lambda ab: ab[0] ** ab[1]),
        parts.map(sympy.floor),
    )


LEAVES = [n, N, p, harmonic(n), harmonic(2 * n, 2), binomial(2 * n, n), sympy.factorial(n + 1), GLASSES]
EXPRESSIONS = st.recursive(
    st.sampled_from([*LEAVES, *map(sympy.S, (2, 12, -3)), Rational(1, 2), Rational(-7, 3)]), _combined, max_leaves=7
).filter(lambda expr: not expr.has(sympy.zoo, sympy.nan))


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_what_is_printed_reads_back_with_the_value_that_sympy_gives(expr):
    at = {"n": 3, "N": 5, "p": 7}
    try:
        value = value_at(expr, at)
    except Undefined:
        return
    assert value == expr.xreplace({n: sympy.S(3), N: sympy.S(5), p: sympy.S(7)}).doit()
    for text in (formula_text(expr), formula_latex(expr)):
        assert value_at(parse_expression(text, NAMES), at) == value, text


WORDS = r"\frac \sum \binom sum sqrt ln min if else and not .. ² ½ e"
PIECES = [*"0123456789+-*/^()[]{}_,.!|%<=> nNHk", *WORDS.split()]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(ChainError):
        assert isinstance(parse_expression(text, NAMES), sympy.Expr)
