"""An undecided or interrupted query is no result, and a witness is shown only if it is one."""

import ctypes

import pytest
import z3

from analytic._checker import facts, solver
from analytic._checker.facts import Facts
from analytic._checker.steps import Unchecked
from chains._base.deadline import OutOfTime, time_limit
from chains._expressions.parser import condition_tree

SIZES = Facts(frozenset("abc"), frozenset()).also(condition_tree("a >= 1 and b >= 1 and c >= 1"))


@pytest.fixture(autouse=True)
def nothing_cached():
    facts._is_impossible.cache_clear()


@pytest.mark.parametrize("goal", ["a + b > 1", "a*b + c > 1", "sum(j, j, 1, a) > 0"])
def test_an_undecided_query_is_neither_a_result_nor_kept(monkeypatch, goal):
    with monkeypatch.context() as patch:
        patch.setattr(z3, "Z3_solver_check", lambda context, solver: z3.Z3_L_UNDEF)
        with pytest.raises(Unchecked) as failure:
            SIZES.require(condition_tree(goal))
    assert failure.value.witness is None
    assert SIZES.implies(condition_tree(goal))


def test_a_hard_query_runs_out_of_work(monkeypatch):
    monkeypatch.setattr(solver, "MAX_WORK", 5000)
    assert not SIZES.implies(condition_tree("a^3 + b^3 != c^3"))


@pytest.mark.parametrize("error", [KeyboardInterrupt(), ctypes.ArgumentError("argument 1: KeyboardInterrupt: ")])
def test_an_interrupt_comes_through_and_leaves_nothing(monkeypatch, error):
    def interrupted(context, solver):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(z3, "Z3_solver_check", interrupted)
        with pytest.raises(KeyboardInterrupt):
            SIZES.implies(condition_tree("a + b > 1"))
    assert SIZES.implies(condition_tree("a + b > 1"))


def test_a_deadline_stops_the_checker():
    with pytest.raises(OutOfTime), time_limit(-1):
        SIZES.implies(condition_tree("a >= 1"))


def test_a_deadline_stops_a_query():
    with pytest.raises(OutOfTime), time_limit(-1):
        solver.solve("(assert false)")


def test_another_error_from_z3_is_not_taken_for_unsat(monkeypatch):
    monkeypatch.setattr(z3, "Z3_solver_check", lambda context, solver: z3.Z3_solver_get_model(context, 1.5))
    with pytest.raises(ctypes.ArgumentError):
        solver.solve("(assert true)")


def test_a_witness_is_confirmed_by_the_evaluator():
    true_but_beyond_z3 = condition_tree("factorial(a) >= a")
    assert not SIZES.implies(true_but_beyond_z3) and SIZES.counterexample(true_but_beyond_z3) is None
    assert SIZES.counterexample(condition_tree("a != 70000"))["a"] == 70000
    assert max(SIZES.counterexample(condition_tree("a < 70000 and a + b != 30")).values()) < 30
