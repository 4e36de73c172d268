"""Certificates written by hand are accepted, and each is rejected once any part of it is spoiled."""

import pickle
import sys
from dataclasses import replace

import pytest

from analytic import catalogue
from analytic._checker.certificate import FiniteCertificate, Induction, Pairing, Row, Telescoping
from analytic._checker.check import check, check_formula, check_solution, parameter_facts
from analytic._checker.facts import Facts
from analytic._checker.source import AS_WRITTEN
from analytic._checker.steps import Unchecked
from analytic._checker.sums import Evaluated, check_lemma, with_lemmas
from analytic._proof_search.arguments import Arguments
from analytic._prove.statement import problem_of
from chains import Rules
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X
from chains._expressions.tree import FALSE, ONE, ZERO, Name, Sum, call

n, k, j, z, N, coins, level = map(Name, ["n", "k", "j", "z", "N", "coins", "level"])
load = catalogue.load

FRAME = FiniteCertificate(invariant=IF("0 <= k <= n"), rank=n - k, bounds={"k": (ZERO, n)})
MEAN, SQUARE = X("n*H(n - k)"), X("n^2*H(n - k)^2 + n^2*H(n - k, 2) - n*H(n - k)")
WIN, TIME = coins / n, coins * (n**2 - coins**2) / (3 * n)
HOP = FiniteCertificate(
    visits=X("3/2"),
    invariant=IF("0 <= z <= 2*N"),
    rank=z,
    bounds={"z": (ZERO, 2 * N)},
    row=Row("z", ONE, 2 * N - 1, {}),
    preimages=((2 * z, 2 * z + 1), (2 * z - 2 * N - 1, 2 * z - 2 * N), (z,)),
)
RUIN = FiniteCertificate(values=(WIN, TIME), invariant=IF("0 <= coins <= n"), rank=coins, bounds={"coins": (ZERO, n)})
ELEVATOR = FiniteCertificate(
    values=(X("H(level - 1)"),),
    invariant=IF("1 <= level <= n"),
    rank=level,
    bounds={"level": (ONE, n)},
    partial_sums=(j / (level - 1), X("j*H(j)/(level - 1)")),
)
PROOFS = {
    "coupon": (load("coupon").steps().mean(), replace(FRAME, values=(MEAN,)), X("n*H(n)")),
    "variance": (load("coupon").steps().variance(), replace(FRAME, values=(MEAN, SQUARE)), X("n^2*H(n, 2) - n*H(n)")),
    "given": (load("ruin").given("win").steps().mean(), RUIN, (n**2 - k**2) / 3),
    "elevator": (load("elevator").steps().mean(), ELEVATOR, X("H(n - 1)")),
    "hop": (load("hop").total("matchups").mean(), HOP, X("sum(1, z, 1, 2*N - 1)")),
}
EQUATIONS, FLOW, ROW = "the first-step equations", "the balance of the flow", "the states form a row"
FINITE, FORMULA = "the states are finitely many", "the answer equals the formula"
DEFINED, ENDS, TOTAL = "the rules are defined", "the game ends", "probabilities sum to 1"
SIGN, KEPT = "probabilities are not negative", "moves preserve the invariant"
ARGUMENTS = Arguments()


def solved(question, certificate):
    problem = problem_of(question)
    return check_solution(problem, certificate, parameter_facts(problem, ARGUMENTS))


def completed(question, certificate, formula):
    """With the arguments for its identities."""
    check_formula(solved(question, certificate), (), formula)
    return replace(certificate, arguments=dict(ARGUMENTS.found))


def failing_step(function, *arguments):
    with pytest.raises(Unchecked) as failure:
        function(*arguments)
    return failure.value.step


@pytest.mark.parametrize("name", PROOFS)
def test_the_right_formula_alone_is_accepted(name):
    question, certificate, formula = PROOFS[name]
    problem, full = problem_of(question), completed(*PROOFS[name])
    assert check(problem, full, formula).formula == formula
    size = Name(problem.rules.parameters[0])
    for wrong in (formula + 1, formula + call("floor", size / 10**9), formula * (size - 2000) / (size - 2000)):
        assert failing_step(completed, question, certificate, wrong) == FORMULA
        assert failing_step(check, problem, full, wrong) == FORMULA


def test_the_checker_finds_no_argument_by_itself():
    question, certificate, formula = PROOFS["coupon"]
    assert failing_step(check, problem_of(question), certificate, formula) == EQUATIONS


@pytest.mark.slow
def test_no_sympy_runs_during_a_check():
    files = set()
    for question, certificate, formula in PROOFS.values():
        problem = problem_of(question)
        arguments = Arguments()
        check_formula(check_solution(problem, certificate, parameter_facts(problem, arguments)), (), formula)
        for module in ("facts", "normal_form"):
            for cached in vars(sys.modules[f"analytic._checker.{module}"]).values():
                getattr(cached, "cache_clear", lambda: None)()
        sys.setprofile(lambda frame, event, argument: files.add(frame.f_globals.get("__name__", "")))
        try:
            check(problem, replace(certificate, arguments=arguments.found), formula)
        finally:
            sys.setprofile(None)
    assert "analytic._checker.solver" in files
    assert not [name for name in files if name.startswith(("sympy", "mpmath", "analytic._prove"))]


def test_a_derivation_lists_each_obligation_with_its_rules():
    question, _, formula = PROOFS["coupon"]
    derivation = pickle.loads(pickle.dumps(check(problem_of(question), completed(*PROOFS["coupon"]), formula)))
    names = [obligation.name for obligation in derivation.obligations]
    assert names[-6:] == [FINITE, TOTAL, AS_WRITTEN, ENDS, EQUATIONS, FORMULA] and {DEFINED, SIGN, KEPT} < set(names)
    identity = derivation.solution.values[0].identity
    assert identity in derivation.obligations[-2].steps
    assert [step.rule for step in (identity, *identity.steps)] == ["rewriting", "shift", "cancel"]

    def every(steps):
        return [inner for step in steps for inner in (step, *every(step.steps))]

    met = 0
    for step in every(step for obligation in derivation.obligations for step in obligation.steps):
        for at in ({"n": 4, "k": value} for value in range(-1, 6)):
            if all(evaluator(fact)(at) for fact in step.hypotheses):
                assert evaluator(step.goal)(at), step
                met += 1
    assert met > 50


@pytest.mark.parametrize(
    "name, parts, step",
    [
        ("coupon", {"values": (MEAN + 1,)}, EQUATIONS),
        ("coupon", {"values": (X("n*H(n - k + 1)"),)}, EQUATIONS),
        ("coupon", {"values": (MEAN + X("1 if k == 5000 else 0"),)}, EQUATIONS),
        ("coupon", {"values": (MEAN + X("(k^2 - 25)/(k - 5) - k - 5"),)}, EQUATIONS),
        ("coupon", {"values": (MEAN + z - z,)}, EQUATIONS),
        ("coupon", {"values": (MEAN + X("0 if k == n else 0/(k - 7)"),)}, EQUATIONS),
        ("coupon", {"values": ()}, "the question"),
        ("coupon", {"values": (MEAN, SQUARE)}, "the question"),
        ("coupon", {"rank": k}, ENDS),
        ("coupon", {"rank": ZERO}, ENDS),
        ("coupon", {"rank": -MEAN}, ENDS),
        ("coupon", {"rank": X("-min(k, 5000)")}, ENDS),
        ("coupon", {"rank": X("n - k + 0/k")}, ENDS),
        ("coupon", {"rank": k < n}, ENDS),
        ("coupon", {"invariant": FALSE}, "the invariant holds at the start"),
        ("coupon", {"invariant": IF("0 <= k <= n and n < 5000")}, "the invariant holds at the start"),
        ("coupon", {"invariant": IF("0 <= k < n")}, KEPT),
        ("coupon", {"invariant": IF("0 <= k <= min(n, 5000)")}, KEPT),
        ("coupon", {"invariant": IF("k <= n")}, SIGN),
        ("coupon", {"invariant": IF("0 <= k <= n and 0/(n - k) != 7")}, DEFINED),
        ("coupon", {"invariant": k}, DEFINED),
        ("coupon", {"bounds": {}}, FINITE),
        ("coupon", {"bounds": {"k": (ONE, n)}}, FINITE),
        ("coupon", {"bounds": {"k": (ZERO, n - 2)}}, FINITE),
        ("coupon", {"bounds": {"k": (k, n)}}, FINITE),
        ("coupon", {"bounds": {"k": (ZERO, k)}}, FINITE),
        ("variance", {"values": (MEAN + k, SQUARE)}, EQUATIONS),
        ("variance", {"values": (MEAN, SQUARE - MEAN**2)}, EQUATIONS),
        ("given", {"values": (2 * WIN, 2 * TIME)}, EQUATIONS),
        ("given", {"values": (1 - WIN, TIME)}, EQUATIONS),
        ("given", {"values": (WIN, TIME + WIN)}, EQUATIONS),
        ("elevator", {"partial_sums": ()}, EQUATIONS),
        ("elevator", {"partial_sums": (ONE,)}, EQUATIONS),
        ("elevator", {"partial_sums": (j / (level - 1), X("H(level - 1)"))}, EQUATIONS),
        ("elevator", {"partial_sums": (j / (level - 1), ELEVATOR.partial_sums[1] + 1)}, EQUATIONS),
        ("hop", {"visits": ONE}, FLOW),
        ("hop", {"visits": ZERO}, FLOW),
        ("hop", {"visits": X("3/2 + z//5000")}, FLOW),
        ("hop", {"visits": X("3/2 + 0/(z - 7)")}, FLOW),
        ("hop", {"row": None}, ROW),
        ("hop", {"row": Row("z", ZERO, 2 * N - 1, {})}, ROW),
        ("hop", {"row": Row("z", ONE + 1, 2 * N - 1, {})}, ROW),
        ("hop", {"row": Row("z", ONE, 2 * N, {})}, ROW),
        ("hop", {"row": Row("z", ONE, X("min(2*N - 1, 5000)"), {})}, ROW),
        ("hop", {"row": Row("z", ONE / 2, 2 * N - 1, {})}, ROW),
        ("hop", {"row": Row("z", ONE, X("2*N - 1/2"), {})}, ROW),
        ("hop", {"row": Row("N", ONE, 2 * N - 1, {})}, ROW),
        ("hop", {"row": Row("z", ONE, 2 * N - 1, {"z": z})}, ROW),
        ("hop", {"preimages": HOP.preimages[:2]}, FLOW),
        ("hop", {"preimages": HOP.preimages[::-1]}, FLOW),
        ("hop", {"preimages": ((2 * z,), *HOP.preimages[1:])}, FLOW),
        ("hop", {"preimages": ((2 * z, 2 * z + 1, 2 * z), *HOP.preimages[1:])}, FLOW),
        ("hop", {"preimages": ((2 * z, 2 * z + 1, 2 * z + ONE / 2), *HOP.preimages[1:])}, FLOW),
    ],
)
def test_a_spoiled_part_is_rejected(name, parts, step):
    question, certificate, _ = PROOFS[name]
    assert failing_step(solved, question, replace(certificate, **parts)) == step


def test_a_row_must_fix_the_other_variables_rightly():
    moves = [{"to": {"k": "k + 1", "z": "z - 1"}, "probability": 1}]
    mean = Rules(parameters={"n": "integer"}, start={"k": 0, "z": "n"}, until="k == n", moves=moves).steps().mean()
    right = FiniteCertificate(
        visits=ONE,
        invariant=IF("0 <= k <= n and k + z == n"),
        rank=z,
        bounds={"k": (ZERO, n), "z": (ZERO, n)},
        row=Row("k", ZERO, n - 1, {"z": n - k}),
        preimages=((k - 1,),),
    )
    assert evaluator(solved(mean, right).answer)({"n": 7}) == 7
    for others in ({}, {"z": n}, {"z": z}, {"z": X("n - k + 0/k")}):
        assert failing_step(solved, mean, replace(right, row=replace(right.row, others=others))) == ROW
    loose = replace(
        right, invariant=IF("0 <= k <= n and n <= k + z <= n + 1"), bounds={"k": (ZERO, n), "z": (ZERO, n + 1)}
    )
    assert failing_step(solved, mean, loose) == ROW


SIZES = Facts(frozenset("n"), frozenset("p"), (), ARGUMENTS).also(n >= 1)
TELESCOPING = Telescoping(X("sum(1/k, k, 1, n)"), X("H(k)"))
INDUCTION = Induction(X("sum(C(n, k), k, 0, n)"), X("2^n"), "n", ONE, ONE + 1, X("-C(n, k)"))
PAIRING = Pairing(X("sum(k*C(n, k), k, 0, n)"), X("C(n, k)"))


@pytest.mark.parametrize("lemma", [TELESCOPING, INDUCTION, PAIRING], ids=lambda lemma: type(lemma).__name__)
def test_a_lemma_gives_the_value_of_its_sum(lemma):
    value = check_lemma(SIZES, lemma).value
    assert all(evaluator(value - lemma.sum)({"n": size}) == 0 for size in range(1, 7))


@pytest.mark.parametrize(
    "lemma, parts",
    [
        (TELESCOPING, {"sum": "sum(1/k, k, 2, n)"}),
        (TELESCOPING, {"sum": "sum(1/k, k, 1, n - 2)"}),
        (TELESCOPING, {"sum": "sum(1/k^2, k, 1, n)"}),
        (TELESCOPING, {"sum": "sum(1/k + 0/(k - 7), k, 1, n)"}),
        (TELESCOPING, {"sum": "2*sum(1/k, k, 1, n)"}),
        (TELESCOPING, {"partial": "H(k) + 1"}),
        (TELESCOPING, {"partial": "H(k) + 0/(k - 7)"}),
        (TELESCOPING, {"partial": "H(n)"}),
        (TELESCOPING, {"partial": "H(k) + k//5000"}),
        (INDUCTION, {"sum": "sum(C(n, k), k, 1, n)"}),
        (INDUCTION, {"sum": "sum(C(n, k), k, 0, n - 1)"}),
        (INDUCTION, {"value": "2^(n + 1)"}),
        (INDUCTION, {"value": "2*n"}),
        (INDUCTION, {"value": "2^n + n//5000"}),
        (INDUCTION, {"value": "2^n + 0/(n - 7)"}),
        (INDUCTION, {"first": "0"}),
        (INDUCTION, {"first": "2"}),
        (INDUCTION, {"first": "n"}),
        (INDUCTION, {"first": "1 + 0/p"}),
        (INDUCTION, {"ratio": "1"}),
        (INDUCTION, {"ratio": "(2*n - 10)/(n - 5)"}),
        (INDUCTION, {"partial": "C(n, k)"}),
        (INDUCTION, {"partial": "0"}),
        (PAIRING, {"sum": "sum(k^2*C(n, k), k, 0, n)"}),
        (PAIRING, {"sum": "sum(k*C(n, k), k, 1, n)"}),
        (PAIRING, {"sum": "sum(1, k, 2, n)", "weight": "1"}),
        (PAIRING, {"sum": "sum(1, k, 1, n)", "weight": "1 + 0/(k - 7)"}),
        (PAIRING, {"weight": "2*C(n, k)"}),
        (PAIRING, {"weight": "1"}),
        (PAIRING, {"sum": "sum(1 if k == 2 else 0, k, 0, 4 + 0*n)", "weight": "1 if k == 0 else 0"}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else type(value).__name__,
)
def test_a_spoiled_lemma_is_rejected(lemma, parts):
    assert failing_step(check_lemma, SIZES, replace(lemma, **{key: X(text) for key, text in parts.items()})) == "a sum"


@pytest.mark.parametrize(
    "known, total, value, parameter, first",
    [
        ("n <= 2 or n == 9", "sum(1, k, 1, n)", "n if n < 9 else 0", "n", "1"),
        ("(n - 3)/(n - 3) == 1", "sum(1, k, 1, n)", "n", "n", "1"),
        ("p == 1 or p == 2", "sum(1, k, 1, n)", "sum(1, k, 1, n)", "p", "1"),
        ("1 <= p <= 3/2", "sum(1, k, 1, n)", "sum(1, k, 1, n) + p - 1", "p", "1"),
        ("n <= 5", "sum(1, k, n, 5)", "5", "n", "1"),
        ("n <= 5", "sum(1, k, 1, 6 - n)", "5", "n", "1"),
        ("n <= 5", "sum(1, k, 1, n^2)", "1", "n", "1"),
        ("n <= 5", "sum(1, k, 1, 0*n)", "1 if n < 3 else 0", "n", "1 if n < 0 else 3"),
    ],
)
def test_induction_needs_a_ladder_from_the_first_value(known, total, value, parameter, first):
    lemma = Induction(X(total), X(value), parameter, X(first), ONE, ZERO)
    assert failing_step(check_lemma, SIZES.also(IF(known)), lemma) == "a sum"


def test_a_sum_that_may_be_empty_is_0_there():
    lemma = Telescoping(X("sum(1, k, 2, n)"), X("max(k - 1, 1)"))
    assert [evaluator(check_lemma(SIZES, lemma).value)({"n": size}) for size in (1, 2, 3)] == [0, 1, 2]


def test_a_lemma_is_not_used_where_its_parameter_is_an_index():
    lemmas = [Evaluated(TELESCOPING, X("H(n)"))]
    assert with_lemmas(Sum(TELESCOPING.sum, "j", ONE, n), lemmas) == X("sum(H(n), j, 1, n)")
    hidden = Sum(TELESCOPING.sum, "n", ZERO, k)
    assert with_lemmas(hidden, lemmas) == hidden
