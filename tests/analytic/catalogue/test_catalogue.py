"""Reference values come from separate exact solves."""

import pytest
from sympy import Rational

from analytic import NoClosedForm, audit, catalogue, derive
from chains import decimal

load = catalogue.load


def test_hop_is_the_same_game_by_zones_and_second_by_second():
    for size in range(1, 41):
        zones, literal = load("hop")(N=size), load("hop-literal")(N=size)
        assert all(zones.total(cost).mean() == literal.total(cost).mean() for cost in zones.costs)
        assert zones.total("seconds").variance() == literal.steps().variance()
    variances = [load("hop")(N=size).total("seconds").variance() for size in (1, 2, 3, 4, 5, 8)]
    assert list(map(str, variances)) == ["3/4", "59/4", "515/4", "2369/12", "1827/4", "153819/68"]


def test_the_glass_patterns_lump_to_the_counts():
    patterns, counts = load("glasses-patterns")(n=6), load("glasses")(n=6)
    assert (len(patterns.states), len(patterns.lump().states)) == (64, 7)
    assert patterns.steps().pgf() == counts.steps().pgf()
    assert patterns.total("drinks").variance() == counts.total("drinks").variance()


@pytest.mark.parametrize(
    ("name", "ask", "expected"),
    [
        ("cherry", lambda game: game.steps().mean(), "494813746/31313403"),
        ("penney", lambda game: game.probability("THTH"), "9/14"),
        ("craps", lambda game: game.probability("win"), "244/495"),
        ("yahtzee", lambda game: game.steps().mean(), "191283/17248"),
        ("sums", lambda game: game.steps().mean(), "769767316159/12574325400"),
        ("twice", lambda game: game.steps().mean(), "390968681/16200000"),
        ("mossel", lambda game: game.given("all_even").steps().mean(), "3/2"),
        ("tennis", lambda game: game.probability("hold").subs("p", Rational(2, 3)), "208/243"),
        ("chutes", lambda game: decimal(game.steps().mean()), "39.2251223082"),
    ],
)
def test_numbers(name, ask, expected):
    assert str(ask(load(name)())) == expected


def mean(name):
    return load(name).steps().mean()


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [
        (load("hop").total("matchups").mean(), "2*N - 1"),
        (load("hop").total("hops").mean(), "(N^2 + N + 2)/2"),
        (load("hop").total("seconds").mean(), "(N^2 + 7*N - 1)/2"),
        (mean("coupon"), "n*H(n)"),
        (load("coupon").steps().variance(), "n^2*H(n, 2) - n*H(n)"),
        (mean("glasses"), "n*sum(2^k/k, k, 1, n)/2"),
        (mean("ruin"), "k*(n - k)"),
        (load("ruin").probability("win"), "k/n"),
        (load("ruin").given("win").steps().mean(), "(n - k)*(n + k)/3"),
        (load("biased-ruin").probability("win"), "(k/n if p == 1/2 else (((1 - p)/p)^k - 1)/(((1 - p)/p)^n - 1))"),
        (mean("heads"), "2^(n + 1) - 2"),
        (mean("song"), "((1 - f)^(-n) - 1)/f"),
        (mean("towers"), "3*a*b*c/(a + b + c)"),
        (mean("elevator"), "H(n - 1)"),
        (mean("socks"), "4^n/binomial(2*n, n)"),
        (mean("ring"), "n*(n - 1)/2"),
        (mean("alternating"), "(2^(n + 2) - 3 - (-1)^n)/3"),
        (lambda n: load("painting")(n=n).steps().mean(), "(n - 1)^2"),
        (lambda n: load("hanoi")(n=n).steps().mean(), "3*(5^n - 3^n - (5/3)^n + 1)/2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_families(quantity, expected):
    assert str(derive(quantity, seconds=40)) == expected


def test_off_the_board_has_no_formula():
    with pytest.raises(NoClosedForm) as caught:
        derive(mean("board"), seconds=4)
    assert [str(caught.value.terms[size]) for size in range(1, 6)] == ["1", "2", "11/4", "10/3", "99/26"]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("hop", "verified verified verified exact exact wrong wrong"),
        ("coupon", "verified approximate rounded approximate rounded consistent approximate approximate wrong"),
        ("glasses", "exact consistent consistent exact"),
        ("chutes", "rounded wrong"),
        ("cherry", "rounded"),
        ("penney", "exact"),
        ("sums", "truncated"),
        ("mossel", "wrong"),
    ],
)
def test_published_claims(name, kinds):
    assert [verdict.kind for verdict in audit(load(name)).verdicts] == kinds.split()
