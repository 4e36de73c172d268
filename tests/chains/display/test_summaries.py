import pickle
from fractions import Fraction

import pytest
import sympy

from chains import Chain
from tests.chains.reference import coupon, glasses, oddly_named, patterns, tries, walk

p = sympy.Symbol("p")


def displays(value):
    return [repr(value), value._repr_markdown_() if hasattr(value, "_repr_markdown_") else sympy.latex(value)]


def test_a_small_total_shows_fractions_and_decimals():
    assert all(part in repr(glasses(6).steps()) for part in ("416/5 = 83.2", "148016/25 = 5920.64", "76.94569514"))


def test_symbolic_displays_state_their_assumption():
    assert "0 < p < 1" in repr(tries(p)) and "0 < p < 1" in repr(tries(p).steps())


def test_a_lumped_chain_shows_what_merged():
    assert "(20 states)" in repr(patterns(6).lump())


def test_names_stay_text():
    chain = oddly_named()
    for value in (chain, chain.visits()):
        assert "<b>" not in value._repr_markdown_() and "$x$" not in value._repr_markdown_()
        assert "\x1b" not in repr(value)


def many_symbols():
    rows = [[sympy.Symbol(f"w{i}_{j}") for j in range(9)] for i in range(8)] + [[0] * 9]
    return Chain.from_matrix(rows, start=0, weights=True)


@pytest.mark.parametrize(
    "build", [lambda: coupon(5000), many_symbols, lambda: walk(100, 50, p), lambda: walk(12, 6, Fraction(1, 7**50_000))]
)
def test_a_display_starts_no_long_solve(build):
    chain = build()
    assert all(len(text) < 6000 for value in (chain, chain.steps()) for text in displays(value))
    assert "Ask for its mean()" in repr(chain.steps()) and "played" not in vars(chain._model.analysis)


@pytest.mark.parametrize("price", [1, p])
def test_long_answers_display_abbreviated(price):
    total = tries(Fraction(1, 7**36_000 + 2), price).total("a")
    for value in (total.mean(), total.variance(), total.std(), total.means(), total, total.chain):
        assert all(len(text) < 1500 for text in displays(value))


def test_a_long_symbolic_answer_is_an_ordinary_expression():
    n = 7**9000
    mean = tries(Fraction(1, n + 1), p).total("a").mean()
    assert mean == n * p and n * p == mean and hash(mean) == hash(n * p)
    assert (mean.subs(p, 2), mean.diff(p), mean - n * p, (mean * p).expand()) == (2 * n, n, 0, n * p**2)
    assert repr(pickle.loads(pickle.dumps(mean))) == repr(mean) == sympy.pretty(mean)


def test_long_formulas_are_named_and_not_printed_by_state():
    means = walk(70, 1, p).steps().means()
    assert all("a formula of" in text and len(text) < 4000 for text in displays(means))
    assert means[1].subs(p, sympy.S.Half) == 69


def test_answers_past_pythons_limit_on_digits_are_abbreviated():
    steps = coupon(10_500).steps()
    assert "(4572 digits)" in repr(steps.mean())
    for value in (steps.mean(), steps.variance(), steps.std(), steps.chain.visits()):
        assert all(len(text) < 1500 for text in displays(value))
    assert len(repr(steps.chain.groups)) < 400
