import pickle
import random
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import cache

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import NoClosedForm, audit, catalogue, check, derive
from chains import Chain, ChainError, Game, Rules


@pytest.mark.parametrize(
    "text",
    [
        "(n^2 + 7*n - 1)/2",
        "n^2*H(n, 2) - n*H(n)",
        "H(n - 1)",
        "H(2*n) - H(n)/2",
        "n*H(n + 3, 3)",
        "H(n)^2 + H(n, 2)",
        "1/H(n)",
        "2^(n + 1) - 2",
        "2^n + n*H(n)",
        "(2^(n + 2) - 3 - (-1)^n)/3",
        "fibonacci(n + 2)/2^n",
        "fibonacci(n)/fibonacci(n + 1)",
        "n + lucas(2*n)",
        "(3^n - 1)/(5^n - 2^n)",
        "4^n/binomial(2*n, n)",
        "binomial(3*n, n)/(2*n + 1)",
        "n!/n^n",
        "sum(n!/(n^k*(n - k)!), k, 0, n)",
        "n*sum(2^k/k, k, 1, n)/2",
        "n!*sum((-1)^k/k!, k, 0, n)",
        "sum(1/(k^2 + 1), k, 1, n)",
        "sum(H(k)/k^2, k, 1, n)",
        "H(floor(n/2))",
        "((1 - p)^(-n) - 1)/p",
        "sum(p^k/k, k, 1, n)",
    ],
)
def test_a_formula_comes_back_as_it_would_be_written(sequence, text):
    assert str(derive(sequence(text))) == text


@pytest.mark.parametrize(
    "text",
    [
        "n//3",
        "C(n, n//2)/2^n",
        "(1 - (49/51)^n)/(1 - (49/51)^(2n + 3))",
        "n/(1 + 3^n) - 2",
        "((1 + sqrt(2))^n + (1 - sqrt(2))^n)/2",
        "sum(k!, k, 1, n) + 2^n/n",
        "n^2 2^n H(n) + F(n)",
        "(1 + (1 - 2p)^n)/2",
        "(p^n - q^n)/(p - q)",
        "(1 - q/p)/(1 - (q/p)^(n + 1))",
        "p^n (1 - (1 - p)^n)/(p^n + (1 - p)^n - p^n (1 - p)^n)",
        "H(n)^3 + 3H(n)H(n, 2) + n^2 H(n, 3)",
    ],
)
def test_other_shapes_hold_far_beyond_the_evidence(sequence, text):
    formula = derive(function := sequence(text))
    assert [formula(size) for size in (150, 151, 152)] == [function(size) for size in (150, 151, 152)]


@pytest.mark.parametrize(
    "text",
    [
        "k(n - k)",
        "nH(n - k)",
        "H(k)/H(n)",
        "2^k C(n, k)/C(2n, k)",
        "n(1 - (1 - 1/n)^k)",
        "min(k, n - k)",
        "F(n - k) + 2^k",
    ],
)
def test_two_parameters(sequence, text):
    formula = derive(function := sequence(text, two=True), where=lambda n, k: 0 < k < n)
    assert (formula(n=131, k=47), formula.range) == (function(131, 47), "1 <= k < n")
    with pytest.raises(ChainError, match="outside that range"):
        formula(n=5, k=5)


def test_a_base_in_two_symbols(sequence):
    function = sequence("((1 - p - q)^n q + p)/(p + q)")
    assert derive(function)(50, p="1/3", q="1/5") == function(50).subs({"p": Fraction(1, 3), "q": Fraction(1, 5)})


def test_odds_that_remove_a_move_get_a_case_of_their_own():
    moves = [{"to": {"x": "x + 1"}, "probability": "p"}, {"probability": "1 - p"}]
    keys = {"parameters": {"n": "integer", "p": "real"}, "start": {"x": 0}, "until": "x == n", "moves": moves}
    question = Rules(**keys, assume="n >= 1 and 0 <= p <= 1").probability("x == n")
    formula = derive(question)
    assert (formula(n=2, p=0), formula(n=2, p=1), formula(n=2, p=0.5)) == (0, 1, 1)
    assert check("1", question).counterexample == {"n": 1, "p": 0}
    assert check("1", Rules(**keys, assume="n >= 1 and 0 < p <= 1").probability("x == n")).kind == "verified"


def test_a_base_that_depends_on_another_parameter():
    formula = derive(lambda m, n: Fraction((2 * m + 1) ** n - 1, m))
    assert str(formula) == "((2*m + 1)^n - 1)/m"


def test_algebraic_bases_of_higher_degree():
    @cache
    def tribonacci(n):
        return 1 if n < 3 else tribonacci(n - 1) + tribonacci(n - 2) + tribonacci(n - 3)

    assert derive(tribonacci)(200) == tribonacci(200)


def test_a_special_value_of_a_symbol_gets_its_own_case():
    p = sympy.Symbol("p", positive=True)

    def win(n, k):
        return Chain.explore(k, lambda x: [(x + 1, p), (x - 1, 1 - p)], until={0, n}).probability(n)

    formula = derive(win, where=lambda n, k: 0 < k < n)
    assert formula(n=10, k=3, p=0.5) == sympy.Rational(3, 10)
    assert (
        formula(n=10, k=3, p=0.4)
        == formula.expr.subs({"n": 10, "k": 3, p: Fraction(2, 5)})
        == sympy.Rational(2432, 58025)
    )


def test_the_evidence_is_unused_and_larger_sizes(sequence):
    formula = derive(sequence("n^2*H(n, 2) - n*H(n)"))
    assert formula.status == "verified"
    assert min(formula.verified_at) > max(formula.fitted_at)
    assert len(formula.verified_at) >= 8
    assert max(formula.verified_at) >= max(30, 2 * max(formula.fitted_at))
    assert "not proved" in repr(formula)


def test_exceptions_are_listed_and_honoured():
    formula = derive(lambda n: max(n, 4) ** 2)
    assert (str(formula), formula.exceptions, formula(2), formula(9)) == ("n^2", {1: 16, 2: 16, 3: 16}, 16, 81)


def test_a_late_change_is_not_missed():
    assert derive(lambda n: min(n, 25))(n=200) == 25


def test_ranges():
    assert derive(lambda n: n * n, where=lambda n: n >= 0)(0) == 0
    even = derive(lambda n: 2 ** (n // 2), where=lambda n: n % 2 == 0)
    assert even(40) == 2**20
    for outside in (0, 3, -2):
        with pytest.raises(ChainError, match="outside"):
            even(outside)
    assert derive(lambda n: n, where="n >= 5").range == "n >= 5"
    with pytest.raises(ChainError, match="whole number"):
        even(2.5)


def test_lists_of_terms():
    formula = derive([2, 0, 3, 1, 4, 2, 5, 3, 6, 4])
    assert (str(formula), formula.verified_at) == ("(2*n + 1 - 5*(-1)^n)/4", (7, 8, 9, 10))
    for short in ([], [1, 2, 3], [1, 4, 9, 16, 25]):
        with pytest.raises(NoClosedForm, match=r"too short|too few"):
            derive(short)


def test_failure_carries_the_terms_and_the_recurrence():
    apery = [sum(sympy.binomial(n, k) ** 2 * sympy.binomial(n + k, k) for k in range(n + 1)) for n in range(1, 25)]
    with pytest.raises(NoClosedForm) as caught:
        derive(apery)
    failure = pickle.loads(pickle.dumps(caught.value))
    assert (failure.terms[2], bool(failure.tried)) == (19, True)
    assert failure.recurrence.lhs.subs("n", 7).replace(sympy.Function("a"), lambda i: apery[i - 1]) == 0


def test_what_cannot_be_derived_says_why():
    with pytest.raises(NoClosedForm, match="derive the variance"):
        derive(lambda n: sympy.sqrt(n))
    with pytest.raises(ChainError, match=r"At n = 1: .*`where`"):
        derive(lambda n: Chain.from_matrix([[Fraction(n - 1, 2 * n), 0.5], [0, 1]], start=0).steps().mean())
    with pytest.raises(ChainError, match="function of integers"):
        derive(sympy.Integer(3))
    assert derive(lambda n: sympy.oo).expr == sympy.oo


ATOMS = [
    "1",
    "H(n)",
    "H(2n)",
    "H(n, 2)",
    "2^n",
    "(2/3)^n",
    "(-1)^n",
    "n!",
    "C(2n, n)/4^n",
    "F(n)",
    "sum(3^k/k, k, 1, n)",
]
TERMS = st.tuples(
    st.integers(-9, 9), st.integers(1, 9), st.sampled_from(["1", "n", "1/(n + 1)"]), st.sampled_from(ATOMS)
)


@settings(max_examples=25)
@given(st.lists(TERMS, min_size=1, max_size=2))
def test_random_formulas_come_back_equal(sequence, terms):
    function = sequence(" + ".join(f"({a}/{b}) * {coefficient} * {atom}" for a, b, coefficient, atom in terms))
    formula = derive(function, seconds=120)
    assert [formula(size) for size in (1, 2, 157, 158)] == [function(size) for size in (1, 2, 157, 158)]


@given(st.integers(0, 10**9), st.integers(6, 24), st.sampled_from([4, 10, 1000]))
def test_random_sequences_give_no_formula(seed, length, spread):
    draw = random.Random(seed)
    with pytest.raises(NoClosedForm):
        derive([draw.randrange(spread) for _ in range(length)])


def _derives_and_audits_with(executor):
    coupon = catalogue.load("coupon")
    formula = derive(lambda n: coupon(n=n).steps().mean(), executor=executor, seconds=120, where=lambda n: n > 1)
    assert str(pickle.loads(pickle.dumps(formula))) == "n*H(n)"
    result = pickle.loads(pickle.dumps(audit(catalogue.load("hop"), executor=executor)))
    assert [verdict.claim for verdict in result.wrong] == ["1764.5", "526.5"]


def test_a_process_pool():
    with ProcessPoolExecutor(2) as executor:
        _derives_and_audits_with(executor)


def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        _derives_and_audits_with(client.get_executor())


@pytest.mark.parametrize(
    ("quantity", "message"),
    [
        (lambda n: n**0.5, "no float"),
        (lambda n: Game.explore(0, lambda k: {} if k else {"go": [(1, 1)]}), "needs an aim"),
    ],
)
def test_a_term_of_the_wrong_kind_names_the_fix(quantity, message):
    with pytest.raises(ChainError, match=message):
        derive(quantity)


def test_no_recurrence_is_offered_that_only_excuses_its_failures():
    with pytest.raises(NoClosedForm) as failure:
        derive([1 + (n > 6) + (n > 20) + (n > 38) for n in range(1, 41)])
    assert failure.value.recurrence is None
