from fractions import Fraction
from math import comb, factorial, prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import ChainError
from chains._expressions.meaning import evaluator
from chains._expressions.parser import number_tree
from chains._numbers.convert import to_fraction


def value(text, **values):
    return to_fraction(evaluator(number_tree(text, values))(values))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (r"n\left(1+\frac12+\frac13\dots+\frac1n\right)", lambda n: sum(Fraction(n, k) for k in range(1, n + 1))),
        ("1 + 2 + … + n", lambda n: n * (n + 1) // 2),
        ("1 + ... + n", lambda n: n * (n + 1) // 2),
        ("1+3+..+(2n-1)", lambda n: n * n),
        ("1 + 8 + 27 + ... + n^3", lambda n: (n * (n + 1) // 2) ** 2),
        ("3 + 6 + 12 + ... + 3*2^n", lambda n: 3 * 2 ** (n + 1) - 3),
        (r"n + (n-1) + \cdots + 2 + 1", lambda n: n * (n + 1) // 2),
        ("1 + n/(n-1) + n/(n-2) + ... + n", lambda n: sum(Fraction(n, k) for k in range(1, n + 1))),
        ("1 - 1/2 + 1/3 - ... + (-1)^(n+1)/n", lambda n: -sum(Fraction((-1) ** k, k) for k in range(1, n + 1))),
        ("C(n,0) + C(n,1) + ... + C(n,n)", lambda n: 2**n),
        ("n^2 + 1/1 + 1/2 + ... + 1/n - 7", lambda n: n * n - 7 + sum(Fraction(1, k) for k in range(1, n + 1))),
        ("1/(1*2) + 1/(2*3) + ... + 1/(40*41)", lambda n: Fraction(40, 41)),
        ("1 + 2 + 4 + ... + 512", lambda n: 1023),
        ("1 + 2 + ... + 16", lambda n: 136),
        ("1·2·3···n", factorial),
        ("(2n)(2n-1)...(n+1)/n!", lambda n: comb(2 * n, n)),
        (r"\frac{1 \cdot 3 \cdots (2n-1)}{2 \cdot 4 \cdots (2n)}", lambda n: Fraction(comb(2 * n, n), 4**n)),
        (r"(1 - 1/20)(1 - 2/20)\cdots(1 - n/20)", lambda n: prod(1 - Fraction(k, 20) for k in range(1, n + 1))),
        ("9/10 × 8/10 × ... × 4/10", lambda n: Fraction(factorial(9), 6 * 10**6)),
        (r"\prod_{k=1}^{n} \frac{2k}{k + 3}", lambda n: prod(Fraction(2 * k, k + 3) for k in range(1, n + 1))),
        ("1/3 + 1/9 + 1/27 + ...", lambda n: Fraction(1, 2)),
        ("1(1/4) + 2(3/4)(1/4) + 3(3/4)^2(1/4) + ...", lambda n: 4),
        (r"\sum_{k=1}^{\infty} k^2/2^k", lambda n: 6),
        (r"\sum^{n}_{k=1} {k \over 2}", lambda n: Fraction(n * (n + 1), 4)),
        (r"H^{(2)}_n - H_n^{(2)} + H_n^2", lambda n: sum(Fraction(1, k) for k in range(1, n + 1)) ** 2),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_dots_stand_for_the_terms_between(text, meant):
    assert [value(text, n=n) for n in (1, 2, 7)] == [meant(n) for n in (1, 2, 7)]


@pytest.mark.slow
@given(st.integers(1, 30), st.integers(1, 9), st.integers(4, 60), st.sampled_from(["{}", "1/{}", "{}^2"]))
@settings(max_examples=20, derandomize=True, deadline=None)
def test_any_arithmetic_progression(first, step, count, form):
    terms = [form.format(first + step * k) for k in range(count)]
    assert value(" + ".join([*terms[:3], "...", terms[-1]])) == value(" + ".join(terms))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + 2 + 4 + ... + n", "unclear"),
        ("2 + 3 + 5 + 7 + ... + 97", "unclear"),
        ("1 + 3 + ... + n", "unclear"),
        ("1 + 4 + 7 + ... + 20", "unclear"),
        ("1 + 1 + ... + 1", "unclear"),
        ("3 + 6 + ... + 96", r"may be 3\*k or 3\*2\^k"),
        ("1 + 2 + ... + n - 1", "in brackets"),
        ("1 + 2 + 3 ... n", "add or multiply"),
        ("1 + 2 + 4 + ...", "does not converge"),
        ("1*2*3*...", "Cannot read"),
        ("1*2*3*...*1000000", "limit"),
    ],
)
def test_an_unclear_pattern_is_refused(text, message):
    with pytest.raises(ChainError, match=message):
        number_tree(text, ["n"])
