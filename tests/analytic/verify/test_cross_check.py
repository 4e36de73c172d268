"""`derive` and `check` look where trouble is, and keep to the user's range."""

import gc
import pickle
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import chains
from analytic import NoClosedForm, catalogue, check, derive
from analytic._derive.derive import from_solves
from analytic._quantity import domain as domains
from analytic._quantity.domain import Domain
from analytic._quantity.family import Family
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.solves import timed
from analytic._verify.compare import compare
from chains import Chain, ChainError, Rules


def die(cost, **keys):
    move = {"to": {"k": 1}, "probability": "1/6", "for_each": {"face": "1 .. 6"}, "costs": {"pay": cost}}
    keys = {"parameters": {"n": "integer"}, **keys}
    return Rules(start={"k": 0}, until="k == 1", moves=[move], **keys).total("pay").mean()


def successes(cost):
    moves = [{"to": {"k": "k + 1"}, "probability": "p", "costs": {"pay": cost}}, {"probability": "1 - p"}]
    parameters = {"n": "integer", "p": "real"}
    rules = Rules(parameters=parameters, assume="n >= 1 and 0 < p < 1", start={"k": 0}, until="k == n", moves=moves)
    return rules.total("pay").mean()


def toward_zero(assume):
    moves = [{"to": {"x": "x - 1 if x > 0 else x + 1"}, "probability": 1}]
    return (
        Rules(parameters={"a": "integer"}, assume=assume, start={"x": "a"}, until="x == 0", moves=moves).steps().mean()
    )


@pytest.mark.slow
def test_a_cost_that_changes_far_out():
    question = die("max(face, min(1000, n - 500, max(n, 2000)))")
    formula = derive(question)
    sizes = (1, 501, 502, 505, 506, 900, 1500, 1501, 10**6)
    assert [formula(n) for n in sizes] == [question(n) for n in sizes]
    assert (formula(900), check("7/2", question).kind) == (400, "wrong")


def test_no_full_collection_of_garbage_falls_on_a_timed_solve():
    def full_collections(size):
        before, held = gc.get_stats()[2]["collections"], [[] for _ in range(size)]
        return gc.get_stats()[2]["collections"] - before, len(held)

    thresholds = gc.get_threshold()
    assert timed(full_collections, (10**6,), 60).value == (0, 10**6)
    assert gc.get_threshold() == thresholds


@pytest.mark.slow
def test_a_condition_that_fails_at_one_size():
    moves = [{"to": {"k": "0 if 0^((k - 1000)^2) == 0 else -1"}, "probability": 1}]
    question = Rules(parameters={"n": "integer"}, start={"k": "n"}, until="k <= 0", moves=moves).probability("k == 0")
    formula = derive(question)
    assert (formula.expr, formula.exceptions) == (1, {1000: 0})
    assert check("1", question).counterexample == {"n": 1000}


@pytest.mark.slow
def test_a_claim_that_fails_at_one_size():
    moves = [{"to": {"k": "k + 1"}, "probability": 1}]
    walk = Rules(parameters={"n": "integer"}, start={"k": 0}, until="k == n", moves=moves).steps().mean()
    sums = "sum(t, j, 999, n - 1) + sum(t, j, n + 1, 1001) - sum(t, j, 999, 999) - sum(t, j, 1001, 1001)"
    claim = f"n + ({sums.replace('(t,', '((j - n)/(2*j - n - 1000),')} - 1 if n == 1000 else 0)"
    assert check(claim, walk).counterexample == {"n": 1000}
    assert check("n + (1 if n^2 == 49*10^4 else 0)", walk).counterexample == {"n": 700}


def test_a_claim_with_a_condition_inside_nested_sums_gets_a_verdict():
    claim = "sum(k*sum(1 if j < k else 0, j, 1, n), k, 1, n)"
    assert check(claim, lambda n: sum(k * (k - 1) for k in range(n + 1))).kind == "verified"
    assert check(claim, lambda n: n).kind == "wrong"


@pytest.mark.slow
def test_a_range_with_negative_values():
    question = toward_zero("-100 <= a <= 100")
    formula = derive(question)
    assert (formula.range, [formula(a) for a in (-100, -1, 0, 7)]) == ("-100 <= a <= 100", [100, 1, 0, 7])
    assert check("a", question).counterexample["a"] < 0
    assert check("a", lambda a: abs(a), where=lambda a: -100 <= a <= 100).kind == "wrong"
    assert derive(lambda a: Fraction(3) ** a + a, where="a <= -5")(-40) == Fraction(1, 3**40) - 40
    assert derive(lambda n, x: n * n - x * x, where="-n <= x <= n")(n=9, x=-9) == 0


@pytest.mark.parametrize("where", ["k <= a + b", lambda a, b, k: k <= a + b])
def test_sizes_that_are_bounded_only_in_a_sum_start_at_1(where):
    domain = Domain.of(sympy.symbols("a b k"), (), sympy.true, where)
    assert [domain.admits(point) for point in [(1, 1, 2), (-1, 9, 2), (9, 0, 2)]] == [True, False, False]
    assert Domain.of(sympy.symbols("x y n"), (), sympy.true, "abs(x) + abs(y) <= n").admits((-3, -4, 7))


def test_the_default_lower_bound_is_stated():
    formula = derive(toward_zero("a <= 100"))
    assert formula.range == "1 <= a <= 100"
    assert "Nothing bounds a from below" in repr(formula)
    assert "Nothing bounds" not in repr(derive(toward_zero("a >= 0")))


@pytest.mark.parametrize("where", ["n >= 1000", "n >= 10^7", lambda n: n >= 10**7])
def test_a_far_off_range(where):
    formula = derive(lambda n: Fraction(n * n, n + 1), where=where)
    assert (str(formula), min(formula.fitted_at) >= 1000) == ("n^2/(n + 1)", True)


def test_a_far_off_range_in_two_parameters():
    assert str(derive(lambda n, k: k * (n - k), where="n >= 1000 and 0 < k < n")) == "k*(n - k)"


@pytest.mark.slow
@given(st.integers(-(10**9), 10**9), st.integers(1, 5))
@settings(max_examples=6)
def test_a_bounded_range_is_never_narrowed(low, scale):
    a = sympy.Symbol("a")
    domain = Domain.of([a], (), scale * a >= scale * low, None)
    assert (domain.admits((low,)), domain.remark, domain.signed) == (True, "", low < 0)
    assert next(domain.points()) == (max(low, 0),)


def test_an_undecided_query_narrows_nothing(monkeypatch):
    def give_up(*query):
        raise domains.Undecided

    monkeypatch.setattr(domains, "example", give_up)
    a, b = sympy.symbols("a b")
    domain = Domain.of([a, b], (), (a * a * a + b * b < 10**6) & (b * b < a + 100), None)
    assert (domain.admits((-90, -3)), domain.signed) == (True, True)


@pytest.mark.slow
def test_a_value_named_in_a_condition():
    formula = derive(successes("2 if p == 1/2 else 1"))
    assert (formula(n=7, p="1/2"), formula(n=7, p="1/3")) == (14, 7)
    assert check("n", successes("2 if 2*p == 1 else 1")).counterexample == {"n": 1, "p": Fraction(1, 2)}
    assert derive(successes("2 if n*p == 1 else 1"))(n=50, p="1/50") == 100
    assert check("n", successes("2 if p == 1/2 and n == 70 else 1")).counterexample == {"n": 70, "p": Fraction(1, 2)}


@pytest.mark.slow
def test_endless_special_cases_are_not_called_verified():
    with pytest.raises(NoClosedForm, match="fits many terms, but at"):
        derive(lambda n: int(n % 97 == 0))
    with pytest.raises(NoClosedForm):
        from_solves(successes("2 if k*p == 1 else 1"), seconds=5)


@pytest.mark.slow
def test_a_value_named_in_a_claim():
    win = catalogue.load("biased-ruin").probability("win").subs(k=1)
    right = "((1 - p)/p - 1)/(((1 - p)/p)^n - 1)"
    assert check(f"42 if p == 1/2 else {right}", win).counterexample["p"] == Fraction(1, 2)
    assert check(f"1/n if p == 1/2 else {right}", win).kind == "verified"


@pytest.mark.slow
def test_a_neutral_mutant_in_a_python_function():
    r = sympy.Symbol("r", positive=True)

    def fixation(N):
        def step(k):
            up, down = r * k * (N - k) / (r * k + N - k) / N, k * (N - k) / (r * k + N - k) / N
            return [(k + 1, up), (k - 1, down), (k, 1 - up - down)]

        return Chain.explore(2, step, until={0, N}).probability(N)

    formula = derive(fixation, where=lambda N: N > 2, seconds=120)
    assert (formula(N=9, r=1), formula(N=3, r=2)) == (Fraction(2, 9), Fraction(6, 7))


THRESHOLD = 777


def _capped(n):
    return min(n, THRESHOLD)


@pytest.mark.slow
def test_the_constants_of_a_python_function():
    assert derive(lambda n: _capped(n))(5000) == 777
    assert derive(lambda n: n + (n == 12345)).exceptions == {12345: 12346}
    assert check("n*k", lambda n, k: n * k + (n == 100 and k == 50)).counterexample == {"n": 100, "k": 50}
    question = die("9 if n == 4321 else 0")
    assert check("0", lambda n: question(n)).counterexample == {"n": 4321}


def counting(pay, probability=1):
    moves = [{"to": {"k": "k + 1"}, "probability": probability, "costs": {"pay": pay}}, {"probability": "otherwise"}]
    return Rules(parameters={"n": "integer"}, start={"k": 0}, until="k == n", moves=moves).total("pay").mean()


def stepping(n, pay):
    return Chain.explore(0, lambda k: [(k + 1, 1, {"pay": pay(k)})], until=n).total("pay").mean()


SIDE = 70


def capped(n, cap, prize=1):
    return prize * Chain.explore(0, lambda k: [(k + 1, 1)], until=lambda k: k >= min(n, cap)).steps().mean()


def by_way_of_variables(n):
    top, prize = 4900, 7000
    return capped(n, top, prize)


@dataclass
class Track:
    length: int
    prize: int

    def pay(self, n):
        return capped(n, self.length, self.prize)


def raffle(n, tickets, prize, chance=Fraction(1, 7000)):
    assert chance <= 1
    return prize if n > tickets and random.random() < chance else 0


@pytest.mark.parametrize(
    "function",
    [
        lambda n: capped(n, 4900, 7000),
        lambda n: capped(n, prize=7000, cap=4900),
        partial(capped, cap=4900, prize=7000),
        by_way_of_variables,
        lambda n, top=4900, prize=7000: capped(n, top, prize),
        lambda n, top=4900, prize=7000: capped(n, top * 1, prize * 1),
        lambda n, top=4900, prize=7000: prize * (n < top),
        Track(4900, 7000).pay,
        lambda n: Track(4900, 7000).pay(n),
        lambda n: chains.exactly(raffle, n, 4900, 7000, Fraction(1, 9000)).mean(),
        lambda n: 7000 * Chain.explore(0, lambda k: [(k + 1, 1)], until=[n, 4900]).steps().mean(),
        lambda n: 7000 * (random.randrange(n) < 4900),
    ],
)
def test_a_threshold_is_followed_through_arguments_and_a_prize_is_not(function):
    assert {level for level in Landmarks.of(function).levels if level > 1} == {4900}


@pytest.mark.parametrize(
    "question",
    [
        counting("1 if k < 4900 else 0"),
        counting("1 + k // 4900"),
        lambda n: stepping(n, lambda k: int(k < SIDE * SIDE)),
        lambda n: capped(n, 4900),
    ],
)
def test_a_named_size_beyond_reach_ends_the_range(question):
    with chains.limits(states=300):
        formula = derive(question)
        assert (formula(20), "is mentioned" in repr(formula)) == (20, True)
        with pytest.raises(ChainError, match="outside that range"):
            formula(6000)
        with pytest.raises(ChainError, match="neither verified nor refuted"):
            check("n", question)
        with pytest.raises(ChainError, match="verified only for"):
            check("n + O(1)", question)
        assert check("n", question, where="n <= 200")


def test_a_size_that_only_the_claim_names_is_judged_by_the_formula():
    with chains.limits(states=300):
        assert check("n + max(0, n - 10^8)", counting(1)).counterexample == {"n": 10**8 + 1}
        assert check("n % 10^8", counting(1)).counterexample == {"n": 10**8}
        assert not check("n + n // 10^8", list(range(1, 13)))
        assert check("min(n, 10^8) + max(0, n - 10^8)", counting(1)).kind == "verified"


@pytest.mark.parametrize("question", [counting("10^7", "1/10^6"), lambda n: stepping(n, lambda k: 10**7)])
def test_a_prize_or_a_small_probability_is_no_size(question):
    with chains.limits(states=300):
        assert (derive(question).range, check("10^7 n", question).kind) == ("n >= 1", "verified")


def test_cases_that_keep_coming_are_refused():
    moves = [{"to": {"k": "k // 20"}, "probability": 1}]
    with pytest.raises(NoClosedForm):
        derive(Rules(parameters={"n": "integer"}, start={"k": "n"}, until="k == 0", moves=moves).steps().mean())


def test_cheap_solves_are_tried_far_out_in_each_parameter():
    family = Family.of(lambda n, m: n + len(str(m)) // 25)
    assert compare(sympy.Symbol("n"), family).miss.at["m"] >= 10**24
    assert derive(lambda n: n * (n + 1) / 2).range == derive(lambda n: int(n / 3)).range == "n >= 1"


@pytest.mark.slow
@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_special_values_with_an_executor(pool):
    with pool(2) as executor:
        formula = derive(catalogue.load("biased-ruin").probability("win"), executor=executor, seconds=120)
        assert pickle.loads(pickle.dumps(formula))(n=10, k=3, p="1/2") == Fraction(3, 10)
        with chains.limits(states=3), pytest.raises(ChainError, match="too large"):
            from_solves(toward_zero("a >= 1"), executor=executor)


@pytest.mark.slow
def test_threads_may_derive_and_share_formulas():
    def work(shift):
        formula = derive(lambda n, k: k * (n - k) + shift, where=f"n >= {100 + shift} and 0 < k < n", seconds=120)
        return formula(n=500, k=2) + shared(n=shift + 1)

    shared = derive(lambda n: 2**n)
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(work, range(6))) == [996 + shift + 2 ** (shift + 1) for shift in range(6)]
